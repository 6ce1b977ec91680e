import pytest

from idiomine.corpus.language import parse_language_code, resolve_language
from idiomine.errors import IdiomineError, ParameterError


@pytest.mark.parametrize("lang", ["en", " EN", "en-GB", "en_US"])
def test_parse_language_code_any_case_or_region_returns_primary_subtag(lang):
    assert parse_language_code(lang) == "en"


@pytest.mark.parametrize("lang", ["english", "", 5])
def test_parse_language_code_invalid_value_raises(lang):
    with pytest.raises(ParameterError, match=f"`lang` must be a language code.*got {lang!r}"):
        parse_language_code(lang)


def test_resolve_language_english_text_is_detected_and_contradiction_raises(corpus_factory):
    corpus = corpus_factory("They cut the red tape, and it was the end of the story.")
    assert resolve_language(corpus, None) == resolve_language(corpus, "en") == "en"
    with pytest.raises(IdiomineError, match='looks like en. Set `lang="en"`'):
        resolve_language(corpus, "de")


def test_resolve_language_unknown_text_returns_none_or_given_code(corpus_factory, caplog):
    corpus = corpus_factory("zork blif quux zork")
    assert resolve_language(corpus, None) is None
    assert "not detected" in caplog.text
    assert resolve_language(corpus, "en") == "en"
    assert "covers few" in caplog.text
