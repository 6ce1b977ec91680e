"""The association measures of Roberts & Egg (2018), Table 1, with logDice, PMI and log-likelihood.

f is an n-gram's count, f' its expected count and N the number of words in the corpus. The plain forms treat a longer
n-gram as its prefix plus one word. The balanced forms (suffix T) assume that all of its words are independent.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
lazy from scipy.special import gammaln, xlogy

from idiomine.errors import ParameterError
from idiomine.runtime.array_types import AnyArray, Float64Array, Int64Array, IntegerArray, NumberArray


class Frequencies(Protocol):
    """The corpus statistics of a batch of n-grams that have the same length."""

    corpus_size: int  # N
    counts: Int64Array  # f, with shape (n-grams,)
    word_counts: Int64Array  # (n-grams, length)
    prefix_counts: Int64Array  # (n-grams,): the count of each n-gram without its last word

    @property
    def contingency_tables(self) -> Int64Array:
        """Shape (n-grams, 2, ..., 2). Index 1 on an axis means that the n-gram's word is at that position."""

    def count_permutations(self) -> tuple[Int64Array, Int64Array, Float64Array]:
        """Return each n-gram's bag-of-words id, then the bag id and the count of each permutation that occurs."""


type Measure = Callable[[Frequencies], Float64Array]


def compute_expected_counts(ngrams: Frequencies) -> Float64Array:
    """f' = N P(prefix) P(last word)"""
    return ngrams.prefix_counts * (ngrams.word_counts[:, -1] / ngrams.corpus_size)


def compute_balanced_expected_counts(ngrams: Frequencies) -> Float64Array:
    """f' = N * the product of P(word)"""
    probabilities: Float64Array = np.prod(ngrams.word_counts / ngrams.corpus_size, axis=1)
    return ngrams.corpus_size * probabilities


def compute_poisson(counts: Int64Array, expected_counts: Float64Array, corpus_size: int) -> Float64Array:
    """(f' - f log f' + log f!) / log N, negated if f < f'"""
    surprisals = expected_counts - counts * np.log(expected_counts) + gammaln(counts + 1)
    scores: Float64Array = np.sign(counts - expected_counts) * surprisals / np.log(corpus_size)
    return scores


def compute_piatetsky_shapiro(counts: Int64Array, expected_counts: Float64Array, corpus_size: int) -> Float64Array:
    """P(AB) - P(A) P(B)"""
    return (counts - expected_counts) / corpus_size


def compute_t_score(counts: Int64Array, expected_counts: Float64Array, corpus_size: int) -> Float64Array:
    """(f - f') / sqrt(f (1 - f / N))"""
    return (counts - expected_counts) / np.sqrt(counts * (1 - counts / corpus_size))


def compute_pmi(counts: Int64Array, expected_counts: Float64Array, corpus_size: int) -> Float64Array:
    """log2(f / f')"""
    return np.log2(counts / expected_counts)


def compute_log_dice(counts: NumberArray, word_counts: NumberArray) -> Float64Array:
    """14 + log2(f / the mean count of the words). A 0 in `word_counts` is padding."""
    scores: Float64Array = 14 + np.log2(counts * np.count_nonzero(word_counts, axis=1) / word_counts.sum(axis=1))
    return scores


def compute_confidence(ngrams: Frequencies) -> Float64Array:
    """max(P(AB) / P(A), P(AB) / P(B))"""
    return ngrams.counts / np.minimum(ngrams.prefix_counts, ngrams.word_counts[:, -1])


def compute_chi_square(tables: IntegerArray) -> Float64Array:
    """The sum over cells of (f - f')^2 / f'"""
    expected_tables = _compute_expected_tables(tables)
    return _sum_cells((tables - expected_tables) ** 2 / np.where(expected_tables > 0, expected_tables, 1))


def compute_log_likelihood(tables: IntegerArray) -> Float64Array:
    """G = 2 * the sum over cells of f log(f / f')"""
    expected_tables = _compute_expected_tables(tables)
    terms: Float64Array = xlogy(tables, tables / np.where(expected_tables > 0, expected_tables, 1))
    return 2 * _sum_cells(terms)


def compute_mutual_information(tables: IntegerArray) -> Float64Array:
    """The sum over cells of P log(P / P')"""
    scores: Float64Array = compute_log_likelihood(tables) / (2 * _sum_cells(tables))
    return scores


def compute_permutation_entropy(ngrams: Frequencies) -> Float64Array:
    """The entropy of the counts of the permutations of the words. A lower value means a stronger association."""
    ngram_bags, permutation_bags, counts = ngrams.count_permutations()
    probabilities = counts / np.bincount(permutation_bags, counts)[permutation_bags]
    entropies: Float64Array = np.abs(np.bincount(permutation_bags, xlogy(probabilities, probabilities)))
    return entropies[ngram_bags]


def _sum_cells(tables: AnyArray) -> AnyArray:
    sums: AnyArray = tables.reshape(len(tables), -1).sum(axis=1)
    return sums


def _compute_expected_tables(tables: IntegerArray) -> Float64Array:
    """Return the cell counts that each table's marginals predict if its axes are independent."""
    axes = tuple(range(1, tables.ndim))
    totals = tables.sum(axis=axes, keepdims=True)
    expected_tables: Float64Array = totals.astype(np.float64)
    for axis in axes:
        marginals = tables.sum(axis=tuple(other_axis for other_axis in axes if other_axis != axis), keepdims=True)
        expected_tables = expected_tables * (marginals / totals)
    return expected_tables


def _create_measure(formula: Callable[[Int64Array, Float64Array, int], Float64Array], expectation: Measure) -> Measure:
    return lambda ngrams: formula(ngrams.counts, expectation(ngrams), ngrams.corpus_size)


MEASURES: dict[str, Measure] = {
    "chi": lambda ngrams: compute_chi_square(ngrams.contingency_tables),
    "conf": compute_confidence,
    "mi": lambda ngrams: compute_mutual_information(ngrams.contingency_tables),
    "pe": compute_permutation_entropy,
    "poisson": _create_measure(compute_poisson, compute_expected_counts),
    "poissonT": _create_measure(compute_poisson, compute_balanced_expected_counts),
    "ps": _create_measure(compute_piatetsky_shapiro, compute_expected_counts),
    "psT": _create_measure(compute_piatetsky_shapiro, compute_balanced_expected_counts),
    "ttest": _create_measure(compute_t_score, compute_expected_counts),
    "ttestT": _create_measure(compute_t_score, compute_balanced_expected_counts),
    "logDice": lambda ngrams: compute_log_dice(ngrams.counts, ngrams.word_counts),
    "pmi": _create_measure(compute_pmi, compute_balanced_expected_counts),
    "log-likelihood": lambda ngrams: compute_log_likelihood(ngrams.contingency_tables),
}
LOWER_IS_STRONGER = {"pe"}

_MEASURE_ALIASES = {"ll": "log-likelihood", "chi2": "chi"}


def resolve_measure_name(measure: object) -> str:
    """Validate the public parameter `measure` and return its key in `MEASURES`. Case and punctuation are ignored."""
    canonical_names = {_normalize_measure_name(name): name for name in MEASURES} | _MEASURE_ALIASES
    if isinstance(measure, str) and (name := canonical_names.get(_normalize_measure_name(measure))):
        return name
    raise ParameterError("measure", f"one of {', '.join(MEASURES)}", measure)


def _normalize_measure_name(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
