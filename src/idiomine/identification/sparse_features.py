"""The hashed features of a candidate: its words, tags and shapes, alone and in combination with its neighbors'."""

import numpy as np

from idiomine.identification.candidate_table import CATEGORY, ORIGINS, WORD_MASK
from idiomine.identification.entry_table import FILTER_BITS, FORM_FILTER, SOURCES, UNITHOOD, WORD_COUNT
from idiomine.identification.token_table import (
    FLAGS,
    FORM,
    HASH_MASK,
    LEMMA,
    LEMMA_SUFFIX,
    SHAPE_MASK,
    SUFFIX,
    TAG,
    combine_hashes,
    get_neighbor,
)
from idiomine.patterns.model import ENTRY, FIRST, LINK, MAX_GAPPED_SPAN, STOP
from idiomine.runtime.array_types import Float32Array, Int8Array, Int32Array, Int64Array
from idiomine.runtime.jit import kernel, subroutine

KEY_NAMES = ("lemma_set", "lemmas", "forms")  # the first features, which identify the expression
WEIGHT_SCALE = 1 / 40  # of a stored weight

_FIXED_FEATURE_COUNT = 41
_MAX_WORD_FEATURES = 6
_FEATURE_COUNT = _FIXED_FEATURE_COUNT + _MAX_WORD_FEATURES
NO_FEATURE = 0


def hash_features(table: Int32Array, candidates: Int32Array, entry_table: Int64Array) -> Int32Array:
    """Return the 31-bit hashes of each candidate's features, padded with NO_FEATURE."""
    hashes = np.zeros((len(candidates), _FEATURE_COUNT), np.int32)
    _fill_hashes(table, candidates, entry_table, hashes)
    return hashes


def sum_weights(hashes: Int32Array, weights: Int8Array) -> Float32Array:
    """Return the scores (candidates, models) of linear models with the `weights` (a power of 2, models)."""
    scores = np.empty((len(hashes), weights.shape[1]), np.float32)
    _fill_scores(hashes, weights, scores)
    return scores


@subroutine(inline=True)
def is_changed_form(table: Int32Array, token: int, form_filter: int) -> bool:
    """Whether an entry's citation form lacks the form of `token`."""
    return int(form_filter) >> int(table[token, FORM]) % FILTER_BITS & 1 == 0


@kernel(interpretable=True, allocates=False)
def _fill_scores(hashes: Int32Array, weights: Int8Array, scores: Float32Array) -> None:
    for row in range(len(hashes)):
        for model in range(weights.shape[1]):
            total = 0
            for column in range(_FEATURE_COUNT):
                total += int(weights[hashes[row, column] & len(weights) - 1, model])
            scores[row, model] = total * WEIGHT_SCALE


@kernel(interpretable=True, allocates=False)
def _fill_hashes(table: Int32Array, candidates: Int32Array, entry_table: Int64Array, hashes: Int32Array) -> None:
    for row in range(len(candidates)):
        first, last, entry = int(candidates[row, FIRST]), int(candidates[row, STOP]) - 1, candidates[row, ENTRY]
        category, origins = int(candidates[row, CATEGORY]), int(candidates[row, ORIGINS])
        lemma_set = lemmas = forms = tags = shapes = gap_tags = gap_length = changed_words = 0
        column, is_in_gap = _FIXED_FEATURE_COUNT, False
        for token in range(first, min(last + 1, first + MAX_GAPPED_SPAN)):
            if candidates[row, WORD_MASK] >> token - first & 1:
                is_changed = is_changed_form(table, token, entry_table[entry, FORM_FILTER])
                lemma_set += int(table[token, LEMMA])
                lemmas = combine_hashes(lemmas + is_in_gap, table[token, LEMMA])
                forms = combine_hashes(forms + is_in_gap, table[token, FORM])
                tags = combine_hashes(tags + is_in_gap, table[token, TAG])
                shapes = combine_hashes(shapes, table[token, FLAGS] & SHAPE_MASK)
                changed_words |= (1 if token == first else 2) if is_changed else 0
                word_feature, is_in_gap = combine_hashes(table[token, FORM], 1 + is_changed), False
            else:
                gap_length += 1
                gap_tags = combine_hashes(gap_tags, table[token, TAG]) if gap_length <= 4 else 0
                word_feature, is_in_gap = combine_hashes(table[token, FORM], 3), True
            if column < _FEATURE_COUNT and (gap_length <= 3 or not is_in_gap):
                hashes[row, column] = word_feature
                column += 1
        lemma_set &= HASH_MASK
        left, right = get_neighbor(table, first, -1), get_neighbor(table, last, 1)
        far_left, far_right = get_neighbor(table, first, -2), get_neighbor(table, last, 2)
        first_lemma, last_lemma = int(table[first, LEMMA]), int(table[last, LEMMA])
        left_form, right_form = int(table[left, FORM]), int(table[right, FORM])
        left_tag, right_tag = int(table[left, TAG]), int(table[right, TAG])
        neighbor_shapes = (int(table[left, FLAGS]) & SHAPE_MASK) << 8 | int(table[right, FLAGS]) & SHAPE_MASK
        inserted_count = last + 1 - first - int(entry_table[entry, WORD_COUNT]) if entry >= 0 else -9
        values = (
            combine_hashes(lemma_set, 0),
            combine_hashes(lemmas, 0),
            combine_hashes(forms, 0),
            combine_hashes(category, origins),
            combine_hashes(
                category, int(entry_table[entry, SOURCES]) << 8 | int(entry_table[entry, UNITHOOD]) // 20 + 1
            ),
            combine_hashes(category, int(candidates[row, LINK]) << 8 | min(gap_length, 9)),
            combine_hashes(category, gap_tags),
            combine_hashes(category, changed_words),
            combine_hashes(changed_words, min(inserted_count, 4)),
            combine_hashes(tags, category),
            combine_hashes(tags, shapes),
            combine_hashes(tags, left_tag),
            combine_hashes(tags, right_tag),
            combine_hashes(shapes, neighbor_shapes),
            combine_hashes(first_lemma, category),
            combine_hashes(last_lemma, category),
            combine_hashes(first_lemma, tags),
            combine_hashes(last_lemma, tags),
            combine_hashes(first_lemma, left_form),
            combine_hashes(first_lemma, right_form),
            combine_hashes(first_lemma, right_tag),
            combine_hashes(last_lemma, right_form),
            combine_hashes(last_lemma, right_tag << 8 | int(table[far_right, TAG])),
            combine_hashes(first_lemma, table[last, SUFFIX]),
            combine_hashes(last_lemma, table[first, SUFFIX]),
            combine_hashes(table[first, SUFFIX], category),
            combine_hashes(table[last, SUFFIX], category),
            combine_hashes(first_lemma, table[last, LEMMA_SUFFIX]),
            combine_hashes(last_lemma, table[first, LEMMA_SUFFIX]),
            combine_hashes(table[first, LEMMA_SUFFIX], table[last, LEMMA_SUFFIX]),
            combine_hashes(left_form, category),
            combine_hashes(right_form, category),
            combine_hashes(left_form, 0),
            combine_hashes(right_form, table[far_right, TAG]),
            combine_hashes(table[far_left, LEMMA], 0),
            combine_hashes(table[far_right, LEMMA], 0),
            combine_hashes(category, left_tag << 8 | int(table[far_left, TAG])),
            combine_hashes(category, left_tag << 8 | right_tag),
            combine_hashes(lemma_set, left_tag),
            combine_hashes(lemma_set, right_tag),
            combine_hashes(lemma_set, right_form),
        )
        for column in range(_FIXED_FEATURE_COUNT):
            hashes[row, column] = combine_hashes(values[column], column)
