"""A prefilter that selects the few CoNLL-U sentences that need parsing, without a Python object for each word.

It may have false positives but no false negatives: the parser and `find_merges` make the final decision.
"""

import re

import numpy as np

from idiomine.io.conllu import (
    COLUMN_COUNT,
    FORM,
    FUNCTION_TAGS,
    HEAD,
    ID,
    MAX_SENTENCE_WORDS,
    MISC,
    NO_SPACE_AFTER,
    UPOS,
)
from idiomine.matching.matcher import Matcher
from idiomine.matching.sentences import SEPARATED_CLITIC_REGEX
from idiomine.patterns.model import FIRST, STOP
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel

_TAB, _NEWLINE, _SPACE, _HASH, _HYPHEN, _ZERO, _NINE = b"\t\n #-09"
_SEPARATED_CLITIC_PATTERN = re.compile(SEPARATED_CLITIC_REGEX.encode())
_NO_SPACE_AFTER_BYTES = np.frombuffer(NO_SPACE_AFTER.encode(), np.uint8)
_PACKED_FUNCTION_TAGS = np.array([int.from_bytes(tag.encode()) for tag in sorted(FUNCTION_TAGS)])

# The columns of a sentence: its byte offset, its line offset, its offset in the plain text, and 1 if it must be parsed.
_START, _LINE_OFFSET, _PLAIN_TEXT_START, _IS_SELECTED = range(4)
# The bits of a word's flags.
_CONTENT_FLAG, _NO_SPACE_FLAG = 1, 2


def prefilter_sentences(matcher: Matcher, text: bytes) -> list[list[int]]:
    """Return the start, end and line offset of each sentence that may be malformed or may contain a treelet.

    `text` ends with a blank line.
    """
    sentences = np.zeros((len(text) + 1, 4), np.int32)  # pages that are never written cost no memory
    plain_text, content_counts = np.empty(2 * len(text), np.uint8), np.zeros(2 * len(text), np.uint8)
    scratch = np.empty((5, MAX_SENTENCE_WORDS + COLUMN_COUNT), np.int64)
    sentence_count = _scan_sentences(np.frombuffer(text, np.uint8), sentences, plain_text, content_counts, *scratch)
    sentences, size = sentences[: sentence_count + 1], sentences[sentence_count, _PLAIN_TEXT_START]
    _, (token_starts, token_ends, _), matches = matcher.search_bytes(content := plain_text[:size].tobytes(), True)[:3]
    match_starts, match_ends = token_starts[matches[:, FIRST]], token_ends[matches[:, STOP] - 1]
    cumulative_counts = np.concatenate(([0], content_counts[:size].cumsum(dtype=np.int32)))
    candidate_starts = match_starts[cumulative_counts[match_ends] - cumulative_counts[match_starts] > 1]
    # The search of parsed sentences joins these to their hosts, so its matches may differ.
    clitic_starts = np.array([match.start() for match in _SEPARATED_CLITIC_PATTERN.finditer(content)], np.int32)
    candidate_starts = np.concatenate((candidate_starts, clitic_starts))
    sentences[sentences[:, _PLAIN_TEXT_START].searchsorted(candidate_starts, "right") - 1, _IS_SELECTED] = 1
    indices = np.flatnonzero(sentences[:, _IS_SELECTED])
    byte_ranges: list[list[int]] = np.column_stack(
        (sentences[indices, _START], sentences[indices + 1, _START], sentences[indices, _LINE_OFFSET])
    ).tolist()
    return byte_ranges


@kernel(interpretable=True, allocates=False)
def _scan_sentences(
    text: UInt8Array,
    sentences: Int32Array,
    plain_text: UInt8Array,
    content_counts: UInt8Array,
    cell_starts: Int64Array,
    heads: Int64Array,
    visited_by: Int64Array,
    form_starts: Int64Array,
    word_flags: Int64Array,
) -> int:
    """Validate each sentence, write its text to `plain_text`, and return the number of sentences.

    A sentence with multiword tokens is written twice: as its tokens, and as its words. `sentences` has shape
    (capacity, 4). At the first byte of each token in `plain_text`, `content_counts` gets the number of its words that
    may be content words. The other arrays are scratch space for one sentence, indexed by column or by word ID.
    """
    sentence_count, position, line_offset, size = 0, np.int64(0), 0, np.int64(0)
    while position < len(text):
        word_count, range_end, is_valid = 0, np.int64(0), text[position] != _NEWLINE
        while text[position] == _HASH:
            position, line_offset = _split_row(text, position, cell_starts)[0], line_offset + 1
        while text[position] != _NEWLINE:
            position, cell_count = _split_row(text, position, cell_starts)
            line_offset += 1
            is_valid = is_valid and cell_count == COLUMN_COUNT and word_count < MAX_SENTENCE_WORDS
            if not is_valid:
                continue
            word_id, id_end = _parse_integer(text, cell_starts[ID])
            is_valid = word_id == word_count + 1
            if text[id_end] == _HYPHEN:
                last_id, id_end = _parse_integer(text, id_end + 1)
                is_valid = is_valid and range_end < word_id < last_id and text[id_end] == _TAB
                range_end, content_counts[size] = last_id, 2
            else:
                word_count += 1
                heads[word_count], head_end = _parse_integer(text, cell_starts[HEAD])
                is_valid = is_valid and text[id_end] == _TAB and text[head_end] == _TAB and heads[word_count] >= 0
                form_starts[word_count] = cell_starts[FORM]
                word_flags[word_count] = not _is_function_tag(text, cell_starts[UPOS])
                word_flags[word_count] |= _NO_SPACE_FLAG * _has_no_space_after(text, cell_starts[MISC], position)
                if word_count <= range_end:
                    continue
                content_counts[size] = word_flags[word_count] & _CONTENT_FLAG
            no_space_after = _has_no_space_after(text, cell_starts[MISC], position)
            size = _append_form(text, cell_starts[FORM], no_space_after, plain_text, size)
        is_valid = is_valid and range_end <= word_count and _is_tree(heads, word_count, visited_by)
        plain_text[size] = _NEWLINE
        size += 1
        if is_valid and range_end:
            for word in range(1, word_count + 1):
                content_counts[size] = word_flags[word] & _CONTENT_FLAG
                size = _append_form(text, form_starts[word], word_flags[word] >= _NO_SPACE_FLAG, plain_text, size)
            plain_text[size] = _NEWLINE
            size += 1
        sentences[sentence_count, _IS_SELECTED] = not is_valid
        sentence_count, position, line_offset = sentence_count + 1, position + 1, line_offset + 1
        sentences[sentence_count, _START], sentences[sentence_count, _LINE_OFFSET] = position, line_offset
        sentences[sentence_count, _PLAIN_TEXT_START] = size
    return sentence_count


@kernel(interpretable=True, inline="llvm")
def _split_row(text: UInt8Array, position: np.int64, cell_starts: Int64Array) -> tuple[np.int64, int]:
    """Fill `cell_starts` for the line at `position`. Return the start of the next line, and the number of cells."""
    cell_starts[0], cell_count = position, 1
    while text[np.uint64(position)] != _NEWLINE:
        cell_starts[np.uint64(min(cell_count, COLUMN_COUNT))] = position + 1
        cell_count += text[np.uint64(position)] == _TAB
        position += 1
    return position + 1, cell_count


@kernel(interpretable=True, inline="llvm")
def _parse_integer(text: UInt8Array, start: int) -> tuple[np.int64, int]:
    """Return the integer at `start`, or -1 if there is none or it has a leading zero, and the offset of its end."""
    value, end = np.int64(0), start
    while _ZERO <= text[end] <= _NINE and end - start < 6:
        value, end = 10 * value + text[end] - _ZERO, end + 1
    return (np.int64(-1) if end == start or (text[start] == _ZERO and end > start + 1) else value), end


@kernel(interpretable=True, inline="llvm")
def _is_function_tag(text: UInt8Array, start: int) -> bool:
    packed_tag, end, is_listed = np.int64(0), start, False
    while text[end] > _SPACE and end - start < 7:
        packed_tag, end = packed_tag << 8 | text[end], end + 1
    for index in range(len(_PACKED_FUNCTION_TAGS)):
        is_listed |= packed_tag == _PACKED_FUNCTION_TAGS[index]
    return is_listed and text[end] == _TAB


@kernel(interpretable=True, inline="llvm")
def _has_no_space_after(text: UInt8Array, start: int, end: int) -> bool:
    """Whether text[start:end], a MISC cell and its line end, contains NO_SPACE_AFTER."""
    for position in range(start, end - len(_NO_SPACE_AFTER_BYTES)):
        length = 0
        while length < len(_NO_SPACE_AFTER_BYTES) and text[position + length] == _NO_SPACE_AFTER_BYTES[length]:
            length += 1
        if length == len(_NO_SPACE_AFTER_BYTES):
            return True
    return False


@kernel(interpretable=True, inline="llvm")
def _append_form(
    text: UInt8Array, position: int, no_space_after: bool, plain_text: UInt8Array, size: np.int64
) -> np.int64:
    """Append the cell at `position` and its space to the first `size` bytes of `plain_text`. Return the new size."""
    while text[position] != _TAB:
        plain_text[size] = text[position]
        position, size = position + 1, size + 1
    plain_text[size] = _SPACE
    return size + (not no_space_after)


@kernel(interpretable=True, allocates=False)
def _is_tree(heads: Int64Array, word_count: int, visited_by: Int64Array) -> bool:
    """Whether the heads have one root and no cycle. The arrays are indexed by word ID, so 0 stands for the root."""
    root_count, visited_by[0] = 0, -1
    for word in range(1, word_count + 1):
        if heads[word] > word_count:
            return False
        root_count, visited_by[word] = root_count + (heads[word] == 0), 0
    for traversal in range(1, word_count + 1):
        word = traversal
        while not visited_by[word]:
            visited_by[word], word = traversal, heads[word]
        if visited_by[word] == traversal:
            return False
    return root_count == 1
