"""The input of every writer: a block, its position in the source text, and its matches.

The source text of plain text is the file itself. That of any other format is what `extract` writes for the file.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.matching.match_rows import SearchResult
from idiomine.matching.matcher import Matcher
from idiomine.matching.writers.segments import split_segments
from idiomine.patterns.model import FIRST, STOP
from idiomine.readers.blocks import Block, Verbatim
from idiomine.runtime.array_types import IntegerArray


class Chunk(NamedTuple):
    block: Block
    source_text: Verbatim  # the block's part of the source text
    first_line: int  # of `source_text`, from 1
    first_column: int  # in code points; not 0 if the block starts inside a line
    starts_file: bool


class Span(NamedTuple):
    """The union of overlapping segments. The lists have rows of the chunk's matches."""

    first_token: int
    last_token: int
    matches: list[int]  # that of each segment
    starting_matches: list[int]
    ending_matches: list[int]


class TaggedChunk(NamedTuple):
    chunk: Chunk
    matcher: Matcher
    result: SearchResult  # for the block's text

    def get_source_offsets(self) -> tuple[IntegerArray, IntegerArray]:
        """Return the start and the end of each token, as byte offsets into the chunk's source text."""
        (starts, ends, _), source_text = self.result.tokens, self.chunk.source_text
        if not len(source_text.deletions):
            return starts, ends
        return source_text.map_starts(starts), source_text.map_ends(ends)

    def build_label_table(self, rows: slice | IntegerArray = slice(None)) -> pl.DataFrame:
        return self.matcher.labeler.build_table(self.result, rows)

    def merge_overlaps(self) -> list[Span]:
        matches = self.result.matches
        match_firsts, match_stops = matches[:, FIRST].tolist(), matches[:, STOP].tolist()
        spans: list[Span] = []
        for first, stop, match in split_segments(matches).tolist():
            if not spans or first > spans[-1].last_token:
                spans.append(Span(first, stop - 1, [], [], []))
            elif stop - 1 > spans[-1].last_token:
                spans[-1] = spans[-1]._replace(last_token=stop - 1)
            spans[-1].matches.append(match)
            if first == match_firsts[match]:
                spans[-1].starting_matches.append(match)
            if stop == match_stops[match]:
                spans[-1].ending_matches.append(match)
        return spans


def number_blocks(blocks: Iterable[Block]) -> Iterator[Chunk]:
    """Yield the blocks of one file with their positions in its source text."""
    line, column, starts_file = 1, 0, True
    for block in blocks:
        if block.verbatim is not None:
            source_text, line_count = block.verbatim, block.line_count
        elif block.text:
            separator = b"" if starts_file or block.continues else b"\n"
            source_text = Verbatim(b"%b%b\n" % (separator, block.text), np.zeros(len(separator), np.int64))
            line_count = source_text.text.count(b"\n")
        else:
            continue
        yield Chunk(block, source_text, line, column, starts_file)
        last_line = source_text.text[source_text.text.rfind(b"\n") + 1 :]
        line, column, starts_file = line + line_count, (0 if line_count else column) + len(last_line.decode()), False


def search_chunk(chunk: Chunk, matcher: Matcher, overlaps: bool = False) -> TaggedChunk:
    return TaggedChunk(chunk, matcher, matcher.search_bytes(chunk.block.text, overlaps))
