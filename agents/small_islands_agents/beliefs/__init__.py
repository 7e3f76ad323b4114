"""Reading rivals' cards from their play. Needs the extra `train`."""

from small_islands_env import extras as _extras

_extras.require("train", "A belief model", *_extras.FOR_NETWORKS)

from small_islands_agents.beliefs.belief_files import load_beliefs
from small_islands_agents.beliefs.predictor import Beliefs

__all__ = ["Beliefs", "load_beliefs"]
