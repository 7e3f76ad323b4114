"""Fitting a belief network to rounds."""

from collections.abc import Sequence
from copy import deepcopy

import numpy as np
import torch

from small_islands_agents.beliefs.model import BeliefNetwork, within_decks
from small_islands_agents.network.model import seeded
from small_islands_env import InvalidInput
from small_islands_env.typing import Index
from small_islands_train.beliefs.rounds import Rounds
from small_islands_train.optimizer import Soap
from small_islands_train.studies.job import Job

EPOCHS, MINIBATCH, LEARNING_RATE = 3, 64, 0.006
VALIDATIONS = 6  # looks at the held-out games, in the course of a fit
HELD_OUT, MOST_HELD_OUT = 8, 600  # one game in so many, up to so many of each set-up
_TEMPERATURES = (0.25, 64)  # a model that found nothing must be able to say so


def new_network(seed: int) -> BeliefNetwork:
    with seeded(seed):
        return BeliefNetwork()


def fit(sets: Sequence[Rounds], seed: int, job: Job, time_share: float = 1) -> BeliefNetwork:
    """A new network. Held-out games pick its weights and its temperature.

    The weights of single cards are for the components of the first set of rounds.
    """
    held = [(r.game % HELD_OUT == 0) & (r.game < HELD_OUT * MOST_HELD_OUT) for r in sets]
    validation = [r.select(np.flatnonzero(h)) for r, h in zip(sets, held, strict=True) if h.any()]
    rng, network = np.random.default_rng(seed), new_network(seed)
    network.own_set = sets[0].rules.component_set.fingerprint
    training = [np.flatnonzero(~h) for h in held]
    plan = [batch for _ in range(EPOCHS) for batch in _minibatches(training, rng)]
    if not plan or not validation:
        raise InvalidInput("games: too few had a round that ended with a landing")
    optimizer, candidates = Soap(network.parameters()), []

    def improve(steps: range) -> None:
        if steps.start * VALIDATIONS >= len(plan):
            candidates.append(_calibrated(network, validation))
        for at in steps:
            rounds = sets[plan[at][0]].select(plan[at][1])
            optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - at / len(plan))
            optimizer.zero_grad()
            rounds.log_loss(network(rounds.features, rounds.rules)).mean().backward()  # type: ignore[no-untyped-call]
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
            optimizer.step()

    sizes = 4, -(-len(plan) // VALIDATIONS)
    job.map("fitting an observer", len(plan), time_share, improve, sizes=sizes, here=True)
    return min([*candidates, _calibrated(network, validation)], key=lambda found: found[0])[1]


def _minibatches(sets: Sequence[Index], rng: np.random.Generator) -> list[tuple[int, Index]]:
    """One pass over some sets of rounds: each minibatch's set, and its rounds."""
    parts = [
        (number, part)
        for number, rounds in enumerate(sets)
        for part in np.array_split(rng.permutation(rounds), max(len(rounds) // MINIBATCH, 1))
        if part.size
    ]
    return [parts[at] for at in rng.permutation(len(parts))]


def _calibrated(network: BeliefNetwork, sets: Sequence[Rounds]) -> tuple[float, BeliefNetwork]:
    """The least loss that a temperature gives, and a copy with that temperature."""
    from scipy.optimize import minimize_scalar  # here, as every training process imports this file

    readings = [rounds.read_by(network) for rounds in sets]

    def loss(log_temperature: float) -> float:
        parts = (
            rounds.log_loss(within_decks(reading / np.exp(log_temperature), rounds.rules))
            for rounds, reading in zip(sets, readings, strict=True)
        )
        return float(torch.cat(list(parts)).mean())

    found = minimize_scalar(loss, bounds=np.log(_TEMPERATURES), options={"xatol": 0.005})
    twin = deepcopy(network)
    twin.temperature *= float(np.exp(found.x))
    return float(found.fun), twin
