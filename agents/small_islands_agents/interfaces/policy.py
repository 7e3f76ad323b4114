"""A policy that was trained on a view, as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from small_islands_agents.interfaces.agent import Agent, draw, fitted, needed
from small_islands_env import InvalidInput, Rules, views
from small_islands_env._plumbing import checks
from small_islands_env.envs.agents import check_actions, checked, to_numpy
from small_islands_env.typing import Array, Bools, Bytes, Index


def from_policy(
    policy: Callable[..., Any],
    view: str | views.View | type[views.View] = "bytes",
    rules: Rules | None = None,
    *,
    memory: ArrayLike | None = None,
    probabilities: bool = False,
    name: str = "policy",
) -> Agent:
    """An agent of `policy(observations, masks) -> actions`, all batched and in the view's terms.

    rules: for calling `act` yourself. In a match, the view is made for the match's rules.
    memory: for a recurrent policy, the state with which one seat begins a game, of any shape.
        The call is then `policy(observations, masks, memory) -> (actions, memory)`, by rows.
    probabilities: the policy returns the probabilities [B, K] of its choices, and one is drawn.
    """
    if not callable(policy):
        raise InvalidInput(
            f"policy: must be a function of observations and masks, not {checks.show(policy)}"
        )
    return ViewPolicy(policy, view, rules, memory, probabilities, name)


class ViewPolicy:
    def __init__(
        self,
        policy: Callable[..., Any],
        view: str | views.View | type[views.View],
        rules: Rules | None,
        memory: ArrayLike | None,
        draws: bool,
        name: str,
    ) -> None:
        self.policy, self.name, self._named, self._draws = policy, name, view, draws
        self.view = views.make(view, rules)
        self.rules = rules or self.view.rules
        self._initial = None if memory is None else to_numpy(memory, "memory").copy()
        self.reseed(0)
        if memory is not None:
            self.new_memory = self._new_memory
        elif draws:
            self.probabilities = self._probabilities

    def for_rules(self, rules: Rules) -> "ViewPolicy":
        if isinstance(self._named, views.View):
            fitted(self._named, rules)  # a ready view cannot be made again
        return ViewPolicy(self.policy, self._named, rules, self._initial, self._draws, self.name)

    def reseed(self, seed: int) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        encoded = self.view.encode(*checked(observations, masks, self.rules))
        if self._initial is None:
            answer = self.policy(encoded.observations, encoded.masks)
        else:
            answer = self._remembering(encoded, needed(memory, self.name))
        if self._draws:
            answer = draw(_chances(answer, encoded.masks), self._rng)
        every = np.ones_like(encoded.masks)  # a view may mask choices that are legal repeats
        return encoded.decode(check_actions(answer, every))

    def _probabilities(self, observations: Bytes, masks: Bools) -> Array:
        observations, masks = checked(observations, masks, self.rules)
        encoded = self.view.encode(observations, masks)
        chances = _chances(self.policy(encoded.observations, encoded.masks), encoded.masks)
        if encoded.actions is None:
            return chances
        by_action = np.zeros(masks.shape)
        np.add.at(by_action, (np.arange(len(masks))[:, None], encoded.actions), chances)
        return by_action

    def _new_memory(self, seeds: Index) -> Array:
        return np.repeat(np.asarray(self._initial)[None], len(seeds), axis=0)

    def _remembering(self, encoded: views.Encoded, memory: Array) -> Any:
        answer = self.policy(encoded.observations, encoded.masks, memory)
        if not isinstance(answer, tuple) or len(answer) != 2:
            raise InvalidInput("a policy with memory must return (actions, memory)")
        new = to_numpy(answer[1], "memory")
        if new.shape != memory.shape or not np.can_cast(new.dtype, memory.dtype, "same_kind"):
            raise InvalidInput(
                f"memory: the policy got {memory.dtype} of shape {list(memory.shape)}, "
                f"and returned {new.dtype} of shape {list(new.shape)}"
            )
        memory[...] = new
        return answer[0]


def _chances(answer: Any, masks: Bools) -> Array:
    """[B, K] A policy's probabilities, scaled to sum to 1 over the choices that are allowed."""
    given = to_numpy(answer, "probabilities")
    if given.shape == masks.shape and given.dtype.kind in "buif":
        chances: Array = np.where(masks, given.astype(np.float64), 0)
        sums = chances.sum(axis=1, keepdims=True)
        if (chances >= 0).all() and (sums > 0).all() and np.isfinite(sums).all():
            chances /= sums
            return chances
    raise InvalidInput(
        f"the policy must return probabilities of shape {list(masks.shape)}: "
        "finite, none below 0, and not all 0 for a row's legal choices"
    )
