// Which version of the model a page is about.

import { h } from "../lib/dom.js";
import { current, go, link } from "../lib/route.js";
import { trainButton } from "./training.js";
import { empty, select } from "./widgets.js";

/** The one that the address names, else the published one, else the newest. */
export function chosenModel({ models, parameters }) {
  if (!parameters.model) return models.find((model) => model.published) ?? models[0];
  const named = models.find((model) =>
    [model.id, String(model.version)].includes(parameters.model),
  );
  if (!named)
    throw new Error(`This dataset has no model '${parameters.model}'. It may have been deleted.`);
  return named;
}

export const versionName = (model) =>
  `v${model.version} · ${model.method}${model.published ? " · published" : ""}`;

export function versionPicker(models, chosen) {
  const picker = select(
    models.map((model) => [model.id, versionName(model)]),
    chosen.id,
    {
      "aria-label": "Model version",
      onchange: () => {
        const { dataset, page, parameters } = current();
        go(
          link(dataset, page, {
            model: picker.value,
            image: parameters.image,
            category: parameters.category,
          }),
        );
      },
    },
  );
  return picker;
}

export function noModel(dataset) {
  if (dataset.images) {
    return empty(
      "No model yet",
      "Train one on this dataset's labelled images.",
      trainButton(dataset.name),
    );
  }
  const add = h("a.button.primary", { href: link(dataset.name, "images") }, "Add images");
  return empty("No model yet", "Add labelled images, then train one.", add);
}

export function noTopologies(dataset, model) {
  const report = h(
    "a.button",
    { href: link(dataset.name, "models", { model: model.id }) },
    "See what it learned",
  );
  const text = `Version ${model.version} uses ${model.method}. Codes and topologies come from the topology methods.`;
  return empty("This model has no topologies", text, report);
}
