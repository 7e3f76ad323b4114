"""A policy, improved at play time by trying its best moves in imagined games."""

from pathlib import Path
from typing import Any, cast

import numpy as np

from small_islands_agents import fingerprints
from small_islands_agents.interfaces.agent import Policy, checked, derive_seed
from small_islands_agents.interfaces.belief_model import BeliefModel, belief_model
from small_islands_agents.loading import CHAMPIONS, Spec, load, name_of, resolved
from small_islands_agents.search.rollouts import (
    GAMES_AT_ONCE,
    MAX_ROLLOUTS,
    NOT_TRIED,
    imagine,
    roll_out,
)
from small_islands_env import InvalidInput, Rules, layout
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bools, Bytes, Index

ROLLOUTS = 60
CANDIDATES = 6
HORIZON = 12
LEAST_ODDS = 1e-4  # against the favourite; low, as a trained policy is surer than it should be
PRIOR_WEIGHT = 0.08  # one nat of the policy's preference counts as this much reward in one world
UNIFORM = "uniform"  # as beliefs: every card that a rival may hold is equally likely


class Search:
    """Tries each likely move in the same imagined worlds, so that their luck cancels.

    policy: proposes the moves, plays all seats in the rollouts, and values where they stop.
    rollouts: the budget for one move, shared among the candidates.
    candidates: the most moves to try. Where the policy has only one likely move, that is played.
    horizon: a rollout stops at the seat's first decision after so many moves, or in a new round.
    beliefs: how rivals' cards are imagined: "uniform", or whatever `belief_model` takes. By default
        `champion` uses its own belief model, and any other policy is uniform.
    """

    def __init__(
        self,
        rules: Rules,
        seed: int = 0,
        *,
        policy: Spec = "champion",
        rollouts: int = ROLLOUTS,
        candidates: int = CANDIDATES,
        horizon: int = HORIZON,
        beliefs: object = None,
    ) -> None:
        self._options: dict[str, Any] = {
            "policy": policy,
            "rollouts": rollouts,
            "candidates": candidates,
            "horizon": horizon,
            "beliefs": beliefs,
        }
        self._rollouts = checks.whole(rollouts, "rollouts", 2, MAX_ROLLOUTS)
        self._candidates = min(checks.whole(candidates, "candidates", 2, 256), rollouts)
        self._horizon = checks.whole(horizon, "horizon", 1, 1_000)
        loaded = load(policy, rules, derive_seed(seed, "policy"))
        name = checks.show(name_of(policy))
        if hasattr(loaded, "new_memory"):
            raise InvalidInput(f"policy: {name} has memory, which imagined games cannot serve")
        if not hasattr(loaded, "evaluate"):
            raise InvalidInput(f"policy: {name} has no `evaluate`, which search needs")
        self.rules, self.policy = rules, cast(Policy, loaded)
        self.beliefs = _beliefs_for(policy, beliefs, rules)
        self._kinds = list(layout(rules).actions.values())
        self.reseed(seed)
        fingerprints.note(Path(__file__))  # its play may change between releases

    def for_rules(self, rules: Rules) -> "Search":
        return Search(rules, **self._options)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)
        if hasattr(self.policy, "reseed"):
            self.policy.reseed(derive_seed(seed, "policy"))

    def act(self, observations: Bytes, masks: Bools) -> Index:
        observations, masks = checked(observations, masks, self.rules)
        moves, priors = self._propose(observations, masks)
        tried = np.isfinite(priors)
        tried[tried.sum(axis=1) == 1] = False
        values = PRIOR_WEIGHT * priors + self._total_returns(observations, moves, tried)
        chosen: Index = moves[np.arange(len(moves)), values.argmax(axis=1)]
        return chosen

    def _propose(self, observations: Bytes, masks: Bools) -> tuple[Index, Array]:
        """[B, candidates] The likeliest moves, and their log-odds: -inf for those not to try."""
        log_probs = np.where(masks, self.policy.evaluate(observations, masks)[0], -np.inf)
        log_probs = log_probs + 1e-6 * self._rng.random(masks.shape)  # ties fall by chance
        odds = np.exp(log_probs - log_probs.max(axis=1, keepdims=True))
        # The wish to land is spread over many cells, so the best of each kind speaks for its kind.
        rows, of_kinds = np.arange(len(odds)), [odds[:, kind].sum(axis=1) for kind in self._kinds]
        for kind, of_kind in zip(self._kinds, of_kinds / np.max(of_kinds, axis=0), strict=True):
            best = kind.start + odds[:, kind].argmax(axis=1)
            odds[rows, best] = np.maximum(odds[rows, best], of_kind)
        moves = np.argsort(-odds, axis=1)[:, : self._candidates]
        odds = np.take_along_axis(odds, moves, axis=1)
        return moves, np.log(odds, where=odds >= LEAST_ODDS, out=np.full(odds.shape, -np.inf))

    def _total_returns(self, observations: Bytes, moves: Index, tried: Bools) -> Array:
        """[B, candidates] Summed over the worlds, so that a larger budget outweighs the prior."""
        counts, totals = tried.sum(axis=1), np.zeros(moves.shape)
        rows = np.flatnonzero(counts)
        beliefs = self.beliefs.predict(observations[rows]) if self.beliefs else None
        searched = np.arange(len(rows)).repeat(self._rollouts // counts[rows])  # for each world
        at_once = max(1, GAMES_AT_ONCE // self._candidates)
        for start in range(0, len(searched), at_once):
            part = searched[start : start + at_once]
            believed = None if beliefs is None else beliefs[part]
            seed, at = int(self._rng.integers(2**62)), rows[part]
            worlds = imagine(self.rules, observations[at], seed, believed)
            tries = np.where(tried[at], moves[at], NOT_TRIED)
            values = roll_out(worlds, tries, self.policy, until=self._horizon).value
            np.add.at(totals, at, np.nan_to_num(values))
        return totals


def _beliefs_for(policy: Spec, beliefs: object, rules: Rules) -> BeliefModel | None:
    if beliefs is None:
        shipped = resolved(policy) if isinstance(policy, str) else None
        beliefs = shipped if shipped == CHAMPIONS["champion"] else UNIFORM
    is_uniform = isinstance(beliefs, str) and beliefs.lower() == UNIFORM
    return None if is_uniform else belief_model(beliefs, rules)
