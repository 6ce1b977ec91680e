"""Annotated text in the form that the classifier reads, and the labels of its candidates."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, cast

import numpy as np
import polars as pl

from idiomine.boosting.ensemble import TreeEnsemble
from idiomine.identification.annotated_text import AnnotatedExpression, AnnotatedText
from idiomine.identification.candidate_table import FROM_NAME, ORIGINS
from idiomine.identification.classifier import OccurrenceClassifier
from idiomine.identification.entry_table import (
    IN_IDIOM_LIST,
    IN_WORDNET,
    IS_FROM_ANNOTATIONS,
    SOURCES,
    UNITHOOD,
    UNKNOWN,
)
from idiomine.identification.parameters import create_untrained_parameters
from idiomine.identification.proposer import propose_candidates
from idiomine.identification.scorer import Scorer
from idiomine.identification.seen_expressions import SeenExpressions, SeenOccurrence, build_seen_expressions
from idiomine.identification.token_table import LEMMA, TAG, build_token_table
from idiomine.identification.tree_features import COMPLETE, IDIOMS, PARTIAL
from idiomine.identification.word_vectors import WordVectors
from idiomine.matching.match_rows import list_fixed_tokens
from idiomine.matching.matcher import Matcher
from idiomine.patterns.categories import CATEGORIES, DEFAULT_CATEGORIES
from idiomine.patterns.classification import classify_pattern
from idiomine.patterns.model import ENTRY, FIRST, GAP_MASK, MAX_GAPPED_SPAN, STOP, Element
from idiomine.pos.tagger import PosTagger
from idiomine.runtime.array_types import BoolArray, Float64Array, Int8Array, Int32Array
from idiomine.text.normalizer import WordNormalizer

FOLD_COUNT = 5
UNLABELED, NEGATIVE, POSITIVE, IDIOM_PART = -1, 0, 1, 2  # an IDIOM_PART has only some words of a figurative idiom

_MIN_CATEGORY_SHARE = 0.005  # of the expressions, for a category to count as annotated
_MIN_IDIOM_COVERAGE = 0.6  # the share of an idiom's marked tokens that a match must span
_MINED_UNITHOOD_QUANTILE = 0.1
_IDIOM_WEIGHT = 0.14  # an IDIOMS corpus has many more examples than a COMPLETE one
_IDIOM_PART_WEIGHT = 0.03
_LITERAL_WEIGHT, _MIN_LITERAL_WEIGHT = 2.1, 1.2  # relative to a figurative use
_BALANCING_EXPONENT = 0.8  # 1 would give each idiom the same share of literal weight


class _Occurrence(NamedTuple):
    tokens: list[int]
    expression: AnnotatedExpression


class TrainingCorpus:
    """The tokens of annotated texts, the inventory's matches in them, and their division into folds."""

    def __init__(
        self,
        texts: Sequence[AnnotatedText],
        lang: str,
        inventory: pl.DataFrame,
        tagger: PosTagger,
        word_vectors: WordVectors,
    ) -> None:
        self.lang, self.word_vectors, self.sentence_count = lang, word_vectors, len(texts)
        no_trees = cast("TreeEnsemble", None)  # the scorer only encodes forms and entries
        classifier = OccurrenceClassifier(lang, 0, create_untrained_parameters(word_vectors), no_trees, no_trees)
        normalizer = WordNormalizer("lemma", lang)
        matcher = Matcher(inventory, normalizer, tagger=tagger, classifier=classifier, has_open_patterns=True)
        scorer = cast("Scorer", matcher.scorer)
        self.entry_table, self._grammar = scorer.entry_table, scorer.grammar
        text = "\n".join(sentence.text for sentence in texts).encode(errors="replace")
        self._input, tokens = matcher.encode_bytes(text)
        self.table = build_token_table(self._input.text.tokens, self._input.text.tags, self._input.form_features)

        continuation_bytes = np.flatnonzero(np.frombuffer(text, np.uint8) & 0xC0 == 0x80)
        starts, ends = (offsets - continuation_bytes.searchsorted(offsets) for offsets in tokens[:2])
        text_starts = np.cumsum([0, *(len(sentence.text) + 1 for sentence in texts)])
        token_texts = text_starts.searchsorted(starts, "right") - 1
        self.annotations = np.array([sentence.annotation for sentence in texts], np.int8)[token_texts]
        self.folds = np.array([sentence.group % FOLD_COUNT for sentence in texts], np.int8)[token_texts]
        self._occurrences: dict[int, list[_Occurrence]] = {COMPLETE: [], PARTIAL: [], IDIOMS: []}
        for sentence, offset in zip(texts, text_starts.tolist(), strict=False):
            for expression in sentence.expressions:
                spans = np.array(expression.spans) + offset
                firsts, stops = ends.searchsorted(spans[:, 0], "right"), starts.searchsorted(spans[:, 1])
                ranges = map(range, firsts, stops, strict=True)
                if indices := sorted({token for token_range in ranges for token in token_range}):
                    self._occurrences[sentence.annotation].append(_Occurrence(indices, expression))
        self._lemma_counts = Counter(self.table[:-1, LEMMA].tolist())
        self._is_relevant = self.annotations != IDIOMS
        self._labels: dict[int, int] = {}
        self._idiom_counts = Counter[tuple[int, int]]()  # by entry and label
        self._literal_entries: dict[int, int] = {}  # by key
        self._figurative_tokens: set[int] = set()
        self._label_expressions()
        self._label_idioms()

    @property
    def annotated_categories(self) -> int:
        """The value of `Parameters.annotated_categories`."""
        occurrences = self._occurrences[COMPLETE]
        counts = Counter(category for _, expression in occurrences for category in expression.categories)
        names = {name for name, count in counts.items() if count >= _MIN_CATEGORY_SHARE * len(occurrences)}
        if len(names) > len(CATEGORIES) - 3:  # the corpus marks every kind of expression, and some are rare
            names.update(DEFAULT_CATEGORIES)
        has_all = names.issuperset(DEFAULT_CATEGORIES)
        return sum(1 << CATEGORIES.index(name) for name in names) | has_all << len(CATEGORIES)

    def build_seen_expressions(self, excluded_fold: int | None = None) -> SeenExpressions:
        """Index the expressions of the completely annotated sentences."""
        occurrences = []
        for tokens, expression in self._occurrences[COMPLETE]:
            if 0 < tokens[-1] - tokens[0] < MAX_GAPPED_SPAN and self.folds[tokens[0]] != excluded_fold:
                category = expression.categories[0]
                if len(expression.categories) > 1:
                    pattern = tuple(Element("", tag) for tag in self.table[tokens, TAG].tolist())
                    pattern_category = classify_pattern(pattern, self.lang)
                    category = pattern_category if pattern_category in expression.categories else category
                longest_gap = max(following - token - 1 for token, following in pairwise(tokens))
                lemmas = tuple(self.table[tokens, LEMMA].tolist())
                occurrences.append(SeenOccurrence(lemmas, CATEGORIES.index(category), longest_gap))
        return build_seen_expressions(occurrences, self._lemma_counts)

    def propose_candidates(self, seen: SeenExpressions, fold: int | None = None) -> Int32Array:
        """Return the candidates of `fold`, or of all folds. Those in IDIOMS sentences touch the idiom.

        The inventory may have entries from these very annotations. Such an entry is hidden from the only fold that
        marks it, except with the probability that other annotations have it too. That is estimated as the share of such
        entries that no fold marks.
        """
        matches = self._input.matches
        if fold is not None:
            is_derived = self._find_derived_entries()
            positives = matches[self._get_key_labels(matches) == POSITIVE]
            is_hidden = is_derived & np.isin(np.arange(len(is_derived)), positives[:, ENTRY])
            is_hidden &= np.random.default_rng(0).random(len(is_hidden)) * is_derived.sum() < is_hidden.sum()
            is_hidden[positives[self.folds[positives[:, FIRST]] != fold, ENTRY]] = False
            matches = matches[~is_hidden[matches[:, ENTRY]]]
        return self._propose_with_matches(matches, seen, fold)

    def propose_neutral_candidates(self) -> Int32Array:
        """Return the candidates of a language without training data."""
        matches = self._input.matches[~self._find_derived_entries()[self._input.matches[:, ENTRY]]]
        return self._propose_with_matches(matches, build_seen_expressions([], {}), None)

    def get_weights(self, candidates: Int32Array, labels: Int8Array) -> Float64Array:
        """Return the weight of each candidate in the trees' loss.

        The rarer an idiom's literal uses are, the more each counts. The trees would otherwise accept such an idiom in
        any context.
        """
        weights = np.where(self.annotations[candidates[:, FIRST]] == IDIOMS, _IDIOM_WEIGHT, 1.0)
        weights[labels == IDIOM_PART] = _IDIOM_PART_WEIGHT
        for row, key in enumerate(_list_keys(candidates)):
            if (entry := self._literal_entries.get(key)) is not None:
                odds = (self._idiom_counts[entry, POSITIVE] + 1) / (self._idiom_counts[entry, NEGATIVE] + 1)
                weights[row] *= max(_LITERAL_WEIGHT * odds**_BALANCING_EXPONENT, _MIN_LITERAL_WEIGHT)
        return weights

    def get_labels(self, candidates: Int32Array) -> Int8Array:
        labels, annotations = self._get_key_labels(candidates), self.annotations[candidates[:, FIRST]]
        is_markable = (self.entry_table[candidates[:, ENTRY], SOURCES] & IN_WORDNET != 0) & (
            candidates[:, GAP_MASK] == 0
        )
        is_markable |= candidates[:, ORIGINS] & FROM_NAME != 0
        labels[(annotations == PARTIAL) & ~is_markable] = UNLABELED
        labels[(labels == UNLABELED) & ((annotations == COMPLETE) | (annotations == PARTIAL) & is_markable)] = NEGATIVE
        for row in np.flatnonzero((labels == UNLABELED) & (annotations == IDIOMS)).tolist():
            first, stop, _, gap_mask = candidates[row, :4].tolist()
            if self._figurative_tokens.issuperset(list_fixed_tokens(first, stop, gap_mask)):
                labels[row] = IDIOM_PART
        return labels

    def _propose_with_matches(self, matches: Int32Array, seen: SeenExpressions, fold: int | None) -> Int32Array:
        scorer_input = self._input._replace(matches=matches)
        candidates = propose_candidates(scorer_input, self.table, self.entry_table, self._grammar, seen)
        is_selected: BoolArray = self._is_relevant[candidates[:, FIRST]] | self._is_relevant[candidates[:, STOP] - 1]
        if fold is not None:
            is_selected &= self.folds[candidates[:, FIRST]] == fold
        return candidates[is_selected]

    def _find_derived_entries(self) -> BoolArray:
        """Return whether annotated text is the only reason for each entry: no dictionary has it, nor was it mined."""
        is_from_annotations, unithood = self.entry_table[:, IS_FROM_ANNOTATIONS] == 1, self.entry_table[:, UNITHOOD]
        mined_unithood = unithood[(self.entry_table[:, SOURCES] == 0) & ~is_from_annotations & (unithood != UNKNOWN)]
        min_unithood = np.quantile(mined_unithood, _MINED_UNITHOOD_QUANTILE) if len(mined_unithood) else np.inf
        is_derived: BoolArray = is_from_annotations & (unithood < min_unithood)
        return is_derived

    def _get_key_labels(self, matches: Int32Array) -> Int8Array:
        return np.array([self._labels.get(key, UNLABELED) for key in _list_keys(matches)], np.int8)

    def _label_expressions(self) -> None:
        for tokens, _ in self._occurrences[COMPLETE] + self._occurrences[PARTIAL]:
            first, stop = tokens[0], tokens[-1] + 1
            if stop - first <= MAX_GAPPED_SPAN:
                gap_mask = (1 << stop - first) - 1 - sum(1 << token - first for token in tokens)
                self._labels[_compute_key(first, stop, gap_mask)] = POSITIVE

    def _label_idioms(self) -> None:
        """Label the match of an idiom list's entry that agrees best with each marked span, which may be inexact."""
        matches = self._input.matches
        matches = matches[self.entry_table[matches[:, ENTRY], SOURCES] & IN_IDIOM_LIST != 0]
        match_firsts = np.ascontiguousarray(matches[:, FIRST], np.int64)
        for tokens, expression in self._occurrences[IDIOMS]:
            start_row, stop_row = match_firsts.searchsorted([tokens[0] - 2, tokens[-1]])
            ranked_matches = []
            for first, stop, entry, gap_mask, _ in matches[start_row:stop_row].tolist():
                fixed_tokens = set(list_fixed_tokens(first, stop, gap_mask))
                shared_count = len(fixed_tokens.intersection(tokens))
                coverage = (min(stop, tokens[-1] + 1) - max(first, tokens[0])) / len(tokens)
                if shared_count > 1 and coverage >= _MIN_IDIOM_COVERAGE:
                    ranked_matches.append((3 * shared_count - len(fixed_tokens), first, stop, gap_mask, entry))
            if not ranked_matches:
                continue
            _, first, stop, gap_mask, entry = max(ranked_matches)
            key, label = _compute_key(first, stop, gap_mask), NEGATIVE if expression.is_literal else POSITIVE
            self._labels[key] = label
            self._idiom_counts[entry, label] += 1
            self._is_relevant[first:stop] = True
            if expression.is_literal:
                self._literal_entries[key] = entry
            else:
                self._figurative_tokens.update(list_fixed_tokens(first, stop, gap_mask))


def _list_keys(matches: Int32Array) -> list[int]:
    return [_compute_key(*row) for row in matches[:, [FIRST, STOP, GAP_MASK]].tolist()]


def _compute_key(first: int, stop: int, gap_mask: int) -> int:
    """Return a number that identifies a set of tokens."""
    return first << 64 | stop << 32 | gap_mask
