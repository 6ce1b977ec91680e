"""Citation forms: a pattern as a dictionary would print it, in notation that `parse_entry` reads."""

import re
from collections.abc import Sequence

from idiomine.patterns.model import (
    DETERMINER_SLOT,
    FIRST_SLOT,
    OBJECT_SLOT,
    POSSESSIVE_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
    WORD_SLOT,
    Pattern,
)
from idiomine.patterns.notation_words import VERB_FINAL_LANGUAGES
from idiomine.pos.tags import ADP, PARTICLE, VERB

_SLOTS = (OBJECT_SLOT, WORD_SLOT, POSSESSIVE_SLOT, REFLEXIVE_SLOT)
_PLACEHOLDERS: dict[str | None, dict[int, str]] = {
    lang: dict(zip(_SLOTS, words.split(), strict=True))
    for lang, words in {
        "en": "something something one's oneself",
        "de": "etwas etwas jds. sich",
        "nl": "iets iets iemands zich",
        "es": "algo algo su se",
        "pt": "algo algo seu se",
        "cs": "něco něco něčí se",
        "bg": "нещо нещо нечий се",
    }.items()
}
_DEFAULT_PLACEHOLDERS = dict(zip(_SLOTS, ("…", "…", "…", "…"), strict=True))
_CLITIC_SEPARATORS = {"es": "", "pt": "-"}
_starts_with_vowel_sound = re.compile(r"(?!uni[^nm]|us[eau]|ut[ei]|eu|one\b)[aeiou]|hour|hono|hones|heir").match
_EXTRA_SPACE_PATTERN = re.compile(r" (?=[,.;:!?)%](?: |$))|(?<=[(¿¡]) |(?<=\b[^\Ws]') ")
_may_have_extra_space = re.compile(r"[,.;:!?()%¿¡']").search


def format_citation(pattern: Pattern, forms: Sequence[str], lang: str | None) -> str:
    """Return the citation form of `pattern`.

    `forms` has the text of each element: for the head verb its infinitive, without prefix or clitic. An empty string
    selects a slot's placeholder. Only English has one for a determiner, or for the object of a verb.
    """
    words = list(forms)
    if "" in words:
        _insert_placeholders(pattern, words, lang)
    if pattern[0].tag == VERB and lang != "en" and len(pattern) > 1:
        words = _order_verbal_words(pattern, words, lang)
    text = " ".join(filter(None, words))
    return _EXTRA_SPACE_PATTERN.sub("", text) if _may_have_extra_space(text) else text


def _insert_placeholders(pattern: Pattern, words: list[str], lang: str | None) -> None:
    placeholders = _PLACEHOLDERS.get(lang, _DEFAULT_PLACEHOLDERS)
    for index, (word, tag) in enumerate(pattern):
        if words[index]:
            continue
        if tag < FIRST_SLOT:
            words[index] = word
        elif tag == DETERMINER_SLOT:
            if lang == "en" and index + 1 < len(pattern):
                noun = pattern[index + 1].word
                if words[index + 1].lower() in (noun, ""):  # a plural has no article
                    words[index] = "an" if _starts_with_vowel_sound(noun) else "a"
        elif tag != OBJECT_SLOT or not _is_object_implied(pattern, index, lang):
            words[index] = placeholders.get(tag, "")


def _is_object_implied(pattern: Pattern, index: int, lang: str | None) -> bool:
    if pattern[0].tag != VERB:
        return False
    if lang == "en":
        return index == len(pattern) - 2 and pattern[-1].tag == PARTICLE
    return index == 1 or pattern[index - 1].tag in (PREFIX, REFLEXIVE_SLOT)


def _order_verbal_words(pattern: Pattern, words: list[str], lang: str | None) -> list[str]:
    verb, start = words[0], 1
    if pattern[1].tag == PREFIX:
        verb, start = words[1] + verb, 2
    if lang in VERB_FINAL_LANGUAGES:
        if len(pattern) > start and pattern[-1].tag == ADP:
            return [*words[start:-1], verb, words[-1]]
        return [*words[start:], verb]
    if lang in _CLITIC_SEPARATORS and len(pattern) > start and pattern[start].tag == REFLEXIVE_SLOT:
        verb, start = f"{verb}{_CLITIC_SEPARATORS[lang]}se", start + 1
    return [verb, *words[start:]]
