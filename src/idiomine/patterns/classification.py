"""The category of a pattern, from its tags and from whether its head is a light verb."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise, takewhile

from idiomine.patterns.model import (
    DETERMINER_SLOT,
    MODIFIER_SLOT,
    OBJECT_SLOT,
    OPTIONAL_WORD_SLOT,
    PREFIX,
    REFLEXIVE_SLOT,
    Pattern,
)
from idiomine.pos import tags as pos

OPTIONAL_SLOTS = (OBJECT_SLOT, DETERMINER_SLOT, MODIFIER_SLOT, OPTIONAL_WORD_SLOT)  # these may match no token

_LIGHT_VERBS = {
    "en": "make take give have do pay conduct perform commit",
    "de": "machen nehmen geben haben halten führen treffen stellen leisten spielen üben fassen erheben erteilen",
    "nl": "maken nemen geven hebben doen houden voeren stellen plegen spelen verlenen",
    "es": "hacer dar tener tomar poner echar prestar realizar cometer efectuar",
    "pt": "fazer dar ter tomar pôr prestar realizar cometer efetuar",
    "cs": "dělat udělat mít dát dávat činit učinit provést provádět vzít brát klást",
    "bg": "правя направя давам дам имам взема вземам оказвам окажа извършвам извърша",
    "eu": "egin eman hartu izan ukan eduki",
}
_NOUN_FIRST_LANGUAGES = ("es", "pt", "fr", "it", "ca", "gl", "ro", "eu", "cs", "pl")  # an adjective may follow its noun
_CONTENT_TAGS = frozenset([pos.NOUN, pos.PROPN, pos.VERB, pos.PARTICIPLE, pos.ADJ, pos.ADV])
_LINKING_TAGS = (pos.ADP, pos.SCONJ, pos.CCONJ)
_NOMINAL_TAGS = (pos.NOUN, pos.PROPN)


@cache
def get_light_verbs(lang: str | None) -> frozenset[str]:
    """Return the lemmas of the verbs that form light verb constructions: *make* a decision."""
    return frozenset(_LIGHT_VERBS.get(lang or "", "").split())


def classify_pattern(pattern: Pattern, lang: str | None) -> str | None:
    """Return one of `categories.CATEGORIES`, or None if the content words have no tags."""
    tags = [tag for _, tag in pattern if tag not in OPTIONAL_SLOTS]
    if not tags or (pos.X in tags and _CONTENT_TAGS.isdisjoint(tags)):
        return None
    if pattern[0].tag == pos.VERB:
        return _classify_verbal(tags[1:], pattern[0].word in get_light_verbs(lang))
    if all(tag == pos.PROPN for tag in tags):
        return "name"
    if _is_saying(tags):
        return "saying"
    if _is_connective(tags):
        return "connective"
    return "nominal" if _is_nominal(tags, lang) else "modifier"


def _classify_verbal(tags: Sequence[int], has_light_verb: bool) -> str:
    tail = [tag for tag in tags if tag not in (PREFIX, REFLEXIVE_SLOT)]
    if REFLEXIVE_SLOT in tags:
        return "verb-reflexive" if tail == [] or (tail == [pos.ADP] and tags[-1] == pos.ADP) else "verb-idiom"
    if tail == [pos.PARTICLE] or (not tail and PREFIX in tags):
        return "verb-particle"
    if tail in ([pos.ADP], [pos.PARTICLE, pos.ADP]):
        return "verb-preposition"
    is_light = has_light_verb and PREFIX not in tags and tail in ([pos.NOUN], [pos.NOUN, pos.ADP])
    return "light-verb" if is_light else "verb-idiom"


def _is_saying(tags: Sequence[int]) -> bool:
    """A saying has an interjection, or a verb that neither follows an infinitive marker nor is in a subclause."""
    if pos.INTJ in tags:
        return True
    if tags[0] in (pos.ADP, pos.SCONJ) and pos.PRON not in tags and pos.PUNCT not in tags:
        return False
    return any(
        tag in (pos.VERB, pos.AUX) and previous_tag not in (pos.PART, pos.ADP)
        for previous_tag, tag in pairwise([pos.X, *tags])
    )


def _is_connective(tags: Sequence[int]) -> bool:
    if tags[-1] == pos.SCONJ:
        return tags[0] != pos.NOUN
    return tags[-1] in _LINKING_TAGS and tags[0] in (*_LINKING_TAGS, pos.ADV, pos.PARTICIPLE)


def _is_nominal(tags: Sequence[int], lang: str | None) -> bool:
    """Whether the phrase before the first preposition or conjunction has a noun as its head."""
    head_tags = list(takewhile(lambda tag: tag not in _LINKING_TAGS, tags))
    if tags[0] == pos.ADJ and len(tags) > 3 and tags[1] == pos.CCONJ:
        head_tags = list(tags)
    if not head_tags or (tags[0] == pos.DET and len(head_tags) == 2 and tags[-1] == pos.ADP):
        return False
    if lang in _NOUN_FIRST_LANGUAGES or head_tags[-1] == pos.NUM:
        return head_tags[0] != pos.ADV and any(tag in _NOMINAL_TAGS for tag in head_tags)
    return head_tags[-1] in _NOMINAL_TAGS
