"""Concealment: an observer learns beside the policy, which pays for what it gives away."""

import numpy as np
import torch

from small_islands_agents.beliefs.model import BeliefNetwork
from small_islands_agents.network.model import MARGIN_UNIT
from small_islands_env import Observation
from small_islands_env.model import MAX_SEATS, in_turns, moment, now
from small_islands_train.beliefs.fitting import MINIBATCH
from small_islands_train.beliefs.rounds import Rounds
from small_islands_train.optimizer import Trainable
from small_islands_train.ppo.samples import Decisions, Statistics
from small_islands_train.runs.checkpoint import Tensors
from small_islands_train.runs.team import Group

OBSERVER_RATE = 0.002  # it never falls, as the observer must keep up with the policy
_MOMENTS = 512  # more than a game has


class Observer(Trainable):
    """It reads the learner's cards from its rounds, and learns from those it has charged for."""

    network: BeliefNetwork

    def __init__(
        self, network: BeliefNetwork, points_per_bit: float, group: Group, checkpoint: Tensors
    ) -> None:
        super().__init__(network, group, checkpoint, ("observer", "observer_moments"))
        self._price, self._charged = points_per_bit / MARGIN_UNIT, list[Rounds]()

    def charge(self, decisions: Decisions, parts: list[Rounds], statistics: Statistics) -> None:
        """Add these rounds' costs. Another agent's move counts for the decision before it."""
        players = decisions.players
        for rounds in parts:
            seen = Observation(rounds.rules, decisions.observations)
            end_of_turn = moment(seen.clock, 2)
            moments = np.where(in_turns(seen.phase), now(seen), end_of_turn)
            keys = players * _MOMENTS + moments
            order = keys.argsort(kind="stable")
            leaks = rounds.leaks(rounds.log_loss(rounds.read_by(self.network)).numpy())
            player = (rounds.game * MAX_SEATS + rounds.seat)[rounds.features.subject]
            move_keys = player * _MOMENTS + rounds.features.moment
            decision = order[keys[order].searchsorted(move_keys, side="right") - 1]
            np.add.at(
                decisions.costs, decision, self._price * leaks * (players[decision] == player)
            )
            statistics.add("secrecy/bits_per_round", leaks, len(rounds))
        self._charged += parts

    def learn(self, rng: np.random.Generator) -> None:
        """One epoch."""
        group = self.group
        size, parts, self._charged = max(MINIBATCH // group.size, 1), self._charged, []
        plan = [
            (part, rounds)
            for part in parts
            for rounds in np.array_split(rng.permutation(len(part)), max(len(part) // size, 1))
        ]
        lengths = group.total(*(len(plan) * (rank == group.rank) for rank in range(group.size)))
        for at in rng.permutation(int(max(lengths))):
            if at < len(plan):
                rounds = plan[at][0].select(plan[at][1])
                loss = rounds.log_loss(self.network(rounds.features, rounds.rules)).sum()
                self.step(loss, len(rounds), OBSERVER_RATE)
            else:  # another worker has more rounds
                self.step(torch.zeros(()), 0, OBSERVER_RATE)
