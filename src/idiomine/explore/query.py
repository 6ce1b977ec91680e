"""Requests and responses. A request's parameters arrive as strings, and an empty string is a missing parameter."""

import math
from collections.abc import Mapping
from contextlib import suppress

from idiomine.errors import ParameterError

type Query = Mapping[str, str]
type Response = dict[str, object]  # each value is a DataFrame or is serializable as JSON


def parse_number(query: Query, parameter: str, default: float | None = None) -> float | None:
    if not (text := query.get(parameter)):
        return default
    is_count = parameter.endswith("count")  # 1,000 is a thousand as a count, and 0,3 is 0.3 as a score
    with suppress(ValueError):
        if math.isfinite(value := float(text.replace(",", "" if is_count else ".").replace("−", "-"))):
            return value
    raise ParameterError(parameter, "a finite number", text)


def parse_integer(query: Query, parameter: str, default: int, maximum: int) -> int:
    value = parse_number(query, parameter, default)
    if value is None or not 0 <= value <= maximum:
        raise ParameterError(parameter, f"between 0 and {maximum}", query.get(parameter))
    return int(value)
