"""Matches as JSON lines. A large lexicon gives millions of them, so a kernel writes the bytes."""

import json
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.matching.matcher import Matcher
from idiomine.matching.writers.appending import append_bytes, append_hex_byte, append_integer, append_literal
from idiomine.matching.writers.chunks import TaggedChunk
from idiomine.matching.writers.positions import (
    CUT_PREFIX,
    CUT_SUFFIX,
    ENTRY_INDEX,
    IS_END_CUT,
    IS_START_CUT,
    LABEL,
    LINE,
    LINE_LABEL,
    SENTENCE_END,
    SENTENCE_START,
    TEXT_END,
    TEXT_START,
    WORD_START,
    WORD_STOP,
    locate_matches,
)
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel

_LINE_KEY = tuple(b'","line":')
_START_KEY = tuple(b',"start":')
_END_KEY = tuple(b',"end":')
_WORDS_KEY = tuple(b',"words":[')
_LOCATION_KEY = tuple(b'],"location":"')
_SENTENCE_KEY = tuple(b'","sentence":"')
_OBJECT_END = tuple(b'"}\n')
_LINE_LABEL, _CUT_PREFIX, _CUT_SUFFIX = (tuple(text.encode()) for text in (LINE_LABEL, CUT_PREFIX, CUT_SUFFIX))
_UNICODE_ESCAPE = tuple(b"\\u00")
_SPACE, _QUOTE, _COMMA, _LEFT_BRACKET, _BACKSLASH, _RIGHT_BRACKET = b' ",[\\]'

_BUFFER_BYTES = 1 << 20  # small enough to stay in the CPU's cache until it is written
_PREFETCH_BATCH_SIZE = 64  # matches
_MAX_FIXED_BYTES = 200  # of one line: its keys and four numbers
_MAX_BYTES_PER_WORD = 44
_MAX_ESCAPE_BYTES = 6  # \u001f


class _PackedStrings(NamedTuple):
    """String i is content[offsets[i]:offsets[i + 1]]."""

    content: UInt8Array
    offsets: Int64Array


class JsonLinesFormatter:
    """The fields that depend only on the entry are serialized once for each matcher."""

    def __init__(self, includes_file_names: bool) -> None:
        self._includes_file_names = includes_file_names
        self._entry_fields: dict[Matcher, _PackedStrings] = {}

    def format_matches(self, tagged_chunk: TaggedChunk) -> Iterator[memoryview]:
        """Locate the matches, and return an iterator that serializes them in batches of whole lines."""
        chunk, matcher, result = tagged_chunk
        rows, words, labels = locate_matches(tagged_chunk)
        if result.is_scored:  # each match has its own fields
            entry_fields = _serialize_labels(tagged_chunk.build_label_table())
            rows[:, ENTRY_INDEX] = np.arange(len(rows))
        elif matcher in self._entry_fields:
            entry_fields = self._entry_fields[matcher]
        else:
            entry_fields = self._entry_fields[matcher] = _serialize_labels(matcher.labeler.entry_table)
        file_name = json.dumps(chunk.block.source, ensure_ascii=False).encode()
        prefix = b'{"file":%b,' % file_name if self._includes_file_names else b"{"
        encoded_labels = [label.encode(errors="replace") for label in labels]
        return _serialize_batches(
            rows,
            words,
            chunk.first_line,
            *(np.frombuffer(text, np.uint8) for text in (prefix, chunk.source_text.text, result.text)),
            *entry_fields,
            np.frombuffer(b"".join(encoded_labels), np.uint8),
            np.cumsum([0, *map(len, encoded_labels)], dtype=np.int64),
        )


def _serialize_labels(labels: pl.DataFrame) -> _PackedStrings:
    fields = pl.struct(pl.all()).struct.json_encode().str.slice(1).str.head(-1)
    entry_fields = labels.select(fields + ',"text":"').to_series()
    offsets = np.concatenate(([0], entry_fields.str.len_bytes().to_numpy().cumsum(dtype=np.int64)))
    return _PackedStrings(np.frombuffer(entry_fields.str.join("").item().encode(), np.uint8), offsets)


def _serialize_batches(rows: Int32Array, *arguments: object) -> Iterator[memoryview]:
    capacity = _BUFFER_BYTES
    while len(rows):
        output = np.empty(capacity, np.uint8)
        row_count, size = _write_json_lines(output, rows, *arguments)
        rows, capacity = rows[row_count:], capacity if row_count else 2 * capacity
        yield output[:size].data


@kernel(interpretable=True, allocates=False)
def _write_json_lines(
    output: UInt8Array,
    rows: Int32Array,
    words: Int64Array,
    first_line: int,
    prefix: UInt8Array,
    source_text: UInt8Array,
    text: UInt8Array,
    entry_fields: UInt8Array,
    entry_offsets: Int64Array,
    labels: UInt8Array,
    label_offsets: Int64Array,
) -> tuple[int, int]:
    """Write as many of `rows` as fit, each beginning with `prefix`. Return their number, and the number of bytes."""
    size, has_labels = np.int64(0), len(label_offsets) > 1
    escaped_start, escaped_end = size, size  # the previous row's sentence, in `output`
    for index in range(len(rows)):
        row = rows[index]
        entry, label, line = row[ENTRY_INDEX], row[LABEL], first_line + np.int64(row[LINE])
        unescaped_size = np.int64(row[TEXT_END] - row[TEXT_START]) + (row[SENTENCE_END] - row[SENTENCE_START])
        if has_labels:
            unescaped_size += label_offsets[label + 1] - label_offsets[label]
        max_size = size + _MAX_FIXED_BYTES + len(prefix) + entry_offsets[entry + 1] - entry_offsets[entry]
        max_size += _MAX_BYTES_PER_WORD * (row[WORD_STOP] - row[WORD_START]) + _MAX_ESCAPE_BYTES * unescaped_size
        if max_size > len(output):
            return index, int(size)
        if index % _PREFETCH_BATCH_SIZE == 0:  # each entry's fields are a cache miss, so fetch a batch concurrently
            for upcoming in range(index, min(index + _PREFETCH_BATCH_SIZE, len(rows))):
                output[size] = (
                    entry_fields[entry_offsets[rows[upcoming, ENTRY_INDEX]]]
                    ^ entry_fields[entry_offsets[rows[upcoming, ENTRY_INDEX] + 1] - 1]
                    ^ output[size]
                )
        size = append_bytes(output, size, prefix, np.int64(0), len(prefix))
        size = append_bytes(output, size, entry_fields, entry_offsets[entry], entry_offsets[entry + 1])
        size = _append_escaped(output, size, source_text, np.int64(row[TEXT_START]), np.int64(row[TEXT_END]))
        size = append_integer(output, append_literal(output, size, _LINE_KEY), line)
        size = _append_offsets(output, size, words, row[WORD_START], row[WORD_STOP])
        size = append_literal(output, size, _LOCATION_KEY)
        if has_labels:
            size = _append_escaped(output, size, labels, label_offsets[label], label_offsets[label + 1])
        else:
            size = append_integer(output, append_literal(output, size, _LINE_LABEL), line)
        size = append_literal(output, size, _SENTENCE_KEY)
        if row[IS_START_CUT]:
            size = append_literal(output, size, _CUT_PREFIX)
        start, end = np.int64(row[SENTENCE_START]), np.int64(row[SENTENCE_END])
        if index and start == rows[index - 1, SENTENCE_START] and end == rows[index - 1, SENTENCE_END]:
            size = append_bytes(output, size, output, escaped_start, escaped_end)
        else:
            escaped_start = size
            escaped_end = size = _append_escaped(output, size, text, start, end)
        if row[IS_END_CUT]:
            size = append_literal(output, size, _CUT_SUFFIX)
        size = append_literal(output, size, _OBJECT_END)
    return len(rows), int(size)


@kernel(interpretable=True, inline="llvm")
def _append_offsets(output: UInt8Array, size: np.int64, words: Int64Array, start: int, stop: int) -> np.int64:
    """Append the fields "start", "end" and "words", without the closing bracket."""
    size = append_integer(output, append_literal(output, size, _START_KEY), words[start, 0])
    size = append_integer(output, append_literal(output, size, _END_KEY), words[stop - 1, 1])
    size = append_literal(output, size, _WORDS_KEY)
    for word in range(start, stop):
        output[size] = _LEFT_BRACKET
        size = append_integer(output, size + 1, words[word, 0])
        output[size] = _COMMA
        size = append_integer(output, size + 1, words[word, 1])
        output[size], output[size + 1] = _RIGHT_BRACKET, _COMMA
        size += 2
    return size - 1


@kernel(interpretable=True, inline="llvm")
def _append_escaped(output: UInt8Array, size: np.int64, text: UInt8Array, start: int, end: int) -> np.int64:
    """Append text[start:end] as the content of a JSON string."""
    for index in range(start, end):
        byte = text[np.uint64(index)]
        if byte < _SPACE:
            size = append_hex_byte(output, append_literal(output, size, _UNICODE_ESCAPE), byte)
            continue
        if byte == _QUOTE or byte == _BACKSLASH:  # noqa: SIM109 (a tuple is slower in Numba)
            output[size] = _BACKSLASH
            size += 1
        output[np.uint64(size)] = byte
        size += 1
    return size
