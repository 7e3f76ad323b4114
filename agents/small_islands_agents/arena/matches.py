"""Running a match or a tournament."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from small_islands_agents.arena.checkpoints import Checkpoint
from small_islands_agents.arena.play import AUTOMATON, Failure, Plan, Played, play
from small_islands_agents.arena.records import Record, RecordFolder
from small_islands_agents.arena.results import Result
from small_islands_agents.decisions.writing import DecisionFile
from small_islands_agents.loading import Spec, load, name_of
from small_islands_agents.reports.intervals import order_is_decided
from small_islands_agents.workers import Workers
from small_islands_env import Batch, InvalidInput, Rules
from small_islands_env._plumbing import checks, files

MAX_AGENTS = 100
MAX_GAMES = 5_000_000
MAX_SEED = 2**63 - 1  # training deals from the seeds above
_GROWTH_BETWEEN_LOOKS = 1.05


class AgentFailed(InvalidInput):
    """An agent raised an exception or played an illegal move.

    `record` is the game up to that move, and `result` has the deals that were finished before.
    Either may be None.
    """

    def __init__(
        self,
        message: str,
        agent: str = "",
        record: Record | None = None,
        result: Result | None = None,
    ) -> None:
        super().__init__(message)
        self.agent, self.record, self.result = agent, record, result


def match(
    agents: Sequence[Spec] | Mapping[str, Spec],
    rules: Rules | None = None,
    games: int = 1_000,
    seed: int = 0,
    *,
    stop_early: bool = False,
    records: files.PathLike | None = None,
    decisions: files.PathLike | None = None,
    backend: str = "numpy",
    workers: int | Workers = 0,
    address: str | None = None,
    progress: Callable[[Result], object] | None = None,
    checkpoint: files.PathLike | None = None,
    resume: bool = False,
) -> Result:
    """Play each deal with the seats rotated, until every agent has had `games` games.

    agents: anything that `load` takes, or a dict of them by name. Of two agents, the second
        fills all the other seats. More make a tournament. With one player, each plays solo.
    stop_early: stop once the order of the agents is decided, at an error rate of 5%.
    records: a folder that gets the record of every game.
    decisions: a .parquet file that gets a row for every decision; see `load_decisions`.
    workers, address: spread the games over Ray workers. The result stays the same.
    progress: called with the result so far, whenever more games have ended.
    checkpoint, resume: a folder that saves the games as they go, and whether to go on from it.
    """
    rules = Rules() if rules is None else checks.instance(rules, "rules", Rules)
    specs, names = _entrants(agents, rules)
    seed = checks.whole(seed, "seed", 0, MAX_SEED)
    stop_early = checks.flag(stop_early, "stop_early")
    plan = Plan(specs, names, rules, seed, backend, records is not None, decisions is not None)
    deals = plan.schedule.deals_for(checks.whole(games, "games", 1, MAX_GAMES))
    total = deals * plan.schedule.games_per_deal
    checks.whole(total, "games of all agents together", 1, MAX_GAMES + 4)
    if checks.flag(resume, "resume") and checkpoint is None:
        raise InvalidInput("resume: needs the `checkpoint` to go on from")
    resumes = resume and Path(checkpoint or "").expanduser().is_dir()
    folder = None if records is None else RecordFolder(records, resume=resumes)
    rows = None if decisions is None else DecisionFile(decisions, rules, resume=resume)
    pool = workers if isinstance(workers, Workers) else Workers(workers, address)
    Batch(rules, 1, backend=backend)
    for spec in specs:  # a mistake shows before a cluster starts or a game is played
        load(spec, rules)
    if checkpoint is not None:
        given = [spec if isinstance(spec, str) else name_of(spec) for spec in specs]
        settings = {"agents": given, "seed": seed, "records or decisions": bool(folder or rows)}
        plan = replace(
            plan, checkpoint=Checkpoint(checkpoint, rules, settings, specs, resume=resume)
        )

    chunks: list[Played] = []
    result, next_look = None, 0.0
    with rows or nullcontext(), pool:
        for chunk in pool.map(play, plan.schedule.chunks(deals), plan):
            if isinstance(chunk, Failure):
                message = f"agent {checks.show(chunk.agent)} failed: {chunk.cause}"
                so_far = result and replace(result, status="failed")
                raise AgentFailed(message, chunk.agent, chunk.record, so_far)
            if folder:
                folder.add(chunk.records)
            if rows:
                rows.add(chunk.decisions)
            chunks.append(replace(chunk, records=[], decisions={}))
            result = Result(names, rules, seed, "running", total, stop_early, tuple(chunks))
            if progress:
                progress(result)
            if stop_early and (result.deals >= next_look or result.deals == deals):
                automaton = rules.solo and len(names) > 2  # is not among the rivals to be ordered
                if order_is_decided(result.shares[:, : len(names) - automaton]):
                    return replace(result, status="decided")
                next_look = result.deals * _GROWTH_BETWEEN_LOOKS
    assert result is not None
    return replace(result, status="finished")


def _entrants(
    agents: Sequence[Spec] | Mapping[str, Spec], rules: Rules
) -> tuple[tuple[Spec, ...], tuple[str, ...]]:
    """The specs, and names that all differ."""
    if isinstance(agents, Mapping):
        checks.count(agents, "agents", 1, MAX_AGENTS)
        specs, wanted = list(agents.values()), [str(name) for name in agents]
    else:
        given = [agents] if isinstance(agents, str | os.PathLike) else agents
        specs = list(checks.items(given, "agents", 1, MAX_AGENTS))
        wanted = [name_of(spec) for spec in specs]
    if len(specs) == 1 and not rules.solo:
        raise InvalidInput(
            f"agents: a match with {rules.players} players needs at least two; "
            "name one twice for self-play"
        )
    names: list[str] = []
    for name in wanted + [AUTOMATON] * rules.solo:
        numbered = (f"{name} #{number}" for number in range(2, MAX_AGENTS + 3))
        names.append(next(free for free in (name, *numbered) if free not in names))
    return tuple(specs), tuple(names)
