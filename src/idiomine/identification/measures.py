"""Measures of identification over sets of word indices.

Each function takes the gold and the predicted expressions, sentence by sentence. Within a sentence, expressions with
the same words count once. The expression-based and token-based measures are PARSEME's (Savary et al. 2017), and the
link-based one is DiMSUM's (Schneider et al. 2016).
"""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import NamedTuple

lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import min_weight_full_bipartite_matching

type SentenceExpressions = Iterable[Collection[int]]  # the word indices of each expression of one sentence
type _WordSets = list[frozenset[int]]


class Scores(NamedTuple):
    """Counts of expressions, words or links. A ratio whose denominator is 0 is 0, as in PARSEME's scorer."""

    gold_count: int
    predicted_count: int
    recalled_count: int  # of the gold items
    correct_count: int  # of the predicted items; it differs from `recalled_count` only for links

    @property
    def precision(self) -> float:
        return self.correct_count / (self.predicted_count or 1)

    @property
    def recall(self) -> float:
        return self.recalled_count / (self.gold_count or 1)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall or 1)


def score_expressions(gold: Iterable[SentenceExpressions], predicted: Iterable[SentenceExpressions]) -> Scores:
    """Count the expressions that have exactly the words of one on the other side.

    >>> score_expressions([[{0, 1, 2}, {5, 7}]], [[{0, 1}, {5, 7}]]).f1
    0.5
    """
    return _sum_sentence_scores(_count_expressions, gold, predicted)


def score_tokens(gold: Iterable[SentenceExpressions], predicted: Iterable[SentenceExpressions]) -> Scores:
    """Count the words that are shared under the best one-to-one pairing of gold and predicted expressions.

    >>> score_tokens([[{0, 1, 2}, {5, 7}]], [[{0, 1}, {5, 7}]]).recall
    0.8
    """
    return _sum_sentence_scores(_count_tokens, gold, predicted)


def score_links(gold: Iterable[SentenceExpressions], predicted: Iterable[SentenceExpressions]) -> Scores:
    """Count the links between successive words of an expression whose two ends are in one expression of the other side.

    >>> score_links([[{0, 1, 2}]], [[{0, 2}]])
    Scores(gold_count=2, predicted_count=1, recalled_count=0, correct_count=1)
    """
    return _sum_sentence_scores(_count_links, gold, predicted)


def _sum_sentence_scores(
    count: Callable[[_WordSets, _WordSets], Scores],
    gold: Iterable[SentenceExpressions],
    predicted: Iterable[SentenceExpressions],
) -> Scores:
    sentence_scores = [Scores(0, 0, 0, 0)]
    for pair in zip(gold, predicted, strict=True):
        gold_sets, predicted_sets = (list(set(map(frozenset, expressions))) for expressions in pair)
        if gold_sets or predicted_sets:
            sentence_scores.append(count(gold_sets, predicted_sets))
    return Scores(*map(sum, zip(*sentence_scores, strict=True)))


def _count_expressions(gold: _WordSets, predicted: _WordSets) -> Scores:
    shared_count = len(set(gold).intersection(predicted))
    return Scores(len(gold), len(predicted), shared_count, shared_count)


def _count_tokens(gold: _WordSets, predicted: _WordSets) -> Scores:
    predictions_by_word = _index_by_word(predicted)
    overlaps = Counter(
        (row, column)
        for row, words in enumerate(gold)
        for word in words
        for column in predictions_by_word.get(word, ())
    )
    shared_count = _compute_best_pairing_weight(overlaps, len(gold), len(predicted))
    return Scores(sum(map(len, gold)), sum(map(len, predicted)), shared_count, shared_count)


def _compute_best_pairing_weight(weights: Counter[tuple[int, int]], row_count: int, column_count: int) -> int:
    """Return the weight of a maximum matching of the bipartite graph whose edges are the keys of `weights`."""
    rows, columns = [row for row, _ in weights], [column for _, column in weights]
    if len(set(rows)) == len(set(columns)) == len(weights):
        return weights.total()
    # SciPy needs nonzero weights and a partner for every row, so each row gets a private column of weight 0 + 1.
    rows += range(row_count)
    columns += range(column_count, column_count + row_count)
    graph = coo_array(([weight + 1 for weight in weights.values()] + [1] * row_count, (rows, columns))).tocsr()
    paired_rows, paired_columns = min_weight_full_bipartite_matching(graph, maximize=True)
    return sum(weights[pair] for pair in zip(paired_rows.tolist(), paired_columns.tolist(), strict=True))


def _count_links(gold: _WordSets, predicted: _WordSets) -> Scores:
    gold_links, predicted_links = (
        {link for words in expressions for link in pairwise(sorted(words))} for expressions in (gold, predicted)
    )
    recalled_count, correct_count = _count_valid_links(gold_links, predicted), _count_valid_links(predicted_links, gold)
    return Scores(len(gold_links), len(predicted_links), recalled_count, correct_count)


def _count_valid_links(links: set[tuple[int, int]], expressions: _WordSets) -> int:
    expressions_by_word = _index_by_word(expressions)
    return sum(any(right in expressions[index] for index in expressions_by_word.get(left, ())) for left, right in links)


def _index_by_word(expressions: _WordSets) -> dict[int, list[int]]:
    indices: dict[int, list[int]] = {}
    for index, words in enumerate(expressions):
        for word in words:
            indices.setdefault(word, []).append(index)
    return indices
