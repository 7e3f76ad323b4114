"""A position as JSON for the browser: one seat's `Position`, with the renderer's art and words.

Every `art` is SVG from the renderer and holds no user's text. The page treats all else as text.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from small_islands_app.chronicle import Chronicle
from small_islands_env import Game
from small_islands_env.components import SYMBOLS, TOKENS, Card, Tile
from small_islands_env.engine.cards import meets, points
from small_islands_env.engine.constants import MIN_ISLAND_SIZE
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.render import cards, icons, tiles, words
from small_islands_env.render.pieces import Face, Island, name_of_region
from small_islands_env.render.view import COLOURS, Player, Position, position_of

Json = dict[str, Any]


def frame(chronicle: Chronicle, moves: int, observer: int | None) -> Json:
    """The position after so many moves, as a seat knows it; None sees everything."""
    view = chronicle.view(moves, observer)
    art = {cell: tiles.tile(face) for cell, face in view.board.faces.items()}
    art |= {cell: tiles.ship(seat) for cell, seat in view.board.ships.items()}
    return {
        "observer": observer,
        "seat": view.seat,
        "phase": view.phase,
        "deck": view.deck,
        "status": words.status(view),
        "supply": [*words.supply(view), *words.watchers(view)],
        "watched": any(player.seat != observer for player in view.watchers),
        "pieces": [{"x": x, "y": y, "art": drawing} for (x, y), drawing in art.items()],
        "newest": view.board.last_laid,
        "islands": [_island(view, island) for island in view.board.islands],
        "market": [_tile(tile) for tile in view.market],
        "upcoming": [_tile(tile) for tile in view.upcoming],
        "players": [_player(view, player, chronicle) for player in view.players],
    }


def log(chronicle: Chronicle, observer: int | None) -> list[Json]:
    return [
        {"seat": game.seat, "move": chronicle.told(number, observer)}
        for number, game in enumerate(chronicle.positions[:-1])
    ]


def art() -> Json:
    """The drawings that belong to no position."""
    seats = range(len(COLOURS))
    return {
        "definitions": icons.definitions(),
        "icons": {name: icons.icon(name) for name in (*SYMBOLS, "any", "spot", "discovery")},
        "back": tiles.back(),
        "houses": [icons.house(seat) for seat in seats],
        "ships": [*(icons.ship(seat) for seat in seats), icons.ship(None)],
        "tokens": [{name: icons.token(name, seat) for name in TOKENS} for seat in seats],
    }


def _tile(tile: Tile, turnable: bool = False) -> Json:
    turns = [tiles.tile(Face.printed(tile, rotation)) for rotation in range(4 if turnable else 1)]
    return {"name": tile.name, "words": words.tile(tile), "art": turns}


def card_face(role: str, card: Card) -> Json:
    lines = zip(cards.formulas(card), words.card(card), strict=True)
    drawn = [{"art": drawing, "width": width, "words": text} for (drawing, width), text in lines]
    return {"role": role, "name": card.name, "lines": drawn}


def _island(view: Position, island: Island) -> Json:
    regions = [
        {"name": name_of_region(cell, n), "outline": tiles.region(view.board.faces[cell], n)}
        for cell, n in island.regions
    ]
    text = words.island(island)
    return {"name": island.name, "words": text, "regions": regions, "pays": _pays(view, island)}


def _pays(view: Position, island: Island) -> int | None:
    """What a house here would pay the observer; None if the island does not serve its mission."""
    held = () if view.observer is None else view.players[view.observer].cards
    components = view.rules.component_set
    played = [components.cards.index(card) + 1 for role, card in held if role == "plays"]
    if len(played) < len(view.rules.decks) or island.counts["size"] < MIN_ISLAND_SIZE:
        return None
    if view.observer in island.builders:
        return None
    tables, counts = lookup_for(components).cards, np.array([*island.counts.values()])[:, None]
    if not meets(tables, np.array(played[:1]), counts)[0]:
        return None
    return int(points(tables, np.array(played[-1:]), counts)[0])


def _player(view: Position, player: Player, chronicle: Chronicle) -> Json:
    own = player.seat == view.observer
    return {
        "seat": player.seat,
        "name": player.name,
        "score": words.score(player),
        "housesLeft": player.houses_left,
        "hasShip": player.has_ship,
        "tokens": player.tokens,
        "hand": [tile and _tile(tile, turnable=own) for tile in player.hand],
        "cards": [card_face(role, card) for role, card in player.cards],
        "scoring": [{"points": n, "words": text} for n, text in _scoring(player, chronicle)],
    }


def _scoring(player: Player, chronicle: Chronicle) -> Iterator[tuple[int | None, str]]:
    """Each part of a score, and how it came about. A secret part has no number."""
    if player.automaton:
        yield player.score - sum(house.points for house in player.houses), "Head start"
    built_in = (
        game
        for game, move in zip(chronicle.positions, chronicle.moves, strict=False)
        if move.startswith("house") and game.seat == player.seat
    )
    for house in player.houses:
        story = f"Round {house.round}, house on {house.island}"
        if house.cards:
            story += f" ({_island_then(next(built_in), house.island)}). "
            story += ". ".join(line for card in house.cards for line in words.card(card))
        yield house.points, story
    for value in player.discoveries:
        yield value, "Discovered at a temple"
    if player.ship_points:
        yield player.ship_points, "Ports around its ship"


@lru_cache(maxsize=64)
def _island_then(game: Game, name: str) -> str:
    return next(words.island(i) for i in position_of(game).board.islands if i.name == name)
