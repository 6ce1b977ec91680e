"""Reading tables as spreadsheets save them: any usual separator, a title above the header, decimal commas."""

import io
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.csv_parser import parse_csv_rows, split_csv_line
from idiomine.io.table_writer import unescape_formulas

SEPARATORS = "\t;,|"
LINE_COLUMN = "#line"  # each row's 1-based line number or, in a workbook, a label such as "sheet 'A', row 2"
MAX_HEADER_LINE = 50

_CELL_DELIMITER = "\0"  # `read_chunks` rejects text that contains it
_MISSING_VALUES = ["", "-", "--", "na", "n/a", "#n/a", "nan", "null", "none"]
_INTEGER_WITH_THOUSANDS_SEPARATORS = r"^[1-9][0-9]{0,2}([.,'’\s][0-9]{3})+$"


class Header(NamedTuple):
    line_number: int  # 1-based, so also the number of lines before the data
    separator: str
    names: list[str]  # normalized by `normalize_column_name`


@dataclass(frozen=True)
class Sheet:
    """A table of strings. Cells are trimmed, empty cells are null, and empty rows are removed."""

    name: str
    table: pl.DataFrame  # the last column is LINE_COLUMN

    def parse_floats(self, column: str) -> pl.Series:
        """Parse `column` as floats. 0,25 and 25% are 0.25; missing values such as NA are null."""
        cells = self.table[column].str.replace("−", "-", literal=True).str.replace(",", ".", literal=True)
        values = cells.str.strip_suffix("%").str.strip_chars_end().cast(pl.Float64, strict=False)
        values = values.zip_with(~cells.str.ends_with("%").fill_null(False), values / 100)
        values = values.set(~values.is_finite().fill_null(True), None)
        self._check_parsed_values(column, values, "a number, such as 0.25")
        return values

    def parse_integers(self, column: str) -> pl.Series:
        """Parse `column` as integers, which may have thousands separators."""
        cells = self.table[column]
        cells = cells.str.replace_all("[^0-9]", "").zip_with(
            cells.str.contains(_INTEGER_WITH_THOUSANDS_SEPARATORS), cells
        )
        values = cells.str.replace("[.,]0+$", "").cast(pl.Int64, strict=False)
        self._check_parsed_values(column, values, "an integer")
        return values

    def infer_column_type(self, column: str) -> pl.Series:
        """Return `column` as integers or floats if every cell parses and none has a leading zero, else as strings."""
        cells = self.table[column]
        for dtype in (pl.Int64, pl.Float64):
            values = cells.str.replace(",", ".", literal=True).cast(dtype, strict=False)
            if values.null_count() == cells.null_count() < len(cells):
                return cells if cells.str.contains("^0[0-9]").any() else values
        return cells

    def check_rows(self, is_invalid: pl.Series, column: str, hint: str) -> None:
        """Raise an error that shows `column` in the first row where `is_invalid` is true, if there is one."""
        if is_invalid.any():
            line_number, cell = self.table.filter(is_invalid).select(LINE_COLUMN, column).row(0)
            cell_description = "empty" if cell is None else repr(cell[:60])
            raise IdiomineError(f"{self.name}, {format_position(line_number)}: {column} is {cell_description}. {hint}")

    def _check_parsed_values(self, column: str, values: pl.Series, requirement: str) -> None:
        is_missing = self.table[column].fill_null("").str.to_lowercase().is_in(_MISSING_VALUES)
        self.check_rows(values.is_null() & ~is_missing, column, f"It must be {requirement}, or empty.")


def format_position(line: int | str) -> str:
    """Format a value of LINE_COLUMN for a message."""
    return line if isinstance(line, str) else f"line {line}"


def format_column_letter(index: int) -> str:
    """Return a spreadsheet's name for the column with this 0-based index: A, ..., Z, AA, ..."""
    return (format_column_letter(index // 26 - 1) if index >= 26 else "") + chr(ord("A") + index % 26)


def normalize_column_name(cell: str) -> str:
    """Convert a header cell to snake case: "Per Million " becomes per_million."""
    return "_".join(cell.strip("\ufeff").lower().split())


def find_header(text: str, column_names: Collection[str]) -> Header | None:
    """Find the first line with a cell that is one of `column_names`. `text` may be a prefix of the file."""
    expected_names = set(map(normalize_column_name, column_names))
    for line_number, line in enumerate(islice(io.StringIO(text[: 1 << 20]), MAX_HEADER_LINE), 1):
        line = line.lstrip("\ufeff")
        candidates = [
            Header(line_number, separator, list(map(normalize_column_name, split_csv_line(line, separator))))
            for separator in SEPARATORS
        ]
        if headers := [header for header in candidates if expected_names.intersection(header.names)]:
            return max(headers, key=lambda header: len(header.names))
    return None


def detect_separator(text: str) -> str | None:
    """Return the first of SEPARATORS that splits most lines of a table without a header."""
    lines = [line for line in text[: 1 << 16].split("\n") if line.strip(SEPARATORS + " ")]
    for separator in SEPARATORS:
        if 2 * sum(len(split_csv_line(line, separator)) > 1 for line in lines) > len(lines):
            return separator
    return None


def check_column_names(names: list[str], error_prefix: str) -> None:
    if duplicate_names := [name for name, count in Counter(names).items() if name and count > 1]:
        raise IdiomineError(f"{error_prefix}: two columns are named {duplicate_names[0]}. Rename one.")


def check_cell_count(cells: list[str], header: Header, file_name: str, line_number: int) -> None:
    """Raise an error if a row has a non-empty cell after the last column of `header`."""
    if "".join(cells[len(header.names) :]).strip():
        raise IdiomineError(
            f"{file_name}, line {line_number}: the row has more cells than the {len(header.names)} columns of the "
            f"header. Put a cell that contains {header.separator!r} in double quotes."
        )


def parse_sheet(text: str, file_name: str, header: Header, *, ragged: bool = False, quoted: bool = True) -> Sheet:
    """Parse the rows below `header`. For a table without a header, pass `Header(0, separator, names)`.

    Cells after the last column are an error unless `ragged`. Unless `quoted`, quotation marks are literal.
    """
    names = header.names
    check_column_names(names, f"{file_name}, line {header.line_number}")
    body = "".join(text.split("\n", header.line_number)[header.line_number :])
    rows, cells = _split_rows(body, file_name, header, quoted), pl.col("cells")
    if not ragged:
        for row, line_number in rows.filter(cells.list.len() > len(names)).iter_rows():
            check_cell_count(row, header, file_name, line_number)
    columns = {
        name: unescape_formulas(cells.list.get(index, null_on_oob=True).str.strip_chars()).replace("", None)
        for index, name in enumerate(names)
        if name
    }
    table = rows.select(**columns, **{LINE_COLUMN: LINE_COLUMN})
    return build_sheet(file_name, table, has_header=header.line_number > 0)


def build_sheet(file_name: str, table: pl.DataFrame, *, has_header: bool) -> Sheet:
    """Remove the empty rows of `table`, and the copies of its header that concatenated tables have."""
    names = table.drop(LINE_COLUMN).columns
    table = table.filter(pl.any_horizontal(pl.exclude(LINE_COLUMN).is_not_null()))
    if has_header:
        equals_name = (pl.nth(index).str.to_lowercase().eq_missing(name) for index, name in enumerate(names))
        table = table.filter(~pl.all_horizontal(equals_name))
    return Sheet(file_name, table)


def _split_rows(body: str, file_name: str, header: Header, quoted: bool) -> pl.DataFrame:
    """Return each row's list of cells and its line number."""
    separator, first_line_number = header.separator, header.line_number + 1
    if quoted and '"' in body:
        rows, line_numbers = [], []
        lines = io.StringIO(body, "\n")
        for line_number, row in parse_csv_rows(lines, file_name, separator, first_line_number, len(header.names)):
            rows.append(_CELL_DELIMITER.join(row))
            line_numbers.append(line_number)
        cells = pl.Series(rows, dtype=pl.String).str.split(_CELL_DELIMITER)
        return pl.DataFrame({"cells": cells, LINE_COLUMN: pl.Series(line_numbers, dtype=pl.Int64)})
    cells = pl.Series([body]).str.split("\n").explode().str.split(separator)
    line_range = pl.int_range(first_line_number, first_line_number + len(cells), eager=True)
    return pl.DataFrame({"cells": cells, LINE_COLUMN: line_range})
