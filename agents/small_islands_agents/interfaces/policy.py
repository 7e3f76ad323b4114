"""A policy that was trained on a view, as an agent."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from small_islands_agents.interfaces.agent import Agent, checked, needed, to_numpy
from small_islands_env import InvalidInput, Rules, views
from small_islands_env._plumbing import checks
from small_islands_env.envs import check_actions
from small_islands_env.typing import Array, Bools, Bytes, Index


def from_policy(
    policy: Callable[..., Any],
    view: str | views.View | type[views.View] = "bytes",
    rules: Rules | None = None,
    *,
    memory: ArrayLike | None = None,
    name: str = "policy",
) -> Agent:
    """An agent of `policy(observations, masks) -> actions`, all batched and in the view's terms.

    memory: for a recurrent policy, the state with which one seat begins a game, of any shape.
        The call is then `policy(observations, masks, memory) -> (actions, memory)`, by rows.
    """
    if not callable(policy):
        raise InvalidInput(
            f"policy: must be a function of observations and masks, not {checks.show(policy)}"
        )
    made = views.make(view, rules)
    if memory is None:
        return ViewPolicy(policy, made, name)
    return RecurrentPolicy(policy, made, name, memory)


class ViewPolicy:
    def __init__(self, policy: Callable[..., Any], view: views.View, name: str) -> None:
        self.policy, self.view, self.name = policy, view, name

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        encoded = self.view.encode(*checked(observations, masks, self.view.rules))
        every = np.ones_like(encoded.masks)  # a view may mask choices that are legal repeats
        return encoded.decode(check_actions(self._choose(encoded, memory), every))

    def _choose(self, encoded: views.Encoded, memory: Array | None) -> Any:
        return self.policy(encoded.observations, encoded.masks)


class RecurrentPolicy(ViewPolicy):
    def __init__(
        self, policy: Callable[..., Any], view: views.View, name: str, memory: ArrayLike
    ) -> None:
        super().__init__(policy, view, name)
        self._initial = to_numpy(memory, "memory").copy()

    def new_memory(self, seeds: Index) -> Array:
        return np.repeat(self._initial[None], len(seeds), axis=0)

    def _choose(self, encoded: views.Encoded, memory: Array | None) -> Any:
        memory = needed(memory, self.name)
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
