"""The belief network: each move adds evidence for each card."""

import torch
from torch import Tensor, nn

from small_islands_agents.beliefs.clues import CARD_CLUES, MOVE_CLUES, Clues
from small_islands_agents.beliefs.prospects import cards_in_play, decks_in_play
from small_islands_env import Rules
from small_islands_env.engine.fields import CARD

WIDTH, MEMORY = 64, 32
_RULED_OUT = -1e4


class BeliefNetwork(nn.Module):
    """Most weights are shared by all cards. The rest can learn any habit with one of them."""

    temperature: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.move = nn.Sequential(nn.Linear(MOVE_CLUES, WIDTH), nn.ReLU())
        self.from_move = nn.Linear(WIDTH, WIDTH)
        self.from_clues = nn.Linear(CARD_CLUES, WIDTH, bias=False)
        self.from_card = nn.Parameter(torch.zeros(CARD + 1, WIDTH))
        self.evidence = nn.Linear(WIDTH, MEMORY)
        self.habits = nn.Parameter(torch.zeros(CARD + 1, WIDTH))
        self.verdict = nn.Sequential(nn.Linear(MEMORY, MEMORY), nn.ReLU(), nn.Linear(MEMORY, 1))
        self.register_buffer("temperature", torch.ones(()))

    def forward(self, clues: Clues, rules: Rules) -> Tensor:
        """[E, C] Log-probabilities within each deck, after each move."""
        cards, subject = torch.as_tensor(cards_in_play(rules)), torch.as_tensor(clues.subject)
        move = self.move(torch.as_tensor(clues.of_moves).float())
        hidden = self.from_clues(torch.as_tensor(clues.of_cards).float())
        hidden = hidden + self.from_card[cards] + self.from_move(move)[:, None]
        evidence = _so_far(self.evidence(hidden.relu_()), clues)
        logits = self.verdict(evidence)[..., 0] + evidence[..., 0]
        logits = (logits + _so_far(move @ self.habits[cards].T, clues)) / self.temperature
        held = ~torch.as_tensor(clues.possible)[subject]
        return within_decks(logits.masked_fill(held, _RULED_OUT), rules)


def within_decks(logits: Tensor, rules: Rules) -> Tensor:
    """[E, C] Log-probabilities that sum to 1 over each deck."""
    decks = torch.split(logits, [len(deck) for deck in decks_in_play(rules)], dim=1)
    return torch.cat([deck.log_softmax(dim=1) for deck in decks], dim=1)


def _so_far(values: Tensor, clues: Clues) -> Tensor:
    """[E, …] Running sums over each subject's moves."""
    subject = torch.as_tensor(clues.subject)
    place = torch.arange(len(subject)) - torch.as_tensor(clues.first)[subject]
    longest = int(clues.lengths.max())
    slots, flat = subject * longest + place, values.flatten(1)
    padded = flat.new_zeros(len(clues) * longest, flat.shape[1]).index_copy(0, slots, flat)
    sums = torch.ones(longest, longest).tril() @ padded.view(len(clues), longest, -1)
    return sums.flatten(0, 1).index_select(0, slots).view_as(values)
