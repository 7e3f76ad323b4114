"""The turns on which a seat could both land and explore, and what either choice leads to."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from small_islands_agents.arena.checkpoints import Tape
from small_islands_agents.arena.playing import enter, steps
from small_islands_env import Batch, InvalidInput, Observation, Rules, layout
from small_islands_env.envs import NamedAgent, ask
from small_islands_env.model import Kind, Phase, action_kinds, margins, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.selfplay import AGENT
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
    """The agent's. In the copies that land at once, greedy plays for an agent with memory."""
    (takes, lands), pairing, found = _kinds(job.rules), job.pairing, []
    greedy = enter("greedy", job.rules, job.seed)
    builders = [greedy if remembers(entrant) else entrant for entrant in pairing.entrants]
    for games, batch in job.batches("games to watch", time_share):
        key, seating = (job.seed, "watched", str(games)), pairing.seating(job.rules.players, games)
        tape = pairing.tape(*key)
        greedy.agent.reseed(games.start)
        for actions in pairing.steps(batch, seating, *key, tape=tape):
            masks, ours = batch.mask(), seating[np.arange(len(batch)), batch.seat] == AGENT
            rows = np.flatnonzero(ours & masks[:, takes].any(1) & masks[:, lands].any(1))
            if rows.size:
                copies = batch.select(rows)
                turns = games.start + rows, copies.observe(), lands[actions[rows]]
                found.append((*turns, *_land_now(copies, builders, seating[rows], tape)))
    if not found:
        raise InvalidInput("no turn of these games offered both landing and exploring")
    return Opportunities(*map(np.concatenate, zip(*found, strict=True)))


def gains_of_landing(job: Job, turns: Opportunities, chosen: Index) -> Array:
    """[N, worlds, 2] Landing less waiting, in win share and in margin, at the end of the game.

    Both choices meet the same worlds. These have the true played cards, and all else drawn afresh.
    """
    rules, rows, pairing = job.rules, chosen.repeat(WORLDS), job.pairing
    numbers = np.arange(len(layout(rules).cards))
    true_cards = (turns.played[rows, 1:, :, None] == numbers).any(axis=2)
    seen, seed = turns.observations[rows], job.seed + int(chosen[0])
    worlds = Batch.imagine(rules, seen, seed, beliefs=true_cards, backend="numba")
    both = worlds.select(np.tile(np.arange(len(rows)), 2))
    movers, key = (np.arange(len(both)), both.seat), (seed, "rollouts", zlib.crc32(seen.data))

    tape, (takes, lands) = pairing.tape(*key), _kinds(rules)
    choosers = _only(job.agent, lands), _only(job.agent, takes)
    which = np.arange(2).repeat(len(rows) * rules.players).reshape(len(both), -1)
    both.step(next(steps(both, *choosers, seating=which, seed=seed, tape=tape)))
    list(pairing.steps(both, pairing.seating(rules.players, movers[1]), *key, tape=tape))
    results = np.column_stack([win_shares(both.scores)[movers], margins(both.scores)[movers]])
    landing, waiting = results.reshape(2, len(chosen), WORLDS, 2)
    gains: Array = landing - waiting
    return gains


def remembers(entrant: NamedAgent) -> bool:
    return hasattr(entrant.agent, "new_memory")


@dataclass
class _Narrowed:
    agent: Any
    allowed: Bools  # [A]

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return ask(self.agent, observations, masks & self.allowed)

    def reseed(self, seed: int) -> None:
        if hasattr(self.agent, "reseed"):
            self.agent.reseed(seed)


def _only(entrant: NamedAgent, allowed: Bools) -> NamedAgent:
    return NamedAgent(entrant.name, _Narrowed(entrant.agent, allowed))


def _kinds(rules: Rules) -> tuple[Bools, Bools]:
    """[A] The actions that take a tile, and those that land."""
    return action_kinds(rules) == Kind.TAKE, np.isin(action_kinds(rules), (Kind.SHIP, Kind.GREY))


def _land_now(
    batch: Batch, entrants: list[NamedAgent], seating: Index, tape: Tape | None
) -> tuple[Array, Array, Array]:
    """Land in these copies and score them. Returns the last three columns of `Opportunities`."""
    rules = batch.rules
    seats = (batch.seat[:, None] + np.arange(rules.players)) % rules.players
    played = np.stack([Observation(rules, batch.observe(seat)).played for seat in seats.T], axis=1)
    before, after, live = batch.scores, batch.scores, np.arange(len(batch))
    batch.step(next(steps(batch, _only(entrants[AGENT], _kinds(rules)[1]), tape=tape)))
    while True:
        after[live] = batch.scores
        if not (building := batch.phase == Phase.HOUSE).any():
            break
        batch, live = batch.select(building), live[building]
        batch.step(next(steps(batch, *entrants, seating=seating[live], tape=tape)))
    before, after = (np.take_along_axis(scores, seats, axis=1) for scores in (before, after))
    return before, after - before, played
