import pytest

import idiomine
from idiomine.text.lemmatizer import has_lemmatizer


@pytest.mark.parametrize("lang", ["no", "hr", "sr", "bs"])
def test_has_lemmatizer_language_under_another_dictionary_code_is_true(lang):
    assert has_lemmatizer(lang)


@pytest.mark.parametrize("lang", ["en-GB", "en_US", "EN"])
def test_load_code_with_region_selects_language(lang):
    assert idiomine.load(["red tape"], lemmas=True, lang=lang).find("red tapes")
    assert idiomine.load(lang=lang).name == idiomine.load(lang).name == "en"
