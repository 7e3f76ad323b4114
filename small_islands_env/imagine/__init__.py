"""From observations back to whole games, with every secret drawn afresh."""

from small_islands_env.imagine.worlds import imagine

__all__ = ["imagine"]
