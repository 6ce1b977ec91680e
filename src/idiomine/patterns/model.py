"""Patterns, the tokens that they are searched in, and their matches.

A pattern is a sequence of elements, each a fixed word with a tag, or a slot. As text, it is the column `pattern`:

    take/VERB <object> into/ADP account/NOUN        make/VERB <determiner> decision/NOUN
    finden/VERB statt/PREFIX                        dar/VERB <reflexive> cuenta/NOUN

A pattern whose first element has the tag VERB is verbal. In every language its elements are in this order: the head
verb, a PREFIX, a REFLEXIVE_SLOT, and the tail. The language's grammar says where each may stand in a sentence.

The head verb matches a token that is tagged as a verb and has that verb lemma. Another fixed word matches a token's
WORD, whatever the token's tag; if its own tag is X, VERB, PARTICIPLE or AUX, it also matches the verb lemma.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from idiomine.pos.tags import TAG_COUNT, TAG_NAMES
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array, UInt32Array

# An element's tag is one of `pos.tags` or one of these. The numbers are part of the file format.
PREFIX = TAG_COUNT  # a fixed word: the separable prefix of a German or Dutch verb
OBJECT_SLOT = PREFIX + 1  # a noun phrase, or nothing if the object stands elsewhere
POSSESSIVE_SLOT = PREFIX + 2  # one's, someone's
REFLEXIVE_SLOT = PREFIX + 3  # oneself, sich, se
DETERMINER_SLOT = PREFIX + 4  # any determiners and modifiers of the next noun, or none
MODIFIER_SLOT = PREFIX + 5  # adjectives or adverbs, or none
WORD_SLOT = PREFIX + 6  # exactly one determiner or pronoun: the gap of a format 1 list
OPTIONAL_WORD_SLOT = PREFIX + 7  # at most one determiner or pronoun: the gap of a language without a tagger
FIRST_SLOT = OBJECT_SLOT
ELEMENT_TAG_NAMES = (
    *TAG_NAMES,
    *("PREFIX", "<object>", "<possessive>", "<reflexive>", "<determiner>", "<modifier>", "<word>", "<word?>"),
)

NO_WORD = -1  # the word id of a slot, and of a word that no pattern has
MAX_ELEMENTS = 127  # a longer pattern never matches

# The columns of a form table, which has a row of word ids for each surface form. They are those of `pos.readings`.
WORD, VERB_LEMMA, ATTACHED, HOST = range(4)
FORM_TABLE_WIDTH = 4

# The columns of a match: its first token, the token after its last, its entry, its gaps and its link.
FIRST, STOP, ENTRY, GAP_MASK, LINK = range(5)  # bit i of GAP_MASK is set if token FIRST + i is not a fixed word
MATCH_COLUMN_COUNT = 5
MAX_GAPPED_SPAN = 31  # tokens

# How the tail of a verbal pattern is linked to its verb. The link of any other pattern is ADJACENT.
ADJACENT = 0  # next to it, or after adverbs: *took* (due) *place*
AFTER_OBJECT = 1  # after a noun phrase: *took* the cost *into account*
OBJECT_HEAD = 2  # the head of its object, after determiners or modifiers: *made* two hard *decisions*
FRONTED = 3  # the head of a passive subject, or the antecedent of a relative clause: the *decision* was *made*
IN_CLAUSE = 4  # elsewhere in the clause, in a language with free word order: *trat* am Montag *in Kraft*

_TAGS_BY_NAME = {name: tag for tag, name in enumerate(ELEMENT_TAG_NAMES)}


class Element(NamedTuple):
    word: str  # a lowercase lemma, or empty for a slot
    tag: int


type Pattern = tuple[Element, ...]


class PatternArrays(NamedTuple):
    """Patterns with word ids. Pattern i has the elements `offsets[i]:offsets[i + 1]`."""

    offsets: Int64Array  # (patterns + 1,)
    words: Int32Array  # (elements,)
    tags: UInt8Array  # (elements,)
    entries: Int32Array  # (patterns,): what a match reports; several patterns may have one entry


class TaggedTokens(NamedTuple):
    """A text or a shard of a corpus."""

    tokens: UInt32Array  # (tokens,): form id << ID_SHIFT | the tokenizer's space and boundary flags
    tags: UInt8Array  # (tokens,)
    form_table: Int32Array  # (forms, FORM_TABLE_WIDTH)


def format_pattern(pattern: Pattern) -> str:
    return " ".join(f"{word}/{ELEMENT_TAG_NAMES[tag]}" if word else ELEMENT_TAG_NAMES[tag] for word, tag in pattern)


def parse_pattern(text: str) -> Pattern | None:
    """Invert `format_pattern`. Return None if `text` is malformed."""
    elements = []
    for item in text.split():
        word, _, tag_name = item.rpartition("/")
        if (tag := _TAGS_BY_NAME.get(tag_name)) is None or bool(word) == (tag >= FIRST_SLOT):
            return None
        elements.append(Element(word, tag))
    return tuple(elements) or None


def encode_patterns(patterns: Iterable[tuple[int, Pattern]], get_word_id: Callable[[str], int]) -> PatternArrays:
    """Convert pairs of an entry and a pattern."""
    offsets, words, tags, entries = [0], [], [], []
    for entry, pattern in patterns:
        words += [get_word_id(word) if word else NO_WORD for word, _ in pattern]
        tags += [tag for _, tag in pattern]
        offsets.append(len(words))
        entries.append(entry)
    return PatternArrays(
        np.array(offsets, np.int64), np.array(words, np.int32), np.array(tags, np.uint8), np.array(entries, np.int32)
    )
