"""Things that play Small Islands, and the arena where they meet."""

from small_islands_agents.agent import Agent, Policy
from small_islands_agents.loading import combine, load
from small_islands_agents.skills import SKILLS

__all__ = ["SKILLS", "Agent", "Policy", "combine", "load"]
