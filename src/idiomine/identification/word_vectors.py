"""Features from static word vectors: the meaning of a candidate's words, of its context, and their similarity."""

from typing import NamedTuple

import numpy as np

from idiomine.identification.candidate_table import WORD_MASK
from idiomine.identification.token_table import (
    CONTENT_WORD,
    FLAGS,
    FORM,
    SENTENCE_START,
    SENTENCE_STOP,
    TAG,
    VECTOR_ROW,
    has_tag,
    hash_word,
)
from idiomine.patterns.model import ENTRY, FIRST, MAX_GAPPED_SPAN, STOP
from idiomine.pos import tags as pos
from idiomine.runtime.array_types import Float32Array, Int8Array, Int32Array
from idiomine.runtime.jit import kernel, subroutine

# The blocks of a candidate's dense features. Those before _PRODUCT are sums of word vectors, scaled to unit length.
_PHRASE, _LAST_WORD, _CONTEXT, _LEFT, _RIGHT, _FIRST_WORD, _SUBJECT, _PRODUCT, _SIMILARITIES = range(9)
BLOCK_COUNT = 9
# Cosines of the phrase with three contexts; of its last word with its first, and with the context's words.
SIMILARITY_NAMES = (
    *("context_similarity", "left_similarity", "right_similarity"),
    *("word_similarity", "max_similarity", "similarity_sum"),
)

VECTOR_LENGTH = 100  # of a stored vector, whose components are integers
_CONTEXT_RADIUS = 16  # tokens; only for an entry, because other candidates are seldom idioms
_NEIGHBOR_RADIUS = 3
_SUBJECT_RADIUS = 5
_NOUN_TAGS = pos.create_tag_set(pos.NOUN, pos.PROPN)
_VERB_GROUP_TAGS = pos.create_tag_set(pos.AUX, pos.ADV, pos.SCONJ)
_RELATIVE_PRONOUNS = (hash_word("that"), hash_word("which"))
_SIMILARITY_SCALE = 3
_PRODUCT_SCALE = 6
_MIN_SUMMED_SIMILARITY = 0.15
_SIMILARITY_COUNT = len(SIMILARITY_NAMES)


class WordVectors(NamedTuple):
    """Vectors of lowercase words, by descending frequency. Row 0 is the zero vector of all other words."""

    word_hashes: Int32Array  # (words,)
    vectors: Int8Array  # (words, dimensions)


NO_VECTORS = WordVectors(np.zeros(1, np.int32), np.zeros((1, 0), np.int8))


@kernel(interpretable=True, allocates=False, fastmath=True)
def add_vector_scores(
    table: Int32Array,
    candidates: Int32Array,
    vectors: Int8Array,
    weights: Float32Array,
    features: Float32Array,
    scores: Float32Array,
    similarities: Float32Array,
) -> None:
    """Compute each candidate's dense features, and add their products with `weights` to the last columns of `scores`.

    Args:
        table: The token table.
        candidates: The candidate table.
        vectors: (words, dimensions), with at least as many dimensions as SIMILARITY_NAMES.
        weights: (models, BLOCK_COUNT, dimensions).
        features: Output of shape (candidates, BLOCK_COUNT, dimensions), or a buffer with one row. Initially finite.
        scores: (candidates, at least models).
        similarities: Output of shape (candidates, SIMILARITY_NAMES).
    """
    for row in range(len(candidates)):
        blocks = features[row if len(features) > 1 else 0]
        for block in range(BLOCK_COUNT):
            _scale_vector(blocks[block], np.float32(0))
        first, stop = int(candidates[row, FIRST]), int(candidates[row, STOP])
        for token in range(first, min(stop, first + MAX_GAPPED_SPAN)):
            if candidates[row, WORD_MASK] >> token - first & 1 and table[token, FLAGS] & CONTENT_WORD:
                _add_vector(blocks[_PHRASE], vectors[table[token, VECTOR_ROW]])
        _add_vector(blocks[_FIRST_WORD], vectors[table[first, VECTOR_ROW]])
        _add_vector(blocks[_LAST_WORD], vectors[table[stop - 1, VECTOR_ROW]])
        _add_vector(blocks[_SUBJECT], vectors[table[_find_subject(table, first), VECTOR_ROW]])
        _normalize_vector(blocks[_PHRASE])
        _normalize_vector(blocks[_LAST_WORD])
        max_similarity = similarity_sum = 0.0
        radius = _CONTEXT_RADIUS if candidates[row, ENTRY] >= 0 else _NEIGHBOR_RADIUS
        context_stop = min(stop + radius, table[first, SENTENCE_STOP])
        for token in range(max(first - radius, table[first, SENTENCE_START]), context_stop):
            if table[token, FLAGS] & CONTENT_WORD and not first <= token < stop:
                vector = vectors[table[token, VECTOR_ROW]]
                _add_vector(blocks[_CONTEXT], vector)
                if first - _NEIGHBOR_RADIUS <= token < stop + _NEIGHBOR_RADIUS:
                    _add_vector(blocks[_LEFT if token < first else _RIGHT], vector)
                similarity = float(_compute_dot_product(blocks[_LAST_WORD], vector)) / VECTOR_LENGTH
                max_similarity = max(max_similarity, similarity)
                similarity_sum += max(similarity - _MIN_SUMMED_SIMILARITY, 0.0)
        for block in range(_CONTEXT, _PRODUCT):
            _normalize_vector(blocks[block])
        _multiply_components(blocks[_PHRASE], blocks[_CONTEXT], blocks[_PRODUCT])
        _scale_vector(blocks[_PRODUCT], np.float32(_PRODUCT_SCALE))
        for block in range(_CONTEXT, _FIRST_WORD):
            similarities[row, block - _CONTEXT] = _compute_dot_product(blocks[_PHRASE], blocks[block])
        similarities[row, 3] = _compute_dot_product(blocks[_FIRST_WORD], blocks[_LAST_WORD])
        similarities[row, 4], similarities[row, 5] = max_similarity, min(similarity_sum, 1.0)
        for index in range(_SIMILARITY_COUNT):
            blocks[_SIMILARITIES, index] = similarities[row, index] * _SIMILARITY_SCALE
        for model in range(len(weights)):
            for block in range(BLOCK_COUNT):
                scores[row, model - len(weights)] += _compute_dot_product(blocks[block], weights[model, block])


@subroutine()
def _find_subject(table: Int32Array, verb: int) -> int:
    """Return the probable subject of `verb`: the nearest noun before it, or else pronoun. Default to the last row."""
    subject = len(table) - 1
    if has_tag(table, verb, pos.VERB_TAGS):
        for token in range(verb - 1, max(verb - _SUBJECT_RADIUS, table[verb, SENTENCE_START]) - 1, -1):
            if has_tag(table, token, _NOUN_TAGS):
                return token
            if table[token, TAG] == pos.PRON:
                subject = token
                if table[token, FORM] not in _RELATIVE_PRONOUNS:
                    break
            elif not has_tag(table, token, _VERB_GROUP_TAGS):
                break
    return subject


def _add_with_numpy(target: Float32Array, vector: Int8Array) -> None:
    target += vector


def _scale_with_numpy(target: Float32Array, factor: float) -> None:
    target *= factor


@kernel(inline="llvm", fastmath=True, interpretable=_add_with_numpy)
def _add_vector(target: Float32Array, vector: Int8Array) -> None:
    for index in range(len(target)):
        target[index] += np.float32(vector[index])


@kernel(inline="llvm", fastmath=True, interpretable=_scale_with_numpy)
def _scale_vector(target: Float32Array, factor: float) -> None:
    for index in range(len(target)):
        target[index] *= factor


@kernel(inline="llvm", fastmath=True, interpretable=np.multiply)
def _multiply_components(left: Float32Array, right: Float32Array, target: Float32Array) -> None:
    for index in range(len(target)):
        target[index] = left[index] * right[index]


@kernel(inline="llvm", fastmath=True, interpretable=np.dot)
def _compute_dot_product(left: Float32Array, right: Float32Array | Int8Array) -> np.float32:
    total = np.float32(0)
    for index in range(len(left)):
        total += left[index] * np.float32(right[index])
    return total


@kernel(inline="llvm", fastmath=True, checks_division=False, interpretable=True)
def _normalize_vector(target: Float32Array) -> None:
    """Scale a vector of integers to unit length, unless it is zero."""
    _scale_vector(target, np.float32(1) / np.sqrt(max(_compute_dot_product(target, target), np.float32(1))))
