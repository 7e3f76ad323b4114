"""Every array of a game, in blocks by who may know it.

An observation is made of whole blocks, so a secret cannot leak unless it is declared in the wrong
one. A change to any block but `Hidden` needs a new `LAYOUT_VERSION`.
"""

import numpy as np

from small_islands_env.engine.blocks import Field
from small_islands_env.engine.constants import HAND, HIDDEN_TILE, HOUSES_PER_SEAT, MAX_SEATS, ROUNDS

LAYOUT_VERSION = 1

MAX_CARDS = 96
POSITION = 0xFFFF
POINTS = 2**18 - 1
CLOCK = 66  # the setup, a turn for each tile and ship, and one to be stranded in


class Public:
    """Known to all."""

    BLOCK = "public"

    players = Field((), 4, "1 to 4")
    advanced = Field((), 1, "1 in advanced mode")
    house_spots = Field((), 1, "1 if spots limit houses")
    phase = Field((), 6, "a position in `PHASES`")
    ending = Field((), 3, "0, or stranded, ships, tiles")
    round = Field((), 3, "from 0")
    deck = Field((), 1, "1 while a seat chooses among its rewards")
    clock = Field((), CLOCK, "1 in the setup, and one more with every turn")
    round_began = Field((ROUNDS,), CLOCK, "the clock before each round's first turn")
    navigation = Field((), 6, "ships may land at 0")
    pile_size = Field((), 60, "tiles in the pile")
    market = Field((HAND,), "tiles", "tiles, the oldest first")
    grey_ships = Field((), 3, "grey ships left")
    ships = Field((ROUNDS,), POSITION, "the position of each round's ship")
    last_laid = Field((), POSITION, "the position of the newest tile or ship")
    automaton_waited = Field((), 60, "its turns this round that began with navigation at 0")
    least_expedition = Field((), 3, "the least that this round's expedition can still be")
    discoveries_won = Field((), "discoveries", "discovery tokens won so far")
    discovery_looks = Field(("discoveries",), "discoveries", "tokens looked at for each one won")
    cells_used = Field((), "cells", "slots of the cell table used so far")
    regions_laid = Field((), "regions", "the number of the newest region")
    cells = Field(("cells",), 255, "bits: corners that must be land (0 to 3) or sea (4 to 7)")
    cell_position = Field(("cells",), POSITION, "0 for an unused slot")
    cell_edges = Field(("cells", 4), 255, "north, east, south, west: a region, 255 sea, 0 empty")
    islands = Field(
        (8, "regions"), "count", "flower, fruit, leaf, temple, port, spots, houses, size"
    )
    island_of = Field(("regions",), "regions", "the oldest region of each region's island")
    region_tile = Field(("regions",), "tiles", "the tile of each region")
    port_room = Field(("regions",), 2, "ports that the region's tile may still get")
    tile_position = Field(("tiles",), POSITION, "0 unless on the board")
    tile_rotation = Field(("tiles",), 3, "quarter turns clockwise")
    tile_ports = Field(("tiles",), 2, "printed and from tokens")
    offered_at = Field(("tiles",), CLOCK, "the clock when the tile joined the market")


class Seat:
    """Known to all, once for each of four seats."""

    BLOCK = "seats"

    score = Field((), POINTS, "without discovery tokens until the end", np.int32)
    open_hand = Field((HAND,), HIDDEN_TILE, "tiles in hand; 65 for one drawn at setup")
    tokens = Field((4,), 1, "flower, fruit, leaf, any: 1 while held", np.bool_)
    own_ship = Field((), POSITION, "its position, once landed")
    houses_built = Field((), HOUSES_PER_SEAT, "in the whole game")
    houses_allowed = Field((), 4, "houses that it may still build this round")
    revealed = Field((ROUNDS, 2), MAX_CARDS, "its played cards by round and deck, once revealed")
    landed = Field((ROUNDS,), 2, "by round: 1 if it landed its own ship, 2 a grey one")
    house_region = Field((HOUSES_PER_SEAT,), "regions", "each house's island when it was built")
    house_round = Field((HOUSES_PER_SEAT,), 3, "each house's round")
    house_points = Field((HOUSES_PER_SEAT,), 2**15 - 1, "each house's points")
    ship_points = Field((), 16, "at the end: the ports around its ship")
    discovery_points = Field((), 160, "at the end: the sum of its discovery tokens")
    discovered = Field(("discoveries",), 1, "1 if it won the game's k-th token", np.bool_)
    token_used_at = Field((4,), CLOCK, "the clock when it used each token")
    token_region = Field((4,), "regions", "the island covered, or the region given a port")
    token_symbols = Field((4, 2), 4, "the symbols covered and shown; 4 and 4 for a port")
    taken_at = Field(("tiles",), CLOCK, "the clock when it took the tile from the market")
    played_at = Field(("tiles",), CLOCK, "the clock when it placed or discarded the tile")


class Secrets:
    """Known to one seat."""

    BLOCK = "secrets"

    hand = Field((HAND,), "tiles", "tiles, the oldest first")
    cards = Field(
        (2, HAND), MAX_CARDS, "this round's cards by deck; one kept from before comes first"
    )
    played = Field((2,), MAX_CARDS, "the card it plays this round, by deck")
    kept = Field((2,), MAX_CARDS, "the card it keeps for the next round, by deck")
    last_cards = Field((2, HAND), MAX_CARDS, "the last round's cards, by deck")
    discovery_values = Field(("discoveries",), 20, "the game's k-th token, if this seat won it")


class Viewpoint:
    """The head of an observation. Its seats count clockwise from the observer, who is 0."""

    BLOCK = "viewpoint"

    observer = Field((), 3, "the observer's true seat number")
    seat = Field((), 3, "the seat to move")
    starter = Field((), 3, "the seat that started this round")
    lander = Field((), 3, "the seat that landed last, or was stranded")


class Hidden:
    """In no observation: true seat numbers, the deal, and what the engine keeps for itself."""

    BLOCK = "hidden"

    rewards = Field((MAX_SEATS,), POINTS, "of the last step", np.float32)
    index = Field((), 2**64 - 1, "with the seed and `resets`, this fixes the deal")
    resets = Field((), 2**64 - 1, "how often the game was dealt anew")
    pile = Field(("tiles",), "tiles", "the deal's tiles, bottom first")
    card_orders = Field((ROUNDS, 2, 32), MAX_CARDS, "the deal's cards, by round and deck")
    discovery_orders = Field(("discoveries", "discoveries"), "discoveries", "the deal's tokens")
    discovery_gone = Field(("discoveries",), 1, "tokens already won", np.bool_)
    expeditions = Field((ROUNDS,), 3, "the deal's numbers for the automaton")
    # Last, so that they share a cache line with the public block's first numbers.
    seat = Field((), 3, "the seat to move", np.intp)
    starter = Field((), 3, "the seat that started this round", np.intp)
    lander = Field((), 3, "the seat that landed last, or was stranded", np.intp)
