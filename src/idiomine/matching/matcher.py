"""The `Matcher`, which searches raw or tokenized text for the entries of a table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from idiomine.errors import IdiomineError
from idiomine.io.streams import MAX_LINE_BYTES
from idiomine.matching.classifier_protocol import NO_ENTRY, CandidateScorer, Classifier, ScorerInput
from idiomine.matching.form_cache import MAX_CACHED_FORMS, EncodedText, FormCache
from idiomine.matching.labels import Labeler
from idiomine.matching.match_rows import LITERAL_LINK, PROBABILITY_SCALE, SearchResult, list_fixed_tokens
from idiomine.matching.offsets import get_character_offsets
from idiomine.matching.overlaps import select_matches
from idiomine.matching.results import Match, WordMatch
from idiomine.matching.scoring import (
    SELECTED_COLUMN,
    MatchFilter,
    RowFilter,
    convert_candidates,
    convert_unscored_matches,
)
from idiomine.matching.searches import ScoredRows, build_searches
from idiomine.matching.sentences import JoinedSentences
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.model import ADJACENT, ENTRY, FIRST, LINK, STOP, TaggedTokens
from idiomine.patterns.search import find_matches
from idiomine.runtime.array_types import AnyArray, BoolArray, Int32Array, UInt8Array
from idiomine.runtime.jit import is_interpreting
from idiomine.text.characters import APOSTROPHES, normalize_unicode
from idiomine.text.clitics import remove_suffix
from idiomine.text.normalizer import WordNormalizer
from idiomine.text.tokenizer import Tokens
lazy from idiomine.pos.tagger import PosTagger, load_tagger

_MAX_TEXT_BYTES = 2 * MAX_LINE_BYTES
_APOSTROPHE_BYTES = [apostrophe.encode() for apostrophe in APOSTROPHES]


class Matcher:
    """Finds the entries of a table, in whatever order its rows are. Threads may share one.

    Polars deadlocks in a forked process. Once `labeler.entry_labels` is cached, neither searching nor unpickling
    calls Polars.

    Args:
        table: The columns expression and compositionality, and optionally pattern, variants and category. With a
            classifier, the columns that it reads too, and optionally SELECTED_COLUMN, false for unreported entries.
        normalizer: The word normalization of the rows without a pattern.
        lang: The language of patterns and notation. None selects that of `normalizer`.
        tagger: Replaces the shipped part-of-speech tagger.
        classifier: Gives each match a probability.
        has_open_patterns: Whether `classifier` also proposes expressions that `table` lacks.
        match_filter: Selects among the candidates of `classifier`.
    """

    def __init__(
        self,
        table: pl.DataFrame,
        normalizer: WordNormalizer,
        *,
        lang: str | None = None,
        tagger: PosTagger | None = None,
        classifier: Classifier | None = None,
        has_open_patterns: bool = False,
        match_filter: MatchFilter = MatchFilter(),  # noqa: B008 (immutable)
    ) -> None:
        missing_columns = {name: pl.lit(None, pl.String) for name in ("pattern", "category") if name not in table}
        table = table.with_columns(**missing_columns).sort("compositionality", "expression", maintain_order=True)
        table = table.cast({"category": pl.String, "compositionality": pl.Float64})
        self.lang = lang or normalizer.lang
        self._normalizer, self._min_probability = normalizer, match_filter.min_probability
        self._score_ranks = table["compositionality"].rle_id().to_numpy().astype(np.int32)
        self._has_pattern = table["pattern"].is_not_null().to_numpy(writable=True)
        scored_rows: ScoredRows = (
            "none" if classifier is None else "patterns" if match_filter.passes_typed_rows else "all"
        )
        self._searches = build_searches(table, normalizer, self.lang, tagger, scored_rows)
        self.needs_tags = any(search.needs_tags for search in self._searches)
        self._tagger = (tagger or load_tagger(self.lang)) if self.needs_tags else None
        self._form_caches: dict[bool, FormCache] = {}  # by whether kernels are interpreted
        self.labeler = Labeler(table, self.lang, self._tagger)
        self.scorer: CandidateScorer | None = None
        if classifier is not None and self._tagger is not None:
            is_known = pl.col("category").is_in(CATEGORIES)
            entries = table.drop("variants", SELECTED_COLUMN, strict=False).with_columns(
                pl.when(is_known).then("category")
            )
            vocabulary = self._searches[0].word_table.vocabulary
            self.scorer = classifier.create_scorer(entries, vocabulary, has_open_patterns)
            self._row_filter = RowFilter(table, match_filter)

    def search_bytes(self, text: bytes, overlaps: bool = False) -> SearchResult:
        """Search valid UTF-8. No match crosses a line end."""
        encoded_text, tags = self._encode_text(text)
        matches = self._find_entries(encoded_text, tags, is_scored=self.scorer is not None)
        if self.scorer is not None:
            scorer_input = _create_scorer_input(encoded_text, tags, matches)
            candidates = self.scorer.score_candidates(scorer_input, self._min_probability - 1 / PROBABILITY_SCALE)
            matches = convert_candidates(candidates, self._min_probability)
            if not self._searches[-1].is_scored:
                unscored_matches = self._find_entries(encoded_text, tags, is_scored=False)
                matches = np.concatenate((matches, convert_unscored_matches(unscored_matches)))
            matches = _sort_by_first_token(matches)
        matches = select_matches(matches, self._score_ranks, self._has_pattern, len(tags), overlaps)
        if self.scorer is not None:
            matches = self._row_filter.select_rows(matches)
        result = SearchResult(text, encoded_text.tokens, matches, encoded_text.packed_tokens, encoded_text.forms, tags)
        if encoded_text.has_host is not None:
            self._trim_suffixes(result, encoded_text.has_host)
        return result

    def find(self, text: str, overlaps: bool = False) -> list[Match]:
        """Implement `Lexicon.find`."""
        result = self.search_bytes(text.encode(errors="replace"), overlaps)
        if not len(result.matches):
            return []
        starts, ends = (offsets.tolist() for offsets in get_character_offsets(result.text, result.tokens))
        matches = []
        for row, label in zip(result.matches.tolist(), self.labeler.list_labels(result), strict=True):
            first, stop, _, gap_mask = row[:4]
            words = tuple([(starts[token], ends[token]) for token in list_fixed_tokens(first, stop, gap_mask)])
            start, end = starts[first], ends[stop - 1]
            matches.append(Match(label[0], label[1], text[start:end], start, end, words, label[2], label[3]))
        return matches

    def find_in_sentences(
        self, sentences: Sequence[Sequence[str]], no_space_after: Sequence[int] = (), overlaps: bool = False
    ) -> list[list[WordMatch]]:
        """Join the words into text and search that, so that they can come from any tokenizer.

        `no_space_after` has the indices, counted across all sentences, of the words that no space follows.
        """
        joined = JoinedSentences(sentences, no_space_after, self.needs_tags and self.lang == "en")
        result = self.search_bytes(joined.text.encode(errors="replace"), overlaps)
        matches_by_sentence: list[list[WordMatch]] = [[] for _ in sentences]
        if len(result.matches):
            labels, offsets = self.labeler.list_labels(result), get_character_offsets(result.text, result.tokens)
            for row, sentence_index, words in joined.map_matches(result.matches, *offsets):
                expression, score, category, probability = labels[row]
                matches_by_sentence[sentence_index].append(WordMatch(expression, score, words, category, probability))
        return matches_by_sentence

    def encode_bytes(self, text: bytes) -> tuple[ScorerInput, Tokens]:
        """Return what the classifier gets for valid UTF-8, and the byte offsets of its tokens."""
        encoded_text, tags = self._encode_text(text)
        matches = self._find_entries(encoded_text, tags, is_scored=True)
        return _create_scorer_input(encoded_text, tags, matches), encoded_text.tokens

    def _get_form_cache(self) -> FormCache:
        is_interpreted = is_interpreting()
        if (cache := self._form_caches.get(is_interpreted)) is None or len(cache) > MAX_CACHED_FORMS:
            cache = self._form_caches[is_interpreted] = FormCache(
                self._encode_forms, self._normalizer.lang, is_interpreted
            )
        return cache

    def _encode_forms(self, forms: list[str]) -> list[AnyArray]:
        """Return the form table of each search, the tagger's features, and the classifier's."""
        readings = [] if self._tagger is None else self._tagger.read_forms(forms)
        arrays: list[AnyArray] = [search.word_table.encode_forms(forms, readings) for search in self._searches]
        if self._tagger is not None:
            arrays.append(self._tagger.encode_forms(forms))
        if self.scorer is not None:
            arrays.append(self.scorer.encode_forms(forms, readings))
        return arrays

    def _encode_text(self, text: bytes) -> tuple[EncodedText, UInt8Array]:
        if len(text) > _MAX_TEXT_BYTES:
            raise IdiomineError(f"the text has over {_MAX_TEXT_BYTES >> 20} MB. Search it in smaller chunks.")
        encoded_text = self._get_form_cache().encode_text(text)
        if self._tagger is None:
            return encoded_text, np.zeros(len(encoded_text.packed_tokens), np.uint8)
        form_features = encoded_text.form_arrays[len(self._searches)]
        return encoded_text, self._tagger.tag_tokens(encoded_text.packed_tokens, form_features)

    def _find_entries(self, encoded_text: EncodedText, tags: UInt8Array, is_scored: bool) -> Int32Array:
        """Return the matches of the searches that are scored, or of the others, sorted by FIRST."""
        parts = []
        for search, form_table in zip(self._searches, encoded_text.form_arrays, strict=False):
            if search.is_scored == is_scored:
                is_untagged = self.needs_tags and not search.needs_tags
                text = TaggedTokens(
                    encoded_text.packed_tokens, np.zeros_like(tags) if is_untagged else tags, form_table
                )
                parts.append(find_matches(search.pattern_index, text, is_scored and search.needs_tags))
        if len(parts) == 1:
            return parts[0]
        if not self._searches[-1].needs_tags and self._searches[-1].is_scored == is_scored:
            parts[-1][:, LINK] = LITERAL_LINK
        matches = _sort_by_first_token(np.concatenate(parts))
        if is_scored:  # the classifier expects distinct matches, with the links of `patterns.model`
            matches = select_matches(matches, self._score_ranks, self._has_pattern, len(tags), overlaps=True)
            matches[matches[:, LINK] == LITERAL_LINK, LINK] = ADJACENT
        return matches

    def _trim_suffixes(self, result: SearchResult, has_host: BoolArray) -> None:
        """End the last token of each match before a suffix that its entry lacks: *red tape* in *red tape's*."""
        text, (starts, ends, _), matches = result[:3]
        for match in has_host.take(matches[:, STOP] - 1).nonzero()[0].tolist():
            last, entry = int(matches[match, STOP]) - 1, int(matches[match, ENTRY])
            last_word = "" if entry == NO_ENTRY else self.labeler.get_expression(entry).rpartition(" ")[2]
            last_word = normalize_unicode(last_word).rstrip(".!?\"'”")
            if remove_suffix(last_word, self._normalizer.lang) == last_word:
                form = text[starts[last] : ends[last]]
                if (host_length := max(map(form.rfind, _APOSTROPHE_BYTES))) > 0:
                    ends[last] = starts[last] + host_length

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_form_caches": {}}


def _create_scorer_input(encoded_text: EncodedText, tags: UInt8Array, matches: Int32Array) -> ScorerInput:
    text = TaggedTokens(encoded_text.packed_tokens, tags, encoded_text.form_arrays[0])
    return ScorerInput(text, encoded_text.form_arrays[-1], matches)


def _sort_by_first_token(matches: Int32Array) -> Int32Array:
    return matches.take(matches[:, FIRST].argsort(kind="stable"), 0) if len(matches) > 1 else matches
