import pickle

import pytest

import idiomine
from idiomine.identification.classifier import load_classifier
from idiomine.identification.model_files import save_model

TEXT = "Ada Lovelace finally gave it up, because the red tape at the Café Müller's office drove her up the wall."


@pytest.fixture(scope="module")
def built_in():
    return idiomine.load("en")


def list_expressions(matches):
    return [match.expression for match in matches]


def test_find_with_built_in_list_applies_probability_category_and_threshold(built_in):
    matches = built_in.find(TEXT, category="all", min_probability=0.5)
    assert all(match.probability >= 0.5 for match in matches)
    assert {"Ada Lovelace", "give up", "red tape"} <= set(list_expressions(matches))
    assert built_in.find(TEXT) == [match for match in matches if match.category != "name"]
    assert built_in.find(TEXT, 2, category="all") == [match for match in matches if match.compositionality is not None]
    assert built_in.threshold is None


def test_tag_short_text_with_filtered_rows_equals_find(built_in):
    table = idiomine.tag(iter([TEXT]), lang="en", category="all", min_probability=0, overlaps=True)
    matches = built_in.find(TEXT, overlaps=True, category="all", min_probability=0)
    assert table.select("expression", "start", "category").rows() == [
        (m.expression, m.start, m.category) for m in matches
    ]
    assert table["probability"].to_list() == pytest.approx([match.probability for match in matches], abs=2e-4)


def test_export_of_built_in_list_keeps_classifier_and_matches_added_row(built_in, tmp_path):
    lexicon = built_in.restrict(["give up", "red tape"])
    matches = lexicon.find(TEXT, category="all")
    assert matches == [match for match in built_in.find(TEXT) if match.expression in ("give up", "red tape")]
    lexicon.export(path := tmp_path / "list.csv")
    path.write_text(path.read_text("utf-8") + "because the\n", "utf-8")
    first_match, added_match, last_match = idiomine.load(path).find(TEXT, category="all")
    assert ([first_match, last_match], added_match.text, added_match.probability) == (matches, "because the", None)


def test_find_with_own_list_runs_classifier_only_on_request():
    lexicon = idiomine.load(["red tape", "because the"])
    assert [match.probability for match in lexicon.find(TEXT)] == [None, None]
    matches = lexicon.find(TEXT, category="all", min_probability=0)
    assert list_expressions(matches) == ["because the", "red tape"]
    assert list_expressions(lexicon.find(TEXT, min_probability=matches[1].probability)) == ["red tape"]


def test_load_with_model_proposes_open_candidates_also_after_pickling(pattern_run, tmp_path):
    save_model(tmp_path / "model", "en", None, load_classifier("en"))
    lexicon = idiomine.load(pattern_run, model=tmp_path / "model")
    matches = pickle.loads(pickle.dumps(lexicon)).find(TEXT, category="all")
    assert {"Ada Lovelace", "give up"} <= set(list_expressions(matches))
    assert list_expressions(lexicon.restrict(["give up"]).find(TEXT, category="all")) == ["give up"]
    with pytest.raises(idiomine.IdiomineError, match="is for the language en"):
        idiomine.load("de", model=tmp_path / "model")
