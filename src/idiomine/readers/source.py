"""An input file or a byte range of one, with its reading options, and a reader of its text."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Literal, get_args
lazy import hashlib

from idiomine.errors import CorruptFileError, IdiomineError
from idiomine.io.compression import CHUNK_BYTES, MAX_MAGIC_BYTES, Compression, decompress_stream, detect_compression
from idiomine.io.streams import align_to_lines, get_codec_name, open_binary, transcode_to_utf8
from idiomine.runtime.validation import check_choice, check_string
lazy from idiomine.readers.bzip2 import decompress_byte_range

TextLayout = Literal["auto", "lines", "wrapped"]
type SourceFormat = Literal[
    "text",
    "texts",  # given from Python
    "mediawiki",
    "wikiextractor",
    "conllu",
    "jsonl",
    "json",
    "table",
    "parquet",
    "xlsx",
    "pdf",
    "docx",
    "odt",
    "epub",
    "html",
    "markdown",
    "subtitles",
    "xml",
]
# Returns the offset of the first boundary in its argument, or None if it needs more bytes.
type BoundaryFinder = Callable[[bytes], int | None]

# Every run stores a hash of this string as its input fingerprint. The string, and the values of TextLayout and
# SourceFormat, are therefore part of the file format.
_DIGEST_PREFIX = "({name!r}, ReadOptions(encoding={encoding!r}, layout={layout!r}, text_column={column!r}), {format!r})"


@dataclass(frozen=True)
class ReadOptions:
    """The public parameters that control reading. Construction validates them."""

    encoding: str = "utf-8"
    layout: TextLayout = "auto"
    text_column: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "encoding", get_codec_name(self.encoding))
        object.__setattr__(self, "layout", check_choice("layout", self.layout, get_args(TextLayout)))
        if self.text_column is not None:
            check_string("text_column", self.text_column)


@dataclass(frozen=True)
class Source:
    """The bytes `start:end` of a file."""

    path: Path
    name: str  # the display name
    options: ReadOptions
    file_size: int
    mtime_ns: int
    start: int
    end: int
    format: SourceFormat | None = None  # part of the fingerprint, and set only for texts and large files
    detected_format: SourceFormat = "text"  # selects the reader
    index_path: Path | None = None  # with the format "texts", the offset and number of each

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def is_whole_file(self) -> bool:
        return self.size == self.file_size

    def check_unchanged(self) -> None:
        """Raise an error if the file was modified after it was fingerprinted."""
        status = self.path.stat()
        if (status.st_size, status.st_mtime_ns) != (self.file_size, self.mtime_ns):
            raise IdiomineError(f"{self.name} changed while it was read. Run the command again once it is complete.")

    def detect_compression(self) -> Compression | None:
        with open_binary(self.path) as file:
            return detect_compression(file.read(MAX_MAGIC_BYTES))

    def compute_digest(self) -> bytes:
        """Return the SHA-256 of the base name, the options, the format and the bytes in the range."""
        prefix = _DIGEST_PREFIX.format(
            name=Path(self.name).name,
            encoding=self.options.encoding,
            layout=self.options.layout,
            column=self.options.text_column,
            format=self.format,
        )
        digest = hashlib.sha256(prefix.encode())
        with open_binary(self.path) as file:
            for chunk in _read_byte_range(file, self.name, self.start, self.end):
                digest.update(chunk)
        return digest.digest()

    def read_prefix(self, size: int) -> bytes:
        """Return the first `size` bytes of the whole file, decompressed but not decoded."""
        prefix = b""
        with open_binary(self.path) as file:
            for chunk in decompress_stream(file, self.name, size):
                if len(prefix := prefix + chunk) >= size:
                    break
        return prefix[:size]


def create_source(path: Path, name: str, options: ReadOptions) -> Source:
    status = path.stat()
    return Source(path.absolute(), name, options, status.st_size, status.st_mtime_ns, 0, status.st_size)


class SourceReader:
    """One pass over a source's text, in chunks of UTF-8.

    A byte range starts and ends at arbitrary offsets. Both are advanced to the next boundary that `find_boundary`
    returns, so that adjacent ranges neither overlap nor leave a gap.
    """

    def __init__(
        self, source: Source, find_boundary: BoundaryFinder | None = None, encoding: str | None = None
    ) -> None:
        self.source = source
        self.skipped_prefix = b""  # the bytes before the first boundary, which belong to the previous range
        self.reaches_end_of_file = source.end == source.file_size  # final only after the pass
        self._find_boundary = find_boundary
        self._encoding = encoding or source.options.encoding
        self._position = self._reported_position = source.start

    def __iter__(self) -> Iterator[bytes]:
        source = self.source
        with open_binary(source.path) as file:
            chunks = decompress_stream(file, source.name) if source.is_whole_file else self._read_aligned_range(file)
            for chunk in transcode_to_utf8(chunks, source.name, self._encoding):
                self._position = min(file.tell(), source.end)
                yield chunk
        self._position = source.end

    def read_lines(self) -> Iterator[str]:
        for chunk in align_to_lines(self, self.source.name):
            yield from chunk[:-1].decode().split("\n")

    def pop_consumed_bytes(self) -> int:
        """Return the number of bytes read from disk since the previous call."""
        byte_count, self._reported_position = self._position - self._reported_position, self._position
        return byte_count

    def _read_aligned_range(self, file: BinaryIO) -> Iterator[bytes]:
        source = self.source
        read_range = decompress_byte_range if source.detect_compression() == "bz2" else _read_byte_range

        def read_to_final_boundary() -> Iterator[bytes]:
            yield from read_range(file, source.name, source.start, source.end)
            extension, remainder = self._split_at_boundary(read_range(file, source.name, source.end, source.file_size))
            self.reaches_end_of_file = remainder is None
            yield extension

        chunks = read_to_final_boundary()
        if source.start:
            self.skipped_prefix, remainder = self._split_at_boundary(chunks)
            if remainder is None:
                self.reaches_end_of_file = False
                return
            yield remainder
        yield from chunks

    def _split_at_boundary(self, chunks: Iterator[bytes]) -> tuple[bytes, bytes | None]:
        """Return the bytes before the first boundary, and those already read after it (None without a boundary)."""
        assert self._find_boundary
        buffer = b""
        for chunk in chunks:
            if (boundary := self._find_boundary(buffer := buffer + chunk)) is not None:
                return buffer[:boundary], buffer[boundary:]
        return buffer, None


def _read_byte_range(file: BinaryIO, file_name: str, start: int, end: int) -> Iterator[bytes]:
    file.seek(start)
    for position in range(start, end, CHUNK_BYTES):
        expected_size = min(CHUNK_BYTES, end - position)
        if len(chunk := file.read(expected_size)) < expected_size:
            raise CorruptFileError(file_name, "its size decreased while it was read")
        yield chunk
