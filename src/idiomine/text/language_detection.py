"""Language detection from the share of function words, for the languages that have a function word table."""

import re
from collections import Counter
from collections.abc import Mapping

from idiomine.text.characters import normalize_unicode
from idiomine.text.function_words import LANGUAGES, get_function_words
from idiomine.text.lemmatizer import load_lemma_dictionary

SAMPLE_WORD_COUNT = 400  # detection uses the most frequent words

_MAX_SAMPLE_CHARACTERS = 50_000
_MIN_FUNCTION_WORD_SHARE = 0.2  # of the sample's tokens; about 0.5 for the correct language
_MIN_DICTIONARY_COVERAGE = 0.7  # of the sample's words; about 0.9 for the correct language
_MIN_EVIDENCE_WORD_COUNT = 3  # distinct function words in a short text
_MIN_SHARE_RATIO = 1.5  # between the best language and the second best, in a short text
_WORD_PATTERN = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*")

# Function words of other languages that English also uses, as words, in names or in borrowed phrases.
_ENGLISH_HOMOGRAPHS = (
    "al ante bat bent bin con contra da dan de del den der die dir dos du e el em en era es ha hare hat hay "
    "hen ho im je la las le los man met mi mir na ne o op os para pro que s se si sin sob son soy ta te ten ti "
    "toe tu u um un van von war wat ya yo"
)
# Frequent words of related languages that have no table: French, Italian, Catalan, Polish, Russian and Scandinavian.
_UNSUPPORTED_LANGUAGE_WORDS = (
    "il est et une dans pour qui pas avec sont vous di che è della non gli nel sono els amb és się nie "
    "что это он как och att är og ikke af til på"
)


def detect_language(text: str) -> str | None:
    """Return the code of the language of `text`, or None unless it is clearly one of LANGUAGES.

    Only the start of a long text is read. A text with fewer than SAMPLE_WORD_COUNT distinct words loads no dictionary.

    >>> detect_language("Das ist nicht mein Bier, sagte sie."), detect_language("Die hard, man.")
    ('de', None)
    """
    words = _WORD_PATTERN.findall(normalize_unicode(text[:_MAX_SAMPLE_CHARACTERS]).lower())
    word_counts = dict(Counter(words).most_common(SAMPLE_WORD_COUNT))
    return detect_sample_language(word_counts, use_dictionary=len(word_counts) == SAMPLE_WORD_COUNT)


def detect_sample_language(word_counts: Mapping[str, int], *, use_dictionary: bool = True) -> str | None:
    """Detect the language from the counts of the most frequent lowercase words.

    The best language is confirmed by its lemma dictionary or, without `use_dictionary`, by a clear lead.
    """
    shares = {lang: compute_function_word_share(word_counts, lang) for lang in LANGUAGES}
    best_lang, second_lang, *_ = sorted(shares, key=shares.__getitem__, reverse=True)
    if shares[best_lang] < _MIN_FUNCTION_WORD_SHARE:
        return None
    if use_dictionary:
        return best_lang if has_dictionary_coverage(word_counts, best_lang) else None
    evidence_words = word_counts.keys() & get_function_words(best_lang).keys()
    if best_lang != "en":
        evidence_words -= {*_ENGLISH_HOMOGRAPHS.split(), *get_function_words("en")}
    is_clear = (
        len(evidence_words) >= _MIN_EVIDENCE_WORD_COUNT
        and len(evidence_words) > 3 * len(word_counts.keys() & _UNSUPPORTED_LANGUAGE_WORDS.split())
        and shares[best_lang] >= _MIN_SHARE_RATIO * shares[second_lang]
    )
    return best_lang if is_clear else None


def compute_function_word_share(word_counts: Mapping[str, int], lang: str) -> float:
    """Return the share of the tokens that are function words of `lang`."""
    function_words = get_function_words(lang)
    function_word_count = sum(count for word, count in word_counts.items() if word in function_words)
    return function_word_count / (sum(word_counts.values()) or 1)


def has_dictionary_coverage(word_counts: Mapping[str, int], lang: str) -> bool:
    """Whether the lemma dictionary of `lang` has most of the words. True if there is no dictionary."""
    dictionary = load_lemma_dictionary(lang)
    covered_count = sum(word in dictionary or word.capitalize() in dictionary for word in word_counts)
    return not dictionary or covered_count >= _MIN_DICTIONARY_COVERAGE * len(word_counts)
