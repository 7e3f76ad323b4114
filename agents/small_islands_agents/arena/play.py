"""Playing one chunk of deals. What comes out depends only on the plan and the deals."""

from copy import copy
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from small_islands_agents.agent import derive_seed
from small_islands_agents.arena.records import Record, write_down
from small_islands_agents.arena.schedule import Schedule
from small_islands_agents.decisions.rows import Columns, tabulate
from small_islands_agents.factories import describe
from small_islands_agents.loading import Spec, load
from small_islands_env import Batch, InvalidInput, Rules
from small_islands_env.envs import Entrant, Lineup
from small_islands_env.typing import Array, Index

AUTOMATON = "automaton"


@dataclass(frozen=True)
class Plan:
    specs: tuple[Spec, ...]
    names: tuple[str, ...]  # solo: the automaton comes last
    rules: Rules
    seed: int
    backend: str
    keep_records: bool
    keep_decisions: bool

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


class Failure(NamedTuple):
    agent: str
    cause: str
    record: Record | None = None  # up to the move that it failed to make


def play(deals: range, plan: Plan) -> Played | Failure:
    rules, entrants = plan.rules, []
    for number, (spec, name) in enumerate(zip(plan.specs, plan.names, strict=False)):
        seed = derive_seed(plan.seed, deals.start, number)
        try:
            agent = load(spec, rules, seed)
        except InvalidInput as error:
            return Failure(name, str(error))
        if hasattr(agent, "reseed"):  # it may be an object that has played before
            agent.reseed(seed)
        entrants.append(Entrant(name, agent))

    seating = np.concatenate([plan.schedule.seatings(deal) for deal in deals])
    if rules.solo:
        seating = np.column_stack([seating, np.full(len(seating), len(entrants))])
        entrants.append(Entrant(AUTOMATON, None))  # the engine moves for it
    deal = np.repeat(deals, plan.schedule.games_per_deal)
    dealt = Batch(rules, len(deals), plan.seed, first=deals.start, backend=plan.backend)
    opening, names = dealt.select(deal - deals.start), np.array(plan.names, object)[seating]
    batch, lineup = copy(opening), Lineup(entrants, seating)
    history: list[Index] = []
    try:
        history.extend(lineup.steps(batch))
    except (Exception, SystemExit) as error:
        name, game, cause = _diagnose(error, batch)
        (record,) = write_down(opening.select([game]), [a[[game]] for a in history], names[[game]])
        place = f"move {len(record['moves']) + 1} of deal {deal[game]}"
        return Failure(name, f"at {place}, {cause}", record)
    records = write_down(copy(opening), history, names) if plan.keep_records else []
    first = deals.start * plan.schedule.games_per_deal
    decisions = tabulate(opening, history, first, deal, names) if plan.keep_decisions else {}
    return Played(deal, seating, batch.scores, lineup.moves, lineup.seconds, records, decisions)


def _diagnose(error: Any, batch: Batch) -> tuple[str, int, str]:
    """The agent, the game and the cause. An exception names no game, so each is tried alone."""
    (name, agent), games = error.entrant, error.games
    if hasattr(error, "row"):
        return name, games[error.row], str(error)
    for game in games:
        try:
            agent.act((alone := batch.select([game])).observe(), alone.mask())
        except (Exception, SystemExit) as again:
            if type(again) is type(error):
                return name, game, f"it raised {describe(again)}"
    return name, games[0], f"or in a game beside it, it raised {describe(error)}"
