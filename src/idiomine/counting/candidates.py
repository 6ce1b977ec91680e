"""Ranking of n-grams by an association measure, and selection of the top candidates."""

import math
from collections.abc import Iterator
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.word_types import BREAK
from idiomine.counting.association import LOWER_IS_STRONGER, MEASURES
from idiomine.counting.frequencies import NgramFrequencies
from idiomine.counting.ngrams import Ngrams
from idiomine.errors import ParameterError
from idiomine.io.arrays import open_array, save_arrays
from idiomine.runtime.array_types import AnyArray, Float64Array, Int32Array, Int64Array, IntegerArray

_ARRAY_NAMES = ("rows", "counts", "association")  # the file of each field of `Candidates`, in format 1
_CELL_BATCH_SIZE = 1 << 24  # cells of contingency tables


class Candidates(NamedTuple):
    """N-grams, most strongly associated first."""

    rows: Int32Array  # (candidates, max_length): word ids, padded with BREAK
    counts: Int64Array
    association: Float64Array

    def take(self, indices: IntegerArray | slice) -> Candidates:
        """Select candidates, as `numpy.take` does. A slice gives views."""
        if isinstance(indices, slice):
            return Candidates(self.rows[indices], self.counts[indices], self.association[indices])
        return Candidates(self.rows.take(indices, axis=0), self.counts.take(indices), self.association.take(indices))


def resolve_top_count(top: object, ngram_count: int) -> int:
    """Validate the public parameter `top`, a count or a percentage. Return how many of `ngram_count` it selects."""
    if isinstance(top, str | Integral):
        with suppress(ValueError):
            text = str(top).strip()
            if text.endswith("%"):
                if 0 < (percentage := float(text[:-1].replace(",", "."))) <= 100:
                    return math.ceil(ngram_count * percentage / 100)
            elif (count := int(text.replace(",", "").replace("_", ""))) > 0:
                return min(count, ngram_count)
    raise ParameterError("top", "an integer of at least 1, or a percentage above 0% and at most 100%", top)


def iterate_frequencies(ngrams: Ngrams, min_count: int) -> Iterator[NgramFrequencies]:
    """Yield all n-grams whose count is at least `min_count`, in batches of bounded size."""
    for length in range(2, ngrams.max_length + 1):
        counts, batch_size = ngrams.load_counts(length), _CELL_BATCH_SIZE >> length
        for start in range(0, len(counts), batch_size):
            indices = start + np.flatnonzero(counts[start : start + batch_size] >= min_count)
            if len(indices):
                yield NgramFrequencies(ngrams, length, indices)


def rank_candidates(ngrams: Ngrams, measure: str, min_count: int, top: int | str = "100%") -> Candidates:
    """Return the `top` n-grams by `measure`. Ties are broken by descending count, then by the order of storage."""
    lengths = range(2, ngrams.max_length + 1)
    ngram_count = sum(int((ngrams.load_counts(length) >= min_count).sum()) for length in lengths)
    top_count = resolve_top_count(top, ngram_count)
    is_elided = ngrams.words.is_elided[: ngrams.words.count_frequent_words(min_count)]
    sign = 1 if measure in LOWER_IS_STRONGER else -1  # sign * association sorts the strongest first

    def select_top(batches: list[Candidates]) -> Candidates:
        candidates = Candidates(*map(np.concatenate, zip(*batches, strict=True)))
        sort_keys = pl.DataFrame({"association": sign * candidates.association, "count": -candidates.counts})
        order = sort_keys.with_row_index("row").sort("association", "count", "row")["row"]
        return candidates.take(order.head(top_count).to_numpy())

    batches = [Candidates(np.empty((0, ngrams.max_length), np.int32), np.empty(0, np.int64), np.empty(0))]
    for frequencies in iterate_frequencies(ngrams, min_count):
        if sum(len(batch.counts) for batch in batches) > 2 * top_count:
            batches = [select_top(batches)]
        padding = ngrams.max_length - frequencies.rows.shape[1]
        rows = np.pad(frequencies.rows, ((0, 0), (0, padding)), constant_values=BREAK)
        batch = Candidates(rows, frequencies.counts, MEASURES[measure](frequencies))
        if is_elided.any():  # "de l'" is incomplete, and "l'eau" is written as one word
            is_complete = ~is_elided[frequencies.rows[:, -1]] & ~is_elided[frequencies.rows[:, :-1]].all(axis=1)
            batch = batch.take(np.flatnonzero(is_complete))
        if len(batch.rows) > top_count:
            sort_keys = sign * batch.association
            batch = batch.take(np.flatnonzero(sort_keys <= np.partition(sort_keys, top_count - 1)[top_count - 1]))
        batches.append(batch)
    return select_top(batches)


def save_candidates(directory: Path, candidates: Candidates) -> None:
    arrays: list[AnyArray] = [candidates.rows, candidates.counts, candidates.association]
    save_arrays(directory, **dict(zip(_ARRAY_NAMES, arrays, strict=True)))


def open_candidates(directory: Path) -> Candidates:
    return Candidates(*(open_array(directory, name) for name in _ARRAY_NAMES))
