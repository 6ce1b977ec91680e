"""Construction of the classifier's word vectors from pretrained embeddings and a corpus."""

from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from idiomine.identification.token_table import hash_word
from idiomine.identification.word_vectors import VECTOR_LENGTH, WordVectors
from idiomine.runtime.array_types import Float64Array, FloatArray
from idiomine.text.function_words import get_function_words

_FREQUENCY_SMOOTHING = 1e-3  # a word with this relative frequency has half the weight of a rare one
_MIN_SENTENCE_LENGTH = 8  # content words; a shorter sentence has the weight of one this long
_WHITENING_EXPONENT = 0.35  # 0.5 would give every direction the same variance


def build_word_vectors(
    words: Sequence[str], embeddings: FloatArray, texts: Iterable[str], lang: str, dimension_count: int
) -> WordVectors:
    """Reduce the `embeddings` of lowercase `words`, add each word's mean context in `texts`, and quantize the sum.

    An embedding is similar to those of its synonyms. With the context it is also similar to the words of its topic,
    which are evidence of a literal use.
    """
    centered = _normalize_rows(embeddings.astype(np.float64))
    centered -= centered.mean(axis=0)
    components = np.linalg.eigh(centered.T @ centered).eigenvectors[:, ::-1][:, :dimension_count]
    vectors = _normalize_rows(centered @ (components * np.sign(components.sum(axis=0))))
    contexts = _normalize_rows(_sum_contexts(vectors, [_index_sentences(text, words, lang) for text in texts]))
    variances, directions = np.linalg.eigh(contexts.T @ contexts)
    contexts = _normalize_rows(contexts @ (directions / variances.clip(1e-9) ** _WHITENING_EXPONENT) @ directions.T)
    quantized = (_normalize_rows(vectors + contexts) * VECTOR_LENGTH).round().astype(np.int8, order="C")
    return WordVectors(np.array([0, *map(hash_word, words)], np.int32), np.pad(quantized, ((1, 0), (0, 0))))


def _index_sentences(text: str, words: Sequence[str], lang: str) -> csr_array:
    """Return a binary matrix (sentences, words) of the content words in `text`."""
    vocabulary = pl.DataFrame({"word": words}).with_row_index("column")
    vocabulary = vocabulary.filter(~pl.col("word").is_in(list(get_function_words(lang))))
    sentences = pl.Series("word", text.lower().split(". ")).str.extract_all(r"\p{L}+")
    cells = sentences.to_frame().with_row_index("row").explode("word").join(vocabulary, on="word")
    indices = cells["row"].to_numpy(), cells["column"].to_numpy()
    return csr_array((np.ones(len(cells)), indices), (len(sentences), len(words))).sign()


def _sum_contexts(vectors: Float64Array, matrices: Sequence[csr_array]) -> Float64Array:
    """Return for each word the sum of the centered vectors of the other words in its sentences."""
    counts = np.sum([matrix.sum(axis=0) for matrix in matrices], axis=0)
    frequencies = counts / counts.sum()
    weighted = vectors * (_FREQUENCY_SMOOTHING / (_FREQUENCY_SMOOTHING + frequencies))[:, None]
    weighted -= frequencies @ weighted
    sums = np.zeros_like(vectors)
    for matrix in matrices:
        weights = 1 / matrix.sum(axis=1).clip(_MIN_SENTENCE_LENGTH)[:, None]
        sums += matrix.T @ (matrix @ weighted * weights) - matrix.T @ weights * weighted
    return sums


def _normalize_rows(matrix: Float64Array) -> Float64Array:
    unit_rows: Float64Array = matrix / np.linalg.norm(matrix, axis=1, keepdims=True).clip(1e-9)
    return unit_rows
