"""Finding bluffs exactly, by following every move that two agents may make in a small game."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from small_islands_agents.arena.playing import Plan
from small_islands_agents.exact.choices import Packed
from small_islands_agents.exact.tree import deals
from small_islands_agents.interfaces.belief_model import Beliefs, belief_model
from small_islands_env import Batch, Observation, Rules, model
from small_islands_env.envs import NamedAgent
from small_islands_env.typing import Array, Bytes, Index
from small_islands_train.studies.bluffs import LEAST_COST, Sides, chances, decisions, have_a_choice
from small_islands_train.studies.job import Columns, joined

LEAST_CHANCE = 1e-4  # a rarer move is left out; a solver leaves a trace of every move
MOST_HISTORIES = 100_000  # of one length, that play may reach
_AT_ONCE = 4_096


class TooManyHistories(Exception):
    pass


class Histories(NamedTuple):
    """B ways in which the game may have gone, all of one length."""

    batch: Batch
    chance: Array  # [B]
    deal: Index  # [B]
    actions: Index  # [B, length]


def walk(
    rules: Rules, seat: int, agents: Sequence[NamedAgent]
) -> Iterator[tuple[Histories, Columns]]:
    """Length by length: the histories, and the `row`, `action` and `chance` of each move made."""
    batch = Batch.from_deals(rules, deals(rules), backend="numba")
    every = np.arange(len(batch))
    now = Histories(
        batch, np.full(len(batch), 1 / len(batch)), every, np.zeros((len(batch), 0), int)
    )
    while not now.batch.done.all():
        rows, actions, shares = _moves(now.batch, seat, agents)
        if len(rows) > MOST_HISTORIES:
            raise TooManyHistories
        chance, after = now.chance[rows] * shares, now.batch.select(rows)
        yield now, {"row": rows, "action": actions, "chance": chance}
        after.step(actions)
        now = Histories(
            after, chance, now.deal[rows], np.column_stack([now.actions[rows], actions])
        )


def _moves(batch: Batch, seat: int, agents: Sequence[NamedAgent]) -> tuple[Index, Index, Array]:
    """The row, the action and the probability [M] of each move that may follow in a live game."""
    parts = []
    for agent, turn in zip(agents, (batch.seat == seat, batch.seat != seat), strict=True):
        asked = np.flatnonzero(turn & ~batch.done)
        for first in range(0, len(asked), _AT_ONCE):
            some = asked[first : first + _AT_ONCE]
            table = chances(agent, batch.select(some))
            row, action = (table >= LEAST_CHANCE).nonzero()
            shares = table[row, action]
            parts.append((some[row], action, shares / np.bincount(row, shares)[row]))
    rows, actions, shares = map(np.concatenate, zip(*parts, strict=True))
    return rows, actions, shares


def _expected(
    batch: Batch, rows: Index, actions: Index, seat: int, agents: Sequence[NamedAgent]
) -> Array:
    """[M] The seat's expected win share after these moves [M]."""
    values = np.zeros(len(rows))
    for first in range(0, len(rows), _AT_ONCE):
        some = slice(first, first + _AT_ONCE)
        after = batch.select(rows[some])
        after.step(actions[some])
        values[some] = model.win_shares(after.scores)[:, seat] * after.done
        if not after.done.all():
            row, action, share = _moves(after, seat, agents)
            later = share * _expected(after, row, action, seat, agents)
            values[some] += np.bincount(row, later, len(after))
    return values


@dataclass(frozen=True)
class Posterior:
    """The belief of a seat that knows how both sides play. Off their paths, it is uniform."""

    rules: Rules
    keys: Array  # [K] rising: the hashes of observations
    weights: Array  # [K, card numbers]

    def predict(self, observations: Bytes) -> Array:
        keys = Packed.of(observations).keys()
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        uniform = belief_model("uniform", self.rules).predict(observations)
        known = (self.keys[at] == keys) & self.weights[at].any(axis=1)
        chances: Array = np.where(known[:, None, None], self.weights[at, None], uniform)
        return chances


def posteriors(plan: Plan) -> tuple[Beliefs, Beliefs]:
    """The rival's belief in the agent's card, and the agent's in the rival's."""
    rules, names = plan.rules, np.arange(len(model.cards(plan.rules).names))
    found: tuple[list[Columns], list[Columns]] = [], []
    for seat in range(2):
        for now, _ in walk(rules, seat, plan.agents(seat)):
            if (rows := np.flatnonzero(model.in_turns(now.batch.phase))).size:
                batch = now.batch.select(rows)
                for parts, owner in zip(found, (seat, 1 - seat), strict=True):
                    played = Observation(rules, batch.observe(owner)).played[..., None]
                    weights = (played == names).any(axis=1) * now.chance[rows, None]
                    parts.append(
                        {"key": Packed.of(batch.observe(1 - owner)).keys(), "weights": weights}
                    )
    models = []
    for seen in map(joined, found):
        keys, which = np.unique(seen["key"], return_inverse=True)
        np.add.at(weights := np.zeros((len(keys), len(names))), which, seen["weights"])
        models.append(Beliefs("exact", rules, Posterior(rules, keys, weights)))
    return models[0], models[1]


def exact_moves(seats: range, plan: Plan, reading: Beliefs) -> Columns:
    """The rows of `decisions` for every history, with their chances and their alternatives."""
    parts = []
    for seat in seats:
        sides = Sides.of(plan, seat, standing_in=False)
        for number, (now, made) in enumerate(walk(plan.rules, seat, sides.real)):
            if not (counted := have_a_choice(now.batch)[made["row"]]).any():
                continue
            rows, actions, chance = (column[counted] for column in made.values())
            part = decisions(
                now.batch.select(rows), actions, now.deal[rows], number, sides, reading
            )
            part |= _examine(now, rows, actions, part["lowers"], sides)
            parts.append(part | {"chance": chance / 2})
    return joined(parts)


def _examine(now: Histories, rows: Index, made: Index, lowers: Array, sides: Sides) -> Columns:
    """A move's value is a mean over the histories that the agent cannot tell apart."""
    batch, seat = now.batch, sides.seat
    own = batch.seat[rows] == seat
    worse, cost, gain = np.full((3, len(rows)), np.nan)
    alternative, history = np.full((2, len(rows)), None, object)
    if own.any():
        seen = Observation(batch.rules, batch.observe(seat))
        state = np.unique(Packed.of(seen.rows).keys(), return_inverse=True)[1]
        row, action = batch.legal_actions()
        tried = np.isin(row, rows[own])
        row, action = row[tried], action[tried]
        options, which = np.unique(np.c_[state[row], action], axis=0, return_inverse=True)
        codes = options @ [size := batch.mask().shape[1], 1]
        played = codes.searchsorted(state[rows[own]] * size + made[own])

        def values(games: Batch, agents: Sequence[NamedAgent], wanted: Array) -> Array:
            at = np.isin(which, wanted)
            sums = now.chance[row[at]] * _expected(games, row[at], action[at], seat, agents)
            means: Array = np.bincount(which[at], sums, len(codes)) / np.bincount(
                which, now.chance[row]
            )
            return means

        shown = batch.select(np.arange(len(batch)), rules=sides.face_up_rules)
        face_up = values(shown, sides.face_up, np.arange(len(codes)))
        ranked = np.lexsort([-face_up.round(9), options[:, 0]])
        best = ranked[options[:, 0].searchsorted(options[played, 0])]
        worse[own] = face_up[best] - face_up[played] >= LEAST_COST
        bluffs = (worse == 1) & lowers
        real = values(batch, sides.real, np.r_[played[bluffs[own]], best[bluffs[own]]])
        cost[bluffs] = (face_up[best] - face_up[played])[bluffs[own]]
        gain[bluffs] = (real[played] - real[best])[bluffs[own]]
        alternative[own] = model.Moves(seen, rows[own], options[best, 1]).notation()
        alternative[worse != 1] = None
        for at in np.flatnonzero(bluffs):
            history[at] = np.r_[now.actions[rows[at]], made[at]]
    return {
        "alternative": alternative,
        "worse": worse,
        "cost": cost,
        "gain": gain,
        "history": history,
    }
