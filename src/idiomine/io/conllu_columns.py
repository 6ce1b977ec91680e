"""Conversion of CoNLL-U Plus, whose comment `global.columns` names the columns, to ten columns in a fixed order."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from idiomine.errors import IdiomineError
from idiomine.io.conllu import Block
from idiomine.runtime.progress import logger

MWE_COLUMN = b"PARSEME:MWE"
STANDARD_COLUMNS = b"ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split()

_DECLARATION = re.compile(rb"#\s*global\.columns\s*=(.*)")


def standardize_columns(blocks: Iterable[Block], replaced_columns: Iterable[bytes] = ()) -> Iterator[Block]:
    """A missing column becomes `_`. An extra one is dropped, with a warning unless it is in `replaced_columns`."""
    check_columns = partial(_warn_of_dropped_columns, {*STANDARD_COLUMNS, *replaced_columns})
    return select_columns(blocks, STANDARD_COLUMNS, STANDARD_COLUMNS, check_columns)


def select_columns(
    blocks: Iterable[Block],
    output_columns: list[bytes],
    default_columns: list[bytes],
    check_columns: Callable[[list[bytes], str], None],
) -> Iterator[Block]:
    """Rewrite each row to `output_columns`. A missing column becomes `_`.

    Rows before the first declaration have `default_columns`. `check_columns` gets each declaration and its location.
    """
    columns, indices = default_columns, _find_column_indices(output_columns, default_columns)
    for block in blocks:
        if columns == output_columns and b"global.columns" not in block.text:
            yield block
            continue
        lines = block.text.split(b"\n")
        for index, line in enumerate(lines):
            if line.startswith(b"#"):
                if declaration := _DECLARATION.match(line):
                    columns, location = declaration[1].split(), _format_location(block, index)
                    if b"ID" not in columns or b"FORM" not in columns:
                        raise IdiomineError(f"{location}: global.columns must include ID and FORM.")
                    check_columns(columns, location)
                    lines[index] = b"# global.columns = " + b" ".join(output_columns)
                    indices = _find_column_indices(output_columns, columns)
            elif columns != output_columns and line.strip():
                if len(cells := line.split(b"\t")) != len(columns):
                    expectation = f"global.columns names {len(columns)} columns"
                    if columns is default_columns:
                        expectation = f"expected the {len(columns)} columns {b' '.join(columns).decode()}"
                    raise IdiomineError(
                        f"{_format_location(block, index)}: {expectation} separated by tabs, "
                        f"but this line has {len(cells)}."
                    )
                cells.append(b"_")
                lines[index] = b"\t".join([cells[column] for column in indices])
        yield block._replace(text=b"\n".join(lines))


def _find_column_indices(output_columns: list[bytes], columns: list[bytes]) -> list[int]:
    return [columns.index(name) if name in columns else -1 for name in output_columns]


def _format_location(block: Block, line_index: int) -> str:
    return f"{block.file_name}, line {block.first_line_number + line_index}"


def _warn_of_dropped_columns(known_columns: set[bytes], columns: list[bytes], location: str) -> None:
    if dropped_columns := [name.decode() for name in columns if name not in known_columns]:
        logger.warning("%s: the output omits the column(s) %s.", location, ", ".join(dropped_columns))
