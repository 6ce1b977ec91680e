"""Correlation of scores with human ratings: Table 3 of Roberts & Egg (2018)."""

import warnings
from collections.abc import Mapping

import numpy as np
import polars as pl
from scipy.stats import DegenerateDataWarning, bootstrap, rankdata

from idiomine.runtime.array_types import Float64Array

CONFIDENCE_LEVEL = 0.95
RESAMPLE_COUNT = 2_000
MIN_ITEM_COUNT = 3

_VALUE_BATCH_SIZE = 1 << 21
_STATISTIC_COLUMNS = [f"{name}{suffix}" for name in ("spearman", "pearson") for suffix in ("", "_low", "_high")]
_SCHEMA = {"gold": pl.String(), "found": pl.Int64(), "total": pl.Int64()} | dict.fromkeys(
    _STATISTIC_COLUMNS, pl.Float64()
)


def build_correlation_table(gold_sets: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """Return a row for each table of `rating` and `compositionality`. `found` counts the items that have a score."""
    rows = []
    for name, items in gold_sets.items():
        pairs = items.select("rating", "compositionality").drop_nulls().to_numpy().astype(np.float64)
        statistics = _compute_statistics(*pairs.T) if len(pairs) >= MIN_ITEM_COUNT else [None] * len(_STATISTIC_COLUMNS)
        rows.append([name, len(pairs), items.height, *statistics])
    return pl.DataFrame(rows, pl.Schema(_SCHEMA), orient="row").fill_nan(None)


def _compute_statistics(ratings: Float64Array, scores: Float64Array) -> list[float]:
    """Return Spearman's rho and Pearson's r, each followed by its percentile bootstrap interval over the items."""
    # A resample with a constant side has no correlation. SciPy's own interval would then be NaN, with a warning.
    with warnings.catch_warnings(action="ignore", category=DegenerateDataWarning):
        distributions = bootstrap(
            (ratings, scores),
            lambda x, y, axis: _compute_correlations(x, y),  # SciPy passes batches, always with axis=-1
            n_resamples=RESAMPLE_COUNT,
            batch=max(1, _VALUE_BATCH_SIZE // len(ratings)),
            paired=True,
            method="percentile",
            rng=np.random.default_rng(0),
        ).bootstrap_distribution
    quantiles = [(1 - CONFIDENCE_LEVEL) / 2, (1 + CONFIDENCE_LEVEL) / 2]
    statistics = []
    for correlation, distribution in zip(_compute_correlations(ratings, scores), distributions, strict=True):
        interval = np.nanquantile(distribution, quantiles) if np.isfinite(correlation) else [np.nan] * 2
        statistics += [float(correlation), *map(float, interval)]
    return statistics


def _compute_correlations(x: Float64Array, y: Float64Array) -> Float64Array:
    """Return Spearman's rho and Pearson's r along the last axis, stacked on a new first axis."""
    return np.stack([_compute_pearson(rankdata(x, axis=-1), rankdata(y, axis=-1)), _compute_pearson(x, y)])


def _compute_pearson(x: Float64Array, y: Float64Array) -> Float64Array:
    """The result is NaN where `x` or `y` is constant."""
    has_variance = (np.ptp(x, axis=-1) > 0) & (np.ptp(y, axis=-1) > 0)
    x, y = x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True)
    norm_products = np.sqrt(np.vecdot(x, x) * np.vecdot(y, y))
    correlations: Float64Array = np.vecdot(x, y) / np.where(has_variance, norm_products, np.nan)
    return correlations
