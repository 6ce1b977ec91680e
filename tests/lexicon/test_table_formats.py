"""Lexicons from workbooks, nested JSON, unquoted TSV and marks files."""

import json
import math

import pandas as pd
import polars as pl
import pytest

import idiomine
from idiomine.errors import IdiomineError
from idiomine.io.table_writer import TABLE_FORMATS
from idiomine.lexicon.files import read_phrases

TEXT = "Red tape, by far. He kicked the bucket at large, and gave it up for olive oil."


def find_expressions(source):
    return [match.expression for match in idiomine.load(source).find(TEXT)]


@pytest.mark.parametrize(
    "sheets",
    [
        [[], [None, "# mine"], [None, "red tape"], [], [None, " by far "]],
        [["My idioms"], [], ["Compositionality", " Expression"], [0.1, "red tape"], ["0,2", "by far"]],
        {"A": [["expression"], ["red tape"]], "Notes": [["at large"]], "B": [["n", "expression"], [1, "by far"]]},
    ],
    ids=range(3),
)
def test_load_workbook_any_layout_gives_same_entries(workbook_factory, sheets):
    path = workbook_factory(sheets)
    assert find_expressions(path) == read_phrases(path, "utf-8") == ["red tape", "by far"]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["expression", "count"], [], ["red tape", "many"]], "sheet 'Sheet1', row 3: count is 'many'"),
        ([["red tape", "bureaucracy"]], "row 1.*needs a header row"),
        ([], "is empty"),
    ],
)
def test_load_malformed_workbook_reports_sheet_and_row(workbook_factory, rows, message):
    with pytest.raises(IdiomineError, match=message):
        idiomine.load(workbook_factory(rows))


@pytest.mark.parametrize("name", ["a.xlsx", "a.xlsx.gz", "a.parquet.gz"])
def test_export_workbook_on_several_sheets_finds_what_source_finds(run_directory, tmp_path, monkeypatch, name):
    monkeypatch.setattr("idiomine.io.workbook_writer._MAX_SHEET_ROWS", 4)
    source = idiomine.load(run_directory)
    source.export(tmp_path / name, all=True)
    exported = idiomine.load(tmp_path / name)
    assert exported.find(TEXT) == source.find(TEXT) != []
    assert (exported.threshold, exported.full_table.height) == (source.threshold, source.full_table.height)


def test_export_workbook_overlong_variants_raises(tmp_path):
    lexicon = idiomine.load(pl.DataFrame({"expression": ["red tape"], "variants": [["red tapes"] * 4000]}))
    with pytest.raises(IdiomineError, match="variants .* exceeds"):
        lexicon.export(tmp_path / "a.xlsx")


def test_load_unquoted_tsv_keeps_rows_with_quotation_marks(file_factory):
    content = 'expression\tnote\nred tape\t"Never again\nby far\t\nat large\t15"\nolive oil\t"No," she said.\n'
    assert find_expressions(file_factory("a.tsv", content)) == ["red tape", "by far", "at large", "olive oil"]


@pytest.mark.parametrize("values", [[{"a": [1]}, None], [{}, {}], [[1, "a", {}], "b"], [[{"a": 1}], [{"a": 2}]]])
@pytest.mark.parametrize("is_array", [False, True])
def test_export_nested_json_field_is_written_in_every_format(file_factory, tmp_path, values, is_array):
    records = [{"expression": "red tape", "meta": values[0]}, {"expression": "by far", "meta": values[1]}]
    path = file_factory("a.json", json.dumps(records) if is_array else "\n".join(map(json.dumps, records)))
    for table_format in TABLE_FORMATS:
        idiomine.load(path).export(output := tmp_path / f"out.{table_format}")
        assert idiomine.load(output).table["expression"].to_list() == ["red tape", "by far"]


@pytest.mark.parametrize("depth", [65, 5000, 200_000])
@pytest.mark.parametrize("template", ["%s", "[%s]"])
def test_load_deeply_nested_json_raises(file_factory, depth, template):
    record = '{"expression": "red tape", "meta": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(IdiomineError, match="nested too deeply"):
        idiomine.load(file_factory("a.json", template % record))


def test_list_command_nested_field_is_printed_as_json(file_factory, cli):
    path = file_factory("a.jsonl", '{"expression": "red tape", "meta": {"tags": ["a"]}}')
    assert cli("list", path).stdout.splitlines()[1] == 'red tape\t\t\t"{""tags"":[""a""]}"'
    assert "--top must be" in cli("list", path, "--top", "9" * 20, ok=False).stderr


@pytest.mark.parametrize(
    ("name", "rows", "expected"),
    [
        ("marks.tsv", "red tape\tyes\nby far\tno\nat large\t\tcheck\nolive oil", ["red tape"]),
        ("marks.tsv", "at large\t\tcheck", []),
        ("copy.tsv", "red tape\taccept\nby far\tno\nat large\t\tcheck", ["red tape"]),
        ("mine.tsv", "red tape\t\tcheck\nby far", ["red tape", "by far"]),
        ("mine.tsv", "red tape\nby far\treject", ["red tape"]),
    ],
)
def test_load_marks_matches_only_accepted_rows_of_marks_file(file_factory, tmp_path, caplog, name, rows, expected):
    path = file_factory(name, f"expression\tmark\tnote\n{rows}\n")
    assert find_expressions(path) == expected
    assert ("have no mark" in caplog.text) == (name != "mine.tsv")
    idiomine.load(path).export(tmp_path / "out.csv")
    assert find_expressions(tmp_path / "out.csv") == expected


@pytest.mark.parametrize(
    "texts",
    [
        *(pd.Series([None, "red tape"], dtype=dtype) for dtype in (object, "string", "str", "category")),
        pl.Series([None, "red tape"]),
        [math.nan, "red tape"],
    ],
    ids=range(6),
)
def test_find_all_missing_value_counts_as_empty_text(texts):
    assert idiomine.load(["red tape"]).find_all(texts)["row"].to_list() == [1]


@pytest.mark.parametrize("texts", [pd.DataFrame({"red tape": ["a"]}), {"red tape": "a"}, [1.5]], ids=range(3))
def test_find_all_frame_mapping_or_number_raises(texts):
    with pytest.raises(IdiomineError, match="`texts`"):
        idiomine.load(["red tape"]).find_all(texts)
