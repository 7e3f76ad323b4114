// The keyboard.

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
  // A button that the mouse pressed gives up the focus, so that Enter does not press it again.
  document.addEventListener("click", (event) => {
    if (event.detail) event.target.closest("button, summary")?.blur();
  });
}
