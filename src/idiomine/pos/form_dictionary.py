"""A tagger's dictionary: for each lowercase form, the edits that give its lemmas, and its classes as features."""

from typing import Any, NamedTuple

import numpy as np
lazy import polars as pl

from idiomine.pos.automaton import find_value
from idiomine.runtime.array_types import Int32Array, Int64Array, UInt8Array
from idiomine.runtime.jit import kernel

# The columns of an entry. Lengths are in characters, and a suffix is an index into `FormDictionary.suffixes`.
#   word = form[: len(form) - WORD_CUT] + WORD_SUFFIX
#   verb = form[VERB_START : len(form) - VERB_CUT] + VERB_SUFFIX, unless that is NO_VERB
#   separable prefix = form[:PREFIX_LENGTH]
# LEMMA_CLASS and PARADIGM_CLASS describe the form in simplemma. TAG_CLASS identifies its tags in the training text,
# and is 0 for a rare form. IS_HEAD tells whether it can end a compound that has no hyphen. IS_CLOSED tells whether it
# is mostly of a closed class. FIXED_TAG is the tag of a frequent function word that has no other tag, or 0.
WORD_CUT, WORD_SUFFIX, VERB_START, VERB_CUT, VERB_SUFFIX, PREFIX_LENGTH = range(6)
LEMMA_CLASS, PARADIGM_CLASS, TAG_CLASS, IS_HEAD, IS_CLOSED, FIXED_TAG = range(6, 12)
ENTRY_WIDTH = 12
NO_VERB = -1
UNKNOWN_ENTRY = (0, 0, 0, 0, NO_VERB, 0, 0, 0, 0, 0, 0, 0)  # entry 0

MIN_MODIFIER_BYTES, MIN_HEAD_BYTES, MAX_HEAD_BYTES = 3, 4, 24
_HYPHEN_BYTE = ord("-")


class FormDictionary(NamedTuple):
    arcs: Int32Array  # an automaton from a form to the index of its entry
    entries: Int32Array  # (entries, ENTRY_WIDTH)
    suffixes: list[str]  # the first is ""
    has_compounds: bool  # whether the language writes compounds without a hyphen

    def find_entries(self, text: UInt8Array, offsets: Int64Array) -> Int32Array:
        """Return `find_entry` of each of the strings that `pack_strings` has packed."""
        indices = np.empty(len(offsets) - 1, np.int32)
        _find_entries(self.arcs, self.entries, self.has_compounds, text, offsets, indices)
        return indices


def pack_strings(strings: pl.Series | list[str]) -> tuple[UInt8Array, Int64Array]:
    """Return the concatenated UTF-8 of `strings`, and the offsets of shape (len(strings) + 1,)."""
    offsets = np.zeros(len(strings) + 1, np.int64)
    if isinstance(strings, list):
        encoded_strings = [string.encode(errors="replace") for string in strings]
        text, offsets[1:] = b"".join(encoded_strings), list(map(len, encoded_strings))
    else:
        text, offsets[1:] = strings.str.join("").cast(pl.Binary).item(), strings.str.len_bytes().to_numpy()
    return np.frombuffer(text, np.uint8), offsets.cumsum()


@kernel(interpretable=True, allocates=False)
def find_entry(arcs: Any, entries: Any, has_compounds: bool, text: Any, start: int, end: int) -> int:
    """Return the entry of `text[start:end]`; else the negated entry of its longest head, as a compound; else 0."""
    entry = find_value(arcs, text, start, end)
    if entry:
        return entry
    for position in range(max(start + 1, end - MAX_HEAD_BYTES), end - 2):
        if text[position - 1] == _HYPHEN_BYTE:
            entry = find_value(arcs, text, position, end)
            if entry:
                return -entry
        elif has_compounds and start + MIN_MODIFIER_BYTES <= position <= end - MIN_HEAD_BYTES:
            entry = find_value(arcs, text, position, end)
            if entries[entry, IS_HEAD]:
                return -entry
    return 0


@kernel(interpretable=True, allocates=False)
def _find_entries(
    arcs: Int32Array,
    entries: Int32Array,
    has_compounds: bool,
    text: UInt8Array,
    offsets: Int64Array,
    indices: Int32Array,
) -> None:
    for index in range(len(indices)):
        indices[index] = find_entry(arcs, entries, has_compounds, text, offsets[index], offsets[index + 1])
