"""The compositionality model's inputs against a brute-force computation from the sample corpus's token array."""

from math import log, sqrt
from statistics import fmean

import numpy as np
import polars as pl
import pytest

import idiomine
from idiomine.counting.phrases import encode_pattern_texts
from idiomine.io.arrays import open_array
from idiomine.methods.fast.contexts import FIXED_POINT_SCALE
from idiomine.methods.fast.explanation import DEFINITIONS
from idiomine.methods.fast.model_inputs import compute_model_inputs
from idiomine.pos.tags import CCONJ, SCONJ
from idiomine.text.function_words import WordClass
from idiomine.text.tokenizer import BOUNDARY_MASK, DOCUMENT, ID_SHIFT

INPUT_NAMES = [name for name in DEFINITIONS if name != "baseline"]


class ReferenceCorpus:
    """A corpus of one shard, searched without the package's kernels. An occurrence is a (start, end) token range."""

    def __init__(self, word_statistics):
        self.tagged = tagged = word_statistics.tagged
        [shard] = tagged.corpus.shard_indices
        tokens, self.tags, _ = tagged.load_text(shard)
        self.word_ids = tagged.words.form_to_word[tokens >> ID_SHIFT]
        self.lemma_ids = tagged.lemmas.form_to_word[tokens >> ID_SHIFT]
        self.is_sentence_start = tokens & BOUNDARY_MASK != 0
        self.document_ids = np.cumsum(tokens & BOUNDARY_MASK == DOCUMENT)
        self.wide_table = open_array(word_statistics.vectors_step / "vectors", "topic").astype(float)
        self.right_table = open_array(word_statistics.vectors_step / "vectors", "sequel").astype(float)

    def get_context_lemma(self, position, start, end):
        """Return the lemma id at `position`; -1 inside the occurrence or outside its document."""
        is_in_document = 0 <= position < len(self.tags) and self.document_ids[position] == self.document_ids[start]
        return self.lemma_ids[position] if is_in_document and not start <= position < end else -1

    def compute_mean_contexts(self, occurrences):
        """Return the mean and the number of non-empty contexts, for the wide context and for the right context."""
        wide_sums, right_sums, word_classes = [], [], self.tagged.lemmas.word_classes
        for start, end in occurrences:
            window = {
                position: self.get_context_lemma(position, start, end) for position in range(start - 20, end + 20)
            }
            window = {position: lemma for position, lemma in window.items() if 0 <= lemma < len(self.wide_table)}
            if content_lemmas := [lemma for lemma in window.values() if word_classes[lemma] == WordClass.OPEN]:
                wide_sums.append(self.wide_table[content_lemmas].sum(axis=0))
            if distances := [distance for distance in range(3) if end + distance in window]:
                right_sums.append(
                    sum((3 - distance) * self.right_table[window[end + distance]] for distance in distances)
                )
        return [
            (sum((normalize_vector(total) for total in sums), np.zeros(128)) / max(1, len(sums)), len(sums))
            for sums in (wide_sums, right_sums)
        ]

    def has_recurrence(self, lemmas, index, start, end):
        window = [self.get_context_lemma(position, start, end) for position in range(start - 20, start + 21)]
        pairs = list(zip(window, window[1:], strict=False))
        return any(pair[index] == lemmas[index] and pair[1 - index] != lemmas[1 - index] for pair in pairs)

    def count_conjunctions(self, start, end):
        tags = [self.tags[position - offset] for position, offset in ((start, 1), (end, 0)) if self.is_inside(position)]
        return sum(tag in (CCONJ, SCONJ) for tag in tags)

    def is_inside(self, position):
        """Whether the token at `position` continues a sentence."""
        return position < len(self.tags) and not self.is_sentence_start[position]


def normalize_vector(vector):
    return vector / np.linalg.norm(vector)


def compute_expected_inputs(corpus, word_statistics, statistics, index, occurrences):
    """For a pair of content words. Each word's substitutability and the usage counts have their own tests."""
    lemmas, words, tags = statistics.rows[index], statistics.fixed.words[index], statistics.fixed.tags[index]
    (wide_mean, wide_count), (right_mean, _) = corpus.compute_mean_contexts(occurrences)
    shares = [min(0.8, len(occurrences) / np.count_nonzero(corpus.lemma_ids == lemma)) for lemma in lemmas]
    word_means = word_statistics.load_mean_contexts()[lemmas] / FIXED_POINT_SCALE
    wide_residuals, right_residuals = (
        [normalize_vector(means[context_type] - share * mean) for means, share in zip(word_means, shares, strict=True)]
        for context_type, mean in enumerate([wide_mean, right_mean])
    )
    wide_projections, right_projections = wide_residuals @ wide_mean, right_residuals @ right_mean
    squared_concentration = max(0, (wide_count * wide_mean @ wide_mean - 1) / (wide_count - 1))
    corrected_norm = sqrt(squared_concentration + 0.01 + 0.02 / sqrt(wide_count))
    relatedness = [
        (1 - share) * normalize_vector(corpus.right_table[lemma]) @ wide_mean
        for lemma, share in zip(lemmas, shares, strict=True)
    ]
    word_counts = np.array([np.count_nonzero(corpus.word_ids == word) for word in words])
    shrinkages = (len(occurrences) / word_counts) ** 2
    passage_count = statistics.usage.passage_counts[index] * (1 - statistics.usage.capital_shares[index].max())
    outside_count = word_counts.min() - len(occurrences)
    return {
        "topic_likeness": fmean(np.clip(wide_projections / corrected_norm, -1, 1)),
        "first_word_topic": wide_projections[0],
        "first_word_sequel": right_projections[0],
        "least_sequel": min(right_projections),
        "substitutability": fmean((1 - shrinkages) * statistics.substitutability[index] - 2.5 * shrinkages),
        "least_echo": min(
            sqrt(fmean(corpus.has_recurrence(lemmas, position, *occurrence) for occurrence in occurrences))
            for position in range(2)
        ),
        "first_word_relatedness": relatedness[0],
        "least_relatedness": min(relatedness),
        "word_similarity": right_residuals[0] @ right_residuals[1],
        "coordination": sqrt(min(0.2, fmean(corpus.count_conjunctions(*occurrence) for occurrence in occurrences))),
        "usual_tags": fmean(
            np.mean(corpus.tags[corpus.word_ids == word] == tag) for word, tag in zip(words, tags, strict=True)
        ),
        "uncertainty": 1 - passage_count / (passage_count + 5) * outside_count / (outside_count + 30),
    }


@pytest.fixture(scope="module")
def corpus(word_statistics):
    return ReferenceCorpus(word_statistics)


@pytest.fixture(scope="module")
def compounds(artifacts, sample_run):
    """The statistics and the occurrences of pairs of content words that are rare enough to be sampled whole."""
    rows = idiomine.Run(sample_run).lexicon.full_table.filter(
        pl.col("count") <= 100, pl.col("pattern").str.contains(r"^\w+/(ADJ|NOUN) \w+/NOUN$")
    )
    phrases = encode_pattern_texts(artifacts.words, rows["pattern"].sort().sample(60, seed=1))
    phrases = phrases.take(np.flatnonzero((artifacts.words.word_classes[phrases.words] == WordClass.OPEN).all(axis=1)))
    [matches] = occurrences = artifacts.searcher.find_by_shard(phrases)
    [statistics] = artifacts.scorer.compute_statistics(phrases, occurrences)
    ranges = np.column_stack([matches.starts, matches.starts + matches.spans])
    return statistics, [ranges[matches.phrases == index].tolist() for index in range(len(phrases.tags))]


@pytest.fixture(scope="module")
def expected_inputs(corpus, word_statistics, compounds):
    statistics, occurrences = compounds
    return pl.DataFrame(
        compute_expected_inputs(corpus, word_statistics, statistics, index, phrase_occurrences)
        for index, phrase_occurrences in enumerate(occurrences)
    )


@pytest.mark.parametrize("name", INPUT_NAMES)
def test_model_input_fully_sampled_compounds_matches_brute_force(name, word_statistics, compounds, expected_inputs):
    inputs = compute_model_inputs(word_statistics, compounds[0])
    assert list(inputs) == INPUT_NAMES
    assert expected_inputs[name].n_unique() > 1
    # The tolerance is for the mean contexts, which are truncated to int16.
    assert inputs[name].tolist() == pytest.approx(expected_inputs[name].to_list(), abs=3e-3)


def test_substitutability_verb_with_noun_matches_counts_of_other_verbs(artifacts, word_statistics, phrase_statistics):
    statistics, lemmas = phrase_statistics(["make a decision"]), word_statistics.tagged.lemmas
    verb = statistics.rows[0, 0]
    neighbors = word_statistics.load_nearest_neighbors()[verb]
    expected = 0.5 + np.log1p(statistics.counts[0] / lemmas.counts[verb] * lemmas.counts[neighbors]).sum()
    patterns = lemmas.text.gather(neighbors) + "/VERB <determiner> decision/NOUN"
    counts = artifacts.searcher.count_occurrences(encode_pattern_texts(artifacts.words, patterns))
    # The trie has the counts of the proposals, of which the rare ones are not stored.
    assert log(0.5 / expected) - 1e-5 <= statistics.substitutability[0, 0]
    assert statistics.substitutability[0, 0] <= log((0.5 + np.log1p(counts).sum()) / expected) + 1e-5


def test_uncertainty_function_words_is_higher_than_for_content_words(word_statistics, phrase_statistics):
    inputs = compute_model_inputs(word_statistics, phrase_statistics(["out of", "carry out", "foreign trade"]))
    assert inputs["uncertainty"].tolist() == sorted(inputs["uncertainty"], reverse=True)


@pytest.mark.parametrize("text", ["tape", "harvest", "beneath"])
def test_word_profile_fully_sampled_word_matches_brute_force(corpus, word_statistics, text):
    lemma = corpus.tagged.lemmas.text.index_of(text)
    occurrences = [(start, start + 1) for start in np.flatnonzero(corpus.lemma_ids == lemma)]
    expected_means = np.array([mean for mean, _ in corpus.compute_mean_contexts(occurrences)])
    assert word_statistics.load_mean_contexts()[lemma] / FIXED_POINT_SCALE == pytest.approx(expected_means, abs=1e-3)


def test_nearest_neighbors_any_word_match_full_sort(word_statistics):
    vectors = open_array(word_statistics.vectors_step / "vectors", "similarity")
    neighbors = word_statistics.load_nearest_neighbors()
    for word in (0, 255, 256, len(vectors) - 1):
        cosines = vectors @ vectors[word]
        assert cosines[neighbors[word]] == pytest.approx(np.sort(np.delete(cosines, word))[::-1][:40], abs=1e-5)
