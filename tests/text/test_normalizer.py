import polars as pl
import pytest

from idiomine.text.normalizer import WordNormalizer

FORMS = ["Tapes", "LOST", "me", "Zzyzx"]


@pytest.mark.parametrize(
    ("normalizer", "expected"),
    [
        (WordNormalizer("form"), FORMS),
        (WordNormalizer("case"), ["tapes", "lost", "me", "zzyzx"]),
        (WordNormalizer("lemma", "en"), ["tape", "lose", "me", "zzyzx"]),
        (WordNormalizer("lemma", "xx"), ["tapes", "lost", "me", "zzyzx"]),
    ],
)
def test_normalizer_key_function_and_series_give_expected_keys(normalizer, expected):
    assert list(map(normalizer.create_key_function(), FORMS)) == expected
    assert normalizer.normalize_series(pl.Series(FORMS)).to_list() == expected


def test_get_gap_words_with_lemmas_returns_determiners_and_pronouns():
    assert WordNormalizer("lemma", "en").get_gap_words() & {"his", "it", "of", "is"} == {"his", "it"}
    assert not WordNormalizer("case", "en").get_gap_words()


@pytest.mark.parametrize(
    ("by", "lang", "forms"),
    [
        ("case", None, ["Fuß", "FUSS", "FUẞ"]),
        ("case", None, ["φως", "ΦΩΣ", "φῶς"]),
        ("case", None, ["ışık", "IŞIK"]),
        ("case", "tr", ["ılık", "ILIK"]),
        ("case", "tr", ["iki", "İKİ"]),
        ("case", None, ["كتاب", "كتـــاب"]),
        ("case", None, ["рука", "рука\u0301"]),
        ("case", None, ['דו"ח', "דו״ח"]),
        ("case", None, ["བོད་པ", "བོད་པ་"]),
        ("lemma", "el", ["φανάρι", "φανάρια", "ΦΑΝΑΡΙΑ"]),
        ("lemma", "grc", ["καλός", "καλὸν"]),
        ("lemma", "he", ["ספרים", "סְפָרִים"]),
        ("lemma", "no", ["hest", "hestene"]),
    ],
)
def test_normalizer_forms_of_one_word_have_one_key_by_function_and_series(by, lang, forms):
    normalizer = WordNormalizer(by, lang)
    keys = list(map(normalizer.create_key_function(), forms))
    assert len(set(keys)) == 1
    assert normalizer.fold_series(normalizer.normalize_series(pl.Series(forms))).to_list() == keys


@pytest.mark.parametrize(
    ("normalizer", "forms"),
    [
        (WordNormalizer("case", "tr"), ["kır", "kir"]),
        (WordNormalizer("case"), ["мой", "мои"]),
        (WordNormalizer("case"), ["año", "ano"]),
        (WordNormalizer("form"), ["Fuß", "Fuss"]),
    ],
)
def test_normalizer_distinct_words_have_distinct_keys(normalizer, forms):
    assert len(set(map(normalizer.create_key_function(), forms))) == len(forms)
