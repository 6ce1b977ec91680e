import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from idiomine.errors import IdiomineError
from idiomine.patterns.citation import format_citation
from idiomine.patterns.classification import classify_pattern
from idiomine.patterns.model import FIRST_SLOT, format_pattern, parse_pattern
from idiomine.patterns.notation import ALTERNATIVE_SEPARATOR, convert_entries, parse_entry
from idiomine.patterns.notation_syntax import expand_notation
from idiomine.pos.tags import NOUN, VERB


def format_words(pattern):
    return re.sub("/[A-Z]+", "", format_pattern(pattern))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("pull sb's leg", ["pull <possessive> leg"]),
        ("take [something] for granted", ["take <object> for granted"]),
        ("take ~ into account", ["take <object> into account"]),
        ("give...up", ["give <object> up"]),
        ("look after sb/sth", ["look after"]),
        ("hit the hay/sack", ["hit the hay", "hit the sack", "hit the hay / sack"]),
        ("give up / give in", ["give up", "give in", "give up / give in"]),
        ("at (long) last", ["at long last", "at last", "at ( long ) last"]),
        ("to break the ice", ["break the ice", "to break the ice"]),
        ("et al.", ["et al", "et al ."]),
        ("401(k) plan", ["401 ( k ) plan"]),
        ("TCP/IP stack", ["TCP / IP stack"]),
        *(
            (text, [text])
            for text in [
                "or something",
                "something else",
                "up to something",
                "one's own",
                "to be honest",
                "to good effect",
            ]
        ),
    ],
)
def test_expand_notation_english_entry_gives_its_alternatives(text, expected):
    assert list(map(format_words, expand_notation(text, "en"))) == expected


@pytest.mark.parametrize("text", ["aa/bb " * 7, "(aa) bb " * 7, "(aa) (bb) (cc) " + "dd/ee " * 4])
def test_expand_notation_too_many_alternatives_raises_error(text):
    with pytest.raises(IdiomineError, match="more than 64 alternatives"):
        expand_notation(text, "en")


@pytest.mark.parametrize(
    ("lang", "texts", "expected"),
    [
        ("en", "wipe out;wiped out;wipe sth out;wiped them out;Wipe Out;- to wipe out", "wipe/VERB out/PARTICLE"),
        ("en", "lose one's temper;lost her temper", "lose/VERB <possessive> temper/NOUN"),
        ("en", "make up one's mind", "make/VERB up/PARTICLE <possessive> mind/NOUN"),
        ("en", "take sth into account;took ... into account", "take/VERB <object> into/ADP account/NOUN"),
        ("en", "make a decision;made a decision", "make/VERB <determiner> decision/NOUN"),
        ("en", "kick the bucket;KICK THE BUCKET", "kick/VERB the/DET bucket/NOUN"),
        ("en", "enjoy oneself;enjoyed himself", "enjoy/VERB <reflexive>"),
        ("en", "depend on;depend on sb", "depend/VERB on/ADP"),
        ("en", "take into account;was taken into account", "take/VERB into/ADP account/NOUN"),
        ("en", "do harm;did harm", "do/VERB harm/NOUN"),
        ("es", "tener derecho", "tener/VERB derecho/NOUN"),
        ("en", "lay off;laid off", "lay/VERB off/PARTICLE"),
        ("en", "find out;found out", "find/VERB out/PARTICLE"),
        ("de", "stattfinden;fand statt;stattgefunden;statt finden", "finden/VERB statt/PREFIX"),
        ("de", "sich freuen;freut sich", "freuen/VERB <reflexive>"),
        ("de", "sich auf etw. freuen;sich freuen auf", "freuen/VERB <reflexive> auf/ADP"),
        ("de", "in Kraft treten;trat in Kraft;in Kraft getreten", "treten/VERB in/ADP kraft/NOUN"),
        ("de", "eine Rolle spielen;spielt eine Rolle", "spielen/VERB <determiner> rolle/NOUN"),
        ("nl", "zich vergissen;vergist zich", "vergissen/VERB <reflexive>"),
        ("es", "darse cuenta;se da cuenta;me doy cuenta", "dar/VERB <reflexive> cuenta/NOUN"),
        ("es", "llevar a cabo;llevarlo a cabo;llevó a cabo", "llevar/VERB a/ADP cabo/NOUN"),
        ("pt", "dar-se conta;se deu conta", "dar/VERB <reflexive> conta/NOUN"),
        ("cs", "smát se;se smál", "smát/VERB <reflexive>"),
    ],
)
def test_parse_entry_any_form_gives_one_main_pattern(lang, texts, expected):
    assert {text: format_pattern(parse_entry(text, lang)[0]) for text in texts.split(";")} == dict.fromkeys(
        texts.split(";"), expected
    )


def test_parse_entry_ambiguous_entry_gives_likelier_reading_first():
    def list_readings(text, **options):
        return [pattern[0].tag == VERB for pattern in parse_entry(text, "en", **options)]

    for text in ["hand down", "shook hands", "took place", "left behind", "broke even", "went viral"]:
        assert list_readings(text)[0], text
    assert not any(list_readings(text)[0] for text in ["barbed wire", "left wing", "frozen food"])
    assert list_readings("hands down") == [False]
    assert list_readings("face value") == [False, True]
    assert set(list_readings("work force")) == set(list_readings("break even")) == {False, True}
    assert list_readings("work force", hint="noun") == [False]


def test_parse_entry_verb_with_bare_noun_gives_bare_and_open_pattern():
    assert list(map(format_words, parse_entry("pay attention", "en")))[:2] == [
        "pay attention",
        "pay <determiner> attention",
    ]


def test_parse_entry_particle_that_may_be_preposition_gives_both_patterns():
    patterns = set(map(format_pattern, parse_entry("count on", "en")))
    assert patterns >= {"count/VERB on/PARTICLE", "count/VERB on/ADP"}


@pytest.mark.parametrize(("text", "hint"), [("pissed off", "modifier"), ("sitting pretty", None)])
def test_convert_entries_fixed_verb_form_is_not_restricted_to_nouns(text, hint):
    first_element = parse_pattern(convert_entries([text], "en", hints=[hint], mode="headword")[0])[0]
    assert first_element.tag not in (NOUN, VERB)


def test_parse_entry_text_of_patterns_is_unchanged():
    texts = ["take/VERB <object> into/ADP account/NOUN", "red/ADJ tape/NOUN"]
    assert list(map(format_pattern, parse_entry(ALTERNATIVE_SEPARATOR.join(texts), "en"))) == texts


def test_parse_entry_language_without_tagger_is_not_verbal():
    assert list(map(format_words, parse_entry("kupiga ~ simu", "xx"))) == ["kupiga <word?> simu"]


def test_convert_entries_without_lemmas_keeps_forms():
    assert convert_entries(["Pulled sb's legs"], "en", lemmas=False) == ["pulled/VERB <possessive> legs/NOUN"]


SEGMENTS = "to take took up the a sb sth one's something ~ ... ( ) [ ] / | { } ' sich se zu an finden Rolle dar no . é"


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from([*SEGMENTS.split(), ""]), max_size=5).map(" ".join), max_size=6),
    st.sampled_from(["en", "de", "es", "bg", None]),
)
def test_convert_entries_any_text_equals_single_entries_and_is_well_formed(texts, lang):
    cells = convert_entries(texts, lang)
    assert cells == [convert_entries([text], lang)[0] for text in texts]
    for text in filter(None, ALTERNATIVE_SEPARATOR.join(cells).split(ALTERNATIVE_SEPARATOR)):
        assert parse_pattern(text)[0].tag < FIRST_SLOT


@pytest.mark.parametrize(
    ("lang", "text", "forms", "citation", "category"),
    [
        ("en", "wipe/VERB out/PARTICLE", "wipe,out", "wipe out", "verb-particle"),
        ("en", "depend/VERB on/ADP", "depend,on", "depend on", "verb-preposition"),
        ("en", "take/VERB <object> into/ADP account/NOUN", ",,,", "take something into account", "verb-idiom"),
        ("en", "lose/VERB <possessive> temper/NOUN", "lose,,temper", "lose one's temper", "verb-idiom"),
        ("en", "make/VERB <determiner> effort/NOUN", "make,,effort", "make an effort", "light-verb"),
        ("en", "spill/VERB the/DET bean/NOUN", "spill,the,beans", "spill the beans", "verb-idiom"),
        ("en", "red/ADJ tape/NOUN", "red,tape", "red tape", "nominal"),
        ("en", "on/ADP the/DET other/ADJ hand/NOUN", ",,,", "on the other hand", "modifier"),
        ("en", "in/ADP spite/NOUN of/ADP", ",,", "in spite of", "connective"),
        ("en", "you/PRON never/ADV know/VERB", ",,", "you never know", "saying"),
        ("en", "new/PROPN york/PROPN", "New,York", "New York", "name"),
        ("de", "finden/VERB statt/PREFIX", "finden,statt", "stattfinden", "verb-particle"),
        ("de", "freuen/VERB <reflexive>", "freuen,", "sich freuen", "verb-reflexive"),
        ("de", "bringen/VERB mit/ADP <reflexive>", "bringen,mit,", "mit sich bringen", "verb-idiom"),
        ("de", "warten/VERB auf/ADP", "warten,auf", "warten auf", "verb-preposition"),
        ("de", "treten/VERB in/ADP kraft/NOUN", "treten,in,Kraft", "in Kraft treten", "verb-idiom"),
        ("de", "spielen/VERB <determiner> rolle/NOUN", "spielen,eine,Rolle", "eine Rolle spielen", "light-verb"),
        ("nl", "vergissen/VERB <reflexive>", "vergissen,", "zich vergissen", "verb-reflexive"),
        ("es", "dar/VERB <reflexive> cuenta/NOUN", "dar,,cuenta", "darse cuenta", "verb-idiom"),
        ("pt", "dar/VERB <reflexive> conta/NOUN", "dar,,conta", "dar-se conta", "verb-idiom"),
        ("cs", "smát/VERB <reflexive>", "smát,", "smát se", "verb-reflexive"),
    ],
)
def test_format_citation_is_read_back_and_pattern_has_category(lang, text, forms, citation, category):
    pattern = parse_pattern(text)
    assert format_citation(pattern, forms.split(","), lang) == citation
    assert parse_entry(citation, lang)[0] == pattern
    assert classify_pattern(pattern, lang) == category


def test_format_citation_particle_and_punctuation_need_no_placeholder_or_space():
    assert format_citation(parse_pattern("wipe/VERB <object> out/PARTICLE"), ["wipe", "", "out"], "en") == "wipe out"
    assert format_citation(parse_pattern("yes/INTJ ,/PUNCT sir/NOUN"), ["yes", ",", "sir"], "en") == "yes, sir"


def test_classify_pattern_without_tags_is_none():
    assert classify_pattern(parse_pattern("na/ADP krak/X"), "bg") is None
