// An image under its heat overlay, its region adjacency graph and the lit graphlet.

import { fill, h, s } from "../lib/dom.js";
import { codeName, signed } from "../lib/format.js";
import { dot, edge, edgeLines, graphlet, pathOf } from "./shapes.js";
import { check, select } from "./widgets.js";

// Carried from one image to the next.
const settings = { heat: true, graph: true, level: 2 };

export function viewer(prediction) {
  const { width, height, preview, file, graphs } = prediction;
  const base = s("g.base");
  const lit = s("g");
  const tags = h("div.tags");
  const canvas = h(
    "div.canvas",
    { "--ratio": width / height },
    h("img", { src: preview, alt: file }),
    s(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", "aria-hidden": "true" },
      base,
      lit,
    ),
    tags,
  );
  let shown = prediction;

  function draw() {
    const graph = shown.graphs[settings.level] ?? shown.graphs[0];
    fill(
      base,
      settings.heat && heat(graph ? regionValues(graph) : termValues(shown)),
      settings.graph && graph && rag(graph),
    );
  }

  function set(name, value) {
    settings[name] = value;
    draw();
  }

  function light(term) {
    const regions = term?.regions ?? [];
    const named = regions.filter((region) => region.centre && region.code !== null);
    const tag = ({ centre: [x, y], code, name }) =>
      h("span", { "--x": x / width, "--y": y / height }, codeName(code, name));
    canvas.classList.toggle("lit", Boolean(term));
    fill(lit, term && graphlet(prediction, regions, term.lines));
    fill(tags, named.map(tag));
  }

  function show(next) {
    shown = next;
    light(null);
    draw();
  }

  const toggle = (text, name) =>
    check(text, { checked: settings[name], onchange: (event) => set(name, event.target.checked) });
  const levels = select(
    graphs.map((graph) => [graph.level, `${graph.regions.length} regions`]),
    settings.level,
    {
      "aria-label": "Level",
      onchange: () => set("level", Number(levels.value)),
    },
  );
  const controls =
    (graphs.length > 0 || termValues(prediction).length > 0) &&
    h(
      "div.row.spread",
      h("div.row", toggle("Heat", "heat"), graphs.length > 0 && [toggle("Graph", "graph"), levels]),
      h("span.legend", "against", h("i"), "for"),
    );
  return { element: h("section.viewer", canvas, controls), show, light };
}

const regionValues = (graph) =>
  graph.regions.map((region, place) => [region, graph.contributions[place] ?? 0]);

/** A method without region graphs has only its terms to colour. */
const termValues = ({ evidence }) =>
  evidence.flatMap((term) =>
    term.regions.map((region) => [region, term.contribution / term.regions.length]),
  );

function heat(values) {
  const largest = Math.max(...values.map(([, value]) => Math.abs(value)), 1e-9);
  const patches = values.map(([region, value]) =>
    s(
      `path.${value < 0 ? "against" : "for"}`,
      { d: pathOf(region), "fill-opacity": Math.abs(value) / largest },
      s(
        "title",
        [region.code !== null && codeName(region.code, region.name), signed(value, 3)]
          .filter(Boolean)
          .join(": "),
      ),
    ),
  );
  return s("g.heat", patches);
}

function rag(graph) {
  return s(
    "g.rag",
    graph.regions.map((region) => s("path.outline", { d: pathOf(region) })),
    edgeLines(graph).map(edge),
    graph.regions.map((region) => dot(region.centre)),
  );
}
