"""What a bot's author asks about the game, answered from rules and observations alone."""

from small_islands_env.components.model import Numbers
from small_islands_env.engine.constants import (
    HAND,
    HOUSES_PER_SEAT,
    MAX_SEATS,
    MIN_ISLAND_SIZE,
    ROUNDS,
    coordinates,
)
from small_islands_env.engine.fields import MAX_CARDS
from small_islands_env.engine.scoring import leads, margins, win_shares
from small_islands_env.imagine.worlds import check
from small_islands_env.model.board import (
    Count,
    Islands,
    house_sites,
    is_last_round,
    islands,
    played_cards,
)
from small_islands_env.model.foresight import Effects, after, effects, ship_points
from small_islands_env.model.history import History, PastMoves, moment, now
from small_islands_env.model.moves import (
    Kind,
    Moves,
    Phase,
    action_kinds,
    legal_moves,
    placings,
)
from small_islands_env.model.pieces import cards, tiles
from small_islands_env.observation import in_turns

NAVIGATION = Numbers().navigation  # of the standard game; see `Rules.numbers`

__all__ = [
    "HAND",
    "HOUSES_PER_SEAT",
    "MAX_CARDS",
    "MAX_SEATS",
    "MIN_ISLAND_SIZE",
    "NAVIGATION",
    "ROUNDS",
    "Count",
    "Effects",
    "History",
    "Islands",
    "Kind",
    "Moves",
    "PastMoves",
    "Phase",
    "action_kinds",
    "after",
    "cards",
    "check",
    "coordinates",
    "effects",
    "house_sites",
    "in_turns",
    "is_last_round",
    "islands",
    "leads",
    "legal_moves",
    "margins",
    "moment",
    "now",
    "placings",
    "played_cards",
    "ship_points",
    "tiles",
    "win_shares",
]
