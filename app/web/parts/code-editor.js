// Show what a code looks like, and let the user name it.

import { datasetPath, send } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { crop } from "./glyph.js";
import { openImage } from "./image-dialog.js";
import { button, form, notify } from "./widgets.js";

export function codeEditor(dataset, model, code, onNamed = () => {}) {
  const path = datasetPath(dataset.name, "models", model.id, "codes", code.number);
  const input = h("input", {
    value: code.name,
    placeholder: "Give it a name",
    "aria-label": `Name of code ${code.number}`,
  });
  const crops = code.examples.map((example, rank) =>
    button(crop(dataset.name, code, rank), () => openImage(dataset, example.image), "thumb", {
      "aria-label": "Open this training image",
      disabled: !example.image,
      tabindex: rank > 0 && -1,
    }),
  );

  async function save() {
    code.name = (await send("PATCH", path, { body: { name: input.value || null } })).name;
    notify(
      code.name
        ? `Code ${code.number} is now '${code.name}'.`
        : `Code ${code.number} has no name now.`,
    );
    onNamed();
  }

  return form(save, h("div.crops", crops), h("div.inline", input, h("button", "Save")));
}
