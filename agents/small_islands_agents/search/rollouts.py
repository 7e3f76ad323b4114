"""Paired rollouts: a few moves, each played on in the same imagined games.

What luck the games hold then cancels between the moves. Search, advice and studies all use this.
"""

from dataclasses import dataclass, fields
from importlib.util import find_spec
from itertools import count
from typing import Any, Literal

import numpy as np

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_env import Batch, Observation, Rules
from small_islands_env.envs.agents import ask
from small_islands_env.model import Phase, leads, margins
from small_islands_env.typing import Array, Bytes, Index

MAX_ROLLOUTS = 100_000
GAMES_AT_ONCE = 2_048  # bounds the memory, whatever the budget and the number of positions
WORLDS_AT_ONCE = 256
NOT_TRIED = -1
_ALIKE_MOVES = 2  # after more, nearly all worlds look different

Until = Literal["end", "round", "turn"] | int


@dataclass(frozen=True)
class Outcomes:
    """What rollouts came to for the seat that made their first move; NaN for a move not tried."""

    value: Array  # the default reward; the critic's estimate of it where the game is not over
    win_share: Array  # the same, from 0 to 1
    lead: Array  # where the rollout stopped, with secret points
    margin: Array
    round_points: Array  # from its houses in the present round; NaN if that was not scored yet
    houses_left: Array  # after that scoring


def imagine(rules: Rules, observations: Bytes, seed: int, beliefs: Array | None = None) -> Batch:
    """The back ends give the same games, so the faster one is taken where it is installed."""
    backend = "numba" if find_spec("numba") else "numpy"
    return Batch.imagine(rules, observations, seed, beliefs=beliefs, backend=backend)


def try_moves(
    policy: Any,
    rules: Rules,
    observations: Bytes,
    moves: Index,
    worlds: int,
    seed: int,
    *,
    beliefs: Array | None = None,
    **options: Any,
) -> Outcomes:
    """[N, K, worlds] `roll_out` for moves [N, K] in worlds imagined from observations [N, O].

    The worlds do not depend on the moves.
    """
    rows, parts = np.arange(len(moves)).repeat(worlds), []
    for first in range(0, len(rows), WORLDS_AT_ONCE):
        some, drawn = rows[first : first + WORLDS_AT_ONCE], derive_seed(seed, first)
        batch = imagine(
            rules, observations[some], drawn, None if beliefs is None else beliefs[some]
        )
        parts.append(vars(roll_out(batch, moves[some], policy, seed=drawn, **options)).values())
    columns = map(np.concatenate, zip(*parts, strict=True))
    return Outcomes(*(c.reshape(len(moves), worlds, -1).swapaxes(1, 2) for c in columns))


def roll_out(
    worlds: Batch,
    moves: Index,
    policy: Any,
    *,
    rival: Any = None,
    critic: Any = None,
    until: Until = "end",
    seed: int | None = None,
) -> Outcomes:
    """[W, K] Play each of the moves [W, K] in a copy of its world, and play on.

    moves: actions, or `NOT_TRIED`.
    policy, rival: agents without memory, for the mover and the other seats. By default, `policy`.
    critic: its `evaluate` values a game that stops early. By default, `policy`.
    until: "end", or the mover's first decision in a new "round", or at its next "turn". A number
        stops at its first decision in a new round or after so many moves. A network's values over
        the second half of them are then averaged, which halves their noise for nothing.
    seed: reseeds the agents.
    """
    agents = policy, policy if rival is None else rival
    for number, agent in enumerate(agents):
        if seed is not None and hasattr(agent, "reseed"):
            agent.reseed(derive_seed(seed, number))
    table = np.full((len(fields(Outcomes)), *np.shape(moves)), np.nan)
    world, column = np.nonzero(moves != NOT_TRIED)
    for first in range(0, len(world), GAMES_AT_ONCE):
        at = world[first : first + GAMES_AT_ONCE], column[first : first + GAMES_AT_ONCE]
        played = _play_on(worlds.select(at[0]), moves[at], *agents, critic or policy, until)
        table[:, *at] = list(vars(played).values())
    return Outcomes(*table)


def _play_on(
    batch: Batch, actions: Index, policy: Any, rival: Any, critic: Any, until: Until
) -> Outcomes:
    rules, rows, movers = batch.rules, np.arange(len(batch)), batch.seat
    out = Outcomes(*np.full((len(fields(Outcomes)), len(batch)), np.nan))
    round_, before = Observation(rules, batch.observe()).round.copy(), batch.scores[rows, movers]
    averages = isinstance(until, int) and critic is policy is rival and hasattr(policy, "judge")
    half, (sums, counts) = int(until) / 2 if averages else np.inf, np.zeros((2, len(batch)))
    for played in count(1):
        batch.step(actions)
        seen, masks, done = Observation(rules, batch.observe()), batch.mask(), batch.done
        seat, scores = movers[rows], batch.scores
        own, scored = batch.seat == seat, done | (seen.round > round_[rows])

        at = np.flatnonzero(scored & np.isnan(out.round_points[rows]))
        place = at, (seat[at] - seen.observer[at]) % rules.seats
        out.round_points[rows[at]] = (
            scores[at, seat[at]] - before[rows[at]] - seen.ship_points[place]
        )
        out.houses_left[rows[at]] = rules.numbers.houses - seen.houses_built[place]

        far = scored | (played >= until) if isinstance(until, int) else scored & (until == "round")
        far |= (seen.phase == Phase.TURN) & (until == "turn")
        valued = far & own & ~done  # a value speaks only for the seat to move
        if valued.any():
            out.value[rows[valued]] = _values(critic, batch, seen, masks, valued)
        if (at := np.flatnonzero(done | valued)).size:
            out.value[rows[done]] = batch.rewards[done, seat[done]]
            if played > half:  # the last value stands for the moves that are left
                ended, last = rows[at], max(2 * half + 1 - played, 1)
                out.value[ended] = (sums[ended] + last * out.value[ended]) / (counts[ended] + last)
            out.lead[rows[at]] = leads(scores)[at, seat[at]]
            out.margin[rows[at]] = margins(scores)[at, seat[at]]
        if not (going := ~(done | valued)).any():
            break

        actions = np.zeros(len(rows), np.intp)
        turns = [(policy, going)] if rival is policy else [(policy, own), (rival, ~own)]
        for agent, to_move in turns:
            if (asked := to_move & going).any():
                shown = _shown(agent, batch, seen)[asked], masks[asked]
                if played > half:
                    actions[asked], values = agent.judge(*shown)
                    signs = np.where(own, 1, -1 * (rules.players == 2))[asked]
                    sums[rows[asked]] += signs * values
                    counts[rows[asked]] += abs(signs)
                else:
                    actions[asked] = _actions(agent, *shown, alike=played <= _ALIKE_MOVES)
        if not going.all():
            batch, rows, actions = batch.select(going), rows[going], actions[going]
    out.win_share[:] = np.clip((out.value * (rules.seats - 1) + 1) / rules.seats, 0, 1)
    return out


def _shown(agent: Any, batch: Batch, seen: Observation) -> Bytes:
    return batch.observe(privileged=True) if getattr(agent, "privileged", False) else seen.rows


def _values(critic: Any, batch: Batch, seen: Observation, masks: Array, which: Array) -> Array:
    observations = _shown(critic, batch, seen)[which]
    if hasattr(critic, "values"):  # it spares itself the moves
        return np.asarray(critic.values(observations, masks[which])[:, 0])
    return np.asarray(critic.evaluate(observations, masks[which])[1])


def _actions(agent: Any, observations: Bytes, masks: Array, *, alike: bool) -> Index:
    if not (alike and getattr(agent, "deterministic", False)):
        return ask(agent, observations, masks)
    # Until a tile is drawn, a seat sees the same in all worlds, and is asked only once.
    rows = observations.view(f"V{observations.shape[1]}")[:, 0]
    _, firsts, twin = np.unique(rows, return_index=True, return_inverse=True)
    return ask(agent, observations[firsts], masks[firsts])[twin]
