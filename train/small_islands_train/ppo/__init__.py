"""Self-play PPO: one policy for every decision of every seat. loop.py reads top to bottom."""

from small_islands_train.ppo.advantages import estimate
from small_islands_train.ppo.loop import learn as learn  # which `algorithm = "ppo"` names
from small_islands_train.ppo.loss import Minibatch
from small_islands_train.ppo.rollout import Rollout
from small_islands_train.ppo.samples import Segment
from small_islands_train.ppo.settings import PPORecipe

__all__ = ["Minibatch", "PPORecipe", "Rollout", "Segment", "estimate"]
