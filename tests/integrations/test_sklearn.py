import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer

import idiomine
from idiomine.integrations.sklearn import Tokenizer


def test_tokenizer_after_pickling_and_cloning_needs_no_source_file(run_directory, tmp_path):
    idiomine.load(run_directory).export(source := tmp_path / "list.tsv")
    pickled_vectorizer = pickle.dumps(CountVectorizer(tokenizer=Tokenizer(source), token_pattern=None))
    source.unlink()
    texts = ["She lost her temper.", "He loses his temper: olive oil!"]
    vectorizer = clone(pickle.loads(pickled_vectorizer)).fit(texts)
    assert list(vectorizer.get_feature_names_out()) == ["he", "her", "lose his temper", "oil", "olive", "she"]
    assert "olive oil" in clone(vectorizer).set_params(tokenizer__threshold=1).fit(texts).vocabulary_
    assert vectorizer.tokenizer.threshold is None


@pytest.mark.parametrize("lemmas", [False, True])
def test_tokenizer_pickle_with_any_source_refers_only_to_public_classes(file_factory, lemmas):
    path, entries = file_factory("list.txt", "red tape"), ["red tape"]
    for source in (path, idiomine.load(path), entries, iter(entries), pd.DataFrame({"expression": entries})):
        data = pickle.dumps(Tokenizer(source, threshold=np.float64(0.5), lemmas=lemmas), protocol=3)
        class_paths = {argument for opcode, argument, _ in pickletools.genops(data) if opcode.name == "GLOBAL"}
        assert class_paths == {"idiomine.integrations.sklearn Tokenizer", "idiomine Lexicon"}
        assert pickle.loads(data)("Cut red tape!") == ["Cut", "red tape"]


def test_tokenizer_after_set_params_reloads_lexicon():
    tokenizer = Tokenizer(["red tape"])
    assert tokenizer("red tapes") == ["red", "tapes"]
    assert tokenizer.set_params(lemmas=True)("red tapes") == ["red tape"]


def test_tokenizer_case_sensitive_list_matches_lowercased_text(tmp_path):
    (tmp_path / "list.tsv").write_text("expression\tcompositionality\tmatching\nWhite House\t0.1\tby:form\n")
    tokenizer = Tokenizer(tmp_path / "list.tsv")
    assert tokenizer("the white house") == ["the", "White House"]
    assert tokenizer("A white house") == ["A", "white", "house"]


def test_tokenizer_attribute_assigned_after_use_takes_effect():
    tokenizer = Tokenizer(["red tape"])
    assert tokenizer("cold feet") == ["cold", "feet"]
    tokenizer.lexicon = ["cold foot"]
    tokenizer.lemmas = True
    assert tokenizer("cold feet") == ["cold foot"]


def test_tokenizer_with_long_gap_and_category_keeps_gap_words(pattern_run):
    text = "They took the red tape into account."
    tokenizer = Tokenizer(pattern_run)
    assert tokenizer(text) == ["They", "take something into account", "the", "red tape"]
    assert tokenizer.set_params(category="nominal")(text) == ["They", "took", "the", "red tape", "into", "account"]
