"""Exceptions for errors that a user can correct.

A message names a parameter in backticks, as `min_count` or `force=True`. The CLI prints these as options.
"""

import reprlib
from importlib import import_module
from types import ModuleType


class IdiomineError(Exception):
    """Invalid input or settings. The message names the cause and how to correct it."""


class ParameterError(IdiomineError, ValueError, TypeError):
    """An argument of the wrong type or out of range. The message names the parameter, its range and the value."""

    def __init__(self, parameter: str, requirement: str, value: object) -> None:
        super().__init__(parameter, requirement, reprlib.repr(value))

    def __str__(self) -> str:
        return "`{}` must be {}, got {}".format(*self.args)

    def __reduce__(self) -> tuple[object, ...]:
        return ParameterError.__new__, (ParameterError, *self.args)


class CorruptFileError(IdiomineError):
    """An input file that is truncated or fails its format's integrity checks."""

    def __init__(self, file_name: str, reason: object) -> None:
        super().__init__(file_name, str(reason))

    def __str__(self) -> str:
        return "{} is corrupt or truncated ({}). Download or copy it again.".format(*self.args)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import the optional dependency `module`, or raise an error that names the `extra` that installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise IdiomineError(
            f'{module} is not installed. In your copy of idiomine, run: pip install ".[{extra}]"'
        ) from error
