"""The yardstick: a scripted player that looks one move ahead, at its own objective alone."""

from small_islands_agents.greedy.agent import Greedy

__all__ = ["Greedy"]
