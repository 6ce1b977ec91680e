// Keyboard shortcuts. Text that is being typed never acts as one, even if it misses its field.

import { setDecision } from "./decisions.js";
import { isNarrowViewport, queryElement } from "./dom.js";
import { getSelectedExpression } from "./entry.js";
import { showToast, undoLastDecision } from "./history.js";
import { getState, getView, updateState } from "./state.js";

const TYPING_PAUSE_MILLISECONDS = 2000;
// Auto-repeat of these keys would change the marks of rows that the user has not read.
const NON_REPEATING_KEYS = ["a", "r", "z"];
const TEXT_FIELDS = "input:not([type=checkbox]), textarea, select";

const SHORTCUTS = new Map(Object.entries({
  ArrowDown: () => getNavigator().moveSelection(1),
  j: () => getNavigator().moveSelection(1),
  ArrowUp: () => getNavigator().moveSelection(-1),
  k: () => getNavigator().moveSelection(-1),
  a: () => markSelection("accept"),
  r: () => markSelection("reject"),
  u: () => markSelection(""),
  z: undoLastDecision,
  n: () => focusField("#note"),
  e: () => focusField("#citation_form"),
  s: () => focusField("#phrase"),
  "/": focusSearch,
  "?": () => queryElement("#help").showModal(),
  Escape: () => updateState({ phrase: "" }),
}));

let navigators;
let lastTypingTime = -Infinity;

const getNavigator = () => navigators[getView(getState())];

/**
 * `viewNavigators` has for each view `moveSelection(direction)`, and `findMarkTarget()`. That returns the `expression`
 * and `column` to mark, null to ignore the key, or undefined if the selected expression is not one of the view's.
 */
export function initializeShortcuts(viewNavigators) {
  navigators = viewNavigators;
  addEventListener("keydown", handleKeyDown);
  addEventListener("pointerdown", () => (lastTypingTime = -Infinity));
}

function markSelection(mark) {
  const target = getNavigator().findMarkTarget();
  if (target) {
    setDecision(target.expression, target.column, mark);
    if (mark) getNavigator().moveSelection(1);
  } else if (target === undefined && getSelectedExpression()) {
    setDecision(getSelectedExpression(), "mark", mark);
  }
}

function focusField(selector) {
  const field = queryElement(selector);
  field.focus();
  if (document.activeElement !== field) ignoreTyping();
  else if (field.type === "search") field.select();
  else field.setSelectionRange(field.value.length, field.value.length);
}

function focusSearch() {
  const view = getView(getState());
  updateState({ ...(view === "document" && { view: "list" }), ...(isNarrowViewport() && { phrase: "" }) });
  focusField(view === "headword" ? "#word" : "#search");
}

function ignoreTyping() {
  lastTypingTime = performance.now();
  showToast("You are typing outside a field, so the keys are paused. Press Esc to resume.");
}

function handleFieldKey(event) {
  const isSearchExit = event.target.id === "search" && ["Enter", "ArrowDown"].includes(event.key);
  if (event.key !== "Escape" && !isSearchExit) return;
  if (event.key === "Escape" && queryElement(":popover-open")) return;
  event.preventDefault();
  event.target.blur();
  if (isSearchExit) getNavigator().moveSelection(1);
}

function handleKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || queryElement("dialog[open]")) return;
  if (event.target.matches(TEXT_FIELDS)) return handleFieldKey(event);
  const isCharacter = [...event.key].length === 1;
  const key = isCharacter ? event.key.toLowerCase() : event.key;
  if (performance.now() - lastTypingTime < TYPING_PAUSE_MILLISECONDS) {
    if (isCharacter) event.preventDefault();
    lastTypingTime = ["Escape", "Enter"].includes(key) ? -Infinity : performance.now();
    if (lastTypingTime < 0) showToast();
  } else if (!SHORTCUTS.has(key)) {
    if (isCharacter && key !== " ") ignoreTyping();
  } else if (!(key === "Escape" && queryElement(":popover-open"))) {
    // The arrow keys scroll a document, so that it can be read.
    if (key.startsWith("Arrow") && getView(getState()) === "document") return;
    event.preventDefault();
    if (!(event.repeat && NON_REPEATING_KEYS.includes(key))) SHORTCUTS.get(key)();
  }
}
