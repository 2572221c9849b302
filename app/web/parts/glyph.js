// A topology as a small graph whose vertices are crops of their codes.

import { h, s } from "../lib/dom.js";
import { codeName } from "../lib/format.js";
import { picture, picturePath } from "../lib/pictures.js";
import { button } from "./widgets.js";

// In hundredths of the drawing's width and height.
const PLACES = [
  [[50, 45]],
  [
    [24, 45],
    [76, 45],
  ],
  [
    [18, 65],
    [50, 25],
    [82, 65],
  ],
];

/** The `rank`th most typical region of a code. */
export function crop(dataset, code, rank = 0) {
  const example = code?.examples[rank % code.examples.length];
  if (!example?.image) return h("span.picture.missing");
  return picture(picturePath(dataset, example.image, { side: 128, region: example.regions[0] }));
}

export function glyph(dataset, topology, codes, onCode) {
  const places = layOut(topology);
  const lines = topology.edges.map((pair) => {
    const [[x1, y1], [x2, y2]] = pair.map((position) => places[position]);
    return s("line", { x1, y1, x2, y2 });
  });
  const vertices = topology.vertices.map((number, position) => {
    const code = codes[number];
    const [x, y] = places[position];
    const repeats = topology.vertices.slice(0, position).filter((other) => other === number).length;
    const content = [
      crop(dataset, code, repeats),
      h("span.name", { "data-code": number }, codeName(number, code.name)),
    ];
    return button(content, () => onCode(code), "vertex", {
      "--x": `${x}%`,
      "--y": `${y}%`,
      title: "Name this code",
    });
  });
  const drawing = s(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
    lines,
  );
  return h("div.glyph", { "data-size": vertices.length }, drawing, vertices);
}

function layOut({ vertices, edges }) {
  const size = vertices.length;
  if (size === 3) {
    // The middle of a chain goes on top.
    const middle = [0, 1, 2].find(
      (position) => edges.filter((pair) => pair.includes(position)).length === 2,
    );
    return [0, 1, 2].map((position) => PLACES[2][(position - middle + 4) % 3]);
  }
  const turn = (position) => (2 * Math.PI * (position + 0.5)) / size;
  return (
    PLACES[size - 1] ??
    vertices.map((_, n) => [50 + 36 * Math.sin(turn(n)), 46 - 32 * Math.cos(turn(n))])
  );
}
