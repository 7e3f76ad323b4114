"""What every study works with."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from small_islands_agents import Spec
from small_islands_env import Batch, Rules
from small_islands_env.envs import NamedAgent
from small_islands_env.model import margins, win_shares
from small_islands_env.typing import Index
from small_islands_train.selfplay import Pairing, dealt
from small_islands_train.studies.estimates import Cell, mean, share
from small_islands_train.studies.pace import Pace


@dataclass(frozen=True)
class Job:
    spec: Spec
    pairing: Pairing
    rules: Rules
    games: int
    seed: int
    pace: Pace
    folder: Path | None
    notes: list[str] = field(default_factory=list)  # for the report

    @property
    def agent(self) -> NamedAgent:
        return self.pairing.agent

    def batches(self, stage: str, time_share: float) -> Iterator[tuple[range, Batch]]:
        """The study's games, newly dealt, each batch after the numbers of its games."""
        for games in self.pace.chunks(stage, self.games, time_share):
            yield games, dealt(self.rules, games, self.seed)

    def steps(self, stage: str, games: range, batch: Batch) -> Iterator[Index]:
        """Play one of `batches`, yielding the actions [B] before each step."""
        seating = self.pairing.seating(self.rules.players, games)
        return self.pairing.steps(batch, seating, self.seed, stage, str(games))

    def duel(
        self,
        stage: str,
        time_share: float,
        one: NamedAgent,
        rest: NamedAgent,
        *,
        informed: bool = False,
    ) -> dict[str, Cell]:
        """How one agent fares in each seat of each deal. If `informed`, it sees rivals' cards."""
        players, parts = self.rules.players, []
        pairing = replace(self.pairing, agent=one, rival=rest)
        for deals in self.pace.chunks(stage, -(-self.games // players), time_share):
            for seat in range(players):
                rules = replace(self.rules, reveal=[seat]) if informed else self.rules
                batch = dealt(rules, deals, self.seed)
                seating = pairing.seating(players, np.full(len(deals), seat))
                list(pairing.steps(batch, seating, self.seed, stage, str(deals), seat))
                scores = batch.scores
                parts.append((deals, win_shares(scores)[:, seat], margins(scores)[:, seat]))
        deal, wins, gap = map(np.concatenate, zip(*parts, strict=True))
        return {
            "games": len(deal),
            "win share": share(wins, deal),
            "lead in points": mean(gap, deal),
        }
