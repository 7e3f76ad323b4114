"""One seat in each game of a batch: what the vector environments have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env.engine.actions import PASS
from small_islands_env.engine.scoring import win_shares
from small_islands_env.envs.display import Display
from small_islands_env.envs.opponents import LEARNER, Opponent, Opponents
from small_islands_env.envs.options import rules_from
from small_islands_env.envs.order import ResetNeeded
from small_islands_env.envs.referee import Referee
from small_islands_env.games.batch import MAX_GAMES, Batch
from small_islands_env.games.game import Game
from small_islands_env.rules import Rules
from small_islands_env.toolkit import checks
from small_islands_env.toolkit.errors import IllegalMove
from small_islands_env.typing import Array, Bools, Bytes, Index


class SeatedBatch:
    """Games in which the learner is always to move, unless they are over.

    It takes the options of `SmallIslandsEnv`. The opponents' moves are batched across the games.
    """

    def __init__(
        self,
        num_envs: int,
        rules: Rules | None = None,
        *,
        opponent: Opponent | Sequence[Opponent] = "random",
        seat: int | None = None,
        reward: str = "win",
        backend: str = "numpy",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **rule_keys: Any,
    ) -> None:
        self.size = size = checks.whole(num_envs, "num_envs", 1, MAX_GAMES)
        self.rules = rules = rules_from(rules, rule_keys, "opponent", "seat")
        self._batch_options: dict[str, Any] = {"reward": reward, "backend": backend}
        self._batch = Batch(rules, size, **self._batch_options)
        self._opponents = Opponents(rules, opponent, seat)
        self._line_ups = np.zeros((size, rules.players), np.intp)
        self.referee = Referee(on_illegal)
        self.display = Display(rules, render_mode, render_view)
        self.rng = np.random.default_rng()
        self._under_way = False

    @property
    def batch(self) -> Batch:
        if not self._under_way:
            raise ResetNeeded
        return self._batch

    @property
    def seat(self) -> Index:
        """[B] The learner's."""
        seat: Index = (self._line_ups == LEARNER).argmax(axis=1)
        return seat

    def observe(self) -> Bytes:
        return self.batch.observe(self.seat)

    def mask(self) -> Bools:
        """[B, A] A finished game allows `pass`, so that sampling from its mask is safe."""
        return self.batch.mask()

    def results(self, games: Index) -> tuple[Bytes, Array, Array]:
        """Of finished games: the learner's observations, the scores, and its share of the win."""
        ended, seat = self.batch.select(games), self.seat[games]
        scores = ended.scores
        return ended.observe(seat), scores, win_shares(scores)[np.arange(len(games)), seat]

    def reset(self, seed: int | None = None, which: Bools | None = None) -> None:
        """Deal anew, everywhere or where `which` [B] says. A seed gives that `Batch`'s games."""
        batch = self._batch if which is None else self.batch
        games = np.arange(self.size) if which is None else which.nonzero()[0]
        if seed is not None or not self._under_way:
            seed = checks.seed(seed)
            self._batch = Batch(self.rules, self.size, seed, **self._batch_options)
            if which is not None and not which.all():
                _put(self._batch, (~which).nonzero()[0], batch.select(~which))
            self.rng = np.random.default_rng(seed)
            self._opponents.reseed(self.rng)
        else:
            batch.reset(games)
        self._line_ups[games] = self._opponents.line_up(len(games), self.rng)
        self._let_opponents_move()

    def step(self, actions: ArrayLike) -> tuple[Array, Bools]:
        """Returns the rewards [B] and where a masked action was replaced. Finished games wait."""
        batch, chosen = self.batch, self._copy_of(actions)
        state, replaced = batch._state, np.zeros(self.size, np.bool_)
        chosen[batch.done] = state.lookup.actions.starts[PASS]
        if self.referee.lenient and ((chosen >= 0) & (chosen < state.legal.shape[1])).all():
            replaced = ~state.legal[state.games, chosen]
            if replaced.any():
                chosen[replaced] = self.referee.replace(state.legal[replaced], self.rng)
        batch.step(chosen)
        rewards: Array = batch.rewards[state.games, self.seat] + self._let_opponents_move()
        return rewards, replaced

    def render(self) -> list[Any]:
        """A frame for each game. A window shows only the first."""
        shown = range(1 if self.display.mode in ("human", None) else self.size)
        return [self.display.render(self._position(at), int(self.seat[at])) for at in shown]

    def svg(self) -> str | None:
        return self.display.svg(self._position(0), int(self.seat[0])) if self._under_way else None

    def _copy_of(self, actions: ArrayLike) -> Index:
        try:
            given = np.asarray(actions)
        except ValueError:  # ragged lists
            given = np.asarray(actions, object)
        if given.shape != (self.size,) or given.dtype.kind not in "iu":
            raise IllegalMove(
                f"actions: must be whole numbers of shape [{self.size}], "
                f"not {given.dtype} of shape {list(given.shape)}"
            )
        return given.astype(np.intp)

    def _let_opponents_move(self) -> Array:
        """[B] Returns what their moves paid the learner."""
        self._under_way = False  # stays so if an opponent raises an error
        batch, seat, rewards = self._batch, self.seat, np.zeros(self.size, np.float32)
        while (games := ((batch.seat != seat) & ~batch.done).nonzero()[0]).size:
            part = batch.select(games)
            who = self._line_ups[games, part.seat]
            part.step(self._opponents.act(who, part.observe(), part.mask()))
            rewards[games] += part.rewards[np.arange(len(games)), seat[games]]
            _put(batch, games, part)
        self._under_way = True
        return rewards

    def _position(self, at: int) -> Game:
        """For drawing only: it has no record of its moves."""
        game = Game(self.rules)
        _put(game._batch, np.zeros(1, np.intp), self.batch.select([at]))
        return game


def _put(batch: Batch, games: Index, part: Batch) -> None:
    batch._state.rows[games], batch._state.legal[games] = part._state.rows, part._state.legal
