"""Word vectors, trained once, and the tables derived from them: context vectors and nearest neighbors."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from idiomine.corpus.word_types import WordTypes
from idiomine.embeddings.cbow import CbowSettings, train_cbow
from idiomine.embeddings.similarity import normalize_rows
from idiomine.io.arrays import open_array, save_arrays
from idiomine.methods.fast.layout import NEIGHBORS_ARRAY, RIGHT_CONTEXT_ARRAY, SIMILARITY_ARRAY, WIDE_CONTEXT_ARRAY
from idiomine.runtime.array_types import Float32Array, FloatArray, Int8Array, Int32Array
from idiomine.runtime.jit import kernel
from idiomine.runtime.progress import ProgressCallback
from idiomine.text.function_words import WordClass

DIMENSIONS = 128
NEIGHBOR_COUNT = 40

_CBOW_SETTINGS = CbowSettings(DIMENSIONS, window=5, subsample=1e-4, negatives=5, epochs=2, learning_rate=0.05)
_MIN_WORD_COUNT = 5  # occurrences, for a word to have a vector
_MAX_PROFILED_WORDS = 250_000
_MAX_CONTEXT_WORDS = 64_000
_MAX_TRAINING_TOKENS = 200_000_000  # a larger corpus is subsampled by shard
_TARGET_TRAINING_TOKENS, _MAX_EPOCHS = 100_000_000, 12  # a smaller corpus is trained for more epochs
_FREQUENCY_SMOOTHING = 1e-3  # a, in the weight a / (a + p) of a word with probability p
_MAX_SUBSTITUTE_WORDS = 16_000  # nearest neighbors are selected from this many of the most frequent words
_MAX_QUERY_WORDS = 48_000  # only this many of the most frequent words have nearest neighbors
_QUERY_BATCH_SIZE = 256
_INT8_SCALE = 300  # a unit vector's components are about 1 / sqrt(DIMENSIONS)


def count_profiled_words(words: WordTypes) -> int:
    """Return the number of words that are frequent enough to be compared with a phrase."""
    return min(words.count_frequent_words(_MIN_WORD_COUNT), _MAX_PROFILED_WORDS)


def train_word_vectors(
    directory: Path, words: WordTypes, thread_count: int, seed: int, report_progress: ProgressCallback | None = None
) -> None:
    """Write three (words, DIMENSIONS) tables: unit vectors for neighbor search, and one for each context type."""
    vocabulary_size = min(count_profiled_words(words), _MAX_CONTEXT_WORDS)
    counts = words.counts[:vocabulary_size]
    shards = words.corpus.shard_indices[:: 1 + words.token_count // _MAX_TRAINING_TOKENS]
    epochs = int(np.clip(_TARGET_TRAINING_TOKENS // words.token_count, _CBOW_SETTINGS.epochs, _MAX_EPOCHS))
    shard_loaders = [partial(_load_training_words, words, shard, vocabulary_size) for shard in shards]
    settings = replace(_CBOW_SETTINGS, epochs=epochs)
    vectors = normalize_rows(train_cbow(shard_loaders, counts, settings, thread_count, seed, report_progress).inputs)
    probabilities = counts / words.token_count
    weights = _FREQUENCY_SMOOTHING / (_FREQUENCY_SMOOTHING + probabilities)
    whitened_vectors = normalize_rows(_whiten_vectors(vectors, probabilities * weights))
    is_content_word = words.word_classes[:vocabulary_size] == WordClass.OPEN
    tables: dict[str, Float32Array | Int8Array] = {
        SIMILARITY_ARRAY: normalize_rows(vectors - vectors[:_MAX_SUBSTITUTE_WORDS].mean(axis=0)),
        # Only content words are informative in the wide context; in the right context, function words are too.
        WIDE_CONTEXT_ARRAY: _quantize_vectors(whitened_vectors, weights * is_content_word),
        RIGHT_CONTEXT_ARRAY: _quantize_vectors(whitened_vectors, np.sqrt(weights)),
    }
    save_arrays(directory, **tables)


def split_neighbor_queries(vectors_directory: Path, chunk_count: int) -> list[range]:
    """Split the ids of the words that get nearest neighbors into at most `chunk_count` ranges."""
    word_count = min(len(open_array(vectors_directory, SIMILARITY_ARRAY)), _MAX_QUERY_WORDS)
    chunk_size = -(-word_count // chunk_count)
    return [range(start, min(start + chunk_size, word_count)) for start in range(0, word_count, chunk_size)]


def save_nearest_neighbors(directory: Path, vectors_directory: Path, word_ids: range) -> None:
    vectors = open_array(vectors_directory, SIMILARITY_ARRAY)
    substitute_vectors = np.ascontiguousarray(vectors[:_MAX_SUBSTITUTE_WORDS].T)
    batches = []
    for start in word_ids[::_QUERY_BATCH_SIZE]:
        cosines = vectors[start : min(start + _QUERY_BATCH_SIZE, word_ids.stop)] @ substitute_vectors
        batches.append(_select_nearest_neighbors(cosines, start))
    save_arrays(directory, **{NEIGHBORS_ARRAY: np.concatenate(batches)})


def _load_training_words(words: WordTypes, shard: int, vocabulary_size: int) -> Int32Array:
    sequence = words.load_sequence(shard)
    return np.compress(sequence.view(np.uint32) < vocabulary_size, sequence)  # as uint32, BREAK exceeds every id


def _whiten_vectors(vectors: Float32Array, weights: FloatArray) -> Float32Array:
    """Remove the weighted mean and correlations, so that unrelated contexts have a cosine near 0."""
    probabilities = (weights / weights.sum()).astype(np.float32)
    centered = vectors - probabilities @ vectors
    variances, axes = np.linalg.eigh(((centered.T * probabilities) @ centered).astype(np.float64))
    whitened: Float32Array = centered @ (axes / np.sqrt(np.maximum(variances, 1e-9))).astype(np.float32)
    return whitened


def _quantize_vectors(vectors: Float32Array, weights: FloatArray) -> Int8Array:
    scaled = vectors * (_INT8_SCALE * weights[:, None]).astype(np.float32)
    return np.clip(np.rint(scaled), -127, 127).astype(np.int8)


@kernel()
def _select_nearest_neighbors(cosines: Float32Array, first_word_id: int) -> Int32Array:
    """Return (queries, NEIGHBOR_COUNT): each row's columns by descending cosine, padded with -1.

    Row i of the (queries, substitutes) `cosines` is the word `first_word_id + i`, whose own column is excluded.
    """
    neighbors = np.full((len(cosines), NEIGHBOR_COUNT), -1, np.int32)
    top_cosines = np.empty(NEIGHBOR_COUNT, np.float32)
    for row in range(len(cosines)):
        top_cosines[:] = -2
        min_cosine = top_cosines[-1]
        for column in range(cosines.shape[1]):
            cosine = cosines[row, column]
            if cosine > min_cosine and column != first_word_id + row:
                rank = NEIGHBOR_COUNT - 1
                while rank and top_cosines[rank - 1] < cosine:
                    top_cosines[rank], neighbors[row, rank] = top_cosines[rank - 1], neighbors[row, rank - 1]
                    rank -= 1
                top_cosines[rank], neighbors[row, rank] = cosine, column
                min_cosine = top_cosines[-1]
    return neighbors
