"""Interning of byte strings: ids in order of first occurrence, without a Python object for each string."""

import numpy as np

from idiomine.runtime.array_types import AnyArray, Int32Array, Int64Array, UInt8Array, UInt64Array
from idiomine.runtime.hashing import HALF_WIDTH, HASH_MULTIPLIER, hash_to_slot
from idiomine.runtime.jit import kernel

_HASHED_KEY_FLAG = np.uint64(1 << 63)  # set in the key of a slice that is too long to be stored in the key
_KEY, _ID = 0, 1  # the columns of the hash table; a slot stores id + 1, so that 0 means empty
_NEWLINE_BYTE = ord("\n")


class SliceInterner:
    """Assigns one id to equal slices, across calls. It is not thread-safe."""

    def __init__(self, expected_count: int = 0) -> None:
        self._slots = np.zeros((1 << expected_count.bit_length() + 1, 2), np.uint64)
        # Distinct slices are copied to contiguous memory, so that the frequent ones stay in the CPU cache.
        self._strings, self._offsets = np.empty(0, np.uint8), np.zeros(1, np.int64)
        self.distinct_count = 0

    def assign_ids(self, text: UInt8Array, starts: Int32Array, ends: Int32Array) -> Int32Array:
        """Return the id of each slice. The slices must not overlap."""
        byte_count, id_count = self._offsets.item(self.distinct_count), self.distinct_count + 1
        self._strings = _reserve_capacity(self._strings, byte_count, len(text) + len(starts))
        self._offsets = _reserve_capacity(self._offsets, id_count, len(starts))
        ids, processed_count = np.empty(len(starts), np.int32), 0
        while True:
            next_index, self.distinct_count = _assign_ids(
                text, starts, ends, processed_count, self.distinct_count, self._slots, self._strings, self._offsets, ids
            )
            if (processed_count := int(next_index)) == len(starts):
                return ids
            slots = np.zeros((2 * len(self._slots), 2), np.uint64)
            _rehash_slots(self._slots, slots)
            self._slots = slots

    def get_lines(self, first_id: int = 0) -> UInt8Array:
        """Return the distinct slices from `first_id` on, one per line."""
        return self._strings[self._offsets[first_id] : self._offsets[self.distinct_count]]


def intern_slices(text: UInt8Array, starts: Int32Array, ends: Int32Array) -> tuple[Int32Array, UInt8Array]:
    """Assign one id to equal slices of `text`. Return each slice's id, and the distinct slices, one per line."""
    interner = SliceInterner(len(starts) // 16)
    return interner.assign_ids(text, starts, ends), interner.get_lines()


def intern_lines(lines: UInt8Array) -> tuple[Int32Array, UInt8Array]:
    """Apply `intern_slices` to strings that each end in a newline."""
    ends = np.flatnonzero(lines == _NEWLINE_BYTE).astype(np.int32)
    return intern_slices(lines, np.concatenate([[0], ends + 1], dtype=np.int32)[:-1], ends)


def _reserve_capacity(array: AnyArray, size: int, extra_size: int) -> AnyArray:
    """Return `array` or, if it has no space for `extra_size` more elements, a larger copy of its first `size`."""
    if size + extra_size <= len(array):
        return array
    larger_array = np.empty(2 * size + extra_size, array.dtype)
    larger_array[:size] = array[:size]
    return larger_array


@kernel(allocates=False)
def _assign_ids(
    text: UInt8Array,
    starts: Int32Array,
    ends: Int32Array,
    processed_count: int,
    distinct_count: int,
    slots: UInt64Array,
    strings: UInt8Array,
    offsets: Int64Array,
    ids: Int32Array,
) -> tuple[int | np.int64, int]:
    """Fill `ids` from index `processed_count` until the hash table is half full. Return both updated counts.

    `starts`, `ends` and `ids` have shape (slice_count,), and `slots` has shape (2^k, 2). The string with id i, and its
    newline, are `strings[offsets[i] : offsets[i + 1]]`.
    """
    for slice_index in range(np.uint64(processed_count), np.uint64(len(starts))):
        start, length = np.int64(starts[slice_index]), np.int64(ends[slice_index] - starts[slice_index])
        key = _compute_key(text, start, length)
        slot = _get_first_slot(key, slots)
        while slots[slot, _ID]:
            stored_id = slots[slot, _ID] - np.uint64(1)
            if slots[slot, _KEY] == key and (length < 8 or _is_equal(text, start, length, strings, offsets[stored_id])):
                break
            slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        if not slots[slot, _ID]:
            if 2 * distinct_count >= len(slots):
                return np.int64(slice_index), distinct_count
            for index in range(length):
                strings[offsets[distinct_count] + index] = text[start + index]
            strings[offsets[distinct_count] + length] = _NEWLINE_BYTE
            offsets[distinct_count + 1] = offsets[distinct_count] + length + 1
            distinct_count += 1
            slots[slot, _KEY], slots[slot, _ID] = key, distinct_count
        ids[slice_index] = slots[slot, _ID] - np.uint64(1)
    return len(starts), distinct_count


@kernel(inline="llvm")
def _load_uint64(text: UInt8Array, start: int) -> np.uint64:
    """Read 8 bytes in little-endian order. Bytes after the end of `text` are 0."""
    value = np.uint64(0)
    if start + 8 <= len(text):  # with constant bounds, the loop compiles to one load
        for index in range(8):
            value |= np.uint64(text[np.uint64(start + index)]) << np.uint64(8 * index)
    else:
        for index in range(len(text) - start):
            value |= np.uint64(text[start + index]) << np.uint64(8 * index)
    return value


@kernel(inline="llvm")
def _compute_key(text: UInt8Array, start: int, length: int) -> np.uint64:
    """Pack a slice of up to 7 bytes and its length into 64 bits, or hash a longer slice."""
    key = _load_uint64(text, start)
    if length < 8:
        return key & ((np.uint64(1) << np.uint64(8 * length)) - np.uint64(1)) | np.uint64(length << 56)
    for offset in range(8, length, 8):
        key = (key ^ key >> HALF_WIDTH) * HASH_MULTIPLIER + _load_uint64(text, start + min(offset, length - 8))
    return key * HASH_MULTIPLIER >> np.uint64(1) | _HASHED_KEY_FLAG


@kernel(inline="llvm")
def _get_first_slot(key: np.uint64, slots: UInt64Array) -> np.uint64:
    return hash_to_slot(key ^ key >> HALF_WIDTH, len(slots))


@kernel(inline="llvm")
def _is_equal(text: UInt8Array, start: int, length: int, strings: UInt8Array, stored_start: int) -> bool:
    """Compare a slice of at least 8 bytes with a stored string. A shorter stored string differs at its newline."""
    is_equal: bool = stored_start + length < len(strings) and strings[stored_start + length] == _NEWLINE_BYTE
    for offset in range(0, length if is_equal else 0, 8):
        load_offset = min(offset, length - 8)
        is_equal &= _load_uint64(text, start + load_offset) == _load_uint64(strings, stored_start + load_offset)
    return is_equal


@kernel(allocates=False)
def _rehash_slots(old_slots: UInt64Array, slots: UInt64Array) -> None:
    """Insert the entries of `old_slots`, of shape (n, 2), into the empty `slots`, of shape (2n, 2)."""
    for old_slot in range(len(old_slots)):
        if old_slots[old_slot, _ID]:
            slot = _get_first_slot(old_slots[old_slot, _KEY], slots)
            while slots[slot, _ID]:
                slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
            slots[slot, _KEY], slots[slot, _ID] = old_slots[old_slot, _KEY], old_slots[old_slot, _ID]
