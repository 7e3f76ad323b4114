"""Single-observer information-set Monte Carlo tree search."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from small_islands_agents.search.rollouts import GAMES_AT_ONCE, MAX_ROLLOUTS, imagine
from small_islands_env import Batch, Observation, Rules, random_actions
from small_islands_env._plumbing import checks
from small_islands_env.envs.agents import checked
from small_islands_env.model import Kind, Moves, leads, legal_moves
from small_islands_env.typing import Bools, Bytes, Index

ROLLOUTS = 512
EXPLORATION = 0.35
LEAD_SCALE = 15.0  # a lead of so many points is worth 0.88, and a tie 0.5
WAVES = 8  # the rollouts of a wave run side by side; the tree learns between waves
MOST_IN_WAVE = 128


@dataclass(slots=True)
class Node:
    """A move, with what it has paid the seat that made it."""

    seat: int = 0
    available: int = 1  # the worlds in which it could have been chosen
    visits: int = 0
    finished: int = 0
    total: float = 0.0
    children: dict[int, "Node"] = field(default_factory=dict)

    @property
    def mean(self) -> float:
        return self.total / self.finished if self.finished else 0.5

    def ucb(self) -> float:
        """UCB1. Visits count at once, which spreads the rollouts of a wave over the moves."""
        return self.mean + EXPLORATION * math.sqrt(math.log(self.available) / self.visits)


class Ismcts:
    """Each rollout draws a new world, walks down one shared tree, and plays on at random."""

    def __init__(self, rules: Rules, seed: int = 0, *, rollouts: int = ROLLOUTS) -> None:
        self.rules, self._rollouts = rules, checks.whole(rollouts, "rollouts", 1, MAX_ROLLOUTS)
        self._wave = min(math.ceil(rollouts / WAVES), MOST_IN_WAVE)
        self.reseed(seed)

    def for_rules(self, rules: Rules) -> "Ismcts":
        return Ismcts(rules, rollouts=self._rollouts)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        chosen = random_actions(masks, self._rng)
        open_rows, at_once = np.flatnonzero(masks.sum(axis=1) > 1), GAMES_AT_ONCE // self._wave
        for start in range(0, len(open_rows), at_once):
            rows = open_rows[start : start + at_once]
            chosen[rows] = self._decide(observations[rows], masks[rows])
        return chosen

    def _decide(self, observations: Bytes, masks: Bools) -> list[int]:
        roots = [Node() for _ in masks]
        for spent in range(0, self._rollouts, self._wave):
            rows = np.arange(len(roots)).repeat(min(self._wave, self._rollouts - spent))
            worlds = imagine(self.rules, observations[rows], int(self._rng.integers(2**62)))
            paths = self._descend(worlds, [roots[row] for row in rows], masks[rows])
            while not worlds.done.all():
                worlds.step(random_actions(worlds.mask(), self._rng, backend=worlds.backend))
            payoffs = (1 + np.tanh(leads(worlds.scores) / LEAD_SCALE)) / 2
            for path, payoff in zip(paths, payoffs.tolist(), strict=True):
                for node in path[1:]:
                    node.finished += 1
                    node.total += payoff[node.seat]
        best = []
        for root, (keys, moves) in zip(roots, self._keyed_moves(observations, masks), strict=True):
            key = max(root.children, key=lambda k: (root.children[k].visits, root.children[k].mean))
            best.append(moves[keys.index(key)])
        return best

    def _descend(self, worlds: Batch, roots: list[Node], masks: Bools) -> list[list[Node]]:
        """Follow the tree in each world until a node is added. Returns the nodes passed."""
        paths, inside = [[root] for root in roots], np.arange(len(roots))
        while inside.size:
            moves, seats, stay = random_actions(masks, self._rng), worlds.seat.tolist(), []
            keyed = self._keyed_moves(worlds.observe()[inside], masks[inside])
            for world, (keys, legal) in zip(inside.tolist(), keyed, strict=True):
                children = paths[world][-1].children
                choice = self._choose(children, keys)
                child = children.setdefault(keys[choice], Node(seats[world]))
                if child.visits:
                    stay.append(world)
                child.visits += 1
                paths[world].append(child)
                moves[world] = legal[choice]
            worlds.step(moves)
            inside, masks = np.array(stay, np.intp), worlds.mask()
            inside = inside[~worlds.done[inside]]
        return paths

    def _choose(self, children: dict[int, Node], keys: list[int]) -> int:
        """A position in `keys`: of an untried move if there is one, or of the most promising."""
        nodes = [children[key] for key in keys if key in children]
        for node in nodes:
            node.available += 1
        if len(nodes) < len(keys):
            untried = [at for at, key in enumerate(keys) if key not in children]
            return untried[self._rng.integers(len(untried))]
        bounds = [node.ucb() for node in nodes]
        return bounds.index(max(bounds))

    def _keyed_moves(self, observations: Bytes, masks: Bools) -> list[tuple[list[int], list[int]]]:
        """For each row, the keys of its legal moves and their actions."""
        moves = legal_moves(Observation(self.rules, observations), masks)
        keys, legal = move_keys(moves), moves.action
        ends = moves.row.searchsorted(np.arange(len(masks) + 1))
        return [(keys[a:b].tolist(), legal[a:b].tolist()) for a, b in pairwise(ends)]


def move_keys(moves: Moves) -> Index:
    """A number for each move that means the same in every world, as the slots in actions do not."""
    things = moves.cards + moves.resources + [moves.tile, moves.rotation]
    parts = (moves.seen.observer[moves.row], moves.kind, *things, moves.cell + moves.region)
    return np.ravel_multi_index((*parts, moves.token * (moves.kind == Kind.PORT)), (256,) * 6)
