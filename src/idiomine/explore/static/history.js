// Undo, the message that reports it, and the dialog with the history of decisions.

import { createLoader, getJson } from "./api.js";
import { undoDecision, waitForSaves } from "./decisions.js";
import { createElement, queryElement, replaceKeepingFocus } from "./dom.js";
import { formatCount, getLabel } from "./format.js";

const PAGE_SIZE = 100;
const TOAST_MILLISECONDS = 6000;
const MAX_VALUE_CHARACTERS = 80;
const KIND_LABELS = { undo: "Undo", import: "Read from marks.tsv", edit: "Edited in marks.tsv", rename: "Mined again" };
const TIME_FORMAT = new Intl.DateTimeFormat(undefined, { dateStyle: "short", timeStyle: "short" });

let toastTimer;
let lastInputTime = 0;
let selectCell;

/** `onUndo(expression, column)` selects what an undo restores. */
export function initializeHistory(onUndo) {
  selectCell = onUndo;
  let count = PAGE_SIZE;
  const loadHistory = createLoader(async (query) => {
    await waitForSaves();
    return getJson("history", query);
  }, (response) => renderHistory(response, () => loadHistory({ count })));
  queryElement("#undo").onclick = undoLastDecision;
  queryElement("#show-history").onclick = () => {
    queryElement("#history").showModal();
    loadHistory({ count: (count = PAGE_SIZE) });
  };
  queryElement("#more-history").onclick = () => loadHistory({ count: (count += PAGE_SIZE) });
  for (const type of ["keydown", "pointerdown"]) {
    addEventListener(type, () => (lastInputTime = performance.now()), true);
  }
}

export async function undoLastDecision() {
  const startTime = performance.now();
  const { prediction, result } = undoDecision();
  if (prediction) selectCell(prediction.expression, prediction.column);
  const action = await result;
  if (!action) return;
  const [change] = action.changes;
  if (!change) {
    showToast(action.target ? "Not undone: that decision has since been changed elsewhere." : "Nothing to undo.");
    return;
  }
  // After further input, moving the selection would direct the next key at another row.
  if (lastInputTime <= startTime) selectCell(change.expression, change.column);
  const redo = () => {
    undoDecision(action.id);
    showToast();
  };
  showToast("Undone: ", ...describeChange(change), createElement("button", { onclick: redo }, "Redo"));
}

/** Without `children`, hide the message. */
export function showToast(...children) {
  queryElement("#toast").replaceChildren(...children);
  clearTimeout(toastTimer);
  if (children.length) toastTimer = setTimeout(() => showToast(), TOAST_MILLISECONDS);
}

function describeChange({ expression, column, old_value: oldValue, new_value: newValue }) {
  const formatCell = (value) =>
    (value.length > MAX_VALUE_CHARACTERS ? `${value.slice(0, MAX_VALUE_CHARACTERS)}…` : value) || "none";
  const label = getLabel(column.split(":")[0]).toLowerCase();
  return [createElement("b", { dir: "auto" }, expression),
    ` ${label}: ${formatCell(oldValue)} → ${formatCell(newValue)}`];
}

function renderHistory({ actions, action_count: actionCount }, reloadHistory) {
  const createItem = (action) => {
    const undoAction = async () => {
      const undo = await undoDecision(action.id).result;
      if (undo && !undo.changes.length) showToast("Not undone: every value has since been changed.");
      reloadHistory();
    };
    const omittedCount = action.change_count - action.changes.length;
    const label = action.is_undone ? "Undone" : action.kind === "undo" ? "Redo" : "Undo";
    return createElement("li", {},
      createElement("time", { dateTime: action.time }, TIME_FORMAT.format(new Date(action.time))),
      createElement("div", {},
        action.kind in KIND_LABELS ? createElement("small", {}, KIND_LABELS[action.kind]) : null,
        ...action.changes.map((change) => createElement("p", {}, ...describeChange(change))),
        omittedCount ? createElement("p", {}, `and ${formatCount(omittedCount, "more change")}`) : null),
      action.kind === "import" ? null
        : createElement("button", { disabled: action.is_undone, onclick: undoAction }, label),
    );
  };
  replaceKeepingFocus(queryElement("#history ol"), actions.map(createItem));
  queryElement("#history .empty-state").hidden = actionCount > 0;
  queryElement("#more-history").hidden = actions.length >= actionCount;
}
