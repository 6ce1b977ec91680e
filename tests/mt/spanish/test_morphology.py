import pytest

from idiomine.mt.spanish.cognates import CognateModel
from idiomine.mt.spanish.inflection import Inflector
from idiomine.mt.spanish.morphology import measure_common_prefix


def test_inflect_lemma_unobserved_lemma_uses_suffix_rules():
    inflector = Inflector([("VBD", "compraron", 3), ("VBD", "lavaron", 1), ("VBZ", "canta", 1), ("VBD", "pintó", 1)])
    assert [word for word, _ in inflector.inflect_lemma("cantar", "VBD")] == ["cantaron", "cantó"]


def test_predict_cognate_returns_only_spanish_words():
    cognate_model = CognateModel([("n", "capacity", "capacidad"), ("n", "situation", "situación")])
    cognates = [cognate_model.predict_cognate(word, "n") for word in ("velocity", "specification", "scarcity")]
    assert cognates == ["velocidad", "especificación", None]


@pytest.mark.parametrize(
    ("first", "second", "expected"), [("hablar", "hablamos", 5), ("casa", "casas", 4), ("ir", "voy", 0), ("", "a", 0)]
)
def test_measure_common_prefix_returns_length(first, second, expected):
    assert measure_common_prefix(first, second) == measure_common_prefix(second, first) == expected
