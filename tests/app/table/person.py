"""Someone who looks at the pages, and plays at the table with the mouse alone."""

import math
import time

DESKTOP = {"width": 1280, "height": 800}
UPRIGHT, SIDEWAYS = {"width": 390, "height": 844}, {"width": 844, "height": 390}

# A point of the element that a click would reach, if there is one.
POINT_OF = """(selector) => {
  const found = document.querySelector(selector);
  if (found instanceof HTMLElement) found.scrollIntoView({ block: "nearest" });
  const { x, y, width, height } = found.getBoundingClientRect();
  const steps = [0.5, 0.3, 0.7, 0.15, 0.85];
  const points = steps.flatMap((a) => steps.map((b) => [x + a * width, y + b * height]));
  return points.find((point) => found.contains(document.elementFromPoint(...point)));
}"""
IS_IN_VIEW = """([selector, within]) => {
  const outer = document.querySelector(within).getBoundingClientRect();
  const boxes = [...document.querySelectorAll(selector)].map((e) => e.getBoundingClientRect());
  const inside = ({ left, top, right, bottom, height }) => height > 0 && left >= outer.left &&
    top >= outer.top && right <= outer.right && bottom <= outer.bottom;
  return boxes.length > 0 && boxes.every(inside);
}"""
# In pixels of the screen. A seat's number on its house or sail is part of that drawing.
SMALLEST_TEXT = """() => {
  const isText = (node) => node.nodeType === Node.TEXT_NODE && node.data.trim();
  const shown = (e) => e.getBoundingClientRect().height && [...e.childNodes].some(isText);
  const isNumeral = (e) => e.hasAttribute("font-size") && !e.closest(".formula");
  const size = (e) => parseFloat(getComputedStyle(e).fontSize) * (e.getScreenCTM?.().a ?? 1);
  const texts = [...document.querySelectorAll("body *")].filter((e) => shown(e) && !isNumeral(e));
  return Math.min(...texts.map(size));
}"""


def is_in_view(page, selector, within="body"):
    return page.evaluate(IS_IN_VIEW, [selector, within])


def overlaps(page, one, others):
    # Playwright's own boxes grow by the longest mitre that a stroke could have.
    boxes = "(found) => found.map((shape) => shape.getBoundingClientRect().toJSON())"
    (a,) = page.locator(one).evaluate_all(boxes)
    return any(
        a["x"] + 2 < b["x"] + b["width"]
        and b["x"] + 2 < a["x"] + a["width"]
        and a["y"] + 2 < b["y"] + b["height"]
        and b["y"] + 2 < a["y"] + a["height"]
        for b in page.locator(others).evaluate_all(boxes)
    )


def smallest_text(page):
    return round(page.evaluate(SMALLEST_TEXT), 1)


def cell_size(page):
    page.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))")
    return page.evaluate("100 * document.getElementById('board').getScreenCTM().a")


class Person:
    def __init__(self, page, session, server):
        self.page, self.session, self.server = page, session, server
        self._clicked = (0, 0), 0
        page.goto(f"http://127.0.0.1:{server.port}/?pace=0")

    @property
    def moves(self):
        return self.session.save.chronicle.moves

    def wait(self):
        """Until it is the person's go."""
        self.page.wait_for_selector("#step[aria-busy=false]")
        return self

    def point_of(self, selector):
        if (point := self.page.evaluate(POINT_OF, selector)) is None:  # beyond the view
            self.page.keyboard.press("0")
        return point or self.page.evaluate(POINT_OF, selector)

    def click(self, selector):
        """One click, never so soon after the last as to make a double click."""
        point, (before, then) = self.point_of(selector), self._clicked
        if math.dist(point, before) < 30:
            time.sleep(max(0, then + 0.45 - time.monotonic()))
        self.page.mouse.click(*point)
        self._clicked = point, time.monotonic()

    def double_click(self, selector):
        """Two clicks that are stamped 180 ms apart, with the page redrawn between them."""
        (x, y), session = self.point_of(selector), self.page.context.new_cdp_session(self.page)
        start = time.time() + 1
        for timestamp in (start, start + 0.18):
            for kind in ("mousePressed", "mouseReleased"):
                event = {"type": kind, "x": x, "y": y, "button": "left", "timestamp": timestamp}
                session.send("Input.dispatchMouseEvent", {**event, "clickCount": 1})
            self.wait()

    def press(self, name):
        self.click(f'#step [data-id="{name}"]')

    def pick(self, place):
        self.click(f'[data-target="{place}"] > path')

    def prepare(self, move):
        """All clicks of a move but the last, which is in the bar."""
        match move.split():
            case ["place", tile, cell, _]:
                if not self.page.query_selector(f'[data-id="{tile}"][aria-pressed=true]'):
                    self.press(tile)
                self.pick(cell)
            case ["ship" | "grey" as ship, cell]:
                self.press(ship)
                self.pick(cell)
            case ["cover" | "port", region, *_]:
                self.pick(region)
                self.press(move)
            case ["choose", plays, keeps]:
                self.press(plays)
                if not self.page.query_selector("#bar .primary[data-move]"):
                    self.press(keeps)
            case [_, name]:
                self.press(name)
        return '#bar [data-move="pass"]' if move == "pass" else "#bar .primary"

    def play(self, move):
        self.click(self.prepare(move))
        self.wait()

    def read_summary(self):
        """The text of the round's summary, if one is due. The game then goes on."""
        if not self.page.query_selector('[data-id="Continue"]'):
            return None
        text = self.page.inner_text("#panel")
        self.press("Continue")
        self.wait()
        return text
