"""One agent against the shipped ladder, on deals that never change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from small_islands_agents.arena import export
from small_islands_agents.arena.intervals import Estimate, share_estimate
from small_islands_agents.arena.ratings import Meetings, rate
from small_islands_agents.arena.results import Result
from small_islands_agents.arena.series import series
from small_islands_agents.loading import Spec, load, name_of
from small_islands_agents.workers import Workers
from small_islands_env import DIFFICULTIES, InvalidInput, Rules
from small_islands_env.toolkit import files

# A change to any of these, to the schedule or to a rung's conduct needs a new version.
VERSION = 1
SEED = 2**62 + VERSION  # below the seeds of training, and above any that is drawn for `seed=None`
DEALS = 1_000
LADDER = ("random", "greedy", "champion")
ANCHOR = "greedy"


@dataclass(frozen=True)
class Benchmark:
    """Figures compare only between benchmarks with the same `label`."""

    agent: str
    rules: Rules
    matches: Mapping[str, Result]  # by rung; the agent comes first in each
    mean_win_share: Estimate  # over the rungs
    rating: Estimate | None  # on the Elo scale, with greedy at 0; None in solo games
    ladder_ratings: Mapping[str, Estimate]

    @property
    def label(self) -> str:
        return f"benchmark-{VERSION}/{self.rules.players}p-{self.rules.mode}"

    def to_dict(self) -> dict[str, Any]:
        return {
            **export.heading("benchmark"),
            "benchmark": self.label,
            "status": "finished",
            "agent": self.agent,
            **export.flat("mean_win_share", self.mean_win_share),
            **(export.flat("rating", self.rating) if self.rating else {}),
            "rungs": self._rungs(),
            "matches": [result.to_dict() for result in self.matches.values()],
        }

    def to_csv(self) -> str:
        head = {"benchmark": self.label, "agent": self.agent}
        return export.csv_text([head | rung for rung in self._rungs()])

    def _rungs(self) -> list[dict[str, Any]]:
        return [
            {
                "against": rung,
                "games": result.games,
                **export.flat("win_share", result.standings[0].win_share),
                **export.flat("score", result.standings[0].score),
                **export.flat("margin", result.standings[0].margin),
            }
            for rung, result in self.matches.items()
        ]


def benchmark(
    agent: Spec,
    rules: Rules | None = None,
    *,
    backend: str = "numpy",
    workers: int = 0,
    address: str | None = None,
    progress: Callable[[Result], object] | None = None,
    checkpoint: files.PathLike | None = None,
    resume: bool = False,
) -> Benchmark:
    """Play each rung, which fills all the other seats. Solo, the rungs are the difficulties.

    Of the rules, only the number of players and the mode may be chosen.
    """
    rules = Rules() if rules is None else rules
    load(agent, rules)
    if rules != Rules(rules.players, rules.mode):
        raise InvalidInput("the benchmark fixes all rules but the players and the mode")
    for rung in () if rules.solo else LADDER:
        load(rung, rules)

    settings, pool = {"benchmark": VERSION, "agent": name_of(agent)}, Workers(workers, address)
    with series(
        rules, settings, pool, checkpoint, resume, backend=backend, progress=progress
    ) as meet:
        if rules.solo:
            levels = {level: replace(rules, difficulty=level) for level in DIFFICULTIES}
            matches = {level: meet([agent], levels[level], DEALS, SEED) for level in levels}
            rating, ladder = None, {}
        else:
            matches = {rung: meet([agent, rung], rules, DEALS, SEED) for rung in LADDER}
            steps = [meet([upper, lower], rules, DEALS, SEED) for lower, upper in pairwise(LADDER)]
            *ratings, rating = _rate(list(matches.values()), steps)
            ladder = dict(zip(LADDER, ratings, strict=True))
    shares = np.mean([result.shares[:, 0] for result in matches.values()], axis=0)
    return Benchmark(name_of(agent), rules, matches, share_estimate(shares), rating, ladder)


def _rate(matches: list[Result], steps: list[Result]) -> list[Estimate]:
    """The ratings of the rungs, then the agent's. `steps` set each rung against the one below."""
    rungs, results = len(LADDER), matches + steps
    sides = [(rungs, rung) for rung in range(rungs)] + [(i + 1, i) for i in range(rungs - 1)]
    meetings = Meetings.of(
        np.concatenate([result.deal for result in results]),
        np.concatenate([np.take(s, r.seating) for s, r in zip(sides, results, strict=True)]),
        np.concatenate([result.scores for result in results]),
    )
    return rate(meetings, rungs + 1, anchor=LADDER.index(ANCHOR))
