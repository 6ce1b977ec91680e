"""Decisions as cells, the encoding of lists and conflicts in a cell, and the merging of two sets of cells."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

CONFLICT_COLUMN = "conflict"
DECISION_COLUMNS = ("mark", "note", "citation_form", "category", "examples")
SHEET_COLUMNS = (*DECISION_COLUMNS, CONFLICT_COLUMN)  # cells in any other column are stored in the history only

_ITEM_SEPARATOR = " | "
_CONFLICT_PATTERN = re.compile(rf"({'|'.join(DECISION_COLUMNS)}) \((.*?)\): ?(.*)")


type CellKey = tuple[str, str]  # an expression and a column
type Cells = dict[CellKey, str]  # a missing cell is equal to an empty string


class Conflict(NamedTuple):
    """A value that competes with the stored value of `column`. `source` says where it came from."""

    column: str
    source: str
    value: str

    def __str__(self) -> str:
        return normalize_whitespace(f"{self.column} ({self.source}): {self.value}")


def normalize_whitespace(text: str) -> str:
    """Return `text` on one line, with single spaces. NUL counts as a space: it would make `marks.tsv` unreadable."""
    return " ".join(text.replace("\0", " ").split())


def join_items(items: Iterable[str]) -> str:
    """Encode distinct, non-empty strings as one cell."""
    return _ITEM_SEPARATOR.join(item.replace("|", r"\|") for item in dict.fromkeys(items) if item)


def split_items(cell: str) -> list[str]:
    return [item.replace(r"\|", "|") for item in cell.split(_ITEM_SEPARATOR) if item]


def parse_conflict(item: str) -> Conflict | None:
    """Return None for text that a user typed in the conflict column."""
    return Conflict(*match.groups()) if (match := _CONFLICT_PATTERN.fullmatch(item)) else None


def add_conflict(cell: str, conflict: Conflict | str) -> str:
    return join_items([*split_items(cell), str(conflict)])


def remove_conflicts(cell: str, column: str) -> str:
    return join_items(item for item in split_items(cell) if not item.startswith(f"{column} ("))


def compute_updates(old_cells: Cells, new_cells: Cells) -> Cells:
    """Return the cells to set in `old_cells` to obtain `new_cells`."""
    updates = {key: value for key, value in new_cells.items() if old_cells.get(key) != value}
    return updates | {key: "" for key in old_cells if key not in new_cells}


def apply_updates(cells: Cells, updates: Cells) -> None:
    for key, value in updates.items():
        if value:
            cells[key] = value
        else:
            cells.pop(key, None)


def group_cells(cells: Cells) -> dict[str, dict[str, str]]:
    """Return the cells of each expression, by column."""
    rows: dict[str, dict[str, str]] = {}
    for (expression, column), value in cells.items():
        rows.setdefault(expression, {})[column] = value
    return rows


def merge_rows(rows: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Merge the rows of several forms of one expression. The first value of a column wins, and others are conflicts."""
    merged_row: dict[str, str] = {}
    for form, row in rows.items():
        for column, value in row.items():
            if merged_row.setdefault(column, value) == value:
                continue
            if column in ("examples", CONFLICT_COLUMN):
                merged_row[column] = join_items(split_items(merged_row[column]) + split_items(value))
            else:
                conflicts = merged_row.get(CONFLICT_COLUMN, "")
                merged_row[CONFLICT_COLUMN] = add_conflict(conflicts, Conflict(column, form, value))
    return merged_row


def merge_edit(stored: Cells, edited: Cells, base: Cells, last_saved: Cells, source: str) -> Cells:
    """Return the updates to `stored` from a three-way merge. If both sides changed a cell, the stored value stays.

    Args:
        stored: The current cells.
        edited: The cells that an editor saved.
        base: The version that the editor opened.
        last_saved: The last edit of `base` that was merged, or else `base`. An editor may save many times.
        source: The `source` of the conflicts.
    """
    updates: Cells = {}
    has_diverged = stored != last_saved
    for key, value in compute_updates(last_saved, edited).items():
        (expression, column), old_value, stored_value = key, last_saved.get(key, ""), stored.get(key, "")
        if value == stored_value:
            continue
        # A return to the base value is either a correction, or a save by a second editor that never saw the first's.
        is_ambiguous = has_diverged and value == base.get(key, "")
        conflict_key = expression, CONFLICT_COLUMN
        conflicts = updates.get(conflict_key, stored.get(conflict_key, ""))
        if column == CONFLICT_COLUMN:
            removed_items = set(split_items(old_value)).difference(split_items(value))
            updates[key] = join_items(item for item in split_items(conflicts) if item not in removed_items)
            updates[key] = join_items(split_items(updates[key]) + split_items(value))
        elif stored_value == old_value and not is_ambiguous:
            updates[key] = value
        else:
            updates[conflict_key] = add_conflict(conflicts, Conflict(column, source, value))
    return updates
