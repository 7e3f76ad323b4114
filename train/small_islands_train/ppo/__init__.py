"""Self-play PPO: one policy for every decision of every seat."""

from small_islands_train.ppo.recipe import PPORecipe as RECIPE
from small_islands_train.ppo.trainer import learn

__all__ = ["RECIPE", "learn"]
