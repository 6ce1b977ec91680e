import numpy as np
import pytest
from scipy.spatial.distance import cosine

from idiomine.methods.paper.model import NO_VECTOR, build_training_text, compute_compositionality, compute_word_cosines

STOP_WORD, RED, TAPE, LOS, ANGELES = range(49, 54)
CANDIDATES = np.array([[STOP_WORD, RED, TAPE], [LOS, ANGELES, -1]], np.int32)


@pytest.fixture
def text(tmp_path):
    word_ids = [STOP_WORD, RED, TAPE, -1, LOS, ANGELES, -1, RED, -1, TAPE, -1, STOP_WORD, -1] * 3 + [LOS]
    return build_training_text([lambda: np.array(word_ids, np.int32)], 54, CANDIDATES, 3, tmp_path, 2)


def test_training_text_omits_words_that_are_rare_after_rewriting(text):
    assert text.word_rows[[LOS, ANGELES]].tolist() == [NO_VECTOR] * 2
    assert text.counts.tolist() == [3] * 5
    assert text.shards[0]()[:4].tolist() == [text.candidate_rows[0], -1, text.candidate_rows[1], -1]


def test_compositionality_excludes_stop_words_and_words_without_vector(text):
    vectors = np.random.default_rng(0).normal(size=(5, 8))
    cosines = compute_word_cosines(CANDIDATES, text, vectors)
    expected = [1 - cosine(vectors[text.candidate_rows[0]], vectors[text.word_rows[word]]) for word in (RED, TAPE)]
    np.testing.assert_allclose(cosines, [[np.nan, *expected], [np.nan] * 3], atol=1e-6)
    np.testing.assert_allclose(compute_compositionality(cosines), [np.mean(expected), np.nan], atol=1e-6)
