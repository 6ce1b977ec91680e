"""XLSX output in constant memory. A string is always a text cell, never a formula, a link or a number."""

import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

import polars as pl
from xlsxwriter import Workbook
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.worksheet import Worksheet

from idiomine.errors import IdiomineError
from idiomine.io.temporary import open_temporary_directory
from idiomine.runtime.progress import logger

MAX_CELL_LENGTH = 32_767  # in UTF-16 code units

_MAX_SHEET_ROWS = 1_048_576  # including the header
_MAX_SHEET_COLUMNS = 16_384
_MAX_EXACT_INTEGER = 10**15  # spreadsheets keep 15 significant digits
_TRUNCATION_MARKER = "…"
_WIDTH_SAMPLE_ROWS = 1000
_MAX_COLUMN_WIDTH = 80
_FILTER_BUTTON_WIDTH = 4


@contextmanager
def open_workbook_writer(file: IO[bytes], column_names: list[str]) -> Iterator[WorkbookWriter]:
    """Build a workbook in a temporary directory, and copy it to `file` if the block succeeds."""
    if len(column_names) > _MAX_SHEET_COLUMNS:
        raise IdiomineError(f"XLSX holds {_MAX_SHEET_COLUMNS:,} columns, got {len(column_names):,}. Set `format`.")
    with open_temporary_directory() as directory:
        path = Path(directory, "table.xlsx")
        workbook = Workbook(path, {"constant_memory": True, "tmpdir": directory, "use_zip64": True})
        try:
            yield (writer := WorkbookWriter(workbook, column_names))
            writer.close()
        except FileCreateError as error:
            raise error.args[0] from None  # the OSError that XlsxWriter wrapped
        finally:
            for sheet in workbook.worksheets():  # XlsxWriter closes these files only on success
                with suppress(OSError):
                    sheet.row_data_fh.close()
        with path.open("rb") as workbook_file:
            shutil.copyfileobj(workbook_file, file)


def exceeds_cell_length(text: str) -> bool:
    return len(text) > MAX_CELL_LENGTH // 2 and len(text.encode("utf-16-le")) > 2 * MAX_CELL_LENGTH


class WorkbookWriter:
    """Appends rows below a frozen header. When a sheet is full, the table continues on a new one."""

    def __init__(self, workbook: Workbook, column_names: list[str]) -> None:
        self._workbook = workbook
        self._column_names = column_names
        self._header_format = workbook.add_format({"bold": True})
        self._widths = [len(name) + _FILTER_BUTTON_WIDTH for name in column_names]
        self._row_count = self._truncated_cell_count = 0
        self._sheet = self._add_sheet()

    def write_rows(self, rows: pl.DataFrame) -> None:
        """Append a table without nested columns."""
        for row in rows.iter_rows():
            row_index = self._row_count % (_MAX_SHEET_ROWS - 1) + 1
            if self._row_count and row_index == 1:
                self._sheet = self._add_sheet()
            if self._row_count < _WIDTH_SAMPLE_ROWS:
                self._widths = [max(width, len(str(cell)) + 2) for width, cell in zip(self._widths, row, strict=True)]
            for column_index, value in enumerate(row):
                if value is not None:
                    self._write_cell(row_index, column_index, value)
            self._row_count += 1

    def close(self) -> None:
        sheets = self._workbook.worksheets()
        for sheet in sheets:
            for index, width in enumerate(self._widths):
                sheet.set_column(index, index, min(width, _MAX_COLUMN_WIDTH))
            if self._column_names:
                sheet.autofilter(0, 0, sheet.dim_rowmax, len(self._column_names) - 1)
        self._workbook.close()
        if len(sheets) > 1:
            logger.warning("the %s rows exceed one XLSX sheet, so they fill %d.", f"{self._row_count:,}", len(sheets))
        if self._truncated_cell_count:
            logger.warning(
                "an XLSX cell holds %s characters, so %d longer cell(s) end in %s. Another `format` keeps them whole.",
                f"{MAX_CELL_LENGTH:,}",
                self._truncated_cell_count,
                _TRUNCATION_MARKER,
            )

    def _add_sheet(self) -> Worksheet:
        sheet = self._workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        for index, name in enumerate(self._column_names):
            sheet.write_string(0, index, name, self._header_format)
        return sheet

    def _write_cell(self, row_index: int, column_index: int, value: object) -> None:
        if isinstance(value, bool):
            self._sheet.write_boolean(row_index, column_index, value)
        elif (isinstance(value, int) and abs(value) < _MAX_EXACT_INTEGER) or (
            isinstance(value, float) and math.isfinite(value)
        ):
            self._sheet.write_number(row_index, column_index, value)
        elif text := str(value):
            if exceeds_cell_length(text):
                code_units = text.encode("utf-16-le")[: 2 * (MAX_CELL_LENGTH - len(_TRUNCATION_MARKER))]
                text = code_units.decode("utf-16-le", "ignore") + _TRUNCATION_MARKER
                self._truncated_cell_count += 1
            self._sheet.write_string(row_index, column_index, text)
