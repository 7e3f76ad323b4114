"""Many games at once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env import engine
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.engine.actions import KINDS, WAIT
from small_islands_env.engine.constants import OVER, PHASES
from small_islands_env.engine.observing import observation_dtype
from small_islands_env.engine.opening import restart
from small_islands_env.engine.scoring import margins, true_scores
from small_islands_env.game.backends import Backend, backend_named
from small_islands_env.game.buffers import Recycler, Step, StepBuffers, as_bytes
from small_islands_env.game.deals import Deal, read_deal, write_deal
from small_islands_env.imagine import imagine
from small_islands_env.observation import Observation, show_cards
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Bytes, Index

MAX_GAMES = 250_000
REWARDS = ("win", "score", "margin")


class Batch:
    """`size` games under the same rules, each in its own phase.

    Observation: [B, O] bytes for the seat to move; `Observation` names their parts.
    Action: [B] numbers below A, each allowed by `mask()`.
    Reward: [B, seats]. "win" comes at the end and sums to zero, with +1 for a sole win. "score"
        pays points as they become public; "margin" pays them less the mean of the rivals' points.
    End: a finished game stays as it is, with one action that does nothing, until `reset`.

    A game's deal depends on `seed`, on its index (counted from `first`) and on how often it was
    reset. Every array that a batch returns is the caller's own, but for those of `advance`.

    `backend="numba"`, from the extra `fast`, gives the same arrays sooner, and can use `threads`.
    """

    def __init__(
        self,
        rules: Rules,
        size: int,
        seed: int | None = 0,
        *,
        reward: str = "win",
        first: int = 0,
        backend: str = "numpy",
        threads: int = 1,
    ) -> None:
        size = checks.whole(size, "size", 1, MAX_GAMES)
        first = checks.whole(first, "first", 0, 2**62)
        self._seed = checks.seed(seed)
        self._reward = checks.one_of(reward, "reward", REWARDS)
        self._backend = backend_named(backend, threads)
        self._state = state = engine.State.blank(checks.instance(rules, "rules", Rules), size)
        state.index[:] = state.games + first
        self._backend.start(state, state.games, self._seed)

    @classmethod
    def from_deals(
        cls,
        rules: Rules,
        deals: Sequence[Deal],
        *,
        reward: str = "win",
        backend: str = "numpy",
        threads: int = 1,
    ) -> Self:
        """A game for each deal, given as in a record. Later resets deal from seed 0."""
        size = len(checks.items(deals, "deals", 1, MAX_GAMES))
        batch = cls(rules, size, reward=reward, backend=backend, threads=threads)
        for game, deal in enumerate(deals):
            with files.naming(f"deals[{game}]"):
                write_deal(batch._state, game, deal)
        restart(batch._state)
        return batch

    @classmethod
    def imagine(
        cls,
        rules: Rules,
        observations: ArrayLike,
        seed: int | None = 0,
        *,
        beliefs: ArrayLike | None = None,
        reward: str = "win",
        backend: str = "numpy",
        threads: int = 1,
    ) -> Self:
        """A game for each observation [B, O] that looks the same, with the secrets drawn afresh.

        beliefs: [B, rivals, card numbers] The chance that each rival, clockwise, plays each card.
        """
        seen = Observation(rules, observations)
        checks.whole(len(seen), "number of observations", 1, MAX_GAMES)
        seed, reward = checks.seed(seed), checks.one_of(reward, "reward", REWARDS)
        chosen = backend_named(backend, threads)
        return cls._around(imagine(seen, seed, beliefs), seed, reward, chosen)

    @classmethod
    def _around(cls, state: engine.State, seed: int, reward: str, backend: Backend) -> Self:
        batch = cls.__new__(cls)
        batch._state, batch._seed, batch._reward, batch._backend = state, seed, reward, backend
        return batch

    def __copy__(self) -> Self:
        return self.select(self._state.games)

    def __len__(self) -> int:
        return len(self._state.rows)

    @property
    def rules(self) -> Rules:
        return self._state.rules

    @property
    def backend(self) -> str:
        return self._backend.name

    @property
    def seat(self) -> Index:
        """[B] The seat to move; 0 in a finished game."""
        return self._state.seat.copy()

    @property
    def phase(self) -> Bytes:
        """[B] Positions in `PHASES`."""
        return self._state.phase.copy()

    @property
    def done(self) -> Bools:
        done: Bools = self._state.phase == OVER
        return done

    @property
    def scores(self) -> Array:
        """[B, seats] True totals. Privileged: they include secret discovery tokens."""
        return true_scores(self._state)

    @property
    def rewards(self) -> Array:
        """[B, seats] What the last step paid; 0 in a game that was reset since."""
        return self._state.rewards[:, : self.rules.seats].copy()

    def deal(self, game: int) -> dict[str, Any]:
        """Privileged: all the chance of one game, as a record holds it."""
        return read_deal(self._state, checks.whole(game, "game", 0, len(self) - 1))

    def observe(
        self, seats: ArrayLike | None = None, *, out: Bytes | None = None, privileged: bool = False
    ) -> Bytes:
        """[B, O] For the seat to move, or for one given seat, or one for each game.

        out: an array to fill and return.
        privileged: also show the rivals' played cards, as the option `reveal` does.
        """
        observers = None
        if seats is not None:
            observers = _indices(np.atleast_1d(seats), "seats", self.rules.players)
            if len(observers) not in (1, len(self)):
                raise InvalidInput(f"seats: must be one seat or {len(self)}, not {len(observers)}")
            observers = np.resize(observers, len(self))
        shape = len(self), self._observation_size
        seen = self._observations.empty() if out is None else as_bytes(out, shape, np.uint8)
        self._observe(observers, seen, privileged)
        return seen if out is None else out

    def mask(self, *, out: Array | None = None) -> Bools:
        """[B, A] True for the legal actions. `out` is as in `observe`, and may be int8 too."""
        legal = self._state.legal
        rows = self._masks.empty() if out is None else as_bytes(out, legal.shape, np.bool_, np.int8)
        masks = rows.view(np.bool_)
        masks[:] = legal
        return masks if out is None else out

    def legal_actions(self) -> tuple[Index, Index]:
        """The game [M] and the number [M] of every legal action: `mask().nonzero()`, but sooner."""
        return self._backend.legal_actions(self._state)

    def step(self, actions: ArrayLike) -> None:
        """Play one action in every game. If any is illegal, no game changes."""
        self._play(self._legal(actions, self._all))

    def advance(
        self,
        actions: ArrayLike | None = None,
        *,
        where: ArrayLike | None = None,
        reset: bool = True,
    ) -> Step:
        """`step`, `reset` the games that end, `observe` and `mask`, in one pass over the games.

        The arrays are read-only, and the batch writes them again as it plays on.

        actions: [B], or None to move no game, as before the first move.
        where: [B] the games that move. The others' actions are ignored.
        reset: False leaves a finished game as it is.
        """
        state, buffers, seats = self._state, self._step_buffers, self.rules.seats
        moving = self._all if where is None else self._mask_of(where, "where")
        chosen = np.full(len(self), WAIT) if actions is None else self._legal(actions, moving)
        if where is not None:
            chosen[~moving] = WAIT
        before = None if self._reward == "win" else state.score[:, :seats].copy()
        reset = checks.flag(reset, "reset")
        self._backend.advance(state, chosen, buffers.outcomes, buffers.seen, self._seed, reset)
        if before is not None:
            buffers.outcomes["rewards"][:, :seats] = paid = self._pay(buffers.step.scores - before)
            goes_on = (chosen != WAIT) & ~(buffers.step.done & reset)
            state.rewards[goes_on, :seats] = paid[goes_on]
        if self.rules.reveal or self.rules.face_up:
            show_cards(state, buffers.seen)
        return buffers.step

    def reset(self, which: ArrayLike | None = None) -> None:
        """Deal anew: all games, or those that a mask [B] or a list of indices names."""
        state = self._state
        games = state.games if which is None else self._games(which)
        if games.size:
            state.resets[games] += 1
            self._backend.start(state, games, self._seed)

    def select(self, indices: ArrayLike, *, rules: Rules | None = None) -> Self:
        """Independent copies of the games that indices, which may repeat, or a mask [B] name.

        rules: for the copies. They may differ from this batch's in `reveal` and `face_up`.
        """
        games = self._games(indices)
        checks.whole(len(games), "number of games selected", 1, MAX_GAMES)
        if rules is not None:
            checks.instance(rules, "rules", Rules)
            if replace(self.rules, reveal=rules.reveal, face_up=rules.face_up) != rules:
                raise InvalidInput("rules: may differ from the batch's only in reveal and face_up")
        state = engine.State(rules or self.rules, self._state.rows[games], self._state.legal[games])
        return self._around(state, self._seed, self._reward, self._backend)

    def put(self, indices: ArrayLike, games: "Batch") -> None:
        """Replace the games that indices or a mask [B] name by copies of those of another batch."""
        rows, theirs = self._games(indices), checks.instance(games, "games", Batch)._state
        if theirs.rules != self.rules or len(games) != len(rows):
            raise InvalidInput(f"games: must be {len(rows)}, under the rules of this batch")
        self._state.rows[rows], self._state.legal[rows] = theirs.rows, theirs.legal
        if "_step_buffers" in vars(self):  # another game's board may have the same stamp
            self._step_buffers.outcomes["stamp"][rows] = 0

    def __getstate__(self) -> dict[str, Any]:
        """Without the buffers, which a copy makes anew when it needs them."""
        return {name: vars(self)[name] for name in ("_state", "_seed", "_reward", "_backend")}

    @cached_property
    def _all(self) -> Bools:
        return np.ones(len(self), np.bool_)

    @cached_property
    def _step_buffers(self) -> StepBuffers:
        return StepBuffers(self._state, self._observation_size)

    @cached_property
    def _observation_size(self) -> int:
        return observation_dtype(self._state.lookup.capacity).itemsize

    @cached_property
    def _observations(self) -> Recycler:
        return Recycler(len(self), self._observation_size)

    @cached_property
    def _masks(self) -> Recycler:
        return Recycler(*self._state.legal.shape)

    def _observe(self, observers: Index | None, seen: Bytes, privileged: bool = False) -> None:
        self._backend.observe(self._state, observers, seen)
        if privileged or self._state.rules.reveal or self._state.rules.face_up:
            show_cards(self._state, seen, privileged)

    def _play(self, actions: Index) -> None:
        state = self._state
        if self._reward == "win":
            self._backend.step(state, actions)
            return
        seats = self.rules.seats
        before = state.score[:, :seats].copy()
        self._backend.step(state, actions)
        state.rewards[:, :seats] = self._pay(state.score[:, :seats] - before)

    def _pay(self, points: Array) -> Array:
        return margins(points) if self._reward == "margin" else points

    def _legal(self, actions: ArrayLike, moving: Bools) -> Index:
        state, given = self._state, _array(actions)
        if given.shape != (len(self),) or given.dtype.kind not in "iu":
            raise IllegalMove(
                f"actions: must be whole numbers of shape [{len(self)}], "
                f"not {given.dtype} of shape {list(given.shape)}"
            )
        chosen = given.astype(np.intp)
        game = self._backend.first_illegal(state, chosen, moving)
        if game >= 0:
            raise IllegalMove(f"game {game}: {why_masked(state, game, int(given[game]))}")
        return chosen

    def _games(self, which: ArrayLike) -> Index:
        given = _array(which)
        if given.dtype != np.bool_:
            return _indices(given, "games", len(self))
        return self._mask_of(given, "games").nonzero()[0]

    def _mask_of(self, games: ArrayLike, entry: str) -> Bools:
        given = _array(games)
        if given.shape != (len(self),) or given.dtype != np.bool_:
            raise InvalidInput(
                f"{entry}: a mask must have shape [{len(self)}] and hold bools, "
                f"not {given.dtype} of shape {list(given.shape)}"
            )
        return given.copy()  # contiguous and writeable, as compiled code expects


def why_masked(state: engine.State, game: int, action: int) -> str:
    actions = state.lookup.actions
    if not 0 <= action < actions.size:
        return f"action {checks.show(action)} is out of range; actions are 0 to {actions.size - 1}"
    return (
        f"action {action} ({KINDS[actions.kind[action]]}) is masked "
        f"for seat {state.seat[game]} in phase {PHASES[state.phase[game]]!r}"
    )


def _array(values: ArrayLike) -> Array:
    try:
        return np.asarray(values)
    except ValueError:  # ragged lists
        return np.asarray(values, object)


def _indices(given: Array, entry: str, size: int) -> Index:
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iu"):
        raise InvalidInput(f"{entry}: must be a list of whole numbers, not {checks.show(given)}")
    outside = given[(given < 0) | (given >= size)]
    if outside.size:
        raise InvalidInput(f"{entry}: must be from 0 to {size - 1}, not {outside[0]}")
    return given.astype(np.intp)
