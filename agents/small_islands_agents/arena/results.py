"""What a match or a tournament found."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from small_islands_agents.arena.ratings import Meetings, rate
from small_islands_agents.arena.store import Games
from small_islands_agents.reports.export import csv_text, flat, heading
from small_islands_agents.reports.intervals import (
    Estimate,
    anytime_estimate,
    mean_estimate,
    share_estimate,
)
from small_islands_env import Rules
from small_islands_env.model import leads, margins, win_shares
from small_islands_env.typing import Array, Index

RESULT_FORMAT = 2


class Who(NamedTuple):
    """An agent as results record it."""

    name: str  # what the user calls it
    resolved: str  # its spec in words that will not move: "champion-2"
    fingerprint: str | None  # of its options and its files; None for the automaton

    def __str__(self) -> str:
        is_plain = self.name.partition(" #")[0] == self.resolved
        return self.name if is_plain else f"{self.name} ({self.resolved})"


@dataclass(frozen=True)
class Standing:
    """One agent's results. If it has several seats in a game, they are per seat."""

    name: str
    resolved: str
    fingerprint: str | None
    games: int
    win_share: Estimate  # ties are shared
    score: Estimate
    lead: Estimate  # its score less the best of the other seats
    margin: Estimate  # its score less the mean of the other seats
    by_seat: tuple[Estimate | None, ...]  # win shares; None for a seat that it never had
    seconds_per_move: float | None  # in batches; None if it was not asked
    replaced_moves: int = 0  # made at random, as a text agent gave no legal one


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The games of a match or a tournament. Each figure is worked out when it is first read.

    Agents are in the order given. In solo games the automaton follows them.
    `status` is "running", "finished", "decided" (stopped early), "failed" or "interrupted".
    """

    who: Sequence[Who]
    rules: Rules
    seed: int
    status: str
    planned_games: int
    batches: Sequence[Games]
    part: tuple[int, int] = (0, 1)  # of a benchmark or a ladder: this match's number, and how many
    anytime: bool = False  # whether the intervals of shares must allow for early stopping
    anchor: int | None = None  # the agent whose rating is 0

    def __repr__(self) -> str:
        shares = ", ".join(f"{s.name} {s.win_share.mean:.1%}" for s in self.standings)
        return f"<{type(self).__name__} of {self.games:,} games: {shares}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.who)

    @property
    def games(self) -> int:
        return sum(len(batch.deal) for batch in self.batches)

    @property
    def deals(self) -> int:
        return int(self.batches[-1].deal[-1]) + 1 if self.batches else 0

    @cached_property
    def deal(self) -> Index:
        """[games] Each game is `Game(rules, seed, index=deal)`."""
        return np.concatenate([batch.deal for batch in self.batches])

    @cached_property
    def seating(self) -> Index:
        """[games, seats] Positions in `names`."""
        return np.concatenate([batch.seating for batch in self.batches])

    @cached_property
    def scores(self) -> Array:
        """[games, seats]"""
        return np.concatenate([batch.scores for batch in self.batches]).astype(np.int64)

    @cached_property
    def shares(self) -> Array:
        """[deals, agents] Each agent's mean win share on each deal."""
        cell = self.deal[:, None] * len(self.names) + self.seating
        return _means(cell.ravel(), win_shares(self.scores).ravel()).reshape(self.deals, -1)

    @cached_property
    def standings(self) -> tuple[Standing, ...]:
        return tuple(self._standing(agent) for agent in range(len(self.names)) if self.batches)

    @cached_property
    def ratings(self) -> tuple[Estimate, ...]:
        """On the Elo scale, around a mean of 0 or with the anchor at 0."""
        return tuple(rate(self._meetings, len(self.names), self.anchor))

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
        agents = [
            {
                **self._row(agent),
                "by_seat": [cell and flat("win_share", cell) for cell in standing.by_seat],
                "against": [cell and flat("ahead", cell) for cell in self.cross_table[agent]],
            }
            for agent, standing in enumerate(self.standings)
        ]
        return {
            **heading("match", RESULT_FORMAT),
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
        rows = [self._row(agent) for agent in range(len(self.names))]
        for row, standing, cells in zip(rows, self.standings, self.cross_table, strict=True):
            for seat, cell in enumerate(standing.by_seat):
                row[f"win_share_seat_{seat}"] = cell and round(cell.mean, 6)
            for rival, cell in zip(self.names, cells, strict=True):
                row[f"ahead_of_{rival}"] = cell and round(cell.mean, 6)
            row |= {"seconds_per_move": standing.seconds_per_move, "status": self.status}
            row["format"] = RESULT_FORMAT
        return csv_text(rows)

    def _row(self, agent: int) -> dict[str, Any]:
        standing = self.standings[agent]
        return {
            **self.who[agent]._asdict(),
            "games": standing.games,
            **flat("win_share", standing.win_share),
            **flat("score", standing.score),
            **flat("lead", standing.lead),
            **flat("margin", standing.margin),
            **flat("rating", self.ratings[agent]),
            "replaced_moves": standing.replaced_moves,
        }

    @cached_property
    def _meetings(self) -> Meetings:
        return Meetings.of(self.deal, self.seating, self.scores)

    def _standing(self, agent: int) -> Standing:
        games = np.flatnonzero((self.seating == agent).any(axis=1))
        deal, scores, mine = self.deal[games], self.scores[games], self.seating[games] == agent

        def by_deal(values: Array, chosen: Array = mine) -> Array:
            return _means(deal[chosen.nonzero()[0]], values[chosen])

        seats, wins = np.arange(self.rules.seats), win_shares(scores)
        by_seat = [by_deal(wins, mine & (seats == seat)) for seat in seats]
        totals = [(b.moves[agent], b.seconds[agent], b.replaced[agent]) for b in self.batches]
        moves, seconds, replaced = np.sum(totals, axis=0).tolist()
        return Standing(
            *self.who[agent],
            games=len(games),
            win_share=self._share(by_deal(wins)),
            score=mean_estimate(by_deal(scores)),
            lead=mean_estimate(by_deal(leads(scores))),
            margin=mean_estimate(by_deal(margins(scores))),
            by_seat=tuple(self._share(shares) if shares.size else None for shares in by_seat),
            seconds_per_move=seconds / moves if moves else None,
            replaced_moves=int(replaced),
        )

    def _share(self, shares: Array) -> Estimate:
        return anytime_estimate(shares) if self.anytime else share_estimate(shares)


def _means(groups: Index, values: Array) -> Array:
    """The mean of the values of each group that has any."""
    counts = np.bincount(groups)
    means: Array = np.bincount(groups, values)[counts > 0] / counts[counts > 0]
    return means
