"""The two vocabularies of a tagged corpus."""

import pickle
from collections import Counter

import polars as pl
import pytest

from idiomine.corpus.word_types import BREAK, WordTypeSettings
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import open_step_cache
from idiomine.pos.tags import NOUN, TAG_NAMES
from idiomine.runs.counting_steps import tag_corpus
from idiomine.text.function_words import WordClass

BLOCKS = ["She took his hands, and left.", "They take their hand. He hurt himself."]


@pytest.fixture
def tagged_factory(tmp_path, corpus_factory):
    def create_tagged_corpus(blocks, lang):
        with open_step_cache(tmp_path / "run") as step_cache, open_executor(1) as executor:
            return tag_corpus(step_cache, executor, corpus_factory(*blocks), WordTypeSettings(lang, lemmas=True), None)

    return create_tagged_corpus


def format_sequences(word_types):
    return [
        " ".join(
            "|" if word_id == BREAK else word_types.text[word_id]
            for word_id in word_types.load_sequence(shard).tolist()
        )
        for shard in word_types.corpus.shard_indices
    ]


def test_tag_corpus_words_keep_verb_forms_and_lemmas_merge_them(tagged_factory):
    tagged = pickle.loads(pickle.dumps(tagged_factory(BLOCKS, "en")))
    assert format_sequences(tagged.words) == [
        "| she took <possessive> hand | and left | |",
        "| they take <possessive> hand | he hurt <reflexive> | |",
    ]
    assert format_sequences(tagged.lemmas) == [
        "| she take his hand | and leave | |",
        "| they take their hand | he hurt himself | |",
    ]
    for word_types in (tagged.words, tagged.lemmas):
        counts = dict(zip(word_types.text, word_types.counts.tolist(), strict=True))
        assert +Counter(counts) == Counter(" ".join(format_sequences(word_types)).replace("|", "").split())
        assert list(counts.values()) == sorted(counts.values(), reverse=True)
    assert " ".join(TAG_NAMES[tag] for tag in tagged.load_tags(0)) == "PRON VERB POSSESSIVE NOUN PUNCT CCONJ VERB PUNCT"
    word_ids = tagged.words.find_ids(pl.Series(["take", "leave", "hand", ","]))
    assert tagged.verb_counts[word_ids].tolist() == [2, 1, 0, 0]
    assert tagged.words.counts[word_ids].tolist() == [1, 0, 2, 0]
    assert tagged.get_tag_counts(word_ids)[:, NOUN].tolist() == [0, 0, 2, 0]
    assert not tagged.has_only_word_classes


def test_tag_corpus_merges_forms_in_frequency_order(tagged_factory):
    words = tagged_factory(["the Tapes tape tapes don't don’t"], "en").words
    assert words.counts[:4].tolist() == [3, 2, 1, 0]
    assert (words.token_count, words.count_frequent_words(2)) == (6, 2)
    assert words.text.gather([2, 0]).to_list() == ["the", "tape"]
    assert words.word_classes[[0, 2]].tolist() == [WordClass.OPEN, WordClass.DETERMINER]
    assert words.canonical_forms.tolist() == [0, 1, 2, 3, 4, 4]
    assert words.is_capitalized.nonzero()[0].tolist() == [1]


@pytest.mark.parametrize("lang", [None, "xx"])
def test_tag_corpus_unknown_language_normalizes_only_case(tagged_factory, lang):
    tagged = tagged_factory(["Red, tapes & more. the red tape"], lang)
    assert (
        format_sequences(tagged.words) == format_sequences(tagged.lemmas) == ["| red | tapes | more | the red tape |"]
    )
    assert tagged.has_only_word_classes
