// The terms that add up to a score. Pointing at one lights it, and a click keeps it lit.

import { fill, h } from "../lib/dom.js";
import { codeName, count, sentence, signed } from "../lib/format.js";
import { crop } from "./glyph.js";
import { button } from "./widgets.js";

const STRONGEST = 7;
const LEAST_TOPOLOGIES = 3;

export function termTitle({ note, kind, regions }) {
  const names = regions
    .filter((region) => region.code !== null)
    .map((region) => codeName(region.code, region.name));
  return note ?? (names.join(" + ") || sentence(kind.replace("-", " ")));
}

/** `point` gets the term to light, or null. */
export function scoreSheet({ dataset, codes }, { evidence, score, label, versus, preview }, point) {
  const largest = Math.max(...evidence.map((term) => Math.abs(term.contribution)), 1e-9);
  const digits = largest < 0.1 ? 4 : largest < 10 ? 3 : 1;
  const element = h("div.terms", { onkeydown: (event) => event.key === "Escape" && pin(null) });
  const bead = (region) => crop(dataset.name, codes[region.code]);
  const whole = () => h("span.picture.whole", h("img", { src: preview, alt: "" }));
  const rows = new Map(evidence.map((term) => [term, row(term)]));
  let pinned = null;

  function pin(term) {
    pinned = term;
    for (const [each, control] of rows) control.ariaPressed = String(each === pinned);
    point(pinned);
  }

  function row(term) {
    const coded = term.regions.filter((region) => region.code !== null);
    const side = term.contribution < 0 ? "against" : "for";
    const content = [
      h(
        "span.what",
        codes.length > 0 &&
          h("span.beads", term.kind === "whole-image" ? whole() : coded.map(bead)),
        h(
          "span",
          termTitle(term),
          coded.length > 0 && h("small", term.topology ? "topology" : "region"),
        ),
      ),
      h(`span.pull.${side}`, { "--share": Math.abs(term.contribution) / largest }),
      h("span.amount", signed(term.contribution, digits)),
    ];
    return button(content, () => pin(pinned === term ? null : term), "term", {
      "aria-pressed": "false",
      "data-kind": term.kind,
      onpointerenter: () => point(term),
      onfocus: () => point(term),
      onpointerleave: () => point(pinned),
      onblur: () => point(pinned),
    });
  }

  function list(terms) {
    const rest = terms.reduce((left, term) => left - term.contribution, score);
    const sum = (kind, text, value) =>
      h(`div.sum.${kind}`, h("span", text), h("span.amount", signed(value, digits)));
    const hidden = evidence.length - terms.length;
    const showAll = () => {
      list(evidence);
      rows.get(evidence.find((term) => !terms.includes(term))).focus();
    };
    fill(
      element,
      h(
        "div.listed",
        terms.map((term) => rows.get(term)),
      ),
      sum(
        "rest",
        [
          "Everything else",
          hidden > 0 && button(`Show ${count(hidden, "more term")}`, showAll, "link"),
        ],
        rest,
      ),
      sum("total", versus ? `Lead of ${label} over ${versus}` : `Score for ${label}`, score),
    );
  }

  list(shortlist(evidence));
  return element;
}

/** The largest terms either way, and the largest topologies even where appearance outweighs them. */
function shortlist(evidence) {
  const ranked = evidence.toSorted((a, b) => Math.abs(b.contribution) - Math.abs(a.contribution));
  const topologies = ranked.filter((term) => term.kind === "topology").slice(0, LEAST_TOPOLOGIES);
  const chosen = [...new Set([...topologies, ...ranked])].slice(0, STRONGEST);
  return evidence.filter((term) => chosen.includes(term));
}
