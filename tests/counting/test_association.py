"""Each association measure against SciPy, or against its formula applied to brute-force counts."""

import math
import random
from functools import cache
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import idiomine
from idiomine.counting.association import MEASURES, compute_chi_square, compute_log_likelihood, resolve_measure_name
from idiomine.errors import ParameterError

WORDS = tuple(random.Random(1).choices("abcde", [8, 5, 3, 2, 1], k=400))
CORPUS_SIZE = len(WORDS)


@cache
def count_ngram(ngram):
    return sum(WORDS[start : start + len(ngram)] == ngram for start in range(CORPUS_SIZE))


def build_contingency_table(ngram):
    table = np.zeros([2] * len(ngram))
    for start in range(CORPUS_SIZE - len(ngram) + 1):
        table[tuple(int(WORDS[start + offset] == word) for offset, word in enumerate(ngram))] += 1
    return table


def compute_plain_expectation(ngram):
    return count_ngram(ngram[:-1]) * count_ngram(ngram[-1:]) / CORPUS_SIZE


def compute_balanced_expectation(ngram):
    return CORPUS_SIZE * math.prod(WORDS.count(word) / CORPUS_SIZE for word in ngram)


def compute_poisson_score(count, mean):
    return -np.sign(count - mean) * stats.poisson.logpmf(count, mean) / math.log(CORPUS_SIZE)


def compute_g_statistic(table):
    return stats.chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic


def compute_t_statistic(count, mean):
    return (count - mean) / math.sqrt(count * (1 - count / CORPUS_SIZE))


REFERENCE_MEASURES = {
    "chi": lambda ngram: stats.chi2_contingency(build_contingency_table(ngram), correction=False).statistic,
    "conf": lambda ngram: max(count_ngram(ngram) / count_ngram(part) for part in (ngram[:-1], ngram[-1:])),
    "mi": lambda ngram: compute_g_statistic(table := build_contingency_table(ngram)) / 2 / table.sum(),
    "pe": lambda ngram: stats.entropy([count_ngram(permutation) for permutation in set(permutations(ngram))]),
    "poisson": lambda ngram: compute_poisson_score(count_ngram(ngram), compute_plain_expectation(ngram)),
    "poissonT": lambda ngram: compute_poisson_score(count_ngram(ngram), compute_balanced_expectation(ngram)),
    "ps": lambda ngram: (count_ngram(ngram) - compute_plain_expectation(ngram)) / CORPUS_SIZE,
    "psT": lambda ngram: (count_ngram(ngram) - compute_balanced_expectation(ngram)) / CORPUS_SIZE,
    "ttest": lambda ngram: compute_t_statistic(count_ngram(ngram), compute_plain_expectation(ngram)),
    "ttestT": lambda ngram: compute_t_statistic(count_ngram(ngram), compute_balanced_expectation(ngram)),
    "logDice": lambda ngram: 14 + math.log2(len(ngram) * count_ngram(ngram) / sum(map(WORDS.count, ngram))),
    "pmi": lambda ngram: math.log2(count_ngram(ngram) / compute_balanced_expectation(ngram)),
    "log-likelihood": lambda ngram: compute_g_statistic(build_contingency_table(ngram)),
}


@pytest.mark.parametrize("measure", MEASURES)
def test_measure_on_random_text_equals_reference(measure):
    table = idiomine.ngrams([" ".join(WORDS)], measure=measure, min_count=3, max_length=4)
    assert table.height > 50
    expected = [REFERENCE_MEASURES[measure](tuple(expression.split())) for expression in table["expression"]]
    assert table["association"].to_list() == pytest.approx(expected, abs=1e-9)
    assert table["association"].is_sorted(descending=measure != "pe")


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize("text", ["ha ha ha ha ha ha no", "ha ha ha ha"])
def test_measure_on_repeated_word_is_finite(measure, text):
    table = idiomine.ngrams([text], measure=measure, min_count=1)
    assert table.height
    assert table["association"].is_finite().all()


@given(arrays(np.int64, (2, 2, 2), elements=st.integers(1, 10**10)))
def test_table_statistics_with_large_counts_equal_scipy(table):
    expected_chi_square = stats.chi2_contingency(table.astype(float)).statistic
    expected_g = compute_g_statistic(table.astype(float))
    assert compute_chi_square(table[None])[0] == pytest.approx(expected_chi_square, rel=1e-6, abs=1e-3)
    assert compute_log_likelihood(table[None])[0] == pytest.approx(expected_g, rel=1e-6, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [("POISSON-T", "poissonT"), ("log_dice", "logDice"), ("LL", "log-likelihood"), ("chi2", "chi"), ("pe", "pe")],
)
def test_resolve_measure_name_with_variant_returns_canonical_name(name, expected):
    assert resolve_measure_name(name) == expected


@pytest.mark.parametrize("name", ["dice", "", None, 3, b"pmi", ["pmi"]])
def test_resolve_measure_name_with_invalid_value_raises_parameter_error(name):
    with pytest.raises(ParameterError, match="`measure` must be one of chi, conf, ") as error:
        resolve_measure_name(name)
    assert str(error.value).endswith(f"got {name!r}")
