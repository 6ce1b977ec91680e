"""Detection of repeated text, by hashes of token sequences.

A span is a file, a document or a passage. A passage is a paragraph and as few following paragraphs, or as few preceding
ones, as bring it to MIN_PASSAGE_TOKENS, so passages cover any longer run of paragraphs. A span is a duplicate if a span
that starts earlier has the same tokens. Positions count tokens from the start of the corpus.

The hash is polynomial modulo 2^64, so a span's hash follows from the prefix hashes at its ends, even in other shards.
"""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.encoded import DOCUMENTS_FILE, TOKENS_ARRAY
from idiomine.corpus.encoder import FORMS_ARRAY, LocalShard
from idiomine.io.arrays import open_array, read_parquet, save_arrays
from idiomine.runtime.array_types import AnyArray, Int64Array, UInt8Array, UInt32Array, UInt64Array
from idiomine.runtime.hashing import HASH_MULTIPLIER, mix_hash
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PARAGRAPH

MIN_PASSAGE_TOKENS = (
    20  # words and punctuation; shorter text, such as a heading or a reply, recurs without being copied
)

_SPANS_PER_RANGE = 2_000_000
_PARAGRAPH_LEVEL, _DOCUMENT_LEVEL, _FILE_LEVEL = range(3)
_NEWLINE_BYTE = ord("\n")

_SPANS_ARRAY = "spans"  # the rows are key, start and end; the columns are sorted by key
_INTERVALS_ARRAY = "intervals"  # the rows are start and end; the columns are disjoint and ascending


class _Boundaries(NamedTuple):
    """Parallel arrays that describe starts of paragraphs."""

    positions: Int64Array
    prefix_hashes: UInt64Array  # of the tokens before each position
    levels: UInt8Array  # the largest unit that starts there


def hash_shard_spans(directory: Path, shard: LocalShard, shard_start: int) -> None:
    """Store the spans that end before the shard does, and the boundaries that `hash_crossing_spans` needs."""
    positions, prefix_hashes = _hash_prefixes(
        open_array(shard.directory, TOKENS_ARRAY), open_array(shard.directory, FORMS_ARRAY)
    )
    documents = read_parquet(shard.directory / DOCUMENTS_FILE, columns=["position", "source"])
    file_starts = documents.filter(pl.col("source") != pl.col("source").shift())["position"]
    levels = np.full(len(positions), _PARAGRAPH_LEVEL, np.uint8)
    levels[positions.searchsorted(documents["position"].to_numpy())] = _DOCUMENT_LEVEL
    levels[positions.searchsorted(file_starts.to_numpy())] = _FILE_LEVEL
    levels[0] = _FILE_LEVEL if shard.starts_file else _PARAGRAPH_LEVEL if shard.continues else _DOCUMENT_LEVEL
    boundaries = _Boundaries(positions[:-1] + shard_start, prefix_hashes[:-1], levels[:-1])
    _save_spans(directory, _hash_spans(boundaries))

    is_edge = np.ones(len(positions), np.bool)  # the last item is the end of the shard
    head_end = positions.searchsorted(MIN_PASSAGE_TOKENS) + 1
    tail_start = max(0, positions.searchsorted(positions[-2] - MIN_PASSAGE_TOKENS) - 1)
    is_edge[head_end:tail_start] = False
    for level in (_DOCUMENT_LEVEL, _FILE_LEVEL):
        indices = np.flatnonzero(boundaries.levels >= level)
        is_edge[indices[:1]] = is_edge[indices[-1:]] = True
    save_arrays(directory, **_Boundaries(positions[is_edge], prefix_hashes[is_edge], levels[is_edge])._asdict())


def hash_crossing_spans(directory: Path, span_directories: list[Path]) -> None:
    """Store the spans that reach the end of the shard in which they start."""
    shard_edges: list[tuple[AnyArray, ...]] = []
    shard_starts, corpus_hash = [0], np.zeros(1, np.uint64)
    for span_directory in span_directories:
        positions, prefix_hashes, levels = (open_array(span_directory, name).copy() for name in _Boundaries._fields)
        prefix_hashes += _shift_hashes(corpus_hash, positions)
        shard_edges.append((positions[:-1] + shard_starts[-1], prefix_hashes[:-1], levels[:-1]))
        shard_starts.append(shard_starts[-1] + int(positions[-1]))
        corpus_hash = prefix_hashes[-1:]
    shard_edges.append((np.array(shard_starts[-1:]), corpus_hash, np.array([_FILE_LEVEL], np.uint8)))
    spans = _hash_spans(_Boundaries(*map(np.concatenate, zip(*shard_edges, strict=True))))
    start_shards, end_shards = np.searchsorted(shard_starts, spans[1:], "right")
    _save_spans(directory, spans[:, start_shards != end_shards])


def split_hash_ranges(span_directories: list[Path]) -> list[tuple[int, int]]:
    """Return closed ranges of keys with about `_SPANS_PER_RANGE` spans each, which bounds the memory of a task."""
    span_count = sum(open_array(directory, _SPANS_ARRAY).shape[1] for directory in span_directories)
    range_count = span_count // _SPANS_PER_RANGE + 1
    limits = [(index << 64) // range_count - (1 << 63) for index in range(range_count + 1)]
    return [(start, end - 1) for start, end in pairwise(limits)]


def find_duplicates(directory: Path, span_directories: list[Path], key_range: tuple[int, int]) -> None:
    """Store the intervals that are covered by duplicate spans whose key is in `key_range`."""
    chunks = []
    for span_directory in span_directories:
        spans = open_array(span_directory, _SPANS_ARRAY)
        chunks.append(
            spans[:, spans[0].searchsorted(key_range[0]) : spans[0].searchsorted(key_range[1], "right")].copy()
        )
    keys, starts, ends = np.concatenate(chunks, axis=1)
    order = keys.argsort()
    sorted_keys = keys[order]
    is_first = np.ones(len(keys), np.bool)
    is_first[1:] = sorted_keys[1:] != sorted_keys[:-1]
    first_starts = np.minimum.reduceat(starts[order], np.flatnonzero(is_first))
    indices = order[starts[order] > first_starts[is_first.cumsum() - 1]]
    save_arrays(directory, **{_INTERVALS_ARRAY: _merge_intervals(starts[indices], ends[indices])})


def load_duplicate_intervals(duplicate_directories: list[Path], start: int, end: int) -> Int64Array:
    """Return the starts and ends of the duplicates from position `start` to `end`, relative to `start`."""
    chunks = []
    for directory in duplicate_directories:
        intervals = open_array(directory, _INTERVALS_ARRAY)
        overlapping = intervals[:, intervals[1].searchsorted(start, "right") : intervals[0].searchsorted(end)]
        chunks.append(overlapping.clip(start, end) - start)
    return _merge_intervals(*np.concatenate(chunks, axis=1))


def _hash_spans(boundaries: _Boundaries) -> Int64Array:
    """Return the key, start and end of each span that has both ends in `boundaries`, in shape (3, span_count)."""
    positions, prefix_hashes, levels = boundaries
    forward_ends = positions.searchsorted(positions + MIN_PASSAGE_TOKENS)
    forward_starts = np.flatnonzero(forward_ends < len(positions))
    backward_starts = positions.searchsorted(positions - MIN_PASSAGE_TOKENS, "right") - 1
    is_also_forward = forward_ends[backward_starts] == np.arange(len(positions))
    backward_ends = np.flatnonzero((backward_starts >= 0) & ~is_also_forward)
    documents, files = (np.flatnonzero(levels >= level) for level in (_DOCUMENT_LEVEL, _FILE_LEVEL))
    starts = np.concatenate([forward_starts, backward_starts[backward_ends], documents[:-1], files[:-1]])
    ends = np.concatenate([forward_ends[forward_starts], backward_ends, documents[1:], files[1:]])
    keys = prefix_hashes[ends] - _shift_hashes(prefix_hashes[starts], positions[ends] - positions[starts])
    return np.stack([keys.view(np.int64), positions[starts], positions[ends]])


def _shift_hashes(hashes: UInt64Array, token_counts: Int64Array) -> UInt64Array:
    """Return what each prefix's hash contributes to the hash of a prefix that is `token_counts` longer."""
    shifted_hashes: UInt64Array = hashes * np.power(HASH_MULTIPLIER, token_counts.astype(np.uint64))
    return shifted_hashes


def _save_spans(directory: Path, spans: Int64Array) -> None:
    save_arrays(directory, **{_SPANS_ARRAY: spans.take(spans[0].argsort(), axis=1)})


def _merge_intervals(starts: Int64Array, ends: Int64Array) -> Int64Array:
    """Return the union of half-open intervals, in shape (2, interval_count)."""
    starts, ends = np.sort(starts), np.sort(ends)
    is_gap = starts[1:] > ends[:-1]
    return np.stack([np.append(starts[:1], starts[1:][is_gap]), np.append(ends[:-1][is_gap], ends[-1:])])


@kernel()
def _hash_prefixes(tokens: UInt32Array, form_lines: UInt8Array) -> tuple[Int64Array, UInt64Array]:
    """Return the position of each paragraph and of the end of `tokens`, and the hash of the tokens before each."""
    form_hashes = np.empty(len(form_lines), np.uint64)
    form_count, digest = 0, np.uint64(0)
    for byte in form_lines:
        digest = mix_hash(digest, byte)
        if byte == _NEWLINE_BYTE:
            form_hashes[form_count] = digest
            form_count, digest = form_count + 1, np.uint64(0)
    positions, prefix_hashes = np.empty(len(tokens) + 1, np.int64), np.empty(len(tokens) + 1, np.uint64)
    paragraph_count = 0
    for position in range(len(tokens)):
        if tokens[position] & BOUNDARY_MASK >= PARAGRAPH:
            positions[paragraph_count], prefix_hashes[paragraph_count] = position, digest
            paragraph_count += 1
        digest = digest * HASH_MULTIPLIER + form_hashes[np.uint64(tokens[position] >> ID_SHIFT)]
    positions[paragraph_count], prefix_hashes[paragraph_count] = len(tokens), digest
    return positions[: paragraph_count + 1], prefix_hashes[: paragraph_count + 1]
