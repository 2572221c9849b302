// Label dropped or stored images, and explain the chosen one.

import { datasetPath, download, formOf, get, post, request } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, percent } from "../lib/format.js";
import { picture, picturePath } from "../lib/pictures.js";
import { remember } from "../lib/route.js";
import { dropzone } from "../parts/dropzone.js";
import { explanation } from "../parts/explanation.js";
import { chosenModel, noModel, versionPicker } from "../parts/versions.js";
import { button, heading, load, notify } from "../parts/widgets.js";

const MAX_FILES = 1000;
const BATCH = 8;
const TERMS = 60;
const SUGGESTED = 8;

// What was dropped outlives the page, so that Back from a topology finds it again.
let kept = { dataset: null, entries: [], chosen: null };

export async function classifyPage(context) {
  const { dataset, models, parameters } = context;
  if (!models.length) return noModel(dataset);
  if (kept.dataset !== dataset.name) kept = { dataset: dataset.name, entries: [], chosen: null };
  const model = chosenModel(context);
  const { codes } = await get(datasetPath(dataset.name, "models", model.id, "codes"));
  const path = datasetPath(dataset.name, "classify");
  const classify = async (entries, query) => (await post(path, formOf(entries), { model: model.id, ...query })).predictions;
  const saveCsv = () =>
    download("predictions.csv", "POST", path, { body: formOf(kept.entries), query: { model: model.id, format: "csv" } });
  const strip = h("div.strip", { role: "group", "aria-label": "Images" });
  const csv = button("Download CSV", saveCsv, "plain", { hidden: true });
  const detail = h("div");

  function explain(findEntry) {
    load(detail, async () => {
      const entry = await findEntry();
      const ask = async (runnerUp) => {
        const [prediction] = await classify([entry], { terms: TERMS, graphs: true, preview: true, runner_up: runnerUp });
        if (prediction.error) throw new Error(`${entry.name}: ${prediction.error}`);
        return { ...prediction, trained_on: prediction.trained_on || entry.split === "train" };
      };
      return explanation({ dataset, model, codes }, await ask(false), ask);
    }, "Classifying…");
  }

  function chooseStored(id) {
    remember({ image: id });
    mark(id);
    explain(() => storedEntry(dataset, id));
  }

  function chooseDropped(place) {
    kept.chosen = place;
    remember({ image: null });
    mark(place);
    explain(async () => kept.entries[place]);
  }

  function mark(key) {
    for (const chip of strip.children) chip.ariaPressed = String(chip.dataset.key === String(key));
  }

  function showDropped() {
    const chips = kept.entries.map((entry, place) => chip(place, localPicture(entry), entry.name, () => chooseDropped(place)));
    fill(strip, chips);
    csv.hidden = false;
    labelAll(kept.entries, chips, model, classify, strip);
  }

  function receive(entries) {
    if (entries.length > MAX_FILES) notify(`Only the first ${count(MAX_FILES, "file")} are classified.`, "bad");
    for (const entry of kept.entries) URL.revokeObjectURL(entry.address);
    kept.entries = entries.slice(0, MAX_FILES);
    showDropped();
    chooseDropped(0);
  }

  if (kept.entries.length) {
    showDropped();
  } else {
    const stored = await suggestions(dataset);
    const thumbnail = (image) => picture(picturePath(dataset.name, image.id, { side: 128 }));
    fill(strip, stored.map((image) => chip(image.id, thumbnail(image), image.name, () => chooseStored(image.id))));
  }
  const chosen = parameters.image ?? (kept.entries.length ? null : strip.firstChild?.dataset.key);
  if (chosen) {
    mark(chosen);
    explain(() => storedEntry(dataset, chosen));
  } else if (kept.entries.length) {
    mark(kept.chosen);
    explain(async () => kept.entries[kept.chosen]);
  }
  return [
    heading("Classify", null, csv, versionPicker(models, model)),
    h("div.intake", dropzone("Drop images here. They are not stored.", receive), strip),
    detail,
  ];
}

function chip(key, thumbnail, name, choose) {
  const attributes = { title: name, "data-key": key, "aria-pressed": "false" };
  return button([thumbnail, h("small", name.split("/").pop())], choose, "chip", attributes);
}

/** Browsers cannot show every format that the service reads, so the frame may stay blank. */
function localPicture(entry) {
  entry.address ??= URL.createObjectURL(entry.file);
  const image = h("img", { loading: "lazy", src: entry.address, alt: "", onerror: () => image.remove() });
  return h("span.picture", image);
}

/** Caption each chip with its label, a few at a time, for as long as the chips are on the page. */
async function labelAll(entries, chips, model, classify, strip) {
  for (let start = 0; start < entries.length; start += BATCH) {
    if (start > 0 && !strip.contains(chips[0])) return;
    const batch = entries.slice(start, start + BATCH);
    const fresh = batch.filter((entry) => entry.model !== model.id);
    try {
      const answers = fresh.length ? await classify(fresh, { terms: 0 }) : [];
      fresh.forEach((entry, place) => Object.assign(entry, { model: model.id, answer: answers[place] }));
    } catch (error) {
      return notify(error.message, "bad");
    }
    batch.forEach(({ answer }, place) => chips[start + place].lastChild.replaceWith(...caption(answer)));
    if (fresh.length && !strip.isConnected && start > 0) return;
  }
}

function caption({ error, label, confidence, uncertain }) {
  if (error) return [h("strong.error", "Unreadable")];
  return [h("strong", label), uncertain ? h("small.warning", "Uncertain") : h("small", percent(confidence))];
}

/** Some stored images to try, from categories spread over the dataset, and untrained if possible. */
async function suggestions(dataset) {
  const split = ["test", "val", "train"].find((each) => dataset.splits[each]);
  const labels = Object.keys(dataset.classes);
  const spread = labels.filter((_, place) => place % Math.ceil(labels.length / SUGGESTED) === 0);
  const limit = Math.floor(SUGGESTED / spread.length);
  const pages = await Promise.all(spread.map((label) => get(datasetPath(dataset.name, "images"), { label, split, limit })));
  return pages.flatMap((page) => page.images);
}

async function storedEntry(dataset, id) {
  const [image, response] = await Promise.all([
    get(datasetPath(dataset.name, "images", id)),
    request("GET", picturePath(dataset.name, id, { side: 2048 })),
  ]);
  return { name: image.name, split: image.split, file: await response.blob() };
}
