// Draw regions and graphs over a picture.

import { datasetPath, get } from "../lib/api.js";
import { h, s } from "../lib/dom.js";
import { fetchPicture, picturePath, whenVisible } from "../lib/pictures.js";

const ring = (points) => `M${points.join("L")}Z`;

export const pathOf = (region) => [region.outline, ...region.holes].map(ring).join("");

export const edge = ([[x1, y1], [x2, y2]]) => s("line.edge", { x1, y1, x2, y2 });

/** A line without length, so that its size on the screen does not depend on the picture's. */
export const dot = (point) => [
  s("path.dot.rim", { d: `M${point}h0` }),
  s("path.dot", { d: `M${point}h0` }),
];

/** Shade everything but `regions`, and draw the graph that links them. */
export function graphlet({ width, height }, regions, lines) {
  const outlines = regions.map(pathOf);
  const centres = lines.length ? [...new Set(lines.flat().map(String))] : [];
  return s(
    "g.graphlet",
    outlines.length > 0 && s("path.shade", { d: `M0,0H${width}V${height}H0Z${outlines.join("")}` }),
    outlines.map((d) => s("path.outline", { d })),
    lines.map(edge),
    centres.map(dot),
  );
}

/** A training image with an `example` marked. `edges` are pairs of positions in its regions. */
export function examplePicture(dataset, example, edges) {
  const frame = h("span.picture");
  return whenVisible(frame, async () => {
    if (!example.image) throw new Error("The image is not in this installation.");
    const [href, found] = await Promise.all([
      fetchPicture(picturePath(dataset, example.image, { side: 320 })),
      example.regions.length
        ? get(datasetPath(dataset, "images", example.image, "regions"), { number: example.regions })
        : get(datasetPath(dataset, "images", example.image)),
    ]);
    const { width, height, graphs = [] } = found;
    const regions = graphs.flatMap((graph) => graph.regions);
    const lines = [
      ...edgeLines({
        regions,
        edges: edges.map((pair) => pair.map((position) => example.regions[position])),
      }),
      ...example.lines.map((line) => line.map(([x, y]) => [x * width, y * height])),
    ];
    const image = s("image", { href, width, height, preserveAspectRatio: "none" });
    frame.append(
      s("svg", { viewBox: `0 0 ${width} ${height}` }, image, graphlet(found, regions, lines)),
    );
  });
}

/** A region adjacency graph's edges, as lines between the regions' centres. */
export function edgeLines(graph) {
  const centres = new Map(graph.regions.map((region) => [region.number, region.centre]));
  return graph.edges.map((pair) => pair.map((number) => centres.get(number)));
}
