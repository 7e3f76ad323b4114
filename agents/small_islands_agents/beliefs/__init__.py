"""Reading rivals' cards from their play. Needs the extra `train`."""

from small_islands_env._plumbing import extras as _extras

_extras.require("train", "A learned belief model", *_extras.FOR_NETWORKS)

from small_islands_agents.beliefs.model import BeliefNetwork, load_belief_network, load_beliefs  # noqa: F401

__all__ = ["load_beliefs"]
