// The headword view: a word's expressions as cards, in a column for each category.

import { clearError, createLoader, getJson } from "./api.js";
import {
  addDecisionListener, downloadAfterSaves, getDecision, getExamples, setExample, waitForSaves,
} from "./decisions.js";
import {
  createBadge, createBar, createElement, createNewBadge, queryElement, queryElements, replaceKeepingFocus, setCategory,
} from "./dom.js";
import { addKnownRows } from "./entry.js";
import { formatCount, formatInteger, formatValue, getCategoryLabel } from "./format.js";
import { createDecisionBadges, createMarkButtons, getCitationForm, renderMark } from "./marks.js";
import { getState, getView, selectPhrase, updateState, watchState } from "./state.js";

const COLLAPSED_CARD_COUNT = 6; // of a column
const MIN_LANE_PIXELS = 265;
const MAX_CARD_COUNT = 10_000; // of a column

const expandedCategories = new Set();
let metadata;
let rows = []; // each has `element` once it is displayed, and `shownCategory`
let visibleRows = []; // in reading order
let renderedWord = "";
let laneCount = 1;

const findVisibleRow = (expression) => visibleRows.find((row) => row.expression === expression);

export const headwordNavigator = {
  moveSelection(direction) {
    const index = visibleRows.indexOf(findVisibleRow(getState().phrase));
    const row = visibleRows[index < 0 ? 0 : index + direction];
    if (row) selectPhrase(row.expression);
  },
  findMarkTarget() {
    const row = findVisibleRow(getState().phrase);
    return row && { expression: row.expression, column: "mark" };
  },
};

function getCategory(row) {
  const correction = getDecision(row.expression, "category");
  return metadata.categories.includes(correction) ? correction : row.category;
}

export function initializeHeadword(runMetadata) {
  metadata = runMetadata;
  const loadHeadword = createLoader(async (query) => {
    await waitForSaves();
    return query.word ? getJson("headword", query) : { rows: [] };
  }, renderHeadword, () => renderHeadword({ rows: [] }, {}));
  const buildQuery = (state) => ({ word: state.word, new: state.new, flag: state.flag, top: state.top });
  watchState((state) => (getView(state) === "headword" ? buildQuery(state) : null), (query) => {
    queryElement("#headword-new").checked = Boolean(query.new);
    queryElement("#headword-flagged").checked = query.flag === "*";
    queryElement("#word").value = query.word ?? "";
    queryElement("#headword-columns").classList.add("stale");
    visibleRows = [];
    clearError(loadHeadword);
    loadHeadword(query);
  });
  watchState((state) => [state.phrase], renderSelection);
  new ResizeObserver(([{ contentRect }]) => {
    const count = Math.max(1, Math.floor(contentRect.width / MIN_LANE_PIXELS));
    if (!contentRect.width || count === laneCount) return;
    laneCount = count;
    if (!queryElement("#headword-columns.stale")) renderColumns();
  }).observe(queryElement("#headword"));
  queryElement("#headword-form").onsubmit = (event) => {
    event.preventDefault();
    updateState({ word: queryElement("#word").value.trim(), phrase: "", top: "" });
    queryElement("#headword").focus();
  };
  queryElement("#headword-new").onchange = ({ target }) => updateState({ new: target.checked ? "1" : "" });
  queryElement("#headword-flagged").onchange = ({ target }) => updateState({ flag: target.checked ? "*" : "" });
  queryElement("#show-all-rows").onclick = () => updateState({ top: MAX_CARD_COUNT });
  queryElement("#export-headword").onclick = () => {
    const hasAcceptedRow = rows.some((row) => getDecision(row.expression, "mark") === "accept");
    queryElement("#headword-scope").value = hasAcceptedRow ? "1" : "";
  };
  for (const button of queryElements("#headword-menu [data-format]")) {
    button.onclick = () => {
      const query = { ...buildQuery(getState()), accepted: queryElement("#headword-scope").value };
      downloadAfterSaves("headword", button.dataset.format, query, renderedWord);
    };
  }
  addDecisionListener((expressions) => {
    const changedRows = rows.filter((row) => row.element && expressions.has(row.expression));
    changedRows.forEach(renderCard);
    if (changedRows.some((row) => row.shownCategory !== getCategory(row))) renderColumns();
  });
}

function renderHeadword(response, { word = "" }) {
  [rows, renderedWord] = [response.rows, word];
  expandedCategories.clear();
  addKnownRows(rows);
  queryElement("#headword").scrollTop = 0;
  queryElement("#export-headword").disabled = !rows.length;
  const { row_count: rowCount = 0, new_count: newCount } = response;
  queryElement("#show-all-rows").hidden = rowCount <= rows.length;
  queryElement("#show-all-rows").textContent = `Load ${formatCount(rowCount - rows.length, "rarer expression")}`;
  queryElement("#headword-status").textContent = rows.length
    ? formatCount(rowCount, "expression") + (newCount ? `, ${newCount} not in the dictionaries` : "")
    : "";
  renderColumns();
}

function renderColumns() {
  const isNewOnly = Boolean(getState().new);
  const groups = Map.groupBy(rows, getCategory);
  const categories = [...metadata.categories, null].filter((category) => groups.has(category));
  visibleRows = [];
  const container = queryElement("#headword-columns");
  container.classList.remove("stale");
  // Each category goes into the shortest lane. Lengths count collapsed cards, so that a click moves no card.
  const lanes = Array.from({ length: Math.min(laneCount, categories.length) }, () => ({ categories: [], length: 0 }));
  for (const category of categories) {
    const lane = lanes.reduce((shortest, other) => (other.length < shortest.length ? other : shortest));
    lane.categories.push(category);
    lane.length += Math.min(groups.get(category).length, COLLAPSED_CARD_COUNT) + 0.5;
  }
  const { activeElement } = document;
  const createLane = (lane) =>
    createElement("div", {}, ...lane.categories.map((category) => createColumn(category, groups.get(category))));
  container.replaceChildren(...lanes.map(createLane));
  if (container.contains(activeElement)) activeElement.focus({ preventScroll: true }); // cards are reused
  Object.assign(queryElement("#headword .empty-state"), {
    hidden: categories.length > 0,
    textContent: renderedWord
      ? `No ${isNewOnly ? "new " : ""}expression in the list contains “${renderedWord}”.`
      : "Type a word to draft its entry: its expressions by category, with counts, slot fillers and examples.",
  });
  renderSelection();
}

function createColumn(category, columnRows) {
  const isShown = ({ expression }, index) =>
    expandedCategories.has(category) || index < COLLAPSED_CARD_COUNT || expression === getState().phrase ||
    getDecision(expression, "mark") === "accept";
  const shownRows = columnRows.filter(isShown);
  visibleRows.push(...shownRows);
  for (const row of shownRows) row.shownCategory = category;
  const expandColumn = () => {
    expandedCategories.add(category);
    renderColumns();
    columnRows.find((row) => !shownRows.includes(row)).element.querySelector("button").focus();
  };
  const hiddenCount = columnRows.length - shownRows.length;
  const column = createElement("section", {},
    createElement("h2", {}, getCategoryLabel(category), createElement("small", {}, columnRows.length)),
    createElement("ul", {}, ...shownRows.map((row) => row.element ?? createCard(row))),
    hiddenCount ? createElement("button", { className: "link", onclick: expandColumn }, `${hiddenCount} more`) : null);
  return setCategory(column, category);
}

function createCard(row) {
  const score = row.compositionality;
  const isIdiomatic = score !== null && score <= metadata.max_idiomatic_score;
  const createFiller = ({ text, count }) => createElement("span", {}, text, createElement("small", {}, count ?? ""));
  row.element = createElement("li", { className: `card ${isIdiomatic ? "idiomatic" : ""}` },
    createElement("div", { className: "card-header" },
      createElement("button", { className: "expression" }),
      createElement("span", { className: "mark-buttons" }, ...createMarkButtons(row.expression))),
    createElement("p", { className: "card-statistics" },
      row.count ? createElement("span", {}, `${formatInteger(row.count)}×`) : null,
      score === null ? null
        : createElement("span", {}, "score ", formatValue("compositionality", score), createBar(score))),
    row.fillers?.length ? createElement("p", { className: "fillers", dir: "auto" }, ...row.fillers.map(createFiller))
      : null,
    createElement("div", { className: "examples" }));
  row.element.onclick = ({ target }) => target.closest("label") || updateState({ phrase: row.expression });
  renderCard(row);
  return row.element;
}

function renderCard(row) {
  const { element, expression } = row;
  const badges = [createNewBadge(row), createBadge(row.flag), ...createDecisionBadges(expression)].filter(Boolean);
  element.querySelector(".expression").replaceChildren(createElement("bdi", {}, getCitationForm(expression)),
    ...badges);
  const pickedExamples = getExamples(expression);
  const createExample = (sentence) => {
    const checkbox = createElement("input", { type: "checkbox", checked: pickedExamples.includes(sentence) });
    checkbox.onchange = () => setExample(expression, sentence, checkbox.checked);
    return createElement("label", { title: "Pick as an example" }, checkbox,
      createElement("span", { dir: "auto" }, sentence));
  };
  const examples = new Set([...(row.examples ?? []), ...pickedExamples]);
  replaceKeepingFocus(element.querySelector(".examples"), [...examples].map(createExample));
  renderMark(element, expression);
}

function renderSelection() {
  const selectedRow = findVisibleRow(getState().phrase);
  for (const row of visibleRows) row.element.ariaCurrent = row === selectedRow ? "true" : null;
  selectedRow?.element.scrollIntoView({ block: "nearest" });
}
