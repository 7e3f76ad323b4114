"""Agents that think ahead in imagined games."""

from small_islands_agents.search.ismcts import Ismcts
from small_islands_agents.search.rollouts import Search

__all__ = ["Ismcts", "Search"]
