"""Copying of the tokens around sampled occurrences from all shards into one array, grouped by phrase."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.methods.fast.gaps import GAP_INTERIOR, ROLE_SHIFT, get_token_role
from idiomine.methods.fast.intrinsics import prefetch_element
from idiomine.methods.fast.sampling import PHRASE_SAMPLE_SIZE, Sample, SampleLoader, is_sampled
from idiomine.pos.tags import PUNCT
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array, UInt32Array, UInt64Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, DOCUMENT

WINDOW_RADIUS = 20  # tokens on each side of an occurrence
_WINDOWS_PER_CHUNK = 1_000_000  # a window takes about 250 bytes
_PREFETCH_DISTANCE = 8  # occurrences
_TOKENS_PER_CACHE_LINE = 16
_PASSAGE_SHIFT = 11  # a long document counts as passages of 2,048 tokens


class ContextWindows(NamedTuple):
    """One window for each occurrence in the samples of a range of phrases."""

    offsets: Int64Array  # (phrases + 1,): the index of each phrase's first window
    tokens: UInt32Array  # (windows, 2 * WINDOW_RADIUS + max_span): the occurrence starts at column WINDOW_RADIUS
    tags: UInt8Array  # (windows, max_span + 2): role << ROLE_SHIFT | tag, from the token before the occurrence on
    spans: UInt8Array  # (windows,): the length of the occurrence, in the compact form that `gaps` describes
    links: UInt8Array  # (windows,), as in `Sample`
    is_sampled: Int32Array  # (windows,): 1 or 0
    variant_counts: Int32Array  # (windows,), as in `Sample`
    passage_keys: UInt64Array  # (windows,): equal for occurrences in the same passage
    counts: Int64Array  # (phrases,): exact, over all occurrences
    document_counts: Int64Array  # (phrases,): exact, over all occurrences


def split_into_chunks(counts: Int64Array, max_window_count: int, min_chunk_count: int = 4) -> list[range]:
    """Split phrase ids into ranges whose windows fit in memory, given about `max_window_count` or fewer for a phrase.

    `min_chunk_count` provides tasks for several workers in a small corpus.
    """
    cumulative_counts = np.cumsum(np.minimum(counts, max_window_count) + 2)
    chunk_count = max(min_chunk_count, -(-cumulative_counts[-1] // _WINDOWS_PER_CHUNK))
    split_ids = np.searchsorted(cumulative_counts, np.arange(1, chunk_count) * cumulative_counts[-1] // chunk_count)
    return [range(start, stop) for start, stop in pairwise(np.unique([0, *split_ids, len(counts)]).tolist())]


def collect_context_windows(
    tagged: TaggedCorpus, load_sample: SampleLoader, phrase_ids: range, max_span: int
) -> ContextWindows:
    """Copy the windows of `phrase_ids`, none of whose compact occurrences is longer than `max_span` tokens."""
    window_counts, counts = np.zeros((2, len(phrase_ids)), np.int64)
    for shard in tagged.corpus.shard_indices:
        sample = load_sample(shard).select_phrases(phrase_ids)
        _add_counts(sample, phrase_ids.start, window_counts, counts)
    offsets = np.concatenate([[0], np.cumsum(window_counts)])
    window_count = offsets[-1]
    windows = ContextWindows(
        offsets,
        tokens=np.empty((window_count, 2 * WINDOW_RADIUS + max_span), np.uint32),
        tags=np.empty((window_count, max_span + 2), np.uint8),
        spans=np.empty(window_count, np.uint8),
        links=np.empty(window_count, np.uint8),
        is_sampled=np.empty(window_count, np.int32),
        variant_counts=np.empty(window_count, np.int32),
        passage_keys=np.empty(window_count, np.uint64),
        counts=counts,
        document_counts=np.zeros(len(phrase_ids), np.int64),
    )
    write_indices, last_document_ids = offsets[:-1].copy(), np.full(len(phrase_ids), -1, np.int32)
    for shard in tagged.corpus.shard_indices:
        sample = load_sample(shard).select_phrases(phrase_ids)
        tokens, tags, _ = tagged.load_text(shard)
        _copy_windows(tokens, tags, sample, phrase_ids.start, windows, write_indices, last_document_ids)
    return windows


@kernel(allocates=False)
def _add_counts(sample: Sample, first_phrase_id: int, window_counts: Int64Array, counts: Int64Array) -> None:
    for occurrence in range(len(sample.starts)):
        window_counts[sample.phrase_ids[occurrence] - first_phrase_id] += 1
        counts[sample.phrase_ids[occurrence] - first_phrase_id] += sample.variant_counts[occurrence]


@kernel(inline="llvm")
def _copy_tokens(tokens: UInt32Array, start: int, rows: UInt32Array, row: int, first_column: int) -> None:
    """Copy WINDOW_RADIUS tokens. Positions outside the shard are filled with document boundaries."""
    if start >= 0 and start + WINDOW_RADIUS <= len(tokens):
        for offset in range(np.uint64(WINDOW_RADIUS)):
            rows[np.uint64(row), np.uint64(first_column) + offset] = tokens[np.uint64(start) + offset]
    else:
        for offset in range(WINDOW_RADIUS):
            rows[row, first_column + offset] = tokens[start + offset] if 0 <= start + offset < len(tokens) else DOCUMENT


@kernel(allocates=False)
def _copy_windows(
    tokens: UInt32Array,
    tags: UInt8Array,
    sample: Sample,
    first_phrase_id: int,
    windows: ContextWindows,
    write_indices: Int64Array,
    last_document_ids: Int32Array,
) -> None:
    """Append one shard's `sample` to `windows`. The last two arguments, both (phrases,), carry state between shards."""
    max_span = windows.tags.shape[1] - 2
    for occurrence in range(len(sample.starts)):
        prefetch_start = sample.starts[min(occurrence + _PREFETCH_DISTANCE, len(sample.starts) - 1)]
        prefetch_element(tags, np.int64(prefetch_start))
        for column in range(-WINDOW_RADIUS, WINDOW_RADIUS + _TOKENS_PER_CACHE_LINE, _TOKENS_PER_CACHE_LINE):
            prefetch_element(tokens, prefetch_start + column)
        phrase = sample.phrase_ids[occurrence] - first_phrase_id
        start, gap_mask = np.int64(sample.starts[occurrence]), np.int64(sample.gap_masks[occurrence])
        stop, window, span = start + sample.spans[occurrence], write_indices[phrase], 0
        write_indices[phrase] += 1
        for offset in range(sample.spans[occurrence]):
            role = get_token_role(tags, start, offset, gap_mask)
            if role != GAP_INTERIOR and span < max_span:
                windows.tokens[window, WINDOW_RADIUS + span] = tokens[start + offset]
                windows.tags[window, 1 + span] = role << ROLE_SHIFT | tags[start + offset]
                span += 1
        _copy_tokens(tokens, start - WINDOW_RADIUS, windows.tokens, window, 0)
        _copy_tokens(tokens, stop, windows.tokens, window, WINDOW_RADIUS + span)
        windows.tags[window, 0] = PUNCT if start == 0 or tokens[start] & BOUNDARY_MASK else tags[start - 1]
        windows.tags[window, 1 + span] = PUNCT if stop == len(tokens) or tokens[stop] & BOUNDARY_MASK else tags[stop]
        windows.spans[window], windows.links[window] = span, sample.links[occurrence]
        random_key = np.int64(sample.random_keys[occurrence])
        windows.is_sampled[window] = is_sampled(random_key, windows.counts[phrase], PHRASE_SAMPLE_SIZE)
        windows.variant_counts[window] = sample.variant_counts[occurrence]
        document_id = sample.document_ids[occurrence]
        windows.passage_keys[window] = np.int64(document_id) << 32 | sample.starts[occurrence] >> _PASSAGE_SHIFT
        if occurrence == 0 or sample.phrase_ids[occurrence - 1] != sample.phrase_ids[occurrence]:
            windows.document_counts[phrase] += document_id != last_document_ids[phrase]
        windows.document_counts[phrase] += sample.document_changes[occurrence]
        last_document_ids[phrase] = document_id
