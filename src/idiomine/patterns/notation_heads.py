"""Whether an entry is verbal, and which word is its head."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from idiomine.patterns.notation_terms import GERUND, HOMOGRAPH, INFINITIVE, INFLECTED, NO_VERB
from idiomine.patterns.notation_words import VERB_FINAL_LANGUAGES
from idiomine.pos import tags as pos
from idiomine.text.function_words import WordClass

type PartOfSpeech = Literal["verb", "noun", "name", "modifier", "connective", "saying"]

_VERB_TAGS = (pos.VERB, pos.AUX)
_PRECEDING_ROLES = frozenset(["reflexives", "personal_reflexives", "negations"])


class Word(NamedTuple):
    """A `Term`, after its position in the entry and the tag that it has there."""

    position: int
    tag: int
    roles: frozenset[str]
    word_class: int
    verb_form: int
    is_capitalized: bool
    slot: int


class Head(NamedTuple):
    position: int
    is_likely: bool  # whether the verbal reading comes first
    is_ambiguous: bool  # whether there is a non-verbal reading too


def find_head(words: Sequence[Word], lang: str | None, hint: PartOfSpeech | None, is_headword: bool) -> Head | None:
    """Return the head verb of an entry, or None if it has no verbal reading."""
    if hint not in (None, "verb", "saying"):
        return None
    if lang in VERB_FINAL_LANGUAGES:
        head = _find_final_head(words, lang, hint == "verb")
    else:
        head = _find_initial_head(words, lang, hint == "verb")
    if head is None or hint == "verb" or not is_headword:
        return head
    if words[head.position].verb_form != INFINITIVE or (hint == "saying" and (lang != "en" or not head.is_likely)):
        return None
    return head


def is_finite_auxiliary(word: Word) -> bool:
    return word.word_class in (WordClass.COPULA, WordClass.AUXILIARY) and word.verb_form == INFLECTED


def _can_be_verb(word: Word) -> bool:
    is_verb_class = word.word_class in (WordClass.OPEN, WordClass.COPULA, WordClass.AUXILIARY)
    return (
        word.verb_form != NO_VERB and (is_verb_class or "infinitives" in word.roles) and "negations" not in word.roles
    )


def _find_initial_head(words: Sequence[Word], lang: str | None, is_verbal: bool) -> Head | None:
    """The head is the first word after any placeholder, clitic or negation."""
    head = next((word for word in words if not word.slot and not word.roles & _PRECEDING_ROLES), None)
    if head is None:
        return None
    if lang == "cs" and head.verb_form != INFINITIVE and words[-1].verb_form == INFINITIVE and is_verbal:
        return Head(words[-1].position, True, False)
    following = words[head.position + 1 :]
    if is_finite_auxiliary(head) and len(following) > 1 and following[0].tag == pos.PARTICIPLE:
        return Head(following[0].position, True, True)
    is_negated = any("negations" in word.roles for word in words[: head.position])
    if is_negated:
        is_complete = head.verb_form == INFINITIVE and len(words) - head.position > 2
        return Head(head.position, False, True) if is_complete and _can_be_verb(head) else None
    if is_verbal and (head.verb_form != NO_VERB or head.word_class == WordClass.OPEN):
        return Head(head.position, True, head.verb_form == NO_VERB)
    if lang == "en":
        return _judge_english_head(head, following) if _can_be_verb(head) else None
    has_reflexive = "has_clitic" in head.roles or any("reflexives" in word.roles for word in words[: head.position + 2])
    if not _can_be_verb(head):
        is_unknown_verb = not head.word_class and (head.tag == pos.VERB or (has_reflexive and len(words) == 2))
        return Head(head.position, has_reflexive, True) if is_unknown_verb else None
    if head.tag == pos.PARTICIPLE and len(following) > 1 and following[0].tag == pos.ADP:
        return Head(head.position, True, True)
    if head.verb_form == INFINITIVE:
        return Head(
            head.position, has_reflexive or head.tag not in (pos.NOUN, pos.PROPN) or "light" in head.roles, True
        )
    is_noun_phrase = len(words) == 2 and words[1].tag in (pos.ADJ, pos.NOUN) and "light" not in head.roles
    return Head(head.position, (head.tag in _VERB_TAGS and not is_noun_phrase) or has_reflexive, True)


def _judge_english_head(head: Word, following: Sequence[Word]) -> Head | None:
    if not following:
        return None
    second, is_tagged_as_verb = following[0], head.tag in _VERB_TAGS
    has_object = bool(second.slot) or second.word_class == WordClass.DETERMINER or "personal_objects" in second.roles
    has_object |= second.word_class == WordClass.PRONOUN and "subjects" not in second.roles
    is_clause = any(word.word_class == WordClass.COPULA and word.verb_form != INFINITIVE for word in following)
    if head.word_class == WordClass.AUXILIARY and "light" not in head.roles:
        return None
    if is_clause or "subjects" in second.roles or second.word_class == WordClass.CONJUNCTION:
        return Head(head.position, is_tagged_as_verb and head.verb_form == INFINITIVE, True)
    if has_object:
        return Head(head.position, True, not is_tagged_as_verb and not second.slot)
    if "light" in head.roles and not second.is_capitalized and (head.verb_form != GERUND or is_tagged_as_verb):
        return Head(head.position, head.verb_form != HOMOGRAPH or is_tagged_as_verb or not second.word_class, True)
    if head.verb_form == HOMOGRAPH and not is_tagged_as_verb:
        return None
    if "particles" in second.roles or ("prepositional_particles" in second.roles and len(following) == 1):
        return Head(head.position, True, not is_tagged_as_verb)
    if "genitive_markers" in second.roles and not is_tagged_as_verb and len(following) > 1:
        return None
    if head.verb_form == INFINITIVE and second.tag in (pos.ADP, pos.PART):
        return Head(
            head.position, is_tagged_as_verb or (head.tag == pos.NOUN and "genitive_markers" not in second.roles), True
        )
    if head.tag in (pos.PRON, pos.ADV):
        return None
    if head.verb_form != INFLECTED:
        return Head(head.position, is_tagged_as_verb and head.verb_form != GERUND, True)
    # A participle before a noun is an attribute: *barbed wire*, but *shook hands*.
    is_predicate = second.tag in (pos.ADJ, pos.ADV) or (is_tagged_as_verb and second.tag not in (pos.NOUN, pos.PROPN))
    return Head(head.position, is_predicate or "finite_suffix" in head.roles, True)


def _find_final_head(words: Sequence[Word], lang: str | None, is_verbal: bool) -> Head | None:
    """The head is a last verb, before any governed preposition, or else a first verb in the order of a main clause."""
    if not is_verbal and any("subjects" in word.roles for word in words[:1]) and words[-1].verb_form != INFINITIVE:
        return None
    content_words = [word for word in words if not word.slot and word.word_class != WordClass.ADPOSITION]
    content_words = [word for word in content_words if "reflexives" not in word.roles]
    if not content_words:
        return None
    first, last = content_words[0], content_words[-1]
    is_marked = is_verbal or any(word.slot or "reflexives" in word.roles for word in words)
    is_noun = last.is_capitalized and lang == "de" and last.position > 0
    if _can_be_verb(last) and not is_noun and last.verb_form == INFINITIVE:
        is_likely = is_marked or lang == "de" or len(words) == 1 or last.tag in _VERB_TAGS or "light" in last.roles
        return Head(last.position, is_likely or "has_prefix" in last.roles, not is_marked and lang != "de")
    if _can_be_verb(first) and all(word.slot or "reflexives" in word.roles for word in words[: first.position]):
        has_prefix = "prefixes" in words[-1].roles or (len(words) == 1 and "has_prefix" in first.roles)
        is_likely = first.tag in _VERB_TAGS or "light" in first.roles or (has_prefix and not first.is_capitalized)
        if is_marked or is_likely or not first.is_capitalized:
            return Head(first.position, is_marked or is_likely, not is_marked and not has_prefix)
    if _can_be_verb(last) and not is_noun and (is_marked or last.tag in (*_VERB_TAGS, pos.PARTICIPLE)):
        return Head(last.position, True, not is_marked)
    return Head(last.position, True, True) if is_verbal and not is_noun else None
