"""The names of all features. A new `FEATURES_VERSION` only appends: no column ever changes.

Points are in units of a typical house. For an island and a card, `lack` counts what is missing for
a house, `pay` is what the house would score, `ready` is the pay if nothing is missing, and `worth`
is the pay, less for each lack or if it is small. `played` and `kept` are the observer's cards;
`rival` averages over the cards that rivals probably play, and `deck` over all cards. `lead` is
the observer's total less the best rival's, and a rival's `gap` is the same for that rival alone.
Counts have the standard game's scale in every variant, so that a network carries over.
"""

from typing import Any

import numpy as np

FEATURES_VERSION = 3


def _columns(names: str, **arrays: Any) -> np.dtype[np.void]:
    scalars = [(name, np.float32) for name in names.split()]
    shaped = [
        (name, *(v if isinstance(v, tuple) else (np.float32, v))) for name, v in arrays.items()
    ]
    return np.dtype([*scalars, *shaped])


def width(columns: np.dtype[np.void]) -> int:
    return columns.itemsize // 4


ISLAND = _columns(
    """
    commonest middle scarcest temples ports size single room full crowded openness closed
    my_house rival_houses my_interest rival_interest
    played_ready played_pay played_worth played_lacks_one played_lacks_two played_slack
    played_with_tile played_with_token
    kept_ready kept_pay kept_worth kept_lack
    rival_chance rival_ready rival_worth deck_ready deck_worth
    navigation round last_round houses_left houses_allowed scoring one
    """
)

MOVE = _columns(
    """
    played_gain ready_gain kept_gain rival_gain rival_ready_gain
    openness my_ports rival_ports harbour harbour_room blocks_mine blocks_rival
    for_played for_kept tile_ports tile_spots tile_land any_token
    played_difficulty kept_difficulty played_scale kept_scale kept_shares
    """,
    kind=10,
)

# The best islands for one card.
OUTLOOK = _columns("ready_total", ready=3, worth=3)

RIVAL = _columns(
    "present gap houses_left houses_allowed tokens has_ship ports ready certainty builds_later"
)

CONTEXT = _columns(
    """
    advanced choosing_reward house_spots navigation may_land lands_first next_may_land
    pile ends_now ends_soon turns grey_ships has_ship ports harbour houses_left houses_allowed
    tokens any_token lead ahead best_in_hand automaton_waited least_expedition
    played_difficulty kept_difficulty played_scale kept_scale
    """,
    phase=6,
    round=4,
    players=4,
    outlooks=(OUTLOOK, 2),  # played, kept
    rivals=(RIVAL, 3),
)

# For critics alone: each rival's outlooks under the cards that it really played and kept.
PRIVILEGED = _columns("", outlooks=(OUTLOOK, (3, 2)))

# Version 2 appends the rest. `with` is the pay once a tile from there joins the island. `read` is
# like `rival`, under sharper beliefs and revealed rewards. `landing` is what the observer's best
# houses would pay, and `lead` its lead, if the round were scored now. A tile's
# `promise` is the most worth that it could add to an island.
MORE_ISLAND = _columns(
    """
    played_with_unseen played_with_market played_spoilable played_scale
    kept_with_unseen kept_with_tile kept_scale
    read_chance read_ready read_worth leader_ready
    rounds_left houses_per_round lands_first rival_tokens rivals
    """
)

MORE_MOVE = _columns(
    """
    read_gain read_ready_gain landing_gain landing_worth_gain lead_after final_lead_after
    port_points harbour_points
    """,
    tile_promise=2,  # played, kept
    others_promise=2,  # of the best tile that stays in the hand, or in the market
)

MORE_CONTEXT = _columns(
    """
    point log_point spare_tiles no_spare_tile houses_per_round landing landing_worth lead close_lead
    unseen_ports unseen_spots deck_difficulty
    """,
    rounds_left=4,
    promise=(_columns("in_hand all_in_hand in_market unseen liking"), 2),  # played, kept
    rivals=(_columns("landing gap behind certainty"), 3),
)
