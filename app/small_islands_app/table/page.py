"""What the pages are told of the rules, and a replay as one page that needs no other file."""

import base64
import html
import json
import re
from dataclasses import asdict
from importlib import resources
from string import Template
from typing import Any

import numpy as np

from small_islands_agents.interfaces.belief_model import BeliefModel
from small_islands_app.chronicle import Chronicle
from small_islands_app.review import Review
from small_islands_env import Observation, Rules, model, render
from small_islands_env.components import SYMBOLS
from small_islands_env.typing import Array

Json = dict[str, Any]
GUESSES = 3  # cards of each deck
_STATIC = resources.files("small_islands_app.table") / "static"
_IMPORT = re.compile(r'from "\./([\w-]+\.js)"')


def art(rules: Rules) -> Json:
    """The drawings that belong to no position, and the facts from which a page words the rules."""
    components = rules.component_set
    tiles = (*components.starting_tiles, *components.tiles)
    regions = [region for tile in tiles for region in tile.regions]
    cards = [card for card in components.cards if card.deck in rules.decks]
    facts = {
        **asdict(rules.numbers),
        "solo": rules.solo,
        "house_spots": rules.house_spots,
        "grey_ships": rules.grey_ships,
        "least_size": model.MIN_ISLAND_SIZE,
        "fixed_start": bool(rules.board.tiles),
        "cells": rules.board.cells,
        "tokens": components.bonus_tokens,
        "symbols": [name for n, name in enumerate(SYMBOLS) if any(r.symbols[n] for r in regions)],
        "decks": {deck: [card.name for card in components.deck(deck)] for deck in rules.decks},
        "discoveries": any(card.reward and card.reward.discovery for card in cards),
    }
    return {**render.parts(components), "rules": facts}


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
        "art": art(chronicle.game.rules),
        "names": chronicle.names,
        "views": views,
        "firstView": observers.index(observer),
        "review": review and asdict(review),
        "guesses": beliefs and [_guesses(chronicle, beliefs, seat) for seat in seats],
    }
    return Template(_read("replay.html")).substitute(
        title=html.escape(title.encode(errors="replace").decode()),
        style=_read("table.css") + _read("replay.css"),
        modules=json.dumps({"imports": _modules("replay.js")}),
        content=json.dumps(_shared(content), separators=(",", ":")).replace("<", "\\u003c"),
    )


def _guesses(chronicle: Chronicle, beliefs: BeliefModel, observer: int) -> list[list[list[Json]]]:
    """[position][seat] The likeliest cards; none for the observer, and where none is a secret."""
    rules = chronicle.game.rules
    seen = Observation(rules, np.stack([game.observe(observer) for game in chronicle.positions]))
    turns = np.flatnonzero(model.in_turns(seen.phase))
    found: list[list[list[Json]]] = [[[] for _ in range(rules.players)] for _ in range(len(seen))]
    for position, of_rivals in zip(turns, beliefs.predict(seen.rows[turns]), strict=True):
        for ahead, chances in enumerate(of_rivals, 1):
            if not seen.revealed[position, ahead, seen.round[position]].any():
                found[position][(observer + ahead) % rules.players] = _likeliest(rules, chances)
    return found


def _likeliest(rules: Rules, chances: Array) -> list[Json]:
    ranked = sorted(zip(chances[1:], rules.component_set.cards, strict=True), key=lambda p: -p[0])
    return [
        {"card": card.name, "chance": round(float(chance), 3)}
        for deck in rules.decks
        for chance, card in [pair for pair in ranked if pair[1].deck == deck][:GUESSES]
    ]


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
