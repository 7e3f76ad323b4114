"""A `MaskablePPO` policy that scores each legal move by what it does, and its rollout buffer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box, Space, flatdim
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableDistribution
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.buffers import RolloutBuffer
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from stable_baselines3.common.utils import update_learning_rate
from torch import Tensor

from small_islands_agents.network import Features, Network, Shape, extract
from small_islands_agents.network.agent import best_by
from small_islands_agents.network.model import MARGIN
from small_islands_env import InvalidInput, Rules, layout
from small_islands_env.features import extract_moves
from small_islands_env.typing import Array
from small_islands_train.optimizer import Soap

_NO_MOVES = np.zeros(0, np.intp)
_MASKED = -1e8


class MovePolicy(MaskableActorCriticPolicy):
    """The kit's `Network`, kept in `network`. Give it `policy_kwargs={"rules": env.rules}`.

    Its critic is the network's margin head, which suits `reward="margin"` in tens of points. Its
    entropy is relative to the network's prior over kinds of move, since plain entropy would favour
    a hundred uses of a token over one pass. Its optimizer is the kit's, which likes a learning rate
    that falls from about 0.008.
    """

    def __init__(
        self,
        observation_space: Space[Any],
        action_space: Space[Any],
        lr_schedule: Schedule,
        rules: Rules | None = None,
        shape: Shape | None = None,
        optimizer_class: type[torch.optim.Optimizer] = Soap,
        optimizer_kwargs: dict[str, Any] | None = None,
    ) -> None:
        if rules is None:  # an observation does not say which components its numbers stand for
            raise InvalidInput('policy_kwargs: MovePolicy needs {"rules": env.rules}')
        if observation_space != Box(0, layout(rules).observation_high, dtype=np.uint8):
            raise InvalidInput("MovePolicy needs the unchanged observations of a game of `rules`")
        self.rules, self.shape = rules, shape
        optimizer: Any = {"optimizer_class": optimizer_class, "optimizer_kwargs": optimizer_kwargs}
        super().__init__(observation_space, action_space, lr_schedule, **optimizer)

    def forward(
        self, obs: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        features = self._features(obs, action_masks)
        log_probs, values = self._log_probs_and_values(features)
        scores = log_probs.detach()
        if not deterministic:  # the Gumbel trick
            scores = scores - torch.empty_like(scores).exponential_().clamp(min=1e-30).log()
        chosen = best_by(features.position, _array(scores), len(obs))
        return self._tensor(features.action[chosen]), values, log_probs[self._tensor(chosen)]

    def evaluate_actions(
        self, obs: Tensor, actions: Tensor, action_masks: Tensor | None = None
    ) -> tuple[Tensor, Tensor, Tensor]:
        features = self._features(obs, action_masks)
        log_probs, values = self._log_probs_and_values(features)
        chosen = np.flatnonzero(features.action == _array(actions)[features.position])
        if len(chosen) != len(obs):
            raise InvalidInput("actions: one of them is masked")
        terms = log_probs.exp() * (self._tensor(features.prior) - log_probs)
        entropy = terms.new_zeros(len(obs)).index_add(0, self._tensor(features.position), terms)
        return values, log_probs[self._tensor(chosen)], entropy

    def predict_values(self, obs: PyTorchObs) -> Tensor:
        return self._both_values(_array(obs))[:, MARGIN, None]

    def _both_values(self, observations: Array) -> Tensor:
        """[B, 2] The network's `values`, which need no moves."""
        version = self.network.features_version
        features = extract_moves(self.rules, observations, _NO_MOVES, _NO_MOVES, version=version)
        return self.network.forward(features).values

    def get_distribution(
        self, obs: PyTorchObs, action_masks: Array | None = None
    ) -> MaskableDistribution:
        features = self._features(obs, action_masks)
        log_probs, values = self._log_probs_and_values(features)
        logits = log_probs.new_full((len(values), np.shape(action_masks)[-1]), _MASKED)  # type: ignore[arg-type]
        logits[self._tensor(features.position), self._tensor(features.action)] = log_probs
        distribution = self.action_dist.proba_distribution(logits)
        distribution.apply_masking(action_masks)
        return distribution

    def _predict(  # type: ignore[override]
        self, observation: Tensor, deterministic: bool = False, action_masks: Array | None = None
    ) -> Tensor:
        return self.forward(observation, deterministic, action_masks)[0]

    def load_state_dict(self, state_dict: Mapping[str, Any], *flags: Any, **named: Any) -> Any:
        """A stored model has the shape of its weights, whatever the default is by now."""
        stored = Shape.of({key.removeprefix("network."): w for key, w in state_dict.items()})
        if stored and stored != self.network.shape:
            self.shape, device = stored, self.device
            self._build(self._dummy_schedule)
            self.to(device)
        return super().load_state_dict(state_dict, *flags, **named)

    def _build(self, lr_schedule: Schedule) -> None:
        self.network = Network(self.shape)
        self.optimizer = self.optimizer_class(self.parameters(), **self.optimizer_kwargs)
        update_learning_rate(self.optimizer, lr_schedule(1))

    def _get_constructor_parameters(self) -> dict[str, Any]:
        names = ["observation_space", "action_space", "rules", "shape"]
        names += ["optimizer_class", "optimizer_kwargs"]
        return {name: getattr(self, name) for name in names} | {"lr_schedule": self._dummy_schedule}

    def _features(self, obs: PyTorchObs, masks: Array | Tensor | None) -> Features:
        if masks is None:
            raise InvalidInput(
                "MovePolicy needs `action_masks`: evaluate with sb3_contrib's maskable "
                "evaluate_policy or MaskableEvalCallback"
            )
        seen = _array(obs), np.atleast_2d(_array(masks))
        return extract(self.rules, *seen, version=self.network.features_version)

    def _log_probs_and_values(self, features: Features) -> tuple[Tensor, Tensor]:
        """Log-probabilities [M] and values [B, 1]."""
        output = self.network(features)
        return output.log_probs, output.values[:, MARGIN, None]

    def _tensor(self, values: Array) -> Tensor:
        return torch.as_tensor(values, device=self.device)


class BoolMaskBuffer(MaskableRolloutBuffer):
    """Keeps masks as booleans. The stock buffer's float32 takes four times the memory."""

    def reset(self) -> None:
        self.mask_dims = flatdim(self.action_space)
        self.action_masks = np.ones((self.buffer_size, self.n_envs, self.mask_dims), np.bool_)
        RolloutBuffer.reset(self)  # the parent's would make its own masks first


def _array(values: Any) -> Array:
    return values.cpu().numpy() if isinstance(values, Tensor) else np.asarray(values)
