"""Assembly of paragraphs from the elements of a document tree, and their locations by heading."""

import re
from collections.abc import Iterable, Iterator
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from idiomine.readers.blocks import Block
from idiomine.readers.segments import Boundary, Segment, pack_segments
from idiomine.readers.source import Source
from idiomine.readers.wrapping import unwrap_document

LINE_BREAK = "\0"  # an explicit line break in `fragments`; neither XML nor parsed HTML contains this character
NOTE_MARKER = re.compile(r"\s*+(?:\[\w{1,4}\]|\(\d{1,4}\)|[*†‡¶↩↑\ufe0e]++|(?P<number>\d{1,4}(?:[,–-] ?\d{1,4})*+))\s*")

_MAX_LABEL_LENGTH = 80
_MIN_WRAPPED_LINE_LENGTH = 50
_CONSECUTIVE_LINE_BREAKS = re.compile(r"\0\s*+\0")


class Role(Enum):
    """The effect of an element on the text."""

    INLINE = auto()
    BLOCK = auto()
    HEADING = auto()
    PREFORMATTED = auto()  # a block whose line ends are significant
    SKIPPED = auto()
    NOTE = auto()  # its paragraphs follow the paragraph that contains it
    TEXT_BOX = auto()  # likewise
    SUPERSCRIPT = auto()  # skipped if its text is a note marker
    INTERNAL_LINK = auto()  # likewise, except for a number that follows a space or starts a heading


class Paragraph(NamedTuple):
    text: str
    heading_level: int = 0  # 0 for body text
    container: str = ""  # "note" or "text box", if the paragraph is anchored in the previous one


_BLOCK_ROLES = (Role.BLOCK, Role.HEADING, Role.PREFORMATTED)
_ANCHORED_ROLES = (Role.NOTE, Role.TEXT_BOX)


class ParagraphCollector:
    """Receives elements in document order. The caller appends their text to `fragments`."""

    def __init__(self) -> None:
        self.fragments: list[str] = []
        self.paragraphs: list[Paragraph] = []
        self._start = 0  # the index in `fragments` at which the current paragraph starts
        self._heading_level = 0
        self._preformatted_depth = 0
        self._skipped_depth = 0
        self._containers: list[tuple[str, int]] = []  # with the `_heading_level` to restore
        self._anchored_paragraphs: list[Paragraph] = []
        self._open_elements: list[tuple[Role, int]] = []  # with an index in `fragments`, or a value to restore

    def open_element(self, role: Role, heading_level: int = 0, *, continues_paragraph: bool = False) -> None:
        saved_value = len(self.fragments)
        if self._skipped_depth or role is Role.SKIPPED:
            role = Role.SKIPPED
            self._skipped_depth += 1
        elif role in _BLOCK_ROLES:
            if saved_value > self._start and not continues_paragraph:
                self.end_paragraph()
            if role is Role.HEADING:
                saved_value, self._heading_level = self._heading_level, heading_level
            elif role is Role.PREFORMATTED:
                self._preformatted_depth += 1
        elif role in _ANCHORED_ROLES:
            self._containers.append(("note" if role is Role.NOTE else "text box", self._heading_level))
            saved_value, self._start, self._heading_level = self._start, saved_value, 0
        self._open_elements.append((role, saved_value))

    def close_element(self) -> None:
        role, saved_value = self._open_elements.pop()
        if role is Role.INLINE:
            return
        if role in _BLOCK_ROLES:
            self.end_paragraph()
            if role is Role.HEADING:
                self._heading_level = saved_value
            elif role is Role.PREFORMATTED:
                self._preformatted_depth -= 1
        elif role is Role.SKIPPED:
            self._skipped_depth -= 1
            del self.fragments[saved_value:]
        elif role in _ANCHORED_ROLES:
            self.end_paragraph()
            self._start, self._heading_level = saved_value, self._containers.pop()[1]
        elif self._is_note_marker(role, saved_value):
            del self.fragments[saved_value:]

    def end_paragraph(self) -> None:
        text = "".join(self.fragments[self._start :])
        del self.fragments[self._start :]
        paragraph_count = len(self.paragraphs)
        if text and not text.isspace():
            output = self._anchored_paragraphs if self._containers else self.paragraphs
            container = self._containers[-1][0] if self._containers else ""
            for paragraph_text in self._split_paragraphs(text):
                if paragraph_text:
                    output.append(Paragraph(paragraph_text, self._heading_level, container))
        if self._anchored_paragraphs and not self._containers:
            has_anchor_text = len(self.paragraphs) > paragraph_count
            self.paragraphs += (p if has_anchor_text else Paragraph(p.text) for p in self._anchored_paragraphs)
            self._anchored_paragraphs.clear()

    def _split_paragraphs(self, text: str) -> list[str]:
        if self._preformatted_depth:
            return [unwrap_document(part, "auto").strip() for part in text.replace(LINE_BREAK, "\n").split("\n\n")]
        if LINE_BREAK not in text:
            return [normalize_whitespace(text)]
        return [_join_lines(part) for part in _CONSECUTIVE_LINE_BREAKS.split(text)]

    def _is_note_marker(self, role: Role, start: int) -> bool:
        if len(self.fragments) - start > 8 or not (match := NOTE_MARKER.fullmatch("".join(self.fragments[start:]))):
            return False
        if role is Role.SUPERSCRIPT or not match["number"]:
            return True
        return not (self.fragments[start - 1][-1:].isspace() if start > self._start else self._heading_level)


def normalize_whitespace(text: str) -> str:
    """Replace each sequence of whitespace with one space, and remove soft hyphens."""
    if text.isprintable() and "  " not in text:
        return text.strip()
    return " ".join(text.replace("\u00ad", "").split())


def is_line_continued(line: str, next_line: str) -> bool:
    """Return whether a line break is inside a sentence, as opposed to between the lines of an address or a list."""
    if not next_line[0].isalpha():
        return False
    return not next_line[0].isupper() or (len(line) >= _MIN_WRAPPED_LINE_LENGTH and line[-1].isalpha())


def format_label(heading: str) -> str:
    label = normalize_whitespace(heading)
    return label if len(label) <= _MAX_LABEL_LENGTH else label[: _MAX_LABEL_LENGTH - 1].rstrip() + "…"


def pack_paragraphs(paragraphs: Iterable[Paragraph], title: str, source: Source) -> Iterator[Block]:
    """Yield the blocks of one document, located by heading and by paragraph number under that heading."""
    return pack_document(_locate_paragraphs(paragraphs), title, source)


def pack_document(segments: Iterable[Segment], title: str, source: Source) -> Iterator[Block]:
    """Yield the blocks of a source that was read whole. The first one accounts for all its bytes."""

    def prepend_title() -> Iterator[Segment]:
        yield Segment("", "", Boundary.DOCUMENT, normalize_whitespace(title))
        yield from segments

    byte_counts = iter([source.size])
    return pack_segments(prepend_title(), source.name, lambda: next(byte_counts, 0))


def _locate_paragraphs(paragraphs: Iterable[Paragraph]) -> Iterator[Segment]:
    prefix, location, paragraph_number = "", "", 0
    for text, heading_level, container in paragraphs:
        if container:
            yield Segment(text, f"{location}, {container}", Boundary.PARAGRAPH)
            continue
        if heading_level:
            location, paragraph_number = format_label(text), 0
            prefix = f"{location}, "
        else:
            paragraph_number += 1
            location = f"{prefix}paragraph {paragraph_number}"
        yield Segment(text, location, Boundary.PARAGRAPH)


def _join_lines(text: str) -> str:
    lines = list(filter(None, map(normalize_whitespace, text.split(LINE_BREAK))))
    fragments = lines[:1]
    for line, next_line in pairwise(lines):
        is_hyphenated = line[-1] == "-" and line[-2:-1].isalpha()
        fragments += ("" if is_hyphenated else " ") if is_line_continued(line, next_line) else "\n", next_line
    return "".join(fragments)
