"""Playing whole games with the learner's current weights."""

import warnings
from collections import Counter, defaultdict
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from small_islands_agents import SKILLS
from small_islands_agents.arena.playing import enter, naming_failures
from small_islands_agents.beliefs import BeliefNetwork
from small_islands_agents.network import (
    MARGIN,
    MARGIN_UNIT,
    WIN,
    Inputs,
    Network,
    NetworkAgent,
    best_by,
)
from small_islands_env import Batch, InvalidInput, Observation, Rules
from small_islands_env.envs import SeatedAgents
from small_islands_env.features import Features
from small_islands_env.model import MAX_SEATS, in_turns, margins, now
from small_islands_env.typing import Array, Index
from small_islands_train.beliefs.rounds import RoundRecorder, Rounds
from small_islands_train.ppo import concealment, gae, stored
from small_islands_train.ppo.games import TrainingGames
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import Samples, subsample_moves
from small_islands_train.ppo.statistics import Statistics
from small_islands_train.runs.recipe import TRAINING_SEEDS

_MOST_STORED = 20_000  # games times moves kept; beyond it, features would fill gigabytes
USUAL_ERROR = 0.2  # of a trained network's predicted margin on the built-in set, in MARGIN_UNIT


class Share(NamedTuple):
    """One worker's games of an iteration with one component set."""

    first: int  # counted over the whole run; a game's deal follows from its number
    games: dict[Rules, int]


def shares(recipe: PPORecipe, iteration: int, rank: int = 0, workers: int = 1) -> list[Share]:
    """A worker gets few set-ups, since each costs a step of its own; and games of mixed lengths."""
    setups, first = recipe.setups_for(iteration), iteration * recipe.games
    rules = [setups[game % len(setups)] for game in range(first, first + recipe.games)]
    rules.sort(key=lambda setup: (setup.mode, setup.players, setup.reveal))
    start, stop = (recipe.games * at // workers for at in (rank, rank + 1))
    by_set: dict[str, dict[Rules, int]] = defaultdict(dict)
    for setup, games in Counter(rules[start:stop]).items():
        by_set[setup.component_set.fingerprint][setup] = games
    sizes = [sum(games.values()) for games in by_set.values()]
    return list(map(Share, accumulate(sizes, initial=first + start), by_set.values()))


@naming_failures()
def play(
    games: Share,
    recipe: PPORecipe,
    network: nn.Module,
    opponent: str | nn.Module | None = None,
    observer: BeliefNetwork | None = None,
) -> tuple[Samples | None, Statistics, list[Rounds]]:
    """There are no samples if the learner had no decision. The rounds are for the observer."""
    rng = np.random.default_rng([recipe.seed, games.first])
    with warnings.catch_warnings():  # about opponents' components, it was given before the run
        warnings.filterwarnings("ignore", ".* was trained on other components")
        groups = _deal(games, recipe, opponent, rng)
    actor = _Actor(recipe, groups[0].batch.rules, network, rng)
    outcomes = np.zeros((groups[-1].rows.stop, MAX_SEATS, 2), np.float32)
    for group in groups if observer else ():
        group.recorder = RoundRecorder(group.batch)

    while playing := [group for group in groups if not group.batch.done.all()]:
        asked = [group.decisions() for group in playing]
        actions = actor.act({key: np.concatenate([a[key] for a in asked]) for key in asked[0]})
        ends = np.cumsum([len(part["players"]) for part in asked])
        for group, chosen in zip(playing, np.split(actions, ends[:-1]), strict=True):
            group.step(chosen)
            outcomes[group.rows, : group.batch.rules.seats, WIN] += group.batch.rewards

    rounds = []
    for group in groups:
        final = margins(group.batch.scores) / MARGIN_UNIT
        outcomes[group.rows, : group.batch.rules.seats, MARGIN] = final
        actor.statistics.add_games(group.batch, group.learner_seats)
        if group.recorder:
            rounds += group.recorder.rounds(rng)
    if not actor.steps:
        return None, actor.statistics, rounds
    costs = actor.costs(rounds, observer) if observer and rounds else None
    return actor.samples(outcomes.reshape(-1, 2), costs), actor.statistics, rounds


def _deal(
    games: Share, recipe: PPORecipe, opponent: str | nn.Module | None, rng: np.random.Generator
) -> list[TrainingGames]:
    """A batch for each set-up. Against an opponent, the learner has one random seat."""
    groups, first = [], 0
    learned, deals = np.isin(SKILLS, recipe.skills), TRAINING_SEEDS + recipe.seed
    for rules, size in games.games.items():
        batch = Batch(rules, size, deals, first=games.first + first, backend=recipe.backend)
        seating, rivals, seed = np.full((size, rules.players), -1), [], int(rng.integers(2**32))
        if opponent is not None and not rules.solo:
            lone = np.flatnonzero(rng.random(size) < recipe.opponent_share)
            seating[lone] = 0
            seating[lone, rng.integers(rules.players, size=len(lone))] = -1
            spec = opponent if isinstance(opponent, str) else NetworkAgent(opponent, rules, seed)
            rivals.append(enter(spec, rules, seed))
        lineup = SeatedAgents(rivals, seating, rng.integers(2**32, size=size))
        partner = None if learned.all() else enter(recipe.partner, rules, seed)
        groups.append(TrainingGames(batch, first, lineup, learned, partner))
        first += size
    return groups


class _Actor:
    """Samples the learner's moves, and keeps what the update needs of each step."""

    def __init__(
        self, recipe: PPORecipe, rules: Rules, network: nn.Module, rng: np.random.Generator
    ) -> None:
        self._recipe, self._rules, self._network, self._rng = recipe, rules, network, rng
        self.steps: dict[str, list[Array]] = defaultdict(list)
        self.statistics = Statistics()
        self._policies: list[tuple[Array, Index, Array]] = []
        self._features: list[Features] = []
        # The update may leave a move out only if that changes no other move's logit.
        independent = getattr(network, "independent_moves", type(network) is Network)
        self._moves_kept = recipe.moves_kept if independent else np.inf
        self._stores = recipe.games * min(self._moves_kept, 100) <= _MOST_STORED

    def act(self, step: dict[str, Array]) -> Index:
        if not len(step["players"]):
            return np.zeros(0, np.intp)
        counts = step["move_counts"]
        position = np.repeat(np.arange(len(counts)), counts)
        seen = step["observations"], position, step["actions"], step["rivals_cards"]
        inputs, twins = Inputs.distinct(self._network, self._rules, *seen)
        with torch.no_grad():
            log_probs, _, values = (part.cpu().numpy() for part in inputs.run(self._network))
        if np.isnan(log_probs).any():
            raise InvalidInput("training diverged, as the logits are NaN; lower learning_rate")
        values[:, MARGIN] += step["margins"]  # now both columns predict a final outcome
        draws = self._rng.standard_exponential(len(log_probs), np.float32) + np.float32(1e-30)
        chosen = best_by(inputs.position, log_probs - np.log(draws), inputs.size)  # Gumbel's trick
        among = np.flatnonzero(twins == chosen[position])  # the moves that look like the chosen one
        actions = seen[2][
            among[best_by(position[among], self._rng.random(len(among)), len(counts))]
        ]
        self._policies.append((step.pop("phases"), np.bincount(inputs.position), log_probs))
        step |= subsample_moves(inputs.position, log_probs, chosen, self._moves_kept, self._rng)
        kept = step.pop("kept")
        step |= {"values": values, "actions": inputs.action[kept], "priors": inputs.prior[kept]}
        if self._stores and isinstance(inputs.view, Features):
            everywhere, position = np.arange(inputs.size), inputs.position[kept]
            self._features.append(stored.select(inputs.view, everywhere, kept, position))
        for key, value in step.items():
            self.steps[key].append(value)
        return actions

    def costs(self, rounds: list[Rounds], observer: BeliefNetwork) -> list[Array]:
        """[n, 2] for each step: what its decisions are charged for giving their cards away."""
        players = self.steps["players"]
        views = (Observation(rounds[0].rules, rows) for rows in self.steps["observations"])
        moments = np.concatenate([np.where(in_turns(seen.phase), now(seen), -1) for seen in views])
        bits = concealment.bits_given_away(observer, rounds, np.concatenate(players), moments)
        self.statistics.add("secrecy/bits_per_round", bits, sum(map(len, rounds)))
        costs = np.zeros((len(bits), 2), np.float32)
        costs[:, MARGIN] = self._recipe.conceal * bits / MARGIN_UNIT
        return np.split(costs, np.cumsum([len(step) for step in players])[:-1])

    def samples(self, outcomes: Array, costs: list[Array] | None) -> Samples:
        recipe, players, values = self._recipe, self.steps.pop("players"), self.steps.pop("values")
        errors = gae.advantages(players, values, outcomes, recipe.value_lambda, costs)
        units = np.array([1, recipe.margin_scale(self._rules)], np.float32)  # WIN, MARGIN
        if recipe.generated:  # or the few sets whose scores swing wildly would drown the rest
            spread = np.sqrt(np.mean(errors[:, MARGIN] ** 2))
            units[MARGIN] = max(units[MARGIN], spread / USUAL_ERROR)
        weights = np.array([recipe.win_weight, recipe.margin_weight], np.float32) / units
        advantages = gae.advantages(players, values, outcomes, recipe.gae_lambda, costs) @ weights
        targets = errors + np.concatenate(values)
        targets[:, MARGIN] -= np.concatenate(self.steps.pop("margins"))
        if self._features:  # then the update needs no observations, which are large
            self.steps["observations"] = [rows[:, :0] for rows in self.steps["observations"]]
        rest = {key: np.concatenate(parts) for key, parts in self.steps.items()}
        self.statistics.add_decisions(*map(np.concatenate, zip(*self._policies, strict=True)))
        features = stored.joined(self._features) if self._features else None
        return Samples(self._rules, features, units, **rest, advantages=advantages, targets=targets)
