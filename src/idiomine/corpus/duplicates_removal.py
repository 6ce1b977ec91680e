"""Removal of duplicates from the shards, before their vocabularies are merged."""

import json
from pathlib import Path
from typing import TypedDict

import numpy as np
import polars as pl

from idiomine.corpus.duplicates import load_duplicate_intervals
from idiomine.corpus.encoded import DOCUMENTS_FILE, LOCATIONS_FILE, TOKENS_ARRAY, DuplicateCounts
from idiomine.corpus.encoder import COUNTS_ARRAY, FORMS_ARRAY, KINDS_ARRAY, LocalShard
from idiomine.corpus.locations import drop_empty_rows
from idiomine.corpus.vocabulary import build_shard_index
from idiomine.io.arrays import open_array, read_parquet, save_arrays
from idiomine.runtime.array_types import Int64Array, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.tokenizer import BOUNDARY_MASK, DOCUMENT, ID_SHIFT, PARAGRAPH, WORD

_REMOVAL_FILE = "removal.json"  # absent if the shard has no duplicates


class _Removal(TypedDict):
    """The contents of _REMOVAL_FILE."""

    token_count: int  # of the remaining text
    document_count: int
    document_rows: list[int]  # of the first and the last remaining document, in the original shard
    dropped_paragraph_count: int
    dropped_word_count: int


def remove_duplicates(directory: Path, shard: LocalShard, shard_start: int, duplicate_directories: list[Path]) -> None:
    """Copy `shard` to `directory` without its duplicates. If it has none, `directory` stays empty."""
    directory.mkdir()
    starts, ends = load_duplicate_intervals(duplicate_directories, shard_start, shard_start + shard.token_count)
    if not len(starts):
        return
    limits = np.concatenate([[0], np.stack([starts, ends], axis=1).ravel(), [shard.token_count]])
    original_tokens = open_array(shard.directory, TOKENS_ARRAY)
    tokens = _concatenate_slices(original_tokens, limits[::2].copy(), limits[1::2].copy())
    dropped_tokens = _concatenate_slices(original_tokens, starts, ends)
    kept_lengths = np.diff(limits, prepend=0)
    kept_lengths[::2] = 0

    def remap_rows(table: pl.DataFrame) -> pl.DataFrame:
        positions: Int64Array = np.interp(table["position"].to_numpy(), limits, kept_lengths.cumsum()).astype(np.int64)
        return drop_empty_rows(table.with_columns(position=pl.Series(positions, dtype=pl.Int32)), len(tokens))

    documents = remap_rows(read_parquet(shard.directory / DOCUMENTS_FILE).with_row_index("row"))
    documents.drop("row").write_parquet(directory / DOCUMENTS_FILE)
    remap_rows(read_parquet(shard.directory / LOCATIONS_FILE)).write_parquet(directory / LOCATIONS_FILE)
    tokens[documents["position"].to_numpy()] |= DOCUMENT  # a document's first paragraph may have been dropped
    arrays = {name: open_array(shard.directory, name) for name in (FORMS_ARRAY, COUNTS_ARRAY, KINDS_ARRAY)}
    dropped_counts = np.bincount(dropped_tokens >> ID_SHIFT, minlength=len(arrays[COUNTS_ARRAY]))
    arrays[TOKENS_ARRAY], arrays[COUNTS_ARRAY] = tokens, arrays[COUNTS_ARRAY] - dropped_counts
    save_arrays(directory, **arrays)
    removal: _Removal = {
        "token_count": len(tokens),
        "document_count": documents.height,
        "document_rows": [*documents["row"].head(1), *documents["row"].tail(1)],
        "dropped_paragraph_count": int(np.count_nonzero(dropped_tokens & BOUNDARY_MASK >= PARAGRAPH)),
        "dropped_word_count": int(dropped_counts[arrays[KINDS_ARRAY] == WORD].sum()),
    }
    (directory / _REMOVAL_FILE).write_text(json.dumps(removal))


def list_remaining_shards(
    shards: list[LocalShard], removal_directories: list[Path]
) -> tuple[list[LocalShard], DuplicateCounts]:
    """Return the shards that still have tokens after `remove_duplicates`, and how much it dropped."""
    original_index = build_shard_index(shards)
    remaining_shards, previous_document = [], -1
    counts: DuplicateCounts = {"documents": original_index["documents"], "paragraphs": 0, "words": 0}
    for shard, entry, directory in zip(shards, original_index["shards"], removal_directories, strict=True):
        remaining_shard, document_rows = shard, [0, shard.document_count - 1]
        if (directory / _REMOVAL_FILE).exists():
            removal: _Removal = json.loads((directory / _REMOVAL_FILE).read_text())
            counts["paragraphs"] += removal["dropped_paragraph_count"]
            counts["words"] += removal["dropped_word_count"]
            document_rows = removal["document_rows"]
            remaining_shard = shard._replace(
                directory=directory, token_count=removal["token_count"], document_count=removal["document_count"]
            )
        if remaining_shard.token_count:
            first_document, last_document = (entry["first_document"] + row for row in document_rows)
            remaining_shards.append(remaining_shard._replace(continues=first_document == previous_document))
            previous_document = last_document
    counts["documents"] -= build_shard_index(remaining_shards)["documents"]
    return remaining_shards, counts


@kernel()
def _concatenate_slices(tokens: UInt32Array, starts: Int64Array, ends: Int64Array) -> UInt32Array:
    """Join `tokens[start:end]` for each pair from `starts` and `ends`."""
    result = np.empty(ends.sum() - starts.sum(), np.uint32)
    offset = np.uint64(0)
    for index in range(len(starts)):
        for position in range(np.uint64(starts[index]), np.uint64(ends[index])):
            result[offset] = tokens[position]
            offset += np.uint64(1)
    return result
