"""The search for the verbal patterns of one verb token."""

from idiomine.patterns.clauses import CLAUSE_RADIUS, find_clause
from idiomine.patterns.grammar import (
    ADVERBIAL,
    BRACKET_ORDER,
    DITRANSITIVE_VERB,
    ENGLISH_ORDER,
    GENITIVE_MARKER,
    PARTICLE_WORD,
    SUBJECT_PRONOUN,
    Grammar,
)
from idiomine.patterns.index import PREFIX_FLAG, PREFIX_LABEL, SLOT_FLAGS, TERMINAL_FLAG, WORD_FLAGS, PatternIndex
from idiomine.patterns.index_paths import (
    ANY_CONTEXT,
    HEAD_CONTEXT,
    INDIRECT_OBJECT_CONTEXT,
    LENIENT_OBJECT_CONTEXT,
    OBJECT_CONTEXT,
    PARTICLE_CONTEXT,
    PHRASE_CONTEXT,
)
from idiomine.patterns.links import find_clause_prefix, find_clause_reflexive, write_anchors
from idiomine.patterns.model import (
    ADJACENT,
    AFTER_OBJECT,
    ATTACHED,
    FIRST_SLOT,
    FRONTED,
    IN_CLAUSE,
    MAX_GAPPED_SPAN,
    OBJECT_HEAD,
    REFLEXIVE_SLOT,
    WORD,
    TaggedTokens,
)
from idiomine.patterns.noun_phrases import find_phrase_start
from idiomine.patterns.search_trie import create_origin, get_child, record_matches, traverse_trie
from idiomine.patterns.token_classes import (
    ADJECTIVES,
    ADPOSITIONS,
    ADVERBS,
    DETERMINERS,
    NOUNS,
    PARTICLES,
    PHRASE_STARTS,
    PRONOUNS,
    UNTAGGED,
    VERBS,
    get_classes,
    get_verb_classes,
    get_word,
    read_right,
)
from idiomine.runtime.array_types import Int32Array, Int64Array
from idiomine.runtime.jit import subroutine

_REFLEXIVE_FLAG = 1 << REFLEXIVE_SLOT - FIRST_SLOT


@subroutine()
def search_verb(
    index: PatternIndex,
    text: TaggedTokens,
    root: int,
    verb: int,
    is_lenient: bool,
    positions: Int32Array,
    links: Int32Array,
    stack: Int64Array,
    matches: Int32Array,
    count: int,
) -> int:
    """Append the matches whose head is the token at `verb`, and return the new `count`. `root` is its lemma's node."""
    grammar, first_match, anchor_count, phrase_starts = index.grammar, count, -1, 0
    clause = find_clause(text, grammar, verb)
    is_adjective = not is_lenient and not get_classes(text, grammar, verb) & VERBS  # medidas *adoptadas*
    prefix = separated_prefix = find_clause_prefix(text, grammar, verb, clause)
    if prefix < 0 and root & PREFIX_FLAG and clause >> CLAUSE_RADIUS + 1:
        prefix = verb  # the last token of the clause may be a prefix that neither the tagger nor the grammar knows
        while clause >> CLAUSE_RADIUS + 1 + prefix - verb:
            prefix += 1
    for variant in range(4):  # bit 0: with the reflexive pronoun; bit 1: with the prefix
        node, variant_prefix, reflexive, required = root, verb, verb, separated_prefix
        if variant & 2:
            if prefix < 0 or not root & PREFIX_FLAG:
                break
            word = get_word(text, prefix, ATTACHED if prefix == verb else WORD)
            node, variant_prefix, required = get_child(index, root, PREFIX_LABEL + word) if word >= 0 else 0, prefix, -1
        elif required == verb:
            continue
        if variant & 1:
            if grammar.word_order == ENGLISH_ORDER or not node & _REFLEXIVE_FLAG:
                continue
            reflexive = find_clause_reflexive(text, grammar, verb, clause)
            node = get_child(index, node, REFLEXIVE_SLOT) if reflexive >= 0 else 0
        if node & TERMINAL_FLAG and not is_adjective and required < 0:
            link = ADJACENT if abs(variant_prefix - verb) <= 1 and abs(reflexive - verb) <= 1 else IN_CLAUSE
            origin = create_origin(verb, ANY_CONTEXT, link, -1, 0, verb, variant_prefix, reflexive, first_match)
            count = record_matches(index, node, origin, verb, 0, 0, matches, count)
        node &= ~TERMINAL_FLAG if grammar.word_order == ENGLISH_ORDER else ~(TERMINAL_FLAG | _REFLEXIVE_FLAG)
        if not node & (WORD_FLAGS | SLOT_FLAGS):
            continue
        if anchor_count < 0:
            anchor_count = write_anchors(text, grammar, verb, clause, is_lenient, positions, links)
            if separated_prefix >= 0 and separated_prefix != verb:  # a pattern may have it in its tail: bleibt *übrig*
                positions[anchor_count], links[anchor_count] = separated_prefix, IN_CLAUSE
                anchor_count += 1
            for anchor in range(anchor_count if clause else 0):
                phrase_starts |= 0 if links[anchor] == FRONTED else 1 << CLAUSE_RADIUS + int(positions[anchor]) - verb
        for anchor in range(anchor_count):
            position, link = int(positions[anchor]), int(links[anchor])
            if (is_adjective and link != FRONTED) or verb - position >= MAX_GAPPED_SPAN:
                continue
            contexts, start = _get_contexts(text, grammar, verb, position, link, is_lenient)
            if position == separated_prefix:
                contexts = PARTICLE_CONTEXT
            last = max(position, required) if link == FRONTED else required
            while True:  # from the anchor, and then from the start of its phrase
                origin = create_origin(
                    position, contexts, link, last, phrase_starts, verb, variant_prefix, reflexive, first_match
                )
                count = traverse_trie(index, text, node, origin, stack, matches, count)
                if position == start:
                    break
                position, contexts = start, PHRASE_CONTEXT
    return count


@subroutine()
def _get_contexts(
    text: TaggedTokens, grammar: Grammar, verb: int, position: int, link: int, is_lenient: bool
) -> tuple[int, int]:
    """Return the contexts of an anchor, and the start of its phrase if a tail may start there too, else `position`."""
    token = get_classes(text, grammar, position)
    if link in (OBJECT_HEAD, FRONTED):
        if link == OBJECT_HEAD and grammar.word_order < BRACKET_ORDER:
            is_modified = is_lenient and get_classes(text, grammar, position - 1) & ADJECTIVES  # have a *great* weekend
            return HEAD_CONTEXT, position - 1 if is_modified else position
        start = find_phrase_start(text, grammar, position)
        is_bare = start == position
        if grammar.word_order >= BRACKET_ORDER:
            is_bare = is_lenient or not get_classes(text, grammar, start) & DETERMINERS
        contexts = HEAD_CONTEXT | (PHRASE_CONTEXT if is_bare else 0)
        if link == OBJECT_HEAD and (token & UNTAGGED or start == position):  # it may be any word with a wrong tag
            contexts |= ANY_CONTEXT
        return contexts, start if link == FRONTED else position
    is_before_phrase = is_before_genitive = False
    if token & (ADPOSITIONS | ADVERBS):
        following = read_right(text, grammar, position + 1)
        is_before_phrase = following & PHRASE_STARTS != 0 and not following & (SUBJECT_PRONOUN | ADVERBIAL)
        is_before_genitive = following & GENITIVE_MARKER != 0 and token & ADPOSITIONS != 0
    if link != AFTER_OBJECT:
        is_preposition = is_before_phrase and token & ADPOSITIONS and not token & PARTICLE_WORD
        return ANY_CONTEXT | (0 if is_preposition and not is_lenient else PARTICLE_CONTEXT), position
    contexts = OBJECT_CONTEXT | (LENIENT_OBJECT_CONTEXT if is_lenient else 0)
    is_after_pronoun = get_classes(text, grammar, position - 1) & PRONOUNS != 0
    is_ditransitive = grammar.word_order != ENGLISH_ORDER or get_verb_classes(text, grammar, verb) & DITRANSITIVE_VERB
    if is_after_pronoun or (is_ditransitive and not token & NOUNS):
        contexts |= INDIRECT_OBJECT_CONTEXT
    if is_before_genitive and not is_lenient:  # found a way *out* of the room
        return contexts, position
    is_particle = token & PARTICLES or (token & (ADPOSITIONS | ADVERBS) and not is_before_phrase)
    if is_particle or (is_lenient and (token & PARTICLE_WORD or is_after_pronoun or not is_before_phrase)):
        contexts |= PARTICLE_CONTEXT
    return contexts, position
