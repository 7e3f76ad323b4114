"""What a network reads: the position, its islands, and what each legal move would do to them."""

from small_islands_agents.network.features.columns import FEATURES_VERSION
from small_islands_agents.network.features.extract import Features, extract, extract_moves

__all__ = ["FEATURES_VERSION", "Features", "extract", "extract_moves"]
