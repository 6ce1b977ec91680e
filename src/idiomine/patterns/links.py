"""Where the parts of a verbal pattern may stand: the prefix, the reflexive pronoun, and the anchors of the tail."""

from idiomine.patterns.clauses import CLAUSE_RADIUS, find_clause, is_separator
from idiomine.patterns.grammar import (
    ADVERBIAL,
    BRACKET_ORDER,
    CLITIC,
    COMMA,
    COMPARISON_WORD,
    DITRANSITIVE_VERB,
    ENGLISH_ORDER,
    FREE_ORDER,
    INFINITIVE_MARKER,
    INNER_MARK,
    MODAL_VERB,
    PARTICLE_WORD,
    PASSIVE_AUXILIARY,
    RELATIVE_WORD,
    ROMANCE_ORDER,
    SUBJECT_PRONOUN,
    Grammar,
)
from idiomine.patterns.model import (
    ADJACENT,
    AFTER_OBJECT,
    ATTACHED,
    FRONTED,
    IN_CLAUSE,
    OBJECT_HEAD,
    TaggedTokens,
)
from idiomine.patterns.noun_phrases import MAX_OBJECT_LENGTH, find_phrase_start, parse_object
from idiomine.patterns.token_classes import (
    ADJECTIVES,
    ADPOSITIONS,
    ADVERBS,
    AUXILIARIES,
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
    PRONOUNS,
    PUNCTUATION,
    REFLEXIVES,
    UNTAGGED,
    VERBS,
    get_classes,
    get_verb_classes,
    get_word,
    read_left,
    read_right,
)
from idiomine.runtime.array_types import Int32Array
from idiomine.runtime.jit import subroutine

MAX_ANCHORS = 64

_NON_FINAL_TAGS = NOMINALS | MAIN_VERBS  # a word before one of these is not a separated prefix
_MODIFIER_CONTINUATIONS = ADVERBS | DETERMINERS | COMMA | COORDINATORS | INNER_MARK
_MAX_ADVERB_COUNT = 3
_MAX_VERB_GROUP_LENGTH = 6  # the auxiliaries, adverbs and clitics before a verb
_MAX_FREE_ORDER_DISTANCE = 5  # from a verb to an anchor
_MAX_UNTAGGED_DISTANCE = 3
_MAX_SUBJECT_PHRASE_COUNT = 3  # a noun phrase and the prepositional phrases after it


@subroutine()
def find_anchors(
    text: TaggedTokens, grammar: Grammar, verb_position: int, positions: Int32Array, links: Int32Array
) -> int:
    """Write the positions at which a tail of a verb may start and their links, best first, and return their number.

    `positions` and `links` have shape (MAX_ANCHORS,). A position may occur twice, with different links.
    """
    clause = find_clause(text, grammar, verb_position)
    return write_anchors(text, grammar, verb_position, clause, False, positions, links)


@subroutine()
def find_prefix(text: TaggedTokens, grammar: Grammar, verb_position: int) -> int:
    """Return the position of a verb's separable prefix: `verb_position` if it is attached, and -1 if there is none."""
    return find_clause_prefix(text, grammar, verb_position, find_clause(text, grammar, verb_position))


@subroutine()
def find_reflexive(text: TaggedTokens, grammar: Grammar, verb_position: int) -> int:
    """Return the position of a verb's reflexive pronoun: `verb_position` if it is attached, and -1 if there is none."""
    return find_clause_reflexive(text, grammar, verb_position, find_clause(text, grammar, verb_position))


@subroutine()
def write_anchors(
    text: TaggedTokens,
    grammar: Grammar,
    verb: int,
    clause: int,
    is_lenient: bool,
    positions: Int32Array,
    links: Int32Array,
) -> int:
    """`find_anchors` for a known `clause`."""
    if grammar.word_order >= BRACKET_ORDER:
        return _write_clause_anchors(text, grammar, verb, clause, is_lenient, positions, links)
    count, start = 0, verb + 1
    token = read_right(text, grammar, start)
    if grammar.word_order == ROMANCE_ORDER and token & PRONOUNS and token & (CLITIC | REFLEXIVES):
        start += 1
        token = read_right(text, grammar, start)
    while token:
        if count == 0 or not token & PUNCTUATION:
            positions[count], links[count] = start, ADJACENT
            count += 1
        if count > _MAX_ADVERB_COUNT or not token & (ADVERBS | ADVERBIAL) or token & PARTICLE_WORD:
            break
        start += 1
        token = read_right(text, grammar, start)
    is_ditransitive = get_verb_classes(text, grammar, verb) & DITRANSITIVE_VERB != 0
    is_ditransitive = is_ditransitive or grammar.word_order == ROMANCE_ORDER  # a subject may precede the object
    lengths, heads = parse_object(text, grammar, start, is_ditransitive, is_lenient)
    for offset in range(1, MAX_OBJECT_LENGTH + 1):
        if (lengths | heads) >> offset == 0:
            break
        if heads >> offset & 1:
            positions[count], links[count] = start + offset, OBJECT_HEAD
            count += 1
        if lengths >> offset & 1:
            token = read_right(text, grammar, start + offset)
            if token and not token & PUNCTUATION:
                positions[count], links[count] = start + offset, AFTER_OBJECT
                count += 1
    noun, is_subject = _find_fronted_noun(text, grammar, verb, is_ditransitive, is_lenient)
    for _ in range(_MAX_SUBJECT_PHRASE_COUNT):  # the *decision* on the budget was made
        if noun < 0:
            break
        phrase_start = find_phrase_start(text, grammar, noun)
        is_prepositional = read_left(text, grammar, phrase_start - 1) & ADPOSITIONS != 0
        governor = _find_noun_before(text, grammar, phrase_start - 1) if is_prepositional else -1
        if is_lenient or not (is_subject and governor >= 0):
            positions[count], links[count] = noun, FRONTED
            count += 1
        noun = governor if is_subject or is_lenient else -1
    return count


@subroutine()
def find_clause_prefix(text: TaggedTokens, grammar: Grammar, verb: int, clause: int) -> int:
    """`find_prefix` for a known `clause`."""
    if grammar.word_order != BRACKET_ORDER:
        return -1
    if get_word(text, verb, ATTACHED) >= 0:
        return verb
    position, remaining_tokens, adverb = verb + 1, clause >> CLAUSE_RADIUS + 1, -1
    while remaining_tokens:
        token = get_classes(text, grammar, position) if remaining_tokens & 1 else 0
        if token & (PARTICLES | PARTICLE_WORD):
            following = read_right(text, grammar, position + 1)
            if following & INNER_MARK:  # a closing quotation mark
                following = read_right(text, grammar, position + 2)
            if is_separator(following) or following & COMPARISON_WORD:
                if token & PARTICLES or not token & COMMON_NOUNS:
                    return position
            elif token & PARTICLES and not following & _NON_FINAL_TAGS:
                return position
            elif token & ADVERBS and following & ADPOSITIONS:  # kehrt *zurück* in die Stadt, unless a prefix follows
                adverb = position
        position, remaining_tokens = position + 1, remaining_tokens >> 1
    if adverb >= 0:
        return adverb
    following = 0
    for distance in range(1, _MAX_VERB_GROUP_LENGTH):  # Dutch: *op* te geven, *op* zou geven
        token = get_classes(text, grammar, verb - distance) if clause >> CLAUSE_RADIUS - distance & 1 else 0
        if not token & (AUXILIARIES | INFINITIVE_MARKER):
            is_prefix = token & PARTICLES or (token & PARTICLE_WORD and token & ADPOSITIONS and following)
            return verb - distance if is_prefix else -1
        following = token
    return -1


@subroutine()
def find_clause_reflexive(text: TaggedTokens, grammar: Grammar, verb: int, clause: int) -> int:
    """`find_reflexive` for a known `clause`."""
    if grammar.word_order in (ROMANCE_ORDER, FREE_ORDER) and get_word(text, verb, ATTACHED) >= 0:
        return verb
    if grammar.word_order >= BRACKET_ORDER and not get_classes(text, grammar, verb) & UNTAGGED:
        for distance in range(1, CLAUSE_RADIUS + 1):
            for position in (verb - distance, verb + distance):
                is_in_clause = clause >> CLAUSE_RADIUS + position - verb & 1
                is_reflexive = is_in_clause and get_classes(text, grammar, position) & REFLEXIVES
                if is_reflexive and not read_left(text, grammar, position - 1) & ADPOSITIONS:
                    return position
        return -1
    if grammar.word_order != ENGLISH_ORDER:
        for position in range(verb - 1, verb - 1 - _MAX_VERB_GROUP_LENGTH, -1):
            token = read_left(text, grammar, position)
            if token & REFLEXIVES:
                return position
            is_modal = token & VERBS and get_verb_classes(text, grammar, position) & MODAL_VERB
            if is_modal and get_word(text, position, ATTACHED) >= 0:  # *haberse* reunido
                return position
            is_marker = token & INFINITIVE_MARKER and read_left(text, grammar, position - 1) & VERBS
            is_clitic = token & PRONOUNS and (token & CLITIC or grammar.word_order == FREE_ORDER)
            if not (token & AUXILIARIES or is_modal or is_marker or is_clitic):
                break
    if not read_right(text, grammar, verb + 1) & REFLEXIVES:
        return -1
    is_proclitic = grammar.word_order == ROMANCE_ORDER and read_right(text, grammar, verb + 2) & VERBS
    return -1 if is_proclitic else verb + 1


@subroutine()
def _find_noun_before(text: TaggedTokens, grammar: Grammar, stop: int) -> int:
    """Return the position of the head of a noun phrase that ends before `stop`, or -1."""
    for position in range(stop - 1, stop - 4, -1):
        token = read_left(text, grammar, position)
        if token & NOUNS:
            return position
        if not (token & INNER_MARK or (token & ADJECTIVES and grammar.word_order == ROMANCE_ORDER)):
            break
    return -1


@subroutine()
def _find_fronted_noun(
    text: TaggedTokens, grammar: Grammar, verb: int, is_ditransitive: bool, is_lenient: bool
) -> tuple[int, bool]:
    """Return the position of a noun before `verb` that may be its object, or -1, and whether it ends a subject."""
    is_romance = grammar.word_order == ROMANCE_ORDER
    is_participle = get_classes(text, grammar, verb) & (PARTICIPLES | ADJECTIVES) != 0
    following = read_right(text, grammar, verb + 1)
    if following & VERBS and get_classes(text, grammar, verb) & AUXILIARIES:
        return -1, False
    has_object = not is_ditransitive and following & PHRASE_STARTS != 0
    is_passive = has_auxiliary = is_infinitive = False
    position = verb - 1
    token = read_left(text, grammar, position)
    while token and verb - position <= _MAX_VERB_GROUP_LENGTH:
        verb_classes = get_verb_classes(text, grammar, position) if token & VERBS else 0
        if token & AUXILIARIES or verb_classes & PASSIVE_AUXILIARY or (verb_classes & MODAL_VERB and has_auxiliary):
            if verb_classes & PASSIVE_AUXILIARY and (is_participle or (is_lenient and not has_object)):
                is_passive = True
            has_auxiliary, is_infinitive = True, False
        elif token & INFINITIVE_MARKER and not token & RELATIVE_WORD:
            has_auxiliary = is_infinitive = True
        elif token & CLITIC and token & PRONOUNS:
            is_passive = is_passive or token & REFLEXIVES != 0
        elif not token & (ADVERBS | ADVERBIAL):
            break
        position -= 1
        token = read_left(text, grammar, position)
    if has_object and not is_passive:
        return -1, False
    if not token & RELATIVE_WORD:
        if is_passive or is_infinitive or (is_participle and not has_auxiliary and not token & SUBJECT_PRONOUN):
            return _find_noun_before(text, grammar, position + 1), is_passive and not is_infinitive
        # The verb is active, so this is its subject.
        if not token & (PRONOUNS | SUBJECT_PRONOUN):
            subject = _find_noun_before(text, grammar, position + 1)
            if subject < 0:
                return -1, False
            position = find_phrase_start(text, grammar, subject)
        position -= 1
        token = read_left(text, grammar, position)
        if not token & RELATIVE_WORD:
            return (position if token & COMMON_NOUNS and not is_romance else -1), False
    elif not (is_passive or is_romance):
        return -1, False
    if read_left(text, grammar, position - 1) & COMMA:
        position -= 1
    return _find_noun_before(text, grammar, position), False


@subroutine()
def _write_clause_anchors(
    text: TaggedTokens,
    grammar: Grammar,
    verb: int,
    clause: int,
    is_lenient: bool,
    positions: Int32Array,
    links: Int32Array,
) -> int:
    """Write the phrase starts and the head nouns of `clause`, nearest first, and a relative clause's antecedent."""
    starts = heads = 0
    antecedent = -1
    is_open = is_prepositional = False  # of the current phrase, which a noun or a pronoun closes
    for index in range(2 * CLAUSE_RADIUS + 1):
        if not clause >> index & 1:
            is_open = False
            continue
        position, bit = verb + index - CLAUSE_RADIUS, 1 << index
        token = get_classes(text, grammar, position)
        is_prepositional = is_prepositional and is_open
        is_relative = token & RELATIVE_WORD and position < verb and read_left(text, grammar, position - 1) & COMMA
        if is_relative and not read_right(text, grammar, position + 1) & COMMON_NOUNS:
            antecedent = _find_noun_before(text, grammar, position - 1)
        if token & NOUNS:
            heads |= 0 if is_prepositional else bit
            is_open = False
        elif token & ADPOSITIONS:
            starts |= bit
            is_open = is_prepositional = True
        elif not token & (PUNCTUATION | AUXILIARIES):
            if is_open and token & (ADJECTIVES | ADVERBS):
                is_open = read_right(text, grammar, position + 1) & (NOMINALS | _MODIFIER_CONTINUATIONS) != 0
            starts |= bit if is_lenient or not (is_open or token & (REFLEXIVES | PARTICLES)) else 0
            is_open = token & (DETERMINERS | NUMBERS) != 0 or (is_open and token & (ADJECTIVES | ADVERBS) != 0)
            if token & (ADJECTIVES | PARTICIPLES) and read_right(text, grammar, position + 1) & COMMON_NOUNS:
                is_open = True
    radius = CLAUSE_RADIUS
    if grammar.word_order == FREE_ORDER:
        radius = _MAX_UNTAGGED_DISTANCE if get_classes(text, grammar, verb) & UNTAGGED else _MAX_FREE_ORDER_DISTANCE
    count = 0
    for distance in range(1, radius + 1):
        for offset in (distance, -distance):
            if (starts | heads) >> CLAUSE_RADIUS + offset & 1:
                link = OBJECT_HEAD if heads >> CLAUSE_RADIUS + offset & 1 else ADJACENT if offset == 1 else IN_CLAUSE
                positions[count], links[count] = verb + offset, link
                count += 1
    if antecedent >= 0:
        positions[count], links[count] = antecedent, FRONTED
        count += 1
    return count
