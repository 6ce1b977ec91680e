"""Queries on a finished run."""

import pickle

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import idiomine


def test_score_from_corpus_listed_phrases_equal_the_lexicon(sample_run):
    run = idiomine.Run(sample_run)
    expected = run.lexicon.full_table.sample(300, seed=1)
    scores = run._score_from_corpus(expected["expression"].to_list())
    exact_columns = ["count", "documents", "flag", "category", "pattern", "in_dictionary"]
    assert_frame_equal(scores[exact_columns], expected[exact_columns], check_dtypes=False)
    for name in ("compositionality", "unithood", "confidence", "log_dice"):
        assert scores[name].to_list() == pytest.approx(expected[name].to_list(), abs=1e-4)


def test_score_inflected_forms_find_the_listed_expression(sample_run):
    citation_forms = {
        "taken place": "take place",
        "Took Place": "take place",
        "made progress": "make progress",
        "given rise to": "give rise to",
        "signed into law": "sign into law",
        "working hard": "work hard",
        "Thank you very much": "thank you very much",
        "carried out": "carry out",
        "carrying into effect": "carry sth into effect",
    }
    run = idiomine.Run(sample_run)
    expected = run.score(citation_forms.values()).drop("expression")
    assert expected["pattern"].str.contains(r"^\w+/VERB ").all()
    assert_frame_equal(run.score(citation_forms).drop("expression"), expected, abs_tol=1e-4)


def test_explain_unknown_phrase_gives_empty_tables_with_the_same_columns(synthetic_run):
    tables, known_tables = (vars(synthetic_run.explain(phrase)) for phrase in ("flurble wug", "red tape"))
    assert list(tables) == ["score", "words", "signals", "neighbours", "variants", "concordance"]
    assert [table.height for table in tables.values()] == [1, 0, 0, 0, 0, 0]
    assert tables["score"].select("count", "compositionality").row(0) == (0, None)
    assert all(set(table.columns) <= set(known_tables[name].columns) for name, table in tables.items())


def test_run_pickle_reopens_the_directory(synthetic_run):
    assert pickle.loads(pickle.dumps(synthetic_run)).score("red tape").equals(synthetic_run.score("red tape"))


def test_export_vectors_binary_and_text_have_equal_values(synthetic_run, tmp_path):
    for name in ("vectors.txt", "vectors.bin"):
        synthetic_run.export_vectors(tmp_path / name)
    header, first_line = (tmp_path / "vectors.txt").read_text().splitlines()[:2]
    key, *values = first_line.split(" ")
    prefix, content = f"{header}\n{key} ".encode(), (tmp_path / "vectors.bin").read_bytes()
    assert content.startswith(prefix)
    np.testing.assert_array_equal(np.frombuffer(content, "<f4", len(values), len(prefix)), np.array(values, np.float32))


def test_export_vectors_to_a_file_of_the_run_is_rejected(run_copy):
    (run_copy / "marks.tsv").write_text("marks")
    with pytest.raises(idiomine.IdiomineError, match="is part of the run"):
        idiomine.Run(run_copy).export_vectors(run_copy / "marks.tsv")
    assert (run_copy / "marks.tsv").read_text() == "marks"
