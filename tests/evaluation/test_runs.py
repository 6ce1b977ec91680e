"""`evaluate` and its command, on runs of both methods."""

import io
import json
from collections import Counter

import numpy as np
import polars as pl
import pytest
from scipy import stats

import idiomine
from idiomine.counting.association import MEASURES

RATINGS_CSV = "expression,rating\nnever seen,1\n"


@pytest.fixture(scope="module")
def sentences():
    words = [f"w{first}{second}" for first in "abcdefghijkl" for second in "qxzjvkwfgb"]
    weights = 1 / np.arange(1, len(words) + 1)
    return np.random.default_rng(0).choice(words, (6000, 10), p=weights / weights.sum()).tolist()


@pytest.fixture(scope="module", params=["paper", "fast"])
def run(request, sentences, tmp_path_factory):
    documents = [" ".join(sentence) + "." for sentence in sentences]
    run_directory = tmp_path_factory.mktemp("evaluate") / "run"
    return idiomine.mine(documents, run_directory, lang="en", method=request.param, min_count=20, workers=1)


def test_evaluate_known_ranks_equal_brute_force(run, sentences, tmp_path):
    counts = Counter(
        tuple(sentence[start : start + length])
        for sentence in sentences
        for length in range(1, run.info["max_length"] + 1)
        for start in range(len(sentence) - length + 1)
    )
    ngrams = [ngram for ngram, count in counts.items() if len(ngram) > 1 and count >= 20]
    confidences = [counts[ngram] / min(counts[ngram[:-1]], counts[ngram[-1:]]) for ngram in ngrams]
    ranks = stats.rankdata(-np.array(confidences))[::7]
    entries = [*map(" ".join, ngrams[::7]), "never seen", " ".join(["waq"] * 40)]
    (tmp_path / "known.txt").write_text("\n".join(entries))
    table = idiomine.evaluate(run, known=tmp_path / "known.txt")
    assert table["measure"].to_list() == list(MEASURES)
    expected = (len(ranks), len(entries), (1 / ranks).sum() / len(entries), np.median(ranks))
    assert table.filter(measure="conf").row(0)[2:] == pytest.approx(expected)


def test_evaluate_gold_without_scored_items_is_reported_and_plotted(run, tmp_path):
    (tmp_path / "gold.csv").write_text(RATINGS_CSV)
    table = idiomine.evaluate(run.path, gold=tmp_path / "gold.csv", plot=tmp_path / "plot.png")
    assert table.row(0)[:4] == ("gold.csv", 0, 1, None)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({}, "exactly one of `gold`"),
        ({"gold": "a", "known": "b"}, "exactly one of `gold`"),
        ({"known": "a", "plot": "a.png"}, "requires `gold`"),
        ({"gold": []}, r"`gold` must be at least one file or directory, got \[\]"),
        ({"known": ["a", 5]}, "`known` must be a path, got 5"),
        ({"gold": "a", "plot": "a.gif"}, "`plot` must be .* .png, .svg, .pdf, got 'a.gif'"),
        ({"gold": "a", "plot": True}, "`plot` must be a path, got True"),
        ({"gold": "a", "encoding": 8}, "`encoding` must be a string, got 8"),
        ({"gold": "a", "run": None}, "`run` must be a Run or the path of one, got None"),
    ],
)
def test_evaluate_invalid_argument_is_reported(tmp_path, arguments, expected_message):
    with pytest.raises(idiomine.IdiomineError, match=expected_message):
        idiomine.evaluate(**{"run": tmp_path} | arguments)


def test_evaluate_plot_that_is_an_input_is_rejected(tmp_path):
    (tmp_path / "gold.svg").write_text(RATINGS_CSV)
    with pytest.raises(idiomine.IdiomineError, match="is also an input"):
        idiomine.evaluate(tmp_path, gold=tmp_path / "gold.svg", plot=tmp_path / "gold.svg")
    assert (tmp_path / "gold.svg").read_text() == RATINGS_CSV


def test_evaluate_command_several_files_include_flagged_expressions(cli, run, tmp_path):
    scored_rows = pl.read_parquet(run.path / "lexicon.parquet").drop_nulls("compositionality")
    ratings = run.score(scored_rows["expression"]).select("expression", rating="compositionality").drop_nulls()
    same_path, opposite_path, plot_path = tmp_path / "$same$.csv", tmp_path / "opposite.csv", tmp_path / "plot.svg"
    ratings.write_csv(same_path)
    ratings.with_columns(-pl.col("rating")).write_csv(opposite_path)
    gold_arguments, known_arguments = ["--gold", same_path, opposite_path], [f"--known={same_path}", opposite_path]
    output = cli("evaluate", *gold_arguments, run.path, "--plot", plot_path, *known_arguments).stdout
    correlations, ranks = (pl.read_csv(io.StringIO(text), separator="\t") for text in output.split("\n\n"))
    assert correlations.select("found", "spearman").rows() == [(scored_rows.height, 1), (scored_rows.height, -1)]
    assert ranks.height == 2 * len(MEASURES)
    assert "$same$.csv" in plot_path.read_text()


def test_evaluate_command_encoding_format_and_output_are_applied(cli, run, tmp_path):
    gold_path, output_path = tmp_path / "gold.csv", tmp_path / "table.out"
    gold_path.write_text("expression,rating\ncafé noir,1\nwaq waq,2\n", "cp1252")
    result = cli(
        "evaluate", run.path, "--gold", gold_path, "--encoding", "cp1252", "--format", "jsonl", "-o", output_path
    )
    assert json.loads(output_path.read_text())["total"] == 2
    assert run.info["signature"] in result.stderr


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "give --gold"),
        (["--known", "a", "--plot", "a.png"], "requires --gold"),
        (["--gold", "a", "--known", "b", "-o", "c.tsv"], "two tables"),
        (["--gold", "a"], "is not a run"),
        (["--gold", "a", "--plot", "c.png", "--format", "csv", "-o", "c.png"], "is given for two outputs"),
        (["--gold", "gold.csv", "-o", "gold.csv"], "is also an input"),
    ],
)
def test_evaluate_command_invalid_flags_are_rejected(cli, tmp_path, arguments, expected_message):
    (tmp_path / "gold.csv").write_text(RATINGS_CSV)
    assert expected_message in cli("evaluate", tmp_path, *arguments, cwd=tmp_path, ok=False).stderr
