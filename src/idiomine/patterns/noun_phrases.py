"""A small grammar of noun phrases over tags, and the tokens that may fill each slot."""

from idiomine.patterns.grammar import (
    ADVERBIAL,
    APOSTROPHE,
    ARTICLE,
    COMMA,
    ENGLISH_ORDER,
    GAP_WORD,
    GENITIVE_MARKER,
    INNER_MARK,
    OBJECT_MARKER,
    PARTICLE_WORD,
    POSSESSIVE_SUFFIX,
    POSSESSIVE_WORD,
    QUANTIFIER,
    ROMANCE_ORDER,
    SUBJECT_PRONOUN,
    Grammar,
)
from idiomine.patterns.model import (
    DETERMINER_SLOT,
    HOST,
    OBJECT_SLOT,
    OPTIONAL_WORD_SLOT,
    POSSESSIVE_SLOT,
    REFLEXIVE_SLOT,
    WORD_SLOT,
    TaggedTokens,
)
from idiomine.patterns.token_classes import (
    ADJECTIVES,
    ADVERBS,
    COMMON_NOUNS,
    COORDINATORS,
    DETERMINERS,
    MAIN_VERBS,
    NOMINALS,
    NOUNS,
    NUMBERS,
    PARTICIPLES,
    PARTICLES,
    PHRASE_STARTS,
    POSSESSIVES,
    PRONOUNS,
    REFLEXIVES,
    UNTAGGED,
    get_word,
    read_left,
    read_right,
)
from idiomine.runtime.jit import subroutine
from idiomine.text.tokenizer import SPACE_BEFORE_FLAG

MAX_OBJECT_LENGTH = 12  # tokens
_MAX_MODIFIER_COUNT = 6  # tokens before a head noun


@subroutine()
def parse_object(
    text: TaggedTokens, grammar: Grammar, start: int, is_ditransitive: bool, is_lenient: bool
) -> tuple[int, int]:
    """Return two bit sets: the lengths that an object at `start` may have, and the offsets of its head nouns.

    An object includes genitives and conjuncts. A second object may follow a pronoun, or any object if
    `is_ditransitive`.
    """
    lengths = heads = previous = 0
    is_complete = is_embedded = False
    is_head_final = grammar.word_order != ROMANCE_ORDER
    token = read_right(text, grammar, start)
    for offset in range(MAX_OBJECT_LENGTH):
        if not token or token & (SUBJECT_PRONOUN | PARTICLES):
            break
        following = read_right(text, grammar, start + offset + 1)
        is_before_nominal = following & NOMINALS != 0 and not following & ADVERBIAL
        is_after_modifier = not is_complete and previous & (DETERMINERS | ADJECTIVES) != 0
        is_head = False
        if token & (ADVERBS | ADVERBIAL) and not is_after_modifier:
            if token & PARTICLE_WORD:
                break
        elif token & NOUNS:
            is_head = not following & COMMON_NOUNS or not is_before_nominal if is_head_final else not is_complete
            is_head, is_complete = is_head or is_lenient, True
        elif token & PRONOUNS:
            if is_complete and not previous & (PRONOUNS | DETERMINERS):
                break
            is_complete = True
        elif is_complete and not is_head_final and token & (ADJECTIVES | PARTICIPLES):
            pass
        elif token & (DETERMINERS | ADJECTIVES | NUMBERS):
            if is_complete and token & POSSESSIVES and not token & POSSESSIVE_WORD:  # the bank *manager's* decision
                heads &= ~(1 << offset - 1)
            elif is_complete and token & DETERMINERS and is_before_nominal:
                if not (is_ditransitive or previous & PRONOUNS):
                    break
                is_embedded = False
            elif is_complete and token & ADJECTIVES and not is_before_nominal:
                break
            is_complete = not (is_before_nominal or token & ARTICLE or following & (DETERMINERS | COMMA | COORDINATORS))
            is_head = token & ADJECTIVES != 0 and (is_lenient or (is_complete and is_after_modifier))
            if token & ADJECTIVES and not is_after_modifier and not token & QUANTIFIER:
                is_complete = False
        elif token & (MAIN_VERBS | ADVERBS) and is_after_modifier:  # a modifier, or a noun with a wrong tag
            is_head = is_complete = not is_before_nominal and not following & (ADVERBS | PARTICIPLES)
        elif token & PARTICIPLES and not previous & (NOUNS | PRONOUNS) and is_before_nominal:
            pass
        elif token & GENITIVE_MARKER and is_complete:
            is_embedded, is_complete = is_embedded or (previous & NOUNS != 0 and not previous & QUANTIFIER), False
        elif token & OBJECT_MARKER and offset == 0:
            is_embedded = True
        elif token & (COORDINATORS | COMMA) and is_after_modifier and following & (ADJECTIVES | PARTICIPLES):
            token = previous
        elif token & COORDINATORS and is_complete and following & PHRASE_STARTS:
            is_embedded, is_complete = is_embedded or not is_before_nominal, False
        elif token & INNER_MARK:
            token = previous
        else:
            break
        if is_head and not is_embedded:
            heads |= 1 << offset
        if is_complete:
            lengths |= 2 << offset
        previous, token = token, following
    return lengths, heads


@subroutine()
def find_phrase_start(text: TaggedTokens, grammar: Grammar, head: int) -> int:
    """Return the position of the determiner or the first modifier of the noun at `head`, or else `head`."""
    start, following = head, 0
    modifiers = ADJECTIVES | NUMBERS | (NOUNS if grammar.word_order == ENGLISH_ORDER else 0)
    while head - start < _MAX_MODIFIER_COUNT:
        token = read_left(text, grammar, start - 1)
        if token & DETERMINERS:
            return start - 1
        is_inner_modifier = token & PARTICIPLES or (token & ADVERBS and following & (ADJECTIVES | PARTICIPLES))
        if not (token & modifiers or (is_inner_modifier and read_left(text, grammar, start - 2) & DETERMINERS)):
            break
        start, following = start - 1, token
    return start


@subroutine()
def find_slot_lengths(text: TaggedTokens, grammar: Grammar, slot: int, start: int, token: int) -> int:
    """Return the bit set of the numbers of tokens from `start` that may fill `slot`. `token` is the first's classes."""
    if slot == OBJECT_SLOT:
        return parse_object(text, grammar, start, False, False)[0] | 1
    if slot == REFLEXIVE_SLOT:
        return 2 if token & REFLEXIVES else 0
    if slot in (WORD_SLOT, OPTIONAL_WORD_SLOT):
        return (2 if token & GAP_WORD else 0) | (1 if slot == OPTIONAL_WORD_SLOT else 0)
    lengths = 0 if slot == POSSESSIVE_SLOT else 1
    fillers, previous = ADJECTIVES | ADVERBS | PARTICIPLES, 0
    if slot == DETERMINER_SLOT:
        fillers |= DETERMINERS | NUMBERS | UNTAGGED | (NOUNS if grammar.word_order == ENGLISH_ORDER else 0)
    for offset in range(_MAX_MODIFIER_COUNT):
        if not token:
            break
        following = read_right(text, grammar, start + offset + 1)
        if not lengths:  # up to the possessor
            is_apostrophe = token & APOSTROPHE and read_left(text, grammar, start + offset - 1) & NOUNS
            if is_apostrophe and following & POSSESSIVE_SUFFIX:  # in tokenized text: Tom *'s* leg
                return 4 << offset
            is_apostrophe = is_apostrophe and not text.tokens[start + offset] & SPACE_BEFORE_FLAG  # the boys*'* legs
            if token & POSSESSIVES or is_apostrophe or get_word(text, start + offset, HOST) >= 0:
                lengths = 2 << offset
            elif not (token & NOMINALS or (token & DETERMINERS and offset == 0)):
                break
        elif token & fillers and not (token & DETERMINERS and previous & NOUNS):
            lengths |= 2 << offset
        elif not (token & (COMMA | COORDINATORS) and previous & ADJECTIVES and following & ADJECTIVES):
            break
        previous, token = token, following
    return lengths
