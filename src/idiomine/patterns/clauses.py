"""The tokens that may depend on a verb, in a language with BRACKET_ORDER or FREE_ORDER.

A sentence is read as segments between separators: punctuation and conjunctions. A clause is a bit set of tokens, in
which bit CLAUSE_RADIUS is the verb.
"""

from idiomine.patterns.grammar import (
    BRACKET_ORDER,
    COMMA,
    COMPARISON_WORD,
    INFINITIVE_MARKER,
    INNER_MARK,
    MODAL_VERB,
    ORDINAL_NUMBER,
    PERIOD,
    RELATIVE_WORD,
    SUBORDINATOR,
    Grammar,
)
from idiomine.patterns.model import MAX_GAPPED_SPAN, TaggedTokens
from idiomine.patterns.token_classes import (
    ADPOSITIONS,
    AUXILIARIES,
    COMMON_NOUNS,
    COORDINATORS,
    DETERMINERS,
    MAIN_VERBS,
    NUMBERS,
    PARTICIPLES,
    PHRASE_STARTS,
    PRONOUNS,
    PUNCTUATION,
    SUBORDINATING_CONJUNCTIONS,
    VERBS,
    get_classes,
    get_verb_classes,
    read_left,
    read_right,
)
from idiomine.runtime.jit import subroutine
from idiomine.text.tokenizer import BOUNDARY_MASK, PARAGRAPH, SPACE_BEFORE_FLAG

CLAUSE_RADIUS = MAX_GAPPED_SPAN - 1
SEPARATORS = PUNCTUATION | COORDINATORS | SUBORDINATING_CONJUNCTIONS

_FREE_ORDER_RADIUS = 8


@subroutine()
def find_clause(text: TaggedTokens, grammar: Grammar, verb: int) -> int:
    """Return the clause of the verb at `verb`, without the verb. An auxiliary has only its main verb, if any."""
    if grammar.word_order < BRACKET_ORDER:
        return 0
    is_auxiliary = get_classes(text, grammar, verb) & AUXILIARIES != 0
    radius = CLAUSE_RADIUS if grammar.word_order == BRACKET_ORDER else _FREE_ORDER_RADIUS
    right_tokens, main_verb, is_final = _scan_right(text, grammar, verb, radius)
    if is_auxiliary and main_verb:
        return main_verb
    left_tokens, main_verb = _scan_left(text, grammar, verb, radius, is_final)
    return main_verb if is_auxiliary and main_verb else left_tokens | right_tokens


@subroutine(inline=True)
def is_separator(token: int) -> bool:
    return token == 0 or (token & SEPARATORS != 0 and not token & INNER_MARK)


@subroutine(inline=True)
def _read_clause_token(text: TaggedTokens, grammar: Grammar, position: int, boundary_position: int) -> int:
    """Return the classes at `position`, or 0 if a sentence starts at `boundary_position`.

    The period of an ordinal number does not end the sentence. It is an INNER_MARK, like the colon in 6:4.
    """
    if not 0 <= position < len(text.tokens):
        return 0
    boundary = text.tokens[boundary_position] & BOUNDARY_MASK
    if boundary and (boundary >= PARAGRAPH or not _is_ordinal_period(text, grammar, boundary_position - 1)):
        return 0
    token = get_classes(text, grammar, position)
    if token & PUNCTUATION and position + 1 < len(text.tokens):
        is_joined = not (text.tokens[position] | text.tokens[position + 1]) & (SPACE_BEFORE_FLAG | BOUNDARY_MASK)
        is_in_number = is_joined and get_classes(text, grammar, position + 1) & NUMBERS
        if is_in_number or _is_ordinal_period(text, grammar, position):
            return PUNCTUATION | INNER_MARK
    return token


@subroutine()
def _is_ordinal_period(text: TaggedTokens, grammar: Grammar, position: int) -> bool:
    if not get_classes(text, grammar, position) & PERIOD or not read_left(text, grammar, position - 1) & ORDINAL_NUMBER:
        return False
    return read_left(text, grammar, position - 2) & (ADPOSITIONS | DETERMINERS | COMMA) != 0


@subroutine(inline=True)
def _is_subordinator(token: int) -> bool:
    """Whether a token that starts a segment makes it a subordinate clause."""
    if token & RELATIVE_WORD and token & PRONOUNS:
        return True
    return token & (SUBORDINATING_CONJUNCTIONS | SUBORDINATOR) != 0 and not token & COMPARISON_WORD


@subroutine()
def _scan_right(text: TaggedTokens, grammar: Grammar, verb: int, radius: int) -> tuple[int, int, bool]:
    """Return the clause's tokens after `verb`, the bit of a main verb among them, and whether `verb` ends its clause.

    After the verb's own segment, a segment without a verb continues the clause, and a subordinate clause is skipped.
    """
    clause = segment = main_verb = segment_verb = previous = 0
    is_own_segment = is_final = True
    has_verb = is_subordinate = False
    has_bracket = grammar.word_order == BRACKET_ORDER
    for offset in range(1, radius + 2):
        token = _read_clause_token(text, grammar, verb + offset, verb + offset) if offset <= radius else 0
        if is_separator(token):
            if is_own_segment or not (has_verb or is_subordinate):
                clause |= segment
            elif has_verb and not is_subordinate and not previous & VERBS:
                break
            if not (is_subordinate or main_verb):
                main_verb = segment_verb
            if not has_bracket or is_final or not token & (COMMA | COORDINATORS | SUBORDINATING_CONJUNCTIONS):
                break
            is_subordinate = (is_subordinate and not has_verb) or _is_subordinator(token)
            segment = segment_verb = 0
            is_own_segment = has_verb = False
        else:
            bit = 1 << CLAUSE_RADIUS + offset
            if previous & COMMA and _is_subordinator(token):
                is_subordinate = True
            if token & VERBS:
                has_verb = True
                if token & MAIN_VERBS and not _is_attributive(text, grammar, verb + offset, token):
                    is_infinitive = previous & INFINITIVE_MARKER != 0
                    segment_verb = bit if is_own_segment or not is_infinitive else 0
                    has_own_clause = not is_infinitive and read_right(text, grammar, verb + offset + 1) & PHRASE_STARTS
                    if is_own_segment and (has_own_clause or not has_bracket):
                        return segment | bit, bit, is_final
            elif is_own_segment and not token & INNER_MARK:
                is_final = False
            segment |= bit
        previous = token
    return clause, main_verb, is_final


@subroutine()
def _scan_left(text: TaggedTokens, grammar: Grammar, verb: int, radius: int, is_final: bool) -> tuple[int, int]:
    """Return the clause's tokens before `verb`, and the bit of a main verb that is next to it.

    The clause of a final verb extends over earlier segments, up to its auxiliary or subordinator.
    """
    clause = segment = main_verb = following = 0
    is_own_segment = is_in_cluster = True
    is_skipped = has_auxiliary = False
    for distance in range(1, radius + 2):
        token = _read_clause_token(text, grammar, verb - distance, verb - distance + 1) if distance <= radius else 0
        if is_separator(token):
            is_clause_start = _is_subordinator(token) or _is_subordinator(following)
            if not is_skipped:
                clause |= segment
                if is_clause_start or has_auxiliary or not is_final or grammar.word_order != BRACKET_ORDER:
                    break
            if not token & (COMMA | COORDINATORS | SUBORDINATING_CONJUNCTIONS):
                break
            is_skipped = is_skipped and not is_clause_start
            segment, is_own_segment, is_in_cluster = 0, False, False
        elif not is_skipped:
            bit = 1 << CLAUSE_RADIUS - distance
            if token & VERBS and not is_own_segment and not segment:
                if not following & COMMA:
                    break
                is_skipped = True
            elif token & AUXILIARIES or (
                token & VERBS and get_verb_classes(text, grammar, verb - distance) & MODAL_VERB
            ):
                has_auxiliary = True
            elif token & MAIN_VERBS and is_in_cluster:
                main_verb = bit
            elif token & MAIN_VERBS and not _is_attributive(text, grammar, verb - distance, token):
                return clause | (segment if is_own_segment else 0), main_verb
            is_in_cluster = is_in_cluster and token & (VERBS | INFINITIVE_MARKER) != 0
            segment |= bit
        following = token
    return clause, main_verb


@subroutine(inline=True)
def _is_attributive(text: TaggedTokens, grammar: Grammar, position: int, token: int) -> bool:
    if grammar.word_order != BRACKET_ORDER or not token & PARTICIPLES:
        return False
    return read_right(text, grammar, position + 1) & COMMON_NOUNS != 0
