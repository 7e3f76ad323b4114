"""Playing one chunk of deals. What comes out depends only on the plan and the deals."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from small_islands_agents.arena.checkpoints import Checkpoint, Tape, TapedLineup
from small_islands_agents.arena.playing import cause_of, reseed
from small_islands_agents.arena.records import Record, write_down
from small_islands_agents.arena.schedule import Schedule
from small_islands_agents.decisions.rows import Columns, tabulate
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import Spec, load
from small_islands_env import Batch, Rules
from small_islands_env.envs import NamedAgent
from small_islands_env.typing import Array, Index

AUTOMATON = "automaton"
_BY_AGENT = ("moves", "seconds", "replaced")


@dataclass(frozen=True)
class Plan:
    specs: tuple[Spec, ...]
    names: tuple[str, ...]  # solo: the automaton comes last
    rules: Rules
    seed: int
    backend: str
    keep_records: bool
    keep_decisions: bool
    checkpoint: Checkpoint | None = None

    @property
    def schedule(self) -> Schedule:
        return Schedule(len(self.specs), self.rules.players)


@dataclass(frozen=True)
class Played:
    deal: Index  # [G]
    seating: Index  # [G, seats] positions in the plan's names
    scores: Array  # [G, seats]
    moves: Array  # [names]
    seconds: Array  # [names] spent in `act`
    records: list[Record] = field(default_factory=list)
    decisions: Columns = field(default_factory=dict)
    replaced: Array | None = None  # [names] moves made in place of a bad reply


class Failure(NamedTuple):
    agent: str
    cause: str
    record: Record | None = None  # up to the move that it failed to make


def play(deals: range, plan: Plan) -> Played | Failure:
    seating = np.concatenate([plan.schedule.seatings(deal) for deal in deals])
    if plan.rules.solo:
        seating = np.column_stack([seating, np.full(len(seating), len(plan.specs))])
    deal = np.repeat(deals, plan.schedule.games_per_deal)
    tape = plan.checkpoint.tape(f"deals-{deals.start}-{deals.stop}") if plan.checkpoint else None
    if tape and "scores" in tape.saved:
        return _restored(tape, deal, seating, len(plan.names))
    if isinstance(entrants := _entrants(deals, plan), Failure):
        return entrants

    dealt = Batch(plan.rules, len(deals), plan.seed, first=deals.start, backend=plan.backend)
    opening, names = dealt.select(deal - deals.start), np.array(plan.names, object)[seating]
    seeds = np.array([derive_seed(plan.seed, "memory", number) for number in deal.tolist()])
    batch, lineup = copy(opening), TapedLineup(entrants, seating, seeds, tape)
    history: list[Index] = []
    try:
        history.extend(lineup.steps(batch))
    except (Exception, SystemExit) as error:
        if not hasattr(error, "failed_agent"):
            raise
        game, cause = _diagnose(error, dict(entrants)[error.failed_agent], batch)
        (record,) = write_down(opening.select([game]), [a[[game]] for a in history], names[[game]])
        place = "the end" if batch.done[game] else f"move {len(record['moves']) + 1}"
        return Failure(error.failed_agent, f"at {place} of deal {deal[game]}, {cause}", record)

    totals = {"scores": batch.scores, **{key: getattr(lineup, key) for key in _BY_AGENT}}
    if tape:  # the moves are kept only if they will be needed again
        wanted = plan.keep_records or plan.keep_decisions
        tape.save(**({} if wanted else {key: array.tolist() for key, array in totals.items()}))
    records = write_down(copy(opening), history, names) if plan.keep_records else []
    first = deals.start * plan.schedule.games_per_deal
    decisions = tabulate(opening, history, first, deal, names) if plan.keep_decisions else {}
    return Played(deal, seating, records=records, decisions=decisions, **totals)


def _entrants(deals: range, plan: Plan) -> list[NamedAgent] | Failure:
    entrants = []
    for number, (spec, name) in enumerate(zip(plan.specs, plan.names, strict=False)):
        seed = derive_seed(plan.seed, deals.start, number)
        try:
            entrants.append(NamedAgent(name, load(spec, plan.rules, seed)))
            reseed(entrants[-1], seed)  # it may be an object that has played before
        except (Exception, SystemExit) as error:
            return Failure(name, f"before deal {deals.start}, {cause_of(error)}")
    return entrants + [NamedAgent(AUTOMATON, None)] * plan.rules.solo  # the engine moves for it


def _restored(tape: Tape, deal: Index, seating: Index, agents: int) -> Played:
    shapes = {"scores": seating.shape, **dict.fromkeys(_BY_AGENT, (agents,))}
    try:
        totals: Any = {key: np.array(tape.saved[key], float).reshape(shapes[key]) for key in shapes}
    except (KeyError, TypeError, ValueError):
        raise tape.damaged() from None
    if not all(np.isfinite(array).all() for array in totals.values()):
        raise tape.damaged()
    return Played(deal, seating, **totals)


def _diagnose(error: Any, agent: Any, batch: Batch) -> tuple[int, str]:
    """The game at fault, and the cause. If the error names no game, each is tried alone."""
    games = error.failed_games
    if hasattr(error, "failed_row"):
        return games[error.failed_row], cause_of(error)
    for game in () if hasattr(agent, "new_memory") else games:
        try:
            agent.act((alone := batch.select([game])).observe(), alone.mask())
        except (Exception, SystemExit) as again:
            if type(again) is type(error):
                return game, cause_of(again)
    return games[0], f"or in a game beside it, {cause_of(error)}"
