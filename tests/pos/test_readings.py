import polars as pl
import pytest

from idiomine.pos.tagger import TAGGER_LANGUAGES, load_tagger

# Each item is a form and its expected value, with - for None.
WORDS = {
    "en": "hands:hand left:left took:took barbed:barbed running:running better:better least:least children:child "
    "feet:foot leaves:leaf don't:don't it's:it's Tape's:tape's themselves:themselves his:his t-shirts:t-shirt .:.",
    "de": "Fragen:frage guten:gut Liebe:liebe Händen:hand GROSSEN:groß zum:zum seinen:seinen mich:mich "
    "Quarkhäusern:quarkhaus essen:essen",
    "es": "humanos:humano buenas:bueno cuenta:cuenta vino:vino del:del sus:sus nos:nos",
    "pt": "mãos:mão contas:conta na:na",
    "nl": "handen:hand goede:goed zich:zich",
    "cs": "hlavu:hlava svého:svého se:se",
}
VERBS = {
    "en": "shook:shake broke:break setting:set left:leave saw:see found:find lay:lie felt:feel hands:hand is:be",
    "de": "stattgefunden:statt+finden aufzunehmen:auf+nehmen aufnimmt:auf+nehmen ausgebrochen:aus+brechen "
    "mitgeteilt:mit+teilen vorzubereiten:vor+bereiten verstehen:verstehen übersetzen:übersetzen "
    "unternehmen:unternehmen Fragen:fragen essen:essen liess:lassen Berlin:-",
    "es": "llevarlo:llevar dándose:se+dar darme:se+dar cuenta:contar vino:venir casa:casar parte:partir puesta:poner",
    "pt": "levá-lo:levar dar-se:se+dar dar-se-á:se+dar fê-lo:fazer guarda-chuva:-",
    "nl": "opgebeld:op+bellen uitgevoerd:uit+voeren plaatsvindt:plaats+vinden ondernemen:ondernemen",
    "cs": "nedělal:dělat šel:jít vzal:vzít",
}


def parse_items(text):
    return dict(item.split(":") for item in text.split())


@pytest.mark.parametrize("lang", TAGGER_LANGUAGES)
def test_reading_shipped_model_has_expected_lemmas(lang):
    read_form = load_tagger(lang).create_reading_function()
    words, verbs = parse_items(WORDS[lang]), parse_items(VERBS[lang])
    assert {form: read_form(form).word for form in words} == words
    parts = {form: filter(None, [read_form(form).attached, read_form(form).verb]) for form in verbs}
    assert {form: "+".join(values) or "-" for form, values in parts.items()} == verbs


@pytest.mark.parametrize("lang", ["en", None])
def test_reading_possessive_has_host(lang):
    read_form = load_tagger(lang).create_reading_function()
    assert [read_form(form).host for form in ["Tape's", "it's", "tape"]] == ["tape", None, None]


@pytest.mark.parametrize("lang", [*TAGGER_LANGUAGES, "tr", None])
def test_analyze_forms_any_forms_equals_reading_function(lang):
    forms = [form for text in [*WORDS.values(), *VERBS.values()] for form in parse_items(text)]
    forms += [
        *map(str.upper, forms),
        "",
        "-",
        "'s",
        "İSTANBUL",
        "Ankara'da",
        "ΟΔΟΣ",
        "語",
        "a-" * 500,
        "á" * 999 + "se",
    ]
    tagger = load_tagger(lang)
    table = tagger.analyze_forms(pl.Series(forms))
    assert table.rows() == list(map(tagger.create_reading_function(), forms)) == tagger.read_forms(forms)
    assert (tagger.encode_forms(pl.Series(forms)) == tagger.encode_forms(forms)).all()
    no_forms = pl.Series([], dtype=pl.String)
    assert tagger.analyze_forms(no_forms).equals(table.clear())
    assert len(tagger.encode_forms(no_forms)) == len(tagger.encode_forms([])) == 0
