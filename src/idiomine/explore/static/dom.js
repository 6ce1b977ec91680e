// Element lookup and construction. Strings are inserted only as text nodes, never as markup.

export const queryElement = (selector) => document.querySelector(selector);
export const queryElements = (selector) => [...document.querySelectorAll(selector)];
export const isNarrowViewport = () => matchMedia("(width < 960px)").matches;

/** Null `children` are skipped. */
export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== null));
  return element;
}

/** Create a horizontal bar filled to `fraction`, which is clamped to [0, 1]. */
export function createBar(fraction) {
  const bar = createElement("span", { className: "bar" });
  bar.style.setProperty("--fraction", Math.min(1, Math.max(0, fraction ?? 0)));
  return bar;
}

export const createBadge = (text, className = "", title = "") =>
  text ? createElement("span", { className: `badge ${className}`, title }, text) : null;

export const createNewBadge = (row) =>
  createBadge(row.in_dictionary === false && "new", "new", "Not in the built-in dictionaries");

/** Set the attribute from which the style sheet derives the color of `category`. */
export function setCategory(element, category) {
  element.dataset.category = category ?? "";
  return element;
}

/** Replace the children of `container`. If one of its controls had the focus, the one at the same index gets it. */
export function replaceKeepingFocus(container, children) {
  const listControls = () => [...container.querySelectorAll("button, input")];
  const index = container.contains(document.activeElement) ? listControls().indexOf(document.activeElement) : -1;
  container.replaceChildren(...children.filter((child) => child !== null));
  if (index >= 0) (listControls()[index] ?? listControls().at(-1))?.focus({ preventScroll: true });
}
