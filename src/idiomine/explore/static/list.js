// The list view: its columns, pagination and selection.

import { createLoader, getJson } from "./api.js";
import { addDecisionListener, getConflicts, getDecision, getSavedRows, waitForSaves } from "./decisions.js";
import {
  createBadge, createBar, createElement, createNewBadge, queryElement, queryElements, setCategory,
} from "./dom.js";
import { addKnownRows, prefetchEntry } from "./entry.js";
import { formatInteger, formatValue, getDescription, getLabel } from "./format.js";
import { createDecisionBadges, createMarkButtons, getCitationForm, renderMark } from "./marks.js";
import { getFilters, getState, getView, selectPhrase, updateState, watchState } from "./state.js";

const STATISTIC_COLUMNS = ["unithood", "count", "log_dice"];
const ASCENDING_COLUMNS = ["expression", "compositionality"]; // the others sort in descending order first

let metadata;
let statisticColumns; // those that the lexicon has
let reloadPage;
let page = { rows: [], start: 0, row_count: 0 };
let isPageStale = true; // the rows are not those of the URL state: a request is in flight, or has failed
let pendingSelection = null; // "first" or "last": the row to select when the requested page has loaded

const findPageRow = (expression) => page.rows.find((row) => row.expression === expression);
const getSort = () => getState().sort ?? "compositionality";

export const listNavigator = {
  moveSelection,
  findMarkTarget() {
    if (pendingSelection) return null; // the key is meant for a row that is not yet shown
    const row = findPageRow(getState().phrase);
    return row && { expression: row.expression, column: "mark" };
  },
};

export function initializeList(runMetadata) {
  metadata = runMetadata;
  statisticColumns = STATISTIC_COLUMNS.filter((column) => metadata.columns.includes(column));
  queryElement("#list thead tr").append(
    createHeaderCell("expression"),
    metadata.columns.includes("category") ? createElement("th", { className: "category" }, "Category") : "",
    ...["compositionality", ...statisticColumns].map(createHeaderCell),
    createElement("th", { className: "mark-buttons" }, "Mark"),
  );
  const loadPage = createLoader(async (query) => {
    await waitForSaves();
    return getJson("rows", query);
  }, renderPage);
  const buildQuery = (state) => ({ ...getFilters(state), sort: state.sort, start: state.start });
  reloadPage = watchState((state) => (getView(state) === "list" ? buildQuery(state) : null), (query) => {
    setPageStale(true);
    loadPage(query);
  });
  watchState((state) => [state.phrase], () => {
    pendingSelection = null;
    renderSelection();
  });
  // Editing the displayed expression cancels a move that would replace it while the user types.
  queryElement("#entry").addEventListener("focusin", () => (pendingSelection = null));
  queryElement("#previous").onclick = () => changePage(-1);
  queryElement("#next").onclick = () => changePage(1);
  addDecisionListener((expressions) => page.rows.filter((row) => expressions.has(row.expression)).forEach(renderRow));
}

function setPageStale(isStale) {
  isPageStale = isStale;
  queryElement("#list tbody").classList.toggle("stale", isStale);
}

/** Select the next (`direction` 1) or previous (-1) row, loading the adjacent page if necessary. */
function moveSelection(direction) {
  if (isPageStale) {
    pendingSelection ??= "first";
    reloadPage();
    return;
  }
  const selectedIndex = page.rows.indexOf(findPageRow(getState().phrase));
  const row = page.rows[selectedIndex < 0 ? 0 : selectedIndex + direction];
  if (row) {
    selectPhrase(row.expression);
  } else if (page.rows.length && !queryElement(direction > 0 ? "#next" : "#previous").disabled) {
    changePage(direction);
    pendingSelection = direction > 0 ? "first" : "last";
  }
}

function passesMarkFilter({ expression }) {
  const markFilter = getState().mark;
  if (markFilter === "note") return getDecision(expression, "note");
  if (markFilter === "conflict") return getConflicts(expression).length;
  if (markFilter === "unlisted") return getSavedRows().get(expression)?.is_unlisted;
  return !markFilter || (getDecision(expression, "mark") || "none") === markFilter;
}

function changePage(direction) {
  // A row that no longer passes the mark filter is still displayed, but the server's offsets exclude it.
  const passingRowCount = page.rows.filter(passesMarkFilter).length;
  const start = direction > 0 ? page.start + passingRowCount : Math.max(0, page.start - metadata.page_size);
  if (start === Number(getState().start ?? 0)) reloadPage();
  else updateState({ start: start || "" });
}

function renderPage(response, query) {
  page = response;
  setPageStale(false);
  addKnownRows(page.rows);
  for (const cell of queryElements("#list th[data-column]")) {
    const { column } = cell.dataset;
    cell.ariaSort = { [column]: "ascending", [`-${column}`]: "descending" }[getSort()] ?? null;
  }
  queryElement("#list tbody").replaceChildren(...page.rows.map(createRowElement));
  queryElement("#list").scrollTop = 0;
  const end = page.start + page.rows.length;
  queryElement("#row-range").textContent = page.row_count
    ? `${formatInteger(page.start + 1)}–${formatInteger(end)} of ${formatInteger(page.row_count)}`
    : "No rows";
  queryElement("#previous").disabled = !page.start;
  queryElement("#next").disabled = end >= page.row_count;
  renderEmptyState(query);
  // In a narrow viewport, opening a row would hide the field in which the user is typing.
  if (pendingSelection && page.row_count && !document.activeElement.matches("input")) {
    selectPhrase(page.rows.at(pendingSelection === "first" ? 0 : -1).expression);
  }
  pendingSelection = null;
  renderSelection();
}

function renderEmptyState(query) {
  const createSuggestion = (text, changes) => createElement("button", { onclick: () => updateState(changes) }, text);
  const search = query.search?.trim() ?? "";
  const isLiteralSearch = search && !search.includes("*");
  const suggestions = [
    isLiteralSearch && createSuggestion(`Search for ${search}*`, { search: `${search}*` }),
    isLiteralSearch && metadata.has_run && search.includes(" ") &&
      createSuggestion(`Score “${search}”`, { phrase: search }),
    query.flag !== "*" && createSuggestion("Include flagged rows and names", { flag: "*" }),
  ];
  const emptyState = queryElement("#list .empty-state");
  emptyState.hidden = page.row_count > 0;
  emptyState.replaceChildren(createElement("span", {}, "Nothing in the list matches."), ...suggestions.filter(Boolean));
}

function createHeaderCell(column) {
  const [defaultSort, reversedSort] = ASCENDING_COLUMNS.includes(column)
    ? [column, `-${column}`]
    : [`-${column}`, column];
  const toggleSort = () => updateState({ sort: getSort() === defaultSort ? reversedSort : defaultSort, start: "" });
  const button = createElement("button", { onclick: toggleSort, title: getDescription(column) }, getLabel(column));
  const cell = createElement("th", { className: column }, button);
  cell.dataset.column = column;
  return cell;
}

/** The element is also stored as `row.element`. */
function createRowElement(row) {
  const createCell = (className, ...children) => createElement("td", { className }, ...children);
  const score = row.compositionality;
  const isIdiomatic = score !== null && score <= metadata.max_idiomatic_score;
  row.element = createElement("tr", { className: isIdiomatic ? "idiomatic" : "" },
    createCell("expression"),
    metadata.columns.includes("category") ? createCell("category") : null,
    createCell("compositionality", score === null ? null : createBar(score), formatValue("compositionality", score)),
    ...statisticColumns.map((column) => createCell(column, formatValue(column, row[column]))),
    createCell("mark-buttons", ...createMarkButtons(row.expression)),
  );
  row.element.onclick = () => {
    pendingSelection = null;
    updateState({ phrase: row.expression });
  };
  renderRow(row);
  return row.element;
}

function renderRow(row) {
  const { element, expression } = row;
  const badges = [createNewBadge(row), createBadge(row.flag), ...createDecisionBadges(expression)].filter(Boolean);
  element.firstChild.replaceChildren(createElement("bdi", {}, getCitationForm(expression)), ...badges);
  const category = getDecision(expression, "category") || row.category;
  const categoryLabel = category ? setCategory(createElement("span", { className: "dot" }, category), category) : "";
  element.querySelector(".category")?.replaceChildren(categoryLabel);
  renderMark(element, expression);
}

function renderSelection() {
  const selectedRow = findPageRow(getState().phrase);
  for (const row of page.rows) row.element.ariaCurrent = row === selectedRow ? "true" : null;
  selectedRow?.element.scrollIntoView({ block: "nearest" });
  const isWorkingThroughList = getView(getState()) === "list" && (selectedRow || !getState().search);
  prefetchEntry(isWorkingThroughList ? page.rows[page.rows.indexOf(selectedRow) + 1]?.expression : null);
}
