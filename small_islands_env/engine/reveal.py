"""The options `reveal` and `face_up`. They change what seats see, and no rule."""

import numpy as np

from small_islands_env.engine.constants import BONUS, MAX_SEATS, TURN
from small_islands_env.engine.observing import clockwise
from small_islands_env.engine.state import State
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools, Bytes


def in_turns(phase: Array) -> Bools:
    """Between the choice of cards and the scoring: while played cards are secrets."""
    during: Bools = (phase >= TURN) & (phase <= BONUS)
    return during


def shown_early(seen: Observation, privileged: bool = False) -> Bools:
    """[B, 4] The seats, from the observer on, whose played cards an option shows it now."""
    rules, seats = seen.rules, clockwise(seen.rules.seats)
    shown = np.isin(seats, rules.face_up)  # [observer, 4]
    shown[slice(None) if privileged else list(rules.reveal)] |= (np.arange(MAX_SEATS) > 0) & (
        np.arange(MAX_SEATS) < rules.players
    )
    now: Bools = shown[seen.observer] & in_turns(seen.phase)[:, None]
    return now


def show_cards(state: State, observations: Bytes, privileged: bool = False) -> None:
    seen = Observation(state.rules, observations)
    games, places = shown_early(seen, privileged).nonzero()
    seats = clockwise(state.rules.seats)[seen.observer[games], places]
    seen.revealed[games, places, seen.round[games]] = state.played[games, seats]
