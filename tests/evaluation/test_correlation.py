import numpy as np
import polars as pl
import pytest
from scipy import stats

from idiomine.evaluation.correlation import build_correlation_table


def test_correlation_table_equals_scipy_and_an_independent_bootstrap():
    rng = np.random.default_rng(0)
    ratings = rng.integers(0, 5, 150).astype(float)
    scores = np.exp(ratings / 4 + rng.normal(0, 0.5, 150))
    items = pl.DataFrame({"rating": [*ratings, 1.0], "compositionality": [*scores, None]})
    row = build_correlation_table({"gold": items}).row(0, named=True)
    assert (row["found"], row["total"]) == (150, 151)
    for name, compute_correlation in (("spearman", stats.spearmanr), ("pearson", stats.pearsonr)):
        assert row[name] == pytest.approx(compute_correlation(ratings, scores)[0])
        resamples = rng.integers(150, size=(500, 150))
        distribution = [compute_correlation(ratings[indices], scores[indices])[0] for indices in resamples]
        expected_interval = np.percentile(distribution, [2.5, 97.5])
        assert [row[f"{name}_low"], row[f"{name}_high"]] == pytest.approx(expected_interval, abs=0.025)


@pytest.mark.parametrize("ratings", [[], [1.0, 2.0], [0.1] * 7])
def test_correlation_table_too_few_or_constant_ratings_give_nulls(ratings):
    items = pl.DataFrame({"rating": ratings, "compositionality": np.arange(len(ratings))})
    assert build_correlation_table({"gold": items}).row(0)[1:] == (len(ratings), len(ratings), *[None] * 6)


@pytest.mark.filterwarnings("error")
def test_correlation_table_constant_resamples_are_ignored():
    items = pl.DataFrame({"rating": [1.0, 2.0, 3.0], "compositionality": [0.2, 0.4, 0.6]})
    assert build_correlation_table({"gold": items}).row(0)[3:] == pytest.approx([1] * 6)
