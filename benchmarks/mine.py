"""Time `idiomine mine`, and one model of Roberts & Egg (2018), beside one gensim training at their settings.

    python benchmarks/mine.py DATA [--corpus PATH]

Both models are trained on the same text: the corpus rewritten for the first batch. gensim runs on Python 3.13, in a
temporary environment that uv creates.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numba
import numpy as np
import polars as pl
from environments import create_gensim_peer
from measurement import QUIET_IDIOMINE_COMMAND, Command, measure_command, run_command

from idiomine.corpus.word_types import WordTypeSettings
from idiomine.counting.candidates import open_candidates
from idiomine.embeddings.cbow import train_cbow
from idiomine.evaluation.correlation import build_correlation_table
from idiomine.evaluation.gold import read_ratings
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import StepCache
from idiomine.io.run_directory import SPOOL_DIRECTORY
from idiomine.methods.paper import model
from idiomine.methods.paper.batches import BATCH_COUNT, assign_batches
from idiomine.readers.inputs import partition_inputs
from idiomine.readers.source import ReadOptions
from idiomine.runs import counting_steps
from idiomine.runtime.array_types import Float32Array, Int32Array
from idiomine.runtime.parallel import get_cpu_count

GOLD_SETS = ("f_enc", "r_enc", "mc_vpc", "mc_vn")
MAX_LENGTH = 3
MAX_CANDIDATES = 1_000_000


class Batch(NamedTuple):
    expressions: pl.Series
    word_ids: Int32Array  # (expressions, MAX_LENGTH)
    text: model.TrainingText


class TrainingResult(NamedTuple):
    seconds: float
    vectors: Float32Array


def time_mining(corpus: Path, work_directory: Path) -> dict[str, float]:
    seconds = {}
    environment = {"NUMBA_CACHE_DIR": str(work_directory / "mining-kernels")}
    for index, label in enumerate(["mine, with an empty kernel cache", "mine"]):
        command = [*QUIET_IDIOMINE_COMMAND, "mine", corpus, "-o", work_directory / f"run-{index}", "--lang", "en"]
        measurement = measure_command(command, environment=environment, include_children=True)
        seconds[label] = measurement.seconds
        print(f"{label}: {measurement.seconds:.1f} s, {measurement.gigabytes:.2f} GB", flush=True)
    return seconds


def build_first_batch(corpus: Path, work_directory: Path) -> Batch:
    cache = StepCache(work_directory)
    with open_executor(None) as executor:
        partitions = partition_inputs(corpus, ReadOptions(), work_directory / SPOOL_DIRECTORY)
        encoded_corpus = counting_steps.encode_corpus(cache, executor, partitions)
        word_settings = WordTypeSettings("en", cross_punctuation=True)
        words = counting_steps.normalize_words(cache, executor, encoded_corpus, word_settings)
        ngrams = counting_steps.count_ngrams(cache, executor, words, model.MIN_COUNT, MAX_LENGTH)
        candidate_directory = counting_steps.select_candidates(
            cache, executor, ngrams, "poissonT", model.MIN_COUNT, MAX_CANDIDATES
        )
    candidates = open_candidates(candidate_directory).rows
    word_ids = candidates[assign_batches(candidates) == 0]
    shards = [partial(words.load_sequence, shard) for shard in encoded_corpus.shard_indices]
    text = model.build_training_text(
        shards, len(words.counts), word_ids, model.MIN_COUNT, work_directory, get_cpu_count()
    )
    print(
        f"{words.token_count:,} words; batch 1 has {len(word_ids):,} candidates and {len(text.counts):,} vectors",
        flush=True,
    )
    return Batch(words.format_phrases(word_ids), word_ids, text)


def train_with_idiomine(text: model.TrainingText, work_directory: Path) -> TrainingResult:
    numba.config.CACHE_DIR = str(work_directory / "training-kernels")  # empty, so that compilation is timed
    start_time = time.perf_counter()
    vectors = train_cbow(text.shards, text.counts, model.SETTINGS, get_cpu_count(), seed=1).inputs
    return TrainingResult(time.perf_counter() - start_time, vectors)


def train_with_gensim(text: model.TrainingText, work_directory: Path, peer_command: Command) -> TrainingResult:
    """Train in gensim's fastest mode, `corpus_file`. Writing that file, starting Python and imports are not timed."""
    text_path, vectors_path = work_directory / "text.txt", work_directory / "vectors.npy"
    tokens = pl.Series([*(f"{row} " for row in range(len(text.counts))), "\n"])  # index -1 is a sentence break
    with text_path.open("w") as file:
        for load_shard in text.shards:
            file.write(tokens.gather(np.array(load_shard())).str.join("").item())
    settings = model.SETTINGS
    options = {
        "corpus_file": str(text_path),
        "vector_size": settings.dimensions,
        "window": settings.window,
        "sample": settings.subsample,
        "negative": settings.negatives,
        "epochs": settings.epochs,
        "alpha": settings.learning_rate,
        "min_count": model.MIN_COUNT,
        "workers": get_cpu_count(),
    }
    request = {"options": options, "row_count": len(text.counts), "vectors_path": str(vectors_path)}
    seconds = json.loads(run_command([*peer_command, "word2vec"], stdin=json.dumps(request).encode()))
    return TrainingResult(seconds, np.load(vectors_path))


def print_agreement(scores: pl.DataFrame, gold_directory: Path) -> None:
    pearson, spearman = (
        scores.select(pl.corr("gensim", "idiomine", method=method)).item() for method in ("pearson", "spearman")
    )
    print(f"\nscores of {scores.height:,} candidates against gensim's: Pearson {pearson:.3f}, Spearman {spearman:.3f}")
    ratings = {name: read_ratings(gold_directory / name).join(scores, on="expression") for name in GOLD_SETS}
    tables = {
        tool: build_correlation_table(
            {name: items.rename({tool: "compositionality"}) for name, items in ratings.items()}
        )
        for tool in ("gensim", "idiomine")
    }
    rho_columns = {tool: table["spearman"] for tool, table in tables.items()}
    correlations = tables["gensim"].select("gold", item_count="found", **rho_columns).drop_nulls()
    weighted_means = [(pl.col(tool) * pl.col("item_count")).sum() / pl.sum("item_count") for tool in tables]
    summary = correlations.select(pl.lit("mean, weighted by items"), pl.sum("item_count"), *weighted_means)
    print(f"{'gold rho':24}{'items':>6}{'gensim':>10}{'idiomine':>10}")
    for row in [*correlations.rows(), *summary.rows()]:
        print("{:24}{:6}{:10.3f}{:10.3f}".format(*row))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with corpora/en and gold/")
    parser.add_argument("--corpus", type=Path, help="an English corpus to use instead of DATA/corpora/en")
    arguments = parser.parse_args()
    corpus = arguments.corpus or arguments.data / "corpora" / "en"
    with TemporaryDirectory(prefix="idiomine-") as directory:
        work_directory = Path(directory)
        peer_command = create_gensim_peer(work_directory / "gensim")
        mining_seconds = time_mining(corpus, work_directory)
        batch = build_first_batch(corpus, work_directory / "batch")
        trainers = {"idiomine": train_with_idiomine, "gensim": partial(train_with_gensim, peer_command=peer_command)}
        training_seconds, scores = {}, {"expression": batch.expressions}
        for tool, train_model in trainers.items():
            training_seconds[tool], vectors = train_model(batch.text, work_directory)
            cosines = model.compute_word_cosines(batch.word_ids, batch.text, vectors)
            scores[tool] = pl.Series(model.compute_compositionality(cosines))
            print(f"one model, {tool}: {training_seconds[tool]:.1f} s", flush=True)

    speedup = training_seconds["gensim"] / training_seconds["idiomine"]
    print(f"\nOn {get_cpu_count()} cores, one model is {speedup:.1f}x gensim's speed.")
    for label, seconds in mining_seconds.items():
        speedup = training_seconds["gensim"] / seconds
        print(f"{label}: {speedup:.1f}x one gensim training, so {BATCH_COUNT * speedup:.0f}x all {BATCH_COUNT}.")
    print_agreement(pl.DataFrame(scores).drop_nans(), arguments.data / "gold")


if __name__ == "__main__":
    main()
