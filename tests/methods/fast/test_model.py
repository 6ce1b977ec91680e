"""The compositionality model against its formulas in plain Python, and the explanation of a score."""

import json
import random
from math import exp, sqrt
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import idiomine
from idiomine.methods.fast import model
from idiomine.methods.fast.explanation import DEFINITIONS, compute_contributions

WEIGHTS = model.load_default_weights()
FEATURE_NAMES = [name for name in DEFINITIONS if name not in ("baseline", "uncertainty")]


def compute_expected_score(row):
    linear_model = WEIGHTS["verbal" if row["is_verbal"] else "non-verbal"]
    log_odds = linear_model["bias"]
    for name, weight in linear_model["weights"].items():
        value = sqrt(max(0, row[name] + 0.05)) if name.endswith(("_topic", "_sequel", "_relatedness")) else row[name]
        log_odds += weight * (value - linear_model["centers"][name])
    lower_bound = 0.08 * row["uncertainty"]
    return lower_bound + (1 - lower_bound) / (1 + exp(-log_odds))


def add_scores(rows, weights=WEIGHTS):
    return pl.DataFrame(rows).with_columns(compositionality=model.compute_compositionality(weights))


@pytest.fixture(scope="module")
def feature_rows():
    rng = random.Random(1)
    return [
        {name: rng.uniform(-0.2, 0.7) for name in FEATURE_NAMES}
        | {"substitutability": rng.uniform(-6, 0), "uncertainty": rng.random(), "is_verbal": rng.random() < 0.5}
        for _ in range(100)
    ]


def test_compositionality_random_features_matches_formula(feature_rows):
    expected = list(map(compute_expected_score, feature_rows))
    assert min(expected) < 0.1 and max(expected) > 0.9
    assert add_scores(feature_rows)["compositionality"].to_list() == pytest.approx(expected, rel=1e-6)


def test_compositionality_sample_corpus_separates_idiom_from_literal_phrase(sample_run):
    idiom_score, literal_score = idiomine.Run(sample_run).score(["red tape", "foreign trade"])["compositionality"]
    assert idiom_score < 0.3 and literal_score > 0.5


def test_confidence_passage_counts_matches_formula():
    assert model.compute_confidence(np.array([0, 10, 30, 90], np.int32)).tolist() == [0, 0.5, 0.75, 0.9]


def test_contributions_random_features_sum_to_score(feature_rows):
    for scores in add_scores(feature_rows).iter_slices(1):
        signals = compute_contributions(scores, WEIGHTS)
        assert signals["effect"].sum() == pytest.approx(scores["compositionality"].item(), abs=1e-6)
        assert (signals["value"].sign() == signals["effect"].sign()).all()


def test_contributions_terms_that_cancel_have_opposite_effects():
    names = ["least_echo", "coordination"]
    linear_model = {"bias": 0.0, "centers": dict.fromkeys(names, 0.5), "weights": dict.fromkeys(names, 2.0)}
    weights = dict.fromkeys(WEIGHTS, linear_model)
    scores = add_scores([{"least_echo": 0.75, "coordination": 0.25, "uncertainty": 0.0, "is_verbal": True}], weights)
    assert compute_contributions(scores, weights)["effect"].to_list() == [0.5, 0.125, -0.125, 0]


def test_definitions_manual_has_same_text():
    manual = (Path(__file__).parents[3] / "docs" / "method.md").read_text(encoding="utf-8")
    assert "".join(f"| `{name}` | {definition} |\n" for name, definition in DEFINITIONS.items()) in manual


@pytest.mark.parametrize("phrase", ["red tape", "carried out"])
def test_explain_command_effects_sum_to_score(cli, sample_run, phrase):
    explanation = json.loads(cli("explain", sample_run, phrase, "--format", "jsonl").stdout)
    signals = explanation["signals"]
    assert list(signals[0]) == ["signal", "value", "effect", "toward", "definition"]
    assert [row["signal"] for row in signals if row["value"] is None] == [signals[0]["signal"]] == ["baseline"]
    assert all(row["definition"].endswith(".") for row in signals)
    expected = idiomine.Run(sample_run).score(phrase)["compositionality"].item()
    assert sum(row["effect"] for row in signals) == pytest.approx(expected, abs=1e-6)


def test_explain_single_word_has_no_signals(sample_run):
    assert idiomine.Run(sample_run).explain("tape").signals.is_empty()
