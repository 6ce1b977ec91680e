"""Decompression of input files. Corrupt data raises an error; it is never treated as the end of the file."""

import bz2
import lzma
from collections.abc import Callable, Iterator
from io import BufferedReader
from typing import Literal

lazy from xopen import xopen

from idiomine.errors import CorruptFileError

type Compression = Literal["gz", "bz2", "xz", "zst"]

CHUNK_BYTES = 1 << 20
COMPRESSION_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")
MAX_MAGIC_BYTES = 10

_MAGIC_NUMBERS: dict[Compression, tuple[bytes, ...]] = {
    "gz": (b"\x1f\x8b",),
    "bz2": tuple(b"BZh%d%b" % (level, marker) for level in range(1, 10) for marker in (b"1AY&SY", b"\x17rE8P\x90")),
    "xz": (b"\xfd7zXZ\x00",),
    "zst": (b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"),  # pzstd starts with a skippable frame
}


def detect_compression(prefix: bytes) -> Compression | None:
    """Return the compression format of a file that starts with `prefix`, or None if it is not compressed."""
    return next((compression for compression, magic in _MAGIC_NUMBERS.items() if prefix.startswith(magic)), None)


def decompress_stream(file: BufferedReader, file_name: str, chunk_size: int = CHUNK_BYTES) -> Iterator[bytes]:
    """Yield the content of `file`, compressed or not, in chunks of at most `chunk_size` bytes."""
    compression = detect_compression(file.peek(MAX_MAGIC_BYTES))
    if compression is None:
        yield from iter(lambda: file.read1(chunk_size), b"")
        return
    try:
        if compression in ("bz2", "xz"):
            create_decompressor = bz2.BZ2Decompressor if compression == "bz2" else lzma.LZMADecompressor
            yield from _decompress_concatenated_streams(file, create_decompressor, chunk_size)
        else:
            with xopen(file, "rb", format=compression, threads=0) as content:
                yield from iter(lambda: content.read(chunk_size), b"")
    except MemoryError:
        raise
    except Exception as error:  # each compression library defines a different exception class
        raise CorruptFileError(file_name, error) from error


def _decompress_concatenated_streams(
    file: BufferedReader,
    create_decompressor: Callable[[], bz2.BZ2Decompressor | lzma.LZMADecompressor],
    chunk_size: int,
) -> Iterator[bytes]:
    """Replaces `bz2.open` and `lzma.open`, which treat a corrupt stream after the first as the end of the file."""
    decompressor, compressed = create_decompressor(), b""
    while True:
        if decompressor.eof:
            compressed = decompressor.unused_data.lstrip(b"\0")  # streams may be padded
            while not compressed and (compressed := file.read(chunk_size)):
                compressed = compressed.lstrip(b"\0")
            if not compressed:
                return
            decompressor = create_decompressor()
        elif decompressor.needs_input and not (compressed := file.read(chunk_size)):
            raise EOFError("unexpected end of compressed data")
        if chunk := decompressor.decompress(compressed, chunk_size):
            yield chunk
        compressed = b""
