"""What a match or a tournament found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any

import numpy as np

from small_islands_agents.arena.play import Played
from small_islands_agents.arena.ratings import Meetings, rate
from small_islands_agents.reports.export import csv_text, flat, heading
from small_islands_agents.reports.intervals import (
    Estimate,
    anytime_estimate,
    mean_estimate,
    share_estimate,
)
from small_islands_env import Rules
from small_islands_env.model import leads, win_shares
from small_islands_env.typing import Array, Index


@dataclass(frozen=True)
class Standing:
    """One agent's results. If it has several seats in a game, they are per seat."""

    name: str
    games: int
    win_share: Estimate  # ties are shared
    score: Estimate
    margin: Estimate  # its lead: its score less the best of the other seats
    by_seat: tuple[Estimate | None, ...]  # win shares; None for a seat that it never had
    seconds_per_move: float | None  # in batches; None for the automaton
    replaced_moves: int = 0  # made at random, as a text agent gave no legal one


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The games of a match or a tournament. Each figure is worked out when it is first read.

    Agents are in the order given. In solo games the automaton follows them.
    `status` is "running", "finished", "decided" (stopped early), "failed" or "interrupted".
    """

    names: tuple[str, ...]
    rules: Rules
    seed: int
    status: str
    planned_games: int
    anytime: bool  # whether the intervals of shares must allow for early stopping
    _chunks: Sequence[Played]

    def __repr__(self) -> str:
        shares = ", ".join(f"{s.name} {s.win_share.mean:.1%}" for s in self.standings)
        return f"<Result of {self.games:,} games: {shares}>"

    @property
    def games(self) -> int:
        return sum(len(chunk.deal) for chunk in self._chunks)

    @property
    def deals(self) -> int:
        return int(self._chunks[-1].deal[-1]) + 1

    @cached_property
    def deal(self) -> Index:
        """[games] Each game is `Game(rules, seed, index=deal)`."""
        return np.concatenate([chunk.deal for chunk in self._chunks])

    @cached_property
    def seating(self) -> Index:
        """[games, seats] Positions in `names`."""
        return np.concatenate([chunk.seating for chunk in self._chunks])

    @cached_property
    def scores(self) -> Array:
        """[games, seats]"""
        return np.concatenate([chunk.scores for chunk in self._chunks]).astype(np.int64)

    @cached_property
    def shares(self) -> Array:
        """[deals, agents] Each agent's mean win share on each deal."""
        wins, agents = win_shares(self.scores), range(len(self.names))
        return np.column_stack([self._by_deal(wins, self.seating == agent) for agent in agents])

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        return tuple(self._standing(agent) for agent in range(len(self.names)))

    @cached_property
    def ratings(self) -> tuple[Estimate, ...]:
        """On the Elo scale, around a mean of 0."""
        return tuple(rate(self._meetings, len(self.names)))

    @property
    def ranking(self) -> list[int]:
        """Positions in `names`, from the highest rating down."""
        return sorted(range(len(self.names)), key=lambda agent: -self.ratings[agent].mean)

    @cached_property
    def cross_table(self) -> tuple[tuple[Estimate | None, ...], ...]:
        """How often the row scored more than the column in their games; None if they had none."""
        meetings, agents = self._meetings, len(self.names)
        table: list[list[Estimate | None]] = [[None] * agents for _ in range(agents)]
        for agent in range(agents):
            mine = meetings.agent == agent
            deal, outcome = meetings.deal[mine], meetings.outcome[mine]
            rivals = meetings.rival[mine]
            for rival in np.unique(rivals):
                met = rivals == rival
                table[agent][rival] = self._share(_means(deal[met], outcome[met]))
        return tuple(map(tuple, table))

    @cached_property
    def cycles(self) -> tuple[tuple[str, ...], ...]:
        """Three agents of which each beats the next, with the whole interval above 50%."""
        beats = [[bool(cell and cell.low > 0.5) for cell in row] for row in self.cross_table]
        return tuple(
            (self.names[a], self.names[b], self.names[c])
            for a, b, c in permutations(range(len(beats)), 3)
            if a < min(b, c) and beats[a][b] and beats[b][c] and beats[c][a]
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        agents: list[dict[str, Any]] = [
            {
                "name": standing.name,
                "games": standing.games,
                **flat("win_share", standing.win_share),
                **flat("score", standing.score),
                **flat("margin", standing.margin),
                **flat("rating", self.ratings[agent]),
                "by_seat": [cell and flat("win_share", cell) for cell in standing.by_seat],
                "against": [cell and flat("ahead", cell) for cell in self.cross_table[agent]],
            }
            for agent, standing in enumerate(self.standings)
        ]
        if any(standing.replaced_moves for standing in self.standings):
            for row, standing in zip(agents, self.standings, strict=True):
                row["replaced_moves"] = standing.replaced_moves
        return {
            **heading("match"),
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "status": self.status,
            "games": self.games,
            "deals": self.deals,
            "intervals": "anytime" if self.anytime else "fixed",
            "agents": agents,
            "cycles": [list(cycle) for cycle in self.cycles],
            # Apart from the rest, as the only figures that differ from run to run.
            "seconds_per_move": [standing.seconds_per_move for standing in self.standings],
        }

    def to_csv(self) -> str:
        """What `--csv` writes: a row for each agent."""
        rows = self.to_dict()["agents"]
        for row, standing in zip(rows, self.standings, strict=True):
            for seat, cell in enumerate(row.pop("by_seat")):
                row[f"win_share_seat_{seat}"] = cell and cell["win_share"]
            for rival, cell in zip(self.names, row.pop("against"), strict=True):
                row[f"ahead_of_{rival}"] = cell and cell["ahead"]
            row["seconds_per_move"] = standing.seconds_per_move
        return csv_text(rows)

    @cached_property
    def _meetings(self) -> Meetings:
        return Meetings.of(self.deal, self.seating, self.scores)

    def _standing(self, agent: int) -> Standing:
        mine, seats = self.seating == agent, np.arange(self.rules.seats)
        wins = win_shares(self.scores)
        by_seat = [self._by_deal(wins, mine & (seats == seat)) for seat in seats]
        moves = sum(int(chunk.moves[agent]) for chunk in self._chunks)
        seconds = sum(float(chunk.seconds[agent]) for chunk in self._chunks)
        return Standing(
            name=self.names[agent],
            games=int(mine.any(axis=1).sum()),
            win_share=self._share(self.shares[:, agent]),
            score=mean_estimate(self._by_deal(self.scores, mine)),
            margin=mean_estimate(self._by_deal(leads(self.scores), mine)),
            by_seat=tuple(self._share(shares) if shares.size else None for shares in by_seat),
            seconds_per_move=seconds / moves if moves else None,
            replaced_moves=sum(
                int(c.replaced[agent]) for c in self._chunks if c.replaced is not None
            ),
        )

    def _by_deal(self, values: Array, chosen: Array) -> Array:
        return _means(self.deal[chosen.nonzero()[0]], values[chosen])

    def _share(self, shares: Array) -> Estimate:
        return anytime_estimate(shares) if self.anytime else share_estimate(shares)


def _means(deal: Index, values: Array) -> Array:
    """The mean of the values of each deal that has any."""
    counts = np.bincount(deal)
    means: Array = np.bincount(deal, values)[counts > 0] / counts[counts > 0]
    return means
