"""Matches as data frames: a row for each match, or a summary with a row for each expression."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from idiomine.matching.labels import LABEL_SCHEMA
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.positions import (
    CUT_PREFIX,
    CUT_SUFFIX,
    IS_END_CUT,
    IS_START_CUT,
    LABEL,
    LINE,
    LINE_LABEL,
    SENTENCE_END,
    SENTENCE_START,
    TEXT_END,
    TEXT_START,
    WORD_START,
    WORD_STOP,
    MatchPositions,
    locate_matches,
)
from idiomine.matching.writers.slicing import slice_text
from idiomine.runtime.array_types import Int32Array

MATCH_SCHEMA = pl.Schema(
    {
        "file": pl.String(),
        **LABEL_SCHEMA,
        "text": pl.String(),
        "line": pl.Int64(),
        "start": pl.Int64(),
        "end": pl.Int64(),
        "words": pl.List(pl.Array(pl.Int64, 2)),
        "location": pl.String(),
        "sentence": pl.String(),
    }
)
FLAT_MATCH_SCHEMA = pl.Schema({**MATCH_SCHEMA, "words": pl.String()})
SUMMARY_SCHEMA = pl.Schema(
    {
        "expression": pl.String(),
        "count": pl.Int64(),
        "compositionality": pl.Float64(),
        "category": pl.String(),
        "probability": pl.Float64(),  # the mean; in the tables of chunks, the sum
        "example": pl.String(),
        "location": pl.String(),
        "file": pl.String(),
    }
)

_ROW_BATCH_SIZE = 1 << 15
_MAX_PENDING_TABLES = 256
_SUM_OF_PROBABILITIES = pl.when(pl.count("probability") > 0).then(pl.sum("probability")).alias("probability")


def build_match_tables(tagged_chunk: TaggedChunk, is_flat: bool = False) -> Iterator[pl.DataFrame]:
    """Return the matches in batches. With `is_flat`, `words` is a string such as "4-8 12-14"."""
    positions = locate_matches(tagged_chunk)
    return (
        _build_match_table(tagged_chunk, positions, slice(start, start + _ROW_BATCH_SIZE), is_flat)
        for start in range(0, len(positions.rows), _ROW_BATCH_SIZE)
    )


def summarize_chunk(tagged_chunk: TaggedChunk) -> list[pl.DataFrame]:
    """Return the chunk's summary for `Summary.add_table`, if it has matches. An example is a first occurrence."""
    positions = locate_matches(tagged_chunk)
    if not len(positions.rows):
        return []
    labels = tagged_chunk.build_label_table().with_row_index("row")
    # In order of first occurrence, rows with the same sentence are adjacent, and share it.
    groups = labels.group_by("expression", "compositionality", maintain_order=True)
    table = groups.agg(pl.first("row", "category"), _SUM_OF_PROBABILITIES, count=pl.len().cast(pl.Int64))
    columns = _build_shared_columns(tagged_chunk, positions.labels, positions.rows[table["row"].to_numpy()])
    columns |= {**table.to_dict(), "example": columns["sentence"]}
    return [pl.DataFrame({name: columns[name] for name in SUMMARY_SCHEMA})]


class Summary:
    """Merges the summaries of consecutive chunks, in memory proportional to the number of distinct expressions."""

    def __init__(self) -> None:
        self._tables = [SUMMARY_SCHEMA.to_frame()]

    def add_table(self, table: pl.DataFrame) -> None:
        self._tables.append(table)
        pending_row_count = sum(table.height for table in self._tables[1:])
        if len(self._tables) > _MAX_PENDING_TABLES or pending_row_count > self._tables[0].height + _ROW_BATCH_SIZE:
            table = self._merge_tables()
            # A string column references the buffers that it was selected from. Concatenation copies the strings.
            self._tables = [table.with_columns(pl.col("example", "location") + "")]

    def build_table(self) -> pl.DataFrame:
        """Return the rows by descending count, then by ascending score."""
        mean_probability = (pl.col("probability") / pl.col("count")).round(4)
        return (
            self._merge_tables().with_columns(mean_probability).sort(-pl.col("count"), "compositionality", "expression")
        )

    def _merge_tables(self) -> pl.DataFrame:
        groups = pl.concat(self._tables).group_by("expression", "compositionality")
        return groups.agg(
            pl.sum("count"), _SUM_OF_PROBABILITIES, pl.first("category", "example", "location", "file")
        ).select(SUMMARY_SCHEMA.names())


def _build_match_table(
    tagged_chunk: TaggedChunk, positions: MatchPositions, batch: slice, is_flat: bool
) -> pl.DataFrame:
    """`batch` selects at least one match."""
    rows = positions.rows[batch]
    words = pl.Series("words", positions.words[rows[0, WORD_START] : rows[-1, WORD_STOP]])
    match_indices = pl.Series("match", np.repeat(np.arange(len(rows)), rows[:, WORD_STOP] - rows[:, WORD_START]))
    if is_flat:
        words = words.arr.get(0).cast(pl.String) + "-" + words.arr.get(1).cast(pl.String)
    words = pl.DataFrame([match_indices.set_sorted(), words]).group_by("match", maintain_order=True).all()["words"]
    columns = _build_shared_columns(tagged_chunk, positions.labels, rows) | {
        **tagged_chunk.build_label_table(batch).to_dict(),
        "text": slice_text(tagged_chunk.chunk.source_text.text, rows[:, TEXT_START], rows[:, TEXT_END]),
        "start": pl.Series(positions.words[rows[:, WORD_START], 0]),
        "end": pl.Series(positions.words[rows[:, WORD_STOP] - 1, 1]),
        "words": words.list.join(" ") if is_flat else words,
    }
    return pl.DataFrame({name: columns[name] for name in MATCH_SCHEMA})


def _build_shared_columns(tagged_chunk: TaggedChunk, labels: list[str], rows: Int32Array) -> dict[str, pl.Series]:
    """Return the columns that both a table of matches and a summary need."""
    chunk, _, result = tagged_chunk
    lines = pl.Series(rows[:, LINE].astype(np.int64) + chunk.first_line)
    sentences = slice_text(result.text, rows[:, SENTENCE_START], rows[:, SENTENCE_END])
    if rows[:, IS_START_CUT].any():
        sentences = (CUT_PREFIX + sentences).zip_with(pl.Series(rows[:, IS_START_CUT] > 0), sentences)
    if rows[:, IS_END_CUT].any():
        sentences = (sentences + CUT_SUFFIX).zip_with(pl.Series(rows[:, IS_END_CUT] > 0), sentences)
    return {
        "file": pl.Series([chunk.block.source]).new_from_index(0, len(rows)),
        "line": lines,
        "location": pl.Series(labels).gather(rows[:, LABEL]) if labels else LINE_LABEL + lines.cast(pl.String),
        "sentence": sentences,
    }
