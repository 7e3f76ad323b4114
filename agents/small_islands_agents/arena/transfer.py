"""The benchmark's transfer suite: one agent against greedy, on sets that it never met."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from small_islands_agents.arena.results import Result
from small_islands_agents.arena.series import series
from small_islands_agents.loading import Spec, name_of
from small_islands_agents.reports import export
from small_islands_agents.reports.intervals import Estimate, share_estimate
from small_islands_agents.workers import Workers
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env.components import GENERATOR_VERSION, generate_components
from small_islands_env.typing import Array

# A change to any of these, to the generator or to the schedule needs a new version.
VERSION = 1
FIRST_SEED = 2**62 + 10**6  # of sets and deals; training draws both from 2**63 on
SETS, DEALS = 16, 16  # for each family, and for each set
RIVAL = "greedy"
FAMILIES = (
    "new-objectives", "large-rewards", "30-tiles", "17-tiles", "new-tiles", "edited", "new-all",
    "small", "extreme",
)  # fmt: skip


@dataclass(frozen=True)
class Transfer:
    """Sets differ more than deals do, so the intervals count each set as one sample."""

    agent: str
    rules: Rules
    matches: Mapping[str, tuple[Result, ...]]  # by family, one for each set; the agent comes first

    @property
    def label(self) -> str:
        return f"transfer-{VERSION}/{self.rules.players}p-{self.rules.mode}"

    @property
    def win_shares(self) -> dict[str, Estimate]:
        """By family, and under "all" over every set."""
        return {
            family: share_estimate(_shares(results)) for family, results in self._rows().items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            **export.heading("transfer"),
            "benchmark": self.label,
            "generator": GENERATOR_VERSION,
            "status": "finished",
            "agent": self.agent,
            "against": RIVAL,
            "families": self._summary(),
            "sets": [
                {"family": family, "seed": result.seed, "win_share": round(float(share), 6)}
                for family, results in self.matches.items()
                for result, share in zip(results, _shares(results), strict=True)
            ],
        }

    def to_csv(self) -> str:
        head = {"benchmark": self.label, "agent": self.agent}
        return export.csv_text([head | row for row in self._summary()])

    def _rows(self) -> dict[str, tuple[Result, ...]]:
        return {**self.matches, "all": sum(self.matches.values(), ())}

    def _summary(self) -> list[dict[str, Any]]:
        shares = self.win_shares
        return [
            {
                "family": family,
                "sets": len(results),
                "games": sum(result.games for result in results),
                **export.flat("win_share", shares[family]),
            }
            for family, results in self._rows().items()
        ]


def transfer(
    agent: Spec,
    rules: Rules | None = None,
    *,
    backend: str = "numpy",
    workers: int = 0,
    address: str | None = None,
    progress: Callable[[Result], object] | None = None,
    checkpoint: files.PathLike | None = None,
    resume: bool = False,
) -> Transfer:
    """Play greedy, which fills all the other seats, on held-out sets of every family.

    Of the rules, only the number of players (2 to 4) and the mode may be chosen. The agent is
    loaded anew for each set, so it must be a name, a file or a factory.
    """
    rules = Rules() if rules is None else rules
    if checks.instance(rules, "rules", Rules) != Rules(rules.players, rules.mode) or rules.solo:
        raise InvalidInput(
            "the transfer suite fixes all rules but the players (2 to 4) and the mode"
        )
    if hasattr(agent, "act") and not isinstance(agent, type):
        raise InvalidInput(
            f"{name_of(agent)}: is made for one component set; "
            "the transfer suite needs its class, or a function that makes it from the rules"
        )
    settings, pool = {"transfer": VERSION, "agent": name_of(agent)}, Workers(workers, address)
    with (
        series(
            rules, settings, pool, checkpoint, resume, backend=backend, progress=progress
        ) as meet,
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*trained on other components")  # which is the point

        def play(family: str, seed: int) -> Result:
            held_out = replace(rules, components=generate_components(seed, family))
            return meet([agent, RIVAL], held_out, DEALS, seed)

        seeds = count(FIRST_SEED)
        matches = {name: tuple(play(name, next(seeds)) for _ in range(SETS)) for name in FAMILIES}
    return Transfer(name_of(agent), rules, matches)


def _shares(results: tuple[Result, ...]) -> Array:
    return np.array([result.shares[:, 0].mean() for result in results])
