"""Case folding that follows the language, and removal of the marks that are not part of a word's spelling."""

import re
import unicodedata
from collections.abc import Iterator

DOTLESS_I_LANGUAGES = ("tr", "az", "crh", "gag")
LOSSY_CAPITAL_LANGUAGES = ("de", "el")  # those for which `restore_spellings` yields spellings
# For Python and Polars. In a word without these characters, `convert_to_lowercase` is `str.lower`, except for I in
# DOTLESS_I_LANGUAGES, and `fold_spelling` changes nothing.
SPECIAL_CHARACTER_PATTERN = "[ßẞİıſ\u0300-\u03ff\u0590-\u06ff\u0f0b\u0f0c\u1f00-\u1fff]"

_MAX_RESTORED_LETTERS = 40
_has_special_character = re.compile(SPECIAL_CHARACTER_PATTERN).search
_DOTLESS_I_TABLE = str.maketrans("Iİ", "ıi")
# The Arabic tatweel is removed. Hebrew geresh and gershayim become the ASCII characters that are typed for them.
_MARK_TABLE = str.maketrans({"İ": "i", "\u0640": "", "\u05f3": "'", "\u05f4": '"', "\u0f0c": "\u0f0b"})
_STRESS_MARK_PATTERN = re.compile("(?<=[\u0400-\u04ff])[\u0300\u0301]")
_GREEK_ACCENT_PATTERN = re.compile("(?<=[\u0370-\u03ff])[\u0300-\u036f]+")
_ACCENTED_GREEK_VOWELS = dict(zip("αεηιουωϊϋ", "άέήίόύώΐΰ", strict=True))


def convert_to_lowercase(word: str, lang: str | None) -> str:
    """Return the NFC `word` as a dictionary spells it: in lowercase, without stress marks, tatweel or a final tsheg."""
    if lang in DOTLESS_I_LANGUAGES:
        word = word.translate(_DOTLESS_I_TABLE)
    if word.isascii() or not _has_special_character(word):
        return word.lower()
    return _STRESS_MARK_PATTERN.sub("", word.translate(_MARK_TABLE)).removesuffix("\u0f0b").lower() or word


def fold_spelling(word: str, lang: str | None) -> str:
    """Remove from a lowercase word the distinctions that capitals lack: ß, Greek accents and the final sigma.

    If `lang` does not have the dotless i, it is folded too, because the capital I then stands for both letters.
    """
    if word.isascii() or not _has_special_character(word):
        return word
    word = _GREEK_ACCENT_PATTERN.sub("", unicodedata.normalize("NFD", word)).casefold()
    return unicodedata.normalize("NFC", word if lang in DOTLESS_I_LANGUAGES else word.replace("ı", "i"))


def restore_spellings(lowercase: str, lang: str | None) -> Iterator[str]:
    """Yield the other spellings that a word may have, if `lowercase` was converted from capitals."""
    if lang == "de":
        matches = re.finditer("ss", lowercase[:_MAX_RESTORED_LETTERS])
        yield from (f"{lowercase[: match.start()]}ß{lowercase[match.end() :]}" for match in matches)
    elif lang == "el":
        for index in reversed(range(len(lowercase))[-_MAX_RESTORED_LETTERS:]):
            if vowel := _ACCENTED_GREEK_VOWELS.get(lowercase[index]):
                yield f"{lowercase[:index]}{vowel}{lowercase[index + 1 :]}"
