"""Small networks that follow the protocol of docs/training.md, or break it."""

import torch
from torch import nn

from small_islands_agents.network import Network


class Linear(nn.Module):
    """Lazy layers, dropout, and logits that depend on the other moves."""

    view = "features"

    def __init__(self, width=4, scale=1.0):
        super().__init__()
        self.scale = scale
        self.move = nn.Sequential(nn.LazyLinear(width), nn.Dropout(0.1), nn.Linear(width, 1))
        self.value = nn.LazyLinear(2)

    def forward(self, features):
        assert torch.compiler.is_compiling() or not features.privileged.any()
        ones = torch.ones_like(features.prior)
        rivals = ones.new_zeros(features.context.shape[0]).index_add(0, features.position, ones)
        logits = self.scale * self.move(features.moves)[:, 0] / rivals[features.position].sqrt()
        return logits, self.value(features.context)


class WithCritic(Linear):
    def __init__(self):
        super().__init__()
        self.critic = nn.LazyLinear(2)

    def privileged_values(self, features):
        return self.critic(features.privileged)


class OnEntities(nn.Module):
    view = "entities"
    tables = ("cells", "islands")

    def __init__(self, actions=2569):
        super().__init__()
        self.read, self.logits, self.value = (
            nn.LazyLinear(3),
            nn.Linear(3, actions),
            nn.Linear(3, 2),
        )

    def forward(self, tables):
        hidden = self.read(torch.cat([t.mean(dim=1) for t in tables.values()], dim=1)).tanh()
        return self.logits(hidden), self.value(hidden)


class Contrary(Network):
    def forward(self, features):
        output = super().forward(features)
        return output._replace(values=-output.values)


class Renamed(Network):
    pass


class NoView(nn.Linear):
    def __init__(self):
        super().__init__(1, 1)


class WrongShape(Linear):
    def forward(self, features):
        logits, values = super().forward(features)
        return logits[:, None], values


class Crashing(Linear):
    def forward(self, features):
        return features.nothing


class Masked(Linear):
    def __init__(self):
        super().__init__()
        self.register_buffer("mask", torch.tensor([0, -torch.inf]))

    def forward(self, features):
        logits, values = super().forward(features)
        return logits, values * self.mask.softmax(0), {"context": features.context}


class Recurrent(Linear):
    def new_memory(self, seeds): ...
