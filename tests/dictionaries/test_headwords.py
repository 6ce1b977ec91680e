import polars as pl
import pytest

from idiomine.dictionaries.headwords import HEADWORD_SCHEMA, compute_keys, is_in_dictionary, load_headwords
from idiomine.patterns.categories import CATEGORIES
from idiomine.patterns.notation import convert_entries
from idiomine.text.function_words import LANGUAGES


@pytest.mark.parametrize(
    ("first", "second", "is_equal"),
    [
        ("give/VERB up/PARTICLE", "give/VERB <object> up/ADP", False),
        ("make/VERB <determiner> decision/NOUN", "make/VERB a/DET decision/NOUN", True),
        ("red/ADJ tape/NOUN", "red/X <word?> tape/X | tape/VERB red/ADJ", True),
        ("hand/VERB down/PARTICLE", "hand/NOUN down/ADV", False),
        ("lose/VERB <possessive> way/NOUN", "lose/VERB way/NOUN", False),
        ("ir/VERB a/ADP pé/NOUN", "ir/VERB pé/NOUN", False),
        ("at/ADP a/DET time/NOUN", "at/ADP time/NOUN", False),
    ],
)
def test_compute_keys_two_patterns_are_equal_only_for_one_expression(first, second, is_equal):
    assert (compute_keys(pl.Series([first, second])).n_unique() == 1) == is_equal


@pytest.mark.parametrize("lang", LANGUAGES)
def test_load_headwords_each_language_has_one_row_for_each_expression(lang):
    table = load_headwords(lang)
    assert table.schema == HEADWORD_SCHEMA and table.height > 1000 and not any(table.null_count().row(0))
    assert table["expression"].is_unique().all() and table["category"].is_in(CATEGORIES).all()


@pytest.mark.parametrize("lang", LANGUAGES)
def test_load_headwords_patterns_have_the_lemmas_of_the_shipped_tagger(lang):
    table = load_headwords(lang).filter(category="nominal").sample(40, seed=1)
    cells = convert_entries(table["expression"].to_list(), lang, hints=["noun"] * table.height, mode="headword")
    assert is_in_dictionary(pl.Series(cells), lang).all()


def test_is_in_dictionary_unknown_pattern_null_or_language_is_false():
    patterns = pl.Series(["give/VERB up/PARTICLE", "flurble/NOUN wug/NOUN", None])
    assert is_in_dictionary(patterns, "en").to_list() == [True, False, False]
    assert not is_in_dictionary(patterns, "xx").any() and not is_in_dictionary(patterns, None).any()
    assert is_in_dictionary(patterns.clear(), "en").is_empty()
