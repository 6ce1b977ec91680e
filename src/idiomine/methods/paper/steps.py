"""The method's step: assign the candidates to batches, train a model for each batch, and merge the results."""

from functools import partial
from pathlib import Path

import numpy as np

from idiomine.corpus.word_types import WordTypes
from idiomine.counting.candidates import open_candidates
from idiomine.embeddings.cbow import train_cbow
from idiomine.execution.executor import Executor, run_task_if_missing
from idiomine.execution.step_cache import StepCache
from idiomine.io.arrays import open_array, save_arrays
from idiomine.io.run_directory import LEXICON_FILE, SCRATCH_DIRECTORY
from idiomine.io.temporary import remove_path
from idiomine.lexicon.match_settings import PAPER_THRESHOLD
from idiomine.methods.interface import CountedCorpus, ScoringResult
from idiomine.methods.paper import model
from idiomine.methods.paper.alignment import ANCHOR_WORD_COUNT
from idiomine.methods.paper.batches import DISCARDED, assign_batches
from idiomine.methods.paper.lexicon_builder import merge_batches
from idiomine.methods.paper.storage import OUTPUT_DIRECTORY, PLAN_DIRECTORY, STEP_NAME
from idiomine.methods.settings import MiningSettings
from idiomine.runtime.array_types import Float16Array, Float32Array, Int32Array
from idiomine.runtime.progress import ProgressCallback, logger

_MIN_RECOMMENDED_WORDS = 10_000_000


def score_candidates(
    step_cache: StepCache, executor: Executor, counted: CountedCorpus, settings: MiningSettings
) -> ScoringResult:
    ngrams, candidates_directory = counted.ngrams, counted.candidates_directory
    words, min_count = ngrams.words, min(settings.min_count, model.MIN_COUNT)
    if words.token_count < _MIN_RECOMMENDED_WORDS:
        logger.warning(
            "The settings of Roberts & Egg (2018) are meant for billions of words; on %s, most cosines will be near 1. "
            'For a small corpus, use `method="fast"`.',
            f"{words.token_count:,}",
        )

    def build_step(step_directory: Path) -> None:
        plan_directory = step_directory / PLAN_DIRECTORY
        run_task_if_missing(_save_batch_plan, plan_directory, candidates_directory)
        # A cluster trains the batches in parallel. One machine gives all its threads to one model, to save memory.
        batch_executor, thread_count = executor.get_large_task_executor()
        inputs = (words, candidates_directory, plan_directory)
        training_options = (min_count, settings.seed, thread_count)
        tasks = {
            step_directory / SCRATCH_DIRECTORY / f"batch-{batch}": (*inputs, batch, *training_options)
            for batch in range(open_array(plan_directory, "batches").max() + 1)
        }
        batch_directories = batch_executor.run_tasks(
            "training a model for each batch", _train_batch, tasks, dict.fromkeys(tasks, 1)
        )
        merge_task = {step_directory / OUTPUT_DIRECTORY: (*inputs, batch_directories)}
        executor.run_tasks("merging batches", merge_batches, merge_task)

    step_settings = {  # these keys are part of format 1: they are stored, and hashed for the step's name
        "candidates": candidates_directory.parent,
        "seed": settings.seed,
        "min_count": min_count,
        "dimensions": model.SETTINGS.dimensions,
        "window": model.SETTINGS.window,
        "subsample": model.SETTINGS.subsample,
        "negatives": model.SETTINGS.negatives,
        "epochs": model.SETTINGS.epochs,
        "learning_rate": model.SETTINGS.learning_rate,
    }
    step_directory = step_cache.get_or_build(STEP_NAME, step_settings, build_step)
    assignments = open_array(step_directory / PLAN_DIRECTORY, "batches")
    discarded_share = float(np.mean(assignments == DISCARDED))
    logger.info(
        "%.1f%% of %s candidates fitted no batch and were discarded", 100 * discarded_share, f"{len(assignments):,}"
    )
    manifest_fields = {"threshold": PAPER_THRESHOLD, "discarded": discarded_share}
    return ScoringResult(step_directory / OUTPUT_DIRECTORY / LEXICON_FILE, manifest_fields)


def _save_batch_plan(directory: Path, candidates_directory: Path) -> None:
    save_arrays(directory, batches=assign_batches(open_candidates(candidates_directory).rows))


def _train_batch(
    directory: Path,
    words: WordTypes,
    candidates_directory: Path,
    plan_directory: Path,
    batch: int,
    min_count: int,
    seed: int,
    thread_count: int,
    report_progress: ProgressCallback | None = None,
) -> None:
    candidates = open_candidates(candidates_directory).rows[open_array(plan_directory, "batches") == batch]
    scratch_directory = directory / SCRATCH_DIRECTORY
    scratch_directory.mkdir(parents=True)
    shard_loaders = [partial(words.load_sequence, shard) for shard in words.corpus.shard_indices]
    text = model.build_training_text(
        shard_loaders, len(words.counts), candidates, min_count, scratch_directory, thread_count
    )
    vectors = train_cbow(text.shards, text.counts, model.SETTINGS, thread_count, seed, report_progress).inputs
    remove_path(scratch_directory)
    # Batches after the first store only the word vectors that alignment needs.
    word_rows = text.word_rows[: words.count_frequent_words(min_count)][: ANCHOR_WORD_COUNT if batch else None]
    save_arrays(
        directory,
        cosines=model.compute_word_cosines(candidates, text, vectors),
        candidates=_gather_vectors(vectors, text.candidate_rows),
        words=_gather_vectors(vectors, word_rows),
    )


def _gather_vectors(vectors: Float32Array, rows: Int32Array) -> Float16Array:
    """Return `vectors[rows]`, with zeros where a row is NO_VECTOR."""
    selected_vectors = np.zeros((len(rows), vectors.shape[1]), np.float16)
    has_vector = rows != model.NO_VECTOR
    selected_vectors[has_vector] = vectors[rows[has_vector]]
    return selected_vectors
