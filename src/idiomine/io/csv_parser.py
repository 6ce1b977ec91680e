"""CSV parsing without a limit on the length of a cell, shared by the table reader and the corpus reader."""

import _csv
import importlib.util
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from types import ModuleType

from idiomine.errors import IdiomineError
from idiomine.runtime.progress import logger

SINGLE_COLUMN = "\0"  # as a separator; validated text never contains it

_MAX_CELL_LENGTH = 1 << 30
_MAX_LOOKAHEAD_CHARACTERS = 1 << 26  # from an opening quotation mark to the closing one, where quoting is optional
_QUOTING_SAMPLE_LINES = 1000

type NumberedRow = tuple[int, list[str]]  # the line number at which the row starts, and its cells


def _load_private_csv_module() -> ModuleType:
    """Load a second instance of `_csv`. The field size limit is module state, and the host process's must not change.

    Raising and restoring the shared limit would be visible to other threads, and between the rows of a generator.
    """
    spec = _csv.__spec__
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    module.field_size_limit(_MAX_CELL_LENGTH)
    return module


_private_csv = _load_private_csv_module()


def split_csv_line(line: str, separator: str) -> list[str]:
    """Return the cells of one line. Malformed quoting is tolerated."""
    return next(_private_csv.reader([line.replace("\r", "")], delimiter=separator, skipinitialspace=True), [])


def parse_csv_rows(
    lines: Iterable[str], file_name: str, separator: str, first_line_number: int, column_count: int
) -> Iterator[NumberedRow]:
    """Yield the rows of `lines`, which include their line ends.

    Programs often write TSV, or a single column, without quoting. There, a quotation mark may be literal.
    """
    if separator not in ("\t", SINGLE_COLUMN):
        return _parse_quoted_rows(lines, file_name, separator, first_line_number, strict=True)
    lines = iter(lines)
    sample_lines = list(islice(lines, _QUOTING_SAMPLE_LINES))
    parser = _OptionalQuotingParser(separator, column_count)
    parser.inspect_sample(sample_lines, is_complete=len(sample_lines) < _QUOTING_SAMPLE_LINES)
    return parser.parse_rows(chain(sample_lines, lines), first_line_number, file_name)


def parse_sample_rows(lines: list[str], separator: str, column_count: int) -> list[NumberedRow]:
    """Return the rows of a file's first lines, without errors or warnings. The last row may be incomplete."""
    if separator in ("\t", SINGLE_COLUMN):
        return list(_OptionalQuotingParser(separator, column_count).parse_rows(iter(lines), 1, None))
    return list(_parse_quoted_rows(lines, "", separator, 1, strict=False))


def _parse_quoted_rows(
    lines: Iterable[str], file_name: str, separator: str, first_line_number: int, *, strict: bool
) -> Iterator[NumberedRow]:
    reader = _private_csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line_number = first_line_number
    try:
        for cells in reader:
            yield line_number, cells
            line_number = first_line_number + reader.line_num
    except _private_csv.Error as error:
        raise IdiomineError(
            f"{file_name}, line {line_number}: a quoted cell does not end properly ({error}). Put the whole cell in "
            'double quotes, and write "" for a quotation mark inside it; or copy the file again if it is truncated.'
        ) from error


class _OptionalQuotingParser:
    """Decides for each row whether its quotation marks enclose cells or are literal."""

    def __init__(self, separator: str, column_count: int) -> None:
        self._separator = separator
        self._column_count = column_count
        self._has_literal_quotes = False  # then a cell counts as quoted only if it needs to be
        self._is_input_complete = True

    def inspect_sample(self, lines: list[str], is_complete: bool) -> None:
        """Look for literal quotation marks in a file's first lines. Unless `is_complete`, a cell may end after them."""
        self._is_input_complete = is_complete
        for _ in self.parse_rows(iter(lines), 1, None):
            pass
        self._is_input_complete = True

    def parse_rows(self, lines: Iterator[str], line_number: int, file_name: str | None) -> Iterator[NumberedRow]:
        """Log the first ambiguous row, unless `file_name` is None."""
        pending_line = None
        while line := pending_line or next(lines, None):
            pending_line, row_lines = None, [line]
            if '"' in line:
                cells = self._read_quoted_row(row_lines, lines)
                if cells is None:
                    if len(row_lines) > 1:  # the line with the error may start a quoted cell
                        pending_line = row_lines.pop()
                elif self._encloses_rows(cells, row_lines):
                    self._has_literal_quotes = True
                    if file_name and len(row_lines) > 1:
                        logger.warning(
                            "%s, lines %d to %d: read as separate rows with literal quotation marks, although they "
                            "could be one quoted cell. If they are, save the file as CSV.",
                            *(file_name, line_number, line_number + len(row_lines) - 1),
                        )
                        file_name = None
                elif not self._has_literal_quotes or any(map(self._needs_quoting, cells)):
                    yield line_number, cells
                    line_number += len(row_lines)
                    continue
            for row_line in row_lines:
                yield line_number, row_line.removesuffix("\n").split(self._separator)
                line_number += 1

    def _read_quoted_row(self, row_lines: list[str], lines: Iterator[str]) -> list[str] | None:
        """Parse the row that starts in `row_lines`, and append its other lines. Return None if it is malformed."""
        is_exhausted = False

        def record_lines() -> Iterator[str]:
            nonlocal is_exhausted
            yield row_lines[0]
            character_count = 0
            while character_count < _MAX_LOOKAHEAD_CHARACTERS and (line := next(lines, None)):
                row_lines.append(line)
                character_count += len(line)
                yield line
            is_exhausted = True

        reader = _private_csv.reader(record_lines(), delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            cells: list[str] = next(reader)
        except _private_csv.Error:
            self._has_literal_quotes |= self._is_input_complete or not is_exhausted
            return None
        return cells

    def _needs_quoting(self, cell: str) -> bool:
        return "\n" in cell or '"' in cell or self._separator in cell

    def _encloses_rows(self, cells: list[str], row_lines: list[str]) -> bool:
        """Whether two literal quotation marks happen to enclose separators, as in `1⇥"Never` and `2⇥15"`."""
        enclosed_text = "".join(cell for cell in cells if self._separator in cell)
        if not enclosed_text or '"' in enclosed_text:  # only a program that quotes cells doubles a quotation mark
            return False
        rows = [line.split(self._separator) for line in row_lines if line.strip()]
        if any(len(row) > self._column_count for row in rows):
            return False
        if len(rows) == 1:
            return len(rows[0]) == self._column_count
        if len(rows[0]) < len(cells) == self._column_count or rows[0][0] == f'"{cells[0]}"':
            return False  # the quoted reading completes the row, or its first cell is quoted too
        # A line that starts with a tab is an indented paragraph.
        is_row = [len(row) >= max(len(rows[0]), 2) and bool(row[0]) for row in rows[1:]]
        return is_row[-1] and 2 * sum(is_row) >= len(is_row)
