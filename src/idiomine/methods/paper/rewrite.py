"""Greedy rewriting: each occurrence of a batch's candidate becomes one token, a "word with spaces"."""

import numpy as np

from idiomine.counting.trie import Trie, build_trie_from_rows, find_child
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import kernel

# Values of `node_to_token` for the nodes at which no candidate ends.
_NO_MATCH, _PREFIX = -1, -2


class Rewriter:
    """Replaces candidate i with the token id `vocabulary_size + i`. No candidate may be a prefix of another."""

    def __init__(self, candidates: Int32Array, vocabulary_size: int) -> None:
        self._trie, candidate_nodes = build_trie_from_rows(candidates, vocabulary_size)
        self._node_to_token = np.full(self._trie.node_count, _NO_MATCH, np.int32)
        self._node_to_token[self._trie.keys >> 32] = _PREFIX
        self._node_to_token[candidate_nodes] = vocabulary_size + np.arange(len(candidates))

    def rewrite_sequence(self, word_ids: Int32Array) -> Int32Array:
        """Return a copy that is rewritten from left to right. A negative id is a break, which no match crosses."""
        return _rewrite_in_place(np.array(word_ids, np.int32), self._trie, self._node_to_token)


@kernel()
def _rewrite_in_place(ids: Int32Array, trie: Trie, node_to_token: Int32Array) -> Int32Array:
    read_index, write_index = 0, 0
    while read_index < len(ids):
        node: int | np.int64 = np.int64(ids[read_index])
        end = read_index + 1
        while node >= 0 and node_to_token[node] == _PREFIX and end < len(ids):
            node = find_child(trie, node, np.int64(ids[end]))
            end += 1
        if node >= 0 and node_to_token[node] >= 0:
            ids[write_index], read_index = node_to_token[node], end
        else:
            ids[write_index], read_index = ids[read_index], read_index + 1
        write_index += 1
    return ids[:write_index]
