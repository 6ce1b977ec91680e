// Formatting of numbers, and the labels and descriptions of columns.

const INTEGER_COLUMNS = ["count", "documents", "length"];
const COLUMN_LABELS = { compositionality: "Score", log_dice: "logDice" };
const COLUMN_DESCRIPTIONS = {
  compositionality: "Compositionality: the lower, the more idiomatic",
  unithood: "From 0 to 1: how likely it is to be a conventional expression, literal or not",
  confidence: "From 0 to 1: higher if the score is based on more data",
  log_dice: "Association strength of the words; at most 14",
  cosine: "Similarity of the word's contexts to the expression's; near 0, the word does not have its usual meaning",
  substitutability: "How readily a similar word replaces this one; the lower, the more fixed",
  echo: "How often the word recurs near the expression, as it does when it is meant literally",
};
const CATEGORY_LABELS = {
  "verb-particle": "Verb + particle",
  "verb-preposition": "Verb + preposition",
  "verb-reflexive": "Reflexive verb",
  "light-verb": "Light verb",
  "verb-idiom": "Verbal idiom",
};
const INTEGER_FORMAT = new Intl.NumberFormat("en");

export const formatInteger = (value) => INTEGER_FORMAT.format(value);
export const formatCount = (count, noun) => `${formatInteger(count)} ${noun}${count === 1 ? "" : "s"}`;
export const capitalizeText = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const getDescription = (column) => COLUMN_DESCRIPTIONS[column] ?? "";
export const getLabel = (column) => COLUMN_LABELS[column] ?? capitalizeText(column.replaceAll("_", " "));
export const getCategoryLabel = (category) => CATEGORY_LABELS[category] ?? capitalizeText(category || "no category");

export function formatValue(column, value) {
  if (value === null || value === undefined) return "–";
  if (typeof value !== "number") return value;
  if (INTEGER_COLUMNS.includes(column) || Math.abs(value) >= 1000) return formatInteger(Math.round(value));
  if (column === "association" && value && Math.abs(value) < 0.1) return value.toPrecision(2);
  return value.toFixed(column === "compositionality" ? 3 : 2).replace("-", "−");
}
