"""Adam in the eigenbasis of each weight matrix's gradients (SOAP, arXiv 2409.11321)."""

from collections.abc import Iterable

import torch
from torch import Tensor

MOMENTUM, DECAY, BASIS_DECAY, EPSILON = 0.9, 0.99, 0.98, 1e-8
BASIS_EVERY = 20  # steps


class Soap(torch.optim.Optimizer):
    """The matrices are so small that this costs little, and it needs far fewer games than Adam."""

    def __init__(self, parameters: Iterable[Tensor]) -> None:
        super().__init__(parameters, {"lr": 0.0})

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    weight.sub_(_direction(self.state[weight], weight.grad), alpha=group["lr"])


def _direction(state: dict[str, Tensor], gradient: Tensor) -> Tensor:
    if not state:
        state.update(step=torch.zeros(()), mean=0 * gradient, square=0 * gradient)
        if gradient.ndim == 2:
            for side, size in zip(("left", "right"), gradient.shape, strict=True):
                state[side] = gradient.new_zeros(size, size)
                state[f"{side}_basis"] = torch.eye(size, device=gradient.device)
    step = int(state["step"].add_(1))
    mean = state["mean"].lerp_(gradient, 1 - MOMENTUM)
    if gradient.ndim == 2:
        state["left"].addmm_(gradient, gradient.T, beta=BASIS_DECAY)
        state["right"].addmm_(gradient.T, gradient, beta=BASIS_DECAY)
        if step % BASIS_EVERY == 1:
            _update_bases(state)
        left, right = state["left_basis"], state["right_basis"]
        gradient, mean = left.T @ torch.stack([gradient, mean]) @ right
    square = state["square"].lerp_(gradient * gradient, 1 - DECAY)
    direction: Tensor = (
        mean / (square.sqrt() + EPSILON) * ((1 - DECAY**step) ** 0.5 / (1 - MOMENTUM**step))
    )
    return left @ direction @ right.T if gradient.ndim == 2 else direction


def _update_bases(state: dict[str, Tensor]) -> None:
    """Follow the eigenvectors by one power iteration, and carry the second moments along."""
    overlaps = []
    for side in ("left", "right"):
        covariance, basis = state[side], state[f"{side}_basis"]
        image = covariance @ basis + (1e-6 * covariance.trace() + 1e-20) * basis
        order = (basis * image).sum(dim=0).argsort(descending=True, stable=True)
        state[f"{side}_basis"] = torch.linalg.qr(image[:, order]).Q.contiguous()
        overlaps.append((state[f"{side}_basis"].T @ basis) ** 2)
    state["square"] = overlaps[0] @ state["square"] @ overlaps[1].T
