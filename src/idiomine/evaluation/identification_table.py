"""The table of identification measures, for all expressions and for PARSEME's subsets."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

import polars as pl

from idiomine.identification.gold import GoldExpression, GoldSentence
from idiomine.identification.measures import Scores, score_expressions, score_links, score_tokens
from idiomine.patterns.categories import CATEGORIES, DEFAULT_CATEGORIES

_UNCATEGORIZED = "uncategorized"
_SCHEMA = {
    "measure": pl.String(),
    "subset": pl.String(),
    **dict.fromkeys(["precision", "recall", "f1"], pl.Float64()),
    **dict.fromkeys(["gold_count", "predicted_count", "correct_count"], pl.Int64()),
}

type Words = tuple[int, ...]
type SeenPredicate = Callable[[GoldSentence, Words], bool]
type _Row = tuple[str, str, float, float, float, int | None, int | None, int | None]


class Prediction(NamedTuple):
    words: Words  # ascending indices of the sentence's words
    category: str | None


class _Item(NamedTuple):
    words: Words
    subsets: tuple[str, ...]


def build_identification_table(
    sentences: Sequence[GoldSentence],
    predictions: Sequence[Sequence[Prediction]],
    categories: Collection[str],
    is_seen: SeenPredicate,
) -> pl.DataFrame:
    """Compare each sentence's gold expressions of `categories` with its `predictions`, which are already filtered.

    A prediction with exactly the words of a gold expression of another category is neither right nor wrong.
    """
    pairs = [_build_items(*pair, categories, is_seen) for pair in zip(sentences, predictions, strict=True)]

    def select_subset(subset: str) -> tuple[list[list[Words]], list[list[Words]]]:
        gold, predicted = (
            [[item.words for item in pair[side] if subset in item.subsets] for pair in pairs] for side in range(2)
        )
        return gold, predicted

    gold, predicted = select_subset("all")
    link_scores = score_links(gold, predicted)
    rows = [
        _create_row("expression", "all", score_expressions(gold, predicted)),
        _create_row("token", "all", score_tokens(gold, predicted)),
        _create_row("link", "all", link_scores),
    ]
    # Weak expressions have no category, so a narrower selection cannot be applied to them.
    if any(sentence.weak_expressions for sentence in sentences) and set(categories) >= set(DEFAULT_CATEGORIES):
        strengthened_gold = map(_merge_weak_expressions, sentences, gold, strict=True)
        rows += _create_weak_rows(link_scores, score_links(strengthened_gold, predicted))
    for subset in ("seen", "unseen", "continuous", "discontinuous", "single-token", "multi-token"):
        rows.append(_create_row("expression", subset, score_expressions(*select_subset(subset))))
    used_subsets = {subset for pair in pairs for items in pair for item in items for subset in item.subsets}
    for measure, score in (("expression", score_expressions), ("token", score_tokens)):
        for subset in filter(used_subsets.__contains__, (*CATEGORIES, _UNCATEGORIZED)):
            rows.append(_create_row(measure, subset, score(*select_subset(subset))))
    return pl.DataFrame(rows, _SCHEMA, orient="row")


def select_gold(sentence: GoldSentence, categories: Collection[str]) -> list[GoldExpression]:
    """Return the expressions whose label allows any of `categories`."""
    return [gold for gold in sentence.expressions if any(category in categories for category in gold.categories)]


def _build_items(
    sentence: GoldSentence, predictions: Sequence[Prediction], categories: Collection[str], is_seen: SeenPredicate
) -> tuple[list[_Item], list[_Item]]:
    """Return the gold and the predicted items of one sentence."""

    def create_item(words: Words, category: str | None) -> _Item:
        subsets = (
            "all",
            category or _UNCATEGORIZED,
            "seen" if is_seen(sentence, words) else "unseen",
            "continuous" if words[-1] - words[0] < len(words) else "discontinuous",
            "single-token" if len(words) == 1 else "multi-token",
        )
        return _Item(words, subsets)

    selected_gold = select_gold(sentence, categories)
    gold_by_words = {gold.words: gold for gold in selected_gold}
    ignored_words = {gold.words for gold in sentence.expressions} - gold_by_words.keys()
    predicted_items = []
    for words, category in predictions:
        # Where either side has no exact category, the categories cannot be said to differ.
        if (gold := gold_by_words.get(words)) and (category is None or category in gold.categories):
            predicted_items.append(create_item(words, gold.category))
        elif words not in ignored_words:
            predicted_items.append(create_item(words, category))
    return [create_item(gold.words, gold.category) for gold in selected_gold], predicted_items


def _merge_weak_expressions(sentence: GoldSentence, strong_expressions: list[Words]) -> list[set[int]]:
    """Return the expressions that result if weak links count as strong. A weak one absorbs the strong ones in it."""
    groups = [set(words) for words in sentence.weak_expressions]
    groups_by_word = {word: group for group in groups for word in group}
    for words in strong_expressions:
        if containing_group := next(filter(None, map(groups_by_word.get, words)), None):
            containing_group.update(words)
        else:
            groups.append(set(words))
    return groups


def _create_weak_rows(strong_scores: Scores, strengthened_scores: Scores) -> Iterator[_Row]:
    """STREUSLE's strength-averaged measure is the mean of the scores without and with the weak links."""
    yield _create_row("link", "with-weak", strengthened_scores)
    precision, recall, f1 = (
        (getattr(strong_scores, name) + getattr(strengthened_scores, name)) / 2
        for name in ("precision", "recall", "f1")
    )
    yield "link", "strength-averaged", precision, recall, f1, None, None, None


def _create_row(measure: str, subset: str, scores: Scores) -> _Row:
    counts = scores.gold_count, scores.predicted_count, scores.correct_count
    return measure, subset, scores.precision, scores.recall, scores.f1, *counts
