"""Small Islands as an OpenSpiel game. Needs the extra `openspiel`.

Importing this package registers it: `pyspiel.load_game("small_islands", {"players": 2})`.
"""

from small_islands_env._plumbing import extras as _extras

_extras.require("openspiel", "The OpenSpiel game", "pyspiel")

from small_islands_env.openspiel.bridges import InformationSet, load_game, to_game, to_policy

__all__ = ["InformationSet", "load_game", "to_game", "to_policy"]
