import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from idiomine.methods.filters import compute_paper_flags, find_nested_pairs
from idiomine.text.function_words import WordClass

VOCABULARY = ["red", "tape", "measure", "the", "and", "is"]
WORD_CLASSES = np.array(
    [WordClass.OPEN] * 3 + [WordClass.DETERMINER, WordClass.CONJUNCTION, WordClass.COPULA], np.uint8
)


def encode_rows(phrases):
    rows = np.full((len(phrases), max((len(phrase.split()) for phrase in phrases), default=2)), -1, np.int32)
    for row, phrase in zip(rows, phrases, strict=True):
        row[: len(phrase.split())] = [VOCABULARY.index(word) for word in phrase.split()]
    return rows


def compute_flags(phrases, scores, vectors):
    return compute_paper_flags(encode_rows(phrases), WORD_CLASSES, np.array(scores), np.array(vectors)).to_list()


@given(st.lists(st.lists(st.sampled_from(VOCABULARY[:5]), min_size=2, max_size=5).map(" ".join), unique=True))
def test_find_nested_pairs_on_random_phrases_equals_brute_force(phrases):
    expected = {
        (longer_index, shorter_index)
        for longer_index, longer in enumerate(phrases)
        for shorter_index, shorter in enumerate(phrases)
        if longer != shorter and f" {shorter} " in f" {longer} "
    }
    assert set(zip(*find_nested_pairs(encode_rows(phrases)), strict=True)) == expected


def test_paper_flags_reject_edge_function_words_and_more_compositional_duplicates():
    cases = [
        ("red tape", 0.1, [1, 0], None),
        ("the red tape", 0.2, [1, 0.1], "nested duplicate"),
        ("red tape measure", 0.3, [0, 1], None),
        ("tape measure", 0.4, [0.1, 1], "nested duplicate"),
        ("and red tape", 0.0, [1, 0], "conjunction at an edge"),
        ("tape is", 0.5, [1, 1], "copula at an edge"),
        ("red and tape", 0.5, [1, 0], None),
        ("the red", np.nan, [1, 0.1], None),
    ]
    phrases, scores, vectors, expected = zip(*cases, strict=True)
    assert compute_flags(phrases, scores, vectors) == list(expected)


@pytest.mark.parametrize(
    ("cosine", "score", "expected"), [(0.81, 0.2, "nested duplicate"), (0.79, 0.2, None), (1.0, 0.1, None)]
)
def test_paper_flags_for_nested_pair_require_high_cosine_and_different_scores(cosine, score, expected):
    vectors = [[1, 0], [cosine, np.sqrt(1 - cosine**2)]]
    assert compute_flags(["red tape", "the red tape"], [0.1, score], vectors) == [None, expected]
