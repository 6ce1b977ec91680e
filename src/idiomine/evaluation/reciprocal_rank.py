"""The mean reciprocal rank of known expressions by each association measure: Table 1 of Roberts & Egg (2018)."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.counting.association import LOWER_IS_STRONGER, MEASURES
from idiomine.counting.candidates import iterate_frequencies
from idiomine.counting.ngrams import Ngrams
from idiomine.counting.trie import build_trie_from_rows, find_nodes
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.progress import track_progress

_SCHEMA = {
    "known": pl.String(),
    "measure": pl.String(),
    "found": pl.Int64(),
    "total": pl.Int64(),
    "mrr": pl.Float64(),
    "median_rank": pl.Float64(),
}


class EncodedList(NamedTuple):
    rows: Int32Array  # the distinct word ids of the entries whose words are all in the vocabulary
    entry_count: int  # including the other entries


def build_rank_table(ngrams: Ngrams, min_count: int, known_lists: Mapping[str, EncodedList]) -> pl.DataFrame:
    """Return a row for each list and measure.

    All n-grams with `min_count` or more occurrences are ranked together, and ties share their mean rank. The mean
    reciprocal rank is over the whole list: an entry that is not ranked contributes 0.
    """
    tries = {name: build_trie_from_rows(rows, len(ngrams.words.counts)) for name, (rows, _) in known_lists.items()}
    membership_batches = {name: [np.empty(0, np.bool)] for name in known_lists}
    sort_key_batches = {measure: [np.empty(0)] for measure in MEASURES}  # lowest is most strongly associated
    lengths = range(2, ngrams.max_length + 1)
    ngram_count = sum(int(np.count_nonzero(ngrams.load_counts(length) >= min_count)) for length in lengths)
    with track_progress("ranking by each measure", ngram_count * len(MEASURES)) as report_progress:
        for batch in iterate_frequencies(ngrams, min_count):
            for name, (trie, nodes) in tries.items():
                membership_batches[name].append(np.isin(find_nodes(trie, batch.rows), nodes))
            for measure, compute_association in MEASURES.items():
                sort_key_batches[measure].append(
                    compute_association(batch) * (1 if measure in LOWER_IS_STRONGER else -1)
                )
                report_progress(len(batch.rows))
    rows_by_list: dict[str, list[tuple[object, ...]]] = {name: [] for name in known_lists}
    for measure in MEASURES:
        all_ranks = pl.Series(np.concatenate(sort_key_batches.pop(measure))).rank("average")
        for name, (_, entry_count) in known_lists.items():
            ranks = all_ranks.filter(np.concatenate(membership_batches[name]))
            mean_reciprocal_rank = (1 / ranks).sum() / entry_count
            rows_by_list[name].append((name, measure, len(ranks), entry_count, mean_reciprocal_rank, ranks.median()))
    return pl.DataFrame([*rows for rows in rows_by_list.values()], pl.Schema(_SCHEMA), orient="row")
