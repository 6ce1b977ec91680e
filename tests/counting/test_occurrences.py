"""Phrase encoding, and phrase search with and without the prefilter, against brute force."""

import math
import random

import numpy as np
import polars as pl
import pytest

from idiomine.corpus.word_types import BREAK, WordTypeSettings
from idiomine.counting import occurrences
from idiomine.counting.occurrences import CorpusSearcher
from idiomine.counting.phrases import convert_rows, encode_ngrams, encode_pattern_texts
from idiomine.errors import IdiomineError, ParameterError
from idiomine.execution.executor import open_executor
from idiomine.execution.step_cache import open_step_cache
from idiomine.readers.inputs import partition_inputs
from idiomine.readers.source import ReadOptions
from idiomine.runs.artifacts import StoredArtifacts
from idiomine.runs.counting_steps import encode_corpus, normalize_words, tag_corpus

LANG, FILLERS = "eu", {"bat", "zu"}  # a language without a tagger; a determiner and a pronoun
TOKEN_WEIGHTS = {"red": 30, "tape": 30, "bat": 15, "zu": 10, "herring": 2, ";": 10, "!": 3}
TOKENS = random.Random(0).choices(list(TOKEN_WEIGHTS), list(TOKEN_WEIGHTS.values()), k=6000)
PHRASES = ["red tape", "red tape tape", "red bat tape", "tape herring", "herring red tape"]
SCAN, PREFILTER = 0, math.inf  # values of _MAX_PREFILTERED_SHARE


@pytest.fixture(scope="module")
def searchers(tmp_path_factory):
    """A searcher as the paper's method has, and one as the fast method has."""
    directory = tmp_path_factory.mktemp("occurrences")
    (directory / "corpus.txt").write_text(" ".join(TOKENS))
    partitions = partition_inputs(directory / "corpus.txt", ReadOptions(), directory / "spool")
    with open_step_cache(directory / "run") as step_cache, open_executor(1) as executor:
        corpus = encode_corpus(step_cache, executor, partitions)
        words = normalize_words(step_cache, executor, corpus, WordTypeSettings(LANG, cross_punctuation=True))
        tagged = tag_corpus(step_cache, executor, corpus, WordTypeSettings(LANG, lemmas=True), None)
    return CorpusSearcher(words, None), CorpusSearcher(tagged.words, tagged)


@pytest.fixture(scope="module")
def words(searchers):
    return searchers[1].words


def search_corpus(searcher, phrases, max_prefiltered_share):
    """Return the phrase index, start, span, gap mask and link of each occurrence in a corpus of one shard."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(occurrences, "_MAX_PREFILTERED_SHARE", max_prefiltered_share)
        [shard_occurrences] = searcher.find_by_shard(phrases)
    return np.transpose(shard_occurrences)


def search_across_punctuation(phrase):
    """Return the start and span of each occurrence. Only a semicolon may stand between its words."""
    positions, words = [position for position, token in enumerate(TOKENS) if token != ";"], phrase.split()
    windows = (positions[index : index + len(words)] for index in range(len(positions)))
    return [
        [window[0], window[-1] + 1 - window[0]]
        for window in windows
        if [TOKENS[position] for position in window] == words
    ]


def search_with_gap(phrase):
    """Return the start and span of each occurrence, with or without a filler after the first word."""
    first_word, *other_words = phrase.split()
    patterns = [[first_word, *other_words]]
    if other_words[0] not in FILLERS:
        patterns += [[first_word, filler, *other_words] for filler in FILLERS]
    return [
        [start, len(pattern)]
        for start in range(len(TOKENS))
        for pattern in patterns
        if TOKENS[start : start + len(pattern)] == pattern
    ]


@pytest.mark.parametrize("max_prefiltered_share", [SCAN, PREFILTER])
@pytest.mark.parametrize("texts", [PHRASES, ["tape herring"]])
def test_search_word_sequences_across_punctuation_equals_brute_force(searchers, texts, max_prefiltered_share):
    searcher = searchers[0]
    phrases = convert_rows(encode_ngrams(searcher.words, texts))
    expected = [[index, *match] for index, text in enumerate(texts) for match in search_across_punctuation(text)]
    assert search_corpus(searcher, phrases, max_prefiltered_share)[:, :3].tolist() == expected != []


@pytest.mark.parametrize("max_prefiltered_share", [SCAN, PREFILTER])
@pytest.mark.parametrize("texts", [PHRASES, ["tape herring"]])
def test_search_nested_and_gapped_patterns_equals_brute_force(searchers, words, texts, max_prefiltered_share):
    patterns = [" ".join(f"{word}/X" for word in text.split()) for text in texts]
    patterns = [pattern if "bat" in pattern else pattern.replace(" ", " <word?> ", 1) for pattern in patterns]
    phrases = encode_pattern_texts(words, pl.Series(patterns))
    expected = [[index, *match] for index, text in enumerate(texts) for match in search_with_gap(text)]
    assert search_corpus(searchers[1], phrases, max_prefiltered_share)[:, :3].tolist() == expected != []


def test_count_occurrences_unknown_word_gives_zero(searchers):
    searcher = searchers[0]
    phrases = convert_rows(encode_ngrams(searcher.words, ["red wine", "red tape", ""]))
    assert searcher.count_occurrences(phrases).tolist() == [0, len(search_across_punctuation("red tape")), 0]


def test_search_with_prefilter_on_sample_corpus_equals_full_scan(sample_run):
    """A small batch has few trigger words, so that the prefilter drops most sentences."""
    artifacts = StoredArtifacts(sample_run)
    special_patterns = [
        *("mr/PROPN ./PUNCT speaker/PROPN", "life/NOUN ,/PUNCT liberty/NOUN", "result/VERB in/ADP an/DET"),
        *("on/ADP <possessive> own/ADJ", "find/VERB <reflexive>", "our/X nation/NOUN", "make/VERB an/DET"),
    ]
    listed_patterns = pl.read_parquet(artifacts.lexicon_path)["pattern"].sort().sample(200, seed=1)
    phrases = encode_pattern_texts(artifacts.words, pl.Series([*special_patterns, *listed_patterns]))
    expected = search_corpus(artifacts.searcher, phrases, SCAN)
    assert len(np.unique(expected[:, 0])) == len(phrases.tags)
    for indices in np.split(np.arange(len(phrases.tags)), [*range(1, len(special_patterns)), *range(7, 200, 10)]):
        actual = search_corpus(artifacts.searcher, phrases.take(indices), PREFILTER)
        actual[:, 0] += indices[0]
        np.testing.assert_array_equal(actual, expected[np.isin(expected[:, 0], indices)])


def test_encode_pattern_texts_inverts_format_patterns_and_rejects_unknown_words(words):
    texts = ["red/VERB <object> tape/NOUN ;/PUNCT", "tape/X", "red/ADJ wine/NOUN", "", None]
    phrases = encode_pattern_texts(words, pl.Series(texts))
    assert phrases.is_encoded.tolist() == [True, True, False, False, False]
    assert phrases.format_patterns(words).to_list()[:2] == texts[:2]


def test_encode_ngrams_normalizes_forms_and_rejects_unknown_words(words):
    red, tape = map(words.text.index_of, ["red", "tape"])
    rows = encode_ngrams(words, ['"Red TAPE."', "tape red tape", "red wine", "red; tape", ""])
    assert rows.tolist() == [[red, tape, BREAK], [tape, red, tape], *[[BREAK] * 3] * 3]


@pytest.mark.parametrize("phrase", ["red " * 31, "x" * 2001])
def test_encode_ngrams_with_long_phrase_names_limits(words, phrase):
    with pytest.raises(IdiomineError, match="30 words and 2,000 characters"):
        encode_ngrams(words, [phrase])


def test_encode_ngrams_with_non_string_raises_parameter_error(words):
    with pytest.raises(ParameterError, match="must be a string, got 5"):
        encode_ngrams(words, [5])
