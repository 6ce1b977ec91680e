from itertools import combinations, permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from idiomine.identification.measures import Scores, score_expressions, score_links, score_tokens

WORD_COUNT = 7
EXPRESSIONS = st.lists(st.lists(st.integers(0, WORD_COUNT - 1), min_size=1, max_size=4, unique=True), max_size=4)
CORPORA = st.lists(st.tuples(EXPRESSIONS, EXPRESSIONS), min_size=1, max_size=4)


def encode_masks(corpus):
    """Each distinct expression becomes a bit mask of its words."""
    return [[sorted({sum(1 << word for word in words) for words in side}) for side in pair] for pair in corpus]


@given(CORPORA)
def test_score_expressions_equals_brute_force(corpus):
    masks = encode_masks(corpus)
    equal_count = sum(left == right for gold, predicted in masks for left in gold for right in predicted)
    totals = (sum(len(pair[side]) for pair in masks) for side in (0, 1))
    assert score_expressions(*zip(*corpus, strict=True)) == (*totals, equal_count, equal_count)


@given(CORPORA)
def test_score_tokens_equals_best_of_all_pairings(corpus):
    masks, shared_count = encode_masks(corpus), 0
    for gold, predicted in masks:
        pairings = permutations(predicted + [0] * len(gold), len(gold))
        shared_count += max(sum((a & b).bit_count() for a, b in zip(gold, row, strict=True)) for row in pairings)
    totals = (sum(mask.bit_count() for pair in masks for mask in pair[side]) for side in (0, 1))
    assert score_tokens(*zip(*corpus, strict=True)) == (*totals, shared_count, shared_count)


@given(CORPORA)
def test_score_links_equals_brute_force(corpus):
    totals, valid_counts = [0, 0], [0, 0]
    for pair in encode_masks(corpus):
        for left, right in combinations(range(WORD_COUNT), 2):
            ends, interval = 1 << left | 1 << right, (2 << right) - (1 << left)
            for side in (0, 1):
                if any(mask & interval == ends for mask in pair[side]):
                    totals[side] += 1
                    valid_counts[side] += any(mask & ends == ends for mask in pair[1 - side])
    assert score_links(*zip(*corpus, strict=True)) == (*totals, *valid_counts)


def test_score_tokens_largest_overlap_is_not_paired_greedily():
    assert score_tokens([[range(5), (5, 6)]], [[(0, 1, 2, 5, 6), (3, 4)]]).correct_count == 4


def test_score_tokens_long_chain_of_overlaps_is_paired():
    gold, predicted = ([(word, word + 1) for word in range(offset, 20_000, 2)] for offset in (0, 1))
    assert score_tokens([gold], [predicted]).correct_count == 10_000


@pytest.mark.parametrize(
    ("scores", "expected"),
    [(Scores(4, 2, 1, 2), (1, 0.25, 0.4)), (Scores(0, 0, 0, 0), (0, 0, 0)), (Scores(3, 0, 0, 0), (0, 0, 0))],
)
def test_scores_ratios_follow_the_counts(scores, expected):
    assert (scores.precision, scores.recall, scores.f1) == pytest.approx(expected)


def test_score_expressions_unequal_sentence_counts_are_rejected():
    with pytest.raises(ValueError, match="shorter"):
        score_expressions([[], []], [[]])
