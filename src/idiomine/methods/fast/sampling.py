"""Sampling of a shard's occurrences, with exact counts of variants and documents."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.corpus.word_types import WordTypes
from idiomine.counting.occurrences import Occurrences
from idiomine.io.arrays import open_array, save_arrays
from idiomine.methods.fast.gaps import ELIDED_GAP, GAP_INTERIOR, get_token_role
from idiomine.methods.fast.groups import sum_weights_by_key
from idiomine.methods.fast.layout import SAMPLE_ARRAY
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array, UInt32Array, UInt64Array
from idiomine.runtime.hashing import mix_hash
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import ID_SHIFT

PHRASE_SAMPLE_SIZE = 100  # expected sampled occurrences in the whole corpus
WORD_SAMPLE_SIZE = 300
_MIN_TOKENS_PER_SEARCH = 64  # with fewer tokens per occurrence, a lookup table is faster than binary searches


class Sample(NamedTuple):
    """Occurrences in one shard, grouped by phrase: all that may be sampled, and others that carry counts."""

    phrase_ids: Int32Array
    starts: Int32Array  # token positions
    spans: Int32Array  # lengths in tokens, including any gaps
    gap_masks: Int32Array
    links: Int32Array
    random_keys: Int32Array  # for `is_sampled`
    variant_counts: Int32Array  # the variant's count in the shard at its first occurrence, and 0 at the others
    document_ids: Int32Array
    document_changes: Int32Array  # among all occurrences since the phrase's previous row in this shard

    def select_phrases(self, phrase_ids: range) -> Sample:
        start, end = np.searchsorted(self.phrase_ids, np.array([phrase_ids.start, phrase_ids.stop], np.int32))
        return Sample(*(column[start:end] for column in self))


type SampleLoader = Callable[[int], Sample]  # from the shard index


def sample_occurrences(tagged: TaggedCorpus, shard: int, occurrences: Occurrences, min_counts: Int64Array) -> Sample:
    """Keep every occurrence that is sampled if its phrase's count in the whole corpus is at least `min_counts`."""
    documents = tagged.corpus.load_documents(shard)
    tokens = tagged.corpus.load_tokens(shard)
    document_starts, shard_document_ids = documents["position"].to_numpy(), documents["document"].to_numpy()
    shard_document_ids = shard_document_ids.astype(np.int32)
    if len(occurrences.starts) < len(tokens) // _MIN_TOKENS_PER_SEARCH:
        document_ids = shard_document_ids[np.searchsorted(document_starts, occurrences.starts, "right") - 1]
    else:
        document_lengths = np.diff(document_starts, append=len(tokens))
        document_ids = np.repeat(shard_document_ids, document_lengths).take(occurrences.starts)
    variant_keys, offsets = _hash_variants(tokens, tagged.load_tags(shard), occurrences)
    variant_counts = sum_weights_by_key(variant_keys, np.ones(len(variant_keys), np.int32), offsets)
    return Sample(*_select_occurrences(occurrences, offsets, variant_counts, document_ids, min_counts, shard))


def sample_words(words: WordTypes, shard: int, word_count: int) -> Sample:
    """Sample the `word_count` most frequent words, each about WORD_SAMPLE_SIZE times in the whole corpus."""
    keys = _select_word_positions(words.corpus.load_tokens(shard), words.form_to_word, words.counts[:word_count], shard)
    keys.sort()
    ones, zeros = np.ones(len(keys), np.int32), np.zeros(len(keys), np.int32)
    return Sample((keys >> 32).astype(np.int32), keys.astype(np.int32), ones, *[zeros] * 6)


def save_sample(directory: Path, sample: Sample) -> None:
    save_arrays(directory, **{SAMPLE_ARRAY: np.stack(sample)})  # one file, because every chunk of phrases reopens it


def open_sample(shard_directories: list[Path], shard: int) -> Sample:
    return Sample(*open_array(shard_directories[shard], SAMPLE_ARRAY))


@kernel(inline="llvm")
def is_sampled(random_key: int, count: int, sample_size: int) -> bool:
    """True with probability `sample_size / count`, for a key from `_compute_random_key`."""
    return random_key * count < sample_size << 24


@kernel(inline="llvm")
def _compute_random_key(shard: int, position: int) -> np.int64:
    """Return 24 bits of a hash of the location, so that `score` and `mine` sample alike."""
    return np.int64(mix_hash(mix_hash(np.uint64(shard), position), 0) >> np.uint64(40))


@kernel()
def _select_word_positions(tokens: UInt32Array, form_to_word: Int32Array, counts: Int64Array, shard: int) -> Int64Array:
    """Return word << 32 | position for each sampled token whose word id is below `len(counts)`."""
    keys = np.empty(len(tokens), np.int64)
    key_count: int | np.int_ = 0
    for position in range(len(tokens)):
        word = form_to_word[tokens[position] >> ID_SHIFT]
        if 0 <= word < len(counts):
            keys[key_count] = np.int64(word) << 32 | position
            key_count += is_sampled(_compute_random_key(shard, position), counts[word], WORD_SAMPLE_SIZE)
    return keys[:key_count]


@kernel()
def _hash_variants(tokens: UInt32Array, tags: UInt8Array, occurrences: Occurrences) -> tuple[UInt64Array, Int64Array]:
    """Return a hash of each occurrence's surface forms, and the (groups + 1,) offsets of each phrase's occurrences."""
    keys = np.empty(len(occurrences.starts), np.uint64)
    offsets = np.empty(len(keys) + 1, np.int64)
    group_count = 0
    for index in range(len(keys)):
        digest = np.uint64(0)
        start, gap_mask = np.int64(occurrences.starts[index]), np.int64(occurrences.gap_masks[index])
        for offset in range(occurrences.spans[index]):
            role = get_token_role(tags, start, offset, gap_mask)
            if role != GAP_INTERIOR:
                digest = mix_hash(digest, np.int64(-1 if role == ELIDED_GAP else tokens[start + offset] >> ID_SHIFT))
        keys[index] = digest
        offsets[group_count] = index
        group_count += index == 0 or occurrences.phrases[index] != occurrences.phrases[index - 1]
    offsets[group_count] = len(keys)
    return keys, offsets[: group_count + 1]


@kernel()
def _select_occurrences(
    occurrences: Occurrences,
    offsets: Int64Array,
    variant_counts: Int64Array,
    document_ids: Int32Array,
    counts: Int64Array,
    shard: int,
) -> Int32Array:
    """Return the fields of `Sample` as (9, rows). `variant_counts` and `document_ids` are (occurrences,)."""
    fields = np.empty((9, len(occurrences.starts)), np.int32)
    row = 0
    for group in range(len(offsets) - 1):
        phrase_id, last_index = occurrences.phrases[offsets[group]], offsets[group + 1] - 1
        document_id, document_changes = document_ids[offsets[group]], 0
        for index in range(offsets[group], last_index + 1):
            start = occurrences.starts[index]
            document_changes += document_ids[index] != document_id
            document_id = document_ids[index]
            random_key = _compute_random_key(shard, np.int64(start))
            may_be_sampled = is_sampled(random_key, counts[phrase_id], PHRASE_SAMPLE_SIZE)
            # The first occurrence (which has a variant count) and the last detect a document that spans two shards.
            if may_be_sampled or variant_counts[index] or index == last_index:
                fields[0, row], fields[1, row], fields[2, row] = phrase_id, start, occurrences.spans[index]
                fields[3, row], fields[4, row] = occurrences.gap_masks[index], occurrences.links[index]
                fields[5, row], fields[6, row] = random_key, variant_counts[index]
                fields[7, row], fields[8, row] = document_id, document_changes
                row, document_changes = row + 1, 0
    return fields[:, :row]
