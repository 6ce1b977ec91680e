"""The corpus statistics of words and of phrases. `mine` and `score` both compute them here."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.corpus.tagged import TaggedCorpus
from idiomine.corpus.word_types import BREAK, WordTypes
from idiomine.counting.ngrams import open_trie
from idiomine.counting.pattern_candidates import build_trie_rows
from idiomine.counting.phrases import PADDING, Phrases
from idiomine.counting.proposal_keys import VERB_CODE_FLAG
from idiomine.counting.trie import Trie, find_nodes
from idiomine.io.arrays import open_array, save_arrays
from idiomine.methods.fast import layout
from idiomine.methods.fast.alignment import align_elements
from idiomine.methods.fast.citation_forms import FormChoice, choose_forms
from idiomine.methods.fast.context_windows import ContextWindows, collect_context_windows
from idiomine.methods.fast.contexts import (
    MeanContexts,
    compare_right_contexts,
    compute_embeddings,
    compute_mean_contexts,
    project_onto_vectors,
    project_onto_words,
)
from idiomine.methods.fast.model import Weights
from idiomine.methods.fast.sampling import SampleLoader
from idiomine.methods.fast.substitution import compute_substitutability
from idiomine.methods.fast.unithood import Offsets
from idiomine.methods.fast.usage import UsageCounts, count_usage
from idiomine.methods.fast.variants import Variants, find_variants
from idiomine.pos.tags import NOUN
from idiomine.runtime.array_types import (
    BoolArray,
    Float32Array,
    Float64Array,
    Int8Array,
    Int16Array,
    Int32Array,
    Int64Array,
)
from idiomine.text.function_words import WordClass

_NOUN_SEARCH_FORM_COUNT = 3_000


@dataclass(frozen=True)
class WordStatistics:
    """The stored statistics of single words and n-grams, with which phrases are compared, and the models."""

    tagged: TaggedCorpus
    vectors_step: Path
    trie_directory: Path
    max_length: int  # of the n-grams in the trie
    weights: Weights
    unithood_path: Path
    unithood_offsets: Offsets

    @cached_property
    def unithood_model(self) -> TreeEnsemble:
        return TreeEnsemble.load(self.unithood_path)

    @cached_property
    def has_capitalized_nouns(self) -> bool:
        """Whether most frequent nouns are capitalized, as in German."""
        words = self.tagged.words
        tag_counts = self.tagged.get_tag_counts(words.form_to_word[:_NOUN_SEARCH_FORM_COUNT])
        is_noun = tag_counts.argmax(axis=1) == NOUN
        return bool(2 * np.count_nonzero(is_noun & words.is_capitalized[: len(is_noun)]) > np.count_nonzero(is_noun))

    def load_mean_contexts(self) -> Int16Array:
        """Return the (profiled lemmas, 2, DIMENSIONS) means, as in `MeanContexts`."""
        return open_array(self.vectors_step / layout.PROFILES_DIRECTORY, layout.MEAN_CONTEXTS_ARRAY)

    def load_word_vectors(self) -> Int8Array:
        """Return the frequent lemmas' whitened vectors, whose norms vary with frequency."""
        return open_array(self.vectors_step / layout.VECTORS_DIRECTORY, layout.RIGHT_CONTEXT_ARRAY)

    def load_embeddings(self) -> Int8Array:
        return open_array(self.vectors_step / layout.PROFILES_DIRECTORY, layout.WORD_EMBEDDINGS_ARRAY)

    def load_nearest_neighbors(self) -> Int32Array:
        return open_array(self.vectors_step / layout.NEIGHBORS_DIRECTORY, layout.NEIGHBORS_ARRAY)

    def load_trie(self) -> tuple[Trie, Int64Array]:
        """Return the trie of frequent n-grams and verbal proposals, and the count of each of its nodes."""
        return open_trie(self.trie_directory, self.tagged.words), open_array(self.trie_directory, "counts")


class PartCounts(NamedTuple):
    """The counts of a phrase's parts, each (phrases,). A part that is too rare to have been stored has 0."""

    without_first: Int64Array  # of a verbal phrase, its tail
    without_last: Int64Array
    max_product: Float64Array  # of the counts of two parts; a verbal phrase is split only after its verb


class PhraseStatistics(NamedTuple):
    """The statistics of a chunk of phrases. A position is a fixed word; the value for padding is NaN or 0."""

    phrases: Phrases
    fixed: Phrases  # (phrases, positions): without the slots
    rows: Int32Array  # (phrases, positions): lemma ids, padded with BREAK
    word_counts: Int64Array  # (phrases, positions)
    counts: Int64Array  # (phrases,)
    document_counts: Int64Array  # (phrases,)
    is_compared: BoolArray  # (phrases, positions): the words that the phrase is compared with
    context_counts: Int32Array  # as in `MeanContexts`
    recurrence_counts: Int32Array  # as in `MeanContexts`
    squared_norms: Float32Array  # from `project_onto_words`
    projections: Float32Array  # from `project_onto_words`
    vector_projections: Float32Array  # from `project_onto_vectors`
    right_context_cosines: Float32Array  # from `compare_right_contexts`, of the first and the last compared word
    substitutability: Float32Array  # (phrases, positions)
    part_counts: PartCounts
    usage: UsageCounts
    form_choice: FormChoice
    variants: Variants
    embeddings: Int8Array  # (phrases, DIMENSIONS)


def save_word_profiles(
    directory: Path, tagged: TaggedCorpus, vectors_step: Path, load_sample: SampleLoader, lemma_ids: range
) -> None:
    """Write the profile of each lemma: its mean contexts and its embedding."""
    windows = collect_context_windows(tagged, load_sample, lemma_ids, max_span=1)
    means = _compute_contexts(tagged.lemmas, vectors_step, windows, np.array(lemma_ids, np.int32)[:, None]).means
    save_arrays(directory, **{layout.MEAN_CONTEXTS_ARRAY: means})
    save_arrays(directory, **{layout.WORD_EMBEDDINGS_ARRAY: compute_embeddings(means)})


def compute_phrase_statistics(
    word_statistics: WordStatistics, load_sample: SampleLoader, phrase_ids: range, phrases: Phrases
) -> PhraseStatistics:
    """`phrases` has a row for each of `phrase_ids`, which identify the phrases in the samples."""
    tagged, lemmas = word_statistics.tagged, word_statistics.tagged.lemmas
    max_element_count = int((phrases.tags != PADDING).sum(axis=1).max())
    fixed = phrases.select_fixed_words()
    fixed = fixed.resize(max(2, int((fixed.words >= 0).sum(axis=1).max())))
    is_head = phrases.is_verbal[:, None] & (np.arange(fixed.tags.shape[1]) == 0)
    rows = np.where(fixed.words >= 0, tagged.word_to_lemma[fixed.words, is_head.astype(np.int64)], BREAK)
    word_counts = np.where(is_head, tagged.verb_counts[fixed.words], tagged.words.counts[fixed.words])

    windows = collect_context_windows(tagged, load_sample, phrase_ids, max_span=2 * max_element_count)
    counts, positions = windows.counts, align_elements(windows, phrases, tagged.form_table)
    word_counts = np.maximum(word_counts, counts[:, None].clip(1)) * (fixed.words >= 0)
    contexts = _compute_contexts(lemmas, word_statistics.vectors_step, windows, rows)
    word_means = word_statistics.load_mean_contexts()
    squared_norms, projections = project_onto_words(contexts.means, rows, counts, word_means, lemmas.counts)
    is_compared = _select_compared_words(lemmas, rows, len(word_means))
    end_positions = np.column_stack([is_compared.argmax(axis=1), -1 - is_compared[:, ::-1].argmax(axis=1)])
    end_words = np.take_along_axis(rows, end_positions, axis=1)

    trie, node_counts = word_statistics.load_trie()
    trie_rows = build_trie_rows(tagged, phrases)
    is_trie_word = np.where(
        is_head[:, :, None], trie_rows[:, None] >= VERB_CODE_FLAG, fixed.words[:, :, None] == trie_rows[:, None]
    )
    trie_lengths = (trie_rows >= 0).sum(axis=1, keepdims=True)
    is_substituted = is_compared & is_trie_word.any(axis=2) & (trie_lengths > 1)
    trie_columns = np.where(
        is_substituted & (trie_lengths <= word_statistics.max_length), is_trie_word.argmax(axis=2), -1
    )
    substitutability = compute_substitutability(
        *(rows, counts, trie_rows, trie_columns, trie, node_counts),
        *(word_statistics.load_nearest_neighbors(), lemmas.counts, tagged.lemma_to_word),
    )
    return PhraseStatistics(
        phrases=phrases,
        fixed=fixed,
        rows=rows,
        word_counts=word_counts,
        counts=counts,
        document_counts=windows.document_counts,
        is_compared=is_compared,
        context_counts=contexts.context_counts,
        recurrence_counts=contexts.recurrence_counts,
        squared_norms=squared_norms,
        projections=projections,
        vector_projections=project_onto_vectors(contexts.means, rows, word_statistics.load_word_vectors()),
        right_context_cosines=compare_right_contexts(contexts.means, end_words, counts, word_means, lemmas.counts),
        substitutability=substitutability,
        part_counts=_count_parts(trie_rows, phrases.is_verbal, word_counts, trie, node_counts),
        usage=count_usage(tagged, windows, phrases, positions),
        form_choice=choose_forms(tagged, windows, phrases, positions),
        variants=find_variants(tagged.words, windows),
        embeddings=compute_embeddings(contexts.means),
    )


def _compute_contexts(lemmas: WordTypes, vectors_step: Path, windows: ContextWindows, rows: Int32Array) -> MeanContexts:
    wide_table = open_array(vectors_step / layout.VECTORS_DIRECTORY, layout.WIDE_CONTEXT_ARRAY)
    right_table = open_array(vectors_step / layout.VECTORS_DIRECTORY, layout.RIGHT_CONTEXT_ARRAY)
    is_content_word = np.append(lemmas.word_classes[: len(wide_table)] == WordClass.OPEN, False)
    return MeanContexts(
        *compute_mean_contexts(windows, rows, lemmas.form_to_word, is_content_word, (wide_table, right_table))
    )


def _select_compared_words(lemmas: WordTypes, rows: Int32Array, profiled_word_count: int) -> BoolArray:
    """The content words. With fewer than two (*give up*, *have a go*), all but determiners and a first adposition."""
    word_classes, has_profile = lemmas.word_classes[rows], (rows >= 0) & (rows < profiled_word_count)
    is_content_word = has_profile & (word_classes == WordClass.OPEN)
    is_fallback = has_profile & (word_classes != WordClass.DETERMINER) & (word_classes != WordClass.FREQUENT)
    is_fallback[:, 0] &= word_classes[:, 0] != WordClass.ADPOSITION
    is_compared = np.where(is_content_word.sum(axis=1, keepdims=True) >= 2, is_content_word, is_fallback)
    return np.where(is_compared.any(axis=1, keepdims=True), is_compared, has_profile)


def _count_parts(
    trie_rows: Int32Array, is_verbal: BoolArray, word_counts: Int64Array, trie: Trie, node_counts: Int64Array
) -> PartCounts:
    columns, lengths = np.arange(trie_rows.shape[1]), (trie_rows >= 0).sum(axis=1, keepdims=True)

    def count_columns(is_selected: BoolArray, first_column: int = 0) -> Int64Array:
        parts = np.ascontiguousarray(np.where(is_selected, trie_rows, BREAK)[:, first_column:])
        parts[(parts[:, 0] < 0) | (parts[:, 0] >= VERB_CODE_FLAG)] = BREAK
        nodes = find_nodes(trie, parts)
        return np.where(nodes >= 0, node_counts[nodes], 0)

    # In a verbal row the verb is last, so the tail's last word is the one before it.
    prefix_counts = count_columns(columns < lengths - 1)
    shortened_counts = np.where(lengths[:, 0] > 2, count_columns(columns != lengths - 2), word_counts[:, 0])
    tail_counts = np.where(lengths[:, 0] > 1, prefix_counts, word_counts[:, 1])
    max_products = np.zeros(len(trie_rows))
    for split in range(1, int(lengths.max())):
        products = count_columns(columns < split).astype(np.float64) * count_columns(columns >= split, split)
        max_products = np.maximum(max_products, products)
    return PartCounts(
        without_first=np.where(is_verbal, tail_counts, count_columns(columns >= 1, 1)),
        without_last=np.where(is_verbal, shortened_counts, prefix_counts),
        max_product=np.where(is_verbal, tail_counts.astype(np.float64) * word_counts[:, 0], max_products),
    )
