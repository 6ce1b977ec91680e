"""The commands that mine a corpus or query one run, through the real executable."""

import io
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import idiomine
from idiomine.runs.mining import get_sample_corpus


def parse_tsv(text):
    return pl.read_csv(io.StringIO(text), separator="\t")


def parse_json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def test_mine_command_flags_are_stored_in_the_run(cli, documents, run_copy, tmp_path):
    corpus_path = tmp_path / "corpus.csv"
    corpus_path.write_text(pl.DataFrame({"body": [f"café\nnoir {text}" for text in documents]}).write_csv(), "cp1252")
    arguments = [
        *("mine", corpus_path, "--out", run_copy, "--lang", "EN-gb", "--method", "PAPER", "--measure", "logdice"),
        *("--min-count", 25, "--top", 40, "--max-length", 2, "--seed", 7, "--workers", 1, "--memory", "8GB"),
        *("--encoding", "cp1252", "--layout", "wrapped", "--text-column", "body"),
    ]
    assert "replace the run with --force" in cli(*arguments, ok=False).stderr
    assert f"idiomine list {run_copy} --top 20" in cli(*arguments, "--force").stderr
    run = idiomine.Run(run_copy)
    assert "|method:paper|lang:en|measure:logDice|min_count:25|max_length:2|top:40|seed:7|" in run.info["signature"]
    assert run.lexicon.full_table.height == 40
    assert run.score("café noir")["count"].item() == len(documents)


def test_mine_command_on_a_terminal_shows_progress_and_signature(terminal_cli, documents, tmp_path):
    output = terminal_cli("mine", "-", "-o", tmp_path / "run", "--lang", "en", stdin="\n\n".join(documents))
    assert "━" in output
    assert re.search(r"counting 3-grams: \d+\.\d s", output)
    assert idiomine.Run(tmp_path / "run").info["signature"] in output


def test_mine_command_nonempty_directory_is_left_unmodified(cli, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    assert "not a run. Set --out" in cli("mine", "--sample", "-o", tmp_path, "--force", ok=False).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.txt"]


def test_mine_command_output_inside_another_run_is_rejected(cli, run_copy):
    assert "is part of the run" in cli("mine", "--sample", "-o", run_copy / "steps" / "new", ok=False).stderr
    assert not (run_copy / "steps" / "new").exists()


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"", "empty"),
        (b"\0\1\2\xff" * 99, "binary"),
        (None, "does not exist"),
        (b"a few words", "too small"),
        (b"?!", "no words"),
    ],
)
def test_mine_command_invalid_input_reports_the_cause(cli, tmp_path, content, expected_message):
    if content is not None:
        (tmp_path / "in.txt").write_bytes(content)
    assert expected_message in cli("mine", tmp_path / "in.txt", "-o", tmp_path / "run", ok=False).stderr


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ([], "give either the files or directories to mine, or --sample."),
        (["corpus.txt", "--sample"], "give either the files or directories to mine, or --sample."),
        (["--sample", "--min-count", 0], "--min-count must be an integer of at least 1, got 0"),
        (["--sample", "--workers", 0], "--workers must be an integer between 1 and 4096, got 0"),
        (["--sample", "--memory", "1MB"], "needs more than --memory allows (0.001GB)"),
    ],
)
def test_mine_command_invalid_flag_is_named(cli, tmp_path, arguments, expected_message):
    assert expected_message in cli("mine", "-o", tmp_path / "run", *arguments, ok=False).stderr


def test_ngrams_command_flags_select_the_counted_ngrams(cli, tmp_path):
    corpus_path, output_path = tmp_path / "corpus.csv", tmp_path / "ngrams.out"
    texts = ["café,\nnoir sucré"] * 3 + ["red tape", "red tape", "red wine", "cold feet"]
    corpus_path.write_text(pl.DataFrame({"body": texts}).write_csv(), "cp1252")
    arguments = ["ngrams", corpus_path, "--encoding", "cp1252", "--text-column", "body", "--min-count", 2]
    table = parse_tsv(cli(*arguments, "--layout", "lines").stdout)
    assert dict(table.select("expression", "count").rows()) == {"noir sucré": 3, "red tape": 2}
    cli(
        *(*arguments, "--layout", "wrapped", "--cross-punctuation", "--max-length", 2, "--measure", "logDice"),
        *("--top", 2, "--workers", 1, "--memory", "8GB", "--format", "csv", "--output", output_path),
    )
    assert sorted(pl.read_csv(output_path).rows()) == [("café noir", 3, 14.0), ("noir sucré", 3, 14.0)]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        (["-o", "corpus.tsv"], "is also an input"),
        (["-o", "run/marks.tsv"], "is part of the run"),
        (["-o", "ngrams.xyz"], "--format"),
        (["--workers", 0], "--workers must be"),
        (["--memory", "1MB"], "A higher --min-count or a lower --top"),
    ],
)
def test_ngrams_command_invalid_flag_is_rejected(cli, run_copy, tmp_path, arguments, expected_message):
    (tmp_path / "corpus.tsv").write_text("text\nred tape\n")
    assert expected_message in cli("ngrams", "corpus.tsv", *arguments, cwd=tmp_path, ok=False).stderr
    assert (tmp_path / "corpus.tsv").read_text() == "text\nred tape\n"


def test_score_command_file_gives_a_row_for_each_phrase_as_typed(cli, sample_run, tmp_path):
    phrases = ["RED  Tapes", "flurble wug", "red tape", "the state of the union is strong", "tape", "RED  Tapes"]
    (tmp_path / "phrases.txt").write_bytes("\ufeff".encode() + "\r\n\r\n".join(phrases).encode())
    table = parse_tsv(cli("score", sample_run, "--file", tmp_path / "phrases.txt").stdout)
    assert table["expression"].to_list() == phrases
    assert table["compositionality"].is_null().to_list() == [False, True, False, False, True, False]
    assert table["count"][0] == table["count"][2] > table["count"][1] == 0


def test_score_command_reads_arguments_encoded_files_and_standard_input(cli, synthetic_run, tmp_path):
    phrases_path, output_path = tmp_path / "phrases.txt", tmp_path / "scores.out"
    phrases_path.write_text("café noir\n", "cp1252")
    arguments = ["score", synthetic_run.path, "red tape", "--file", phrases_path, "--encoding", "cp1252"]
    cli(*arguments, "--format", "parquet", "-o", output_path)
    assert pl.read_parquet(output_path).equals(synthetic_run.score(["red tape", "café noir"]))
    assert "is also an input" in cli(*arguments, "--format", "csv", "-o", phrases_path, ok=False).stderr
    table = parse_tsv(cli("score", synthetic_run.path, stdin="olive oil\nred tape\n").stdout)
    assert table["expression"].to_list() == ["olive oil", "red tape"]


def test_concordance_command_reproduces_the_source_text(cli, sample_run):
    lines = parse_json_lines(cli("concordance", sample_run, "red tape", "--format", "jsonl").stdout)
    texts = {path.name: " ".join(path.read_text().split()) for path in get_sample_corpus().iterdir()}
    expected_counts = Counter({name: text.lower().count("red tape") for name, text in texts.items()})
    assert Counter(Path(line["source"]).name for line in lines) == +expected_counts
    assert all(any(line["left"] in text and line["right"] in text for text in texts.values()) for line in lines)


@pytest.mark.parametrize("side", ["left", "right"])
def test_concordance_command_flags_sort_sample_and_limit_the_context(cli, synthetic_run, tmp_path, side):
    output_path = tmp_path / "lines.parquet"
    options = ["--sort", side, "--sample", 20, "--width", 2, "--seed", 5, "-o", output_path]
    cli("concordance", synthetic_run.path, "olive", "oil", *options)
    lines = pl.read_parquet(output_path)
    sort_keys = [re.findall(r"\w+", context.lower())[:: -1 if side == "left" else 1] for context in lines[side]]
    assert lines.height == 20
    assert sort_keys == sorted(sort_keys)
    assert max(len(context.split()) for context in lines[side]) == 2
    assert lines.equals(synthetic_run.concordance("olive oil", side, 20, 2, seed=5))
    assert not lines.equals(synthetic_run.concordance("olive oil", side, 20, 2, seed=1))


def test_concordance_command_invalid_flag_is_rejected(cli, run_copy):
    arguments = ["concordance", run_copy, "red tape"]
    assert "--sample must be an integer of at least 1, got 0" in cli(*arguments, "--sample", 0, ok=False).stderr
    assert "is part of the run" in cli(*arguments, "-o", run_copy / "marks.tsv", ok=False).stderr


def test_explain_command_jsonl_gives_one_object(cli, sample_run):
    explanation = json.loads(cli("explain", sample_run, "red", "tape", "--format", "jsonl", "--sample", 3).stdout)
    assert [word["word"] for word in explanation["words"]] == ["red", "tape"]
    assert sum(variant["count"] for variant in explanation["variants"]) == explanation["score"][0]["count"]
    assert {"paperwork", "bureaucracy", "regulatory"} & {neighbor["word"] for neighbor in explanation["neighbours"]}
    assert len(explanation["concordance"]) == 3


def test_explain_command_on_a_terminal_prints_aligned_tables_under_headings(terminal_cli, synthetic_run):
    output = terminal_cli("explain", synthetic_run.path, "red tape")
    assert re.findall(r"^# (\w+)$", output, re.MULTILINE) == [
        "words",
        "signals",
        "neighbours",
        "variants",
        "concordance",
    ]
    assert re.search(r"^red tapes +\d+", output, re.MULTILINE)
    assert "\t" not in output


def test_vectors_command_literal_phrase_is_nearer_its_word_than_idiom(cli, synthetic_run, tmp_path):
    cli("vectors", synthetic_run.path, "-o", tmp_path / "vectors.txt")
    header, *lines = (tmp_path / "vectors.txt").read_text().splitlines()
    vectors = {key: np.array(values, float) for key, *values in (line.split(" ") for line in lines)}
    assert header == f"{len(vectors)} {len(vectors['olive'])}"
    olive, olive_oil, red_tape = (
        vectors[key] / np.linalg.norm(vectors[key]) for key in ("olive", "olive_oil", "red_tape")
    )
    assert olive_oil @ olive > red_tape @ olive
