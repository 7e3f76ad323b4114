"""The numbers that no variant changes, and the codes that the arrays use."""

import numpy as np

from small_islands_env.typing import Array, Bools

# The room in the arrays. A game's own numbers are `rules.numbers`, and are at most these.
MAX_SEATS = 4
ROUNDS = 4
HAND = 3  # slots of a hand of tiles, of the market, and of a hand of cards
HOUSES_PER_SEAT = 8

AUTOMATON = 1  # its seat
AUTOMATON_HOUSES_PER_ROUND = 2
MIN_ISLAND_SIZE = 2
MAX_ISLAND_SIZE = 72
MAX_EXPEDITION = 3

PHASES = ("setup", "choose", "turn", "place", "bonus", "house", "over")
SETUP, CHOOSE, TURN, PLACE, BONUS, HOUSE, OVER = range(7)

ENDINGS = (None, "stranded", "ships", "tiles")
NOT_ENDED, STRANDED, ALL_SHIPS, FEW_TILES = range(4)

# What is counted for an island. The first five are the symbols; the first three, the resources.
FLOWER, FRUIT, LEAF, TEMPLE, PORT, SPOTS, HOUSES, SIZE = range(8)
ANY_TOKEN = 3  # the other tokens have their resource's number
OWN_SHIP, GREY_SHIP = 1, 2

# Tiles, cards and regions are numbered from 1, so that 0 is "none" in every array.
HIDDEN_TILE = 65  # in an open hand: a tile that only its owner knows
SEA = 255  # across a cell's edge: a piece with no land on that edge

# A cell's byte has a bit for each corner that must be land, then one for each that must be sea.
# A piece's `clash` byte has the bits that it would break, so it fits where the two share none.
FITS_NOTHING = 0xFF
SHIP_CLASH = 0x0F

# A position is one number, 256 * (x + 128) + (y + 128): it sorts by x, then y. 0 is "nowhere".
ORIGIN = 128 * 256 + 128
STEPS = np.array([1, 256, -1, -256])  # across the north, east, south and west edge
AROUND = (-257, -256, -255, -1, 1, 255, 256, 257)  # to the eight positions beside one

# Chance: each part of a deal reads its own stream of the hash; the second deck, the one after.
GOLDEN = np.uint64(0x9E3779B97F4A7C15)
TILE_STREAM, EXPEDITION_STREAM, DISCOVERY_STREAM, CARD_STREAM = range(4)
STREAM_LENGTH = 1024


def some(values: Array, axis: int | tuple[int, ...] = 1) -> Bools:
    """`any` along an axis."""
    found: Bools = np.logical_or.reduce(values, axis)
    return found


def position_of(x: int, y: int) -> int:
    return ORIGIN + 256 * x + y


def coordinates(position: Array) -> tuple[Array, Array]:
    """The x and the y of positions."""
    wide = position.astype(np.int16)  # wraps by 2**16, which the mask below undoes
    return ((wide >> 8) & 0xFF) - 128, (wide & 0xFF) - 128
