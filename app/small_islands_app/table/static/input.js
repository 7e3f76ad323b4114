// The keyboard and the mouse.

import { byId } from "./dom.js";

const turnPage = (way) => () => byId("side").scrollBy(0, way * 0.8 * byId("side").clientHeight);
const PAGING = { pageup: turnPage(-1), pagedown: turnPage(1) };

/** `bindings()` gives the present actions, by names such as "r", "enter" or "shift arrowup". */
export function listenToKeys(bindings) {
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (document.querySelector("dialog[open]")) return;
    const key = event.key.toLowerCase();
    const presses = key === "enter" || key === " ";
    if (presses && event.target.closest("button, a, summary")) return; // its own business
    const name = event.shiftKey && key.startsWith("arrow") ? `shift ${key}` : key;
    const action = { ...PAGING, ...bindings() }[name];
    if (!action) return;
    event.preventDefault();
    document.activeElement.blur();
    action();
  });
}

/** The mouse gives no button the focus, which Enter would press again, and selects no word. */
export function tameMouse() {
  document.addEventListener("mousedown", (event) => {
    const presses = event.target.closest("button, a, summary");
    if (presses) document.activeElement.blur();
    if (presses || (event.detail > 1 && !event.target.closest("code, select, input"))) {
      event.preventDefault();
    }
  });
}

const PAUSE = 400; // milliseconds
const NEAR = 24; // pixels
const REPEATING_KEYS = /^(r|arrow.*|page.*|home|end|tab|[-+=])$/i;

/**
 * A double click, or a key that bounces or is held, counts once: its second half would land on
 * something that nobody has looked at. Only turning, steering and zooming may repeat.
 */
export function dropRepeats() {
  let click = { timeStamp: -PAUSE };
  let key = { timeStamp: -PAUSE };
  const soonAfter = (earlier, event) => event.timeStamp - earlier.timeStamp < PAUSE;

  function onClick(event) {
    if (!event.detail) return; // made by a key
    const { timeStamp, x, y } = event;
    const repeats = event.target.closest("[data-repeats]")?.dataset.repeats;
    const near = Math.hypot(x - click.x, y - click.y) < NEAR;
    const second = event.detail > 1 || (near && soonAfter(click, event));
    if (second && !(repeats && repeats === click.repeats)) drop(event);
    else click = { timeStamp, x, y, repeats };
  }

  function onKey(event) {
    const second = event.repeat || (event.key === key.key && soonAfter(key, event));
    if (second && !REPEATING_KEYS.test(event.key)) drop(event);
    else key = event;
  }

  window.addEventListener("click", onClick, true);
  window.addEventListener("keydown", onKey, true);
}

function drop(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}
