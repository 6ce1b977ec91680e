"""The tables and plot of an experiment."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl
lazy from matplotlib.figure import Figure

from idiomine.io.paths import open_output
from idiomine.mt.data.corpus import ParallelText
from idiomine.mt.evaluation.comparison import Metric
from idiomine.mt.evaluation.experiment import BASELINE, CONTROL, COUNT_NAMES, IDIOMS, System, Trial

_KEY_SCHEMA = {"train": pl.String(), "test": pl.String(), "system": pl.String(), "threshold": pl.Float64()}
_SCORE_COLUMNS = ("bleu", "sd", "gain", "p", "over_control", "p_control")
_RESULT_SCHEMA = (
    _KEY_SCHEMA | dict.fromkeys(("seeds", *COUNT_NAMES), pl.Int64()) | dict.fromkeys(_SCORE_COLUMNS, pl.Float64())
)


def summarize_trials(trials: Sequence[Trial], test_sets: Mapping[str, ParallelText]) -> pl.DataFrame:
    """Return a row for each training corpus, test set and system, averaged over the seeds."""
    groups: dict[tuple[str, str, System], list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.corpus_name, trial.test_name, trial.system].append(trial)
    metric = Metric("bleu")
    statistics = {
        key: metric.extract_statistics([trial.translations for trial in group], test_sets[group[0].test_name].spanish)
        for key, group in groups.items()
    }
    rows = []
    for (corpus_name, test_name, system), group in groups.items():
        system_statistics = statistics[corpus_name, test_name, system]
        baseline = statistics[corpus_name, test_name, System(BASELINE)] if system.kind != BASELINE else None
        control_key = corpus_name, test_name, System(CONTROL, system.threshold)
        control = statistics.get(control_key) if system.kind == IDIOMS else None
        counts = [round(sum(trial.counts[name] for trial in group) / len(group)) for name in COUNT_NAMES]
        versus_baseline = metric.score_system(system_statistics, baseline)
        versus_control = metric.score_system(system_statistics, control)
        scores = (*versus_baseline, versus_control.gain, versus_control.p_value)
        rows.append((corpus_name, test_name, *system, len(group), *counts, *scores))
    return pl.DataFrame(rows, _RESULT_SCHEMA, orient="row").sort("train", "test", maintain_order=True)


def build_tables(results: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """Return the tables by title. The titles refer to Roberts & Egg (2018) and their conference poster."""
    collapsing_systems = results.filter(pl.col("system") != BASELINE)
    tables = {
        "Table 4: expressions collapsed": collapsing_systems.select(*_KEY_SCHEMA, *COUNT_NAMES),
        "Table 5: lower-cased BLEU, with one-tailed p": results.select(*_KEY_SCHEMA, "seeds", *_SCORE_COLUMNS),
    }
    if results["train"].n_unique() > 1:
        by_corpus = results.pivot("train", index=["test", "system", "threshold"], values="bleu")
        tables["The poster's table: BLEU by training corpus"] = by_corpus.sort("test", maintain_order=True)
    return tables


def save_plot(path: Path, results: pl.DataFrame) -> None:
    """Plot the gain over the baseline against the threshold. Error bars are the standard deviation over seeds."""
    corpus_names, test_names = (results[column].unique(maintain_order=True).to_list() for column in ("train", "test"))
    figure = Figure((4.2 * len(test_names), 3.4 * len(corpus_names)), dpi=150, layout="constrained")
    panels = figure.subplots(len(corpus_names), len(test_names), squeeze=False)
    for (corpus_name, test_name), rows in results.group_by("train", "test"):
        axes = panels[corpus_names.index(corpus_name), test_names.index(test_name)]
        axes.axhline(0, color="0.4", linewidth=0.8)
        for kind, style in ((IDIOMS, "o-"), (CONTROL, "s--")):
            if (points := rows.filter(system=kind).fill_null(0).sort("threshold")).height:
                axes.errorbar(points["threshold"], points["gain"], points["sd"], fmt=style, capsize=3, label=kind)
        baseline_bleu = rows.filter(system=BASELINE)["bleu"].item()
        axes.set_title(f"{test_name}\ntrained on {corpus_name}", fontsize=10, parse_math=False)
        axes.set(xlabel="threshold", ylabel=f"BLEU over the baseline's {baseline_bleu:.2f}")
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    with open_output(path) as file:
        figure.savefig(file, format="png")
