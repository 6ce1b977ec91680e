"""The distinction between seen and unseen expressions.

As in PARSEME, an expression is seen if a known one has the same lemmas, in any order. The lemmas come from the word
forms, because many files have none. All pronouns count as one lemma, so that *sich freuen* equals *uns freuen*.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, islice, product

from idiomine.identification.gold import GoldSentence
from idiomine.patterns.model import REFLEXIVE_SLOT, Pattern
from idiomine.pos.tagger import PosTagger
from idiomine.text.case_folding import fold_spelling
from idiomine.text.function_words import WordClass, get_function_words
from idiomine.text.tokenizer import split_words

_PRONOUN = "<pronoun>"
_REFLEXIVE_CLITIC = "se"
_MAX_READING_COMBINATIONS = 64

type _Lemmas = tuple[str, ...]


class KnownExpressions:
    """A set of expressions, each stored as the sorted lemmas of every combination of its words' readings."""

    def __init__(self, tagger: PosTagger, expressions: Iterable[str], patterns: Iterable[Pattern] = ()) -> None:
        self._lang = tagger.lang
        self._read_form = tagger.create_reading_function()
        self._list_readings = cache(self._compute_readings)
        self._keys = {key for expression in expressions for key in self._list_keys(expression)}
        for pattern in patterns:
            lemmas = (
                self._normalize(word) if word else _PRONOUN for word, tag in pattern if word or tag == REFLEXIVE_SLOT
            )
            self._keys.add(tuple(sorted(lemmas)))

    def contains(self, sentence: GoldSentence, words: Sequence[int]) -> bool:
        return not self._keys.isdisjoint(self._list_keys(sentence.format_expression(words)))

    def _list_keys(self, expression: str) -> list[_Lemmas]:
        combinations = product(*map(self._list_readings, split_words(expression)))
        return [tuple(sorted(chain(*readings))) for readings in islice(combinations, _MAX_READING_COMBINATIONS)]

    def _compute_readings(self, form: str) -> list[_Lemmas]:
        """Return the lemmas of `form` as a verb, with its prefix or clitic, and as another word."""
        word, verb, attached, _ = self._read_form(form)
        readings: list[_Lemmas] = [(self._normalize(word),)]
        if verb is not None:
            affixes = (
                [] if attached is None else [_PRONOUN if attached == _REFLEXIVE_CLITIC else self._normalize(attached)]
            )
            readings.insert(0, (self._normalize(verb), *affixes))
        return list(dict.fromkeys(readings))

    def _normalize(self, lemma: str) -> str:
        return (
            _PRONOUN
            if get_function_words(self._lang).get(lemma) == WordClass.PRONOUN
            else fold_spelling(lemma, self._lang)
        )
