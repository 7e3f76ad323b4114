"""The native Gymnasium vector environment."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.envs.order import CopiedWhole, ResetNeeded
from small_islands_env.envs.seated import SeatedBatch
from small_islands_env.envs.seeding import Seeding
from small_islands_env.envs.single import SmallIslandsEnv
from small_islands_env.envs.viewer import own_spaces
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Bools
from small_islands_env.views.view import whole_numbers

Info = dict[str, Any]
_NO_LIMIT = 2**63 - 1


class SmallIslandsVectorEnv(CopiedWhole, VectorEnv[Any, Array, Array]):
    """Many of `SmallIslandsEnv`, with its options, on one `Batch`.

    Infos and the three autoreset modes are as in `SyncVectorEnv`. A finished game's mask allows
    only `pass`, and its action is ignored. `max_episode_steps` truncates as `TimeLimit` does.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **options: Any,
    ) -> None:
        self.autoreset_mode = _mode(autoreset_mode)
        self._limit = _NO_LIMIT
        if max_episode_steps not in (None, -1):  # as in `gymnasium.make`
            self._limit = checks.whole(max_episode_steps, "max_episode_steps", 1, _NO_LIMIT)
        self._games = games = SeatedBatch(num_envs, rules, **options)
        self.num_envs, self.rules, self.render_mode = games.size, games.rules, games.display.mode
        self.metadata = SmallIslandsEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        self.view, self._seeding, self._steps = games.view, Seeding(), np.zeros(games.size, int)
        self.single_observation_space, self.single_action_space = own_spaces(self.view)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Deal `Batch(rules, num_envs, seed)`, or only the games of `options["reset_mask"]`."""
        given = {} if options is None else checks.mapping(options, "options")
        if "deal" in given:
            raise InvalidInput("options: only an environment of one game takes a deal")
        which = given.get("reset_mask")
        if which is not None:
            which = np.asarray(which)
            if which.shape != (self.num_envs,) or which.dtype != np.bool_:
                raise InvalidInput(f"reset_mask: must be booleans of shape [{self.num_envs}]")
            self._games.require_reset()  # for the other games
        self._deal(self._seeding.follow(self, seed), which)
        return self._outlook(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Any, Array, Bools, Bools, Info]:
        games, mode = self._games, self.autoreset_mode
        idle = games.batch.done | (self._steps >= self._limit)
        if mode is AutoresetMode.DISABLED and idle.any():
            raise ResetNeeded(
                f"game {idle.argmax()} has ended: call reset(options={{'reset_mask': …}})"
            )
        chosen = self._shown.decode(whole_numbers(actions, self.num_envs) * ~idle)
        rewards, replaced = games.step(chosen, idle)
        self._steps += 1
        terminated, truncated = games.batch.done & ~idle, (self._steps >= self._limit) & ~idle
        due, final = terminated | truncated if mode is AutoresetMode.SAME_STEP else idle, {}
        if due.any():
            if mode is AutoresetMode.SAME_STEP:
                final = self._final(due, replaced)
            self._deal(self._seeding.follow(self, None, auto=True), due)
        observations, info = self._outlook(replaced & ~due)
        return observations, rewards, terminated, truncated, info | final

    def action_masks(self) -> Bools:
        """[B, A] True for the legal actions."""
        self._games.require_reset()
        return self._shown.masks.copy()

    @property
    def illegal_actions(self) -> int:
        """How many masked actions were replaced since the environment was made."""
        return self._games.referee.replaced

    def render(self, games: Iterable[int] | None = None) -> tuple[Any, ...]:
        """A frame for each game, or for those named. A window shows only the first of them."""
        named = list(range(self.num_envs) if games is None else games)
        drawn = named[:1] if self.render_mode in ("human", None) else named
        frames = [self._games.render(at, self.metadata["render_fps"]) for at in drawn]
        return (*frames, *[None] * (len(named) - len(drawn)))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_games"):  # not if an option was refused
            self._games.display.close()

    def _deal(self, seed: int | None, which: Bools | None) -> None:
        self._games.reset(seed, which)
        self._steps[slice(None) if which is None else which] = 0

    def _outlook(self, replaced: Bools) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        self._shown = self._games.encode()
        everywhere = np.ones(self.num_envs, np.bool_)
        return self._shown.observations, self._info(everywhere, self.action_masks(), replaced)

    def _info(self, present: Bools, masks: Bools, replaced: Bools) -> Info:
        games, over = self._games, self._games.batch.done
        info = _valid_for(
            present, action_mask=masks.view(np.int8), seat=games.seat, illegal_action=replaced
        )
        if over.any():
            scores, win = np.zeros((len(over), self.rules.seats), np.int32), np.zeros(len(over))
            scores[over], win[over] = games.results(over.nonzero()[0])
            info |= _valid_for(over, scores=scores, win=win)
        return info

    def _final(self, ended: Bools, replaced: Bools) -> Info:
        games = ended.nonzero()[0]
        last, observations = self._games.encode(games), np.full(self.num_envs, None, object)
        for at, game in enumerate(games):
            observations[game] = last.row(at)
        masks = np.zeros(self._shown.masks.shape, np.bool_)
        masks[games] = last.masks
        info = self._info(ended, masks, replaced & ended)
        return _valid_for(ended, final_obs=observations, final_info=info)

    def _repr_svg_(self) -> str | None:
        return self._games.svg()


def _valid_for(games: Bools, **values: Any) -> Info:
    """In a vector info, `_key` says which games have `key`."""
    return values | {f"_{key}": games.copy() for key in values}


def _mode(given: AutoresetMode | str) -> AutoresetMode:
    if isinstance(given, AutoresetMode):
        return given
    names = [mode.value for mode in AutoresetMode]
    spelled = given.replace("_", "").replace("-", "") if isinstance(given, str) else given
    return AutoresetMode(checks.word(spelled, "autoreset_mode", names))
