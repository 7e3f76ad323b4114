"""The rules, as functions over a batch of games held in arrays. Not public."""

from small_islands_env.engine.moves import step
from small_islands_env.engine.observing import observe
from small_islands_env.engine.opening import start
from small_islands_env.engine.state import State

__all__ = ["State", "observe", "start", "step"]
