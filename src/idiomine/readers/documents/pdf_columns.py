"""Separation of columns that a PDF draws row by row. PDFium joins such a row into one line."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, islice

from idiomine.readers.documents.pdf_pages import Box, Line

_SAMPLE_POSITIONS = (0.35, 0.65)  # as fractions of a page's text
_MIN_COLUMN_LENGTH = 20  # in characters; the cells of most tables are shorter
_MIN_ROW_COUNT = 4
_MIN_GUTTER_RATIO = 1.2  # of the width of a gutter to the height of a character
_WORD_GAP = re.compile(r" +(?=\S)")
_LINE = re.compile(r"[^\n]+")


def split_rows(text: str, get_box: Callable[[int], Box]) -> tuple[str, list[int]]:
    """Return `text` with a line end in place of a space at each gutter, and the left edges of the later columns.

    `get_box` returns the box of the character at an offset. Only sample lines are measured unless one has a gutter.
    """
    if not any(_has_gutter(text, int(position * len(text)), get_box) for position in _SAMPLE_POSITIONS):
        return text, []
    lines = list(_LINE.finditer(text))
    gaps = [gap for line in lines for gap in _find_gaps(line, get_box, _MIN_COLUMN_LENGTH)]
    # Wrapped text, unlike a table of sentences, has lines that do not start with a capital.
    edge_counts = Counter(int(right) for offset, _, right in gaps if not text[offset + 1].isupper())
    edges = sorted(edge - 1 for edge, count in edge_counts.items() if count >= _MIN_ROW_COUNT)
    characters = list(text)
    for line in lines if edges else []:
        for offset, left, right in _find_gaps(line, get_box, 1):
            if bisect(edges, left) != bisect(edges, right):
                characters[offset] = "\n"
    return "".join(characters), edges


def sort_by_column(lines: list[Line], edges: list[int]) -> list[Line]:
    """Return `lines` column by column. A line that spans columns keeps its position between the others."""
    runs = groupby(lines, lambda line: bisect(edges, line.left) == bisect(edges, line.right))
    return [
        line
        for is_in_column, run in runs
        for line in (sorted(run, key=lambda line: bisect(edges, line.left)) if is_in_column else run)
    ]


def _has_gutter(text: str, offset: int, get_box: Callable[[int], Box]) -> bool:
    """Return whether the line at `offset` has a wide gap that overlaps a gap in one of the next two lines."""
    lines = _LINE.finditer(text, text.rfind("\n", 0, offset) + 1)
    gaps = [
        gap
        for line in islice(lines, 1)
        for gap in _find_gaps(line, get_box, max(_MIN_COLUMN_LENGTH, len(line[0]) * 3 // 10))
    ]
    return bool(gaps) and any(
        other_left < right and left < other_right
        for line in islice(lines, 2)
        for _, other_left, other_right in _find_gaps(line, get_box, _MIN_COLUMN_LENGTH)
        for _, left, right in gaps
    )


def _find_gaps(line: re.Match[str], get_box: Callable[[int], Box], margin: int) -> Iterator[tuple[int, float, float]]:
    """Yield the last offset and both edges of each wide gap, except within `margin` characters of the line's ends."""
    for space in _WORD_GAP.finditer(line.string, line.start() + margin, line.end() - margin + 1):
        _, top, left, bottom = get_box(space.start() - 1)
        if (right := get_box(space.end())[0]) - left > _MIN_GUTTER_RATIO * (top - bottom):
            yield space.end() - 1, left, right
