import polars as pl
import pytest

from idiomine.errors import IdiomineError
from idiomine.lexicon.marks import is_rejected, normalize_marks, read_marks


@pytest.mark.parametrize(
    ("cell", "expected_mark", "expected_is_rejected"),
    [
        *((cell, "accept", False) for cell in ("accept", "Accepted", "YES", "y")),
        *((cell, "reject", True) for cell in ("reject", "Rejected", " no ", "N")),
        *((cell, None, False) for cell in (None, "", "noun", "not rejected")),
        ("Rejected by AB", None, True),
    ],
)
def test_mark_column_aliases_are_normalized(cell, expected_mark, expected_is_rejected):
    table = pl.DataFrame({"mark": [cell]}, {"mark": pl.String})
    result = table.select(normalize_marks(pl.col("mark")), is_rejected=is_rejected(pl.col("mark")))
    assert result.row(0) == (expected_mark, expected_is_rejected)


@pytest.mark.parametrize(
    ("text", "expected_rows"),
    [
        (" \n", []),
        ("expression\tmark\nred  tape\tno\nred tape\treject\n", [("red tape", "reject", None)]),
        ("\ufeffNote;Expression;Mark;;\r\n'=1;red tape;;AB\r\n", [("red tape", None, "=1", "AB")]),
    ],
)
def test_read_marks_valid_file_returns_one_row_per_expression(tmp_path, text, expected_rows):
    (tmp_path / "marks.tsv").write_bytes(text.encode())
    assert read_marks(tmp_path / "marks.tsv").rows() == expected_rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"expression\tmark\nred tape\tperhaps\n", "line 2: mark is 'perhaps'"),
        (b"expression\tmark\n\taccept\n", "line 2: expression is empty"),
        (b"expression\tnote\nred tape\tx\n", "no header row"),
        (b"expression\tmark\nred tape\taccept\nred tape\treject\n", "line 3.*conflicts"),
        (b"expression\tmark\ncaf\xe9 noir\taccept\n", "not UTF-8"),
    ],
)
def test_read_marks_invalid_file_raises(tmp_path, content, message):
    (tmp_path / "marks.tsv").write_bytes(content)
    with pytest.raises(IdiomineError, match=message):
        read_marks(tmp_path / "marks.tsv")
