// Show the page that the address names.

import { get, datasetPath, signIn } from "./lib/api.js";
import { fill, h } from "./lib/dom.js";
import { forgetPictures } from "./lib/pictures.js";
import { current, go, link } from "./lib/route.js";
import { resumeJobs } from "./parts/jobs.js";
import { empty, failure, loading, select } from "./parts/widgets.js";
import { classifyPage } from "./pages/classify.js";
import { codesPage } from "./pages/codes.js";
import { cypherPage } from "./pages/cypher.js";
import { imagesPage } from "./pages/images.js";
import { modelsPage } from "./pages/models.js";
import { startPage } from "./pages/start.js";
import { topologiesPage } from "./pages/topologies.js";

// A `live` page is drawn again when a job ends. The others hold work that this would disturb.
const PAGES = new Map([
  ["images", { title: "Images", draw: imagesPage, live: true }],
  ["classify", { title: "Classify", draw: classifyPage }],
  ["topologies", { title: "Topologies", draw: topologiesPage }],
  ["codes", { title: "Codes", draw: codesPage }],
  ["models", { title: "Models", draw: modelsPage, live: true }],
  ["cypher", { title: "Cypher", draw: cypherPage }],
]);

const main = document.getElementById("page");
let turn = 0;
let starting = null;

/** Once per tab, unless it fails. */
function start() {
  starting ??= signIn().then(resumeJobs);
  starting.catch(() => (starting = null));
  return starting;
}

async function show() {
  const mine = ++turn;
  const route = current();
  main.setAttribute("aria-busy", "true");
  let content;
  try {
    await start();
    const { datasets } = await get("/datasets");
    if (mine !== turn) return;
    drawHeader(route, datasets);
    content = await drawPage(route, datasets);
  } catch (error) {
    content = failure(error, show);
  }
  if (mine !== turn) return;
  fill(main, content);
  main.removeAttribute("aria-busy");
  revealCategory();
}

/** Scroll the list of categories, and not the page, to the chosen one. */
function revealCategory() {
  const chosen = main.querySelector(".side [aria-current]");
  if (!chosen) return;
  const list = chosen.parentElement;
  list.scrollTo(chosen.offsetLeft - list.clientWidth / 3, chosen.offsetTop - list.clientHeight / 2);
}

async function drawPage(route, datasets) {
  if (!route.dataset) return startPage(datasets);
  const dataset = datasets.find((each) => each.name === route.dataset);
  const page = PAGES.get(route.page);
  if (!dataset || !page) {
    const what = dataset ? `page '${route.page}'` : `dataset '${route.dataset}'`;
    return empty(
      "Not found",
      `There is no ${what}.`,
      h("a.button", { href: "#/" }, "All datasets"),
    );
  }
  const { models } = await get(datasetPath(dataset.name, "models"));
  return page.draw({ dataset, models, parameters: route.parameters });
}

function drawHeader(route, datasets) {
  const names = datasets.map((each) => each.name);
  const inside = names.includes(route.dataset);
  document.title = [PAGES.get(route.page)?.title, route.dataset, "Topolens"]
    .filter(Boolean)
    .join(" · ");
  const switcher = select(names, route.dataset, {
    "aria-label": "Dataset",
    onchange: () => go(link(switcher.value, route.page)),
  });
  const tabs = [...PAGES].map(([name, { title }]) =>
    h(
      "a",
      { href: link(route.dataset, name), "aria-current": name === route.page && "page" },
      title,
    ),
  );
  fill(document.getElementById("switcher"), inside && switcher);
  fill(document.getElementById("tabs"), inside && tabs);
  document.querySelector("#tabs [aria-current]")?.scrollIntoView({ block: "nearest" });
}

function navigate() {
  for (const dialog of document.querySelectorAll("dialog:not(.key)")) dialog.close();
  fill(main, loading());
  forgetPictures();
  scrollTo(0, 0);
  return show();
}

addEventListener("hashchange", () => {
  main.focus({ preventScroll: true });
  navigate();
});
addEventListener("refresh", show);
addEventListener("jobended", ({ detail: job }) => {
  const route = current();
  const waiting = PAGES.get(route.page)?.live || main.querySelector(":scope > .empty");
  if (route.dataset === job.dataset && waiting) show();
});
// A file that misses the drop zone must not replace the page.
for (const name of ["dragover", "drop"]) {
  addEventListener(
    name,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
document.getElementById("skip").addEventListener("click", () => main.focus());
navigate();
