"""The options that select matches, which every way of searching shares."""

from typing import NamedTuple

from idiomine.errors import ParameterError
from idiomine.patterns.categories import resolve_categories
from idiomine.runtime.validation import check_optional_number


class MatchOptions(NamedTuple):
    """None selects the lexicon's default."""

    threshold: float | None = None
    categories: tuple[str, ...] | None = None
    min_probability: float | None = None


def check_match_options(threshold: object, category: object, min_probability: object) -> MatchOptions:
    probability = check_optional_number("min_probability", min_probability)
    if probability is not None and not 0 <= probability <= 1:
        raise ParameterError("min_probability", "a number between 0 and 1", min_probability)
    return MatchOptions(check_optional_number("threshold", threshold), resolve_categories(category), probability)
