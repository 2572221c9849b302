// All of a model's codes, to name in one sitting.

import { datasetPath, get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { codeEditor } from "../parts/code-editor.js";
import { chosenModel, noModel, noTopologies, versionPicker } from "../parts/versions.js";
import { heading } from "../parts/widgets.js";

const INTRODUCTION =
  "A code is a group of regions that look alike. Its name appears in explanations and in the graph.";

export async function codesPage(context) {
  const { dataset, models } = context;
  if (!models.length) return noModel(dataset);
  const model = chosenModel(context);
  const { codes } = await get(datasetPath(dataset.name, "models", model.id, "codes"));
  const card = (code) =>
    h("article.card.stack", h("h3", `Code ${code.number}`), codeEditor(dataset, model, code));
  const seen = codes.filter((code) => code.examples.length);
  const unseen = codes.length - seen.length;
  return [
    heading("Codes", INTRODUCTION, versionPicker(models, model)),
    codes.length ? h("div.codes", seen.map(card)) : noTopologies(dataset, model),
    unseen > 0 && h("p.quiet", `Not shown: ${count(unseen, "code")} without an example.`),
  ];
}
