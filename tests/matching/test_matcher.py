import pickle
import random
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

import idiomine
from idiomine.runtime.jit import interpret_kernels


def load_scores(**entries):
    return idiomine.load({words.replace("_", " "): score for words, score in entries.items()})


def get_texts(matches):
    return [match.text for match in matches]


def test_find_with_overlap_keeps_lower_score():
    assert get_texts(load_scores(red_tape=0.01, tape_measure=0.4).find("red tape measure")) == ["red tape"]
    assert get_texts(load_scores(red_tape=0.4, tape_measure=0.01).find("red tape measure")) == ["tape measure"]
    all_matches = load_scores(red_tape=0.01, tape_measure=0.4).find("red tape measure", overlaps=True)
    assert get_texts(all_matches) == ["red tape", "tape measure"]


def find_by_brute_force(entries, words, overlaps):
    spans = [
        (start, start + len(phrase))
        for start in range(len(words))
        for phrase in entries
        if tuple(words[start : start + len(phrase)]) == phrase
    ]
    if overlaps:
        return sorted(spans)
    accepted_spans = []
    for start, stop in sorted(spans, key=lambda span: (entries[tuple(words[slice(*span)])], span[0], -span[1])):
        if all(stop <= other_start or other_stop <= start for other_start, other_stop in accepted_spans):
            accepted_spans.append((start, stop))
    return sorted(accepted_spans)


WORDS = st.sampled_from(["a", "bb", "é", "日本"])


@given(
    st.dictionaries(st.lists(WORDS, min_size=2, max_size=4).map(tuple), st.sampled_from([-0.5, 0.1, 0.2]), min_size=1),
    st.lists(WORDS | st.just(","), max_size=30),
    st.sampled_from([1, 20]),
    st.booleans(),
)
def test_find_on_random_input_equals_brute_force(entries, words, copy_count, overlaps):
    lexicon = load_scores(**{"_".join(phrase): score for phrase, score in entries.items()})
    words = words * copy_count
    expected = find_by_brute_force(entries, words, overlaps)
    word_matches = lexicon.find_in_words(words, overlaps=overlaps)
    assert [(match.words[0], match.words[-1] + 1) for match in word_matches] == expected
    text = " ".join(words)
    matches = lexicon.find(text, overlaps=overlaps)
    assert [[text[start:end] for start, end in match.words] for match in matches] == [
        words[start:stop] for start, stop in expected
    ]
    assert [match.start for match in matches] == [len("".join(words[:start])) + start for start, _ in expected]
    with interpret_kernels():
        assert lexicon.find(text, overlaps=overlaps) == matches


def test_find_with_large_shuffled_lexicon_matches_every_entry():
    rng = random.Random(1)
    entries = list({f"w{rng.randrange(300)} w{rng.randrange(300)}" for _ in range(20_000)})
    text = "\n".join(entries)
    shuffled_entries = rng.sample(entries, len(entries))
    assert [match.expression for match in idiomine.load(shuffled_entries).find(text)] == entries


@pytest.mark.parametrize(
    "text", ["It was red. Tape held it.", "red\ntape", "bored tapers", "red-tape", "red, tape", ""]
)
def test_find_across_boundary_or_inside_word_matches_nothing(text):
    assert idiomine.load(["red tape"]).find(text) == []


@pytest.mark.parametrize(
    ("entry", "surface_form"),
    [
        ("devil's advocate", "Devil’s\u00a0ADVOCATE"),
        ("café society", "cafe\u0301  society"),
        ("fine print", "ﬁne pri\u00adnt"),
        ("easy come, easy go", "easy come,easy go"),
        ("लाल किला", "लाल किला"),
    ],
)
def test_find_on_equivalent_unicode_gives_exact_offsets(entry, surface_form):
    text = f"😀 İ \ud800 {surface_form}."
    (match,) = idiomine.load([entry]).find(text)
    assert (match.expression, match.text, text[match.start : match.end]) == (entry, surface_form, surface_form)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("She is losing her temper", ["losing", "temper"]),
        ("He lost his temper", ["lost", "his", "temper"]),
        ("Giving them up", ["Giving", "up"]),
        ("It kicks the bucket", ["kicks", "the", "bucket"]),
        ("kick a bucket, kick bucket, red the tape, give cake up", None),
        ("olive oil and then a rare thing", None),
    ],
)
def test_find_with_fast_run_matches_inflections_and_attested_gaps(run_directory, text, words):
    for overlaps in (False, True):
        matches = idiomine.load(run_directory).find(text, overlaps=overlaps)
        assert [[text[start:end] for start, end in match.words] for match in matches] == ([words] if words else [])


def test_find_with_threshold_includes_bound_and_excludes_unscored_mined_rows(run_directory):
    lexicon = idiomine.load(run_directory)
    assert get_texts(lexicon.find("red tape, tape measure, olive oil", 0.4)) == ["red tape", "tape measure"]
    assert get_texts(lexicon.find("olive oil and then a rare thing", float("inf"))) == ["olive oil"]
    assert get_texts(load_scores(red_tape=None, olive_oil=0.5).find("red tape, olive oil", -1)) == ["red tape"]


def test_find_with_paper_run_matches_exact_forms(run_factory):
    lexicon = idiomine.load(run_factory("paper"))
    assert get_texts(lexicon.find("RED TAPE, red tapes, Red Tape, red tape")) == ["Red Tape", "red tape"]


def test_find_with_plain_list_matches_inflections_only_with_lemmas():
    entries, text = ["spill the beans", "lose one's temper"], "He spilled the beans and lost his temper."
    assert idiomine.load(entries).find(text) == []
    assert get_texts(idiomine.load(entries, lemmas=True).find(text)) == ["spilled the beans", "lost his temper"]
    assert get_texts(idiomine.load(["roter Faden"], lemmas=True, lang="de").find("den roten Faden")) == ["roten Faden"]
    with pytest.raises(idiomine.IdiomineError, match="no lemmatizer for 'xx'"):
        idiomine.load(entries, lemmas=True, lang="xx")


def test_find_in_sentences_with_external_tokens_matches_whole_words(run_directory):
    sentences = [["red"], ["tape"], [], ["He", "gave", "it", "up", "."], ["anti", "red", "tape/x"], ["red", "tape"]]
    sentence_matches = idiomine.load(run_directory).find_in_sentences(sentences)
    assert [[match.words for match in matches] for matches in sentence_matches] == [[], [], [], [(1, 3)], [], [(0, 1)]]


def test_find_all_after_unpickling_returns_row_indices(run_directory):
    lexicon = pickle.loads(pickle.dumps(idiomine.load(run_directory)))
    table = lexicon.find_all(["none", None, "red tape and red tape"])
    assert table.select("row", "start", "compositionality").rows() == [(2, 0, 0.01), (2, 13, 0.01)]


@given(st.lists(st.lists(st.sampled_from(["red", "tape", "é", ".", "\n", "gave", "it", "up", "Mr."])).map(" ".join)))
def test_find_all_across_batches_equals_find_on_each_text(run_directory, texts):
    lexicon = idiomine.load(run_directory)
    expected = [
        (row, *match._replace(words=list(map(list, match.words))))
        for row, text in enumerate(texts)
        for match in lexicon.find(text)
    ]
    with mock.patch("idiomine.lexicon.lexicon._CHARACTER_BATCH_SIZE", 40):
        assert lexicon.find_all(texts).rows() == expected


def test_matcher_after_unpickling_has_same_entries_and_matches(run_directory):
    matcher = idiomine.load(run_directory)._get_matcher()
    copy = pickle.loads(pickle.dumps(matcher))
    assert copy.find("She gave it up.") == matcher.find("She gave it up.") != []
    assert copy.labeler.entry_table.equals(matcher.labeler.entry_table)
