"""The definition of an occurrence, which mining, queries and tagging share."""

import numpy as np

from idiomine.patterns.grammar import APOSTROPHE, HYPHEN, ROMANCE_ORDER
from idiomine.patterns.index import (
    LEMMA_FLAG,
    NON_VERBAL,
    SLOT_FLAGS,
    TERMINAL_FLAG,
    VERBAL,
    PatternIndex,
)
from idiomine.patterns.index_paths import ANY_CONTEXT, NON_VERB_CONTEXT, SKIPS_HYPHENS_FLAG
from idiomine.patterns.links import MAX_ANCHORS
from idiomine.patterns.model import (
    ADJACENT,
    GAP_MASK,
    HOST,
    LINK,
    MATCH_COLUMN_COUNT,
    VERB_LEMMA,
    WORD,
    TaggedTokens,
)
from idiomine.patterns.search_prefetch import MIN_PREFETCHED_SLOT_COUNT, PREFETCH_BATCH_SIZE, prefetch_paths
from idiomine.patterns.search_trie import LINK_BITS, STACK_SHAPE, create_origin, get_root, get_word_child, traverse_trie
from idiomine.patterns.search_verbs import search_verb
from idiomine.patterns.token_classes import (
    ADJECTIVES,
    POSSESSIVES,
    REFLEXIVES,
    VERBS,
    get_classes,
    get_word,
    read_right,
)
from idiomine.runtime.array_types import Int32Array, Int64Array
from idiomine.runtime.jit import kernel, subroutine

_LEADING_SLOT_FILLERS = POSSESSIVES | APOSTROPHE | REFLEXIVES
_MIN_CAPACITY = 64  # matches


def find_matches(index: PatternIndex, text: TaggedTokens, is_lenient: bool = False) -> Int32Array:
    """Return all matches, with shape (matches, MATCH_COLUMN_COUNT), sorted by FIRST, STOP, ENTRY and GAP_MASK.

    A match starts and ends with a fixed word. An entry is reported once for one set of tokens.

    Args:
        index: The patterns.
        text: The tokens, with the word ids of `index`.
        is_lenient: Favor recall: a head verb needs only its lemma, and gaps and particles tolerate wrong tags.
    """
    token_count, position, count = len(text.tokens), 0, 0
    matches = np.empty((_MIN_CAPACITY + token_count // 2, MATCH_COLUMN_COUNT), np.int32)
    anchors, stack = np.empty((2, MAX_ANCHORS), np.int32), np.empty(STACK_SHAPE, np.int64)
    while True:
        position, count = _search_tokens(index, text, bool(is_lenient), position, anchors, stack, matches, count)
        if position == token_count:
            return matches[:count]
        previous_matches, matches = matches, np.empty((2 * len(matches), MATCH_COLUMN_COUNT), np.int32)
        matches[:count] = previous_matches[:count]


@kernel(interpretable=True, allocates=False)
def _search_tokens(
    index: PatternIndex,
    text: TaggedTokens,
    is_lenient: bool,
    start: int,
    anchors: Int32Array,
    stack: Int64Array,
    matches: Int32Array,
    count: int,
) -> tuple[int, int]:
    """Search from `start` until the text ends or `matches` is full. Return the next position and the new `count`."""
    token_count, positions, links = len(text.tokens), anchors[0], anchors[1]
    head_tags = -1 if is_lenient else VERBS | (ADJECTIVES if index.grammar.word_order == ROMANCE_ORDER else 0)
    is_prefetched = index.slot_count >= MIN_PREFETCHED_SLOT_COUNT
    for batch_start in range(start, token_count, PREFETCH_BATCH_SIZE):
        batch_stop = min(batch_start + PREFETCH_BATCH_SIZE, token_count)
        if is_prefetched and prefetch_paths(index, text, batch_start, batch_stop, stack) < 0:
            break  # never reached, but the compiler must keep the loads
        for position in range(batch_start, batch_stop):
            new_count, tag = count, int(text.tags[position])
            word, lemma = get_word(text, position, WORD), get_word(text, position, VERB_LEMMA)
            is_start = get_word(text, position, HOST) >= 0
            if index.start_node & SLOT_FLAGS and get_classes(text, index.grammar, position) & _LEADING_SLOT_FILLERS:
                is_start = True
            is_start = is_start or _has_continuation(index, text, get_root(index, word, NON_VERBAL), position + 1)
            if not is_start and lemma >= 0 and lemma != word:
                is_start = _has_continuation(index, text, get_root(index, lemma, NON_VERBAL), position + 1)
            if is_lenient and not is_start:
                is_start = read_right(text, index.grammar, position + 1) & HYPHEN != 0
            if is_start:
                contexts = ANY_CONTEXT if VERBS >> tag & 1 else ANY_CONTEXT | NON_VERB_CONTEXT
                contexts |= SKIPS_HYPHENS_FLAG if is_lenient else 0
                origin = create_origin(position, contexts, ADJACENT, -1, 0, -1, -1, -1, count)
                new_count = traverse_trie(index, text, index.start_node, origin, stack, matches, new_count)
            root = get_root(index, lemma, VERBAL)
            if root and head_tags >> tag & 1:
                new_count = search_verb(
                    index, text, root, position, is_lenient, positions, links, stack, matches, new_count
                )
            if new_count > len(matches):
                return position, count
            count = new_count
    return token_count, _sort_matches(matches, count)


@subroutine(inline=True)
def _has_continuation(index: PatternIndex, text: TaggedTokens, node: int, position: int) -> bool:
    """Whether a path may end at `node`, or continue with the token at `position`."""
    if not node or node & (SLOT_FLAGS | TERMINAL_FLAG):
        return node != 0
    if position == len(text.tokens):
        return False
    word, lemma = get_word(text, position, WORD), get_word(text, position, VERB_LEMMA)
    if get_word_child(index, node, word) or get_word(text, position, HOST) >= 0:
        return True
    return node & LEMMA_FLAG != 0 and lemma != word and get_word_child(index, node, lemma) != 0


@subroutine()
def _sort_matches(matches: Int32Array, count: int) -> int:
    """Sort the first `count` rows, remove duplicates, and return the new `count`.

    Insertion sort takes linear time here, because a match is found within MAX_GAPPED_SPAN tokens of its first token.
    """
    sorted_count = 0
    for row in range(count):
        first, stop, entry, gaps = matches[row, 0], matches[row, 1], matches[row, 2], matches[row, 3]
        link = matches[row, LINK] & (1 << LINK_BITS) - 1
        target, is_duplicate = sorted_count, False
        while target:
            other = target - 1
            difference = matches[other, 0] - first or matches[other, 1] - stop or matches[other, 2] - entry
            difference = difference or matches[other, GAP_MASK] - gaps
            if difference <= 0:
                is_duplicate = difference == 0
                break
            target -= 1
        if is_duplicate:
            continue
        for other in range(sorted_count, target, -1):
            for column in range(MATCH_COLUMN_COUNT):
                matches[other, column] = matches[other - 1, column]
        matches[target, 0], matches[target, 1], matches[target, 2], matches[target, 3] = first, stop, entry, gaps
        matches[target, LINK] = link
        sorted_count += 1
    return sorted_count
