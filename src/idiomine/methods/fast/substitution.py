"""Whether a phrase is attested with a similar word substituted: *olive oil* and *palm oil*, but no *blue tape*."""

import numpy as np

from idiomine.counting.proposal_keys import MAX_VERB_ID, VERB_CODE_FLAG, VERB_SHIFT
from idiomine.counting.trie import Trie, advance_nodes, find_child
from idiomine.runtime.array_types import Float32Array, Int32Array, Int64Array
from idiomine.runtime.jit import kernel

_FRAME_MASK = (1 << VERB_SHIFT) - 1  # the bits of a verb code that are not the verb
_SMOOTHING = 0.5
_MAX_FACTOR = 1e7  # keeps a product over all nearest neighbors within float64


@kernel(fastmath=True)
def compute_substitutability(
    rows: Int32Array,
    counts: Int64Array,
    trie_rows: Int32Array,
    trie_columns: Int64Array,
    trie: Trie,
    node_counts: Int64Array,
    nearest_neighbors: Int32Array,
    lemma_counts: Int64Array,
    lemma_to_word: Int32Array,
) -> Float32Array:
    """Return log((observed + 0.5) / (expected + 0.5)) as (phrases, positions), the shape of the lemma ids `rows`.

    Both are sums of log(1 + count) over the phrases that have one of the word's `nearest_neighbors` in its position.
    The expected count is count(neighbor) * count(phrase) / count(word). `trie_columns` has the column of each word in
    `trie_rows`. The result is NaN where that is negative, or the word has no row in `nearest_neighbors`.
    """
    log_ratios = np.full(rows.shape, np.nan, np.float32)
    buffers = np.empty((4, nearest_neighbors.shape[1]), np.int64)
    nodes, words, scratch, substitutes = buffers[0], buffers[1], buffers[2], buffers[3]
    for phrase in range(len(rows)):
        for position in range(rows.shape[1]):
            lemma, column = np.int64(rows[phrase, position]), trie_columns[phrase, position]
            if column < 0 or not 0 <= lemma < len(nearest_neighbors):
                continue
            # A sum of logarithms is computed as the logarithm of a product, which is several times faster.
            observed, expected, phrase_share = 1.0, 1.0, counts[phrase] / lemma_counts[lemma]
            word = np.int64(trie_rows[phrase, column])
            active_count: int | np.int_ = 0
            for neighbor in nearest_neighbors[lemma]:
                if neighbor >= 0:
                    expected *= min(1 + phrase_share * lemma_counts[neighbor], _MAX_FACTOR)
                    substitute = np.int64(lemma_to_word[neighbor])
                    if word & VERB_CODE_FLAG:
                        substitutes[active_count] = VERB_CODE_FLAG | substitute << VERB_SHIFT | word & _FRAME_MASK
                        active_count += substitute <= MAX_VERB_ID
                    else:
                        substitutes[active_count] = substitute
                        active_count += 1
            prefix_node: int | np.int64 = np.int64(trie_rows[phrase, 0])
            for prefix_column in range(1, column):
                prefix_node = find_child(trie, prefix_node, np.int64(trie_rows[phrase, prefix_column]))
            active_count *= prefix_node >= 0
            for index in range(active_count):
                nodes[index] = prefix_node if column else substitutes[index]
            if column:
                advance_nodes(trie, nodes, substitutes, active_count, scratch)
            for suffix_column in range(column + 1, trie_rows.shape[1]):
                if trie_rows[phrase, suffix_column] >= 0:
                    write_index = 0
                    for index in range(active_count):
                        nodes[write_index], words[write_index] = nodes[index], trie_rows[phrase, suffix_column]
                        write_index += nodes[write_index] >= 0
                    active_count = write_index
                    advance_nodes(trie, nodes, words, active_count, scratch)
            for index in range(active_count):
                if nodes[index] >= 0:
                    observed *= min(1 + node_counts[nodes[index]], _MAX_FACTOR)
            log_ratios[phrase, position] = np.log((np.log(observed) + _SMOOTHING) / (np.log(expected) + _SMOOTHING))
    return log_ratios
