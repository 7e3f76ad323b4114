"""SOAP on problems with known answers."""

import pytest
import torch

from small_islands_train.optimizer import DECAY, MOMENTUM, Soap


def adam(parameters):
    return torch.optim.Adam(parameters, betas=(MOMENTUM, DECAY))


def minimize(make_optimizer, loss, shape, steps, rate):
    weights = torch.zeros(shape, requires_grad=True)
    optimizer = make_optimizer([weights])
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = rate * (1 - step / steps)
        optimizer.zero_grad()
        loss(weights).backward()
        optimizer.step()
    return weights.detach()


def test_on_a_vector_it_is_adam():
    def loss(weights):
        return ((weights - torch.tensor([1.0, -2.0, 0.3])) ** 4).sum()

    found, expected = (minimize(kind, loss, 3, 30, 0.05) for kind in (Soap, adam))
    assert found.numpy() == pytest.approx(expected.numpy(), abs=1e-5)


def test_it_solves_a_rotated_ill_conditioned_regression_on_which_adam_stalls():
    generator = torch.Generator().manual_seed(0)
    rotation = torch.linalg.qr(torch.randn(8, 8, generator=generator)).Q
    inputs = rotation * torch.logspace(0, -2, 8)  # the Hessian's condition number is 10,000
    answer = torch.randn(6, 8, generator=generator)

    def loss(weights):
        return ((weights - answer) @ inputs).square().sum()

    soap, plain = (
        (minimize(kind, loss, (6, 8), 300, 0.2) - answer).norm() / answer.norm()
        for kind in (Soap, adam)
    )
    assert soap < 0.05 < 0.15 < plain


def test_a_matrix_without_a_gradient_stays_where_it_is():
    assert not minimize(Soap, lambda weights: 0 * weights.sum(), (3, 4), 25, 0.1).any()
