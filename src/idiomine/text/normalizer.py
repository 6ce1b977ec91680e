"""Word normalization: which surface forms count as the same word. Mining and matching share this definition."""

from collections.abc import Callable
from typing import Literal, NamedTuple

lazy import polars as pl

from idiomine.text.case_folding import (
    DOTLESS_I_LANGUAGES,
    LOSSY_CAPITAL_LANGUAGES,
    SPECIAL_CHARACTER_PATTERN,
    convert_to_lowercase,
    fold_spelling,
    restore_spellings,
)
from idiomine.text.characters import normalize_unicode
from idiomine.text.function_words import get_gap_words, get_uninflected_words
from idiomine.text.lemmatizer import create_canonicalizer, create_lemmatizer, load_lemma_dictionary


class WordNormalizer(NamedTuple):
    """Maps a surface form to a word: the Unicode-normalized form, its lowercase form, or its lemma in `lang`.

    Words are compared by their keys, which also ignore the distinctions that capitals lack: *groß* has the key *gross*.
    """

    by: Literal["form", "case", "lemma"]
    lang: str | None = None

    def create_key_function(self) -> Callable[[str], str]:
        """Return a function from a surface form to its key."""
        return self._create_word_function(returns_key=True)

    def create_word_function(self) -> Callable[[str], str]:
        """Return a function from a surface form to its word."""
        return self._create_word_function()

    def normalize_series(self, forms: pl.Series) -> pl.Series:
        """Return the word of each form. The forms must be Unicode-normalized already."""
        if self.by == "form":
            return forms
        get_word, words = self._create_word_function(), forms.str.to_lowercase()
        if self.by == "lemma":
            distinct_forms, dictionary = words.unique(), load_lemma_dictionary(self.lang)
            if len(distinct_forms) > len(dictionary):  # a form outside the dictionary is its own word
                entries = pl.Series(list(dictionary), dtype=pl.String).str.to_lowercase()
                distinct_forms = distinct_forms.filter(distinct_forms.is_in(entries.implode()))
            words = words.replace(distinct_forms, pl.Series(map(get_word, distinct_forms.to_list()), dtype=pl.String))
        capital_pattern = "|I" if self.lang in DOTLESS_I_LANGUAGES else "|SS" if self.lang == "de" else ""
        return replace_matching(words, forms, SPECIAL_CHARACTER_PATTERN + capital_pattern, get_word)

    def fold_series(self, words: pl.Series) -> pl.Series:
        """Return the key of each result of `normalize_series`."""
        if self.by == "form":
            return words
        return replace_matching(words, words, SPECIAL_CHARACTER_PATTERN, lambda word: fold_spelling(word, self.lang))

    def get_gap_words(self) -> frozenset[str]:
        return get_gap_words(self.lang) if self.by == "lemma" else frozenset()

    def _create_word_function(self, returns_key: bool = False) -> Callable[[str], str]:
        lang, has_plain_ascii = self.lang, self.lang not in DOTLESS_I_LANGUAGES
        if self.by == "form":
            return normalize_unicode
        if self.by == "case":
            fold = fold_spelling if returns_key else lambda word, _: word
            return lambda form: (
                form.lower()
                if has_plain_ascii and form.isascii()
                else fold(convert_to_lowercase(normalize_unicode(form), lang), lang)
            )
        lemmatize, canonicalize = create_lemmatizer(lang), create_canonicalizer(lang)
        uninflected_words, dictionary = get_uninflected_words(lang), load_lemma_dictionary(lang)

        restores_spelling = lang in LOSSY_CAPITAL_LANGUAGES

        def is_known(word: str) -> bool:
            return word in dictionary or word.capitalize() in dictionary

        def get_lemma(form: str) -> str:
            if has_plain_ascii and form.isascii():
                word = form.lower()
            else:
                word = canonicalize(convert_to_lowercase(normalize_unicode(form), lang))
            # Like other function words, elided ones are not lemmatized.
            if word not in uninflected_words and not word.endswith("'"):
                if restores_spelling and form.isupper() and not is_known(word):
                    word = next(filter(is_known, restore_spellings(word, lang)), word)
                word = lemmatize(word)
            return word if word.isascii() or not returns_key else fold_spelling(word, lang)

        return get_lemma


def replace_matching(values: pl.Series, forms: pl.Series, pattern: str, convert: Callable[[str], str]) -> pl.Series:
    """Return `values`, with `convert(form)` at the index of each of `forms` that contains the regex `pattern`."""
    indices = forms.str.contains(pattern).arg_true()
    replacements = pl.Series(map(convert, forms.gather(indices).to_list()), dtype=pl.String)
    return values.clone().scatter(indices, replacements) if len(indices) else values
