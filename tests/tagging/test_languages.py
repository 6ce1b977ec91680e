import json
import logging

import pytest

import idiomine
from idiomine.lexicon.loading import list_built_in_codes
from idiomine.text.function_words import LANGUAGES

ENGLISH = "They said that the red tape was not their fault, and that it would be cut.\n"
GERMAN = "Das ist nicht mein Problem, sagte sie, aber die Wahl fand auf dem Land statt.\n"
FRENCH = "Il est dans une maison et vous ne pouvez pas entrer avec les clés qui sont ici.\n"


def test_tag_command_without_lexicon_selects_list_by_language(cli):
    result = cli("tag", stdin=GERMAN)
    assert "stattfinden" in [json.loads(line)["expression"] for line in result.stdout.splitlines()]
    assert "detected the language de" in result.stderr


def test_tag_on_directory_detects_each_file(file_factory, tmp_path):
    for name, text in {"de": GERMAN, "en": ENGLISH}.items():
        file_factory(f"corpus/{name}.txt", text)
    assert {"stattfinden", "red tape"} <= set(idiomine.tag(tmp_path / "corpus")["expression"])


def test_each_detectable_language_has_built_in_list():
    assert set(LANGUAGES) <= set(list_built_in_codes())


def test_tag_on_undetected_language_warns_a_few_times(file_factory, caplog):
    idiomine.tag([file_factory(f"{number}.txt", FRENCH * 5) for number in range(10)])
    assert [record.levelno for record in caplog.records] == [logging.WARNING] * 4
    assert "7 more file(s): the language was not detected" in caplog.text


@pytest.mark.parametrize(
    "options", [{"lexicon": "en"}, {"lang": "en"}, {"lexicon": ["out of the blue", "on the ball", "cut it out"]}]
)
def test_tag_with_lexicon_of_other_language_warns(file_factory, caplog, options):
    idiomine.tag(file_factory("en.txt", ENGLISH), **options)
    assert not caplog.records
    idiomine.tag(file_factory("de.txt", GERMAN), **options)
    assert "looks like de, but the lexicon is for en" in caplog.text
