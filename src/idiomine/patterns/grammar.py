"""What the search needs to know of a language: its word order, and the classes of some closed-class words."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from idiomine.pos.tags import TAG_COUNT
from idiomine.runtime.array_types import UInt32Array
from idiomine.text.case_folding import fold_spelling
from idiomine.text.function_words import get_gap_words

ENGLISH_ORDER = 0  # the tail follows the verb or its object; particles
ROMANCE_ORDER = 1  # the same, with clitics, and adjectives after their noun
BRACKET_ORDER = 2  # the tail is anywhere in the clause; separable prefixes
FREE_ORDER = 3  # the tail is near the verb, on either side

# Word classes: the bits above those of the tags, so that one bit set describes a token. Saved indexes contain them.
GAP_WORD = 1 << TAG_COUNT  # fills a WORD_SLOT
ARTICLE = GAP_WORD << 1  # a determiner that cannot end a noun phrase
POSSESSIVE_WORD = GAP_WORD << 2
REFLEXIVE_WORD = GAP_WORD << 3  # may be reflexive
CLITIC = GAP_WORD << 4
SUBJECT_PRONOUN = GAP_WORD << 5  # cannot be an object
RELATIVE_WORD = GAP_WORD << 6
PARTICLE_WORD = GAP_WORD << 7  # in English, seldom a preposition; in BRACKET_ORDER, may be a separable prefix
GENITIVE_MARKER = GAP_WORD << 8
OBJECT_MARKER = GAP_WORD << 9
QUANTIFIER = GAP_WORD << 10  # a noun that passes the role of head to its complement: a *lot* of decisions
ADVERBIAL = GAP_WORD << 11  # acts as an adverb, whatever its tag
INFINITIVE_MARKER = GAP_WORD << 12
SUBORDINATOR = GAP_WORD << 13  # starts a subordinate clause if it follows a comma, whatever its tag
COMPARISON_WORD = GAP_WORD << 14
COMMA = GAP_WORD << 15  # punctuation after which a clause may continue
INNER_MARK = GAP_WORD << 16  # punctuation that does not end a phrase
APOSTROPHE = GAP_WORD << 17
HYPHEN = GAP_WORD << 18
PERIOD = GAP_WORD << 19
ORDINAL_NUMBER = GAP_WORD << 20  # may be an ordinal if a period follows: am *24*. Februar
# Classes of verb lemmas.
PASSIVE_AUXILIARY = GAP_WORD << 21
MODAL_VERB = GAP_WORD << 22  # may stand between another verb and its clitic or subject
DITRANSITIVE_VERB = GAP_WORD << 23

POSSESSIVE_SUFFIX = GAP_WORD << 24  # a class of words: the s of a detached 's

_WORD_ORDERS = {
    "en": ENGLISH_ORDER,
    **dict.fromkeys(("es", "pt", "ca", "gl", "fr", "it"), ROMANCE_ORDER),
    **dict.fromkeys(("de", "nl", "af"), BRACKET_ORDER),
}
_PUNCTUATION = {HYPHEN: "-", COMMA: ", - \u2013 \u2014 ( )", INNER_MARK: "\" ' ` „ “ ” « » % $ € £ / &"}
_WORDS = {
    "en": {
        ARTICLE: "a an the my your our their its every",
        POSSESSIVE_WORD: "my your his her its our their one's someone's somebody's whose thy",
        REFLEXIVE_WORD: "myself yourself himself herself itself ourselves yourselves themselves oneself thyself",
        SUBJECT_PRONOUN: "i he she we they who i'm i've i'd i'll he's he'd he'll she's she'd she'll we're we've we'd "
        "we'll they're they've they'd they'll you're you've you'd you'll it's",
        RELATIVE_WORD: "that which",
        PARTICLE_WORD: "up out off down away back apart aside forth forward together ahead along around round",
        GENITIVE_MARKER: "of",
        QUANTIFIER: "lot lots number series couple kind sort type bit plenty deal amount variety range dozen hundred "
        "thousand million many much most more few several none",
        ADVERBIAL: "not n't today yesterday tomorrow tonight",
        INFINITIVE_MARKER: "to",
        APOSTROPHE: "'",
        POSSESSIVE_SUFFIX: "s",
        PASSIVE_AUXILIARY: "be get",
        MODAL_VERB: "have need go seem ought want",
        DITRANSITIVE_VERB: "give do pay show lend teach tell offer send grant cut wish bid deal owe ask cause",
    },
    "de": {
        POSSESSIVE_WORD: " ".join(
            stem + ending
            for stem in ("mein", "dein", "sein", "ihr", "unser", "eur")
            for ending in ("", "e", "em", "en", "er", "es")
        ),
        REFLEXIVE_WORD: "sich mich dich uns euch mir dir",
        RELATIVE_WORD: "der die das den dem denen deren dessen welche welcher welches welchen welchem",
        PARTICLE_WORD: "ab an auf aus bei dar durch ein empor entgegen fehl fern fest fort frei heim her herab heran "
        "herauf heraus herbei herein herum herunter hervor hin hinab hinauf hinaus hinein hinter hinterher hinweg "
        "hinzu hoch inne los mit nach nahe nieder preis raus rein runter stand statt teil um unter über überein vor "
        "voran voraus vorbei vorüber wahr weg weiter wider zu zurecht zurück zusammen zuvor bereit auseinander",
        INFINITIVE_MARKER: "zu",
        SUBORDINATOR: "um ohne dass weil wenn ob obwohl wo was wobei nachdem bevor",
        COMPARISON_WORD: "als wie",
        ORDINAL_NUMBER: " ".join(map(str, range(1, 100))),
        PERIOD: ".",
    },
    "nl": {
        POSSESSIVE_WORD: "mijn mijne m'n jouw je uw zijn zijne z'n haar hare ons onze hun hunne",
        REFLEXIVE_WORD: "zich zichzelf me mij mezelf je jezelf ons onszelf",
        RELATIVE_WORD: "die dat welke",
        PARTICLE_WORD: "aan achter af bij binnen buiten deel door heen in langs los mee mede na neer om onder op over "
        "plaats rond samen tegen terecht terug thuis toe uit vast voor voorbij voort vooruit weg",
        INFINITIVE_MARKER: "te",
        SUBORDINATOR: "om zonder omdat terwijl waar wat hoewel nadat voordat",
        COMPARISON_WORD: "als dan",
    },
    "es": {
        ARTICLE: "el la los las un una su sus mi mis tu tus",
        POSSESSIVE_WORD: "mi mis tu tus su sus nuestro nuestra nuestros nuestras vuestro vuestra vuestros vuestras",
        REFLEXIVE_WORD: "se me te nos os",
        CLITIC: "se me te nos os le les lo la los las",
        RELATIVE_WORD: "que",
        GENITIVE_MARKER: "de del",
        OBJECT_MARKER: "a al",
        QUANTIFIER: "serie tipo montón conjunto número par multitud clase",
        ADVERBIAL: "no",
        INFINITIVE_MARKER: "a de que",
        PASSIVE_AUXILIARY: "ser estar quedar",
        MODAL_VERB: "poder deber ir querer estar tener volver haber soler empezar comenzar acabar seguir venir",
    },
    "pt": {
        ARTICLE: "o a os as um uma",
        POSSESSIVE_WORD: "meu minha meus minhas teu tua teus tuas seu sua seus suas nosso nossa nossos nossas",
        REFLEXIVE_WORD: "se me te nos vos",
        CLITIC: "se me te nos vos lhe lhes o a os as",
        RELATIVE_WORD: "que",
        GENITIVE_MARKER: "de do da dos das",
        OBJECT_MARKER: "ao à aos às",
        QUANTIFIER: "série tipo monte conjunto número par",
        ADVERBIAL: "não",
        INFINITIVE_MARKER: "a de que",
        PASSIVE_AUXILIARY: "ser estar ficar",
        MODAL_VERB: "poder dever ir querer estar ter haver voltar começar acabar vir",
    },
    "ca": {REFLEXIVE_WORD: "es s' se em m' et t' ens us", GENITIVE_MARKER: "de d'", RELATIVE_WORD: "que"},
    "gl": {REFLEXIVE_WORD: "se me te nos vos", GENITIVE_MARKER: "de do da dos das", RELATIVE_WORD: "que"},
    "fr": {REFLEXIVE_WORD: "se s' me m' te t' nous vous", GENITIVE_MARKER: "de d' du", RELATIVE_WORD: "que qu' qui"},
    "it": {REFLEXIVE_WORD: "si mi ti ci vi", GENITIVE_MARKER: "di del della", RELATIVE_WORD: "che"},
    "cs": {
        POSSESSIVE_WORD: "svůj svá své svou svého svém svým svých svému svými jeho její jejich můj tvůj náš váš",
        REFLEXIVE_WORD: "se si ses sis",
        RELATIVE_WORD: "který kterou které kterého která jenž jež již",
        MODAL_VERB: "moci moct muset musit chtít smět začít začínat",
    },
    "bg": {REFLEXIVE_WORD: "се си", RELATIVE_WORD: "който която което които"},  # noqa: RUF001
    "pl": {REFLEXIVE_WORD: "się sobie"},
    "sk": {REFLEXIVE_WORD: "sa si"},
    **{lang: {REFLEXIVE_WORD: "se si"} for lang in ("sl", "hr", "bs")},
}


class Grammar(NamedTuple):
    word_order: int
    word_classes: UInt32Array  # by word id, up to the highest id that has a class; shifted right by TAG_COUNT
    article_id: int  # English *a*, or a negative number
    article_variant_id: int  # English *an*, which is equal to *a* in a verbal pattern


def list_grammar_words(lang: str | None) -> list[str]:
    """Return the words that a vocabulary must include for `build_grammar`."""
    return list(_get_word_classes(lang))


def build_grammar(lang: str | None, get_word_id: Callable[[str], int]) -> Grammar:
    """Return the grammar of `lang`. `get_word_id` may return NO_WORD for a word that no text has."""
    classes_by_word = _get_word_classes(lang)
    word_ids = np.array([get_word_id(word) for word in classes_by_word], np.int64)
    classes = np.array([word_class >> TAG_COUNT for word_class in classes_by_word.values()], np.uint32)
    word_classes = np.zeros(word_ids.max(initial=0) + 1, np.uint32)
    np.bitwise_or.at(word_classes, word_ids[word_ids >= 0], classes[word_ids >= 0])
    article_ids = (int(get_word_id("a")), int(get_word_id("an"))) if lang == "en" else (-1, -1)
    if min(article_ids) < 0:
        article_ids = (-1, -1)
    return Grammar(_WORD_ORDERS.get(lang or "", FREE_ORDER), word_classes, *article_ids)


@cache
def _get_word_classes(lang: str | None) -> dict[str, int]:
    word_lists = {GAP_WORD: " ".join(sorted(get_gap_words(lang)))} | _PUNCTUATION | _WORDS.get(lang or "", {})
    classes_by_word: dict[str, int] = {}
    for word_class, words in word_lists.items():
        for word in fold_spelling(words, lang).split():
            classes_by_word[word] = classes_by_word.get(word, 0) | word_class
    return classes_by_word
