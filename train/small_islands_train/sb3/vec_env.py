"""Stable-Baselines3's `VecEnv`, on one `Batch`."""

import math
import time
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices, VecEnvStepReturn

from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks
from small_islands_env.envs import SmallIslandsVectorEnv
from small_islands_env.typing import Array, Bools

Info = dict[str, Any]


class SmallIslandsVecEnv(VecEnv):
    """Many of `SmallIslandsEnv`, with its options. A masked action raises unless `on_illegal` says.

    Rewards are multiplied by `reward_scale`. Infos are as in a `DummyVecEnv`, and a game's last one
    has what a `Monitor` would add, from unscaled rewards.
    """

    def __init__(
        self,
        num_envs: int,
        rules: Rules | None = None,
        *,
        reward_scale: float = 1.0,
        **options: Any,
    ) -> None:
        if not isinstance(reward_scale, Real) or not 0 < reward_scale < math.inf:
            raise InvalidInput(f"reward_scale: must be above 0, not {checks.show(reward_scale)}")
        self._envs: SmallIslandsVectorEnv = SmallIslandsVectorEnv(
            num_envs, rules, autoreset_mode="SameStep", **options
        )
        envs = self._envs
        self.rules, self.view, self.render_mode = envs.rules, envs.view, envs.render_mode
        self._reward_scale: float = float(reward_scale)
        self._returns: Array = np.zeros(envs.num_envs)
        self._lengths: Array = np.zeros(envs.num_envs, int)
        self._began: float = time.monotonic()
        super().__init__(envs.num_envs, envs.single_observation_space, envs.single_action_space)
        envs.metadata = self.metadata = envs.metadata | self.metadata

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        for given in options if isinstance(options, list | tuple) else [options]:
            if given is not None and "deal" in checks.mapping(given, "options"):
                raise InvalidInput("options: only an environment of one game takes a deal")
        super().set_options(options)

    def reset(self) -> Any:
        """The first of the seeds that `seed` gave deals all the games."""
        observations, info = self._envs.reset(seed=self._seeds[0])
        self.reset_infos = _by_game(info)
        self._reset_seeds()
        self._reset_options()
        self._returns[:] = self._lengths[:] = 0
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, terminated, truncated, info = self._envs.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos, ended = _by_game(info), terminated | truncated
        for game in ended.nonzero()[0].tolist():
            self.reset_infos[game] = infos[game]
            infos[game] = self._report(game, info, bool(terminated[game]))
        for each, cut in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            each["TimeLimit.truncated"] = cut
        self._returns[ended] = self._lengths[ended] = 0
        return observations, rewards * self._reward_scale, ended, infos

    def action_masks(self) -> Bools:
        """[B, A] True for the legal actions."""
        return self._envs.action_masks()

    @property
    def illegal_actions(self) -> int:
        """How many masked actions were replaced since the environment was made."""
        return self._envs.illegal_actions

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "render":
            return list(self._envs.render(self._get_indices(indices)))
        if method_name != "action_masks":
            raise AttributeError(f"the games of a batch have no method {method_name!r}")
        masks = self.action_masks()
        return [masks[game] for game in self._get_indices(indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        raise AttributeError(f"the games of a batch have no attribute {attr_name!r} to set")

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        """Evaluation asks for a `Monitor`, whose work is done here."""
        return [wrapper_class is Monitor for _ in self._get_indices(indices)]

    def get_images(self) -> Sequence[Array | None]:
        if self.render_mode != "rgb_array":
            warnings.warn("get_images() needs render_mode='rgb_array'", stacklevel=2)
            return [None] * self.num_envs
        return self._envs.render()

    def close(self) -> None:
        self._envs.close()

    def _report(self, game: int, info: Info, terminated: bool) -> Info:
        """The last info of a game."""
        last, seconds = info["final_info"], time.monotonic() - self._began
        paid, steps = float(self._returns[game]), int(self._lengths[game])
        report = _by_game(last, slice(game, game + 1))[0] | {
            "terminal_observation": info["final_obs"][game],
            "episode": {"r": paid, "l": steps, "t": seconds},
        }
        if terminated:
            report["is_success"] = report["win"] == 1
        return report


def _by_game(info: Info, games: slice = slice(None)) -> list[Info]:
    keys = "action_mask", "scores", "seat", "illegal_action", "win"
    columns = [
        info[key][games] if info[key].ndim > 1 else info[key][games].tolist() for key in keys
    ]
    return [dict(zip(keys, values, strict=True)) for values in zip(*columns, strict=True)]
