"""Morphological analysis of a Spanish word or phrase: lemma, suffix, word class and leading function words."""

from functools import lru_cache
from typing import NamedTuple

from idiomine.mt.hashing import hash_to_symbol
from idiomine.text.function_words import WordClass, get_function_words
from idiomine.text.lemmatizer import load_lemma_dictionary

_ARTICLE_LEMMAS = {
    "el": "el", "la": "el", "los": "el", "las": "el", "un": "un", "una": "un", "unos": "un", "unas": "un",
    "del": "de el", "al": "a el",
}  # fmt: skip
_FUNCTION_WORDS = get_function_words("es")
_CACHE_SIZE = 1 << 19

ARTICLES_AND_PREPOSITIONS = frozenset(_ARTICLE_LEMMAS) | {
    word for word, word_class in _FUNCTION_WORDS.items() if word_class == WordClass.ADPOSITION
}
CONJUNCTIONS = frozenset(word for word, word_class in _FUNCTION_WORDS.items() if word_class == WordClass.CONJUNCTION)


class PhraseAnalysis(NamedTuple):
    """`se ha llevado a cabo` has the prefix `se ha`, the main word `llevado` and the sense `llevar a cabo`."""

    prefix: str
    main_word: str
    sense: str


def lemmatize_word(word: str) -> str:
    lemma = _ARTICLE_LEMMAS.get(word) or (
        word if word in ARTICLES_AND_PREPOSITIONS else load_lemma_dictionary("es").get(word, word).lower()
    )
    return word if " " in lemma and word not in _ARTICLE_LEMMAS else lemma


def is_content_word(word: str) -> bool:
    return word not in _FUNCTION_WORDS and word[-1].isalnum()


def measure_common_prefix(first: str, second: str) -> int:
    """Return the length of the longest common prefix."""
    for index, (first_character, second_character) in enumerate(zip(first, second, strict=False)):
        if first_character != second_character:
            return index
    return min(len(first), len(second))


@lru_cache(_CACHE_SIZE)
def analyze_phrase(text: str, is_content_slot: bool) -> PhraseAnalysis:
    """Analyze a slot's translation. For a function slot, the sense includes the lemmas of all words."""
    words = text.split()
    if not words:
        return PhraseAnalysis("", "", "")
    if not is_content_slot:
        return PhraseAnalysis(words[0], words[-1], " ".join(map(lemmatize_word, words)))
    main_index = next((index for index, word in enumerate(words) if is_content_word(word)), None)
    if main_index is None:
        copula_indices = (index for index, word in enumerate(words) if _FUNCTION_WORDS.get(word) == WordClass.COPULA)
        main_index = next(copula_indices, len(words) - 1)
    sense = " ".join([lemmatize_word(words[main_index]), *words[main_index + 1 :]])
    return PhraseAnalysis(" ".join(words[:main_index]), words[main_index], sense)


@lru_cache(_CACHE_SIZE)
def infer_suffix_rule(word: str) -> tuple[str, str]:
    """Return the suffix to remove from the lemma and the suffix to add: (`r`, `mos`) for `hablamos`."""
    lemma = lemmatize_word(word)
    stem_length = measure_common_prefix(lemma, word)
    return lemma[stem_length:], word[stem_length:]


@lru_cache(_CACHE_SIZE)
def classify_word(word: str) -> str:
    """Return a coarse tag for gender, number and person: a function word itself, or the endings of word and lemma."""
    if not word or not is_content_word(word):
        return word
    if word[0].isdigit():
        return "<number>"
    if word not in load_lemma_dictionary("es"):
        return "<foreign>"
    lemma = lemmatize_word(word)
    if lemma[-2:] in ("ar", "er", "ir"):
        return f"<{'a' if lemma[-2] == 'a' else 'e'}r {infer_suffix_rule(word)[1][-3:]}>"
    return f"<{word[-3:] if word[-1] == 's' else word[-2:]}>"


@lru_cache(_CACHE_SIZE)
def encode_word(word: str) -> tuple[int, int]:
    """Return the symbols of `word` for the word language model and for the class language model."""
    form = f"<{len(word)} digits>" if word.isdigit() and len(word) > 1 else word
    return hash_to_symbol(form), hash_to_symbol(classify_word(word))
