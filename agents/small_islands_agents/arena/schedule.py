"""Who sits where in the games of each deal."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_env.typing import Index

# Batches begin small, so that a failing or a slow agent shows early. Agents are seeded for each
# batch, so a change to these numbers changes results and needs a new version of the benchmark.
FIRST_BATCH_GAMES, MOST_BATCH_GAMES = 64, 512


@dataclass(frozen=True)
class Schedule:
    """On every deal, every agent has every seat equally often."""

    agents: int
    players: int

    def seatings(self, deal: int) -> Index:
        """[games, players] The agent in each seat: every group of the deal, in every rotation."""
        turns = range(self.players)
        return np.array([np.roll(group, turn) for group in self._groups(deal) for turn in turns])

    @property
    def games_per_deal(self) -> int:
        return len(self._groups(0)) * self.players

    def deals_for(self, games: int) -> int:
        """The fewest deals that give each agent so many games."""
        per_deal = int((self.seatings(0) == 0).any(axis=1).sum())
        return -(-games // per_deal)

    def batches(self, deals: int) -> Iterator[range]:
        """The deals that are played side by side."""
        first, games, per_deal = 0, FIRST_BATCH_GAMES, self.games_per_deal
        while first < deals:
            last = min(deals, first + max(1, games // per_deal))
            yield range(first, last)
            first, games = last, min(2 * games, MOST_BATCH_GAMES)

    def _groups(self, deal: int) -> list[tuple[int, ...]]:
        agents, players = self.agents, self.players
        if players <= 2:
            return list(combinations(range(agents), players))
        if agents == 2:
            return [(0, *[1] * (players - 1))]
        # It matters whom one sits behind, so the order of the seats changes with the deal.
        ring = sorted(range(agents), key=lambda agent: derive_seed("ring", deal, agent))
        starts = range(1 if agents == players else agents)
        return [tuple(ring[(start + seat) % agents] for seat in range(players)) for start in starts]
