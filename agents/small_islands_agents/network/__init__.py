"""Networks that play: per-move features, the model, and agent files. Needs the extra `train`."""

from small_islands_env import extras as _extras

_extras.require("train", "A network", *_extras.FOR_NETWORKS)

from small_islands_agents.network.agent import NetworkAgent
from small_islands_agents.network.agent_files import load_agent, load_network, save_agent
from small_islands_agents.network.features import Features, extract
from small_islands_agents.network.model import Network, Shape

__all__ = [
    "Features",
    "Network",
    "NetworkAgent",
    "Shape",
    "extract",
    "load_agent",
    "load_network",
    "save_agent",
]
