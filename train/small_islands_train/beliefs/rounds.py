"""Rounds as a rival saw them, each with the card that was really played."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from small_islands_agents.beliefs.features import BeliefFeatures, belief_features
from small_islands_agents.beliefs.model import BeliefNetwork
from small_islands_env import Batch, Observation, Rules, model
from small_islands_env.typing import Array, Bools, Bytes, Index

CHUNK = 256  # rounds


@dataclass(frozen=True)
class Rounds:
    """N rounds of one seat each, up to the moment before a ship lands."""

    rules: Rules
    features: BeliefFeatures
    truth: Index  # [N, decks] privileged: the played cards, as places among the cards in play
    game: Index  # [N]
    seat: Index  # [N]
    observer: Index  # [N] the rival that saw it

    def __len__(self) -> int:
        return len(self.game)

    def select(self, rounds: Index) -> "Rounds":
        columns = (column[rounds] for column in (self.truth, self.game, self.seat, self.observer))
        return Rounds(self.rules, self.features.select(rounds), *columns)

    @classmethod
    def joined(cls, parts: Sequence["Rounds"]) -> "Rounds":
        columns = zip(*((p.truth, p.game, p.seat, p.observer) for p in parts), strict=True)
        features = BeliefFeatures.joined([part.features for part in parts])
        return cls(parts[0].rules, features, *map(np.concatenate, columns))

    def log_loss(self, log_probs: Tensor) -> Tensor:
        """[E] The log-loss in bits after each move, summed over the decks."""
        truth = torch.as_tensor(self.truth[self.features.subject])
        return -log_probs.gather(1, truth).sum(dim=1) / float(np.log(2))

    def read_by(self, network: BeliefNetwork) -> Tensor:
        """[E, C] The network's log-probabilities after each move."""
        runs = np.array_split(np.arange(len(self)), -(-len(self) // CHUNK))
        with torch.no_grad():
            return torch.cat([network(self.features.select(run), self.rules) for run in runs])

    def leaks(self, log_loss: Array) -> Array:
        """[E] The bits that each move gave away: how far it lowered the log-loss [E]."""
        leaks = -np.diff(log_loss, prepend=0)
        leaks[self.features.first] = 0
        return leaks


class RoundRecorder:
    """Keeps every seat's view whenever a ship is about to land. A stranded round is left out."""

    def __init__(self, batch: Batch) -> None:
        self._batch, self._kinds = batch, model.action_kinds(batch.rules)
        self._landings: list[tuple[Index, Bytes, Bools]] = []  # games, views and wanted seats

    def watch(self, actions: Index, numbers: Index, wanted: Bools | None = None) -> None:
        """Before each step. numbers: [G] of the games. wanted: [G, seats] whose rounds to keep."""
        rows = np.flatnonzero(np.isin(self._kinds[actions], (model.Kind.SHIP, model.Kind.GREY)))
        if rows.size and not self._batch.rules.solo:
            ending, players = self._batch.select(rows), self._batch.rules.players
            views = np.stack([ending.observe(seat) for seat in range(players)], axis=1)
            seats = np.ones(views.shape[:2], np.bool_) if wanted is None else wanted[rows, :players]
            self._landings.append((numbers[rows], views, seats))

    def rounds(self, rng: np.random.Generator) -> list[Rounds]:
        """In parts. Each seat is seen by one rival, drawn by lot."""
        if not self._landings:
            return []
        games, views, wanted = map(np.concatenate, zip(*self._landings, strict=True))
        rules, (rows, seats), parts = self._batch.rules, wanted.nonzero(), []
        for start in range(0, len(rows), CHUNK):
            row, seat = rows[start : start + CHUNK], seats[start : start + CHUNK]
            ahead = rng.integers(1, rules.players, len(row))  # of its observer
            observer = (seat - ahead) % rules.players
            seen = Observation(rules, views[row, observer])
            played = Observation(rules, views[row, seat]).played[:, : len(rules.decks), None]
            truth = (played == model.cards(rules).in_play).argmax(axis=2)
            features = belief_features(seen, np.arange(len(row)), ahead)
            parts.append(Rounds(rules, features, truth, games[row], seat, observer))
        return parts
