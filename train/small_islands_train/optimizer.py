"""Adam in the eigenbasis of each weight matrix's gradients (SOAP, arXiv 2409.11321)."""

import re
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor, nn

from small_islands_train.runs.checkpoint import Tensors
from small_islands_train.runs.team import Group

MOMENTUM, DECAY, BASIS_DECAY, EPSILON = 0.9, 0.99, 0.98, 1e-8
BASIS_EVERY = 20  # steps
MAX_SIDE = 2_304  # a longer matrix gets plain Adam, as its basis would cost more than it saves
MAX_GRADIENT_NORM = 1.0

Moments = dict[str, Tensor]  # the optimizer's state for one tensor of weights


class Trainable:
    """One worker's copy of a network. It optimizes its share of the tensors, for all the workers.

    names: of the weights and of their moments in a checkpoint, which is empty in a new run.
    """

    def __init__(
        self, network: nn.Module, group: Group, checkpoint: Tensors, names: tuple[str, str]
    ) -> None:
        self.network, self.group, self._names = network, group, names
        self._weights = {at: w for at, w in enumerate(network.parameters()) if w.requires_grad}
        if checkpoint:
            network.load_state_dict(section(checkpoint, names[0]))
        anyones = {re.sub(r"^worker \d+/", "", key): t for key, t in checkpoint.items()}
        self._moments: dict[int, Moments] = {}  # of its share
        loads = [0] * group.size
        for at, weight in sorted(self._weights.items(), key=lambda item: -item[1].numel()):
            loads[rank := loads.index(min(loads))] += weight.numel() * sum(weight.shape)
            if rank == group.rank:
                stored = section(anyones, f"{names[1]} {at}").items()
                self._moments[at] = {key: t.to(weight.device, copy=True) for key, t in stored}

    def step(self, loss: Tensor, samples: float, rate: float, decay: float = 0) -> None:
        """Descend the mean loss of all workers' samples. `loss` is the sum over this one's.

        decay: shrinks the matrices, as in AdamW.
        """
        weights = list(self._weights.values())
        flat = weights[0].new_zeros(sum(sizes := [weight.numel() for weight in weights]) + 1)
        if loss.requires_grad:
            own = torch.autograd.grad(loss, weights, materialize_grads=True)
            torch.cat([gradient.flatten() for gradient in own], out=flat[:-1])
            flat[-1] = float(samples)
        flat = self.group.sum(flat)
        mean = flat[:-1].div_(flat[-1].clamp(min=1))
        mean *= (MAX_GRADIENT_NORM / (mean.norm() + 1e-6)).clamp(max=1)

        def by_weight(vector: Tensor) -> dict[int, Tensor]:
            parts = zip(self._weights.items(), vector.split(sizes), strict=True)  # type: ignore[no-untyped-call]
            return {at: part.view_as(weight) for (at, weight), part in parts}

        gradients, changes = by_weight(mean), by_weight(change := torch.zeros_like(mean))
        if share := self._moments:
            own_gradients = [gradients[at] for at in share]
            soap_step([changes[at] for at in share], own_gradients, [*share.values()], rate)
        for at, part in by_weight(self.group.sum(change)).items():
            self._weights[at].detach().mul_(1 - rate * decay * (part.ndim > 1)).add_(part)

    def sections(self) -> dict[str, Tensors]:
        """For a checkpoint."""
        prefix = f"worker {self.group.rank}/{self._names[1]}"
        moments = {f"{prefix} {at}": state for at, state in self._moments.items()}
        return {self._names[0]: self.network.state_dict(), **moments}


def section(checkpoint: Tensors, name: str) -> dict[str, Tensor]:
    """The tensors called "name/key", by key."""
    prefix = f"{name}/"
    return {key.removeprefix(prefix): t for key, t in checkpoint.items() if key.startswith(prefix)}


class Soap(torch.optim.Optimizer):
    """The matrices are so small that this costs little, and it needs far fewer games than Adam."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            if weights := [weight for weight in group["params"] if weight.grad is not None]:
                moments = [self.state[weight] for weight in weights]
                soap_step(weights, [weight.grad for weight in weights], moments, group["lr"])


@torch.no_grad()
def soap_step(
    weights: Sequence[Tensor], gradients: Sequence[Tensor], moments: Sequence[Moments], rate: float
) -> None:
    """Without an `Optimizer`, the first of which costs a process seconds of imports."""
    gradients = [g.flatten(1) if g.ndim > 2 else g for g in gradients]
    for state, gradient in zip(moments, gradients, strict=True):
        if not state:
            _initialize(state, gradient)
    torch._foreach_add_([state["step"] for state in moments], 1)
    steps, means = [int(state["step"]) for state in moments], [state["mean"] for state in moments]
    torch._foreach_lerp_(means, gradients, 1 - MOMENTUM)

    matrices = [at for at, state in enumerate(moments) if "left" in state]
    for at in matrices:
        state, gradient = moments[at], gradients[at]
        state["left"].addmm_(gradient, gradient.T, beta=BASIS_DECAY)
        state["right"].addmm_(gradient.T, gradient, beta=BASIS_DECAY)
        if steps[at] % BASIS_EVERY == 1:
            _update_bases(state)
        left, right = state["left_basis"].T, state["right_basis"]
        gradients[at], means[at] = left @ gradient @ right, left @ means[at] @ right

    squares = [state["square"] for state in moments]
    torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - DECAY)
    scales = torch._foreach_sqrt(squares)
    torch._foreach_add_(scales, EPSILON)
    directions = list(torch._foreach_div(means, scales))
    for at in matrices:
        directions[at] = moments[at]["left_basis"] @ directions[at] @ moments[at]["right_basis"].T
    for weight, direction, step in zip(weights, directions, steps, strict=True):
        unbiased = (1 - DECAY**step) ** 0.5 / (1 - MOMENTUM**step)
        weight.sub_(direction.view_as(weight), alpha=rate * unbiased)


def _initialize(state: Moments, gradient: Tensor) -> None:
    state.update(step=torch.zeros(()), mean=0 * gradient, square=0 * gradient)
    if gradient.ndim == 2 and max(gradient.shape) <= MAX_SIDE:
        for side, size in zip(("left", "right"), gradient.shape, strict=True):
            state[side] = gradient.new_zeros(size, size)
            state[f"{side}_basis"] = torch.eye(size, device=gradient.device)


def _update_bases(state: Moments) -> None:
    """Follow the eigenvectors by one power iteration, and carry the second moments along."""
    overlaps = []
    for side in ("left", "right"):
        covariance, basis = state[side], state[f"{side}_basis"]
        image = covariance @ basis + (1e-6 * covariance.trace() + 1e-20) * basis
        order = (basis * image).sum(dim=0).argsort(descending=True, stable=True)
        turned = torch.linalg.qr(image[:, order].cpu()).Q  # Apple's GPUs have no QR
        state[f"{side}_basis"] = turned.contiguous().to(basis.device)
        overlaps.append((state[f"{side}_basis"].T @ basis) ** 2)
    state["square"] = overlaps[0] @ state["square"] @ overlaps[1].T
