"""A kept pool of agents, of which every pair has met.

Its folder has `ladder.json` with the settings and the agents, the store `games`, and the results.
"""

import json
import os
import re
import warnings
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.arena import matches
from small_islands_agents.arena.benchmarks import ANCHOR
from small_islands_agents.arena.playing import Contestant
from small_islands_agents.arena.ratings import nash_mixture
from small_islands_agents.arena.results import Result
from small_islands_agents.arena.store import Games, Store
from small_islands_agents.loading import Spec, name_of, resolved
from small_islands_env import Rules
from small_islands_env._plumbing import checks, extras, files

STORE = "games"
FILES = _POOL, _JSON, _CSV, _PLOT = "ladder.json", "ratings.json", "ratings.csv", "ratings.png"
_NUMBERED = re.compile(r"(?P<run>.*?)(?:[/\\]kept)?[/\\]?steps-(\d+)\.safetensors(?P<options>.*)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ladder(Result):
    """All the games of a pool as one tournament. The agents are in the order of their names."""

    specs: tuple[str | None, ...]

    @cached_property
    def mixture(self) -> dict[str, float] | None:
        """With two players: weights by name with which no agent of the pool beats the mixture."""
        if self.rules.players != 2:
            return None
        cells = self.cross_table if self.games else [[None]]
        weights = nash_mixture(np.array([[c.mean if c else 0.5 for c in row] for row in cells]))
        return dict(zip(self.names, (weights.round(6) + 0.0).tolist(), strict=True))

    @property
    def mixture_spec(self) -> str | None:
        """The mixture as an agent, if all its parts have specs."""
        weighted = zip((self.mixture or {}).values(), self.specs, strict=False)
        parts = [(weight, spec) for weight, spec in weighted if weight]
        if not parts or not all(spec for _, spec in parts):
            return None
        return "+".join(f"{w:g}*[{spec}]" for w, spec in parts) if parts[1:] else parts[0][1]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"kind": "ladder", "mixture": self.mixture_spec}

    def save(self, folder: Path) -> None:
        files.write_whole(folder / _JSON, json.dumps(self.to_dict(), indent=2) + "\n")
        files.write_whole(folder / _CSV, self.to_csv().encode(errors="replace"))
        try:
            files.write_whole(folder / _PLOT, self.plot())
        except extras.MissingExtra as error:
            warnings.warn(str(error), stacklevel=3)

    def plot(self) -> bytes:
        """PNG of the ratings, the mixture, and the ratings of runs' numbered files by steps."""
        extras.require("train", "The ladder's plot", "matplotlib")
        from matplotlib.ticker import EngFormatter, PercentFormatter

        from small_islands_agents.reports import charts

        runs = self._runs()
        zero = "their mean" if self.anchor is None else ANCHOR
        titles = [f"Elo rating, with {zero} at 0", "Nash mixture", "Rating during training"]
        shown = [True, bool(self.mixture), bool(runs)]
        order, rows = self.ranking, range(len(self.names))
        figure, panels = charts.panels(
            *np.compress(shown, titles), height=max(2.6, 1 + 0.24 * len(order)), width=5
        )
        figure.supxlabel(
            charts.plain(f"{self.rules.summary()}, {self.games:,} games. 95% intervals.", 120),
            fontsize=9,
            color=charts.GREY,
        )
        ratings = panels.pop(0)
        means, errors = charts.reaches([self.ratings[agent] for agent in order])
        ratings.errorbar(means, rows, xerr=errors, fmt="o", ms=4, color=charts.colour(0))
        ratings.set_yticks(rows, [charts.plain(self.names[agent]) for agent in order])
        ratings.set_ylim(len(order) - 0.5, -0.5)
        ratings.grid(alpha=0.25)
        if self.mixture:
            bars = panels.pop(0)
            bars.barh(rows, [self.mixture[self.names[a]] for a in order], color=charts.colour(1))
            bars.sharey(ratings)
            bars.tick_params(labelleft=False)
            bars.set_xlim(0, 1)
            bars.xaxis.set_major_formatter(PercentFormatter(1))
        for number, (run, agents) in enumerate(runs.items()):
            steps = sorted(agents)
            charts.band(panels[0], steps, [self.ratings[agents[n]] for n in steps], number, run)
            panels[0].set_xlabel("steps")
            panels[0].xaxis.set_major_formatter(EngFormatter(sep=""))
            panels[0].legend(frameon=False)
        return charts.png(figure)

    def _runs(self) -> dict[str, dict[int, int]]:
        """By run and by steps, the agents that are numbered files."""
        runs: dict[str, dict[int, int]] = defaultdict(dict)
        for agent, who in enumerate(self.who):
            if found := _NUMBERED.fullmatch(who.resolved):
                runs[(found["run"] or ".") + found["options"]][int(found[2])] = agent
        return runs

    def _row(self, agent: int) -> dict[str, Any]:
        weight = {"nash_weight": self.mixture[self.names[agent]]} if self.mixture else {}
        return super()._row(agent) | weight


def ladder(
    folder: files.PathLike,
    agents: matches.Agents = (),
    rules: Rules | None = None,
    games: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> Ladder:
    """Add agents to the pool in `folder`, play the games that are missing, and rate them all.

    An agent takes the place of one with the same name. They join once their games are played.
    rules, games, seed: as in `match`, for each pair. By default, those that the ladder has.
    options: `backend`, `workers`, `address` and `progress`, as in `match`.
    """
    from small_islands_agents.arena.ladder_files import read_pool  # pydantic is slow to import

    home, given = Store.named(folder).folder, matches.by_name(agents, 0, _ladder_name)
    file, runner = home / _POOL, matches.Runner(checkpoint=home / STORE, **options)
    asked = {
        "rules": rules and matches.checked_rules(rules).to_dict(),
        "seed": seed,
        "games": games,
    }
    kept = read_pool(file, {key: value for key, value in asked.items() if value is not None})
    rules = Rules.from_dict(kept.rules)
    new = {name: Contestant.of(spec, rules, name) for name, spec in given.items()}
    kept = kept.joined(new.values())
    checks.count(kept.agents, f"agents of the ladder {folder}", 1, matches.MAX_AGENTS)
    everyone = [new.get(member.name) or member.recalled(rules, file) for member in kept.agents]

    # A pair's games depend neither on the agents' names, nor on who came first.
    order = sorted(range(len(everyone)), key=lambda agent: everyone[agent].identity.fingerprint)
    pairing = permutations if rules.players > 2 else combinations
    pairs, deals = list(pairing(order, min(rules.players, 2))), -(-kept.games // rules.players)
    total = deals * rules.players * len(pairs)
    checks.whole(total, "games of all pairs together", 0, matches.MAX_GAMES)
    plans = [runner.plan(rules, kept.seed, [everyone[agent] for agent in pair]) for pair in pairs]
    results = runner.play(plans, deals, lambda found, status: found if status == "finished" else [])

    who = runner.plan(rules, kept.seed, everyone).who
    batches = [
        _among(batch, [*pair, *range(len(everyone), len(who))], len(who))
        for pair, result in zip(pairs, results, strict=True)
        for batch in result.batches
    ]
    anchor = next((n for n, agent in enumerate(who) if agent.resolved == ANCHOR), None)
    specs = tuple(member.spec for member in kept.agents)
    found = Ladder(who, rules, kept.seed, "finished", total, batches, anchor=anchor, specs=specs)
    # It is read again, as another command may have added agents.
    latest = read_pool(file, kept.model_dump(exclude={"agents"})).joined(new.values())
    files.write_whole(file, json.dumps(latest.model_dump(), indent=2) + "\n")
    if found.games:
        found.save(home)
    return found


def _ladder_name(spec: Spec) -> str:
    """Unless it is given: one that will not move to another agent, in one spelling."""
    unnamed = isinstance(spec, str | os.PathLike) and name_of(spec) == os.fspath(spec)
    if not unnamed:
        return name_of(spec)
    name = resolved(name_of(spec)).rstrip("/" + os.sep)
    is_long_path = os.path.exists(name) and len(Path(name).parts) > 1  # "./greedy" needs its dot
    return Path(name).as_posix() if is_long_path else name


def _among(games: Games, places: list[int], agents: int) -> Games:
    """A pair's games, with its agents at these places among so many."""
    by_agent = {
        key: np.bincount(places, getattr(games, key), agents)
        for key in ("moves", "seconds", "replaced")
    }
    return replace(games, seating=np.take(places, games.seating), **by_agent)
