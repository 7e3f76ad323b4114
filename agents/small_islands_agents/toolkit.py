"""Parts of the arena for those who write trainers, studies and commands."""

from small_islands_agents.agent import checked, derive_seed
from small_islands_agents.arena import export
from small_islands_agents.arena.checkpoints import Checkpoint, Tape
from small_islands_agents.arena.intervals import ERROR_RATE, LEAST_SAMPLES, mean_estimate, wilson
from small_islands_agents.factories import find
from small_islands_agents.loading import CHAMPIONS, files_of
from small_islands_agents.loopback import private_cluster
from small_islands_agents.playing import enter, naming_failures, play_out, steps
from small_islands_agents.random_agents import Wrapper
from small_islands_agents.seat import Seat
from small_islands_agents.skills import PLACEMENT, SHIP_TIMING, Router
from small_islands_agents.workers import Workers
from small_islands_env.envs import ask

__all__ = [
    "CHAMPIONS",
    "ERROR_RATE",
    "LEAST_SAMPLES",
    "PLACEMENT",
    "SHIP_TIMING",
    "Checkpoint",
    "Router",
    "Seat",
    "Tape",
    "Workers",
    "Wrapper",
    "ask",
    "checked",
    "derive_seed",
    "enter",
    "export",
    "files_of",
    "find",
    "mean_estimate",
    "naming_failures",
    "play_out",
    "private_cluster",
    "steps",
    "wilson",
]
