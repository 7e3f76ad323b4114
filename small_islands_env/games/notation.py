"""Moves in words."""

import difflib
from collections.abc import Collection

from small_islands_env.components.model import RESOURCES, TOKENS
from small_islands_env.engine.actions import KINDS, PAIRS
from small_islands_env.engine.constants import coordinates
from small_islands_env.engine.state import State
from small_islands_env.toolkit import checks
from small_islands_env.typing import Array


def spell(state: State, game: int, action: int) -> str:
    """The one spelling of a legal action."""
    lookup, seat = state.lookup, state.seat[game]
    kind = KINDS[lookup.actions.kind[action]]
    first, second, third = lookup.actions.arguments[:, action].tolist()
    tiles, hand = lookup.tiles.names, state.hand[game, seat]
    match kind:
        case "choose":
            cards = state.cards[game, seat, state.deck[game]]
            words = [lookup.cards.names[card] for card in cards[PAIRS[first]]]
        case "take":
            words = [tiles[state.market[game, first]]]
        case "place":
            words = [tiles[hand[first]], cell_name(state.cell_position[game, third]), f"r{second}"]
        case "discard":
            words = [tiles[hand[first]]]
        case "ship" | "grey":
            words = [cell_name(state.cell_position[game, first])]
        case "cover":
            words = [region_name(state, game, second), *(RESOURCES[r] for r in PAIRS[first])]
        case "port":
            words = [region_name(state, game, second), TOKENS[first]]
        case "house":
            words = [region_name(state, game, first)]
        case _:
            words = []
    return " ".join((kind, *words))


def cell_name(position: Array) -> str:
    x, y = coordinates(position)
    return f"{x},{y}"


def region_name(state: State, game: int, region: int) -> str:
    tile = state.region_tile[game, region]
    letter = "b" if state.region_tile[game, region - 1] == tile else "a"
    return cell_name(state.tile_position[game, tile]) + letter


def tidy(move: str) -> str:
    """A typed move with single spaces, and in lower case apart from names of tiles and cards."""
    words = " ".join(move.split()).replace(", ", ",").split()
    names = {"choose": 2, "take": 1, "place": 1, "discard": 1}.get("".join(words[:1]).lower(), 0)
    return " ".join(word if 1 <= at <= names else word.lower() for at, word in enumerate(words))


def why_not(move: object, phase: str, legal: Collection[str]) -> str:
    """The message for a move that is not among the legal ones."""
    refused = f"{checks.show(move)} is not a legal move"
    if not legal:
        return f"{refused}: the game is over"
    if not isinstance(move, str):
        return f"{refused}: a move is text, such as {min(legal)!r}"
    kind = tidy(move[:200]).partition(" ")[0]
    alike = [other for other in legal if other.partition(" ")[0] == kind]
    if not alike:
        kinds = " or ".join(sorted({other.partition(" ")[0] for other in legal}))
        return f"{refused}: in phase {phase!r} this seat can only {kinds}"
    nearest = difflib.get_close_matches(move[:200], alike, n=3, cutoff=0)
    return f"{refused}: {_CONDITIONS[kind]}; legal moves include {', '.join(map(repr, nearest))}"


_CONDITIONS = {
    "choose": "it takes two different cards of the seat's three",
    "take": "the tile must be in the market",
    "place": "the tile must be in hand and fit the cell, in the lowest of equal rotations",
    "discard": "the tile must be in hand",
    "ship": "the cell must touch the board, with sea on every shared edge",
    "grey": "the cell must touch the board, with sea on every shared edge",
    "cover": "the island must show the old resource, and the seat hold a token for the new",
    "port": "the seat must hold the token, and the tile have a sea corner and room for a port",
    "house": "the island must meet the mission, span two tiles, have room and no house of the seat",
    "pass": "a pass has no further words",
}
