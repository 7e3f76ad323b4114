"""A kept pool of agents, of which every pair has met.

Its folder has `ladder.json` with the settings and the agents, the store `games`, and the results.
"""

import json
import os
import re
import warnings
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.arena import matches
from small_islands_agents.arena.benchmarks import ANCHOR
from small_islands_agents.arena.playing import Contestant, Plan
from small_islands_agents.arena.ratings import nash_mixture
from small_islands_agents.arena.results import Result
from small_islands_agents.arena.store import Games, Store
from small_islands_agents.fingerprints import Identity
from small_islands_agents.loading import Spec, name_of, resolved
from small_islands_agents.workers import Workers
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, extras, files

LADDER_FORMAT = 1
FILES = SETTINGS, _JSON, _CSV, _PLOT = "ladder.json", "ratings.json", "ratings.csv", "ratings.png"
_MEMBER = ("name", "spec", "resolved", "fingerprint")
_NUMBERED = re.compile(r"(?P<run>.*?)(?:[/\\]kept)?[/\\]?steps-(\d+)\.safetensors(?P<options>.*)")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Ladder(Result):
    """All the games of a pool as one tournament. The agents are in the order of their names."""

    specs: tuple[str | None, ...]  # None for an agent that was given as a Python object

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
    *,
    backend: str = "numpy",
    workers: int | str | Workers = 0,
    address: str | None = None,
    progress: matches.Progress = None,
) -> Ladder:
    """Add agents to the pool in `folder`, play the games that are missing, and rate them all.

    An agent takes the place of one with the same name. They join once their games are played.
    rules, games, seed: as in `match`, for each pair. By default, those that the ladder has.
    """
    home, given = Store(folder).folder, matches.by_name(agents, 0, _ladder_name)
    for name in FILES:
        files.check_writable(home / name)
    kept, pool = _read(home / SETTINGS), matches.pool_of(workers, address)
    rules = matches.checked_rules(rules or kept.get("rules"), backend)
    seed = checks.whole(kept.get("seed", 0) if seed is None else seed, "seed", 0, matches.MAX_SEED)
    games = kept.get("games", matches.GAMES) if games is None else games
    settings = {"rules": rules, "seed": seed, "games": checks.whole(games, "games", 1, 10**6)}
    _check_same(folder, kept, settings)

    new = {name: Contestant.of(spec, rules, name) for name, spec in given.items()}
    members = {**kept.get("agents", {}), **{name: _member(each) for name, each in new.items()}}
    checks.count(members, f"agents of the ladder {folder}", 1, matches.MAX_AGENTS)
    names = sorted(members, key=lambda name: re.sub(r"\d+", lambda n: n[0].zfill(20), name))
    everyone = [new.get(name) or _recalled(members[name], rules, home) for name in names]

    # A pair's games depend neither on the agents' names, nor on who came first.
    order = sorted(range(len(names)), key=lambda agent: everyone[agent].identity.fingerprint)
    pairs = list(
        (permutations if rules.players > 2 else combinations)(order, min(rules.players, 2))
    )
    deals, store = -(-games // rules.players), Store(home / "games")
    total = deals * rules.players * len(pairs)
    checks.whole(total, "games of all pairs together", 0, matches.MAX_GAMES)
    plans = [Plan(rules, seed, [everyone[a] for a in pair], store, backend) for pair in pairs]
    results: list[Result] = []
    matches.play_matches(plans, deals, pool, progress, results)

    who = Plan(rules, seed, everyone).who
    batches = [
        _among(batch, [*pair, *[len(names)] * rules.solo], len(who))
        for pair, result in zip(pairs, results, strict=True)
        for batch in result._batches
    ]
    anchor = next((n for n, agent in enumerate(who) if agent.resolved == ANCHOR), None)
    specs = (*(members[name]["spec"] for name in names), *[None] * rules.solo)
    found = Ladder(who, rules, seed, "finished", total, batches, anchor=anchor, specs=specs)
    _save(home, settings, {name: members[name] for name in new}, found)
    return found


def _ladder_name(spec: Spec) -> str:
    """Unless it is given: one that will not move to another agent, in one spelling."""
    unnamed = isinstance(spec, str | os.PathLike) and name_of(spec) == os.fspath(spec)
    if not unnamed:
        return name_of(spec)
    name = resolved(name_of(spec)).rstrip("/" + os.sep)
    is_long_path = os.path.exists(name) and len(Path(name).parts) > 1  # "./greedy" needs its dot
    return Path(name).as_posix() if is_long_path else name


def _member(each: Contestant) -> dict[str, Any]:
    spec = each.identity.name if isinstance(each.spec, str | os.PathLike) else None
    return {**each.who._asdict(), "spec": spec}


def _recalled(member: Mapping[str, Any], rules: Rules, home: Path) -> Contestant:
    """One that cannot be loaded as it was keeps its games, but plays no more."""
    cause = "it was given as a Python object"
    try:
        if member["spec"] is not None:
            found = Contestant.of(member["spec"], rules, member["name"])
            if found.identity.fingerprint == member["fingerprint"]:
                return found
            cause = "it has changed since it joined"
    except InvalidInput as error:
        cause = str(error)

    def refuse() -> Any:
        raise InvalidInput(f"{cause}; give it again, or delete it from {home / SETTINGS}")

    return Contestant(
        member["name"], refuse, Identity(member["resolved"], member["fingerprint"], {})
    )


def _among(games: Games, places: list[int], agents: int) -> Games:
    """A pair's games, with its agents at these places among so many."""
    by_agent = {
        key: np.bincount(places, getattr(games, key), agents)
        for key in ("moves", "seconds", "replaced")
    }
    return replace(games, seating=np.take(places, games.seating), **by_agent)


def _read(file: Path) -> dict[str, Any]:
    """The settings, and the agents by name; nothing for a new ladder."""
    if not file.exists():
        return {}
    content = files.read_json(file)
    with files.naming(file):
        checks.version(checks.mapping(content, "file").get("format"), "format", LADDER_FORMAT)
        keys = ("format", "rules", "seed", "games", "agents")
        checks.keys(content, "file", keys, keys)
        agents = {}
        for member in checks.items(content["agents"], "agents", 0, 2 * matches.MAX_AGENTS):
            for key, text in checks.keys(member, "agents", _MEMBER, _MEMBER).items():
                checks.instance("" if (key, text) == ("spec", None) else text, key, str)
            agents[member["name"]] = member
        return {**content, "rules": Rules.from_dict(content["rules"]), "agents": agents}


def _check_same(folder: object, kept: Mapping[str, Any], settings: Mapping[str, Any]) -> None:
    if kept and (kept["rules"], kept["seed"]) != (settings["rules"], settings["seed"]):
        theirs = f"{kept['rules'].summary()}, seed {kept['seed']}"
        raise InvalidInput(f"{folder}: is a ladder for {theirs}; choose another folder")


def _save(home: Path, settings: dict[str, Any], new: dict[str, Any], found: Ladder) -> None:
    kept = _read(home / SETTINGS)  # again, as another command may have added agents
    _check_same(home, kept, settings)
    for name, was in kept.get("agents", {}).items():
        if new.get(name, was)["fingerprint"] != was["fingerprint"]:
            warnings.warn(
                f"{name} has changed, and takes the place of its earlier self", stacklevel=3
            )
    agents = list({**kept.get("agents", {}), **new}.values())
    content = {
        "format": LADDER_FORMAT,
        **settings,
        "rules": found.rules.to_dict(),
        "agents": agents,
    }
    files.write_whole(home / SETTINGS, json.dumps(content, indent=2) + "\n")
    if found.games:
        files.write_whole(home / _JSON, json.dumps(found.to_dict(), indent=2) + "\n")
        files.write_whole(home / _CSV, found.to_csv().encode(errors="replace"))
        try:
            files.write_whole(home / _PLOT, found.plot())
        except extras.MissingExtra as error:
            warnings.warn(str(error), stacklevel=3)
