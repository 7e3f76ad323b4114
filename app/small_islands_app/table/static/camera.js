// Pan and zoom for the board: drag, wheel and pinch. Until someone does, it fits the pieces.

const DRAG = 6; // pixels that a pointer may slip and still click
const SMALLEST = 0.12; // pixels to a unit; a tile has 100 units
const LARGEST = 3;
const LARGEST_FIT = 1.3;

export class Camera {
  #element;
  #bounds = { left: 0, top: 0, right: 100, bottom: 100 };
  #chosen = null; // { x, y, scale } once the view was moved by hand
  #pointers = new Map();
  #slipped = 0;

  constructor(element) {
    this.#element = element;
    new ResizeObserver(() => this.#apply()).observe(element);
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.#press(event));
    window.addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of ["pointerup", "pointercancel"]) {
      window.addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    }
    element.addEventListener("click", (event) => this.#dropClickAfterDrag(event), true);
  }

  cover(bounds) {
    this.#bounds = bounds;
    this.#apply();
  }

  fit() {
    this.#chosen = null;
    this.#apply();
  }

  /** Move the board by so many pixels. */
  pan(right, down) {
    const { x, y, scale } = this.#view();
    this.#chosen = { x: x - right / scale, y: y - down / scale, scale };
    this.#apply();
  }

  /** Zoom around a point of the screen; by default, the middle of the board. */
  zoom(factor, point) {
    const { x, y, scale: before } = this.#view();
    const box = this.#element.getBoundingClientRect();
    const right = point ? point.x - box.left - box.width / 2 : 0;
    const down = point ? point.y - box.top - box.height / 2 : 0;
    const scale = Math.min(LARGEST, Math.max(SMALLEST, before * factor));
    const shift = 1 / before - 1 / scale;
    this.#chosen = { x: x + right * shift, y: y + down * shift, scale };
    this.#apply();
  }

  #view() {
    if (this.#chosen) return this.#chosen;
    const { left, top, right, bottom } = this.#bounds;
    const { width, height } = this.#element.getBoundingClientRect();
    const scale = Math.min(LARGEST_FIT, width / (right - left), height / (bottom - top));
    return { x: (left + right) / 2, y: (top + bottom) / 2, scale };
  }

  #apply() {
    const { x, y, scale } = this.#view();
    if (!scale) return; // not laid out yet
    const box = this.#element.getBoundingClientRect();
    const [width, height] = [box.width / scale, box.height / scale];
    this.#element.setAttribute("viewBox", [x - width / 2, y - height / 2, width, height].join(" "));
  }

  #wheel(event) {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    this.zoom(Math.exp(-pixels / (event.ctrlKey ? 100 : 500)), event);
  }

  #press({ pointerId, x, y, button }) {
    if (button !== 0) return;
    this.#pointers.set(pointerId, { x, y });
    this.#slipped = 0;
  }

  #drag({ pointerId, x, y }) {
    const last = this.#pointers.get(pointerId);
    if (!last) return;
    this.#pointers.set(pointerId, { x, y });
    this.#slipped += Math.hypot(x - last.x, y - last.y);
    if (this.#slipped < DRAG) return;
    const other = [...this.#pointers].find(([id]) => id !== pointerId)?.[1];
    if (!other) return this.pan(x - last.x, y - last.y);
    const gap = (point) => Math.max(1, Math.hypot(point.x - other.x, point.y - other.y));
    this.zoom(gap({ x, y }) / gap(last), other);
  }

  #dropClickAfterDrag(event) {
    if (this.#slipped >= DRAG) event.stopPropagation();
  }
}
