"""Asking an agent for its moves, and telling who is at fault when that goes wrong."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.game.batch import Batch
from small_islands_env.model import Kind, Moves
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools, Bytes, Index


class NamedAgent(NamedTuple):
    """An agent, and what messages call it."""

    name: str
    agent: Any

    @property
    def privileged(self) -> bool:
        """Whether the agent says that it is to be shown its rivals' played cards."""
        return getattr(self.agent, "privileged", False) is True

    def ask(self, observations: Bytes, masks: Bools) -> Index:
        with self.blamed():
            return ask(self.agent, observations, masks)

    @contextmanager
    def blamed(self, games: Index | None = None) -> Iterator[None]:
        """What is raised in here, Ctrl-C too, gets a note, `failed_agent` and `failed_games`."""
        began = time.monotonic()
        try:
            yield
        except BaseException as error:
            raised = error
            if isinstance(error, StopIteration):  # it would end a generator of the caller's
                raised = RuntimeError("StopIteration").with_traceback(error.__traceback__)
            vars(raised).update(vars(error), failed_agent=self.name, failed_games=games)
            seconds = time.monotonic() - began
            raised.add_note(f"agent {checks.show(self.name)} had been at work for {seconds:.1f} s")
            if raised is error:
                raise
            raise raised from None


def ask(agent: Any, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
    """[B] The agent's actions, checked. One with memory needs its rows, and changes them."""
    if not hasattr(agent, "new_memory"):
        return check_actions(agent.act(observations, masks.copy()), masks)  # it may write on them
    if memory is None:
        name = checks.show(getattr(agent, "name", type(agent).__name__))
        raise InvalidInput(f"agent {name} has memory, so it plays only whole games, not positions")
    return check_actions(agent.act(observations, masks.copy(), memory), masks)


def check_actions(answer: Any, masks: Bools) -> Index:
    """[B] An answer as actions that the masks allow. The error has the first `failed_row`."""
    wanted = f"act must return whole numbers of shape [{len(masks)}]"
    if isinstance(answer, tuple) and len(answer) == 2 and not np.isscalar(answer[0]):
        raise _illegal(f"{wanted}, not a pair; of SB3's predict(…), return the first part")
    try:
        given = np.asarray(answer.detach().cpu() if hasattr(answer, "detach") else answer)
    except (ValueError, TypeError):
        raise _illegal(f"{wanted}, not {checks.show(answer)}") from None
    if given.shape != (len(masks),) or given.dtype.kind not in "iu":
        raise _illegal(f"{wanted}, not {given.dtype} of shape {list(given.shape)}")
    actions = given.astype(np.intp)
    in_range = actions.view(np.uintp) < masks.shape[1]  # a negative number becomes huge
    allowed = np.logical_and(in_range, masks[np.arange(len(masks)), actions * in_range])
    if not allowed.all():
        row = int(allowed.argmin())
        cause = "masked" if in_range[row] else "out of range"
        raise _illegal(f"its action {given[row]} is not legal: {given[row]} is {cause}", row)
    return actions


def _illegal(message: str, row: int = 0) -> IllegalMove:
    error = IllegalMove(message)
    vars(error)["failed_row"] = row
    return error


class SeatedAgents:
    """Asks each agent once for all the games in which it is to move.

    seating: [G, seats] Positions in `entrants`, or -1 for a seat that the caller plays.
    seeds: [G] From these come the seeds of new memory.
    """

    def __init__(
        self, entrants: Sequence[NamedAgent], seating: Index, seeds: Array | None = None
    ) -> None:
        self.entrants, self.seating = list(entrants), np.array(seating, np.intp)
        self._seeds = np.array(np.arange(len(seating)) if seeds is None else seeds, np.uint64)
        self._memory: dict[int, Array] = {}  # by entrant: [G, seats, …]
        self._begun = np.zeros(self.seating.shape, np.bool_)
        self._watchers, self._finishers = self._that_have("watch"), self._that_have("finish")

    def reseat(self, games: Index, seating: Index, seeds: Array) -> None:
        """These games were dealt anew, and nothing of the old ones is remembered."""
        self.seating[games], self._seeds[games], self._begun[games] = seating, seeds, False

    def steps(self, batch: Batch) -> Iterator[Index]:
        """Play to the end, yielding the actions [B] before each step."""
        while not batch.done.all():
            yield (actions := self.act(batch, batch.mask()))
            with self.watching(batch, actions):
                batch.step(actions)

    def act(self, batch: Batch, masks: Bools, seen: Bytes | None = None) -> Index:
        """[G] The actions, and `pass` where no agent is to move.

        seen: the batch's observations, if the caller has them. Agents get copies.
        """
        observations, seats = batch.observe() if seen is None else seen, batch.seat
        movers = np.where(batch.done, -1, self.seating[np.arange(len(batch)), seats])
        actions = np.full(len(batch), masks.shape[1] - 1)
        for number in np.bincount(movers + 1)[1:].nonzero()[0].tolist():
            rows = (movers == number).nonzero()[0]
            own = slice(None) if seen is None and len(rows) == len(batch) else rows  # no copy
            privileged = self.entrants[number].privileged
            shown = batch.observe(privileged=True) if privileged else observations
            actions[own] = self.answer(number, (rows, seats[rows]), shown[own], masks[own])
        return actions

    def answer(
        self, number: int, place: tuple[Index, Index], observations: Bytes, masks: Bools
    ) -> Index:
        """[N] One entrant's actions in these games [N] and seats [N]."""
        if not hasattr((entrant := self.entrants[number]).agent, "new_memory"):
            with entrant.blamed(place[0]):
                return ask(entrant.agent, observations, masks)
        with self._lent(number, place) as (agent, memory):
            return ask(agent, observations, masks, memory)

    def catch_up(
        self,
        number: int,
        place: tuple[Index, Index],
        observations: Bytes,
        masks: Bools,
        actions: Index,
    ) -> None:
        """Bring an entrant's memory up to date with turns whose actions are known already."""
        if not hasattr(self.entrants[number].agent, "new_memory"):
            return
        if number in self._watchers:  # it may be slow, and need not think about a forced move
            masks = np.arange(masks.shape[1]) == actions[:, None]
        with self._lent(number, place) as (agent, memory), suppress(IllegalMove):
            agent.act(observations, masks, memory)

    @contextmanager
    def watching(
        self, batch: Batch, actions: ArrayLike, where: Bools | bool = True
    ) -> Iterator[None]:
        """Goes around every step of the batch, whoever moves, for `watch` and `finish`.

        `actions` [G] are read after the step. `where` [G] is as in `Batch.advance`.
        """
        if not self._watchers and not self._finishers:
            yield
            return
        live = np.flatnonzero(~batch.done & where)
        before, movers = Observation(batch.rules, batch.observe()), batch.seat[live]
        yield
        moves, seating = Moves(before, live, np.asarray(actions, np.intp)[live]), self.seating[live]
        spelled = np.array(moves.notation() if self._watchers else [], object)
        for number in self._watchers:
            at, seats = (seating == number).nonzero()
            if at.size:
                secret = (moves.kind[at] == Kind.CHOOSE) & (movers[at] != seats)
                with self._lent(number, (live[at], seats)) as (agent, memory):
                    agent.watch(
                        movers[at], np.where(secret, "choose", spelled[at]).tolist(), memory
                    )
        for number in self._finishers:
            at, seats = ((seating == number) & batch.done[live, None]).nonzero()
            if at.size:
                with self._lent(number, (live[at], seats)) as (agent, memory):
                    agent.finish(batch.select(live[at]).observe(seats), memory)

    @contextmanager
    def _lent(self, number: int, place: tuple[Index, Index]) -> Iterator[tuple[Any, Array]]:
        """An agent and its rows of memory, which are taken back afterwards."""
        entrant = self.entrants[number]
        with entrant.blamed(place[0]):
            if (new := ~self._begun[place]).any():
                self._begin(number, place[0][new], place[1][new])
            memory = self._memory[number][place]
            yield entrant.agent, memory
            self._memory[number][place] = memory

    def _begin(self, number: int, games: Index, seats: Index) -> None:
        pairs = zip(self._seeds[games].tolist(), seats.tolist(), strict=True)
        seeds = np.concatenate([np.random.SeedSequence(pair).generate_state(1) for pair in pairs])
        rows = self.entrants[number].agent.new_memory(seeds.astype(np.int64))
        if not isinstance(rows, np.ndarray) or rows.shape[:1] != seeds.shape:
            raise InvalidInput(f"new_memory must return a NumPy array of {len(seeds)} rows")
        if number not in self._memory:
            self._memory[number] = np.zeros(self.seating.shape + rows.shape[1:], rows.dtype)
        self._memory[number][games, seats], self._begun[games, seats] = rows, True

    def _that_have(self, method: str) -> list[int]:
        return [
            number
            for number, (_, agent) in enumerate(self.entrants)
            if hasattr(agent, "new_memory") and hasattr(agent, method)
        ]
