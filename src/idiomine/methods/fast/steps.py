"""The fast method's steps: train word vectors once, then score each candidate from its sampled occurrences."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.corpus.word_types import WordTypes
from idiomine.counting.occurrences import CorpusSearcher, find_occurrences
from idiomine.counting.pattern_candidates import open_pattern_candidates
from idiomine.execution.executor import Executor, run_task_if_missing
from idiomine.execution.step_cache import StepCache
from idiomine.io.arrays import concatenate_arrays
from idiomine.io.checksums import compute_checksum
from idiomine.io.run_directory import LEXICON_FILE, SCRATCH_DIRECTORY
from idiomine.methods.fast import layout, sampling, unithood, word_vectors
from idiomine.methods.fast.context_windows import split_into_chunks
from idiomine.methods.fast.lexicon_builder import build_lexicon, save_chunk
from idiomine.methods.fast.model import load_default_weights
from idiomine.methods.fast.statistics import WordStatistics, compute_phrase_statistics, save_word_profiles
from idiomine.methods.interface import CountedCorpus, ScoringResult
from idiomine.methods.settings import MiningSettings
from idiomine.patterns.index import open_pattern_index, save_pattern_index

DEFAULT_THRESHOLD = 1.0  # unithood decides which rows are listed, and all of those match

_NEIGHBOR_TASK_COUNT = 8
_UNSAMPLED_ROWS_PER_SHARD = 4  # estimated rows of a frequent candidate's sample that only carry counts
_MIN_MATCHED_SHARE = 0.8  # of a candidate's proposals; the sample must be large enough for any higher count


def score_candidates(
    step_cache: StepCache, executor: Executor, counted: CountedCorpus, settings: MiningSettings
) -> ScoringResult:
    assert counted.tagged and counted.trie_directory
    tagged, trie_directory, candidates_directory = counted.tagged, counted.trie_directory, counted.candidates_directory
    with threadpool_limits(1):  # the executor's workers already use every core
        vectors_step = step_cache.get_or_build(
            layout.VECTORS_STEP,
            {"words": tagged.directory, "seed": settings.seed},
            partial(_build_vectors_step, executor, tagged, settings.seed),
        )
    weights, offsets = load_default_weights(), unithood.load_default_offsets()

    def build_lexicon_step(step: Path) -> None:
        # Queries use the run's copy, because a later release may have another model.
        unithood_path = step / layout.UNITHOOD_FILE
        run_task_if_missing(lambda path: shutil.copyfile(unithood.MODEL_PATH, path), unithood_path)
        word_statistics = WordStatistics(
            tagged, vectors_step, trie_directory, settings.max_length, weights, unithood_path, offsets
        )
        _build_lexicon_step(executor, word_statistics, candidates_directory, settings.min_count, step)

    step_settings = {
        "vectors": vectors_step,
        "candidates": candidates_directory.parent,
        "unithood": compute_checksum(unithood.MODEL_PATH),
        layout.WEIGHTS_KEY: weights,
        layout.OFFSETS_KEY: offsets,
    }
    lexicon_step = step_cache.get_or_build(layout.LEXICON_STEP, step_settings, build_lexicon_step)
    return ScoringResult(lexicon_step / layout.LEXICON_DIRECTORY / LEXICON_FILE, {"threshold": DEFAULT_THRESHOLD})


def _build_vectors_step(executor: Executor, tagged: TaggedCorpus, seed: int, step: Path) -> None:
    words = tagged.lemmas
    scratch_directory, vectors_directory = step / SCRATCH_DIRECTORY, step / layout.VECTORS_DIRECTORY
    training_task = {vectors_directory: (words, executor.worker_count, seed)}
    executor.run_tasks("training word vectors", word_vectors.train_word_vectors, training_task, {vectors_directory: 1})

    neighbor_tasks = {
        scratch_directory / f"neighbours-{word_ids.start}": (vectors_directory, word_ids)
        for word_ids in word_vectors.split_neighbor_queries(vectors_directory, _NEIGHBOR_TASK_COUNT)
    }
    neighbor_chunks = executor.run_tasks("finding neighbors", word_vectors.save_nearest_neighbors, neighbor_tasks)
    run_task_if_missing(concatenate_arrays, step / layout.NEIGHBORS_DIRECTORY, neighbor_chunks)

    word_count = word_vectors.count_profiled_words(words)
    sample_tasks = {
        scratch_directory / f"sample-{shard}": (words, shard, word_count) for shard in words.corpus.shard_indices
    }
    load_sample = partial(sampling.open_sample, executor.run_tasks("sampling words", _save_word_sample, sample_tasks))
    profile_tasks = {
        scratch_directory / f"profiles-{word_ids.start}": (tagged, step, load_sample, word_ids)
        for word_ids in split_into_chunks(words.counts[:word_count], sampling.WORD_SAMPLE_SIZE)
    }
    profile_chunks = executor.run_tasks("profiling words", save_word_profiles, profile_tasks)
    run_task_if_missing(concatenate_arrays, step / layout.PROFILES_DIRECTORY, profile_chunks)


def _build_lexicon_step(
    executor: Executor, word_statistics: WordStatistics, candidates_directory: Path, min_count: int, step: Path
) -> None:
    tagged, scratch_directory = word_statistics.tagged, step / SCRATCH_DIRECTORY
    index_directory = scratch_directory / "index"
    executor.run_tasks("indexing candidates", _save_index, {index_directory: (tagged, candidates_directory)})
    sample_tasks = {
        scratch_directory / f"sample-{shard}": (tagged, index_directory, candidates_directory, shard)
        for shard in tagged.corpus.shard_indices
    }
    sample_directories = executor.run_tasks("finding candidates", _save_candidate_sample, sample_tasks)
    load_sample = partial(sampling.open_sample, sample_directories)

    max_window_count = 2 * sampling.PHRASE_SAMPLE_SIZE + _UNSAMPLED_ROWS_PER_SHARD * len(sample_directories)
    arguments = (word_statistics, candidates_directory, load_sample, min_count)
    scoring_tasks = {
        scratch_directory / f"evidence-{chunk.start}": (*arguments, chunk)
        for chunk in split_into_chunks(open_pattern_candidates(candidates_directory).counts, max_window_count)
    }
    chunk_directories = executor.run_tasks("scoring candidates", _score_candidate_chunk, scoring_tasks)
    filter_task = {step / layout.LEXICON_DIRECTORY: (candidates_directory, chunk_directories)}
    executor.run_tasks("filtering candidates", _filter_candidates, filter_task)


def _save_word_sample(directory: Path, words: WordTypes, shard: int, word_count: int) -> None:
    sampling.save_sample(directory, sampling.sample_words(words, shard, word_count))


def _save_index(directory: Path, tagged: TaggedCorpus, candidates_directory: Path) -> None:
    phrases = open_pattern_candidates(candidates_directory).phrases
    save_pattern_index(directory, CorpusSearcher(tagged.words, tagged).build_index(phrases))


def _save_candidate_sample(
    directory: Path, tagged: TaggedCorpus, index_directory: Path, candidates_directory: Path, shard: int
) -> None:
    min_counts = (_MIN_MATCHED_SHARE * open_pattern_candidates(candidates_directory).counts).astype(np.int64)
    occurrences = find_occurrences(open_pattern_index(index_directory), tagged.load_text(shard), len(min_counts))
    sampling.save_sample(directory, sampling.sample_occurrences(tagged, shard, occurrences, min_counts))


def _score_candidate_chunk(
    directory: Path,
    word_statistics: WordStatistics,
    candidates_directory: Path,
    load_sample: sampling.SampleLoader,
    min_count: int,
    phrase_ids: range,
) -> None:
    candidates = open_pattern_candidates(candidates_directory).take(slice(phrase_ids.start, phrase_ids.stop))
    statistics = compute_phrase_statistics(word_statistics, load_sample, phrase_ids, candidates.phrases)
    save_chunk(directory, word_statistics, statistics, phrase_ids, candidates.association, min_count)


def _filter_candidates(directory: Path, candidates_directory: Path, chunk_directories: list[Path]) -> None:
    build_lexicon(directory, open_pattern_candidates(candidates_directory).phrases, chunk_directories)
