"""The whole state of a game as one row of bytes, for critics. No agent may act on it."""

import numpy as np
from gymnasium import spaces

from small_islands_env.engine.blocks import Field, fields
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.fields import Hidden, Secrets
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.engine.observing import clockwise
from small_islands_env.game.game import Game
from small_islands_env.model.layouts import layout
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

DEAL = ("pile", "card_orders", "discovery_orders", "expeditions")


def privileged_state(game: Game) -> Bytes:
    """The mover's observation, the secrets of the three seats after it, and the deal."""
    state = game._state
    rivals = clockwise(game.rules.seats)[game.seat, 1:]
    secrets = state.records["secrets"][0, rivals].view(np.uint8)
    deal = (getattr(state, name)[0].ravel() for name in DEAL)
    return np.concatenate([game.observe(), secrets, *deal])


def state_space(rules: Rules) -> spaces.Box:
    capacity = lookup_for(rules.component_set).capacity

    def high(field: Field) -> Bytes:
        return np.full(field.format(capacity)[1], field.bound(capacity), np.uint8).ravel()

    secrets = [high(field) for _, field in fields(Secrets)] * (MAX_SEATS - 1)
    deal = [high(field) for name, field in fields(Hidden) if name in DEAL]
    bounds = np.concatenate([layout(rules).observation_high, *secrets, *deal])
    return spaces.Box(0, bounds, dtype=np.uint8)
