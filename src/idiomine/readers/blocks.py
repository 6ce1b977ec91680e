"""The types that connect the readers to the rest of the package."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from idiomine.runtime.array_types import Int64Array, IntegerArray

BLOCK_BYTES = 4 << 20  # the target size of a block; no block exceeds twice this size
OMISSION_MARKER = "[…]"  # replaces removed content; it ends the sentence, so no n-gram crosses it


class Locations(NamedTuple):
    """Where a block's text comes from: `values[i]` holds from the byte `offsets[i]` up to the next offset.

    A string is a complete label, such as "page 3" or "00:01:02.500". An integer n is the label "line n", counted from
    the start of the source's byte range.
    """

    offsets: Sequence[int] | Int64Array  # ascending, from 0
    values: Sequence[str | int] | Int64Array


class Verbatim(NamedTuple):
    """The plain text from which a block's text was made, by deleting bytes and replacing line ends with spaces."""

    text: bytes
    deletions: Int64Array  # for each deleted byte, the offset in the block's text of the next remaining byte

    def map_starts(self, starts: IntegerArray) -> IntegerArray:
        """Convert offsets at which something starts in the block's text to offsets in `text`."""
        return (starts + self.deletions.searchsorted(starts, "right")).astype(starts.dtype)

    def map_ends(self, ends: IntegerArray) -> IntegerArray:
        return (ends + self.deletions.searchsorted(ends, "left")).astype(ends.dtype)


class Block(NamedTuple):
    """Valid UTF-8 text: one paragraph per line, one blank line between documents, no blank line at either end.

    Plain text has `verbatim`, and its blocks' verbatim texts concatenate to the source, so `text` may be empty. Every
    other format has `locations`.
    """

    text: bytes
    source: str  # the file's display name
    titles: list[str] | None = None  # one for each document in `text`, if the format has titles
    continues: bool = False  # the first document started in the previous block
    consumed_bytes: int = 0  # this block's share of `Partition.size`, for progress reporting
    locations: Locations | None = None
    verbatim: Verbatim | None = None
    first_line: int = 1  # of `verbatim`, counted from the start of the source's byte range
    line_count: int = 0  # the line ends of the source that this block consumed, in formats that are located by line

    def get_locations(self) -> Locations:
        if self.verbatim is None:
            return self.locations or Locations([0], [""])
        deletions = self.verbatim.deletions
        line_starts = np.append(0, np.flatnonzero(np.frombuffer(self.verbatim.text, np.uint8) == ord("\n")) + 1)
        offsets = line_starts - (deletions + np.arange(len(deletions))).searchsorted(line_starts)
        return Locations(offsets, self.first_line + np.arange(len(offsets)))


class Partition(Protocol):
    """The part of a corpus that one task reads. It is picklable, and independent of the number of workers."""

    @property
    def name(self) -> str: ...

    @property
    def size(self) -> int:
        """The size on disk, in bytes."""

    @property
    def paths(self) -> list[Path]:
        """The files that it reads."""

    @property
    def fingerprint(self) -> str:
        """A hash of the content and the reading options."""

    def read_blocks(self) -> Iterator[Block]: ...
