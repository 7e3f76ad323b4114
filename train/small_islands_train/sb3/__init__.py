"""Stable-Baselines3: a native `VecEnv`, a policy that suits the game, and self-play with them."""

from small_islands_env._plumbing import extras as _extras

_extras.require("train", "The algorithm 'sb3'", "stable_baselines3", "sb3_contrib")

from small_islands_train.sb3.callbacks import FitWinValue, SnapshotPool
from small_islands_train.sb3.policy import BoolMaskBuffer, MovePolicy
from small_islands_train.sb3.vec_env import SmallIslandsVecEnv

__all__ = ["BoolMaskBuffer", "FitWinValue", "MovePolicy", "SmallIslandsVecEnv", "SnapshotPool"]
