"""Compare runs that are killed at random times and resumed, and a run on Dask, with an uninterrupted local run.

Usage: python benchmarks/kills.py CORPUS [--kills 20] [--only kills|dask]
"""

import argparse
import random
import shutil
import subprocess
from collections import Counter
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from measurement import QUIET_IDIOMINE_COMMAND, Command, format_arguments, measure_command, run_command
lazy from distributed import LocalCluster

from idiomine.io.run_directory import LEXICON_FILE, STEP_MANIFEST_FILE, STEPS_DIRECTORY


def build_mine_command(corpus: Path, run_directory: Path, *options: object) -> Command:
    return [*QUIET_IDIOMINE_COMMAND, "mine", corpus, "-o", run_directory, *options]


def read_lexicon(run_directory: Path) -> pl.DataFrame:
    return pl.read_parquet(run_directory / LEXICON_FILE)


def has_equal_counts(first_run: Path, second_run: Path) -> bool:
    """Compare the stored n-gram counts and candidates, and the lexicons' expressions and counts."""
    array_paths = [
        path.relative_to(first_run)
        for step_pattern in ("*-grams-*", "candidates-*")
        for path in first_run.glob(f"{STEPS_DIRECTORY}/{step_pattern}/*/*")
    ]
    first, second = (read_lexicon(run).select("expression", "count").sort(pl.all()) for run in (first_run, second_run))
    are_arrays_equal = all(
        np.array_equal(np.load(first_run / path), np.load(second_run / path)) for path in array_paths
    )
    return bool(array_paths) and are_arrays_equal and first.equals(second)


def correlate_scores(first_run: Path, second_run: Path) -> float:
    pairs = read_lexicon(first_run).join(read_lexicon(second_run), on="expression")
    return pairs.select(pl.corr("compositionality", "compositionality_right", method="spearman")).item()


def find_incomplete_step(run_directory: Path) -> str:
    for step_directory in run_directory.glob(f"{STEPS_DIRECTORY}/*"):
        if not (step_directory / STEP_MANIFEST_FILE).exists():
            return step_directory.name.rpartition("-")[0]
    return "no step"


def check_resumed_runs(corpus: Path, reference_run: Path, work_directory: Path, kill_count: int) -> None:
    rng, resumed_run = random.Random(1), work_directory / "resumed"
    for worker_count in (1, 2):
        timed_command = build_mine_command(corpus, work_directory / f"timed-{worker_count}", "--workers", worker_count)
        seconds = measure_command(timed_command).seconds
        command = build_mine_command(corpus, resumed_run, "--workers", worker_count)
        kills_by_step, equal_count = Counter[str](), 0
        while kills_by_step.total() < kill_count:
            shutil.rmtree(resumed_run, ignore_errors=True)
            with suppress(subprocess.TimeoutExpired):  # the timeout sends SIGKILL
                subprocess.run(format_arguments(command), timeout=rng.uniform(0, seconds), check=True)
                continue  # the run finished before the timeout
            kills_by_step[find_incomplete_step(resumed_run)] += 1
            run_command(command)
            equal_count += has_equal_counts(reference_run, resumed_run) and (
                worker_count > 1 or read_lexicon(resumed_run).equals(read_lexicon(reference_run))
            )
        criterion = "counts and candidates" if worker_count > 1 else "lexicon"
        print(f"{worker_count} worker(s): {equal_count} of {kill_count} resumed to the same {criterion}", flush=True)
        print("  killed in:", ", ".join(f"{step} {count}" for step, count in sorted(kills_by_step.items())))


def check_dask_run(corpus: Path, reference_run: Path, work_directory: Path) -> None:
    dask_run, reseeded_run = work_directory / "dask", work_directory / "reseeded"
    with LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None) as cluster:
        run_command(build_mine_command(corpus, dask_run, "--scheduler", cluster.scheduler_address))
    run_command(build_mine_command(corpus, reseeded_run, "--seed", 2))
    print(
        f"Dask, {read_lexicon(dask_run).height:,} expressions: "
        f"same counts and candidates: {has_equal_counts(reference_run, dask_run)}\n"
        f"Spearman's rho with the local run's scores: Dask {correlate_scores(reference_run, dask_run):.4f}; "
        f"another local seed {correlate_scores(reference_run, reseeded_run):.4f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path, help="the input of `idiomine mine`")
    parser.add_argument("--kills", type=int, default=20, help="the number of kills with one worker, and with two")
    parser.add_argument("--only", choices=["kills", "dask"], help="run one of the two checks")
    arguments = parser.parse_args()
    with TemporaryDirectory(prefix="idiomine-") as directory:
        reference_run = Path(directory, "reference")
        run_command(build_mine_command(arguments.corpus, reference_run, "--workers", 1))
        if arguments.only != "dask":
            check_resumed_runs(arguments.corpus, reference_run, Path(directory), arguments.kills)
        if arguments.only != "kills":
            check_dask_run(arguments.corpus, reference_run, Path(directory))


if __name__ == "__main__":
    main()
