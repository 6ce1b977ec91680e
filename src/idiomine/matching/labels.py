"""The label of each match, which every output has: its expression, score, category and probability."""

from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from idiomine.matching.classifier_protocol import NO_ENTRY
from idiomine.matching.match_rows import (
    CATEGORY,
    CATEGORY_NAMES,
    NO_PROBABILITY,
    PROBABILITY,
    PROBABILITY_SCALE,
    SearchResult,
    list_fixed_tokens,
)
from idiomine.patterns.model import ENTRY
from idiomine.runtime.array_types import IntegerArray
from idiomine.text.tokenizer import ID_SHIFT
lazy from idiomine.matching.open_expressions import OpenExpressionFormatter
lazy from idiomine.pos.tagger import PosTagger

type Entry = tuple[str, float | None]  # an expression and its score
type MatchLabel = tuple[str, float | None, str | None, float | None]  # the columns of LABEL_SCHEMA

LABEL_SCHEMA = pl.Schema(
    {"expression": pl.String(), "compositionality": pl.Float64(), "category": pl.String(), "probability": pl.Float64()}
)


class Labeler:
    """Row i of `table` is entry i. Once `entry_labels` is cached, only `build_table` calls Polars."""

    def __init__(self, table: pl.DataFrame, lang: str | None, tagger: PosTagger | None) -> None:
        self.entry_table = table.with_columns(probability=None).select(LABEL_SCHEMA.names()).cast(LABEL_SCHEMA)
        self._lang, self._tagger = lang, tagger

    @cached_property
    def entry_table(self) -> pl.DataFrame:
        """The label of each entry, without a probability. Only an unpickled labeler computes this."""
        return pl.DataFrame(self.entry_labels, LABEL_SCHEMA, orient="row")

    @cached_property
    def entry_labels(self) -> list[MatchLabel]:
        """The rows of `entry_table`."""
        return self.entry_table.rows()

    def get_expression(self, entry: int) -> str:
        return self.entry_labels[entry][0] if "entry_labels" in vars(self) else str(self.entry_table.item(entry, 0))

    def list_labels(self, result: SearchResult) -> list[MatchLabel]:
        entry_labels = self.entry_labels
        if not result.is_scored:
            return [entry_labels[entry] for entry in result.matches[:, ENTRY].tolist()]
        labels: list[MatchLabel] = []
        for row in result.matches.tolist():
            entry = row[ENTRY]
            expression, score = (self._format_expression(result, row), None) if entry < 0 else entry_labels[entry][:2]
            probability = None if row[PROBABILITY] == NO_PROBABILITY else row[PROBABILITY] / PROBABILITY_SCALE
            labels.append((expression, score, CATEGORY_NAMES[row[CATEGORY]], probability))
        return labels

    def build_table(self, result: SearchResult, rows: slice | IntegerArray = slice(None)) -> pl.DataFrame:
        """Return the labels of the matches at `rows`."""
        matches = result.matches[rows]
        if not result.is_scored:
            return self.entry_table[matches[:, ENTRY]]
        open_rows = np.flatnonzero(matches[:, ENTRY] == NO_ENTRY)
        open_expressions = [self._format_expression(result, row) for row in matches[open_rows].tolist()]
        entries = pl.Series(matches[:, ENTRY]).scatter(open_rows, None)
        probabilities = pl.Series("probability", matches[:, PROBABILITY] / PROBABILITY_SCALE)
        columns = [
            self.entry_table["expression"]
            .gather(entries)
            .scatter(open_rows, pl.Series(open_expressions, dtype=pl.String)),
            self.entry_table["compositionality"].gather(entries),
            pl.Series("category", CATEGORY_NAMES, pl.String).gather(matches[:, CATEGORY]),
            probabilities.scatter(np.flatnonzero(matches[:, PROBABILITY] == NO_PROBABILITY), None),
        ]
        return pl.DataFrame(columns)

    @cached_property
    def _formatter(self) -> OpenExpressionFormatter:
        assert self._tagger is not None  # only a classifier proposes candidates without an entry, and it needs tags
        return OpenExpressionFormatter(self._lang, self._tagger.create_reading_function())

    def _format_expression(self, result: SearchResult, row: list[int]) -> str:
        first, stop, _, gap_mask, _, category, _ = row
        tokens = list_fixed_tokens(first, stop, gap_mask)
        get_packed_token, forms = result.packed_tokens.item, result.forms
        return self._formatter.format_expression(
            tuple([forms[get_packed_token(token) >> ID_SHIFT] for token in tokens]),
            tuple(map(result.tags.item, tokens)),
            CATEGORY_NAMES[category],
        )

    def __getstate__(self) -> dict[str, Any]:
        return {"entry_labels": self.entry_labels, "_lang": self._lang, "_tagger": self._tagger}
