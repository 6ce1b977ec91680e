import subprocess
import sys

import pytest

from idiomine.text.language_detection import detect_language


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("They cut the red tape, and it was the end of the story.", "en"),
        ("Er lebt auf großem Fuß, aber das Geld ist nicht von ihm.", "de"),
        ("Nos dijo que ella no quería hablar con su madre, pero lo hizo por él.", "es"),
        ("Hij heeft het niet gezien, maar zij wel.", "nl"),
        ("Il est parti de la ville et il ne se lève pas.", None),
        ("Lo ha visto con una donna che non è del paese, su un treno.", None),
        ("red tape", None),
        ("", None),
    ],
)
def test_detect_language_sentence_returns_code_only_if_clear(text, expected):
    assert detect_language(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Die hard, man.",
        "War hat man die in den bin",
        "De facto, de jure, per se, a la carte, en route",
        "Van der Berg met Dan de Vries.",
        "Los Angeles, Las Vegas, El Paso, La Jolla, Del Mar",
        "So do as I do, no?",
    ],
)
def test_detect_language_english_homographs_are_not_another_language(text):
    assert detect_language(text) in ("en", None)


def test_detect_language_short_text_imports_no_numba_or_simplemma():
    code = (
        "import sys; from idiomine.text.language_detection import detect_language;"
        "assert detect_language('Das ist nicht mein Bier, sagte sie.') == 'de';"
        "assert not {'numba', 'simplemma'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
