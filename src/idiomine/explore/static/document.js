// The document view: highlights by category, the summary, and decisions on single occurrences.

import { clearError, createLoader, getJson } from "./api.js";
import { addDecisionListener, downloadAfterSaves, getDecision, toggleDecision, waitForSaves } from "./decisions.js";
import { DocumentText } from "./document_text.js";
import { createElement, queryElement, queryElements, replaceKeepingFocus, setCategory } from "./dom.js";
import { formatCount, formatInteger, getCategoryLabel } from "./format.js";
import { getCitationForm, renderMark } from "./marks.js";
import { getState, getView, updateState, watchState } from "./state.js";

const SUMMARY_PAGE_SIZE = 100;
const NO_CATEGORY = "none";

let metadata;
let response = null;
let occurrences = []; // { expression, category, probability, column, spans, elements }
let documentText = null;
let selectedOccurrence = null;
let summaryLength = SUMMARY_PAGE_SIZE;

const getMark = ({ expression, column }) => getDecision(expression, column);
const buildQuery = ({ document, lexicon, threshold }) => ({ document, lexicon, threshold });
const getMinProbability = () => Number(getState().probability ?? response.default_probability);
const getHiddenCategories = () => (getState().hide ?? "name").split(",");

export const documentNavigator = {
  moveSelection(direction) {
    if (!response) return;
    const isShown = createFilter();
    const index = occurrences.indexOf(selectedOccurrence);
    const candidates =
      direction > 0 ? occurrences.slice(index + 1) : occurrences.slice(0, Math.max(index, 0)).reverse();
    selectOccurrence(candidates.find(isShown) ?? selectedOccurrence);
  },
  // While the detail panel is open, the keys apply to its expression.
  findMarkTarget: () => (getState().phrase ? undefined : selectedOccurrence),
};

export function selectOccurrenceCell(expression, column) {
  const occurrence = occurrences.find((item) => item.column === column && item.expression === expression);
  if (occurrence && getView(getState()) === "document") selectOccurrence(occurrence);
}

export function initializeDocument(runMetadata) {
  metadata = runMetadata;
  const loadDocument = createLoader(async (query) => {
    await waitForSaves();
    return getJson("document", query);
  }, renderDocument);
  const isOpen = (state) => getView(state) === "document" && Boolean(state.document);
  watchState((state) => state, (state) => {
    queryElement("#document").hidden = !isOpen(state);
    if (isOpen(state)) queryElement("#document-input").hidden = true;
  });
  watchState((state) => (isOpen(state) ? buildQuery(state) : {}), (query) => {
    clearError(loadDocument);
    if (query.document && query.document !== response?.id) clearDocument();
    if (query.document) loadDocument(query);
  });
  watchState(({ probability, hide }) => ({ probability, hide }), renderFilteredOccurrences);
  initializeToolbar();
  queryElement("#document-text").onclick = ({ target }) => {
    if (target.matches("mark:not(.filtered)")) selectOccurrence(target.occurrence);
  };
  queryElement("#more-summary").onclick = () => {
    summaryLength += SUMMARY_PAGE_SIZE;
    renderSummary();
  };
  queryElement("#previous-occurrence").onclick = () => documentNavigator.moveSelection(-1);
  queryElement("#next-occurrence").onclick = () => documentNavigator.moveSelection(1);
  queryElement("#open-occurrence").onclick = () => updateState({ phrase: selectedOccurrence.expression });
  for (const button of queryElements("#occurrence-controls [data-mark]")) {
    button.onclick = () =>
      toggleDecision(selectedOccurrence.expression, selectedOccurrence.column, button.dataset.mark);
  }
  addDecisionListener((expressions) => {
    if (occurrences.some(({ expression }) => expressions.has(expression))) renderFilteredOccurrences();
  });
}

function initializeToolbar() {
  const lexiconSelect = queryElement("#document-lexicon");
  if (metadata.has_run) lexiconSelect.append(createElement("option", { value: "run" }, "this run"));
  for (const value of metadata.built_in_lists) {
    lexiconSelect.append(createElement("option", { value }, `built-in ${value}`));
  }
  lexiconSelect.onchange = () => updateState({ lexicon: lexiconSelect.value });
  queryElement("#threshold").placeholder = metadata.manifest.threshold ?? "";
  queryElement("#probability").oninput = ({ target }) =>
    updateState({ probability: target.value }, { series: "probability" });
  queryElement("#close-document").onclick = () => updateState({ document: "", lexicon: "", phrase: "" });
  for (const button of queryElements("#document-menu [data-format]")) {
    button.onclick = () => {
      const { format, reviewed } = button.dataset;
      const filters = { probability: String(getMinProbability()), hide: getHiddenCategories().join(), reviewed };
      const baseName = response.name.replace(/\.\w+$|…$/, "") + (format === "cupt" ? "" : "-expressions");
      downloadAfterSaves("document", format, { ...buildQuery(getState()), ...filters }, baseName);
    };
  }
}

/** Return whether an occurrence is shown. One with a decision always is. The server's exports apply the same rule. */
function createFilter({ ignoresCategory = false } = {}) {
  const [minProbability, hiddenCategories] = [getMinProbability(), ignoresCategory ? [] : getHiddenCategories()];
  return (occurrence) =>
    Boolean(getMark(occurrence)) ||
    ((occurrence.probability ?? 1) >= minProbability &&
      !hiddenCategories.includes(occurrence.category ?? NO_CATEGORY) &&
      getDecision(occurrence.expression, "mark") !== "reject");
}

function clearDocument() {
  documentText?.dispose();
  [response, occurrences, documentText, selectedOccurrence] = [null, [], null, null];
  for (const selector of ["#document-name", "#document-text", "#legend", "#summary ol", "#match-count"]) {
    queryElement(selector).replaceChildren();
  }
  queryElement("#export-document").disabled = true;
  renderOccurrenceBar();
}

function renderDocument(newResponse) {
  if (newResponse.id !== getState().document) return;
  const isSameDocument = newResponse.id === response?.id;
  const { scrollTop } = queryElement("#document-text");
  clearDocument();
  response = newResponse;
  occurrences = response.occurrences.map((occurrence) => ({ ...occurrence, elements: [] }));
  summaryLength = SUMMARY_PAGE_SIZE;
  queryElement("#document-name").textContent = response.name;
  queryElement("#document-notice").textContent = response.notice;
  queryElement("#document-lexicon").value = response.lexicon;
  queryElement("#threshold-control").hidden = response.lexicon !== "run";
  queryElement("#probability-control").hidden = occurrences.every(({ probability }) => probability === null);
  queryElement("#export-document").disabled = false;
  documentText =
    new DocumentText(response.text, occurrences, (occurrence) => renderOccurrence(occurrence, createFilter()));
  Object.assign(queryElement("#document-text"),
    { lang: response.lang ?? "", scrollTop: isSameDocument ? scrollTop : 0 });
  if (!document.activeElement.checkVisibility() || document.activeElement === document.body) {
    queryElement("#document-text").focus();
  }
  renderFilteredOccurrences();
}

function renderOccurrence(occurrence, isShown) {
  for (const element of occurrence.elements) {
    element.classList.toggle("filtered", !isShown(occurrence));
    element.ariaCurrent = occurrence === selectedOccurrence ? "true" : null;
    renderMark(element, occurrence.expression, occurrence.column);
  }
}

function renderFilteredOccurrences() {
  if (!response) return;
  const isShown = createFilter();
  queryElement("#probability").value = getMinProbability();
  queryElement("#probability-value").textContent = getMinProbability().toFixed(2);
  for (const occurrence of occurrences) renderOccurrence(occurrence, isShown);
  renderLegend();
  renderSummary();
  renderOccurrenceBar();
}

function renderLegend() {
  const hiddenCategories = getHiddenCategories();
  const countedOccurrences = occurrences.filter(createFilter({ ignoresCategory: true }));
  const groups = Map.groupBy(countedOccurrences, ({ category }) => category ?? NO_CATEGORY);
  const createButton = (category) => {
    const isHidden = hiddenCategories.includes(category);
    const hide = isHidden ? hiddenCategories.filter((name) => name !== category) : [...hiddenCategories, category];
    const toggleCategory = () => updateState({ hide: hide.filter(Boolean).join() || "," }, { series: "hide" });
    const button = createElement("button", { ariaPressed: !isHidden, onclick: toggleCategory },
      getCategoryLabel(category === NO_CATEGORY ? null : category),
      createElement("small", {}, formatInteger(groups.get(category).length)));
    return setCategory(button, category);
  };
  const categories = [...metadata.categories, NO_CATEGORY].filter((category) => groups.has(category));
  replaceKeepingFocus(queryElement("#legend"), categories.map(createButton));
}

function renderSummary() {
  const shownOccurrences = occurrences.filter(createFilter()).filter((occurrence) => getMark(occurrence) !== "reject");
  const groups = [...Map.groupBy(shownOccurrences, ({ expression }) => expression).values()];
  groups.sort((first, second) => second.length - first.length);
  const createItem = (group) => {
    const [{ expression, category }] = group;
    const selectNext = () => selectOccurrence(group[(group.indexOf(selectedOccurrence) + 1) % group.length]);
    const button = createElement("button", { onclick: selectNext, title: "Go to its next occurrence" },
      setCategory(createElement("bdi", { className: "dot" }, getCitationForm(expression)), category),
      createElement("small", {}, formatInteger(group.length)));
    return createElement("li", {}, button);
  };
  queryElement("#match-count").textContent =
    `${formatCount(groups.length, "expression")}, ${formatCount(shownOccurrences.length, "occurrence")}`;
  replaceKeepingFocus(queryElement("#summary ol"), groups.slice(0, summaryLength).map(createItem));
  queryElement("#more-summary").hidden = groups.length <= summaryLength;
}

function selectOccurrence(occurrence) {
  const previousOccurrence = selectedOccurrence;
  selectedOccurrence = occurrence;
  if (!occurrence) return;
  updateState({ phrase: "" });
  documentText.scrollToOccurrence(occurrence);
  for (const item of [previousOccurrence, occurrence].filter(Boolean)) renderOccurrence(item, createFilter());
  renderOccurrenceBar();
}

function renderOccurrenceBar() {
  for (const button of queryElements("#occurrence-controls [data-mark], #open-occurrence")) {
    button.disabled = !selectedOccurrence;
  }
  const { expression, column, category, probability } = selectedOccurrence ?? {};
  renderMark(queryElement("#occurrence-controls"), expression, column);
  if (!selectedOccurrence) {
    queryElement("#occurrence").replaceChildren(createElement("small", {}, "Select a highlight, or press j."));
    return;
  }
  const details =
    [category && getCategoryLabel(category), probability !== null && `probability ${probability.toFixed(2)}`];
  queryElement("#occurrence").replaceChildren(
    setCategory(createElement("b", { className: "dot", dir: "auto" }, getCitationForm(expression)), category),
    createElement("small", {}, details.filter(Boolean).join(" · ")));
}
