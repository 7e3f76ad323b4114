"""What every study works with: games from the store, workers, and a limit of time."""

import math
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from numba.core.event import install_timer
from rich.progress import Progress

from small_islands_agents import fingerprints
from small_islands_agents.arena.playing import Contestant, Plan, naming_failures
from small_islands_agents.arena.store import Games
from small_islands_agents.fingerprints import Identity
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.interfaces.belief_model import LEARNED, Beliefs, belief_model
from small_islands_agents.workers import Workers
from small_islands_env import Batch, Observation, Rules
from small_islands_env._plumbing.progress import progress_bar
from small_islands_env.envs import NamedAgent
from small_islands_env.model import Moves, margins, win_shares
from small_islands_env.typing import Array, Bytes, Index
from small_islands_train.runs.team import torch_threads

AGENT = 0  # in a seating

Answer = TypeVar("Answer")
Columns = dict[str, Array]  # a table, with a row for each move or game


@dataclass(frozen=True)
class Pairing:
    """An agent in all seats; or in one, with a rival in the others. Workers are sent one.

    old_folder: a checkpoint of format 1, whose games are played on.
    """

    plan: Plan
    old_folder: Path | None = None

    @property
    def rules(self) -> Rules:
        return self.plan.rules

    def changed(self, **keys: Any) -> Self:
        """With these keys of the plan replaced."""
        return replace(self, plan=replace(self.plan, **keys))

    def seating(self, seats: Index | range) -> Index:
        """[G, players] With a rival, the agent has the seat [G] of that number, modulo players."""
        players = self.rules.players
        others = np.arange(players) != np.asarray(seats)[:, None] % players
        return np.where(others, len(self.plan.contestants) - 1, AGENT)

    def play(self, deals: range, stage: str, *seat: int, old_file: Path | None = None) -> Games:
        """A game on each deal. Unless the agent's `seat` is given, it changes with the deal."""
        seating = self.seating(np.full(len(deals), seat) if seat else deals)
        plan = replace(self.plan, purpose=" ".join(map(str, ["study:", stage, *seat])))
        return plan.play(deals, seating, old_file=old_file or self.old_file(deals, stage, *seat))

    def old_file(self, deals: range, stage: str, *seat: int) -> Path | None:
        key: list[int | str] = [self.plan.seed, stage, str(deals), *seat]
        name = f"games-{derive_seed(*key):08x}{derive_seed(*key, ''):08x}.json"
        return self.old_folder and self.old_folder / name

    def dealt(self, deals: range) -> Batch:
        return Batch(self.rules, len(deals), self.plan.seed, first=deals.start, backend="numba")

    def replay(self, games: Games) -> Iterator[tuple[int, Batch, Index]]:
        """Before each step: its number, the games, and their actions [G]."""
        batch = self.plan.opening(games)
        for number, actions in enumerate(games.actions.astype(np.intp)):
            yield number, batch, actions
            batch.step(actions)

    def kept(self, key: object, compute: Callable[[], Array]) -> Array:
        """An array from the store, if these agents have worked it out before."""
        if not (plan := self.plan).store:
            return compute()
        agents = [each.identity.fingerprint for each in plan.contestants]
        content = [key, agents, self.rules.to_dict(), plan.seed]
        return np.array(plan.store.kept(content, lambda: compute().tolist()))


@dataclass
class Job:
    pairing: Pairing
    games: int
    pool: Workers
    bar: Progress
    seconds: float
    folder: Path | None = None
    most_deals: int = 0  # that any stage wanted
    # For the report:
    identities: dict[str, Identity] = field(default_factory=dict)  # by role
    cut_short: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def rules(self) -> Rules:
        return self.pairing.rules

    @property
    def agent(self) -> Contestant:
        return self.pairing.plan.contestants[AGENT]

    def beliefs(self, source: object) -> Beliefs:
        """Load a belief model, and name it in the report."""
        made: list[Beliefs] = []
        content = LEARNED.get(source.lower(), source) if isinstance(source, str) else source
        found = fingerprints.of(content, lambda: made.append(belief_model(source, self.rules)))
        self.identities["beliefs"] = replace(found, name=made[0].name)
        return made[0]

    def map(
        self,
        stage: str,
        total: int,
        time_share: float,
        function: Callable[..., Answer],
        *shared: Any,
        sizes: tuple[int, int] = (4, 512),
        here: bool = False,
    ) -> list[Answer]:
        """`function(chunk, *shared)` for chunks of `range(total)`, while the stage has time.

        sizes: of the first chunk and the largest. They start small, as an agent may be slow.
        here: in this process, one chunk after the other.
        """
        pool, task = Workers() if here else self.pool, self.bar.add_task(stage, total=total)
        self.most_deals = max(self.most_deals, 0 if here else total)
        allowed = time_share * self.seconds * max(pool.count, 1)
        answers, done, spent, seconds_each = [], 0, 0.0, 0.0

        def chunks() -> Iterator[range]:
            start, size = 0, min(sizes)
            while chunk := range(start, min(start + size, total)):
                if spent + seconds_each * (chunk.stop - done) > allowed:
                    self.cut_short.append(f"{stage}: {start:,} of {total:,}")
                    self.bar.update(task, total=start)
                    return
                yield chunk
                start, size = chunk.stop, min(2 * size, sizes[1])

        for answer, count, seconds in pool.map(_timed, chunks(), function, *shared):
            answers.append(answer)
            done, spent, seconds_each = done + count, spent + seconds, seconds / count
            self.bar.update(task, completed=done)
        return answers

    def duel(
        self, stage: str, time_share: float, *sides: Contestant, informed: bool = False
    ) -> Columns:
        """How the first side fares in each seat of each deal. If `informed`, it sees the cards."""
        deals = -(-self.games // self.rules.players)
        pairing = self.pairing.changed(contestants=sides)
        return joined(self.map(stage, deals, time_share, _duel, pairing, stage, informed))


@contextmanager
def working(
    pairing: Pairing, games: int, workers: int | str, quiet: bool, minutes: float = 0
) -> Iterator[Job]:
    """0 minutes are no limit."""
    with torch_threads(), Workers(workers) as pool, progress_bar(quiet) as bar:
        yield Job(pairing, games, pool, bar, 60 * minutes or math.inf)


def joined(parts: Iterable[Columns]) -> Columns:
    full = [part for part in parts if part]
    return {key: np.concatenate([p[key] for p in full]) for key in full[0]} if full else {}


def described(batch: Batch, actions: Index, game: Index, number: int) -> Columns:
    """The columns that every table of moves begins with, for a move [B] in each game."""
    seen = Observation(batch.rules, batch.observe())
    return {
        "game": game,
        "move_number": np.full(len(batch), number),
        "round": seen.round.astype(np.intp),
        "seat": batch.seat,
        "move": np.array(Moves(seen, np.arange(len(batch)), actions).notation(), object),
    }


@contextmanager
def failures_of(*agents: NamedAgent) -> Iterator[None]:
    """What is raised in here becomes one line that names these agents."""
    names = " or ".join(dict.fromkeys(each.name for each in agents))
    with naming_failures(), NamedAgent(names, None).blamed():
        yield


def shown_to(agent: object, batch: Batch, seat: int | None = None) -> Bytes:
    """The observations for an agent or a belief model, which may be privileged."""
    return batch.observe(seat, privileged=getattr(agent, "privileged", False))


def _timed(
    chunk: range, function: Callable[..., Answer], *shared: Any
) -> tuple[Answer, int, float]:
    """With the size of the chunk, and the seconds that it took apart from compiling."""
    began, compiling = time.monotonic(), [0.0]
    with install_timer("numba:compiler_lock", compiling.append):
        answer = function(chunk, *shared)
    return answer, len(chunk), time.monotonic() - began - sum(compiling)


def _duel(deals: range, pairing: Pairing, stage: str, informed: bool) -> Columns:
    parts = []
    for seat in range(pairing.rules.players):
        rules = replace(pairing.rules, reveal=[seat]) if informed else pairing.rules
        games = pairing.changed(rules=rules).play(deals, stage, seat)
        parts.append(
            {
                "game": games.deal,
                "seat": np.full(len(deals), seat),
                "win_share": win_shares(games.scores)[:, seat],
                "margin": margins(games.scores)[:, seat],
            }
        )
    return joined(parts)
