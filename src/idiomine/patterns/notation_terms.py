"""Terms: the words of an entry, reduced to the features that decide its structure.

Entries whose terms and tags are equal share one analysis, which makes a long list fast.
"""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from idiomine.patterns.classification import get_light_verbs
from idiomine.patterns.grammar import PARTICLE_WORD, build_grammar, list_grammar_words
from idiomine.patterns.notation_words import VERB_FINAL_LANGUAGES, get_word_roles
from idiomine.pos.tags import TAG_COUNT
from idiomine.text.case_folding import convert_to_lowercase
from idiomine.text.function_words import WordClass, get_function_words
lazy from idiomine.pos.readings import Reading

# How a word relates to its verb lemma. A HOMOGRAPH is also an inflected noun with that lemma: hands.
NO_VERB, INFINITIVE, INFLECTED, GERUND, HOMOGRAPH = range(5)
# The indices of a word's spellings.
WORD_FIELD, VERB_FIELD, PREFIX_FIELD = range(3)

# One syllable, or two with a doubled consonant: turn, take, carry, settle.
_has_native_stem = re.compile(r"y?[^aeiouy]*[aeiouy]+[^aeiouy]*(?:e|(.)\1(?:y|ow|le|er|en))?").fullmatch


class Term(NamedTuple):
    roles: frozenset[str] = frozenset()  # fields of `NotationWords`, and those of its verb
    word_class: int = WordClass.OPEN
    verb_form: int = NO_VERB
    is_capitalized: bool = False
    slot: int = 0  # 0 for a word


def describe_word(
    form: str, lang: str | None, read_form: Callable[[str], Reading], lemmas: bool
) -> tuple[Term, tuple[str, str, str]]:
    """Return the term of `form`, and its spellings as a fixed word, a head verb and that verb's prefix."""
    lowercase, (word, verb, attached, _) = convert_to_lowercase(form, lang), read_form(form)
    roles = set(get_word_roles(lang).get(lowercase, ()))
    if form == lowercase and lowercase in _get_prefixes(lang):
        roles.add("prefixes")
    if verb:
        roles.update(_list_verb_roles(verb, attached if lemmas else None, lang))
        if lang == "en" and lowercase != verb:
            roles.add("participle_suffix" if lowercase.endswith(("d", "n", "ne", "t", "ng", "nk")) else "finite_suffix")
    verb_form = INFINITIVE if "infinitives" in roles else _get_verb_form(lowercase, word, verb, attached, lang)
    term = Term(frozenset(roles), get_function_words(lang).get(lowercase, WordClass.OPEN), verb_form, form != lowercase)
    return term, (word, verb or lowercase, attached or "") if lemmas else (lowercase, lowercase, "")


@cache
def _get_prefixes(lang: str | None) -> frozenset[str]:
    """Return the words that the grammar accepts as separable prefixes."""
    if lang not in VERB_FINAL_LANGUAGES:
        return frozenset()
    words = list_grammar_words(lang)
    word_classes = build_grammar(lang, words.index).word_classes.tolist()
    return frozenset(word for word, bits in zip(words, word_classes, strict=True) if bits << TAG_COUNT & PARTICLE_WORD)


def _list_verb_roles(verb: str, attached: str | None, lang: str | None) -> list[str]:
    conditions = {
        "light": verb in get_light_verbs(lang),
        "native": lang == "en" and _has_native_stem(verb),
        "has_clitic": attached == "se",
        "has_prefix": attached and attached != "se",
    }
    return [role for role, condition in conditions.items() if condition]


def _get_verb_form(lowercase: str, word: str, verb: str | None, attached: str | None, lang: str | None) -> int:
    if not verb:
        return NO_VERB
    if lowercase in (verb, f"{attached}{verb}") or (lang in ("es", "pt") and _has_infinitive_host(lowercase, verb)):
        return INFINITIVE
    if lang == "en" and lowercase.endswith("ing"):
        return GERUND
    return HOMOGRAPH if lang == "en" and word == verb else INFLECTED


def _has_infinitive_host(lowercase: str, verb: str) -> bool:
    return lowercase.startswith(verb) and lowercase.removeprefix(verb).lstrip("-").startswith(("se", "l", "me", "te"))
