"""The agents that play the other seats of a Gymnasium environment."""

import os
from collections.abc import Sequence
from importlib.metadata import entry_points
from typing import Any

import numpy as np

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.envs.agents import NamedAgent, Random, SeatedAgents
from small_islands_env.game.game import Game
from small_islands_env.rules import Rules
from small_islands_env.typing import Bools, Bytes, Index

LOADERS = "small_islands.agents"  # the entry point `load` of this group finds agents by name
MAX_OPPONENTS = 1_000
_LEARNER = -1  # in a seating


Opponent = Any  # a name, a path, an object with `act`, or whatever else the agents package loads


class Opponents(SeatedAgents):
    """Who sits where, and what they play.

    A list with one entry for each rival seats them clockwise from the learner. From any other
    list, each rival is drawn anew for each game. `seat` is the learner's, or None to draw it too.
    """

    def __init__(
        self, rules: Rules, opponent: Opponent | Sequence[Opponent], seat: int | None, size: int = 1
    ) -> None:
        self._rules = rules
        self._seat = None if seat is None else checks.whole(seat, "seat", 0, rules.players - 1)
        several = isinstance(opponent, list | tuple)
        self._given = list(
            checks.items(opponent if several else [opponent], "opponent", 1, MAX_OPPONENTS)
        )
        agents = [NamedAgent(name_of(each), load_agent(each, rules, 0)) for each in self._given]
        super().__init__(agents, np.full((size, rules.players), _LEARNER))
        self._memory_seeds = np.random.default_rng(0)

    def reseed(self, rng: np.random.Generator) -> None:
        """Through an agent's `reseed`; one that has none is loaded again if it came by name."""
        agents = self.agents
        seeds = rng.integers(2**62, size=len(agents)).tolist()
        self._memory_seeds = np.random.default_rng([*seeds, 1])
        for at, (named, seed) in enumerate(zip(agents, seeds, strict=True)):
            if hasattr(named.agent, "reseed"):
                with named.blamed():
                    named.agent.reseed(seed)
            else:
                agents[at] = named._replace(agent=load_agent(self._given[at], self._rules, seed))

    def sit_down(self, games: Index, rng: np.random.Generator) -> Index:
        """Seat the agents in new games [N]. Returns the learner's seats [N]."""
        players, agents, count = self._rules.players, len(self._given), len(games)
        clockwise = np.tile(np.arange(_LEARNER, players - 1), (count, 1))
        if agents != players - 1:
            clockwise[:, 1:] = rng.integers(agents, size=(count, players - 1))
        learner = rng.integers(players, size=(count, 1)) if self._seat is None else self._seat
        seating = np.take_along_axis(clockwise, (np.arange(players)[None] - learner) % players, 1)
        self.reseat(games, seating, self._memory_seeds.integers(2**62, size=count))
        seats: Index = seating.argmin(axis=1)
        return seats

    def answer(
        self, number: int, place: tuple[Index, Index], observations: Bytes, masks: Bools
    ) -> Index:
        try:
            return super().answer(number, place, observations, masks)
        except IllegalMove as error:
            raise IllegalMove(f"opponent {self.agents[number].name!r}: {error}") from error

    def act_in(self, game: Game) -> Index:
        """[1] `act` for a lone game, without the cost of sorting games by opponent."""
        place, number = (np.zeros(1, np.intp), np.array([game.seat])), self.seating[0, game.seat]
        seen = game._batch.observe(privileged=self.agents[number].privileged)
        return self.answer(int(number), place, seen, game.mask()[None])


def name_of(given: Opponent) -> str:
    if isinstance(given, str | os.PathLike):
        return os.fspath(given)
    return str(getattr(given, "name", getattr(given, "__name__", type(given).__name__)))


def load_agent(given: Opponent, rules: Rules, seed: int) -> Any:
    """A ready agent as it is. The agents package makes all others, and those for other rules."""
    if hasattr(given, "act") and not isinstance(given, type):
        if getattr(given, "rules", rules) == rules and not hasattr(given, "for_rules"):
            return given
    elif not (isinstance(given, str | os.PathLike) or callable(given) or hasattr(given, "move")):
        raise InvalidInput(
            "opponent: must be a name, a path or an object with act(observations, masks), "
            f"not {checks.show(given)}"
        )
    if given == "random":
        return Random(seed)
    for loader in entry_points(group=LOADERS, name="load"):
        return loader.load()(given, rules, seed)
    raise InvalidInput(
        f"opponent: {checks.show(given)} cannot be looked up, as the project is not installed: "
        "run pip install . in its folder"
    )
