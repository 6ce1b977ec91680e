"""Normalization and cosines against SciPy."""

import numpy as np
import pytest
from scipy import linalg
from scipy.spatial.distance import cdist

from idiomine.embeddings import similarity
from idiomine.embeddings.similarity import compute_cosines, compute_pair_cosines, compute_query_cosines, normalize_rows


@pytest.fixture(params=[np.int8, np.float16, np.float32, np.float64])
def vectors(request, monkeypatch):
    """Their squared norms overflow int8 and float16, and they fill several batches."""
    monkeypatch.setattr(similarity, "_ROW_BATCH_SIZE", 7)
    return np.random.default_rng(0).uniform(-127, 127, (20, 64)).astype(request.param)


@pytest.fixture
def expected_cosines(vectors):
    return 1 - cdist(vectors.astype(float), vectors.astype(float), "cosine")


def assert_float32_close(actual, expected):
    np.testing.assert_allclose(actual, expected.astype(np.float32), atol=1e-6, strict=True)


def test_normalize_rows_equals_scipy_and_preserves_input(vectors):
    original = vectors.astype(float)
    assert_float32_close(normalize_rows(vectors), original / linalg.norm(original, axis=1, keepdims=True))
    assert np.array_equal(vectors, original)


def test_compute_cosines_with_broadcasting_equals_scipy(vectors, expected_cosines):
    assert_float32_close(compute_cosines(vectors[:, None], vectors), expected_cosines)


def test_compute_pair_cosines_over_several_batches_equals_scipy(vectors, expected_cosines):
    left_rows, right_rows = np.random.default_rng(1).integers(len(vectors), size=(2, 30))
    assert_float32_close(compute_pair_cosines(vectors, left_rows, right_rows), expected_cosines[left_rows, right_rows])


def test_compute_query_cosines_over_several_batches_equals_scipy(vectors, expected_cosines):
    assert_float32_close(compute_query_cosines(vectors, vectors[3]), expected_cosines[3])


@pytest.mark.filterwarnings("error")
def test_similarity_of_zero_vector_is_zero():
    vectors = np.array([[0.0, 0.0], [3.0, 4.0]])
    assert_float32_close(normalize_rows(vectors), vectors / 5)
    assert compute_cosines(vectors[:, None], vectors).tolist() == [[0, 0], [0, 1]]
