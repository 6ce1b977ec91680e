"""Selection of the column that holds a table's text: by its name, its letter or its content."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from idiomine.errors import IdiomineError
from idiomine.io.table_reader import MAX_HEADER_LINE, normalize_column_name
from idiomine.runtime.progress import logger

SAMPLE_ROW_COUNT = 1000

_DEFAULT_NAMES = ("text", "content", "body", "sentence")  # in order of preference
_MAX_TITLE_ROWS = 3  # above a header of one cell
_MIN_PROSE_WORDS = 3  # in the median cell of a column
_MIN_DOMINANCE = 4  # the ratio of the text column's words to those of any other column of prose
_MAX_LABEL_WORDS = 3
_MAX_SAMPLED_CHARACTERS = 2000
# In Thai, Lao, Japanese and Chinese, which have no spaces, two characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\d_]\S*")
_SENTENCE_END = re.compile(r"[.!?…。！？\"”’»]$")

type Row = Sequence[str]


class TextColumn(NamedTuple):
    text_index: int
    first_row: int  # the index of the first row of data; the row before it, if any, is the header
    title_index: int | None
    is_inferred: bool  # selected by its content


class MissingColumnError(IdiomineError):
    """The table has no column that can be selected."""


class AmbiguousColumnError(MissingColumnError):
    """Several columns have prose, and none has a known name."""


def get_text_column_names(text_column: str | None) -> tuple[str, ...]:
    return (text_column,) if text_column else _DEFAULT_NAMES


def find_named_column(columns: Iterable[str], text_column: str | None) -> str | None:
    """Return the column or field named `text_column`, or else by a default name. Case and spacing are ignored."""
    for expected_name in get_text_column_names(text_column):
        if expected_name in columns:
            return expected_name
        normalized_name = normalize_column_name(expected_name)
        for column in columns:
            if normalize_column_name(column) == normalized_name:
                return column
    return None


def format_missing_column(columns: Iterable[str], text_column: str | None, table_name: str) -> str:
    names = ", ".join(repr(column[:40]) for column in islice(filter(None, columns), 20)) or "none"
    return (
        f"{table_name} has no column or field named {get_text_column_names(text_column)[0]!r}; it has {names}. "
        "Set `text_column` to the one that contains the text."
    )


def select_text_column(rows: list[Row], letters: list[str], text_column: str | None, table_name: str) -> TextColumn:
    """Find the text and the header in a table's first rows, each of which has a trimmed cell for each of `letters`.

    Raises:
        MissingColumnError: If no column has the expected name or letter, and no single column evidently has the text.
    """
    if column := _find_header_column(rows, text_column):
        return column
    top_index = _find_first_full_row(rows)
    top_row = rows[top_index] if rows else []
    if text_column and text_column not in letters:
        raise MissingColumnError(format_missing_column(top_row, text_column, table_name))
    indices = [letters.index(text_column)] if text_column else _find_prose_columns(rows[top_index + 1 :] or rows)
    if not indices:
        raise MissingColumnError(format_missing_column(top_row, text_column, table_name))
    if len(indices) > 1:
        columns = ", ".join(f"{letters[index]} ({top_row[index][:40]!r})" for index in indices[:20])
        raise AmbiguousColumnError(
            f"{table_name} has text in the columns {columns}. Set `text_column` to the name or letter of one."
        )
    [index] = indices
    if _is_header(top_row, rows[top_index + 1 :], index):
        return TextColumn(index, top_index + 1, _find_title_index(top_row, index), not text_column)
    return TextColumn(index, 0, None, not text_column)


def report_inferred_column(column: TextColumn, rows: list[Row], letters: list[str], table_name: str) -> None:
    if column.is_inferred and (len(letters) > 1 or column.first_row):
        header = f" ({rows[column.first_row - 1][column.text_index][:40]!r})" if column.first_row else ""
        logger.warning(
            "%s: the text is read from column %s%s. `text_column` selects another.",
            table_name,
            letters[column.text_index],
            header,
        )


def is_label(cell: str) -> bool:
    """Whether `cell` could name a column: it has a few words, and is not a sentence."""
    return 0 < _count_words(cell) <= _MAX_LABEL_WORDS and not _SENTENCE_END.search(cell)


def _find_header_column(rows: list[Row], text_column: str | None) -> TextColumn | None:
    for row_index, row in enumerate(rows[:MAX_HEADER_LINE]):
        if (name := find_named_column(row, text_column)) is None:
            continue
        text_index = row.index(name)
        if _count_cells(row) > 1:  # after a row that is as full, the name is a data cell
            is_header = all(_count_cells(other_row) < _count_cells(row) for other_row in rows[:row_index])
        else:
            is_header = _is_single_cell_header(rows, row_index, text_index, text_column)
        if is_header:
            return TextColumn(text_index, row_index + 1, _find_title_index(row, text_index), False)
    return None


def _is_single_cell_header(rows: list[Row], row_index: int, text_index: int, text_column: str | None) -> bool:
    """A lone cell such as "Text" may also be the title above a header, or a heading after some of the text."""
    titles, data_rows = [row[text_index] for row in rows[:row_index] if any(row)], rows[row_index + 1 :]
    if len(titles) > _MAX_TITLE_ROWS or any(title.endswith((".", "。")) for title in titles):
        return False
    if any(_count_cells(row) > 1 and find_named_column(row, text_column) for row in data_rows[:_MAX_TITLE_ROWS]):
        return False
    return not data_rows or any(row[text_index] for row in data_rows)


def _find_title_index(header: Row, text_index: int) -> int | None:
    names = list(map(normalize_column_name, header))
    return names.index("title") if "title" in names and names[text_index] != "title" else None


def _count_cells(row: Row) -> int:
    return sum(map(bool, row))


def _count_words(cell: str) -> int:
    return len(_WORD.findall(cell, 0, _MAX_SAMPLED_CHARACTERS))


def _find_first_full_row(rows: list[Row]) -> int:
    """Return the index of the first row that is not a title: it has several cells, if most rows do."""
    cell_counts = Counter(min(_count_cells(row), 2) for row in rows)
    min_count = 2 if cell_counts[2] >= max(cell_counts[1], 1) else 1
    return next((index for index, row in enumerate(rows[:MAX_HEADER_LINE]) if _count_cells(row) >= min_count), 0)


def _find_prose_columns(rows: list[Row]) -> list[int]:
    """Return the columns of prose that have a large share of the words, or else the only column of phrases."""
    word_counts = [[_count_words(cell) for cell in column if cell] for column in zip(*rows, strict=True)]
    totals = list(map(sum, word_counts))
    for min_words in (_MIN_PROSE_WORDS, 2, 1):
        indices = [index for index, counts in enumerate(word_counts) if counts and median(counts) >= min_words]
        if indices and _MIN_DOMINANCE * (max_total := max(totals[index] for index in indices)) > max(totals):
            indices = [index for index in indices if _MIN_DOMINANCE * totals[index] > max_total]
            is_evident = min_words == _MIN_PROSE_WORDS or (len(indices) == 1 and (min_words > 1 or len(totals) == 1))
            return indices if is_evident else []
    return []


def _is_header(row: Row, data_rows: list[Row], text_index: int) -> bool:
    """A doubtful row counts as data: reading a header adds a few words, but skipping data loses a document."""
    label = row[text_index]
    if not label or not data_rows or any(cell and not _count_words(cell) and cell != "#" for cell in row):
        return False
    columns = ([cell for cell in column if cell] for column in zip(*data_rows, strict=True))
    if any(name and cells and not any(map(_count_words, cells)) for name, cells in zip(row, columns, strict=True)):
        return is_label(label) or label.endswith(("?", ":"))  # above numbers, a question is a header too
    shortest_cell = min((_count_words(other[text_index]) for other in data_rows if other[text_index]), default=0)
    max_words = max(shortest_cell - 1, 1) if _count_cells(row) > 1 else 1
    return is_label(label) and _count_words(label) <= max_words
