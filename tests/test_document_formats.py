"""One story in every document format gives the same matches, each with its true location."""

import json
import re
import runpy
from pathlib import Path
from types import SimpleNamespace

import openpyxl
import pypdfium2
import pytest

import idiomine

WRITERS = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[1] / "benchmarks" / "document_writers.py")))
STORY = {
    "The Permit": [
        "Marta had run the ferry for eleven years, and in all that time nobody had asked her for a permit. Then a new "
        "inspector arrived with a case full of forms and more red tape than the island had ever seen. She could barely "
        "make ends meet as it was, and the fee would cost her an arm and a leg.",
        "Her brother told her to keep an eye on the inspector and to say nothing. He had always been one to beat "
        "around the bush, so she was not surprised when he got cold feet on the morning of the hearing and stayed in "
        "bed with what he called a fever.",
        "The hall was cold and the chairs were hard. To break the ice she offered everyone a piece of the cake that "
        "she had baked at midnight, and the clerk was so pleased that he soon spilled the beans about the missing "
        "stamp and the drawer in which it lay. The drawer was red",
    ],
    "Tape and String": [
        "Out of the blue a storm came up on the day of the decision, and the inspector had no other way to get home. "
        "Marta did not bat an eye. She started the engine, handed him a bucket, and told him that they were now in the "
        "same boat whether he liked it or not.",
        "He was under the weather for the whole crossing, but at the far pier he signed the paper on his knee and "
        "said that they should call it a day. She agreed, since the red tape had been cut at last, and she never "
        "heard from his office again.",
    ],
}
EXPECTED = [
    *["red tape", "make ends meet", "an arm and a leg", "keep an eye on", "beat around the bush", "cold feet"],
    *["break the ice", "spill the beans", "out of the blue", "bat an eye", "in the same boat", "under the weather"],
    *["call it a day", "red tape"],
]
FIRST_CHAPTER_MATCH_COUNT = 8
PDF_PAGE_SIZE = (90, 62)  # so small that sentences run over page ends


@pytest.fixture
def tag_story(tmp_path):
    def write_and_tag(name):
        if name == "book.pdf":
            WRITERS.write_pdf(STORY, tmp_path / name, PDF_PAGE_SIZE)
        else:
            WRITERS.WRITERS[name](STORY, tmp_path / name)
        return tmp_path / name, idiomine.tag(tmp_path / name, lexicon=EXPECTED, lemmas=True)

    return write_and_tag


@pytest.mark.parametrize("name", WRITERS.WRITERS)
def test_tag_finds_the_same_matches_and_sentences_in_every_format(tag_story, name):
    matches = tag_story(name)[1]
    assert matches["expression"].to_list() == EXPECTED
    sentences = [item for text in WRITERS.list_paragraphs(STORY) for item in re.split(r"(?<=\.) ", text)]
    assert set(matches["sentence"]) <= set(sentences)


@pytest.mark.parametrize("name", ["book.txt", "wrapped.txt"])
def test_plain_text_offsets_refer_to_the_file(cli, tag_story, tmp_path, name):
    lines = (path := tag_story(name)[0]).read_text().split("\n")
    (tmp_path / "list.txt").write_text("\n".join(EXPECTED))
    output = cli("tag", path, "--lexicon", tmp_path / "list.txt", "--lemmas").stdout
    matches = [json.loads(line) for line in output.splitlines()]
    assert len(matches) == len(EXPECTED)
    for match in matches:
        assert "\n".join(lines[match["line"] - 1 :])[match["start"] : match["end"]] == match["text"]
        assert match["location"] == f"line {match['line']}"


@pytest.mark.parametrize("name", ["book.docx", "book.odt", "book.epub", "book.html", "book.md", "book.xml"])
def test_location_names_the_chapter(tag_story, name):
    first_title, second_title = STORY
    for index, location in enumerate(tag_story(name)[1]["location"]):
        assert (first_title if index < FIRST_CHAPTER_MATCH_COUNT else second_title) in location


def test_pdf_location_is_the_page_of_the_first_word(tag_story):
    path, matches = tag_story("book.pdf")
    with pypdfium2.PdfDocument(path) as document:
        page_words = [page.get_textpage().get_text_range().split() for page in document]
    body_words = [(word, number) for number, words in enumerate(page_words, 1) for word in words[3:-1]]
    body = " ".join(word for word, _ in body_words)
    position, page_crossing_count = 0, 0
    for text, location in matches.select("text", "location").iter_rows():
        position = body.index(text, position + 1)
        first_word = body.count(" ", 0, position)
        assert location == f"page {body_words[first_word][1]}"
        page_crossing_count += body_words[first_word][1] != body_words[first_word + text.count(" ")][1]
    assert page_crossing_count > 0


def test_subtitle_location_is_the_start_of_the_cue(tag_story):
    cues = WRITERS.list_cues(STORY)
    time_codes = list(map(WRITERS.format_time_code, WRITERS.list_cue_starts(STORY)))
    for text, location in tag_story("book.srt")[1].select("text", "location").iter_rows():
        index = time_codes.index(location)
        assert " ".join(" ".join(cues[index:]).split()).index(text) < len(cues[index])


def test_workbook_location_is_the_cell(tag_story):
    path, matches = tag_story("book.xlsx")
    workbook = openpyxl.load_workbook(path)
    for sentence, location in matches.select("sentence", "location").iter_rows():
        sheet_name, cell = location.split("!")
        assert sentence in workbook[sheet_name][cell].value


def test_archive_match_names_the_member_and_line(tag_story):
    path, matches = tag_story("book.zip")
    assert matches.select("file", "location").row(0) == (f"{path}/book/0000.txt", "line 2")
    assert matches.select("file", "location").row(-1) == (f"{path}/book/0001.txt", "line 3")
