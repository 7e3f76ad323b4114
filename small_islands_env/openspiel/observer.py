"""A seat's view of a state, as OpenSpiel's tensors and strings."""

from math import prod
from typing import Any

import numpy as np
import pyspiel

from small_islands_env import render
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.game.game import Game
from small_islands_env.model.layouts import layout
from small_islands_env.openspiel import recall
from small_islands_env.openspiel.tree import Node
from small_islands_env.rules import Rules


class Observer:
    """Numbers are scaled to lie between 0 and 1. Perfect recall adds `recall.memory`."""

    def __init__(self, rules: Rules, kind: Any, parameters: Any) -> None:
        if isinstance(kind, dict):  # OpenSpiel leaves out the kind to ask for the default
            kind, parameters = None, kind
        own = pyspiel.PrivateInfoType.SINGLE_PLAYER
        if parameters or (kind and not (kind.public_info and kind.private_info == own)):
            raise InvalidInput("an observer sees the public and one seat's private information")
        self._recalls, sizes = bool(kind and kind.perfect_recall), layout(rules)
        self._highest: list[Any] = [sizes.observation_high, len(sizes.cards), len(sizes.tiles)]
        shapes: dict[str, tuple[int, ...]] = {"observation": (sizes.observation_size,)}
        if self._recalls:
            shapes |= {"cards": recall.CARDS_SHAPE, "setup": recall.SETUP_SHAPE}
        ends = np.cumsum([prod(shape) for shape in shapes.values()])
        self.tensor = np.zeros(ends[-1], np.float32)
        parts = zip(shapes, np.split(self.tensor, ends[:-1]), strict=True)
        self.dict = {name: part.reshape(shapes[name]) for name, part in parts}

    def set_from(self, state: Any, player: int) -> None:
        node = state.node
        arrays = (
            node.position.observe(player),
            *(recall.memory(node, player) if self._recalls else ()),
        )
        for part, array, highest in zip(self.dict.values(), arrays, self._highest, strict=False):
            np.divide(array, highest, out=part)

    def string_from(self, state: Any, player: int) -> str:
        return (recall.transcript if self._recalls else described)(state.node, player)


def described(node: Node, seat: int) -> str:
    """The position as the seat sees it."""
    if ("text", seat) not in node.known:
        game = Game.imagine(node.position.engine.rules, node.position.observe(seat))
        node.known["text", seat] = render.text(game, seat)
    text: str = node.known["text", seat]
    return text
