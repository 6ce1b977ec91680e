"""Conversion of merged proposals to patterns, and selection of the most strongly associated ones."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.tagged import TaggedCorpus
from idiomine.counting.association import LOWER_IS_STRONGER, MEASURES
from idiomine.counting.candidate_rules import is_well_formed, select_articles, select_determiners, select_reflexives
from idiomine.counting.candidates import resolve_top_count
from idiomine.counting.frequencies import NgramFrequencies
from idiomine.counting.ngrams import Ngrams
from idiomine.counting.phrases import PADDING, Phrases, concatenate_phrases
from idiomine.counting.proposal_keys import (
    FRAME_BITS,
    MAX_PREFIX_COUNT,
    NODE_SHIFT,
    NON_VERBAL_DIRECTORY,
    OPEN_DETERMINER_BIT,
    PREFIX_SHIFT,
    REFLEXIVE_BIT,
    TAG_BITS,
    TAG_MASK,
    VERB_CODE_BITS,
    VERB_CODE_FLAG,
    VERB_SHIFT,
    VERBAL_DIRECTORY,
)
from idiomine.io.arrays import open_array, save_arrays
from idiomine.patterns.model import (
    DETERMINER_SLOT,
    FIRST_SLOT,
    NO_WORD,
    OBJECT_SLOT,
    OPTIONAL_WORD_SLOT,
    POSSESSIVE_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
)
from idiomine.pos.tags import ADJ, ADP, DET, NOUN, POSSESSIVE, PROPN, PUNCT, VERB, X
from idiomine.runtime.array_types import (
    Float64Array,
    Int32Array,
    Int64Array,
    IntegerArray,
    UInt8Array,
)
from idiomine.text.function_words import WordClass

_MIN_PROPOSED_SHARE, _MIN_LONG_PROPOSED_SHARE = 0.15, 0.08  # of the count of a non-verbal 2-gram, or a longer one
_FREQUENCY_RANK_FACTOR = 10  # the most frequent tenth of `top` is selected whatever its association: *take in*
_CELL_BATCH_SIZE = 1 << 24  # cells of contingency tables


class PatternCandidates(NamedTuple):
    phrases: Phrases
    counts: Int64Array  # of the proposals, which is seldom more than the count of the pattern
    association: Float64Array

    def take(self, indices: IntegerArray | slice) -> PatternCandidates:
        """Select candidates, as `numpy.take` does."""
        return PatternCandidates(self.phrases.take(indices), self.counts[indices], self.association[indices])


def save_pattern_candidates(
    directory: Path,
    tagged: TaggedCorpus,
    ngrams: Ngrams,
    proposals_directory: Path,
    measure: str,
    min_count: int,
    top: int | str,
) -> None:
    """Store the `top` candidates by `measure`, most strongly associated first."""
    batches = [
        _build_non_verbal(tagged, ngrams, *_open_proposals(proposals_directory / NON_VERBAL_DIRECTORY), measure),
        _build_verbal(tagged, ngrams, *_open_proposals(proposals_directory / VERBAL_DIRECTORY), measure),
    ]
    phrases = concatenate_phrases([batch.phrases for batch in batches])
    counts = np.concatenate([batch.counts for batch in batches])
    association = np.concatenate([batch.association for batch in batches])
    table = pl.DataFrame({"strength": association * (1 if measure in LOWER_IS_STRONGER else -1), "count": -counts})
    table = table.with_row_index("row").filter((counts >= min_count) & is_well_formed(tagged, phrases))
    table = table.sort("strength", "count", "row").with_row_index("rank")
    priority = pl.min_horizontal("rank", pl.col("count").rank("ordinal").cast(pl.Int64) * _FREQUENCY_RANK_FACTOR)
    table = table.sort(priority, "rank").head(resolve_top_count(top, table.height)).sort("rank")
    candidates = PatternCandidates(phrases, counts, association).take(table["row"].to_numpy())
    words, tags = candidates.phrases.resize(max(2, int((phrases.tags != PADDING).sum(axis=1).max(initial=0))))
    save_arrays(directory, words=words, tags=tags, counts=candidates.counts, association=candidates.association)


def open_pattern_candidates(directory: Path) -> PatternCandidates:
    phrases = Phrases(open_array(directory, "words"), open_array(directory, "tags"))
    return PatternCandidates(phrases, open_array(directory, "counts"), open_array(directory, "association"))


def save_verbal_trie_keys(directory: Path, verbal_directory: Path) -> None:
    """Store the verbal proposals that have a tail as keys of the n-gram trie, with their counts."""
    keys, counts = _open_proposals(verbal_directory)
    nodes, codes = _split_verbal_keys(keys)
    save_arrays(directory, keys=(nodes << 32 | VERB_CODE_FLAG | codes)[nodes >= 0], counts=counts[nodes >= 0])


def build_trie_rows(tagged: TaggedCorpus, phrases: Phrases) -> Int32Array:
    """Return the word ids under which the trie has each phrase, padded with BREAK. This inverts the builders below."""
    words, tags = phrases.resize(phrases.tags.shape[1] + 1)
    is_verbal, columns = phrases.is_verbal, np.arange(tags.shape[1])
    has_prefix = is_verbal & (tags[:, 1] == PREFIX)
    has_reflexive = is_verbal & (tags[np.arange(len(tags)), 1 + has_prefix] == REFLEXIVE_SLOT)
    prefix_numbers = has_prefix * (np.searchsorted(tagged.attached_words, words[:, 1]) + 1).clip(max=MAX_PREFIX_COUNT)
    codes = np.int64(VERB_CODE_FLAG) | words[:, 0].astype(np.int64) << VERB_SHIFT | prefix_numbers << PREFIX_SHIFT
    codes |= has_reflexive * REFLEXIVE_BIT | (tags == DETERMINER_SLOT).any(axis=1) * OPEN_DETERMINER_BIT
    possessive_id, reflexive_id = tagged.pronoun_ids
    words[tags == POSSESSIVE_SLOT], words[tags == REFLEXIVE_SLOT] = possessive_id, reflexive_id
    words[is_verbal, -1], tags[is_verbal, -1] = codes[is_verbal] & (1 << 31) - 1, VERB
    tail_starts = is_verbal.astype(np.int64) + has_prefix + has_reflexive
    return Phrases(words, tags).select_elements((words >= 0) & (columns >= tail_starts[:, None])).words


def _open_proposals(directory: Path) -> tuple[Int64Array, Int64Array]:
    return open_array(directory, "keys"), open_array(directory, "counts")


def _split_verbal_keys(keys: Int64Array) -> tuple[Int64Array, Int64Array]:
    return (keys >> NODE_SHIFT) - 1, keys >> FRAME_BITS & (1 << VERB_CODE_BITS) - 1


def _replace_pronouns(tagged: TaggedCorpus, words: Int32Array, tags: UInt8Array) -> Phrases:
    for word_id, slot in zip(tagged.pronoun_ids, (POSSESSIVE_SLOT, REFLEXIVE_SLOT), strict=True):
        tags[words == word_id] = slot
    tags[words < 0] = PADDING
    return Phrases(np.where(tags >= FIRST_SLOT, NO_WORD, words).astype(np.int32), tags)


def _build_non_verbal(
    tagged: TaggedCorpus, ngrams: Ngrams, keys: Int64Array, counts: Int64Array, measure: str
) -> PatternCandidates:
    # A mistagged token proposes even *of the* now and then, and counting that would be slow.
    rows = ngrams.get_node_rows(keys >> NODE_SHIFT)
    min_shares = np.where((rows >= 0).sum(axis=1) > 2, _MIN_LONG_PROPOSED_SHARE, _MIN_PROPOSED_SHARE)
    is_selected = counts >= min_shares * ngrams.load_node_counts()[keys >> NODE_SHIFT]
    is_selected &= select_articles(ngrams, rows, counts)
    keys, counts, rows = keys[is_selected], counts[is_selected], rows[is_selected]
    nodes, association = keys >> NODE_SHIFT, np.empty(len(keys))
    for length in range(2, ngrams.max_length + 1):
        first_node, batch_size = ngrams.get_first_node(length), _CELL_BATCH_SIZE >> length
        start, stop = np.searchsorted(nodes, [first_node, ngrams.get_first_node(length + 1)])
        for batch_start in range(start, stop, batch_size):
            batch = slice(batch_start, min(stop, batch_start + batch_size))
            association[batch] = MEASURES[measure](NgramFrequencies(ngrams, length, nodes[batch] - first_node))
    tags = (keys[:, None] >> TAG_BITS * np.arange(ngrams.max_length) & TAG_MASK).astype(np.uint8)
    phrases = _replace_pronouns(tagged, rows, tags)
    # Without parts of speech, a determiner or pronoun may follow a first content word.
    word_classes = tagged.words.word_classes[phrases.words[:, :2]]
    is_filler = (word_classes[:, 1] == WordClass.DETERMINER) | (word_classes[:, 1] == WordClass.PRONOUN)
    has_gap = (tags[:, 0] == X) & (word_classes[:, 0] == WordClass.OPEN) & ~is_filler & tagged.has_only_word_classes
    phrases = Phrases(np.insert(phrases.words, 1, NO_WORD, 1), np.insert(phrases.tags, 1, OPTIONAL_WORD_SLOT, 1))
    return PatternCandidates(
        phrases.select_elements(has_gap[:, None] | (phrases.tags != OPTIONAL_WORD_SLOT)), counts, association
    )


def _build_verbal(
    tagged: TaggedCorpus, ngrams: Ngrams, keys: Int64Array, counts: Int64Array, measure: str
) -> PatternCandidates:
    nodes, codes = _split_verbal_keys(keys)
    tail_words, first_tags = ngrams.get_node_rows(nodes), keys >> 1 & TAG_MASK
    tail_tags = _guess_tail_tags(tagged, tail_words, first_tags)
    is_selected = select_determiners(tail_words, tail_tags, codes, counts) & select_reflexives(nodes, codes, counts)
    keys, counts, nodes, codes = (array[is_selected] for array in (keys, counts, nodes, codes))
    tail = _replace_pronouns(tagged, tail_words[is_selected], tail_tags[is_selected])
    verbs, prefix_numbers = codes >> VERB_SHIFT, codes >> PREFIX_SHIFT & MAX_PREFIX_COUNT
    prefixes = np.append(NO_WORD, tagged.attached_words)[prefix_numbers]
    head_tags = np.array([VERB, PREFIX, REFLEXIVE_SLOT, OBJECT_SLOT, DETERMINER_SLOT], np.uint8)
    head_words = np.full((len(keys), len(head_tags)), NO_WORD, np.int32)
    head_words[:, 0], head_words[:, 1] = verbs, prefixes
    has_head = np.column_stack(
        [verbs >= 0, prefix_numbers, codes & REFLEXIVE_BIT, keys & 1, codes & OPEN_DETERMINER_BIT]
    )
    phrases = Phrases(np.hstack([head_words, tail.words]), np.hstack([np.tile(head_tags, (len(keys), 1)), tail.tags]))
    phrases = phrases.select_elements(np.hstack([has_head > 0, tail.tags != PADDING]))
    # What the verb is compared with: its tail, else its prefix, else a reflexive pronoun.
    partners = np.select([nodes >= 0, prefixes >= 0], [nodes, prefixes], tagged.pronoun_ids[1])
    frequencies = _PairFrequencies(
        tagged.words.token_count, counts, tagged.verb_counts[verbs], ngrams.load_node_counts()[partners]
    )
    return PatternCandidates(phrases, counts, MEASURES[measure](frequencies) if len(keys) else np.empty(0))


def _guess_tail_tags(tagged: TaggedCorpus, tail_words: Int32Array, first_tags: Int64Array) -> UInt8Array:
    """Only the first tag was counted. A later word gets its most frequent tag that suits its position."""
    tag_counts = tagged.tag_counts.astype(np.float64)
    tag_counts[:, NOUN] += tag_counts[:, PROPN] + 0.5  # also the tag of a rare word
    tag_counts[:, [PROPN, PUNCT]] = 0
    noun_phrase_counts = tag_counts * np.where(np.isin(np.arange(tag_counts.shape[1]), [NOUN, ADJ]), 100, 1)
    rows = np.minimum(tail_words.view(np.uint32), len(tag_counts) - 1)
    tags, noun_phrase_tags = (
        counts.argmax(axis=1).astype(np.uint8)[rows] for counts in (tag_counts, noun_phrase_counts)
    )
    tags[:, 0] = first_tags
    for column in range(1, tags.shape[1]):
        is_in_noun_phrase = np.isin(tags[:, column - 1], [DET, POSSESSIVE, ADJ, ADP]) & (tags[:, column] == VERB)
        tags[is_in_noun_phrase, column] = noun_phrase_tags[is_in_noun_phrase, column]
    tags[tail_words < 0] = PADDING
    return tags


class _PairFrequencies:
    """The `Frequencies` of verbs and their tails, as pairs."""

    def __init__(self, corpus_size: int, counts: Int64Array, verb_counts: Int64Array, tail_counts: Int64Array) -> None:
        self.corpus_size, self.counts = corpus_size, counts
        self.word_counts = np.maximum(np.column_stack([verb_counts, tail_counts]), counts[:, None])
        self.prefix_counts = self.word_counts[:, 0]

    @cached_property
    def contingency_tables(self) -> Int64Array:
        verb_only, tail_only = (self.word_counts - self.counts[:, None]).T
        neither = (self.corpus_size - verb_only - tail_only - self.counts).clip(0)
        return np.column_stack([neither, tail_only, verb_only, self.counts]).reshape(-1, 2, 2)

    def count_permutations(self) -> tuple[Int64Array, Int64Array, Float64Array]:
        """A pattern covers every order of its words, so each has one permutation."""
        bags = np.arange(len(self.counts))
        return bags, bags, self.counts.astype(np.float64)
