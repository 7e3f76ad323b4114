"""The turns on which a seat could both land and explore, and what either choice leads to."""

from dataclasses import dataclass

import numpy as np

from small_islands_agents import Agent
from small_islands_env import Batch, InvalidInput, Observation, Rules, layout
from small_islands_env.engine.constants import HOUSE
from small_islands_env.model import margins, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train import selfplay
from small_islands_train.studies.bench import Bench

WORLDS = 16  # for each of the two choices


@dataclass(frozen=True)
class Chances:
    """N of them. Privileged: seats go clockwise from the one to move, and have their true cards."""

    game: Index
    observations: Bytes  # [N, O]
    landed: Bools
    scores: Array  # [N, seats]
    prospects: Array  # [N, seats] the points that landing now would bring
    played: Array  # [N, seats, 2]


def find_chances(bench: Bench, time_share: float) -> Chances:
    takes, lands = _kinds(bench.rules)
    found = []
    for first, batch in bench.batches("games to watch", time_share):
        for step in selfplay.steps(batch, bench.table):
            rows = np.flatnonzero(step.masks[:, takes].any(1) & step.masks[:, lands].any(1))
            if rows.size:
                games, landed = step.games[rows], lands[step.actions[rows]]
                at_stake = _at_stake(batch.select(games), bench.agent)
                found.append((first + games, step.observations[rows], landed, *at_stake))
    if not found:
        raise InvalidInput("no turn of these games offered both landing and exploring")
    return Chances(*map(np.concatenate, zip(*found, strict=True)))


def gains_of_landing(bench: Bench, chances: Chances, chosen: Index) -> Array:
    """[N, worlds, 2] Landing less waiting, in win share and in lead, at the end of the game.

    Both choices meet the same worlds. These have the true played cards, and all else drawn afresh.
    """
    rules, rows = bench.rules, chosen.repeat(WORLDS)
    numbers = np.arange(len(layout(rules).cards))
    true_cards = (chances.played[rows, 1:, :, None] == numbers).any(axis=2)
    worlds = Batch.imagine(
        rules,
        chances.observations[rows],
        bench.seed + int(chosen[0]),
        beliefs=true_cards,
        backend=selfplay.BACKEND,
    )
    both = worlds.select(np.tile(np.arange(len(rows)), 2))
    movers = np.arange(len(both)), both.seat
    takes, lands = _kinds(rules)
    allowed = np.repeat([lands, takes], len(rows), axis=0)
    both.step(bench.agent.act(both.observe(), both.mask() & allowed))
    scores = selfplay.play_out(both, bench.table)
    results = np.column_stack([win_shares(scores)[movers], margins(scores)[movers]])
    landing, waiting = results.reshape(2, len(chosen), WORLDS, 2)
    gains: Array = landing - waiting
    return gains


def _kinds(rules: Rules) -> tuple[Bools, Bools]:
    """[A] The actions that take a tile, and those that land."""
    actions, (takes, lands) = layout(rules).actions, np.zeros((2, layout(rules).action_size), bool)
    takes[actions["take"]] = lands[actions["ship"]] = lands[actions["grey"]] = True
    return takes, lands


def _at_stake(batch: Batch, agent: Agent) -> tuple[Array, Array, Array]:
    """Land in these copies and score them. Returns the last three columns of `Chances`."""
    rules = batch.rules
    seats = (batch.seat[:, None] + np.arange(rules.players)) % rules.players
    played = np.stack([Observation(rules, batch.observe(seat)).played for seat in seats.T], axis=1)
    before, live = batch.scores, np.arange(len(batch))
    after, masks = before.copy(), batch.mask() & _kinds(rules)[1]
    while True:
        batch.step(agent.act(batch.observe(), masks))
        after[live] = batch.scores
        if not (building := batch.phase == HOUSE).any():
            break
        batch, live = batch.select(building), live[building]
        masks = batch.mask()
    before, after = (np.take_along_axis(scores, seats, axis=1) for scores in (before, after))
    return before, after - before, played
