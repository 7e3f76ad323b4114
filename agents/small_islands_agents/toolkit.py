"""Parts of the arena for those who write trainers, studies and commands."""

from small_islands_agents.agent import IllegalAction, ask, derive_seed
from small_islands_agents.arena import export
from small_islands_agents.arena.heatmap import colour, heat_map
from small_islands_agents.arena.intervals import ERROR_RATE, wilson
from small_islands_agents.arena.matches import MAX_SEED
from small_islands_agents.factories import describe
from small_islands_agents.skills import PLACEMENT, SHIP_TIMING, Router
from small_islands_agents.workers import Workers, private_cluster

__all__ = [
    "ERROR_RATE",
    "MAX_SEED",
    "PLACEMENT",
    "SHIP_TIMING",
    "IllegalAction",
    "Router",
    "Workers",
    "ask",
    "colour",
    "derive_seed",
    "describe",
    "export",
    "heat_map",
    "private_cluster",
    "wilson",
]
