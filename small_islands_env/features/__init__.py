"""What the kit's network reads: the position, its islands, and what each legal move does to them.

Needs the extra `fast`.
"""

from small_islands_env._plumbing import extras as _extras

_extras.require("fast", "Computing features", "numba")

from small_islands_env.features.columns import (
    CONTEXT,
    FEATURES_VERSION,
    ISLAND,
    MORE_CONTEXT,
    MORE_ISLAND,
    MORE_MOVE,
    MOVE,
    PRIVILEGED,
    width,
)
from small_islands_env.features.extraction import (
    Features,
    built_in_beliefs,
    extract,
    extract_distinct,
    extract_moves,
    move_prior,
)
from small_islands_env.features.lookup import point_scale

__all__ = [
    "CONTEXT",
    "FEATURES_VERSION",
    "ISLAND",
    "MORE_CONTEXT",
    "MORE_ISLAND",
    "MORE_MOVE",
    "MOVE",
    "PRIVILEGED",
    "Features",
    "built_in_beliefs",
    "extract",
    "extract_distinct",
    "extract_moves",
    "move_prior",
    "point_scale",
    "width",
]
