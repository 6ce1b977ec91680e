"""Lemmatization with simplemma's dictionaries. The lemma of an unknown word is its lowercase form."""

from collections.abc import Callable, Mapping
from functools import cache

lazy from simplemma.strategies import DefaultDictionaryFactory
lazy from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES
lazy from simplemma.utils import CANON_LANGS, canonicalize_token

# The codes under which simplemma has the dictionaries of these languages.
_DICTIONARY_CODES = {"no": "nb", "fil": "tl", "iw": "he"} | dict.fromkeys(["hr", "sr", "bs", "sh", "cnr"], "hbs")


def get_dictionary_code(lang: str | None) -> str | None:
    return _DICTIONARY_CODES.get(lang or "", lang)


def has_lemmatizer(lang: str | None) -> bool:
    return get_dictionary_code(lang) in SUPPORTED_LANGUAGES


@cache
def load_lemma_dictionary(lang: str | None) -> Mapping[str, str]:
    """Return the lemma of each form. The result is empty for a language that simplemma does not support."""
    if (code := get_dictionary_code(lang)) is None or not has_lemmatizer(code):
        return {}
    return DefaultDictionaryFactory().get_dictionary(code)


def create_canonicalizer(lang: str | None) -> Callable[[str], str]:
    """Return the function that simplemma applied to its dictionary's keys, such as the removal of Hebrew points."""
    if (code := get_dictionary_code(lang)) is None or code not in CANON_LANGS:
        return str
    return lambda word: canonicalize_token(word, code) or word


def create_lemmatizer(lang: str | None) -> Callable[[str], str]:
    """Return a case-insensitive function from a Unicode-normalized word to its lowercase lemma."""
    get_lemma = load_lemma_dictionary(lang).get

    def lemmatize_word(word: str) -> str:
        lowercase = word.lower()
        lemma = get_lemma(lowercase) or get_lemma(lowercase.capitalize())
        # A few lemmas have several words, and would not be one token.
        return lemma.lower() if lemma and " " not in lemma else lowercase

    return lemmatize_word
