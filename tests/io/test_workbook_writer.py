import math
import random

import openpyxl
import polars as pl

from idiomine.io.table_writer import write_table
from idiomine.io.workbook_reader import read_worksheets


def test_write_xlsx_cells_keep_their_types(tmp_path):
    texts = ["=1+1", "{=A1}", "https://example.com", "007", "1e3", "TRUE", "<r>a</r>", "'tis", "#N/A"]
    write_table(pl.DataFrame({"=text": texts, "count": 3, "score": 0.25, "is_new": True}), output=tmp_path / "a.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "a.xlsx").active
    assert list(sheet.values) == [("=text", "count", "score", "is_new"), *((text, 3, 0.25, True) for text in texts)]
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in sheet["A"])
    assert (sheet.freeze_panes, sheet.auto_filter.ref, sheet["A1"].font.b) == ("A2", "A1:D10", True)
    assert sheet.column_dimensions["A"].width > len("https://example.com")


def test_write_xlsx_unrepresentable_numbers_become_text(tmp_path):
    write_table(pl.DataFrame({"id": [2**60, 1], "score": [math.inf, None]}), output=tmp_path / "a.xlsx")
    assert list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1:] == [(str(2**60), "inf"), (1, None)]


def test_write_xlsx_random_text_round_trips(tmp_path):
    rng, alphabet = random.Random(0), [*"\0\x01\x1b\r\n\t <>&\"'=é😀\x9b", "_x0041_", "_x000D_"]
    texts = [f"a{''.join(rng.choices(alphabet, k=8))}z" for _ in range(200)]
    write_table(pl.DataFrame({"text": texts}), output=tmp_path / "a.xlsx")
    assert read_worksheets(tmp_path / "a.xlsx")[0].cells["A"].to_list() == ["text", *texts]


def test_write_xlsx_overlong_cell_is_truncated_visibly(tmp_path, caplog):
    write_table(pl.DataFrame({"text": ["a" * 32_767, "a" + "😀" * 20_000]}), output=tmp_path / "a.xlsx")
    cells = read_worksheets(tmp_path / "a.xlsx")[0].cells["A"].to_list()
    assert cells[1:] == ["a" * 32_767, "a" + "😀" * 16_382 + "…"]
    assert "1 longer cell" in caplog.text


def test_write_xlsx_rows_beyond_limit_continue_on_next_sheet(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("idiomine.io.workbook_writer._MAX_SHEET_ROWS", 3)
    write_table(pl.DataFrame({"id": range(4)}), output=tmp_path / "a.xlsx")
    sheets = [[row[0] for row in sheet.values] for sheet in openpyxl.load_workbook(tmp_path / "a.xlsx")]
    assert sheets == [["id", 0, 1], ["id", 2, 3]]
    assert "fill 2" in caplog.text
