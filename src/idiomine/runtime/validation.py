"""Validation of the arguments of public functions. Each check raises `ParameterError`."""

import math
import os
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from pathlib import Path

lazy import numpy as np

from idiomine.errors import ParameterError

MAX_INTEGER = (1 << 63) - 1

type StrPath = str | os.PathLike[str]


def check_integer(parameter: str, value: object, minimum: int, maximum: int = MAX_INTEGER) -> int:
    """Return `value` as an int if it is an integer in [minimum, maximum]. NumPy integers pass; booleans do not."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        if minimum <= int(value) <= maximum:
            return int(value)
        is_too_large = int(value) > maximum
    else:
        is_too_large = False
    has_maximum = maximum < MAX_INTEGER or is_too_large
    bounds = f"between {minimum} and {maximum}" if has_maximum else f"of at least {minimum}"
    raise ParameterError(parameter, f"an integer {bounds}", value)


def check_optional_integer(parameter: str, value: object, minimum: int, maximum: int = MAX_INTEGER) -> int | None:
    return None if value is None else check_integer(parameter, value, minimum, maximum)


def check_optional_number(parameter: str, value: object) -> float | None:
    """Return `value` as a float, or None. Infinity passes; NaN does not."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or math.isnan(value):
        raise ParameterError(parameter, "a number", value)
    return float(value)


def check_choice[Choice: str](parameter: str, value: object, choices: Collection[Choice]) -> Choice:
    for choice in choices:
        if isinstance(value, str) and value == choice:
            return choice
    raise ParameterError(parameter, f"one of {', '.join(choices)}", value)


def check_boolean(parameter: str, value: object) -> bool:
    """Return `value` as a bool. NumPy booleans pass."""
    if not (isinstance(value, bool) or isinstance(value, np.bool)):  # noqa: SIM101 (a bool needs no import of NumPy)
        raise ParameterError(parameter, "True or False", value)
    return bool(value)


def check_string(parameter: str, value: object) -> str:
    if not isinstance(value, str):
        raise ParameterError(parameter, "a string", value)
    return value


def check_path(parameter: str, value: object) -> Path:
    """Return `value` as a `Path`, with a leading ~ expanded."""
    if not isinstance(value, str | os.PathLike):
        raise ParameterError(parameter, "a path", value)
    return Path(os.path.expanduser(value))


def check_path_list(parameter: str, value: object) -> list[Path]:
    """Return one path, or an iterable of them, as a list."""
    items = value if isinstance(value, Iterable) and not isinstance(value, str | bytes) else [value]
    return [check_path(parameter, item) for item in items]


def check_optional_path(parameter: str, value: object) -> Path | None:
    return None if value is None else check_path(parameter, value)
