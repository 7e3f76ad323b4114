"""A seat's view of a state, as OpenSpiel's tensors and strings.

Perfect recall is built from the seat's own observations and the moves in public notation. Action
numbers would say too much: a rival's show which of its tiles it drew first.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np

from small_islands_env.model import Moves, Phase
from small_islands_env.observation import Observation, layout
from small_islands_env.openspiel.tree import Node
from small_islands_env.render import ascii
from small_islands_env.render.position import read
from small_islands_env.typing import Array, Bytes

T = TypeVar("T")


class Observer:
    """Numbers are scaled to lie between 0 and 1. Perfect recall adds those of `memory`."""

    def __init__(self, root: Node, recalls: bool) -> None:
        self._recalls, sizes = recalls, layout(root.position.engine.rules)
        self._highest: list[Any] = [sizes.observation_high, len(sizes.cards), len(sizes.tiles)]
        arrays = self._arrays(root, 0)
        ends = np.cumsum([array.size for array in arrays])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(
            ("observation", "cards", "setup"), np.split(self.tensor, ends), arrays, strict=False
        )
        self.dict = {name: part.reshape(array.shape) for name, part, array in parts}

    def set_from(self, state: Any, player: int) -> None:
        arrays = self._arrays(state.node, player)
        for part, array, highest in zip(self.dict.values(), arrays, self._highest, strict=False):
            np.divide(array, highest, out=part)

    def string_from(self, state: Any, player: int) -> str:
        return (transcript if self._recalls else described)(state.node, player)

    def _arrays(self, node: Node, seat: int) -> tuple[Bytes, ...]:
        return node.position.observe(seat), *(memory(node, seat) if self._recalls else ())


def described(node: Node, seat: int) -> str:
    """The position as the seat sees it."""
    if not node.position.legal.size:
        return "Tiles and cards are being dealt\n"
    if ("text", seat) not in node.known:
        seen = Observation(node.position.engine.rules, node.position.observe(seat))
        node.known["text", seat] = ascii.describe(read(seen))
    text: str = node.known["text", seat]
    return text


def transcript(node: Node, seat: int) -> str:
    """A line for each move, and under it whatever the seat then saw change."""
    return _carried_on(node, ("transcript", seat), seat, f"seat {seat}", _write)


def memory(node: Node, seat: int) -> tuple[Bytes, ...]:
    """What an observation forgets. With the observation, these two arrays fix the transcript.

    For each round and deck: the seat's cards, the played and the kept one. Around each move of the
    setup: the starter's tiles, the seat's and the market's.
    """
    return _carried_on(node, ("memory", seat), seat, (), _remember)


def moves_to(nodes: Iterable[Node], seat: int) -> list[tuple[int, str]]:
    """Who made the moves that led to these nodes, and their notation as the seat saw them."""
    steps = [(n.parent, n.action) for n in nodes if n.parent and n.parent.player >= 0]
    if not steps:
        return []
    movers, rules = [parent.player for parent, _ in steps], steps[0][0].position.engine.rules
    seen = Observation(rules, [parent.position.observe(parent.player) for parent, _ in steps])
    moves = Moves(seen, np.arange(len(steps)), np.array([action for _, action in steps]))
    return [
        (mover, "choose" if mover != seat and move.startswith("choose") else move)
        for mover, move in zip(movers, moves.notation(), strict=True)
    ]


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
    moves = (f"{mover}: {move}" for mover, move in moves_to(nodes[1:], seat))
    lines = [[next(moves)] if before.player >= 0 else [] for before in nodes[:-1]]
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
        rows = field.reshape(len(seen), -1).tolist()
        for line, (old, new) in zip(lines, pairwise(rows), strict=True):
            if new != old:
                words = [names[n] for n in new if n] if names else map(str, new)
                line.append(" ".join([f"  {label}", *words]))
    return "\n".join([text, *(part for line in lines for part in line)])


def _remember(known: tuple[Bytes, ...], _: list[Node], seen: Observation) -> tuple[Bytes, ...]:
    rounds, (decks, slots) = seen.round_began.shape[1], seen.cards.shape[1:]
    blank = (
        np.zeros((rounds, decks, slots + 2), np.uint8),
        np.zeros((slots + 1, 3, slots), np.uint8),
    )
    cards, setup = (array.copy() for array in known or blank)
    for row in range(len(seen)):
        chosen = seen.played[row, :, None], seen.kept[row, :, None]
        cards[seen.round[row]] = np.hstack([seen.cards[row], *chosen])
        starters = seen.open_hand[row, seen.starter[row]]
        if seen.phase[row] == Phase.SETUP:
            setup[-1 - np.count_nonzero(starters)] = starters, seen.hand[row], seen.market[row]
        elif not setup[-1].any():
            setup[-1, 1:] = seen.hand[row], seen.market[row]
    return cards, setup
