"""The loop: collect, advantages, loss, step. Every worker runs it on its own games."""

from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from small_islands_agents import load
from small_islands_agents.network.architectures import sample_output
from small_islands_agents.network.model import Output, seeded
from small_islands_env import Batch, InvalidInput
from small_islands_env.typing import Array
from small_islands_train.optimizer import Trainable, section
from small_islands_train.ppo.advantages import Estimates, estimate
from small_islands_train.ppo.concealment import Observer
from small_islands_train.ppo.loss import Minibatch, draw, own_terms, ppo_terms
from small_islands_train.ppo.rollout import Rollout
from small_islands_train.ppo.samples import Segment, Statistics, means
from small_islands_train.ppo.settings import PAST, PPORecipe
from small_islands_train.runs.checkpoint import Tensors
from small_islands_train.runs.run import Run
from small_islands_train.runs.team import Group

_IDLE_GAMES = 50  # without one decision for the learner, before a run gives up


def learn(recipe: PPORecipe, run: Run) -> None:
    team = run.team(Learner)
    while run.running:
        workers = team.each(Learner.iterate, run.iteration, run.progress)
        steps = sum(statistics.steps for statistics in workers)
        if not steps and not run.steps and (run.iteration + 1) * recipe.games >= _IDLE_GAMES:
            raise InvalidInput(f"skills: {_IDLE_GAMES} games gave the learner no decision")
        run.advance(steps, means(workers))


class Learner:
    """One worker's copy. `state` is empty in a new run, and else what `state()` returned."""

    def __init__(self, recipe: PPORecipe, group: Group, state: Tensors) -> None:
        self.recipe, self.group, self.own_loss = recipe, group, recipe.own_loss()
        self.network = recipe.new_network(section(state, "network"))
        if group.rank:  # on a cold cache, the workers compile different code at the same time
            first = Batch(recipe.setups[0], 1, backend=recipe.backend).advance()
            load("greedy", recipe.setups[0]).act(first.observations, first.masks)
        else:
            sample_output(self.network, recipe.setups[0])
        try:
            self.policy = Trainable(self.network, group, state, ("network", "moments"))
            self.magnet = self._copy(section(state, "magnet")) if recipe.magnet else None
            self.past = deque[nn.Module](maxlen=recipe.snapshots)
            while weights := section(state, f"past {len(self.past)}"):
                self.past.append(self._copy(weights))
            self.observer = None
            if recipe.conceal:
                reader = recipe.new_observer(fresh=not state)
                self.observer = Observer(reader, recipe.conceal, group, state)
            place, games = (group.rank, group.size), section(state, f"worker {group.rank}/rollout")
            self.rollout = Rollout(recipe, self.network, *place, games, self.observer)
        except (KeyError, RuntimeError):
            raise InvalidInput("checkpoint: its tensors do not fit the run's recipe") from None

    def iterate(self, iteration: int, progress: float) -> Statistics:
        """One iteration. `progress` goes from 0 to 1 in the course of the run."""
        recipe, group = self.recipe, self.group
        rng = np.random.default_rng([recipe.seed, iteration, group.rank, 2])
        rate = np.interp(progress, (0, 1), (recipe.learning_rate, recipe.final_learning_rate))
        coefficients = {
            "value": recipe.value_weight,
            "prior_kl": np.interp(progress, (0, 1), (recipe.entropy, recipe.final_entropy)),
            "magnet_kl": recipe.magnet,
            "barrier": np.interp(progress, (0, 1), (recipe.barrier, recipe.final_barrier)),
        }
        if PAST in recipe.opponents and iteration % recipe.snapshot_every == 0:
            self.past.append(deepcopy(self.network))

        # Only a user's code may draw from torch's global generator, as dropout does.
        with seeded(int(rng.integers(2**63))) if recipe.names_code else nullcontext():
            segments = self.rollout.collect(iteration, self.past)
            statistics = self.rollout.statistics
            estimates = [estimate(segment, recipe) for segment in segments]
            count, spread = self._normalize(estimates, sum(s.complete.sum() for s in segments))

            self.network.train()
            for parts in self._minibatches([*zip(segments, estimates, strict=True)], count, rng):
                loss, size = torch.zeros(()), 0.0
                for minibatch, weights in parts:  # one for each component set
                    outputs = minibatch.inputs.run(self.network)
                    for name, term in self.terms(minibatch, outputs).items():
                        total = (term * minibatch.units.new_tensor(weights)).sum()
                        loss = loss + coefficients.get(name, 1) * total
                        statistics.add(f"update/{name}", total.item(), weights.sum())
                    size += weights.sum()
                self.policy.step(loss, size, float(rate), recipe.weight_decay)
            self.network.eval()

        statistics.add("update/learning_rate", float(rate))
        statistics.add("update/advantage_spread", spread)
        if self.observer:
            self.observer.learn(rng)
        if buffers := [b for b in self.network.buffers() if b.is_floating_point()]:
            group.copy_from_first(buffers)  # as of batch normalization
        if self.magnet:
            for slow, fast in zip(self.magnet.parameters(), self.network.parameters(), strict=True):
                slow.detach().lerp_(fast.detach(), recipe.magnet_rate)
        return statistics

    def terms(self, minibatch: Minibatch, outputs: Output) -> dict[str, Tensor]:
        """PPO's, and those of the recipe's `loss`, which replace any of the same name."""
        terms = ppo_terms(minibatch, outputs, self.recipe.clip)
        if self.magnet:
            with torch.no_grad():
                magnet = minibatch.inputs.run(self.magnet).log_probs
            terms["magnet_kl"] = minibatch.divergence(outputs.log_probs, magnet)
        if self.recipe.barrier or self.recipe.final_barrier:
            # Unlike the divergences, it still pulls on a very unlikely move.
            moves = torch.bincount(minibatch.position)
            terms["barrier"] = -minibatch.totals(outputs.log_probs) / moves
        return terms | (own_terms(self.own_loss, minibatch, outputs) if self.own_loss else {})

    def state(self) -> dict[str, Tensor]:
        sections = self.policy.sections() | (self.observer.sections() if self.observer else {})
        sections |= {f"past {at}": network.state_dict() for at, network in enumerate(self.past)}
        sections["magnet"] = self.magnet.state_dict() if self.magnet else {}
        sections[f"worker {self.group.rank}/rollout"] = self.rollout.state()
        return {f"{name}/{key}": t for name, held in sections.items() for key, t in held.items()}

    def _copy(self, weights: Tensors) -> nn.Module:
        network = deepcopy(self.network)
        network.load_state_dict(weights or network.state_dict())
        return network

    def _normalize(self, parts: list[Estimates], complete: int) -> tuple[float, float]:
        """Over all workers. Returns their complete decisions, and the advantages' spread."""
        own = np.concatenate([np.zeros(0), *(part.advantages for part in parts)])
        count, total, squares = self.group.total(complete, own.sum(), own @ own)
        mean = total / max(count, 1)
        spread = max(squares / max(count, 1) - mean**2, 0) ** 0.5
        for part in parts:
            part.advantages = (part.advantages - mean) / (spread + 1e-8)
        return count, spread

    def _minibatches(
        self, pairs: list[tuple[Segment, Estimates]], count: float, rng: np.random.Generator
    ) -> Iterator[list[tuple[Minibatch, Array]]]:
        """Each has an equal part of every worker's and every segment's decisions, with weights."""
        recipe = self.recipe
        minibatches = max(round(count * recipe.samples_kept / recipe.minibatch), 1)
        for _ in range(recipe.epochs if count else 0):
            plans = [draw(*pair, recipe.samples_kept, minibatches, rng) for pair in pairs]
            for at in range(minibatches):
                drawn = zip(pairs, (plan[at] for plan in plans), strict=True)
                yield [
                    (Minibatch.of(*pair, rows, self.network), weights)
                    for pair, (rows, weights) in drawn
                    if rows.size
                ]
