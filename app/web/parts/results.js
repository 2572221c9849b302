// A query's answer as a table, with thumbnails for images and links for topologies.

import { download } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { picture, picturePath } from "../lib/pictures.js";
import { link } from "../lib/route.js";
import { openImage } from "./image-dialog.js";
import { badge, button, empty, paged, table } from "./widgets.js";

const PAGE = 100;
const LONGEST_TEXT = 400;
const IMAGE_ID = /^[0-9a-f]{20}$/;
const TOPOLOGY_ID = /^(m[0-9a-f]{12})-t\d+$/;

export function resultTable(dataset, query, { columns, rows, truncated }, milliseconds) {
  if (!rows.length) return empty("No rows", "The query ran and matched nothing.");
  const kinds = columns.map(
    (_, place) => rows.some((row) => typeof row[place] === "number") && "numeric",
  );
  const body = h("tbody");
  const line = (row) =>
    h(
      "tr",
      row.map((value, place) => h("td", { class: kinds[place] }, cell(dataset, value))),
    );
  const more = paged(body, rows, line, PAGE);
  const save = () =>
    download("query.csv", "POST", "/cypher", { body: query, query: { format: "csv" } });
  const summary = `${count(rows.length, "row")} in ${Math.round(milliseconds)} ms`;
  return [
    h(
      "div.row.spread",
      h(
        "div.row",
        h("span.quiet", { role: "status" }, summary),
        truncated && badge("Cut short: there are more", "warning"),
      ),
      button("Download CSV", save),
    ),
    h(
      "div.card.flush",
      table(
        "Results",
        columns.map((name, place) => [name, kinds[place]]),
        body,
      ),
    ),
    more,
  ];
}

function cell(dataset, value) {
  if (value === null || value === "") return h("span.quiet", "–");
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(5)));
  if (value._label === "Image") {
    const owner = value.dataset === dataset.name ? dataset : { name: value.dataset, classes: {} };
    return thumbnail(owner, value.id, value.name);
  }
  if (typeof value !== "string") return h("code", shortened(JSON.stringify(value)));
  if (IMAGE_ID.test(value)) return thumbnail(dataset, value, value);
  const [, model] = TOPOLOGY_ID.exec(value) ?? [];
  if (model)
    return h(
      "a",
      { href: link(dataset.name, "topologies", { model, topology: value }) },
      h("code", value),
    );
  return shortened(value);
}

function thumbnail(dataset, id, text) {
  const small = picture(picturePath(dataset.name, id, { side: 128 }));
  return h(
    "div.inline",
    button(small, () => openImage(dataset, id), "thumb", { "aria-label": `Open ${text}` }),
    h("code.quiet", text),
  );
}

const shortened = (text) => (text.length > LONGEST_TEXT ? `${text.slice(0, LONGEST_TEXT)}…` : text);
