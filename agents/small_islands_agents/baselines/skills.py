"""Which skill a decision belongs to.

A turn on which a ship may land belongs to ship timing. Any `take` action is its way to say
"explore"; placement then picks the tile, under a mask narrowed to the `take` actions.
"""

import numpy as np

from small_islands_env import PHASES, Observation, Rules, layout
from small_islands_env.typing import Bools, Bytes, Index

SKILLS = ("cards", "placement", "resources", "ship-timing", "houses")
CARDS, PLACEMENT, RESOURCES, SHIP_TIMING, HOUSES = range(len(SKILLS))

_IN_PHASE = {"choose": CARDS, "bonus": RESOURCES, "house": HOUSES}
_BY_PHASE = np.array([_IN_PHASE.get(phase, PLACEMENT) for phase in PHASES])


class Router:
    """Sends each position to a skill."""

    def __init__(self, rules: Rules) -> None:
        self._rules, self._spans = rules, layout(rules).actions
        self.take = self._spans["take"]

    def deciding(self, observations: Bytes, masks: Bools) -> Index:
        """[B] The skill that is asked first, as a position in `SKILLS`."""
        may_land = masks[:, self._spans["ship"]].any(axis=1)
        may_land |= masks[:, self._spans["grey"]].any(axis=1)
        phases = Observation(self._rules, observations).phase
        return np.where(may_land, SHIP_TIMING, _BY_PHASE[phases])

    def explores(self, skills: Index, actions: Index) -> Bools:
        """[B] Where ship timing chose to explore, so that placement has yet to pick the tile."""
        takes = (actions >= self.take.start) & (actions < self.take.stop)
        explores: Bools = (skills == SHIP_TIMING) & takes
        return explores

    def narrow(self, masks: Bools) -> Bools:
        """[B, A] New masks that allow only the legal `take` actions."""
        narrowed = np.zeros_like(masks)
        narrowed[:, self.take] = masks[:, self.take]
        return narrowed
