"""Statistics and unithood features against brute force over the token array of the sample corpus."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

from idiomine.counting.phrases import PADDING
from idiomine.io.arrays import read_parquet
from idiomine.methods.fast.unit_features import compute_name_capital_shares, compute_unit_features
from idiomine.methods.fast.variants import format_variants
from idiomine.patterns.model import FIRST_SLOT, FRONTED
from idiomine.pos.tags import TAG_NAMES
from idiomine.text.characters import normalize_unicode
from idiomine.text.tokenizer import BOUNDARY_MASK, DOCUMENT, ID_SHIFT, SPACE_BEFORE_FLAG

# Shapes that a random sample of the lexicon may lack.
FIXED_PHRASES = ["red tape", "carry forward", "take away", "by virtue of", "pave the way", "New Orleans"]
SHOWN_GAP_TAGS = {"DET", "PRON", "POSSESSIVE", "REFLEXIVE"}
NEIGHBOR_TAGS = {
    "boundary": {"PUNCT"},
    "noun": {"NOUN", "PROPN"},
    "determiner": {"DET", "POSSESSIVE"},
    "adposition": {"ADP", "PARTICLE"},
    "conjunction": {"CCONJ", "SCONJ"},
}
USAGE_FEATURES = [
    *("passages", "distinct_contexts", "sentence_initial", "short_gap", "long_gap", "reordered"),
    *("particle", "proper_noun"),
    *(f"{side}_{name}" for side in ("left", "right") for name in [*NEIGHBOR_TAGS, "dominance", "variety", "capital"]),
]
CONTIGUOUS_FEATURES = ["cohesion", "share_of_prefix", "share_of_suffix", "mutual_information", "capitals"]


class Occurrence(NamedTuple):
    start: int
    stop: int
    gaps: list[list[int]]  # token positions
    link: int

    @property
    def fixed_positions(self):
        return [position for position in range(self.start, self.stop) if not any(position in gap for gap in self.gaps)]


class ReferenceCorpus:
    """A corpus of one shard, read without the package's kernels."""

    def __init__(self, tagged):
        self.words = words = tagged.words
        [shard] = words.corpus.shard_indices
        self.tokens, self.tags = np.asarray(words.corpus.load_tokens(shard)), tagged.load_tags(shard)
        self.word_ids = words.form_to_word[self.tokens >> ID_SHIFT]
        self.is_sentence_start = np.append(self.tokens & BOUNDARY_MASK != 0, True)
        self.is_capitalized = words.is_capitalized[self.tokens >> ID_SHIFT]
        self.document_ids = np.cumsum(self.tokens & BOUNDARY_MASK == DOCUMENT)
        self.continuing_word_ids = np.append(np.where(self.is_sentence_start[:-1], -1, self.word_ids), -1)

    def get_tag(self, position):
        return TAG_NAMES[self.tags[position]]

    def count_frequent(self, word_ids):
        """N-grams with fewer than 5 occurrences are not stored."""
        positions = np.flatnonzero(self.word_ids == word_ids[0])
        for word_id in word_ids[1:]:
            positions = positions[self.continuing_word_ids[positions + 1] == word_id] + 1
        return len(positions) if len(positions) >= 5 or len(word_ids) == 1 else 0

    def find_neighbor(self, occurrence, side):
        """Return the position beside `occurrence`, or None at punctuation or a sentence boundary."""
        boundary, position = (occurrence.start, occurrence.start - 1) if side == "left" else (occurrence.stop,) * 2
        return None if self.is_sentence_start[boundary] or self.get_tag(position) == "PUNCT" else position

    def is_shown(self, gap):
        return len(gap) == 1 and self.get_tag(gap[0]) in SHOWN_GAP_TAGS

    def format_variant(self, occurrence):
        forms = self.words.corpus.surface_forms
        texts = {position: forms[int(self.tokens[position]) >> ID_SHIFT] for position in range(*occurrence[:2])}
        for gap in occurrence.gaps:
            if not self.is_shown(gap):
                texts |= dict.fromkeys(gap, "") | {gap[0]: "…"}
        return " ".join(text if text == "…" else normalize_unicode(text) for text in texts.values() if text)


def compute_usage_features(corpus, occurrences):
    count, tokens = len(occurrences), corpus.tokens

    def compute_share(predicate):
        return fmean(bool(predicate(occurrence)) for occurrence in occurrences)

    passages = {(corpus.document_ids[start], start // 2048) for start, *_ in occurrences}
    contexts = {(*tokens[start - 3 : start], *tokens[stop : stop + 3]) for start, stop, *_ in occurrences}
    features = {
        "passages": len(passages) / count,
        "distinct_contexts": len(contexts) / count,
        "sentence_initial": compute_share(lambda occurrence: corpus.is_sentence_start[occurrence.start]),
        "short_gap": compute_share(lambda occurrence: any(map(corpus.is_shown, occurrence.gaps))),
        "long_gap": compute_share(lambda occurrence: not all(map(corpus.is_shown, occurrence.gaps))),
        "reordered": compute_share(lambda occurrence: occurrence.link == FRONTED),
        "particle": compute_share(lambda occurrence: "PARTICLE" in map(corpus.get_tag, occurrence.fixed_positions)),
        "proper_noun": compute_share(lambda occurrence: "PROPN" in map(corpus.get_tag, occurrence.fixed_positions)),
    }
    for side in ("left", "right"):
        neighbors = [corpus.find_neighbor(occurrence, side) for occurrence in occurrences]
        tags = ["PUNCT" if position is None else corpus.get_tag(position) for position in neighbors]
        positions = [position for position in neighbors if position is not None]
        word_counts = Counter(word for word in corpus.word_ids[positions] if word >= 0)
        features |= {f"{side}_{name}": fmean(tag in names for tag in tags) for name, names in NEIGHBOR_TAGS.items()}
        features[f"{side}_dominance"] = (max(word_counts.values(), default=1) - 1) / (count - 1)
        features[f"{side}_variety"] = len(word_counts) / count
        features[f"{side}_capital"] = (
            sum(corpus.is_capitalized[positions] & ~corpus.is_sentence_start[positions]) / count
        )
    return features


def compute_contiguous_features(corpus, word_ids, occurrences):
    count, corpus_size = len(occurrences), corpus.words.token_count

    def count_part(part):
        return max(count, corpus.count_frequent(part))

    def may_start_sentence(start):
        follows_opening_mark = corpus.get_tag(start - 1) == "PUNCT" and not corpus.tokens[start] & SPACE_BEFORE_FLAG
        return corpus.is_sentence_start[start] or follows_opening_mark

    starts = np.array([occurrence.start for occurrence in occurrences])
    inner_starts = [start for start in starts if not may_start_sentence(start)]
    capital_shares = [sum(corpus.is_capitalized[inner_starts]) / max(1, len(inner_starts))]
    capital_shares += [fmean(corpus.is_capitalized[starts + index]) for index in range(1, len(word_ids))]
    return {
        "cohesion": min(
            log(count * corpus_size / count_part(word_ids[:split]) / count_part(word_ids[split:]))
            for split in range(1, len(word_ids))
        ),
        "share_of_prefix": log(count / count_part(word_ids[:-1])),
        "share_of_suffix": log(count / count_part(word_ids[1:])),
        "mutual_information": log(count / corpus_size)
        - sum(log(count_part([word]) / corpus_size) for word in word_ids),
        "capitals": max(capital_shares),
    }


@pytest.fixture(scope="module")
def corpus(artifacts):
    return ReferenceCorpus(artifacts.tagged)


@pytest.fixture(scope="module")
def statistics(sample_run, phrase_statistics):
    """Of phrases with at most 100 occurrences, all of which are sampled."""
    rows = read_parquet(sample_run / "lexicon.parquet").filter(pl.col("count") <= 100).sort("expression")
    statistics = phrase_statistics(sorted({*FIXED_PHRASES, *rows["expression"].sample(300, seed=1)}))
    assert statistics.counts.max() <= 100
    return statistics


@pytest.fixture(scope="module")
def occurrences(artifacts, statistics):
    """The list of each phrase's occurrences. tests/patterns checks the search itself."""
    occurrences = [[] for _ in statistics.counts]
    [shard_occurrences] = artifacts.searcher.find_by_shard(statistics.phrases)
    for phrase, start, span, gap_mask, link in np.transpose(shard_occurrences).tolist():
        runs = groupby(range(span), lambda offset, gap_mask=gap_mask: gap_mask >> offset & 1)
        gaps = [[start + offset for offset in offsets] for is_gap, offsets in runs if is_gap]
        occurrences[phrase].append(Occurrence(start, start + span, gaps, link))
    return occurrences


@pytest.fixture(scope="module")
def actual_features(word_statistics, statistics):
    return compute_unit_features(word_statistics, statistics)


@pytest.fixture(scope="module")
def expected_features(corpus, statistics, occurrences):
    """Only a non-verbal phrase without slots has CONTIGUOUS_FEATURES."""
    features = [compute_usage_features(corpus, phrase_occurrences) for phrase_occurrences in occurrences]
    words, tags = statistics.phrases
    has_slot = ((tags >= FIRST_SLOT) & (tags != PADDING)).any(axis=1)
    for index in np.flatnonzero(~statistics.phrases.is_verbal & ~has_slot):
        word_ids = words[index][words[index] >= 0].tolist()
        if corpus.count_frequent(word_ids) == len(occurrences[index]):  # else a word also matches as a verb or a host
            features[index] |= compute_contiguous_features(corpus, word_ids, occurrences[index])
    return features


@pytest.mark.parametrize("name", USAGE_FEATURES + CONTIGUOUS_FEATURES)
def test_feature_fully_sampled_phrases_equals_brute_force(name, actual_features, expected_features):
    expected = {index: features[name] for index, features in enumerate(expected_features) if name in features}
    assert len(expected) > 50 and len(set(expected.values())) > 1
    assert {index: actual_features[name][index] for index in expected} == pytest.approx(expected, abs=1e-5)


def test_phrase_counts_fully_sampled_phrases_equal_brute_force(corpus, statistics, occurrences):
    assert statistics.counts.tolist() == statistics.usage.sample_sizes.tolist() == list(map(len, occurrences))
    expected = [len({corpus.document_ids[occurrence.start] for occurrence in group}) for group in occurrences]
    assert statistics.document_counts.tolist() == expected


def test_variants_equal_brute_force_and_descend_by_count(corpus, statistics, occurrences):
    variant_lists = format_variants(corpus.words, statistics.variants).to_list()
    for variants, group in zip(variant_lists, occurrences, strict=True):
        expected = Counter(map(corpus.format_variant, group))
        assert {variant["text"]: variant["count"] for variant in variants} == expected
        assert [variant["count"] for variant in variants] == sorted(expected.values(), reverse=True)


def test_sample_size_frequent_phrase_is_near_100(phrase_statistics):
    statistics = phrase_statistics(["of the", "United States"])
    assert statistics.counts.min() > 1000
    assert statistics.usage.sample_sizes.tolist() == pytest.approx([100, 100], abs=30)


def test_name_capital_shares_capitalized_nouns_exclude_common_nouns(word_statistics, phrase_statistics):
    statistics = phrase_statistics(["red tape", "New Orleans"])
    statistics = statistics._replace(usage=statistics.usage._replace(capital_shares=np.array([[0, 1], [1, 1]])))
    assert not word_statistics.has_capitalized_nouns
    assert compute_name_capital_shares(word_statistics, statistics).tolist() == [[0, 1], [1, 1]]
    capitalized_statistics = replace(word_statistics)
    vars(capitalized_statistics)["has_capitalized_nouns"] = True
    assert compute_name_capital_shares(capitalized_statistics, statistics).tolist() == [[0, 0], [1, 1]]
