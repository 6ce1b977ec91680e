"""The form tables of searches: three ways to map a surface form to the word ids of one vocabulary."""

from typing import Literal, NamedTuple

import numpy as np

from idiomine.patterns.model import FORM_TABLE_WIDTH, HOST, NO_WORD, VERB_LEMMA, WORD
from idiomine.runtime.array_types import Int32Array
from idiomine.text.case_folding import fold_spelling
from idiomine.text.clitics import remove_suffix
from idiomine.text.normalizer import WordNormalizer
lazy from idiomine.pos.readings import Reading

OTHER_WORD = " "  # in a vocabulary, it stands for an attached prefix or a host that no pattern has


class WordTable(NamedTuple):
    """A vocabulary, and the definition of a form's words.

    "readings" are those of the tagger. With "keys", a form's word is its key in `normalizer`, and with
    "verb keys" so is its verb lemma.
    """

    vocabulary: dict[str, int]
    normalizer: WordNormalizer
    words: Literal["readings", "keys", "verb keys"]

    def encode_forms(self, forms: list[str], readings: list[Reading]) -> Int32Array:
        """Return the form table. `readings` may be empty unless `words` is "readings"."""
        return self._encode_readings(readings) if self.words == "readings" else self._encode_keys(forms)

    def _encode_readings(self, readings: list[Reading]) -> Int32Array:
        get_word_id, lang = self.vocabulary.get, self.normalizer.lang
        other_word = self.vocabulary[OTHER_WORD]

        def find_word_id(word: str, default: int) -> int:
            return get_word_id(word if word.isascii() else fold_spelling(word, lang), default)

        word_ids = [
            (
                find_word_id(word, NO_WORD),
                find_word_id(verb, NO_WORD) if verb else NO_WORD,
                find_word_id(attached, other_word) if attached else NO_WORD,
                find_word_id(host, other_word) if host else NO_WORD,
            )
            for word, verb, attached, host in readings
        ]
        return np.array(word_ids, np.int32).reshape(len(readings), FORM_TABLE_WIDTH)

    def _encode_keys(self, forms: list[str]) -> Int32Array:
        get_key = self.normalizer.create_key_function()
        get_word_id, table = self.vocabulary.get, np.full((len(forms), FORM_TABLE_WIDTH), NO_WORD, np.int32)
        table[:, WORD] = [get_word_id(key, NO_WORD) for key in map(get_key, forms)]
        if self.words == "verb keys":
            table[:, VERB_LEMMA] = table[:, WORD]
        for index, form in enumerate(forms):
            if "'" in form and (host := remove_suffix(form, self.normalizer.lang)) != form:
                table[index, HOST] = get_word_id(get_key(host), NO_WORD)
        return table
