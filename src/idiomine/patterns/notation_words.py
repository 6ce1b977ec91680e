"""The closed-class words that dictionary notation and citation forms depend on, for each language."""

from functools import cache
from typing import NamedTuple

from idiomine.patterns.model import OBJECT_SLOT, POSSESSIVE_SLOT, REFLEXIVE_SLOT

VERB_FINAL_LANGUAGES = ("de", "nl")  # a citation form ends with its verb, which may have a separable prefix


class NotationWords(NamedTuple):
    """Each field is a string of lowercase words, separated by spaces."""

    abbreviations: str = ""  # placeholders of an object that are never ordinary words
    objects: str = ""  # placeholders of an object that may also be fixed words
    possessors: str = ""  # placeholders of a possessive
    reflexive_placeholders: str = ""
    reflexives: str = ""
    personal_reflexives: str = ""  # also ordinary pronouns
    possessives: str = ""
    speaker_possessives: str = ""  # fixed in a headword: mark my words
    indefinite_articles: str = ""
    definite_articles: str = ""
    negations: str = ""
    subjects: str = ""
    particles: str = ""
    prepositional_particles: str = ""  # as often a preposition
    personal_objects: str = ""
    genitive_markers: str = ""
    homonyms: str = ""  # inflected verbs that are also the infinitive of another verb
    infinitives: str = ""  # verbs that may be taken for a function word or an inflected form
    infinitive_markers: str = ""  # between the tail and a final verb


_NOTATION_WORDS = {
    "en": NotationWords(
        abbreviations="sb sth smb smth sbd sthg s.o s.th s.b sb. sth. smb. smth. s.o. s.th. s.b.",
        objects="something someone somebody",
        possessors="one's someone's somebody's something's sb's sth's smb's sb.'s s.o.'s",
        reflexive_placeholders="oneself",
        reflexives="myself yourself himself herself itself ourselves yourselves themselves",
        possessives="your his her its their",
        speaker_possessives="my our",
        indefinite_articles="a an",
        definite_articles="the",
        negations="not never can't cannot",
        subjects="i he she we they",
        particles="up down out off away back apart aside together forward forth ahead",
        prepositional_particles="on in over through around round about along by behind",
        personal_objects="me you him her us them",
        genitive_markers="of",
        homonyms="lay found saw fell bore wound ground bound",
        infinitives="back lay",
    ),
    "de": NotationWords(
        abbreviations="etw etw. jd jd. jdn jdn. jdm jdm. jmd jmd. jmdn jmdn. jmdm jmdm. jem. jn. jm.",
        objects="etwas jemand jemanden jemandem",
        possessors="jds jds. jmds jmds. jemandes",
        reflexives="sich",
        personal_reflexives="mich dich uns euch",
        possessives="seine seinen seinem seiner seines ihre ihren ihrem ihrer ihres",
        speaker_possessives="mein meine meinen meinem meiner",
        indefinite_articles="ein eine einen",
        definite_articles="der die das den dem",
        infinitive_markers="zu",
        subjects="ich du er es wir man",
    ),
    "nl": NotationWords(
        abbreviations="iem iem.",
        objects="iets iemand",
        possessors="iemands",
        reflexives="zich zichzelf",
        personal_reflexives="me mij je ons",
        possessives="z'n zijn haar hun",
        speaker_possessives="mijn",
        indefinite_articles="een",
        definite_articles="de het",
        infinitive_markers="te",
        subjects="ik jij hij wij we men",
    ),
    "es": NotationWords(
        abbreviations="algn algn. alg.",
        objects="algo alguien",
        reflexives="se",
        personal_reflexives="me te nos os",
        possessives="su sus",
        indefinite_articles="un una",
        definite_articles="el la los las",
        negations="no",
    ),
    "pt": NotationWords(
        abbreviations="alg.",
        objects="algo alguém",
        reflexives="se",
        personal_reflexives="me te",
        possessives="seu sua seus suas",
        indefinite_articles="um uma",
        definite_articles="o a os as",
        negations="não",
    ),
    "cs": NotationWords(
        abbreviations="něk. něc.",
        objects="něco někdo někoho někomu někom někým něčeho něčemu něčem něčím",
        possessors="něčí",
        reflexives="se si",
        possessives="svůj svou své svá svého svém",
    ),
    "bg": NotationWords(objects="нещо някой някого някому", possessors="нечий нечия нечие нечии", reflexives="се си"),
    "eu": NotationWords(objects="zerbait norbait norbaiti"),
}


@cache
def get_word_roles(lang: str | None) -> dict[str, frozenset[str]]:
    """Return for each word the names of the fields of `NotationWords` that list it."""
    roles: dict[str, frozenset[str]] = {}
    for role, words in _NOTATION_WORDS.get(lang or "", NotationWords())._asdict().items():
        for word in words.split():
            roles[word] = roles.get(word, frozenset()) | {role}
    return roles


@cache
def get_placeholder_slots(lang: str | None) -> dict[str, int]:
    """Return the slot that each placeholder stands for. A list of unknown language has the English placeholders."""
    words = _NOTATION_WORDS.get(lang or "en", NotationWords())
    slots = dict.fromkeys(f"{words.abbreviations} {words.objects}".split(), OBJECT_SLOT)
    slots |= dict.fromkeys(words.possessors.split(), POSSESSIVE_SLOT)
    return slots | dict.fromkeys(words.reflexive_placeholders.split(), REFLEXIVE_SLOT)


def list_role_words(lang: str | None, role: str) -> list[str]:
    """Return the words that the field `role` of `NotationWords` lists."""
    return [word for word, roles in get_word_roles(lang).items() if role in roles]


def list_articles() -> list[str]:
    """Return the articles of all languages."""
    tables = _NOTATION_WORDS.values()
    return sorted(
        {word for table in tables for word in f"{table.indefinite_articles} {table.definite_articles}".split()}
    )


def list_placeholders(lang: str | None) -> list[str]:
    return sorted(get_placeholder_slots(lang))
