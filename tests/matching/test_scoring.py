import numpy as np
import polars as pl
import pytest

from idiomine.matching.classifier_protocol import NO_CATEGORY, NO_ENTRY, Candidates
from idiomine.matching.matcher import Matcher
from idiomine.matching.scoring import SELECTED_COLUMN, MatchFilter
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ENTRY
from idiomine.text.normalizer import WordNormalizer

TEXT = "The red tape measure and cold feet hurt the coffee machines."
TABLE = pl.DataFrame(
    [
        ("red tape", 0.1, "red/ADJ tape/NOUN", "nominal", 0.6, True),
        ("tape measure", 0.9, "tape/NOUN measure/NOUN", "nominal", 0.8, False),
        ("cold feet", None, None, "saying", 0.29996, True),
    ],
    ["expression", "compositionality", "pattern", "category", "stub_probability", SELECTED_COLUMN],
    orient="row",
)


class StubClassifier:
    """Gives each entry the probability in its row, and proposes the tokens `open_tokens`."""

    def __init__(self, open_tokens, category):
        first, stop = open_tokens[0], open_tokens[-1] + 1
        gap_mask = sum(1 << token - first for token in range(first, stop) if token not in open_tokens)
        self._open_row, self._category = [first, stop, NO_ENTRY, gap_mask, 0], CATEGORIES.index(category)

    def create_scorer(self, entries, vocabulary, has_open_patterns):
        self._probabilities = np.array([*entries["stub_probability"], 0.7], np.float32)
        return self

    def encode_forms(self, forms, readings):
        return np.zeros((len(forms), 1))

    def score_candidates(self, scorer_input, min_probability):
        matches = np.vstack([self._open_row, scorer_input.matches]).astype(np.int32)
        categories = np.array([self._category, *[NO_CATEGORY] * len(scorer_input.matches)], np.uint8)
        return Candidates(matches, self._probabilities[matches[:, ENTRY]], categories)


def find_labels(table, match_filter):
    classifier = StubClassifier([9, 10], "nominal")
    matcher = Matcher(table, WordNormalizer("lemma", "en"), classifier=classifier, match_filter=match_filter)
    result = matcher.search_bytes(TEXT.encode())
    assert matcher.labeler.build_table(result).rows() == matcher.labeler.list_labels(result)
    return [(match.expression, match.category, match.probability) for match in matcher.find(TEXT)]


@pytest.mark.parametrize(
    ("match_filter", "expected"),
    [
        (MatchFilter(0.5), [("tape measure", "nominal", 0.8), ("coffee machine", "nominal", 0.7)]),
        (MatchFilter(0.3, ("saying",)), [("cold feet", "saying", 0.3)]),
        (MatchFilter(0.5, passes_open_candidates=False), [("tape measure", "nominal", 0.8)]),
        (MatchFilter(0.9, passes_typed_rows=True), [("cold feet", "saying", None)]),
        (MatchFilter(1.0), []),
    ],
)
def test_find_with_classifier_prefers_higher_probability_and_applies_filter(match_filter, expected):
    assert find_labels(TABLE.drop(SELECTED_COLUMN), match_filter) == expected


def test_find_unselected_entry_is_omitted_and_still_wins_its_words():
    assert find_labels(TABLE, MatchFilter(0.5)) == [("coffee machine", "nominal", 0.7)]


@pytest.mark.parametrize(
    ("lang", "text", "tokens", "category", "expected"),
    [
        ("en", "She wiped the savings out.", [1, 4], "verb-particle", "wipe out"),
        ("en", "The decisions were made.", [1, 3], "light-verb", "make a decision"),
        ("en", "Coffee machines hum.", [0, 1], "nominal", "coffee machine"),
        ("en", "We met Ada Lovelace's son.", [2, 3], "name", "Ada Lovelace"),
        ("de", "Das Spiel fand gestern statt.", [2, 4], "verb-particle", "stattfinden"),
        ("de", "Es hat stattgefunden.", [2], "verb-particle", "stattfinden"),
        ("es", "Ellos se han opuesto.", [1, 3], "verb-reflexive", "oponerse"),
    ],
)
def test_find_open_candidate_has_citation_form_and_no_score(lang, text, tokens, category, expected):
    matcher = Matcher(TABLE.clear(), WordNormalizer("lemma", lang), classifier=StubClassifier(tokens, category))
    assert [(match.expression, match.compositionality) for match in matcher.find(text)] == [(expected, None)]
