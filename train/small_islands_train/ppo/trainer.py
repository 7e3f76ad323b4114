"""The loop: play whole games, learn from them, and again."""

from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_agents.beliefs import BeliefNetwork, load_belief_network
from small_islands_agents.network import Network, load_network
from small_islands_agents.toolkit import Workers
from small_islands_env import InvalidInput
from small_islands_train.beliefs.fitting import new_network
from small_islands_train.optimizer import Soap
from small_islands_train.ppo import concealment, rollout
from small_islands_train.ppo.recipe import PAST, PPORecipe
from small_islands_train.ppo.samples import Samples
from small_islands_train.ppo.statistics import Statistics
from small_islands_train.ppo.update import update
from small_islands_train.runs.run import Run, Tensors

_IDLE_GAMES = 2_000  # without one decision for the learner, before a run gives up


def learn(recipe: PPORecipe, run: Run) -> None:
    """All chance follows from the seed and the iteration, so a resumed run goes on exactly."""
    if run.restored:  # what it started from may be gone, and the shape is the run's own by now
        own_file = recipe.start_from and str(run.folder.agent)
        learner = Learner(replace(recipe, start_from=own_file, observer=""))
        learner.restore(run.restored)
    else:
        learner = Learner(recipe)
    with Workers(recipe.workers, recipe.address or None) as workers:
        while run.running:
            rng = np.random.default_rng([recipe.seed, run.iteration, 1])
            tasks = split_games(recipe.games, run.iteration, max(workers.count, 1))
            player = deepcopy(learner.network).cpu() if workers.count else learner.network
            parts, statistics, rounds = [], Statistics(), []
            for samples, figures, observed in workers.map(
                rollout.play, tasks, recipe, player, learner.opponent(rng), learner.observer
            ):
                parts += [] if samples is None else [samples]
                statistics.merge(figures)
                rounds += observed
            if learner.observer:
                concealment.train_observer(
                    learner.observer, learner.observer_optimizer, rounds, rng
                )
            curves = statistics.means()
            if parts:
                batch = Samples.joined(parts)
                curves |= update(
                    learner.network, learner.optimizer, batch, recipe, run.progress, rng
                )
            elif not run.steps and run.iteration * recipe.games >= _IDLE_GAMES:
                raise InvalidInput(f"skills: {_IDLE_GAMES:,} games gave the learner no decision")
            if PAST in recipe.opponents and run.iteration % recipe.snapshot_every == 0:
                learner.past.append(deepcopy(learner.network).cpu())
            run.advance(sum(map(len, parts)), curves, learner.network, learner.state)


def split_games(games: int, iteration: int, workers: int) -> list[range]:
    bounds = games * iteration + np.linspace(0, games, min(workers, games) + 1).astype(int)
    return [range(start, stop) for start, stop in pairwise(bounds.tolist())]


class Learner:
    """All that a checkpoint must hold: the network, its past versions, its observer, optimizers."""

    observer: BeliefNetwork | None = None

    def __init__(self, recipe: PPORecipe) -> None:
        self._opponents = recipe.opponents
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(recipe.seed)
            network = (
                load_network(recipe.start_from) if recipe.start_from else Network(recipe.shape)
            )
        self.network = network.to(recipe.device)
        self.optimizer = Soap(self.network.parameters())
        if recipe.conceal:
            self.observer = new_network(recipe.seed)
            if recipe.observer:
                self.observer = load_belief_network(recipe.observer, recipe.setups[0])
            self.observer_optimizer = Soap(self.observer.parameters())
        self.past: deque[Network] = deque(maxlen=recipe.snapshots)

    def opponent(self, rng: np.random.Generator) -> str | Network | None:
        drawn = self._opponents[rng.integers(len(self._opponents))] if self._opponents else None
        if drawn != PAST:
            return drawn
        return self.past[rng.integers(len(self.past))] if self.past else None

    def state(self) -> Tensors:
        groups = {f"past {at}": network.state_dict() for at, network in enumerate(self.past)}
        for name, network, moments, optimizer in self._learning():
            groups[name] = network.state_dict()
            groups |= {f"{moments} {at}": s for at, s in optimizer.state_dict()["state"].items()}
        return {
            f"{group}/{name}": t for group, tensors in groups.items() for name, t in tensors.items()
        }

    def restore(self, state: Tensors) -> None:
        try:
            self._restore(state)
        except (KeyError, RuntimeError, ValueError):
            raise InvalidInput("checkpoint: its tensors do not fit the run's recipe") from None

    def _learning(self) -> Iterator[tuple[str, nn.Module, str, Soap]]:
        """Networks and their optimizers, each after its name in a checkpoint."""
        yield "network", self.network, "moments", self.optimizer
        if self.observer:
            yield "observer", self.observer, "observer_moments", self.observer_optimizer

    def _restore(self, state: Tensors) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        for key, tensor in state.items():
            group, _, name = key.partition("/")
            groups.setdefault(group, {})[name] = tensor
        for name, network, moments, optimizer in self._learning():
            network.load_state_dict(groups[name])
            kept = {int(g.split()[1]): s for g, s in groups.items() if g.startswith(moments)}
            optimizer.load_state_dict(optimizer.state_dict() | {"state": kept})
        while (weights := groups.get(f"past {len(self.past)}")) is not None:
            self.past.append(deepcopy(self.network).cpu())
            self.past[-1].load_state_dict(weights)
