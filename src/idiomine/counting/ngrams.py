"""The frequent n-grams of a corpus. Each length extends only the shorter n-grams that reached the minimum count."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from idiomine.corpus.word_types import BREAK, WordTypes
from idiomine.counting.sorted_counts import save_sorted_counts
from idiomine.counting.trie import ABSENT, Trie, advance_nodes, build_trie
from idiomine.counting.windows import extract_windows
from idiomine.io.arrays import open_array, save_arrays
from idiomine.runtime.array_types import Int32Array, Int64Array, IntegerArray
from idiomine.runtime.jit import kernel

MAX_NGRAM_LENGTH = 5
_CHUNK_WORD_COUNT = 1024


@dataclass(frozen=True)
class Ngrams:
    """Stored n-gram counts. Those of each length are sorted by trie key."""

    words: WordTypes
    count_directories: tuple[Path, ...] = ()  # the directories of the sorted counts of lengths 2, 3 and so on

    @property
    def max_length(self) -> int:
        return len(self.count_directories) + 1

    def load_counts(self, length: int) -> Int64Array:
        return self.words.counts if length == 1 else open_array(self.count_directories[length - 2], "counts")

    def load_node_counts(self) -> Int64Array:
        """Return the count of each trie node."""
        return np.concatenate([self.load_counts(length) for length in range(1, self.max_length + 1)])

    def load_keys(self, length: int) -> Int64Array:
        return open_array(self.count_directories[length - 2], "keys")

    def get_rows(self, length: int, indices: IntegerArray) -> Int32Array:
        """Return the word ids of the n-grams at `indices`, with shape (len(indices), length)."""
        if length == 1:
            return indices.astype(np.int32)[:, None]
        last_words = (self.load_keys(length)[indices] & 0xFFFFFFFF).astype(np.int32)
        return np.column_stack([self.get_rows(length - 1, self.get_prefix_indices(length, indices)), last_words])

    def get_prefix_indices(self, length: int, indices: IntegerArray) -> Int64Array:
        """Return the index of each n-gram's prefix among the n-grams of `length - 1` words."""
        return (self.load_keys(length)[indices] >> 32) - self.get_first_node(length - 1)

    def get_first_node(self, length: int) -> int:
        """Return the trie node of the first n-gram of `length` words."""
        return sum(len(self.load_counts(shorter_length)) for shorter_length in range(1, length))

    def find_nodes(self, rows: Int32Array) -> Int64Array:
        """Invert `get_node_rows` by binary search. An n-gram that is not stored gets ABSENT."""
        nodes = rows[:, 0].astype(np.int64)
        for length in range(2, rows.shape[1] + 1):
            has_word, keys = rows[:, length - 1] >= 0, np.append(self.load_keys(length), np.iinfo(np.int64).max)
            queries = nodes[has_word] << 32 | rows[has_word, length - 1]
            indices = np.searchsorted(keys, queries)
            nodes[has_word] = np.where(keys[indices] == queries, self.get_first_node(length) + indices, ABSENT)
        return nodes

    def get_node_rows(self, nodes: Int64Array) -> Int32Array:
        """Return the word ids of trie `nodes` as (nodes, max_length), padded with BREAK. A negative node has none."""
        rows = np.full((len(nodes), self.max_length), BREAK, np.int32)
        for length in range(1, self.max_length + 1):
            indices = nodes - self.get_first_node(length)
            has_length = (indices >= 0) & (indices < len(self.load_counts(length)))
            rows[has_length, :length] = self.get_rows(length, indices[has_length])
        return rows


def save_trie(directory: Path, ngrams: Ngrams, *extra_directories: Path) -> None:
    """Store a trie of the n-grams of all lengths and of the keys in `extra_directories`, and each node's count."""
    directories = (*ngrams.count_directories, *extra_directories)
    keys = np.concatenate([np.empty(0, np.int64), *(open_array(source, "keys") for source in directories)])
    counts = np.concatenate([ngrams.words.counts, *(open_array(source, "counts") for source in directories)])
    trie = build_trie(len(ngrams.words.counts), keys)
    save_arrays(directory, keys=trie.keys, slots=trie.slots, counts=counts)


def open_trie(directory: Path, words: WordTypes) -> Trie:
    return Trie(len(words.counts), open_array(directory, "keys"), open_array(directory, "slots"))


def count_shard(
    directory: Path, words: WordTypes, prefix_trie_directory: Path, shard: int, length: int, frequent_word_count: int
) -> None:
    """Count a shard's n-grams whose prefix is in the trie and whose word ids are all below `frequent_word_count`."""
    sequence = words.load_sequence(shard)
    keys = np.empty(len(sequence), np.int64)
    breaks = np.flatnonzero(sequence == BREAK)
    nominal_offsets = np.arange(0, len(sequence) - 1 + _CHUNK_WORD_COUNT, _CHUNK_WORD_COUNT).clip(max=breaks[-1])
    chunk_offsets = breaks[np.searchsorted(breaks, nominal_offsets)]
    prefix_trie = open_trie(prefix_trie_directory, words)
    key_count = _fill_keys(sequence, chunk_offsets, length, prefix_trie, frequent_word_count, keys)
    save_sorted_counts(directory, keys[:key_count])


@kernel()
def _fill_keys(
    sequence: Int32Array,
    chunk_offsets: Int64Array,
    length: int,
    prefix_trie: Trie,
    frequent_word_count: int,
    keys: Int64Array,
) -> int:
    """Write the trie key of each n-gram occurrence to `keys`, of size len(sequence). Return the number of keys.

    `sequence` is processed in chunks, each starting at a BREAK, so that a chunk's windows stay in the CPU cache.
    """
    key_count = 0
    for chunk_index in range(len(chunk_offsets) - 1):
        chunk = sequence[chunk_offsets[chunk_index] : chunk_offsets[chunk_index + 1]]
        windows = extract_windows(chunk, length)
        buffers = np.empty((4, len(windows) + 1), np.int64)
        nodes, active_rows, next_words, scratch = buffers[0], buffers[1], buffers[2], buffers[3]
        for row in range(len(windows)):
            nodes[row], active_rows[row] = windows[row, 0] if windows[row, 0] < frequent_word_count else ABSENT, row
        active_count = len(windows)
        for column in range(1, length):
            write_index = np.uint64(0)
            for index in range(np.uint64(active_count)):
                node, row = nodes[index], active_rows[index]
                next_word = windows[np.uint64(row), column]
                nodes[write_index], active_rows[write_index], next_words[write_index] = node, row, next_word
                write_index += np.uint64((node >= 0) & (next_words[write_index] < frequent_word_count))
            active_count = np.int64(write_index)  # type: ignore[assignment]
            if column < length - 1:
                advance_nodes(prefix_trie, nodes, next_words, active_count, scratch)
        for index in range(active_count):
            keys[np.uint64(key_count + index)] = nodes[index] << 32 | next_words[index]
        key_count += active_count
    return key_count
