"""One batch's model: its settings, its training text, and the cosines of its candidates with their words (Table 2)."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from idiomine.corpus.word_types import BREAK, STOP_WORD_COUNT
from idiomine.embeddings.cbow import CbowSettings, ShardLoader
from idiomine.embeddings.similarity import compute_pair_cosines
from idiomine.io.arrays import save_array
from idiomine.methods.paper.rewrite import Rewriter
from idiomine.runtime.array_types import Float32Array, FloatArray, Int32Array, Int64Array

# From footnote 9. It states no epochs or learning rate; these are word2vec's defaults for CBOW.
SETTINGS = CbowSettings(dimensions=400, window=5, subsample=1e-5, negatives=10, epochs=5, learning_rate=0.05)
MIN_COUNT = 20

NO_VECTOR = -1


class TrainingText(NamedTuple):
    """A rewritten corpus. Each token is a row index of the model's matrix, and rows are in descending count order."""

    shards: list[ShardLoader]
    counts: Int64Array  # the count of each row
    word_rows: Int32Array  # the row of each word id, or NO_VECTOR
    candidate_rows: Int32Array  # the row of each candidate, or NO_VECTOR


def build_training_text(
    shard_loaders: Sequence[ShardLoader],
    vocabulary_size: int,
    candidates: Int32Array,
    min_count: int,
    scratch_directory: Path,
    worker_count: int,
) -> TrainingText:
    """Rewrite the shards (word ids below `vocabulary_size`, BREAK between sentences) to files in `scratch_directory`.

    As in word2vec, a token whose count is then below `min_count` gets no vector and is removed from the text.
    """
    rewriter = Rewriter(candidates, vocabulary_size)
    token_type_count = vocabulary_size + len(candidates)
    paths = [scratch_directory / f"{shard}.npy" for shard in range(len(shard_loaders))]

    def rewrite_shard(load_shard: ShardLoader, path: Path) -> Int64Array:
        token_ids = rewriter.rewrite_sequence(load_shard())
        save_array(path, token_ids)
        return np.bincount(token_ids + 1, minlength=token_type_count + 1)[1:]

    def renumber_shard(path: Path) -> None:
        token_ids = np.load(path)
        save_array(path, row_or_break[token_ids[is_retained[token_ids]]])

    with ThreadPoolExecutor(worker_count) as pool:
        counts = sum(pool.map(rewrite_shard, shard_loaders, paths), np.zeros(token_type_count, np.int64))
        frequent_ids = np.flatnonzero(counts >= min_count)
        frequent_ids = frequent_ids[np.argsort(-counts[frequent_ids], kind="stable")]
        rows = np.full(token_type_count, NO_VECTOR, np.int32)
        rows[frequent_ids] = np.arange(len(frequent_ids))
        # BREAK, which is -1, indexes the appended entries.
        is_retained, row_or_break = np.append(rows != NO_VECTOR, True), np.append(rows, np.int32(BREAK))
        list(pool.map(renumber_shard, paths))
    rewritten_loaders: list[ShardLoader] = [partial(np.load, path, mmap_mode="r") for path in paths]
    return TrainingText(rewritten_loaders, counts[frequent_ids], rows[:vocabulary_size], rows[vocabulary_size:])


def compute_word_cosines(candidates: Int32Array, text: TrainingText, vectors: FloatArray) -> Float32Array:
    """Return the cosine of each candidate with each of its words: NaN for a stop word, or if either has no vector.

    Word ids are in descending count order, so the first `STOP_WORD_COUNT` are the stop words of footnote 10.
    """
    candidate_rows = np.broadcast_to(text.candidate_rows[:, None], candidates.shape)
    word_rows = text.word_rows[candidates]
    has_cosine = (candidates >= STOP_WORD_COUNT) & (candidate_rows != NO_VECTOR) & (word_rows != NO_VECTOR)
    cosines = np.full(candidates.shape, np.nan, np.float32)
    cosines[has_cosine] = compute_pair_cosines(vectors, candidate_rows[has_cosine], word_rows[has_cosine])
    return cosines


def compute_compositionality(word_cosines: Float32Array) -> Float32Array:
    """Return the arithmetic mean of each row's cosines, or NaN if it has none."""
    with np.errstate(invalid="ignore"):
        means: FloatArray = np.nansum(word_cosines, axis=1) / (~np.isnan(word_cosines)).sum(axis=1)
    return means.astype(np.float32)
