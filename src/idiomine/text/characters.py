"""Character classes for the tokenizer, and Unicode normalization of words."""

import re
import unicodedata
from functools import cache
from itertools import repeat

import numpy as np

from idiomine.runtime.array_types import UInt8Array

# The version of the rules for tokens and normalization. A stored run is queried with the rules that it was mined with.
LEGACY_RULES_VERSION = 1  # of release 0.1.0
RULES_VERSION = 2

# Classes up to DIGIT can be part of a word, and those up to COMMA can be inside one.
# UNSPACED letters belong to scripts that are written without spaces.
LOWER, UPPER, UNSPACED, MARK, DIGIT, INVISIBLE, JOINER, APOSTROPHE, UNDERSCORE, PERIOD, COMMA = range(11)
NOTE, TERMINAL, CLOSER, PUNCT, SIGN, SPACE, NEWLINE = range(11, 18)
CLASS_TABLE_SIZE = 0x20000  # higher code points are only ideographs, tags and variation selectors

NOTE_MARKS = "†‡⁰¹²³⁴⁵⁶⁷⁸⁹"
APOSTROPHES = "'\u2019\u02bc\u2018\u00b4"
_HYPHENS = "-\u2010\u2011"
_UNSPACED_RANGES = [(0x0E01, 0x0EFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF), (0x3400, 0x9FFF)]
_CLASS_BY_CATEGORY = {
    **dict.fromkeys(["Ll", "Lm", "Lo", "Nl", "No", "Pc"], LOWER),
    **dict.fromkeys(["Lu", "Lt"], UPPER),
    **dict.fromkeys(["Mn", "Mc", "Me"], MARK),
    **dict.fromkeys(["Pe", "Pf", "Pi"], CLOSER),
    **dict.fromkeys(["Pd", "Ps", "Po"], PUNCT),
    **dict.fromkeys(["Zs", "Zl", "Zp", "Cc"], SPACE),
    "Nd": DIGIT,
    "Cf": INVISIBLE,
}
_CHARACTERS_BY_CLASS = {
    JOINER: APOSTROPHES + _HYPHENS + "\u00b7\u05f3\u05f4",  # also the Catalan dot and Hebrew geresh
    PERIOD: ".",
    COMMA: ",",
    TERMINAL: "!?…‼⁇⁈⁉。！？।॥؟۔։።",
    CLOSER: '"',
    SIGN: "%&§°#@",
    NEWLINE: "\n",
}
_CHARACTERS_BY_CLASS_SINCE_VERSION_2 = {
    APOSTROPHE: APOSTROPHES,
    UNDERSCORE: "_",
    NOTE: NOTE_MARKS,
    MARK: "\u0f0b\u0f0c",  # the Tibetan tsheg, which ends a syllable
}
# Zero-width joiners change the rendering of Persian and Indic words, so they are not removed.
_NORMALIZATION_TABLE = str.maketrans(
    dict.fromkeys(APOSTROPHES, "'")
    | dict.fromkeys(_HYPHENS, "-")
    | dict.fromkeys("\u00ad\u061c\u200b\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2060\u2066\u2067\u2068\u2069", "")
    | dict.fromkeys("\ufe0e\ufe0f\ufeff", "")
    | {ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆĳĲ"}
)
_needs_translation = re.compile(
    f"[{re.escape(''.join(map(chr, _NORMALIZATION_TABLE)))}]"
).search  # faster than translating


@cache
def get_character_classes(version: int = RULES_VERSION) -> UInt8Array:
    """Return the class of each code point below CLASS_TABLE_SIZE."""
    characters = np.arange(CLASS_TABLE_SIZE, dtype="<u4").tobytes().decode("utf-32-le", "surrogatepass")
    categories = map(unicodedata.category, characters)
    classes = np.frombuffer(bytearray(map(_CLASS_BY_CATEGORY.get, categories, repeat(SIGN), strict=False)), np.uint8)
    for first_code_point, last_code_point in _UNSPACED_RANGES:
        range_classes = classes[first_code_point : last_code_point + 1]
        range_classes[range_classes == LOWER] = UNSPACED
    added_classes = _CHARACTERS_BY_CLASS_SINCE_VERSION_2 if version > LEGACY_RULES_VERSION else {}
    for character_class, characters in (_CHARACTERS_BY_CLASS | added_classes).items():
        classes[[ord(character) for character in characters]] = character_class
    return classes


def normalize_unicode(word: str) -> str:
    """Normalize `word` to NFC, with ASCII apostrophes and hyphens, and without ligatures or invisible characters."""
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", word.translate(_NORMALIZATION_TABLE) if _needs_translation(word) else word)
