"""Checking input, reading and writing files, and naming a missing extra, as the kit does."""

from small_islands_env._plumbing import checks, extras, files

__all__ = ["checks", "extras", "files"]
