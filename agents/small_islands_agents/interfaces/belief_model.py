"""Belief models by name, and any object with `predict` as one."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from small_islands_agents import factories
from small_islands_env import InvalidInput, Observation, Rules, model
from small_islands_env._plumbing import checks
from small_islands_env.envs.agents import to_numpy
from small_islands_env.typing import Array, Bytes

# The learned models that ship: each name's file. A numbered one never changes.
LEARNED = {"champion": "champion-2", "champion-1": "champion-1", "champion-2": "champion-2"}


class BeliefModel(Protocol):
    def predict(self, observations: Bytes, /) -> Array:
        """[B, O] -> [B, rivals, card numbers] The chance that each rival plays each card."""


@dataclass(frozen=True)
class Beliefs:
    """A belief model whose answers are checked, and sum to 1 over each deck.

    A card that an observation shows is believed, whatever the model says.
    privileged: it must be given `batch.observe(privileged=True)`.
    """

    name: str
    rules: Rules
    source: BeliefModel
    privileged: bool = False

    def predict(self, observations: Bytes) -> Array:
        seen, cards = Observation(self.rules, observations), model.cards(self.rules)
        chances = np.zeros((len(seen), self.rules.players - 1, len(cards.names)))
        if not chances.size:
            return chances
        given = self._ask(seen, chances.shape)
        shown = seen.revealed[np.arange(len(seen)), 1 : self.rules.players, seen.round]
        for number, deck in enumerate(cards.decks):
            card = shown[..., number, None]
            weights = np.where(card > 0, card == deck, given[..., deck].astype(np.float64))
            sums = weights.sum(axis=2, keepdims=True)
            if not (np.isfinite(sums).all() and (weights >= 0).all() and (sums > 0).all()):
                raise self._fault(
                    "predict must return probabilities: finite, none below 0, not all 0 in a deck"
                )
            chances[..., deck] = weights / sums
        return chances

    def _ask(self, seen: Observation, shape: tuple[int, ...]) -> Array:
        try:
            given = to_numpy(self.source.predict(seen.rows.copy()), "its answer")
        except InvalidInput as error:
            raise self._fault(str(error)) from error
        except (Exception, SystemExit) as error:
            raise self._fault(f"it raised {factories.describe(error)}") from error
        if given.shape != shape or given.dtype.kind not in "buif":
            raise self._fault(
                f"predict must return numbers of shape {list(shape)}, "
                f"not {given.dtype} of shape {list(given.shape)}"
            )
        return given

    def _fault(self, cause: str) -> InvalidInput:
        return InvalidInput(f"beliefs {checks.show(self.name)}: {cause}")


def belief_model(source: object, rules: Rules) -> Beliefs:
    """For a name, a belief file, "module:name", an object with `predict`, or its factory.

    "uniform": every card that the observer does not hold is equally likely.
    "built-in": the guess in the features, on which the champion acts.
    "champion": the newest learned model, which is from the games of champion-2.
    A card's name, or "MISSION+REWARD": that card always, unless the observer holds it.
    "privileged": the true card.
    """
    if isinstance(source, Beliefs):
        return source
    if isinstance(source, str) and factories.is_reference(source):
        return _own(factories.find(source), source, rules)
    if not isinstance(source, str | os.PathLike):
        return _own(source, str(getattr(source, "__name__", type(source).__name__)), rules)
    name = os.fspath(source)
    word = name.lower() if isinstance(source, str) else ""
    if word in _NAMED:
        return Beliefs(word, rules, _Formula(_NAMED[word], rules), word == "privileged")
    if word in LEARNED or os.path.exists(os.path.expanduser(name)):
        from small_islands_agents.beliefs import load_beliefs  # here, as it imports torch

        return load_beliefs(source, rules)
    cards = model.cards(rules)
    numbers = {cards.names[number]: number for number in cards.in_play}
    if set(guessed := name.split("+")) <= numbers.keys():
        fixed = partial(_fixed, guess=[numbers[card] for card in guessed])
        return Beliefs(name, rules, _Formula(fixed, rules))
    hint = checks.suggest(name, [*_NAMED, *LEARNED])
    raise InvalidInput(
        f"beliefs {checks.show(name)}: no such model, card or file; {hint}, or give module:name"
    )


def _own(source: Any, name: str, rules: Rules) -> Beliefs:
    if callable(source) and (isinstance(source, type) or not hasattr(source, "predict")):
        try:
            source = factories.call(source, rules, 0, {})
        except Exception as error:
            cause = factories.describe(error)
            raise InvalidInput(f"beliefs {name!r} could not be made: {cause}") from error
    if not hasattr(source, "predict"):
        raise InvalidInput(
            "beliefs: must be a name, a file, module:name or an object with `predict`, "
            f"not {checks.show(source)}"
        )
    return Beliefs(name, rules, source)


@dataclass(frozen=True)
class _Formula:
    weights: Callable[[Observation], Array]
    rules: Rules

    def predict(self, observations: Bytes) -> Array:
        return self.weights(Observation(self.rules, observations))


def _uniform(seen: Observation) -> Array:
    free = np.ones((len(seen), seen.rules.players - 1, len(model.cards(seen.rules).names)))
    free[np.arange(len(seen))[:, None], :, seen.cards.reshape(len(seen), -1)] = 0
    return free


def _fixed(seen: Observation, guess: list[int]) -> Array:
    weights = _uniform(seen) * 1e-12  # what is left where the observer holds the card
    weights[..., guess] = weights[..., guess] > 0
    return weights


def _built_in(seen: Observation) -> Array:
    from small_islands_env import features  # here, as it imports Numba

    return features.built_in_beliefs(seen.rules, seen.rows)


def _privileged(seen: Observation) -> Array:
    shown = seen.revealed[np.arange(len(seen)), 1, seen.round, 0] > 0
    if (model.in_turns(seen.phase) & ~shown).any():
        raise InvalidInput("it needs the true cards, from `batch.observe(privileged=True)`")
    return _uniform(seen)


_NAMED = {"uniform": _uniform, "built-in": _built_in, "privileged": _privileged}
