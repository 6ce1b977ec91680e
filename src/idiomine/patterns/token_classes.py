"""A token's classes: one bit set that has the bit of its tag and the classes of its word in the grammar."""

from idiomine.patterns.grammar import POSSESSIVE_WORD, REFLEXIVE_WORD, Grammar
from idiomine.patterns.model import VERB_LEMMA, WORD, TaggedTokens
from idiomine.pos import tags
from idiomine.pos.tags import TAG_COUNT, VERB_TAGS, create_tag_set
from idiomine.runtime.jit import subroutine
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT

ADJECTIVES = create_tag_set(tags.ADJ)
ADPOSITIONS = create_tag_set(tags.ADP)
ADVERBS = create_tag_set(tags.ADV)
AUXILIARIES = create_tag_set(tags.AUX)
COMMON_NOUNS = create_tag_set(tags.NOUN)
COORDINATORS = create_tag_set(tags.CCONJ)
DETERMINERS = create_tag_set(tags.DET, tags.POSSESSIVE)
MAIN_VERBS = create_tag_set(tags.VERB, tags.PARTICIPLE)
NOUNS = create_tag_set(tags.NOUN, tags.PROPN, tags.X)
NUMBERS = create_tag_set(tags.NUM, tags.SYM)
PARTICIPLES = create_tag_set(tags.PARTICIPLE)
PARTICLES = create_tag_set(tags.PARTICLE)
POSSESSIVES = create_tag_set(tags.POSSESSIVE) | POSSESSIVE_WORD
PRONOUNS = create_tag_set(tags.PRON, tags.REFLEXIVE)
PUNCTUATION = create_tag_set(tags.PUNCT)
REFLEXIVES = create_tag_set(tags.REFLEXIVE) | REFLEXIVE_WORD
SUBORDINATING_CONJUNCTIONS = create_tag_set(tags.SCONJ)
UNTAGGED = create_tag_set(tags.X)
VERBS = VERB_TAGS
NOMINALS = NOUNS | ADJECTIVES | NUMBERS  # what may follow a determiner
PHRASE_STARTS = NOMINALS | DETERMINERS | PRONOUNS


@subroutine(inline=True)
def get_word(text: TaggedTokens, position: int, column: int) -> int:
    """Return a word id from a column of the form table."""
    return int(text.form_table[text.tokens[position] >> ID_SHIFT, column])


@subroutine(inline=True)
def get_classes(text: TaggedTokens, grammar: Grammar, position: int) -> int:
    return 1 << int(text.tags[position]) | _get_word_classes(grammar, get_word(text, position, WORD))


@subroutine(inline=True)
def get_verb_classes(text: TaggedTokens, grammar: Grammar, position: int) -> int:
    """Return the classes of a token's verb lemma."""
    return _get_word_classes(grammar, get_word(text, position, VERB_LEMMA))


@subroutine()
def read_right(text: TaggedTokens, grammar: Grammar, position: int) -> int:
    """Return the classes at `position`, or 0 if it is not in the sentence of the token before it."""
    if position >= len(text.tokens) or text.tokens[position] & BOUNDARY_MASK:
        return 0
    return get_classes(text, grammar, position)


@subroutine()
def read_left(text: TaggedTokens, grammar: Grammar, position: int) -> int:
    """Return the classes at `position`, or 0 if it is not in the sentence of the token after it."""
    if position < 0 or text.tokens[position + 1] & BOUNDARY_MASK:
        return 0
    return get_classes(text, grammar, position)


@subroutine(inline=True)
def _get_word_classes(grammar: Grammar, word: int) -> int:
    return int(grammar.word_classes[word]) * (1 << TAG_COUNT) if 0 <= word < len(grammar.word_classes) else 0
