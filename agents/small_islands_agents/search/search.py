"""A policy, improved at play time by trying its likeliest moves in imagined games."""

import time
from importlib.util import find_spec
from typing import Any

import numpy as np

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.interfaces.belief_model import belief_model
from small_islands_agents.loading import Spec, load, name_of
from small_islands_agents.search import rollouts as paired
from small_islands_agents.search.rollouts import GAMES_AT_ONCE, MAX_ROLLOUTS, NOT_TRIED
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, extras
from small_islands_env.envs.agents import checked
from small_islands_env.model import action_kinds
from small_islands_env.typing import Array, Bools, Bytes, Index

ROLLOUTS = 49
PER_SECOND = 10_000  # the budget that goes with `seconds`; most moves use a small part of it
MOST_CANDIDATES = 16  # by default
LEAST_ODDS = 1e-8  # against the favourite; low, as a trained policy is surer than it should be
# The rest is on the scale of the default reward.
PRIOR_WEIGHT = 0.002  # of one nat of the policy's preference
TEMPERATURE = 0.02  # of the improved policy
PRICE = 2.0  # divided by the budget, it is the least error that is worth more worlds
FIRST_HORIZON, HORIZON_GROWTH = 9, 1.3
MAX_STAGES = 16  # enough for `MAX_ROLLOUTS`


class Search:
    """A race in stages, each with as many worlds as all before it, and a longer horizon.

    After each stage, candidates that trail clearly are dropped. The race ends when one is left,
    when the rollouts differ too little to matter, or when the budget is spent.

    policy: proposes the moves, plays all seats in the rollouts, and values where they stop.
    rollouts: the most for one move. With `seconds`, it is by default in proportion to them.
    seconds: the most time for one move, on average over the positions of a call.
    candidates: the most moves to try; by default the square root of `rollouts`.
    horizon: holds the moves of a rollout at this number in every stage.
    beliefs: how the rivals' cards are imagined. By default "champion", or "uniform" without torch.
    """

    conduct = 2  # part of its fingerprint: raise it whenever its play changes

    def __init__(
        self,
        rules: Rules,
        seed: int = 0,
        *,
        policy: Spec = "champion",
        rollouts: int | None = None,
        seconds: float | None = None,
        candidates: int | None = None,
        horizon: int | None = None,
        beliefs: object = None,
    ) -> None:
        self._seconds = None if seconds is None else checks.number(seconds, "seconds", 0.001, 3_600)
        if rollouts is None:
            rollouts = ROLLOUTS if seconds is None else min(int(seconds * PER_SECOND), MAX_ROLLOUTS)
        self._rollouts = checks.whole(rollouts, "rollouts", 2, MAX_ROLLOUTS)
        if candidates is None:
            candidates = min(max(round(rollouts**0.5), 2), MOST_CANDIDATES)
        self._candidates = min(checks.whole(candidates, "candidates", 2, 256), rollouts)
        self._horizon = None if horizon is None else checks.whole(horizon, "horizon", 1, 1_000)
        self.rules = rules
        self._named: dict[str, Any] = {"policy": policy, "beliefs": beliefs}
        self.policy: Any = load(policy, rules, derive_seed(seed, "policy"))
        name = checks.show(name_of(policy))
        if hasattr(self.policy, "new_memory"):
            raise InvalidInput(f"policy: {name} has memory, which imagined games cannot serve")
        if not hasattr(self.policy, "evaluate"):
            raise InvalidInput(f"policy: {name} has no `evaluate`, which search needs")
        default = "champion" if all(map(find_spec, extras.FOR_NETWORKS)) else "uniform"
        self.beliefs = belief_model(default if beliefs is None else beliefs, rules)
        self.privileged = self.beliefs.privileged or getattr(self.policy, "privileged", False)
        self._kinds = action_kinds(rules)
        self.reseed(seed)

    def for_rules(self, rules: Rules) -> "Search":
        options: dict[str, Any] = {"rollouts": self._rollouts, "seconds": self._seconds}
        options |= {"candidates": self._candidates, "horizon": self._horizon}
        return Search(rules, **self._named | options)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        if hasattr(self.policy, "reseed"):
            self.policy.reseed(derive_seed(seed, "policy"))

    def act(self, observations: Bytes, masks: Bools) -> Index:
        best: Index = self.evaluate(*checked(observations, masks))[0].argmax(axis=1)
        return best

    def evaluate(self, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
        """The improved policy's log-probabilities [B, A], and its best move's value [B]."""
        observations, masks = checked(observations, masks, self.rules, to_move=False)
        began = time.monotonic()
        log_probs, values = map(np.array, self.policy.evaluate(observations, masks))
        moves = np.full((len(masks), self._candidates), NOT_TRIED)
        priors = np.full(moves.shape, -np.inf)
        for row in (rows := np.flatnonzero(masks.any(axis=1))):
            proposed, log_odds = self._propose(log_probs[row], masks[row])
            moves[row, : len(proposed)], priors[row, : len(proposed)] = proposed, log_odds
        deadline = began + len(masks) * (self._seconds or np.inf)
        behind, values = self._race(observations, moves, priors, values.astype(float), deadline)

        # Moves that were not tried follow the last one that was, in the policy's order.
        logits = np.where(masks, np.maximum(log_probs, -1e3), -np.inf).astype(np.float32)
        for row in rows:
            tried = moves[row] != NOT_TRIED
            logits[row] -= behind[row, tried].max() / TEMPERATURE + 1
            logits[row, moves[row, tried]] = -behind[row, tried] / TEMPERATURE
            logits[row] -= np.logaddexp.reduce(logits[row, masks[row]])
        return logits, values.astype(np.float32)

    def _propose(self, log_probs: Array, mask: Bools) -> tuple[Index, Array]:
        """The likeliest moves of one position, and their log-odds against the first."""
        legal = self._rng.permutation(np.flatnonzero(mask))  # ties fall by chance
        legal = legal[np.argsort(-log_probs[legal], kind="stable")]
        scores, kinds = np.maximum(log_probs[legal], -500).astype(float), self._kinds[legal]
        differs = np.append(True, np.diff(scores) != 0)
        # The wish to land is spread over many cells, so the best of each kind speaks for its kind.
        each, first = np.unique(kinds, return_index=True)
        scores[first] = np.log(np.bincount(kinds, np.exp(scores))[each])
        if getattr(self.policy, "deterministic", False):  # what it cannot tell apart is tried once
            legal, scores = legal[differs], scores[differs]
        order = np.argsort(-scores, kind="stable")[: self._candidates]
        log_odds = scores[order] - scores[order[0]]
        likely = log_odds >= np.log(LEAST_ODDS)
        return legal[order[likely]], log_odds[likely]

    def _race(
        self, observations: Bytes, moves: Index, priors: Array, values: Array, deadline: float
    ) -> tuple[Array, Array]:
        """How far each of the moves [B, K] trailed when it was last tried; and the values [B]."""
        running, behind = moves != NOT_TRIED, np.zeros(moves.shape)
        totals, found = np.zeros(moves.shape), values.copy()
        beliefs = self._believed(observations, running.sum(axis=1) > 1)
        weight, spread, worlds = np.zeros((3, len(moves)))
        left, pace = np.full(len(moves), self._rollouts), 1e-9  # seconds for a move of a rollout
        # A larger budget pays for smaller errors, and waits for more evidence to drop a move.
        price, errors_behind = PRICE / self._rollouts, np.log(self._rollouts) / 2
        for stage in range(MAX_STAGES):
            horizon = self._horizon or round(FIRST_HORIZON * HORIZON_GROWTH**stage)
            size, began = running.sum(axis=1), time.monotonic()
            wanted = np.maximum(worlds, 2 if stage else 1) * (size > 1)
            more = np.minimum(wanted, left // np.maximum(size, 1))
            cost = pace * horizon * (more * size).sum()
            if stage and cost > deadline - began:
                more = more * max(deadline - began, 0) // cost
            if not (rows := np.flatnonzero(more := more.astype(int))).size:
                break

            tries = np.where(running, moves, NOT_TRIED)
            means, spreads = self._stage(observations, tries, more, horizon, values, beliefs)
            pace = (time.monotonic() - began) / horizon / (more * size).sum()
            left, worlds, weight = left - more * size, worlds + more, weight + more * horizon
            totals += means * (more * horizon)[:, None]  # a longer rollout is nearer the truth
            spread[rows] = (spread[rows] + spreads[rows]) / 2 if stage else spreads[rows]

            estimates = totals[rows] / weight[rows, None]
            scores = np.where(running[rows], estimates + PRIOR_WEIGHT * priors[rows], -np.inf)
            gaps = scores.max(axis=1, keepdims=True) - scores
            behind[rows] = np.where(running[rows], gaps, behind[rows])
            found[rows] = estimates[np.arange(len(rows)), scores.argmax(axis=1)]
            error = (spread[rows] / np.sqrt(worlds[rows]))[:, None]
            worth_more = error > price * np.sqrt(np.maximum(worlds[rows, None], 2))
            running[rows] &= (gaps <= errors_behind * error) & worth_more
        return behind, found

    def _believed(self, observations: Bytes, needed: Bools) -> Array | None:
        if self.beliefs.name == "uniform" or self.rules.solo or not needed.any():
            return None  # `imagine` then also counts the cards that rivals may have kept
        believed: Array = self.beliefs.predict(observations[needed])[needed.cumsum() - 1]
        return believed

    def _stage(
        self,
        observations: Bytes,
        moves: Index,
        worlds: Index,
        horizon: int,
        values: Array,
        beliefs: Array | None,
    ) -> tuple[Array, Array]:
        """The moves' mean returns [B, K] in so many new worlds [B]; and their spread [B].

        That is how much the returns differ within a world, and how far they are from `values`.
        It is large where the game is close and late, and 0 where it is decided.
        """
        every, parts = np.arange(len(moves)).repeat(worlds), []
        for first in range(0, len(every), at_once := GAMES_AT_ONCE // 2):
            rows, seed = every[first : first + at_once], int(self._rng.integers(2**62))
            believed = None if beliefs is None else beliefs[rows]
            batch = paired.imagine(self.rules, observations[rows], seed, believed)
            parts.append(paired.roll_out(batch, moves[rows], self.policy, until=horizon).value)
        returns = np.concatenate(parts)

        def mean(by_world: Array) -> Array:
            sums = np.zeros((len(moves), *by_world.shape[1:]))
            np.add.at(sums, every, np.nan_to_num(by_world))
            means: Array = (sums.T / np.maximum(worlds, 1)).T
            return means

        apart = mean(np.nanvar(returns, axis=1, ddof=1))
        moved = mean(np.nanmean((returns - values[every, None]) ** 2, axis=1))
        return mean(returns), 0.75 * np.sqrt(apart) + 0.25 * np.sqrt(moved)
