"""Running a match or a tournament, or several on one pool of workers."""

import os
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from small_islands_agents.arena.playing import AUTOMATON, Contestant, Plan
from small_islands_agents.arena.records import Record, RecordFolder
from small_islands_agents.arena.results import Result
from small_islands_agents.arena.store import Games, Store
from small_islands_agents.decisions.writing import Columns, DecisionFile, tabulate
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import Spec, name_of, playing
from small_islands_agents.reports.intervals import order_is_decided
from small_islands_agents.workers import Workers
from small_islands_env import Batch, InvalidInput, Rules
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
    rules, named = checked_rules(rules, backend), by_name(agents, 1)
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
    store, pool = store_in(checkpoint, resume), pool_of(workers, address)
    result, next_look = None, 0.0

    with ExitStack() as stack:
        stack.enter_context(playing(*named.values()))
        stack.enter_context(
            keeping_results(lambda status: result and replace(result, status=status))
        )
        contestants = [Contestant.of(spec, rules, name) for name, spec in named.items()]
        plan = Plan(rules, seed, contestants, store, backend)
        folder = None if records is None else RecordFolder(records, resumes=bool(plan.begun()))
        check_resuming(plan, resume)
        rows = None if decisions is None else stack.enter_context(DecisionFile(decisions, plan))
        batches = _play([plan], deals, pool, records=bool(folder), decisions=bool(rows))
        for so_far, played in stack.enter_context(closing(batches)):
            if folder:
                folder.add(played.records)
            if rows:
                rows.add(played.decisions)
            result = replace(so_far, anytime=stop_early)
            if progress:
                progress(result)
            if stop_early and (result.deals >= next_look or result.deals == deals):
                automaton = rules.solo and len(named) > 1  # is not among the rivals to be ordered
                if order_is_decided(result.shares[:, : len(result.names) - automaton]):
                    result = replace(result, status="decided")
                    break
                next_look = result.deals * _GROWTH_BETWEEN_LOOKS
        assert result is not None
        if rows:
            rows.status = result.status
    return result


def play_matches(
    plans: Sequence[Plan], deals: int, pool: Workers, progress: Progress, results: list[Result]
) -> None:
    """`results` gets one for each plan, and has the games so far whenever this stops."""
    specs = {id(each.spec): each.spec for plan in plans for each in plan.contestants}
    with playing(*specs.values()), closing(_play(plans, deals, pool)) as batches:
        for result, _ in batches:
            results[result.part[0] :] = [result]
            if progress:
                progress(result)


@contextmanager
def keeping_results(so_far: Callable[[str], Any]) -> Iterator[None]:
    """An error or a Ctrl-C in here gets the attribute `result`, which is `so_far(status)`."""
    try:
        yield
    except (InvalidInput, KeyboardInterrupt) as error:
        status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
        vars(error)["result"] = so_far(status)
        raise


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


def checked_rules(rules: Rules | None, backend: str) -> Rules:
    rules = Rules() if rules is None else checks.instance(rules, "rules", Rules)
    Batch(rules, 1, backend=backend)  # a mistake shows before any worker starts
    return rules


def pool_of(workers: int | str | Workers, address: str | None) -> Workers:
    return workers if isinstance(workers, Workers) else Workers(workers, address)


def store_in(checkpoint: files.PathLike | Store | None, resume: bool) -> Store | None:
    if checks.flag(resume, "resume") and checkpoint is None:
        raise InvalidInput("resume: needs the `checkpoint` to go on from")
    if checkpoint is None or isinstance(checkpoint, Store):
        return checkpoint
    store = Store(checkpoint)
    files.check_writable(store.folder / "games")
    return store


def check_resuming(plan: Plan, resume: bool) -> None:
    """Stored games are used only on request, as no fingerprint sees what is behind a server."""
    if plan.store and not resume and plan.begun():
        raise InvalidInput(
            f"{plan.store.folder}: already holds games of this match; "
            "resume them, or choose another folder"
        )
    if resume and not plan.begun():
        cause = (
            "there are no saved games of these agents as they are now, with these rules and seed"
        )
        warnings.warn(f"{cause}; starting anew", stacklevel=3)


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


def _play(
    plans: Sequence[Plan],
    deals: int,
    pool: Workers,
    *,
    records: bool = False,
    decisions: bool = False,
) -> Generator[tuple[Result, _Played]]:
    """After each batch, its match so far. No worker waits for a match to end."""
    tasks = (
        (number, plan, batch)
        for number, plan in enumerate(plans)
        for batch in plan.batches(_schedule(plan).batches(deals))
    )
    batches: list[list[Games]] = [[] for _ in plans]
    with pool:
        for played in pool.map(_play_batch, tasks, records, decisions):
            plan, so_far = plans[played.number], batches[played.number]
            so_far.append(played.games)
            result = Result(
                plan.who,
                plan.rules,
                plan.seed,
                "finished" if played.games.deal[-1] == deals - 1 else "running",
                deals * _schedule(plan).games_per_deal,
                tuple(so_far),
                part=(played.number, len(plans)),
            )
            yield result, played


def _play_batch(task: tuple[int, Plan, range], records: bool, decisions: bool) -> _Played:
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
