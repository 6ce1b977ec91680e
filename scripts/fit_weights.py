"""Fit the weights of the compositionality model, and report their accuracy on held-out sets of ratings.

    idiomine mine DATA/corpora/en -o run
    python scripts/fit_weights.py DATA run --write

Run the same `idiomine mine` again afterward. It rebuilds only the lexicon step, which depends on the weights.
"""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

import idiomine
from idiomine.counting.phrases import Phrases, encode_pattern_texts
from idiomine.dictionaries.headwords import compute_keys, load_headwords, load_keys
from idiomine.evaluation.gold import read_ratings
from idiomine.methods.fast import model
from idiomine.methods.fast.explanation import BASELINE, DEFINITIONS
from idiomine.methods.fast.flags import NON_UNIT_FLAG
from idiomine.methods.fast.model import NON_VERBAL, UNCERTAINTY, VERBAL, Weights
from idiomine.methods.fast.model_inputs import compute_model_inputs
from idiomine.methods.fast.scorer import FastScorer
from idiomine.methods.filters import NESTED_REASON
from idiomine.runtime.array_types import Float64Array

FEATURE_NAMES = [name for name in DEFINITIONS if name not in (BASELINE, UNCERTAINTY)]
KINDS = (NON_VERBAL, VERBAL)
RATING_SET_KINDS = {"f_enc": NON_VERBAL, "r_enc": NON_VERBAL, "mc_vpc": VERBAL, "mc_vn": VERBAL}
SET_SIZE_EXPONENT = 0.4  # a rating set's weight is its size to this power

# The dictionaries give each candidate one of three ratings.
IDIOM, OTHER_ENTRY, NO_ENTRY = 0, 1, 2
IDIOM_SOURCES = "magpie|wiktionary-idioms"
IS_VERBAL_PATTERN = pl.col("pattern").str.contains(r"^\S+/VERB")
DICTIONARY_SETS = {
    "compounds": (NON_VERBAL, (pl.col("category") == "nominal") & (pl.col("length") == 2)),
    "particle verbs": (VERBAL, pl.col("category") == "verb-particle"),
    "verbs with nouns": (VERBAL, IS_VERBAL_PATTERN & pl.col("pattern").str.contains("/NOUN")),
}
CALIBRATION_SETS = {NON_VERBAL: "compounds", VERBAL: "verbs with nouns"}
DICTIONARY_SET_WEIGHT = 4.0
MIN_DICTIONARY_COUNT = 8  # occurrences
MAX_CLASS_SIZE = 600  # candidates of one set with one rating

L2_STRENGTH = 0.3  # for the shared weights, and for each kind's deviation from them
LOG_ODDS_STANDARD_DEVIATION = 1.8  # in a calibration set


class ExampleSet(NamedTuple):
    table: pl.DataFrame  # the model's inputs and `rating`, which is high for a literal phrase
    kind: str
    weight: float


def add_inputs(run: idiomine.Run, table: pl.DataFrame, phrases: Phrases) -> pl.DataFrame:
    """Add the model's inputs for `phrases` to the rows of `table`, and drop the rows that `score` does not score."""
    artifacts, (distinct_phrases, indices) = run._artifacts, phrases.find_distinct()
    scorer = artifacts.scorer
    assert isinstance(scorer, FastScorer)
    occurrences = artifacts.searcher.find_by_shard(distinct_phrases)
    inputs = pl.concat(
        pl.DataFrame(compute_model_inputs(scorer.word_statistics, statistics)).with_columns(
            is_verbal=statistics.phrases.is_verbal,
            is_scored=(statistics.counts >= model.MIN_SCORED_COUNT) & statistics.is_compared.any(axis=1),
        )
        for statistics in scorer.compute_statistics(distinct_phrases, occurrences)
    )
    return table.hstack(pl.concat([inputs, inputs.clear(1)])[indices]).filter("is_scored")


def load_dictionary_sets(run: idiomine.Run, rated_keys: pl.Series) -> dict[str, ExampleSet]:
    """Sample the run's candidates, without those that have one of `rated_keys`."""
    headwords = load_headwords("en").with_row_index("row").filter(pl.col("sources").str.contains(IDIOM_SOURCES))
    idiom_keys = load_keys("en").join(headwords, on="row")["key"]
    rows = run.lexicon.full_table.filter(
        pl.col("count") >= MIN_DICTIONARY_COUNT,
        pl.col("flag").is_null() | pl.col("flag").is_in([NON_UNIT_FLAG, NESTED_REASON]),
    )
    keys = compute_keys(rows["pattern"])
    rating = (
        pl.when(keys.is_in(idiom_keys.implode()))
        .then(IDIOM)
        .when("in_dictionary")
        .then(OTHER_ENTRY)
        .otherwise(NO_ENTRY)
    )
    rows = rows.with_columns(rating=rating).filter(~keys.is_in(rated_keys.implode())).sort("pattern")
    table = pl.concat(
        class_rows.sample(min(MAX_CLASS_SIZE, class_rows.height), seed=1).select("pattern", "rating", set=pl.lit(name))
        for name, (_, is_member) in DICTIONARY_SETS.items()
        for class_rows in rows.filter(is_member).partition_by("rating")
    )
    table = add_inputs(run, table, encode_pattern_texts(run._artifacts.words, table["pattern"]))
    return {
        name: ExampleSet(table.filter(set=name), kind, DICTIONARY_SET_WEIGHT)
        for name, (kind, _) in DICTIONARY_SETS.items()
    }


def select_features(table: pl.DataFrame) -> Float64Array:
    return table.select(map(model.transform_feature, FEATURE_NAMES)).to_numpy()


def fit_weights(example_sets: dict[str, ExampleSet]) -> Weights:
    """Fit a ridge regression to the ranks within each set. A kind's weights are shared weights plus a deviation.

    Every feature is defined to be higher for a literal phrase, so a negative weight is set to 0.
    """
    rated_tables = [examples.table for name, examples in example_sets.items() if name in RATING_SET_KINDS]
    scales = np.concatenate(list(map(select_features, rated_tables))).std(axis=0)
    parameter_count = (1 + len(KINDS)) * len(FEATURE_NAMES)
    gram_matrix, moments = L2_STRENGTH * np.eye(parameter_count), np.zeros(parameter_count)
    total_weight = sum(examples.weight for examples in example_sets.values())
    for table, kind, weight in example_sets.values():
        features, ranks = select_features(table) / scales, table["rating"].rank().to_numpy()
        inputs = np.kron([1, *(kind == other_kind for other_kind in KINDS)], features - features.mean(axis=0))
        item_weight = weight / total_weight / table.height
        gram_matrix += item_weight * inputs.T @ inputs
        moments += item_weight * inputs.T @ (ranks - ranks.mean()) / ranks.std()
    shared_weights, *deviations = np.linalg.solve(gram_matrix, moments).reshape(-1, len(FEATURE_NAMES)) / scales
    return {
        kind: calibrate_weights((shared_weights + deviation).clip(0), example_sets[CALIBRATION_SETS[kind]].table)
        for kind, deviation in zip(KINDS, deviations, strict=True)
    }


def calibrate_weights(weights: Float64Array, table: pl.DataFrame) -> model.LinearModel:
    """Put the kinds on one scale: the log-odds are 0 midway between the idioms and the phrases that are no entry."""
    features, ratings = select_features(table), table["rating"].to_numpy()
    weights, centers = weights * LOG_ODDS_STANDARD_DEVIATION / (features @ weights).std(), features.mean(axis=0)
    bias = -np.mean([(features[ratings == rating].mean(axis=0) - centers) @ weights for rating in (IDIOM, NO_ENTRY)])

    def label_values(values: Float64Array) -> dict[str, float]:
        return {FEATURE_NAMES[index]: round(float(values[index]), 3) for index in np.flatnonzero(weights)}

    return {"bias": round(float(bias), 3), "centers": label_values(centers), "weights": label_values(weights)}


def report_correlations(example_sets: dict[str, ExampleSet], ratings: pl.DataFrame) -> None:
    def compute_rho(name: str, weights: Weights) -> float:
        score = model.compute_compositionality(weights)
        return float(example_sets[name].table.select(pl.corr("rating", score, method="spearman")).item())

    table = pl.DataFrame(
        {
            "set": name,
            "items": ratings.filter(set=name).height,
            "scored": example_sets[name].table.height,
            "held_out_rho": compute_rho(
                name, fit_weights({key: example_sets[key] for key in example_sets if key != name})
            ),
            "fitted_rho": compute_rho(name, fit_weights(example_sets)),
        }
        for name in RATING_SET_KINDS
    )
    summary = table.select(pl.lit("all").alias("set"), pl.selectors.integer().sum(), pl.selectors.float().mean())
    print("held_out_rho is with weights fitted without that set, and fitted_rho with weights fitted on all sets.")
    print(pl.concat([table, summary]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the directory that contains gold/")
    parser.add_argument("run", type=idiomine.Run, help="a run of the fast method on English text")
    parser.add_argument("--write", action="store_true", help="replace the package's weights.json")
    arguments = parser.parse_args()
    run, gold_directory = arguments.run, arguments.data / "gold"
    pl.Config(float_precision=3, tbl_hide_column_data_types=True, tbl_hide_dataframe_shape=True)

    ratings = pl.concat(read_ratings(gold_directory / name).with_columns(set=pl.lit(name)) for name in RATING_SET_KINDS)
    rated_phrases = run._artifacts.scorer.resolve_phrases(ratings["expression"].to_list())
    scored_ratings = add_inputs(run, ratings, rated_phrases)
    example_sets = {
        name: ExampleSet(table, RATING_SET_KINDS[name], table.height**SET_SIZE_EXPONENT)
        for (name,), table in scored_ratings.group_by("set", maintain_order=True)
    }
    example_sets |= load_dictionary_sets(run, compute_keys(rated_phrases.format_patterns(run._artifacts.words)))
    report_correlations(example_sets, ratings)
    weights_json = json.dumps(fit_weights(example_sets), indent=2) + "\n"
    if arguments.write:
        Path(str(model.WEIGHTS_FILE)).write_text(weights_json)
    else:
        print(weights_json)


if __name__ == "__main__":
    main()
