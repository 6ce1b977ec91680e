"""Words that are written without a space: elided words before their host (l'eau), and suffixes after it (tape's).

An elided word is a token of its own. A suffix stays in the token of its host, so that *at arm's length* has three
words and Dutch *auto's* has one; the normalizer and the matcher remove it where the host is meant.
"""

import re

from idiomine.text.function_words import get_function_words

# Of French, Italian, Catalan, Occitan, Portuguese and Irish, at most 7 bytes each. The tokenizer runs before the
# language is known, so there is one list. It omits the first parts of single words: aujourd'hui, quelqu'un, o'clock.
ELIDED_WORDS = (
    "b c ç Ç d j l m n s t v qu jusqu lorsqu puisqu quoiqu un all coll dall dell nell sull agl degl gl quell quest "
    "ch anch neanch senz cos com dov quand quant tutt sant bell buon grand mezz nessun alcun ciascun qualcos nient"
)
ELIDED_WORD_PATTERN = r"\w'$"  # matches a Unicode-normalized token only if it is an elided word

_POSSESSIVE_PATTERN = re.compile(r"(.+)'[sS]")
_HOST_PATTERNS = {
    None: _POSSESSIVE_PATTERN,
    "en": _POSSESSIVE_PATTERN,
    "ca": re.compile(r"(.+)'(?:[lmnst]|ls|ns)", re.IGNORECASE),  # pronouns: porta'l
    "tr": re.compile(r"([^']{2,})'\w+"),  # case endings of names: Ankara'da
}
# With these and with function words, 's is a verb or a pronoun, or makes a placeholder.
_NON_POSSESSIVE_HOSTS = frozenset(["let", "here", "one", "someone", "somebody"])


def remove_suffix(word: str, lang: str | None) -> str:
    """Return the Unicode-normalized `word` without its possessive 's, or the like in `lang`."""
    if "'" not in word or lang not in _HOST_PATTERNS or not (match := _HOST_PATTERNS[lang].fullmatch(word)):
        return word
    host = match[1].lower()
    is_contraction = lang in (None, "en") and (host in _NON_POSSESSIVE_HOSTS or host in get_function_words("en"))
    return word if is_contraction else match[1]
