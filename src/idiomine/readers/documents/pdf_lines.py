"""Splitting of PDFium's text of a page into lines with geometry."""

import ctypes
import math
import re
import struct
from itertools import accumulate

import pypdfium2.raw as pdfium

from idiomine.readers.blocks import OMISSION_MARKER
from idiomine.readers.documents.pdf_columns import sort_by_column, split_rows
from idiomine.readers.documents.pdf_pages import Box, Line

_MIN_UNMAPPED_LENGTH = 12  # shorter lines without a Unicode mapping are bullets or mathematical symbols
_HEIGHT_PRECISION = 0.0037  # in points; it absorbs rounding errors, and common heights are not multiples of it
_HYPHEN_MARKER = "\ufffe"  # PDFium's replacement for a hyphen and the line end after it
_FILLER = "\x1f"  # keeps the offsets after a deleted character; `str.strip` removes it
_NOTE_REFERENCE = re.compile(r"[0-9](?:(?<=[^\s0-9\ufffe(/_-].)(?<![0-9][.:].)|(?<=\S\r\n.))[0-9]{0,2}(?!\w)")
_UNMAPPED_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_NOT_LOWERCASE_ASCII = re.compile(r"[^a-z]+")
_DROP_CAPITAL = re.compile(r"[“‘\"']?[^\W\d_]")
_MAX_DROP_CAPITALS = 10  # on one page
_RECTANGLE = struct.Struct("4f")
_MATRIX_Y_AXIS = struct.Struct("8x2f8x")

# These are called for every line or font. Unlike pypdfium2's bindings they keep the GIL, which is slow to reacquire.
_get_loose_char_box = ctypes.cast(pdfium.FPDFText_GetLooseCharBox, ctypes.PYFUNCTYPE(ctypes.c_int))
_get_matrix = ctypes.cast(pdfium.FPDFText_GetMatrix, ctypes.PYFUNCTYPE(ctypes.c_int))
_get_font_size = ctypes.cast(pdfium.FPDFText_GetFontSize, ctypes.PYFUNCTYPE(ctypes.c_double))
_has_unicode_map_error = ctypes.cast(pdfium.FPDFText_HasUnicodeMapError, ctypes.PYFUNCTYPE(ctypes.c_int))


class LineExtractor:
    """Extracts the lines of one page. For speed, it measures only the first and last character of most lines.

    An offset refers to the page's text, and an index to PDFium's list of characters.
    """

    def __init__(self, text_page: pdfium.FPDF_TEXTPAGE, quarter_turn_count: int) -> None:
        self.is_unmapped = False  # a line was replaced with OMISSION_MARKER
        self._text_page = text_page
        self._handle = ctypes.byref(text_page.contents)  # the argument type that ctypes converts fastest
        self._quarter_turns = range(quarter_turn_count)
        self._buffer = ctypes.create_string_buffer(_MATRIX_Y_AXIS.size)
        self._buffer_pointer = ctypes.byref(self._buffer)
        self._font_sizes: dict[float, float] = {}  # by the height of a character's box, which depends on the font
        self._has_unmapped_font = False
        self.character_count: int = pdfium.FPDFText_CountChars(text_page)
        code_units = (ctypes.c_ushort * (2 * self.character_count + 1))()
        length = pdfium.FPDFText_GetText(text_page, 0, self.character_count, code_units)
        self._text = str(memoryview(code_units)[: max(0, length - 1)], "utf-16-le", "replace")
        # Offsets and indices differ after a surrogate pair, and after a control character that PDFium omits.
        self._has_shifted_indices = len(self._text) != self.character_count
        self._utf16_offsets: list[int] | None = None
        if self._has_shifted_indices and length - 1 != len(self._text):
            self._utf16_offsets = [0, *accumulate(1 + (character > "\uffff") for character in self._text)]

    def extract_lines(self) -> list[Line]:
        text = _NOTE_REFERENCE.sub(self._blank_superscript, self._text)
        text, column_edges = split_rows(text.replace("\r", " ").replace(_HYPHEN_MARKER, "\n"), self._get_box)
        get_box, font_sizes = self._get_box, self._font_sizes
        lines: list[Line] = []
        end, previous_right, previous_size = -1, math.inf, -1.0
        for raw_text in text.split("\n"):
            start = end + 1
            end = start + len(raw_text)
            if not (content := raw_text.strip()):
                continue
            if raw_text[0] != content[0]:
                start += raw_text.find(content[0])
            last = start + len(content) - 1
            left, top, first_right, y = get_box(start)
            last_left, last_top, right, last_y = get_box(last)
            if last_left < left:  # right-to-left text
                left, right = last_left, first_right
            size = font_sizes.get((top - y) // _HEIGHT_PRECISION, 0.0)
            last_size = font_sizes.get((last_top - last_y) // _HEIGHT_PRECISION, 0.0)
            if not size == last_size == previous_size:  # two sizes can share a box height, so a change is measured
                size, last_size = self._measure_font(start, top - y), self._measure_font(last, last_top - last_y)
                if size != last_size:  # a drop capital or a superscript, so the median of three characters is used
                    middle = start + len(content[: len(content) // 2 + 1].rstrip()) - 1
                    size, y = sorted([(size, y), (last_size, last_y), self._measure_character(middle)])[1]
                previous_size = size
            if (self._has_unmapped_font or not content.isprintable()) and not (
                content := self._replace_unmapped_text(content, start)
            ):
                continue
            line = Line(content + "-" if self._text[end : end + 1] == _HYPHEN_MARKER else content, left, right, y, size)
            if raw_text[0] == _FILLER and lines:  # the remainder of a line, after a footnote reference
                left = line.left = previous_right + 0.2 * size
            if left < previous_right - size or not lines or not _merge_fragment(lines[-1], line):
                lines.append(line)
            previous_right = right
        _attach_drop_capitals(lines)
        return sort_by_column(lines, column_edges) if column_edges else lines

    def _get_index(self, offset: int) -> int:
        if not self._has_shifted_indices:
            return offset
        text_index = self._utf16_offsets[offset] if self._utf16_offsets else offset
        return int(pdfium.FPDFText_GetCharIndexFromTextIndex(self._text_page, text_index))

    def _get_box(self, offset: int) -> Box:
        index = self._get_index(offset) if self._has_shifted_indices else offset
        _get_loose_char_box(self._handle, index, self._buffer_pointer)
        box: Box = _RECTANGLE.unpack_from(self._buffer)
        if self._quarter_turns:
            for _ in self._quarter_turns:
                box = box[3], -box[0], box[1], -box[2]
        return box

    def _measure_font(self, offset: int, box_height: float) -> float:
        """Return and cache the displayed font size at `offset`, and check whether the font has a Unicode mapping."""
        index = self._get_index(offset)
        _get_matrix(self._handle, index, self._buffer_pointer)
        size: float = abs(_get_font_size(self._handle, index)) * math.hypot(*_MATRIX_Y_AXIS.unpack(self._buffer))
        if not 0.3 * size < box_height < 3 * size:  # a Type 3 font has its own scale
            size = box_height
        self._has_unmapped_font |= _has_unicode_map_error(self._handle, index) == 1
        self._font_sizes[box_height // _HEIGHT_PRECISION] = size
        return size

    def _measure_character(self, offset: int) -> tuple[float, float]:
        """Return the font size and the vertical position."""
        _, top, _, y = self._get_box(offset)
        return self._font_sizes.get((top - y) // _HEIGHT_PRECISION) or self._measure_font(offset, top - y), y

    def _blank_superscript(self, match: re.Match[str]) -> str:
        """Replace a footnote reference with _FILLER, so that it is not part of the word before it."""
        size, y = self._measure_character(match.start())
        is_line_start = self._text[match.start() - 1] == "\n"  # PDFium starts a line at some superscripts
        base_size, base_y = self._measure_character(match.start() - (3 if is_line_start else 1))
        is_superscript = size < 0.9 * base_size and 0.1 * base_size < y - base_y < base_size
        return _FILLER * len(match[0]) if is_superscript else match[0]

    def _replace_unmapped_text(self, content: str, start: int) -> str:
        """Return `content` with U+FFFD for each unmapped glyph, or OMISSION_MARKER if most glyphs are unmapped."""
        text, unmapped_count = _UNMAPPED_CHARACTER.subn("\ufffd", content.replace(_FILLER, ""))
        # Without a mapping PDFium returns character codes. In TeX's bitmap fonts those are ASCII, and so are correct.
        if 2 * unmapped_count <= len(text) and (
            not self._has_unmapped_font or _is_mostly_lowercase_ascii(text) or not self._is_unmapped(start, len(text))
        ):
            return text
        self.is_unmapped |= len(text) >= _MIN_UNMAPPED_LENGTH
        return OMISSION_MARKER if len(text) >= _MIN_UNMAPPED_LENGTH else ""

    def _is_unmapped(self, start: int, length: int) -> bool:
        indices = [self._get_index(offset) for offset in range(start, start + length, length // 5 + 1)]
        return 2 * sum(_has_unicode_map_error(self._handle, index) == 1 for index in indices) > len(indices)


def _is_mostly_lowercase_ascii(text: str) -> bool:
    return 2 * len(_NOT_LOWERCASE_ASCII.sub("", text)) > len(text)


def _merge_fragment(line: Line, fragment: Line) -> bool:
    """Append `fragment` to `line` if it is adjacent in the same row."""
    size, distance = max(line.font_size, fragment.font_size), fragment.left - line.right
    is_drop_capital = len(line.text) <= 2 and line.font_size > 1.8 * fragment.font_size
    if is_drop_capital or abs(line.y - fragment.y) > 0.7 * size or not -0.2 * size < distance < size:
        return False
    if len(fragment.text) > len(line.text):
        line.y, line.font_size = fragment.y, fragment.font_size
    line.text += fragment.text if distance < 0.1 * size else f" {fragment.text}"
    line.right = fragment.right
    return True


def _attach_drop_capitals(lines: list[Line]) -> None:
    """Move each large initial letter to the start of the first line beside it."""
    capitals = [line for line in lines if len(line.text) <= 2 and line.text.isupper()]
    for capital in capitals[:_MAX_DROP_CAPITALS]:
        size = capital.font_size
        adjacent_lines = [
            line
            for line in lines
            if 1.8 * line.font_size < size
            and abs(line.left - capital.right) < 0.4 * size
            and 0 < line.y - capital.y < size
        ]
        if adjacent_lines and _DROP_CAPITAL.fullmatch(capital.text):
            first = max(adjacent_lines, key=lambda line: line.y)
            word = f" {first.text.partition(' ')[0]} "
            is_own_word = capital.text[-1] in "AI" and any(word in line.text for line in lines)  # I had, but It was
            first.text, first.left = capital.text + " " * is_own_word + first.text, capital.left
            lines.remove(capital)
