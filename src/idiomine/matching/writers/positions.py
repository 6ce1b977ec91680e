"""The line, offsets, location and sentence of each match, as arrays that JSON lines, tables and HTML share."""

from typing import NamedTuple

import numpy as np

from idiomine.matching.match_rows import is_fixed_token
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.patterns.model import ENTRY, FIRST, STOP
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK

MAX_SENTENCE_BYTES = 800  # a longer sentence is cut to a window around the match
WINDOW_CONTEXT_BYTES = 200  # on each side of the match
LINE_LABEL = "line "
CUT_PREFIX, CUT_SUFFIX = "… ", " …"

# The columns of a row. TEXT_* are byte offsets into the source text, and SENTENCE_* into the block's text. WORD_* are
# row indices into `words`. LINE counts from the chunk's first line, and LABEL is an index into `labels`.
(
    ENTRY_INDEX,
    TEXT_START,
    TEXT_END,
    LINE,
    WORD_START,
    WORD_STOP,
    LABEL,
    SENTENCE_START,
    SENTENCE_END,
    IS_START_CUT,
    IS_END_CUT,
) = range(11)
_COLUMN_COUNT = 11
_NEWLINE = ord("\n")


class MatchPositions(NamedTuple):
    rows: Int32Array  # (matches, 11)
    words: Int64Array  # (words, 2): code point offsets from the start of the line in which the match starts
    labels: list[str]  # empty for plain text, which is located by line


def locate_matches(tagged_chunk: TaggedChunk) -> MatchPositions:
    chunk, _, result = tagged_chunk
    (starts, ends, flags), matches = result.tokens, result.matches
    rows = np.empty((len(matches), _COLUMN_COUNT), np.int32)
    words = np.empty((matches[:, STOP].sum(dtype=np.int64) - matches[:, FIRST].sum(dtype=np.int64), 2), np.int64)
    source_bytes = np.frombuffer(chunk.source_text.text, np.uint8)
    _fill_source_positions(rows, words, source_bytes, *tagged_chunk.get_source_offsets(), matches, chunk.first_column)
    _fill_sentence_ranges(rows, starts, ends, flags, matches)
    if chunk.block.verbatim is not None:
        return MatchPositions(rows, words, [])
    offsets, values = chunk.block.get_locations()
    rows[:, LABEL] = np.searchsorted(offsets, starts[matches[:, FIRST]], "right") - 1
    return MatchPositions(rows, words, list(map(format_location, values)))


def format_location(value: str | int) -> str:
    """Return the label of one of `Locations.values`."""
    return value if isinstance(value, str) else f"{LINE_LABEL}{value}"


@kernel(interpretable=True, allocates=False)
def _fill_source_positions(
    rows: Int32Array,
    words: Int64Array,
    text: UInt8Array,
    starts: Int32Array,
    ends: Int32Array,
    matches: Int32Array,
    first_column: int,
) -> None:
    """Fill `words`, and the columns of `rows` up to LABEL. `starts` and `ends` are the tokens' offsets in `text`."""
    position, line, column, word_count = np.int64(0), 0, np.int64(first_column), 0
    for match in range(len(matches)):
        first, stop = matches[match, FIRST], matches[match, STOP]
        while position < starts[first]:
            byte = text[np.uint64(position)]
            column += byte & 0xC0 != 0x80
            if byte == _NEWLINE:
                line, column = line + 1, np.int64(0)
            position += 1
        rows[match, ENTRY_INDEX], rows[match, LINE], rows[match, LABEL] = matches[match, ENTRY], line, 0
        rows[match, TEXT_START], rows[match, TEXT_END], rows[match, WORD_START] = position, ends[stop - 1], word_count
        is_ascii = _count_characters(text, position, np.int64(ends[stop - 1]), False) == ends[stop - 1] - position
        end_byte, end = position, column
        for token in range(first, stop):
            if not is_fixed_token(matches, match, token):
                continue
            start = end + _count_characters(text, end_byte, np.int64(starts[token]), is_ascii)
            end_byte = np.int64(ends[token])
            end = start + _count_characters(text, np.int64(starts[token]), end_byte, is_ascii)
            words[word_count, 0], words[word_count, 1] = start, end
            word_count += 1
        rows[match, WORD_STOP] = word_count


@kernel(interpretable=True, allocates=False)
def _fill_sentence_ranges(
    rows: Int32Array, starts: Int32Array, ends: Int32Array, flags: UInt8Array, matches: Int32Array
) -> None:
    """Fill the columns of `rows` from SENTENCE_START. A match that contains a sentence end gets both sentences."""
    sentence_first, sentence_stop = np.int64(0), np.int64(0)  # the tokens of the sentence in which the match starts
    for match in range(len(matches)):
        first, stop = np.int64(matches[match, FIRST]), np.int64(matches[match, STOP])
        if first >= sentence_stop:
            sentence_first, sentence_stop = first, _find_sentence_stop(flags, first + 1)
            while sentence_first and not flags[sentence_first] & BOUNDARY_MASK:
                sentence_first -= 1
        max_stop = sentence_stop if stop <= sentence_stop else _find_sentence_stop(flags, stop)
        window_first, window_stop = sentence_first, max_stop
        if ends[max_stop - 1] - starts[sentence_first] > MAX_SENTENCE_BYTES:
            window_first, window_stop = first, stop
            while window_first > sentence_first and starts[first] - starts[window_first - 1] <= WINDOW_CONTEXT_BYTES:
                window_first -= 1
            while window_stop < max_stop and ends[window_stop] - ends[stop - 1] <= WINDOW_CONTEXT_BYTES:
                window_stop += 1
        rows[match, SENTENCE_START], rows[match, SENTENCE_END] = starts[window_first], ends[window_stop - 1]
        rows[match, IS_START_CUT], rows[match, IS_END_CUT] = window_first > sentence_first, window_stop < max_stop


@kernel(interpretable=True, inline="llvm")
def _find_sentence_stop(flags: UInt8Array, token: np.int64) -> np.int64:
    """Return the first token from `token` on that starts a sentence, or the number of tokens."""
    while token < len(flags) and not flags[np.uint64(token)] & BOUNDARY_MASK:
        token += 1
    return token


@kernel(interpretable=True, inline="llvm")
def _count_characters(text: UInt8Array, start: int, end: int, is_ascii: bool) -> int:
    """Return the number of code points in text[start:end]."""
    if is_ascii:
        return end - start
    count = 0
    for index in range(start, end):
        count += text[np.uint64(index)] & 0xC0 != 0x80
    return count
