"""Detection of edited expressions in an export.

A row's pattern defines what it matches, so an export adds a checksum of the expression to the row's matching cell.
If the expression no longer has that checksum, the pattern describes another expression, and is dropped.
"""

import zlib

import polars as pl

from idiomine.lexicon.match_settings import MATCHING_COLUMN
from idiomine.lexicon.structure import get_pattern

_CHECKSUM_PREFIX = " check:"
_CHECKSUM_REGEX = f"(?i){_CHECKSUM_PREFIX}([0-9a-f]{{6}})$"


def add_checksums(table: pl.DataFrame) -> pl.DataFrame:
    if MATCHING_COLUMN not in table or "pattern" not in table:
        return table
    cell = pl.col(MATCHING_COLUMN)
    checked_cell = cell + _CHECKSUM_PREFIX + pl.lit(_compute_checksums(table["expression"]))
    return table.with_columns(pl.when(get_pattern(table.lazy()).is_null()).then(cell).otherwise(checked_cell))


def remove_checksums(table: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series]:
    """Return `table` without checksums in its matching cells, and whether each row's expression was edited."""
    checksums = table[MATCHING_COLUMN].str.extract(_CHECKSUM_REGEX).str.to_lowercase()
    if checksums.null_count() == table.height:
        return table, checksums.is_not_null()
    is_edited = (checksums != _compute_checksums(table["expression"])).fill_null(False)
    return table.with_columns(pl.col(MATCHING_COLUMN).str.replace(_CHECKSUM_REGEX, "")), is_edited


def _compute_checksums(expressions: pl.Series) -> pl.Series:
    """Whitespace is ignored, because loading normalizes it."""
    contents = expressions.fill_null("").str.replace_all(r"\s", "").cast(pl.Binary).to_list()
    return pl.Series([f"{zlib.crc32(content) >> 8:06x}" for content in contents], dtype=pl.String)
