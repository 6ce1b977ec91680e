"""The word types that a method counts: surface forms merged by Unicode normalization, or also by case and lemma.

`corpus.tagged` builds the latter.
"""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, NotRequired, Self, TypedDict

import numpy as np
import polars as pl

from idiomine.corpus.encoded import FORM_COLUMN, Corpus
from idiomine.io.arrays import open_array, read_parquet, save_arrays
from idiomine.runtime.array_types import (
    AnyArray,
    BoolArray,
    Int32Array,
    Int64Array,
    IntegerArray,
    UInt8Array,
    UInt32Array,
)
from idiomine.runtime.jit import kernel
from idiomine.text.characters import LEGACY_RULES_VERSION, RULES_VERSION, normalize_unicode
from idiomine.text.clitics import ELIDED_WORD_PATTERN
from idiomine.text.function_words import WordClass, get_function_words
from idiomine.text.interner import intern_lines
from idiomine.text.normalizer import WordNormalizer
from idiomine.text.tokenizer import BOUNDARY_MASK, ID_SHIFT, PUNCTUATION, SYMBOL, WORD

BREAK = -1  # the id of a boundary that no n-gram crosses
SKIPPED = -2  # the id of punctuation that `cross_punctuation` removes
STOP_WORD_COUNT = 50

# These names are part of the file format.
_SETTINGS_FILE = "pooling.json"
_WORDS_FILE = "words.parquet"
_WORD_COLUMN = "word"
_COUNTS_ARRAY = "counts"
_WORD_CLASSES_ARRAY = "roles"
_FORM_TO_WORD_ARRAY = "of_spelling"
_CANONICAL_FORMS_ARRAY = "lookalikes"
_IS_CAPITALIZED_ARRAY = "capitalised"


class StoredWordTypeSettings(TypedDict):
    """These keys are part of the file format: they are written to the settings file and hashed into a step's name."""

    lang: str | None
    lemmas: bool
    cross_punctuation: bool
    version: NotRequired[int]  # absent in format 1


@dataclass(frozen=True)
class WordTypeSettings:
    lang: str | None = None
    lemmas: bool = False  # normalize case and inflection, and tag parts of speech
    cross_punctuation: bool = False  # remove punctuation and count symbols, as Roberts & Egg (2018) do
    version: int = RULES_VERSION

    def fold_series(self, words: pl.Series) -> pl.Series:
        """Return the value in `WordTypes.keys` for each word."""
        return WordNormalizer("case" if self.lemmas else "form", self.lang).fold_series(words)

    @classmethod
    def from_dict(cls, stored: StoredWordTypeSettings) -> Self:
        return cls(
            stored["lang"], stored["lemmas"], stored["cross_punctuation"], stored.get("version", LEGACY_RULES_VERSION)
        )

    def to_dict(self) -> StoredWordTypeSettings:
        return {
            "lang": self.lang,
            "lemmas": self.lemmas,
            "cross_punctuation": self.cross_punctuation,
            "version": self.version,
        }


@dataclass(frozen=True)
class WordTypes:
    """The word types of a corpus. Word ids are in order of descending frequency."""

    corpus: Corpus
    directory: Path

    def __reduce__(self) -> tuple[type[WordTypes], tuple[Corpus, Path]]:
        return WordTypes, (self.corpus, self.directory)

    @cached_property
    def settings(self) -> WordTypeSettings:
        return WordTypeSettings.from_dict(json.loads((self.directory / _SETTINGS_FILE).read_text()))

    @cached_property
    def text(self) -> pl.Series:
        """The normalized form of each word."""
        return read_parquet(self.directory / _WORDS_FILE)[_WORD_COLUMN]

    @cached_property
    def keys(self) -> pl.Series:
        """The string by which each word is looked up. It differs from `text` in spellings such as ß."""
        return self.settings.fold_series(self.text)

    @cached_property
    def is_elided(self) -> BoolArray:
        """Whether each word is elided, as l' is."""
        return self.text.str.contains(ELIDED_WORD_PATTERN).to_numpy()

    @cached_property
    def counts(self) -> Int64Array:
        return open_array(self.directory, _COUNTS_ARRAY)

    @cached_property
    def word_classes(self) -> UInt8Array:
        """The `WordClass` of each word."""
        return open_array(self.directory, _WORD_CLASSES_ARRAY)

    @cached_property
    def form_to_word(self) -> Int32Array:
        """The word id of each surface form, or BREAK or SKIPPED."""
        return open_array(self.directory, _FORM_TO_WORD_ARRAY)

    @property
    def canonical_forms(self) -> Int32Array:
        """For each surface form, the id of the most frequent form that is equal after Unicode normalization."""
        return open_array(self.directory, _CANONICAL_FORMS_ARRAY)

    @property
    def is_capitalized(self) -> BoolArray:
        """Whether each surface form starts with an uppercase letter."""
        return open_array(self.directory, _IS_CAPITALIZED_ARRAY)

    @cached_property
    def token_count(self) -> int:
        """The number of word tokens in the corpus."""
        return int(self.counts.sum())

    def count_frequent_words(self, min_count: int) -> int:
        """Return the number of words that occur at least `min_count` times. Their ids are those below the result."""
        return int(np.count_nonzero(self.counts >= min_count))

    def load_sequence(self, shard: int) -> Int32Array:
        """Return the shard's word ids, with one BREAK at each end, between sentences and for each run of non-words."""
        tokens = self.corpus.load_tokens(shard)
        return _build_sequence(tokens, self.form_to_word, np.empty(2 * len(tokens) + 3, np.int32))

    def find_ids(self, words: pl.Series) -> Int32Array:
        """Return the id of each of `words`, or BREAK."""
        return find_indices(self.keys, self.settings.fold_series(words))

    def format_phrases(self, ids: IntegerArray) -> pl.Series:
        """Return the text of each row of word ids. Short rows are padded with BREAK."""
        return join_rows(self.text, ids)


def find_indices(vocabulary: pl.Series, queries: pl.Series) -> Int32Array:
    """Return the index of each query in `vocabulary`, or BREAK."""
    indices = vocabulary.is_in(queries.implode()).arg_true()
    query_indices = queries.replace_strict(vocabulary.gather(indices), indices, default=BREAK, return_dtype=pl.Int32)
    return query_indices.to_numpy().copy()


def join_rows(texts: pl.Series, ids: IntegerArray) -> pl.Series:
    """Join `texts[id]` along each row of `ids` with spaces, omitting negative ids. No space follows an elided word."""
    indices = pl.DataFrame(ids, orient="row").select(pl.when(pl.all() >= 0).then(pl.all()).name.keep())
    phrases = pl.concat_str(map(pl.lit(texts).gather, map(pl.col, indices.columns)), separator=" ", ignore_nulls=True)
    return indices.select(phrases.str.replace_all("' ", "'", literal=True)).to_series()


def normalize_forms(forms: pl.Series) -> pl.Series:
    """Apply `normalize_unicode` to each of `forms`."""
    non_ascii_indices = (forms.str.len_bytes() != forms.str.len_chars()).arg_true()
    normalized_forms = pl.Series(map(normalize_unicode, forms.gather(non_ascii_indices).to_list()), dtype=pl.String)
    return forms.clone().scatter(non_ascii_indices, normalized_forms) if len(non_ascii_indices) else forms


def build_word_types(directory: Path, corpus: Corpus, settings: WordTypeSettings) -> None:
    """Write the files that `WordTypes` reads, with a word for each Unicode-normalized form."""
    vocabulary = corpus.load_vocabulary()
    kinds, forms = vocabulary["kind"].to_numpy(), normalize_forms(vocabulary[FORM_COLUMN])
    is_counted = kinds <= (SYMBOL if settings.cross_punctuation else WORD)
    ranking = rank_words(forms.filter(is_counted), vocabulary["count"].to_numpy()[is_counted], settings)
    form_to_word = np.full(vocabulary.height, BREAK, np.int32)
    if settings.cross_punctuation:
        form_to_word[kinds == PUNCTUATION] = SKIPPED
    form_to_word[is_counted] = ranking.ids
    save_word_types(directory, ranking, form_to_word, settings)
    save_form_properties(directory, vocabulary[FORM_COLUMN], forms)


class WordRanking(NamedTuple):
    ids: Int32Array  # of each item that was ranked
    words: pl.Series  # by id
    counts: Int64Array  # by id, descending


def rank_words(words: pl.Series, counts: Int64Array, settings: WordTypeSettings) -> WordRanking:
    """Merge the `words` that have the same key, and sum their `counts`. The first spelling represents each."""
    keys = settings.fold_series(words)
    key_ids, _ = intern_lines(np.frombuffer((keys.str.join("\n").item() + "\n").encode(), np.uint8))
    totals = np.bincount(key_ids, counts).astype(np.int64)
    order = np.argsort(-totals, kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    first_indices = np.flatnonzero(np.diff(np.maximum.accumulate(key_ids), prepend=-1))  # ids ascend by first use
    return WordRanking(ranks[key_ids], words.gather(first_indices[order]), totals[order])


def save_word_types(
    directory: Path, ranking: WordRanking, form_to_word: Int32Array, settings: WordTypeSettings
) -> None:
    arrays: dict[str, AnyArray] = {
        _FORM_TO_WORD_ARRAY: form_to_word,
        _COUNTS_ARRAY: ranking.counts,
        _WORD_CLASSES_ARRAY: _classify_words(ranking.words, settings.lang),
    }
    save_arrays(directory, **arrays)
    ranking.words.to_frame(_WORD_COLUMN).write_parquet(directory / _WORDS_FILE, compression="lz4", statistics=False)
    (directory / _SETTINGS_FILE).write_text(json.dumps(settings.to_dict()))


def save_form_properties(directory: Path, forms: pl.Series, normalized_forms: pl.Series) -> None:
    """Write `WordTypes.canonical_forms` and `WordTypes.is_capitalized`."""
    arrays: dict[str, AnyArray] = {
        _CANONICAL_FORMS_ARRAY: _find_canonical_forms(forms, normalized_forms),
        _IS_CAPITALIZED_ARRAY: normalized_forms.str.contains(r"^[\p{Lu}\p{Lt}]").to_numpy(),
    }
    save_arrays(directory, **arrays)


def _find_canonical_forms(forms: pl.Series, normalized_forms: pl.Series) -> Int32Array:
    ids = np.arange(len(forms), dtype=np.int32)
    table = pl.DataFrame({"form": normalized_forms, "id": ids})
    table = table.filter(pl.col("form").is_in(normalized_forms.filter(normalized_forms != forms).implode()))
    ids[table["id"].to_numpy()] = table.select(pl.col("id").min().over("form")).to_series().to_numpy()
    return ids


def _classify_words(words: pl.Series, lang: str | None) -> UInt8Array:
    """An elided word is a function word in any language."""
    word_classes = _look_up_word_classes(words, lang)
    is_elided = words.str.contains(ELIDED_WORD_PATTERN).to_numpy()
    return np.where(is_elided, np.uint8(WordClass.FREQUENT), word_classes)


def _look_up_word_classes(words: pl.Series, lang: str | None) -> UInt8Array:
    if class_by_word := {word: int(word_class) for word, word_class in get_function_words(lang).items()}:
        lowercase_words = words.str.to_lowercase()
        return lowercase_words.replace_strict(
            class_by_word, default=int(WordClass.OPEN), return_dtype=pl.UInt8
        ).to_numpy()
    return np.where(np.arange(len(words)) < STOP_WORD_COUNT, WordClass.FREQUENT, WordClass.OPEN).astype(np.uint8)


@kernel()
def _build_sequence(tokens: UInt32Array, form_to_word: Int32Array, sequence: Int32Array) -> Int32Array:
    """Fill the buffer `sequence` (2 * token_count + 3,) from `tokens` (token_count,), and return the filled prefix."""
    sequence[0] = BREAK
    size, is_after_word = np.uint64(1), False
    for token in tokens:  # write unconditionally and advance by 0 or 1, because branches would be mispredicted
        word_id = form_to_word[token >> ID_SHIFT]
        needs_break = is_after_word & ((token & BOUNDARY_MASK != 0) | (word_id == BREAK))
        sequence[size] = BREAK
        size += np.uint64(needs_break)
        sequence[size] = word_id
        size += np.uint64(word_id >= 0)
        is_after_word = (word_id >= 0) | (is_after_word & (not needs_break))
    sequence[size] = BREAK
    return sequence[: np.int64(size) + 1]
