"""A synthetic corpus with known expressions, and a fast run of it."""

import random
import shutil

import polars as pl
import pytest

import idiomine
from idiomine.runs.mining import get_sample_corpus

TOPIC_WORDS = {topic: [f"{topic}{first}{second}" for first in "abcdef" for second in "ghijk"] for topic in "uvwxyz"}
TOPIC_PHRASES = {
    "u": ["red", "tape", "olive", "oil", "olive oil", "in olive oil ,", "Olive oil"],
    "v": ["red tape", "red tape", "red tapes", "kick the bucket", "Wanda Quill", "12 parsecs"],
    "w": ["lose his temper", "lost his temper", "lost his temper", "lost her temper", "loses their temper"],
}


@pytest.fixture(scope="session")
def documents():
    """Each document has one topic. "olive oil" occurs in the topic of its words, and "red tape" does not."""
    rng = random.Random(1)
    texts = []
    for _ in range(1200):
        topic = rng.choice(list(TOPIC_WORDS))
        vocabulary = TOPIC_WORDS[topic] * 2 + TOPIC_PHRASES.get(topic, []) + ["the", "of", "and", "in", ","] * 4
        texts.append("\n".join(" ".join(rng.choices(vocabulary, k=12)) + " ." for _ in range(6)))
    return texts


@pytest.fixture(scope="session")
def document_miner(documents):
    """A function that mines `documents` deterministically into a directory."""

    def mine_documents(directory, **options):
        return idiomine.mine(documents, directory, **{"lang": "en", "workers": 1, "layout": "lines"} | options)

    return mine_documents


@pytest.fixture(scope="session")
def synthetic_run(document_miner, tmp_path_factory):
    return document_miner(tmp_path_factory.mktemp("synthetic") / "run")


@pytest.fixture
def run_copy(synthetic_run, tmp_path):
    """The directory of a copy of `synthetic_run`, which a test may change."""
    return shutil.copytree(synthetic_run.path, tmp_path / "run")


@pytest.fixture(scope="session")
def speech_directory(tmp_path_factory):
    """A small corpus of real text."""
    directory = tmp_path_factory.mktemp("speeches")
    for speech_path in sorted(get_sample_corpus().glob("*.txt"))[-14:]:
        shutil.copy(speech_path, directory)
    return directory


@pytest.fixture(scope="session")
def count_checker():
    """A function that asserts that the queries agree with each count of a run that dropped no duplicates."""

    def get_counts(table, column="count"):
        return dict(table.select("expression", column).rows())

    def check_counts(run, inputs, **read_options):
        table = run.lexicon.full_table
        expected = get_counts(table)
        assert len(expected) == table["pattern"].n_unique() == table.height
        variant_totals = pl.col("variants").list.eval(pl.element().struct.field("count")).list.sum()
        assert get_counts(table.with_columns(variant_totals), "variants") == expected
        assert get_counts(run._score_from_corpus(list(expected))) == expected
        assert get_counts(idiomine.compare(run, run, all=True, min_count=0), "count_b").items() <= expected.items()
        for expression in table["expression"].sort().sample(min(10, table.height), seed=1):
            assert run.concordance(expression).height == expected[expression]
        # Flagged rows do not match, so the same patterns are searched for without their flags too.
        unflagged_lexicon = run.lexicon._copy_with(
            table.lazy().with_columns(flag=pl.lit(None, pl.String), compositionality=pl.lit(0, pl.Float32)),
            run.lexicon._match_settings,
        )
        for lexicon, rows in ((run.lexicon, run.lexicon.table), (unflagged_lexicon, table)):
            matches = idiomine.tag(inputs, lexicon=lexicon, overlaps=True, category="all", **read_options)
            counts = get_counts(matches["expression"].value_counts())
            assert get_counts(rows).items() <= counts.items() <= expected.items()

    return check_counts
