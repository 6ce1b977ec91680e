"""Alignment of the vector spaces of all batches.

Nested candidates are always in different batches, and each batch's model has its own basis. Before the filter compares
their vectors, each model is rotated onto the first, with the most frequent words as anchors.
"""

from scipy.linalg import orthogonal_procrustes
from threadpoolctl import threadpool_limits

from idiomine.embeddings.similarity import normalize_rows
from idiomine.runtime.array_types import Float32Array, FloatArray

ANCHOR_WORD_COUNT = 10_000


def compute_rotation(source_vectors: FloatArray, target_vectors: FloatArray) -> Float32Array:
    """Return the orthogonal matrix R that minimizes |source R - target| over the anchors. Zero rows have no effect."""
    source_anchors = normalize_rows(source_vectors[:ANCHOR_WORD_COUNT])
    target_anchors = normalize_rows(target_vectors[:ANCHOR_WORD_COUNT])
    with threadpool_limits(1):  # on a loaded machine, synchronizing threads takes longer than an SVD this small
        rotation: Float32Array = orthogonal_procrustes(source_anchors, target_anchors)[0]
    return rotation
