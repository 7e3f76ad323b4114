"""SOAP on problems with known answers."""

from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from threading import Barrier
from types import SimpleNamespace

import pytest
import torch

from small_islands_train.optimizer import DECAY, MOMENTUM, Soap, Trainable
from small_islands_train.runs.team import Group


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


def test_workers_that_share_the_samples_and_the_optimizer_take_the_steps_of_one():
    inputs = torch.randn(7, 3, generator=torch.Generator().manual_seed(0))
    network, barrier, posted = (
        torch.nn.Sequential(torch.nn.LayerNorm(3)),
        Barrier(3, timeout=60),
        {},
    )

    def descend(group, samples):
        own = Trainable(deepcopy(network), group, {}, ("network", "moments"))
        for _ in range(3):
            own.step((own.network(samples) - samples).square().sum(), len(samples), 0.1)
        return torch.cat(list(own.network.parameters())).tolist()

    def member(rank):
        def total(tensor):
            posted[rank] = tensor
            barrier.wait()
            answer = posted[0] + posted[1] + posted[2]
            barrier.wait()
            return answer

        return descend(SimpleNamespace(rank=rank, size=3, sum=total), inputs.split([5, 2, 0])[rank])

    with ThreadPoolExecutor(3) as threads:
        first, second, third = threads.map(member, range(3))
    assert first == second == third == pytest.approx(descend(Group(), inputs), abs=1e-4)
    assert first != [1, 1, 1, 0, 0, 0]


def test_weight_decay_shrinks_matrices_and_leaves_biases():
    layer = torch.nn.Linear(3, 2)
    before = deepcopy(layer)
    trainable = Trainable(layer, Group(), {}, ("network", "moments"))
    trainable.step(0 * layer(torch.ones(3)).sum(), 1, rate=0.1, decay=0.5)
    assert torch.allclose(layer.weight, 0.95 * before.weight)
    assert torch.equal(layer.bias, before.bias)
