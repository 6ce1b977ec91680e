"""The reader of CSV and TSV corpora: each row is a document."""

from collections.abc import Iterator
from itertools import chain, islice
from statistics import mode

from idiomine.io.csv_parser import SINGLE_COLUMN, parse_csv_rows, parse_sample_rows
from idiomine.io.table_reader import SEPARATORS, Header, check_cell_count, find_header, format_column_letter
from idiomine.readers.segments import Segment
from idiomine.readers.source import SourceReader
from idiomine.readers.text_columns import (
    SAMPLE_ROW_COUNT,
    Row,
    get_text_column_names,
    is_label,
    report_inferred_column,
    select_text_column,
)
from idiomine.readers.wrapping import unwrap_document

_MIN_SPLIT_SHARE = 0.5
_MAX_COLUMN_COUNT = 16_384  # later columns are not candidates for the text


def parse_table_documents(reader: SourceReader) -> Iterator[Segment]:
    """A row's location is its number in a spreadsheet, where a cell with line ends is still one row."""
    source = reader.source
    lines = (line.replace("\r", " ") + "\n" for line in reader.read_lines())
    sample_lines = list(islice(lines, SAMPLE_ROW_COUNT))
    if not any(line.strip(SEPARATORS + " \n") for line in sample_lines) and len(sample_lines) < SAMPLE_ROW_COUNT:
        return
    separator, column_count = _detect_layout(sample_lines, source.options.text_column)
    sample = parse_sample_rows(sample_lines, separator, column_count)
    letters = list(map(format_column_letter, range(min(column_count, _MAX_COLUMN_COUNT))))
    rows: list[Row] = [[cell.strip() for cell in (cells + [""] * len(letters))[: len(letters)]] for _, cells in sample]
    column = select_text_column(rows, letters, source.options.text_column, source.name)
    report_inferred_column(column, rows, letters, source.name)

    header_cells = sample[column.first_row - 1][1] if column.first_row else None
    first_line_number = sample[column.first_row][0] if column.first_row < len(sample) else len(sample_lines) + 1
    header = Header(first_line_number - 1, separator, [""] * column_count)
    body_lines = islice(chain(sample_lines, lines), header.line_number, None)
    body_rows = parse_csv_rows(body_lines, source.name, separator, first_line_number, column_count)
    text_index, title_index = column.text_index, column.title_index
    for row_number, (line_number, cells) in enumerate(body_rows, column.first_row + 1):
        if len(cells) > column_count:
            check_cell_count(cells, header, source.name, line_number)
        if text_index < len(cells) and cells != header_cells:  # concatenated tables repeat their header
            title = cells[title_index].strip() if title_index is not None and title_index < len(cells) else None
            yield Segment(unwrap_document(cells[text_index], source.options.layout), f"row {row_number}", title=title)


def _detect_layout(lines: list[str], text_column: str | None) -> tuple[str, int]:
    """Return the separator and the number of columns."""
    header = find_header("".join(lines), get_text_column_names(text_column))
    if header and len(header.names) > 1 and header.line_number == 1:
        return header.separator, len(header.names)
    if header and header.line_number == 1 and not find_header("".join(lines[1:4]), header.names):
        return SINGLE_COLUMN, 1
    if header and len(header.names) == 1:
        header = None
    candidates = {separator: _count_cells(lines, separator) for separator in SEPARATORS}
    separator = max(candidates, key=lambda separator: _measure_split_share(candidates[separator]))
    if _measure_split_share(candidates[separator]) < _MIN_SPLIT_SHARE:
        return (header.separator, len(header.names)) if header else (SINGLE_COLUMN, 1)
    if header and header.separator == separator:
        return separator, len(header.names)
    return separator, mode(count for count in candidates[separator] if count > 1)


def _count_cells(lines: list[str], separator: str) -> list[int]:
    """Return the number of cells in each nonempty row.

    A separator before a space may be the punctuation of prose. It counts only below a header of as many labels.
    """
    rows = _parse_nonempty_rows(lines, separator)
    is_regular = len(rows) > 1 and len(set(map(len, rows))) == 1 and all(map(is_label, rows[0]))
    if separator != "\t" and not is_regular:
        rows = _parse_nonempty_rows([line.replace(f"{separator} ", " ") for line in lines], separator)
    return list(map(len, rows))


def _parse_nonempty_rows(lines: list[str], separator: str) -> list[list[str]]:
    return [cells for _, cells in parse_sample_rows(lines, separator, 2) if "".join(cells).strip()]


def _measure_split_share(cell_counts: list[int]) -> float:
    """Return the share of rows with several cells. A lone row counts half, as it may be a misparsed file."""
    return sum(count > 1 for count in cell_counts) / max(len(cell_counts), 2)
