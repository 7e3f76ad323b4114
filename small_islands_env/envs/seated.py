"""One seat in each game of a batch, with opponents in the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from small_islands_env import views
from small_islands_env._plumbing import checks
from small_islands_env.engine.scoring import win_shares
from small_islands_env.envs.display import Display
from small_islands_env.envs.opponents import LEARNER, Opponent, Opponents
from small_islands_env.envs.options import rules_from
from small_islands_env.envs.order import ResetNeeded
from small_islands_env.envs.referee import Referee
from small_islands_env.envs.viewer import ViewOption
from small_islands_env.game.batch import MAX_GAMES, Batch
from small_islands_env.game.game import Game
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Index

_VECTOR_OPTIONS = ("autoreset_mode", "max_episode_steps")


class SeatedBatch:
    """Games in which the learner is always to move, unless they are over.

    It takes the options of `SmallIslandsEnv`. The opponents' moves are batched across the games.
    """

    def __init__(
        self,
        num_envs: int,
        rules: Rules | None = None,
        *,
        view: ViewOption = "bytes",
        opponent: Opponent | Sequence[Opponent] = "random",
        seat: int | None = None,
        reward: str = "win",
        backend: str | None = None,
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **rule_keys: Any,
    ) -> None:
        self.size = size = checks.whole(num_envs, "num_envs", 1, MAX_GAMES)
        self.rules = rules = rules_from(rules, rule_keys, "opponent", "seat", *_VECTOR_OPTIONS)
        self.view = views.make(view, rules)
        if backend is None:  # the menu needs Numba anyway, and the games are the same
            backend = "numba" if self.view.name == "menu" else "numpy"
        self._batch_options: dict[str, Any] = {"reward": reward, "backend": backend}
        self._batch = Batch(rules, size, **self._batch_options)
        self._opponents = Opponents(rules, opponent, seat, size)
        self._line_ups = np.zeros((size, rules.players), np.intp)
        self.referee = Referee(on_illegal)
        self.display = Display(rules, render_mode, render_view)
        self.rng = np.random.default_rng()
        self._under_way = False

    def require_reset(self) -> None:
        if not self._under_way:
            raise ResetNeeded

    @property
    def batch(self) -> Batch:
        self.require_reset()
        return self._batch

    @property
    def seat(self) -> Index:
        """[B] The learner's."""
        seat: Index = (self._line_ups == LEARNER).argmax(axis=1)
        return seat

    def encode(self, games: Index | None = None) -> views.Encoded:
        """The learner's view of all games, or some. A finished game allows `pass`."""
        batch = self.batch if games is None else self.batch.select(games)
        seat = self.seat if games is None else self.seat[games]
        return self.view.encode(batch.observe(seat), batch.mask())

    def results(self, games: Index) -> tuple[Array, Array]:
        """Of finished games: the scores, and the learner's share of the win."""
        scores = self.batch.scores[games]
        return scores, win_shares(scores)[np.arange(len(games)), self.seat[games]]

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
        self._line_ups[games] = self._opponents.line_up(games, self.rng)
        self._let_opponents_move()

    def step(self, chosen: Index, idle: Bools) -> tuple[Array, Bools]:
        """Play the game's actions [B]; any legal one in the `idle` games, which await a reset.

        Returns the rewards [B] and where a masked action was replaced.
        """
        batch = self.batch
        state, replaced = batch._state, np.zeros(self.size, np.bool_)
        chosen[idle] = state.legal[idle].argmax(axis=1)
        if self.referee.lenient:
            replaced = ~state.legal[state.games, chosen]
            if replaced.any():
                chosen[replaced] = self.referee.replace(state.legal[replaced], self.rng)
        with self._opponents.watching(batch, chosen):
            batch.step(chosen)
        rewards: Array = batch.rewards[state.games, self.seat] + self._let_opponents_move()
        rewards[idle] = 0
        return rewards, replaced

    def render(self, at: int, fps: float) -> Any:
        return self.display.render(self._position(at), fps, int(self.seat[at]))

    def svg(self) -> str | None:
        return self.display.svg(self._position(0), int(self.seat[0])) if self._under_way else None

    def _let_opponents_move(self) -> Array:
        """[B] Returns what their moves paid the learner."""
        self._under_way = False  # stays so if an opponent raises an error
        batch, seat, rewards = self._batch, self.seat, np.zeros(self.size, np.float32)
        while (games := ((batch.seat != seat) & ~batch.done).nonzero()[0]).size:
            part = batch.select(games)
            actions = self._opponents.act(part, games)
            with self._opponents.watching(part, actions, games):
                part.step(actions)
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
