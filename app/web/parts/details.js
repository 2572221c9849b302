// Show whatever JSON a method reports of its training.

import { h, s } from "../lib/dom.js";
import { number, percent, sentence } from "../lib/format.js";
import { bar, table } from "./widgets.js";

const SHORT_LIST = 12;

const isRecord = (value) => value?.constructor === Object;

export function details(record) {
  const pair = ([name, value]) => {
    const block = typeof value === "object" && value !== null;
    return h(
      "div",
      { class: block && "block" },
      h("dt", name === "shares" ? "What decides its labels" : sentence(name)),
      h("dd", shown(value, name)),
    );
  };
  return h("dl.details", Object.entries(record).map(pair));
}

function shown(value, name) {
  if (value === null) return "–";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value === "number") return name.includes("accuracy") ? percent(value) : number(value);
  if (Array.isArray(value)) return list(value, name);
  if (!isRecord(value)) return value;
  const entries = Object.entries(value);
  if (name === "shares") {
    return h(
      "ul.bars",
      entries.map(([kind, share]) =>
        h("li", h("span", kind), bar(share), h("span", percent(share))),
      ),
    );
  }
  if (entries.length && entries.every(([, each]) => isRecord(each))) {
    return list(
      entries.map(([key, each]) => ({ name: key, ...each })),
      name,
    );
  }
  return entries.map(([key, each]) => h("span.pair", `${key}: `, h("strong", shown(each, name))));
}

function list(values, name) {
  if (!values.length) return "none";
  if (values.every(isRecord)) {
    const columns = Object.keys(values[0]);
    const rows = values.map((row) =>
      h(
        "tr",
        columns.map((column) => h("td", cell(row[column] ?? null, column))),
      ),
    );
    return table(sentence(name), columns.map(sentence), h("tbody.tight", rows));
  }
  if (values.length > SHORT_LIST && values.every(Number.isFinite)) return curve(values);
  return values.map((value, place) => [place > 0 && ", ", shown(value, name)]);
}

/** A table has no room for a long list, so it gets the length. */
const cell = (value, name) =>
  Array.isArray(value) && value.length > SHORT_LIST ? number(value.length) : shown(value, name);

function curve(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const points = values
    .map((value, place) => [place, (high - value) / (high - low || 1)])
    .join(" ");
  return [
    s(
      "svg.curve",
      {
        viewBox: `0 -0.05 ${values.length - 1} 1.1`,
        preserveAspectRatio: "none",
        "aria-hidden": "true",
      },
      s("polyline", { points }),
    ),
    h("small", `${values.length} values between ${number(low)} and ${number(high)}`),
  ];
}
