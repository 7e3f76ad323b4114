"""Reading rivals' cards from their play. Needs the extra `train`."""

from small_islands_env._plumbing import extras as _extras

_extras.require("train", "A belief model", *_extras.FOR_NETWORKS)

from small_islands_agents.beliefs.belief_files import (
    load_belief_network,
    load_beliefs,
    save_belief_network,
)
from small_islands_agents.beliefs.features import BeliefFeatures, belief_features
from small_islands_agents.beliefs.model import BeliefNetwork, within_decks
from small_islands_agents.beliefs.moves import MOVE_KINDS
from small_islands_agents.beliefs.predictor import Beliefs

__all__ = [
    "MOVE_KINDS",
    "BeliefFeatures",
    "BeliefNetwork",
    "Beliefs",
    "belief_features",
    "load_belief_network",
    "load_beliefs",
    "save_belief_network",
    "within_decks",
]
