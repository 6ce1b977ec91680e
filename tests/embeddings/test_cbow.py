"""CBOW against a NumPy implementation of word2vec, and against similarities that the corpus is built to have."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from scipy.special import expit

from idiomine.embeddings import cbow_kernel
from idiomine.embeddings.cbow import (
    BREAK,
    CbowSettings,
    _build_noise_table,
    _compute_keep_thresholds,
    _subsample_words,
    train_cbow,
)
from idiomine.embeddings.simd import allocate_aligned_rows

SETTINGS = CbowSettings(dimensions=100, window=5, subsample=1e-3, negatives=5, epochs=5, learning_rate=0.05)
VOCABULARY_SIZE = 300


@pytest.fixture(scope="module")
def sentences():
    """Word ids lie on a circle. Each sentence samples a normal distribution around a random point of it."""
    rng = np.random.default_rng(0)
    centers = rng.integers(VOCABULARY_SIZE, size=(3000, 1))
    return ((centers + rng.normal(0, 12, (3000, 10))) % VOCABULARY_SIZE).astype(np.int32)


@pytest.fixture(scope="module")
def reference_vectors(sentences):
    """word2vec's CBOW, with independent negatives for each word and the exact sigmoid. It updates once per sentence."""
    rng = np.random.default_rng(0)
    counts = np.bincount(sentences.ravel())
    ratios = SETTINGS.subsample * counts.sum() / counts
    keep_probabilities, noise_distribution = np.sqrt(ratios) + ratios, counts**0.75 / (counts**0.75).sum()
    inputs = rng.uniform(-1, 1, (VOCABULARY_SIZE, SETTINGS.dimensions)) / SETTINGS.dimensions
    outputs = np.zeros_like(inputs)
    schedule = np.tile(sentences, (SETTINGS.epochs, 1))
    negatives = rng.choice(VOCABULARY_SIZE, (*schedule.shape, SETTINGS.negatives), p=noise_distribution)
    all_targets = np.concatenate([schedule[..., None], negatives], axis=2)
    is_sampled = rng.random(schedule.shape) < keep_probabilities[schedule]
    all_window_sizes = rng.integers(1, SETTINGS.window + 1, schedule.shape)
    labels = np.arange(SETTINGS.negatives + 1) == 0
    for index, rate in enumerate(np.linspace(SETTINGS.learning_rate, 1e-4, len(schedule))):
        targets, window_sizes = all_targets[index, is_sampled[index]], all_window_sizes[index, is_sampled[index]]
        if len(words := targets[:, 0]) < 2:
            continue
        distances = np.abs(np.subtract.outer(np.arange(len(words)), np.arange(len(words))))
        is_context = (distances > 0) & (distances <= window_sizes[:, None])
        hidden = is_context @ inputs[words] / is_context.sum(axis=1, keepdims=True)
        target_vectors = outputs[targets]
        gradients = rate * (labels - expit(np.matvec(target_vectors, hidden))) * (labels | (targets != words[:, None]))
        np.add.at(inputs, words, is_context.T @ np.vecmat(gradients, target_vectors))
        np.add.at(outputs, targets, gradients[..., None] * hidden[:, None])
    return inputs


def train_vectors(sentences, worker_count=1, seed=0, report_progress=None):
    word_ids = np.pad(sentences, ((0, 0), (0, 1)), constant_values=BREAK)
    shard_loaders = [shard.ravel for shard in np.array_split(word_ids, 3)]
    return train_cbow(shard_loaders, np.bincount(sentences.ravel()), SETTINGS, worker_count, seed, report_progress)


@pytest.mark.parametrize("worker_count", [1, 3])
def test_train_cbow_cosines_agree_with_numpy_reference(sentences, reference_vectors, worker_count):
    expected = pdist(reference_vectors, "cosine")
    actual = pdist(train_vectors(sentences, worker_count).inputs, "cosine")
    assert np.corrcoef(actual, expected)[0, 1] > 0.98
    assert np.abs(actual - expected).mean() < 0.06


def test_train_cbow_nearest_neighbors_are_close_on_circle(sentences):
    distances = squareform(pdist(train_vectors(sentences).inputs, "cosine"))
    np.fill_diagonal(distances, np.inf)
    offsets = np.abs(distances.argmin(axis=1) - np.arange(VOCABULARY_SIZE))
    assert np.minimum(offsets, VOCABULARY_SIZE - offsets).max() <= 12


def test_train_cbow_with_one_worker_and_same_seed_is_deterministic(sentences):
    progress_fractions = []
    vectors = train_vectors(sentences, report_progress=progress_fractions.append)
    assert vectors.inputs.shape == vectors.outputs.shape == (VOCABULARY_SIZE, 100)
    assert np.array_equal(vectors, train_vectors(sentences))
    assert not np.array_equal(vectors, train_vectors(sentences, seed=1))
    assert sum(progress_fractions) == pytest.approx(1)


def test_training_kernel_with_fixed_negatives_equals_numpy_gradient_steps():
    rng = np.random.default_rng(0)
    width, negative_count, rate = 112, 5, 0.05
    inputs, outputs, hidden = (allocate_aligned_rows(row_count, width) for row_count in (20, 20, 1))
    inputs[:], outputs[:] = rng.normal(0, 0.3, (2, 20, width))
    words = np.array([BREAK, *rng.integers(BREAK, 20, 60), BREAK], np.int32)
    window_sizes = rng.integers(1, 4, len(words), np.int32)
    noise_words = np.arange(cbow_kernel.count_noise_samples(len(words), negative_count), dtype=np.int32) * 7 % 19

    expected_inputs, expected_outputs = inputs.astype(float), outputs.astype(float)
    sentence_ids, noise_groups = np.cumsum(words < 0), noise_words.reshape(-1, cbow_kernel.NEW_NEGATIVES_PER_STEP)
    for step in np.flatnonzero(words >= 0):
        distances = np.abs(np.arange(len(words)) - step)
        is_in_window = (distances > 0) & (distances <= window_sizes[step])
        context = words[is_in_window & (sentence_ids == sentence_ids[step]) & (words >= 0)]
        if len(context):
            negatives = noise_groups[step :: cbow_kernel.NEGATIVE_REUSE_INTERVAL].ravel()[:negative_count]
            targets = [words[step], *negatives[negatives != words[step]]]
            context_mean = expected_inputs[context].mean(axis=0)
            gradients = rate * ((np.arange(len(targets)) == 0) - expit(expected_outputs[targets] @ context_mean))
            np.add.at(expected_inputs, context, gradients @ expected_outputs[targets])
            np.add.at(expected_outputs, targets, np.outer(gradients, context_mean))

    addresses = (array.ctypes.data for array in (inputs, outputs, hidden))
    scratch = (*np.empty((3, 6), np.int64), np.empty(6, np.float32))
    run_sgd = cbow_kernel.create_training_kernel(width, negative_count)
    run_sgd(*addresses, words, window_sizes, noise_words, rate, rate, *scratch)
    np.testing.assert_allclose(inputs, expected_inputs, atol=5e-3)
    np.testing.assert_allclose(outputs, expected_outputs, atol=5e-3)


def test_subsample_words_counts_follow_word2vec_formula():
    counts = np.array([90_000, 9_000, 1_000, 0])
    word_ids = np.repeat([0, 1, 2, BREAK], [*counts[:3], 500])
    sampled_ids = _subsample_words(word_ids, _compute_keep_thresholds(counts, 0.01), np.random.default_rng(0))
    expected = [502, (np.sqrt(90) + 1) * 1000, (np.sqrt(9) + 1) * 1000, 1000]
    assert np.bincount(sampled_ids + 1).tolist() == pytest.approx(expected, rel=0.04)


def test_noise_table_frequencies_follow_smoothed_unigram_distribution():
    counts = np.array([90_000, 9_000, 1_000, 0])
    table = _build_noise_table(counts)
    assert np.bincount(table, minlength=4) / len(table) == pytest.approx(counts**0.75 / (counts**0.75).sum(), abs=1e-5)


def test_train_cbow_window_at_sentence_break_is_truncated():
    word_ids = np.array([0, BREAK, 1, BREAK] * 50 + [2, 3], np.int32)
    outputs = train_cbow([lambda: word_ids], np.array([0, 0, 1, 1]), replace(SETTINGS, subsample=0), 1, 0).outputs
    assert outputs.any(axis=1).tolist() == [False, False, True, True]


def test_train_cbow_on_empty_corpus_returns_no_vectors():
    assert train_cbow([], np.zeros(0, np.int64), SETTINGS, 2, 0).inputs.shape == (0, 100)


@pytest.mark.parametrize("word_id", [2, -2])
def test_train_cbow_with_out_of_range_id_raises_value_error(word_id):
    with pytest.raises(ValueError, match="outside the range -1 to 1"):
        train_cbow([lambda: np.array([0, word_id], np.int32)], np.array([1, 1]), SETTINGS, 2, 0)
