"""A network of your own in the kit's trainer. docs/training.md describes the protocol.

  small-islands train examples/custom_network.toml --out runs/mine
  small-islands arena runs/mine,network=examples/custom_network.py:Attentive greedy

The kit's network sums its islands and scores a move with an MLP. This one pools the islands by
attention, lets the position gate each move's features (FiLM), and uses gated linear units.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from small_islands_env.features import CONTEXT, ISLAND, MOVE, Features, width


class Attentive(nn.Module):
    view = "features"  # `forward` gets `Features` whose arrays are tensors
    independent_moves = True  # no logit depends on other moves, so the update may skip some
    features_version = 1  # it reads none of the newer columns

    def __init__(self, size: int = 32, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.island = nn.Sequential(nn.Linear(width(ISLAND), 2 * size), nn.GLU())
        self.context = nn.Linear(width(CONTEXT), size)
        self.query = nn.Linear(size, size)
        self.position = nn.Sequential(nn.Linear(3 * size, 4 * size), nn.GLU())
        self.move = nn.Linear(width(MOVE) + size, size)
        self.film = nn.Linear(2 * size, 2 * size)
        self.logit = nn.Linear(size + width(MOVE), 1)
        self.value = nn.Linear(2 * size, 2)
        nn.init.zeros_(self.logit.weight)  # so that it starts as the prior policy

    def forward(self, features: Features) -> tuple[Tensor, Tensor]:
        """A logit for each legal move [M], and two values for each position [B, 2]."""
        positions = features.context.shape[0]
        # A bag is a signed set of islands: first each position's board, then each move's change.
        members = self.island(features.islands).index_select(0, features.bag_islands)
        entries = torch.arange(members.shape[0], device=members.device)
        bag = torch.searchsorted(features.bag_starts, entries, right=True) - 1
        sums = members.new_zeros(features.bag_starts.shape[0], members.shape[1])
        sums = sums.index_add(0, bag, members * features.bag_signs[:, None])

        context, on_board = self.context(features.context), bag < positions
        attended = self.attend(self.query(context), members[on_board], bag[on_board])
        position = self.position(torch.cat([context, attended, sums[:positions] / 4], dim=1))

        gain, shift = self.film(position).index_select(0, features.position).chunk(2, dim=1)
        move = self.move(torch.cat([features.moves, sums[positions:]], dim=1))
        move = functional.silu(move * (1 + gain) + shift)
        # Good play needs large logits, and the factor lets small weights reach them.
        logits = 6 * self.logit(torch.cat([move, features.moves], dim=1))[:, 0]
        return logits, self.value(position)

    def attend(self, queries: Tensor, islands: Tensor, owner: Tensor) -> Tensor:
        """[B, size] Each position's query reads the islands [N, size] whose `owner` [N] it is."""
        keys = islands.unflatten(1, (self.heads, -1))
        match = (queries.index_select(0, owner).view_as(keys) * keys).sum(dim=2, keepdim=True)
        weights = match.clamp(max=10).exp()
        totals = weights.new_ones(queries.shape[0], self.heads, 1).index_add(0, owner, weights)
        read = torch.zeros_like(queries).index_add(0, owner, (weights * keys).flatten(1))
        return (read.unflatten(1, (self.heads, -1)) / totals).flatten(1)
