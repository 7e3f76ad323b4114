"""A view as a user might write one."""

import numpy as np
from gymnasium import spaces

from small_islands_env import views


class Scoreboard(views.View):
    """A `Dict` of two small arrays, with the game's own action numbers."""

    name, version = "scoreboard", 1

    def __init__(self, rules):
        super().__init__(rules)
        self.columns = {"seats": ("score", "houses_built"), "market": ("first", "second", "third")}
        self.observation_space = spaces.Dict(
            seats=spaces.Box(0, 2**18, (4, 2)), market=spaces.Box(0, 64, (3,))
        )

    def encode(self, observations, masks):
        seen, allowed = self.read(observations, masks)
        seats = np.stack([seen.score, seen.houses_built], axis=2, dtype=np.float32)
        return views.Encoded({"seats": seats, "market": seen.market.astype(np.float32)}, allowed)
