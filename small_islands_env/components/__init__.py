"""Tiles and cards: the file format, its checks, the built-in set, and random sets."""

from small_islands_env.components.generator import (
    FAMILIES,
    GENERATOR_VERSION,
    generate_components,
)
from small_islands_env.components.knobs import KNOBS
from small_islands_env.components.load import BUILT_IN, load_components, save_components
from small_islands_env.components.model import (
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
    "FAMILIES",
    "GENERATOR_VERSION",
    "KNOBS",
    "SYMBOLS",
    "TOKENS",
    "Card",
    "Components",
    "Mission",
    "Region",
    "Reward",
    "Tile",
    "generate_components",
    "load_components",
    "save_components",
]
