"""Aggregation by key within consecutive groups of rows."""

import numpy as np

from idiomine.runtime.array_types import Int32Array, Int64Array, UInt64Array
from idiomine.runtime.hashing import mix_hash
from idiomine.runtime.jit import kernel


@kernel()
def sum_weights_by_key(keys: UInt64Array, weights: Int32Array, offsets: Int64Array) -> Int64Array:
    """Return each key's total weight within its group, at its first row of nonzero weight; 0 at all other rows.

    `keys`, `weights` and the result are (rows,). Group g is the rows `offsets[g]:offsets[g + 1]`.
    """
    totals = np.zeros(len(keys), np.int64)
    slots = np.full(4, -1, np.int32)
    for group in range(len(offsets) - 1):
        start, end = offsets[group], offsets[group + 1]
        slot_count = 4
        while slot_count < 2 * (end - start):
            slot_count *= 2
        if slot_count > len(slots):
            slots = np.full(slot_count, -1, np.int32)
        for row in range(start, end):
            if not weights[row]:
                continue
            slot = np.int64(mix_hash(keys[row], 0) & np.uint64(slot_count - 1))
            # A slot that holds a row of an earlier group counts as empty, so the table is never cleared.
            while slots[slot] >= start and keys[slots[slot]] != keys[row]:
                slot = (slot + 1) & (slot_count - 1)
            if slots[slot] < start:
                slots[slot] = row
            totals[slots[slot]] += weights[row]
    return totals


@kernel()
def summarize_groups(keys: UInt64Array, weights: Int32Array, offsets: Int64Array) -> Int32Array:
    """Return (3, groups): the number of distinct keys, the largest total weight of a key, and that key as int32."""
    totals = sum_weights_by_key(keys, weights, offsets)
    summary = np.zeros((3, len(offsets) - 1), np.int32)
    for group in range(len(offsets) - 1):
        for row in range(offsets[group], offsets[group + 1]):
            summary[0, group] += totals[row] > 0
            if totals[row] > summary[1, group]:
                summary[1, group], summary[2, group] = totals[row], keys[row]
    return summary
