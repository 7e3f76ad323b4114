// Pan and zoom for the board: drag, wheel and pinch.
//
// Until someone does, it fits the pieces. Where that would make cells too small for a finger, it
// shows a part of the board, and follows the play.

const DRAG = 6; // pixels that a pointer may slip and still click
const SMALLEST = 0.12; // pixels to a unit; a tile has 100 units
const SMALLEST_UNASKED = 0.42;
const LARGEST = 3;
const LARGEST_FIT = 1.3;
const ROOM = 130; // units that stay in view around a place that is brought there

/** The value nearest to `value` from `low` to `high`; their middle if they cross. */
const between = (value, low, high) =>
  low > high ? (low + high) / 2 : Math.min(high, Math.max(low, value));

export class Camera {
  #element;
  #onMove;
  #bounds = { left: 0, top: 0, right: 100, bottom: 100 };
  #centre = { x: 50, y: 50 };
  #scale = null; // once the view was moved by hand
  #smallestFit = SMALLEST_UNASKED;
  #revealed = null;
  #pointers = new Map();
  #slipped = 0;

  /** `onMove` is told the edges of every new view, in units, and its scale. */
  constructor(element, onMove) {
    [this.#element, this.#onMove] = [element, onMove];
    new ResizeObserver(() => this.#apply()).observe(element);
    element.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    element.addEventListener("pointerdown", (event) => this.#press(event));
    window.addEventListener("pointermove", (event) => this.#drag(event));
    for (const end of ["pointerup", "pointercancel"]) {
      window.addEventListener(end, (event) => this.#pointers.delete(event.pointerId));
    }
    element.addEventListener("click", (event) => this.#dropClickAfterDrag(event), true);
  }

  /** The board has these edges now, and the play is at the rectangle `action`. */
  cover(bounds, action) {
    this.#bounds = bounds;
    if (this.#scale === null) this.#bringIntoView(action);
    this.#apply();
  }

  /** Pan as little as shows a rectangle, if there is one and it is not the last one again. */
  reveal(place) {
    if (place && JSON.stringify(place) !== this.#revealed) this.#bringIntoView(place);
    this.#revealed = JSON.stringify(place);
    this.#apply();
  }

  /** Show the whole board from now on, however small. */
  fit() {
    [this.#scale, this.#smallestFit] = [null, SMALLEST];
    this.#apply();
  }

  reset() {
    [this.#scale, this.#smallestFit] = [null, SMALLEST_UNASKED];
  }

  /** Move the board by so many pixels. */
  pan(right, down) {
    const { x, y, scale } = this.#view();
    [this.#centre, this.#scale] = [{ x: x - right / scale, y: y - down / scale }, scale];
    this.#apply();
  }

  /** Zoom around a point of the screen; by default, the middle of the board. */
  zoom(factor, point) {
    const { x, y, scale: before } = this.#view();
    const box = this.#element.getBoundingClientRect();
    const right = point ? point.x - box.left - box.width / 2 : 0;
    const down = point ? point.y - box.top - box.height / 2 : 0;
    const scale = between(before * factor, SMALLEST, LARGEST);
    const shift = 1 / before - 1 / scale;
    [this.#centre, this.#scale] = [{ x: x + right * shift, y: y + down * shift }, scale];
    this.#apply();
  }

  #bringIntoView({ left, top, right, bottom }) {
    const { x, y, across, down } = this.#view();
    this.#centre = {
      x: between(x, right + ROOM - across, left - ROOM + across),
      y: between(y, bottom + ROOM - down, top - ROOM + down),
    };
  }

  /** The centre, the scale, and how far the view reaches `across` and `down` from the centre. */
  #view() {
    const { left, top, right, bottom } = this.#bounds;
    const { width, height } = this.#element.getBoundingClientRect();
    const whole = Math.min(width / (right - left), height / (bottom - top));
    const scale = this.#scale ?? between(whole, this.#smallestFit, LARGEST_FIT);
    const [across, down] = [width / scale / 2, height / scale / 2];
    if (this.#scale !== null) return { ...this.#centre, scale, across, down };
    const x = between(this.#centre.x, left + across, right - across);
    const y = between(this.#centre.y, top + down, bottom - down);
    return { x, y, scale, across, down };
  }

  #apply() {
    const { x, y, scale, across, down } = this.#view();
    const [left, top] = [x - across, y - down];
    this.#element.setAttribute("viewBox", [left, top, 2 * across, 2 * down].join(" "));
    this.#onMove({ left, top, right: x + across, bottom: y + down, scale });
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
