"""Score the built-in lists and classifiers on annotated text, from word forms alone, at the default probability.

    python benchmarks/identification.py DATA [--no-tweets] [--leave-one-out]

The STREUSLE, MAGPIE and PARSEME dev sets were used for tuning. The tweets and the Basque set were not.
"""

import argparse
import json
import lzma
import runpy
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import polars as pl

import idiomine
from idiomine.evaluation.identification_prediction import predict_expressions
from idiomine.identification.classifier import CLASSIFIER_LANGUAGES
from idiomine.identification.gold import read_cupt
from idiomine.identification.model_files import save_model
from idiomine.identification.training import build_neutral_examples, fit_neutral_classifier
from idiomine.identification.word_vectors import NO_VECTORS

STREUSLE_PATH = "identification/en-streusle-dev.cupt.xz"
TWEETS_PATH = "identification/en-tweets-dev.cupt.xz"
MAGPIE_PATH = "identification/en-magpie-dev.jsonl.xz"
PARSEME_PATHS = {lang: f"gold/parseme/{lang.upper()}/dev.cupt.xz" for lang in ("de", "es", "bg", "eu")}
BUILD_SCRIPT = Path(__file__).parent.parent / "scripts" / "build_classifiers.py"
BIN_EDGES = (0.1, 0.3, 0.5, 0.7, 0.9)  # the last bin ends at 1
MIN_IDIOM_COVERAGE = 0.6  # the share of an idiom's characters that a match must span

type Outcomes = Sequence[tuple[float, bool]]  # the probability of each match, and whether it is correct


def print_scores(label: str, table: pl.DataFrame, measure: str = "expression", subset: str = "all") -> None:
    row = table.filter(measure=measure, subset=subset).row(0, named=True)
    scores = "F1 {f1:.3f}  precision {precision:.3f}  recall {recall:.3f}  {gold_count:5} gold".format(**row)
    print(f"{label:48}{scores}", flush=True)


def print_calibration(label: str, outcomes: Outcomes) -> None:
    """Print the mean probability, the precision and the number of matches in each bin."""
    values = np.array(outcomes)
    bins = np.digitize(values[:, 0], BIN_EDGES)
    groups = [values[bins == index] for index in np.unique(bins)]
    print(f"{label:14}", "  ".join("{:.2f}: {:.2f} ({:4})".format(*group.mean(axis=0), len(group)) for group in groups))


def collect_outcomes(lang: str, path: Path, category: str) -> Outcomes:
    """Return the outcomes of the matches of two or more words that remain after overlaps are resolved."""
    lexicon, sentences, probabilities = idiomine.load(lang), read_cupt(path), []

    def find_matches(text: str) -> list[idiomine.Match]:
        matches = lexicon.find(text, category=category, min_probability=BIN_EDGES[0])
        probabilities.extend(match.probability for match in matches)
        return matches

    predictions = [
        (words, any(words == gold.words for gold in sentence.expressions))
        for sentence, predictions in zip(sentences, predict_expressions(sentences, find_matches), strict=True)
        for words, _ in predictions
    ]
    pairs = zip(probabilities, predictions, strict=True)
    return [(probability, is_correct) for probability, (words, is_correct) in pairs if len(words) > 1]


def score_idioms(path: Path) -> Outcomes:
    """Print the balanced accuracy. An idiom is tagged if one match has two of its words and spans most of it."""
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        records = list(map(json.loads, lines))
    offsets = list(accumulate((len(record["sentence"]) + 1 for record in records), initial=0))
    text, probabilities = "\n".join(record["sentence"] for record in records), np.zeros(len(records))
    for match in idiomine.load("en").find(text, min_probability=BIN_EDGES[0]):
        index = bisect_right(offsets, match.start) - 1
        start, end = (offsets[index] + offset for offset in records[index]["span"])
        coverage = (min(end, match.end) - max(start, match.start)) / (end - start)
        if coverage >= MIN_IDIOM_COVERAGE and sum(start <= word_start < end for word_start, _ in match.words) > 1:
            probabilities[index] = max(probabilities[index], match.probability)
    is_figurative, is_tagged = np.array([record["label"] == "idiomatic" for record in records]), probabilities >= 0.5
    recall, specificity = is_tagged[is_figurative].mean(), 1 - is_tagged[~is_figurative].mean()
    print(
        f"{'MAGPIE, unseen idioms':48}balanced accuracy {(recall + specificity) / 2:.3f}: "
        f"{recall:.3f} of {is_figurative.sum()} figurative uses tagged, "
        f"{specificity:.3f} of {(~is_figurative).sum()} literal ones not"
    )
    return [outcome for outcome in zip(probabilities, is_figurative, strict=True) if outcome[0]]


def score_neutral_models(data_directory: Path) -> None:
    """Score each language with neutral trees from the other languages, and without the entries from its annotations."""
    build_script = SimpleNamespace(**runpy.run_path(str(BUILD_SCRIPT)))
    examples = {
        lang: build_neutral_examples(build_script.build_corpus(data_directory, lang, NO_VECTORS))
        for lang in CLASSIFIER_LANGUAGES
    }
    for lang in CLASSIFIER_LANGUAGES:
        classifier = fit_neutral_classifier([rows for other, rows in examples.items() if other != lang], 0)
        entries = idiomine.load(lang).table.filter(pl.col("sources").ne_missing("parseme"))
        path, category = (PARSEME_PATHS[lang], "verbal") if lang in PARSEME_PATHS else (STREUSLE_PATH, "all")
        with TemporaryDirectory(prefix="idiomine-") as directory:
            save_model(model := Path(directory, "model"), lang, None, replace(classifier, lang=lang))
            table = idiomine.evaluate(entries, gold=data_directory / path, model=model, category=category, lang=lang)
        print_scores(f"{lang}, neutral model without that language", table, subset="multi-token")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the data directory, with identification/ and gold/parseme")
    parser.add_argument("--no-tweets", action="store_true", help="skip the set that must not be tuned on")
    parser.add_argument(
        "--leave-one-out", action="store_true", help="also train and score the neutral model four times"
    )
    arguments = parser.parse_args()
    data = arguments.data
    print_scores("STREUSLE, exact, all categories", idiomine.evaluate("en", gold=data / STREUSLE_PATH, category="all"))
    if not arguments.no_tweets:
        table = idiomine.evaluate("en", gold=data / TWEETS_PATH, category="all")
        print_scores("tweets, links, all categories", table, measure="link")
    outcomes = {
        "MAGPIE": score_idioms(data / MAGPIE_PATH),
        "STREUSLE": collect_outcomes("en", data / STREUSLE_PATH, "all"),
    }
    for lang, path in PARSEME_PATHS.items():
        table = idiomine.evaluate(lang, gold=data / path, category="verbal")
        print_scores(f"PARSEME {lang}, verbal, two or more words", table, subset="multi-token")
        outcomes[f"PARSEME {lang}"] = collect_outcomes(lang, data / path, "verbal")
    print("\nCalibration, as mean probability: precision (matches)")
    for label, set_outcomes in outcomes.items():
        print_calibration(label, set_outcomes)
    if arguments.leave_one_out:
        score_neutral_models(data)


if __name__ == "__main__":
    main()
