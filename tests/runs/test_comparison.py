import io
import json
import math
import random
import re
import shutil

import numpy as np
import polars as pl
import pytest
from scipy.stats import power_divergence

import idiomine
from idiomine.runs.comparison import compute_keyness, summarize_comparison

PHRASE_COUNTS = {
    "a": {"red tape": 60, "cold feet": 3, "he lost his temper": 20, "she loses her temper": 6, "hot potato": 30},
    "b": {"red tape": 2, "Cold Feet": 40, "he lost his temper": 4, "she loses her temper": 25, "olive oil": 10},
}


def generate_corpus(side):
    rng = random.Random(side)
    words = [",", "the", "of", *(f"{first}{second}lation" for first in "bdfgklmnpr" for second in "aeiouy")]

    def generate_words(word_count):
        return " ".join(rng.choices(words, [1 / rank for rank in range(3, len(words) + 3)], k=word_count))

    sentences = [generate_words(12) + "." for _ in range(5000 if side == "a" else 5500)]
    for phrase, count in PHRASE_COUNTS[side].items():
        sentences += [f"{generate_words(4)}, {phrase}, {generate_words(4)}." for _ in range(count)]
    rng.shuffle(sentences)
    return sentences


@pytest.fixture(scope="module")
def run_paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("comparison")
    return [idiomine.mine(generate_corpus(side), directory / side, lang="en", workers=1).path for side in PHRASE_COUNTS]


@pytest.fixture(scope="module")
def full_table(run_paths):
    return idiomine.compare(*run_paths, all=True)


def test_compute_keyness_equals_signed_scipy_statistic():
    counts = np.array([[60, 2, 10, 5], [2, 40, 30, 0]])
    expected = power_divergence(counts, np.outer([0.25, 0.75], counts.sum(axis=0)), lambda_="log-likelihood").statistic
    np.testing.assert_allclose(compute_keyness(*counts, 1000, 3000), expected * [1, -1, 0, 1], atol=1e-9)


def test_compare_expression_missing_from_a_lexicon_is_counted_in_the_corpus(full_table, run_paths):
    counts = {row[0]: row[1:] for row in full_table.select("expression", "count_a", "count_b").rows()}
    expected_counts = {"red tape": (60, 2), "Cold Feet": (3, 40), "hot potato": (30, 0), "olive oil": (0, 10)}
    assert {expression: counts[expression] for expression in expected_counts} == expected_counts
    assert counts["lose one's temper"] == (26, 29)
    assert full_table["expression"].is_unique().all()
    word_count_a, word_count_b = (idiomine.Run(path).info["words"] for path in run_paths)
    row = full_table.filter(expression="red tape").row(0, named=True)
    assert row["log_ratio"] == pytest.approx(math.log2(60 / word_count_a / (2 / word_count_b)))
    assert row["compositionality_b"] is None and row["difference"] is None


def test_compare_counts_equal_regex_matches(full_table):
    texts = ["\n".join(generate_corpus(side)) for side in PHRASE_COUNTS]
    rows = full_table.filter(pl.col("expression").str.contains(r"^(of|\w+lation)( \w+lation)+$")).sample(40, seed=1)
    for expression, *counts in rows.select("expression", "count_a", "count_b").rows():
        assert [len(re.findall(rf"(?=\b{expression}\b)", text)) for text in texts] == counts


def test_compare_by_keyness_puts_typical_expressions_first_and_last(full_table, run_paths):
    assert (full_table["expression"][0], full_table["expression"][-1]) == ("red tape", "Cold Feet")
    assert idiomine.compare(*reversed(run_paths), all=True, top=1)["expression"].to_list() == ["Cold Feet"]


def test_compare_run_with_itself_has_no_differences(run_paths):
    assert idiomine.compare(run_paths[0], run_paths[0]).height == len(idiomine.load(run_paths[0]))
    table = idiomine.compare(run_paths[0], run_paths[0], all=True)
    assert table["keyness"].abs().max() < 1e-9 and table["difference"].abs().max() == 0


def test_compare_by_compositionality_puts_largest_difference_first(run_paths):
    table = idiomine.compare(*run_paths, by="compositionality", all=True)
    assert table.height > 20 and table["difference"].abs().is_sorted(descending=True)
    assert min(table["count_a"].min(), table["count_b"].min()) >= 20
    contiguous_rows = table.filter(pl.col("expression").str.contains(r"^\w+lation \w+lation$"))
    scores_a, scores_b = (idiomine.Run(path).score(contiguous_rows["expression"]) for path in run_paths)
    expected_differences = scores_a["compositionality"] - scores_b["compositionality"]
    np.testing.assert_allclose(contiguous_rows["difference"], expected_differences, atol=1e-6)


@pytest.mark.parametrize(("setting", "value"), [("method", "paper"), ("lang", "de")])
def test_compare_runs_with_different_settings_are_rejected(run_paths, tmp_path, setting, value):
    manifest_path = shutil.copytree(run_paths[1], tmp_path / "other") / "run.json"
    manifest_path.write_text(json.dumps(json.loads(manifest_path.read_text()) | {setting: value}))
    with pytest.raises(idiomine.IdiomineError, match=f"same `{setting}`"):
        idiomine.compare(run_paths[0], manifest_path.parent)


def test_summarize_comparison_sections_are_the_extremes_of_compare(run_paths, full_table):
    typical_of_a, typical_of_b, most_different = summarize_comparison(*run_paths, all=True)
    assert typical_of_a.table["expression"].equals(full_table["expression"].head(15))
    assert typical_of_b.table["expression"].equals(full_table["expression"].reverse().head(15))
    expected = idiomine.compare(*run_paths, by="compositionality", top=15, all=True)
    assert most_different.table.equals(expected.select(most_different.table.columns))
    [only_section] = summarize_comparison(*run_paths, by="compositionality", top=2, all=True)
    assert (only_section.heading, only_section.table.height) == (most_different.heading, 2)


def test_compare_command_in_a_pipe_prints_the_table(cli, run_paths, full_table, tmp_path):
    table = pl.read_csv(io.StringIO(cli("compare", *run_paths, "--all", "--top", 5).stdout), separator="\t")
    assert table.columns == full_table.columns
    assert table["expression"].equals(full_table["expression"].head(5))
    assert cli("compare", *run_paths, "--threshold", -1).stdout.count("\n") == 1
    assert "not a run" in cli("compare", run_paths[0], tmp_path, ok=False).stderr
    assert "--top must be an integer of at least 0, got -1" in cli("compare", *run_paths, "--top", -1, ok=False).stderr


def test_compare_command_output_file_has_the_selected_rows(cli, run_paths, tmp_path):
    output_path = tmp_path / "table.out"
    options = ["--by", "compositionality", "--min-count", 40, "--all", "--format", "parquet"]
    cli("compare", *run_paths, *options, "-o", output_path)
    table = pl.read_parquet(output_path)
    assert table.equals(idiomine.compare(*run_paths, by="compositionality", min_count=40, all=True))
    assert table.height > idiomine.compare(*run_paths, by="compositionality", min_count=40).height
    assert min(table["count_a"].min(), table["count_b"].min()) >= 40
    assert "is part of the run" in cli("compare", *run_paths, "-o", run_paths[1] / "marks.tsv", ok=False).stderr


def test_compare_command_on_a_terminal_prints_a_summary(terminal_cli, run_paths):
    _, *sections = terminal_cli("compare", *run_paths, "--all", "--top", 1).split("\n# ")
    assert [section.splitlines()[0] for section in sections] == [
        f"Typical of {run_paths[0]} (a)",
        f"Typical of {run_paths[1]} (b)",
        "Most different in compositionality",
    ]
    assert re.search(r"red tape +60 +2 ", sections[0])
    assert re.search(r"Cold Feet +3 +40 ", sections[1])
