import pytest

import idiomine
from idiomine.dictionaries.headwords import load_headwords
from idiomine.lexicon.loading import BUILT_IN_DIRECTORY, list_built_in_codes


@pytest.mark.parametrize("code", ["bg", "cs", "de", "en", "es", "eu", "nl", "pt"])
def test_built_in_list_has_provenance_and_every_headword(code):
    lexicon = idiomine.load(code)
    assert code in list_built_in_codes()
    assert lexicon.info["source"] and lexicon.info["licence"] and f"lang:{code}" in lexicon.info["signature"]
    headwords = load_headwords(code)
    assert lexicon.full_table.filter("in_dictionary").select(headwords.columns).sort("expression").equals(headwords)


def test_built_in_lists_total_under_8_mb():
    assert sum(path.stat().st_size for path in BUILT_IN_DIRECTORY.rglob("*")) < 8_000_000


def test_load_without_source_selects_list_by_lang():
    assert (idiomine.load().name, idiomine.load(lang="DE").name) == ("en", "de")
    with pytest.raises(idiomine.IdiomineError, match="no built-in list for 'xx'"):
        idiomine.load(lang="xx")
