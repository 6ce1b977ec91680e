"""What a classifier learned from one language, apart from its trees, and the arrays in which that is stored."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from idiomine.identification.key_counts import KeyCounts
from idiomine.identification.seen_expressions import SeenExpressions, build_seen_expressions, is_valid_index
from idiomine.identification.token_table import HASH_MASK
from idiomine.identification.tree_features import ANNOTATION_NAMES, SCORE_NAMES
from idiomine.identification.word_vectors import BLOCK_COUNT, NO_VECTORS, SIMILARITY_NAMES, WordVectors
from idiomine.runtime.array_types import AnyArray, Float32Array, Int8Array


class Parameters(NamedTuple):
    annotated_categories: int  # a bit set of indices in CATEGORIES; the bit after them is for NO_CATEGORY
    seen: SeenExpressions
    key_counts: KeyCounts
    word_vectors: WordVectors
    sparse_weights: Int8Array  # (a power of 2, SCORE_NAMES)
    dense_weights: Float32Array  # (ANNOTATION_NAMES, BLOCK_COUNT, dimensions)


_ARRAY_TYPES = {
    "seen.bucket_offsets": np.int32,
    "seen.expressions": np.int32,
    "seen.lemmas": np.int32,
    "key_counts.keys": np.int32,
    "key_counts.counts": np.uint8,
    "word_vectors.word_hashes": np.int32,
    "word_vectors.vectors": np.int8,
    "sparse_weights": np.int8,
    "dense_weights": np.float32,
}


def create_untrained_parameters(word_vectors: WordVectors = NO_VECTORS) -> Parameters:
    """Return parameters with which every candidate gets the language-neutral trees."""
    return Parameters(
        0,
        build_seen_expressions([], {}),
        KeyCounts(np.array([HASH_MASK], np.int32), np.zeros((1, len(ANNOTATION_NAMES), 2), np.uint8)),
        word_vectors,
        np.zeros((1, len(SCORE_NAMES)), np.int8),
        np.zeros((len(ANNOTATION_NAMES), BLOCK_COUNT, word_vectors.vectors.shape[1]), np.float32),
    )


def convert_to_arrays(parameters: Parameters) -> dict[str, AnyArray]:
    categories, seen, key_counts, word_vectors, sparse_weights, dense_weights = parameters
    values = *seen, *key_counts, *word_vectors, sparse_weights, dense_weights
    arrays: dict[str, AnyArray] = dict(zip(_ARRAY_TYPES, values, strict=True))
    return arrays | {"annotated_categories": np.array(categories)}


def convert_from_arrays(arrays: Mapping[str, AnyArray]) -> Parameters:
    """Invert `convert_to_arrays`. Kernels do not check bounds, so this raises ValueError for inconsistent arrays."""
    values = [np.require(arrays[name], dtype, ("C", "W")) for name, dtype in _ARRAY_TYPES.items()]
    seen, (keys, counts), (word_hashes, vectors) = SeenExpressions(*values[:3]), values[3:5], values[5:7]
    sparse_weights, dense_weights = values[7:]
    if not (
        is_valid_index(seen)
        and counts.shape == (*keys.shape, len(ANNOTATION_NAMES), 2)
        and keys[-1:].tolist() == [HASH_MASK]
        and vectors.ndim == 2
        and word_hashes.shape == (max(1, len(vectors)),) == vectors.shape[:1]
        and vectors.shape[1] not in range(1, len(SIMILARITY_NAMES))
        and sparse_weights.shape[1:] == (len(SCORE_NAMES),)
        and len(sparse_weights).bit_count() == 1
        and dense_weights.shape == (len(ANNOTATION_NAMES), BLOCK_COUNT, vectors.shape[1])
    ):
        raise ValueError("its arrays have inconsistent shapes or indices")
    categories, word_vectors = int(arrays["annotated_categories"]), WordVectors(word_hashes, vectors)
    return Parameters(categories, seen, KeyCounts(keys, counts), word_vectors, sparse_weights, dense_weights)
