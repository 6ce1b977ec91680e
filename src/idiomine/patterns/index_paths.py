"""Rewriting of patterns as the paths of the index's trie, with vectorized NumPy.

A slot at the start of a tail is not a part of the path: it becomes the set of contexts in which the path may start.
"""

from typing import NamedTuple

import numpy as np

from idiomine.patterns.grammar import ENGLISH_ORDER, Grammar
from idiomine.patterns.model import (
    DETERMINER_SLOT,
    FIRST_SLOT,
    MAX_ELEMENTS,
    MODIFIER_SLOT,
    NO_WORD,
    OBJECT_SLOT,
    POSSESSIVE_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
    PatternArrays,
)
from idiomine.pos.tags import ADJ, ADP, ADV, DET, NOUN, NUM, PARTICLE, POSSESSIVE, PROPN, VERB, X, create_tag_set
from idiomine.runtime.array_types import AnyArray, BoolArray, Int64Array, IntegerArray, UInt8Array

# Contexts: what is known of the token at which a path starts. A path matches if it permits one of the token's contexts.
ANY_CONTEXT = 1  # any start of a non-verbal pattern; a tail next to its verb, or at a phrase of its clause
NON_VERB_CONTEXT = 2  # not tagged as a verb
PARTICLE_CONTEXT = 4  # may be the verb's particle
OBJECT_CONTEXT = 8  # after an object
INDIRECT_OBJECT_CONTEXT = 16  # after an indirect object
LENIENT_OBJECT_CONTEXT = 32  # after an object, in a lenient search
HEAD_CONTEXT = 64  # the head noun of an object
PHRASE_CONTEXT = 128  # the first token of an object that does not follow the verb
SKIPS_HYPHENS_FLAG = 256  # not a context that a path permits: a lenient search skips a hyphen between fixed words

_NO_TAG = 62
_NOMINAL_STARTS = create_tag_set(DET, POSSESSIVE, NUM, NOUN, PROPN, X, POSSESSIVE_SLOT, DETERMINER_SLOT, MODIFIER_SLOT)


class Paths(NamedTuple):
    patterns: PatternArrays
    contexts: Int64Array  # (paths,)
    tail_offsets: Int64Array  # (paths,): the number of elements before the tail, or 0 for a non-verbal pattern


def build_paths(patterns: PatternArrays, word_count: int, grammar: Grammar) -> Paths:
    patterns = _trim_patterns(patterns, word_count)
    if not (patterns.tags[patterns.offsets[:-1]] == VERB).any():
        return Paths(patterns, _compute_non_verbal_contexts(patterns), np.zeros(len(patterns.entries), np.int64))
    if grammar.word_order == ENGLISH_ORDER:
        patterns = _add_final_particle_variants(patterns)
    offsets, words, tags, entries = patterns
    starts, stops = offsets[:-1], offsets[1:]
    is_verbal = tags[starts] == VERB
    tails = starts + is_verbal
    tails += is_verbal & (_get_tags(patterns, tails) == PREFIX)
    if grammar.word_order != ENGLISH_ORDER:
        tails += is_verbal & (_get_tags(patterns, tails) == REFLEXIVE_SLOT)
    has_object = is_verbal & (_get_tags(patterns, tails) == OBJECT_SLOT)
    first_tags, second_tags, third_tags = (_get_tags(patterns, tails + has_object + offset) for offset in range(3))
    has_head = is_verbal & ~has_object & (first_tags == DETERMINER_SLOT) & (second_tags == NOUN) & (third_tags != NOUN)
    is_single = stops - tails - has_object == 1

    contexts = np.full(len(entries), ANY_CONTEXT | LENIENT_OBJECT_CONTEXT)
    contexts[(first_tags == ADP) & is_single] = ANY_CONTEXT
    is_nominal = has_tag(first_tags, _NOMINAL_STARTS) | (first_tags == ADJ) & (second_tags == NOUN)
    contexts[is_nominal] = ANY_CONTEXT | INDIRECT_OBJECT_CONTEXT | PHRASE_CONTEXT
    contexts[(first_tags == VERB) | (first_tags == ADJ)] |= INDIRECT_OBJECT_CONTEXT  # let me know, set him free
    contexts[has_head] |= HEAD_CONTEXT
    contexts[has_object | ((first_tags == ADP) | (first_tags == PARTICLE) & (second_tags == ADP)) & ~is_single] |= (
        OBJECT_CONTEXT
    )
    contexts[(first_tags == PARTICLE) | (first_tags == ADV)] |= PARTICLE_CONTEXT
    if grammar.word_order == ENGLISH_ORDER:
        contexts[first_tags == PARTICLE] &= ~LENIENT_OBJECT_CONTEXT
        contexts[(first_tags == PARTICLE) & is_single] = PARTICLE_CONTEXT
    else:
        contexts[first_tags == ADJ] |= PARTICLE_CONTEXT
    contexts = np.where(is_verbal, contexts, _compute_non_verbal_contexts(patterns))

    is_in_verbal = np.repeat(is_verbal, stops - starts)
    words = np.where(is_in_verbal & (words == grammar.article_variant_id), np.int32(grammar.article_id), words)
    repeat_counts = np.ones(len(tags), np.int64)
    repeat_counts[tails[has_object | has_head]] = 0
    # A fixed determiner is repeated, and its copy becomes a slot: kick the *proverbial* bucket.
    is_before_noun = has_tag(tags[:-1], create_tag_set(DET, POSSESSIVE)) & (tags[1:] == NOUN) & is_in_verbal[1:]
    repeat_counts[:-1][is_before_noun] = 2
    expanded_patterns = _repeat_elements(PatternArrays(offsets, words, tags, entries), repeat_counts)
    slots = np.cumsum(repeat_counts)[repeat_counts == 2] - 1
    expanded_patterns.words[slots], expanded_patterns.tags[slots] = NO_WORD, MODIFIER_SLOT
    return Paths(expanded_patterns, contexts, tails - starts)


def count_in_patterns(offsets: Int64Array, is_counted: BoolArray) -> tuple[Int64Array, Int64Array]:
    """Return the number of counted elements before each element in its pattern, and their number in each pattern."""
    totals = np.concatenate([[0], np.cumsum(is_counted)])
    return totals[:-1] - np.repeat(totals[offsets[:-1]], np.diff(offsets)), np.diff(totals[offsets])


def _trim_patterns(patterns: PatternArrays, word_count: int) -> PatternArrays:
    """Remove the patterns that cannot match, and the leading and trailing slots that require no token."""
    offsets, words, tags, _ = patterns
    lengths, is_fixed = np.diff(offsets), tags < FIRST_SLOT
    is_valid = (lengths <= MAX_ELEMENTS) & (lengths > 0)
    is_valid[
        np.searchsorted(offsets, np.flatnonzero(is_fixed & ((words < 0) | (words >= word_count))), "right") - 1
    ] = False
    if is_fixed.all():
        return patterns if is_valid.all() else _repeat_elements(patterns, np.repeat(is_valid, lengths))
    is_valid &= count_in_patterns(offsets, is_fixed)[1] > 0
    is_required = is_fixed | (tags == POSSESSIVE_SLOT) | (tags == REFLEXIVE_SLOT)
    earlier_counts, counts = count_in_patterns(offsets, is_required)
    is_inner = (earlier_counts > 0) & (earlier_counts < np.repeat(counts, lengths))
    return _repeat_elements(patterns, (is_required | is_inner) & np.repeat(is_valid, lengths))


def _add_final_particle_variants(patterns: PatternArrays) -> PatternArrays:
    """Add *make one's mind up* for *make up one's mind*."""
    offsets, words, tags, entries = patterns
    starts, lengths = offsets[:-1], np.diff(offsets)
    is_movable = (
        (tags[starts] == VERB) & (_get_tags(patterns, starts + 1) == PARTICLE) & (tags[offsets[1:] - 1] == NOUN)
    )
    is_movable &= count_in_patterns(offsets, has_tag(tags, _NOMINAL_STARTS | 1 << ADJ))[1] == lengths - 2
    starts, lengths = starts[is_movable], lengths[is_movable]
    stops = np.cumsum(lengths)
    sources = np.repeat(starts - (stops - lengths), lengths) + np.arange(lengths.sum()) + 1
    sources[stops - lengths], sources[stops - 1] = starts, starts + 1
    additions: tuple[AnyArray, ...] = (stops + offsets[-1], words[sources], tags[sources], entries[is_movable])
    return PatternArrays(*(np.concatenate([old, new]) for old, new in zip(patterns, additions, strict=True)))


def _compute_non_verbal_contexts(patterns: PatternArrays) -> Int64Array:
    """*hands down* does not match a verb, but *hand grenade* matches whatever the tags."""
    first_tags, last_tags = patterns.tags[patterns.offsets[:-1]], patterns.tags[patterns.offsets[1:] - 1]
    is_ambiguous = (first_tags == NOUN) & ~has_tag(last_tags, create_tag_set(NOUN, PROPN, ADJ))
    return np.where(is_ambiguous, NON_VERB_CONTEXT, ANY_CONTEXT)


def _repeat_elements(patterns: PatternArrays, counts: IntegerArray | BoolArray) -> PatternArrays:
    """Repeat each element `counts` times, and remove the patterns that become empty."""
    offsets = np.concatenate([[0], np.cumsum(counts)])[patterns.offsets]
    is_kept = np.diff(offsets) > 0
    words, tags = np.repeat(patterns.words, counts), np.repeat(patterns.tags, counts)
    return PatternArrays(offsets[np.concatenate([[True], is_kept])], words, tags, patterns.entries[is_kept])


def _get_tags(patterns: PatternArrays, elements: Int64Array) -> UInt8Array:
    """Return the tag of one element of each pattern, or _NO_TAG if the element is past the pattern's end."""
    return np.where(elements < patterns.offsets[1:], patterns.tags.take(elements, mode="clip"), np.uint8(_NO_TAG))


def has_tag(tags: UInt8Array, tag_set: int) -> BoolArray:
    is_member: BoolArray = tag_set >> np.arange(_NO_TAG + 1) & 1 == 1
    return is_member[tags]
