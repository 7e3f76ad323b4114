"""The Gymnasium spaces of observations and actions."""

from typing import Any

import numpy as np
from gymnasium import spaces

from small_islands_env.model.layouts import layout
from small_islands_env.rules import Rules


def observation_space(rules: Rules) -> spaces.Space[Any]:
    return spaces.Box(0, layout(rules).observation_high, dtype=np.uint8)


def action_space(rules: Rules) -> spaces.Space[Any]:
    return spaces.Discrete(layout(rules).action_size)


def masked_observation_space(rules: Rules) -> spaces.Space[Any]:
    mask = spaces.Box(0, 1, (layout(rules).action_size,), np.int8)
    return spaces.Dict({"observation": observation_space(rules), "action_mask": mask})
