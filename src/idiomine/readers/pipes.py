"""Reading of standard input and other pipes while their content arrives."""

import re
import select
from collections.abc import Iterator
from io import BufferedReader

from idiomine.io.compression import CHUNK_BYTES

_IDLE_TIMEOUT_SECONDS = 0.05
# A prefix of such lines does not decide the format. It may end in a partial line.
_UNDECIDED_LINES = (
    rb"# ?(?:[\w. -]+=|new).*",  # CoNLL-U's comments
    rb"[ \t\r\[{\d]*",  # the start of JSON or of subtitles
    rb"[ \t]*<.*>\r?",
)
_UNDECIDED_PREFIX = re.compile(rb"(?:\xef\xbb\xbf)?(?:(?:%b)\n)*+.*" % b"|".join(_UNDECIDED_LINES))


class Pipe:
    """A stream that can be read once. `prefix` is its start, for format detection."""

    def __init__(self, stream: BufferedReader, prefix_size: int) -> None:
        self._stream = stream
        self._is_at_end = False
        self.prefix = b""
        while len(self.prefix) < prefix_size and (chunk := self._read_chunk()):
            self.prefix += chunk
            if not _UNDECIDED_PREFIX.fullmatch(self.prefix) and self.is_idle():
                break
        self._unreported_bytes = len(self.prefix)

    def __iter__(self) -> Iterator[bytes]:
        yield self.prefix
        while chunk := self._read_chunk():
            self._unreported_bytes += len(chunk)
            yield chunk

    def is_idle(self) -> bool:
        """Return whether the stream is open and nothing arrives within a short timeout."""
        try:
            return not (self._is_at_end or select.select([self._stream], [], [], _IDLE_TIMEOUT_SECONDS)[0])
        except OSError, ValueError:  # an in-memory stream, or Windows, where only sockets can be polled
            return True

    def pop_consumed_bytes(self) -> int:
        byte_count, self._unreported_bytes = self._unreported_bytes, 0
        return byte_count

    def _read_chunk(self) -> bytes:
        chunk = b"" if self._is_at_end else self._stream.read1(CHUNK_BYTES)  # a terminal signals its end only once
        self._is_at_end = not chunk
        return chunk
