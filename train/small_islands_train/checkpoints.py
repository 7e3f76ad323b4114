"""What a checkpoint holds: networks with their optimizers' state, and past versions."""

from collections import deque
from collections.abc import Mapping, Sequence
from copy import deepcopy

import torch
from torch import Tensor, nn

from small_islands_env import InvalidInput
from small_islands_train.optimizer import Moments, soap_step
from small_islands_train.runs.team import Group

MAX_GRADIENT_NORM = 1.0

Tensors = Mapping[str, Tensor]


class Trainable:
    """A network, and SOAP's moments for each of its parameters."""

    def __init__(self, network: nn.Module, moments: Sequence[Moments] = ()) -> None:
        self.network = network
        self.moments = moments or [{} for _ in network.parameters()]
        pairs = zip(network.parameters(), self.moments, strict=True)
        self._learning = [(weight, state) for weight, state in pairs if weight.requires_grad]

    def step(self, loss: Tensor | None, samples: float, rate: float, group: Group) -> None:
        """Descend the mean of the members' losses, each weighted by its number of samples."""
        weights, moments = zip(*self._learning, strict=True)
        sizes = [weight.numel() for weight in weights]
        if loss is None:
            flat = weights[0].new_zeros(sum(sizes) + 1)
        else:
            own = torch.autograd.grad(loss, weights, materialize_grads=True)
            flat = torch.cat([*(gradient.flatten() for gradient in own), loss.new_ones(1)])
        flat = group.sum(flat.mul_(samples))
        mean = flat[:-1].div_(flat[-1].clamp(min=1))
        mean *= (MAX_GRADIENT_NORM / (mean.norm() + 1e-6)).clamp(max=1)
        parts = torch.split(mean, sizes)
        gradients = [part.view_as(weight) for part, weight in zip(parts, weights, strict=True)]
        soap_step(weights, gradients, moments, rate)


class Checkpointed:
    def __init__(
        self, policy: Trainable, past: deque[nn.Module], observer: Trainable | None = None
    ) -> None:
        self.policy, self.past, self.observer = policy, past, observer
        self.network = policy.network
        self._parts = [("network", "moments", policy)]  # after their names in a checkpoint
        self._parts += [("observer", "observer_moments", observer)] if observer else []

    def state(self) -> Tensors:
        groups = {f"past {at}": network.state_dict() for at, network in enumerate(self.past)}
        for name, moments, part in self._parts:
            groups[name] = part.network.state_dict()
            groups |= {f"{moments} {at}": state for at, state in enumerate(part.moments)}
        return {f"{group}/{name}": t for group, held in groups.items() for name, t in held.items()}

    def restore(self, state: Tensors) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in state.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        try:
            self._restore(groups)
        except (KeyError, RuntimeError, ValueError):
            raise InvalidInput("checkpoint: its tensors do not fit the run's recipe") from None

    def _restore(self, groups: Mapping[str, Tensors]) -> None:
        for name, moments, part in self._parts:
            part.network.load_state_dict(groups[name])
            for at, weight in enumerate(part.network.parameters()):
                part.moments[at].clear()
                for key, tensor in groups.get(f"{moments} {at}", {}).items():
                    device = "cpu" if key == "step" else weight.device
                    part.moments[at][key] = tensor.to(device, copy=True)
        self.past.clear()
        while (weights := groups.get(f"past {len(self.past)}")) is not None:
            self.past.append(deepcopy(self.network))
            self.past[-1].load_state_dict(weights)
