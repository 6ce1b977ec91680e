// The tabs, filters, dialogs and the export menu, which are kept in sync with the URL state.

import { downloadAfterSaves } from "./decisions.js";
import { createElement, queryElement, queryElements } from "./dom.js";
import { formatInteger, getLabel } from "./format.js";
import { getFilters, getState, getView, isFilter, updateState, watchState } from "./state.js";

export function initializeControls(metadata) {
  renderMetadata(metadata);
  for (const tab of queryElements("nav [data-view]")) {
    tab.onclick = () => {
      updateState({ view: tab.dataset.view, phrase: "" });
      if (tab.dataset.view === "headword" && !getState().word) queryElement("#word").focus();
    };
  }
  for (const control of queryElements("[data-state]")) {
    control.oninput = () => {
      const name = control.dataset.state;
      const changes = { [name]: control.value, ...(isFilter(name) && { start: "" }) };
      updateState(changes, { series: control.matches("input") ? name : null });
    };
  }
  // A control that is changed with the pointer loses focus, so that the keyboard shortcuts apply again.
  for (const control of queryElements("select, [type=range]")) {
    let isPointerInput = false;
    control.addEventListener("pointerdown", () => (isPointerInput = true));
    control.addEventListener("blur", () => (isPointerInput = false));
    control.addEventListener("change", () => isPointerInput && control.blur());
  }
  queryElement("#phrase-form").onsubmit = (event) => {
    event.preventDefault();
    updateState({ phrase: queryElement("#phrase").value.trim() });
    queryElement("#phrase").blur();
  };
  queryElement("#show-help").onclick = () => queryElement("#help").showModal();
  for (const button of queryElements("[data-closes-dialog]")) button.onclick = () => button.closest("dialog").close();
  for (const menu of queryElements(".menu")) menu.onbeforetoggle = () => positionMenu(menu);
  const exportRows = (query, suffix) =>
    downloadAfterSaves("lexicon", queryElement("#export-format").value, query, `${metadata.name}-${suffix}`);
  queryElement("#export-accepted").onclick = () => exportRows({ mark: "accept" }, "accepted");
  queryElement("#export-view").onclick = () => exportRows({ ...getFilters(getState()), sort: getState().sort }, "list");
  watchState((state) => state, (state) => {
    renderControls(state);
    renderActiveFilters(state);
  });
}

function positionMenu(menu) {
  const { bottom, right } = queryElement(`[popovertarget="${menu.id}"]`).getBoundingClientRect();
  menu.style.top = `${bottom + 4}px`;
  menu.style.left = `max(8px, ${right}px - var(--menu-width))`;
}

function renderMetadata({ name, has_run: hasRun, manifest, lengths, columns, categories, flag_counts: flagCounts }) {
  const summary = hasRun ? [manifest.lang, `${formatInteger(manifest.words)} words`] : ["built-in list"];
  queryElement("#run-summary").append(createElement("b", {}, name), ` ${summary.filter(Boolean).join(" · ")}`);
  queryElement("#signature").textContent = hasRun ? manifest.signature : "";
  queryElement("#signature").before(queryElement("#help .keys").cloneNode(true));
  queryElement("#length").append(...lengths.map((length) => createElement("option", {}, length)));
  queryElement("#category").append(...categories.map((category) => createElement("option", {}, category)));
  for (const { flag, count } of flagCounts) {
    queryElement("#flag").append(createElement("option", { value: flag }, `${flag} (${formatInteger(count)})`));
  }
  for (const element of queryElements("[data-needs-run]")) element.hidden = !hasRun;
  for (const element of queryElements("[data-needs-column]")) {
    element.hidden = !columns.includes(element.dataset.needsColumn);
  }
}

function renderControls(state) {
  const view = (document.body.dataset.view = getView(state));
  for (const tab of queryElements("nav [data-view]")) tab.ariaPressed = tab.dataset.view === view;
  for (const panel of queryElements("[data-visible-in]")) panel.hidden = !panel.dataset.visibleIn.includes(view);
  for (const control of queryElements("[data-state]")) {
    const value = state[control.dataset.state] ?? "";
    if (control.value !== value) control.value = value;
  }
  queryElement("#export-view").textContent =
    state.mark === "reject" ? "The rejected expressions, as filtered" : "The list as filtered, without the rejected";
}

function clearFilters(names) {
  updateState(Object.fromEntries([...names, "start"].map((name) => [name, ""])));
}

function renderActiveFilters(state) {
  const filterNames = Object.keys(getFilters(state));
  Object.assign(queryElement("#clear-filters"), {
    disabled: !filterNames.length,
    onclick: () => clearFilters(filterNames),
  });
  // Zooming the plot sets `min_COLUMN` and `max_COLUMN` filters that have no input. Each is shown as a chip.
  const inputNames = queryElements("#filters [data-state]").map((control) => control.dataset.state);
  const createChip = (name) => {
    const text = `${getLabel(name.slice("min_".length))} ${name.startsWith("min") ? "≥" : "≤"} ${state[name]} ×`;
    return createElement("button", { onclick: () => clearFilters([name]) }, text);
  };
  const chips = filterNames.filter((name) => !inputNames.includes(name)).map(createChip);
  queryElement("#filter-chips").replaceChildren(...chips);
}
