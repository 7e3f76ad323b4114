"""A belief network's predictions."""

import numpy as np
import torch
from numpy.typing import ArrayLike

from small_islands_agents.beliefs.features import belief_features
from small_islands_agents.beliefs.model import BeliefNetwork
from small_islands_env import Observation, Rules, model
from small_islands_env.typing import Array

CHUNK = 256  # observations


class Beliefs:
    """Guesses each rival's played card from one seat's observation alone."""

    def __init__(self, network: BeliefNetwork, rules: Rules) -> None:
        self.network, self.rules = network, rules

    def predict(self, observations: ArrayLike) -> Array:
        """[B, rivals, card numbers] Probabilities, which sum to 1 over each deck of the mode.

        Rivals go clockwise from the observer, and `si.layout(rules).cards` names the cards.
        """
        seen, rivals = Observation(self.rules, observations), self.rules.players - 1
        cards = model.cards(self.rules)
        chances = np.zeros((len(seen), rivals, len(cards.names)))
        if not chances.size:
            return chances
        model.check(seen)
        for start in range(0, len(seen), CHUNK):
            rows = slice(start, start + CHUNK)
            chances[rows, :, cards.in_play] = self._guess(seen.rows[rows])
        shown = seen.revealed[np.arange(len(seen)), 1 : rivals + 1, seen.round]
        game, rival, deck = shown.nonzero()
        chances[game, rival] = 0
        chances[game, rival, shown[game, rival, deck]] = 1
        return chances

    def _guess(self, observations: Array) -> Array:
        """[B, rivals, C]"""
        shape = (len(observations), self.rules.players - 1)
        games, rivals = np.indices(shape).reshape(2, -1)
        features = belief_features(Observation(self.rules, observations), games, rivals + 1)
        with torch.inference_mode():
            log_probs = self.network(features, self.rules)[features.last]
        chances: Array = log_probs.double().exp().numpy()
        return chances.reshape(*shape, -1)
