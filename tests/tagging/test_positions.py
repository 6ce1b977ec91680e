import json
import random
import textwrap

import polars as pl
import pytest

import idiomine
from idiomine.matching.writers.positions import MAX_SENTENCE_BYTES
from idiomine.readers import plain

LEXICON = ["red tape", "make ends meet", "café society"]
WORDS = ["the", "clerks", "naïve", "said", "that", "under_score", "back\\slash", "😀", "wrote", "slowly", *LEXICON]


def generate_paragraphs(seed):
    rng = random.Random(seed)
    sentences = [f"Then {' '.join(rng.choices(WORDS, k=rng.randint(3, 15)))} again." for _ in range(120)]
    return [" ".join(sentences[start : start + 6]) for start in range(0, len(sentences), 6)], sentences


def assert_offsets_refer_to(text, matches):
    lines = text.split("\n")
    for match in matches:
        remainder = "\n".join(lines[match["line"] - 1 :])
        assert match["start"] < len(lines[match["line"] - 1])
        assert remainder[match["start"] : match["end"]] == match["text"]
        assert [remainder[start:end] for start, end in match["words"]] == match["expression"].split()


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(plain, "BLOCK_BYTES", 700)
    monkeypatch.setattr(plain, "BOUNDARY_SEARCH_BYTES", 1200)


@pytest.mark.parametrize("width", [40, 70, None])
def test_tag_on_plain_text_in_small_blocks_gives_true_positions(small_blocks, file_factory, tmp_path, width):
    paragraphs, sentences = generate_paragraphs(width)
    if width:
        text = "\n \n" + "\n\n\n".join(textwrap.fill(item, width, subsequent_indent="  ") for item in paragraphs)
    else:
        text = " ".join(paragraphs)  # one line, longer than a block
    path, layout = file_factory("story.txt", text), "wrapped" if width else "auto"
    matches = idiomine.tag(path, lexicon=LEXICON, layout=layout).to_dicts()
    lexicon = idiomine.load(LEXICON)
    expected = [(match.expression, sentence) for sentence in sentences for match in lexicon.find(sentence)]
    assert [(match["expression"], match["sentence"]) for match in matches] == expected
    assert all(match["location"] == f"line {match['line']}" for match in matches)
    assert_offsets_refer_to(text, matches)

    idiomine.tag([path, path], tmp_path / "matches.jsonl", lexicon=LEXICON, layout=layout)
    assert list(map(json.loads, (tmp_path / "matches.jsonl").read_text().splitlines()))[: len(matches)] == matches
    idiomine.tag(path, tmp_path / "joined.txt", lexicon=LEXICON, layout=layout, format="joined")
    idiomine.unjoin(tmp_path / "joined.txt", tmp_path / "restored.txt")
    assert (tmp_path / "restored.txt").read_text() == text
    idiomine.tag(path, tmp_path / "story.cupt", lexicon=LEXICON, layout=layout)
    sentence_ids = [line for line in (tmp_path / "story.cupt").read_text().splitlines() if "source_sent_id" in line]
    assert len(set(sentence_ids)) == len(sentences)


def test_tag_command_on_hyphenated_match_reproduces_the_file(cli, file_factory, monkeypatch):
    text = "They always try to make ends\n   meet, as high café so\u00ad\nciety does.\n"
    arguments = ["tag", "-l", file_factory("list.txt", "\n".join(LEXICON)), "--layout", "wrapped", "--format"]
    joined = cli(*arguments, "joined", stdin=text).stdout
    assert joined == "They always try to make_ends\\x0a___meet, as high café_so\u00ad\\x0aciety does.\n"
    assert cli("unjoin", stdin=joined).stdout == text
    monkeypatch.setenv("NO_COLOR", "1")
    highlighted = cli(*arguments, "highlight", stdin=text).stdout
    assert highlighted == "They always try to [make ends\n   meet], as high [café so\u00ad\nciety] does.\n"


@pytest.mark.parametrize(
    ("name", "content", "options", "expected"),
    [
        ("a.jsonl", '{"text": "Forms.\\nRed tape is slow.", "topic": "red tape"}', {}, "Red tape is slow."),
        ("a.html", '<p class="café society">Forms.</p><p><em>red</em> tape</p>', {}, "red tape"),
        ("a.csv", "note,text\nForms.,red tape\nCut red tape.,none\n", {"text_column": "note"}, "Cut red tape."),
        ("a.srt", "1\n00:00:01,000 --> 00:00:02,000\nWe make ends\nmeet.\n", {}, "We make ends meet."),
    ],
)
def test_tag_on_document_refers_to_extracted_text(file_factory, tmp_path, name, content, options, expected):
    path = file_factory(name, content)
    [match] = idiomine.tag(path, lexicon=LEXICON, **options).with_columns(pl.col("text").str.to_lowercase()).to_dicts()
    assert match["sentence"] == expected
    assert match["location"]
    idiomine.extract(path, tmp_path / "extracted.txt", **options)
    assert_offsets_refer_to((tmp_path / "extracted.txt").read_text().lower(), [match])
    idiomine.tag(path, tmp_path / "joined.txt", lexicon=["no match"], format="joined", **options)
    assert (tmp_path / "joined.txt").read_text() == (tmp_path / "extracted.txt").read_text()


def test_tag_on_long_sentence_cuts_it_around_each_match(file_factory, tmp_path):
    filler = " word" * 500
    path = file_factory("long.txt", f"Short. Red tape{filler} red tape{filler} red tape. Short.")
    sentences = idiomine.tag(path, lexicon=LEXICON)["sentence"].to_list()
    context = " word" * 40
    assert sentences == [f"Red tape{context} …", f"…{context} red tape{context} …", f"…{context} red tape."]
    assert all(len(sentence) < MAX_SENTENCE_BYTES for sentence in sentences)
    idiomine.tag(path, tmp_path / "matches.jsonl", lexicon=LEXICON)
    assert pl.read_ndjson(tmp_path / "matches.jsonl")["sentence"].to_list() == sentences


def test_tag_on_match_longer_than_the_json_buffer_writes_it(file_factory, tmp_path):
    text = f"red{' ' * 200_000}tape"
    idiomine.tag(file_factory("wide.txt", text), tmp_path / "matches.jsonl", lexicon=LEXICON)
    assert json.loads((tmp_path / "matches.jsonl").read_text())["text"] == text
