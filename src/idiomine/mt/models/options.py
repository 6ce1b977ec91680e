"""Dictionary entries as flat arrays, for the kernels."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from idiomine.mt.analysis.slots import COMPOSITE, LEMMA, SlotKey
from idiomine.mt.hashing import hash_to_symbol
from idiomine.mt.models.dictionary import SENSE_CLASS_COUNT, Dictionary
from idiomine.mt.spanish.morphology import analyze_phrase, classify_word
from idiomine.runtime.array_types import Float32Array, Int8Array, Int64Array, UInt32Array

# The columns of `OptionTable.factors`. Options with the same value of a factor share its vector in the network.
TEXT, SENSE, WORD_CLASS, PREFIX = range(FACTOR_COUNT := 4)


class OptionTable(NamedTuple):
    offsets: Int64Array  # (entries + 1): the index of each entry's first option
    sense_priors: Float32Array  # (entries, SENSE_CLASS_COUNT), zero after the last class
    composite_symbols: UInt32Array  # (entries), 0 for an entry that is not a composite
    factors: UInt32Array  # (options, FACTOR_COUNT) symbols
    sense_classes: Int8Array  # (options)
    counts: Float32Array  # (options, 2): the training counts of the text and of the sense


def build_option_table(dictionary: Dictionary, keys: Sequence[SlotKey]) -> OptionTable:
    entries = [dictionary.get_entry(key) for key in keys]
    options = [(key, option) for key, entry in zip(keys, entries, strict=True) for option in entry.options]
    priors = np.zeros((len(keys), SENSE_CLASS_COUNT), np.float32)
    for row, entry in zip(priors, entries, strict=True):
        row[: len(entry.sense_priors)] = entry.sense_priors
    composite_symbols = [hash_to_symbol(f"{key.category} {key.lemma}") if key.kind == COMPOSITE else 0 for key in keys]
    return OptionTable(
        np.cumsum([0] + [len(entry.options) for entry in entries]),
        priors,
        np.array(composite_symbols, np.uint32),
        np.array([extract_factors(key, option.text) for key, option in options], np.uint32),
        np.array([option.sense_class for _, option in options], np.int8),
        np.array([(option.text_count, option.sense_count) for _, option in options], np.float32),
    )


def extract_factors(key: SlotKey, text: str) -> tuple[int, int, int, int]:
    """Return the TEXT, SENSE, WORD_CLASS and PREFIX symbols of the translation `text`."""
    prefix, main_word, sense = analyze_phrase(text, key.is_content)
    if key.kind == COMPOSITE and main_word:  # the network is trained on single words
        return extract_factors(key._replace(kind=LEMMA), f"{prefix} {main_word}".strip())
    if key.is_content and text == key.form:
        prefix = "<copy>"
    word_class = classify_word(main_word)
    return hash_to_symbol(text), hash_to_symbol(sense), hash_to_symbol(word_class), hash_to_symbol(key.kind + prefix)
