"""One game, with notation and records."""

import difflib
import json
import operator
from collections.abc import Collection, Mapping
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env import render
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.engine.constants import ENDINGS, OVER, PHASES
from small_islands_env.engine.opening import restart
from small_islands_env.game.batch import Batch, why_masked
from small_islands_env.game.deals import Deal, write_deal
from small_islands_env.model.moves import Moves
from small_islands_env.observation import Observation
from small_islands_env.rules import Rules
from small_islands_env.typing import Bools, Bytes, Index

RECORD_FORMAT = 1
MAX_MOVES = 1_000  # far more than any game has


class Game:
    """A batch of one game, played in the notation of docs/rules.md or by action numbers.

    Its deal is that of game `index` in a `Batch` with the same seed, unless `deal` gives one.
    """

    def __init__(
        self,
        rules: Rules | None = None,
        seed: int | None = 0,
        *,
        index: int = 0,
        deal: Deal | None = None,
        reward: str = "win",
        backend: str = "numpy",
    ) -> None:
        rules = Rules() if rules is None else rules
        self._wrap(Batch(rules, 1, seed, reward=reward, first=index, backend=backend), [])
        if deal is not None:
            write_deal(self._state, 0, deal)
            restart(self._state)

    @classmethod
    def imagine(cls, rules: Rules, observation: ArrayLike, seed: int | None = 0) -> Self:
        """A game that looks the same to the observer, with all secrets drawn afresh.

        It can be printed, drawn and played on. It has no record, as its moves are not known.
        """
        batch = Batch.imagine(rules, observation, seed)
        if len(batch) != 1:
            raise InvalidInput(f"observation: must be one, not {len(batch)}; see Batch.imagine")
        return object.__new__(cls)._wrap(batch, [], imagined=True)

    @classmethod
    def from_record(cls, record: Mapping[str, Any], *, backend: str = "numpy") -> Self:
        """Replay a record, which may stop before the game ends."""
        content = checks.mapping(record, "record")
        checks.version(content.get("format", RECORD_FORMAT), "format", RECORD_FORMAT)
        checks.keys(content, "record", content, ("format", "rules", "deal", "moves"))
        rules, deal = Rules.from_dict(content["rules"]), checks.mapping(content["deal"], "deal")
        game = cls(rules, deal=deal, backend=backend)
        for number, move in enumerate(checks.items(content["moves"], "moves", 0, MAX_MOVES), 1):
            with files.naming(f"move {number}"):
                game.play(_tidy(move) if isinstance(move, str) else move)
        return game

    @classmethod
    def load(cls, path: files.PathLike, *, backend: str = "numpy") -> Self:
        """Replay the record in a JSON file."""
        record = files.read_json(path)
        with files.naming(path):
            return cls.from_record(record, backend=backend)

    def save(self, path: files.PathLike) -> None:
        files.write_whole(path, json.dumps(self.record()) + "\n")

    def record(self) -> dict[str, Any]:
        """The rules, the whole deal and the moves so far. Privileged until the game is over."""
        if self._imagined:
            raise InvalidInput("an imagined game has no record, as its first moves are not known")
        deal = self.deal()
        replay, moves = Game(self.rules, deal=deal, backend=self.backend), []
        for action in self._actions:  # spelled only now, which keeps `step` fast
            moves.append(replay.move(action))
            replay.step(action)
        return {
            "format": RECORD_FORMAT,
            "rules": self.rules.to_dict(),
            "deal": deal,
            "moves": moves,
        }

    def deal(self) -> dict[str, Any]:
        """Privileged: all the game's chance, as a record holds it."""
        return self._batch.deal(0)

    @property
    def rules(self) -> Rules:
        return self._state.rules

    @property
    def backend(self) -> str:
        return self._batch.backend

    @property
    def seat(self) -> int:
        """The seat to move; 0 once the game is over."""
        seat: int = self._state.seat.item()
        return seat

    @property
    def phase(self) -> str:
        return PHASES[int(self._state.phase[0])]

    @property
    def ending(self) -> str | None:
        return ENDINGS[int(self._state.ending[0])] if self.done else None

    @property
    def done(self) -> bool:
        done: bool = self._state.phase.item() == OVER
        return done

    @property
    def scores(self) -> list[int]:
        """True totals by seat. Privileged: they include secret discovery tokens."""
        scores: list[int] = self._batch.scores[0].tolist()
        return scores

    @property
    def rewards(self) -> list[float]:
        """What the last move paid each seat."""
        rewards: list[float] = self._rewards.tolist()
        return rewards

    def observe(self, seat: int | None = None) -> Bytes:
        """[O] What a seat knows; by default, the seat to move."""
        observer = None if seat is None else np.array([self._check_seat(seat)])
        observation = np.empty(self._batch._observation_size, np.uint8)
        self._batch._observe(observer, observation[None])
        return observation

    def mask(self, seat: int | None = None) -> Bools:
        """[A] True for the legal actions. All false for a seat not to move, and at the end."""
        waiting = seat is not None and self._check_seat(seat) != self.seat
        return np.zeros_like(self._allowed) if waiting or self.done else self._allowed.copy()

    def legal_actions(self) -> list[int]:
        """The numbers that `mask()` allows, rising."""
        actions: list[int] = [] if self.done else self._allowed.nonzero()[0].tolist()
        return actions

    def legal_moves(self) -> list[str]:
        """In plain string order."""
        return sorted(self._actions_by_move())

    def play(self, move: str) -> None:
        self.step(self.action(move))

    def step(self, action: SupportsIndex) -> None:
        """Play an action by its number."""
        number = self._legal(action)
        self._action[0] = number
        self._batch._play(self._action)
        self._actions.append(number)
        self._spelled: dict[str, int] | None = None  # the legal moves, once they are asked for

    def action(self, move: str) -> int:
        """The number of a move that is legal in this position."""
        actions = self._actions_by_move()
        if not isinstance(move, str) or move not in actions:
            raise IllegalMove(_why_not(move, self.phase, actions))
        return actions[move]

    def move(self, action: SupportsIndex) -> str:
        """The notation of an action that is legal in this position."""
        return self._spell(np.array([self._legal(action)]))[0]

    def __str__(self) -> str:
        return render.text(self)

    def _repr_svg_(self) -> str:
        return render.svg(self)

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        return twin._wrap(self._batch.select([0]), self._actions.copy(), self._imagined)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._wrap(self._batch, self._actions, self._imagined)  # copying has detached the views

    def _wrap(self, batch: Batch, actions: list[int], imagined: bool = False) -> Self:
        self._batch, self._state = batch, batch._state
        self._allowed: Bools = self._state.legal[0]  # views, since indexing is much of a step
        self._rewards = self._state.rewards[0, : self.rules.seats]
        self._action = np.zeros(1, np.intp)
        self._actions, self._imagined = actions, imagined
        self._spelled = None
        return self

    def _actions_by_move(self) -> dict[str, int]:
        if self._spelled is None:
            actions = self.mask().nonzero()[0]
            self._spelled = dict(zip(self._spell(actions), actions.tolist(), strict=True))
        return self._spelled

    def _spell(self, actions: Index) -> list[str]:
        seen = Observation(self.rules, self.observe())
        return Moves(seen, np.zeros_like(actions), actions).notation()

    def _legal(self, action: SupportsIndex) -> int:
        try:
            number = operator.index(action)
        except TypeError:
            number = None
        if number is None or isinstance(action, bool):
            raise IllegalMove(f"an action is a whole number, not {checks.show(action)}")
        if self.done:
            raise IllegalMove(f"action {checks.show(number)} is not legal: the game is over")
        if not (0 <= number < len(self._allowed) and self._allowed[number]):
            raise IllegalMove(why_masked(self._state, 0, number))
        return number

    def _check_seat(self, seat: int) -> int:
        return checks.whole(seat, "seat", 0, self.rules.players - 1)


def _tidy(move: str) -> str:
    """A typed move with single spaces, and in lower case apart from names of tiles and cards."""
    words = " ".join(move.split()).replace(", ", ",").split()
    names = {"choose": 2, "take": 1, "place": 1, "discard": 1}.get("".join(words[:1]).lower(), 0)
    return " ".join(word if 1 <= at <= names else word.lower() for at, word in enumerate(words))


def _why_not(move: object, phase: str, legal: Collection[str]) -> str:
    """The message for a move that is not among the legal ones."""
    refused = f"{checks.show(move)} is not a legal move"
    if not legal:
        return f"{refused}: the game is over"
    if not isinstance(move, str):
        return f"{refused}: a move is text, such as {min(legal)!r}"
    kind = _tidy(move[:200]).partition(" ")[0]
    alike = [other for other in legal if other.partition(" ")[0] == kind]
    if not alike:
        kinds = " or ".join(sorted({other.partition(" ")[0] for other in legal}))
        return f"{refused}: in phase {phase!r} this seat can only {kinds}"
    nearest = difflib.get_close_matches(move[:200], alike, n=3, cutoff=0)
    return f"{refused}: {_CONDITIONS[kind]}; legal moves include {', '.join(map(repr, nearest))}"


_CONDITIONS = {
    "choose": "it takes two different cards of the seat's",
    "take": "the tile must be in the market",
    "place": "the tile must be in hand and fit the cell, in the lowest of equal rotations",
    "discard": "the tile must be in hand",
    "ship": "the cell must be open to moves and touch the board, with sea on every shared edge",
    "grey": "the cell must be open to moves and touch the board, with sea on every shared edge",
    "cover": "the island must show the old resource, and the seat hold a token for the new",
    "port": "the seat must hold the token, and the tile have a sea corner and room for a port",
    "house": "the island must meet the mission, span two tiles, have room and no house of the seat",
    "pass": "a pass has no further words",
}
