"""Data stored by release 0.1.0 (commit 6b39a36) opens whole. Never regenerate `format_1.tar.xz` or the pinned values.

The archive holds text generated from small grammars, and what that release wrote from it:

    fast/            mine corpus.txt --lang en --workers 1 --top 300, with three marks
    paper/           mine corpus.txt --lang en --workers 1 --top 150 --method paper, with the same marks
    exports/         list fast --threshold 0.3, in each table format
    spacy-pipeline/  a blank English pipeline with the component and exports/fast.csv
    model/           mt train on 399 sentence pairs, with two expressions
"""

import json
import re
import tarfile
from pathlib import Path

import polars as pl
import pytest
import spacy

import idiomine

METHODS = ["fast", "paper"]
INPUT_FINGERPRINT = "ec1815709fd1"
SENTENCE = "She lost my temper over red tapes and olive oil."


def extract_archive(directory):
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(directory)
    return directory


@pytest.fixture
def stored(tmp_path):
    return extract_archive(tmp_path)


@pytest.fixture(scope="module")
def upgraded_run(tmp_path_factory):
    run = idiomine.Run(extract_archive(tmp_path_factory.mktemp("upgraded")) / "fast")
    run.score("red tape")
    return run


@pytest.mark.parametrize(
    ("method", "row_count", "unflagged_count", "score_sum"), [("fast", 279, 83, 191.98956), ("paper", 150, 37, 1.01637)]
)
def test_run_lexicon_has_every_stored_row(stored, method, row_count, unflagged_count, score_sum):
    run = idiomine.Run(stored / method)
    assert run.info["signature"].endswith(f"|words:54906|corpus:{INPUT_FINGERPRINT}")
    assert (run.lexicon.full_table.height, len(run.lexicon)) == (row_count, unflagged_count)
    assert run.lexicon.full_table["compositionality"].sum() == pytest.approx(score_sum, abs=1e-4)
    stored_rows = pl.read_parquet(stored / method / "lexicon.parquet")
    assert run.lexicon.full_table.select(stored_rows.columns).equals(stored_rows)


def test_fast_run_lists_and_tags_without_an_upgrade(cli, stored):
    manifest = (stored / "fast" / "run.json").read_bytes()
    assert cli("list", stored / "fast", "--threshold", 0.3).stdout == (stored / "exports" / "fast.tsv").read_text(
        "utf-8"
    )
    output = cli("tag", "-l", stored / "fast", "--threshold", 0.3, stdin=SENTENCE).stdout
    assert [json.loads(line)["expression"] for line in output.splitlines()] == ["lost his temper", "red tape"]
    assert (stored / "fast" / "run.json").read_bytes() == manifest


def test_upgraded_run_keeps_the_old_list_whole_and_matching_as_before(stored, upgraded_run):
    expected, lexicon = idiomine.load(stored / "fast"), idiomine.load(upgraded_run.path / "legacy-lexicon.parquet")
    assert (lexicon.threshold, lexicon.lang, len(lexicon)) == (0.27, "en", 83)
    assert (
        lexicon.full_table.select(expected.full_table.columns)
        .cast(expected.full_table.schema)
        .equals(expected.full_table)
    )
    text = (stored / "corpus.txt").read_text("utf-8")[:20_000]
    for threshold in (None, 1):
        assert lexicon.find(text, threshold) == expected.find(text, threshold) != []


def test_upgraded_run_has_the_released_counts(upgraded_run):
    table = upgraded_run.score(["red tape", "olive oil", "the old boat", "RED TAPES", "blue moon"])
    assert table["count"].to_list() == [147, 140, 8, 147, 0]
    assert table["documents"].to_list() == [70, 61, 6, 70, 0]
    assert table["compositionality"][0] < table["compositionality"][1]
    assert upgraded_run.explain("red tape").variants.rows() == [("red tape", 147)]
    assert "lose one's temper" in upgraded_run.entry("temper", all=True)["expression"]


def test_paper_run_explains_a_phrase_as_released(stored):
    explanation = idiomine.Run(stored / "paper").explain("squeezed lemon juice")
    assert explanation.score["compositionality"].item() == pytest.approx(-0.095828, abs=1e-5)
    assert explanation.words["word"].to_list() == ["squeezed", "lemon", "juice"]
    assert explanation.neighbours["word"][:2].to_list() == ["served", "set"]


@pytest.mark.parametrize(("method", "header"), [("fast", r"\d+ 128"), ("paper", "211 400")])
def test_run_gives_its_concordance_vectors_and_ngram_ranks(cli, stored, method, header):
    run = idiomine.Run(stored / method)
    lines = run.concordance("red tape", width=3)
    assert lines.height == 147
    assert lines.row(0)[:6] == ("mayor hated the", "red tape", "after lunch.", "corpus.txt", None, 7)
    run.export_vectors(stored / "vectors.txt")
    assert re.fullmatch(header, (stored / "vectors.txt").read_text("utf-8").splitlines()[0])
    (stored / "known.txt").write_text("red tape\nblue moon\n")
    output = cli("evaluate", stored / method, "--known", stored / "known.txt", "--format", "jsonl").stdout
    assert {(row["found"], row["total"]) for row in map(json.loads, output.splitlines())} == {(1, 2)}


@pytest.mark.parametrize("method", METHODS)
def test_marks_and_notes_are_read(cli, stored, method):
    cli("explore", stored / method, "--export", stored / "accepted.parquet")
    accepted = pl.read_parquet(stored / "accepted.parquet")
    assert accepted.select("expression", "note").rows() == [("red tape", "=bureaucracy; see café")]
    assert idiomine.load(stored / method / "marks.tsv").table["expression"].to_list() == ["red tape", "passed the buck"]


def test_mining_the_same_corpus_again_keeps_the_old_list_and_moves_the_marks(stored):
    run = idiomine.mine(stored / "corpus.txt", stored / "fast", lang="en", workers=1, top=300)
    assert run.info["inputs"] == INPUT_FINGERPRINT
    assert run.score("red tape")["count"].item() == 147
    assert idiomine.load(run.path / "legacy-lexicon.parquet").full_table.height == 279
    assert idiomine.load(run.path / "marks.tsv").table["expression"].to_list() == ["red tape", "pass the buck"]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet"])
def test_export_finds_what_it_found(stored, suffix):
    lexicon = idiomine.load(stored / "exports" / f"fast.{suffix}")
    assert (len(lexicon), lexicon.threshold, lexicon.lang) == (11, 0.3, "en")
    matches = [(match.expression, match.compositionality, match.words) for match in lexicon.find(SENTENCE)]
    assert matches == [("lost his temper", 0.25336, ((4, 8), (12, 18))), ("red tape", 0.298959, ((24, 27), (28, 33)))]


def test_spacy_pipeline_finds_what_it_found(stored):
    doc = spacy.load(stored / "spacy-pipeline")(SENTENCE)
    assert [(span.text, span._.compositionality) for span in doc.spans["mwe"]] == [
        ("lost my temper", 0.25336),
        ("red tapes", 0.298959),
    ]


def test_translation_model_translates_as_released(cli, stored):
    output = cli("mt", "translate", stored / "model", stored / "test.conllu").stdout
    assert output == "La norma entró en vigor.\nLas enfermeras viejas lavaron la mesa blanca.\n"
