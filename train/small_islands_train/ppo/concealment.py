"""Concealment: an observer learns beside the policy, which pays for what it gives away."""

from collections.abc import Sequence

import numpy as np

from small_islands_agents.beliefs import BeliefNetwork
from small_islands_env.model import MAX_SEATS
from small_islands_env.typing import Array, Index
from small_islands_train.beliefs.fitting import MINIBATCH
from small_islands_train.beliefs.rounds import Rounds
from small_islands_train.checkpoints import Trainable
from small_islands_train.runs.team import Group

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
    observer: Trainable, parts: Sequence[Rounds], rng: np.random.Generator, group: Group
) -> None:
    """One epoch, on rounds for which the learner has already been charged."""
    size = max(MINIBATCH // group.size, 1)
    plan = [
        (part, rounds)
        for part in parts
        for rounds in np.array_split(rng.permutation(len(part)), max(len(part) // size, 1))
    ]
    lengths = group.total(*(len(plan) * (rank == group.rank) for rank in range(group.size)))
    for at in rng.permutation(int(max(lengths))):
        if at < len(plan):
            rounds = plan[at][0].select(plan[at][1])
            loss = rounds.log_loss(observer.network(rounds.features, rounds.rules)).mean()
            observer.step(loss, len(rounds), OBSERVER_RATE, group)
        else:  # another member has more rounds
            observer.step(None, 0, OBSERVER_RATE, group)
