"""Playing one chunk of deals. What comes out depends only on the plan and the deals."""

import time
from copy import copy
from dataclasses import dataclass, field

import numpy as np

from small_islands_agents.agent import Agent, IllegalAction, Reseedable, ask, derive_seed
from small_islands_agents.arena.records import Record, write_down
from small_islands_agents.arena.schedule import Schedule
from small_islands_agents.decisions.rows import Columns, tabulate
from small_islands_agents.factories import describe
from small_islands_agents.loading import Spec, load
from small_islands_env import Batch, InvalidInput, Rules, layout
from small_islands_env.typing import Array, Bools, Bytes, Index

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


@dataclass(frozen=True)
class Failure:
    agent: str
    cause: str
    record: Record | None  # up to the move that it failed to make


def play(deals: range, plan: Plan) -> Played | Failure:
    rules, agents = plan.rules, []
    for number, spec in enumerate(plan.specs):
        seed = derive_seed(plan.seed, deals.start, number)
        try:
            agent = load(spec, rules, seed)
        except InvalidInput as error:
            return Failure(plan.names[number], str(error), None)
        if isinstance(agent, Reseedable):  # it may be an object that has played before
            agent.reseed(seed)
        agents.append(agent)

    seating = np.concatenate([plan.schedule.seatings(deal) for deal in deals])
    if rules.solo:
        seating = np.column_stack([seating, np.full(len(seating), len(agents))])
    deal = np.repeat(deals, plan.schedule.games_per_deal)
    dealt = Batch(rules, len(deals), plan.seed, first=deals.start, backend=plan.backend)
    opening = dealt.select(deal - deals.start)
    batch, games = copy(opening), np.arange(len(deal))
    moves, seconds = np.zeros(len(plan.names), np.int64), np.zeros(len(plan.names))
    history: list[Index] = []
    no_op = layout(rules).actions["pass"].start

    def records(chosen: Index) -> list[Record]:
        found = write_down(opening.select(chosen), [actions[chosen] for actions in history])
        for record, game in zip(found, chosen, strict=True):
            record["agents"] = [plan.names[agent] for agent in seating[game]]
        return found

    while not batch.done.all():
        observations, masks = batch.observe(), batch.mask()
        movers = np.where(batch.done, -1, seating[games, batch.seat])
        actions = np.full(len(games), no_op)
        for number, agent in enumerate(agents):
            if not (rows := np.flatnonzero(movers == number)).size:
                continue
            began = time.perf_counter()
            try:
                actions[rows] = ask(agent, observations[rows], masks[rows])
            except (Exception, SystemExit) as error:
                row, cause = _diagnose(error, agent, observations[rows], masks[rows])
                (record,) = records(rows[[row]])
                place = f"move {len(record['moves']) + 1} of deal {deal[rows[row]]}"
                return Failure(plan.names[number], f"at {place}, {cause}", record)
            seconds[number] += time.perf_counter() - began
            moves[number] += len(rows)
        batch.step(actions)
        history.append(actions)
    kept = records(games) if plan.keep_records else []
    decisions: Columns = {}
    if plan.keep_decisions:
        first_game = deals.start * plan.schedule.games_per_deal
        names = np.array(plan.names, object)[seating]
        decisions = tabulate(copy(opening), history, first_game, deal, names)
    return Played(deal, seating, batch.scores, moves, seconds, kept, decisions)


def _diagnose(
    error: BaseException, agent: Agent, observations: Bytes, masks: Bools
) -> tuple[int, str]:
    """The row at fault, and the cause. An exception names no row, so each is tried alone."""
    if isinstance(error, IllegalAction):
        return error.row, f"its move is illegal: {error}"
    for row in range(len(masks)):
        try:
            agent.act(observations[[row]], masks[[row]])
        except (Exception, SystemExit) as again:
            if type(again) is type(error):
                return row, f"it raised {describe(again)}"
    return 0, f"or in a game beside it, it raised {describe(error)}"
