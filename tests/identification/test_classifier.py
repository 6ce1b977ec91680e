"""The shipped classifiers, with the built-in lists. They were not trained on these sentences."""

import random

import pytest

import idiomine
from idiomine.runtime.jit import interpret_kernels

TEXT = """\
She finally bit the bullet and called the whole thing off.
We ate at the Blue Heron Grill, next to a parking lot, and made a quick decision.
The waves rocked the boat as we rowed across the lake.
"""


@pytest.fixture(scope="module")
def english():
    return idiomine.load("en")


def list_words(lexicon, text, **options):
    return [" ".join(text[start:end] for start, end in match.words) for match in lexicon.find(text, **options)]


@pytest.mark.parametrize(
    ("words", "figurative_text", "literal_text"),
    [
        ("broke the ice", "He broke the ice with a silly joke.", "The ship broke the ice in the frozen harbor."),
        ("hit the roof", "Dad hit the roof when he saw the bill.", "A falling tree hit the roof of the garage."),
        ("in hot water", "The senator is in hot water over his remarks.", "Soak the noodles in hot water."),
        ("gives up", "She never gives up hope.", "The bank gives up to fifty pounds."),
    ],
)
def test_find_reports_figurative_but_not_literal_use(english, words, figurative_text, literal_text):
    assert words in list_words(english, figurative_text)
    assert words not in list_words(english, literal_text)


def test_find_prefers_nominal_idiom_to_verbal_one_with_inserted_article(english):
    assert list_words(english, "They cut the red tape.") == ["red tape"]


def test_find_omits_free_phrases(english):
    assert list_words(english, "They tried to count the number of trees.") == []


def test_find_reports_unlisted_name_only_on_request(english):
    assert "Blue Heron Grill" in list_words(english, TEXT, category="name")
    assert "Blue Heron Grill" not in list_words(english, TEXT)


def test_find_with_zero_probability_reports_every_listed_match():
    lexicon = idiomine.load(["give up", "of the"], lang="en", lemmas=True)
    assert list_words(lexicon, "It gives up to fifty of the coins.", min_probability=0) == ["gives up", "of the"]


@pytest.mark.parametrize(
    ("lang", "text", "words"),
    [
        ("de", "Die Sitzung fand am Montag in Bonn statt.", "fand statt"),
        ("de", "Das hat keine große Rolle gespielt.", "Rolle gespielt"),
        ("es", "El gobierno llevó a cabo la reforma.", "llevó a cabo"),
        ("bg", "Правителството взе решение вчера.", "взе решение"),
        ("nl", "De vergadering vond gisteren plaats.", "vond plaats"),
        ("pt", "Ele mora no Rio de Janeiro desde cedo.", "Rio de Janeiro"),
    ],
)
def test_find_in_other_language_reports_expression(lang, text, words):
    assert words in list_words(idiomine.load(lang), text, category="all")


def test_interpreted_search_equals_compiled(english):
    options = {"category": "all", "min_probability": 0.01, "overlaps": True}
    expected = english.find(TEXT, **options)
    with interpret_kernels():
        matches = english.find(TEXT, **options)
    assert [match.words for match in matches] == [match.words for match in expected]
    assert [match.probability for match in matches] == pytest.approx(
        [match.probability for match in expected], abs=2e-4
    )


def test_probability_does_not_depend_on_other_lines(english):
    expected = [match.probability for line in TEXT.splitlines() for match in english.find(line, category="all")]
    assert [match.probability for match in english.find(TEXT * 30, category="all")] == expected * 30


@pytest.mark.parametrize("words", ["New York Times Of", "have to give up a lot", "take - 's 5 . of the Bank se"])
def test_find_in_long_repetitive_sentence_gives_disjoint_matches(english, words):
    text = " ".join(random.Random(0).choices(words.split(), k=5000))
    spans = [span for match in english.find(text, category="all", min_probability=0.05) for span in match.words]
    assert len(set(spans)) == len(spans) > 0


@pytest.mark.parametrize("text", ["", " ", "up", "."])
def test_find_without_candidates_returns_nothing(english, text):
    assert english.find(text, category="all") == []
