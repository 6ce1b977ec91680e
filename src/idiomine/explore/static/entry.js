// The detail panel for the selected phrase: its statistics, words, variants and neighbors.

import { clearError, createLoader, getJson, prefetchJson } from "./api.js";
import { showConcordanceEntry } from "./concordance.js";
import { showDecisionFields } from "./decision_fields.js";
import { createBar, createElement, queryElement } from "./dom.js";
import { createExplanation } from "./explanation.js";
import { formatValue, getDescription, getLabel } from "./format.js";
import { getFilters, getState, updateState, watchState } from "./state.js";

const MAX_COLLAPSED_VARIANTS = 5;
const PREFETCH_DELAY_MILLISECONDS = 250; // so that moving quickly through the list starts no prefetch
const MAX_KNOWN_ROWS = 5000;

const knownRows = new Map(); // by expression: rows that a view has loaded, which can be shown without a request
let metadata;
let prefetchTimer;
let entry = null; // { row, isResolved }; until it is resolved, `row.expression` may be a variant of a listed one

export const getSelectedExpression = () => (entry?.isResolved ? entry.row.expression : undefined);

export function addKnownRows(rows) {
  if (knownRows.size > MAX_KNOWN_ROWS) knownRows.clear();
  for (const row of rows) knownRows.set(row.expression, row);
}

/** Load the evidence for the `phrase` that is likely to be opened next, while the user reads. */
export function prefetchEntry(phrase) {
  clearTimeout(prefetchTimer);
  if (!phrase || !metadata.has_run) return;
  prefetchTimer = setTimeout(() => {
    if (document.body.ariaBusy === "true") return prefetchEntry(phrase);
    const { side, lines, seed } = getState();
    prefetchJson("entry", { phrase });
    prefetchJson("concordance", { phrase, side, lines, seed });
  }, PREFETCH_DELAY_MILLISECONDS);
}

export function initializeEntry(runMetadata) {
  metadata = runMetadata;
  const loadEntry = createLoader((query) => getJson("entry", query), renderEntry, hideEvidence);
  watchState((state) => ({ phrase: state.phrase }), ({ phrase }) => {
    const knownRow = knownRows.get(phrase);
    entry = phrase ? { row: knownRow ?? { expression: phrase }, isResolved: Boolean(knownRow) } : null;
    document.body.classList.toggle("has-entry", Boolean(phrase));
    document.title = [phrase, metadata.name, "idiomine"].filter(Boolean).join(" · ");
    showDecisionFields(entry?.row);
    queryElement("#introduction").hidden = Boolean(phrase);
    queryElement("#entry").hidden = !phrase;
    queryElement("#detail-panel").scrollTop = 0;
    queryElement("#explanation").classList.add("stale");
    queryElement("#notice").replaceChildren();
    clearError(loadEntry);
    if (!phrase) return;
    renderStatistics(entry.row);
    loadEntry({ phrase });
  });
  queryElement("#back").onclick = () => updateState({ phrase: "" });
}

function hideEvidence() {
  queryElement("#evidence").hidden = true;
}

function renderEntry(response, { phrase }) {
  if (phrase !== getState().phrase) return;
  const [row] = response.rows;
  entry = { row, isResolved: true };
  showDecisionFields(row, { isSameEntry: true });
  queryElement("#evidence").hidden = false;
  Object.assign(queryElement("#explanation"), { className: "", hidden: !response.words?.length });
  renderStatistics(row);
  queryElement("#notice").textContent = describeScoreStatus(phrase, row, response.is_listed);
  renderSection("#words", response.words, createWordTable);
  renderSection("#variants", response.variants, createCollapsedVariantTable);
  renderSection("#neighbors", response.neighbors, createNeighborList);
  renderSection("#features", response.features, (features) => createExplanation(features, row));
  showConcordanceEntry(phrase, row);
}

function renderStatistics(row) {
  const columns = Object.keys(row).filter((column) => typeof row[column] === "number" && column !== "length");
  columns.sort((first, second) => (second === "compositionality") - (first === "compositionality"));
  if (row.pattern) columns.push("pattern");
  queryElement("#statistics").replaceChildren(...columns.map((column) => createStatistic(column, row[column])));
}

function createStatistic(column, value) {
  const isScore = column === "compositionality";
  const isIdiomatic = isScore && value <= metadata.max_idiomatic_score;
  const className = `${column} ${isIdiomatic ? "idiomatic" : ""}`;
  return createElement("div", { className, title: getDescription(column) },
    createElement("dt", {}, getLabel(column)),
    createElement("dd", {}, formatValue(column, value), isScore ? createBar(value) : null),
  );
}

function describeScoreStatus(phrase, row, isListed) {
  if (!metadata.has_run) return "A built-in list has no corpus. For concordances and explanations, explore a run.";
  if (isListed && row.expression !== phrase) return `“${phrase}” is listed as this expression.`;
  if (!row.count) return "The corpus does not contain this phrase.";
  if (row.compositionality !== null) return isListed ? "" : "Not in the list; scored from its occurrences.";
  if (!isListed && !row.expression.includes(" ")) return "A single word has no compositionality.";
  if (!isListed && metadata.manifest.method === "paper") {
    return "Not in the list. The method of Roberts & Egg (2018) scores only its candidates.";
  }
  return "There is too little data for a score.";
}

function renderSection(selector, rows, createContent) {
  queryElement(selector).hidden = !rows?.length;
  queryElement(`${selector} > div`).replaceChildren(rows?.length ? createContent(rows) : "");
}

/** Each of `rows` is an array of cells. Without `columns`, the table has no header row. */
function createTable(columns, rows) {
  const createHeaderCell = (column) => createElement("th", { title: getDescription(column) }, getLabel(column));
  const createRow = (cells) => createElement("tr", {}, ...cells.map((cell) => createElement("td", {}, cell)));
  const headerRow = columns.length ? createElement("tr", {}, ...columns.map(createHeaderCell)) : null;
  return createElement("table", {}, headerRow, ...rows.map(createRow));
}

/** The link clears the filters, and closes the panel so that a narrow viewport shows the list. */
function createSearchLink(word, search = word, filters = {}) {
  const searchWord = () => {
    const clearedFilters = Object.fromEntries(Object.keys(getFilters(getState())).map((name) => [name, ""]));
    updateState({ ...clearedFilters, ...filters, search, start: "", view: "list", phrase: "" });
  };
  const title = "List the expressions with this word";
  return createElement("button", { className: "link", dir: "auto", title, onclick: searchWord }, word);
}

function createWordTable(words) {
  const { expression, pattern, flag, category } = entry.row;
  const columns = Object.keys(words[0]);
  const filters = { flag: flag || category === "name" ? "*" : "" }; // so that this row is listed
  // Only a row with a pattern can be found by its lemmas. Any other is found by the word as it is written.
  const createLink = (word) => createSearchLink(word, pattern ? word : findClosestWord(expression, word), filters);
  const createCell = (row, column) => (column === "word" ? createLink(row.word) : formatValue(column, row[column]));
  return createTable(columns, words.map((row) => columns.map((column) => createCell(row, column))));
}

/** Return the word of `expression` that shares the longest prefix with `lemma`. */
function findClosestWord(expression, lemma) {
  const getPrefixLength = (word) => [...`${word.toLowerCase()} `].findIndex((letter, index) => letter !== lemma[index]);
  return expression.split(" ").toSorted((first, second) => getPrefixLength(second) - getPrefixLength(first))[0];
}

function createNeighborList(neighbors) {
  const createItem = ({ word, cosine }) =>
    createElement("li", {}, createSearchLink(word), createElement("small", {}, formatValue("cosine", cosine)));
  return createElement("ul", {}, ...neighbors.map(createItem));
}

function createVariantTable(variants) {
  const createCells = ({ text, count }) =>
    [createElement("bdi", {}, text), createBar(count / entry.row.count), formatValue("count", count)];
  return createTable([], variants.map(createCells));
}

function createCollapsedVariantTable(variants) {
  if (variants.length <= MAX_COLLAPSED_VARIANTS) return createVariantTable(variants);
  const visibleCount = MAX_COLLAPSED_VARIANTS - 1; // the button takes the last row
  const expandTable = () => renderSection("#variants", variants, createVariantTable);
  return createElement("div", {},
    createVariantTable(variants.slice(0, visibleCount)),
    createElement("button", { className: "link", onclick: expandTable }, `${variants.length - visibleCount} more`),
  );
}
