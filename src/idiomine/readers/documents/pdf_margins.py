"""Removal of running heads, footers and page numbers from PDF pages."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from operator import attrgetter
from typing import NamedTuple

from idiomine.readers.documents.pdf_pages import Line, Page

_WINDOW_RADIUS = 4  # in pages; it covers two repetitions of an alternating head
_MAX_MARGIN_ROWS = 3
_MAX_UNSEPARATED_LENGTH = 50  # in characters
_POSITION_TOLERANCE = 3.0  # in points
_ROMAN_VALUES = {"i": 1, "v": 5, "x": 10, "l": 50, "c": 100}
# The first lookahead lets most positions fail at once.
_NUMBER = re.compile(r"(?=[\divxlc])(?:\d{1,9}|\bc{0,3}(?:xc|xl|l?x{0,3})(?:ix|iv|v?i{0,3})\b(?<=\w))")
_NUMBERED_HEADING = re.compile(r"\w+ #[.:]?")
_PAGE_LABEL = re.compile(r"[-–—\[(|·• ]*(?:(?:page|p\.) ?)?#(?: ?(?:of|/) ?#)?[-–—\])|·• ]*")


class _Row(NamedTuple):
    """The lines at one vertical position near the top or bottom of a page."""

    lines: list[Line]
    page_number: int
    template: str  # the text in lower case, with "#" for each number
    numbers: list[int]
    is_large: bool  # compared with the body text
    is_small: bool
    is_separated: bool  # from the next row toward the body, by a gap or a smaller font
    inner_text: str  # of that next row
    interrupts_sentence: bool


class _Margin(NamedTuple):
    """The top or the bottom of a page."""

    rows: list[_Row]  # from the edge of the page inward
    body_y: float | None  # of the first line after `rows`


class _Margins(NamedTuple):
    page: Page
    top: _Margin
    bottom: _Margin


def remove_margins(pages: Iterable[Page]) -> Iterator[Page]:
    """Delete the rows that nearby pages confirm as heads or footers, and set `is_marginal` on unconfirmed ones."""
    window: deque[_Margins | None] = deque([None] * 2 * _WINDOW_RADIUS, maxlen=2 * _WINDOW_RADIUS + 1)
    for margins in chain(map(_find_margins, pages), [None] * _WINDOW_RADIUS):
        window.append(margins)
        if current := window[_WINDOW_RADIUS]:
            page = current.page
            neighbors = [
                other for other in window if other and other is not current and abs(other.page.width - page.width) < 20
            ]
            rows = _select_running_rows(current.top.rows, [other.top for other in neighbors], is_top=True)
            rows += _select_running_rows(current.bottom.rows, [other.bottom for other in neighbors], is_top=False)
            if running_lines := {line for row in rows for line in row.lines}:
                page.lines = [line for line in page.lines if line not in running_lines]
            yield page


def _find_margins(page: Page) -> _Margins:
    lines = sorted(page.lines, key=attrgetter("y"))
    return _Margins(page, _find_margin(page, lines[::-1], is_top=True), _find_margin(page, lines, is_top=False))


def _find_margin(page: Page, lines: list[Line], is_top: bool) -> _Margin:
    """Collect the first rows of `lines`, up to the last one that is separated from the body."""
    groups: list[list[Line]] = []
    for line in lines:
        if groups and abs(line.y - groups[-1][0].y) < 0.5 * line.font_size:
            groups[-1].append(line)
        elif len(groups) > _MAX_MARGIN_ROWS:
            break
        else:
            groups.append([line])
    gaps = [
        abs(outer[0].y - inner[0].y) > page.min_gap or outer[0].font_size < 0.85 * inner[0].font_size
        for outer, inner in pairwise(groups)
    ] or [False]
    last_gap = max((index for index, has_gap in enumerate(gaps) if has_gap), default=0)
    rows = []
    for index, group in enumerate(groups[: last_gap + 1]):
        text = " ".join([line.text for line in sorted(group, key=attrgetter("left"))]).lower()
        is_small = group[0].font_size < 0.95 * page.font_size
        if not gaps[index] and not is_small and len(text) > _MAX_UNSEPARATED_LENGTH and (index or not gaps[last_gap]):
            break
        numbers = [_parse_numeral(numeral) for numeral in _NUMBER.findall(text)]
        inner = groups[gaps.index(True, index) + 1][0] if gaps[last_gap] else None
        interrupts_sentence = inner is not None and (
            inner.text[0].islower() if is_top else len(inner.text) > 30 and not inner.ends_sentence
        )
        inner_text = groups[index + 1][0].text if index + 1 < len(groups) else ""
        is_large = group[0].font_size > 1.08 * page.font_size
        template = _NUMBER.sub("#", text) if numbers else text
        rows.append(
            _Row(
                group, page.number, template, numbers, is_large, is_small, gaps[index], inner_text, interrupts_sentence
            )
        )
    return _Margin(rows, groups[len(rows)][0].y if len(rows) < len(groups) else None)


def _parse_numeral(numeral: str) -> int:
    if numeral.isdecimal():
        return int(numeral)
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    return sum(-value if value < next_value else value for value, next_value in pairwise([*values, 0]))


def _select_running_rows(rows: list[_Row], neighbors: list[_Margin], is_top: bool) -> list[_Row]:
    """Return the rows to delete at the top or the bottom of a page."""
    if not rows:
        return []
    other_rows = [row for margin in neighbors for row in margin.rows]
    body_ys = [margin.body_y for margin in neighbors if margin.body_y is not None]
    direction, running_count = 1 if is_top else -1, 0
    for index, row in enumerate(rows):
        line = row.lines[0]
        overlap_count = sum([direction * (line.y - body_y) < 0.6 * line.font_size for body_y in body_ys])
        if 4 * overlap_count > len(body_ys) or not _is_running(row, other_rows, is_top):
            break
        if row.is_separated or _PAGE_LABEL.fullmatch(row.template) or _has_varying_body(row, other_rows):
            running_count = index + 1
    if not running_count or not rows[running_count - 1].interrupts_sentence:
        for index, row in enumerate(rows[running_count:], running_count):
            if row.is_separated:
                for line in chain.from_iterable(outer.lines for outer in rows[running_count : index + 1]):
                    line.is_marginal = True
                break
    return rows[:running_count]


def _is_running(row: _Row, other_rows: list[_Row], is_top: bool) -> bool:
    line = row.lines[0]
    aligned_rows = [
        other
        for other in other_rows
        if abs(other.lines[0].y - line.y) < _POSITION_TOLERANCE and abs(other.lines[0].font_size - line.font_size) < 0.5
    ]
    if _PAGE_LABEL.fullmatch(row.template):
        if row.is_separated and not row.is_large and row.numbers[0] == row.page_number:
            return True
        if any(_has_page_number(row, other) and not (row.is_large and other.is_large) for other in aligned_rows):
            return True
    if repetition := next((other for other in aligned_rows if _is_repetition(row, other)), None):
        # A refrain, or a numbered heading on every page, also repeats.
        is_heading = row.is_large or (is_top and not row.is_small and bool(_NUMBERED_HEADING.fullmatch(row.template)))
        may_be_body = (line.ends_sentence and not row.is_small) or (is_heading and row.numbers != repetition.numbers)
        return not may_be_body or any(
            other.interrupts_sentence
            for other in (row, *aligned_rows)
            if other.template == row.template or _has_page_number(row, other)
        )
    return (
        row.is_separated
        and not row.is_large
        and (row.template.startswith("# ") and row.interrupts_sentence or row.template.endswith(" #"))
        and any(other.is_separated and _has_page_number(row, other) for other in aligned_rows)
    )


def _has_varying_body(row: _Row, other_rows: list[_Row]) -> bool:
    """Return whether `row` adjoins different text wherever it repeats, unlike a line of a repeated passage."""
    texts = [row.inner_text, *(other.inner_text for other in other_rows if other.template == row.template)]
    return all(texts) and len({_NUMBER.sub("", text) for text in texts}) == len(texts)


def _is_repetition(row: _Row, other: _Row) -> bool:
    """Return whether the rows have the same text, except for a page number."""
    differences = (0, row.page_number - other.page_number)
    return row.template == other.template and all(
        number - other_number in differences for number, other_number in zip(row.numbers, other.numbers, strict=False)
    )


def _has_page_number(row: _Row, other: _Row) -> bool:
    """Return whether a number in `row` differs from one in `other` by the distance between their pages."""
    return any(number - row.page_number + other.page_number in other.numbers for number in row.numbers)
