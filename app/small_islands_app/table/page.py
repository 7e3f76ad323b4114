"""A replay as one page that needs no server and no other file."""

import base64
import html
import json
import re
from dataclasses import asdict
from importlib import resources
from string import Template
from typing import Any

from small_islands_agents import BeliefModel
from small_islands_app.chronicle import Chronicle
from small_islands_app.review import Review
from small_islands_app.table.guesses import guesses
from small_islands_env import render

_STATIC = resources.files("small_islands_app.table") / "static"
_IMPORT = re.compile(r'from "\./([\w-]+\.js)"')


def replay_page(
    chronicle: Chronicle,
    title: str,
    observer: int | str,
    review: Review | None,
    beliefs: BeliefModel | None = None,
) -> str:
    """`observer` is the view that the page opens with. The page holds them all."""
    seats = range(chronicle.game.rules.players)
    observers = [*seats, "all"]
    views = [
        {"frames": [render.parts(g, seat) for g in chronicle.positions], "log": chronicle.log(seat)}
        for seat in observers
    ]
    content = {
        "art": render.parts(chronicle.game.rules.component_set),
        "views": views,
        "firstView": observers.index(observer),
        "review": review and asdict(review),
        "guesses": beliefs and [guesses(chronicle, beliefs, seat) for seat in seats],
    }
    return Template(_read("replay.html")).substitute(
        title=html.escape(title.encode(errors="replace").decode()),
        style=_read("table.css") + _read("replay.css"),
        modules=json.dumps({"imports": _modules("replay.js")}),
        content=json.dumps(_shared(content), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(name: str) -> str:
    return (_STATIC / name).read_text(encoding="utf-8")


def _modules(name: str) -> dict[str, str]:
    """An import map that holds a module and all that it imports, as data addresses."""
    source = _read(name)
    encoded = base64.b64encode(_IMPORT.sub(r'from "\1"', source).encode()).decode()
    modules = {name: f"data:text/javascript;base64,{encoded}"}
    for imported in _IMPORT.findall(source):
        modules |= _modules(imported)
    return modules


def _shared(content: Any) -> list[Any]:
    """Each distinct value once, with lists and tables holding positions in the result.

    Frames repeat nearly everything, so this keeps the page small.
    """
    values: list[Any] = []
    positions: dict[tuple[type, Any], int] = {}

    def add(value: Any) -> int:
        key = value
        if isinstance(value, dict):
            value = {name: add(item) for name, item in value.items()}
            key = tuple(value.items())
        elif isinstance(value, list | tuple):
            key = value = tuple(map(add, value))
        position = positions.setdefault((type(value), key), len(values))
        if position == len(values):
            values.append(value)
        return position

    add(content)
    return values
