"""The native Gymnasium vector environment: one seat in each game of a batch."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.envs.base import SET_BY_RESET, Environment, Info, ResetNeeded
from small_islands_env.envs.display import METADATA
from small_islands_env.envs.opponents import Opponent, Opponents
from small_islands_env.game.batch import MAX_GAMES, Batch
from small_islands_env.game.game import Game
from small_islands_env.model import win_shares
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools, Index
from small_islands_env.views.view import Encoded, whole_numbers

_NO_LIMIT = 2**63 - 1


class SmallIslandsVectorEnv(Environment, VectorEnv[Any, Array, Array]):
    """Many of `SmallIslandsEnv`, with its options. Each opponent acts on all its games at once.

    Infos and the three autoreset modes are as in `SyncVectorEnv`. A finished game's mask allows
    only `pass`, and its action is ignored. `max_episode_steps` truncates as `TimeLimit` does.
    """

    _OPTIONS = (*Environment._OPTIONS, "opponent", "seat", "autoreset_mode", "max_episode_steps")
    _batch: Batch = SET_BY_RESET  # in each of its games the learner is to move, unless it is over
    _shown: Encoded = SET_BY_RESET

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | None = None,
        *,
        opponent: Opponent | Sequence[Opponent] = "random",
        seat: int | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.num_envs = size = checks.whole(num_envs, "num_envs", 1, MAX_GAMES)
        self.autoreset_mode, self._limit = _mode(autoreset_mode), _NO_LIMIT
        if max_episode_steps not in (None, -1):  # as in `gymnasium.make`
            self._limit = checks.whole(max_episode_steps, "max_episode_steps", 1, _NO_LIMIT)
        super().__init__(rules, **options)
        self._opponents = Opponents(self.rules, opponent, seat, size)
        self._seat, self._steps = np.zeros((2, size), np.intp)
        self._ended = np.zeros(size, np.bool_)  # as the caller was told; a game may be over sooner
        self._owed = np.zeros(size, np.float32)  # rewards since the caller was last paid
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = self._own_spaces()
        self.observation_space = batch_space(self.single_observation_space, size)
        self.action_space = batch_space(self.single_action_space, size)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Deal `Batch(rules, num_envs, seed)`, or only the games of `options["reset_mask"]`."""
        given = {} if options is None else checks.mapping(options, "options")
        if "deal" in given:
            raise InvalidInput("options: only an environment of one game takes a deal")
        which = given.get("reset_mask")
        which = np.ones(self.num_envs, np.bool_) if which is None else np.asarray(which)
        if which.shape != (self.num_envs,) or which.dtype != np.bool_:
            raise InvalidInput(f"reset_mask: must be booleans of shape [{self.num_envs}]")
        if not which.all() and not hasattr(self, "_batch"):
            raise ResetNeeded
        self._deal(self._seeding.follow(self, seed), which)
        return self._outlook(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Any, Array, Bools, Bools, Info]:
        mode, idle = self.autoreset_mode, self._ended
        chosen = self._shown.decode(whole_numbers(actions, self.num_envs) * ~idle)
        if mode is AutoresetMode.DISABLED and idle.any():
            raise ResetNeeded(
                f"game {idle.argmax()} has ended: call reset(options={{'reset_mask': …}})"
            )
        replaced = self._play(chosen, idle)
        rewards, self._owed = np.where(idle, 0, self._owed), np.zeros_like(self._owed)
        self._steps += 1
        terminated, truncated = self._batch.done & ~idle, (self._steps >= self._limit) & ~idle
        self._ended = terminated | truncated
        due, final = self._ended if mode is AutoresetMode.SAME_STEP else idle, {}
        if due.any():
            if mode is AutoresetMode.SAME_STEP:
                final = self._final(due, replaced)
            self._deal(self._seeding.follow(self, None, auto=True), due)
        observations, info = self._outlook(replaced & ~due)
        return observations, rewards, terminated, truncated, info | final

    def action_masks(self) -> Bools:
        """[B, A] True for the legal actions."""
        if not hasattr(self, "_batch"):
            raise ResetNeeded
        return self._shown.masks.copy()

    def render(self, games: Iterable[int] | None = None) -> tuple[Any, ...]:
        """A frame for each game, or for those named. A window shows only the first of them."""
        named = list(range(self.num_envs) if games is None else games)
        fps = self.metadata["render_fps"]
        drawn = named[:1] if self.render_mode in ("human", None) else named
        frames = [self._display.render(self._game(at), fps, int(self._seat[at])) for at in drawn]
        return (*frames, *[None] * (len(named) - len(drawn)))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_display"):  # not if an option was refused
            self._display.close()

    def _deal(self, seed: int | None, which: Bools) -> None:
        """Deal anew where `which` [B] says. A seed gives that `Batch`'s games."""
        games = which.nonzero()[0]
        if seed is None and hasattr(self, "_batch"):
            self._batch.reset(games)
        else:
            seed = checks.seed(seed)
            batch = Batch(self.rules, self.num_envs, seed, **self._game_options)
            if not which.all():
                batch.put(~which, self._batch.select(~which))
            self._batch, self._rng = batch, np.random.default_rng(seed)
            self._opponents.reseed(self._rng)
        self._seat[games], self._steps[games] = self._opponents.sit_down(games, self._rng), 0
        self._ended, self._owed[games] = self._ended & ~which, 0
        self._advance(np.zeros_like(self._seat), np.zeros_like(which))

    def _play(self, chosen: Index, idle: Bools) -> Bools:
        """Play the game's actions [B], except in `idle` games. Returns where one was replaced."""
        masks, replaced = self._step.masks, np.zeros_like(idle)
        if self._lenient and (replaced := ~masks[np.arange(len(idle)), chosen] & ~idle).any():
            chosen[replaced] = self._stand_ins(masks[replaced], self._rng)
        self._advance(chosen, ~idle)
        return replaced

    def _advance(self, actions: Index, where: Bools) -> None:
        """Play actions [B] in some games [B], then the opponents' until the learner is to move."""
        batch, opponents, games = self._batch, self._opponents, np.arange(self.num_envs)
        while True:
            with opponents.watching(batch, actions, where):
                self._step = step = batch.advance(actions, where=where, reset=False)
                vars(self).pop("_batch", None)  # if an opponent raises an error, a reset is needed
            self._owed += step.rewards[games, self._seat]
            where = (step.seat != self._seat) & ~batch.done
            if not where.any():
                self._batch = batch
                return
            actions = opponents.act(batch, step.masks, step.observations)

    def _outlook(self, replaced: Bools) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, over = self._step.observations.copy(), self._batch.done
        if over.any():
            observations[over] = self._batch.select(over).observe(self._seat[over])
        self._shown = self.view.encode(observations, self._step.masks)
        everywhere = np.ones(self.num_envs, np.bool_)
        return self._shown.observations, self._info(everywhere, self.action_masks(), replaced)

    def _info(self, present: Bools, masks: Bools, replaced: Bools) -> Info:
        scores = self._step.scores.copy()
        win = np.zeros(self.num_envs)
        if (over := self._batch.done.nonzero()[0]).size:
            win[over] = win_shares(scores[over])[np.arange(len(over)), self._seat[over]]
        info = {"action_mask": masks.view(np.int8), "seat": self._seat.copy()}
        return _valid_for(present, **info, illegal_action=replaced, scores=scores, win=win)

    def _final(self, ended: Bools, replaced: Bools) -> Info:
        part, observations = self._batch.select(ended), np.full(self.num_envs, None, object)
        last = self.view.encode(part.observe(self._seat[ended]), part.mask())
        for at, game in enumerate(ended.nonzero()[0]):
            observations[game] = last.row(at)
        masks = np.zeros(self._shown.masks.shape, np.bool_)
        masks[ended] = last.masks
        info = self._info(ended, masks, replaced & ended)
        return _valid_for(ended, final_obs=observations, final_info=info)

    def _game(self, at: int) -> Game:
        """For drawing only: it has no record of its moves."""
        game = Game(self.rules)
        game._batch.put([0], self._batch.select([at]))
        return game

    def _repr_svg_(self) -> str | None:
        game = self._game(0) if hasattr(self, "_batch") else None
        return self._display.svg(game, int(self._seat[0]))


def _valid_for(games: Bools, **values: Any) -> Info:
    """In a vector info, `_key` says which games have `key`."""
    return values | {f"_{key}": games.copy() for key in values}


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    if isinstance(given, AutoresetMode):
        return given
    names = [mode.value for mode in AutoresetMode]
    spelled = given.replace("_", "").replace("-", "") if isinstance(given, str) else given
    return AutoresetMode(checks.word(spelled, "autoreset_mode", names))
