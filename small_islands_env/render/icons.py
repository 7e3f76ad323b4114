"""Symbols, houses and ships, each about 24 units wide around the origin; and cards made of them."""

from small_islands_env.components import Card, Mission, Reward
from small_islands_env.components.model import SYMBOLS
from small_islands_env.render import words
from small_islands_env.render.board import Mark
from small_islands_env.render.markup import (
    GOLD,
    GREY,
    INK,
    MUTED,
    RULE,
    SEAT_COLOURS,
    SEAT_INKS,
    at,
    box,
    disc,
    element,
    label,
    line,
    path,
    wrap,
)

SIZE = 24
_FORMULA_WIDTH, _TEXT, _LEADING = 92, 13, 15  # of a card
_ROUND = {"stroke_linecap": "round", "stroke_linejoin": "round"}
_DASHED = {"stroke_width": 1.4, "stroke_dasharray": "2.5 2.5"}
_HOUSE = "M0-11.5 11.5-1.5H8.5V10H-8.5V-1.5H-11.5Z"
_PETAL, _FIFTHS = "M0 0C-7.5-4-6-11.5 0-11.5S7.5-4 0 0", range(0, 360, 72)

_SHAPES = {
    "flower": (
        *(path(_PETAL, "#f46fa8", stroke="#8f2255", transform=f"rotate({a})") for a in _FIFTHS),
        disc(3.3, "#ffe680", stroke="#8f2255"),
    ),
    "fruit": (
        path(
            "M0-7C3-7 3.5-4 4.5-2S8.5 1.5 8.5 5C8.5 9.5 4.5 11.5 0 11.5"
            "S-8.5 9.5-8.5 5C-8.5 1.5-5.5 0-4.5-2S-3-7 0-7Z",
            "#ff9420",
            stroke="#86400a",
        ),
        line("M0-6.5Q0-10 3-11.5", "#5b3410", 1.8),
        line("M-5.3 5.5Q-5.3 2.5-3 1", "#ffe0b0", 1.6),
    ),
    "leaf": (
        path("M10-10.5C12 2 5 11-7.5 8C-11.5-3-3-11 10-10.5Z", "#1f8a4c", stroke="#0d4726"),
        line("M-7 7.5 5.5-6M-3.5-2.5-3 3.2 3 3.5M.8-6 1-1.2 6-1", "#c9f0c0", 1),
        line("M-10.5 11-7 7.5", "#0d4726", 1.8),
    ),
    "temple": (
        path("M-8-3H8V7H-8Z", "#4c4756"),
        path("M-9-3h4V7h-4ZM-2-3h4V7h-4ZM5-3h4V7H5Z", "#f4f0e8", stroke="#3b3744"),
        path("M0-11 11.5-5V-3H-11.5V-5ZM-11 7H11V10.5H-11Z", "#d5cfc6", stroke="#3b3744"),
    ),
    "port": (
        disc(11, "#16395a", stroke="#ffffff"),
        disc(1.8, "none", y=-5.8, stroke="#ffffff", stroke_width=1.4),
        line("M0-4V7.5M-3.5-1.8H3.5M-6.5 2.5Q-5 7.5 0 7.5T6.5 2.5", "#ffffff", 1.7),
    ),
    "spot": (path(_HOUSE, "#a9c872", stroke="#4f6b25", transform="scale(.85)", **_DASHED),),
    "any": (path("M0-11 3-4 11-3 5 2 7 10 0 5.5-7 10-5 2-11-3-3-4Z", GOLD, stroke="#7c5a00"),),
    "discovery": (
        path("M-6-8H6L11-2 0 11-11-2Z", "#59d6d0", stroke="#12605f"),
        line("M-11-2H11M-3-8-4.5-2 0 11 4.5-2 3-8", "#12605f", 0.8),
    ),
    "size": (
        path("M-10-10h9v9h-9ZM1-10h9v9H1ZM-10 1h9v9h-9ZM1 1h9v9H1Z", "#c3dd8c", stroke="#55702a"),
    ),
}


def definitions() -> str:
    """What `icon` refers to. A document needs it once."""
    shapes = (element("g", *parts, id=f"si-{name}", **_ROUND) for name, parts in _SHAPES.items())
    return element("defs", *shapes)


def icon(name: str) -> str:
    return element("use", href=f"#si-{name}")


def house(seat: int) -> str:
    walls = path(_HOUSE, SEAT_COLOURS[seat], stroke=INK, stroke_width=1.4, **_ROUND)
    shadow = at(1.2, 1.6, path(_HOUSE, INK, opacity=0.3))
    return shadow + walls + label(0, 7, seat, 13, SEAT_INKS[seat], anchor="middle", bold=True)


def ship(seat: int | None) -> str:
    """A seat's own ship has its number on the sail; a grey one has none."""
    colour = GREY if seat is None else SEAT_COLOURS[seat]
    sails = path("M-1-12C7-9 10.5-2 9.5 4H-1Z", colour) + path("M-2.8-9Q-8-3-10 4H-2.8Z", colour)
    hull, mast = path("M-11.5 5.8H11.5Q9.5 11 6 11H-6Q-9.5 11-11.5 5.8Z", "#8a5632"), "M-1-12.5V5.8"
    boat = element("g", sails, hull, path(mast), stroke=INK, stroke_width=0.7, **_ROUND)
    if seat is None:
        return boat
    return boat + label(3.6, 2, seat, 8, SEAT_INKS[seat], anchor="middle", bold=True)


def token(name: str, seat: int) -> str:
    """A bonus token: a coin with its owner's colour on the rim."""
    face = disc(9.4, "#fffaf0", stroke=INK, stroke_width=0.5) + at(0, 0, icon(name), scale=0.7)
    return disc(12, SEAT_COLOURS[seat], stroke=INK) + face


def mark(mark: Mark) -> str:
    if mark.seat is None:
        return icon(mark.kind)
    if mark.kind == "house":
        return at(0, 0, house(mark.seat), scale=1.15)
    beneath = at(-7, -7, icon(mark.covers), scale=0.65) if mark.covers else ""
    return beneath + at(1, 1, token(mark.kind, mark.seat))


def formulas(card: Card) -> list[tuple[str, float]]:
    """The drawing and the width of each of `words.card`'s lines. It is 24 high, around y = 0."""
    needs = [_mission(card.mission)] if card.mission else []
    return [_formula(terms) for terms in needs + ([_reward(card.reward)] if card.reward else [])]


def card(card: Card, width: float, role: str = "", formula: bool = True) -> tuple[str, float]:
    """The drawing, with the origin at the top left, and its height."""
    left = 58 + (_FORMULA_WIDTH + 8) * formula
    parts, y = [], 3.0
    for (art, length), sentence in zip(formulas(card), words.card(card), strict=True):
        lines = wrap(sentence, width - left, _TEXT)
        height = max(23, len(lines) * _LEADING + 2)
        if formula:
            parts.append(at(58, y + height / 2, art, scale=min(0.78, _FORMULA_WIDTH / length)))
        top = y + (height - len(lines) * _LEADING) / 2 + 12.5
        parts += [label(left, top + n * _LEADING, text, _TEXT) for n, text in enumerate(lines)]
        y += height
    y += 3
    tags = [tag for tag in (role, card.name) if tag]
    for n, tag in enumerate(tags):
        baseline = y / 2 + 4 + 12 * (n - (len(tags) - 1) / 2)
        size = min(11.5, 80 / len(tag))
        parts.append(label(7, baseline, tag, size, MUTED, bold=tag == "plays"))
    fill = "#fff3cd" if role in ("plays", "played") else "#f8f5ec"
    return box(0, 0, width, y, fill, rx=6, stroke=RULE) + "".join(parts), y


def _mission(mission: Mission) -> list[str]:
    if mission.more:
        return [mission.more[0], ">", mission.more[1]]
    if mission.equal:
        return [mission.equal, "=", "any"]
    terms = []
    for symbol, least in zip(SYMBOLS, mission.at_least, strict=True):
        terms += [symbol] * least if least <= 3 else [str(least), symbol]
    return terms or ["size"]


def _reward(reward: Reward) -> list[str]:
    parts = [[f"{n}x", symbol] for symbol, n in zip(SYMBOLS, reward.per, strict=True) if n]
    if reward.per_spot:
        parts.append([f"{reward.per_spot}x", "spot"])
    if reward.scarcest:
        parts.append([f"{reward.scarcest}x min", "any"])
    if reward.commonest:
        parts.append([f"{reward.commonest}x max", "any"])
    if reward.size:
        ends = sorted({reward.size[0][1], reward.size[-1][1]})
        parts.append(["size", " to ".join(map(str, ends))])
    if reward.plus:
        parts.append([str(reward.plus)])
    if reward.discovery:
        parts.append(["temple", ":", "discovery"])
    return [term for part in parts for term in ("+", *part)][1:] or ["0"]


def _formula(terms: list[str]) -> tuple[str, float]:
    drawn, x = "", 0.0
    for term in terms:
        if term in _SHAPES:
            width = SIZE + 1.0
            drawn += at(x + width / 2, 0, icon(term))
        else:
            width = 10.0 * len(term) + 6
            drawn += label(x + width / 2, 6.5, term, 18, anchor="middle", bold=True)
        x += width
    return drawn, x
