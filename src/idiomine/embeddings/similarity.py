"""L2 normalization and cosine similarity. A zero vector has cosine 0 with every vector."""

import numpy as np

from idiomine.runtime.array_types import Float32Array, IntegerArray, NumberArray

_MIN_NORM = np.finfo(np.float32).tiny
_ROW_BATCH_SIZE = 1 << 12


def normalize_rows(vectors: NumberArray) -> Float32Array:
    """Scale each vector along the last axis to length 1."""
    floats = vectors.astype(np.float32, copy=False)
    norms: Float32Array = np.maximum(np.linalg.norm(floats, axis=-1, keepdims=True), _MIN_NORM)
    return floats / norms


def compute_cosines(left: NumberArray, right: NumberArray) -> Float32Array:
    """Return the cosines along the last axis. The other axes broadcast."""
    left, right = left.astype(np.float32, copy=False), right.astype(np.float32, copy=False)
    norm_products = np.sqrt(np.vecdot(left, left)) * np.sqrt(np.vecdot(right, right))
    cosines: Float32Array = np.vecdot(left, right) / np.maximum(norm_products, _MIN_NORM)
    return cosines


def compute_pair_cosines(vectors: NumberArray, left_rows: IntegerArray, right_rows: IntegerArray) -> Float32Array:
    """Return the cosine of `vectors[left_rows[i]]` and `vectors[right_rows[i]]` for each i, in bounded memory."""
    cosines = np.empty(len(left_rows), np.float32)
    for start in range(0, len(left_rows), _ROW_BATCH_SIZE):
        batch = slice(start, start + _ROW_BATCH_SIZE)
        cosines[batch] = compute_cosines(vectors[left_rows[batch]], vectors[right_rows[batch]])
    return cosines


def compute_query_cosines(vectors: NumberArray, query: NumberArray) -> Float32Array:
    """Return the cosine of each row of `vectors` with the one vector `query`, in bounded memory."""
    cosines = np.empty(len(vectors), np.float32)
    for start in range(0, len(vectors), _ROW_BATCH_SIZE):
        batch = slice(start, start + _ROW_BATCH_SIZE)
        cosines[batch] = compute_cosines(vectors[batch], query)
    return cosines
