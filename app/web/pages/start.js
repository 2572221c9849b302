// The datasets, and the ways to make a new one.

import { datasetPath, formOf, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { go, link } from "../lib/route.js";
import { chooser, dropzone } from "../parts/dropzone.js";
import { follow, uploadForJob } from "../parts/jobs.js";
import { train } from "../parts/training.js";
import { attempt, badge, button, check, field, notify, select } from "../parts/widgets.js";

const DESCRIPTORS = [
  ["dinov2", "DINOv2 (most accurate)"],
  ["classic", "Classic (needs no download)"],
];
const STEPS = [
  ["Regions", "Each image is cut into regions, and those that touch are linked in a graph."],
  [
    "Topologies",
    "Small arrangements of regions that recur within a category are mined from the graphs.",
  ],
  ["Reasons", "Every label comes with the regions and arrangements that add up to its score."],
];

export function startPage(datasets) {
  const taken = new Set(datasets.map((dataset) => dataset.name));
  return [
    h(
      "div.hero",
      h("h1", "Sort scenes, and see why"),
      h("p", "Topolens learns categories from your labelled images and shows its reasons."),
    ),
    datasets.length > 0 &&
      h("section.stack", h("h2", "Datasets"), h("div.datasets", datasets.map(datasetCard))),
    h("div.start", ownImages(taken), sample(taken)),
  ];
}

function datasetCard({ name, images, classes, published }) {
  return h(
    "a.card.dataset",
    { href: link(name, published ? "classify" : "images") },
    h("h3", name),
    h(
      "span.quiet",
      `${count(images, "image")} · ${count(Object.keys(classes).length, "category", "categories")}`,
    ),
    published ? badge("Model published", "good") : badge("No model yet"),
  );
}

function sample(taken) {
  async function start() {
    const name = freeName("sample", taken);
    notify("Drawing the sample's maps…");
    begin(await post(datasetPath(name, "sample")), true);
  }
  return h(
    "section.card.stack",
    h("h2", "Try the sample"),
    h(
      "p.quiet",
      "Generated maps that all hold the same five parts. Only what the village touches tells them apart.",
    ),
    h(
      "ol.steps",
      STEPS.map(([title, text]) => h("li", h("strong", title), h("span.quiet", text))),
    ),
    button("Load the sample and train", start, "primary"),
  );
}

function ownImages(taken) {
  const name = h("input", { placeholder: "Named after the folder", maxlength: 64 });
  const descriptor = select(DESCRIPTORS);
  const thenTrain = check("Train as soon as they are in", { checked: true });
  const nameFor = (entries) => name.value.trim() || freeName(commonName(entries), taken);

  async function addImages(entries) {
    const dataset = nameFor(entries);
    const form = formOf(entries);
    form.set("descriptor", descriptor.value);
    const job = await uploadForJob(
      `Adding images · ${dataset}`,
      datasetPath(dataset, "images"),
      form,
    );
    if (job) begin(job, thenTrain.control.checked);
  }

  async function addModel(entries) {
    const dataset = nameFor(entries);
    const job = await uploadForJob(
      "Importing a model",
      datasetPath(dataset, "models"),
      formOf(entries, "file"),
    );
    if (job) begin(job, false, "models");
  }

  return h(
    "section.card.stack",
    h("h2", "Use your own images"),
    h(
      "p.quiet",
      "One folder per category, with ten or more images in each. Folders named train and test may hold them.",
    ),
    h("div.fields", field("Dataset name", name), field("Region descriptor", descriptor)),
    dropzone("Drop a folder or a zip here", addImages),
    h(
      "div.row.spread",
      thenTrain,
      chooser("Import a model instead", addModel, { accept: ".topolens" }),
    ),
  );
}

async function begin(job, thenTrain, page = "images") {
  go(link(job.dataset, page));
  const { status } = await follow(job);
  if (thenTrain && status === "succeeded") attempt(() => train(job.dataset));
}

/** The name of the one folder or archive that holds all the files, made fit for a dataset. */
function commonName(entries) {
  const tops = new Set(entries.map(({ name }) => name.split("/")[0]));
  const top = tops.size === 1 ? [...tops][0].split(".")[0] : "";
  return top.match(/\w+/g)?.join("-").slice(0, 56) ?? "images";
}

function freeName(wish, taken) {
  let name = wish;
  for (let copy = 2; taken.has(name); copy += 1) name = `${wish}-${copy}`;
  return name;
}
