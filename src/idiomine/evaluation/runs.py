"""Evaluation of a run against human ratings or lists of known expressions."""

from pathlib import Path

import numpy as np
import polars as pl

from idiomine.evaluation.gold import read_known_expressions, read_ratings
from idiomine.evaluation.plot import save_plot
from idiomine.runs.run import Run
from idiomine.runtime.progress import logger
lazy from idiomine.counting.phrases import MAX_PHRASE_WORDS, encode_ngrams
lazy from idiomine.evaluation.correlation import build_correlation_table
lazy from idiomine.evaluation.reciprocal_rank import EncodedList, build_rank_table


def evaluate_correlations(run: Run, paths: dict[str, Path], plot_path: Path | None, encoding: str) -> pl.DataFrame:
    ratings = {name: read_ratings(path, encoding) for name, path in paths.items()}
    scores = run.score(pl.concat(ratings.values())["expression"].unique()).select("expression", "compositionality")
    gold_sets = {name: items.join(scores, on="expression", maintain_order="left") for name, items in ratings.items()}
    table = build_correlation_table(gold_sets)
    for name, scored_count in table.filter(pl.col("spearman").is_null()).select("gold", "found").iter_rows():
        logger.warning("%s: no correlation, because only %d items have a score or they do not vary", name, scored_count)
    if plot_path is not None:
        save_plot(plot_path, gold_sets, table)
    return table


def evaluate_ranks(run: Run, paths: dict[str, Path], encoding: str) -> pl.DataFrame:
    known_lists = {
        name: _encode_entries(run, read_known_expressions(path, run.info["lang"], encoding))
        for name, path in paths.items()
    }
    return build_rank_table(run._artifacts.ngrams, run.info["min_count"], known_lists)


def _encode_entries(run: Run, entries: list[str]) -> EncodedList:
    # An entry that may be too long to encode cannot have been counted either: it is unranked, not an error.
    rows = encode_ngrams(run._artifacts.words, [entry for entry in entries if entry.count(" ") < MAX_PHRASE_WORDS // 2])
    in_vocabulary_rows = rows[rows[:, 0] >= 0]
    # Entries with the same word ids count as one.
    distinct_rows = np.unique(in_vocabulary_rows, axis=0)
    return EncodedList(distinct_rows, len(entries) - len(in_vocabulary_rows) + len(distinct_rows))
