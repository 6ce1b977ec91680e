"""The unithood model: boosted trees that were trained to tell dictionary entries from other candidates.

Dictionaries are incomplete, and more so for some categories and for long phrases, so an offset for each such group is
added to the trees' log-odds. scripts/fit_unithood.py fits both.
"""

import json
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl

from idiomine.boosting.ensemble import TreeEnsemble

MODEL_PATH = Path(__file__).with_name("unithood.npz")
OFFSETS_PATH = Path(__file__).with_name("unithood.json")
MIN_UNITHOOD = 0.5  # of a row in the default list
NO_CATEGORY = "none"  # stands for the category in a language without parts of speech

type Offsets = dict[str, float]  # by `get_offset_key`


@cache
def load_default_offsets() -> Offsets:
    offsets: Offsets = json.loads(OFFSETS_PATH.read_bytes())
    return offsets


def get_offset_key() -> pl.Expr:
    """Return a row's category, followed by ", long" if it has over two fixed words."""
    return pl.col("category").fill_null(NO_CATEGORY) + pl.when(pl.col("length") > 2).then(pl.lit(", long")).otherwise(
        pl.lit("")
    )


def look_up_offsets(offsets: Offsets) -> pl.Expr:
    return get_offset_key().replace_strict(offsets, default=offsets[NO_CATEGORY], return_dtype=pl.Float32)


def compute_unithood(features: pl.DataFrame, trees: TreeEnsemble, offsets: Offsets) -> pl.Series:
    """`features` has a column for each of the trees' features, and `category`."""
    log_odds = trees.predict(features.select(trees.feature_names).to_numpy(order="c"))
    category_offsets = features.select(look_up_offsets(offsets)).to_series().to_numpy()
    return pl.Series("unithood", 1 / (1 + np.exp(-log_odds - category_offsets)), pl.Float32)
