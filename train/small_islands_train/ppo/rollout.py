"""Playing whole games with the learner's current weights.

A rollout depends on the games' indices and the weights alone, so any worker can play it again.
"""

from collections import Counter, defaultdict

import numpy as np
import torch

from small_islands_agents import SKILLS, Agent, load
from small_islands_agents.beliefs import BeliefNetwork
from small_islands_agents.network import MARGIN, MARGIN_UNIT, WIN, Network, NetworkAgent, best_by
from small_islands_env import Batch, Observation
from small_islands_env.features import extract
from small_islands_env.model import MAX_SEATS, in_turns, margins, now
from small_islands_env.typing import Array, Index
from small_islands_train.beliefs.rounds import RoundRecorder, Rounds
from small_islands_train.ppo import concealment, gae
from small_islands_train.ppo.games import TrainingGames
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import Samples, subsample_moves
from small_islands_train.ppo.statistics import Statistics
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.runtime.process import keep_freed_memory

Rollout = tuple[Samples | None, Statistics, list[Rounds]]  # the rounds are for the observer


def play(
    games: range,
    recipe: PPORecipe,
    network: Network,
    opponent: str | Network | None,
    observer: BeliefNetwork | None = None,
) -> Rollout:
    """These games of the run. There are no samples if the learner had no decision in them."""
    if recipe.workers or recipe.address:  # then this process is one of our workers
        torch.set_num_threads(recipe.threads)
        keep_freed_memory()
    rng = np.random.default_rng([recipe.seed, games.start])
    groups, actor = _deal(games, recipe, opponent, rng), _Actor(recipe, network, rng)
    outcomes = np.zeros((len(games), MAX_SEATS, 2), np.float32)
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
            rounds += group.recorder.rounds(group.rows.start, rng, group.learner_seats)
    if not actor.steps:
        return None, actor.statistics, rounds
    costs = actor.costs(rounds, observer) if observer and rounds else None
    return actor.samples(outcomes.reshape(-1, 2), costs), actor.statistics, rounds


def _deal(
    games: range, recipe: PPORecipe, opponent: str | Network | None, rng: np.random.Generator
) -> list[TrainingGames]:
    """Share the games among the set-ups. Against an opponent, the learner has one random seat."""
    setups, groups, first = recipe.setups, [], 0
    learned, deals = np.isin(SKILLS, recipe.skills), TRAINING_SEEDS + recipe.seed
    for rules, size in Counter(setups[at] for at in sorted(g % len(setups) for g in games)).items():
        batch = Batch(rules, size, deals, first=games.start + first, backend=recipe.backend)
        seats = np.tile(np.arange(MAX_SEATS) < rules.players, (size, 1))
        seed = int(rng.integers(2**32))
        rival: Agent | None = None
        if opponent is not None and not rules.solo:
            lone = rng.random(size) < recipe.opponent_share
            seats[lone] = np.arange(MAX_SEATS) == rng.integers(rules.players, size=(lone.sum(), 1))
            spec = opponent if isinstance(opponent, str) else NetworkAgent(opponent, rules, seed)
            rival = load(spec, rules, seed)
        partner = None if learned.all() else load(recipe.partner, rules, seed)
        groups.append(TrainingGames(batch, first, seats, rival, learned, partner))
        first += size
    return groups


class _Actor:
    """Samples the learner's moves, and keeps what the update needs of each step."""

    def __init__(self, recipe: PPORecipe, network: Network, rng: np.random.Generator) -> None:
        self._recipe, self._rules, self._network, self._rng = recipe, recipe.setups[0], network, rng
        self.steps: dict[str, list[Array]] = defaultdict(list)
        self.statistics = Statistics()

    def act(self, step: dict[str, Array]) -> Index:
        if not len(step["players"]):
            return np.zeros(0, np.intp)
        rng, masks, phases = self._rng, step.pop("masks"), step.pop("phases")
        features = extract(self._rules, step["observations"], masks, step["rivals_cards"])
        with torch.inference_mode():
            log_probs, _, values = (part.cpu().numpy() for part in self._network(features))
        values[:, MARGIN] += step["margins"]  # now both columns predict a final outcome
        gumbel = -np.log(rng.standard_exponential(len(log_probs), np.float32) + np.float32(1e-30))
        chosen = best_by(features.position, log_probs + gumbel, len(values))
        self.statistics.add_decisions(phases, features.position, log_probs)
        step |= subsample_moves(features.position, log_probs, chosen, self._recipe.moves_kept, rng)
        kept = step.pop("kept")
        step |= {"actions": features.action[kept].astype(np.int16), "priors": features.prior[kept]}
        for key, value in (step | {"values": values}).items():
            self.steps[key].append(value)
        return features.action[chosen]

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
        weights = np.array([recipe.win_weight, recipe.margin_weight], np.float32)  # WIN, MARGIN
        advantages = gae.advantages(players, values, outcomes, recipe.gae_lambda, costs) @ weights
        targets = gae.advantages(players, values, outcomes, recipe.value_lambda, costs)
        targets += np.concatenate(values)
        targets[:, MARGIN] -= np.concatenate(self.steps.pop("margins"))
        rest = {key: np.concatenate(parts) for key, parts in self.steps.items()}
        return Samples(**rest, advantages=advantages, targets=targets)
