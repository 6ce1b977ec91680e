import pickle
import shutil

import polars as pl
import pytest

import idiomine
from idiomine.pos.tagger import MODEL_DIRECTORY
from tests.lexicon.conftest import GERMAN_ROWS, write_pattern_run

TEXT = "In New York they took the red tape into account, and gave it up. We gave in to a blue moon."


def list_expressions(lexicon, **options):
    return lexicon.select(**options)["expression"].to_list()


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"category": "verbal"}, ["take something into account", "give up", "make a decision"]),
        ({"category": ["name", "modifier"]}, ["on the other hand", "New York"]),
        ({"category": "connective", "all": True}, ["of the"]),
        ({"new": True}, ["other hand", "make a decision"]),
        ({"length": 3}, ["take something into account"]),
        ({"contains": "took"}, ["take something into account"]),
        ({"contains": "Decisions"}, ["make a decision"]),
        ({"contains": "gave up"}, ["give up"]),
        ({"contains": "(tape"}, []),
    ],
)
def test_select_on_run_with_patterns_filters_rows(pattern_run, options, expected):
    assert list_expressions(idiomine.load(pattern_run), **options) == expected


@pytest.mark.parametrize(("word", "count"), [("finden", 1), ("fand", 1), ("stattgefunden", 1), ("abgefunden", 0)])
def test_select_contains_finds_separable_verb(german_run, word, count):
    assert idiomine.load(german_run).select(contains=word).height == count


def test_select_on_rows_without_patterns_derives_category_and_lemmas(run_directory):
    assert list_expressions(idiomine.load(run_directory), contains="giving") == ["give up"]
    lexicon = idiomine.load(["give up", "red tape"])
    assert lexicon.select(category="verbal").select("expression", "category").rows() == [("give up", "verb-particle")]
    assert [match.text for match in lexicon.find("We give up red tape.", category="nominal")] == ["red tape"]


def test_load_own_columns_named_category_and_pattern_do_not_affect_matching():
    lexicon = idiomine.load(pl.DataFrame({"expression": ["red tape"], "category": ["work"], "pattern": ["Adj N"]}))
    assert [(match.text, match.category) for match in lexicon.find(TEXT)] == [("red tape", "work")]


@pytest.mark.parametrize("suffix", ["tsv", "csv", "jsonl", "parquet", "xlsx"])
def test_export_with_patterns_matches_as_its_source(pattern_run, tmp_path, suffix):
    lexicon = idiomine.load(pattern_run)
    lexicon.export(path := tmp_path / f"list.{suffix}", all=True)
    export = idiomine.load(path)
    for category in (None, "all"):
        assert export.find(TEXT, category=category) == lexicon.find(TEXT, category=category) != []
    assert list_expressions(export, new=True, length=2) == list_expressions(lexicon, new=True, length=2)


def test_export_of_one_word_expression_keeps_it(german_run, tmp_path):
    idiomine.load(german_run).export(tmp_path / "list.tsv")
    assert [match.text for match in idiomine.load(tmp_path / "list.tsv").find("Es fand statt.")] == ["fand statt"]


def test_export_with_edited_and_added_rows_matches_typed_expressions(pattern_run, tmp_path):
    idiomine.load(pattern_run).export(path := tmp_path / "list.tsv")
    path.write_text(path.read_text("utf-8").replace("give up\t", "give in\t") + "blue moon\n", "utf-8")
    expressions = [match.expression for match in idiomine.load(path).find(TEXT)]
    assert expressions == ["take something into account", "red tape", "give in", "blue moon"]


def test_export_with_malformed_pattern_raises_error_with_line(pattern_run, tmp_path):
    idiomine.load(pattern_run).export(path := tmp_path / "list.tsv")
    path.write_text(path.read_text("utf-8").replace("red/ADJ", "red/COLOR"), "utf-8")
    with pytest.raises(idiomine.IdiomineError, match=r"line 2.*pattern"):
        idiomine.load(path)


def test_run_with_own_tagger_uses_it_after_pickling(tmp_path):
    write_pattern_run(tmp_path, GERMAN_ROWS, "nl")
    assert not idiomine.load(tmp_path).find("Es hat stattgefunden.")
    shutil.copy(MODEL_DIRECTORY / "de.npz", tmp_path / "tagger.npz")
    content = pickle.dumps(idiomine.load(tmp_path))
    (tmp_path / "tagger.npz").write_bytes(b"corrupt")
    assert [match.text for match in pickle.loads(content).find("Es hat stattgefunden.")] == ["stattgefunden"]
    with pytest.raises(idiomine.IdiomineError, match="corrupt"):
        idiomine.load(tmp_path).find("Es hat stattgefunden.")
