"""The reader of XLSX corpora: each row of each worksheet is a document."""

import re
from collections.abc import Iterator
from itertools import repeat

from idiomine.io.workbook_reader import Worksheet, read_worksheets
from idiomine.readers.blocks import Block
from idiomine.readers.segments import Segment, pack_segments
from idiomine.readers.source import Source
from idiomine.readers.text_columns import (
    SAMPLE_ROW_COUNT,
    AmbiguousColumnError,
    MissingColumnError,
    Row,
    TextColumn,
    report_inferred_column,
    select_text_column,
)
from idiomine.readers.wrapping import unwrap_document
from idiomine.runtime.progress import logger

_UNQUOTED_SHEET_NAME = re.compile(r"[^\W\d]\w*")


def read_xlsx(source: Source) -> Iterator[Block]:
    worksheets = read_worksheets(source.path, source.name, exact_numbers=False)
    segments = (
        segment
        for worksheet, column in _select_text_columns(worksheets, source.options.text_column)
        for segment in _read_documents(worksheet, column, source)
    )
    unreported_sizes = iter([source.size])  # the file is read at once
    return pack_segments(segments, source.name, lambda: next(unreported_sizes, 0))


def _select_text_columns(worksheets: list[Worksheet], text_column: str | None) -> list[tuple[Worksheet, TextColumn]]:
    """A sheet without a text column is skipped with a warning, unless the workbook's text may be in it."""
    selections: list[tuple[Worksheet, TextColumn]] = []
    errors: list[MissingColumnError] = []
    for worksheet in worksheets:
        rows: list[Row] = list(worksheet.cells.head(SAMPLE_ROW_COUNT).fill_null("").rows())
        try:
            column = select_text_column(rows, worksheet.cells.columns, text_column, worksheet.display_name)
        except MissingColumnError as error:
            errors.append(error)
        else:
            report_inferred_column(column, rows, worksheet.cells.columns, worksheet.display_name)
            selections.append((worksheet, column))
    if all(column.is_inferred for _, column in selections):
        fatal_errors = [error for error in errors if isinstance(error, AmbiguousColumnError)]
        if fatal_errors or (errors and not selections):
            raise (fatal_errors or errors)[0]
    for skipped_error in errors:
        logger.warning("skipped a sheet: %s", skipped_error)
    return selections


def _read_documents(worksheet: Worksheet, column: TextColumn, source: Source) -> Iterator[Segment]:
    cells, name = worksheet.cells[column.first_row :], worksheet.name
    texts = cells.to_series(column.text_index)
    titles = repeat(None) if column.title_index is None else cells.to_series(column.title_index)
    sheet_reference = name if _UNQUOTED_SHEET_NAME.fullmatch(name) else "'{}'".format(name.replace("'", "''"))
    for row_number, text, title in zip(worksheet.row_numbers[column.first_row :], texts, titles, strict=False):
        if text:
            location = f"{sheet_reference}!{texts.name}{row_number}"
            yield Segment(unwrap_document(text.replace("\r\n", "\n"), source.options.layout), location, title=title)
