// The keyword-in-context concordance of the selected phrase.

import { clearError, createLoader, downloadFile, getJson, runTask } from "./api.js";
import { addDecisionListener, getExamples, setExample } from "./decisions.js";
import { createElement, queryElement, queryElements } from "./dom.js";
import { formatCount, formatInteger } from "./format.js";
import { getState, updateState, watchState } from "./state.js";

const RIGHT_TO_LEFT = /^[^\p{L}]*[\p{Script=Arabic}\p{Script=Hebrew}\p{Script=Syriac}\p{Script=Thaana}]/u;
const STARTS_WITH_CLOSING_PUNCTUATION = /^([.,;:!?)\]}…”’»%]|["']([\s.,;:!?)]|$))/;
const ENDS_WITH_OPENING_PUNCTUATION = /([(\[{“‘«¿¡]|(^|[\s(])["'])$/;
const FIRST_WORD = /[\p{L}\p{M}\p{N}']+/u;
const LAST_WORD = /[\p{L}\p{M}\p{N}']+(?=[^\p{L}\p{M}\p{N}']*$)/u;
const FILE_EXTENSIONS = /(?<=.)(\.\w{2,6})+$/;
const TITLE_PERIOD = /(?<=\b(?:Mrs?|Ms|Dr|Prof|St|Sra?|\p{Lu}))\./gu; // does not end a sentence
const MAX_CONTEXT_LENGTH = 100; // characters; longer context would be clipped, yet dominate the layout time

const sentenceSegmenter = new Intl.Segmenter(undefined, { granularity: "sentence" });
const linesByCheckbox = new WeakMap();
let entry = {}; // the `phrase`, `expression` and `count` of the last entry that was loaded
let renderedPhrase = null;

export function initializeConcordance(metadata) {
  if (!metadata.has_run) return;
  const loadConcordance = createLoader((query) => getJson("concordance", query), renderConcordance);
  watchState(({ phrase, side, lines, seed }) => ({ phrase, side, lines, seed }), (query) => {
    queryElement("#concordance").classList.add("stale");
    renderCheckboxes();
    clearError(loadConcordance);
    if (query.phrase) loadConcordance(query);
  });
  queryElement("#resample").onclick = () =>
    updateState({ seed: Number(getState().seed ?? 1) + 1 }, { series: "seed" });
  queryElement("#export-concordance").onclick = () => {
    const { phrase, side } = getState();
    const format = queryElement("#export-format").value;
    runTask(() => downloadFile("concordance", format, { phrase, side }, "concordance"), { owner: downloadFile });
  };
  addDecisionListener((expressions) => expressions.has(entry.expression) && renderCheckboxes());
}

export function showConcordanceEntry(phrase, { expression, count }) {
  entry = { phrase, expression, count };
  renderSampleStatus();
  renderCheckboxes();
}

function renderSampleStatus() {
  const lineCount = queryElement("#concordance").childElementCount;
  const isSampled = lineCount < entry.count;
  queryElement("#concordance-section").hidden = !entry.count || renderedPhrase === null;
  queryElement("#sample-status").textContent = isSampled
    ? `${formatInteger(lineCount)} at random of ${formatInteger(entry.count)}`
    : formatCount(entry.count, "occurrence");
  queryElement("#resample").hidden = !isSampled;
}

/** Lines can be picked only while they belong to the selected expression. */
function renderCheckboxes() {
  const isCurrent = [entry.phrase, renderedPhrase].every((phrase) => phrase === getState().phrase);
  const examples = isCurrent ? getExamples(entry.expression) : [];
  for (const checkbox of queryElements("#concordance input")) {
    checkbox.disabled = !isCurrent;
    checkbox.checked = examples.length > 0 && examples.includes(extractSentence(linesByCheckbox.get(checkbox)));
  }
}

function renderConcordance({ lines }, { phrase, side }) {
  const container = queryElement("#concordance");
  renderedPhrase = phrase;
  container.classList.remove("stale");
  container.dir = RIGHT_TO_LEFT.test(phrase) ? "rtl" : "ltr";
  container.replaceChildren(...lines.map((line) => createLineElement(line, side)));
  renderSampleStatus();
  renderCheckboxes();
}

/** Return the sentences of a line that its match touches. */
function extractSentence({ leftText, match, rightText }) {
  const text = leftText + match + rightText;
  const sentences = sentenceSegmenter.segment(text.replace(TITLE_PERIOD, "_"));
  const last = sentences.containing(leftText.length + match.length - 1);
  const end = last.index + last.segment.length;
  return text.slice(sentences.containing(leftText.length).index, end).trim().replace(/\s+/g, " ");
}

function createLineElement(line, sortSide) {
  const leftText = ENDS_WITH_OPENING_PUNCTUATION.test(line.left) ? line.left : `${line.left} `;
  const rightText = STARTS_WITH_CLOSING_PUNCTUATION.test(line.right) ? line.right : ` ${line.right}`;
  const citation = [line.title, line.source, line.location, `document ${formatInteger(line.document)}`]
    .filter(Boolean).join(" · ");
  const sourceName = line.title ?? line.source?.split(/[\\/]/).at(-1).replace(FILE_EXTENSIONS, "") ?? "";
  const checkbox = createElement("input", { type: "checkbox", title: "Pick as an example" });
  checkbox.ariaLabel = `Pick as an example: ${leftText.slice(-30)}${line.match}${rightText.slice(0, 30)}`;
  linesByCheckbox.set(checkbox, { leftText, match: line.match, rightText });
  checkbox.onchange = () =>
    setExample(entry.expression, extractSentence(linesByCheckbox.get(checkbox)), checkbox.checked);
  const element = createElement("div", { className: "concordance-line" },
    checkbox,
    createElement("span", { className: "source", title: citation },
      createElement("bdi", {}, sourceName), ` ${line.document}`),
    createContext("left-context", leftText.slice(-MAX_CONTEXT_LENGTH), sortSide === "left" ? LAST_WORD : null),
    createElement("b", {}, line.match),
    createContext("right-context", rightText.slice(0, MAX_CONTEXT_LENGTH), sortSide === "right" ? FIRST_WORD : null),
  );
  element.onclick = ({ target }) => {
    if (target === checkbox || !getSelection().isCollapsed) return; // the click may end a text selection
    const expandedContext = element.querySelector("blockquote");
    if (expandedContext) {
      expandedContext.remove();
    } else {
      const children = [leftText, createElement("b", {}, line.match), rightText, createElement("cite", {}, citation)];
      element.append(createElement("blockquote", {}, ...children));
    }
  };
  return element;
}

/** Create one side of a line. The first match of `sortKeyPattern`, if any, is emphasized. */
function createContext(className, text, sortKeyPattern) {
  const match = sortKeyPattern?.exec(text);
  const children = match
    ? [text.slice(0, match.index), createElement("em", {}, match[0]), text.slice(match.index + match[0].length)]
    : [text];
  return createElement("span", { className }, createElement("span", {}, ...children));
}
