"""Phrases as rows of word ids: patterns in a corpus's vocabulary, and the encoding of typed word sequences."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from idiomine.corpus.word_types import BREAK, SKIPPED, WordTypes, WordTypeSettings, find_indices
from idiomine.errors import IdiomineError
from idiomine.patterns.model import ELEMENT_TAG_NAMES, FIRST_SLOT, NO_WORD, PatternArrays
from idiomine.pos.tags import VERB, X
from idiomine.runtime.array_types import BoolArray, Int32Array, Int64Array, IntegerArray, UInt8Array
from idiomine.runtime.jit import interpret_kernels
from idiomine.runtime.validation import check_string
from idiomine.text.tokenizer import PUNCTUATION, SYMBOL, WORD, split_tokens

PADDING = len(ELEMENT_TAG_NAMES)  # the tag after a phrase's last element
MAX_PHRASE_WORDS = 30
_MAX_PHRASE_CHARACTERS = 2_000
_MIN_PHRASES_FOR_JIT = 200  # the interpreter tokenizes fewer in less time than it takes to load the compiled tokenizer


class Phrases(NamedTuple):
    """Patterns as two arrays of shape (phrases, elements). A row of only PADDING has a word that the corpus lacks."""

    words: Int32Array  # NO_WORD for a slot and for padding
    tags: UInt8Array

    @property
    def is_verbal(self) -> BoolArray:
        is_verbal: BoolArray = self.tags[:, 0] == VERB
        return is_verbal

    @property
    def is_encoded(self) -> BoolArray:
        is_encoded: BoolArray = self.tags[:, 0] != PADDING
        return is_encoded

    def take(self, indices: IntegerArray | slice) -> Phrases:
        """Select phrases, as `numpy.take` does."""
        return Phrases(np.ascontiguousarray(self.words[indices]), np.ascontiguousarray(self.tags[indices]))

    def select_elements(self, is_selected: BoolArray) -> Phrases:
        """Keep the elements for which the (phrases, elements) mask `is_selected` is True."""
        is_selected = is_selected & (self.tags != PADDING)
        is_filled = np.arange(self.tags.shape[1]) < is_selected.sum(axis=1, keepdims=True)
        words, tags = np.full_like(self.words, NO_WORD), np.full_like(self.tags, PADDING)
        words[is_filled], tags[is_filled] = self.words[is_selected], self.tags[is_selected]
        return Phrases(words, tags)

    def select_fixed_words(self) -> Phrases:
        return self.select_elements(self.tags < FIRST_SLOT)

    def resize(self, width: int) -> Phrases:
        """Pad or truncate to `width` elements."""
        padding = ((0, 0), (0, max(0, width - self.tags.shape[1])))
        return Phrases(
            np.pad(self.words[:, :width], padding, constant_values=NO_WORD),
            np.pad(self.tags[:, :width], padding, constant_values=PADDING),
        )

    def find_distinct(self) -> tuple[Phrases, Int64Array]:
        """Return the distinct encoded phrases, and each phrase's index among them, or their number if it has none."""
        encoded_indices = np.flatnonzero(self.is_encoded)
        rows = np.hstack([self.words, self.tags])[encoded_indices]
        _, first_indices, inverse_indices = np.unique(rows, axis=0, return_index=True, return_inverse=True)
        indices = np.full(len(self.tags), len(first_indices))
        indices[encoded_indices] = inverse_indices
        return self.take(encoded_indices[first_indices]), indices

    def convert_to_arrays(self) -> PatternArrays:
        """Return the patterns, each with its row index as its entry."""
        is_element = self.tags != PADDING
        offsets = np.concatenate([[0], np.cumsum(is_element.sum(axis=1))])
        entries = np.arange(len(self.tags), dtype=np.int32)
        return PatternArrays(offsets, self.words[is_element], self.tags[is_element], entries)

    def format_patterns(self, words: WordTypes) -> pl.Series:
        """Apply `patterns.model.format_pattern` to each phrase."""
        suffixes = [name if tag >= FIRST_SLOT else f"/{name}" for tag, name in enumerate(ELEMENT_TAG_NAMES)]
        tag_texts = pl.Series([*suffixes, None], dtype=pl.String)
        elements = [
            gather_or_null(words.text, word_ids).fill_null("") + tag_texts.gather(tags)
            for word_ids, tags in zip(self.words.T, self.tags.T, strict=True)
        ]
        return pl.select(pattern=pl.concat_str(map(pl.lit, elements), separator=" ", ignore_nulls=True)).to_series()


def gather_or_null(values: pl.Series, indices: IntegerArray) -> pl.Series:
    """Return `values[index]` for each of `indices`, and null for a negative one."""
    index_series = pl.Series(indices)
    return values.gather(index_series.set(index_series < 0, None))


def concatenate_phrases(batches: Sequence[Phrases]) -> Phrases:
    width = max(batch.tags.shape[1] for batch in batches)
    words, tags = zip(*(batch.resize(width) for batch in batches), strict=True)
    return Phrases(np.concatenate(words), np.concatenate(tags))


def encode_pattern_texts(words: WordTypes, patterns: pl.Series) -> Phrases:
    """Parse the text of patterns, and look up their words. A null or empty text gives a row of only PADDING."""
    items = patterns.fill_null("").str.split(" ")
    elements = items.explode().str.extract_groups(r"^(?:(.+)/)?([^/]*)$").struct.unnest()
    is_element = np.arange(max(2, items.list.len().to_numpy().max(initial=0))) < items.list.len().to_numpy()[:, None]
    word_ids, tags = np.full(is_element.shape, NO_WORD, np.int32), np.full(is_element.shape, PADDING, np.uint8)
    word_ids[is_element] = words.find_ids(elements[:, 0].fill_null(""))
    tags[is_element] = elements[:, 1].replace_strict(
        ELEMENT_TAG_NAMES, range(PADDING), default=X, return_dtype=pl.UInt8
    )
    has_unknown_word = ((word_ids == NO_WORD) & (tags < FIRST_SLOT)).any(axis=1, keepdims=True)
    return Phrases(word_ids, tags).select_elements(~has_unknown_word)


def remove_tags(patterns: pl.Series) -> pl.Series:
    """Return for the text of each pattern its words and pronoun slots, and whether it has a verb and a prefix."""
    patterns = patterns.str.replace(r"^(\S+)/VERB( |$)", "$1/verb$2").str.replace("/PREFIX", "/prefix", literal=True)
    return patterns.str.replace_all(r"/[A-Z]+\b| <(?:object|determiner|modifier|word\?)>", "")


def convert_rows(rows: Int32Array) -> Phrases:
    """Return untagged patterns without slots for `rows` of word ids, padded with BREAK."""
    return Phrases(rows, np.where(rows >= 0, X, PADDING).astype(np.uint8))


def check_phrase(phrase: object) -> str:
    text = check_string("phrase", phrase)
    if len(text) > _MAX_PHRASE_CHARACTERS or max(len(part.split()) for part in text.split("|")) > MAX_PHRASE_WORDS:
        raise IdiomineError(
            f"{text[:40]!r}... is too long for a phrase. "
            f"The limit is {MAX_PHRASE_WORDS} words and {_MAX_PHRASE_CHARACTERS:,} characters."
        )
    return text


def encode_ngrams(words: WordTypes, phrases: list[str]) -> Int32Array:
    """Return a row of word ids for each phrase, padded with BREAK. A phrase with an unknown word gets only BREAK."""
    with interpret_kernels(len(phrases) < _MIN_PHRASES_FOR_JIT):
        tokenized_phrases = [_tokenize_phrase(phrase, words.settings) for phrase in phrases]
    lengths = np.array([len(tokens) for tokens in tokenized_phrases], np.int64)
    forms = pl.Series([form for tokens in tokenized_phrases for form in tokens], dtype=pl.String)
    form_ids = find_indices(words.corpus.surface_forms, forms)
    word_ids = np.where(form_ids >= 0, words.form_to_word[form_ids], SKIPPED)
    if len(unknown_indices := np.flatnonzero(word_ids == SKIPPED)):
        unknown_forms = forms.gather(unknown_indices)
        word_ids[unknown_indices] = words.find_ids(
            unknown_forms.str.to_lowercase() if words.settings.lemmas else unknown_forms
        )
    return pad_rows(word_ids, lengths)


def pad_rows(word_ids: IntegerArray, lengths: Int64Array) -> Int32Array:
    """Split `word_ids` into rows of `lengths`, padded with BREAK. A row with a negative id gets only BREAK."""
    rows = np.full((len(lengths), max(2, int(lengths.max(initial=0)))), BREAK, np.int32)
    rows[np.arange(rows.shape[1]) < lengths[:, None]] = word_ids
    rows[(rows >= 0).sum(axis=1) < lengths] = BREAK
    return rows


def _tokenize_phrase(phrase: str, settings: WordTypeSettings) -> list[str]:
    tokens = split_tokens(check_phrase(phrase), settings.version)
    if settings.cross_punctuation:
        return [form for form, kind in tokens if kind != PUNCTUATION]
    # Leading and trailing punctuation, such as quotes or a period, is not part of the phrase.
    word_indices = [index for index, (_, kind) in enumerate(tokens) if kind in (WORD, SYMBOL)]
    return [form for form, _ in tokens[word_indices[0] : word_indices[-1] + 1]] if word_indices else []
