"""The belief network: each move adds evidence for each card."""

import torch
from torch import Tensor, nn

from small_islands_agents.beliefs.features import CARD_FEATURES, MOVE_FEATURES, BeliefFeatures
from small_islands_env import Rules, model

WIDTH, MEMORY = 64, 32
_RULED_OUT = -1e4


class BeliefNetwork(nn.Module):
    """Most weights are shared by all cards. The rest can learn any habit with one of them."""

    temperature: Tensor
    own_set: str | None = None  # a fingerprint; other sets' cards get the shared weights alone

    def __init__(self) -> None:
        super().__init__()
        self.move = nn.Sequential(nn.Linear(MOVE_FEATURES, WIDTH), nn.ReLU())
        self.from_move = nn.Linear(WIDTH, WIDTH)
        self.from_clues = nn.Linear(CARD_FEATURES, WIDTH, bias=False)
        self.from_card = nn.Parameter(torch.zeros(model.MAX_CARDS + 1, WIDTH))
        self.evidence = nn.Linear(WIDTH, MEMORY)
        self.habits = nn.Parameter(torch.zeros(model.MAX_CARDS + 1, WIDTH))
        self.verdict = nn.Sequential(nn.Linear(MEMORY, MEMORY), nn.ReLU(), nn.Linear(MEMORY, 1))
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, features: BeliefFeatures, rules: Rules) -> Tensor:
        """[E, C] Log-probabilities within each deck, after each move."""
        cards, subject = (
            torch.as_tensor(model.cards(rules).in_play),
            torch.as_tensor(features.subject),
        )
        own = self.own_set in (None, rules.component_set.fingerprint)
        move = self.move(torch.as_tensor(features.of_moves).float())
        hidden = self.from_clues(torch.as_tensor(features.of_cards).float())
        hidden = hidden + own * self.from_card[cards] + self.from_move(move)[:, None]
        evidence = _so_far(self.evidence(hidden.relu_()), features)
        logits = self.verdict(evidence)[..., 0] + evidence[..., 0]
        logits = (logits + own * _so_far(move @ self.habits[cards].T, features)) / self.temperature
        held = ~torch.as_tensor(features.possible)[subject]
        return within_decks(logits.masked_fill(held, _RULED_OUT), rules)


def within_decks(logits: Tensor, rules: Rules) -> Tensor:
    """[E, C] Log-probabilities that sum to 1 over each deck."""
    decks = torch.split(logits, [len(deck) for deck in model.cards(rules).decks], dim=1)
    return torch.cat([deck.log_softmax(dim=1) for deck in decks], dim=1)


def _so_far(values: Tensor, features: BeliefFeatures) -> Tensor:
    """[E, …] Running sums over each subject's moves."""
    subject = torch.as_tensor(features.subject)
    place = torch.arange(len(subject)) - torch.as_tensor(features.first)[subject]
    longest = int(features.lengths.max())
    slots, flat = subject * longest + place, values.flatten(1)
    padded = flat.new_zeros(len(features) * longest, flat.shape[1]).index_copy(0, slots, flat)
    sums = torch.ones(longest, longest).tril() @ padded.view(len(features), longest, -1)
    return sums.flatten(0, 1).index_select(0, slots).view_as(values)
