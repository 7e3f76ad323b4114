"""Words and drawings as JSON, for a page that lays them out itself.

Every `art` is SVG and holds no user's text. A page must treat all else as text.
"""

from collections.abc import Iterator
from typing import Any

from small_islands_env.components import SYMBOLS, TOKENS, Card, Components, Tile
from small_islands_env.render import icons, tiles, words
from small_islands_env.render.board import Face, Island, name_of_region
from small_islands_env.render.position import COLOURS, Player, Position

Json = dict[str, Any]


def frame(position: Position) -> Json:
    board = position.board
    return {
        "observer": position.observer,
        "seat": position.seat,
        "phase": position.phase,
        "deck": position.deck,
        "lastRound": position.last_round,
        "status": words.status(position),
        "supply": [*words.supply(position), *words.watchers(position)],
        "watched": any(player.seat != position.observer for player in position.watchers)
        or any(player.seat == position.observer for player in position.face_up),
        "pieces": [{"x": x, "y": y, "art": art} for (x, y), art in tiles.laid(board).items()],
        "openCells": [{"x": x, "y": y, "art": tiles.open_cell()} for x, y in board.open_cells],
        "newest": board.newest,
        "houses": [
            {"seat": mark.seat, "island": island.name, "cell": cell, "at": [round(x), round(y)]}
            for island in board.islands
            if island.builders
            for cell, letter in island.regions
            for mark, x, y, _ in tiles.placed(board.faces[cell], letter)
            if mark.kind == "house"
        ],
        "islands": [_island(position, island) for island in board.islands],
        "market": [_tile(tile) for tile in position.market],
        "upcoming": [_tile(tile) for tile in position.upcoming],
        "players": [_player(p, position.observer in (p.seat, None)) for p in position.players],
        "rounds": [
            [_round(player, number) for player in position.players]
            for number in range(1, position.round + (position.phase == "over"))
        ],
    }


def art(components: Components) -> Json:
    """The drawings that belong to no position."""
    seats = range(len(COLOURS))
    return {
        "definitions": icons.definitions(),
        "icons": {name: icons.icon(name) for name in (*SYMBOLS, "any", "spot", "discovery")},
        "back": tiles.back(),
        "houses": [icons.house(seat) for seat in seats],
        "ships": [*(icons.ship(seat) for seat in seats), icons.ship(None)],
        "tokens": [{name: icons.token(name, seat) for name in TOKENS} for seat in seats],
        "discoveryValues": components.discovery_tokens,
        "cards": {card.name: _card(card) for card in components.cards},
    }


def _tile(tile: Tile, turnable: bool = False) -> Json:
    turns = [tiles.tile(Face.printed(tile, rotation)) for rotation in range(4 if turnable else 1)]
    return {"name": tile.name, "words": words.tile(tile), "art": turns}


def _card(card: Card) -> Json:
    lines = zip(icons.formulas(card), words.card(card), strict=True)
    drawn = [{"art": drawing, "width": width, "words": text} for (drawing, width), text in lines]
    discovers = card.reward is not None and card.reward.discovery
    return {"name": card.name, "lines": drawn, "discovers": discovers}


def _island(position: Position, island: Island) -> Json:
    regions = [
        {"name": name_of_region(cell, n), "outline": tiles.region(position.board.faces[cell], n)}
        for cell, n in island.regions
    ]
    outlook = position.outlooks.get(island.name)
    site = outlook if outlook and outlook.buildable else None
    return {
        "name": island.name,
        "words": words.island(island.counts),
        "regions": regions,
        "tip": outlook and words.outlook(outlook, position.players[position.observer or 0]),
        "pays": site and site.pays,
        "discovers": site and site.discovers,
        "offer": site and words.pay(site.pays, site.discovers),
    }


def _player(player: Player, own: bool) -> Json:
    return {
        "seat": player.seat,
        "name": player.name,
        "score": words.score(player),
        "housesLeft": player.houses_left,
        "housesAllowed": player.houses_allowed,
        "secretTokens": player.discoveries.count(None),
        "automaton": player.automaton,
        "hasShip": player.has_ship,
        "canLand": player.can_land,
        "tokens": player.tokens,
        "hand": [tile and _tile(tile, turnable=own) for tile in player.hand],
        "cards": [{"role": role, **_card(card)} for role, card in player.cards],
        "scoring": [{"points": points, "words": text} for points, text in _scoring(player)],
    }


def _round(player: Player, number: int) -> Json:
    """What a round that is over brought a seat."""
    houses = [house for house in player.houses if house.round == number]
    points = sum(house.points + (house.discovery or 0) for house in houses)
    secret = any(house.discovered and house.discovery is None for house in houses)
    return {
        "landed": player.landed[number - 1],
        "cards": [card.name for card in player.shown[number - 1]],
        "houses": [words.house(house) for house in houses],
        "points": (f"{points}+?" if points else "?") if secret else str(points),
    }


def _scoring(player: Player) -> Iterator[tuple[int | None, str]]:
    """Each part of a score, and how it came about. A secret part has no number."""
    if player.automaton:
        yield player.score - sum(house.points for house in player.houses), "Head start"
    for house in player.houses:
        story = f"Round {house.round}, house on {house.island}"
        if lines := [line for card in player.shown[house.round - 1] for line in words.card(card)]:
            story += f" ({words.island(house.counts)}). {'. '.join(lines)}"
        yield house.points, story
    yield from ((value, "Discovered at a temple") for value in player.discoveries)
    if player.ship_points:
        yield player.ship_points, "Ports around its ship"
