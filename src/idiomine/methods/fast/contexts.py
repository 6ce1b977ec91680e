"""The mean context vectors of a phrase, and their projections onto those of its words.

There are two context types: the wide context is the content words in the whole window, and the right context is the
next three words. Feature and file names call them `topic` and `sequel`.
"""

from typing import NamedTuple

import numpy as np

from idiomine.methods.fast.context_windows import WINDOW_RADIUS, ContextWindows
from idiomine.methods.fast.intrinsics import add_normalized_sum, prefetch_element
from idiomine.methods.fast.word_vectors import DIMENSIONS
from idiomine.runtime.array_types import (
    BoolArray,
    Float32Array,
    Int8Array,
    Int16Array,
    Int32Array,
    Int64Array,
    UInt32Array,
)
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, DOCUMENT, ID_SHIFT

WIDE_CONTEXT, RIGHT_CONTEXT = 0, 1  # indices along a context type axis
FIXED_POINT_SCALE = 32_767  # means are stored as int16; no mean has a norm above 1
_RIGHT_CONTEXT_LENGTH = 3  # words
MAX_SUBTRACTED_SHARE = 0.8  # of a word's occurrences; above it, the remainder is mostly noise


class MeanContexts(NamedTuple):
    means: Int16Array  # (phrases, 2, DIMENSIONS), times FIXED_POINT_SCALE
    context_counts: Int32Array  # (phrases, 2): sampled occurrences whose context of that type is not empty
    recurrence_counts: Int32Array  # (phrases, positions): sampled occurrences in whose window that word recurs


@kernel(fastmath=True)
def compute_mean_contexts(
    windows: ContextWindows,
    rows: Int32Array,
    form_to_word: Int32Array,
    is_content_word: BoolArray,
    context_tables: tuple[Int8Array, Int8Array],
) -> tuple[Int16Array, Int32Array, Int32Array]:
    """Return the fields of `MeanContexts`. A mean is over s / |s|, where s sums the vectors of a context's words.

    `rows` is (phrases, positions). Each of `context_tables` is (words, DIMENSIONS). `is_content_word` is (words + 1,),
    and its last element, False, stands for every word without a vector.
    """
    wide_table, right_table = context_tables
    means = np.empty((len(rows), 2, DIMENSIONS), np.int16)
    context_counts = np.zeros((len(rows), 2), np.int32)
    recurrence_counts = np.zeros(rows.shape, np.int32)
    sums = np.empty((2, DIMENSIONS), np.float32)
    wide_sum, right_sum = sums[WIDE_CONTEXT], sums[RIGHT_CONTEXT]
    width = windows.tokens.shape[1]
    window_words = np.empty(width, np.int32)
    wide_words, right_words = np.empty(width, np.int32), np.empty(width, np.int32)
    for phrase in range(len(rows)):
        sums[:] = 0
        for window in range(windows.offsets[phrase], windows.offsets[phrase + 1]):
            if not windows.is_sampled[window]:
                continue
            end_column = WINDOW_RADIUS + np.int64(windows.spans[window])
            _read_window_words(windows.tokens, window, end_column, form_to_word, window_words)
            wide_count = _select_wide_context(window_words, end_column, is_content_word, wide_words)
            for index in range(np.uint64(wide_count)):  # the loads overlap with the work below
                prefetch_element(wide_table, np.int64(wide_words[index]) * DIMENSIONS)
                prefetch_element(wide_table, np.int64(wide_words[index]) * DIMENSIONS + DIMENSIONS // 2)
            right_count = _select_right_context(window_words, end_column, len(right_table), right_words)
            if rows.shape[1] > 1:
                _count_recurrences(window_words, rows, phrase, recurrence_counts)
            add_normalized_sum(right_table, right_words, right_count, right_sum)
            add_normalized_sum(wide_table, wide_words, wide_count, wide_sum)
            context_counts[phrase, RIGHT_CONTEXT] += right_count > 0
            context_counts[phrase, WIDE_CONTEXT] += wide_count > 0
        for context_type in range(2):
            scale = np.float32(FIXED_POINT_SCALE / max(1, context_counts[phrase, context_type]))
            for dimension in range(DIMENSIONS):
                means[phrase, context_type, dimension] = np.int32(sums[context_type, dimension] * scale)
    return means, context_counts, recurrence_counts


@kernel(inline="llvm")
def _read_window_words(
    tokens: UInt32Array, window: int, end_column: int, form_to_word: Int32Array, window_words: Int32Array
) -> None:
    """Fill `window_words` with the word ids of `tokens[window]`; -1 for the occurrence and for other documents."""
    row, boundary_bits = np.uint64(window), np.uint32(0)
    for column in range(np.uint64(end_column + WINDOW_RADIUS)):  # unsigned indices skip the negative index check
        token = tokens[row, column]
        window_words[column] = form_to_word[token >> np.uint32(ID_SHIFT)]
        boundary_bits |= token & token >> np.uint32(1)  # DOCUMENT sets both low bits
    for column in range(WINDOW_RADIUS, end_column):
        window_words[column] = -1
    if boundary_bits & 1:
        for column in range(end_column + WINDOW_RADIUS):
            if tokens[window, column] & BOUNDARY_MASK == DOCUMENT:
                for excluded in range(column) if column <= WINDOW_RADIUS else range(column, end_column + WINDOW_RADIUS):
                    window_words[excluded] = -1


@kernel(inline="llvm")
def _select_wide_context(
    window_words: Int32Array, end_column: int, is_content_word: BoolArray, context_words: Int32Array
) -> np.int64:
    """Write the window's content words to `context_words`, and return their number."""
    word_count, out_of_vocabulary_id = np.uint64(0), np.uint32(len(is_content_word) - 1)
    for column in range(np.uint64(end_column + WINDOW_RADIUS)):
        context_words[word_count] = window_words[column]
        word_count += np.uint64(is_content_word[min(np.uint32(window_words[column]), out_of_vocabulary_id)])
    return np.int64(word_count)


@kernel(inline="llvm")
def _select_right_context(
    window_words: Int32Array, end_column: int, vocabulary_size: int, context_words: Int32Array
) -> np.int64:
    """Write the next three words to `context_words`, repeated 3, 2 and 1 times, and return the number written."""
    word_count = np.uint64(0)
    for distance in range(_RIGHT_CONTEXT_LENGTH):
        word = window_words[np.uint64(end_column + distance)]
        for _ in range(_RIGHT_CONTEXT_LENGTH - distance):
            context_words[word_count] = word
            word_count += np.uint64(np.uint32(word) < np.uint32(vocabulary_size))
    return np.int64(word_count)


@kernel(inline="llvm")
def _count_recurrences(window_words: Int32Array, rows: Int32Array, phrase: int, recurrence_counts: Int32Array) -> None:
    """A word recurs if it is in the window without the phrase's next word (for the last, the previous) beside it.

    Only the first 2 * WINDOW_RADIUS pairs of adjacent tokens are compared, whatever the occurrence's span.
    """
    for position in range(rows.shape[1]):
        word = rows[phrase, position]
        if word < 0:
            return
        is_last = position > 0 and (position + 1 == rows.shape[1] or rows[phrase, position + 1] < 0)
        direction = -1 if is_last else 1
        adjacent_word, has_recurrence = rows[phrase, position + direction], False
        word_offset, adjacent_offset = np.uint64(is_last), np.uint64(not is_last)
        for column in range(np.uint64(2 * WINDOW_RADIUS)):  # a constant length, so that the loop is unrolled
            has_recurrence |= (window_words[column + word_offset] == word) & (
                window_words[column + adjacent_offset] != adjacent_word
            )
        recurrence_counts[phrase, position] += has_recurrence


@kernel(fastmath=True)
def project_onto_words(
    means: Int16Array, rows: Int32Array, counts: Int64Array, word_means: Int16Array, word_counts: Int64Array
) -> tuple[Float32Array, Float32Array]:
    """Return |e|^2 as (phrases, 2) and e . r / |r| as (phrases, 2, positions), for each mean context e in `means`.

    A word's mean m includes its occurrences in the phrase, a share s with mean e. The mean of its other occurrences
    has the direction r = m - s e. The projection is NaN for a word that is not in `word_means`.
    """
    squared_norms = np.empty((len(rows), 2), np.float32)
    projections = np.full((len(rows), 2, rows.shape[1]), np.nan, np.float32)
    for phrase in range(len(rows)):
        for context_type in range(2):
            phrase_square = _compute_dot_product(means, phrase, means, phrase, context_type)
            squared_norms[phrase, context_type] = phrase_square
            for position in range(rows.shape[1]):
                word = np.int64(rows[phrase, position])
                if 0 <= word < len(word_means):
                    share = min(MAX_SUBTRACTED_SHARE, counts[phrase] / word_counts[word])
                    product = _compute_dot_product(means, phrase, word_means, word, context_type)
                    word_square = _compute_dot_product(word_means, word, word_means, word, context_type)
                    residual_square = word_square - 2 * share * product + share * share * phrase_square
                    residual_norm = np.sqrt(max(residual_square, 1e-9))  # type: ignore[call-overload]
                    projections[phrase, context_type, position] = (product - share * phrase_square) / residual_norm
    return squared_norms, projections


@kernel(fastmath=True)
def project_onto_vectors(means: Int16Array, rows: Int32Array, vectors: Int8Array) -> Float32Array:
    """Return e . v / |v| as (phrases, positions), for each mean wide context e; 0 for a word without a vector v."""
    projections = np.zeros(rows.shape, np.float32)
    for phrase in range(len(rows)):
        for position in range(rows.shape[1]):
            word = np.int64(rows[phrase, position])
            if 0 <= word < len(vectors):
                product, square = np.float32(0), np.float32(1e-9)
                for dimension in range(DIMENSIONS):
                    value = np.float32(vectors[word, dimension])
                    product += value * np.float32(means[phrase, WIDE_CONTEXT, dimension])
                    square += value * value
                projections[phrase, position] = product / np.sqrt(square) / FIXED_POINT_SCALE
    return projections


@kernel(fastmath=True)
def compare_right_contexts(
    means: Int16Array, word_pairs: Int32Array, counts: Int64Array, word_means: Int16Array, word_counts: Int64Array
) -> Float32Array:
    """Return the cosine of the right contexts r of the (phrases, 2) `word_pairs`, as in `project_onto_words`.

    It is 0 if a word is not in `word_means`.
    """
    cosines = np.zeros(len(word_pairs), np.float32)
    for phrase in range(len(word_pairs)):
        first_word, last_word = np.int64(word_pairs[phrase, 0]), np.int64(word_pairs[phrase, 1])
        if 0 <= first_word < len(word_means) and 0 <= last_word < len(word_means):
            first_share = np.float32(min(MAX_SUBTRACTED_SHARE, counts[phrase] / word_counts[first_word]))
            last_share = np.float32(min(MAX_SUBTRACTED_SHARE, counts[phrase] / word_counts[last_word]))
            product, first_square, last_square = np.float32(0), np.float32(1), np.float32(1)
            for dimension in range(DIMENSIONS):
                phrase_value = np.float32(means[phrase, RIGHT_CONTEXT, dimension])
                first_value = np.float32(word_means[first_word, RIGHT_CONTEXT, dimension]) - first_share * phrase_value
                last_value = np.float32(word_means[last_word, RIGHT_CONTEXT, dimension]) - last_share * phrase_value
                product += first_value * last_value
                first_square += first_value * first_value
                last_square += last_value * last_value
            cosines[phrase] = product / np.sqrt(first_square * last_square)
    return cosines


@kernel(fastmath=True, inline="llvm")
def _compute_dot_product(
    left_means: Int16Array, left_row: int, right_means: Int16Array, right_row: int, context_type: int
) -> np.float32:
    total = np.float32(0)
    for dimension in range(DIMENSIONS):
        left_value = np.float32(left_means[left_row, context_type, dimension])
        total += left_value * np.float32(right_means[right_row, context_type, dimension])
    return total / FIXED_POINT_SCALE**2


@kernel(fastmath=True)
def compute_embeddings(means: Int16Array) -> Int8Array:
    """Return (rows, DIMENSIONS) vectors for neighbor search and export: wide + right / 2, scaled to the int8 range."""
    embeddings = np.empty((len(means), DIMENSIONS), np.int8)
    for row in range(len(means)):
        max_magnitude = 1
        for dimension in range(DIMENSIONS):
            magnitude = abs(means[row, WIDE_CONTEXT, dimension] + means[row, RIGHT_CONTEXT, dimension] // 2)
            max_magnitude = max(max_magnitude, magnitude)
        scale = np.float32(127 / max_magnitude)
        for dimension in range(DIMENSIONS):
            total = np.float32(means[row, WIDE_CONTEXT, dimension] + means[row, RIGHT_CONTEXT, dimension] // 2)
            embeddings[row, dimension] = np.int32(total * scale)
    return embeddings
