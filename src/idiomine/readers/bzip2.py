"""Random access to bzip2 files, whose blocks are independent but not aligned to bytes."""

import bz2
import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from idiomine.errors import CorruptFileError
from idiomine.io.compression import CHUNK_BYTES

_BLOCK_MAGIC, _END_MAGIC = 0x314159265359, 0x177245385090  # each is followed by a checksum
_MAGIC_BITS, _CHECKSUM_BITS = 48, 32
_HEADER_BYTES = 15  # covers a magic number and the fields that confirm it
_MAX_BLOCK_BYTES = 900_000
_TRUNCATION_REASON = "unexpected end of compressed data"


class _Marker(NamedTuple):
    """The start of a block, or the end of a stream."""

    bit_offset: int
    magic: int


def decompress_byte_range(file: BinaryIO, file_name: str, start: int, end: int) -> Iterator[bytes]:
    """Yield the content of each block whose marker starts in the bytes `start:end`, after verifying its checksum."""
    file.seek(start)
    buffer, buffer_offset, search_start = b"", start, 0  # `buffer` starts at byte `buffer_offset` of the file
    previous_marker: _Marker | None = None
    while True:
        buffer += (chunk := file.read(CHUNK_BYTES))
        search_end = len(buffer) - _HEADER_BYTES if chunk else len(buffer)
        for marker in _find_markers(buffer, search_start, search_end):
            if previous_marker and previous_marker.magic == _BLOCK_MAGIC:
                yield _decompress_block(buffer, previous_marker.bit_offset, marker.bit_offset, file_name)
            elif previous_marker and marker.bit_offset - previous_marker.bit_offset > 8 * _HEADER_BYTES:
                raise CorruptFileError(file_name, "a compressed block has no header")
            if buffer_offset + marker.bit_offset // 8 >= end:
                return
            previous_marker = marker
        if not chunk:
            if previous_marker and (
                previous_marker.magic == _BLOCK_MAGIC or len(buffer) - previous_marker.bit_offset // 8 > 11
            ):
                raise CorruptFileError(file_name, _TRUNCATION_REASON)
            return
        search_start = max(search_start, search_end)
        processed_bytes = previous_marker.bit_offset // 8 if previous_marker else search_start
        if search_start - processed_bytes > 4 * _MAX_BLOCK_BYTES:
            raise CorruptFileError(file_name, "a compressed block has no end")
        buffer = buffer[processed_bytes:]
        buffer_offset += processed_bytes
        search_start -= processed_bytes
        if previous_marker:
            previous_marker = _Marker(previous_marker.bit_offset % 8, previous_marker.magic)


def check_end_marker(file: BinaryIO, file_name: str) -> None:
    """Detect a truncated file before it is read, which can take hours."""
    file.seek(-_HEADER_BYTES, os.SEEK_END)
    if not any(marker.magic == _END_MAGIC for marker in _find_markers(file.read(), 0, _HEADER_BYTES)):
        raise CorruptFileError(file_name, _TRUNCATION_REASON)


def _find_markers(data: bytes, start: int, end: int) -> list[_Marker]:
    """Return the markers that start in the bytes `start:end`, in order."""
    markers = []
    for magic in (_BLOCK_MAGIC, _END_MAGIC):
        for shift in range(8):
            aligned_bytes = (magic << 8 - shift).to_bytes(7)[1:6]
            index = start
            while (index := data.find(aligned_bytes, index + 1, max(0, end + 5))) > 0:
                if _is_marker(data, bit_offset := 8 * (index - 1) + shift, magic):
                    markers.append(_Marker(bit_offset, magic))
    return sorted(markers)


def _is_marker(data: bytes, bit_offset: int, magic: int) -> bool:
    """A magic number occurs by chance once in 2^48 bits, so the field after its checksum must be valid too."""
    field_start = bit_offset + _MAGIC_BITS + _CHECKSUM_BITS
    if field_start > 8 * len(data) or _read_bits(data, bit_offset, bit_offset + _MAGIC_BITS) != magic:
        return False
    if magic == _END_MAGIC:
        next_stream_start = (field_start + 7) // 8
        return data[next_stream_start : next_stream_start + 3] in (b"BZh", b"")
    return field_start + 25 <= 8 * len(data) and _read_bits(data, field_start, field_start + 25) <= _MAX_BLOCK_BYTES


def _read_bits(data: bytes, start_bit: int, end_bit: int) -> int:
    return int.from_bytes(data[start_bit // 8 : (end_bit + 7) // 8]) >> -end_bit % 8 & (1 << end_bit - start_bit) - 1


def _decompress_block(data: bytes, start_bit: int, end_bit: int, file_name: str) -> bytes:
    """Wrap the block in a single-block stream, whose checksum equals the block's, and decompress that."""
    checksum = _read_bits(data, start_bit + _MAGIC_BITS, start_bit + _MAGIC_BITS + _CHECKSUM_BITS)
    bit_count = end_bit - start_bit + _MAGIC_BITS + _CHECKSUM_BITS
    trailer = _END_MAGIC << _CHECKSUM_BITS | checksum
    stream = _read_bits(data, start_bit, end_bit) << _MAGIC_BITS + _CHECKSUM_BITS | trailer
    decompressor = bz2.BZ2Decompressor()
    try:
        content = decompressor.decompress(b"BZh9" + (stream << -bit_count % 8).to_bytes((bit_count + 7) // 8))
    except OSError as error:
        raise CorruptFileError(file_name, error) from error
    if not decompressor.eof or decompressor.unused_data:
        raise CorruptFileError(file_name, "a compressed block has the wrong length")
    return content
