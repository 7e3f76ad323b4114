// The board: pieces, coordinates, tips on islands, and whatever is laid over them.

import { Camera } from "./camera.js";
import { art, byId, drawing, fill, html, svg } from "./dom.js";
import { coordinates } from "./moves.js";

const TILE = 100;
const NOTE = 80; // pixels at the bottom that a note may cover
const SQUARE = "M4 4H96V96H4Z";

const at = (x, y) => `translate(${x * TILE} ${-y * TILE})`;
const range = (low, high) => Array.from({ length: high - low + 1 }, (_, n) => low + n);
const square = ([x, y]) => ({
  left: x * TILE,
  right: (x + 1) * TILE,
  top: -y * TILE,
  bottom: (1 - y) * TILE,
});

export class Board {
  #grid = svg("g");
  #pieces = svg("g");
  #islands = svg("g");
  #overlay = svg("g");
  #axes = svg("g", { class: "axes" });
  #frame = null;
  #laid = new Map(); // each piece's element, by its cell and its art
  #span = [[], []]; // the columns and the rows: of the pieces, and of the cells that are open
  #outlines = new Map(); // by the region's name
  #lit = []; // the names of the places that can be picked
  #focus = null; // the name of the place that the note must not hide
  #note = ""; // shown while no island is pointed at

  constructor() {
    const layers = [this.#grid, this.#pieces, this.#islands, this.#overlay, this.#axes];
    const element = fill(byId("board"), layers);
    this.camera = new Camera(element, (view) => this.#moved(view));
    for (const name of ["pointermove", "pointerdown"]) {
      element.addEventListener(name, (event) => this.#point(event));
    }
    element.addEventListener("pointerleave", ({ pointerType }) => {
      if (pointerType !== "touch") this.#tell(this.#note);
    });
    const button = (text, title, onclick) =>
      html("button", { title, onclick, "data-repeats": text }, text);
    fill(
      byId("zoom"),
      button("+", "Zoom in (+)", () => this.camera.zoom(1.3)),
      button("−", "Zoom out (-)", () => this.camera.zoom(1 / 1.3)),
      button("Fit", "Show the whole board (0)", () => this.camera.fit()),
    );
  }

  /** Houses that the frame `before` did not have are ringed, and brought into view. */
  show(frame, before = this.#frame) {
    if (frame === this.#frame) return;
    this.#frame = frame;
    this.#tell("");
    const regions = frame.islands.flatMap((island) => island.regions);
    this.#outlines = new Map(regions.map(({ name, outline }) => [name, outline]));
    const [pieces, around] = [[...frame.openCells, ...frame.pieces], art.rules.cells ? 0 : 1];
    const [xs, ys] = (this.#span = ["x", "y"].map((axis) => {
      const values = pieces.map((piece) => piece[axis]);
      return range(Math.min(...values) - around, Math.max(...values) + around);
    }));
    const island = ({ name, regions: parts }) =>
      svg(
        "g",
        { class: "island", "data-island": name },
        parts.map((part) => this.shape(part.name)),
      );
    const empty = (x, y) => svg("path", { class: "grid", d: SQUARE, transform: at(x, y) });
    fill(this.#grid, around > 0 && xs.map((x) => ys.map((y) => empty(x, y))));
    this.#lay(pieces);
    const built = newHouses(frame, before);
    const ring = ({ cell, at: [cx, cy] }) =>
      svg("circle", { class: "built", cx, cy, r: 24, transform: at(...cell) });
    const newest = frame.newest && { class: "newest", width: TILE, height: TILE };
    fill(
      this.#islands,
      frame.islands.map(island),
      newest && svg("rect", { ...newest, transform: at(...frame.newest) }),
      built.map(ring),
    );
    const [first, last] = [square([xs[0], ys.at(-1)]), square([xs.at(-1), ys[0]])];
    // With room for the numbers and for the zoom buttons.
    const bounds = { ...last, left: first.left - 40, top: first.top - 40, right: last.right + 120 };
    this.camera.cover(bounds, square(frame.newest ?? [pieces[0].x, pieces[0].y]));
    this.camera.reveal(built.length > 0 && square(built.at(-1).cell));
  }

  /** For another game. */
  clear() {
    this.#frame = null;
    this.camera.reset();
  }

  /** Lay elements over the board. `focus` names a place to keep clear, and to `follow`. */
  overlay(elements, { lit = [], focus, follow = true, note = "" } = {}) {
    fill(this.#overlay, elements);
    [this.#lit, this.#focus] = [lit, focus];
    if (note || this.#note) this.#tell(note);
    this.#note = note;
    this.camera.reveal(follow && focus && square(coordinates(focus)));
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

  caption(name, text) {
    const transform = at(...coordinates(name));
    return svg("text", { class: "caption", x: 50, y: 60, transform }, text);
  }

  /** Only what has changed is drawn anew: a full board has thousands of shapes. */
  #lay(pieces) {
    const before = this.#laid;
    this.#laid = new Map();
    for (const { x, y, art: markup } of pieces) {
      const key = `${x},${y} ${markup}`;
      const add = () => this.#pieces.appendChild(drawing(markup, { transform: at(x, y) }));
      this.#laid.set(key, before.get(key) ?? add());
      before.delete(key);
    }
    before.forEach((element) => element.remove());
  }

  /** An island has its tip whatever lies on top of it. */
  #point({ x, y }) {
    const shape = document.elementsFromPoint(x, y).find((found) => found.closest(".island"));
    const name = shape?.parentNode.dataset.island;
    const island = this.#frame?.islands.find((other) => other.name === name);
    this.#tell(island ? islandStory(island) : this.#note);
  }

  #tell(text) {
    fill(byId("island"), text || null);
  }

  /** The numbers stay at the edge of the view, and a note counts the lit places beyond it. */
  #moved({ left, top, right, bottom, scale }) {
    [this.#axes, this.#overlay].forEach(({ style }) =>
      style.setProperty("--pixel", `${1 / scale}px`),
    );
    const step = Math.ceil(26 / (scale * TILE));
    const [xs, ys] = this.#span.map((values) => values.filter((value) => value % step === 0));
    const edge = square([this.#span[0][0], this.#span[1].at(-1)]);
    const x = Math.max(left + 12 / scale, edge.left - 12 / scale);
    const y = Math.max(top + 10 / scale, edge.top - 8 / scale);
    fill(
      this.#axes,
      svg("rect", { x: left, y: top, width: right - left, height: 19 / scale }),
      svg("rect", { x: left, y: top + 19 / scale, width: 22 / scale, height: bottom - top }),
      xs.map((column) => svg("text", { x: (column + 0.5) * TILE, y }, String(column))),
      ys.map((row) => svg("text", { x, y: (0.5 - row) * TILE }, String(row))),
    );
    const beyond = this.#lit
      .map((name) => square(coordinates(name)))
      .filter((cell) => {
        const [across, down] = [cell.left + TILE / 2, cell.top + TILE / 2];
        return across < left || across > right || down < top || down > bottom;
      });
    const low = this.#focus && (bottom - square(coordinates(this.#focus)).bottom) * scale < NOTE;
    byId("island").classList.toggle("high", Boolean(low));
    fill(byId("beyond"), beyond.length > 0 && `${beyond.length} more lit: drag, or press Fit`);
  }
}

export function newHouses(frame, before) {
  const [now, then] = [frame, before ?? frame].map(({ houses }) => houses);
  const isOld = (house) => (old) => `${old.cell} ${old.at}` === `${house.cell} ${house.at}`;
  const more = ({ seat }) => before.players[seat].housesLeft > frame.players[seat].housesLeft;
  return now.filter((house) => !then.some(isOld(house)) && more(house));
}

export const islandStory = ({ name, words, tip }) =>
  `Island ${name}: ${words}.${tip ? ` ${tip}.` : ""}`;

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
