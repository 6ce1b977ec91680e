"""XLSX input for corpora, lexicons and gold standards: each worksheet as a grid of strings."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass

import polars as pl
lazy import fastexcel

from idiomine.errors import CorruptFileError
from idiomine.io.compression import decompress_stream
from idiomine.io.streams import get_display_name, open_binary
from idiomine.io.table_reader import (
    LINE_COLUMN,
    MAX_HEADER_LINE,
    Sheet,
    build_sheet,
    check_column_names,
    format_column_letter,
    normalize_column_name,
)
from idiomine.io.table_writer import detect_table_format
from idiomine.io.workbook_limits import check_workbook
from idiomine.io.zip_container import COMPOUND_FILE_MAGIC, ZIP_MAGIC, check_byte_count
from idiomine.runtime.progress import logger
from idiomine.runtime.validation import StrPath

_ROUNDING_ERROR = 1e-9  # fastexcel formats a number with nine decimal places


@dataclass(frozen=True)
class Worksheet:
    """The nonempty rows and columns of a worksheet. Cells are trimmed, and empty cells are null."""

    file_name: str
    name: str
    cells: pl.DataFrame  # the columns are named by their letters
    row_numbers: pl.Series  # 1-based, as a spreadsheet shows them

    @property
    def display_name(self) -> str:
        return f"{self.file_name}, sheet {self.name!r}"

    def parse_named_table(self, column_names: Collection[str], max_title_rows: int = MAX_HEADER_LINE) -> Sheet | None:
        """Return the rows below the first row that has one of `column_names`, or None if there is no such row."""
        for index, row in enumerate(self.cells.head(max_title_rows + 1).iter_rows()):
            names = [normalize_column_name(cell or "") for cell in row]
            if any(name in column_names for name in names):
                check_column_names(names, f"{self.display_name}, row {self.row_numbers[index]}")
                return self._build_table(names, index + 1)
        return None

    def parse_headerless_table(self) -> Sheet:
        return self._build_table([f"column {letter}" for letter in self.cells.columns], 0)

    def _build_table(self, names: list[str], first_index: int) -> Sheet:
        columns = {name: column for name, column in zip(names, self.cells, strict=True) if name}
        positions = f"sheet {self.name!r}, row " + self.row_numbers.cast(pl.String)
        table = pl.DataFrame({**columns, LINE_COLUMN: positions})[first_index:]
        return build_sheet(self.file_name, table, has_header=first_index > 0)


def is_workbook(path: StrPath) -> bool:
    """Whether `path` is named .xlsx, or is a regular file that starts like an office document."""
    if detect_table_format(path) == "xlsx":
        return True
    if not os.path.isfile(path):  # a pipe cannot be read twice
        return False
    with open_binary(path) as file:
        return file.read(len(ZIP_MAGIC)) in (ZIP_MAGIC, COMPOUND_FILE_MAGIC)


def read_worksheets(path: StrPath, file_name: str | None = None, *, exact_numbers: bool = True) -> list[Worksheet]:
    """Return the worksheets that have a value, including hidden ones. A formula gives its stored result.

    Without `exact_numbers`, reading is twice as fast, and numbers are rounded to nine decimal places.
    """
    file_name = file_name or get_display_name(path)
    buffer = bytearray()
    with open_binary(path) as file:
        for chunk in decompress_stream(file, file_name):
            buffer += chunk
            check_byte_count(len(buffer), file_name)
    check_workbook(content := bytes(buffer), file_name)
    try:
        reader = fastexcel.read_excel(content)
        worksheets = [_load_worksheet(reader, name, file_name, exact_numbers) for name in reader.sheet_names]
    except BaseException as error:
        # A Rust panic has a class that cannot be imported, and that is not derived from Exception.
        if isinstance(error, fastexcel.FastExcelError) or type(error).__name__ == "PanicException":
            raise CorruptFileError(file_name, str(error).partition("\n")[0]) from error
        raise
    return [worksheet for worksheet in worksheets if worksheet]


def parse_worksheets[Result](
    worksheets: list[Worksheet], parse: Callable[[Worksheet], Result | None], column_name: str
) -> list[Result]:
    """Return the results of `parse` that are not None. If there are any, warn that the other sheets are skipped."""
    results = [(worksheet, parse(worksheet)) for worksheet in worksheets]
    parsed_results = [result for _, result in results if result is not None]
    for worksheet, result in results:
        if parsed_results and result is None:
            logger.warning("%s is skipped: it has no column named %s.", worksheet.display_name, column_name)
    return parsed_results


def _load_worksheet(reader: fastexcel.ExcelReader, name: str, file_name: str, exact_numbers: bool) -> Worksheet | None:
    sheet = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    if not sheet.width:
        return None
    cells = sheet.to_polars()
    if exact_numbers:
        numbers = reader.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
        cells = pl.DataFrame(map(_restore_precision, cells, numbers, strict=True))
    cells.columns = [format_column_letter(column.absolute_index) for column in sheet.selected_columns]
    cells = _drop_empty_columns(cells).select(pl.all().str.strip_chars().replace("", None))
    if not (cells := _drop_empty_columns(cells)).width:
        return None
    is_nonempty = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    return Worksheet(file_name, name, cells.filter(is_nonempty), is_nonempty.arg_true() + 1)


def _drop_empty_columns(cells: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([column for column in cells if column.null_count() < len(column)])


def _restore_precision(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    if numbers.null_count() == len(numbers):
        return texts
    errors = (texts.cast(pl.Float64, strict=False) - numbers).abs()
    is_rounded = errors.is_between(0, _ROUNDING_ERROR, closed="right").fill_null(False)
    return numbers.cast(pl.String).zip_with(is_rounded, texts)
