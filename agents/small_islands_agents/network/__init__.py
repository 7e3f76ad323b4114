"""Networks that play: per-move features, the model, and agent files. Needs the extra `train`."""

from small_islands_env._plumbing import extras as _extras

_extras.require("train", "A network", *_extras.FOR_NETWORKS)

from small_islands_agents.network.agent import NetworkAgent
from small_islands_agents.network.architectures import make_network
from small_islands_agents.network.exporting import export_inputs, export_network
from small_islands_agents.network.files import load_agent, load_network, save_agent
from small_islands_agents.network.inputs import Inputs
from small_islands_agents.network.model import Network, Output, Shape, grow
from small_islands_env.features import Features, extract

__all__ = [
    "Features",
    "Inputs",
    "Network",
    "NetworkAgent",
    "Output",
    "Shape",
    "export_inputs",
    "export_network",
    "extract",
    "grow",
    "load_agent",
    "load_network",
    "make_network",
    "save_agent",
]
