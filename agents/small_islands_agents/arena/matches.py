"""Running a match or a tournament, or several on one pool of workers."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import NamedTuple, TypeVar

import numpy as np

from small_islands_agents.arena.decisions import Columns, DecisionFile, tabulate
from small_islands_agents.arena.playing import AUTOMATON, Contestant, Plan, Record, RecordFolder
from small_islands_agents.arena.results import Result
from small_islands_agents.arena.store import Games, Store
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import Spec, name_of, playing
from small_islands_agents.reports.intervals import order_is_decided
from small_islands_agents.workers import Workers
from small_islands_env import BACKENDS, InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Index

MAX_AGENTS = 100
MAX_GAMES = 5_000_000
MAX_SEED = 2**63 - 1  # training deals from the seeds above
GAMES = 1_000
_GROWTH_BETWEEN_LOOKS = 1.05

# Batches begin small, so that a failing or a slow agent shows early. Agents are seeded for each
# batch, so a change to these numbers changes results and needs a new version of the benchmark.
FIRST_BATCH_GAMES, MOST_BATCH_GAMES = 64, 512

Agents = Sequence[Spec] | Mapping[str, Spec]
Progress = Callable[[Result], object] | None
Report = TypeVar("Report")


def match(
    agents: Agents,
    rules: Rules | None = None,
    games: int = GAMES,
    seed: int = 0,
    *,
    stop_early: bool = False,
    records: files.PathLike | None = None,
    decisions: files.PathLike | None = None,
    backend: str = "numpy",
    workers: int | str | Workers = 0,
    address: str | None = None,
    progress: Progress = None,
    checkpoint: files.PathLike | Store | None = None,
    resume: bool = False,
) -> Result:
    """Play each deal with the seats rotated, until every agent has had `games` games.

    agents: anything that `load` takes, or a dict of them by name. Of two agents, the second
        fills all the other seats. More make a tournament. With one player, each plays solo.
    stop_early: stop once the order of the agents is decided, at an error rate of 5%.
    records: a folder that gets the record of every game.
    decisions: a .parquet file that gets a row for every decision; see `load_decisions`.
    workers, address: play in so many processes, or on a Ray cluster. The result stays the same.
    progress: called with the result so far, whenever more games have ended.
    checkpoint, resume: a folder that stores the games, and whether to use those that it has.
    """
    rules, named = checked_rules(rules), by_name(agents, 1)
    if len(named) == 1 and not rules.solo:
        raise InvalidInput(
            f"agents: a match with {rules.players} players needs at least two; "
            "name one twice for self-play"
        )
    schedule = Schedule(len(named), rules.players)
    deals = schedule.deals_for(checks.whole(games, "games", 1, MAX_GAMES))
    checks.whole(deals * schedule.games_per_deal, "games of all agents together", 1, MAX_GAMES + 4)
    seed = checks.whole(seed, "seed", 0, MAX_SEED)
    stop_early = checks.flag(stop_early, "stop_early")
    runner = Runner(backend, workers, address, progress, checkpoint, resume)
    plan = runner.plan(rules, seed, [Contestant.of(named[name], rules, name) for name in named])
    folder = None if records is None else RecordFolder(records, resumes=bool(plan.begun()))
    runner.check_resuming(plan)
    next_look = 0.0

    def keep(result: Result, played: _Played) -> Result:
        nonlocal next_look
        if folder:
            folder.add(played.records)
        if rows:
            rows.add(played.decisions)
        if stop_early and (result.deals >= next_look or result.deals == deals):
            automaton = rules.solo and len(named) > 1  # is not among the rivals to be ordered
            if order_is_decided(result.shares[:, : len(result.names) - automaton]):
                result = replace(result, status="decided")
            next_look = result.deals * _GROWTH_BETWEEN_LOOKS
        return replace(result, anytime=stop_early)

    with nullcontext() if decisions is None else DecisionFile(decisions, plan) as rows:
        task = partial(_play_batch, records=bool(folder), decisions=bool(rows))
        result = runner.play([plan], deals, lambda results, _: results[0], task, keep)
        if rows:
            rows.status = result.status
    return result


def by_name(agents: Agents, least: int, name: Callable[[Spec], str] = name_of) -> dict[str, Spec]:
    """The specs, under names that all differ."""
    if isinstance(agents, Mapping):
        checks.count(agents, "agents", least, MAX_AGENTS)
        wanted = [(str(key), spec) for key, spec in agents.items()]
    else:
        given = [agents] if isinstance(agents, str | os.PathLike) else agents
        wanted = [(name(spec), spec) for spec in checks.items(given, "agents", least, MAX_AGENTS)]
    named: dict[str, Spec] = {}
    for first, spec in wanted:
        names = (first, *(f"{first} #{number}" for number in range(2, MAX_AGENTS + 3)))
        named[next(free for free in names if free not in named and free != AUTOMATON)] = spec
    return named


def checked_rules(rules: Rules | None) -> Rules:
    return Rules() if rules is None else checks.instance(rules, "rules", Rules)


@dataclass(frozen=True)
class Schedule:
    """Who sits where. On every deal, every agent has every seat equally often."""

    agents: int
    players: int

    def seatings(self, deal: int) -> Index:
        """[games, players] The agent in each seat: every group of the deal, in every rotation."""
        turns = range(self.players)
        return np.array([np.roll(group, turn) for group in self._groups(deal) for turn in turns])

    @property
    def games_per_deal(self) -> int:
        return len(self._groups(0)) * self.players

    def deals_for(self, games: int) -> int:
        """The fewest deals that give each agent so many games."""
        per_deal = int((self.seatings(0) == 0).any(axis=1).sum())
        return -(-games // per_deal)

    def batches(self, deals: int) -> Iterator[range]:
        """The deals that are played side by side."""
        first, games, per_deal = 0, FIRST_BATCH_GAMES, self.games_per_deal
        while first < deals:
            last = min(deals, first + max(1, games // per_deal))
            yield range(first, last)
            first, games = last, min(2 * games, MOST_BATCH_GAMES)

    def _groups(self, deal: int) -> list[tuple[int, ...]]:
        agents, players = self.agents, self.players
        if players <= 2:
            return list(combinations(range(agents), players))
        if agents == 2:
            return [(0, *[1] * (players - 1))]
        # It matters whom one sits behind, so the order of the seats changes with the deal.
        ring = sorted(range(agents), key=lambda agent: derive_seed("ring", deal, agent))
        starts = range(1 if agents == players else agents)
        return [tuple(ring[(start + seat) % agents] for seat in range(players)) for start in starts]


class _Played(NamedTuple):
    number: int  # of its plan
    games: Games
    records: list[Record]
    decisions: Columns


def _play_batch(
    task: tuple[int, Plan, range], records: bool = False, decisions: bool = False
) -> _Played:
    number, plan, deals = task
    seating = np.concatenate([_schedule(plan).seatings(deal) for deal in deals])
    games = plan.play(deals, seating, moves=records or decisions)
    return _Played(
        number,
        replace(games, actions=games.actions[:0].copy()),
        plan.records(games.deal, games.seating, games.actions) if records else [],
        tabulate(plan, games, deals.start * len(seating) // len(deals)) if decisions else {},
    )


def _schedule(plan: Plan) -> Schedule:
    return Schedule(len(plan.contestants), plan.rules.players)


class Runner:
    """How matches are played and stored. The arguments are those of `match`."""

    def __init__(
        self,
        backend: str = "numpy",
        workers: int | str | Workers = 0,
        address: str | None = None,
        progress: Progress = None,
        checkpoint: files.PathLike | Store | None = None,
        resume: bool = False,
    ) -> None:
        self._backend, self._progress = checks.one_of(backend, "backend", BACKENDS), progress
        self._pool = workers if isinstance(workers, Workers) else Workers(workers, address)
        self._resume = checks.flag(resume, "resume")
        if resume and checkpoint is None:
            raise InvalidInput("resume: needs the `checkpoint` to go on from")
        self._store = (
            checkpoint if isinstance(checkpoint, Store | None) else Store.named(checkpoint)
        )

    def plan(self, rules: Rules, seed: int, contestants: Sequence[Contestant]) -> Plan:
        return Plan(rules, seed, contestants, self._store, self._backend)

    def check_resuming(self, plan: Plan) -> None:
        """Stored games are used only on request, as no fingerprint sees what is behind a server."""
        if plan.store and plan.begun() and not self._resume:
            advice = "resume them, or choose another folder"
            raise InvalidInput(f"{plan.store.folder}: already holds games of this match; {advice}")
        if self._resume and not plan.begun():
            cause = "no saved games of these agents as they are now, with these rules and this seed"
            warnings.warn(f"there are {cause}; starting anew", stacklevel=3)

    def play(
        self,
        plans: Sequence[Plan],
        deals: int,
        report: Callable[[list[Result], str], Report],
        task: Callable[[tuple[int, Plan, range]], _Played] = _play_batch,
        after_batch: Callable[[Result, _Played], Result] = lambda result, _: result,
    ) -> Report:
        """`report(results, status)`. An error or a Ctrl-C gets the report so far as its `result`.

        The batches of all plans are one stream of tasks, so no worker waits for a match to end.
        """
        tasks = (
            (number, plan, batch)
            for number, plan in enumerate(plans)
            for batch in plan.batches(_schedule(plan).batches(deals))
        )
        specs = {id(each.spec): each.spec for plan in plans for each in plan.contestants}
        results: list[Result] = []
        try:
            with playing(*specs.values()), self._pool:
                for played in self._pool.map(task, tasks):
                    plan, part = plans[played.number], (played.number, len(plans))
                    earlier = results[-1].batches if len(results) > played.number else ()
                    status = "finished" if played.games.deal[-1] == deals - 1 else "running"
                    games = deals * _schedule(plan).games_per_deal
                    batches = (*earlier, played.games)
                    result = Result(plan.who, plan.rules, plan.seed, status, games, batches, part)
                    results[played.number :] = [result := after_batch(result, played)]
                    if self._progress:
                        self._progress(result)
                    if result.status == "decided":
                        break
        except (InvalidInput, KeyboardInterrupt) as error:
            status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
            ended = [replace(r, status=status) if r.status == "running" else r for r in results]
            vars(error)["result"] = report(ended, status) if results else None
            raise
        return report(results, "finished")
