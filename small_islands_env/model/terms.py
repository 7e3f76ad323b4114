"""Names for the numbers in arrays."""

from enum import IntEnum


class Phase(IntEnum):
    """What the seat to move decides; the same order as `PHASES`."""

    SETUP, CHOOSE, TURN, PLACE, BONUS, HOUSE, OVER = range(7)


class Kind(IntEnum):
    """A move's first word in notation."""

    CHOOSE, TAKE, PLACE, DISCARD, SHIP, GREY, COVER, PORT, HOUSE, PASS = range(10)


class Count(IntEnum):
    """The first axis of an island's counts [8, …]. `SIZE` is the number of its tiles."""

    FLOWER, FRUIT, LEAF, TEMPLE, PORT, SPOTS, HOUSES, SIZE = range(8)
