"""The append-only log of a run's decisions: one JSON object per line. The caller holds the lock of the marks."""

import json
import os
import secrets
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from idiomine.io.atomic import write_atomically
from idiomine.io.permissions import restrict_permissions
from idiomine.lexicon.marks_cells import Cells, apply_updates
from idiomine.runtime.progress import logger

type ActionKind = Literal["decision", "undo", "import", "edit", "rename"]


class Change(NamedTuple):
    expression: str
    column: str
    old_value: str
    new_value: str


class Action(NamedTuple):
    """One line of the log. The field names are part of the file format."""

    id: str  # chosen by the client, so that a repeated request is applied once
    kind: ActionKind
    time: str
    version: str  # of `marks.tsv` after this action
    changes: list[Change]
    client: str = ""  # the browser tab
    target: str = ""  # of an undo, the id of the action; of an edit, the version that the editor opened
    saved_cells: list[list[str]] | None = None  # of an edit, each expression, column and value that differs from that


class MarkHistory:
    """The actions in the log at `path`, and the cells that result from them."""

    def __init__(self, path: Path, permission_sources: Iterable[Path]) -> None:
        """The log is created readable only by those who can read all of `permission_sources`."""
        self.path = path
        self._permission_sources = list(permission_sources)
        self._clear()

    def load_actions(self) -> None:
        """Read the lines that were appended since the last call. A last line without a line end is ignored."""
        if not self.path.exists():
            self._clear()
            return
        with self.path.open("rb") as file:
            file.seek(self._byte_count - len(self._last_line))
            if file.read(len(self._last_line)) != self._last_line:  # the file was replaced
                self._clear()
                file.seek(0)
            for line in file:
                if line.endswith(b"\n"):
                    self._add_line(line)

    def append_action(
        self,
        kind: ActionKind,
        updates: Cells,
        *,
        action_id: str = "",
        client: str = "",
        target: str = "",
        version: str | None = None,
        saved_cells: Cells | None = None,
    ) -> Action:
        """Apply `updates`, and flush them to the disk."""
        action = Action(
            action_id or secrets.token_hex(8),
            kind,
            datetime.now(UTC).isoformat(timespec="seconds"),
            f"version_{secrets.token_hex(6)}" if version is None else version,
            [Change(*key, self.cells.get(key, ""), value) for key, value in updates.items()],
            client,
            target,
            None if saved_cells is None else [[*key, value] for key, value in saved_cells.items()],
        )
        line = json.dumps(action._asdict(), ensure_ascii=False).encode() + b"\n"
        if not self.path.exists():
            with write_atomically(self.path) as partial_path:
                partial_path.touch()
                restrict_permissions(partial_path, self._permission_sources)
        with self.path.open("r+b") as file:
            file.truncate(self._byte_count)  # removes an incomplete line
            file.seek(self._byte_count)
            file.write(line)
            file.flush()
            os.fsync(file.fileno())
        self._add_line(line)
        return action

    def compute_version_cells(self, version: str) -> Cells:
        """Return the cells of `version`. An unknown version, such as one of another run, has none."""
        cells = dict(self.cells)
        for action in reversed(self.actions.values()):
            if action.version == version:
                return cells
            apply_updates(cells, {(name, column): old_value for name, column, old_value, _ in action.changes})
        return {}

    def find_last_edit(self, version: str) -> Cells:
        """Return the updates that the last merged edit of `version` made to it."""
        for action in reversed(self.actions.values()):
            if action.kind == "edit" and action.target == version:
                return {(expression, column): value for expression, column, value in action.saved_cells or []}
        return {}

    def find_undo_target(self, client: str) -> Action | None:
        """Return the last decision of `client` that is not undone or, if it has none, that of any client."""
        decisions = [
            action
            for action in reversed(self.actions.values())
            if action.kind == "decision" and action.id not in self.undone_ids
        ]
        return next((action for action in decisions if action.client == client), next(iter(decisions), None))

    def _clear(self) -> None:
        self.actions: dict[str, Action] = {}
        self.cells: Cells = {}
        self.undone_ids: set[str] = set()
        self._byte_count, self._last_line = 0, b""

    def _add_line(self, line: bytes) -> None:
        self._byte_count, self._last_line = self._byte_count + len(line), line
        try:
            action = Action(**json.loads(line))
            action = action._replace(changes=[Change(*change) for change in action.changes])
        except ValueError, TypeError:  # the next merge of `marks.tsv` restores the changes of such a line
            logger.warning("%s: skipped a corrupt line that ends at byte %d.", self.path, self._byte_count)
            return
        self.actions[action.id] = action
        apply_updates(self.cells, {(name, column): new_value for name, column, _, new_value in action.changes})
        while action.kind == "undo" and action.target in self.actions:  # undoing an undo restores its target
            self.undone_ids ^= {action.target}
            action = self.actions[action.target]
