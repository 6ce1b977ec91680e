"""Integrity checks of a PDF file. PDFium opens many corrupt files, and omits the missing text without an error."""

import mmap
import re
import zlib

from idiomine.errors import CorruptFileError
from idiomine.io.streams import open_binary
from idiomine.readers.source import Source

_MARKER_SEARCH_BYTES = 1 << 16
_DICTIONARY_SEARCH_BYTES = 256
_MAX_CHECKED_BYTES = 4 << 20  # of one stream, before and after decompression
_ZLIB_STREAM_START = re.compile(rb"stream\r?\n(?=x[\x01\x5e\x9c\xda]|H\x89|h\xde)")
_IMAGE_SUBTYPE = re.compile(rb"/Image\b")  # images are large, and do not affect the text


def check_integrity(source: Source) -> None:
    """Raise CorruptFileError if the header or the end-of-file marker is missing, or a stream fails its checksum."""
    with open_binary(source.path) as file:
        if b"%PDF-" not in file.read(_MARKER_SEARCH_BYTES):
            raise CorruptFileError(source.name, "it does not start with a PDF header")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            _, marker, remainder = content[-_MARKER_SEARCH_BYTES:].rpartition(b"%%EOF")
            if not marker or b" obj" in remainder:
                raise CorruptFileError(source.name, "the PDF end-of-file marker is missing")
            if (offset := _find_corrupt_stream(content)) is not None:
                raise CorruptFileError(source.name, f"the compressed data at byte {offset} is invalid")


def _find_corrupt_stream(content: mmap.mmap) -> int | None:
    """Return the offset of the first invalid stream. If most are invalid, the cause is encryption or the PDF writer."""
    invalid_offsets, stream_count, end = [], 0, 0
    while (match := _ZLIB_STREAM_START.search(content, end)) and (end := content.find(b"endstream", match.end())) > 0:
        start = match.end()
        if _IMAGE_SUBTYPE.search(content, max(0, start - _DICTIONARY_SEARCH_BYTES), start):
            continue
        stream_count += 1
        if end - start <= _MAX_CHECKED_BYTES and not _is_valid_zlib(content[start:end].rstrip(b"\r\n")):
            invalid_offsets.append(start)
    return invalid_offsets[0] if 0 < 2 * len(invalid_offsets) <= stream_count else None


def _is_valid_zlib(data: bytes) -> bool:
    """Return whether `data` decompresses. Some PDF writers omit the checksum, or end with a flush and no last block."""
    decompressor = zlib.decompressobj()
    try:
        if len(decompressor.decompress(data, _MAX_CHECKED_BYTES)) == _MAX_CHECKED_BYTES or decompressor.eof:
            return True
    except zlib.error:
        return False
    raw_decompressor = zlib.decompressobj(-zlib.MAX_WBITS)
    raw_decompressor.decompress(data[2:])
    return raw_decompressor.eof or b"\0\0\xff\xff" in data[-8:]
