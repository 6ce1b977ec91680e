"""Joining of the lines of PDF pages into paragraphs."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from idiomine.readers.documents.pdf_pages import Line, Page

_MAX_DEFERRED_LINES = 500
_MIN_FULL_LINE_LENGTH = 20  # in characters
_NEIGHBOR_LINE_COUNT = 4  # on each side of a line; they show where its column ends
_MAX_NOTE_SIZE_RATIO = 0.94  # to the font size of the body text
_BULLETS = "•◦▪■●‣∙\ufffd"
_NOTE_LABEL = re.compile(r"(?:\d{1,3}|[*†‡¹²³⁴-⁹]+|\[\d+\])[.)]? ?[^\W\d_a-z]")


class Fragment(NamedTuple):
    """Consecutive lines of one paragraph on one page."""

    lines: list[str]
    page_number: int
    starts_paragraph: bool


def join_lines(pages: Iterable[Page]) -> Iterator[Fragment]:
    """Yield the text in reading order. Footnotes and captions follow the paragraph that they interrupt."""
    joiner = _LineJoiner()
    for page in pages:
        joiner.append_page(page)
        yield from joiner.fragments
        joiner.fragments = []
    joiner.flush_deferred()
    yield from joiner.fragments


class _Position(NamedTuple):
    page: Page
    line_index: int
    line: Line


class _LineJoiner:
    def __init__(self) -> None:
        self.fragments: list[Fragment] = []
        self._previous: _Position | None = None  # the last line of `fragments`
        self._deferred: list[_Position] = []  # the lines that interrupt the current paragraph
        self._is_interrupted = False  # the last line was deferred

    def append_page(self, page: Page) -> None:
        lines, min_gap, index = page.lines, page.min_gap, 0
        while index < len(lines):
            self._append_line(_Position(page, index, line := lines[index]))
            index += 1
            if self._is_interrupted:
                continue
            # The fast path, for most lines: a lowercase word directly below the previous line continues its paragraph.
            start, texts = index, self.fragments[-1].lines
            while index < len(lines):
                next_line = lines[index]
                if not (
                    next_line.text[0].islower()
                    and 0 < line.y - next_line.y < min_gap
                    and line.font_size < 1.2 * next_line.font_size
                ):
                    break
                texts.append(next_line.text)
                line, index = next_line, index + 1
            if index > start:
                self._previous = _Position(page, index - 1, line)

    def flush_deferred(self) -> None:
        previous = None
        for current in self._deferred:
            self._emit_line(current, starts_paragraph=not (previous and _continues_paragraph(previous, current)))
            previous = current
        self._deferred.clear()

    def _append_line(self, current: _Position) -> None:
        previous, is_full = self._previous, len(self._deferred) >= _MAX_DEFERRED_LINES
        if previous and not is_full and self._is_interruption(previous, current):
            self._deferred.append(current)
            self._is_interrupted = True
            return
        continues = previous is not None and not is_full and _continues_paragraph(previous, current)
        if not continues:
            self.flush_deferred()
        self._emit_line(current, starts_paragraph=not continues)
        self._previous, self._is_interrupted = current, False

    def _emit_line(self, current: _Position, starts_paragraph: bool) -> None:
        if starts_paragraph or not self.fragments or self.fragments[-1].page_number != current.page.number:
            self.fragments.append(Fragment([], current.page.number, starts_paragraph))
        self.fragments[-1].lines.append(current.line.text)

    def _is_interruption(self, previous: _Position, current: _Position) -> bool:
        """Return whether `current` is in a footnote, caption or margin that interrupts the sentence of `previous`."""
        line, page = current.line, current.page
        is_small = line.font_size < _MAX_NOTE_SIZE_RATIO * previous.line.font_size
        if self._is_interrupted:
            last = self._deferred[-1]
            if is_small or (last.page is page and 0 < last.line.y - line.y < page.min_gap):
                return True
        elif (
            not (is_small or line.is_marginal or _NOTE_LABEL.match(line.text))
            or previous.line.ends_sentence
            or previous.line.font_size > 1.08 * previous.page.font_size
            or (previous.page is page and 0 < previous.line.y - line.y < page.min_gap and not line.text[0].isdigit())
        ):
            return False
        if previous.page is page and line.y < previous.line.y:
            is_note = previous.line.y - line.y > page.min_gap and bool(_NOTE_LABEL.match(line.text))
            is_aside = is_small or line.is_marginal or is_note
            return is_aside and (self._is_interrupted or _is_full(previous, line) or _is_last_block(current))
        is_head = line.is_marginal and not line.text[0].islower() and not line.ends_sentence
        return is_head or (is_small and not line.text[0].islower())


def _is_last_block(position: _Position) -> bool:
    """Return whether no larger text is below `position` on its page."""
    line = position.line
    following_lines = position.page.lines[position.line_index : position.line_index + 50]
    return not any(other.y < line.y and other.font_size > 1.05 * line.font_size for other in following_lines)


def _continues_paragraph(previous: _Position, current: _Position) -> bool:
    line, next_line, page = previous.line, current.line, previous.page
    if next_line.text[0] in _BULLETS:
        return False
    is_lowercase = next_line.text[0].islower()
    min_size, max_size = sorted((line.font_size, next_line.font_size))
    if max_size > (1.3 if is_lowercase else 1.08) * min_size:
        return False
    distance = line.y - next_line.y
    is_same_column = page is current.page and distance > 0
    if is_same_column and distance > page.min_gap * max(1.0, min_size / (page.font_size or 1.0)):
        return is_lowercase and not line.ends_sentence and _is_full(previous, next_line)
    if is_lowercase:
        return is_same_column or not line.ends_sentence or _is_full(previous, next_line)
    if line.ends_sentence and is_same_column and next_line.left > line.left + 0.7 * min_size:  # an indent
        return False
    return _is_full(previous, next_line)


def _is_full(position: _Position, next_line: Line) -> bool:
    """Return whether the first word of `next_line` is too long for the remaining width of the line at `position`."""
    page, index, line = position
    if len(line.text) < _MIN_FULL_LINE_LENGTH:
        return False
    column_right, is_wrapped = line.right, False
    for other in page.lines[max(0, index - _NEIGHBOR_LINE_COUNT) : index + _NEIGHBOR_LINE_COUNT + 1]:
        if other.left < line.right and other.right > line.left:
            if other.right > column_right:
                column_right = other.right
            is_wrapped = is_wrapped or (other.text[0].isalpha() and not other.text[0].isupper())
    if not is_wrapped:  # headings or list items, which do not show the width of the column
        column_right = max(column_right, 0.8 * page.width)
    width = line.right - line.left
    word_width = (len(next_line.text.partition(" ")[0]) + 1) * width / len(line.text)
    tolerance = 0.02 if line.ends_sentence else 0.15
    return line.right + word_width + tolerance * width >= column_right
