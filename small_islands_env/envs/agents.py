"""Asking an agent for its moves, and telling who is at fault when that goes wrong."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.game.backends import random_actions
from small_islands_env.game.batch import Batch
from small_islands_env.model import Kind, Moves
from small_islands_env.observation import Observation, layout
from small_islands_env.rules import Rules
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


def checked(
    observations: Any, masks: Any, rules: Rules | None = None, *, to_move: bool = True
) -> tuple[Bytes, Bools]:
    """An agent's arguments as arrays, from tensors or lists too, if they belong together."""
    masks = to_numpy(masks, "masks")
    width = _action_size(rules) if rules else None
    if masks.ndim != 2 or masks.dtype.kind not in "buif" or width not in (None, masks.shape[1]):
        raise InvalidInput(
            f"masks: must be booleans of shape [B, {width or 'A'}], "
            f"not {masks.dtype} of shape {list(masks.shape)}"
        )
    if observations is not None:  # an agent that reads only masks needs none
        observations = np.atleast_2d(to_numpy(observations, "observations"))
        if len(observations) != len(masks):
            raise InvalidInput(
                f"masks: there are {len(masks)} for {len(observations)} observations"
            )
    masks = masks.astype(np.bool_, copy=False)
    if to_move and not (allows := masks.any(axis=1)).all():
        raise InvalidInput(
            f"masks: row {allows.argmin()} allows no action; its seat is not to move"
        )
    return observations, masks


def to_numpy(values: Any, entry: str) -> Array:
    try:
        return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)
    except (ValueError, TypeError):
        raise InvalidInput(f"{entry}: must be an array, not {checks.show(values)}") from None


@lru_cache(maxsize=64)
def _action_size(rules: Rules) -> int:
    return layout(rules).action_size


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


class Random:
    """Every legal move is equally likely."""

    def __init__(self, seed: int = 0) -> None:
        self.reseed(seed)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return random_actions(checked(observations, masks, to_move=False)[1], self._rng)

    def probabilities(self, observations: Bytes, masks: Bools) -> Array:
        legal = checked(observations, masks, to_move=False)[1]
        chances, at = np.zeros(legal.shape), np.flatnonzero(legal)
        rows = at // legal.shape[1]
        chances.flat[at] = 1 / np.bincount(rows)[rows]
        return chances

    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        with np.errstate(divide="ignore"):
            log_probs = np.log(self.probabilities(observations, masks), dtype=np.float32)
        return log_probs, np.zeros(len(log_probs), np.float32)


class SeatedAgents:
    """Asks each agent once for all the games in which it is to move.

    seating: [G, seats] Positions in `agents`, or -1 for a seat that the caller plays.
    seeds: [G] From these come the seeds of new memory.
    """

    def __init__(
        self, agents: Sequence[NamedAgent], seating: Index, seeds: Array | None = None
    ) -> None:
        self.agents, self.seating = list(agents), np.array(seating, np.intp)
        self._seeds = np.array(np.arange(len(seating)) if seeds is None else seeds, np.uint64)
        self._memory: dict[int, Array] = {}  # by agent: [G, seats, …]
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
            privileged = self.agents[number].privileged
            shown = batch.observe(privileged=True) if privileged else observations
            actions[own] = self.answer(number, (rows, seats[rows]), shown[own], masks[own])
        return actions

    def answer(
        self, number: int, place: tuple[Index, Index], observations: Bytes, masks: Bools
    ) -> Index:
        """[N] One agent's actions in these games [N] and seats [N]."""
        if not hasattr((named := self.agents[number]).agent, "new_memory"):
            with named.blamed(place[0]):
                return ask(named.agent, observations, masks)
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
        """Bring an agent's memory up to date with turns whose actions are known already."""
        if not hasattr(self.agents[number].agent, "new_memory"):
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
        named = self.agents[number]
        with named.blamed(place[0]):
            if (new := ~self._begun[place]).any():
                self._begin(number, place[0][new], place[1][new])
            memory = self._memory[number][place]
            yield named.agent, memory
            self._memory[number][place] = memory

    def _begin(self, number: int, games: Index, seats: Index) -> None:
        pairs = zip(self._seeds[games].tolist(), seats.tolist(), strict=True)
        seeds = np.concatenate([np.random.SeedSequence(pair).generate_state(1) for pair in pairs])
        rows = self.agents[number].agent.new_memory(seeds.astype(np.int64))
        if not isinstance(rows, np.ndarray) or rows.shape[:1] != seeds.shape:
            raise InvalidInput(f"new_memory must return a NumPy array of {len(seeds)} rows")
        if number not in self._memory:
            self._memory[number] = np.zeros(self.seating.shape + rows.shape[1:], rows.dtype)
        self._memory[number][games, seats], self._begun[games, seats] = rows, True

    def _that_have(self, method: str) -> list[int]:
        return [
            number
            for number, (_, agent) in enumerate(self.agents)
            if hasattr(agent, "new_memory") and hasattr(agent, method)
        ]
