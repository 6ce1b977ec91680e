"""Packing of located text segments into blocks. Every reader but that of plain text yields segments."""

from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from typing import NamedTuple

from idiomine.readers.blocks import BLOCK_BYTES, Block, Locations
from idiomine.readers.plain import BLANK_LINES, split_into_blocks


class Boundary(Enum):
    """What separates a segment from the previous one."""

    NONE = b""  # a word continues, as after a hyphen at the end of a page
    SPACE = b" "
    PARAGRAPH = b"\n"
    DOCUMENT = b"\n\n"


class Segment(NamedTuple):
    """Text with one location. Its line ends separate paragraphs, and whitespace at either end is dropped."""

    text: str
    location: str | int  # as in `Locations`
    boundary: Boundary = Boundary.DOCUMENT
    title: str | None = None  # of the document that the segment starts


def encode_paragraphs(text: str) -> bytes:
    """Encode text as UTF-8, without the blank lines that would end its document."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return BLANK_LINES.sub(b"\n", text.replace("\0", " ").strip().encode(errors="replace"))


def pack_segments(
    segments: Iterable[Segment], file_name: str, pop_consumed_bytes: Callable[[], int]
) -> Iterator[Block]:
    """Yield blocks of about BLOCK_BYTES. `pop_consumed_bytes` returns the input bytes read since its last call.

    The boundary and title of an empty segment pass to the next one.
    """
    builder = _BlockBuilder(continues=False)
    pending_boundary, title = Boundary.DOCUMENT, ""
    for segment in segments:
        boundary = _select_stronger(pending_boundary, segment.boundary)
        if segment.boundary is Boundary.DOCUMENT or (segment.title and not title):
            title = (segment.title or "").encode(errors="replace").decode()
        if not (text := encode_paragraphs(segment.text)):
            pending_boundary = boundary
            continue
        chunks = [text] if len(text) <= BLOCK_BYTES else [c.strip() for c, _ in split_into_blocks([text], file_name)]
        for chunk in filter(None, chunks):
            max_size = BLOCK_BYTES if b"\n" in boundary.value else 2 * BLOCK_BYTES  # avoid cutting inside a paragraph
            if builder.size and builder.size + len(chunk) > max_size:
                yield builder.build_block(file_name, pop_consumed_bytes())
                builder = _BlockBuilder(continues=boundary is not Boundary.DOCUMENT)
            builder.append_text(chunk, segment.location, boundary, title)
            boundary = Boundary.PARAGRAPH
        pending_boundary = Boundary.NONE
    if builder.size:
        yield builder.build_block(file_name, pop_consumed_bytes())


def _select_stronger(first: Boundary, second: Boundary) -> Boundary:
    if first is Boundary.NONE:
        return second
    return max(first, second, key=list(Boundary).index)


class _BlockBuilder:
    def __init__(self, continues: bool) -> None:
        self.size = 0
        self._continues = continues
        self._chunks: list[bytes] = []
        self._titles: list[str] = []
        self._offsets: list[int] = []
        self._locations: list[str | int] = []

    def append_text(self, text: bytes, location: str | int, boundary: Boundary, title: str) -> None:
        if not self.size or boundary is Boundary.DOCUMENT:
            self._titles.append(title)
        separator = boundary.value if self.size else b""
        if not self.size or location != self._locations[-1]:
            self._offsets.append(self.size + len(separator))
            self._locations.append(location)
        self._chunks += separator, text
        self.size += len(separator) + len(text)

    def build_block(self, file_name: str, consumed_bytes: int) -> Block:
        titles = self._titles if any(self._titles) else None
        locations = Locations(self._offsets, self._locations)
        return Block(b"".join(self._chunks), file_name, titles, self._continues, consumed_bytes, locations)
