// The user's decisions: a copy of the server's, and a queue of unsaved operations that is shown on top of it.
//
// An operation is written to localStorage before it is sent, and is retried until the server acknowledges it. It has
// an id, which the server applies once, so any tab may send any tab's operations.

import { downloadFile, getJson, postJson, retryUnansweredTasks, runTask, showError } from "./api.js";
import { queryElement } from "./dom.js";
import { capitalizeText, formatCount } from "./format.js";
import { sharedStorage, tabStorage } from "./storage.js";

const POLL_MILLISECONDS = 1000;
const TIMEOUT_MILLISECONDS = 10_000;
const SLOW_SAVE_MILLISECONDS = 2000; // after this, reads no longer wait for the queue, and a warning is shown
const CLIENT_KEY = "idiomine:client";

const clientId = tabStorage.read(CLIENT_KEY) ?? crypto.randomUUID();
const savedRows = new Map(); // by expression: an object with a string for each column, and `conflicts`
const listeners = [];
const acknowledgmentCallbacks = new Map(); // by operation id
const undoPredictions = []; // this tab's decisions, so that an undo can be shown before the server answers
let queue = [];
let queuePrefix;
let revision = "";
let lastSequenceNumber = 0;
let hasDraft = false;
let connectionError = null;
let fileError = null;
let wakeLoop = () => {};
let pollController = null;

/** `listener(expressions)` is called with the set of those whose decisions or saved state changed. */
export const addDecisionListener = (listener) => listeners.push(listener);
export const getSavedRows = () => savedRows;
export const getConflicts = (expression) =>
  (savedRows.get(expression)?.conflicts ?? []).filter(({ column }) =>
    !queue.some((item) => item.resolves && item.expression === expression && item.column === column));

const findOperation = (expression, column) =>
  queue.findLast((item) => item.expression === expression && (!column || item.column === column));

/** Return the value of `column`, saved or not. It is an empty string if there is none. */
export const getDecision = (expression, column) =>
  findOperation(expression, column)?.value ?? savedRows.get(expression)?.[column] ?? "";
export const isUnsaved = (expression, column) => Boolean(findOperation(expression, column));
export const getExamples = (expression) => getDecision(expression, "examples").split("\n").filter(Boolean);

export async function initializeDecisions(metadata) {
  tabStorage.write(CLIENT_KEY, clientId);
  queuePrefix = `idiomine:${metadata.workspace_id}:queue:`;
  applyResponse(await getJson("decisions"));
  addEventListener("visibilitychange", () => wakeLoop());
  addEventListener("beforeunload", (event) => {
    if (queue.length && isSaveDelayed()) event.preventDefault();
  });
  runSyncLoop();
}

/** `previous` is the value that the user saw. If the stored value differs, the server keeps it as a conflict. */
export function setDecision(expression, column, value, { previous = getDecision(expression, column), resolves } = {}) {
  undoPredictions.push({ expression, column, value: previous });
  enqueueOperation({ endpoint: "decision", expression, column, value, previous, resolves: resolves ? "1" : "" });
}

export const toggleDecision = (expression, column, value) =>
  setDecision(expression, column, getDecision(expression, column) === value ? "" : value);

export function setExample(expression, sentence, isPicked) {
  const others = getExamples(expression).filter((example) => example !== sentence);
  setDecision(expression, "examples", (isPicked ? [...others, sentence] : others).join("\n"));
}

/**
 * Undo the action `target`, or else the last decision. Returns the cell that this is expected to restore, if that is
 * known, and a promise of the server's action.
 */
export function undoDecision(target = "") {
  if (target) undoPredictions.length = 0;
  const prediction = undoPredictions.pop();
  const response = enqueueOperation({ endpoint: "undo", target, ...prediction });
  return { prediction, result: response.then((body) => body?.action) };
}

/** Show that a field has text that is not yet a decision. */
export function setDraftState(isDirty) {
  hasDraft = isDirty;
  renderSyncStatus();
}

/** Resolve when the queue is empty or delayed, so that a hanging save does not block reading. */
export async function waitForSaves() {
  while (queue.length && !isSaveDelayed()) await new Promise((resolve) => setTimeout(resolve, 5));
}

/** Download a file that depends on the decisions. */
export function downloadAfterSaves(resource, format, query, baseName) {
  queryElement(".menu:popover-open")?.hidePopover();
  return runTask(async () => {
    await waitForSaves();
    if (queue.length) throw new Error("the file would lack your unsaved changes. Download it once they are saved.");
    await downloadFile(resource, format, query, baseName);
  }, { owner: downloadFile });
}

const isSaveDelayed = () => Boolean(connectionError) || Date.now() - queue[0]?.sequenceNumber > SLOW_SAVE_MILLISECONDS;

function enqueueOperation(fields) {
  lastSequenceNumber = Math.max(lastSequenceNumber + 1, Date.now());
  const operation = { ...fields, id: crypto.randomUUID(), client: clientId, sequenceNumber: lastSequenceNumber };
  sharedStorage.write(queuePrefix + operation.id, operation);
  queue.push(operation);
  notifyListeners([operation.expression]);
  pollController?.abort();
  wakeLoop();
  runTask(waitForSaves).then(renderSyncStatus);
  return new Promise((resolve) => acknowledgmentCallbacks.set(operation.id, resolve));
}

/** Add the operations of other tabs, which may have been closed. */
function loadStoredOperations() {
  const knownKeys = new Set(queue.map(({ id }) => queuePrefix + id));
  const keys = sharedStorage.listKeys(queuePrefix).filter((key) => !knownKeys.has(key));
  const operations = keys.map(sharedStorage.read).filter(Boolean);
  if (!operations.length) return;
  queue = [...queue, ...operations].sort((first, second) => first.sequenceNumber - second.sequenceNumber);
  notifyListeners(operations.map(({ expression }) => expression));
}

/** One request is in flight at a time, so that operations and responses keep their order. */
async function runSyncLoop() {
  for (;;) {
    loadStoredOperations();
    try {
      if (queue.length) await sendOperation(queue[0]);
      else if (!document.hidden || connectionError) await pollDecisions();
      if (connectionError) retryUnansweredTasks();
      connectionError = null;
    } catch (error) {
      connectionError = error.message;
    }
    renderSyncStatus();
    if (queue.length && !connectionError) continue;
    await new Promise((resolve) => setTimeout((wakeLoop = resolve), POLL_MILLISECONDS));
  }
}

async function pollDecisions() {
  const { signal } = (pollController = new AbortController());
  try {
    const timeout = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
    applyResponse(await getJson("decisions", { revision }, AbortSignal.any([signal, timeout])));
  } catch (error) {
    if (!signal.aborted) throw error;
  }
}

async function sendOperation(operation) {
  const { endpoint, sequenceNumber, ...body } = operation;
  let response = null;
  try {
    response = await postJson(endpoint, { ...body, revision }, AbortSignal.timeout(TIMEOUT_MILLISECONDS));
  } catch (error) {
    if (![413, 422].includes(error.status)) throw error;
    // The value is invalid, so a retry would block the queue for ever.
    showError(`not saved: ${error.message}. The value was “${operation.value}”.`);
  }
  queue = queue.filter((item) => item !== operation);
  sharedStorage.remove(queuePrefix + operation.id);
  applyResponse(response, [operation.expression]);
  acknowledgmentCallbacks.get(operation.id)?.(response);
  acknowledgmentCallbacks.delete(operation.id);
}

function applyResponse(response, changedExpressions = []) {
  if (response) {
    ({ revision, file_error: fileError } = response);
    if (response.is_complete) {
      changedExpressions = [...changedExpressions, ...savedRows.keys()];
      savedRows.clear();
    }
    for (const [expression, row] of response.rows) {
      savedRows.set(expression, row);
      changedExpressions.push(expression);
    }
  }
  if (changedExpressions.length) notifyListeners(changedExpressions);
}

function notifyListeners(expressions) {
  const expressionSet = new Set(expressions.filter(Boolean)); // an undo may have no expression
  renderSyncStatus();
  for (const listener of listeners) listener(expressionSet);
}

function renderSyncStatus() {
  const isDelayed = queue.length > 0 && isSaveDelayed();
  const status = queryElement("#save-status");
  status.dataset.status = isDelayed ? "unsaved" : queue.length || hasDraft ? "pending" : "saved";
  const text = isDelayed ? `${queue.length} unsaved` : hasDraft ? "Editing" : queue.length ? "Saving" : "Saved";
  if (status.textContent !== text) status.textContent = text;
  const messages = [
    isDelayed && `${formatCount(queue.length, "unsaved change")}: kept in this browser, and retried until saved.`,
    connectionError ? capitalizeText(connectionError) : isDelayed && "The server is slow to respond.",
    fileError && `${fileError} Meanwhile, your decisions are saved in the history.`,
  ];
  const banner = queryElement("#sync-banner");
  const message = messages.filter(Boolean).join(" ");
  if (banner.textContent !== message) Object.assign(banner, { textContent: message, hidden: !message });
}
