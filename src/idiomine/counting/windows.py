"""Sliding windows over a sequence of word ids."""

import numpy as np

from idiomine.corpus.word_types import WordTypes
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import kernel


def load_windows(words: WordTypes, shard: int, length: int) -> Int32Array:
    """Return a row of word ids for each occurrence of each n-gram of `length` words in `shard`."""
    return extract_windows(words.load_sequence(shard), length)


@kernel()
def extract_windows(sequence: Int32Array, length: int) -> Int32Array:
    """Return the windows of `sequence` that contain no BREAK, with shape (windows, length)."""
    windows = np.empty((len(sequence) + 1, length), np.int32)
    window_count, words_since_break = np.uint64(0), 0
    for last_index in range(len(sequence)):
        words_since_break = (words_since_break + 1) * (sequence[last_index] >= 0)
        start = np.uint64(max(0, last_index - length + 1))
        # Every window is written, but only a valid one is counted: a branch would be mispredicted.
        for column in range(np.uint64(min(length, len(sequence)))):
            windows[window_count, column] = sequence[start + column]
        window_count += np.uint64(words_since_break >= length)
    return windows[: np.int64(window_count)]
