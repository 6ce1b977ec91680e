"""The categories of expressions, and the validation of the parameter `category`."""

import re
from collections.abc import Iterable

from idiomine.errors import ParameterError

VERBAL_CATEGORIES = ("verb-particle", "verb-preposition", "verb-reflexive", "light-verb", "verb-idiom")
CATEGORIES = (*VERBAL_CATEGORIES, "nominal", "modifier", "connective", "saying", "name")  # models store the indices
DEFAULT_CATEGORIES = CATEGORIES[:-1]

_CATEGORIES_BY_NAME = {name: (name,) for name in CATEGORIES} | {"verbal": VERBAL_CATEGORIES, "all": CATEGORIES}
CATEGORY_CHOICES = tuple(_CATEGORIES_BY_NAME)

type CategoryArgument = str | Iterable[str] | None


def resolve_categories(category: object) -> tuple[str, ...] | None:
    """Return the selected categories in the order of CATEGORIES, or None if `category` is None or empty.

    A string may name several, separated by commas or spaces.
    """
    if category is None:
        return None
    items = list(category) if isinstance(category, Iterable) and not isinstance(category, str | bytes) else [category]
    names = [name for item in items for name in re.findall(r"[^,\s]+", str(item).lower().replace("_", "-"))]
    for name in names:
        if name not in _CATEGORIES_BY_NAME:
            raise ParameterError("category", f"one or more of {', '.join(_CATEGORIES_BY_NAME)}", name)
    selected_categories = {member for name in names for member in _CATEGORIES_BY_NAME[name]}
    return tuple(name for name in CATEGORIES if name in selected_categories) or None
