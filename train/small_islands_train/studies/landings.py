"""The turns on which a seat could both land and explore, and what either choice leads to."""

from dataclasses import dataclass

import numpy as np

from small_islands_agents.toolkit import naming_failures, play_out, steps
from small_islands_env import Batch, InvalidInput, Observation, Rules, layout
from small_islands_env.envs import Entrant, Lineup
from small_islands_env.model import Kind, Phase, action_kinds, margins, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.studies.job import Job

WORLDS = 16  # for each of the two choices


@dataclass(frozen=True)
class Opportunities:
    """N of them. Privileged: seats go clockwise from the one to move, and have their true cards."""

    game: Index
    observations: Bytes  # [N, O]
    landed: Bools
    scores: Array  # [N, seats]
    prospects: Array  # [N, seats] the points that landing now would bring
    played: Array  # [N, seats, 2]


def find_opportunities(job: Job, time_share: float) -> Opportunities:
    takes, lands = _kinds(job.rules)
    found = []
    for first, batch in job.batches("games to watch", time_share):
        for actions in steps(batch, job.agent):
            masks = batch.mask()
            if (games := np.flatnonzero(masks[:, takes].any(1) & masks[:, lands].any(1))).size:
                now, landed = batch.select(games), lands[actions[games]]
                found.append((first + games, now.observe(), landed, *_land_now(now, job.agent)))
    if not found:
        raise InvalidInput("no turn of these games offered both landing and exploring")
    return Opportunities(*map(np.concatenate, zip(*found, strict=True)))


def gains_of_landing(job: Job, turns: Opportunities, chosen: Index) -> Array:
    """[N, worlds, 2] Landing less waiting, in win share and in lead, at the end of the game.

    Both choices meet the same worlds. These have the true played cards, and all else drawn afresh.
    """
    rules, rows = job.rules, chosen.repeat(WORLDS)
    numbers = np.arange(len(layout(rules).cards))
    true_cards = (turns.played[rows, 1:, :, None] == numbers).any(axis=2)
    seen, seed = turns.observations[rows], job.seed + int(chosen[0])
    worlds = Batch.imagine(rules, seen, seed, beliefs=true_cards, backend="numba")
    both = worlds.select(np.tile(np.arange(len(rows)), 2))
    movers = np.arange(len(both)), both.seat
    takes, lands = _kinds(rules)
    allowed = np.repeat([lands, takes], len(rows), axis=0)
    _move(both, job.agent, allowed)
    scores = play_out(both, job.agent)
    results = np.column_stack([win_shares(scores)[movers], margins(scores)[movers]])
    landing, waiting = results.reshape(2, len(chosen), WORLDS, 2)
    gains: Array = landing - waiting
    return gains


def _move(batch: Batch, agent: Entrant, allowed: Bools | bool = True) -> None:
    with naming_failures():
        batch.step(Lineup([agent], np.zeros_like(batch.scores)).act(batch, batch.mask() & allowed))


def _kinds(rules: Rules) -> tuple[Bools, Bools]:
    """[A] The actions that take a tile, and those that land."""
    return action_kinds(rules) == Kind.TAKE, np.isin(action_kinds(rules), (Kind.SHIP, Kind.GREY))


def _land_now(batch: Batch, agent: Entrant) -> tuple[Array, Array, Array]:
    """Land in these copies and score them. Returns the last three columns of `Opportunities`."""
    rules = batch.rules
    seats = (batch.seat[:, None] + np.arange(rules.players)) % rules.players
    played = np.stack([Observation(rules, batch.observe(seat)).played for seat in seats.T], axis=1)
    before, live = batch.scores, np.arange(len(batch))
    after = before.copy()
    _move(batch, agent, _kinds(rules)[1])
    while True:
        after[live] = batch.scores
        if not (building := batch.phase == Phase.HOUSE).any():
            break
        batch, live = batch.select(building), live[building]
        _move(batch, agent)
    before, after = (np.take_along_axis(scores, seats, axis=1) for scores in (before, after))
    return before, after - before, played
