"""Stumps and extensions, on both sides of each threshold."""

import numpy as np
import pytest

from idiomine.counting.phrases import PADDING, Phrases
from idiomine.methods.fast.nesting import (
    _MAX_STUMP_ADVANTAGE,
    _MIN_EXTENSION_UNITHOOD,
    _MIN_SUBSUMED_SHARE,
    find_nested_duplicates,
)
from idiomine.patterns.model import NO_WORD, parse_pattern

EPSILON = 0.01
SUBSUMED_COUNT = round(100 * _MIN_SUBSUMED_SHARE) + 1  # of the 100 occurrences of the shorter phrase
OLIVE_OIL = "olive/NOUN oil/NOUN"
VIRGIN_OLIVE_OIL, THE_OLIVE_OIL = f"virgin/ADJ {OLIVE_OIL}", f"the/DET {OLIVE_OIL}"


def list_duplicates(*rows):
    """Each of `rows` is a pattern, its count and its unithood."""
    patterns, counts, unithood = zip(*rows, strict=True) if rows else ((), (), ())
    word_ids = {"": NO_WORD}
    words, tags = np.full((len(rows), 5), NO_WORD, np.int32), np.full((len(rows), 5), PADDING, np.uint8)
    for row, pattern in enumerate(patterns):
        for column, (word, tag) in enumerate(parse_pattern(pattern)):
            words[row, column], tags[row, column] = word_ids.setdefault(word, len(word_ids)), tag
    is_duplicate = find_nested_duplicates(Phrases(words, tags), np.array(counts, np.int64), np.array(unithood))
    return [patterns[index] for index in np.flatnonzero(is_duplicate)]


@pytest.mark.parametrize(
    ("longer", "longer_count", "longer_unithood", "expected"),
    [
        (VIRGIN_OLIVE_OIL, SUBSUMED_COUNT, 0.98, [OLIVE_OIL]),
        (VIRGIN_OLIVE_OIL, SUBSUMED_COUNT - 2, 0.98, []),
        (VIRGIN_OLIVE_OIL, 100, 0.98 - _MAX_STUMP_ADVANTAGE + EPSILON, [OLIVE_OIL]),
        (VIRGIN_OLIVE_OIL, 100, 0.98 - _MAX_STUMP_ADVANTAGE - EPSILON, [VIRGIN_OLIVE_OIL]),
        (VIRGIN_OLIVE_OIL, 10, _MIN_EXTENSION_UNITHOOD + EPSILON, []),
        (VIRGIN_OLIVE_OIL, 10, _MIN_EXTENSION_UNITHOOD - EPSILON, [VIRGIN_OLIVE_OIL]),
        (THE_OLIVE_OIL, 100, 0.98 + EPSILON, [OLIVE_OIL]),
        (THE_OLIVE_OIL, 100, 0.98 - EPSILON, [THE_OLIVE_OIL]),
        ("olive/NOUN tree/NOUN oil/NOUN", 100, 0.5, []),
    ],
)
def test_nested_duplicates_pair_flags_expected_row(longer, longer_count, longer_unithood, expected):
    assert list_duplicates((OLIVE_OIL, 100, 0.98), (longer, longer_count, longer_unithood)) == expected


def test_nested_duplicates_weak_extension_of_weaker_phrase_is_kept():
    unithood = _MIN_EXTENSION_UNITHOOD - EPSILON
    assert list_duplicates((OLIVE_OIL, 100, unithood - EPSILON), (VIRGIN_OLIVE_OIL, 10, unithood)) == []


def test_nested_duplicates_stump_flags_no_other_row():
    rows = [(OLIVE_OIL, 100, 0.9), (VIRGIN_OLIVE_OIL, 95, 0.9), (f"{OLIVE_OIL} lamp/NOUN", 5, 0.1)]
    assert list_duplicates(*rows) == [OLIVE_OIL]


@pytest.mark.parametrize(
    ("shorter", "longer", "is_nested"),
    [
        ("into/ADP account/NOUN", "take/VERB <object> into/ADP account/NOUN", True),
        ("take/VERB into/ADP", "take/VERB <object> into/ADP account/NOUN", True),
        ("dar/VERB <reflexive>", "dar/VERB <reflexive> cuenta/NOUN", True),
        ("<possessive> own/ADJ", "on/ADP <possessive> own/ADJ", True),
        ("lose/VERB temper/NOUN", "lose/VERB <possessive> temper/NOUN", False),
        ("lose/VERB <reflexive>", "lose/VERB <possessive> temper/NOUN", False),
    ],
)
def test_nested_duplicates_only_pronoun_slots_count_as_words(shorter, longer, is_nested):
    assert list_duplicates((shorter, 100, 0.9), (longer, 100, 0.9)) == [shorter] * is_nested


def test_nested_duplicates_no_rows_returns_empty_mask():
    assert list_duplicates() == []
