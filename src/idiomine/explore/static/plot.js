// The scatter plot of a measure against compositionality. Clicking selects a point; dragging sets range filters.

import { createLoader, getJson } from "./api.js";
import { addDecisionListener, getDecision } from "./decisions.js";
import { createElement, queryElement } from "./dom.js";
import { formatCount, formatInteger, formatValue, getLabel } from "./format.js";
import { getFilters, getState, getView, updateState, watchState } from "./state.js";

const MARGIN = { left: 58, right: 18, top: 14, bottom: 44 };
const MEASURES = ["association", "log_dice", "unithood", "count"]; // the first is the default
const COLOR_NAMES = ["text", "muted", "border", "background", "idiom", "link", "accept", "reject"];
const HIT_RADIUS_PIXELS = 12;
const MIN_DRAG_PIXELS = 5;
const LABEL_HEIGHT_PIXELS = 15;
const MAX_LABELS = 40;
const MAX_LABEL_CANDIDATES = 600;
const MAX_POINTS_UNDER_LABEL = 3;

const canvas = queryElement("#plot canvas");
let metadata;
let plot = { points: [], row_count: 0 };
let xScale, yScale;
let labelBoxes = [];
let dragStart = null;

const listMeasures = () => MEASURES.filter((measure) => metadata.columns.includes(measure));
const getMeasure = () => getState().measure ?? listMeasures()[0];

export function initializePlot(runMetadata) {
  metadata = runMetadata;
  const createOption = (measure, index) => createElement("option", { value: index ? measure : "" }, getLabel(measure));
  queryElement("#measure").append(...listMeasures().map(createOption));
  const loadPlot = createLoader((query) => getJson("plot", query), (response) => {
    plot = response;
    const countText = formatCount(plot.row_count, "expression");
    queryElement("#plot-status").textContent = `${countText}. Click to open; drag to zoom.`;
    drawPlot();
  });
  const buildQuery = (state) => ({ ...getFilters(state), measure: getMeasure() });
  watchState((state) => (getView(state) === "plot" ? buildQuery(state) : null), loadPlot);
  watchState((state) => [state.phrase], renderSelectedPoint);
  new ResizeObserver(drawPlot).observe(queryElement("#plot"));
  matchMedia("(prefers-color-scheme: dark)").onchange = drawPlot;
  addDecisionListener(drawPlot);
  canvas.onpointerdown = handlePointerDown;
  canvas.onpointermove = handlePointerMove;
  canvas.onpointerup = handlePointerUp;
  canvas.onpointerleave = () => (queryElement("#tooltip").hidden = true);
}

/** Map the padded domain [minimum, maximum] to the pixel range [startPixel, endPixel]. */
function createScale([minimum, maximum], startPixel, endPixel, isLogarithmic) {
  const transformValue = isLogarithmic ? Math.log10 : Number;
  const invertTransform = isLogarithmic ? (value) => 10 ** value : Number;
  const [domainStart, domainEnd] = [transformValue(minimum), transformValue(maximum)];
  const padding = (domainEnd - domainStart) * 0.03 || Math.abs(domainEnd) * 0.1 || 0.1;
  const [lowerBound, upperBound] = [domainStart - padding, domainEnd + padding];
  const span = upperBound - lowerBound;
  const magnitude = 10 ** Math.floor(Math.log10(span / 6));
  const tickStep = isLogarithmic ? 1 : magnitude * [1, 2, 5, 10].find((factor) => span / (magnitude * factor) <= 8);
  const ticks = [];
  for (let index = Math.ceil(lowerBound / tickStep); index * tickStep <= upperBound; index++) {
    ticks.push(Number(invertTransform(index * tickStep).toPrecision(9)));
  }
  return {
    ticks,
    toPixel: (value) => startPixel + ((transformValue(value) - lowerBound) / span) * (endPixel - startPixel),
    toValue: (pixel) => invertTransform(lowerBound + ((pixel - startPixel) / (endPixel - startPixel)) * span),
  };
}

function drawPlot() {
  const { clientWidth: width, clientHeight: height } = queryElement("#plot");
  if (!width) return;
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  if (plot.row_count) {
    const context = canvas.getContext("2d");
    const style = getComputedStyle(canvas);
    const colors = Object.fromEntries(COLOR_NAMES.map((name) => [name, style.getPropertyValue(`--${name}-color`)]));
    const plotArea = { ...MARGIN, right: width - MARGIN.right, bottom: height - MARGIN.bottom };
    xScale = createScale(plot.x_range, plotArea.left, plotArea.right, false);
    yScale = createScale(plot.y_range, plotArea.bottom, plotArea.top, plot.is_logarithmic);
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `12px ${style.fontFamily}`;
    context.textBaseline = "middle";
    drawAxes(context, colors, plotArea);
    drawPoints(context, colors);
    drawLabels(context, colors, plotArea);
  }
  renderSelectedPoint();
}

function drawAxes(context, colors, { left, right, top, bottom }) {
  context.fillStyle = colors.border;
  for (const tick of xScale.ticks) context.fillRect(Math.round(xScale.toPixel(tick)), top, 1, bottom - top);
  for (const tick of yScale.ticks) context.fillRect(left, Math.round(yScale.toPixel(tick)), right - left, 1);
  Object.assign(context, { fillStyle: colors.muted, textAlign: "right" });
  for (const tick of yScale.ticks) {
    context.fillText(tick >= 1000 ? formatInteger(tick) : tick, left - 5, yScale.toPixel(tick));
  }
  context.textAlign = "center";
  for (const tick of xScale.ticks) context.fillText(tick, xScale.toPixel(tick), bottom + 12);
  context.fillText("← idiomatic      Compositionality      literal →", (left + right) / 2, bottom + 31);
  context.rotate(-Math.PI / 2);
  context.fillText(getLabel(getMeasure()), -(top + bottom) / 2, 10);
  context.rotate(Math.PI / 2);
}

/** Also stores each point's pixel coordinates as `left` and `top`. */
function drawPoints(context, colors) {
  const maxLogDensity = Math.log(2 + Math.max(...plot.points.map((point) => point.other_count)));
  for (const point of plot.points) {
    Object.assign(point, { left: xScale.toPixel(point.x), top: yScale.toPixel(point.y) });
    const mark = getDecision(point.expression, "mark");
    context.fillStyle = colors[mark || (point.x <= metadata.max_idiomatic_score ? "idiom" : "link")];
    context.globalAlpha = mark ? 1 : 0.3 + (0.6 * Math.log(2 + point.other_count)) / maxLogDensity;
    context.beginPath();
    context.arc(point.left, point.top, mark ? 4.5 : 2.8, 0, 2 * Math.PI);
    context.fill();
  }
  context.globalAlpha = 1;
}

/** Label the most frequent expressions whose labels overlap no other label and few points. */
function drawLabels(context, colors, plotArea) {
  Object.assign(context, { textAlign: "left", fillStyle: colors.text, strokeStyle: colors.background, lineWidth: 3 });
  context.lineJoin = "round";
  labelBoxes = [];
  for (const point of plot.points.slice(0, MAX_LABEL_CANDIDATES)) {
    const width = context.measureText(point.expression).width;
    const left = point.left + 6 + width < plotArea.right ? point.left + 6 : point.left - 6 - width;
    const isOverlapping = (box, gap) =>
      Math.abs(box.top - point.top) < gap && box.left < left + width + gap && left - gap < box.left + (box.width ?? 0);
    if (labelBoxes.some((box) => isOverlapping(box, LABEL_HEIGHT_PIXELS))) continue;
    if (plot.points.filter((other) => isOverlapping(other, 5)).length > MAX_POINTS_UNDER_LABEL) continue;
    context.strokeText(point.expression, left, point.top);
    context.fillText(point.expression, left, point.top);
    labelBoxes.push({ left, top: point.top, width, point });
    if (labelBoxes.length === MAX_LABELS) break;
  }
}

/** Set the CSS lengths in `box`, in pixels, on the overlay. Without `box`, hide it. */
function positionOverlay(selector, box) {
  const overlay = queryElement(selector);
  overlay.hidden = !box;
  for (const [property, pixels] of Object.entries(box ?? {})) overlay.style[property] = `${pixels}px`;
}

function renderSelectedPoint() {
  const point = plot.points.find(({ expression }) => expression === getState().phrase);
  positionOverlay("#selected-point", point && { left: point.left, top: point.top });
}

/** Return the point whose label is under the pointer, or else the nearest one within the hit radius. */
function findNearestPoint({ offsetX, offsetY }) {
  const isUnderPointer = ({ left, top, width }) =>
    left <= offsetX && offsetX <= left + width && Math.abs(top - offsetY) <= LABEL_HEIGHT_PIXELS / 2;
  const label = plot.row_count ? labelBoxes.find(isUnderPointer) : undefined;
  if (label) return label.point;
  const getDistance = (point) => Math.hypot(point.left - offsetX, point.top - offsetY);
  const nearbyPoints = plot.points.filter((point) => getDistance(point) < HIT_RADIUS_PIXELS);
  return nearbyPoints.sort((first, second) => getDistance(first) - getDistance(second))[0];
}

function getDragBox({ offsetX, offsetY }) {
  if (!dragStart) return null;
  const [width, height] = [Math.abs(offsetX - dragStart.left), Math.abs(offsetY - dragStart.top)];
  const box = { left: Math.min(offsetX, dragStart.left), top: Math.min(offsetY, dragStart.top), width, height };
  return Math.min(width, height) > MIN_DRAG_PIXELS ? box : null;
}

function handlePointerDown(event) {
  if (event.button || !plot.row_count) return;
  dragStart = { left: event.offsetX, top: event.offsetY };
  canvas.setPointerCapture(event.pointerId);
}

function handlePointerMove(event) {
  positionOverlay("#zoom-box", getDragBox(event));
  const point = dragStart ? null : findNearestPoint(event);
  canvas.style.cursor = point ? "pointer" : "crosshair";
  positionOverlay("#tooltip", point && { left: point.left, top: point.top });
  if (!point) return;
  const tooltip = queryElement("#tooltip");
  tooltip.classList.toggle("left-of-point", point.left > canvas.clientWidth / 2);
  const otherCountText = point.other_count ? `; ${formatInteger(point.other_count)} more here` : "";
  tooltip.replaceChildren(createElement("b", {}, point.expression),
    `${formatValue("compositionality", point.x)}, ${formatCount(point.count, "occurrence")}${otherCountText}`);
}

function handlePointerUp(event) {
  const box = getDragBox(event);
  const point = dragStart && findNearestPoint(event);
  dragStart = null;
  queryElement("#zoom-box").hidden = true;
  if (box) zoomToBox(box);
  else if (point) updateState({ phrase: point.expression });
}

/** Set a range filter for each edge of the box, except for an edge that excludes no data. */
function zoomToBox({ left, top, width, height }) {
  const formatBound = (value, minimum, maximum) =>
    minimum < value && value < maximum ? String(Number(value.toPrecision(4))) : null;
  const bounds = {
    min_compositionality: formatBound(xScale.toValue(left), plot.x_range[0], Infinity),
    max_compositionality: formatBound(xScale.toValue(left + width), -Infinity, plot.x_range[1]),
    [`min_${getMeasure()}`]: formatBound(yScale.toValue(top + height), plot.y_range[0], Infinity),
    [`max_${getMeasure()}`]: formatBound(yScale.toValue(top), -Infinity, plot.y_range[1]),
  };
  updateState({ ...Object.fromEntries(Object.entries(bounds).filter(([, bound]) => bound)), start: "" });
}
