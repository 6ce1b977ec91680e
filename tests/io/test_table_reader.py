import subprocess
import sys

import polars as pl
import pytest

from idiomine.errors import IdiomineError
from idiomine.io.table_reader import LINE_COLUMN, Header, detect_separator, find_header, parse_sheet

FIELD_SIZE_LIMIT_SCRIPT = """
import csv, pathlib
csv.field_size_limit(1000)
import idiomine
from idiomine.io.table_reader import find_header, parse_sheet

cell = "red tape " * 20_000 + "again"
text = f'"{cell}"\\nid,text\\n1,"{cell}"\\n'
assert parse_sheet(text, "a.csv", find_header(text, ["text"])).table["text"].to_list() == [cell]
pathlib.Path("a.csv").write_text(text)
idiomine.extract("a.csv", "a.txt")
assert pathlib.Path("a.txt").read_text() == cell + "\\n"
assert csv.field_size_limit() == 1000
"""


def parse_table(text, **options):
    return parse_sheet(text, "a.csv", find_header(text, ["expression"]), **options)


def test_csv_readers_long_cell_is_read_without_changing_field_size_limit(tmp_path):
    subprocess.run([sys.executable, "-c", FIELD_SIZE_LIMIT_SCRIPT], cwd=tmp_path, check=True)


@pytest.mark.parametrize("separator", ["\t", ";", ",", "|"])
def test_find_header_below_title_returns_line_separator_and_names(separator):
    text = f"\ufeffMy list\n\nExpression{separator} Per Million \nred tape{separator}1\n"
    assert find_header(text, ["expression"]) == Header(3, separator, ["expression", "per_million"])
    assert find_header(text, ["rating"]) is None


def test_detect_separator_requires_majority_of_lines():
    assert detect_separator("red tape;0,5\nby far;1\n") == ";"
    assert detect_separator("red tape\nby far\nwell, well\n") is None


def test_parse_sheet_quoted_empty_and_repeated_header_rows_keep_line_numbers():
    sheet = parse_table('expression,note\n"red tape","a,\nb"\n,\nExpression,Note\n by far \n')
    assert sheet.table.rows() == [("red tape", "a,\nb", 2), ("by far", None, 6)]
    assert sheet.table.columns == ["expression", "note", LINE_COLUMN]


def test_parse_sheet_ragged_and_unquoted_accepts_extra_cells_and_quotation_marks():
    sheet = parse_table('expression,note\n"red tape,a,b\n', ragged=True, quoted=False)
    assert sheet.table.rows() == [('"red tape', "a", 2)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("expression,a,A\n", "line 1: two columns are named a"),
        ("expression,a\nred tape,1,\nby far,1,2\n", "line 3: the row has more cells than the 2 columns"),
        ('expression,a\nred tape,1\n"by far,1\nat large,2\n', "line 3: a quoted cell does not end"),
    ],
)
def test_parse_sheet_malformed_table_raises_with_line_number(text, message):
    with pytest.raises(IdiomineError, match=f"a.csv, {message}"):
        parse_table(text)


def test_sheet_localized_numbers_are_parsed():
    sheet = parse_table("expression;score;count;id;size\na;0,25;1.200;01;1,5\nb;−50 %;3,0;2;2\nc;NA;;3;\n")
    assert sheet.parse_floats("score").to_list() == [0.25, -0.5, None]
    assert sheet.parse_integers("count").to_list() == [1200, 3, None]
    assert [sheet.infer_column_type(column).dtype for column in ("id", "size")] == [pl.String, pl.Float64]
    with pytest.raises(IdiomineError, match="a.csv, line 2: size is '1,5'. It must be an integer"):
        sheet.parse_integers("size")
    with pytest.raises(IdiomineError, match="line 2: expression is 'a'. It must be a number"):
        sheet.parse_floats("expression")
