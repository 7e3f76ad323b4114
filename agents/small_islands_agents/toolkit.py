"""Parts of the arena for those who write trainers, studies and commands."""

from small_islands_agents.agent import derive_seed
from small_islands_agents.arena import export
from small_islands_agents.arena.intervals import ERROR_RATE, wilson
from small_islands_agents.loopback import private_cluster
from small_islands_agents.playing import enter, naming_failures, play_out, steps
from small_islands_agents.skills import PLACEMENT, SHIP_TIMING, Router
from small_islands_agents.workers import Workers
from small_islands_env.envs import ask

__all__ = [
    "ERROR_RATE",
    "PLACEMENT",
    "SHIP_TIMING",
    "Router",
    "Workers",
    "ask",
    "derive_seed",
    "enter",
    "export",
    "naming_failures",
    "play_out",
    "private_cluster",
    "steps",
    "wilson",
]
