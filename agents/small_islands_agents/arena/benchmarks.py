"""One agent on deals that never change: against the shipped agents, or on held-out sets."""

import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from small_islands_agents.arena.matches import Runner, checked_rules
from small_islands_agents.arena.playing import Contestant
from small_islands_agents.arena.ratings import Meetings, rate
from small_islands_agents.arena.results import RESULT_FORMAT, Result, Who
from small_islands_agents.loading import Spec, name_of
from small_islands_agents.reports.export import csv_text, flat, heading
from small_islands_agents.reports.intervals import Estimate, share_estimate
from small_islands_env import DIFFICULTIES, InvalidInput, Rules
from small_islands_env._plumbing import checks
from small_islands_env.components import GENERATOR_VERSION, generate_components

# A change to any of these, to the schedule, the generator or a rung's play needs a new version.
RUNGS = {1: ("random", "greedy", "champion-1"), 2: ("random", "greedy", "champion-1", "champion-2")}
SEEDS = 2**62  # plus the version: below training's seeds, above any that is drawn for `seed=None`
DEALS = 1_000
ANCHOR = "greedy"

TRANSFER_VERSION = 1
TRANSFER_SEEDS = 2**62 + 10**6  # of sets and deals; training draws both from 2**63 on
SETS, DEALS_A_SET = 16, 16  # sets for each family
FAMILIES = (
    "new-objectives", "large-rewards", "30-tiles", "17-tiles", "new-tiles", "edited", "new-all",
    "small", "extreme",
)  # fmt: skip


@dataclass(frozen=True)
class _Report:
    """Figures compare only between reports with the same `label`. `status` is a `Result`'s."""

    who: Who
    rules: Rules
    label: str
    status: str

    @property
    def agent(self) -> str:
        return self.who.name

    def to_csv(self) -> str:
        """What `--csv` writes: a row for each opponent or family."""
        head = {"benchmark": self.label, "agent": self.agent}
        tail = {**self._played(), "format": RESULT_FORMAT}
        return csv_text([head | row | tail for row in self._rows()])

    def _played(self) -> dict[str, str | None]:
        agent = dict(zip(("agent", "resolved", "fingerprint"), self.who, strict=True))
        return {"benchmark": self.label, "status": self.status, **agent}

    def _rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError


@dataclass(frozen=True)
class Benchmark(_Report):
    """The figures over all rungs are missing until it has finished, and so are solo ratings."""

    version: int
    matches: Mapping[str, Result]  # by rung; the agent comes first in each
    mean_win_share: Estimate | None
    rating: Estimate | None  # on the Elo scale, with greedy at 0
    ladder_ratings: Mapping[str, Estimate]  # of the rungs

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        return {
            **heading("benchmark", RESULT_FORMAT),
            **self._played(),
            **(flat("mean_win_share", self.mean_win_share) if self.mean_win_share else {}),
            **(flat("rating", self.rating) if self.rating else {}),
            "rungs": self._rows(),
            "matches": [result.to_dict() for result in self.matches.values()],
        }

    def _rows(self) -> list[dict[str, Any]]:
        return [
            {
                "against": rung,
                "games": result.games,
                **flat("win_share", result.standings[0].win_share),
                **flat("score", result.standings[0].score),
                **flat("lead", result.standings[0].lead),
                **flat("margin", result.standings[0].margin),
                "against_fingerprint": result.who[1].fingerprint,
            }
            for rung, result in self.matches.items()
        ]


@dataclass(frozen=True)
class Transfer(_Report):
    """Sets differ more than deals do, so the intervals count each set as one sample."""

    matches: Mapping[str, tuple[Result, ...]]  # by family, one for each set; the agent comes first

    @property
    def win_shares(self) -> dict[str, Estimate]:
        """By family, and under "all" over every set."""
        return {
            family: share_estimate(np.array([result.shares[:, 0].mean() for result in results]))
            for family, results in self._families().items()
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--json` writes."""
        return {
            **heading("transfer", RESULT_FORMAT),
            **self._played(),
            "generator": GENERATOR_VERSION,
            "against": ANCHOR,
            "families": self._rows(),
            "sets": [
                {"family": family, "seed": r.seed, "win_share": round(r.shares[:, 0].mean(), 6)}
                for family, results in self.matches.items()
                for r in results
            ],
        }

    def _families(self) -> dict[str, tuple[Result, ...]]:
        return {**self.matches, "all": sum(self.matches.values(), ())}

    def _rows(self) -> list[dict[str, Any]]:
        shares = self.win_shares
        return [
            {
                "family": family,
                "sets": len(results),
                "games": sum(result.games for result in results),
                **flat("win_share", shares[family]),
                "against_fingerprint": results[0].who[1].fingerprint,
            }
            for family, results in self._families().items()
        ]


def benchmark(
    agent: Spec,
    rules: Rules | None = None,
    *,
    version: int = max(RUNGS),
    games: int | None = None,
    **options: Any,
) -> Benchmark:
    """Play each rung, which fills all the other seats. Solo, the rungs are the difficulties.

    Of the rules, only the number of players and the mode may be chosen.
    version: by default the newest. Version 1 lacks champion-2, and has other deals.
    games: for a trial, so many against each rung. It gets a label of its own.
    options: `backend`, `workers`, `address`, `progress`, `checkpoint` and `resume`, as in `match`.
    """
    rules, version = checked_rules(rules), checks.whole(version, "version", 1, max(RUNGS))
    if rules != Rules(rules.players, rules.mode):
        raise InvalidInput("the benchmark fixes all rules but the players and the mode")
    deals, label = _size(f"benchmark-{version}", rules, DEALS, games)
    runner, own, seed = Runner(**options), Contestant.of(agent, rules), SEEDS + version
    if rules.solo:
        rungs: Sequence[str] = DIFFICULTIES
        plans = [runner.plan(replace(rules, difficulty=d), seed, [own]) for d in rungs]
    else:
        rungs = RUNGS[version]
        fixed = [Contestant.of(rung, rules) for rung in rungs]
        pairs = [_pair(own, rung) for rung in fixed] + [[up, low] for low, up in pairwise(fixed)]
        plans = [runner.plan(rules, seed, pair) for pair in pairs]
    runner.check_resuming(plans[0])

    def report(results: list[Result], status: str) -> Benchmark:
        matches = dict(zip(rungs, results, strict=False))
        mean, rating, ratings = None, None, list[Estimate]()
        if status == "finished":
            mean = share_estimate(np.mean([r.shares[:, 0] for r in matches.values()], axis=0))
            if not rules.solo:
                *ratings, rating = _rate(results, rungs)
        rated = dict(zip(rungs, ratings, strict=False))
        return Benchmark(own.who, rules, label, status, version, matches, mean, rating, rated)

    return runner.play(plans, deals, report)


def transfer(
    agent: Spec,
    rules: Rules | None = None,
    *,
    games: int | None = None,
    **options: Any,
) -> Transfer:
    """Play greedy, which fills all the other seats, on held-out sets of every family.

    Of the rules, only the number of players (2 to 4) and the mode may be chosen. The agent is
    loaded anew for each set, so it must be a name, a file or a factory.
    games: for a trial, about so many in all. It gets a label of its own.
    options: `backend`, `workers`, `address`, `progress`, `checkpoint` and `resume`, as in `match`.
    """
    rules = checked_rules(rules)
    if rules != Rules(rules.players, rules.mode) or rules.solo:
        raise InvalidInput(
            "the transfer suite fixes all rules but the players (2 to 4) and the mode"
        )
    if hasattr(agent, "act") and not isinstance(agent, type):
        raise InvalidInput(
            f"{name_of(agent)}: is made for one component set; "
            "the transfer suite needs its class, or a function that makes it from the rules"
        )
    families = dict(enumerate(np.repeat(FAMILIES, SETS).tolist(), TRANSFER_SEEDS))  # by seed
    deals, label = _size(f"transfer-{TRANSFER_VERSION}", rules, DEALS_A_SET, games, len(families))
    runner = Runner(**options)
    sets = {s: replace(rules, components=generate_components(s, f)) for s, f in families.items()}

    def report(results: list[Result], status: str) -> Transfer:
        matches: dict[str, tuple[Result, ...]] = {}
        for result in results:
            matches[families[result.seed]] = (*matches.get(families[result.seed], ()), result)
        return Transfer(own.who, rules, label, status, matches)

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*trained on other components")  # which is the point
        own = Contestant.of(agent, sets[TRANSFER_SEEDS])
        pair = _pair(own, Contestant.of(ANCHOR, rules))
        plans = [runner.plan(held_out, seed, pair) for seed, held_out in sets.items()]
        runner.check_resuming(plans[0])
        return runner.play(plans, deals, report)


def _size(
    name: str, rules: Rules, full: int, games: int | None, matches: int = 1
) -> tuple[int, str]:
    """The deals of each match, and the label, if so many matches are to have `games` in all."""
    per_deal = rules.players * matches
    most = full * per_deal
    deals = math.ceil(checks.whole(most if games is None else games, "games", 1, most) / per_deal)
    trial = f"-trial-{deals * per_deal}" * (deals < full)
    return deals, f"{name}{trial}/{rules.players}p-{rules.mode}"


def _pair(own: Contestant, rival: Contestant) -> list[Contestant]:
    return [own, replace(rival, name=rival.name + " #2" * (rival.name == own.name))]


def _rate(results: Sequence[Result], rungs: Sequence[str]) -> list[Estimate]:
    """The rungs' ratings, then the agent's. It met each, and then each met the one below."""
    own = len(rungs)
    sides = [(own, rung) for rung in range(own)] + [(rung + 1, rung) for rung in range(own - 1)]
    meetings = Meetings.of(
        np.concatenate([result.deal for result in results]),
        np.concatenate([np.take(s, r.seating) for s, r in zip(sides, results, strict=True)]),
        np.concatenate([result.scores for result in results]),
    )
    return rate(meetings, own + 1, anchor=rungs.index(ANCHOR))
