import pickle
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import pytest

import idiomine
from idiomine.runs.mining import get_sample_corpus


def describe_matches(lexicon, text, **options):
    return [
        (match.expression, " ".join(text[start:end] for start, end in match.words))
        for match in lexicon.find(text, **options)
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She gave it up.", [("give up", "gave up")]),
        (
            "They took the red tape into account.",
            [("take something into account", "took into account"), ("red tape", "red tape")],
        ),
        ("The decision was made.", [("make a decision", "decision made")]),
        ("On the other hand, no.", [("on the other hand", "On the other hand")]),
        ("Use your other hand.", [("other hand", "other hand")]),
        ("It is the red tape's cost.", [("red tape", "red tape")]),
        ("It was not … matched in New York, one of the cities.", []),
    ],
)
def test_find_with_patterns_matches_fixed_words(pattern_run, text, expected):
    lexicon = idiomine.load(pattern_run)
    assert describe_matches(lexicon, text) == expected
    assert all(match.category is not None and match.probability is None for match in lexicon.find(text))


def test_find_separable_verb_matches_one_token_or_two(german_run):
    lexicon = idiomine.load(german_run)
    text = "Es hat stattgefunden. Das Spiel fand am Montag statt. Wir haben es gefunden."
    assert describe_matches(lexicon, text) == [("stattfinden", "stattgefunden"), ("stattfinden", "fand statt")]
    assert [match.words for match in lexicon.find_in_words(["Es", "hat", "stattgefunden"])] == [(2,)]


def test_find_in_words_with_long_gap_and_split_clitic_gives_fixed_words(pattern_run):
    words = ["We", "did", "n't", "take", "John", "'s", "well-known", "ideas", "into", "account", "."]
    assert [match.words for match in idiomine.load(pattern_run).find_in_words(words)] == [(3, 8, 9)]


@pytest.mark.parametrize(
    ("entry", "text", "expected_without_lemmas", "expected_with_lemmas"),
    [
        ("give up", "She gave it up.", [], ["gave up"]),
        ("pull sb's leg", "Do not pull my leg. He pulled Tom's leg.", ["pull leg"], ["pull leg", "pulled leg"]),
        ("hit the hay/sack", "They hit the sack.", ["hit the sack"], ["hit the sack"]),
        ("at (long) last", "At long last, at last.", ["At long last", "at last"], ["At long last", "at last"]),
        ("take [something] for granted", "We take the money for granted.", *[["take for granted"]] * 2),
    ],
)
def test_find_typed_notation_matches(entry, text, expected_without_lemmas, expected_with_lemmas):
    for lemmas, expected in ((False, expected_without_lemmas), (True, expected_with_lemmas)):
        matches = describe_matches(idiomine.load([entry], lemmas=lemmas), text, overlaps=True)
        assert matches == [(entry, words) for words in expected]


def test_find_with_plain_list_runs_no_tagger():
    assert not idiomine.load(["red tape"])._get_matcher().needs_tags


def test_matcher_with_patterns_after_unpickling_gives_same_matches(pattern_run):
    matcher = idiomine.load(pattern_run)._get_matcher()
    assert pickle.loads(pickle.dumps(matcher)).find("She gave it up.") == matcher.find("She gave it up.") != []


def test_find_in_threads_while_form_cache_is_replaced_gives_same_matches(pattern_run):
    lexicon = idiomine.load(pattern_run)
    texts = [f"In town{index} and city{index} she gave it up." for index in range(300)]
    with mock.patch("idiomine.matching.matcher.MAX_CACHED_FORMS", 40), ThreadPoolExecutor(4) as pool:
        assert {match.text for [match] in pool.map(lexicon.find, texts)} == {"gave it up"}


def test_find_typed_one_word_entry_with_lemmas_matches_if_it_is_a_separable_verb(caplog):
    lexicon = idiomine.load(["stattfinden", "Haus"], lemmas=True, lang="de")
    assert describe_matches(lexicon, "Es fand im Haus statt.") == [("stattfinden", "fand statt")]
    assert [record.getMessage() for record in caplog.records] == [
        "the list: skipped 1 one-word entries, such as 'Haus' on line 2."
    ]


def test_tag_with_run_in_its_own_corpus_gives_its_counts(tmp_path):
    paths = sorted(get_sample_corpus().glob("*.txt"))[:25]
    lexicon = idiomine.mine(paths, tmp_path / "run", lang="en", min_count=3, keep_duplicates=True).lexicon
    summary = idiomine.tag(paths, lexicon=lexicon, category="all", overlaps=True, summary=True)
    rows = lexicon.select(category="all", threshold=lexicon.threshold)
    assert dict(summary.select("expression", "count").rows()) == dict(rows.select("expression", "count").rows()) != {}
