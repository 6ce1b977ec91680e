import numpy as np
import pytest

from idiomine.counting.trie import build_trie_from_rows, find_nodes
from idiomine.methods.fast.substitution import compute_substitutability


@pytest.mark.parametrize("lemma_to_word", [[0, 1, 2, 3], [3, 0, 1, 2]])
def test_substitutability_small_trie_matches_formula(lemma_to_word):
    lemma_to_word = np.array(lemma_to_word, np.int32)
    rows, lemma_counts = np.array([[0, 1], [2, 1], [0, 3]], np.int32), np.array([100, 50, 200, 10])
    trie_rows = lemma_to_word[rows]
    trie, _ = build_trie_from_rows(trie_rows, 4)
    node_counts = np.zeros(7, np.int64)
    node_counts[find_nodes(trie, trie_rows)] = 20, 7, 5
    neighbors = np.array([[2, 3], [3, -1], [0, 1], [1, 0]], np.int32)
    trie_columns = np.array([[0, 1], [-1, -1], [-1, -1]])
    actual = compute_substitutability(
        rows, np.array([20, 7, 5]), trie_rows, trie_columns, trie, node_counts, neighbors, lemma_counts, lemma_to_word
    )
    observed, expected = np.log([1 + 7, 1 + 5]), np.log([(1 + 40) * (1 + 2), 1 + 4])
    assert actual[0] == pytest.approx(np.log((observed + 0.5) / (expected + 0.5)), abs=1e-5)
    assert np.isnan(actual[1:]).all()
