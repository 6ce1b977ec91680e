r"""Text with each segment of a match joined into one token, and the inverse transformation.

Within a segment, a space becomes `_`, and a line end or any other byte between two words becomes `\xHH`.
A literal `_` or `\` is escaped with a backslash, so the encoding is lossless.
"""

import re

import numpy as np

from idiomine.matching.writers.appending import append_hex_byte
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.segments import SEGMENT_FIRST, SEGMENT_STOP, split_segments
from idiomine.runtime.array_types import Int32Array, UInt8Array
from idiomine.runtime.jit import kernel

_SPACE, _UNDERSCORE, _BACKSLASH, _LETTER_X = b" _\\x"
_MAX_ESCAPE_BYTES = 4  # \xHH
_ESCAPE_PATTERN = re.compile(rb"_|\\([\\_])|\\x([0-9a-f]{2})")


def join_matches(tagged_chunk: TaggedChunk) -> memoryview:
    """Return the source text with the segments of its matches joined. Segments that interleave become one token."""
    text = np.frombuffer(tagged_chunk.chunk.source_text.text, np.uint8)
    output = np.empty(_MAX_ESCAPE_BYTES * len(text), np.uint8)
    size = _write_joined_text(
        output, text, *tagged_chunk.get_source_offsets(), split_segments(tagged_chunk.result.matches)
    )
    return output[:size].data


def unjoin_text(text: bytes) -> bytes:
    if b"\\" not in text:
        return text.replace(b"_", b" ")
    return _ESCAPE_PATTERN.sub(lambda escape: escape[1] or (bytes([int(escape[2], 16)]) if escape[2] else b" "), text)


@kernel(interpretable=True, allocates=False)
def _write_joined_text(
    output: UInt8Array, text: UInt8Array, starts: Int32Array, ends: Int32Array, segments: Int32Array
) -> np.int64:
    """Return the number of bytes written. `starts` and `ends` have shape (tokens,), and `segments` (segments, 3)."""
    size, position, next_token = np.int64(0), np.int64(0), np.int64(0)
    for segment in range(len(segments)):
        first, stop = np.int64(segments[segment, SEGMENT_FIRST]), np.int64(segments[segment, SEGMENT_STOP])
        if first >= next_token:
            size = _copy_escaped_bytes(output, size, text, position, np.int64(starts[first]))
            position = np.int64(starts[first])
        for token in range(max(first, next_token), stop):
            for index in range(position, ends[token]):
                if text[index] == _SPACE:
                    output[size] = _UNDERSCORE
                    size += 1
                elif index < starts[token] or text[index] < _SPACE:  # a hyphenated word contains its line end
                    output[size], output[size + 1] = _BACKSLASH, _LETTER_X
                    size = append_hex_byte(output, size + 2, text[index])
                else:
                    size = _copy_escaped_bytes(output, size, text, index, index + 1)
            position, next_token = np.int64(ends[token]), np.int64(token + 1)
    return _copy_escaped_bytes(output, size, text, position, len(text))


@kernel(interpretable=True, inline="llvm")
def _copy_escaped_bytes(output: UInt8Array, size: np.int64, text: UInt8Array, start: int, end: int) -> np.int64:
    """Append text[start:end] to the first `size` bytes of `output`, and return the new size."""
    for index in range(start, end):
        byte = text[np.uint64(index)]
        if byte == _UNDERSCORE or byte == _BACKSLASH:  # noqa: SIM109 (a tuple is slower in Numba)
            output[np.uint64(size)] = _BACKSLASH
            size += 1
        output[np.uint64(size)] = byte
        size += 1
    return size
