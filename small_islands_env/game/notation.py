"""Moves as people type them, and why one is refused."""

import difflib
from collections.abc import Collection

from small_islands_env._plumbing import checks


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
    "choose": "it takes two different cards of the seat's",
    "take": "the tile must be in the market",
    "place": "the tile must be in hand and fit the cell, in the lowest of equal rotations",
    "discard": "the tile must be in hand",
    "ship": "the cell must be open to moves and touch the board, with sea on every shared edge",
    "grey": "the cell must be open to moves and touch the board, with sea on every shared edge",
    "cover": "the island must show the old resource, and the seat hold a token for the new",
    "port": "the seat must hold the token, and the tile have a sea corner and room for a port",
    "house": "the island must meet the mission, span two tiles, have room and no house of the seat",
    "pass": "a pass has no further words",
}
