"""Callbacks for a model with a `MovePolicy`."""

import warnings
from collections import deque
from copy import deepcopy

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import SubprocVecEnv

from small_islands_agents.network import Network, NetworkAgent
from small_islands_agents.network.model import WIN
from small_islands_env import InvalidInput, Observation, Rules, random_actions
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.sb3.policy import MovePolicy

_MINIBATCH, _MINIBATCHES, _LEARNING_RATE = 256, 4, 3e-3  # of `FitWinValue`


class SnapshotPool(BaseCallback):
    """Self-play: give it to the environment as `opponent`, and to `learn` as a callback.

    It keeps the last `size` snapshots, one from every `every` rollouts. Each rollout is played
    against one of them, or with the chance `current_share` against the policy as it is now.
    The environment must hold this very object, so it cannot be in another process.
    """

    def __init__(
        self, rules: Rules, *, size: int = 8, every: int = 3, current_share: float = 0.5
    ) -> None:
        super().__init__()
        self._snapshots: deque[Network] = deque(maxlen=checks.whole(size, "size", 1, 1_000))
        self._rollouts = 0
        self._rules = checks.instance(rules, "rules", Rules)
        self._current_share = checks.number(current_share, "current_share", 0, 1)
        self._every = checks.whole(every, "every", 1, 10**9)
        self._opponent: NetworkAgent | None = None
        self._rng = np.random.default_rng()
        self._in_use = False  # whether an environment has called this object

    def act(self, observations: Bytes, masks: Bools) -> Index:
        self._in_use = True
        if self._opponent is not None:
            return self._opponent.act(observations, masks)
        # The first reset comes before the first rollout, but it never gets past the first round.
        if Observation(self._rules, observations).round.any():
            warnings.warn(
                "this SnapshotPool has no snapshot and plays at random: "
                "give the same object to `learn` as a callback",
                stacklevel=1,
            )
        return random_actions(masks, self._rng)

    def reseed(self, seed: int | None) -> None:
        self._rng, self._in_use = np.random.default_rng(seed), True

    def _on_training_start(self) -> None:
        if isinstance(self.training_env.unwrapped, SubprocVecEnv):
            raise InvalidInput(
                "SnapshotPool cannot refresh its copies in a SubprocVecEnv, which would play at "
                "random: use SmallIslandsVecEnv or DummyVecEnv"
            )

    def _on_rollout_end(self) -> None:
        if not self._in_use:
            raise InvalidInput(
                "this SnapshotPool plays in no game: give the same object, and not a copy, "
                "to the environment as `opponent`"
            )

    def _on_rollout_start(self) -> None:
        network = _policy(self.model).network
        if self._rollouts % self._every == 0 or not self._snapshots:
            self._snapshots.append(deepcopy(network))
        self._rollouts += 1
        if self._rng.random() >= self._current_share:
            network = self._snapshots[self._rng.integers(len(self._snapshots))]
        seed = int(self._rng.integers(2**32))
        self._opponent = NetworkAgent(network, self._rules, seed, sample=True)

    def _on_step(self) -> bool:
        return True


class FitWinValue(BaseCallback):
    """Fits the value that an agent's `evaluate` reports to the outcomes of the training games.

    `MaskablePPO` has one critic, which learns the margin. The policy is not affected.
    """

    def __init__(self) -> None:
        super().__init__()
        self._optimizer: torch.optim.Optimizer | None = None

    def _on_rollout_start(self) -> None:
        self._outcomes: list[Array] = []  # for each step [envs]; NaN where no game ended

    def _on_step(self) -> bool:
        seats, infos = _policy(self.model).rules.seats, self.locals["infos"]
        cut = np.array([info.get("TimeLimit.truncated", False) for info in infos])
        shares = np.where(self.locals["dones"] & ~cut, [info["win"] for info in infos], np.nan)
        self._outcomes.append((shares * seats - 1) / (seats - 1))
        return True

    def _on_rollout_end(self) -> None:
        policy, outcomes = _policy(self.model), np.array(self._outcomes)
        for step in reversed(range(len(outcomes) - 1)):
            outcomes[step] = np.where(np.isnan(outcomes[step]), outcomes[step + 1], outcomes[step])
        observations = self.locals["rollout_buffer"].observations
        known, head = np.argwhere(~np.isnan(outcomes)), list(policy.network.value.parameters())
        self._optimizer = self._optimizer or torch.optim.Adam(head, _LEARNING_RATE)
        for _ in range(_MINIBATCHES if len(known) else 0):
            at = tuple(known[torch.randint(len(known), [_MINIBATCH]).numpy()].T)
            values = policy._both_values(observations[at])[:, WIN]
            loss = (values - values.new_tensor(outcomes[at])).square().mean()
            self._optimizer.zero_grad()
            torch.autograd.backward(loss, inputs=head)
            self._optimizer.step()
            self.logger.record_mean("train/win_value_loss", loss.item())


def _policy(model: BaseAlgorithm) -> MovePolicy:
    if not isinstance(model.policy, MovePolicy):
        raise InvalidInput(f"this callback needs a MovePolicy, not {type(model.policy).__name__}")
    return model.policy
