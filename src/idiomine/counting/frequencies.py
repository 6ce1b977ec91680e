"""The counts that association measures need. Contingency tables and permutations each take a pass over the corpus."""

from functools import cached_property
from itertools import product

import numpy as np

from idiomine.counting.ngrams import Ngrams
from idiomine.counting.trie import build_trie_from_rows, find_nodes
from idiomine.counting.windows import load_windows
from idiomine.runtime.array_types import AnyArray, Float64Array, Int64Array

_RANK_BITS = 3  # for the rank of a word id within its n-gram


class NgramFrequencies:
    """The `Frequencies` of the n-grams that have `length` words and the given `indices`."""

    def __init__(self, ngrams: Ngrams, length: int, indices: Int64Array) -> None:
        self._words, self._length = ngrams.words, length
        self.rows = ngrams.get_rows(length, indices)
        self.corpus_size = ngrams.words.token_count
        self.counts = ngrams.load_counts(length)[indices]
        self.word_counts = ngrams.load_counts(1)[self.rows]
        self.prefix_counts = ngrams.load_counts(length - 1)[ngrams.get_prefix_indices(length, indices)]

    @cached_property
    def contingency_tables(self) -> Int64Array:
        """Counted over windows of the n-gram's length, so that the cells sum to their number and none is negative."""
        tables = self._count_marginals()
        for axis in range(1, self._length + 1):  # count(another word) = count(any word) - count(this word)
            cells = np.moveaxis(tables, axis, 0)
            cells[0] -= cells[1]
        return tables

    def _count_marginals(self) -> Int64Array:
        """For each subset of an n-gram's positions, count the windows that have its words at those positions."""
        root_count = len(self._words.counts)
        subsets = list(product((0, 1), repeat=self._length))[1:-1]  # without the empty and the full subset
        tries = [build_trie_from_rows(self.rows[:, np.flatnonzero(subset)], root_count) for subset in subsets]
        marginals = np.zeros((len(self.rows), 1 << self._length), np.int64)  # a column for each subset
        marginals[:, -1] = self.counts
        for shard in self._words.corpus.shard_indices:
            windows = load_windows(self._words, shard, self._length)
            marginals[:, 0] += len(windows)
            for column, (subset, (trie, ngram_nodes)) in enumerate(zip(subsets, tries, strict=True), 1):
                window_nodes = find_nodes(trie, windows.take(np.flatnonzero(subset), axis=1))
                node_counts = np.bincount(window_nodes + 1, minlength=trie.node_count + 1)  # ABSENT goes to bin 0
                marginals[:, column] += node_counts[ngram_nodes + 1]
        return marginals.reshape(len(self.rows), *[2] * self._length)

    def count_permutations(self) -> tuple[Int64Array, Int64Array, Float64Array]:
        """A permutation's key is its bag id, followed by the rank of each of its words within the bag."""
        trie, ngram_bags = build_trie_from_rows(np.sort(self.rows, axis=1), len(self._words.counts))
        keys = np.empty(0, np.int64)
        counts: AnyArray = np.empty(0)
        for shard in self._words.corpus.shard_indices:
            windows = load_windows(self._words, shard, self._length)
            bags = find_nodes(trie, np.sort(windows, axis=1))
            windows, window_keys = windows[bags >= 0], bags[bags >= 0].astype(np.int64)
            for column in windows.T:
                window_keys = window_keys << _RANK_BITS | (windows < column[:, None]).sum(axis=1)
            keys, key_indices = np.unique(np.concatenate([keys, window_keys]), return_inverse=True)
            counts = np.bincount(key_indices, np.concatenate([counts, np.ones(len(window_keys))]))
        return ngram_bags, keys >> _RANK_BITS * self._length, counts
