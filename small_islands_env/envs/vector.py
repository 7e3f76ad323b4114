"""The native Gymnasium vector environment."""

from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from small_islands_env.envs.options import spaces_of
from small_islands_env.envs.order import CopiedWhole, ResetNeeded
from small_islands_env.envs.seated import SeatedBatch
from small_islands_env.envs.single import SmallIslandsEnv
from small_islands_env.rules import Rules
from small_islands_env.toolkit import checks
from small_islands_env.toolkit.errors import InvalidInput
from small_islands_env.typing import Array, Bools, Bytes

Info = dict[str, Any]


class SmallIslandsVectorEnv(CopiedWhole, VectorEnv[Bytes, Array, Array]):
    """Many of `SmallIslandsEnv`, with its options, on one `Batch`.

    Infos and the three autoreset modes are as in `SyncVectorEnv`. A finished game's mask allows
    only `pass`, and its action is ignored.
    """

    def __init__(
        self,
        num_envs: int = 1,
        rules: Rules | None = None,
        *,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self.autoreset_mode = _mode(autoreset_mode)
        self._games = games = SeatedBatch(num_envs, rules, **options)
        self.num_envs, self.rules, self.render_mode = games.size, games.rules, games.display.mode
        self.metadata = SmallIslandsEnv.metadata | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = spaces_of(self.rules)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Bytes, Info]:
        """Deal `Batch(rules, num_envs, seed)`, or only the games of `options["reset_mask"]`."""
        given = {} if options is None else checks.mapping(options, "options")
        if "deal" in given:
            raise InvalidInput("options: only an environment of one game takes a deal")
        which = given.get("reset_mask")
        if which is not None:
            which = np.asarray(which)
            if which.shape != (self.num_envs,) or which.dtype != np.bool_:
                raise InvalidInput(f"reset_mask: must be booleans of shape [{self.num_envs}]")
        self._games.reset(seed, which)
        super().reset(seed=None if seed is None else int(seed))
        return self._outlook(np.zeros(self.num_envs, np.bool_))

    def step(self, actions: Array) -> tuple[Bytes, Array, Bools, Bools, Info]:
        games, mode = self._games, self.autoreset_mode
        was_over = games.batch.done
        if mode is AutoresetMode.DISABLED and was_over.any():
            raise ResetNeeded(
                f"game {was_over.argmax()} has ended: call reset(options={{'reset_mask': …}})"
            )
        rewards, replaced = games.step(actions)
        ended, final = games.batch.done & ~was_over, {}
        if mode is AutoresetMode.SAME_STEP and ended.any():
            final = self._final(ended, replaced)
            games.reset(which=ended)
        elif was_over.any():
            games.reset(which=was_over)
        observations, info = self._outlook(replaced)
        return observations, rewards, ended, np.zeros_like(ended), info | final

    def action_masks(self) -> Bools:
        """[B, A] True for the legal actions."""
        return self._games.mask()

    @property
    def illegal_actions(self) -> int:
        """How many masked actions were replaced since the environment was made."""
        return self._games.referee.replaced

    def render(self) -> tuple[Any, ...]:
        return tuple(self._games.render())

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_games"):  # not if an option was refused
            self._games.display.close()

    def _outlook(self, replaced: Bools) -> tuple[Bytes, Info]:
        if self.render_mode == "human":
            self.render()
        return self._games.observe(), self._info(replaced, np.ones(self.num_envs, np.bool_))

    def _info(self, replaced: Bools, present: Bools) -> Info:
        games, over = self._games, self._games.batch.done
        mask = games.mask().view(np.int8)
        info = _valid_for(
            present, action_mask=mask, seat=games.seat, illegal_action=replaced.copy()
        )
        if over.any():
            scores, win = np.zeros((len(over), self.rules.seats), np.int32), np.zeros(len(over))
            _, scores[over], win[over] = games.results(over.nonzero()[0])
            info |= _valid_for(over, scores=scores, win=win)
        return info

    def _final(self, ended: Bools, replaced: Bools) -> Info:
        observations, games = np.full(self.num_envs, None, object), ended.nonzero()[0]
        for game, observation in zip(games, self._games.results(games)[0], strict=True):
            observations[game] = observation
        return _valid_for(ended, final_obs=observations, final_info=self._info(replaced, ended))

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
