"""Things that play Small Islands, and the arena where they meet."""

from small_islands_agents.arena.benchmarks import Benchmark, Transfer, benchmark, transfer
from small_islands_agents.arena.ladders import ladder
from small_islands_agents.arena.matches import match
from small_islands_agents.arena.playing import AgentFailed
from small_islands_agents.arena.results import Result, Standing
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.decisions.reading import Decisions, Positions, load_decisions
from small_islands_agents.exact.solving import best_response, nash_conv, solve
from small_islands_agents.interfaces.agent import Agent, Policy
from small_islands_agents.interfaces.belief_model import BeliefModel, belief_model
from small_islands_agents.interfaces.openspiel import from_openspiel
from small_islands_agents.interfaces.player import Player, Turn
from small_islands_agents.interfaces.policy import from_policy
from small_islands_agents.interfaces.text import from_text
from small_islands_agents.loading import BUILT_IN, Spec, combine, identify, load, name_of
from small_islands_agents.reports.intervals import Estimate
from small_islands_agents.workers import private_cluster

__all__ = [
    "BUILT_IN",
    "SKILLS",
    "Agent",
    "AgentFailed",
    "BeliefModel",
    "Benchmark",
    "Decisions",
    "Estimate",
    "Player",
    "Policy",
    "Positions",
    "Result",
    "Spec",
    "Standing",
    "Transfer",
    "Turn",
    "belief_model",
    "benchmark",
    "best_response",
    "combine",
    "from_openspiel",
    "from_policy",
    "from_text",
    "identify",
    "ladder",
    "load",
    "load_decisions",
    "match",
    "name_of",
    "nash_conv",
    "private_cluster",
    "solve",
    "transfer",
]
