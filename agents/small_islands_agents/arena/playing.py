"""Playing one batch of games, or finding it in the store; and the records of its games."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from small_islands_agents.arena import old_checkpoints
from small_islands_agents.arena.answers import SavingAgents
from small_islands_agents.arena.results import Who
from small_islands_agents.arena.store import Games, SavedMatch, Store, ranges_in
from small_islands_agents.factories import describe, place_of
from small_islands_agents.fingerprints import Identity
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import Spec, identify, load, name_of
from small_islands_env import Batch, Game, InvalidInput, Observation, Rules, layout
from small_islands_env._plumbing import checks, files
from small_islands_env.envs import NamedAgent, SeatedAgents
from small_islands_env.model import Moves
from small_islands_env.typing import Array, Index

AUTOMATON = "automaton"
Record = dict[str, Any]


class AgentFailed(InvalidInput):
    """An agent raised an exception or played an illegal move.

    `record` is the game up to that move, and `result` has the deals that were finished before.
    Either may be None.
    """

    def __init__(self, message: str, agent: str = "", record: Record | None = None) -> None:
        super().__init__(message)
        self.agent, self.record = agent, record
        self.result: Any = None


@dataclass(frozen=True)
class Contestant:
    """An agent that can be loaded in any process."""

    name: str
    spec: Spec
    identity: Identity

    @classmethod
    def of(cls, spec: Spec, rules: Rules, name: str | None = None) -> Self:
        return cls(name_of(spec) if name is None else name, spec, identify(spec, rules))

    @property
    def who(self) -> Who:
        return Who(self.name, self.identity.name, self.identity.fingerprint)


@dataclass(frozen=True)
class Plan:
    """All that decides games, besides their deals and seats.

    purpose: tells apart the games of plans that are alike but for who sits where.
    """

    rules: Rules
    seed: int
    contestants: Sequence[Contestant]
    store: Store | None = None
    backend: str = "numpy"
    purpose: str = "match"

    @property
    def who(self) -> list[Who]:
        """The solo automaton comes last."""
        automaton = [Who(AUTOMATON, AUTOMATON, None)] * self.rules.solo
        return [each.who for each in self.contestants] + automaton

    def batches(self, wanted: Iterable[range]) -> Iterator[range]:
        """These runs of deals, cut where a shorter match ended, so that its games are kept."""
        stops = {begun.start: begun.stop for begun in sorted(self.begun(), key=len)}
        for deals in wanted:
            while deals:
                stop = min(deals.stop, stops.get(deals.start, deals.stop))
                yield range(deals.start, stop)
                deals = range(stop, deals.stop)

    def begun(self) -> list[range]:
        """The batches of which the store has anything."""
        old = ranges_in(self._old_folder) if self._old_folder else []
        return [deals for deals in [*(self._saved.ranges() if self._saved else ()), *old] if deals]

    def play(
        self, deals: range, seating: Index, *, moves: bool = True, old_file: Path | None = None
    ) -> Games:
        """From the store, or else played and saved. `seating` [G, players] goes deal by deal.

        moves: whether the actions are needed, which old checkpoints may lack.
        old_file: a file of an old checkpoint that has the beginning of these games.
        """
        deal = np.repeat(deals, len(seating) // len(deals))
        if self.rules.solo:
            seating = np.column_stack([seating, np.full(len(seating), len(self.contestants))])
        if self._saved and (games := self._saved.read(deals, deal, seating)):
            return games
        if self._old_folder:
            old_file = self._old_folder / f"deals-{deals.start}-{deals.stop}.json"
        old = old_checkpoints.OldBatch(old_file) if old_file and old_file.exists() else None
        if old and not moves and (games := old.totals(deal, seating, len(self.who))):
            return games

        seeds = np.array([derive_seed(self.seed, "memory", number) for number in deal.tolist()])
        answers = self._saved.answers(deals, len(self.who)) if self._saved else []
        agents = SavingAgents(self.agents(deals.start), seating, seeds, answers, old)
        batch, history = self._dealt(deal), []
        try:
            while not batch.done.all():
                actions = agents.act(batch, batch.mask())
                history.append(actions)
                with agents.watching(batch, actions):
                    batch.step(actions)
        except (Exception, SystemExit) as error:
            if not hasattr(error, "failed_agent"):
                raise
            raise self._failure(error, agents, batch, deal, history) from error
        taken = np.array(history, np.int16).reshape(len(history), len(deal))
        games = Games(deal, seating, batch.scores, taken, *agents.totals)
        if self._saved:
            self._saved.write(deals, games)
        return games

    def opening(self, games: Games) -> Batch:
        """The games as they were dealt, to replay their actions in."""
        return self._dealt(games.deal)

    def agents(self, first_deal: int) -> list[NamedAgent]:
        """Loaded and seeded anew for each batch, so that no batch depends on another."""
        loaded = []
        for number, each in enumerate(self.contestants):
            seed = derive_seed(self.seed, first_deal, number)
            try:
                loaded.append(NamedAgent(each.name, agent := load(each.spec, self.rules, seed)))
                each.identity.check()
                if hasattr(agent, "reseed"):  # it may be an object that has played before
                    agent.reseed(seed)
            except (Exception, SystemExit) as error:
                message = _blame(each.name, error, f"before deal {first_deal}, ")
                raise AgentFailed(message, each.name) from error
        return loaded + [NamedAgent(AUTOMATON, None)] * self.rules.solo  # the engine moves for it

    def records(self, deal: Index, seating: Index, history: Iterable[Index]) -> list[Record]:
        """Each with the names, resolved names and fingerprints of its seats."""
        seated = np.array(self.who, object)[seating]  # [G, seats, 3]
        records = write_down(self._dealt(deal), history, seated[..., 0])
        for record, seats in zip(records, seated, strict=True):
            record["resolved"], record["fingerprints"] = seats[:, 1:].T.tolist()
        return records

    def old_folder(self, **settings: object) -> Path | None:
        """The checkpoint of format 1 in the store's folder, if these agents played it."""
        digests = {f: d for each in self.contestants for f, d in each.identity.files.items()}
        settings |= {"layout": layout(self.rules).version, "seed": self.seed}
        return old_checkpoints.find(self.store.folder, settings, digests) if self.store else None

    @cached_property
    def _old_folder(self) -> Path | None:
        specs = [c.spec if isinstance(c.spec, str) else name_of(c.spec) for c in self.contestants]
        is_match = self.purpose == "match"
        return self.old_folder(rules=self.rules.to_dict(), agents=specs) if is_match else None

    @cached_property
    def _saved(self) -> SavedMatch | None:
        content = {
            "purpose": self.purpose,
            "layout": layout(self.rules).version,
            "rules": self.rules.to_dict(),
            "seed": self.seed,
            "fingerprints": [each.identity.fingerprint for each in self.contestants],
        }
        return SavedMatch(self.store, content) if self.store else None

    def _dealt(self, deal: Index) -> Batch:
        """New games of these deals [G], which are in rising order."""
        first, count = int(deal[0]), int(deal[-1] - deal[0]) + 1
        every = Batch(self.rules, count, self.seed, first=first, backend=self.backend)
        return every.select(deal - first)

    def _failure(
        self, error: Any, seated: SeatedAgents, batch: Batch, deal: Index, history: list[Index]
    ) -> AgentFailed:
        name = error.failed_agent
        named = NamedAgent(name, dict(seated.agents)[name])
        game, error, doubt = _game_at_fault(error, named, batch)
        (record,) = self.records(deal[[game]], seated.seating[[game]], (a[[game]] for a in history))
        place = "the end" if batch.done[game] else f"move {len(record['moves']) + 1}"
        message = _blame(name, error, f"at {place} of deal {deal[game]}, {doubt}")
        return AgentFailed(message, name, record)


def _game_at_fault(error: Any, named: NamedAgent, batch: Batch) -> tuple[int, BaseException, str]:
    """With its error, and words of doubt. If the error names no game, each is tried alone."""
    games = error.failed_games
    if hasattr(error, "failed_row"):
        return games[error.failed_row], error, ""
    for game in () if hasattr(named.agent, "new_memory") else games:
        try:
            named.ask((alone := batch.select([game])).observe(), alone.mask())
        except (Exception, SystemExit) as again:
            if type(again) is type(error):
                return game, again, ""
    return games[0], error, "or in a game beside it, "


def enter(spec: Spec, rules: Rules, seed: int) -> NamedAgent:
    return NamedAgent(name_of(spec), load(spec, rules, seed))


@contextmanager
def naming_failures() -> Iterator[None]:
    """Turn what a `NamedAgent` raises, also as an opponent, into one line that names it."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if not hasattr(error, "failed_agent"):
            raise
        raise AgentFailed(_blame(error.failed_agent, error), error.failed_agent) from error


def _blame(name: str, error: BaseException, when: str = "") -> str:
    """Our own checks speak for themselves; for anything else, the place in the user's code."""
    is_ours = isinstance(error, InvalidInput) and not place_of(error)
    cause = str(error) if is_ours else f"it raised {describe(error)}"
    return f"agent {checks.show(name)} failed: {when}{cause}"


def replay(batch: Batch, history: Iterable[Index]) -> Iterator[Moves]:
    """Play the actions [G] of each step, yielding first the moves of the unfinished games."""
    for actions in history:
        if (games := np.flatnonzero(~batch.done)).size:
            seen = Observation(batch.rules, batch.observe())
            yield Moves(seen, games, actions[games].astype(np.intp))
            batch.step(actions)


def write_down(batch: Batch, history: Iterable[Index], agents: Array) -> list[Record]:
    """Play the actions [G] of each step in newly dealt games. `agents` [G, seats] are names."""
    blank = Game(batch.rules).record()
    records = [
        blank | {"deal": batch.deal(game), "moves": [], "agents": names}
        for game, names in enumerate(agents.tolist())
    ]
    for moves in replay(batch, history):
        for game, move in zip(moves.row, moves.notation(), strict=True):
            records[game]["moves"].append(move)
    return records


class RecordFolder:
    """Gets a file for each game. A record that is there already is never replaced."""

    def __init__(self, path: files.PathLike, *, resumes: bool) -> None:
        self._folder, self._count = Path(path).expanduser(), 0
        files.check_writable(self._folder / "game-00001.json")
        if not resumes and any(self._folder.glob("game-*.json")):
            raise InvalidInput(f"{path}: already holds records; choose another folder")

    def add(self, records: Sequence[Record]) -> None:
        named = {
            self._folder / f"game-{number:05}.json": json.loads(json.dumps(record))
            for number, record in enumerate(records, self._count + 1)
        }
        for file in [file for file in named if file.exists()]:
            there, record = files.read_json(file), named.pop(file)
            keys = ("rules", "deal", "moves")
            if not isinstance(there, dict) or any(there.get(key) != record[key] for key in keys):
                raise InvalidInput(f"{file}: is a game of another match; choose another folder")
        for file, record in named.items():
            files.write_whole(file, json.dumps(record) + "\n")
        self._count += len(records)
