"""What every study works with."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from small_islands_agents import Agent, Spec
from small_islands_env import Batch, Rules
from small_islands_env.model import margins, win_shares
from small_islands_train import selfplay
from small_islands_train.runtime.progress import Pace
from small_islands_train.selfplay import Checked
from small_islands_train.studies.estimates import Cell, mean, share


@dataclass(frozen=True)
class Bench:
    spec: Spec
    agent: Checked
    rules: Rules
    games: int
    seed: int
    pace: Pace
    folder: Path | None

    @property
    def table(self) -> list[Agent]:
        """The agent in every seat."""
        return [self.agent] * self.rules.players

    def batches(self, stage: str, time_share: float) -> Iterator[tuple[int, Batch]]:
        """The study's games, newly dealt, each batch after the number of its first game."""
        for games in self.pace.chunks(stage, self.games, time_share):
            yield games.start, selfplay.dealt(self.rules, games, self.seed)

    def duel(
        self, stage: str, time_share: float, one: Agent, others: Agent, *, informed: bool = False
    ) -> dict[str, Cell]:
        """How one agent fares among others, in each seat of each deal.

        informed: its seat, and no other, sees the rivals' played cards.
        """
        players, wins, leads = self.rules.players, [], []
        for deals in self.pace.chunks(stage, -(-self.games // players), time_share):
            for seat in range(players):
                rules = replace(self.rules, reveal=[seat]) if informed else self.rules
                table = [one if other == seat else others for other in range(players)]
                scores = selfplay.play_out(selfplay.dealt(rules, deals, self.seed), table)
                wins.append((win_shares(scores)[:, seat], deals))
                leads.append(margins(scores)[:, seat])
        deal = np.concatenate([deals for _, deals in wins])
        return {
            "games": len(deal),
            "win share": share(np.concatenate([shares for shares, _ in wins]), deal),
            "lead in points": mean(np.concatenate(leads), deal),
        }
