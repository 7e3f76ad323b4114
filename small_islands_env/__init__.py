"""Small Islands: the rules of the board game, as environments for reinforcement learning."""

from small_islands_env.batch import Batch
from small_islands_env.engine.constants import PHASES
from small_islands_env.envs import SmallIslandsAEC as env
from small_islands_env.envs import SmallIslandsParallel as parallel_env
from small_islands_env.errors import IllegalMove, InvalidInput
from small_islands_env.game import Game
from small_islands_env.layouts import layout
from small_islands_env.observation import Observation
from small_islands_env.rules import Rules
from small_islands_env.sampling import random_actions

__all__ = [
    "PHASES",
    "Batch",
    "Game",
    "IllegalMove",
    "InvalidInput",
    "Observation",
    "Rules",
    "env",
    "layout",
    "parallel_env",
    "random_actions",
]
