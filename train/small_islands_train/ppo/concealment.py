"""Concealment: an observer learns beside the policy, which pays for what it gives away."""

from collections.abc import Sequence

import numpy as np

from small_islands_agents.beliefs import BeliefNetwork
from small_islands_env.model import MAX_SEATS
from small_islands_env.typing import Array, Index
from small_islands_train.beliefs.fitting import improve, minibatches
from small_islands_train.beliefs.rounds import Rounds
from small_islands_train.optimizer import Soap

OBSERVER_RATE = 0.002  # it never falls, as the observer must keep up with the policy
_MOMENTS = 256  # more than a game has


def bits_given_away(
    observer: BeliefNetwork, parts: Sequence[Rounds], players: Index, moments: Index
) -> Array:
    """[N] For the decisions of these players at these moments, which are -1 outside the turns.

    A move that the learner did not decide counts for its last decision before it.
    """
    keys, bits = players * _MOMENTS + moments + 1, np.zeros(len(players), np.float32)
    order = keys.argsort(kind="stable")
    for rounds in parts:
        leaks = rounds.leaks(rounds.log_loss(rounds.read_by(observer)).numpy())
        player = (rounds.game * MAX_SEATS + rounds.seat)[rounds.features.subject]
        move_keys = player * _MOMENTS + rounds.features.moment + 1
        decision = order[keys[order].searchsorted(move_keys, side="right") - 1]
        np.add.at(bits, decision, leaks * (players[decision] == player))
    return bits


def train_observer(
    observer: BeliefNetwork, optimizer: Soap, parts: Sequence[Rounds], rng: np.random.Generator
) -> None:
    """One epoch, on rounds for which the learner has already been charged."""
    for number, rounds in minibatches([np.arange(len(part)) for part in parts], rng):
        improve(observer, optimizer, parts[number].select(rounds), OBSERVER_RATE)
