import gzip
import json

import openpyxl
import polars as pl
import pytest

import idiomine
from idiomine.matching.writers import tables

LEXICON = {"red tape": 0.1, "cold feet": 0.2, "hot air": 0.3}
TEXT = "=Hot air rises. He got cold feet.\nCold feet and red tape again!\n"
SUMMARY = [
    ("cold feet", 2, 0.2, "He got cold feet.", "line 1"),
    ("red tape", 1, 0.1, "Cold feet and red tape again!", "line 2"),
    ("hot air", 1, 0.3, "=Hot air rises.", "line 1"),
]


@pytest.fixture
def text_path(file_factory):
    return file_factory("text.txt", TEXT)


@pytest.fixture
def lexicon_path(file_factory):
    rows = "".join(f"{expression},{score}\n" for expression, score in LEXICON.items())
    return file_factory("list.csv", f"expression,compositionality\n{rows}")


def test_tag_to_each_suffix_writes_its_format(text_path, tmp_path):
    table = idiomine.tag(text_path, lexicon=LEXICON)
    for name in ("m.parquet", "m.CSV", "m.tsv.gz", "m.xlsx", "m.jsonl.gz", "m.out", "m.html.gz"):
        assert idiomine.tag(text_path, tmp_path / name, lexicon=LEXICON) is None
    assert pl.read_parquet(tmp_path / "m.parquet").equals(table)
    for name, separator in (("m.CSV", ","), ("m.tsv.gz", "\t")):
        rows = pl.read_csv((tmp_path / name).read_bytes(), separator=separator)
        assert rows.drop("words")[1:].rows() == table.drop("words")[1:].rows()
        assert (rows["words"][0], rows["sentence"][0]) == ("1-4 5-8", "'=Hot air rises.")
    cell = openpyxl.load_workbook(tmp_path / "m.xlsx").active["L2"]
    assert (cell.value, cell.data_type) == ("=Hot air rises.", "s")
    json_lines = (tmp_path / "m.out").read_bytes()
    assert gzip.decompress((tmp_path / "m.jsonl.gz").read_bytes()) == json_lines
    assert [list(json.loads(line).items()) for line in json_lines.splitlines()] == [
        list(row.items()) for row in table.drop("file").to_dicts()
    ]
    assert gzip.decompress((tmp_path / "m.html.gz").read_bytes()).startswith(b"<!DOCTYPE html>")


@pytest.mark.parametrize("summary", [False, True])
def test_tag_without_matches_keeps_the_columns(text_path, file_factory, tmp_path, summary):
    schema = idiomine.tag(text_path, lexicon=LEXICON, summary=summary).schema
    for path in (text_path, file_factory("empty.txt", "")):
        assert idiomine.tag(path, lexicon=["no match"], summary=summary).equals(schema.to_frame())
        idiomine.tag(path, tmp_path / "m.csv", lexicon=["no match"], summary=summary)
        assert (tmp_path / "m.csv").read_text() == ",".join(schema) + "\n"


def test_summary_of_many_files_sums_counts_and_keeps_first_example(text_path, file_factory, monkeypatch):
    monkeypatch.setattr(tables, "_MAX_PENDING_TABLES", 2)
    paths = [text_path, *(file_factory(f"{number}.txt", "Red tape, cold feet, hot air.") for number in range(5))]
    assert idiomine.tag(paths, lexicon=LEXICON, summary=True).rows() == [
        (expression, count + 5, score, None, None, *details, str(text_path))
        for expression, count, score, *details in SUMMARY
    ]


def test_tag_on_texts_returns_their_matches():
    table = idiomine.tag(iter(["No match here.", "He got cold feet."]), lexicon=LEXICON)
    assert table["sentence"].to_list() == ["He got cold feet."]


def test_tag_command_with_summary_writes_tsv_or_aligned_columns(cli, terminal_cli, lexicon_path):
    header, first_row, *_ = cli("tag", "-l", lexicon_path, "--summary", stdin=TEXT).stdout.splitlines()
    assert header == "expression\tcount\tcompositionality\tcategory\tprobability\texample\tlocation\tfile"
    assert first_row == "cold feet\t2\t0.2\t\t\tHe got cold feet.\tline 1\tstandard input"
    output = terminal_cli("tag", "-l", lexicon_path, "--summary", stdin=TEXT)
    assert "cold feet 2 0.200 He got cold feet. line 1 red tape" in " ".join(output.split())


def test_tag_command_with_text_column_searches_that_column(cli, lexicon_path):
    arguments = ["tag", "-l", lexicon_path, "--text-column", "note", "--format", "csv"]
    output = cli(*arguments, stdin="note,text\nhot air,red tape\n").stdout
    assert pl.read_csv(output.encode())["expression"].to_list() == ["hot air"]


def test_joined_files_without_final_line_end_stay_on_separate_lines(file_factory, tmp_path):
    paths = [file_factory("a.txt", "red tape"), file_factory("b.txt", "hot air")]
    idiomine.tag(paths, tmp_path / "joined.txt", lexicon=LEXICON, format="joined")
    assert (tmp_path / "joined.txt").read_text() == "red_tape\nhot_air"
