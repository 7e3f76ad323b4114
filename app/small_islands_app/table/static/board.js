// The board: pieces, coordinates, and whatever is laid over them.

import { drawing } from "./art.js";
import { Camera } from "./camera.js";
import { byId, fill, html, svg } from "./dom.js";
import { coordinates } from "./moves.js";

const TILE = 100;
const SQUARE = "M4 4H96V96H4Z";

const at = (x, y) => `translate(${x * TILE} ${-y * TILE})`;
const range = (low, high) => Array.from({ length: high - low + 1 }, (_, n) => low + n);

export class Board {
  #pieces = svg("g");
  #overlay = svg("g");
  #frame = null;
  #outlines = new Map(); // by the region's name

  constructor() {
    this.camera = new Camera(fill(byId("board"), this.#pieces, this.#overlay));
    const button = (text, title, onclick) => html("button", { title, onclick }, text);
    fill(
      byId("zoom"),
      button("+", "Zoom in (+)", () => this.camera.zoom(1.3)),
      button("−", "Zoom out (-)", () => this.camera.zoom(1 / 1.3)),
      button("Fit", "Show the whole board (0)", () => this.camera.fit()),
    );
  }

  /** Draw a frame. The view leaves room for the pieces of `extent`, and a cell all around. */
  show(frame, extent = frame) {
    if (frame === this.#frame) return;
    this.#frame = frame;
    fill(byId("island"));
    const regions = frame.islands.flatMap((island) => island.regions);
    this.#outlines = new Map(regions.map(({ name, outline }) => [name, outline]));
    const [xs, ys] = ["x", "y"].map((axis) => {
      const values = extent.pieces.map((piece) => piece[axis]);
      return range(Math.min(...values) - 1, Math.max(...values) + 1);
    });
    const [left, top] = [xs[0] * TILE - 40, -ys.at(-1) * TILE - 40];
    fill(
      this.#pieces,
      xs.map((x) => svg("text", { class: "axis", x: (x + 0.5) * TILE, y: top + 28 }, String(x))),
      ys.map((y) => svg("text", { class: "axis", x: left + 22, y: 56 - y * TILE }, String(y))),
      xs.map((x) => ys.map((y) => svg("path", { class: "grid", d: SQUARE, transform: at(x, y) }))),
      frame.pieces.map(({ x, y, art }) => drawing(art, { transform: at(x, y) })),
      frame.islands.map((island) => this.#island(island)),
      svg("rect", { class: "newest", width: TILE, height: TILE, transform: at(...frame.newest) }),
    );
    const [right, bottom] = [(xs.at(-1) + 1) * TILE + 10, (1 - ys[0]) * TILE + 10];
    this.camera.cover({ left, top, right, bottom });
  }

  overlay(...elements) {
    fill(this.#overlay, elements);
  }

  /** The outline of a cell ("2,-1") or a region ("2,-1a"). */
  shape(name, attributes = {}) {
    const d = this.#outlines.get(name) ?? SQUARE;
    return svg("path", { d, transform: at(...coordinates(name)), ...attributes });
  }

  /** A drawing that is laid on a cell. */
  piece(name, markup, kind) {
    return drawing(markup, { class: kind, transform: at(...coordinates(name)) });
  }

  caption(name, text, kind) {
    const transform = at(...coordinates(name));
    return svg("text", { class: `caption ${kind}`, x: 50, y: 60, transform }, text);
  }

  #island({ name, words, regions, pays }) {
    const worth = pays === null ? "" : `. It meets the mission, and a house would pay ${pays}`;
    const story = `Island ${name}: ${words}${worth}.`;
    const tell = (text) => () => fill(byId("island"), text);
    const events = { onpointerenter: tell(story), onpointerleave: tell(""), onclick: tell(story) };
    const shapes = regions.map((region) => this.shape(region.name));
    return svg("g", { class: "island", ...events }, shapes);
  }
}

/** Keys that both pages give to the board. */
export function cameraKeys(camera) {
  return {
    "+": () => camera.zoom(1.3),
    "=": () => camera.zoom(1.3),
    "-": () => camera.zoom(1 / 1.3),
    0: () => camera.fit(),
    "shift arrowleft": () => camera.pan(60, 0),
    "shift arrowright": () => camera.pan(-60, 0),
    "shift arrowup": () => camera.pan(0, 60),
    "shift arrowdown": () => camera.pan(0, -60),
  };
}
