"""The syntax of entries as people type them: bullets, quotes, "to", brackets, slashes and placeholders.

Nothing here lemmatizes or tags. A fixed word keeps its case, and has the tag X.
"""

import re
import reprlib
from collections.abc import Collection
from functools import lru_cache
from itertools import product
from math import prod
from typing import NamedTuple

from idiomine.errors import IdiomineError
from idiomine.patterns.model import FIRST_SLOT, OBJECT_SLOT, POSSESSIVE_SLOT, Element, Pattern
from idiomine.patterns.notation_words import get_placeholder_slots, get_word_roles
from idiomine.pos.tags import X
from idiomine.text.characters import normalize_unicode
from idiomine.text.function_words import WordClass, get_function_words
from idiomine.text.lemmatizer import load_lemma_dictionary
from idiomine.text.tokenizer import split_words

MAX_ALTERNATIVES = 64
MAX_NOTATION_LENGTH = 1000  # characters; a longer entry is literal text

_QUOTES = "\"'“”„‘’‚«»‹›"
_PREFIX_PATTERN = re.compile(
    rf"(?:[-–—*+>#]+ |[-–—*•◦‣▪■□●○·→✓]+ ?|\d{{1,4}}\.(?=[^\W\d])|\(?(?:\d{{1,4}}|[a-z])\) ?"
    rf"|\d{{1,4}}(?:[.:]| [-–]) |[{_QUOTES}¡¿] ?)*"
)
_SUFFIX_CHARACTERS = f" .!?…,;:*。！？؟{_QUOTES}"
_GRAMMAR_LABEL_PATTERN = re.compile(r"[(\[]\+? ?(?:Dat|Akk|Gen)\.?[)\]]|\+ ?(?:Dat|Akk|Gen)\b\.?")
_ELLIPSIS_PATTERN = re.compile(r"(?:\.{3,}|…|~(?!\d)|_{2,})('s)?")
_BRACKET_PATTERN = re.compile(r"(?<!\d)(\([^()]+\)|\[[^\[\]]+\]|\{[^{}]+\}|<[^<>]+>)")
_SEPARATOR_PATTERN = re.compile(r" ?[/|] ?")
_ALTERNATIVE_WORD_PATTERN = re.compile(r"a|[^\W\d][\w.'-]*[^\W\d]\.?")
_FIXED_SLASH_WORDS = ("and/or", "und/oder", "en/of")
_is_plain_ascii = re.compile(r"[A-Za-z]+(?:[ -][A-Za-z]+)*").fullmatch
_OBJECT_MARK, _POSSESSIVE_MARK = "~", "~'s"
_SLOTS_BY_MARK = {_OBJECT_MARK: OBJECT_SLOT, _POSSESSIVE_MARK: POSSESSIVE_SLOT}

_INFINITIVE_PATTERN = re.compile(r"(?:to|\(to\)) (\S+ .+)", re.IGNORECASE)
_MAX_COINCIDENCES = 100  # phrases that a typed list may have both with and without "to"
_VERBS_AMONG_FUNCTION_WORDS = ("be", "have", "do", "back")
# Words that have an -ing form, but are nouns or adjectives after the preposition: to good effect.
_NON_VERBS = "all one good great little full high best hell death date boot wit scale"
# These are expressions only with their infinitive marker.
_FIXED_INFINITIVE_PATTERN = re.compile(
    r"be (?:sure|honest|fair|frank|precise|exact|continued)|(?:begin|start|do) with|die for|speak of"
    r"|say nothing of|tell the truth|say the least|\w+ is .*",
    re.IGNORECASE,
)


class Expansion(NamedTuple):
    alternatives: list[Pattern]  # with their leading and trailing slots
    literals: list[Pattern]  # the entry as running text, where that differs from every alternative
    is_infinitive: bool  # whether an infinitive marker was removed


def expand_notation(text: str, lang: str | None, *, strips_infinitive: bool = True) -> list[Pattern]:
    """Return the word sequences that an entry stands for, the main one first.

    Args:
        text: An entry, such as `hit the hay/sack`.
        lang: The language of its placeholders. None is English.
        strips_infinitive: Whether a leading "to" before a verb is notation.

    Returns:
        Patterns whose words are tokens as typed. None starts with a slot, or ends with an object slot. The entry as
        typed is the last one, unless running text cannot contain it, so that *et al.* and *401(k) plan* match.

    Raises:
        IdiomineError: The entry has more than MAX_ALTERNATIVES alternatives.

    Example:
        >>> [" ".join(word for word, _ in pattern) for pattern in expand_notation("at (long) last", "en")][:2]
        ['at long last', 'at last']
    """
    alternatives, literals, _ = expand_entry(text, lang, strips_infinitive)
    return [pattern for pattern in dict.fromkeys([*map(trim_slots, alternatives), *literals]) if pattern]


def expand_entry(text: str, lang: str | None, strips_infinitive: bool) -> Expansion:
    typed_text = text = " ".join(normalize_unicode(text).split())
    if len(text) > MAX_NOTATION_LENGTH:
        return Expansion([_split_literal(text)], [], False)
    stripped_text = text = strip_decoration(text)
    infinitive = remove_infinitive_marker(text) if strips_infinitive and lang in (None, "en") else None
    text = _ELLIPSIS_PATTERN.sub(r" ~\1 ", _GRAMMAR_LABEL_PATTERN.sub("", infinitive or text))
    variants = [
        segments
        for bracket_variant in _expand_brackets(text, typed_text, lang)
        for segments in _expand_slashes(bracket_variant, typed_text)
    ]
    _check_alternative_count(len(variants), typed_text)
    alternatives = [
        pattern for pattern in dict.fromkeys(_mark_slots(segments, lang) for segments in variants) if pattern
    ]
    roles = get_word_roles(lang or "en")
    has_abbreviation = any("abbreviations" in roles.get(word, ()) for word in re.split(r"[ /()']", text.lower()))
    if has_abbreviation or (any(mark in text for mark in "~([{") and _has_slot(alternatives)):
        return Expansion(alternatives, [], infinitive is not None)
    literals = dict.fromkeys(map(_split_literal, dict.fromkeys([stripped_text, typed_text])))
    return Expansion(
        alternatives, [item for item in literals if item and not _is_covered(item, alternatives)], bool(infinitive)
    )


def strip_decoration(text: str) -> str:
    """Remove a bullet, a number, quotes and final punctuation."""
    prefix = _PREFIX_PATTERN.match(text)
    return text[prefix.end() if prefix else 0 :].rstrip(_SUFFIX_CHARACTERS)


def trim_slots(pattern: Pattern) -> Pattern:
    """Remove leading slots and trailing object slots, which constrain nothing."""
    start, stop = 0, len(pattern)
    while start < stop and pattern[start].tag >= FIRST_SLOT:
        start += 1
    while start < stop and pattern[stop - 1].tag == OBJECT_SLOT:
        stop -= 1
    return pattern[start:stop]


def is_ngram_list(texts: Collection[str]) -> bool:
    """Whether most entries that start with "to" are also listed without it. Then "to" is no notation."""
    remainders = [text[3:] for text in texts if text.startswith(("to ", "To ")) and " " in text[3:]]
    if len(remainders) <= _MAX_COINCIDENCES:
        return False
    return len(set(remainders).intersection(texts)) > max(_MAX_COINCIDENCES, len(remainders) // 2)


def is_plain_entry(text: str, lang: str | None) -> bool:
    """Whether `text` certainly has no notation, and a space between any two tokens. This test is fast."""
    if not (_is_plain_ascii(text) or (text.replace(" ", "").isalpha() and normalize_unicode(text) == text)):
        return False
    words = text.lower().split()
    return words[0] != "to" and get_placeholder_slots(lang).keys().isdisjoint(words)


def remove_infinitive_marker(text: str) -> str | None:
    if not (match := _INFINITIVE_PATTERN.fullmatch(text)) or _FIXED_INFINITIVE_PATTERN.fullmatch(match[1]):
        return None
    return match[1] if _is_english_verb(re.split("[ /]", match[1])[0].lower()) else None


def _is_covered(literal: Pattern, patterns: list[Pattern]) -> bool:
    """Whether one of `patterns` matches `literal`. An inner slot matches its own placeholder."""
    return any(
        len(pattern) == len(literal)
        and (pattern[0], pattern[-1]) == (literal[0], literal[-1])
        and all(element == word or element.tag >= FIRST_SLOT for element, word in zip(pattern, literal, strict=True))
        for pattern in patterns
    )


def _has_slot(patterns: list[Pattern]) -> bool:
    return any(tag >= FIRST_SLOT for pattern in patterns for _, tag in pattern)


def _is_english_verb(word: str) -> bool:
    """Whether the lemma dictionary has a present participle of `word`."""
    if not word or word in get_function_words("en") or word in _NON_VERBS.split():
        return word in _VERBS_AMONG_FUNCTION_WORDS
    stems = (word, word.removesuffix("e"), word + word[-1], word.removesuffix("ie") + "y")
    return any(f"{stem}ing" in load_lemma_dictionary("en") for stem in stems)


def _check_alternative_count(count: int, entry: str) -> None:
    if count > MAX_ALTERNATIVES:
        raise IdiomineError(
            f"the entry {reprlib.repr(entry)} has more than {MAX_ALTERNATIVES} alternatives. "
            "Split it into several entries with fewer brackets and slashes."
        )


def _expand_brackets(text: str, entry: str, lang: str | None) -> list[str]:
    parts = _BRACKET_PATTERN.split(text)  # the odd indices are brackets
    choices = [_list_bracket_choices(part, lang) if index % 2 else [part] for index, part in enumerate(parts)]
    _check_alternative_count(prod(map(len, choices)), entry)
    return ["".join(choice) for choice in product(*choices)]


def _list_bracket_choices(bracket: str, lang: str | None) -> list[str]:
    """Parentheses hold optional text. Other brackets hold the description of a slot, or optional text."""
    contents = _SEPARATOR_PATTERN.split(bracket[1:-1].strip())
    slots = [get_placeholder_slots(lang).get(content.lower()) for content in contents]
    if all(slot == OBJECT_SLOT for slot in slots):
        return [f" {_OBJECT_MARK} "]
    if bracket[0] == "(":
        return [*contents, ""]
    if all(slots):
        return contents
    return [f" {_POSSESSIVE_MARK} "] if bracket[:-1].endswith("'s") else [f" {_OBJECT_MARK} ", *contents]


def _expand_slashes(text: str, entry: str) -> list[tuple[str, ...]]:
    """A slash separates single words, or whole phrases if it has spaces around it and a phrase on each side."""
    phrases = re.split(r" [/|] ", text)
    if not all(" " in phrase.strip() for phrase in phrases):
        phrases = [_SEPARATOR_PATTERN.sub("/", text)]
    variants: list[tuple[str, ...]] = []
    for phrase in phrases:
        choices = [_list_word_choices(segment) for segment in phrase.split()]
        _check_alternative_count(prod(map(len, choices)), entry)
        variants += product(*choices)
    return variants


def _list_word_choices(segment: str) -> list[str]:
    """Abbreviations and numbers keep their slash: TCP/IP, km/h, 24/7."""
    words = _SEPARATOR_PATTERN.split(segment)
    is_choice = all(_ALTERNATIVE_WORD_PATTERN.fullmatch(word) and not word.isupper() for word in words)
    return words if is_choice and segment.lower() not in _FIXED_SLASH_WORDS else [segment]


def _mark_slots(segments: tuple[str, ...], lang: str | None) -> Pattern:
    slots = get_placeholder_slots(lang)
    words = [segment.lower() for segment in segments]
    elements: list[Element] = []
    for index, word in enumerate(words):
        if (slot := slots.get(word) or _SLOTS_BY_MARK.get(word)) is None or _is_fixed_placeholder(
            words, index, lang or "en"
        ):
            elements += _split_literal(segments[index])
        elif not elements or elements[-1].tag != slot:
            elements.append(Element("", slot))
    return tuple(elements)


def _is_fixed_placeholder(words: list[str], index: int, lang: str) -> bool:
    """Whether a placeholder is an ordinary word here: *something else*, *or something*, *one's own*."""
    roles = get_word_roles(lang).get(words[index], frozenset())
    if "abbreviations" in roles or not roles:
        return False
    if "objects" not in roles:
        return index == 0 and len(words) <= 2
    if index == 0:
        return lang not in ("de", "nl", "cs", "eu") or (len(words) == 2 and not words[1].endswith(("n", "t")))
    classes = [get_function_words(lang).get(word) for word in words[:index]]
    if index == len(words) - 1 and (index == 1 or classes == [WordClass.ADPOSITION] * 2):
        return True
    return classes[-1] == WordClass.CONJUNCTION or words[index + 1 : index + 2] == ["else"]


def _split_literal(text: str) -> Pattern:
    return tuple(Element(word, X) for segment in text.split() for word in _split_segment(segment))


@lru_cache(maxsize=1 << 14)
def _split_segment(segment: str) -> list[str]:
    return [segment] if segment.isalpha() else split_words(segment)
