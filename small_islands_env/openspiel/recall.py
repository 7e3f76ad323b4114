"""All that a seat has seen so far, as text and as numbers.

Both are built from the seat's own observations and the moves in public notation. Action numbers
would say too much: a rival's show which of its tiles it drew first.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from small_islands_env.model import HAND, ROUNDS, Moves, Phase
from small_islands_env.observation import Observation
from small_islands_env.openspiel.tree import Node
from small_islands_env.typing import Array, Bytes

T = TypeVar("T")

# What an observation forgets: for each round and deck, the seat's cards with the played and the
# kept one; and around each move of the setup, the starter's tiles, the seat's and the market's.
CARDS_SHAPE, SETUP_SHAPE = (ROUNDS, 2, HAND + 2), (HAND + 1, 3, HAND)


def transcript(node: Node, seat: int) -> str:
    """A line for each move, and under it whatever the seat then saw change."""
    return _carried_on(node, ("transcript", seat), seat, f"seat {seat}", _write)


def memory(node: Node, seat: int) -> tuple[Bytes, Bytes]:
    """Arrays of `CARDS_SHAPE` and `SETUP_SHAPE`. With the observation, they fix the transcript."""
    blank = np.zeros(CARDS_SHAPE, np.uint8), np.zeros(SETUP_SHAPE, np.uint8)
    return _carried_on(node, ("memory", seat), seat, blank, _remember)


def moves_to(nodes: Iterable[Node]) -> Moves | None:
    """The moves that led to these nodes, each in the view of the seat that made it."""
    steps = [
        (node.parent, node.action) for node in nodes if node.parent and node.parent.player >= 0
    ]
    if not steps:
        return None
    rules = steps[0][0].position.engine.rules
    seen = Observation(rules, [parent.position.observe(parent.player) for parent, _ in steps])
    return Moves(seen, np.arange(len(steps)), np.array([action for _, action in steps]))


def _carried_on(
    node: Node, key: Any, seat: int, first: T, extend: Callable[[T, list[Node], Observation], T]
) -> T:
    """Extend what is known at the nearest earlier node. A rollout that never asks pays nothing."""
    if key not in node.known:
        nodes = [node]
        while key not in nodes[0].known and nodes[0].parent:
            nodes.insert(0, nodes[0].parent)
        seen = Observation(node.position.engine.rules, [n.position.observe(seat) for n in nodes])
        node.known[key] = extend(nodes[0].known.get(key, first), nodes, seen)
    known: T = node.known[key]
    return known


def _write(text: str, nodes: list[Node], seen: Observation) -> str:
    tiles, cards, seat = seen.lookup.tiles.names, seen.lookup.cards.names, seen.observer[0]
    lines: list[list[str]] = [[] for _ in nodes[1:]]
    moves = moves_to(nodes[1:])
    spelled = iter(moves.notation() if moves else ())
    for line, before in zip(lines, nodes, strict=False):
        if before.player >= 0:
            move = next(spelled)
            is_secret = before.player != seat and move.startswith("choose")
            line.append(f"{before.player}: {'choose' if is_secret else move}")
    by_seat = (np.arange(seen.rules.seats) - seat) % seen.rules.seats
    news: dict[str, tuple[Array, Any]] = {
        "market": (seen.market, tiles),
        "hand": (seen.hand, tiles),
        "cards": (seen.cards, cards),
        "revealed": (seen.revealed[:, by_seat].swapaxes(1, 2), cards),
        "discoveries": (seen.discovery_values, None),
        "scores": (seen.score[:, by_seat], None),
    }
    for label, (field, names) in news.items():
        rows = field.reshape(len(seen), -1)
        for step in np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1)).tolist():
            numbers = rows[step + 1].tolist()
            words = [names[n] for n in numbers if n] if names else map(str, numbers)
            lines[step].append(" ".join([f"  {label}", *words]))
    return "\n".join([text, *(part for line in lines for part in line)])


def _remember(known: tuple[Bytes, Bytes], _: list[Node], seen: Observation) -> tuple[Bytes, Bytes]:
    cards, setup = known[0].copy(), known[1].copy()
    for row in range(len(seen)):
        chosen = seen.played[row, :, None], seen.kept[row, :, None]
        cards[seen.round[row]] = np.hstack([seen.cards[row], *chosen])
        starters = seen.open_hand[row, seen.starter[row]]
        if seen.phase[row] == Phase.SETUP:
            setup[HAND - np.count_nonzero(starters)] = starters, seen.hand[row], seen.market[row]
        elif not setup[HAND].any():
            setup[HAND, 1:] = seen.hand[row], seen.market[row]
    return cards, setup
