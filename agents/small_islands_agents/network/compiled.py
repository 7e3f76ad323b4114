"""`Network.forward` for play: without gradients, torch's cost for each call, or sums of zeros."""

from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_agents.network import sparse
from small_islands_agents.network.model import MARGIN, POINT, SHARPNESS, WIN, Network, arrays_of
from small_islands_env.features import Features
from small_islands_env.typing import Array


class Compiled:
    """A copy of a network's weights as they are now."""

    def __init__(self, network: Any) -> None:
        self.features_version, width = network.features_version, network.shape.island_width
        self._width = width
        self._island, self._position, self._move, self._critic = (
            [_Layer(linear.weight, linear.bias) for linear in stack[::2]]
            for stack in (network.island, network.position, network.move, network.critic[0])
        )
        self._from_position = _Layer(network.from_position.weight, network.from_position.bias)
        self._from_move = _Layer(
            torch.cat([network.from_change.weight, network.from_move.weight], 1)
        )
        self._logit, self._shortcut = _array(network.logit.weight[0]), _array(network.shortcut)
        self._heads = [
            (_array(h.weight), _array(h.bias)) for h in (network.value, network.critic[1])
        ]

    @staticmethod
    def fits(network: nn.Module) -> bool:
        """Whether it is the kit's own network, with no layer swapped."""
        kinds = {type(module) for module in network.modules()}
        return type(network) is Network and kinds <= {Network, nn.Sequential, nn.Linear, nn.ReLU}

    def __call__(self, features: Features, *, critic: bool = False) -> tuple[Array, ...]:
        """Log-probabilities [M] and values [B, 2]; with `critic`, the privileged values too."""
        size, position, version = len(features.context), features.position, self.features_version
        columns = partial(arrays_of, features, version=version)
        islands = _through(self._island, *columns("islands"))
        bags = np.zeros((size + len(position), islands.shape[1]), np.float32)
        bounds = np.append(features.bag_starts, len(features.bag_islands))
        listed = features.bag_islands, features.bag_signs, np.arange(bounds[-1])
        sparse.add_bags(bounds, *listed, islands, bags)
        board, change = bags[:size, : self._width], bags[size:, : self._width]
        situation = _through(self._position, *columns("context"), board / 4)

        hidden = [situation]
        if critic:
            public = situation[:, : self._position[-1].width]
            hidden.append(_through(self._critic, public, features.privileged))
        values = [
            _dot(h, weight) + bias for h, (weight, bias) in zip(hidden, self._heads, strict=False)
        ]
        for value in values:
            value[:, WIN] = np.tanh(value[:, WIN])
            value[:, MARGIN] /= features.more_context[:, POINT] if version > 1 else 1
        if not len(position):
            return np.zeros(0, np.float32), *values

        moves = np.concatenate([change, *columns("moves")], axis=1)
        starts = self._from_position(situation, floor=-np.inf).take(position, axis=0)
        scores = _dot(_through(self._move, self._from_move(moves, starts)), self._logit)
        logits = (
            SHARPNESS * (scores + _dot(moves[:, self._width :], self._shortcut)) + features.prior
        )
        top = np.full(size, -np.inf, np.float32)
        np.maximum.at(top, position, logits)
        logits -= top[position]
        totals = np.bincount(position, np.exp(logits))
        return logits - np.log(totals[position]).astype(np.float32), *values


class _Layer:
    def __init__(self, weight: Tensor, bias: Tensor | None = None) -> None:
        self.width, self._matrix = len(weight), sparse.in_blocks(_array(weight).T)
        self._bias = sparse.in_blocks(np.zeros((1, 1)) if bias is None else _array(bias)[None])

    def __call__(self, inputs: Array, starts: Array | None = None, floor: float = 0.0) -> Array:
        """[N, width and padding] `starts` [N, …] take the bias's place."""
        rows, columns = self._matrix.shape
        if inputs.shape[1] < rows:  # compiled code checks nothing
            raise ValueError(f"a layer needs {rows} columns, not {inputs.shape[1]}")
        out = np.empty((len(inputs), columns), np.float32)
        room = np.empty(rows, np.intp)
        sparse.product(
            inputs, self._matrix, self._bias if starts is None else starts, floor, out, room
        )
        return out


def _through(layers: list[_Layer], *parts: Array) -> Array:
    hidden = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    for layer in layers:
        hidden = layer(hidden)
    return hidden


def _dot(rows: Array, weights: Array) -> Array:
    """Unlike a matrix product's, its rounding does not depend on the number of rows."""
    product: Array = np.einsum("ni,...i->n...", rows[:, : weights.shape[-1]], weights)
    return product


def _array(weights: Tensor) -> Array:
    return weights.detach().cpu().float().numpy().copy()
