"""Prediction of the Spanish cognate of an unknown English word from its suffix, as in `-ity` to `-idad`."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from idiomine.mt.spanish.morphology import lemmatize_word, measure_common_prefix
from idiomine.text.lemmatizer import load_lemma_dictionary

_MIN_STEM_LENGTH = 3
_MAX_SUFFIX_LENGTH = 6
_MAX_REPLACEMENTS = 8  # tried for each English suffix
_ACCENT_REMOVAL = str.maketrans("áéíóú", "aeiou")
_ACCENTED_VOWELS = dict(zip("aeiou", "áéíóú", strict=True))
_ORTHOGRAPHY_RULES = (
    ("ph", "f"), ("th", "t"), ("ss", "s"), ("ff", "f"), ("mm", "m"), ("pp", "p"), ("tt", "t"), ("ll", "l"),
    ("qua", "cua"), ("chr", "cr"), ("cco", "co"), ("ccu", "cu"), ("tion", "cion"),
)  # fmt: skip


class CognateModel:
    """Suffix replacements learned from (part of speech, English lemma, Spanish lemma) triples."""

    def __init__(self, translations: Iterable[tuple[str, str, str]]) -> None:
        self._replacements: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for category, english, spanish in translations:
            english, spanish = _adapt_orthography(english), spanish.translate(_ACCENT_REMOVAL)
            prefix_length = measure_common_prefix(english, spanish)
            if prefix_length > _MIN_STEM_LENGTH and len(english) - prefix_length < _MAX_SUFFIX_LENGTH:
                for stem_length in (prefix_length, prefix_length - 1, prefix_length - 2):
                    self._replacements[category, english[stem_length:]][spanish[stem_length:]] += 1

    def predict_cognate(self, english: str, category: str) -> str | None:
        """Return the Spanish lemma that results from the longest, then the most frequent, suffix replacement."""
        if not english.isalpha():
            return None
        english = _adapt_orthography(english)
        for stem_length in range(max(_MIN_STEM_LENGTH, len(english) - _MAX_SUFFIX_LENGTH), len(english) + 1):
            replacements = self._replacements.get((category, english[stem_length:]), Counter())
            for suffix, _ in replacements.most_common(_MAX_REPLACEMENTS):
                for word in _generate_accent_variants(english[:stem_length] + suffix):
                    if word in load_lemma_dictionary("es"):
                        return lemmatize_word(word)
        return None


def _adapt_orthography(word: str) -> str:
    for english_letters, spanish_letters in _ORTHOGRAPHY_RULES:
        word = word.replace(english_letters, spanish_letters)
    word = word[:-1].replace("y", "i") + word[-1]
    return "e" + word if word.startswith(("sc", "sp", "st")) else word


def _generate_accent_variants(word: str) -> Iterator[str]:
    yield word
    for index, letter in enumerate(word):
        if letter in _ACCENTED_VOWELS:
            yield word[:index] + _ACCENTED_VOWELS[letter] + word[index + 1 :]
