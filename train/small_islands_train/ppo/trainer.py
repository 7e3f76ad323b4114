"""The loop: every worker plays whole games, and all learn from them together."""

from collections import deque
from copy import deepcopy
from typing import cast

import numpy as np
import torch
from torch import nn

from small_islands_agents.beliefs import BeliefNetwork, load_belief_network
from small_islands_agents.network import Shape, grow, load_network, make_network
from small_islands_env import InvalidInput
from small_islands_env._plumbing import files
from small_islands_train.beliefs.fitting import new_network
from small_islands_train.checkpoints import Checkpointed, Tensors, Trainable
from small_islands_train.ppo import concealment, rollout
from small_islands_train.ppo.recipe import PAST, PPORecipe
from small_islands_train.ppo.statistics import Statistics
from small_islands_train.ppo.update import update
from small_islands_train.runs.run import Run
from small_islands_train.runs.team import Group

_IDLE_GAMES = 2_000  # without one decision for the learner, before a run gives up


def learn(recipe: PPORecipe, run: Run) -> None:
    team = run.team(Learner)
    while run.running:
        shares = team.each(Learner.iterate, run.iteration, run.progress)
        steps = sum(samples for samples, _ in shares)
        if not steps and not run.steps and run.iteration * recipe.games >= _IDLE_GAMES:
            raise InvalidInput(f"skills: {_IDLE_GAMES:,} games gave the learner no decision")
        run.advance(steps, Statistics.merged(figures for _, figures in shares).means())


class Learner(Checkpointed):
    """Each worker has a copy. All chance follows from the seed, the iteration and its rank."""

    def __init__(self, recipe: PPORecipe, group: Group, restored: Tensors) -> None:
        self.recipe, self.group, observer = recipe, group, None
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            network = _network(recipe, restored).to(recipe.device).eval()
        if recipe.conceal:
            reader = new_network(recipe.seed)
            if recipe.observer and not restored:
                reader = load_belief_network(recipe.observer, recipe.setups[0])
            reader.own_set = recipe.setups[0].component_set.fingerprint
            observer = Trainable(reader)
        super().__init__(Trainable(network), deque(maxlen=recipe.snapshots), observer)
        if restored:
            self.restore(restored)

    def iterate(self, iteration: int, progress: float) -> tuple[int, Statistics]:
        """This member's share of an iteration: its number of steps, and its figures."""
        recipe, group, observer = self.recipe, self.group, self.observer
        rng = np.random.default_rng([recipe.seed, iteration, group.rank, 2])
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(int(rng.integers(2**63)))  # as for dropout
            watching = cast(BeliefNetwork, observer.network) if observer else None
            played = [
                rollout.play(games, recipe, self.network, self._opponent(iteration), watching)
                for games in rollout.shares(recipe, iteration, group.rank, group.size)
            ]
            samples = [part for part, _, _ in played if part]
            statistics = Statistics.merged(figures for _, figures, _ in played)
            rounds = [part for _, _, parts in played for part in parts]
            update(self.policy, samples, recipe, progress, rng, group, statistics)
            if observer:
                concealment.train_observer(observer, rounds, rng, group)
        for part in filter(None, (self.policy, observer)):
            group.copy_from_first(list(part.network.state_dict().values()))
        if PAST in recipe.opponents and iteration % recipe.snapshot_every == 0:
            self.past.append(deepcopy(self.network))
        return sum(map(len, samples)), statistics

    def _opponent(self, iteration: int) -> str | nn.Module | None:
        rng, league = np.random.default_rng([self.recipe.seed, iteration, 1]), self.recipe.opponents
        drawn = league[rng.integers(len(league))] if league else None
        if drawn != PAST:
            return drawn
        return self.past[rng.integers(len(self.past))] if self.past else None


def _network(recipe: PPORecipe, restored: Tensors) -> nn.Module:
    if recipe.grow and not restored:
        return grow(load_network(recipe.start_from), recipe.shape)
    if recipe.start_from and not restored:
        return load_network(recipe.start_from, recipe.network or None)
    shape: Shape | None = recipe.shape
    if recipe.start_from:  # that file may be gone by now
        weights = {k.removeprefix("network/"): t for k, t in restored.items()}
        shape = Shape.of(weights) or shape
    with files.naming("network"):
        return make_network(recipe.architecture, recipe.setups[0], recipe.network_settings, shape)
