"""Merging of the shards' local vocabularies into one, sorted by descending frequency."""

import json
import shutil
from itertools import batched, pairwise
from pathlib import Path

import numpy as np
import polars as pl

from idiomine.corpus.encoded import (
    DOCUMENTS_FILE,
    FORM_COLUMN,
    LOCATIONS_FILE,
    SHARD_INDEX_FILE,
    TOKENS_ARRAY,
    VOCABULARY_FILE,
    ShardIndex,
)
from idiomine.corpus.encoder import COUNTS_ARRAY, FORMS_ARRAY, KINDS_ARRAY, LocalShard
from idiomine.corpus.locations import add_line_offsets
from idiomine.errors import IdiomineError
from idiomine.io.arrays import open_array, read_parquet, save_arrays
from idiomine.runtime.array_types import UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.text.characters import CLASS_TABLE_SIZE, UNSPACED, get_character_classes
from idiomine.text.interner import intern_lines
from idiomine.text.tokenizer import FLAG_MASK, ID_SHIFT, WORD

# These names are part of the file format.
_ID_MAPS_DIRECTORY = "maps"  # for each shard, from local id to merged id
_RANKS_ARRAY = "ranks"  # from merged id to final id

_SHARD_BATCH_SIZE = 32
_MAX_MEAN_WORD_LENGTH = 4.5  # in letters, for unspaced scripts; an unsegmented clause is several times longer


def merge_vocabulary(directory: Path, shards: list[LocalShard]) -> None:
    """Write the vocabulary, the shard index, and the maps from each shard's local ids to the vocabulary's ids."""
    form_lines, counts, kinds = np.empty(0, np.uint8), np.empty(0), np.empty(0, np.uint8)
    for batch in batched(enumerate(shard.directory for shard in shards), _SHARD_BATCH_SIZE, strict=False):
        offsets = np.cumsum([len(counts), *(len(open_array(shard, COUNTS_ARRAY)) for _, shard in batch)])
        form_lines, counts, unmerged_kinds = (
            np.concatenate([merged, *(open_array(shard, name) for _, shard in batch)])
            for name, merged in {FORMS_ARRAY: form_lines, COUNTS_ARRAY: counts, KINDS_ARRAY: kinds}.items()
        )
        ids, form_lines = intern_lines(form_lines)  # previously merged forms come first, so their ids do not change
        counts = np.bincount(ids, counts).astype(np.float64)
        kinds = np.empty(len(counts), np.uint8)
        kinds[ids] = unmerged_kinds
        for (shard_index, _), (start, end) in zip(batch, pairwise(offsets), strict=True):
            save_arrays(directory / _ID_MAPS_DIRECTORY, **{str(shard_index): ids[start:end]})
    if not (kinds == WORD).any():
        raise IdiomineError("the input contains no words. Give a file or directory of text.")
    # Ties stay in order of first occurrence, so ids do not depend on the partitioning.
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]  # a form may occur only in dropped text
    forms = pl.Series([form_lines[:-1].tobytes()]).cast(pl.String).str.split("\n").explode()
    vocabulary = pl.DataFrame({FORM_COLUMN: forms, "count": counts.astype(np.int64), "kind": kinds})[order]
    _check_word_segmentation(vocabulary)
    vocabulary.write_parquet(directory / VOCABULARY_FILE, compression="lz4", statistics=False)
    ranks = np.zeros(len(counts), np.uint32)
    ranks[order] = np.arange(len(order))
    save_arrays(directory, **{_RANKS_ARRAY: ranks})
    (directory / SHARD_INDEX_FILE).write_text(json.dumps(build_shard_index(shards)))


def renumber_shard(directory: Path, shard: LocalShard, vocabulary_directory: Path, shard_index: int) -> None:
    """Copy a shard to `directory`, with the vocabulary's ids and with absolute line numbers."""
    local_tokens = open_array(shard.directory, TOKENS_ARRAY)
    merged_ids = open_array(vocabulary_directory / _ID_MAPS_DIRECTORY, str(shard_index))
    tokens = np.empty_like(local_tokens)
    _renumber_tokens(local_tokens, open_array(vocabulary_directory, _RANKS_ARRAY)[merged_ids], tokens)
    save_arrays(directory, **{TOKENS_ARRAY: tokens})
    shutil.copyfile(shard.directory / DOCUMENTS_FILE, directory / DOCUMENTS_FILE)
    if shard.line_offsets:
        locations, documents = (read_parquet(shard.directory / name) for name in (LOCATIONS_FILE, DOCUMENTS_FILE))
        add_line_offsets(locations, documents, shard.line_offsets).write_parquet(directory / LOCATIONS_FILE)
    else:
        shutil.copyfile(shard.directory / LOCATIONS_FILE, directory / LOCATIONS_FILE)


def build_shard_index(shards: list[LocalShard]) -> ShardIndex:
    shard_index: ShardIndex = {"documents": 0, "shards": [], "has_locations": True}
    for shard in shards:
        first_document = shard_index["documents"] - shard.continues
        shard_index["documents"] = first_document + shard.document_count
        shard_index["shards"].append({"tokens": shard.token_count, "first_document": first_document})
    return shard_index


@kernel(allocates=False)
def _renumber_tokens(local_tokens: UInt32Array, id_map: UInt32Array, tokens: UInt32Array) -> None:
    """Fill `tokens` (token_count,) from `local_tokens`, mapping ids by `id_map` (form_count,) and keeping flags."""
    for position in range(len(local_tokens)):
        tokens[position] = id_map[local_tokens[position] >> ID_SHIFT] << ID_SHIFT | local_tokens[position] & FLAG_MASK


def _check_word_segmentation(vocabulary: pl.DataFrame) -> None:
    sample = vocabulary.gather_every(1 + vocabulary.height // 20_000).filter(pl.col("kind") == WORD)
    first_code_points = np.array([min(ord(word[0]), CLASS_TABLE_SIZE - 1) for word in sample[FORM_COLUMN]], np.int64)
    unspaced_words = sample.filter(get_character_classes()[first_code_points] == UNSPACED)
    if 2 * unspaced_words.height > sample.height:
        # Combining marks are not counted, because Thai writes most vowels with them.
        letter_count = unspaced_words[FORM_COLUMN].str.count_matches(r"\p{Lo}").dot(unspaced_words["count"]) or 0
        if letter_count > _MAX_MEAN_WORD_LENGTH * int(unspaced_words["count"].sum()):
            raise IdiomineError(
                "the text seems to be written without spaces between words (Chinese, Japanese or Thai). "
                "It needs segmenting first, for example with jieba, MeCab or PyThaiNLP."
            )
