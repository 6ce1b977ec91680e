"""Search for the occurrences of phrases in a corpus. `patterns.search` defines what an occurrence is."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import NamedTuple

import numpy as np

from idiomine.corpus.encoded import Corpus
from idiomine.corpus.tagged import TaggedCorpus, create_grammar
from idiomine.corpus.word_types import SKIPPED, WordTypes
from idiomine.counting.phrases import Phrases
from idiomine.patterns import model
from idiomine.patterns.grammar import ORDINAL_NUMBER, Grammar
from idiomine.patterns.index import PatternIndex, build_pattern_index
from idiomine.patterns.model import ENTRY, FIRST, FORM_TABLE_WIDTH, GAP_MASK, LINK, NO_WORD, STOP, TaggedTokens
from idiomine.patterns.search import find_matches
from idiomine.pos.tags import TAG_COUNT
from idiomine.runtime.array_types import BoolArray, Int32Array, Int64Array, IntegerArray, UInt32Array
from idiomine.runtime.jit import kernel
from idiomine.runtime.parallel import get_cpu_count
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PARAGRAPH, SENTENCE

_SCAN_BATCH_SIZE = 8  # tokens
_MAX_PREFILTERED_SHARE = 0.01  # of the tokens; with more frequent words, selecting their sentences does not pay


class Occurrences(NamedTuple):
    """Parallel arrays, sorted by phrase and then by position."""

    phrases: Int32Array  # phrase indices
    starts: Int32Array  # token positions
    spans: Int32Array  # lengths in tokens, including any gaps
    gap_masks: Int32Array  # as in `patterns.model`
    links: Int32Array


class CorpusSearcher:
    """Searches a tagged corpus, or without one the word sequences of `words`, as the paper's method counts them."""

    def __init__(self, words: WordTypes, tagged: TaggedCorpus | None) -> None:
        self.words, self.tagged = words, tagged

    def build_index(self, phrases: Phrases) -> PatternIndex:
        grammar = self.tagged.grammar if self.tagged else create_grammar(self.words)
        return build_pattern_index(phrases.convert_to_arrays(), len(self.words.counts), grammar)

    def find_by_shard(self, phrases: Phrases) -> list[Occurrences]:
        """Return each shard's occurrences of `phrases`, which must be encoded."""
        return map_shards(self.words.corpus, self.create_search(phrases))

    def count_occurrences(self, phrases: Phrases) -> Int64Array:
        """Each shard's occurrences are discarded once counted."""
        counts, indices = np.zeros(len(phrases.tags), np.int64), np.flatnonzero(phrases.is_encoded)
        if len(indices):
            search_shard = self.create_search(phrases.take(indices))
            with ThreadPoolExecutor(get_cpu_count()) as pool:
                for occurrences in pool.map(search_shard, self.words.corpus.shard_indices, buffersize=get_cpu_count()):
                    counts[indices] += np.bincount(occurrences.phrases, minlength=len(indices))
        return counts

    @cached_property
    def _form_table(self) -> Int32Array:
        if self.tagged:
            return self.tagged.form_table
        form_table = np.full((len(self.words.form_to_word), FORM_TABLE_WIDTH), NO_WORD, np.int32)
        form_table[:, model.WORD] = self.words.form_to_word.clip(NO_WORD)
        return form_table

    def create_search(self, phrases: Phrases) -> Callable[[int], Occurrences]:
        """Return a thread-safe function from a shard index to its occurrences of `phrases`, which must be encoded."""
        index, is_trigger = self.build_index(phrases), self._select_trigger_forms(phrases)
        is_joining = None if is_trigger is None else self._select_joining_forms(phrases, index.grammar)

        def search_shard(shard: int) -> Occurrences:
            tokens, positions = self.words.corpus.load_tokens(shard), None
            tags = self.tagged.load_tags(shard) if self.tagged else np.zeros(len(tokens), np.uint8)
            if is_trigger is not None:
                tokens, positions = _select_sentences(tokens, is_trigger, is_joining)
            if not self.tagged:
                tokens, word_positions = _drop_punctuation(tokens, self.words.form_to_word)
                positions = word_positions if positions is None else positions[word_positions]
            text = TaggedTokens(tokens, tags if positions is None else tags[positions], self._form_table)
            occurrences = find_occurrences(index, text, len(phrases.tags))
            if positions is None:
                return occurrences
            starts, last_positions = (
                positions[occurrences.starts],
                positions[occurrences.starts + occurrences.spans - 1],
            )
            return occurrences._replace(starts=starts, spans=last_positions + 1 - starts)

        return search_shard

    def _select_trigger_forms(self, phrases: Phrases) -> BoolArray | None:
        """Return a mask of surface forms that covers a word of each phrase, or None if those words are frequent."""
        counts = self.words.counts[phrases.words]
        if self.tagged:
            counts = np.maximum(counts, self.tagged.verb_counts[phrases.words])
        # A slot has no word, and the count of a pronoun or of punctuation is stored as 0.
        is_counted = (phrases.words >= 0) & (counts > 0)
        if self.tagged:  # *a* and *an* match each other in a verbal pattern
            articles = (self.tagged.grammar.article_id, self.tagged.grammar.article_variant_id)
            is_counted &= ~np.isin(phrases.words, articles)
        if not is_counted.any(axis=1).all():
            return None
        # Phrases that share a word share its cost, so those of one headword need few triggers besides it.
        _, inverse_indices, phrase_counts = np.unique(phrases.words, return_inverse=True, return_counts=True)
        costs = np.where(is_counted, counts / phrase_counts[inverse_indices], np.inf)
        selection = (np.arange(len(costs)), costs.argmin(axis=1))
        trigger_words, first_indices = np.unique(phrases.words[selection], return_index=True)
        if counts[selection][first_indices].sum() > _MAX_PREFILTERED_SHARE * self.words.token_count:
            return None
        return self._select_forms_of(trigger_words)

    def _select_joining_forms(self, phrases: Phrases, grammar: Grammar) -> BoolArray:
        """Return a mask of the surface forms after which a search may cross a sentence boundary."""
        fixed_words = phrases.words[phrases.words >= 0]
        ordinals = np.flatnonzero(grammar.word_classes & ORDINAL_NUMBER >> TAG_COUNT)
        return self._select_forms_of(np.append(fixed_words[self.words.counts[fixed_words] == 0], ordinals))

    def _select_forms_of(self, word_ids: IntegerArray) -> BoolArray:
        if not len(word_ids):
            return np.zeros(len(self._form_table), bool)
        is_selected_word = np.zeros(len(self.words.counts) + 1, bool)  # NO_WORD indexes the last element
        is_selected_word[word_ids] = True
        return _select_forms(self._form_table, is_selected_word)


def find_occurrences(index: PatternIndex, text: TaggedTokens, phrase_count: int) -> Occurrences:
    return Occurrences(*_group_by_entry(find_matches(index, text), phrase_count))


def map_shards[Result](corpus: Corpus, function: Callable[[int], Result]) -> list[Result]:
    """Call `function` with each shard index, on all CPUs."""
    with ThreadPoolExecutor(get_cpu_count()) as pool:
        return list(pool.map(function, corpus.shard_indices))


@kernel()
def _group_by_entry(matches: Int32Array, entry_count: int) -> Int32Array:
    """Return the fields of `Occurrences` as (5, matches), by a stable counting sort."""
    offsets = np.zeros(entry_count + 1, np.int32)
    for match in range(len(matches)):
        offsets[matches[match, ENTRY] + 1] += 1
    for entry in range(entry_count):
        offsets[entry + 1] += offsets[entry]
    order = np.empty(len(matches), np.int32)
    for match in range(len(matches)):
        order[offsets[matches[match, ENTRY]]] = match
        offsets[matches[match, ENTRY]] += 1
    fields = np.empty((5, len(matches)), np.int32)
    for row, match_index in enumerate(order):
        fields[0, row], fields[1, row] = matches[match_index, ENTRY], matches[match_index, FIRST]
        fields[2, row] = matches[match_index, STOP] - matches[match_index, FIRST]
        fields[3, row], fields[4, row] = matches[match_index, GAP_MASK], matches[match_index, LINK]
    return fields


@kernel()
def _select_forms(form_table: Int32Array, is_selected_word: BoolArray) -> BoolArray:
    is_selected = np.zeros(len(form_table), np.bool_)
    for form in range(len(form_table)):
        for column in range(FORM_TABLE_WIDTH):
            is_selected[form] |= is_selected_word[form_table[form, column]]
    return is_selected


@kernel()
def _select_sentences(
    tokens: UInt32Array, is_trigger: BoolArray, is_joining: BoolArray
) -> tuple[UInt32Array, Int32Array]:
    """Return the tokens of the sentences that have a trigger form, each as a paragraph, and their positions."""
    selected_tokens, positions = np.empty(len(tokens), np.uint32), np.empty(len(tokens), np.int32)
    size, position = 0, 0
    while True:
        position = _find_trigger(tokens, is_trigger, position)
        if position == len(tokens):
            return selected_tokens[:size], positions[:size]
        while position > 0 and not _is_barrier(tokens, is_joining, position):
            position -= 1
        selected_tokens[size], positions[size] = tokens[position] | PARAGRAPH, position
        size, position = size + 1, position + 1
        while position < len(tokens) and not _is_barrier(tokens, is_joining, position):
            selected_tokens[size], positions[size] = tokens[position], position
            size, position = size + 1, position + 1


@kernel(inline="llvm")
def _find_trigger(tokens: UInt32Array, is_trigger: BoolArray, position: int) -> int:
    """Return the next position of a trigger form, or `len(tokens)`. One branch for each batch halves the time."""
    while position + _SCAN_BATCH_SIZE <= len(tokens):
        has_trigger = False
        for offset in range(_SCAN_BATCH_SIZE):
            has_trigger |= is_trigger[np.uint64(tokens[np.uint64(position + offset)] >> ID_SHIFT)]
        if has_trigger:
            break
        position += _SCAN_BATCH_SIZE
    while position < len(tokens) and not is_trigger[tokens[position] >> ID_SHIFT]:
        position += 1
    return position


@kernel(inline="llvm")
def _is_barrier(tokens: UInt32Array, is_joining: BoolArray, position: int) -> bool:
    """Whether no search crosses the boundary before `position`, as one may in *et al. said* and *am 24. Mai*."""
    boundary = tokens[position] & BOUNDARY_MASK
    if boundary != SENTENCE:
        return bool(boundary)
    return not (is_joining[tokens[position - 1] >> ID_SHIFT] or is_joining[tokens[position - 2] >> ID_SHIFT])


@kernel()
def _drop_punctuation(tokens: UInt32Array, form_to_word: Int32Array) -> tuple[UInt32Array, Int32Array]:
    """Return the tokens that are not SKIPPED, with each sentence as a paragraph, and their positions."""
    kept_tokens, positions = np.empty(len(tokens), np.uint32), np.empty(len(tokens), np.int32)
    size, starts_sentence = 0, False
    for position, token in enumerate(tokens):
        starts_sentence |= token & BOUNDARY_MASK >= SENTENCE
        if form_to_word[token >> ID_SHIFT] != SKIPPED:
            kept_tokens[size], positions[size] = token >> ID_SHIFT << ID_SHIFT | starts_sentence * PARAGRAPH, position
            size, starts_sentence = size + 1, False
    return kept_tokens[:size], positions[:size]
