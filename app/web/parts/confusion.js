// The confusion matrix. A cell opens its images, where a wrong label can be corrected.

import { datasetPath, get, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { picture, picturePath, whenVisible } from "../lib/pictures.js";
import { link } from "../lib/route.js";
import { button, load, openDialog, paged, select } from "./widgets.js";

const LARGEST_MATRIX = 120;
const PAGE = 24;
const CORRECT_IMAGES = 200;

export function confusion(dataset, report, split) {
  const open = (label, predicted, total) =>
    openDialog(
      label === predicted ? `${label}, rightly recognised` : `${label}, taken for ${predicted}`,
      load(h("div.stack"), () => cellImages(dataset, report, split, { label, predicted, total })),
      "wide",
    );
  const fits = report.labels.length <= LARGEST_MATRIX;
  return h(
    "section.card.stack",
    h(
      "div",
      h("h3", "Confusion"),
      h(
        "p.quiet",
        `${fits ? "Rows are labels and columns are predictions. " : ""}Open a cell to check its images.`,
      ),
    ),
    fits ? matrix(report, open) : commonest(report, open),
  );
}

function matrix({ labels, confusion: rows }, open) {
  const line = (counts, row) => {
    const all = counts.reduce((sum, each) => sum + each);
    const cell = (total, column) => {
      if (!total) return h("td");
      const name = `${labels[row]} taken for ${labels[column]}: ${count(total, "image")}`;
      const attributes = { "--share": Math.sqrt(total / all), "aria-label": name, title: name };
      return h(
        "td",
        button(
          total,
          () => open(labels[row], labels[column], total),
          row === column ? "hit" : "miss",
          attributes,
        ),
      );
    };
    return h(
      "tr",
      h("th", { scope: "row", title: labels[row] }, h("span", labels[row])),
      counts.map(cell),
    );
  };
  const heads = labels.map((label) => h("th", { scope: "col", title: label }, h("span", label)));
  const size = `${Math.max(22, Math.min(64, Math.floor(440 / labels.length)))}px`;
  return h(
    "div.scroll",
    h(
      "table.matrix",
      { "--cell": size },
      h("thead", h("tr", h("td"), heads)),
      h("tbody", rows.map(line)),
    ),
  );
}

/** Too many categories for a matrix: its fullest wrong cells as a list. */
function commonest({ labels, confusion: rows }, open) {
  const cells = rows
    .flatMap((counts, row) =>
      counts.flatMap((total, column) =>
        total && row !== column ? [[labels[row], labels[column], total]] : [],
      ),
    )
    .sort((a, b) => b[2] - a[2]);
  const list = h("ul.remarks");
  const item = ([label, predicted, total]) =>
    h(
      "li",
      button(
        `${label} taken for ${predicted}: ${count(total, "image")}`,
        () => open(label, predicted, total),
        "link",
      ),
    );
  return [list, paged(list, cells, item, PAGE)];
}

async function cellImages(dataset, report, split, { label, predicted, total }) {
  let outcomes = report.mistakes.filter(
    (each) => each.label === label && each.predicted === predicted,
  );
  if (label === predicted) {
    // A report lists only its mistakes, so the rest of the category is what it got right.
    const wrong = new Set(report.mistakes.map((each) => each.image));
    const { images } = await get(datasetPath(dataset.name, "images"), {
      label,
      split,
      limit: CORRECT_IMAGES,
    });
    outcomes = images
      .filter((image) => !wrong.has(image.id))
      .map((image) => ({ image: image.id, file: image.name, label }));
  }
  const labels = [...new Set([...report.labels, ...Object.keys(dataset.classes)])];
  const grid = h("div.tiles.large");
  const more = paged(
    grid,
    outcomes.filter((each) => each.image),
    (each) => correctable(dataset, labels, each),
    PAGE,
  );
  const notes = [
    label === predicted &&
      outcomes.length !== total &&
      "These are the category's images that the report lists no mistake for.",
    label !== predicted &&
      outcomes.length < total &&
      `The report keeps ${outcomes.length} of these ${total}.`,
    "A corrected label is saved at once, and the next training uses it.",
  ];
  return [h("p.quiet", notes.filter(Boolean).join(" ")), grid, more];
}

function correctable(dataset, labels, { image, file, label, confidence }) {
  const path = datasetPath(dataset.name, "images", image);
  const status = h("small", { role: "status" }, confidence ? `${percent(confidence)} sure` : "");
  const picker = select(labels, label, {
    "aria-label": `Label of ${file}`,
    disabled: true,
    onchange: save,
  });
  let saved = label;

  async function save() {
    try {
      saved = (await send("PATCH", path, { body: { label: picker.value } })).label;
      status.textContent = "Saved";
      status.className = "better";
    } catch (error) {
      picker.value = saved;
      status.textContent = error.message;
      status.className = "error";
    }
  }

  const href = link(dataset.name, "classify", { image });
  const thumbnail = h(
    "a",
    { href, title: "Classify it and see why" },
    picture(picturePath(dataset.name, image, { side: 384 }), file),
  );
  // The label may have been corrected since the report was made.
  return whenVisible(
    h("div.tile", thumbnail, h("small", { title: file }, file.split("/").pop()), picker, status),
    async () => {
      picker.value = saved = (await get(path)).label;
      picker.disabled = false;
    },
  );
}
