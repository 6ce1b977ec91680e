"""External counting of 64-bit keys: each shard's keys are sorted and counted, then merged one key range at a time."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from idiomine.io.arrays import open_array, save_arrays
from idiomine.runtime.array_types import Int32Array, Int64Array
from idiomine.runtime.jit import kernel

_KEYS_PER_RANGE = 4_000_000
_SAMPLING_INTERVAL = 1_000


def save_sorted_counts(directory: Path, keys: Int64Array) -> None:
    """Store the distinct keys in ascending order, their counts and a regular sample of them. `keys` is overwritten."""
    keys.sort()
    distinct_keys, counts = _encode_run_lengths(keys)
    save_arrays(directory, keys=distinct_keys, counts=counts, sample=distinct_keys[::_SAMPLING_INTERVAL])


def split_key_ranges(shard_directories: list[Path], group_bits: int = 0) -> list[tuple[int, int]]:
    """Return half-open ranges of about `_KEYS_PER_RANGE` stored keys each, which bounds the memory of a merge.

    Keys that differ only in their lowest `group_bits` bits are in the same range.
    """
    sample = np.sort(np.concatenate([open_array(directory, "sample").copy() for directory in shard_directories]))
    stride = _KEYS_PER_RANGE // _SAMPLING_INTERVAL
    return list(
        pairwise(
            [0, *np.setdiff1d(sample[stride::stride] >> group_bits << group_bits, [0]).tolist(), np.iinfo(np.int64).max]
        )
    )


def merge_key_range(
    output_directory: Path, shard_directories: list[Path], key_range: tuple[int, int], min_count: int
) -> None:
    """Store the keys in `key_range` whose total count reaches `min_count`."""
    keys, counts = sum_key_range(shard_directories, key_range)
    is_frequent = counts >= min_count
    save_arrays(output_directory, keys=keys[is_frequent], counts=counts[is_frequent])


def sum_key_range(shard_directories: list[Path], key_range: tuple[int, int]) -> tuple[Int64Array, Int64Array]:
    """Return the ascending keys in `key_range`, and the sums of their counts in the shards."""
    sorted_runs = []
    for directory in shard_directories:
        keys = open_array(directory, "keys")
        start, end = np.searchsorted(keys, key_range)
        sorted_runs.append((keys[start:end].copy(), open_array(directory, "counts")[start:end].astype(np.int64)))
    while len(sorted_runs) > 1:
        sorted_runs.append(_merge_counts(*sorted_runs.pop(0), *sorted_runs.pop(0)))
    return sorted_runs[0]


@kernel()
def _encode_run_lengths(keys: Int64Array) -> tuple[Int64Array, Int32Array]:
    """Deduplicate the sorted `keys` in place. Return the distinct keys and their counts."""
    counts = np.zeros(len(keys), np.int32)
    last_index = 0
    for key in keys:
        last_index += key != keys[last_index]
        keys[last_index] = key
        counts[last_index] += 1
    size = min(last_index + 1, len(keys))
    return keys[:size], counts[:size]


@kernel()
def _merge_counts(
    left_keys: Int64Array, left_counts: Int64Array, right_keys: Int64Array, right_counts: Int64Array
) -> tuple[Int64Array, Int64Array]:
    """Merge two ascending arrays of distinct keys, adding the counts of a key that is in both."""
    keys = np.empty(len(left_keys) + len(right_keys), np.int64)
    counts = np.empty(len(keys), np.int64)
    left_index, right_index, size = 0, 0, 0
    # Branchless, because a branch would be mispredicted half the time.
    while left_index < len(left_keys) and right_index < len(right_keys):
        left_key, right_key = left_keys[left_index], right_keys[right_index]
        takes_left, takes_right = left_key <= right_key, right_key <= left_key
        keys[size] = min(left_key, right_key)
        counts[size] = left_counts[left_index] * takes_left + right_counts[right_index] * takes_right
        left_index, right_index, size = left_index + takes_left, right_index + takes_right, size + 1
    for side_keys, side_counts, start in (
        (left_keys, left_counts, left_index),
        (right_keys, right_counts, right_index),
    ):
        for index in range(start, len(side_keys)):
            keys[size], counts[size] = side_keys[index], side_counts[index]
            size += 1
    return keys[:size], counts[:size]
