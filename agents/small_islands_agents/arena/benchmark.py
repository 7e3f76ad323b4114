"""One agent against the shipped ladder, on deals that never change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from small_islands_agents.arena.ratings import Meetings, rate
from small_islands_agents.arena.results import Result
from small_islands_agents.arena.series import series
from small_islands_agents.loading import Spec, load, name_of
from small_islands_agents.reports import export
from small_islands_agents.reports.intervals import Estimate, share_estimate
from small_islands_agents.workers import Workers
from small_islands_env import DIFFICULTIES, InvalidInput, Rules
from small_islands_env._plumbing import checks, files

# A change to any of these, to the schedule or to a rung's conduct needs a new version.
LADDERS = {
    1: ("random", "greedy", "champion-1,name=champion"),
    2: ("random", "greedy", "champion-1", "champion-2"),
}
SEEDS = 2**62  # plus the version: below training's seeds, above any that is drawn for `seed=None`
DEALS = 1_000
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
    version: int = 1

    @property
    def label(self) -> str:
        return f"benchmark-{self.version}/{self.rules.players}p-{self.rules.mode}"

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
    version: int = 1,
    backend: str = "numpy",
    workers: int = 0,
    address: str | None = None,
    progress: Callable[[Result], object] | None = None,
    checkpoint: files.PathLike | None = None,
    resume: bool = False,
) -> Benchmark:
    """Play each rung, which fills all the other seats. Solo, the rungs are the difficulties.

    Of the rules, only the number of players and the mode may be chosen.
    version: 2 adds champion-2 to the ladder, and has other deals.
    """
    rules = Rules() if rules is None else rules
    version = checks.whole(version, "version", 1, len(LADDERS))
    rungs, seed = LADDERS[version], SEEDS + version
    load(agent, rules)
    if rules != Rules(rules.players, rules.mode):
        raise InvalidInput("the benchmark fixes all rules but the players and the mode")
    for rung in () if rules.solo else rungs:
        load(rung, rules)

    settings, pool = {"benchmark": version, "agent": name_of(agent)}, Workers(workers, address)
    with series(
        rules, settings, pool, checkpoint, resume, backend=backend, progress=progress
    ) as meet:
        if rules.solo:
            levels = {level: replace(rules, difficulty=level) for level in DIFFICULTIES}
            matches = {level: meet([agent], levels[level], DEALS, seed) for level in levels}
            rating, ladder = None, {}
        else:
            matches = {name_of(rung): meet([agent, rung], rules, DEALS, seed) for rung in rungs}
            steps = [meet([upper, lower], rules, DEALS, seed) for lower, upper in pairwise(rungs)]
            *ratings, rating = _rate(matches, steps)
            ladder = dict(zip(matches, ratings, strict=True))
    shares = np.mean([result.shares[:, 0] for result in matches.values()], axis=0)
    return Benchmark(
        name_of(agent), rules, matches, share_estimate(shares), rating, ladder, version
    )


def _rate(matches: Mapping[str, Result], steps: list[Result]) -> list[Estimate]:
    """The ratings of the rungs, then the agent's. `steps` set each rung against the one below."""
    rungs, results = len(matches), [*matches.values(), *steps]
    sides = [(rungs, rung) for rung in range(rungs)] + [(i + 1, i) for i in range(rungs - 1)]
    meetings = Meetings.of(
        np.concatenate([result.deal for result in results]),
        np.concatenate([np.take(s, r.seating) for s, r in zip(sides, results, strict=True)]),
        np.concatenate([result.scores for result in results]),
    )
    return rate(meetings, rungs + 1, anchor=list(matches).index(ANCHOR))
