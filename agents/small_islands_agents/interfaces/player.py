"""Agents that play one seat of one game, a move at a time."""

import operator
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field, replace
from functools import cached_property
from multiprocessing.pool import ThreadPool
from typing import Any, ClassVar, Protocol, SupportsIndex, cast

import numpy as np

from small_islands_agents.fingerprints import text_hash
from small_islands_agents.interfaces.agent import needed
from small_islands_env import Game, IllegalMove, InvalidInput, Observation, Rules, layout, views
from small_islands_env._plumbing import checks
from small_islands_env.envs.agents import checked
from small_islands_env.model import legal_moves
from small_islands_env.typing import Array, Bools, Bytes, Index

MAX_PARALLEL = 1_024
SLOW_MOVE = 0.05  # seconds


class Answers(Protocol):
    """One agent's answers by key. They are set from several threads, and outlast the process."""

    def get(self, key: str, /) -> str | None: ...
    def __setitem__(self, key: str, answer: str, /) -> None: ...


ANSWERS: ContextVar[Answers | None] = ContextVar("answers", default=None)


@contextmanager
def saving_answers(saved: Answers | None) -> Iterator[None]:
    """Players that are asked in here save each costly answer at once, and never ask twice."""
    token = ANSWERS.set(saved)
    try:
        yield
    finally:
        ANSWERS.reset(token)


@dataclass(frozen=True, eq=False)
class Turn:
    """All that one seat knows.

    history: every `(seat, move)` so far. Another seat's choice of cards is just "choose".
    """

    rules: Rules
    observation: Bytes = field(repr=False)  # [O]
    mask: Bools = field(repr=False)  # [A] all false at the end
    history: list[tuple[int, str]] = field(repr=False)

    @property
    def seat(self) -> int:
        return int(self._seen.observer[0])

    @property
    def scores(self) -> list[int]:
        """By seat. Discovery tokens count only at the end."""
        scores: list[int] = np.roll(self._seen.score[0, : self.rules.seats], self.seat).tolist()
        return scores

    @property
    def legal_moves(self) -> list[str]:
        """In plain string order, as in `Game`."""
        return sorted(self._actions)

    def text(self, *, primer: bool = True) -> str:
        """A prompt: the rules in short, the position, the history, and what each move does."""
        position = views.describe(self.rules, self.observation, self.mask, self.history)
        return f"{views.primer(self.rules)}\n{position}" if primer else position

    def action(self, move: str | SupportsIndex) -> int:
        """The number of a legal move. `IllegalMove` says why another is not."""
        if not isinstance(move, str):
            is_whole = hasattr(move, "__index__") and not isinstance(move, bool)
            if not is_whole or np.ndim(cast(Any, move)) > 0:
                raise IllegalMove(f"a move is text or an action number, not {checks.show(move)}")
            if (number := operator.index(move)) not in self._actions.values():
                raise IllegalMove(f"its action {checks.show(number)} is not legal")
            return number
        if move not in self._actions:
            Game.imagine(self.rules, self.observation).action(move)  # which knows the cause
            raise IllegalMove(f"{move!r} is not among the moves that are allowed here")
        return self._actions[move]

    @cached_property
    def _seen(self) -> Observation:
        return Observation(self.rules, self.observation)

    @cached_property
    def _actions(self) -> dict[str, int]:
        moves = legal_moves(self._seen, self.mask[None])
        return dict(zip(moves.notation(), moves.action.tolist(), strict=True))


class Player:
    """A subclass gets a new instance for each seat of each game, and may keep what it likes.

    Its `__init__` is passed `rules` and `seed` if it takes them, and any options of its spec.
    """

    parallel: ClassVar[int] = 1  # so many instances may be in `move` at once, each in a thread
    replaced_moves = 0  # results count the moves that a player adds here

    def move(self, turn: Turn) -> str | SupportsIndex:
        """A move in notation, or an action number."""
        raise NotImplementedError("a Player needs the method move(self, turn)")

    def finish(self, turn: Turn) -> None:
        """Optional: sees the end of the game."""


@dataclass
class _Seated:
    player: Player
    seed: int
    draws: bool
    history: list[tuple[int, str]] = field(default_factory=list)

    def move(self, turn: Turn) -> int:
        saved = ANSWERS.get()
        if saved is None or getattr(self.player, "saves_answers", False):
            return turn.action(self.player.move(turn))
        key = text_hash(self.seed, turn.observation.tobytes(), turn.mask.tobytes(), turn.history)
        before, began = self.player.replaced_moves, time.monotonic()
        if (known := saved.get(key)) is not None:  # it is shown the turn, with no choice left
            action, replaced = map(int, known.split())
            self.player.move(replace(turn, mask=np.arange(len(turn.mask)) == action))
            self.player.replaced_moves = before + replaced
            return action
        action = turn.action(self.player.move(turn))
        # A player with a seed repeats its random numbers only if it thinks again, so quick ones do.
        if not self.draws or time.monotonic() - began >= SLOW_MOVE:
            saved[key] = f"{action} {self.player.replaced_moves - before}"
        return action


class Players:
    """Players as one agent with memory: a row of memory is an instance, and what it has seen.

    draws: the players are given a seed.
    """

    def __init__(
        self,
        name: str,
        make: Callable[[Rules, int], object],
        rules: Rules,
        parallel: object,
        draws: bool = True,
    ) -> None:
        self.name, self._make, self.rules = name, make, rules
        self._parallel = checks.whole(parallel, "parallel", 1, MAX_PARALLEL)
        self._draws, self.replaced_moves = draws, 0

    def for_rules(self, rules: Rules) -> "Players":
        return Players(self.name, self._make, rules, self._parallel, self._draws)

    def new_memory(self, seeds: Index) -> Array:
        return np.array(
            [_Seated(self._new_player(seed), seed, self._draws) for seed in seeds.tolist()], object
        )

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        seated = needed(memory, self.name)
        turns = self._turns(*checked(observations, masks, self.rules), seated)
        before = sum(seat.player.replaced_moves for seat in seated)
        moves = _each(lambda row: seated[row].move(turns[row]), len(turns), self._parallel)
        self.replaced_moves += sum(seat.player.replaced_moves for seat in seated) - before
        return np.array(moves, np.intp)

    def watch(self, seats: Index, moves: Sequence[str], memory: Array) -> None:
        for seated, seat, move in zip(memory, seats.tolist(), moves, strict=True):
            seated.history.append((seat, move))

    def finish(self, observations: Bytes, memory: Array) -> None:
        masks = np.zeros((len(memory), layout(self.rules).action_size), np.bool_)
        turns = self._turns(observations, masks, memory)
        _each(lambda row: memory[row].player.finish(turns[row]), len(turns), self._parallel)

    def _new_player(self, seed: int) -> Player:
        player = checks.instance(self._make(self.rules, seed), "what its factory returns", Player)
        if vars(player).get("_has_a_seat"):
            raise InvalidInput("its factory must return a new Player at every call")
        vars(player)["_has_a_seat"] = True
        return player

    def _turns(self, observations: Bytes, masks: Bools, memory: Array) -> list[Turn]:
        """With copies, since a row's `base` would show a player the other games."""
        return [
            Turn(self.rules, observation.copy(), mask.copy(), seated.history.copy())
            for observation, mask, seated in zip(observations, masks, memory, strict=True)
        ]


def _each(call: Callable[[int], Any], rows: int, parallel: int) -> list[Any]:
    """`call(row)` for each row. An error gets its `failed_row`, and waits for the calls begun."""
    context = copy_context()
    errors: dict[int, BaseException] = {}

    def attempt(row: int) -> Any:
        try:
            return None if errors else context.copy().run(call, row)
        except BaseException as error:  # a thread would die of SystemExit, and never answer
            vars(error)["failed_row"], errors[row] = row, error

    if min(rows, parallel) <= 1:
        answers = [attempt(row) for row in range(rows)]
    else:
        with ThreadPool(min(rows, parallel)) as pool:  # unlike an executor's, it allows an exit
            answers = pool.map(attempt, range(rows), chunksize=1)
    if errors:
        raise errors[min(errors)]
    return answers
