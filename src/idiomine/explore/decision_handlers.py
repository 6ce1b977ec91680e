"""The requests that read, change and undo decisions."""

import re
import secrets
from threading import Lock

from idiomine.errors import ParameterError
from idiomine.explore.query import Query, Response, parse_integer
from idiomine.explore.review import Decisions, Review
from idiomine.lexicon.files import MAX_EXPRESSION_WORDS
from idiomine.lexicon.marks import ACCEPT, REJECT
from idiomine.lexicon.marks_cells import (
    CONFLICT_COLUMN,
    DECISION_COLUMNS,
    SHEET_COLUMNS,
    Cells,
    Conflict,
    add_conflict,
    join_items,
    normalize_whitespace,
    parse_conflict,
    remove_conflicts,
    split_items,
)
from idiomine.lexicon.marks_history import Action
from idiomine.patterns.categories import CATEGORIES
from idiomine.runtime.validation import check_choice

MAX_CELL_CHARACTERS = 10_000

_MAX_EXPRESSION_CHARACTERS = 2_000
_OCCURRENCE_COLUMN = re.compile(r"occurrence:[0-9a-f]{16}:[0-9,]{1,2000}")  # a document, and the offsets of words
_OVERWRITTEN_SOURCE = "replaced unseen"
_MAX_CACHED_REVISIONS = 8
_HISTORY_PAGE_SIZE, _MAX_HISTORY_ACTIONS = 100, 1 << 31
_MAX_LISTED_CHANGES = 5  # of one action

type _ClientRows = dict[str, dict[str, str]]


def format_occurrence_column(document_id: str, word_offsets: list[int]) -> str:
    """Return the column that stores the decision on one occurrence."""
    return f"occurrence:{document_id}:{','.join(map(str, word_offsets))}"


class DecisionHandlers:
    """A client holds all decisions. It sends the `revision` that it has, and gets the rows that changed since."""

    def __init__(self, review: Review) -> None:
        self._review = review
        self._lock = Lock()
        self._decisions: Decisions | None = None
        self._revisions: dict[str, _ClientRows] = {}

    def get_decisions(self, query: Query) -> Response:
        with self._lock:
            if (decisions := self._review.load_decisions()) is not self._decisions:
                revisions = [*self._revisions.items(), (secrets.token_hex(8), _build_client_rows(decisions))]
                self._decisions, self._revisions = decisions, dict(revisions[-_MAX_CACHED_REVISIONS:])
            revision, rows = next(reversed(self._revisions.items()))
            old_rows = self._revisions.get(query.get("revision", ""))
        if old_rows is not None:
            changed_rows = {expression: row for expression, row in rows.items() if old_rows.get(expression) != row}
            rows = changed_rows | {expression: {} for expression in old_rows.keys() - rows.keys()}
        return {
            "revision": revision,
            "is_complete": old_rows is None,
            "rows": [[expression, _format_row(row)] for expression, row in rows.items()],
            "file_error": self._review.store.file_error,
        }

    def update_decision(self, query: Query) -> Response:
        """Set `column` of `expression` to `value`.

        If the stored value is not `previous`, the client has not seen it, and it is kept as a conflict. `resolves`
        removes the conflicts in `column`.
        """
        expression = _check_expression("expression", query.get("expression", ""))
        column = query.get("column", "")
        value = _parse_value(column, query.get("value", ""))
        if not query.get("resolves") or column in ("mark", "citation_form"):  # a conflict may hold any text
            _check_value(column, value)

        def compute_updates(cells: Cells) -> Cells:
            if column not in DECISION_COLUMNS:
                return {(expression, column): value}
            canonical_form = self._review.find_canonical_form(expression)
            decisions = self._review.resolve_cells(cells)
            row = decisions.rows.get(canonical_form, {})
            stored_value, conflicts = normalize_whitespace(row.get(column, "")), row.get(CONFLICT_COLUMN, "")
            if query.get("resolves"):
                conflicts = remove_conflicts(conflicts, column)
            if "previous" in query and stored_value not in ("", value, _parse_value(column, query["previous"])):
                conflicts = add_conflict(conflicts, Conflict(column, _OVERWRITTEN_SOURCE, stored_value))
            updates = {}
            for form in decisions.stored_forms.get(canonical_form, [canonical_form]):
                updates[form, column] = value
                if conflicts != cells.get((form, CONFLICT_COLUMN), ""):
                    updates[form, CONFLICT_COLUMN] = conflicts
            return updates

        self._review.store.update_cells(compute_updates, query.get("id", ""), query.get("client", ""))
        return self.get_decisions(query)

    def undo_decision(self, query: Query) -> Response:
        """Undo the action `target`, or else the last decision."""
        store = self._review.store
        action = store.undo_action(query.get("id", ""), query.get("client", ""), query.get("target", ""))
        return {**self.get_decisions(query), "action": self._format_action(action, False)}

    def get_history(self, query: Query) -> Response:
        """Return the last `count` actions that changed anything, newest first."""
        actions = [
            (action, is_undone)
            for action, is_undone in reversed(self._review.store.list_actions())
            if any(change.old_value != change.new_value for change in action.changes)
        ]
        count = parse_integer(query, "count", _HISTORY_PAGE_SIZE, _MAX_HISTORY_ACTIONS)
        return {"actions": [self._format_action(*item) for item in actions[:count]], "action_count": len(actions)}

    def _format_action(self, action: Action, is_undone: bool) -> Response:
        return {
            "id": action.id,
            "kind": action.kind,
            "time": action.time,
            "target": action.target,
            "is_undone": is_undone,
            "change_count": len(action.changes),
            "changes": [change._asdict() for change in action.changes[:_MAX_LISTED_CHANGES]],
        }


def _check_expression(parameter: str, text: str) -> str:
    text = normalize_whitespace(text)
    if not 0 < len(text) <= _MAX_EXPRESSION_CHARACTERS or text.count(" ") >= MAX_EXPRESSION_WORDS:
        requirement = f"1 to {MAX_EXPRESSION_WORDS} words and at most {_MAX_EXPRESSION_CHARACTERS:,} characters"
        raise ParameterError(parameter, requirement, text)
    return text


def _parse_value(column: str, text: str) -> str:
    """The client has one example per line."""
    if column not in DECISION_COLUMNS and not _OCCURRENCE_COLUMN.fullmatch(column):
        raise ParameterError("column", f"one of {', '.join(DECISION_COLUMNS)}, or an occurrence", column)
    if column == "examples":
        return join_items(map(normalize_whitespace, text.split("\n")))
    return normalize_whitespace(text)


def _check_value(column: str, value: str) -> None:
    if len(value) > MAX_CELL_CHARACTERS:
        raise ParameterError(column, f"at most {MAX_CELL_CHARACTERS:,} characters long", value)
    if value and column == "citation_form":
        _check_expression(column, value)
    elif value and column not in ("note", "examples"):
        check_choice(column, value, CATEGORIES if column == "category" else (ACCEPT, REJECT))


def _build_client_rows(decisions: Decisions) -> _ClientRows:
    """Add the decisions on occurrences, which are stored under the expression that was matched."""
    rows = {
        expression: row | {"is_unlisted": "1"} if decisions.row_indices[expression] is None else row
        for expression, row in decisions.rows.items()
    }
    for (expression, column), value in decisions.cells.items():
        if column not in SHEET_COLUMNS:
            rows[expression] = {**rows.get(expression, {}), column: value}
    return rows


def _format_row(row: dict[str, str]) -> Response:
    def format_value(column: str, cell: str) -> str:
        return (
            "\n".join(map(normalize_whitespace, split_items(cell)))
            if column == "examples"
            else normalize_whitespace(cell)
        )

    response: Response = {column: format_value(column, cell) for column, cell in row.items()}
    if conflicts := response.pop(CONFLICT_COLUMN, None):
        response["conflicts"] = [
            conflict._replace(value=format_value(conflict.column, conflict.value))._asdict()
            for conflict in filter(None, map(parse_conflict, split_items(str(conflicts))))
        ]
    return response
