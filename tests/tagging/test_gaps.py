import json

import pytest
from lxml import html

import idiomine

TEXT = "They took the red tape into account, and gave it up in New York.\n"


@pytest.fixture
def tag_text(pattern_run, file_factory, tmp_path):
    def write_output(format, **options):
        idiomine.tag(file_factory("text.txt", TEXT), tmp_path / "output", lexicon=pattern_run, format=format, **options)
        return (tmp_path / "output").read_text("utf-8")

    return write_output


def test_tag_json_lines_and_table_equal_find(tag_text, pattern_run, tmp_path):
    matches = idiomine.load(pattern_run).find(TEXT)
    expected = [match._asdict() | {"words": list(map(list, match.words))} for match in matches]
    records = map(json.loads, tag_text("jsonl").splitlines())
    assert [{name: record[name] for name in idiomine.Match._fields} for record in records] == expected
    assert (
        idiomine.tag(tmp_path / "text.txt", lexicon=pattern_run).select(idiomine.Match._fields).to_dicts() == expected
    )
    assert [match.category for match in matches] == ["verb-idiom", "nominal", "verb-particle"]


def test_tag_joined_leaves_long_gap_and_is_reversible(tag_text, tmp_path):
    assert tag_text("joined") == "They took the red_tape into_account, and gave_it_up in New York.\n"
    idiomine.unjoin(tmp_path / "output", tmp_path / "restored.txt")
    assert (tmp_path / "restored.txt").read_text() == TEXT


def test_tag_highlight_annotates_last_segment(tag_text, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    assert tag_text("highlight") == (
        "They [took] the [red tape](nominal 0.01) [into account](verb-idiom 0.10), "
        "and [gave it up](verb-particle 0.20) in New York.\n"
    )


def test_tag_cupt_has_parseme_categories(tag_text):
    cells = [line.split("\t")[10] for line in tag_text("cupt").splitlines() if "\t" in line]
    assert " ".join(cells) == "* 1:VID * 2:NID 2 1 1 * * 3:VPC.full * 3 * * * *"


def test_tag_report_marks_segments_and_lists_categories(tag_text):
    page = html.fromstring(tag_text("html"))
    marks = [(mark.text_content(), mark.get("class")) for mark in page.xpath("//article//mark")]
    assert marks == [
        *[("took", "verb-idiom"), ("red tape", "nominal")],
        *[("into account", "verb-idiom"), ("gave it up", "verb-particle")],
    ]
    assert page.xpath("//ul[@class='categories']//mark/text()") == ["verb-particle", "verb-idiom", "nominal"]
    assert len(set(ids := page.xpath("//@id"))) == len(ids)


def test_tag_command_with_several_categories_before_input_selects_them(cli, pattern_run, file_factory):
    arguments = "tag", "-l", pattern_run, "--summary", "--category", "name", "light-verb,nominal"
    header, *rows = (line.split("\t") for line in cli(*arguments, file_factory("a.txt", TEXT)).stdout.splitlines())
    assert header[:5] == ["expression", "count", "compositionality", "category", "probability"]
    assert [row[:5] for row in rows] == [["red tape", "1", "0.01", "nominal", ""], ["New York", "1", "0.7", "name", ""]]


@pytest.mark.parametrize("options", [{"category": "verbs"}, {"min_probability": 1.5}, {"min_probability": "high"}])
def test_tag_with_invalid_option_raises_error_that_names_it(tag_text, options):
    with pytest.raises(idiomine.IdiomineError, match=next(iter(options))):
        tag_text("jsonl", **options)
