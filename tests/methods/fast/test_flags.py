"""Each flag's rule, on both sides of its threshold, by changing the statistics of an unflagged phrase."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

from idiomine.io.arrays import save_arrays
from idiomine.methods.fast import flags
from idiomine.methods.fast.contexts import FIXED_POINT_SCALE
from idiomine.methods.fast.unithood import MIN_UNITHOOD
from idiomine.methods.fast.usage import HAS_PROPER_NOUN, SAMPLED
from idiomine.text.function_words import WordClass

EPSILON = 0.01
DEFAULT_FEATURES = {
    "unithood": 1.0,
    "distinct_contexts": 1.0,
    **dict.fromkeys(["left_dominance", "right_dominance", "left_capital", "right_capital"], 0.0),
    **dict.fromkeys(["left_dominant_class", "right_dominant_class"], int(WordClass.OPEN)),
}
NAME = {"capital_shares": (1, 1)}
HIGH_BASELINE = 0.62  # of a narrow-domain corpus
HIGH_THRESHOLD = HIGH_BASELINE + flags._TEMPLATE_MARGIN


@pytest.fixture(scope="module")
def cached_statistics(phrase_statistics):
    return cache(lambda phrase: phrase_statistics([phrase]))


@pytest.fixture
def flag_function(word_statistics, cached_statistics, tmp_path):
    """A function that returns the flag of a phrase with 100 sampled occurrences and the given statistics."""

    def compute_flag(
        phrase="red tape",
        capital_shares=(0, 0),
        concentrations=(0, 0),
        baseline=0.2,
        has_capitalized_nouns=False,
        proper_noun_share=0,
        **features,
    ):
        word_means = np.zeros((1, 2, 128), np.int16)
        word_means[:, :, 0] = baseline * FIXED_POINT_SCALE
        save_arrays(tmp_path / "profiles", means=word_means)
        test_statistics = replace(word_statistics, vectors_step=tmp_path)
        vars(test_statistics)["has_capitalized_nouns"] = has_capitalized_nouns
        statistics, squares = cached_statistics(phrase), np.square([concentrations])
        totals = np.zeros_like(statistics.usage.totals)
        totals[SAMPLED], totals[HAS_PROPER_NOUN] = 100, round(100 * proper_noun_share)
        statistics = statistics._replace(
            context_counts=np.array([[100, 100]]),
            squared_norms=squares + (1 - squares) / 100,
            usage=statistics.usage._replace(totals=totals, capital_shares=np.array([capital_shares], np.float32)),
        )
        table = pl.DataFrame([DEFAULT_FEATURES | features], schema_overrides={"unithood": pl.Float32})
        table = table.with_columns(flags.compute_categories(test_statistics, statistics))
        return flags.compute_flags(test_statistics, statistics, table).item()

    return compute_flag


@pytest.mark.parametrize(
    ("create_arguments", "threshold", "expected_below", "expected_above"),
    [
        (lambda share: {"capital_shares": (0.6, share)}, flags._NAME_CAPITAL_SHARE, None, "name"),
        (lambda share: {"left_dominance": share}, flags._FRAGMENT_NEIGHBOR_SHARE, None, "fragment"),
        (lambda share: {"right_dominance": share}, flags._FRAGMENT_NEIGHBOR_SHARE, None, "fragment"),
        (lambda share: NAME | {"left_capital": share}, flags._FRAGMENT_CAPITAL_SHARE, "name", "fragment"),
        (lambda share: NAME | {"right_capital": share}, flags._FRAGMENT_CAPITAL_SHARE, "name", "fragment"),
        (lambda share: {"capital_shares": (share, 1)}, 0.5, "fragment", "name"),
        (lambda unithood: {"unithood": unithood}, MIN_UNITHOOD, "low unithood", None),
        (lambda ratio: {"distinct_contexts": ratio}, flags._COPIED_CONTEXT_RATIO, "boilerplate", None),
        (lambda wide: {"concentrations": (wide, 0)}, flags._TEMPLATE_WIDE_CONCENTRATION, None, "boilerplate"),
        (
            lambda total: {"concentrations": (0.7, total - 0.7)},
            flags._TEMPLATE_TOTAL_CONCENTRATION,
            None,
            "boilerplate",
        ),
        (lambda wide: {"baseline": HIGH_BASELINE, "concentrations": (wide, 0)}, HIGH_THRESHOLD, None, "boilerplate"),
        (
            lambda total: {"baseline": HIGH_BASELINE, "concentrations": (0.9, total - 0.9)},
            2 * HIGH_THRESHOLD,
            None,
            "boilerplate",
        ),
        (
            lambda share: {"has_capitalized_nouns": True, "capital_shares": (0.6, 1), "proper_noun_share": share},
            flags._NAME_TAG_SHARE,
            None,
            "name",
        ),
    ],
)
def test_compute_flags_threshold_separates_two_flags(
    flag_function, create_arguments, threshold, expected_below, expected_above
):
    assert flag_function(**create_arguments(threshold - EPSILON)) == expected_below
    assert flag_function(**create_arguments(threshold + EPSILON)) == expected_above


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({}, None),
        ({"capital_shares": (1, 0)}, None),
        ({"phrase": "take place", **NAME}, "name"),
        ({"phrase": "take place", "capital_shares": (0, 1)}, None),
        ({"left_capital": 1.0}, None),
        ({"left_dominance": 1.0, "left_dominant_class": int(WordClass.DETERMINER)}, None),
        ({"unithood": None}, "low unithood"),
        ({"proper_noun_share": 1}, None),
        ({"has_capitalized_nouns": True, "capital_shares": (0, 1)}, None),
        ({"has_capitalized_nouns": True, **NAME}, "name"),
    ],
    ids=str,
)
def test_compute_flags_one_rule_returns_its_flag(flag_function, arguments, expected):
    assert flag_function(**arguments) == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (NAME | {"right_dominance": 1.0}, "fragment"),
        (NAME | {"distinct_contexts": 0.1, "unithood": 0.0}, "name"),
        ({"distinct_contexts": 0.1, "left_dominance": 1.0}, "boilerplate"),
        ({"left_dominance": 1.0, "unithood": 0.0}, "fragment"),
    ],
    ids=str,
)
def test_compute_flags_two_rules_returns_first_flag(flag_function, arguments, expected):
    assert flag_function(**arguments) == expected
