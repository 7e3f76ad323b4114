"""When an agent lands, and what landing or waiting costs it."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import numpy as np

from small_islands_agents.arena.old_checkpoints import OldBatch
from small_islands_agents.arena.playing import enter, naming_failures
from small_islands_agents.arena.store import Games
from small_islands_agents.fingerprints import text_hash
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.interfaces.belief_model import belief_model
from small_islands_agents.reports import charts
from small_islands_agents.reports.intervals import resampled
from small_islands_agents.search.rollouts import try_moves
from small_islands_env import Batch, InvalidInput, Rules
from small_islands_env._plumbing import files
from small_islands_env.envs import NamedAgent, SeatedAgents
from small_islands_env.model import Kind, Phase, action_kinds, leads
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.studies.job import (
    AGENT,
    Columns,
    Job,
    Pairing,
    described,
    failures_of,
    joined,
    shown_to,
)
from small_islands_train.studies.report import Findings, Row, mean, percentage, share

GAMES_PER_ROLLOUT = 3  # one turn is rolled out for so many games
WORLDS = 16  # for each of the two choices
BANDS = 5
CAUSES = {"lead": "lead", "own": "own prospects", "rivals": "rivals' prospects"}  # by their tables
GAINS = ("other choice in wins", "other choice in points", "regret in wins", "regret in points")


def run(job: Job) -> Findings:
    turns = joined(job.map("games to watch", job.games, 0.4, _watch, job.pairing))
    if not turns:
        raise InvalidInput("no turn of these games offered both landing and exploring")
    positions = {key: turns.pop(key) for key in ("observations", "true_cards", "choices")}
    turns |= zip(map(_key, GAINS), _rolled_out(job, positions).T, strict=True)
    rounds = range(job.rules.numbers.rounds)
    tables = {
        "rounds": [_landings(turns, "round", n + 1, turns["round"] == n) for n in rounds],
        **{table: _by_band(turns, cause) for table, cause in CAUSES.items()},
        "slopes": _slopes(turns),
        "regret": [_regret(turns, landed=True), _regret(turns, landed=False)],
    }
    figure, (*by_cause, regret) = charts.panels(
        "Landing, by the lead in points",
        "By the points that it would score",
        "By the points that a rival would",
        "What the other choice would gain",
    )
    for axes, table in zip(by_cause, CAUSES, strict=True):
        charts.lines(axes, tables[table], "lands")
    charts.dots(regret, tables["regret"], "other choice in points", even=0)
    return Findings(tables, figure, turns)


def _watch(deals: range, pairing: Pairing) -> Columns:
    """A row for each turn on which the agent could both land and explore. Privileged."""
    games = pairing.play(deals, "watched", old_file=_old_games(deals, pairing))
    truth = belief_model("privileged", pairing.rules)
    turns = joined(
        described(copies, made, games.deal[rows], number)
        | {
            "landed": _lands(pairing.rules)[made],
            "observations": copies.observe(),
            "true_cards": truth.predict(shown_to(truth, copies)) > 0,
            "choices": made,
            "scores": copies.scores,
        }
        for number, copies, rows, made in _chances(games, pairing)
    )
    if not turns:
        return {}
    key = "landings", text_hash(games.deal.tobytes(), games.actions.tobytes())
    tried = pairing.kept(key, lambda: _try_both(games, pairing))
    turns["choices"] = np.column_stack([turns["choices"], tried[:, 0]])
    seats = (turns["seat"][:, None] + np.arange(pairing.rules.players)) % pairing.rules.players
    before, after = (np.take_along_axis(s, seats, 1) for s in (turns.pop("scores"), tried[:, 1:]))
    causes = leads(before)[:, 0], (after - before)[:, 0], (after - before)[:, 1:].max(axis=1)
    return turns | dict(zip(map(_key, CAUSES.values()), causes, strict=True))


def _chances(games: Games, pairing: Pairing) -> Iterator[tuple[int, Batch, Index, Index]]:
    """Each step's number, copies of the games with a choice, their rows and the actions played."""
    for number, batch, actions in pairing.replay(games):
        if (rows := _with_a_choice(batch, games.seating)).size:
            yield number, batch.select(rows), rows, actions[rows]


def _with_a_choice(batch: Batch, seating: Index) -> Index:
    masks, lands = batch.mask(), _lands(batch.rules)
    own = seating[np.arange(len(batch)), batch.seat] == AGENT
    return np.flatnonzero(own & masks[:, lands].any(axis=1) & masks[:, ~lands].any(axis=1))


def _try_both(games: Games, pairing: Pairing) -> Array:
    """[N, 1 + seats] The agent's move of the other kind, and the scores if it landed at once."""
    first, lands, found = int(games.deal[0]), _lands(pairing.rules), []
    greedy = enter("greedy", pairing.rules, first)
    agents = [greedy if _remembers(each) else each for each in pairing.plan.agents(first)]
    with naming_failures():
        for _, copies, rows, made in _chances(games, pairing):
            masks = copies.mask() & (lands != lands[made, None])
            other = agents[AGENT].ask(shown_to(agents[AGENT].agent, copies), masks)
            scores = _land(copies, np.where(lands[made], made, other), agents, games.seating[rows])
            found.append(np.column_stack([other, scores]))
    return np.concatenate(found)


def _land(batch: Batch, landings: Index, agents: Sequence[NamedAgent], seating: Index) -> Array:
    """[B, seats] The scores after these landings [B], and the houses that follow."""
    scores, live = batch.scores, np.arange(len(batch))
    batch.step(landings)
    while True:
        scores[live] = batch.scores
        if not (building := batch.phase == Phase.HOUSE).any():
            return scores
        batch, live = batch.select(building), live[building]
        batch.step(SeatedAgents(agents, seating[live]).act(batch, batch.mask()))


def _rolled_out(job: Job, positions: Columns) -> Array:
    """[N, 4] The `GAINS` of a sample of the turns, and NaN for the rest."""
    gains = np.full((len(positions["choices"]), len(GAINS)), np.nan)
    if names := [each.name for each in job.pairing.plan.agents(0) if _remembers(each)]:
        job.notes.append(
            f"{names[0]} has memory, which imagined games cannot serve. So there is no regret, "
            "and greedy lands and builds for it in the prospects."
        )
        return gains
    order = np.random.default_rng(job.pairing.plan.seed).permutation(len(gains))
    order = order[: -(-job.games // GAMES_PER_ROLLOUT)]
    shared = job.pairing, {key: column[order] for key, column in positions.items()}
    found = np.concatenate(job.map("rollouts", len(order), 0.5, _switch, *shared, sizes=(1, 16)))
    gains[order[: len(found)]] = found
    return gains


def _switch(some: range, pairing: Pairing, positions: Columns) -> Array:
    """[N, 4] Both choices are played to the end in the same worlds, which have the true cards."""
    seen, cards, choices = (column[some] for column in positions.values())
    key = text_hash(seen.tobytes(), cards.tobytes(), choices.tobytes())

    def compute() -> Array:
        agent, *rival = pairing.plan.agents(0)
        seed, other = derive_seed(pairing.plan.seed, key), rival[0].agent if rival else None
        with failures_of(agent, *rival):
            found = try_moves(
                agent.agent, pairing.rules, seen, choices, WORLDS, seed, beliefs=cards, rival=other
            )
        results = np.stack([found.win_share, found.margin], axis=3)
        return gains_and_regrets(results[:, 1] - results[:, 0])

    return pairing.kept(("rollouts", key), compute)


def gains_and_regrets(gains: Array) -> Array:
    """[N, 4] From the other choice's gains [N, worlds, 2], in win share and in margin.

    The better of two noisy means would flatter it. So half of the worlds say whether to switch,
    and the other half what that gains, which gives a lower bound on the regret.
    """
    halves = gains.reshape(len(gains), 2, -1, 2).mean(axis=2)
    switches = halves[:, ::-1, 1:] > 0
    return np.hstack([gains.mean(axis=1), (halves * switches).mean(axis=1)])


def _landings(turns: Columns, heading: str, label: str | int, among: Bools) -> Row:
    lands = share(turns["landed"], turns["game"], among)
    return {heading: label, "chances": int(among.sum()), "lands": lands}


def _by_band(turns: Columns, cause: str) -> list[Row]:
    """In bands of about equally many chances."""
    points, rows = turns[_key(cause)], []
    cuts = np.quantile(points, np.arange(BANDS) / BANDS, method="lower")
    for low, high in pairwise([*np.unique(cuts), points.max() + 1]):
        label = f"{low}" if high == low + 1 else f"{low} to {high - 1}"
        rows.append(_landings(turns, cause, label, (points >= low) & (points < high)))
    return rows


def _slopes(turns: Columns) -> list[Row]:
    """Least squares, with the other causes and the round held equal."""
    rounds = turns["round"][:, None] == np.unique(turns["round"])
    design = np.column_stack([*(turns[_key(c)] for c in CAUSES.values()), rounds]).astype(float)

    def slopes(weights: Array) -> Array:
        weighted = design.T * weights
        fitted: Array = np.linalg.lstsq(weighted @ design, weighted @ turns["landed"])[0]
        return fitted[: len(CAUSES)]

    return [
        {"one more point of": name, "changes the share of landings by": percentage(slope)}
        for name, slope in zip(CAUSES.values(), resampled(slopes, turns["game"]), strict=True)
    ]


def _regret(turns: Columns, *, landed: bool) -> Row:
    among = (turns["landed"] == landed) & ~np.isnan(turns[_key(GAINS[0])])
    gains = {name: mean(turns[_key(name)], turns["game"], among) for name in GAINS}
    return {
        "the agent": "landed" if landed else "waited",
        "chances": int(among.sum()),
        **{name: percentage(gain) if "wins" in name else gain for name, gain in gains.items()},
    }


def _key(heading: str) -> str:
    return heading.replace("'", "").replace(" ", "_")


def _lands(rules: Rules) -> Bools:
    """[A]"""
    return np.isin(action_kinds(rules), (Kind.SHIP, Kind.GREY))


def _remembers(named: NamedAgent) -> bool:
    return hasattr(named.agent, "new_memory")


def _old_games(deals: range, pairing: Pairing) -> Path | None:
    """A checkpoint of format 1 has the answers in trial landings too. This is a copy without."""
    if not ((file := pairing.old_file(deals, "watched")) and file.exists()):
        return None
    batch, seating = pairing.dealt(deals), pairing.seating(deals)
    real = _Recorded(answers := OldBatch(file))
    trial = [NamedAgent("", _Recorded(answers))] * 2
    with suppress(EOFError):
        for _ in SeatedAgents([NamedAgent("", real)] * 2, seating).steps(batch):
            if (rows := _with_a_choice(batch, seating)).size:
                copies = batch.select(rows)
                _land(copies, trial[0].ask(copies.observe(), copies.mask()), trial, seating[rows])
    files.write_whole(
        copy := file.with_stem(f"{file.stem}_real"), json.dumps({"answers": real.given})
    )
    return copy


@dataclass
class _Recorded:
    answers: OldBatch
    given: list[list[int]] = field(default_factory=list)

    def act(self, observations: Bytes, masks: Bools) -> Index:
        if (answer := self.answers.next_answer(masks)) is None:
            raise EOFError
        self.given.append([0, answer[0], *answer[1].tolist()])
        return answer[1]
