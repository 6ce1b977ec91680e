import pytest

from idiomine.errors import IdiomineError

FIRST, SECOND = "We cut the red tape.", "He got cold feet and left."


@pytest.mark.parametrize(
    ("sheets", "expected_locations"),
    [
        ([["id", " Text"], [1, FIRST], [2, SECOND]], ["Sheet1!B2", "Sheet1!B3"]),
        ([["Text"], [], [None, "id", "text"], [None, 1, FIRST], [], [None, 2, SECOND]], ["Sheet1!C4", "Sheet1!C6"]),
        ([[FIRST], [SECOND]], ["Sheet1!A1", "Sheet1!A2"]),
        ([["Ann Lee", FIRST, 1], ["Bo", SECOND, 2]], ["Sheet1!B1", "Sheet1!B2"]),
        ([["Class 4b"], ["Student", "Written answer"], ["Ann Lee", FIRST], ["Bo", SECOND]], ["Sheet1!B3", "Sheet1!B4"]),
        (
            {"Ann's week": [["text"], [FIRST]], "Grades": [["Ann", 1], ["Bo", 2]], "Empty": [], "B": [[None, SECOND]]},
            ["'Ann''s week'!A2", "B!B1"],
        ),
    ],
    ids=range(6),
)
def test_read_xlsx_any_layout_gives_rows_with_cell_references(
    workbook_factory, block_reader, sheets, expected_locations
):
    [block] = block_reader(workbook_factory(sheets))
    assert (block.text.decode(), block.locations.values) == (f"{FIRST}\n\n{SECOND}", expected_locations)


def test_read_xlsx_heading_named_like_text_column_keeps_earlier_rows(workbook_factory, text_reader):
    assert text_reader(workbook_factory([[FIRST], [FIRST], ["Content"], [SECOND]])).startswith(FIRST)


def test_read_xlsx_two_prose_columns_require_text_column(workbook_factory, text_reader):
    path = workbook_factory([["Question", "Answer"], [FIRST, SECOND]])
    with pytest.raises(IdiomineError, match=r"sheet 'Sheet1' has text in the columns A \('Question'\), B"):
        text_reader(path)
    assert text_reader(path, text_column="answer") == text_reader(path, text_column="B") == SECOND
    with pytest.raises(IdiomineError, match="no column or field named 'reply'"):
        text_reader(path, text_column="reply")


def test_extract_command_workbook_prints_text_and_names_column(workbook_factory, cli):
    result = cli("extract", workbook_factory([["Name", "Essay"], ["Ann", FIRST]]))
    assert result.stdout == f"{FIRST}\n"
    assert "column B ('Essay')" in result.stderr
