// The explanation of a score: a table of contributions that add up to it, each with its definition.

import { createElement } from "./dom.js";
import { formatValue, getLabel } from "./format.js";

// By a feature's `toward` value: the column that it explains, and the labels of a negative and a positive `effect`.
const TARGETS = {
  literal: { column: "compositionality", directions: ["idiomatic", "literal"] },
  unit: { column: "unithood", directions: ["no expression", "an expression"] },
};

const SCALE = 1000; // effects have three decimals

export function createExplanation(features, row) {
  const groups = Map.groupBy(features, (feature) => feature.toward);
  return createElement("div", {},
    ...[...groups].map(([toward, group]) => createGroupTable(TARGETS[toward], group, row)));
}

const formatEffect = (effect) => (effect >= 0 ? "+" : "−") + Math.abs(effect).toFixed(3);

/** Round the running total instead of each term, so that the displayed terms add up to the displayed sum. */
function roundEffects(features) {
  let total = 0;
  return features.map((feature) => {
    const previousTotal = total;
    total += feature.effect;
    return { ...feature, roundedEffect: (Math.round(total * SCALE) - Math.round(previousTotal * SCALE)) / SCALE };
  });
}

function createGroupTable({ column, directions } = TARGETS.literal, features, row) {
  const isBaseline = (feature) => feature.signal === features[0].signal && feature.value === null;
  const contributions = features.filter((feature) => !isBaseline(feature));
  contributions.sort((first, second) => Math.abs(second.effect) - Math.abs(first.effect));
  const rows = roundEffects([...features.filter(isBaseline), ...contributions]);
  const maxMagnitude = Math.abs(contributions[0]?.effect) || 1;
  const createRow = (feature) =>
    createElement("tr", {},
      createElement("th", { scope: "row" }, getLabel(feature.signal),
        createElement("small", {}, feature.definition ?? "")),
      createElement("td", {}, feature.value === null ? "" : formatValue("value", feature.value)),
      createElement("td", { className: "effect" }, formatEffect(feature.roundedEffect)),
      createElement("td", {}, isBaseline(feature) ? null : createSignedBar(feature.effect / maxMagnitude, column)));
  const total = features.reduce((sum, { effect }) => sum + effect, 0);
  const headings = ["Evidence", "Vs. typical", "Adds", `← ${directions[0]} · ${directions[1]} →`];
  return createElement("table", {},
    createElement("thead", {}, createElement("tr", {}, ...headings.map((text) => createElement("th", {}, text)))),
    createElement("tbody", {}, ...rows.map(createRow)),
    createElement("tfoot", {}, createElement("tr", {},
      createElement("th", { scope: "row", colSpan: 2 },
        Math.abs(total - row[column]) < 1e-3 ? getLabel(column) : "Sum"),
      createElement("td", { className: "effect" }, formatValue("compositionality", Math.round(total * SCALE) / SCALE)),
      createElement("td"))));
}

/** Create a bar that extends from the center by `fraction`, from -1 to 1. */
function createSignedBar(fraction, column) {
  const isIdiomatic = fraction < 0 === (column === "compositionality");
  const bar = createElement("span", { className: `signed-bar ${isIdiomatic ? "idiomatic" : ""}` });
  bar.style.setProperty("--start", Math.min(fraction, 0));
  bar.style.setProperty("--fraction", Math.abs(fraction));
  return bar;
}
