"""Things that play Small Islands, and the arena where they meet."""

from small_islands_agents.arena.benchmarks import benchmark, transfer
from small_islands_agents.arena.decisions import load_decisions
from small_islands_agents.arena.ladders import ladder
from small_islands_agents.arena.matches import match
from small_islands_agents.arena.playing import AgentFailed
from small_islands_agents.arena.results import Result, Standing
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.exact.solving import best_response, nash_conv, solve
from small_islands_agents.interfaces.agent import Agent
from small_islands_agents.interfaces.belief_model import belief_model
from small_islands_agents.interfaces.openspiel import from_openspiel
from small_islands_agents.interfaces.player import Player, Turn
from small_islands_agents.interfaces.policy import from_policy
from small_islands_agents.interfaces.text import from_text
from small_islands_agents.loading import combine, identify, load
from small_islands_agents.workers import private_cluster

__all__ = [
    "SKILLS",
    "Agent",
    "AgentFailed",
    "Player",
    "Result",
    "Standing",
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
    "nash_conv",
    "private_cluster",
    "solve",
    "transfer",
]
