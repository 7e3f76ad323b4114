"""Agents in the seats of many games."""

import time
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from small_islands_env.games.batch import Batch
from small_islands_env.toolkit.errors import IllegalMove
from small_islands_env.typing import Bools, Bytes, Index


class BadAnswer(IllegalMove):
    def __init__(self, message: str, row: int = 0) -> None:
        super().__init__(message)
        self.row = row


def ask(agent: Any, observations: Bytes, masks: Bools) -> Index:
    """[B] The agent's actions, checked. An `IllegalMove` has the first `row` at fault."""
    given = np.asarray(agent.act(observations, masks.copy()))  # it may write on its copy
    if given.shape != (len(masks),) or given.dtype.kind not in "iu":
        found = f"{given.dtype} of shape {list(given.shape)}"
        raise BadAnswer(f"act must return whole numbers of shape [{len(masks)}], not {found}")
    actions = given.astype(np.intp)
    in_range = (actions >= 0) & (actions < masks.shape[1])
    allowed = in_range & (masks[np.arange(len(masks)), actions * in_range] != 0)
    if not allowed.all():
        row = int(allowed.argmin())
        cause = "masked" if in_range[row] else "out of range"
        raise BadAnswer(f"its action {given[row]} is not legal: {given[row]} is {cause}", row)
    return actions


class Entrant(NamedTuple):
    name: str
    agent: Any


class Lineup:
    """Asks each agent once for all the games in which it is to move.

    seating: [games, seats] Positions in `entrants`. Any other number is the caller's to play.
    Whatever an agent raises gets its `entrant`, and the `games` that it was asked about.
    """

    def __init__(self, entrants: Sequence[Entrant], seating: Index) -> None:
        self.entrants, self.seating = entrants, seating
        self.moves, self.seconds = np.zeros(len(entrants), np.int64), np.zeros(len(entrants))

    def steps(self, batch: Batch) -> Iterator[Index]:
        """Play to the end, yielding the actions [B] before each step."""
        while not batch.done.all():
            yield (actions := self.act(batch, batch.mask()))
            batch.step(actions)

    def act(self, batch: Batch, masks: Bools) -> Index:
        """[B] The actions, and `pass` where no agent is to move."""
        observations = batch.observe()
        movers = np.where(batch.done, -1, self.seating[np.arange(len(batch)), batch.seat])
        actions = np.full(len(batch), masks.shape[1] - 1)
        for number, entrant in enumerate(self.entrants):
            if (rows := np.flatnonzero(movers == number)).size:
                began = time.perf_counter()
                try:
                    actions[rows] = ask(entrant.agent, observations[rows], masks[rows])
                except BaseException as error:
                    vars(error).update(entrant=entrant, games=rows)
                    raise
                self.seconds[number] += time.perf_counter() - began
                self.moves[number] += len(rows)
        return actions
