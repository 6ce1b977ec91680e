"""Assignment of candidates to batches, so that no two candidates of a batch can overlap in a text."""

import numpy as np

from idiomine.runtime.array_types import Int8Array, Int32Array, Int64Array
from idiomine.runtime.jit import kernel

BATCH_COUNT = 10
DISCARDED = -1


def assign_batches(candidates: Int32Array, batch_count: int = BATCH_COUNT) -> Int8Array:
    """Assign each candidate, in rank order, to the first batch in which it overlaps no other, or to `DISCARDED`.

    Two candidates overlap if one is a substring of the other, or if a prefix of one is a suffix of the other.
    """
    substring_ids = _compute_substring_ids(candidates)
    substring_count = int(substring_ids.max(initial=0)) + 1
    return _assign_first_fit(substring_ids, (candidates >= 0).sum(axis=1), substring_count, batch_count)


def _compute_substring_ids(candidates: Int32Array) -> Int32Array:
    """ids[row, first, last] identifies candidates[row, first : last + 1]. Equal substrings have equal ids."""
    candidate_count, max_length = candidates.shape
    ids = np.zeros((candidate_count, max_length, max_length), np.int32)
    id_count = 0
    for offset in range(max_length):
        rows, firsts = np.nonzero(candidates[:, offset:] >= 0)
        lasts = firsts + offset
        prefix_ids = ids[rows, firsts, lasts - 1] if offset else 0
        keys, key_indices = np.unique(np.int64(prefix_ids) << 32 | candidates[rows, lasts], return_inverse=True)
        ids[rows, firsts, lasts] = id_count + key_indices
        id_count += len(keys)
    return ids


@kernel()
def _assign_first_fit(
    substring_ids: Int32Array, lengths: Int64Array, substring_count: int, batch_count: int
) -> Int8Array:
    """`substring_ids` has shape (candidates, max_length, max_length). Return the batch of each candidate."""
    # For each substring, a bit mask of the batches in which it is a prefix, a suffix, a candidate or any substring.
    prefix_masks, suffix_masks = np.zeros(substring_count, np.int64), np.zeros(substring_count, np.int64)
    candidate_masks, substring_masks = np.zeros(substring_count, np.int64), np.zeros(substring_count, np.int64)
    assignments = np.full(len(substring_ids), DISCARDED, np.int8)
    for row in range(len(substring_ids)):
        ids, max_index = substring_ids[row], lengths[row] - 1
        conflict_mask = substring_masks[ids[0, max_index]]
        for first in range(max_index + 1):
            conflict_mask |= suffix_masks[ids[0, first]] | prefix_masks[ids[first, max_index]]
            for last in range(first, max_index + 1):
                conflict_mask |= candidate_masks[ids[first, last]]
        batch = 0
        while batch < batch_count and conflict_mask >> batch & 1:
            batch += 1
        if batch == batch_count:
            continue
        assignments[row] = batch
        candidate_masks[ids[0, max_index]] |= 1 << batch
        for first in range(max_index + 1):
            prefix_masks[ids[0, first]] |= 1 << batch
            suffix_masks[ids[first, max_index]] |= 1 << batch
            for last in range(first, max_index + 1):
                substring_masks[ids[first, last]] |= 1 << batch
    return assignments
