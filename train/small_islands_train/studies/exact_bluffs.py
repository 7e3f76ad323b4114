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
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.studies import bluffs
from small_islands_train.studies.job import Columns, joined

LEAST_CHANCE = 1e-4  # a rarer move is left out; a solver leaves a trace of every move
MOST_HISTORIES = 100_000  # of one length, that play may reach
_AT_ONCE = 4_096


class TooManyHistories(Exception):
    pass


class Step(NamedTuple):
    """B ways in which the game may have gone, all of one length, and M moves that may follow."""

    batch: Batch
    chance: Array  # [B]
    deal: Index  # [B]
    past: Index  # [B, length] the actions so far
    row: Index  # [M]
    action: Index  # [M]
    share: Array  # [M] of its row's chance


def walk(rules: Rules, seat: int, agents: Sequence[NamedAgent]) -> Iterator[Step]:
    """With the first agent in that seat."""
    batch = Batch.from_deals(rules, deals(rules), backend="numba")
    deal = np.arange(len(batch))
    chance, past = np.full(len(deal), 1 / len(deal)), np.zeros((len(deal), 0), np.intp)
    while not batch.done.all():
        row, action, share = _moves(batch, seat, agents)
        if len(row) > MOST_HISTORIES:
            raise TooManyHistories
        yield Step(batch, chance, deal, past, row, action, share)
        batch, chance, deal = batch.select(row), chance[row] * share, deal[row]
        batch.step(action)
        past = np.column_stack([past[row], action])


def _moves(batch: Batch, seat: int, agents: Sequence[NamedAgent]) -> tuple[Index, Index, Array]:
    """The row, the action and the probability [M] of each move that may follow in a live game."""
    parts = []
    for agent, turn in zip(agents, (batch.seat == seat, batch.seat != seat), strict=True):
        asked = np.flatnonzero(turn & ~batch.done)
        for first in range(0, len(asked), _AT_ONCE):
            some = asked[first : first + _AT_ONCE]
            table = bluffs.chances(agent, batch.select(some))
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
        for now in walk(rules, seat, plan.agents(seat)):
            if (rows := np.flatnonzero(model.in_turns(now.batch.phase))).size:
                batch = now.batch.select(rows)
                for parts, owner in zip(found, (seat, 1 - seat), strict=True):
                    played = Observation(rules, batch.observe(owner)).played[..., None]
                    weights = (played == names).any(axis=1) * now.chance[rows, None]
                    keys = Packed.of(batch.observe(1 - owner)).keys()
                    parts.append({"key": keys, "weights": weights})
    models = []
    for seen in map(joined, found):
        keys, which = np.unique(seen["key"], return_inverse=True)
        np.add.at(weights := np.zeros((len(keys), len(names))), which, seen["weights"])
        models.append(Beliefs("exact", rules, Posterior(rules, keys, weights)))
    return models[0], models[1]


def exact_moves(seats: range, plan: Plan, reading: Beliefs) -> Columns:
    """The rows of `decisions` for every history, with their chances and their verdicts."""
    parts, every_deal = [], deals(plan.rules)
    for seat in seats:
        sides = bluffs.Sides.of(plan, seat, standing_in=False)
        for number, now in enumerate(walk(plan.rules, seat, sides.real)):
            if not (counted := bluffs.have_a_choice(now.batch)[now.row]).any():
                continue
            rows, made = now.row[counted], now.action[counted]
            batch = now.batch.select(rows)
            moves = bluffs.decisions(batch, made, now.deal[rows], number, sides, reading)
            own, found = np.flatnonzero(batch.seat == seat), np.zeros((0, 4))
            if own.size:
                found = _verdicts(now, rows[own], made[own], moves["lowers"][own], sides)
            seen = Observation(plan.rules, batch.observe()[own])
            moves = bluffs.with_verdicts(moves, own, seen, found)
            for at in np.flatnonzero(~np.isnan(moves["cost"])):
                history = np.r_[now.past[rows[at]], made[at]]
                moves["history"][at] = every_deal[moves["game"][at]], history
            parts.append(moves | {"chance": now.chance[rows] * now.share[counted] / 2})
    return joined(parts)


def _verdicts(now: Step, rows: Index, made: Index, lowers: Bools, sides: bluffs.Sides) -> Array:
    """[N, 4] A move's value is a mean over the histories that the agent cannot tell apart."""
    masks, each = now.batch.mask(), np.arange(len(rows))
    state = np.unique(Packed.of(now.batch.observe(sides.seat)).keys(), return_inverse=True)[1]
    actions = np.flatnonzero(masks[rows].any(axis=0))  # [K]

    def values(batch: Batch, agents: Sequence[NamedAgent], wanted: Index) -> Array:
        """[N, K] Only the states of the wanted rows are worked out."""
        row, column = (masks[:, actions] & np.isin(state, state[wanted])[:, None]).nonzero()
        shares = _expected(batch, row, actions[column], sides.seat, agents)
        sums = np.zeros((state.max() + 1, len(actions)))
        np.add.at(sums, (state[row], column), now.chance[row] * shares)
        means = sums / np.bincount(state, now.chance)[:, None]
        return np.where(masks[rows[:, None], actions], means[state[rows]], -1)

    shown = now.batch.select(np.arange(len(state)), rules=sides.face_up_rules)
    face_up = values(shown, sides.face_up, rows)
    played, best = actions.searchsorted(made), face_up.round(9).argmax(axis=1)
    cost = face_up[each, best] - face_up[each, played]
    worse = cost >= bluffs.LEAST_COST
    real = values(now.batch, sides.real, rows[worse & lowers])
    worth = np.where(worse & lowers, [cost, real[each, played] - real[each, best]], np.nan)
    return np.column_stack([actions[best], worse, *worth])
