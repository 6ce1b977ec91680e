import numpy as np
import pytest
import sacrebleu

from idiomine.mt.training import tuning


def test_count_ngram_matches_random_sentences_agree_with_sacrebleu():
    rng = np.random.default_rng(0)
    for _ in range(30):
        output, reference = (rng.integers(3, size=rng.integers(1, 14)).astype(np.uint32) for _ in range(2))
        paths, word_offsets = np.zeros((1, 1), np.int64), np.array([0, len(output)])
        [statistics] = tuning._count_ngram_matches(paths, word_offsets, output, reference)
        expected = sacrebleu.sentence_bleu(" ".join(map(str, output)), [" ".join(map(str, reference))])
        assert statistics.tolist() == expected.counts + expected.totals


def test_fit_weights_raises_only_the_tuned_predictive_feature():
    features = np.random.default_rng(0).standard_normal((300, 10, 5)).astype(np.float32)
    statistics = np.full((300, 10, 8), 20, np.float32)
    statistics[..., :4] = 10 + 2 * features[..., 3:4] + 2 * features[..., 4:5]
    initial_weights = np.array([0.3, 0.3, 0.4, 0, 0])
    weights = tuning._fit_weights(features, statistics, 5000, initial_weights, np.arange(5) == 3)
    assert weights[3] > 0.5
    assert np.delete(weights, 3) == pytest.approx(np.delete(initial_weights, 3))
