"""Prefetching for a large index, whose search is bound by the latency of memory. It has no effect on the matches.

A depth-first traversal waits for each edge in turn. Here, the likely edges of many tokens are loaded a depth at a time,
in short loops without branches, so that the loads run concurrently.
"""

from idiomine.patterns.index import (
    FILTER_MASK,
    FILTER_SHIFT,
    NON_VERBAL,
    NUMBER_SHIFT,
    SLOT_FLAGS,
    TERMINAL_FLAG,
    VERBAL,
    WORD_LABEL,
    PatternIndex,
)
from idiomine.patterns.model import DETERMINER_SLOT, FIRST_SLOT, MODIFIER_SLOT, VERB_LEMMA, WORD, TaggedTokens
from idiomine.patterns.search_trie import get_root
from idiomine.patterns.token_classes import VERBS, get_word
from idiomine.runtime.array_types import Int64Array
from idiomine.runtime.hashing import hash_to_slot
from idiomine.runtime.jit import subroutine

PREFETCH_BATCH_SIZE = 64  # tokens
MIN_PREFETCHED_SLOT_COUNT = 1 << 16  # a smaller hash table stays in the CPU's cache

_MAX_DEPTH = 4
_ANCHOR_COUNT = 3  # the tokens after a verb
_KEY, _POSITION, _SLOT, _CHILD = range(4)  # the columns of the queue of edges; _POSITION is that of the next token
_EMPTY_SLOT_FLAGS = 1 << DETERMINER_SLOT - FIRST_SLOT | 1 << MODIFIER_SLOT - FIRST_SLOT


@subroutine()
def prefetch_paths(index: PatternIndex, text: TaggedTokens, start: int, stop: int, queue: Int64Array) -> int:
    """Load the rows that the paths from these tokens are likely to need, and return the union of their bits."""
    loaded_bits = first_row = row_count = 0
    for position in range(start, min(stop, len(text.tokens) - _ANCHOR_COUNT - _MAX_DEPTH - 1)):
        node = get_root(index, get_word(text, position, WORD), NON_VERBAL)
        row_count = _append_word_edge(text, node, position + 1, queue, row_count)
        if VERBS >> int(text.tags[position]) & 1:
            node = get_root(index, get_word(text, position, VERB_LEMMA), VERBAL)
            for anchor in range(position + 1, position + 1 + _ANCHOR_COUNT):
                row_count = _append_word_edge(text, node, anchor, queue, row_count)
    for _ in range(_MAX_DEPTH):
        last_row = row_count
        for row in range(first_row, last_row):
            queue[row, _SLOT] = hash_to_slot(queue[row, _KEY], index.slot_count)
        for row in range(first_row, last_row):
            loaded_bits |= int(index.edges[queue[row, _SLOT], 0] | index.edges[queue[row, _SLOT] + 1, 0])
        for row in range(first_row, last_row):
            slot = queue[row, _SLOT] + (index.edges[queue[row, _SLOT], 0] != queue[row, _KEY])
            node, position = (
                int(index.edges[slot, 1] * (index.edges[slot, 0] == queue[row, _KEY])),
                int(queue[row, _POSITION]),
            )
            queue[row, _CHILD] = (node >> NUMBER_SHIFT) * (node & TERMINAL_FLAG != 0)
            row_count = _append_word_edge(text, node, position, queue, row_count)
            if node & SLOT_FLAGS and row_count < len(queue) - 1:
                label = FIRST_SLOT
                while not node >> label - FIRST_SLOT & 1:
                    label += 1
                queue[row_count, _KEY] = node >> NUMBER_SHIFT << NUMBER_SHIFT | label
                queue[row_count, _POSITION] = position + (node & _EMPTY_SLOT_FLAGS == 0)
                row_count += 1
        first_row = last_row
    for row in range(first_row):
        loaded_bits |= int(index.terminals[queue[row, _CHILD], 0])
    return loaded_bits


@subroutine(inline=True)
def _append_word_edge(text: TaggedTokens, node: int, position: int, queue: Int64Array, row_count: int) -> int:
    word = get_word(text, position, WORD)
    queue[row_count, _KEY] = node >> NUMBER_SHIFT << NUMBER_SHIFT | word + WORD_LABEL
    queue[row_count, _POSITION] = position + 1
    return min(row_count + (node >> FILTER_SHIFT + (word & FILTER_MASK) & 1), len(queue) - 1)
