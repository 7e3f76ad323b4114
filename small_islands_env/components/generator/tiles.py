"""New tiles."""

from collections.abc import Mapping

from small_islands_env.components.clean import Content
from small_islands_env.components.generator.dice import Dice
from small_islands_env.components.generator.knobs import SHAPES, Knobs
from small_islands_env.components.model import MAX_PORTS_ON_TILE

_ROOM = 4  # a region's most symbols, and its most spots
_USUAL_SHAPES = {"cape": 8, "shore": 7, "bay": 4, "strait": 2, "neck": 2, "inland": 2, "sea": 1}
_USUAL_SYMBOLS = {"flower": 4, "fruit": 4, "leaf": 4, "temple": 2, "port": 4}
_ALWAYS = ("cape", "shore")  # they close islands, and leave sea for ships


def new_tiles(dice: Dice, knobs: Knobs, count: int, straits: int) -> list[list[Content]]:
    """Unless the knobs give the shapes, at most `straits` tiles have two regions."""
    shapes = dict(knobs.shapes or _varied(dice, _USUAL_SHAPES))
    if not knobs.shapes:
        shapes = {shape: w * (shape in _ALWAYS or dice.chance(0.6)) for shape, w in shapes.items()}
    tiles: list[list[Content]] = []
    for _ in range(count):
        if straits <= 0 and not knobs.shapes:
            shapes["strait"] = 0
        shape = dice.weighted(shapes)
        straits -= shape == "strait"
        tiles.append([{"corners": c, "symbols": [], "spots": 0} for c in SHAPES[shape]])

    regions = [(tile, region) for tile in tiles for region in tile]
    for _, region in dice.sample(regions * _ROOM, round(dice.between(*knobs.spots) * len(regions))):
        region["spots"] += 1
    mix = knobs.symbol_mix or _varied(dice, _USUAL_SYMBOLS)
    symbols = round(dice.between(*knobs.symbols) * len(regions))
    for tile, region in dice.sample(regions * _ROOM, symbols):
        ports = sum(part["symbols"].count("port") for part in tile)
        has_room = ports < MAX_PORTS_ON_TILE and (region["corners"],) != SHAPES["inland"]
        weights = mix if has_room else {**mix, "port": 0}
        if any(weights.values()):
            region["symbols"].append(dice.weighted(weights))
    return tiles


def _varied(dice: Dice, usual: Mapping[str, float]) -> dict[str, float]:
    spread = dice.between(0.1, 0.85)
    return {key: weight * dice.between(1 - spread, 1 + spread) for key, weight in usual.items()}
