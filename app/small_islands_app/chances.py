"""A move's chance to win, in worlds that are imagined from the mover's observation.

A chance that is shown to anyone comes from games played to the end. A network's value is quicker
and less noisy, but can be far off in positions unlike its own games, so it only picks what to test.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np

import small_islands_agents as agents
from small_islands_agents.arena.playing import enter, play_out
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.reports.intervals import wilson
from small_islands_app import advice
from small_islands_env import Batch, Game, Rules, model
from small_islands_env.envs import ask
from small_islands_env.typing import Array, Bytes, Index

MAX_WORLDS = 10_000
_GAMES_AT_ONCE = 1024


@dataclass(frozen=True)
class Trials:
    """Positions, and the same number of moves to try in each."""

    rules: Rules
    observations: Bytes  # [N, O] the movers'
    actions: Index  # [N, moves]

    @classmethod
    def of(cls, games: Sequence[Game], moves: Sequence[Sequence[str]]) -> Self:
        actions = [list(map(game.action, tried)) for game, tried in zip(games, moves, strict=True)]
        return cls(games[0].rules, np.stack([game.observe() for game in games]), np.array(actions))


def played_out(agent: agents.Agent, trials: Trials, worlds: int, seed: int) -> Array:
    """[N, moves, worlds] The mover's share of the win, with one agent playing every seat."""
    spec = agent if advice.has_values(agent) else "greedy"  # others may be slow, or cost

    def finish(batch: Batch, movers: Index) -> Array:
        shares = model.win_shares(play_out(batch, enter(spec, batch.rules, seed)))
        return shares[np.arange(len(batch)), movers]

    return _in_worlds(trials, worlds, seed, finish)


def valued(agent: agents.Agent, trials: Trials, worlds: int, seed: int) -> Array:
    """[N, moves, worlds] The same, by the agent's value at the mover's next turn."""
    assert advice.has_values(agent)

    def finish(batch: Batch, movers: Index) -> Array:
        seats, rows, values = batch.rules.seats, np.arange(len(batch)), np.zeros(len(batch))
        while True:
            seen, masks, done = batch.observe(), batch.mask(), batch.done
            values[rows[done]] = batch.rewards[done, movers[rows[done]]]
            due = (batch.seat == movers[rows]) & (batch.phase == model.Phase.TURN)
            if due.any():
                values[rows[due]] = advice.evaluate(agent, seen[due], masks[due])[1]
            if not (going := ~(done | due)).any():
                return np.clip((values * (seats - 1) + 1) / seats, 0, 1)
            batch, rows = batch.select(going), rows[going]
            batch.step(ask(agent, seen[going], masks[going]))

    return _in_worlds(trials, worlds, seed, finish)


def estimate(shares: Array) -> agents.Estimate:
    """The chance that shares [worlds] show. Its interval is never empty, even if all are alike."""
    return wilson(float(shares.mean()), len(shares))


def method(agent: agents.Agent, name: str) -> str:
    """How `played_out` works for this agent, for people."""
    player = name if advice.has_values(agent) else "greedy"
    return f"with {player} playing every seat to the end"


@cache
def shipped_beliefs(rules: Rules) -> agents.BeliefModel | None:
    """The champion's model of its rivals' cards, where it is installed and there are any."""
    fits = advice.HAS_NETWORKS and not rules.solo
    return agents.belief_model("champion", rules) if fits else None


def _in_worlds(
    trials: Trials, worlds: int, seed: int, finish: Callable[[Batch, Index], Array]
) -> Array:
    """All moves of a trial meet the same worlds, so that some of their luck cancels.

    A rival with a card drawn evenly has not built for it, which would flatter the mover.
    """
    reader = shipped_beliefs(trials.rules)
    beliefs = reader.predict(trials.observations) if reader else None
    size, width = trials.actions.shape
    backend = "numba" if advice.HAS_NETWORKS else "numpy"  # the networks' extra brings Numba
    trial_of_world, parts = np.arange(size).repeat(worlds), []
    for first in range(0, len(trial_of_world), step := max(1, _GAMES_AT_ONCE // width)):
        rows = trial_of_world[first : first + step]
        seen, believed = trials.observations[rows], None if beliefs is None else beliefs[rows]
        drawn = derive_seed(seed, first)
        imagined = Batch.imagine(trials.rules, seen, drawn, beliefs=believed, backend=backend)
        batch = imagined.select(np.arange(len(rows)).repeat(width))
        movers = batch.seat
        batch.step(trials.actions[rows].ravel())
        parts.append(finish(batch, movers))
    return np.concatenate(parts).reshape(size, worlds, width).swapaxes(1, 2)
