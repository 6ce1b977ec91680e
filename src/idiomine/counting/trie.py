"""A trie of word ids, stored in one hash table with linear probing.

A single word's node is its id. A longer n-gram's key is `node of its prefix << 32 | last word`, and its node is
`root_count + the key's index`, so keys fit in 64 bits for any length and any vocabulary.
"""

from typing import NamedTuple

import numpy as np

from idiomine.runtime.array_types import Int32Array, Int64Array, IntegerArray
from idiomine.runtime.hashing import hash_to_slot
from idiomine.runtime.jit import kernel

ABSENT = -1
_COLLISION = -2


class Trie(NamedTuple):
    root_count: int  # the number of word ids
    keys: Int64Array
    slots: Int32Array  # the hash table: an index into `keys`, or -1 in an empty slot

    @property
    def node_count(self) -> int:
        """Not available in kernels."""
        return self.root_count + len(self.keys)


def build_trie(root_count: int, keys: Int64Array) -> Trie:
    return Trie(root_count, keys, _build_hash_table(keys))


def build_trie_from_rows(rows: IntegerArray, root_count: int) -> tuple[Trie, Int64Array]:
    """Return a trie of `rows` (word ids, padded with negative values), and the node of each row."""
    nodes = rows[:, 0].astype(np.int64)
    keys_by_depth, node_count = [np.empty(0, np.int64)], root_count
    for column in rows.T[1:]:
        has_word = column >= 0
        keys, key_indices = np.unique(nodes[has_word] << 32 | column[has_word], return_inverse=True)
        nodes[has_word] = node_count + key_indices
        node_count += len(keys)
        keys_by_depth.append(keys)
    return build_trie(root_count, np.concatenate(keys_by_depth)), nodes


@kernel(inline="llvm")
def find_child(trie: Trie, node: int, word: int) -> int:
    """Return the child of `node` for `word`, or ABSENT."""
    if node < 0 or word < 0:
        return ABSENT
    key = np.int64(node) << 32 | np.int64(word)
    slot = hash_to_slot(key, len(trie.slots))
    while True:
        key_index: int = trie.slots[slot]
        if key_index < 0:
            return ABSENT
        if trie.keys[np.uint64(key_index)] == key:
            return trie.root_count + key_index
        slot = (slot + np.uint64(1)) & np.uint64(len(trie.slots) - 1)


@kernel(allocates=False)
def advance_nodes(trie: Trie, nodes: Int64Array, words: Int64Array, count: int, scratch: Int64Array) -> None:
    """nodes[i] = find_child(trie, nodes[i], words[i]) for i < count. These nodes and words must not be negative.

    The table is larger than the CPU cache. The first two loops are branchless, so that their cache misses overlap.
    """
    if not len(trie.keys):
        for index in range(count):
            nodes[index] = ABSENT
        return
    for index in range(np.uint64(count)):
        scratch[index] = trie.slots[hash_to_slot(nodes[index] << 32 | words[index], len(trie.slots))]
    for index in range(np.uint64(count)):
        key_index = scratch[index]
        is_collision = (key_index >= 0) & (trie.keys[np.uint64(max(key_index, 0))] != nodes[index] << 32 | words[index])
        scratch[index] = _COLLISION if is_collision else key_index
    for index in range(np.uint64(count)):
        key_index = scratch[index]
        if key_index == _COLLISION:
            nodes[index] = find_child(trie, nodes[index], words[index])
        else:
            nodes[index] = (trie.root_count + key_index) | key_index >> 63  # ABSENT for an empty slot


@kernel()
def find_nodes(trie: Trie, rows: IntegerArray) -> Int32Array:
    """Return the node of each of `rows` (word ids, padded with negative values), or ABSENT."""
    nodes = np.empty(len(rows), np.int32)
    for row in range(len(rows)):
        node: int | np.int64 = np.int64(rows[row, 0])
        for column in range(1, rows.shape[1]):
            if rows[row, column] >= 0:
                node = find_child(trie, node, np.int64(rows[row, column]))
        nodes[row] = node
    return nodes


@kernel()
def _build_hash_table(keys: Int64Array) -> Int32Array:
    """Return the slots of a table whose size is a power of 2 and whose load factor is at most 1/2."""
    slot_count = 1 << 10
    while slot_count < 2 * len(keys):
        slot_count *= 2
    slots = np.full(slot_count, -1, np.int32)
    for key_index in range(len(keys)):
        slot = hash_to_slot(keys[key_index], slot_count)
        while slots[slot] >= 0:
            slot = (slot + np.uint64(1)) & np.uint64(slot_count - 1)
        slots[slot] = key_index
    return slots
