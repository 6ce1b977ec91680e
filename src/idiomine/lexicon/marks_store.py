"""A run's decisions: the history is the record, and `marks.tsv` is an editable copy that is merged back into it."""

import os
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock

from filelock import FileLock

from idiomine.errors import IdiomineError, ParameterError
from idiomine.io.atomic import write_atomically
from idiomine.io.file_version import FileVersion, read_file_version
from idiomine.io.permissions import restrict_permissions
from idiomine.io.run_directory import MANIFEST_FILE, MARKS_FILE, MARKS_HISTORY_FILE, MARKS_LOCK_FILE
from idiomine.lexicon.marks_cells import (
    SHEET_COLUMNS,
    Cells,
    apply_updates,
    compute_updates,
    group_cells,
    merge_edit,
    merge_rows,
    normalize_whitespace,
)
from idiomine.lexicon.marks_history import Action, MarkHistory
from idiomine.lexicon.marks_sheet import MarkSheet

_LOCK_TIMEOUT_SECONDS = 30
_SETTLE_SECONDS = 0.15  # a file that changed more recently may be incomplete
_MAX_ATTEMPTS = 10


class _FileChangedError(Exception):
    """Another program saved `marks.tsv` after it was read."""


def rename_marks(run_directory: Path, new_expressions: Mapping[str, str]) -> int:
    """Move decisions from old expressions to new ones, and return the number of old expressions that had any.

    The function takes the lock of the marks itself, and writes nothing if there is nothing to move. If expressions
    with different values get one name, the first value stays and the others are listed in the column `conflict`.

    Args:
        run_directory: The run.
        new_expressions: The new expression for each old one. Other expressions keep their rows.

    Raises:
        IdiomineError: If `marks.tsv` is invalid or cannot be written.
    """
    return MarkStore(run_directory).rename_expressions(new_expressions)


class MarkStore:
    """Threads may share a store, and processes a directory. No file is created before the first change.

    Attributes:
        file_error: Why `marks.tsv` could not be read or written in the last call. Decisions are then stored in the
            history only, and the file is left unchanged until it can be merged.
    """

    def __init__(self, directory: Path) -> None:
        self.path = directory / MARKS_FILE
        self.file_error: str | None = None
        self._permission_sources = [directory / MANIFEST_FILE, self.path]
        self._history = MarkHistory(directory / MARKS_HISTORY_FILE, self._permission_sources)
        self._thread_lock = RLock()
        self._sheet: MarkSheet | None = None  # the merged contents of the file at `_sheet_version`
        self._sheet_version: FileVersion | None = None
        self._is_sheet_modified = False
        self._cells: Cells = {}
        self._loaded_versions: tuple[FileVersion | None, FileVersion | None] = None, None

    def load_cells(self) -> Cells:
        """Return the current cells, after merging any outside edit. The result is the same object until they change."""
        with self._thread_lock:
            if self.file_error or self._loaded_versions != self._read_versions():
                if self._history.path.exists() and os.access(self._history.path, os.W_OK):
                    with self._open_transaction():
                        pass
                else:
                    self._load_without_merging()
            return self._cells

    def check_file(self) -> None:
        """Raise an error if `marks.tsv` is invalid or cannot be updated."""
        self.load_cells()
        if self.file_error:
            raise IdiomineError(self.file_error)

    def update_cells(self, get_updates: Callable[[Cells], Cells], action_id: str = "", client: str = "") -> Action:
        """Apply `get_updates(cells)` under the lock, unless the history already has `action_id`."""
        with self._open_transaction():
            if action := self._history.actions.get(action_id):
                return action
            updates = get_updates(dict(self._history.cells))
            return self._history.append_action("decision", updates, action_id=action_id, client=client)

    def undo_action(self, action_id: str = "", client: str = "", target_id: str = "") -> Action:
        """Revert the action `target_id`, or by default the last decision, but no cell that has been changed since.

        Returns:
            The new action. Its `target` is empty if there is nothing to undo.
        """
        with self._open_transaction():
            history = self._history
            if action := history.actions.get(action_id):
                return action
            target = history.actions.get(target_id) if target_id else history.find_undo_target(client)
            if target_id and target is None:
                raise ParameterError("target", "the id of an action in the history", target_id)
            if target is None or target.id in history.undone_ids:  # recorded, so that a repeated request has no effect
                return history.append_action("undo", {}, action_id=action_id, client=client)
            updates = {
                (expression, column): old_value
                for expression, column, old_value, new_value in target.changes
                if history.cells.get((expression, column), "") == new_value
            }
            return history.append_action("undo", updates, action_id=action_id, client=client, target=target.id)

    def list_actions(self) -> list[tuple[Action, bool]]:
        """Return the actions, oldest first, and whether each is undone."""
        with self._thread_lock:
            self.load_cells()
            return [(action, action.id in self._history.undone_ids) for action in self._history.actions.values()]

    def rename_expressions(self, new_expressions: Mapping[str, str]) -> int:
        """Implement `rename_marks`."""
        self.check_file()
        new_expressions = {old: normalize_whitespace(new) for old, new in new_expressions.items() if old != new}
        if not any(expression in new_expressions for expression, _ in self._cells):
            return 0
        with self._open_transaction():
            rows = group_cells(self._history.cells)
            forms_by_expression: dict[str, dict[str, dict[str, str]]] = {}
            for form in sorted(rows, key=new_expressions.__contains__):  # a row that has the new name comes first
                forms_by_expression.setdefault(new_expressions.get(form, form), {})[form] = rows[form]
            cells = {
                (expression, column): value
                for expression, forms in forms_by_expression.items()
                for column, value in merge_rows(forms).items()
            }
            self._history.append_action("rename", compute_updates(self._history.cells, cells))
            if self._sheet is not None:
                self._sheet.rename_rows(new_expressions)
                self._is_sheet_modified = True
        self.check_file()
        return len(rows.keys() & new_expressions.keys())

    @contextmanager
    def _open_transaction(self) -> Iterator[None]:
        """Merge `marks.tsv` into the history before the block, and write the result to it after the block."""
        with self._thread_lock:
            try:
                with FileLock(self.path.with_name(MARKS_LOCK_FILE), timeout=_LOCK_TIMEOUT_SECONDS):
                    self._history.load_actions()
                    self._merge_file()
                    yield
                    self._update_file()
                    if self._cells != self._history.cells:
                        self._cells = dict(self._history.cells)
                    self._loaded_versions = self._sheet_version, read_file_version(self._history.path)
            except OSError as error:
                raise IdiomineError(
                    f"{self._history.path} cannot be written ({error.strerror or 'it is locked'}), so nothing is "
                    "saved. Free disk space, or explore a writable copy of the run."
                ) from error

    def _read_versions(self) -> tuple[FileVersion | None, FileVersion | None]:
        return read_file_version(self.path), read_file_version(self._history.path)

    def _load_without_merging(self) -> None:
        history_version = read_file_version(self._history.path)
        self._history.load_actions()
        self._sheet = None
        with self._record_file_error():
            sheet, version = self._read_settled_file()
            history_cells = {key: value for key, value in self._history.cells.items() if key[1] not in SHEET_COLUMNS}
            self._cells = dict(self._history.cells) if sheet is None else history_cells | sheet.cells
            self._loaded_versions = version, history_version

    def _read_settled_file(self) -> tuple[MarkSheet | None, FileVersion | None]:
        """Read the file once no other program appears to be writing it."""
        for _ in range(_MAX_ATTEMPTS):
            version = read_file_version(self.path)
            if version is None:
                time.sleep(_SETTLE_SECONDS * bool(self._sheet_version))  # an editor may be about to rename its copy
            elif (age := time.time() - version.modification_time_ns / 1e9) < _SETTLE_SECONDS:
                time.sleep(_SETTLE_SECONDS - max(age, 0))
            if read_file_version(self.path) == version:
                sheet = MarkSheet.read_file(self.path)
                if read_file_version(self.path) == version:
                    return sheet, version
        raise IdiomineError(f"{self.path} is being written by another program.")

    def _merge_file(self) -> None:
        """Set `_sheet`, which is None if the file cannot be read."""
        history = self._history
        if self._sheet is not None and history.actions and read_file_version(self.path) == self._sheet_version:
            return
        self._sheet, self._is_sheet_modified = None, False
        with self._record_file_error():
            sheet, version = self._read_settled_file()
        if self.file_error:
            return
        if sheet is not None and not history.actions:
            history.append_action("import", sheet.cells, version=sheet.version)
        elif sheet is not None:
            base = _select_sheet_cells(history.compute_version_cells(sheet.version))
            apply_updates(last_saved := dict(base), history.find_last_edit(sheet.version))
            if sheet.cells != last_saved:
                updates = merge_edit(_select_sheet_cells(history.cells), sheet.cells, base, last_saved, MARKS_FILE)
                saved_cells = compute_updates(base, sheet.cells)
                history.append_action("edit", updates, target=sheet.version, saved_cells=saved_cells)
        self._sheet, self._sheet_version = sheet or MarkSheet(), version

    def _update_file(self) -> None:
        for _ in range(_MAX_ATTEMPTS):
            if (sheet := self._sheet) is None:
                return
            updates = compute_updates(sheet.cells, _select_sheet_cells(self._history.cells))
            if not updates and not self._is_sheet_modified:
                return
            self._sheet = None  # until it is equal to the file again
            sheet.update_cells(updates)
            sheet.set_version(next(reversed(self._history.actions.values())).version)
            with suppress(_FileChangedError):
                with self._record_file_error():
                    self._sheet_version = self._write_file(sheet.serialize())
                    self._sheet, self._is_sheet_modified = sheet, False
                return
            self._merge_file()
        self.file_error = f"{self.path} is being written by another program."

    def _write_file(self, content: bytes) -> FileVersion | None:
        """Return the version of what was written, which another program may already have replaced."""
        with write_atomically(self.path) as partial_path:
            with partial_path.open("wb") as file:
                if self._sheet_version is None:
                    restrict_permissions(partial_path, [*self._permission_sources, self._history.path])
                file.write(content)
                file.flush()
                os.fsync(file.fileno())  # before the check, so that the rename follows it immediately
            version = read_file_version(partial_path)
            if read_file_version(self.path) != self._sheet_version:
                raise _FileChangedError
        return version

    @contextmanager
    def _record_file_error(self) -> Iterator[None]:
        self.file_error = None
        try:
            yield
        except IdiomineError as error:
            self.file_error = str(error)
        except OSError as error:
            self.file_error = f"{self.path} cannot be updated ({error.strerror}). Close any program that locks it."


def _select_sheet_cells(cells: Cells) -> Cells:
    return {key: value for key, value in cells.items() if key[1] in SHEET_COLUMNS}
