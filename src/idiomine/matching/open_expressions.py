"""The citation form of a candidate that has no entry, from the lemmas and tags of its fixed words."""

from collections.abc import Callable
from functools import lru_cache

from idiomine.patterns.categories import VERBAL_CATEGORIES
from idiomine.patterns.citation import format_citation
from idiomine.patterns.model import DETERMINER_SLOT, POSSESSIVE_SLOT, PREFIX, REFLEXIVE_SLOT, Element
from idiomine.pos.readings import Reading
from idiomine.pos.tags import AUX, DET, NOUN, PARTICIPLE, PARTICLE, POSSESSIVE, PRON, PROPN, REFLEXIVE, VERB
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.clitics import remove_suffix

_MAX_CACHED_EXPRESSIONS = 1 << 16
_PREFIX_LANGUAGES = ("de", "nl")  # their verb particles are separable prefixes


class OpenExpressionFormatter:
    """`format_expression(forms, tags, category)` takes the fixed words in the order of the text."""

    def __init__(self, lang: str | None, read_form: Callable[[str], Reading]) -> None:
        self._lang, self._read_form = lang, read_form
        self.format_expression = lru_cache(_MAX_CACHED_EXPRESSIONS)(self._format_expression)

    def _format_expression(self, forms: tuple[str, ...], tags: tuple[int, ...], category: str | None) -> str:
        forms = (*forms[:-1], remove_suffix(forms[-1], self._lang))
        if category == "name":
            return " ".join(forms)
        readings = list(map(self._read_form, forms))
        spellings = list(map(self._spell_word, forms, tags, strict=True))
        if category in VERBAL_CATEGORIES and (head := _find_head_verb(readings, tags)) is not None:
            return self._format_verbal_expression(readings, spellings, tags, head, category)
        if category == "nominal" and self._lang == "en" and tags[-1] == NOUN:  # only the head is inflected
            spellings[-1] = self._spell_lemma(spellings[-1], readings[-1])
        return " ".join(spellings)

    def _format_verbal_expression(
        self, readings: list[Reading], spellings: list[str], tags: tuple[int, ...], head: int, category: str | None
    ) -> str:
        verb, attached = readings[head].verb or readings[head].word, readings[head].attached
        prefixes = [Element(attached, PREFIX)] if attached and attached != "se" else []
        is_reflexive = category == "verb-reflexive"
        tail: list[Element] = []
        for index, (reading, spelling, tag) in enumerate(zip(readings, spellings, tags, strict=True)):
            if index == head:
                continue
            if tag == REFLEXIVE or (tag == PRON and category == "verb-reflexive"):
                is_reflexive = True
            elif self._lang in _PREFIX_LANGUAGES and not prefixes and (tag == PARTICLE or category == "verb-particle"):
                prefixes.append(Element(reading.word, PREFIX))
            elif tag == POSSESSIVE and reading.host is None:
                tail.append(Element("", POSSESSIVE_SLOT))
            elif tag == NOUN and category == "light-verb" and len(tags) == 2:
                tail += [Element("", DETERMINER_SLOT), Element(self._spell_lemma(spelling, reading), tag)]
            elif tag != DET or category != "light-verb":
                tail.append(Element(spelling, tag))
        elements = [Element(verb, VERB), *prefixes, *[Element("", REFLEXIVE_SLOT)] * is_reflexive, *tail]
        pattern = tuple(Element(word.lower(), tag) for word, tag in elements)
        return format_citation(pattern, [word for word, _ in elements], self._lang)

    def _spell_word(self, form: str, tag: int) -> str:
        """Return `form` in lowercase, unless it is a proper noun, a German noun, an acronym or the pronoun I."""
        is_capitalized = tag == PROPN or (tag == NOUN and self._lang == "de") or (form, self._lang) == ("I", "en")
        is_acronym = tag == NOUN and form.isupper() and len(form) <= 3
        return form if is_capitalized or is_acronym else convert_to_lowercase(form, self._lang)

    def _spell_lemma(self, spelling: str, reading: Reading) -> str:
        if spelling.lower() == reading.word:
            return spelling
        return reading.word.capitalize() if spelling.istitle() else reading.word


def _find_head_verb(readings: list[Reading], tags: tuple[int, ...]) -> int | None:
    """Return the first word that is tagged as a verb or, failing that, that can be one."""
    verbs = [index for index, reading in enumerate(readings) if reading.verb]
    tagged_verbs = [index for index in verbs if tags[index] in (VERB, PARTICIPLE, AUX)]
    return next(iter(tagged_verbs or verbs), None)
