// Show jobs above whichever page is open: their progress, then what came of them.

import { get, post, upload } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count, percent, sentence } from "../lib/format.js";
import { link, refresh } from "../lib/route.js";
import { button, paged } from "./widgets.js";

const POLL_MS = 400;
const RETRY_MS = 3000;
const TITLES = {
  ingest: "Adding images",
  train: "Training",
  evaluate: "Evaluating",
  import: "Importing a model",
};

const tray = document.getElementById("jobs");
const isActive = (job) => job.status === "queued" || job.status === "running";

/** Pick up the jobs that are under way, and the newest one if it failed. */
export async function resumeJobs() {
  const { jobs } = await get("/jobs");
  const unfinished = jobs.filter(
    (job, place) => isActive(job) || (place === 0 && job.status === "failed"),
  );
  for (const job of unfinished.reverse()) follow(job);
}

/** Show a job until it ends, and resolve to its last state. */
export async function follow(job) {
  const title = `${TITLES[job.kind]} · ${job.dataset}`;
  const { card, update } = progressCard(title, () => post(`/jobs/${job.id}/cancel`));
  while (isActive(job)) {
    update(
      job.status === "queued" ? "waiting for another job" : (job.stage ?? "starting"),
      job.progress,
    );
    await pause(POLL_MS);
    try {
      job = await get(`/jobs/${job.id}`);
    } catch (error) {
      if (error.status === 404) job = { ...job, status: "failed", error: error.message };
      update(error.message, 0);
      await pause(RETRY_MS);
    }
  }
  showOutcome(card, title, job);
  dispatchEvent(new CustomEvent("jobended", { detail: job }));
  return job;
}

/** Send a form with progress. Resolves to the job that it starts, or to null if cancelled. */
export async function uploadForJob(title, path, form) {
  const stop = new AbortController();
  const { card, update } = progressCard(title, () => stop.abort());
  update("uploading", 0);
  try {
    return await upload(path, form, (share) => update("uploading", share), stop.signal);
  } finally {
    card.remove();
  }
}

function progressCard(title, cancel) {
  const stage = h("span.quiet", { role: "status" });
  const meter = h("progress", { "aria-label": title });
  const card = h(
    "article.job",
    h("div", h("strong", title), stage, meter),
    button("Cancel", cancel),
  );
  tray.append(card);
  function update(text, share) {
    if (stage.textContent !== sentence(text)) stage.textContent = sentence(text);
    if (share > 0) meter.value = share;
    else meter.removeAttribute("value");
  }
  return { card, update };
}

function showOutcome(card, title, job) {
  const retry = async () => {
    follow(await post(`/jobs/${job.id}/retry`));
    card.remove();
  };
  const discard = () => post(`/jobs/${job.id}/cancel`).finally(() => card.remove());
  const actions =
    job.status === "failed"
      ? [button("Retry", retry), button("Discard", discard)]
      : button("✕", () => card.remove(), "bare", { "aria-label": "Dismiss" });
  card.classList.add(job.status);
  fill(card, h("div", { role: "status" }, h("strong", title), outcome(job)), actions);
  // Good news goes once the user has moved on; anything to act on stays until it is dismissed.
  if (job.status !== "failed" && !card.querySelector("details")) {
    addEventListener("hashchange", () => card.remove(), { once: true });
  }
}

function outcome({ status, kind, dataset, result, error, id }) {
  if (status === "failed") return h("span", `Failed. ${error}`);
  if (status === "cancelled")
    return h("span", kind === "ingest" ? "Cancelled. Images stored so far stay." : "Cancelled.");
  if (kind === "ingest") return ingested(result);
  const score = `${percent(result.balanced_accuracy)} mean per-class accuracy`;
  if (kind === "evaluate") {
    const report = link(dataset, "models", { model: result.model, evaluation: id });
    return [
      h("span", `${score} on ${count(result.images, "image")}.`),
      h("a", { href: report }, "See the report"),
    ];
  }
  const href = link(dataset, "classify", { model: !result.published && result.id });
  return [
    h("span", `Version ${result.version} has ${score}. ${result.publication_reason}`),
    h("a", { href, onclick: () => location.hash === href && refresh() }, "Try it"),
  ];
}

function ingested({ added, duplicates, unlabelled, skipped, conflicts, merged_labels: merged }) {
  const facts = [
    `Added ${count(added, "image")}`,
    unlabelled && `${unlabelled} without a label`,
    duplicates && count(duplicates, "duplicate"),
  ];
  const mergers = Object.entries(merged).map(([file, label]) => ({
    file,
    reason: `Merged into '${label}'.`,
  }));
  return [
    h("span", `${facts.filter(Boolean).join(", ")}.`),
    remarks(count(skipped.length, "skipped file"), skipped),
    remarks(count(conflicts.length, "conflict"), conflicts),
    remarks(count(mergers.length, "merged label"), mergers),
  ];
}

/** Files with the reason why each was set aside. */
export function remarks(title, items) {
  if (!items.length) return null;
  const list = h("ul.remarks");
  const more = paged(list, items, ({ file, reason }) => h("li", h("code", file), " ", reason), 50);
  return h("details", { open: items.length <= 5 }, h("summary", title), list, more);
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
