"""The upgrade of a run of release 0.1.0 replaces that release's tokens. Never regenerate the archive.

`format_1_words.tar.xz` holds text generated from a small grammar, and what that release wrote from it:

    run/        mine corpus.txt --lang en --workers 1 --top 300
    list.tsv    the rows of PHRASES in list run --all, without the column `flag`
    found.json  the number of matches of each expression in tag corpus.txt --lexicon list.tsv --threshold 1
"""

import json
import tarfile
from collections import Counter
from pathlib import Path

import polars as pl
import pytest

import idiomine
from idiomine.runs.run import resolve_run

PHRASES = ["the nation's capital", "l'eau de vie", "de l'eau", "große Straße", "devil's advocate", "_cold feet_"]


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    directory = tmp_path_factory.mktemp("format_1_words")
    with tarfile.open(Path(__file__).with_name("format_1_words.tar.xz")) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture(scope="module")
def corpus_text(stored):
    return (stored / "corpus.txt").read_text("utf-8")


@pytest.fixture(scope="module")
def new_run(stored):
    return idiomine.mine(stored / "corpus.txt", stored / "new", lang="en", workers=1, top=1000, keep_duplicates=True)


@pytest.mark.parametrize("phrase", [*PHRASES[:-1], "cold feet", "eau de vie"])
def test_stored_run_finds_phrase_in_score_explain_and_concordance(stored, corpus_text, phrase):
    run, expected = idiomine.Run(stored / "run"), corpus_text.count(phrase)
    assert expected > 0
    assert run.score([phrase, phrase.capitalize()])["count"].to_list() == [expected] * 2
    assert run.explain(phrase).variants["count"].sum() == expected
    assert run.concordance(phrase)["match"].to_list() == [phrase] * expected


def test_upgraded_run_has_the_tokens_and_documents_of_a_new_run(stored, new_run):
    corpora = [resolve_run("run", run)._artifacts.corpus for run in (stored / "run", new_run)]
    assert corpora[0].load_vocabulary().equals(corpora[1].load_vocabulary())
    assert corpora[0].load_tokens(0).tolist() == corpora[1].load_tokens(0).tolist()
    assert corpora[0].load_documents(0).drop("source").equals(corpora[1].load_documents(0).drop("source"))


def test_stored_export_finds_what_it_found(stored, corpus_text):
    matches = idiomine.load(stored / "list.tsv").find(corpus_text, threshold=1)
    assert Counter(match.expression for match in matches) == json.loads((stored / "found.json").read_text("utf-8"))


@pytest.mark.parametrize("is_reversed", [False, True])
def test_compare_stored_and_new_run_counts_phrase_once_in_both(stored, corpus_text, new_run, is_reversed):
    runs = [stored / "run", new_run]
    table = idiomine.compare(*(runs[::-1] if is_reversed else runs), all=True)
    for phrase in PHRASES[:-1]:
        counts = table.filter(expression=phrase).select("count_a", "count_b").rows()
        assert counts == [(corpus_text.count(phrase),) * 2], phrase


def test_new_run_prints_clitics_as_written_and_finds_their_hosts(corpus_text, new_run):
    table = new_run.lexicon.full_table
    assert {*PHRASES[:-1], "cold feet"} <= set(table["expression"])
    assert table.filter(pl.col("expression").str.contains("' | '|'$|^[^ ]*$")).is_empty()
    table = table.filter(~pl.col("pattern").str.contains("<"))  # a slot is not counted
    assert (table["length"] == table["expression"].str.count_matches(" ") + 1).all()
    counts = new_run.score(["eau de vie", "GROSSE STRASSE", "red tape"])["count"].to_list()
    assert counts == [corpus_text.count(phrase) for phrase in ("eau de vie", "große Straße", "red tape")]
    assert new_run.explain("große Straße").words["word"].to_list() == ["große", "straße"]
