"""Traversal of the index's trie from one token, and the recording of its matches."""

from typing import NamedTuple

import numpy as np

from idiomine.patterns.clauses import CLAUSE_RADIUS
from idiomine.patterns.grammar import HYPHEN
from idiomine.patterns.index import (
    CONTEXT_SHIFT,
    FILTER_MASK,
    FILTER_SHIFT,
    HAS_NEXT_FLAG,
    LEMMA_FLAG,
    MAX_LEMMA_BIT,
    NON_VERBAL,
    NUMBER_SHIFT,
    SLOT_FLAGS,
    SLOT_KIND_COUNT,
    TERMINAL_FLAG,
    WORD_FLAGS,
    WORD_LABEL,
    PatternIndex,
)
from idiomine.patterns.index_paths import SKIPS_HYPHENS_FLAG
from idiomine.patterns.model import (
    ENTRY,
    FIRST,
    FIRST_SLOT,
    GAP_MASK,
    HOST,
    LINK,
    MAX_ELEMENTS,
    MAX_GAPPED_SPAN,
    REFLEXIVE_SLOT,
    STOP,
    VERB_LEMMA,
    WORD,
    TaggedTokens,
)
from idiomine.patterns.noun_phrases import MAX_OBJECT_LENGTH, find_slot_lengths
from idiomine.patterns.token_classes import get_classes, get_word, read_right
from idiomine.pos.tags import ADP, CCONJ, DET, NOUN, PRON, PROPN, SCONJ, create_tag_set
from idiomine.runtime.array_types import Int32Array, Int64Array
from idiomine.runtime.hashing import hash_to_slot
from idiomine.runtime.jit import subroutine
from idiomine.text.tokenizer import BOUNDARY_MASK, PARAGRAPH

LINK_BITS = 3  # until matches are sorted, the higher bits of LINK hold the row of `terminals`

_MAX_GAPPED_STATES = 256  # of one traversal; bounds the time for a pattern with many slots
STACK_SHAPE = (_MAX_GAPPED_STATES + 3 * MAX_ELEMENTS, 5)

_PHRASE_ENDS = create_tag_set(NOUN, PROPN, PRON)
_FUNCTION_WORDS = create_tag_set(ADP, DET, CCONJ, SCONJ)  # never read as a verb: Spanish *de* is also a form of *dar*
_ENTRY_MASK = (1 << CONTEXT_SHIFT) - 1
_LEAF_MASK = -1 << NUMBER_SHIFT | TERMINAL_FLAG


class Origin(NamedTuple):
    """Where a traversal starts. The positions of absent tokens are -1."""

    start: int
    contexts: int
    link: int
    required: int  # a token that the path must reach: a FRONTED noun, or a separated prefix that is a word of the tail
    phrase_starts: int  # the tokens of the clause at which the tail may continue after a noun
    verb: int
    prefix: int  # `verb` if the pattern has no separate prefix
    reflexive: int  # `verb` if the pattern has no separate reflexive pronoun
    first_match: int  # the first match of this verb


@subroutine(inline=True)
def create_origin(
    start: int,
    contexts: int,
    link: int,
    required: int,
    phrase_starts: int,
    verb: int,
    prefix: int,
    reflexive: int,
    first_match: int,
) -> Origin:
    """Return an Origin whose fields are all int64, so that the kernels that take one are compiled once."""
    return Origin(start, contexts, link, required, phrase_starts, verb, prefix, reflexive, first_match)


@subroutine(inline=True)
def get_root(index: PatternIndex, word: int, column: int) -> int:
    return int(index.roots[min(word, len(index.roots) - 1), column])


@subroutine(inline=True)
def get_child(index: PatternIndex, node: int, label: int) -> int:
    """Return the child of `node` for `label`, or 0."""
    key = node >> NUMBER_SHIFT << NUMBER_SHIFT | label
    slot = hash_to_slot(key, index.slot_count)
    while index.edges[slot, 0] != key and index.edges[slot, 0] != 0:
        slot += np.uint64(1)
    return int(index.edges[slot, 1])


@subroutine(inline=True)
def get_word_child(index: PatternIndex, node: int, word: int) -> int:
    if word < 0 or not node >> FILTER_SHIFT + (word & FILTER_MASK) & 1:
        return 0
    if node >> NUMBER_SHIFT == NON_VERBAL:
        return get_root(index, word, NON_VERBAL)
    return get_child(index, node, word + WORD_LABEL)


@subroutine(inline=True)
def traverse_trie(
    index: PatternIndex,
    text: TaggedTokens,
    node: int,
    origin: Origin,
    stack: Int64Array,
    matches: Int32Array,
    count: int,
) -> int:
    """Append the matches of all paths from `node`, depth first, and return the new `count`.

    A state is a node, the next position, the gaps as a bit set of offsets from `origin.start`, the number of fixed
    words, and the bit set of those that matched only as a verb lemma.
    """
    position, gaps, word_count, lemma_bits = origin.start, 0, 0, 0
    stack_size = gapped_state_count = 0
    while True:
        offset = position - origin.start
        if node & TERMINAL_FLAG and position > origin.required:
            count = record_matches(index, node, origin, position, gaps, lemma_bits, matches, count)
        if node & SLOT_FLAGS and offset < MAX_GAPPED_SPAN:
            grammar = index.grammar
            token = read_right(text, grammar, position) if offset else get_classes(text, grammar, position)
            for slot in range(FIRST_SLOT, FIRST_SLOT + SLOT_KIND_COUNT):
                has_slot = node >> slot - FIRST_SLOT & 1
                lengths = find_slot_lengths(text, grammar, slot, position, token) if has_slot else 0
                child = get_child(index, node, slot) if lengths else 0
                for length in range(MAX_OBJECT_LENGTH if lengths > 3 else 1, -1, -1):  # the shortest is popped first
                    if lengths >> length & 1 and gapped_state_count < _MAX_GAPPED_STATES:
                        slot_gaps = gaps if slot == REFLEXIVE_SLOT else gaps | (1 << length) - 1 << offset
                        _push_state(stack, stack_size, child, position + length, slot_gaps, word_count, lemma_bits)
                        stack_size, gapped_state_count = stack_size + 1, gapped_state_count + 1
        is_after_gap = 0 < offset <= MAX_GAPPED_SPAN and gaps >> offset - 1 & 1 != 0
        if word_count and not is_after_gap and offset < MAX_GAPPED_SPAN and gapped_state_count < _MAX_GAPPED_STATES:
            lengths = _find_skip_lengths(index, text, node, origin, position)
            for length in range(MAX_GAPPED_SPAN - offset if lengths else 0, 0, -1):
                if lengths >> length & 1:
                    skip_gaps, skip_node = gaps | (1 << length) - 1 << offset, node & ~(TERMINAL_FLAG | SLOT_FLAGS)
                    _push_state(stack, stack_size, skip_node, position + length, skip_gaps, word_count, lemma_bits)
                    stack_size, gapped_state_count = stack_size + 1, gapped_state_count + 1
        child = 0
        if node & WORD_FLAGS and position < len(text.tokens):
            boundary = text.tokens[position] & BOUNDARY_MASK
            if not boundary or not offset or (boundary < PARAGRAPH and not is_after_gap):
                word = get_word(text, position, WORD)
                for column in (VERB_LEMMA, HOST):
                    other_word = get_word(text, position, column)
                    is_permitted = origin.verb < 0 if column == HOST else node & LEMMA_FLAG != 0
                    is_permitted = is_permitted and not _FUNCTION_WORDS >> int(text.tags[position]) & 1
                    if is_permitted and other_word >= 0 and other_word != word:
                        other_child = get_word_child(index, node, other_word) & (_LEAF_MASK if column == HOST else -1)
                        if other_child:
                            bits = lemma_bits if column == HOST else lemma_bits | 1 << min(word_count, MAX_LEMMA_BIT)
                            _push_state(stack, stack_size, other_child, position + 1, gaps, word_count + 1, bits)
                            stack_size += 1
                if origin.verb >= 0 and word == index.grammar.article_variant_id:
                    word = index.grammar.article_id
                child = get_word_child(index, node, word)
        if child:
            node, position, word_count = child, position + 1, word_count + 1
        elif stack_size:
            stack_size -= 1
            node, position, gaps = int(stack[stack_size, 0]), int(stack[stack_size, 1]), int(stack[stack_size, 2])
            word_count, lemma_bits = int(stack[stack_size, 3]), int(stack[stack_size, 4])
        else:
            return count


@subroutine(inline=True)
def _find_skip_lengths(index: PatternIndex, text: TaggedTokens, node: int, origin: Origin, position: int) -> int:
    """Return the bit set of the numbers of tokens from `position` that a path may skip without a slot."""
    lengths = 0
    if origin.contexts & SKIPS_HYPHENS_FLAG and read_right(text, index.grammar, position) & HYPHEN:
        lengths = 2  # face - to - face
    if position == origin.required + 1 <= origin.verb:
        lengths = 1 << origin.verb + 1 - position  # *advantage* was taken *of*
    if origin.phrase_starts and node & WORD_FLAGS and _PHRASE_ENDS >> int(text.tags[position - 1]) & 1:
        offset = position - origin.verb + CLAUSE_RADIUS
        lengths |= origin.phrase_starts >> min(offset, 2 * CLAUSE_RADIUS + 1) & ~1  # *Kritik* übte er *an*
    return lengths


@subroutine(inline=True)
def record_matches(
    index: PatternIndex,
    node: int,
    origin: Origin,
    stop: int,
    gaps: int,
    lemma_bits: int,
    matches: Int32Array,
    count: int,
) -> int:
    """Append a match for each path that ends at `node`. The returned `count` may exceed the capacity of `matches`."""
    first = origin.start
    if gaps or origin.verb >= 0:
        first, stop, gaps = _compute_span(origin, stop, gaps)
        if first < 0:
            return count
    row, previous_count = node >> NUMBER_SHIFT, min(count, len(matches))
    while True:
        terminal = int(index.terminals[row, 0])
        is_match = terminal >> CONTEXT_SHIFT & origin.contexts != 0 and not lemma_bits & ~int(index.terminals[row, 1])
        if is_match and origin.verb >= 0:  # an earlier anchor is a better one
            for match in range(origin.first_match, previous_count):
                is_match = is_match and matches[match, LINK] >> LINK_BITS != row
        if is_match:
            if count < len(matches):
                matches[count, FIRST], matches[count, STOP], matches[count, GAP_MASK] = first, stop, gaps
                matches[count, ENTRY], matches[count, LINK] = terminal & _ENTRY_MASK, row << LINK_BITS | origin.link
            count += 1
        if not terminal & HAS_NEXT_FLAG:
            return count
        row += 1


@subroutine()
def _compute_span(origin: Origin, stop: int, gaps: int) -> tuple[int, int, int]:
    """Return FIRST, STOP and GAP_MASK of a path and its verb. FIRST is -1 if they overlap or are too far apart."""
    start, verb, prefix, reflexive = origin.start, origin.verb, origin.prefix, origin.reflexive
    if stop - start >= MAX_GAPPED_SPAN and not gaps:
        return (verb if start - 1 == verb == prefix == reflexive else -1), stop, 0
    if stop - start > MAX_GAPPED_SPAN:
        return -1, 0, 0
    while gaps & 1:
        start, gaps = start + 1, gaps >> 1
    while stop > start and gaps >> stop - start - 1 & 1:
        stop -= 1
    fixed_tokens = (1 << stop - start) - 1 & ~gaps
    if verb >= 0:
        if not fixed_tokens:
            start = stop = verb
        first = min(start, verb, prefix, reflexive)
        stop = max(stop, verb + 1, prefix + 1, reflexive + 1)
        if stop - first > MAX_GAPPED_SPAN:
            return -1, 0, 0
        verb_tokens = 1 << verb - first | 1 << prefix - first | 1 << reflexive - first
        if fixed_tokens << start - first & verb_tokens:
            return -1, 0, 0
        start, fixed_tokens = first, fixed_tokens << start - first | verb_tokens
    return start, stop, (1 << stop - start) - 1 & ~fixed_tokens


@subroutine(inline=True)
def _push_state(
    stack: Int64Array, row: int, node: int, position: int, gaps: int, word_count: int, lemma_bits: int
) -> None:
    stack[row, 0], stack[row, 1], stack[row, 2] = node, position, gaps
    stack[row, 3], stack[row, 4] = word_count, lemma_bits
