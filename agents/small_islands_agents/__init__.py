"""Things that play Small Islands, and the arena where they meet."""

from small_islands_agents.agent import Agent, Policy
from small_islands_agents.arena.benchmark import Benchmark, benchmark
from small_islands_agents.arena.intervals import Estimate
from small_islands_agents.arena.matches import AgentFailed, match
from small_islands_agents.arena.results import Result, Standing
from small_islands_agents.decisions.reading import Decisions, Positions, load_decisions
from small_islands_agents.loading import BUILT_IN, Spec, combine, load, name_of
from small_islands_agents.skills import SKILLS

__all__ = [
    "BUILT_IN",
    "SKILLS",
    "Agent",
    "AgentFailed",
    "Benchmark",
    "Decisions",
    "Estimate",
    "Policy",
    "Positions",
    "Result",
    "Spec",
    "Standing",
    "benchmark",
    "combine",
    "load",
    "load_decisions",
    "match",
    "name_of",
]
