import numpy as np
import pytest

from idiomine.corpus.word_types import BREAK, WordTypes, WordTypeSettings, build_word_types
from idiomine.text.function_words import WordClass


@pytest.fixture
def word_types_factory(tmp_path, corpus_factory):
    def create_word_types(text, settings):
        corpus = corpus_factory(text)
        build_word_types(tmp_path / "words", corpus, settings)
        return WordTypes(corpus, tmp_path / "words")

    return create_word_types


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        (WordTypeSettings(), "| Red | tapes | more | the red tape |"),
        (WordTypeSettings("en", cross_punctuation=True), "| Red tapes & more | the red tape |"),
    ],
)
def test_load_sequence_settings_determine_words_and_breaks(word_types_factory, settings, expected):
    word_types = word_types_factory("Red, tapes & more. the red tape", settings)
    word_ids = word_types.load_sequence(0).tolist()
    assert " ".join("|" if word_id == BREAK else word_types.text[word_id] for word_id in word_ids) == expected
    assert word_types.settings == settings


def test_build_word_types_merges_equivalent_forms_in_frequency_order(word_types_factory):
    word_types = word_types_factory("the Tape tape tape tape don't don’t", WordTypeSettings("en"))
    assert word_types.counts.tolist() == [3, 2, 1, 1]
    assert (word_types.token_count, word_types.count_frequent_words(2)) == (7, 2)
    assert word_types.format_phrases(np.array([[2, 0, BREAK]])).to_list() == ["the tape"]
    assert word_types.word_classes[[0, 2]].tolist() == [WordClass.OPEN, WordClass.DETERMINER]
    assert word_types.canonical_forms.tolist() == [0, 1, 2, 3, 3]
    assert word_types.is_capitalized.nonzero()[0].tolist() == [2]


def test_build_word_types_stored_names_equal_release_0_1_0(word_types_factory):
    directory = word_types_factory("red tape", WordTypeSettings("en", cross_punctuation=True)).directory
    settings = '{"lang": "en", "lemmas": false, "cross_punctuation": true, "version": 2}'
    assert (directory / "pooling.json").read_text() == settings
    array_names = {path.stem for path in directory.glob("*.npy")}
    assert array_names == {"capitalised", "counts", "lookalikes", "of_spelling", "roles"}
