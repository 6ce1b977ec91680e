"""The categories that correspond to the labels of PARSEME (editions 1.0 to 2.0), STREUSLE, DiMSUM and SemCor."""

from collections.abc import Sequence
from functools import lru_cache

from idiomine.patterns.categories import CATEGORIES, DEFAULT_CATEGORIES, VERBAL_CATEGORIES

_LABELS_BY_CATEGORY = {
    "verb-particle": "VPC IVPC",
    "verb-preposition": "IAV",
    "verb-reflexive": "IRV IREFLV",
    "light-verb": "LVC",
    "verb-idiom": "VID ID MVC OTH LS AUX",
    "nominal": "N NID NV PRONID PRON NUM SYM",
    "modifier": "ADJ ADV PP DET ADJID ADVID AV DETID",
    "connective": "P SCONJ CCONJ INF ADPID CONJID",
    "saying": "DISC INTJ INTJID",
    "name": "PROPN NE",
}
_CATEGORIES_BY_LABEL: dict[str, tuple[str, ...]] = {"V": VERBAL_CATEGORIES} | {
    label: (category,)
    for category, labels in _LABELS_BY_CATEGORY.items()
    for label in (*labels.split(), category.upper())
}


def map_label(label: str, forms: Sequence[str], tags: Sequence[str]) -> tuple[str, ...]:
    """Return the categories that an expression may have: one, unless `label` is as vague as V or MWE.

    STREUSLE and DiMSUM have no label for names, so these are recognized by the UPOS `tags` of the expression's words.
    """
    categories = _get_label_categories(label)
    if "nominal" not in categories or not any(tag not in ("_", "X") for tag in tags):
        return categories
    has_common_noun = any(tag == "NOUN" and form.islower() for form, tag in zip(forms, tags, strict=True))
    if "PROPN" in tags and "VERB" not in tags and not has_common_noun:
        return ("name",)
    return DEFAULT_CATEGORIES if categories == CATEGORIES else categories


@lru_cache(maxsize=1024)
def _get_label_categories(label: str) -> tuple[str, ...]:
    return _CATEGORIES_BY_LABEL.get(label.upper().removeprefix("V.").partition(".")[0], CATEGORIES)
