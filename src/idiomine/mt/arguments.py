"""Validation of the arguments that several public functions of `mt` share."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from idiomine.errors import ParameterError
from idiomine.io.streams import get_codec_name
from idiomine.lexicon import Lexicon, load
from idiomine.lexicon.loading import LexiconSource
from idiomine.runtime.validation import StrPath, check_integer, check_path, check_string

MAX_SEED = 1 << 31


def check_seed(seed: object) -> int:
    return check_integer("seed", seed, 0, MAX_SEED)


def check_encoding(encoding: object) -> None:
    get_codec_name(check_string("encoding", encoding))


def check_paths(parameter: str, value: object) -> list[Path]:
    """Accept one path or a non-empty iterable of paths."""
    if not (values := convert_to_list(value)):
        raise ParameterError(parameter, "one or more paths", value)
    return [check_path(parameter, item) for item in values]


def check_path_pair(parameter: str, value: object) -> tuple[Path, Path]:
    if len(values := convert_to_list(value)) != 2:
        raise ParameterError(parameter, "a pair of paths", value)
    return check_path(parameter, values[0]), check_path(parameter, values[1])


def convert_to_list(value: object) -> list[object]:
    """Return the items of a repeatable option: none for None, and one for a scalar."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]


def load_lexicon(lexicon: LexiconSource | None) -> Lexicon:
    """Load a lexicon without its classifier: the experiments of Roberts & Egg (2018) select expressions by score."""
    return load(lexicon)._without_classifier()


def get_lexicon_path(lexicon: object) -> StrPath | None:
    """Return the path that `lexicon` may be read from, for `check_outputs`."""
    if isinstance(lexicon, Lexicon):
        return lexicon._source_path
    return lexicon if isinstance(lexicon, str | os.PathLike) else None
