"""Fit the unithood model to the dictionaries' headwords, and report its accuracy on held-out entries.

    python scripts/fit_unithood.py DATA RUNS --write

It mines each training corpus into RUNS, or reuses the run that is there. The dictionaries are only labels. Mining a
corpus again afterward rebuilds only the lexicon step, which depends on the model.
"""

import argparse
import json
import lzma
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit, logit

import idiomine
from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.boosting.training import train_trees
from idiomine.dictionaries.headwords import compute_keys, load_headwords, load_keys
from idiomine.methods.fast import unithood
from idiomine.methods.fast.flags import NAME, NON_UNIT_FLAG
from idiomine.methods.filters import NESTED_REASON


class TrainingCorpus(NamedTuple):
    path: str  # under DATA/corpora
    dictionary_lang: str
    mining_lang: str
    negative_count: int  # the other candidates are sampled down to this number


CORPORA = {
    "en-fiction": TrainingCorpus("en-fiction", "en", "en", 150_000),
    "en": TrainingCorpus("en", "en", "en", 150_000),
    "en-news": TrainingCorpus("en/wikinews.txt.xz", "en", "en", 40_000),
    # A code without a tagger or function words shows the model what such a language looks like.
    "untagged": TrainingCorpus("en/wikinews.txt.xz", "en", "zu", 40_000),
    **{lang: TrainingCorpus(lang, lang, lang, 30_000) for lang in ("de", "es", "pt", "nl", "cs")},
}
REPORTED_CORPUS, REPORTED_ROW_COUNTS = "en-fiction", (1_000, 5_000, 20_000)
IDIOMS_PATH = "dictionaries/en-magpie-idioms.tsv.xz"
IDIOM_SOURCES = "magpie|wiktionary-idioms"
IDIOM_WEIGHT = 3.5  # these lists have few free phrases
MAX_LANGUAGE_WEIGHT = 2.5
NON_FEATURES = {"count", "compositionality", "confidence", "unithood", "per_million", "documents", "log_dice"}
TREE_PARAMETERS = {"tree_count": 300, "leaf_count": 48, "max_depth": 8, "min_leaf_rows": 60, "feature_fraction": 0.5}
TOP_SHARE = 0.25  # of the number of entries in a category: the rows that are assumed to be all units
# The probability of being a unit at which a row is listed. Idioms are rare and hard to tell from free phrases, and a
# missing one costs a lexicographer more than a wrong row does.
MIN_UNIT_PROBABILITY, MIN_IDIOM_PROBABILITY = 0.5, 0.38
IDIOM_CATEGORIES = ("verb-idiom", "light-verb", "modifier", "connective")


def load_examples(data_directory: Path, runs_directory: Path, name: str) -> pl.DataFrame:
    """Return the features of a corpus's candidates, with `is_entry`, `is_idiom` and a `fold` by expression."""
    corpus = CORPORA[name]
    run = idiomine.mine(data_directory / "corpora" / corpus.path, runs_directory / name, lang=corpus.mining_lang)
    rows = run.lexicon.full_table.select("expression", "flag").with_row_index("row")
    rows = rows.filter(pl.col("flag").is_null() | pl.col("flag").is_in([NON_UNIT_FLAG, NESTED_REASON]))
    scorer = run._artifacts.scorer
    phrases = scorer.listed_phrases.take(rows["row"].to_numpy())
    table = scorer.score_phrases(phrases, run._artifacts.searcher.find_by_shard(phrases))
    return table.with_columns(rows["expression"], corpus=pl.lit(name)).drop_nulls("compositionality")


def label_examples(table: pl.DataFrame) -> pl.DataFrame:
    corpus = CORPORA[table["corpus"][0]]
    headwords = load_headwords(corpus.dictionary_lang).with_row_index("row").filter(pl.col("category").ne_missing(NAME))
    if corpus.mining_lang == corpus.dictionary_lang:
        keys, entries = compute_keys(table["pattern"]), load_keys(corpus.dictionary_lang).join(headwords, on="row")
    else:
        keys, entries = table["expression"].str.to_lowercase(), headwords.with_columns(key="expression")
    idiom_keys = entries.filter(pl.col("sources").str.contains(IDIOM_SOURCES))["key"]
    # The fold depends only on the words, so that an expression is in the same fold in every corpus.
    words = table["expression"].str.to_lowercase() if corpus.mining_lang != corpus.dictionary_lang else keys
    return table.with_columns(
        is_entry=keys.is_in(entries["key"].implode()),
        is_idiom=keys.is_in(idiom_keys.implode()),
        fold=words.str.strip_prefix("V ").hash(1) % 2,
    )


def sample_examples(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    """Sample the negatives. Weights undo that, and raise a sparser dictionary's entries toward the English rate."""
    samples, english_rate = [], tables["en-news"]["is_entry"].mean()
    for name, table in tables.items():
        entries, others = table.filter("is_entry"), table.filter(~pl.col("is_entry")).sort("pattern")
        negatives = others.sample(min(others.height, CORPORA[name].negative_count), seed=1)
        is_english = CORPORA[name].dictionary_lang == "en"
        language_weight = 1 if is_english else np.clip(english_rate / table["is_entry"].mean(), 1, MAX_LANGUAGE_WEIGHT)
        samples += [
            entries.with_columns(weight=language_weight * pl.when("is_idiom").then(IDIOM_WEIGHT).otherwise(1.0)),
            negatives.with_columns(weight=others.height / negatives.height),
        ]
    return pl.concat(samples)


def fit_trees(examples: pl.DataFrame, feature_names: list[str]) -> TreeEnsemble:
    features = examples.select(feature_names).to_numpy(order="c")
    labels, weights = examples["is_entry"].to_numpy(), examples["weight"].to_numpy()
    return train_trees(features, labels, weights, feature_names=feature_names, **TREE_PARAMETERS)


def predict_held_out(table: pl.DataFrame, fold_trees: list[TreeEnsemble]) -> pl.DataFrame:
    """Add `log_odds`, from the trees that were not trained on the row's fold."""
    return pl.concat(
        rows.with_columns(log_odds=trees.predict(rows.select(trees.feature_names).to_numpy(order="c")))
        for fold, trees in enumerate(fold_trees)
        for rows in [table.filter(fold=fold)]
    )


def fit_offsets(table: pl.DataFrame) -> unithood.Offsets:
    """Calibrate each category and length for incomplete labels, after Elkan & Noto (2008).

    If the highest rows are all units, their mean prediction c is the probability that a unit is an entry. A row with
    the prediction p is then a unit with probability p / c.
    """
    offsets = {}
    for (category,), rows in table.group_by(unithood.get_offset_key()):
        top_rows = rows.top_k(max(20, int(TOP_SHARE * rows["is_entry"].sum())), by="log_odds")
        coverage = expit(top_rows["log_odds"].to_numpy()).mean()
        min_probability = MIN_IDIOM_PROBABILITY if category.startswith(IDIOM_CATEGORIES) else MIN_UNIT_PROBABILITY
        offsets[category] = round(-float(logit(min_probability * coverage)), 2)
    return dict(sorted(offsets.items()))


def report_precision(table: pl.DataFrame, offsets: unithood.Offsets) -> None:
    ranked_rows = table.sort(pl.col("log_odds") + unithood.look_up_offsets(offsets), descending=True)
    print(f"{REPORTED_CORPUS}, by unithood from trees that were not trained on the row:")
    for row_count in REPORTED_ROW_COUNTS:
        rows = ranked_rows.head(row_count)
        entry_share, long_share = rows["is_entry"].mean(), rows["expression"].str.contains(" .* ").mean()
        print(f"  first {row_count:,}: {entry_share:.1%} dictionary entries, {long_share:.1%} of three words or more")


def report_idiom_recall(run: idiomine.Run, table: pl.DataFrame, offsets: unithood.Offsets, path: Path) -> None:
    """An idiom has the right form if its row equals it but for placeholders. Nested duplicates count as listed."""
    idioms = pl.read_csv(lzma.decompress(path.read_bytes()), separator="\t", quote_char=None)["expression"]
    scores = run.score(idioms).filter(pl.col("count") >= 5).select("pattern", idiom="expression")
    rows = scores.join(table.filter(pl.col("log_odds") + unithood.look_up_offsets(offsets) >= 0), on="pattern")
    forms = pl.col("idiom", "expression").str.to_lowercase().str.replace_all(r"\b(someone's|your)\b", "one's")
    forms = rows.select(forms.str.replace_all(r" (something|someone)\b", ""))
    right_count = (forms["idiom"] == forms["expression"]).sum()
    print(f"  of {scores.height} idioms that occur 5 times, {rows.height} are listed, {right_count} in the right form")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the directory that contains corpora/")
    parser.add_argument("runs", type=Path, help="the directory for the runs")
    parser.add_argument("--write", action="store_true", help="replace the package's model")
    arguments = parser.parse_args()
    tables = {name: label_examples(load_examples(arguments.data, arguments.runs, name)) for name in CORPORA}
    examples = sample_examples(tables)
    feature_names = [
        name for name, dtype in examples.schema.items() if dtype == pl.Float32 and name not in NON_FEATURES
    ]
    fold_trees = [fit_trees(examples.filter(pl.col("fold") != fold), feature_names) for fold in (0, 1)]
    held_out = {name: predict_held_out(table, fold_trees) for name, table in tables.items()}
    offsets = fit_offsets(pl.concat(held_out[name] for name in ("en-fiction", "en", "untagged")))
    print(offsets)
    report_precision(held_out[REPORTED_CORPUS], offsets)
    run, idioms_path = idiomine.Run(arguments.runs / REPORTED_CORPUS), arguments.data / IDIOMS_PATH
    report_idiom_recall(run, held_out[REPORTED_CORPUS], offsets, idioms_path)
    if arguments.write:
        fit_trees(examples, feature_names).save(unithood.MODEL_PATH)
        unithood.OFFSETS_PATH.write_text(json.dumps(offsets, indent=2) + "\n")


if __name__ == "__main__":
    main()
