"""word2vec's continuous bag of words (CBOW) with negative sampling. Threads update shared vectors without locks."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from idiomine.runtime.array_types import Float32Array, Float64Array, Int32Array, IntegerArray, UInt32Array
from idiomine.runtime.progress import ProgressCallback
lazy from idiomine.embeddings import cbow_kernel, simd

type ShardLoader = Callable[[], Int32Array]

BREAK = -1

_NOISE_EXPONENT = 0.75
_NOISE_SAMPLES_PER_WORD = 16
_MIN_NOISE_SAMPLES = 1 << 20  # more than one chunk reads
_FINAL_LEARNING_RATE = 1e-4
_CHUNK_SIZE = 1 << 17  # word ids


@dataclass(frozen=True)
class CbowSettings:
    dimensions: int
    window: int  # the maximum number of context words on each side
    subsample: float  # word2vec's threshold t; 0 disables subsampling
    negatives: int  # negative samples per word
    epochs: int
    learning_rate: float  # the initial value, which decays linearly


class CbowVectors(NamedTuple):
    """Two matrices of shape (words, dimensions)."""

    inputs: Float32Array  # the word vectors
    outputs: Float32Array


class _Chunk(NamedTuple):
    """The range of a shard that one task trains on."""

    shard: int
    start: int
    size: int
    schedule_offset: int  # the number of word ids in all earlier chunks, over all epochs


def train_cbow(
    shard_loaders: Sequence[ShardLoader],
    counts: IntegerArray,
    settings: CbowSettings,
    worker_count: int,
    seed: int,
    report_progress: ProgressCallback | None = None,
) -> CbowVectors:
    """Train a vector for each entry of `counts`. With one worker, the result depends only on the inputs and `seed`.

    Args:
        shard_loaders: Each returns indices into `counts`, with BREAK between sentences. It is called once to measure
            the shard, and about once per epoch.
        counts: The corpus count of each word.
        settings: The hyperparameters.
        worker_count: The number of threads.
        seed: The random seed.
        report_progress: Receives fractions of the work, which sum to 1.
    """
    rng = np.random.default_rng(seed)
    inputs, outputs = (simd.allocate_aligned_rows(len(counts), settings.dimensions) for _ in range(2))
    vectors = CbowVectors(inputs[:, : settings.dimensions], outputs[:, : settings.dimensions])
    if not counts.any():
        return vectors
    rng.random(dtype=np.float32, out=inputs)
    inputs -= 0.5
    inputs *= 2 / settings.dimensions
    inputs[:, settings.dimensions :] = 0

    keep_thresholds = _compute_keep_thresholds(counts, settings.subsample)
    # Sampling these for each chunk would take a tenth of the time, so each chunk reads a random slice of both tables.
    noise_table = rng.permutation(_build_noise_table(counts))
    window_table = rng.integers(1, settings.window + 1, 2 * _CHUNK_SIZE, np.int32)
    run_sgd = cbow_kernel.create_training_kernel(inputs.shape[1], settings.negatives)

    @lru_cache(maxsize=worker_count + 1)
    def load_shard(shard: int) -> Int32Array:
        return shard_loaders[shard]()

    def measure_shard(shard: int) -> int:
        word_ids = load_shard(shard)
        # The kernel does not check bounds, and would write outside the matrices.
        if len(word_ids) and not BREAK <= word_ids.min() <= word_ids.max() < len(counts):
            raise ValueError(f"shard {shard} has word ids outside the range {BREAK} to {len(counts) - 1}")
        return len(word_ids)

    def train_chunk(chunk: _Chunk) -> int:
        chunk_rng = np.random.default_rng([seed, chunk.schedule_offset])
        word_ids = load_shard(chunk.shard)[chunk.start : chunk.start + chunk.size]
        words = _subsample_words(word_ids, keep_thresholds, chunk_rng)
        noise_sample_count = cbow_kernel.count_noise_samples(len(words), settings.negatives)
        hidden = simd.allocate_aligned_rows(1, settings.dimensions)
        learning_rates = np.interp(
            [chunk.schedule_offset, chunk.schedule_offset + chunk.size],
            [0, schedule_size],
            [settings.learning_rate, _FINAL_LEARNING_RATE],
        )
        run_sgd(
            inputs.ctypes.data,
            outputs.ctypes.data,
            hidden.ctypes.data,
            words,
            _sample_circular_slice(window_table, len(words), chunk_rng),
            _sample_circular_slice(noise_table, noise_sample_count, chunk_rng),
            *learning_rates,
            np.empty(2 * settings.window, np.int64),
            np.empty(settings.negatives + 1, np.int64),
            np.empty(max(2, cbow_kernel.NEW_NEGATIVES_PER_STEP), np.int64),
            np.empty(settings.negatives + 1, np.float32),
        )
        return chunk.size

    with ThreadPoolExecutor(worker_count) as pool:
        shard_sizes = list(pool.map(measure_shard, range(len(shard_loaders))))
        schedule_size = sum(shard_sizes) * settings.epochs
        for chunk_size in pool.map(train_chunk, _schedule_chunks(shard_sizes, settings.epochs, rng)):
            if report_progress:
                report_progress(chunk_size / schedule_size)
    return vectors


def _schedule_chunks(shard_sizes: list[int], epoch_count: int, rng: np.random.Generator) -> list[_Chunk]:
    """Shards and their chunks are shuffled in each epoch, so that the final updates are not always from one shard."""
    chunks, schedule_offset = [], 0
    for _ in range(epoch_count):
        for shard in rng.permutation(len(shard_sizes)).tolist():
            for start in rng.permutation(np.arange(0, shard_sizes[shard], _CHUNK_SIZE)).tolist():
                chunks.append(_Chunk(shard, start, min(_CHUNK_SIZE, shard_sizes[shard] - start), schedule_offset))
                schedule_offset += chunks[-1].size
    return chunks


def _compute_keep_thresholds(counts: IntegerArray, subsample: float) -> UInt32Array:
    """word2vec keeps a word of relative frequency f with probability sqrt(t/f) + t/f, where t is `subsample`.

    Return these probabilities scaled to the range of uint32, followed by the maximum for BREAK.
    """
    ratios = subsample * counts.sum() / np.maximum(counts, 1) if subsample else np.ones(len(counts))
    probabilities: Float64Array = np.append(np.minimum(np.sqrt(ratios) + ratios, 1), 1)
    return (probabilities * np.iinfo(np.uint32).max).astype(np.uint32)


def _subsample_words(word_ids: Int32Array, keep_thresholds: UInt32Array, rng: np.random.Generator) -> Int32Array:
    """Return the word ids that remain after subsampling, with a BREAK at each end."""
    buffer = np.empty(len(word_ids) + 2, np.int32)
    random_values = rng.bit_generator.random_raw(len(word_ids) // 2 + 1).view(np.uint32)
    word_ids = np.require(word_ids, np.int32, ["C", "W", "E"])
    size = cbow_kernel.subsample_ids(word_ids, keep_thresholds, random_values, buffer[1:])
    buffer[0] = buffer[size + 1] = BREAK
    return buffer[: size + 2]


def _sample_circular_slice(table: Int32Array, size: int, rng: np.random.Generator) -> Int32Array:
    """Return `size` consecutive values from a random start. The slice wraps around, so all are equally likely."""
    start = int(rng.integers(len(table)))
    return np.concatenate([table[start : start + size], table[: max(0, start + size - len(table))]])


def _build_noise_table(counts: IntegerArray) -> Int32Array:
    """Return the word ids, each repeated in proportion to count ** 0.75."""
    cumulative_weights = np.cumsum(counts.astype(np.float64) ** _NOISE_EXPONENT)
    size = max(_MIN_NOISE_SAMPLES, _NOISE_SAMPLES_PER_WORD * len(counts))
    ends = np.rint(cumulative_weights / cumulative_weights[-1] * size).astype(np.int64)
    return np.repeat(np.arange(len(counts), dtype=np.int32), np.diff(ends, prepend=0))
