"""Validation of the parameters that `mine`, `ngrams` and `compare` share."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from idiomine.counting.association import resolve_measure_name
from idiomine.counting.candidates import resolve_top_count
from idiomine.counting.ngrams import MAX_NGRAM_LENGTH
from idiomine.errors import ParameterError
from idiomine.runtime.validation import check_integer, check_string
lazy from idiomine.execution.memory import MemoryBudget


class CountingParameters(NamedTuple):
    measure: str
    min_count: int
    max_length: int
    top: int | str


def check_counting_parameters(
    measure: object, min_count: object, max_length: object, top: object
) -> CountingParameters:
    """Return the arguments as built-in types, with the canonical name of `measure`."""
    checked_top = top if isinstance(top, str) else check_integer("top", top, 1)
    resolve_top_count(checked_top, 0)
    return CountingParameters(
        resolve_measure_name(check_string("measure", measure)),
        check_integer("min_count", min_count, 1),
        check_integer("max_length", max_length, 2, MAX_NGRAM_LENGTH),
        checked_top,
    )


def check_inputs(inputs: object) -> None:
    if not isinstance(inputs, os.PathLike | Iterable):
        raise ParameterError("inputs", "a path, or an iterable of paths or of documents", inputs)


def create_memory_budget(memory: int | str | None) -> MemoryBudget:
    return MemoryBudget(memory, hint="A higher `min_count` or a lower `top` also needs less memory.")
