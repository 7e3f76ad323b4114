"""The option `reveal`. It changes what some seats see and no rule, so both engines share it."""

import numpy as np

from small_islands_env.engine.constants import BONUS, TURN
from small_islands_env.engine.observing import clockwise
from small_islands_env.engine.state import State
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools, Bytes


def in_turns(phase: Array) -> Bools:
    """Between the choice of cards and the scoring: while played cards are secrets."""
    during: Bools = (phase >= TURN) & (phase <= BONUS)
    return during


def sees_cards(seen: Observation) -> Bools:
    """[B] Whether the option shows the observer its rivals' played cards now."""
    return in_turns(seen.phase) & np.isin(seen.observer, seen.rules.reveal) & (seen.players > 1)


def show_cards(state: State, observations: Bytes) -> None:
    seen, players = Observation(state.rules, observations), state.rules.players
    games = sees_cards(seen).nonzero()[0]
    rivals = clockwise(state.rules.seats)[seen.observer[games], 1:players]
    seen.revealed[games, 1:players, seen.round[games]] = state.played[games[:, None], rivals]
