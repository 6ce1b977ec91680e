// The editable part of the detail panel. It needs no response, so typing can start while the evidence loads.

import {
  addDecisionListener, getConflicts, getDecision, getExamples, isUnsaved, setDecision, setDraftState, setExample,
  toggleDecision,
} from "./decisions.js";
import { createBadge, createElement, createNewBadge, queryElement, queryElements, replaceKeepingFocus } from "./dom.js";
import { getLabel } from "./format.js";
import { createDecisionBadges, getCitationForm, renderMark } from "./marks.js";

const TEXT_COLUMNS = ["note", "citation_form"]; // each is the id of its input

const drafts = new Map(); // by column: the stored value at the time when typing started
let row = null; // of the displayed expression

export function initializeDecisionFields(metadata) {
  for (const button of queryElements("#mark-controls button")) {
    button.onclick = () => toggleDecision(row.expression, "mark", button.dataset.mark);
  }
  const categorySelect = queryElement("#entry-category");
  categorySelect.append(...metadata.categories.map((category) => createElement("option", {}, category)));
  categorySelect.onchange = () =>
    setDecision(row.expression, "category", categorySelect.value === row.category ? "" : categorySelect.value);
  TEXT_COLUMNS.forEach(initializeTextField);
  for (const type of ["beforeunload", "pagehide"]) addEventListener(type, commitDrafts);
  addDecisionListener((expressions) => expressions.has(row?.expression) && renderFields());
}

/** With `isSameEntry`, `newRow` completes the displayed row, and text that is being typed now applies to it. */
export function showDecisionFields(newRow, { isSameEntry = false } = {}) {
  if (!isSameEntry) commitDrafts();
  row = newRow;
  if (row) renderFields();
}

function initializeTextField(column) {
  const input = queryElement(`#${column}`);
  input.oninput = () => {
    if (!drafts.has(column)) drafts.set(column, getDecision(row.expression, column));
    input.classList.add("unsaved");
    setDraftState(true);
  };
  input.onblur = () => document.hasFocus() && commitDrafts(); // not when the window loses focus, so Esc still cancels
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing || !["Enter", "Escape"].includes(key)) return;
    if (key === "Escape") drafts.delete(column);
    commitDrafts();
    renderFields();
    input.blur();
  };
  addEventListener("visibilitychange", commitDrafts);
}

function commitDrafts() {
  const changes = [...drafts].map(([column, previous]) => {
    const text = queryElement(`#${column}`).value.trim().replace(/\s+/g, " ");
    return { column, previous, value: column === "citation_form" && text === row.expression ? "" : text };
  });
  drafts.clear();
  setDraftState(false);
  for (const { column, previous, value } of changes) {
    if (value !== previous) setDecision(row.expression, column, value, { previous });
  }
  if (changes.length) renderFields();
}

function renderFields() {
  const { expression } = row;
  const badges = [createNewBadge(row), createBadge(row.flag), ...createDecisionBadges(expression)];
  const visibleBadges = badges.filter((badge) => badge && !badge.matches(".note"));
  queryElement("#entry h2").replaceChildren(createElement("bdi", {}, getCitationForm(expression)), ...visibleBadges);
  renderMark(queryElement("#entry .entry-header"), expression);
  const values = { note: getDecision(expression, "note"), citation_form: getCitationForm(expression) };
  for (const column of TEXT_COLUMNS.filter((column) => !drafts.has(column))) {
    const input = queryElement(`#${column}`);
    if (input.value !== values[column]) input.value = values[column];
    input.classList.toggle("unsaved", isUnsaved(expression, column));
  }
  const categorySelect = queryElement("#entry-category");
  categorySelect.value = getDecision(expression, "category") || (row.category ?? "");
  categorySelect.classList.toggle("unsaved", isUnsaved(expression, "category"));
  replaceKeepingFocus(queryElement("#conflicts"), getConflicts(expression).map(createConflictItem));
  replaceKeepingFocus(queryElement("#picked-examples"), getExamples(expression).map(createExampleItem));
}

function createConflictItem({ column, source, value: otherValue }) {
  const { expression } = row;
  const createChoice = (label, value) =>
    createElement("p", {},
      createElement("span", {}, `${label}: `, createElement("b", { dir: "auto" }, value || "none")),
      createElement("button", { onclick: () => setDecision(expression, column, value, { resolves: true }) },
        "Keep this"));
  return createElement("li", {},
    createElement("h3", {}, `Conflict: two values of the ${getLabel(column).toLowerCase()}`),
    createChoice("Current", getDecision(expression, column)),
    createChoice(`Other (${source})`, otherValue));
}

function createExampleItem(sentence) {
  const { expression } = row;
  const properties = { ariaLabel: "Remove this example", onclick: () => setExample(expression, sentence, false) };
  return createElement("li", {}, createElement("span", { dir: "auto" }, sentence),
    createElement("button", properties, "×"));
}
