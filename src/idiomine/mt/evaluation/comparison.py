"""BLEU, chrF and one-tailed significance tests for the output of any system."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from idiomine.errors import import_extra
from idiomine.lexicon import Lexicon
from idiomine.runtime.array_types import BoolArray, Float64Array

RESAMPLE_COUNT = 1000

type MetricName = Literal["bleu", "chrf"]
_METRIC_NAMES: tuple[MetricName, ...] = ("bleu", "chrf")


class SystemScore(NamedTuple):
    mean: float  # over the training runs
    standard_deviation: float | None  # None for a single run
    gain: float | None = None  # over the baseline
    p_value: float | None = None


class Metric:
    """sacrebleu's lower-cased BLEU or chrF, computed from statistics that are additive over sentences."""

    def __init__(self, name: MetricName) -> None:
        sacrebleu = import_extra("sacrebleu", "mt")
        self._metric = sacrebleu.BLEU(lowercase=True, force=True) if name == "bleu" else sacrebleu.CHRF(lowercase=True)

    def extract_statistics(self, runs: Sequence[Sequence[str]], references: Sequence[str]) -> Float64Array:
        """Return (runs, sentences, statistics). sacrebleu's significance tests use the same two private methods."""
        return np.array([self._metric._extract_corpus_statistics(lines, [references]) for lines in runs], float)

    def score_system(self, system: Float64Array, baseline: Float64Array | None = None, seed: int = 0) -> SystemScore:
        """Score the statistics `system`, and compare them with those of `baseline` if given."""
        scores = self._compute_scores(system.sum(1))
        mean, standard_deviation = float(scores.mean()), float(scores.std(ddof=1)) if len(scores) > 1 else None
        if baseline is None:
            return SystemScore(mean, standard_deviation)
        gain = mean - float(self._compute_scores(baseline.sum(1)).mean())
        return SystemScore(mean, standard_deviation, gain, self._run_paired_bootstrap(system, baseline, seed))

    def _run_paired_bootstrap(self, system: Float64Array, baseline: Float64Array, seed: int) -> float:
        """Return the share of resamples without a gain (Koehn 2004). Both sentences and training runs are resampled."""
        rng = np.random.default_rng(seed)
        run_count, sentence_count, _ = system.shape
        no_gain_count = 0
        for _ in range(RESAMPLE_COUNT):
            multiplicities = np.bincount(rng.integers(sentence_count, size=sentence_count), minlength=sentence_count)
            gains = self._compute_scores(multiplicities @ system) - self._compute_scores(multiplicities @ baseline)
            no_gain_count += bool(gains[rng.integers(run_count, size=run_count)].mean() <= 0)
        return (no_gain_count + 1) / (RESAMPLE_COUNT + 1)

    def _compute_scores(self, totals: Float64Array) -> Float64Array:
        return np.array([self._metric._compute_score_from_stats(row).score for row in totals.tolist()])


def flag_lines_with_expressions(lines: Sequence[str], lexicon: Lexicon, threshold: float | None) -> BoolArray:
    return np.isin(np.arange(len(lines)), lexicon.find_all(lines, threshold)["row"].to_numpy())


def compare_systems(
    references: Sequence[str],
    systems: Mapping[str, Sequence[str]],
    has_expression: BoolArray | None = None,
    seed: int = 0,
) -> pl.DataFrame:
    """Compare each system with the first. The sentences flagged in `has_expression` are also scored separately."""
    subsets = {"all": np.ones(len(references), bool)}
    if has_expression is not None and has_expression.any():
        subsets["idioms"] = has_expression
    rows: dict[tuple[str, str], list[str | float | None]] = {
        (subset, name): [subset, int(mask.sum()), name] for subset, mask in subsets.items() for name in systems
    }
    schema = {"subset": pl.String(), "sentences": pl.Int64(), "system": pl.String()}
    for metric_name in _METRIC_NAMES:
        metric = Metric(metric_name)
        statistics = metric.extract_statistics(list(systems.values()), references)
        schema |= dict.fromkeys((metric_name, f"{metric_name}_gain", f"{metric_name}_p"), pl.Float64())
        for subset, mask in subsets.items():
            for index, name in enumerate(systems):
                baseline = statistics[:1, mask] if index else None
                score = metric.score_system(statistics[index : index + 1, mask], baseline, seed)
                rows[subset, name] += [score.mean, score.gain, score.p_value]
    return pl.DataFrame(list(rows.values()), schema, orient="row")
