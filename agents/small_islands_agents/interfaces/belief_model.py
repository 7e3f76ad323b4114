"""Any object with `predict` as a belief model."""

import os
from typing import Any, Protocol

import numpy as np

from small_islands_agents import factories
from small_islands_agents.interfaces.agent import to_numpy
from small_islands_env import InvalidInput, Rules, model
from small_islands_env._plumbing import checks
from small_islands_env.typing import Array, Bytes


class BeliefModel(Protocol):
    def predict(self, observations: Bytes, /) -> Array:
        """[B, O] -> [B, rivals, card numbers] The chance that each rival plays each card."""


def belief_model(source: object, rules: Rules) -> BeliefModel:
    """For "champion", a belief file, "module:name", an object with `predict`, or its factory.

    Your own model's answers are checked, and scaled to sum to 1 over each deck.
    """
    is_path = isinstance(source, str | os.PathLike)
    if isinstance(source, str) and factories.is_reference(source):
        name, source = source, factories.find(source)
    elif is_path:
        load_beliefs: Any = factories.find("small_islands_agents.beliefs:load_beliefs")  # torch
        shipped: BeliefModel = load_beliefs(source, rules)
        return shipped
    else:
        name = str(getattr(source, "__name__", type(source).__name__))
    if callable(source) and (isinstance(source, type) or not hasattr(source, "predict")):
        try:
            source = factories.call(source, rules, 0, {})
        except Exception as error:
            cause = factories.describe(error)
            raise InvalidInput(f"beliefs {name!r} could not be made: {cause}") from error
    if not hasattr(source, "predict"):
        raise InvalidInput(
            'beliefs: must be "champion", a file, module:name or an object with `predict`, '
            f"not {checks.show(source)}"
        )
    return CheckedBeliefs(source, name, rules)


class CheckedBeliefs:
    def __init__(self, beliefs: Any, name: str, rules: Rules) -> None:
        self._beliefs, self._name, self._rules = beliefs, f"beliefs {checks.show(name)}", rules

    def predict(self, observations: Bytes) -> Array:
        cards = model.cards(self._rules)
        scaled = np.zeros((len(observations), self._rules.players - 1, len(cards.names)))
        if not scaled.size:
            return scaled
        try:
            given = to_numpy(self._beliefs.predict(np.array(observations)), "its answer")
        except (Exception, SystemExit) as error:
            raise InvalidInput(f"{self._name} failed: {factories.describe(error)}") from error
        if given.shape != scaled.shape or given.dtype.kind not in "buif":
            raise InvalidInput(
                f"{self._name}: predict must return numbers of shape {list(scaled.shape)}, "
                f"not {given.dtype} of shape {list(given.shape)}"
            )
        for deck in cards.decks:
            weights = given[..., deck].astype(np.float64)
            sums = weights.sum(axis=2, keepdims=True)
            if not (np.isfinite(sums).all() and (weights >= 0).all() and (sums > 0).all()):
                raise InvalidInput(
                    f"{self._name}: predict must return probabilities: finite, none below 0, "
                    "and not all 0 in a deck"
                )
            scaled[..., deck] = weights / sums
        return scaled
