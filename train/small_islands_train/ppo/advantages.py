"""Generalized advantage estimation (GAE), for each seat separately."""

from dataclasses import dataclass

import numpy as np

from small_islands_agents.network.model import MARGIN
from small_islands_env.features import point_scale
from small_islands_env.typing import Array
from small_islands_train.ppo.samples import Segment
from small_islands_train.ppo.settings import PPORecipe

USUAL_ERROR = 0.2  # of a trained network's predicted margin on the built-in set, in tens of points


@dataclass
class Estimates:
    """For a segment's N decisions. Those that are not complete have an advantage of 0."""

    advantages: Array  # [N]
    targets: Array  # [N, 2] for the values: the final reward, and the margin still to come
    units: Array  # [2] in which the values' errors count


def estimate(segment: Segment, recipe: PPORecipe) -> Estimates:
    errors = gae(segment, recipe.value_lambda)
    targets = segment.decisions.values + errors
    targets[:, MARGIN] -= segment.decisions.margins
    units = np.ones(2, np.float32)
    if recipe.generated:  # or the few sets whose scores swing wildly would drown the rest
        spread = np.sqrt(np.sum(errors[:, MARGIN] ** 2) / max(segment.complete.sum(), 1))
        units[MARGIN] = max(point_scale(segment.rules), spread / USUAL_ERROR)
    weights = np.array([recipe.win_weight, recipe.margin_weight], np.float32) / units
    return Estimates(gae(segment, recipe.gae_lambda) @ weights, targets, units)


def gae(segment: Segment, gae_lambda: float) -> Array:
    """[N, 2] The advantages in reward and in margin, without discount.

    A decision's successor is the same seat's next one, whether it follows at once or after rivals'
    moves, so no sign is ever flipped. Where a segment is cut, the successor's value stands in for
    the outcome.
    """
    decisions = segment.decisions
    order = decisions.players.argsort(kind="stable")
    same_seat = np.diff(decisions.players[order]) == 0
    earlier, later = order[:-1][same_seat], order[1:][same_seat]

    next_values = segment.outcomes.copy()
    next_values[earlier] = decisions.values[later]
    next_values[:, MARGIN] -= decisions.costs
    advantages = np.where(segment.complete[:, None], next_values - decisions.values, 0)

    previous = np.full(len(order), -1)
    previous[later] = earlier
    rows = np.delete(np.arange(len(order)), earlier)  # each seat's last, and from there backwards
    while (rows := rows[previous[rows] >= 0]).size:
        advantages[previous[rows]] += gae_lambda * advantages[rows]
        rows = previous[rows]
    return advantages
