"""The decomposition of a compositionality score into a baseline and a contribution of each feature."""

from math import exp

import polars as pl

from idiomine.methods.fast.model import MAX_LOWER_BOUND, NON_VERBAL, UNCERTAINTY, VERBAL, Weights, center_features

BASELINE = "baseline"
# docs/method.md has a copy, which a test compares.
DEFINITIONS = {
    BASELINE: "The score of a typical phrase of this kind, verbal or not.",
    "topic_likeness": "How similar the topics around the phrase are to those around its words elsewhere.",
    "first_word_topic": "How strongly the phrase occurs with the usual topics of its first content word.",
    "first_word_sequel": "How far the words after the phrase resemble those after its first content word.",
    "least_sequel": "How far the words after the phrase resemble those after its least similar word.",
    "substitutability": "How often the phrase is attested with one word replaced by a similar word.",
    "least_echo": "How often the least repeated of its words recurs nearby, outside the phrase.",
    "first_word_relatedness": "How close in meaning the words around the phrase are to its first content word.",
    "least_relatedness": "How close in meaning the words around the phrase are to its least related word.",
    "word_similarity": "How far its first and last content words are followed by the same words elsewhere.",
    "coordination": "How often the phrase stands next to a conjunction, as the members of a list do.",
    "usual_tags": "How often its words have the same part of speech elsewhere as in the phrase.",
    UNCERTAINTY: "How weak the evidence is: few occurrences outside titles, a rare word, or mostly function words.",
}
_MIN_LOG_ODDS_DIFFERENCE = 1e-6  # below it, the slope of the secant is replaced by that of the tangent
_ROW_SCHEMA = {"signal": pl.String(), "value": pl.Float32(), "effect": pl.Float32()}


def compute_contributions(scores: pl.DataFrame, weights: Weights) -> pl.DataFrame:
    """Return the table `signals` for the one row of `scores`. It is empty if that row has no score.

    A `value` is the feature minus its center, which is 0 for UNCERTAINTY. The sigmoid's difference from the baseline is
    divided among the features in proportion to their terms in the log-odds, so the column `effect` sums to the score.
    """
    linear_model = weights[VERBAL if scores["is_verbal"].item() else NON_VERBAL]
    values = scores.select(**center_features(linear_model)).row(0, named=True)
    total = sum(value * linear_model["weights"][name] for name, value in values.items())
    baseline, sigmoid = _compute_sigmoid(linear_model["bias"]), _compute_sigmoid(linear_model["bias"] + total)
    slope = baseline * (1 - baseline) if abs(total) < _MIN_LOG_ODDS_DIFFERENCE else (sigmoid - baseline) / total
    uncertainty = scores[UNCERTAINTY].item()
    rows = [
        (BASELINE, None, baseline),
        *((name, value, slope * value * linear_model["weights"][name]) for name, value in values.items()),
        (UNCERTAINTY, uncertainty, MAX_LOWER_BOUND * uncertainty * (1 - sigmoid)),
    ]
    table = pl.DataFrame(rows, _ROW_SCHEMA, orient="row").with_columns(
        toward=pl.lit("literal"), definition=pl.col("signal").replace_strict(DEFINITIONS)
    )
    return table.clear() if scores["compositionality"].item() is None else table


def _compute_sigmoid(log_odds: float) -> float:
    return 1 / (1 + exp(-log_odds))
