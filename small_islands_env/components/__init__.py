"""Tiles and cards: the file format, its checks, and the built-in set."""

from small_islands_env.components.load import BUILT_IN, load_components
from small_islands_env.components.model import (
    DECKS,
    SYMBOLS,
    TOKENS,
    Card,
    Components,
    Mission,
    Region,
    Reward,
    Tile,
)

__all__ = [
    "BUILT_IN",
    "DECKS",
    "SYMBOLS",
    "TOKENS",
    "Card",
    "Components",
    "Mission",
    "Region",
    "Reward",
    "Tile",
    "load_components",
]
