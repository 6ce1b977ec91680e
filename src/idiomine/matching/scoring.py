"""Conversion of a classifier's candidates to rows of matches, and their selection by probability and category."""

from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.matching.classifier_protocol import NO_CATEGORY, Candidates
from idiomine.matching.match_rows import (
    CATEGORY,
    CATEGORY_NAMES,
    NO_PROBABILITY,
    PROBABILITY,
    PROBABILITY_SCALE,
    REMOVED,
    SCORED_COLUMN_COUNT,
    compact_matches,
)
from idiomine.patterns.categories import CATEGORIES, DEFAULT_CATEGORIES
from idiomine.patterns.model import ENTRY, MATCH_COLUMN_COUNT
from idiomine.runtime.array_types import BoolArray, Float32Array, Int32Array, UInt8Array
from idiomine.runtime.jit import kernel

SELECTED_COLUMN = "is_selected"


class MatchFilter(NamedTuple):
    """Which of a classifier's candidates are reported.

    Those of at least `min_probability` compete for their words. The other conditions select among the winners, so they
    never change what an occurrence is identified as.
    """

    min_probability: float = 0.0
    categories: tuple[str, ...] = CATEGORIES
    passes_open_candidates: bool = True
    passes_typed_rows: bool = False  # entries without a pattern bypass the classifier


class RowFilter:
    """Applies the conditions of `match_filter` other than the probability. Row i of `table` is entry i."""

    def __init__(self, table: pl.DataFrame, match_filter: MatchFilter) -> None:
        categories = table["category"].cast(pl.Enum(CATEGORIES), strict=False).to_physical().fill_null(NO_CATEGORY)
        self._entry_categories = np.append(categories.to_numpy(), NO_CATEGORY).astype(np.uint8)
        is_selected = table[SELECTED_COLUMN].to_numpy() if SELECTED_COLUMN in table else np.ones(table.height, bool)
        self._is_selected_entry = np.append(is_selected, match_filter.passes_open_candidates)
        self._is_selected_category = np.array([name in match_filter.categories for name in CATEGORY_NAMES])
        self._is_selected_category[NO_CATEGORY] = set(match_filter.categories) >= set(DEFAULT_CATEGORIES)

    def select_rows(self, rows: Int32Array) -> Int32Array:
        """Return the selected rows. Modifies `rows`."""
        return rows[: _filter_rows(rows, self._entry_categories, self._is_selected_entry, self._is_selected_category)]


def convert_candidates(candidates: Candidates, min_probability: float) -> Int32Array:
    """Return the rows of the candidates whose rounded probability is at least `min_probability`."""
    rows = np.empty((len(candidates.matches), SCORED_COLUMN_COUNT), np.int32)
    return rows[: _fill_scored_rows(*candidates, min_probability, rows)]


def convert_unscored_matches(matches: Int32Array) -> Int32Array:
    rows = np.empty((len(matches), SCORED_COLUMN_COUNT), np.int32)
    rows[:, :MATCH_COLUMN_COUNT], rows[:, CATEGORY], rows[:, PROBABILITY] = matches, NO_CATEGORY, NO_PROBABILITY
    return rows


@kernel(interpretable=True, allocates=False)
def _filter_rows(
    rows: Int32Array, entry_categories: UInt8Array, is_selected_entry: BoolArray, is_selected_category: BoolArray
) -> int:
    """Move the selected rows to the front, and return their number. A row without a category gets its entry's.

    The last element of `entry_categories` and of `is_selected_entry` is that of NO_ENTRY.
    """
    for row in range(len(rows)):
        entry = rows[row, ENTRY]
        if rows[row, CATEGORY] == NO_CATEGORY:
            rows[row, CATEGORY] = entry_categories[entry]
        if not (is_selected_entry[entry] and is_selected_category[rows[row, CATEGORY]]):
            rows[row, ENTRY] = REMOVED
    return compact_matches(rows)


@kernel(interpretable=True, allocates=False)
def _fill_scored_rows(
    matches: Int32Array, probabilities: Float32Array, categories: UInt8Array, min_probability: float, rows: Int32Array
) -> int:
    row_count = 0
    for match in range(len(matches)):
        probability = int(np.float64(probabilities[match]) * PROBABILITY_SCALE + 0.5)
        if probability / PROBABILITY_SCALE >= min_probability:
            for column in range(MATCH_COLUMN_COUNT):
                rows[row_count, column] = matches[match, column]
            rows[row_count, CATEGORY], rows[row_count, PROBABILITY] = categories[match], probability
            row_count += 1
    return row_count
