"""Hand-tagged sentences for each construction.

A token is written `word>verb+attached/TAG`, in which all but the word are optional. A star marks the fixed tokens of
the one expected match, and `|` a sentence boundary.
"""

import re
from collections import defaultdict
from itertools import count

import numpy as np
import pytest

from idiomine.patterns import model
from idiomine.patterns.grammar import build_grammar
from idiomine.patterns.index import build_pattern_index
from idiomine.patterns.links import MAX_ANCHORS, find_anchors, find_prefix, find_reflexive
from idiomine.patterns.model import NO_WORD, TaggedTokens, encode_patterns, parse_pattern
from idiomine.patterns.search import find_matches
from idiomine.pos.tags import TAG_NAMES
from idiomine.runtime.jit import interpret_kernels
from idiomine.text.tokenizer import ID_SHIFT, SENTENCE, SPACE_BEFORE_FLAG

DEFAULT_TAGS = {
    word: tag
    for tag, words in {
        "DET": "the a an this der die das den dem eine einen ein el la las una een o uma",
        "PRON": "it he him we they me you er wir sie es hij le lo",
        "ADP": "of in into on for to at am im mit an en de van op na",
        "POSSESSIVE": "his their her my",
        "REFLEXIVE": "himself sich se zich",
        "CCONJ": "and und",
        "SCONJ": "dass weil",
        "PUNCT": ", . -",
    }.items()
    for word in words.split()
}
TAG_ALIASES = {"V": "VERB", "PP": "PARTICIPLE", "P": "PARTICLE", "A": "ADJ"}

ENGLISH = {
    "wipe/VERB out/PARTICLE": [
        "it *wiped>wipe/V *out/P their savings",
        "it *wiped>wipe/V their savings *out/P",
        "it *wiped>wipe/V it *out/ADV .",
        "it *wiped>wipe/V the savings of the poor/A *out/ADP in a day",
        "it *wiped>wipe/V savings and pensions completely/ADV *out/P",
        "he wiped>wipe/V the table and ran>run/V out/P",
        "he wiped>wipe/V it | out/ADV",
        "a wipe>wipe out/P",
    ],
    "take/VERB in/PARTICLE": [
        "he *took>take/V the money *in .",
        "he *took>take/V *in/P the view",
        "he took>take/V the money in the morning",
        "it was>be/AUX taken>take/PP in the morning",
    ],
    "take/VERB <object> into/ADP account/NOUN": [
        "we *took>take/V the cost *into *account",
        "we *took>take/V *into *account the cost",
        "it was>be/AUX *taken>take/PP fully/ADV *into *account",
        "we *took>take/V the old/A man's/POSSESSIVE very/ADV high/A cost *into *account",
        "we took>take/V the money and paid>pay/V it into account",
    ],
    "make/VERB <determiner> decision/NOUN": [
        "we *made>make/V two/NUM hard/A *decision",
        "we *made>make/V *decision",
        "we *made>make/V a lot of policy *decision",
        "we *made>make/V a quick/A , final/A *decision and a decision",
        "the *decision was>be/AUX finally/ADV *made>make/PP",
        "the *decision on the budget has>have/AUX been>be/AUX *made>make/PP",
        "the *decision he'd/PRON *made>make/PP",
        "*decision that/PRON we *made>make/V",
        "the *decision the board had>have/AUX *made>make/PP",
        "*decision *made>make/PP in haste",
        "a *decision to/PART *make>make/V .",
        "the decision made>make/V him angry/A",
        "the decision has>have/AUX made>make/PP for trouble",
        "we made>make/V a copy of the decision",
        "we made>make/V a decision tree",
        "a copy of the decision was>be/AUX made>make/PP",
    ],
    "spill/VERB the/DET beans/NOUN": [
        "he *spilled>spill/V *the proverbial/A *beans",
        "*the *beans were>be/AUX *spilled>spill/PP",
        "his beans were>be/AUX spilled>spill/PP",
        "he spilled>spill/V the coffee beans",
    ],
    "make/VERB an/DET effort/NOUN": ["he *made>make/V *an *effort", "he *made>make/V *a great/A *effort"],
    "take/VERB place/NOUN": [
        "it *took>take/V *place",
        "he took>take/V first/A place",
        "the place was>be/AUX taken>take/PP",
    ],
    "take/VERB advantage/NOUN of/ADP": ["*advantage was>be/AUX *taken>take/PP *of it"],
    "give/VERB a/DET hand/NOUN": ["we *gave>give/V him *a *hand", "we *gave>give/V the man *a *hand"],
    "make/VERB up/PARTICLE <possessive> mind/NOUN": [
        "he *made>make/V *up/P his *mind",
        "he *made>make/V his own/A *mind *up/P",
        "his *mind was>be/AUX *made>make/PP *up/P",
        "he made>make/V up/P the mind",
    ],
    "pull/VERB <possessive> leg/NOUN": ["he *pulled>pull/V the old/A man's/POSSESSIVE *leg", "he pulled>pull/V a leg"],
    "pride/VERB <reflexive> on/ADP": ["he *prides>pride/V *himself *on it", "he prides>pride/V him on it"],
    "rely/VERB on/ADP <object>": ["we *rely>rely/V heavily/ADV *on it", "we rely>rely/V it on it"],
    "put/VERB up/PARTICLE with/ADP": ["we *put>put/V *up/P *with/ADP it"],
    "get/VERB the/DET better/ADJ of/ADP <object> again/ADV": ["it *got>get/V *the *better/A *of the man *again/ADV"],
    "let/VERB know/VERB": ["*let>let/V me *know>know/V"],
    "find/VERB out/PARTICLE": ["we found>find/V a way out/ADP of the room"],
    "hand/NOUN down/ADV": ["he won>win/V *hand>hand *down/ADV", "they hand>hand/V down/P a verdict"],
    "hand/NOUN grenade/NOUN": ["a *hand>hand/V *grenade"],
    "on/ADP <possessive> own/ADJ": ["*on his *own/A", "*on tom '/PUNCT s *own/A", "on the own/A", "on | his own/A"],
    "<possessive> cup/NOUN of/ADP tea/NOUN": ["my *cup *of *tea", "a cup of tea"],
    "by/ADP <reflexive>": ["*by/ADP *himself", "by/ADP him", "by/ADP"],
    "mr/PROPN ./PUNCT speaker/PROPN": ["*mr *. | *speaker"],
}
GERMAN = {
    "finden/VERB statt/PREFIX": [
        "es *fand>finden/V am montag *statt/P .",
        "es *fand>finden/V am montag *statt/ADP .",
        "es hat>haben/AUX *stattgefunden>finden+statt/PP",
        "es *fand>finden/V im saal , der/PRON alt/A ist>sein/AUX , am montag *statt/P",
        "es *fand>finden/V am montag und dienstag *statt/P",
        "er fand>finden/V es und gab>geben/V dem antrag statt/P",
        "es *fand>finden/V am 3/A . | mai *statt/P",
        "er fand>finden/V 3/NUM . | nun/ADV statt/P",
        "er fand>finden/V gold statt/ADP silber",
    ],
    "bleiben/VERB übrig/ADJ": ["es *bleibt>bleiben/V nichts/PRON *übrig/P ."],
    "warten/VERB auf/ADP": ["er *wartet>warten/V *auf/ADP sie", "er wartet>warten/V mit wein auf/P ."],
    "üben/VERB <determiner> kritik/NOUN an/ADP": ["*kritik *übte>üben/V er nur/ADV *an der stadt"],
    "halten/VERB auf/PREFIX": ["er *hielt>halten/V sie weiter/ADV am tor *auf/P ."],
    "kehren/VERB zurück/PREFIX": ["er *kehrt>kehren/V *zurück/ADV in die stadt"],
    "bringen/VERB mit/ADP <reflexive>": ["es *bringt>bringen/V ärger *mit *sich"],
    "tun/VERB weh/PREFIX": ["es *tut>tun/V sehr/ADV *weh/A ."],
    "spielen/VERB <determiner> rolle/NOUN": [
        "es *spielt>spielen/V am montag eine grosse/A *rolle",
        "weil es eine *rolle im streit *spielt>spielen/V",
        "eine *rolle hat>haben/AUX es nie/ADV *gespielt>spielen/PP",
        "er hat>haben/AUX eine *rolle in bonn und berlin *gespielt>spielen/PP",
        "die *rolle , die/PRON er *spielt>spielen/V",
        "er spielt>spielen/V mit der rolle",
        "er spielt>spielen/V die rolle vor/P .",
        "er hat>haben/AUX die rolle vorgespielt>spielen+vor/PP",
        "er bekam>bekommen/V die rolle , weil er spielt>spielen/V",
    ],
    "haben/VERB angst/NOUN": ["er *hat>haben/AUX oft/ADV *angst", "er hat>haben/AUX angst gemacht>machen/PP"],
    "treten/VERB in/ADP kraft/NOUN": [
        "es *trat>treten/V am montag *in *kraft",
        "um/ADP *in *kraft zu/PART *treten>treten/V",
    ],
    "setzen/VERB ein/PREFIX <reflexive> für/ADP": [
        "er *setzt>setzen/V *sich oft/ADV *für/ADP kunst *ein/P",
        "weil wir *uns/PRON *für/ADP kunst *einsetzen>setzen+ein/V",
        "er setzt>setzen/V geld für/ADP kunst ein/P",
    ],
    "geben/VERB es/PRON": ["weil *es hier/ADV brot *gibt>geben/V"],
    "geben/VERB grün/ADJ licht/NOUN": ["er hat>haben/AUX *grün/A *licht *gegeben>geben/PP"],
}
DUTCH = {
    "geven/VERB op/PREFIX": ["hij *gaf>geven/V de strijd *op .", "om/ADP de strijd *op te/ADP *geven>geven/V"],
    "vergissen/VERB <reflexive>": ["hij heeft>hebben/AUX *zich vaak/ADV *vergist>vergissen/PP"],
}
SPANISH = {
    "dar/VERB <reflexive> cuenta/NOUN": [
        "*se *da>dar/V *cuenta",
        "*darse>dar+se/V *cuenta",
        "*se ha>haber/AUX *dado>dar/PP *cuenta",
        "*se va>ir/V a/ADP *dar>dar/V *cuenta",
        "*haberse>haber+se/AUX *dado>dar/PP *cuenta",
        "da>dar/V cuenta",
        "se niega>negar/V a/ADP dar>dar/V cuenta",
    ],
    "llevar/VERB a/ADP cabo/NOUN": [
        "*llevarlo>llevar/V *a/ADP *cabo",
        "*llevó>llevar/V la reforma agraria/A *a/ADP *cabo",
    ],
    "adoptar/VERB <determiner> medida/NOUN": [
        "*adoptó>adoptar/V una *medida urgente/A",
        "las *medida *adoptadas>adoptar/A",
        "las *medida urgente/A que/PRON se *adoptaron>adoptar/V",
        "las *medida que/PRON *adoptó>adoptar/V el gobierno",
    ],
}
PORTUGUESE = {"queixar/VERB <reflexive>": ["*queixou-se>queixar+se/V", "não/ADV *se *queixou>queixar/V"]}
CZECH = {
    "smát/VERB <reflexive>": ["včera/ADV *se tomu/PRON dlouho/ADV *smál>smát/V", "myl>mýt/V se , smál>smát/V"],
    "dávat/VERB pozor/NOUN": ["*pozor na psa *dával>dávat/V", "*dával>dávat/V vždy/ADV *pozor"],
}
LENIENT_CASES = [
    ("en", "face/NOUN to/ADP face/NOUN", "a *face - *to - *face meeting"),
    ("en", "have/VERB great/ADJ time/NOUN", "*have>have/V a *great/A *time"),
    ("en", "wipe/VERB out/PARTICLE", "they *wipe>wipe it *out/P"),
    ("en", "take/VERB in/PARTICLE", "he *took>take/V *in the view"),
    ("en", "leave/VERB alone/ADJ", "*leave>leave/V the man *alone/A"),
    ("bg", "смея/VERB <reflexive>", "аз/PRON *се/PRON *смея>смея/X"),
    ("bg", "смея/VERB <reflexive>", "*смея>смея/X *се/PRON"),
    ("bg", "взе/VERB <determiner> решение/NOUN", "*взе>взе/X важно/X *решение/X"),
    ("xx", "hartu/VERB parte/NOUN", "*parte/X *hartu>hartu/X"),
]
STRICT_CASES = [
    (lang, pattern, sentence)
    for lang, table in {"en": ENGLISH, "de": GERMAN, "nl": DUTCH, "es": SPANISH, "pt": PORTUGUESE, "cs": CZECH}.items()
    for pattern, sentences in table.items()
    for sentence in sentences
]


def encode_sentence(sentence, word_ids):
    """Return the tokens of `sentence` and the positions of those with a star."""
    tokens, tags, rows, starred_positions, boundary = [], [], [], [], SENTENCE
    for item in sentence.split():
        if item == "|":
            boundary = SENTENCE
            continue
        star, word, verb, attached, tag = re.fullmatch(r"(\*?)([^>/]+)>?([^+/]*)\+?([^/]*)/?(.*)", item).groups()
        starred_positions += [len(tokens)] if star else []
        tokens.append(len(tokens) << ID_SHIFT | SPACE_BEFORE_FLAG | boundary)
        tags.append(TAG_NAMES.index(TAG_ALIASES.get(tag, tag) or DEFAULT_TAGS.get(word, "NOUN")))
        rows.append([word_ids[reading] if reading else NO_WORD for reading in (word, verb, attached, "")])
        boundary = 0
    text = TaggedTokens(np.array(tokens, np.uint32), np.array(tags, np.uint8), np.array(rows, np.int32))
    return text, starred_positions


def check_matches(lang, pattern, sentence, is_lenient, is_expected=True):
    word_ids = defaultdict(count().__next__)
    text, starred_positions = encode_sentence(sentence, word_ids)
    patterns = encode_patterns([(0, parse_pattern(pattern))], word_ids.__getitem__)
    grammar = build_grammar(lang, word_ids.__getitem__)
    index = build_pattern_index(patterns, len(word_ids), grammar)
    for is_interpreted in (True, False):
        with interpret_kernels(is_interpreted):
            matches = find_matches(index, text, is_lenient).tolist()
        positions = [
            [position for position in range(first, stop) if not gaps >> position - first & 1]
            for first, stop, _, gaps, _ in matches
        ]
        assert positions == ([starred_positions] if starred_positions and is_expected else [])


@pytest.mark.parametrize(("lang", "pattern", "sentence"), STRICT_CASES)
def test_find_matches_strict_returns_starred_tokens(lang, pattern, sentence):
    check_matches(lang, pattern, sentence, is_lenient=False)


@pytest.mark.parametrize(("lang", "pattern", "sentence"), [case for case in STRICT_CASES if "*" in case[2]])
def test_find_matches_lenient_includes_strict_matches(lang, pattern, sentence):
    check_matches(lang, pattern, sentence, is_lenient=True)


@pytest.mark.parametrize(("lang", "pattern", "sentence"), LENIENT_CASES)
def test_find_matches_wrong_or_missing_tags_match_only_if_lenient(lang, pattern, sentence):
    check_matches(lang, pattern, sentence, is_lenient=True)
    check_matches(lang, pattern, sentence, is_lenient=False, is_expected=False)


@pytest.mark.parametrize(
    ("lang", "sentence", "expected_anchors", "expected_prefix", "expected_reflexive"),
    [
        ("en", "*took>take/V the cost into account", "1 ADJACENT, 2 OBJECT_HEAD, 3 AFTER_OBJECT", -1, -1),
        ("en", "the decision was>be/AUX *made>make/PP", "1 FRONTED", -1, -1),
        ("es", "se *da>dar/V cuenta", "2 ADJACENT", -1, 0),
        ("de", "er *setzt>setzen/V sich mit kraft ein/P", "0 IN_CLAUSE, 3 IN_CLAUSE", 5, 2),
        ("de", "weil die rolle *wegfällt>fallen+weg/V", "2 OBJECT_HEAD, 1 IN_CLAUSE", 3, -1),
    ],
)
def test_links_of_starred_verb(lang, sentence, expected_anchors, expected_prefix, expected_reflexive):
    word_ids = defaultdict(count().__next__)
    text, (verb,) = encode_sentence(sentence, word_ids)
    grammar = build_grammar(lang, word_ids.__getitem__)
    positions, links = np.empty((2, MAX_ANCHORS), np.int32)
    with interpret_kernels():
        anchor_count = find_anchors(text, grammar, verb, positions, links)
        assert find_prefix(text, grammar, verb) == expected_prefix
        assert find_reflexive(text, grammar, verb) == expected_reflexive
    expected = [(int(position), getattr(model, link)) for position, link in map(str.split, expected_anchors.split(","))]
    assert list(zip(positions[:anchor_count], links[:anchor_count], strict=True)) == expected
