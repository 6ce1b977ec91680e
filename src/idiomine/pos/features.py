"""The features of the tagger's linear model. Each is hashed to a row of the weight table.

The hash functions and the features are part of the file format: a change needs a new FORMAT_VERSION and new models.
"""

from typing import Any

import numpy as np

from idiomine.pos.form_dictionary import FIXED_TAG, IS_CLOSED, LEMMA_CLASS, PARADIGM_CLASS, TAG_CLASS
from idiomine.pos.tags import AUX, CCONJ, PART, PRON, PUNCT, SCONJ, VERB_TAGS, create_tag_set
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.characters import DIGIT, LOWER, UPPER
from idiomine.text.scanning import read_character
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT

# The weight table has a part for features with many values, and then a part that fits in the processor's cache.
LEXICAL_ROW_COUNT, CLASS_ROW_COUNT = 1 << 16, 1 << 14
WEIGHT_ROW_COUNT = LEXICAL_ROW_COUNT + CLASS_ROW_COUNT
# A form's own features do not depend on its context. SUFFIX and PREFIX are the first of five and of two lengths.
OWN_WORD, OWN_SHAPE, OWN_CLASS, OWN_LEMMA, OWN_PARADIGM, SUFFIX = range(6)
SUFFIX_COUNT, PREFIX_COUNT = 5, 2
PREFIX = SUFFIX + SUFFIX_COUNT
OWN_FEATURE_COUNT = PREFIX + PREFIX_COUNT
# The row of an encoded form starts with the summed weights of its own features, a byte for each tag. Hashes follow:
#   CLASS    the entry's TAG_CLASS or, if the form is rare, its LEMMA_CLASS
#   WORD     the lowercase form or, if it is rare, its CLASS and ENDING
#   CLUSTER  WORD for a function word, and else CLASS
#   TAG      the entry's FIXED_TAG
WORD, CLUSTER, CLASS, SHAPE, CLASS_AND_SHAPE, LEMMA, ENDING, IS_WORD, TAG = range(7, 16)
FORM_FEATURE_WIDTH = 16

# What the tags so far say about the sentence: the two previous tags, the last verbal or subordinating tag of the
# clause, and the WORD of the last verb, of the last auxiliary, and of the first pronoun of the clause.
type History = tuple[int, int, int, Any, Any, Any]
NO_TAG = 31
EMPTY_HISTORY = (NO_TAG, NO_TAG, NO_TAG, 0, 0, 0)

_CLAUSE_TAGS = VERB_TAGS | create_tag_set(SCONJ, PART)
_FIRST_MULTIPLIER, _SECOND_MULTIPLIER = 0x2545F491, 0x5851F42D
_MAX_SHAPE_RUNS = 4


@kernel(interpretable=True, inline="llvm")
def hash_pair(first: Any, second: Any) -> Any:
    """Return a hash of 31 bits. Both arguments have at most 32 bits, so nothing overflows."""
    return (np.int64(first) * _FIRST_MULTIPLIER + _SECOND_MULTIPLIER ^ np.int64(second) * _SECOND_MULTIPLIER) >> 13 & (
        0x7FFFFFFF
    )


@kernel(interpretable=True, allocates=False)
def _compute_shape(text: UInt8Array, start: int, end: int, character_classes: UInt8Array) -> int:
    """Encode the classes of the first runs of characters, and whether the form is a single character."""
    shape, run_count, character_count, previous_class = 0, 0, 0, -1
    while start < end and run_count < _MAX_SHAPE_RUNS:
        character_class, start = read_character(text, start, character_classes)
        if character_class != previous_class:
            shape, run_count = shape << 5 | int(character_class) + 1, run_count + 1
        previous_class, character_count = int(character_class), character_count + 1
    return shape << 1 | (character_count == 1)


@kernel(interpretable=True, allocates=False)
def fill_form_features(
    text: UInt8Array,
    offsets: Int64Array,
    lowercase_text: UInt8Array,
    lowercase_offsets: Int64Array,
    character_classes: UInt8Array,
    entries: Int32Array,
    entry_indices: Int32Array,
    own_features: UInt32Array,
    form_features: UInt32Array,
) -> None:
    """Fill `own_features` (forms, OWN_FEATURE_COUNT) with weight rows, and the hashes in `form_features`."""
    for form in range(len(form_features)):
        own, row = own_features[form], form_features[form]
        start, end = lowercase_offsets[form], lowercase_offsets[form + 1]
        # A hash covers one more character at each UTF-8 lead byte.
        word_hash, character_count = np.int64(1), 0
        for position in range(end - 1, start - 1, -1):
            word_hash = hash_pair(word_hash, lowercase_text[position])
            if character_count < SUFFIX_COUNT and lowercase_text[position] & 0xC0 != 0x80:
                own[SUFFIX + character_count] = word_hash
                character_count += 1
        for length in range(character_count, SUFFIX_COUNT):
            own[SUFFIX + length] = hash_pair(character_count, length)
        prefix_hash = np.int64(2)
        for length in range(PREFIX_COUNT + 1):
            if start + length < end:
                prefix_hash = hash_pair(prefix_hash, lowercase_text[start + length])
            own[PREFIX + max(length - 1, 0)] = prefix_hash
        entry, is_compound = abs(entry_indices[form]), int(entry_indices[form] < 0)
        shape = _compute_shape(text, offsets[form], offsets[form + 1], character_classes)
        first_class = read_character(text, offsets[form], character_classes)[0] if start < end else LOWER
        own[OWN_WORD] = hash_pair(word_hash, 3)
        row[SHAPE], row[ENDING], row[IS_WORD] = hash_pair(4, shape), own[SUFFIX + 1], first_class <= DIGIT
        row[LEMMA] = hash_pair(5 + is_compound, entries[entry, LEMMA_CLASS])
        own[OWN_PARADIGM] = hash_pair(7 + int(first_class == UPPER), entries[entry, PARADIGM_CLASS])
        if entries[entry, TAG_CLASS] and not is_compound:
            row[CLASS], row[WORD] = hash_pair(9, entries[entry, TAG_CLASS]), own[OWN_WORD]
            row[CLUSTER], row[TAG] = row[WORD if entries[entry, IS_CLOSED] else CLASS], entries[entry, FIXED_TAG]
        else:
            row[CLASS] = row[CLUSTER] = hash_pair(row[LEMMA], 10 + int(first_class == DIGIT))
            row[WORD] = hash_pair(row[CLASS], row[ENDING])
        row[CLASS_AND_SHAPE] = hash_pair(row[CLASS], row[SHAPE])
        own[OWN_SHAPE], own[OWN_CLASS], own[OWN_LEMMA] = row[SHAPE], row[CLASS_AND_SHAPE], row[LEMMA]
        for column in range(OWN_FEATURE_COUNT):
            own[column] &= LEXICAL_ROW_COUNT - 1


@kernel(interpretable=True, inline="llvm")
def _get_feature(form_features: UInt32Array, form: Any, column: int) -> Any:
    return np.int64(form_features[np.uint64(form), column]) if form >= 0 else 0


@kernel(interpretable=True, inline="llvm")
def _hash_lexical(template: int, first: Any, second: Any) -> Any:
    """Return the weight row of a pair of values in one of the feature templates."""
    key = first * _FIRST_MULTIPLIER + (second + template * 0x10001) * _SECOND_MULTIPLIER
    return key >> 20 & LEXICAL_ROW_COUNT - 1


@kernel(interpretable=True, inline="llvm")
def _hash_class(template: int, first: Any, second: Any) -> Any:
    return LEXICAL_ROW_COUNT + (_hash_lexical(template, first, second) & CLASS_ROW_COUNT - 1)


@kernel(interpretable=True, inline="llvm")
def list_weight_rows(tokens: UInt32Array, form_features: UInt32Array, position: int, history: History) -> Any:
    """Return a tuple with the weight row of each feature of the context of the token at `position`."""
    tag_1, tag_2, clause_tag, verb, auxiliary, pronoun = history
    # The forms at distances 1 and 2, or -1 outside the sentence.
    left_1 = np.int64(tokens[np.uint64(position - 1)]) >> ID_SHIFT if tag_1 != NO_TAG else -1
    left_2 = np.int64(tokens[np.uint64(position - 2)]) >> ID_SHIFT if tag_2 != NO_TAG else -1
    right_1: Any = -1
    right_2: Any = -1
    if position + 1 < len(tokens) and not tokens[np.uint64(position + 1)] & BOUNDARY_MASK:
        right_1 = np.int64(tokens[np.uint64(position + 1)]) >> ID_SHIFT
        if position + 2 < len(tokens) and not tokens[np.uint64(position + 2)] & BOUNDARY_MASK:
            right_2 = np.int64(tokens[np.uint64(position + 2)]) >> ID_SHIFT
    row = form_features[np.uint64(tokens[np.uint64(position)] >> ID_SHIFT)]
    cluster, word_class = np.int64(row[CLUSTER]), np.int64(row[CLASS])
    right_class = _get_feature(form_features, right_1, CLASS)
    shapes = np.int64(row[SHAPE]) ^ _get_feature(form_features, left_1, SHAPE) >> 1
    closed_mask = -np.int64(cluster != word_class)  # all ones for a function word
    return (
        _hash_lexical(1, _get_feature(form_features, left_1, WORD), 0),
        _hash_lexical(2, _get_feature(form_features, right_1, WORD), 0),
        _hash_class(3, _get_feature(form_features, left_2, CLUSTER), 0),
        _hash_class(4, _get_feature(form_features, right_2, CLASS), 0),
        _hash_class(5, _get_feature(form_features, right_1, CLASS_AND_SHAPE), 0),
        _hash_lexical(6, cluster, _get_feature(form_features, right_1, ENDING) & closed_mask),
        _hash_lexical(7, cluster, _get_feature(form_features, left_1, CLUSTER)),
        _hash_lexical(8, cluster, _get_feature(form_features, right_1, CLUSTER)),
        _hash_class(9, shapes, _get_feature(form_features, right_1, SHAPE)),
        _hash_class(10, tag_1, tag_2),
        _hash_class(11, word_class, tag_1),
        _hash_class(12, right_class, tag_1),
        _hash_class(13, word_class, clause_tag * 2 + _get_feature(form_features, right_1, IS_WORD)),
        _hash_lexical(14, cluster, verb & closed_mask),
        _hash_class(15, cluster & closed_mask, pronoun & closed_mask),
        _hash_class(16, np.int64(row[LEMMA]), auxiliary),
    )


@kernel(interpretable=True, inline="llvm")
def update_history(history: History, tag: int, token: Any, form_features: UInt32Array) -> History:
    """Return the history after the packed `token`, which has received `tag`."""
    tag_1, _, clause_tag, verb, auxiliary, pronoun = history
    word = np.int64(form_features[np.uint64(token >> ID_SHIFT), WORD])
    starts_clause = (tag == PUNCT) | (tag == CCONJ)
    return (
        tag,
        tag_1,
        tag if _CLAUSE_TAGS >> tag & 1 else clause_tag | 32 if starts_clause else clause_tag,
        word if VERB_TAGS >> tag & 1 else verb,
        word if tag == AUX else auxiliary,
        0 if starts_clause | (tag == SCONJ) else word if (tag == PRON) & (pronoun == 0) else pronoun,
    )
