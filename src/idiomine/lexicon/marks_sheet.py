"""Editing of `marks.tsv` cell by cell, so that a user's title, headings, separator, columns and formulas are kept."""

import codecs
import io
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import polars as pl

from idiomine.io.csv_parser import parse_csv_rows, split_csv_line
from idiomine.io.table_reader import LINE_COLUMN, normalize_column_name
from idiomine.lexicon.marks import (
    VERSION_HEADING,
    escape_cell,
    normalize_mark_sheet,
    parse_marks_text,
    read_marks_text,
    unescape_cells,
)
from idiomine.lexicon.marks_cells import SHEET_COLUMNS, Cells, apply_updates, group_cells, normalize_whitespace

# A spreadsheet's import dialog may split at commas and semicolons as well as at the file's separator.
_NEEDS_QUOTES = re.compile('[\t\n",;|]')


@dataclass
class _Row:
    expression: str  # empty in a blank row
    cells: list[str]  # as written


@dataclass
class MarkSheet:
    """The contents of a `marks.tsv`. The default is an empty one.

    Attributes:
        cells: The normalized decisions.
        version: The heading that matches VERSION_HEADING, or an empty string.
    """

    cells: Cells = field(default_factory=dict)
    version: str = ""
    _preamble: str = ""  # the byte-order mark and the lines above the header
    _separator: str = "\t"
    _line_end: str = "\n"
    _headings: list[str] = field(default_factory=lambda: ["expression", "mark", "note"])
    _rows: list[_Row] = field(default_factory=list)

    @classmethod
    def read_file(cls, path: Path) -> Self | None:
        """Return None if the file is missing or blank. An invalid file is an error."""
        if not path.exists() or not (text := read_marks_text(path)).strip():
            return None
        header, sheet = parse_marks_text(text, str(path))
        table = normalize_mark_sheet(sheet).table
        columns = [column for column in SHEET_COLUMNS if column in table]
        cells = {
            (normalize_whitespace(expression), column): value
            for expression, *values in table.select("expression", *columns).iter_rows()
            for column, value in zip(columns, values, strict=True)
            if value
        }
        *title_lines, header_line, body = text.split("\n", header.line_number)
        expressions = dict(sheet.table.select(LINE_COLUMN, unescape_cells(pl.col("expression"))).iter_rows())
        lines, width = io.StringIO(body, "\n"), len(header.names)
        numbered_rows = parse_csv_rows(lines, str(path), header.separator, header.line_number + 1, width)
        content = path.read_bytes()
        return cls(
            cells,
            next(filter(VERSION_HEADING.fullmatch, header.names), ""),
            "\ufeff" * content.startswith(codecs.BOM_UTF8) + "".join(f"{line}\n" for line in title_lines),
            header.separator,
            "\r\n" if b"\r\n" in content else "\n",
            split_csv_line(header_line, header.separator),
            [_Row(normalize_whitespace(expressions.get(line, "")), row[:width]) for line, row in numbered_rows],
        )

    def update_cells(self, updates: Cells) -> None:
        """Set cells, adding rows and columns as needed. A row that becomes empty is deleted."""
        apply_updates(self.cells, updates)
        updated_rows = group_cells(updates)
        expression_index = self._ensure_column("expression")
        column_indices = {column: self._ensure_column(column) for _, column in updates}
        existing_expressions = {row.expression for row in self._rows}
        self._rows += [_Row(expression, []) for expression in updated_rows if expression not in existing_expressions]
        for row in self._rows:
            if values := updated_rows.get(row.expression):
                row.cells += [""] * (len(self._headings) - len(row.cells))
                row.cells[expression_index] = row.cells[expression_index] or escape_cell(row.expression)
                for column, value in values.items():
                    row.cells[column_indices[column]] = escape_cell(value)
        # Deleting a row would shift the rows that formulas refer to.
        if not all(updates.values()) and not any(cell.startswith("=") for row in self._rows for cell in row.cells):
            self._rows = [
                row for row in self._rows if row.expression not in updated_rows or sum(map(bool, row.cells)) > 1
            ]

    def rename_rows(self, new_expressions: Mapping[str, str]) -> None:
        """Rename rows in place, with their user-defined cells. A row keeps its name if the new one is in use."""
        expression_index = self._ensure_column("expression")
        used_expressions = {row.expression for row in self._rows}
        renamed: dict[str, str] = {}
        for row in self._rows:
            if (expression := new_expressions.get(row.expression)) and expression not in used_expressions:
                used_expressions.add(expression)
                renamed[row.expression] = expression
            if expression := renamed.get(row.expression):
                row.expression, row.cells[expression_index] = expression, escape_cell(expression)
        self.cells = {(renamed.get(name, name), column): value for (name, column), value in self.cells.items()}

    def set_version(self, version: str) -> None:
        if version:
            self._headings[self._ensure_column(self.version or version)] = self.version = version

    def serialize(self) -> bytes:
        width = len(self._headings)
        rows = [self._headings, *(row.cells + [""] * (width - len(row.cells)) for row in self._rows)]
        lines = [self._separator.join([cell and _quote_cell(cell) for cell in cells]) for cells in rows]
        return (self._preamble.replace("\n", self._line_end) + self._line_end.join([*lines, ""])).encode()

    def _ensure_column(self, name: str) -> int:
        """Return the index of the column `name`, after appending it if it is missing."""
        names = list(map(normalize_column_name, self._headings))
        if name in names:
            return names.index(name)
        self._headings.append(name)
        return len(names)


def _quote_cell(cell: str) -> str:
    return '"{}"'.format(cell.replace('"', '""')) if _NEEDS_QUOTES.search(cell) else cell
