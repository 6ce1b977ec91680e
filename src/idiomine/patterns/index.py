"""The index of a set of patterns: a trie over words and slots, whose edges are stored in one hash table.

A node is one integer: its number << 32 | a filter of its edges' words | flags. The number is also its first row in
`terminals`, so a search reads memory once for each edge and once for each match.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from idiomine.io.arrays import open_array, save_arrays
from idiomine.patterns.grammar import Grammar
from idiomine.patterns.index_paths import Paths, build_paths, count_in_patterns, has_tag
from idiomine.patterns.model import FIRST_SLOT, OPTIONAL_WORD_SLOT, PREFIX, PatternArrays
from idiomine.pos.tags import VERB_TAGS, X
from idiomine.runtime.array_types import Int64Array
from idiomine.runtime.hashing import hash_to_slot

# The bits of a node. Bit `slot - FIRST_SLOT` is set if it has an edge for `slot`.
SLOT_KIND_COUNT = OPTIONAL_WORD_SLOT - FIRST_SLOT + 1
SLOT_FLAGS = (1 << SLOT_KIND_COUNT) - 1
TERMINAL_FLAG = 1 << SLOT_KIND_COUNT
PREFIX_FLAG = TERMINAL_FLAG << 1
LEMMA_FLAG = PREFIX_FLAG << 1  # it has an edge whose word may match a verb lemma
FILTER_SHIFT, FILTER_MASK = 16, 15  # bit `FILTER_SHIFT + (word & FILTER_MASK)` is set for each word that has an edge
WORD_FLAGS = 0xFFFF << FILTER_SHIFT
NUMBER_SHIFT = 32

# The label of an edge is a slot's tag, or a word id plus one of these.
WORD_LABEL, PREFIX_LABEL = 64, 1 << 31

NON_VERBAL, VERBAL = range(2)  # the columns of `roots`, and the numbers of the two nodes before a first word

# The first column of `terminals` is entry | contexts << CONTEXT_SHIFT | HAS_NEXT_FLAG if the node has another row.
CONTEXT_SHIFT, HAS_NEXT_FLAG = 32, 1 << 62
MAX_LEMMA_BIT = 62  # in the second, bit i is set if the i-th fixed word (of the tail) also matches a verb lemma

_LEMMA_TAGS = VERB_TAGS | 1 << X


class PatternIndex(NamedTuple):
    roots: Int64Array  # (words + 1, 2): the node after each first word, or 0; the last row is that of NO_WORD
    edges: Int64Array  # (slots, 2): the parent's number << 32 | label, and the child; empty slots are 0
    terminals: Int64Array  # (rows, 2): the paths that end at each node
    slot_count: int  # the slots that a key can hash to, a power of 2; `edges` has a few more for probing
    start_node: int  # the node before the first element of a non-verbal pattern
    grammar: Grammar


def build_pattern_index(patterns: PatternArrays, word_count: int, grammar: Grammar) -> PatternIndex:
    """Index `patterns`, whose word ids are below `word_count`."""
    paths = build_paths(patterns, word_count, grammar)
    parents, labels, final_nodes, lemma_nodes = _build_trie(paths)  # the child of edge i is node i + 2
    terminal_counts = np.bincount(final_nodes, minlength=len(parents) + 2)
    row_counts = np.maximum(terminal_counts, 1)
    numbers = np.cumsum(row_counts) - row_counts

    nodes = numbers << NUMBER_SHIFT | (terminal_counts > 0) * TERMINAL_FLAG
    nodes[lemma_nodes] |= LEMMA_FLAG
    bits = np.where(labels < WORD_LABEL, labels - FIRST_SLOT, FILTER_SHIFT + (labels - WORD_LABEL & FILTER_MASK))
    first_edges = np.flatnonzero(np.diff(parents, prepend=-1))
    edge_flags = np.where(labels >= PREFIX_LABEL, PREFIX_FLAG, 1 << bits)
    nodes[parents[first_edges]] |= np.bitwise_or.reduceat(edge_flags, first_edges)

    is_root = (parents <= VERBAL) & (labels >= WORD_LABEL)
    roots = np.zeros((word_count + 1, 2), np.int64)
    roots[labels[is_root] - WORD_LABEL, parents[is_root]] = nodes[2:][is_root]
    edges, slot_count = _build_hash_table((numbers[parents] << NUMBER_SHIFT | labels)[~is_root], nodes[2:][~is_root])
    terminals = _build_terminals(paths, final_nodes, numbers, int(row_counts.sum()))
    return PatternIndex(roots, edges, terminals, slot_count, int(nodes[NON_VERBAL]), grammar)


def save_pattern_index(directory: Path, index: PatternIndex) -> None:
    word_order, word_classes, *article_ids = index.grammar
    save_arrays(
        directory,
        roots=index.roots,
        edges=index.edges,
        terminals=index.terminals,
        word_classes=word_classes,
        scalars=np.array([index.slot_count, index.start_node, word_order, *article_ids], np.int64),
    )


def open_pattern_index(directory: Path) -> PatternIndex:
    """Memory-map an index that `save_pattern_index` wrote."""
    slot_count, start_node, word_order, article_id, article_variant_id = open_array(directory, "scalars").tolist()
    grammar = Grammar(word_order, open_array(directory, "word_classes"), article_id, article_variant_id)
    roots, edges, terminals = (open_array(directory, name) for name in ("roots", "edges", "terminals"))
    return PatternIndex(roots, edges, terminals, slot_count, start_node, grammar)


def _build_trie(paths: Paths) -> tuple[Int64Array, Int64Array, Int64Array, Int64Array]:
    """Return the parent and the label of each edge, the last node of each path, and the nodes with LEMMA_FLAG.

    The edges are sorted by parent, because they are built a depth at a time.
    """
    offsets, words, tags, _ = paths.patterns
    labels = np.where(tags < FIRST_SLOT, words.astype(np.int64) + WORD_LABEL, tags)
    prefixes = offsets[:-1][paths.tail_offsets > 1] + 1
    labels[prefixes[tags[prefixes] == PREFIX]] += PREFIX_LABEL - WORD_LABEL
    nodes = np.where(paths.tail_offsets > 0, VERBAL, NON_VERBAL)
    keys, lemma_nodes, node_count = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], 2
    active_paths, elements = np.arange(len(nodes)), offsets[:-1]
    while len(active_paths):
        distinct_keys, key_indices = np.unique(nodes[active_paths] << 32 | labels[elements], return_inverse=True)
        keys.append(distinct_keys)
        lemma_nodes.append(nodes[active_paths[has_tag(tags[elements], _LEMMA_TAGS)]])
        nodes[active_paths] = key_indices + node_count
        node_count += len(distinct_keys)
        is_longer = elements + 1 < offsets[active_paths + 1]
        active_paths, elements = active_paths[is_longer], elements[is_longer] + 1
    edge_keys = np.concatenate(keys)
    return edge_keys >> 32, edge_keys & 0xFFFFFFFF, nodes, np.concatenate(lemma_nodes)


def _build_terminals(paths: Paths, final_nodes: Int64Array, numbers: Int64Array, row_count: int) -> Int64Array:
    """Return `PatternIndex.terminals`. The rows of a node are sorted by entry."""
    offsets, _, tags, entries = paths.patterns
    is_counted = tags < FIRST_SLOT
    for offset in range(2):  # the head verb and its prefix
        is_counted[offsets[:-1][paths.tail_offsets > offset] + offset] = False
    word_indices = np.minimum(count_in_patterns(offsets, is_counted)[0], MAX_LEMMA_BIT)
    lemma_bits = (has_tag(tags, _LEMMA_TAGS) & is_counted) << word_indices
    order = np.argsort(final_nodes << 32 | entries)
    ranks, first_rows = np.arange(len(order)), numbers[final_nodes[order]]
    rows = np.maximum.accumulate(first_rows - ranks) + ranks
    has_next = np.diff(first_rows, append=-1) == 0
    terminals = np.zeros((row_count, 2), np.int64)
    terminals[rows, 0] = (entries | paths.contexts << CONTEXT_SHIFT)[order] | has_next * HAS_NEXT_FLAG
    terminals[rows, 1] = np.bitwise_or.reduceat(lemma_bits, offsets[:-1])[order]
    return terminals


def _build_hash_table(keys: Int64Array, values: Int64Array) -> tuple[Int64Array, int]:
    """Return `PatternIndex.edges` and `PatternIndex.slot_count`.

    Linear probing does not wrap around: in order of hash, each key takes its own slot or the next empty one.
    """
    slot_count = 1 << (2 * len(keys) + 1).bit_length()
    slots = np.asarray(hash_to_slot.py_func(keys, slot_count)).astype(np.int64)  # vectorized by NumPy, without Numba
    ranks = np.arange(len(keys))
    slots = np.sort(slots << 32 | ranks)
    order = slots & 0xFFFFFFFF
    slots = np.maximum.accumulate((slots >> 32) - ranks) + ranks
    edges = np.zeros((max(slot_count, int(slots.max(initial=0))) + 2, 2), np.int64)
    edges[slots, 0], edges[slots, 1] = keys[order], values[order]
    return edges, slot_count
