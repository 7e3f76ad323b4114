"""Small Islands: the rules of the board game, as environments for reinforcement learning."""

from small_islands_env._plumbing.checks import IllegalMove, InvalidInput
from small_islands_env.components.model import DIFFICULTIES
from small_islands_env.engine.constants import PHASES
from small_islands_env.envs import SmallIslandsAEC as env
from small_islands_env.envs import SmallIslandsParallel as parallel_env
from small_islands_env.game.backends import BACKENDS, random_actions
from small_islands_env.game.batch import Batch
from small_islands_env.game.game import Game
from small_islands_env.observation import Observation, layout
from small_islands_env.rules import MODES, Rules

__all__ = [
    "BACKENDS",
    "DIFFICULTIES",
    "MODES",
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
