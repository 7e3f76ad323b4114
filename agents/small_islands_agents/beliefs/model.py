"""The learned belief model, in which each move adds evidence for each card, and its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_agents.beliefs.features import (
    BELIEF_FEATURES_VERSION,
    CARD_FEATURES,
    MOVE_FEATURES,
    BeliefFeatures,
    belief_features,
)
from small_islands_agents.interfaces.belief_model import LEARNED, Beliefs
from small_islands_agents.network.files import fit_tensors, read_tensors, write_tensors
from small_islands_agents.network.model import seeded
from small_islands_env import InvalidInput, Observation, Rules, model
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Array, Bytes

BELIEF_FORMAT = 1
WIDTH, MEMORY = 64, 32
CHUNK = 256  # observations
_VERSIONS = {"format": BELIEF_FORMAT, "clues": BELIEF_FEATURES_VERSION}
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
        cards = torch.as_tensor(model.cards(rules).in_play)
        subject = torch.as_tensor(features.subject)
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


@dataclass(frozen=True)
class Learned:
    """A belief network as a belief model."""

    network: BeliefNetwork
    rules: Rules

    def predict(self, observations: Bytes) -> Array:
        model.check(Observation(self.rules, observations))
        cards, rivals = model.cards(self.rules), self.rules.players - 1
        chances = np.zeros((len(observations), rivals, len(cards.names)))
        for start in range(0, len(observations), CHUNK):
            seen = Observation(self.rules, observations[start : start + CHUNK])
            rows, rival = np.indices((len(seen), rivals)).reshape(2, -1)
            features = belief_features(seen, rows, rival + 1)
            with torch.inference_mode():
                guesses = self.network(features, self.rules)[features.last].double().exp()
            chances[start + rows[:, None], rival[:, None], cards.in_play] = guesses.numpy()
        return chances


def load_beliefs(source: files.PathLike, rules: Rules) -> Beliefs:
    """The model in a file; or a shipped one: "champion-1", or "champion-2", which is "champion"."""
    name = LEARNED.get(source.lower(), source) if isinstance(source, str) else str(source)
    return Beliefs(name, rules, Learned(load_belief_network(source, rules), rules))


def load_belief_network(source: files.PathLike, rules: Rules) -> BeliefNetwork:
    wanted = checks.instance(rules, "rules", Rules).component_set.fingerprint
    shipped = LEARNED.get(source.lower()) if isinstance(source, str) else None
    file = Path(__file__).with_name(f"{shipped}.safetensors") if shipped else source
    header, weights = read_tensors(file, "beliefs")
    with files.naming(source):
        for key, newest in _VERSIONS.items():
            checks.version(header.get(key), key, newest)
        checks.keys(header, "header", header, ("rules",))
        known = [Rules.from_dict(r) for r in checks.items(header["rules"], "rules", 1, 64)]
        own_set = known[0].component_set.fingerprint
        if own_set != wanted and not header.get("any_components"):
            raise InvalidInput(
                f"these beliefs are for other components ({known[0].component_set.name!r}); "
                "train your own with `small-islands beliefs`"
            )
        if rules.mode not in {setup.mode for setup in known}:
            raise InvalidInput(f"these beliefs have seen no game in {rules.mode} mode")
        with seeded(None):
            network = BeliefNetwork()
        fit_tensors(network, weights)
        if network.temperature <= 0:
            raise InvalidInput("the tensor 'temperature' must be above 0")
    if own_set != wanted:
        network.from_card.data.zero_()
        network.habits.data.zero_()
    return network


def save_belief_network(
    path: files.PathLike, network: BeliefNetwork, setups: list[Rules], about: Mapping[str, object]
) -> None:
    """about: more keys of the header. With `any_components`, it learned from other sets too."""
    header = {**_VERSIONS, "rules": [setup.to_dict() for setup in setups], **about}
    write_tensors(path, "beliefs", header, network.state_dict())
