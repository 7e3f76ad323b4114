"""Best responses, NashConv and equilibria, on the tree of a small game."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from small_islands_agents.arena.playing import naming_failures
from small_islands_agents.exact.choices import Choices, runs
from small_islands_agents.exact.tables import BestResponse, Equilibrium, Table
from small_islands_agents.exact.tree import Tree, check_small, tree_of
from small_islands_agents.loading import Spec, load, name_of
from small_islands_env import InvalidInput, Rules, layout
from small_islands_env._plumbing import checks
from small_islands_env._plumbing.progress import progress_bar
from small_islands_env.envs import NamedAgent
from small_islands_env.envs.agents import to_numpy
from small_islands_env.typing import Array

MAX_ITERATIONS = 20_000
_LARGE = 100_000  # information states
_FORGETTING, _AVERAGING = 2.3, 5.0  # powers of the iteration that weigh early ones down
_SLIPS = 1e-30  # the weight of uniform play
_PER_POINT = 1e-10  # of lead: among moves that win alike, the solver takes the one that scores

Plans = Sequence[Array]  # [S] for each seat


@dataclass(frozen=True)
class Solution:
    """An equilibrium of a small game. The true value is within `nash_conv` of `value`."""

    value: float  # seat 0's expected reward: 1 for a win, 0 for a tie, -1 for a loss
    nash_conv: float
    information_states: int  # of both seats
    agent: Equilibrium = field(repr=False)


@dataclass(frozen=True)
class Response:
    """The best response to an agent."""

    values: tuple[float, float]  # its expected reward in each seat
    agent: BestResponse = field(repr=False)

    @property
    def nash_conv(self) -> float:
        return sum(self.values)


def nash_conv(agent: Spec, rules: Rules, *, quiet: bool = True) -> float:
    """What a best response to the agent earns in one seat, plus what it earns in the other.

    It is 0 for an equilibrium and at most 2, as in OpenSpiel. The agent needs `probabilities`.
    """
    return _nash_conv(*_plans_of(agent, rules, quiet))


def best_response(agent: Spec, rules: Rules, *, quiet: bool = True) -> Response:
    """The agent that earns most against this one, and what it earns."""
    tree, plans = _plans_of(agent, rules, quiet)
    values, seats = [], []
    for seat, choices in enumerate(tree.seats):
        gains = _gains(tree.payoffs, seat, plans)
        values.append(float(choices.values(gains)[0]))
        shown, moved = choices.merged(choices.recall)
        worth = shown.values(np.bincount(moved, gains))
        seats.append((shown, shown.recall, np.full(len(shown.count), np.nan), shown.best(worth)))
    return Response((values[0], values[1]), BestResponse(rules, Table.of(*seats)))


def solve(rules: Rules, tolerance: float | None = None, *, quiet: bool = True) -> Solution:
    """An equilibrium, by CFR+ with predicted and discounted regrets.

    tolerance: the NashConv to reach. By default it is 1e-6, and 0.001 for a game with more than
        100,000 information states. The solver also stops after 20,000 iterations.
    """
    if tolerance is not None:
        checks.number(tolerance, "tolerance", 1e-8, 2)
    tree = tree_of(rules, quiet=quiet)
    tolerance = tolerance or (1e-3 if tree.information_states > _LARGE else 1e-6)
    solver, next_look = _Solver(tree), 1.0
    with progress_bar(quiet, "Solving") as bar:
        task = bar.add_task("", total=math.log(2 / tolerance) or 1)
        while True:
            solver.iterate()
            if solver.iterations < next_look:
                continue
            found = _nash_conv(tree, solver.average_plans())
            completed = math.log(2 / max(found, tolerance))
            bar.update(task, completed=completed, description=f"NashConv {found:.2g}")
            if found <= tolerance or solver.iterations == MAX_ITERATIONS:
                return solver.solution(found)
            next_look = min(1.1 * solver.iterations + 3, MAX_ITERATIONS)


def equilibrium(rules: Rules, seed: int = 0) -> Equilibrium:
    """The agent of that name. A process solves a game once."""
    return Equilibrium(rules, _solved(rules), seed)


@lru_cache(maxsize=8)
def _solved(rules: Rules) -> Table:
    return solve(rules).agent.table


def _gains(matrix: Any, seat: int, plans: Plans) -> Array:
    """[S] What the games that end with each of the seat's sequences pay it, against the other."""
    gains: Array = -(plans[0] @ matrix) if seat else matrix @ plans[1]
    return gains


def _nash_conv(tree: Tree, plans: Plans) -> float:
    best = [c.values(_gains(tree.payoffs, seat, plans))[0] for seat, c in enumerate(tree.seats)]
    return max(float(sum(best)), 0.0)


def _plans_of(spec: Spec, rules: Rules, quiet: bool) -> tuple[Tree, Plans]:
    check_small(rules)
    parts = _readable_parts(load(spec, rules), name := name_of(spec))
    tree = tree_of(rules, quiet=quiet)
    plans = [np.zeros(len(choices.action)) for choices in tree.seats]
    for (weight, agent), (seat, choices) in itertools.product(parts, enumerate(tree.seats)):
        batches = choices.positions(layout(rules).action_size)
        bar = progress_bar(quiet, f"Asking for seat {seat}")
        with bar, naming_failures(), NamedAgent(name, agent).blamed():
            tracked = bar.track(batches, len(choices.observations), description="")
            plans[seat] += weight * choices.plan(_strategy(agent, choices, tracked))
    return tree, plans


def _readable_parts(agent: Any, name: str, weight: float = 1) -> list[tuple[float, Any]]:
    """A mixture is drawn once a game, so its plan is the weighted mean of its parts' plans."""
    if hasattr(agent, "parts") and hasattr(agent, "weights"):
        shares = weight * np.divide(agent.weights, np.sum(agent.weights))
        pairs = zip(agent.parts, shares, strict=True)
        return [found for part, share in pairs for found in _readable_parts(part, name, share)]
    is_plain = hasattr(agent, "probabilities") and not hasattr(agent, "new_memory")
    if not is_plain and not isinstance(agent, BestResponse):
        raise InvalidInput(
            f"agent {checks.show(name)}: the chances of its moves cannot be read; that takes "
            "the method probabilities(observations, masks), and no memory"
        )
    return [(weight, agent)]


def _strategy(agent: Any, choices: Choices, batches: Iterable[Any]) -> Array:
    if isinstance(agent, BestResponse):
        first = agent.table.first[agent.table.find(choices.recall)[0]]
        return np.append(1.0, agent.table.probability[runs(first, choices.count)])
    strategy = np.ones(len(choices.action))
    for observations, masks, rows, sequences in batches:
        given = to_numpy(agent.probabilities(observations, masks), "its probabilities")
        if given.shape != masks.shape or given.dtype.kind not in "buif":
            raise InvalidInput(f"probabilities must return numbers of shape {list(masks.shape)}")
        strategy[sequences] = given[rows, choices.action[sequences]]
    totals = choices.totals(strategy)
    if not ((strategy >= 0) & (abs(totals - 1) < 1e-3)).all():
        raise InvalidInput("probabilities must be 0 or more, and sum to 1 over the legal moves")
    return strategy / totals


class _Solver:
    """States that look the same share their regrets, so the agent will need no memory."""

    def __init__(self, tree: Tree) -> None:
        self._tree, self.iterations = tree, 0
        self._payoffs = tree.matrix(tree.reward + _PER_POINT * tree.lead)
        self._merged = [choices.merged(choices.key) for choices in tree.seats]
        self._regrets = [np.zeros(len(shown.action)) for shown, _ in self._merged]
        self._strategies = [c.normalized(np.zeros(len(c.action))) for c in tree.seats]
        self._plans = [c.plan(s) for c, s in zip(tree.seats, self._strategies, strict=True)]
        # As if the rival erred now and then, so that moves after its mistakes are sound too.
        self._slips = [_SLIPS * plan for plan in self._plans]
        self._sums = [np.zeros_like(plan) for plan in self._plans]

    def iterate(self) -> None:
        self.iterations += 1
        kept = self.iterations**_FORGETTING / (self.iterations**_FORGETTING + 1)
        for seat, choices in enumerate(self._tree.seats):
            (shown, moved), strategy = self._merged[seat], self._strategies[seat]
            values = choices.values(_gains(self._payoffs, seat, self._plans), strategy)
            latest = np.bincount(moved, values - choices.totals(values * strategy))
            regrets = self._regrets[seat] = kept * np.maximum(self._regrets[seat] + latest, 0)
            predicted = np.maximum(regrets + latest, 0)  # as if the latest regrets came again
            self._strategies[seat] = shown.normalized(predicted)[moved]
            self._plans[seat] = choices.plan(self._strategies[seat]) + self._slips[seat]
            self._sums[seat] += self.iterations**_AVERAGING * self._plans[seat]

    def average(self, seat: int) -> Array:
        """Off its own path it follows the latest strategy, and no move is quite impossible."""
        shown, moved = self._merged[seat]
        weights = self._sums[seat] / self._sums[seat][0] + 1e-12 * self._strategies[seat] + 1e-21
        return shown.normalized(np.bincount(moved, weights))

    def average_plans(self) -> Plans:
        seats = enumerate(self._tree.seats)
        return [choices.plan(self.average(seat)[self._merged[seat][1]]) for seat, choices in seats]

    def solution(self, nash_conv: float) -> Solution:
        tree, plans, seats = self._tree, self.average_plans(), []
        chances = tree.matrix(np.ones(len(tree.reward)))
        for seat, (shown, moved) in enumerate(self._merged):
            strategy = self.average(seat)
            reward, reach = (
                np.bincount(moved, tree.seats[seat].values(gains, strategy[moved])) * strategy
                for gains in (_gains(tree.payoffs, seat, plans), abs(_gains(chances, seat, plans)))
            )
            value = (shown.totals(reward) / shown.totals(reach).clip(min=1e-300))[shown.first[:-1]]
            seats.append((shown, shown.key, value.astype(np.float32), strategy))
        value = float(plans[0] @ tree.payoffs @ plans[1])
        agent = Equilibrium(tree.rules, Table.of(*seats))
        return Solution(value, nash_conv, tree.information_states, agent)
