"""The features of surface forms, and the table of them that the classifier's kernels read for a text.

Words are represented by 31-bit hashes, so a model needs no vocabulary. The hashes are part of its file format.
"""

import re
from zlib import crc32

import numpy as np

from idiomine.patterns.classification import get_light_verbs
from idiomine.pos import tags as pos
from idiomine.pos.readings import Reading
from idiomine.runtime.array_types import Int32Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel, subroutine
from idiomine.text.case_folding import fold_spelling
from idiomine.text.function_words import get_function_words
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT

# The columns of a token table. Those before TAG depend only on the surface form.
FORM, LEMMA, SUFFIX, LEMMA_SUFFIX, FLAGS, LENGTH, VECTOR_ROW, TAG, SENTENCE_START, SENTENCE_STOP = range(10)
# The bits of FLAGS. Those of SHAPE_MASK describe the spelling.
CAPITALIZED, UPPERCASE, HAS_DIGIT, IS_SYMBOL, NAME_WORD = (1 << bit for bit in range(5))
SHAPE_MASK = (1 << 5) - 1
CONTENT_WORD, NAME_CONNECTOR, HYPHEN, LIGHT_VERB, HAS_ATTACHED, HAS_HOST = (1 << bit for bit in range(5, 11))

HASH_MASK = (1 << 31) - 1
BOUNDARY_TAG = pos.TAG_COUNT  # of the table's last row, which stands for any position outside a sentence

_COLUMN_COUNT = SENTENCE_STOP + 1
_SUFFIX_LENGTH, _LEMMA_SUFFIX_LENGTH = 3, 2  # they stand in for tags in a language without a tagger
_MAX_CONNECTOR_LENGTH = 3
_CONNECTOR_FLAGS = {
    **dict.fromkeys(["&", ".", "'"], NAME_CONNECTOR | IS_SYMBOL),
    **dict.fromkeys(["s", "de", "la"], NAME_CONNECTOR),
    "-": NAME_CONNECTOR | IS_SYMBOL | HYPHEN,
}
_find_digit = re.compile(r"\d").search
_NOUN_CAPITALIZING_LANGUAGES = ("de", "lb")


def hash_word(word: str) -> int:
    return crc32(word.encode(errors="replace")) & HASH_MASK


def fold_form(form: str) -> str:
    return fold_spelling(form.lower(), None)


_REFLEXIVE_LEMMA = hash_word("se")  # the value of `Reading.attached` for a clitic


class FormEncoder:
    """Computes the columns of a token table that precede TAG."""

    def __init__(self, lang: str | None, vector_hashes: Int32Array) -> None:
        self._vector_rows = dict(zip(vector_hashes.tolist(), range(len(vector_hashes)), strict=True))
        self._light_verbs = get_light_verbs(lang)
        self._capital_flags = CAPITALIZED | (0 if lang in _NOUN_CAPITALIZING_LANGUAGES else NAME_WORD)
        self._word_flags = _CONNECTOR_FLAGS | {
            word: NAME_CONNECTOR if len(word) <= _MAX_CONNECTOR_LENGTH else 0 for word in get_function_words(lang)
        }

    def encode_forms(self, forms: list[str], readings: list[Reading]) -> Int32Array:
        """The lemma ignores the tag, so that a tagging error does not hide a known expression.

        An attached prefix or clitic is added to it. The sum of an expression's lemmas is then the same in
        *hat stattgefunden* and *fand statt*. This loop is a large part of the time of `tag`, so it inlines `hash_word`.
        """
        get_vector_row, get_flags, values = self._vector_rows.get, self._word_flags.get, list[int]()
        for form, (word, verb, attached, host) in zip(forms, readings, strict=True):
            folded_form = form.lower() if form.isascii() else fold_form(form)
            form_hash, lemma = crc32(folded_form.encode()) & HASH_MASK, crc32((verb or word).encode()) & HASH_MASK
            flags = get_flags(folded_form, CONTENT_WORD)
            if flags == CONTENT_WORD and not form.isalpha():
                flags = HAS_DIGIT if _find_digit(form) else CONTENT_WORD if form[:1].isalpha() else IS_SYMBOL
                flags |= HAS_HOST if host and flags == CONTENT_WORD else 0
            if form[:1].isupper():
                flags |= self._capital_flags | (UPPERCASE if form[1:].isupper() else 0)
            if verb in self._light_verbs:
                flags |= LIGHT_VERB
            vector_row = get_vector_row(form_hash) or get_vector_row(hash_word(host) if host else lemma, 0)
            if attached:
                flags, lemma = flags | HAS_ATTACHED, lemma + hash_word(attached) & HASH_MASK
            suffix = crc32(folded_form[-_SUFFIX_LENGTH:].encode()) & HASH_MASK
            lemma_suffix = crc32((verb or word)[-_LEMMA_SUFFIX_LENGTH:].encode()) & HASH_MASK
            values += form_hash, lemma, suffix, lemma_suffix, flags, len(form), vector_row
        return np.array(values, np.int32).reshape(len(forms), TAG)


def build_token_table(tokens: UInt32Array, tags: UInt8Array, form_features: Int32Array) -> Int32Array:
    """Return a row for each of the packed `tokens`, and a last row for positions outside a sentence."""
    table = np.zeros((len(tokens) + 1, _COLUMN_COUNT), np.int32)
    _fill_token_table(tokens, tags, form_features, table)
    return table


@subroutine(inline=True)
def get_neighbor(table: Int32Array, token: int, offset: int) -> int:
    """Return `token + offset`, or the table's last row if that is outside the sentence."""
    if table[token, SENTENCE_START] <= token + offset < table[token, SENTENCE_STOP]:
        return token + offset
    return len(table) - 1


@subroutine(inline=True)
def has_tag(table: Int32Array, token: int, tag_set: int) -> bool:
    return tag_set >> int(table[token, TAG]) & 1 != 0


@subroutine(inline=True)
def combine_hashes(left: int, right: int) -> int:
    """Return a 31-bit hash of two 32-bit integers. Nothing overflows, so the interpreter gets the same result."""
    product = (int(left) * 0x2545F491 + int(right) + 1 & HASH_MASK) * 0x3C6EF35F
    return (product >> 29 ^ product) & HASH_MASK


@kernel(interpretable=True, allocates=False)
def _fill_token_table(tokens: UInt32Array, tags: UInt8Array, form_features: Int32Array, table: Int32Array) -> None:
    start, stop = 0, len(tokens)
    for token in range(len(tokens)):
        for column in range(TAG):
            table[token, column] = form_features[tokens[token] >> ID_SHIFT, column]
        if tokens[token] & BOUNDARY_MASK:
            start = token
        table[token, TAG], table[token, SENTENCE_START] = tags[token], start
        if tags[token] == pos.PROPN:
            table[token, FLAGS] |= NAME_WORD
        elif tags[token] == pos.REFLEXIVE:
            table[token, LEMMA] = _REFLEXIVE_LEMMA
    for token in range(len(tokens) - 1, -1, -1):
        table[token, SENTENCE_STOP] = stop
        if table[token, SENTENCE_START] == token:
            stop = token
    table[len(tokens), TAG] = BOUNDARY_TAG
