"""The structure of an entry: whether it is verbal, its head, the order of its elements, and their tags."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from idiomine.patterns.model import (
    DETERMINER_SLOT,
    FIRST_SLOT,
    OBJECT_SLOT,
    OPTIONAL_WORD_SLOT,
    POSSESSIVE_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
)
from idiomine.patterns.notation_heads import PartOfSpeech, Word, find_head, is_finite_auxiliary
from idiomine.patterns.notation_terms import (
    GERUND,
    INFINITIVE,
    INFLECTED,
    NO_VERB,
    PREFIX_FIELD,
    VERB_FIELD,
    WORD_FIELD,
)
from idiomine.patterns.notation_words import VERB_FINAL_LANGUAGES
from idiomine.pos import tags as pos
from idiomine.text.function_words import WordClass


class Part(NamedTuple):
    """An element of a template. A fixed word is spelling `field` of the entry's word at `position`."""

    tag: int
    position: int = -1
    field: int = WORD_FIELD


type Template = tuple[Part, ...]
type Mode = Literal["typed", "headword"]


def build_templates(words: Sequence[Word], lang: str | None, hint: PartOfSpeech | None, mode: Mode) -> list[Template]:
    """Return the templates of a tagged entry, the likeliest first."""
    head = find_head(words, lang, hint, mode == "headword")
    non_verbal = [_build_non_verbal(words, hint, head is not None)]
    if head is None:
        return non_verbal
    verbal = _build_verbal(words, head.position, lang, mode)
    if "homonyms" in words[head.position].roles:
        others = [(Part(pos.VERB, head.position), *template[1:]) for template in verbal]
        is_infinitive = hint == "verb" or words[head.position].verb_form == INFINITIVE
        verbal = others + verbal if is_infinitive else verbal + others
    if not head.is_likely:
        return non_verbal + verbal[:1]
    return verbal + (non_verbal if head.is_ambiguous or not verbal else [])


def build_untagged_templates(words: Sequence[Word], lang: str | None, hint: PartOfSpeech | None) -> list[Template]:
    """Return the templates of an entry in a language without a tagger. A reflexive may precede or follow its verb.

    Only a lenient search finds a verbal template in such text, so the words in sequence are an alternative.
    """
    parts = [
        Part(OPTIONAL_WORD_SLOT) if word.slot else Part(pos.X if word.tag == pos.VERB else word.tag, word.position)
        for word in words
    ]
    templates = [_trim_slots(parts)]
    if len(words) > 1 and hint in (None, "verb") and any("reflexives" in word.roles for word in words[:2]):
        templates.append(_trim_slots([parts[1], parts[0], *parts[2:]]))
    fixed_words = [word for word in words if not word.slot and "reflexives" not in word.roles]
    if hint == "verb" and fixed_words:
        head = fixed_words.pop(-1 if lang == "eu" else 0)
        reflexive = [Part(REFLEXIVE_SLOT)] if any("reflexives" in word.roles for word in words) else []
        tail = [parts[word.position] for word in fixed_words]
        templates.insert(0, (Part(pos.VERB, head.position, VERB_FIELD), *reflexive, *tail))
    return templates


def _trim_slots(parts: Sequence[Part]) -> Template:
    fixed_indices = [index for index, part in enumerate(parts) if part.tag < FIRST_SLOT]
    if not fixed_indices:
        return ()
    ending = [part for part in parts[fixed_indices[-1] + 1 :] if part.tag in (POSSESSIVE_SLOT, REFLEXIVE_SLOT)]
    return (*parts[fixed_indices[0] : fixed_indices[-1] + 1], *ending[:1])


def _convert_word(word: Word) -> Part:
    if word.slot:
        return Part(word.slot)
    if word.tag in (pos.VERB, pos.PARTICIPLE, pos.AUX) and word.verb_form == NO_VERB and not word.word_class:
        return Part(pos.ADJ if word.tag == pos.PARTICIPLE else pos.NOUN, word.position)
    is_common_noun = word.tag == pos.X or (word.tag == pos.PROPN and not word.is_capitalized)
    return Part(pos.NOUN if is_common_noun else word.tag, word.position)


def _build_non_verbal(words: Sequence[Word], hint: PartOfSpeech | None, has_verbal_reading: bool) -> Template:
    parts = [_convert_word(word) for word in words]
    is_name = hint == "name" or (words[-1].tag == pos.PROPN and all(word.is_capitalized for word in words))
    for index, (word, part) in enumerate(zip(words, parts, strict=True)):
        is_verb = part.tag in (pos.VERB, pos.AUX)
        follows_marker = index > 0 and words[index - 1].tag in (pos.PART, pos.PRON)
        if is_name and word.is_capitalized:
            parts[index] = part._replace(tag=pos.PROPN)
        elif is_verb and hint in ("noun", "name") and not word.word_class and not follows_marker:
            parts[index] = part._replace(tag=pos.NOUN)
    template = _trim_slots(parts)
    if not template:
        return template
    first_tag = _choose_first_tag(words[template[0].position], template, hint, has_verbal_reading)
    return (template[0]._replace(tag=first_tag), *template[1:])


def _choose_first_tag(word: Word, template: Template, hint: PartOfSpeech | None, has_verbal_reading: bool) -> int:
    """Return a tag other than VERB. NOUN excludes a token that is tagged as a verb, unless a noun ends the pattern."""
    tag, is_compound = template[0].tag, template[-1].tag in (pos.NOUN, pos.PROPN)
    if tag == pos.VERB and hint in ("verb", "saying"):
        return pos.AUX
    if tag not in (pos.VERB, pos.NOUN) or not (word.tag == pos.VERB or word.verb_form == GERUND):
        return tag
    if word.verb_form in (INFLECTED, GERUND) and not is_compound:
        return pos.PARTICIPLE
    return pos.NOUN if is_compound or has_verbal_reading else pos.ADJ


def _build_verbal(words: Sequence[Word], head_index: int, lang: str | None, mode: Mode) -> list[Template]:
    head, others = words[head_index], [word for word in words if word.position != head_index]
    start = [Part(pos.VERB, head_index, VERB_FIELD)]
    if "has_prefix" in head.roles:
        start.append(Part(PREFIX, head_index, PREFIX_FIELD))
    reflexive = None if lang == "en" else _find_reflexive(others, head, lang)
    others = [word for word in others if word is not reflexive and not _is_omitted(word, head, lang)]
    reflexive_parts = [Part(REFLEXIVE_SLOT)] if reflexive or "has_clitic" in head.roles else []
    readings = _split_prefix(others, head, mode) if lang in VERB_FINAL_LANGUAGES else [([], others)]
    templates = [
        _trim_slots([*start, *prefix, *reflexive_parts, *tail])
        for prefix, tail_words in readings
        for tail in _list_tails(tail_words, head, lang, mode)
    ]
    return [template for template in dict.fromkeys(templates) if len(template) > 1]


def _find_reflexive(words: Sequence[Word], head: Word, lang: str | None) -> Word | None:
    for index, word in enumerate(words):
        if lang in VERB_FINAL_LANGUAGES and _follows_preposition(words, index):
            continue  # *mit sich bringen*: the pronoun belongs to the tail
        is_near = lang in VERB_FINAL_LANGUAGES or word.position <= head.position + 1
        if is_near and ("reflexives" in word.roles or (word.tag == pos.REFLEXIVE and not word.roles)):
            return word
        is_clitic = abs(word.position - head.position) == 1 and word.tag in (pos.PRON, pos.REFLEXIVE)
        if is_clitic and "personal_reflexives" in word.roles and head.verb_form != INFINITIVE:
            return word
    return None


def _follows_preposition(words: Sequence[Word], index: int) -> bool:
    previous = words[index - 1]
    return previous.position == words[index].position - 1 and previous.word_class == WordClass.ADPOSITION


def _is_omitted(word: Word, head: Word, lang: str | None) -> bool:
    """Whether `word` is an infinitive marker, a negation or an auxiliary, which does not stay next to the verb."""
    if word.position != head.position - 1:
        return False
    if lang not in VERB_FINAL_LANGUAGES and is_finite_auxiliary(word):
        return True
    return "negations" in word.roles or ("infinitive_markers" in word.roles and word.position > 0)


def _split_prefix(words: list[Word], head: Word, mode: Mode) -> list[tuple[list[Part], list[Word]]]:
    """Return the readings of a last word that may be a prefix or a preposition: *hört auf*, *warten auf*."""
    if not words or "has_prefix" in head.roles or "prefixes" not in words[-1].roles:
        return [([], words)]
    last = words[-1]
    as_prefix: tuple[list[Part], list[Word]] = ([Part(PREFIX, last.position)], words[:-1])
    if last.word_class != WordClass.ADPOSITION:
        return [as_prefix]
    readings = [as_prefix, ([], [*words[:-1], last._replace(tag=pos.ADP)])]
    if last.position > head.position and head.verb_form == INFINITIVE:
        readings.reverse()
    return readings[:1] if mode == "headword" else readings


def _list_tails(words: list[Word], head: Word, lang: str | None, mode: Mode) -> list[list[Part]]:
    if lang in VERB_FINAL_LANGUAGES:
        words = _remove_free_complements(words)
    tail = [_convert_tail_word(words, index, mode) for index in range(len(words))]
    if tail and words[-1].word_class == WordClass.ADPOSITION and tail[-1].tag < FIRST_SLOT:
        tail[-1] = tail[-1]._replace(tag=pos.ADP)
    if len(tail) > 1 and "particles" in words[-1].roles:
        tail[-1] = tail[-1]._replace(tag=pos.PARTICLE)
    if particle_tails := _list_particle_tails(words, tail, head):
        return particle_tails
    if tail and all(word.word_class == WordClass.ADPOSITION for word in words[1:]) and _is_noun(words[0], head, lang):
        tail[0] = tail[0]._replace(tag=pos.NOUN)
    tags = [part.tag for part in tail]
    if tags[:1] == [pos.NOUN] and tags[1:] in ([], [pos.ADP], [pos.ADP, OBJECT_SLOT]):
        return [tail, [Part(DETERMINER_SLOT), *tail]]
    if tags[1:2] == [pos.NOUN] and "indefinite_articles" in words[0].roles:
        open_tail = [Part(DETERMINER_SLOT), *tail[1:]]
        return [open_tail] if "light" in head.roles else [tail, open_tail] if mode == "headword" else [tail]
    if tags[:1] == [POSSESSIVE_SLOT] and "particles" in words[-1].roles:
        return [tail, [tail[-1]._replace(tag=pos.PARTICLE), *tail[:-1]]]
    return [tail]


def _is_noun(word: Word, head: Word, lang: str | None) -> bool:
    """Whether the only content word of a tail is a noun that has a wrong tag: do *harm*, dar *salto*."""
    if word.slot or word.word_class or lang in VERB_FINAL_LANGUAGES:
        return False
    if lang == "en":
        return word.tag == pos.VERB and "light" in head.roles
    is_finite_verb = word.tag == pos.VERB and word.verb_form != INFINITIVE
    return is_finite_verb or (word.tag == pos.ADJ and "light" in head.roles)


def _remove_free_complements(words: list[Word]) -> list[Word]:
    """Remove a preposition and its slot before other fixed words, which they may follow: *auf etwas Wert legen*."""
    for index, word in enumerate(words[:-2]):
        if word.word_class == WordClass.ADPOSITION and words[index + 1].slot == OBJECT_SLOT:
            return words[:index] + words[index + 2 :]
    return words


def _convert_tail_word(words: Sequence[Word], index: int, mode: Mode) -> Part:
    word, following = words[index], words[index + 1 :]
    if "reflexives" in word.roles and (index == 0 or _follows_preposition(words, index)):
        return Part(REFLEXIVE_SLOT)
    is_pronoun_object = "personal_objects" in word.roles and mode == "typed" and index == 0
    if is_pronoun_object and following and ("possessives" not in word.roles or following[0].word_class):
        return Part(OBJECT_SLOT)
    is_possessive = "possessives" in word.roles or (mode == "typed" and "speaker_possessives" in word.roles)
    if is_possessive and following and not following[0].word_class:
        return Part(POSSESSIVE_SLOT)
    part = _convert_word(word)
    is_object = index == 0 or words[index - 1].word_class == WordClass.DETERMINER or words[index - 1].slot
    if part.tag == pos.VERB and is_object and index and words[index - 1].slot != OBJECT_SLOT:
        return part._replace(tag=pos.NOUN)
    return part


def _list_particle_tails(words: list[Word], tail: list[Part], head: Word) -> list[list[Part]]:
    """Return the tails of an English verb that start with a particle, or with a preposition that may be one."""
    index = 1 if len(tail) > 1 and tail[0].tag == OBJECT_SLOT else 0
    if not tail or not words[index].roles & {"particles", "prepositional_particles"}:
        return []
    following = list(_trim_slots(tail[index:])[1:])
    start = tail[:index] if following else []  # a particle implies an object slot before it
    as_particle, as_preposition = (
        [*start, tail[index]._replace(tag=tag), *following] for tag in (pos.PARTICLE, pos.ADP)
    )
    if "particles" in words[index].roles:
        return [as_particle]
    if following:
        return [as_particle if following[0].tag == pos.ADP else as_preposition]
    is_particle = index == 1 or (len(tail) == 1 and "native" in head.roles)
    return [as_particle, as_preposition] if is_particle else [as_preposition, as_particle]
