"""The compositionality model: the sigmoid of a weighted sum of features, with a lower bound for weak evidence.

Verbal phrases and the others have separate weights. scripts/fit_weights.py fits both.
"""

import json
from functools import cache
from importlib.resources import files
from typing import TypedDict

import polars as pl

from idiomine.runtime.array_types import Float64Array, Int32Array


class LinearModel(TypedDict):
    """The log-odds are `bias` plus the sum of weight * (feature - center). Both dictionaries are by feature name."""

    bias: float
    centers: dict[str, float]
    weights: dict[str, float]


type Weights = dict[str, LinearModel]  # for VERBAL and for NON_VERBAL phrases

WEIGHTS_FILE = files("idiomine.methods.fast") / "weights.json"
VERBAL, NON_VERBAL = "verbal", "non-verbal"
UNCERTAINTY = "uncertainty"  # a column, from 0 to 1
MAX_LOWER_BOUND = 0.08  # of the score, at an uncertainty of 1
MIN_SCORED_COUNT = 4  # occurrences of a phrase

# Projections have a long upper tail, so the model takes the square root of these features plus an offset.
_SKEWED_FEATURES = frozenset(
    {"first_word_topic", "first_word_sequel", "least_sequel", "first_word_relatedness", "least_relatedness"}
)
_SQUARE_ROOT_OFFSET = 0.05
_HALF_CONFIDENCE_PASSAGE_COUNT = 10


@cache
def load_default_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_bytes())
    return weights


def compute_confidence(passage_counts: Int32Array) -> Float64Array:
    """Return n / (n + 10), for n distinct passages among a phrase's sampled occurrences."""
    return passage_counts / (passage_counts + _HALF_CONFIDENCE_PASSAGE_COUNT)


def transform_feature(name: str) -> pl.Expr:
    """Return the column `name` on the scale to which its weight and its center apply."""
    values = pl.col(name).cast(pl.Float64)
    return (values + _SQUARE_ROOT_OFFSET).clip(0).sqrt() if name in _SKEWED_FEATURES else values


def center_features(linear_model: LinearModel) -> dict[str, pl.Expr]:
    return {name: transform_feature(name) - center for name, center in linear_model["centers"].items()}


def compute_compositionality(weights: Weights) -> pl.Expr:
    """Return the score, for a table with a column for each feature, UNCERTAINTY and `is_verbal`."""
    log_odds = (
        pl.when("is_verbal").then(_compute_log_odds(weights[VERBAL])).otherwise(_compute_log_odds(weights[NON_VERBAL]))
    )
    return (1 - (1 - MAX_LOWER_BOUND * pl.col(UNCERTAINTY).cast(pl.Float64)) / (1 + log_odds.exp())).cast(pl.Float32)


def _compute_log_odds(linear_model: LinearModel) -> pl.Expr:
    terms = [values * linear_model["weights"][name] for name, values in center_features(linear_model).items()]
    return pl.sum_horizontal(terms) + linear_model["bias"]
