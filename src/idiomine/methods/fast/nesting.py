"""Deduplication of listed phrases of which one contains the other.

A stump, which seldom occurs outside the longer phrase (*other hand*), gives way to it. An extension, which is a small
share of the shorter phrase and less of a unit (*virgin olive oil*), gives way to the shorter.
"""

import numpy as np

from idiomine.counting.phrases import Phrases
from idiomine.methods.filters import find_nested_pairs
from idiomine.patterns.model import FIRST_SLOT, POSSESSIVE_SLOT, REFLEXIVE_SLOT
from idiomine.pos.tags import DET
from idiomine.runtime.array_types import BoolArray, FloatArray, Int64Array

_MIN_SUBSUMED_SHARE = 0.7  # of the shorter phrase's count, for it to be a stump
_MAX_STUMP_ADVANTAGE = 0.2  # in unithood; with more, the shorter is the whole expression all the same
_MIN_EXTENSION_UNITHOOD = 0.65  # for a longer phrase to be listed beside one that it contains


def find_nested_duplicates(phrases: Phrases, counts: Int64Array, unithood: FloatArray) -> BoolArray:
    """Return whether each phrase duplicates a longer or a shorter one."""
    is_pronoun = (phrases.tags == POSSESSIVE_SLOT) | (phrases.tags == REFLEXIVE_SLOT)
    words = np.where(is_pronoun, phrases.words.max(initial=0) + phrases.tags.astype(np.int32), phrases.words)
    rows, tags = Phrases(words, phrases.tags).select_elements(is_pronoun | (phrases.tags < FIRST_SLOT))
    longer, shorter = find_nested_pairs(rows)
    adds_determiner = (tags[longer, 0] == DET) & (rows[longer, 0] != rows[shorter, 0])
    is_subsumed = counts[longer] >= _MIN_SUBSUMED_SHARE * counts[shorter]
    is_stump = is_subsumed & (
        unithood[shorter] - unithood[longer] <= np.where(adds_determiner, 0, _MAX_STUMP_ADVANTAGE)
    )
    is_duplicate = np.zeros(len(counts), bool)
    is_duplicate[shorter[is_stump]] = True
    is_weak = (unithood[longer] < _MIN_EXTENSION_UNITHOOD) & (unithood[longer] < unithood[shorter])
    is_duplicate[longer[~is_duplicate[shorter] & (is_subsumed | is_weak)]] = True
    return is_duplicate
