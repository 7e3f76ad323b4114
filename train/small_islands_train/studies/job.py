"""What every study works with."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from small_islands_agents import Spec
from small_islands_agents.toolkit import play_out
from small_islands_env import Batch, Rules
from small_islands_env.envs import Entrant
from small_islands_env.model import margins, win_shares
from small_islands_train.runtime.progress import Pace
from small_islands_train.studies.estimates import Cell, mean, share


@dataclass(frozen=True)
class Job:
    spec: Spec
    agent: Entrant
    rules: Rules
    games: int
    seed: int
    pace: Pace
    folder: Path | None

    def batches(self, stage: str, time_share: float) -> Iterator[tuple[int, Batch]]:
        """The study's games, newly dealt, each batch after the number of its first game."""
        for games in self.pace.chunks(stage, self.games, time_share):
            yield games.start, self._dealt(self.rules, games)

    def duel(
        self, stage: str, time_share: float, one: Entrant, rest: Entrant, *, informed: bool = False
    ) -> dict[str, Cell]:
        """How one agent fares in each seat of each deal. If `informed`, it sees rivals' cards."""
        players, parts = self.rules.players, []
        for deals in self.pace.chunks(stage, -(-self.games // players), time_share):
            for seat in range(players):
                rules = replace(self.rules, reveal=[seat]) if informed else self.rules
                seats = [one if other == seat else rest for other in range(players)]
                scores = play_out(self._dealt(rules, deals), *seats)
                parts.append((deals, win_shares(scores)[:, seat], margins(scores)[:, seat]))
        deal, wins, gap = map(np.concatenate, zip(*parts, strict=True))
        return {
            "games": len(deal),
            "win share": share(wins, deal),
            "lead in points": mean(gap, deal),
        }

    def _dealt(self, rules: Rules, games: range) -> Batch:
        return Batch(rules, len(games), self.seed, first=games.start, backend="numba")
