"""The reader for plain text: each line is a paragraph, and a blank line ends a document."""

import re
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from idiomine.errors import IdiomineError
from idiomine.io.streams import transcode_to_utf8
from idiomine.readers.blocks import BLOCK_BYTES, Block, Verbatim
from idiomine.readers.pipes import Pipe
from idiomine.readers.source import ReadOptions, Source, SourceReader, TextLayout
from idiomine.readers.wrap_detection import WrapWidth, detect_wrap_width, find_wrapped_ranges
from idiomine.readers.wrapping import unwrap_lines

BOUNDARY_SEARCH_BYTES = 1 << 20  # also the maximum length of text without a space

_STRIPPED_BYTES = b"\0 \t\n\r\f\v"
_LAYOUT_SAMPLE_BYTES = 1 << 18
_HORIZONTAL_WHITESPACE = rb"(?:[\0 \t\r\f\v]|\xc2\xa0)*+"
BLANK_LINES = re.compile(rb"\n(?:" + _HORIZONTAL_WHITESPACE + rb"\n)++")
_SENTENCE_END = rb"(?:[.!?](?<=[^\sA-Z.]{3}.)|\xe0\xa5\xa4)"  # not after Mr or U.S; the second branch is the danda
_COMPLETE_SENTENCES = re.compile(rb"(?s).*(?:" + _SENTENCE_END + rb"|\n)" + _HORIZONTAL_WHITESPACE + rb"\n")
_BOUNDARY_PATTERNS = (  # in order of preference
    BLANK_LINES,
    re.compile(_SENTENCE_END + rb"\r?\n"),
    re.compile(rb"\n"),
    re.compile(_SENTENCE_END + rb"\s"),
    re.compile(rb"[.!?,;:]\s"),
    re.compile(rb"\s"),
)


def read_plain_text(source: Source) -> Iterator[Block]:
    def find_first_boundary(text: bytes) -> int | None:
        return _find_boundary(text, 0, source.name)[0] if len(text) >= BOUNDARY_SEARCH_BYTES else None

    reader = SourceReader(source, find_first_boundary)
    builder = _PlainBlockBuilder(source.name, source.options.layout)
    if source.start:  # every byte range samples the start of the file, so that all ranges use the same layout
        builder.extend_sample(source.read_prefix(_LAYOUT_SAMPLE_BYTES))
    for text, continues in split_into_blocks(reader, source.name):
        if continues is None:
            builder.extend_sample(text)
            continues = bool(reader.skipped_prefix) and not BLANK_LINES.search(reader.skipped_prefix)
        if text:
            yield builder.build_block(text, continues, reader.pop_consumed_bytes())


def read_plain_pipe(pipe: Pipe, name: str, options: ReadOptions) -> Iterator[Block]:
    """Like `read_plain_text`, but also yield the complete lines that have arrived whenever `pipe` is idle."""
    builder = _PlainBlockBuilder(name, options.layout)

    def find_idle_boundary(buffer: bytearray) -> int:
        if not pipe.is_idle():
            return 0
        if builder.get_wrap_width() is None:
            return buffer.rfind(b"\n") + 1
        return match.end() if (match := _COMPLETE_SENTENCES.match(buffer)) else 0

    def sample_chunks() -> Iterator[bytes]:
        for chunk in transcode_to_utf8(pipe, name, options.encoding):
            builder.extend_sample(chunk)
            yield chunk

    separator = b"\n\n"  # the whitespace that ends the text so far
    for text, _ in split_into_blocks(sample_chunks(), name, find_idle_boundary):
        if text:
            content_start = len(text) - len(text.lstrip())
            continues = not BLANK_LINES.search(separator + text[:content_start])
            yield builder.build_block(text, continues, pipe.pop_consumed_bytes())
            if content_start < len(text):
                separator = text[len(text.rstrip()) :]
            else:
                separator = separator + text if continues else b"\n\n"


class _PlainBlockBuilder:
    """Converts consecutive texts of one file to blocks, with the layout that the start of the file has."""

    def __init__(self, file_name: str, layout: TextLayout) -> None:
        self._file_name = file_name
        self._layout = layout
        self._sample = b""
        self._wrap_width: WrapWidth | None = None
        self._is_width_stale = False
        self._first_line = 1

    def extend_sample(self, text: bytes) -> None:
        if self._layout != "lines" and len(self._sample) < _LAYOUT_SAMPLE_BYTES:
            self._sample += text[: _LAYOUT_SAMPLE_BYTES - len(self._sample)]
            self._is_width_stale = True

    def get_wrap_width(self) -> WrapWidth | None:
        if self._is_width_stale:
            self._wrap_width = detect_wrap_width(self._sample.decode(errors="ignore"), self._layout == "wrapped")
            self._is_width_stale = False
        return self._wrap_width

    def build_block(self, text: bytes, continues: bool, consumed_bytes: int) -> Block:
        clean_text, verbatim = _clean_text(text, self._unwrap_text(text))
        first_line, line_count = self._first_line, text.count(b"\n")
        self._first_line += line_count
        return Block(
            clean_text, self._file_name, None, continues, consumed_bytes, None, verbatim, first_line, line_count
        )

    def _unwrap_text(self, text: bytes) -> bytes:
        if width := self.get_wrap_width():
            return unwrap_lines(text.decode(), width).encode()
        fragments: list[bytes] = []
        position = 0
        for start, end, width in find_wrapped_ranges(text) if self._layout == "auto" else ():
            fragments += text[position:start], unwrap_lines(text[start:end].decode(), width).encode()
            position = end
        return b"".join([*fragments, text[position:]])


def _clean_text(text: bytes, padded: bytes) -> tuple[bytes, Verbatim]:
    """Normalize the blank lines of `padded`, which is `text` unwrapped, and remove and record the deleted bytes."""
    padded = BLANK_LINES.sub(lambda match: b"\n\n".ljust(len(match[0]), b"\0"), padded)
    content = padded.strip(_STRIPPED_BYTES)
    start = len(padded) - len(padded.lstrip(_STRIPPED_BYTES))
    deletions = np.zeros(start, np.int64)
    if b"\0" in content:
        positions = np.flatnonzero(np.frombuffer(content, np.uint8) == 0)
        deletions, content = np.append(deletions, positions - np.arange(len(positions))), content.replace(b"\0", b"")
    return content, Verbatim(text, deletions)


def split_into_blocks(
    chunks: Iterable[bytes], file_name: str, find_early_boundary: Callable[[bytearray], int] | None = None
) -> Iterator[tuple[bytes, bool | None]]:
    """Yield texts of about BLOCK_BYTES, each with whether it starts inside a document (None for the first).

    After each chunk, `find_early_boundary` returns the length of a shorter text to yield from the buffer, or 0.
    """
    buffer, continues = bytearray(), None
    for chunk in chunks:
        buffer += chunk
        while len(buffer) > BLOCK_BYTES + BOUNDARY_SEARCH_BYTES:
            boundary, is_inside_document = _find_boundary(buffer, BLOCK_BYTES, file_name)
            yield bytes(memoryview(buffer)[:boundary]), continues
            del buffer[:boundary]
            continues = is_inside_document
        if find_early_boundary and (boundary := find_early_boundary(buffer)):
            yield bytes(memoryview(buffer)[:boundary]), continues
            del buffer[:boundary]
            continues = True
    yield bytes(buffer), continues


def _find_boundary(text: bytes | bytearray, start: int, file_name: str) -> tuple[int, bool]:
    """Return the best boundary within BOUNDARY_SEARCH_BYTES after `start`, and whether it is inside a document."""
    for pattern in _BOUNDARY_PATTERNS:
        if match := pattern.search(text, start, start + BOUNDARY_SEARCH_BYTES):
            return match.end(), pattern is not BLANK_LINES
    raise IdiomineError(
        f"{file_name} has over {BOUNDARY_SEARCH_BYTES >> 20} MB without a space. Give text with spaces between words."
    )
