import pandas as pd
import pytest

import idiomine


@pytest.mark.parametrize(
    ("entry", "text", "expected"),
    [
        *[(f"{prefix}cold feet", "I got cold feet", "cold feet") for prefix in ["- ", "• ", "*", "12. ", "3) ", "1."]],
        ("“cold feet”,", "I got cold feet", "cold feet"),
        ("Break a leg!", "so break a leg tonight", "break a leg"),
        ("¡Qué va!", "pues qué va", "qué va"),
        ("2. To break the ice.", "we break the ice", "break the ice"),
        ("(to) be all ears", "I will be all ears", "be all ears"),
        ("et al.", "Smith et al. wrote", "et al."),
        ("to and fro", "to and fro, and fro", "to and fro"),
        ("to date", "a date to date", "to date"),
        ("to the point", "the point is to the point", "to the point"),
        ("to be sure", "be sure, to be sure", "to be sure"),
        ("to good effect", "a good effect, to good effect", "to good effect"),
        ("24 hours a day", "hours a day, 24 hours a day", "24 hours a day"),
    ],
)
def test_find_entry_as_typed_matches_once(entry, text, expected, caplog):
    assert [(match.expression, match.text) for match in idiomine.load([entry]).find(text)] == [(entry, expected)]
    assert not caplog.text


def test_find_cleaned_entry_has_no_gap_and_does_not_replace_exact_entry():
    lexicon = idiomine.load(["to break the ice", "- cold feet", "cold feet"], lemmas=True)
    matches = lexicon.find("He breaks the ice, breaks his ice, with cold feet.")
    assert [(match.expression, len(match.words)) for match in matches] == [("to break the ice", 3), ("cold feet", 2)]


def test_find_mined_entry_keeps_its_first_word():
    assert not idiomine.load("en").restrict(["to choose from"]).find("They choose from it.", threshold=1)


@pytest.mark.parametrize("entry", ["1. hello", "- hello !"])
def test_load_unmatchable_entry_is_reported(entry, caplog):
    idiomine.load(["red tape", entry])
    assert f"1 entries, such as {entry!r}, cannot match" in caplog.text


@pytest.mark.parametrize("missing", [pd.NA, float("nan"), None])
def test_load_missing_score_or_entry_is_none(missing):
    expected = [("cold feet", 0.5), ("red tape", None)]
    frame = pd.DataFrame(
        {"expression": ["red tape", "cold feet", missing], "compositionality": [missing, 0.5, missing]}
    )
    for source in (frame, frame.convert_dtypes(), {"red tape": missing, "cold feet": 0.5}):
        assert idiomine.load(source).table.select("expression", "compositionality").rows() == expected
    assert len(idiomine.load(["red tape", missing])) == 1
