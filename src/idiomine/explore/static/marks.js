// The controls that show and set a mark, which every view shares.

import {
  addDecisionListener, getConflicts, getDecision, getSavedRows, isUnsaved, toggleDecision,
} from "./decisions.js";
import { createBadge, createElement, queryElement, replaceKeepingFocus } from "./dom.js";
import { formatInteger, getLabel } from "./format.js";
import { getFilters, getState, updateState } from "./state.js";

const MARK_SYMBOLS = { accept: "✓", reject: "✕" };
// By value of the mark filter: the label, and whether a saved row is counted.
const COUNTERS = {
  accept: ["accepted", (row) => row.mark === "accept"],
  reject: ["rejected", (row) => row.mark === "reject"],
  unlisted: ["not in the list", (row) => row.is_unlisted],
  conflict: ["in conflict", (row) => row.conflicts?.length],
};

export const getCitationForm = (expression) => getDecision(expression, "citation_form") || expression;

export function initializeMarks() {
  addDecisionListener(renderMarkCounts);
  renderMarkCounts();
}

/** The buttons are not tab stops, because the keys a and r do the same. */
export function createMarkButtons(expression) {
  return Object.entries(MARK_SYMBOLS).map(([mark, symbol]) => {
    const button = createElement("button", { ariaLabel: `${getLabel(mark)} ${expression}`, tabIndex: -1 }, symbol);
    button.dataset.mark = mark;
    button.onclick = (event) => {
      event.stopPropagation();
      toggleDecision(expression, "mark", mark);
    };
    return button;
  });
}

/** Show the mark in `column` on `element` and on its buttons. */
export function renderMark(element, expression, column = "mark") {
  const mark = getDecision(expression, column);
  element.dataset.decision = mark;
  element.classList.toggle("unsaved", isUnsaved(expression, column === "mark" ? null : column));
  for (const button of element.querySelectorAll("[data-mark]")) button.ariaPressed = button.dataset.mark === mark;
}

export function createDecisionBadges(expression) {
  const note = getDecision(expression, "note");
  return [
    createBadge(note && "note", "note", note),
    createBadge(getConflicts(expression).length && "conflict", "conflict"),
    createBadge(getSavedRows().get(expression)?.is_unlisted && "not in the list"),
  ].filter(Boolean);
}

function renderMarkCounts() {
  const rows = [...getSavedRows().values()];
  const createButton = ([mark, [label, isCounted]]) => {
    const count = rows.filter(isCounted).length;
    const showRows = () => {
      const clearedFilters = Object.fromEntries(Object.keys(getFilters(getState())).map((name) => [name, ""]));
      updateState({ ...clearedFilters, mark, view: "list", start: "" });
    };
    const button = createElement("button", { className: mark, onclick: showRows }, `${formatInteger(count)} ${label}`);
    return count || mark in MARK_SYMBOLS ? button : null;
  };
  const [accepted, rejected, unlisted, conflicts] = Object.entries(COUNTERS).map(createButton);
  replaceKeepingFocus(queryElement("#mark-counts"), [accepted, rejected, unlisted]);
  replaceKeepingFocus(queryElement("#conflict-count"), [conflicts]); // in the header, so that every view shows it
}
