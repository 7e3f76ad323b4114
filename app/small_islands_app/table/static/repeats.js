// A double click, or a key that bounces or is held, counts once.
//
// What lies under the pointer changes with every move, so the second half of a double click would
// land on something that nobody has looked at. Only turning, steering and zooming may repeat.

const PAUSE = 400; // milliseconds
const NEAR = 24; // pixels
const REPEATING_KEYS = /^(r|arrow.*|page.*|home|end|tab|[-+=])$/i;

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
