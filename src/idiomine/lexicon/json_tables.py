"""Parsing of a lexicon's JSON array or JSON lines into a table."""

import json
from contextlib import suppress
from typing import Any

import polars as pl

from idiomine.errors import IdiomineError

MAX_JSON_DEPTH = 64  # Polars recurses without a limit, and overflows the stack

_HINT = 'Write one object per line: {"expression": "red tape"}'
_TYPED_FIELDS = ("expression", "variants")
_CONVERSION_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, TypeError, ValueError, OverflowError)


def parse_json_array(text: str, name: str) -> pl.DataFrame:
    return _convert_values(_parse_json(text, name, 1), name)


def parse_json_lines(text: str, name: str) -> tuple[pl.DataFrame, list[int]]:
    """Return the table, and the line number of each row."""
    lines = {line_number: line for line_number, line in enumerate(text.split("\n"), 1) if line.strip()}
    for line_number, line in lines.items():
        if line.count("[") + line.count("{") > MAX_JSON_DEPTH:
            _parse_json(line, name, line_number)  # checks the depth
    with suppress(pl.exceptions.PolarsError):
        frame = pl.read_ndjson("\n".join(lines.values()).encode(), infer_schema_length=None)
        if not any(map(_has_empty_struct, frame.dtypes)):
            return frame, list(lines)
    # Python's parser is slower, but reports the line number.
    values = [_parse_json(line, name, line_number) for line_number, line in lines.items()]
    return _convert_values(values, name), list(lines)


def _parse_json(text: str, name: str, first_line_number: int) -> Any:
    try:
        value = json.loads(text)
        if _is_within_depth(value):
            return value
    except ValueError as error:
        line_number = first_line_number + getattr(error, "lineno", 1) - 1
        raise IdiomineError(f"{name}, line {line_number}: this is not valid JSON. {_HINT}") from error
    except RecursionError:
        pass
    raise IdiomineError(
        f"{name}, line {first_line_number}: the JSON is nested too deeply, over {MAX_JSON_DEPTH} levels. {_HINT}"
    )


def _is_within_depth(value: object) -> bool:
    level: list[Any] = [value]
    for _ in range(MAX_JSON_DEPTH + 1):
        containers = [item.values() if isinstance(item, dict) else item for item in level if _is_nested(item)]
        if not containers:
            return True
        level = [item for container in containers for item in container]
    return False


def _is_nested(value: object) -> bool:
    return isinstance(value, list | dict)


def _convert_values(values: list[Any], name: str) -> pl.DataFrame:
    """If a nested field has no type that Parquet can store, the user's nested fields become JSON text."""
    rows = [value if isinstance(value, dict) else {"expression": value} for value in values]
    if not rows:
        return pl.DataFrame(schema={"expression": pl.String})
    with suppress(*_CONVERSION_ERRORS):
        frame = pl.from_dicts(rows, infer_schema_length=None)
        if not any(map(_has_empty_struct, frame.dtypes)):
            return frame
    rows = [{field: _serialize_field(field, value) for field, value in row.items()} for row in rows]
    try:
        return pl.from_dicts(rows, infer_schema_length=None)
    except _CONVERSION_ERRORS as error:
        reason = str(error).partition("\n")[0]
        raise IdiomineError(f"{name}: a field has invalid values, or several types ({reason}). {_HINT}") from error


def _serialize_field(field: str, value: object) -> object:
    is_unsupported = _is_nested(value) or (isinstance(value, int) and value.bit_length() > 63)
    return json.dumps(value, ensure_ascii=False) if is_unsupported and field.lower() not in _TYPED_FIELDS else value


def _has_empty_struct(dtype: object) -> bool:
    if isinstance(dtype, pl.Struct):
        return not dtype.fields or any(_has_empty_struct(field.dtype) for field in dtype.fields)
    return isinstance(dtype, pl.List) and _has_empty_struct(dtype.inner)
