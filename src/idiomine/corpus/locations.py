"""A shard's table of locations. A row has a `line` or `label`, which holds from its token `position` to the next."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from idiomine.readers.blocks import Block
from idiomine.runtime.array_types import IntegerArray


def tabulate_locations(block: Block, block_offset: int) -> pl.DataFrame:
    """Return the columns `offset` (in bytes, from the start of the shard), `line` and `label`."""
    offsets, values = block.get_locations()
    if isinstance(values, Sequence):
        lines = pl.Series([None if isinstance(value, str) else value for value in values], dtype=pl.Int64)
        labels = pl.Series([value or None if isinstance(value, str) else None for value in values], dtype=pl.String)
    else:
        lines, labels = pl.Series(values, dtype=pl.Int64), pl.repeat(None, len(values), dtype=pl.String, eager=True)
    # In plain text, the blank lines that were stripped from the block have offsets past its end.
    shard_offsets = np.minimum(offsets, len(block.text)) + block_offset
    return pl.DataFrame({"offset": shard_offsets, "line": lines, "label": labels})


def drop_empty_rows(table: pl.DataFrame, token_count: int) -> pl.DataFrame:
    """Drop the rows of a table of locations or documents that cover no token."""
    return table.filter(pl.col("position") < pl.col("position").shift(-1, fill_value=token_count))


def select_rows(table: pl.DataFrame, positions: IntegerArray) -> pl.DataFrame:
    """Return the row of a table of locations or documents that covers each of the token `positions`."""
    return table[np.searchsorted(table["position"].to_numpy(), positions, "right") - 1]


def add_line_offsets(locations: pl.DataFrame, documents: pl.DataFrame, line_offsets: dict[str, int]) -> pl.DataFrame:
    """Add to each line number the offset of its source, if `line_offsets` has one."""
    sources = select_rows(documents, locations["position"].to_numpy())["source"]
    return locations.with_columns(pl.col("line") + sources.replace_strict(line_offsets, default=0))


def format_locations(locations: pl.DataFrame) -> pl.Series:
    return locations.select(location=pl.coalesce("label", pl.format("line {}", "line"))).to_series()
