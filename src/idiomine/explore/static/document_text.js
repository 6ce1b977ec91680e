// The text of a document. A section's highlights are created when it nears the viewport, so size does not matter.

import { createElement, queryElement, setCategory } from "./dom.js";

const SECTION_CHARACTERS = 4000;
const MAX_SECTION_CHARACTERS = 12_000; // a longer paragraph is split at a space
const CHARACTERS_PER_LINE = 80; // for the estimated height of a section that has not been laid out

export class DocumentText {
  #text;
  #sections = []; // { start, end, element, runs, isRendered }; a run is [start, end, occurrence]
  #observer;
  #renderOccurrence;

  /** `renderOccurrence(occurrence)` is called once the occurrence has its `elements`. */
  constructor(text, occurrences, renderOccurrence) {
    this.#text = text;
    this.#renderOccurrence = renderOccurrence;
    const runs = occurrences.flatMap((occurrence) => occurrence.spans.map((span) => [...span, occurrence]));
    runs.sort((first, second) => first[0] - second[0]);
    let runIndex = 0;
    for (let start = 0; start < text.length; ) {
      const section = { start, end: findSectionEnd(text, start), element: createElement("div"), runs: [] };
      for (; runIndex < runs.length && runs[runIndex][0] < section.end; runIndex++) {
        section.runs.push(runs[runIndex]);
        section.end = Math.max(section.end, runs[runIndex][1]);
      }
      // Unrendered sections hold their plain text, so that the browser's search finds it.
      section.element.textContent = text.slice(start, section.end);
      section.element.style.setProperty("--line-count", Math.ceil((section.end - start) / CHARACTERS_PER_LINE));
      this.#sections.push(section);
      start = section.end;
    }
    const container = queryElement("#document-text");
    const sectionsByElement = new Map(this.#sections.map((section) => [section.element, section]));
    this.#observer = new IntersectionObserver((entries) => {
      for (const entry of entries) if (entry.isIntersecting) this.#renderSection(sectionsByElement.get(entry.target));
    }, { root: container, rootMargin: "200% 0px" });
    container.replaceChildren(...sectionsByElement.keys());
    this.#sections.slice(0, 2).forEach((section) => this.#renderSection(section));
    for (const element of sectionsByElement.keys()) this.#observer.observe(element);
  }

  dispose() {
    this.#observer.disconnect();
  }

  scrollToOccurrence(occurrence) {
    const index = this.#sections.findLastIndex((section) => section.start <= occurrence.spans[0][0]);
    this.#sections.slice(Math.max(index - 1, 0), index + 2).forEach((section) => this.#renderSection(section));
    const [element] = occurrence.elements;
    const { top, bottom } = element.getBoundingClientRect();
    const viewport = queryElement("#document-text").getBoundingClientRect();
    if (top < viewport.top || bottom > viewport.bottom) element.scrollIntoView({ block: "center" });
  }

  #renderSection(section) {
    if (section.isRendered) return;
    section.isRendered = true;
    const paragraphs = [createElement("p", { dir: "auto" })];
    const appendText = (text) => {
      const [firstLine, ...otherLines] = text.split("\n");
      paragraphs.at(-1).append(firstLine);
      paragraphs.push(...otherLines.map((line) => createElement("p", { dir: "auto" }, line)));
    };
    let position = section.start;
    for (const [start, end, occurrence] of section.runs) {
      appendText(this.#text.slice(position, start));
      const element = createElement("mark", { occurrence }, this.#text.slice(Math.max(start, position), end));
      paragraphs.at(-1).append(setCategory(element, occurrence.category));
      occurrence.elements.push(element);
      position = Math.max(position, end);
    }
    appendText(this.#text.slice(position, section.end));
    section.element.replaceChildren(...paragraphs.filter((paragraph) => paragraph.textContent));
    for (const [, , occurrence] of section.runs) this.#renderOccurrence(occurrence);
  }
}

function findSectionEnd(text, start) {
  const lineEnd = text.indexOf("\n", start + SECTION_CHARACTERS) + 1 || text.length;
  const limit = start + MAX_SECTION_CHARACTERS;
  return lineEnd <= limit ? lineEnd : Math.min(text.indexOf(" ", limit) + 1 || lineEnd, lineEnd);
}
