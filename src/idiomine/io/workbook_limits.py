"""Checks of an XLSX file before fastexcel reads it. That library aborts the process if an allocation fails."""

import io
import re
from collections.abc import Iterator
from typing import Any
lazy import zipfile

lazy from xlsxwriter.utility import xl_cell_to_rowcol

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.zip_container import (
    COMPOUND_FILE_MAGIC,
    MAX_CONTENT_BYTES,
    ZIP_MAGIC,
    check_byte_count,
    create_password_error,
    get_zip_errors,
    read_zip_member,
)

MAX_SHEET_CELLS = 50_000_000  # in the rectangle from A1 to the last row and column that have a value


_ENCRYPTED_STREAM_NAME = "EncryptedPackage".encode("utf-16-le")
_MEDIA_MEMBER = re.compile(r"(?i)xl/(?:media|embeddings)/")
_NONEMPTY_CELL_REFERENCE = re.compile(rb"""r=["']([A-Za-z]{1,9})([0-9]{1,12})["'][^<>/]*+>(?!</)""")
_SHARED_STRING_REFERENCE = re.compile(rb"""t=["']s["'][^<>]*+>\s*+<(?:\w+:)?v>([0-9]{1,12})<""")
_SHARED_STRING_END = re.compile(rb"</(?:\w+:)?si>|<(?:\w+:)?si/>")
_WINDOW_BYTES = 1 << 22
_WINDOW_OVERLAP_BYTES = 1 << 10


def check_workbook(content: bytes, file_name: str) -> None:
    """Raise an error unless `content` is an intact, unencrypted XLSX file within the size limits."""
    if content.startswith(COMPOUND_FILE_MAGIC):
        if _ENCRYPTED_STREAM_NAME in content:
            raise create_password_error(file_name)
        raise IdiomineError(f"{file_name} is in a binary format of Office 97-2003, such as .xls. Save it as XLSX.")
    if not ZIP_MAGIC.startswith(content[: len(ZIP_MAGIC)]):
        raise IdiomineError(f"{file_name} is not an XLSX workbook. Check that its extension matches its format.")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            _check_archive(archive, file_name)
    except get_zip_errors() as error:
        raise CorruptFileError(file_name, error) from error


def _check_archive(archive: zipfile.ZipFile, file_name: str) -> None:
    members = [member for member in archive.infolist() if not _MEDIA_MEMBER.match(member.filename)]
    if not any(member.filename.lower().endswith("workbook.xml") for member in members):
        raise IdiomineError(
            f"{file_name} is a zip archive or an office document, but not an XLSX workbook. Save it as XLSX or as text."
        )
    check_byte_count(
        sum(member.file_size for member in members), file_name, sum(member.compress_size for member in members)
    )
    string_sizes: list[int] = []
    for member in sorted(members, key=lambda member: not _has_shared_strings(member)):
        markup = read_zip_member(archive, member, file_name)
        if _has_shared_strings(member):
            string_sizes = list(map(len, _SHARED_STRING_END.split(markup)))
        elif b"sheetData" in markup:
            _check_sheet_extent(markup, file_name)
            _check_shared_text_size(markup, string_sizes, file_name)


def _has_shared_strings(member: zipfile.ZipInfo) -> bool:
    return member.filename.lower().endswith("sharedstrings.xml")


def _check_sheet_extent(markup: bytes, file_name: str) -> None:
    """fastexcel allocates every cell of the used range, including the empty ones."""
    row_count = column_count = 0
    for references in _scan_windows(_NONEMPTY_CELL_REFERENCE, markup):
        columns, rows = zip(*references, strict=True)
        last_column = max({column.upper() for column in set(columns)}, key=lambda column: (len(column), column))
        # A name of over three letters is invalid, and counts as the limit.
        width = xl_cell_to_rowcol(f"{last_column.decode()}1")[1] + 1 if len(last_column) <= 3 else MAX_SHEET_CELLS + 1
        row_count, column_count = max(row_count, *map(int, set(rows))), max(column_count, width)
    if row_count * column_count > MAX_SHEET_CELLS:
        raise IdiomineError(
            f"{file_name} has a sheet that spans {row_count:,} rows and {column_count:,} columns. The limit is "
            f"{MAX_SHEET_CELLS:,} cells. Delete any stray cell far from the table, or save it as CSV."
        )


def _check_shared_text_size(markup: bytes, string_sizes: list[int], file_name: str) -> None:
    """fastexcel copies a shared string into each cell that refers to it."""
    if string_sizes and max(string_sizes) * markup.count(b"v>") // 2 > MAX_CONTENT_BYTES:
        indices = (int(index) for window in _scan_windows(_SHARED_STRING_REFERENCE, markup) for index in window)
        check_byte_count(sum(string_sizes[index] for index in indices if index < len(string_sizes)), file_name)


def _scan_windows(pattern: re.Pattern[bytes], markup: bytes) -> Iterator[list[Any]]:
    """Yield nonempty lists of matches, to bound the memory. A match near the end of a window may occur twice."""
    for start in range(0, len(markup), _WINDOW_BYTES):
        if matches := pattern.findall(markup, start, start + _WINDOW_BYTES + _WINDOW_OVERLAP_BYTES):
            yield matches
