import json

import pytest

import idiomine


@pytest.mark.parametrize("padding", ["", " word" * 300], ids=["short", "interned"])
@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        ("eau de vie", "Il boit de l'eau de vie.", ["eau de vie"]),
        ("de l'eau", "Il boit de l’eau.", ["de l’eau"]),
        ("red tape", "The red tape's cost, the RED TAPE’S cost", ["red tape", "RED TAPE"]),
        ("red tape", "The red's tape", []),
        ("devil's advocate", "The devil’s advocate's job, the devil advocate", ["devil’s advocate"]),
        ("at the baker's", "at the baker's, at the baker", ["at the baker's"]),
        ("so let", "So let's go", []),
        ("five o'clock", "at five o’clock", ["five o’clock"]),
        ("red tape", "_red tape_, red _tape_, red_tape, red _ tape", ["red tape", "red _tape"]),
        ("red tape", "red tape¹, red† tape, ²red tape, red\n_tape_", ["red tape", "red† tape", "red tape"]),
        ("red tape", "@red tape, red tape.com, red tape@example.org", []),
        ("auf großem Fuß", "AUF GROSSEM FUSS", ["AUF GROSSEM FUSS"]),
        ("φως φανάρι", "ΦΩΣ ΦΑΝΑΡΙ", ["ΦΩΣ ΦΑΝΑΡΙ"]),
    ],
)
def test_find_word_with_attached_characters_gives_expected_matches(entry, text, expected, padding):
    assert [match.text for match in idiomine.load([entry]).find(text + padding)] == expected


@pytest.mark.parametrize(
    ("lang", "entry", "text", "expected"),
    [
        ("nl", "rode auto", "rode auto's", []),
        ("ca", "ara porta", "Ara porta'l", ["Ara porta"]),
        ("tr", "eski İstanbul", "ESKİ İSTANBUL'DA", ["ESKİ İSTANBUL"]),
    ],
)
def test_find_suffix_follows_language(lang, entry, text, expected):
    assert [match.text for match in idiomine.load([entry], lang=lang).find(text)] == expected


@pytest.mark.parametrize(
    ("entry", "words", "expected"),
    [
        ("eau de vie", ["l'eau", "de", "vie"], (0, 1, 2)),
        ("de l'eau", ["de", "l'", "eau"], (0, 1, 2)),
        ("red tape", ["the", "red", "tape's"], (1, 2)),
    ],
)
def test_find_in_words_clitics_of_any_tokenizer_match(entry, words, expected):
    assert [match.words for match in idiomine.load([entry]).find_in_words(words)] == [expected]


def test_tag_clitics_and_print_marks_match_and_join_reversibly(cli, tmp_path):
    (tmp_path / "list.txt").write_text("- red tape\neau de vie\n", "utf-8")
    (tmp_path / "text.txt").write_text(text := "The _red_ tape's l'eau de vie¹.\n", "utf-8")
    arguments = "tag", tmp_path / "text.txt", "--lexicon", tmp_path / "list.txt", "--format"
    matches = map(json.loads, cli(*arguments, "jsonl").stdout.splitlines())
    assert [match["text"] for match in matches] == ["red_ tape", "eau de vie"]
    (tmp_path / "joined.txt").write_text(cli(*arguments, "joined").stdout, "utf-8")
    assert cli("unjoin", tmp_path / "joined.txt").stdout == text


def test_find_german_capitals_match_by_lemma():
    lexicon = idiomine.load(["breite Straßen", "auf großem Fuß"], lemmas=True, lang="de")
    assert len(lexicon.find("BREITE STRASSEN, AUF GROSSEM FUSS")) == 2
