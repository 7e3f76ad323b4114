"""The agents that play the other seats of a Gymnasium environment."""

import os
from collections.abc import Callable, Sequence
from importlib.metadata import entry_points
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env.envs.lineup import ask
from small_islands_env.games.sampling import random_actions
from small_islands_env.rules import Rules
from small_islands_env.toolkit import checks, files
from small_islands_env.toolkit.errors import InvalidInput
from small_islands_env.typing import Bools, Bytes, Index

LOADERS = "small_islands.agents"  # the entry point `load` of this group finds agents by name
MAX_OPPONENTS = 1_000
LEARNER = -1  # in a line-up


@runtime_checkable
class Actor(Protocol):
    def act(self, observations: Bytes, masks: Bools, /) -> ArrayLike: ...


Opponent = str | os.PathLike[str] | Actor | Callable[..., Actor]


class RandomOpponent:
    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return random_actions(masks, self._rng)


class Opponents:
    """Who sits where, and what they play.

    A list with one entry for each rival seats them clockwise from the learner. From any other
    list, each rival is drawn anew for each game. `seat` is the learner's, or None to draw it too.
    """

    def __init__(
        self, rules: Rules, opponent: Opponent | Sequence[Opponent], seat: int | None
    ) -> None:
        self._rules = rules
        self._seat = None if seat is None else checks.whole(seat, "seat", 0, rules.players - 1)
        several = isinstance(opponent, list | tuple)
        self._given = list(
            checks.items(opponent if several else [opponent], "opponent", 1, MAX_OPPONENTS)
        )
        self._agents = [_load(given, rules, 0) for given in self._given]

    def reseed(self, rng: np.random.Generator) -> None:
        """Through an agent's `reseed`; one that has none is loaded again if it came by name."""
        for at, seed in enumerate(rng.integers(2**62, size=len(self._agents)).tolist()):
            if reseed := getattr(self._agents[at], "reseed", None):
                reseed(seed)
            else:
                self._agents[at] = _load(self._given[at], self._rules, seed)

    def line_up(self, games: int, rng: np.random.Generator) -> Index:
        """[games, players] For each seat, a position in the list of opponents, or `LEARNER`."""
        players, agents = self._rules.players, len(self._agents)
        clockwise = np.tile(np.arange(LEARNER, players - 1), (games, 1))
        if agents != players - 1:
            clockwise[:, 1:] = rng.integers(agents, size=(games, players - 1))
        learner = rng.integers(players, size=(games, 1)) if self._seat is None else self._seat
        return np.take_along_axis(clockwise, (np.arange(players)[None] - learner) % players, 1)

    def act(self, who: Index, observations: Bytes, masks: Bools) -> Index:
        """[B] The actions of the opponents `who` [B], with one call to each."""
        actions = np.empty(len(who), np.intp)
        for at in np.unique(who).tolist():
            rows = (who == at).nonzero()[0]
            with files.naming(f"opponent {checks.show(self._given[at])}"):
                actions[rows] = ask(self._agents[at], observations[rows], masks[rows])
        return actions


def _load(given: Opponent, rules: Rules, seed: int) -> Actor:
    if isinstance(given, Actor) and not isinstance(given, type):
        return given
    if not isinstance(given, str | os.PathLike) and not callable(given):
        raise InvalidInput(
            "opponent: must be a name, a path or an object with act(observations, masks), "
            f"not {checks.show(given)}"
        )
    if given == "random":
        return RandomOpponent(seed)
    for loader in entry_points(group=LOADERS, name="load"):
        agent: Actor = loader.load()(given, rules, seed)
        return agent
    raise InvalidInput(
        f"opponent: {checks.show(given)} cannot be looked up, as the project is not installed: "
        "run pip install . in its folder"
    )
