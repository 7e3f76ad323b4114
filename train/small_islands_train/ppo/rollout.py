"""Playing whole games with the learner's current weights.

A rollout depends on the games' indices and the weights alone, so any worker can play it again.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from small_islands_agents.beliefs.history import now

from small_islands_agents import SKILLS, Agent, load
from small_islands_agents.beliefs import BeliefNetwork
from small_islands_agents.network import (
    MARGIN,
    MARGIN_UNIT,
    WIN,
    Network,
    NetworkAgent,
    best_by,
    extract,
)
from small_islands_env import Batch, Observation, Rules
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.reveal import in_turns
from small_islands_env.typing import Array, Index
from small_islands_train.beliefs.rounds import RoundRecorder, Rounds
from small_islands_train.ppo import concealment, gae
from small_islands_train.ppo.games import TrainingGames
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import Samples, thin
from small_islands_train.ppo.statistics import Statistics
from small_islands_train.runs.recipe import TRAINING_SEEDS
from small_islands_train.runtime.process import keep_freed_memory


class Rollout(NamedTuple):
    samples: Samples | None  # the learner's decisions, if it had any
    statistics: Statistics
    rounds: list[Rounds]  # for the observer, if there is one


def play(
    games: range,
    recipe: PPORecipe,
    network: Network,
    opponent: str | Network | None,
    observer: BeliefNetwork | None = None,
) -> Rollout:
    """These games of the run."""
    torch.set_num_threads(recipe.threads)  # this may be a worker's process
    keep_freed_memory()
    rng = np.random.default_rng([recipe.seed, games.start])
    groups = _seat(games, recipe, opponent, rng)
    firsts = np.cumsum([0, *(len(group.batch) for group in groups)])
    outcomes = np.zeros((firsts[-1], MAX_SEATS, 2), np.float32)
    steps: dict[str, list[Array]] = defaultdict(list)
    statistics = Statistics()
    for group in groups if observer else ():
        group.recorder = RoundRecorder(group.batch)

    while playing := [
        (g, at) for g, at in zip(groups, firsts, strict=False) if not g.batch.done.all()
    ]:
        asked = [_ask(group, first) for group, first in playing]
        step = {key: np.concatenate([part[key] for part in asked]) for key in asked[0]}
        actions = np.zeros(0, np.intp)
        if len(step["players"]):
            actions, decided = _decide(
                step, groups[0].batch.rules, recipe, network, rng, statistics
            )
            for key, value in decided.items():
                steps[key].append(value)
        ends = np.cumsum([len(part["players"]) for part in asked])
        for (group, first), answers in zip(playing, np.split(actions, ends[:-1]), strict=True):
            group.answer(answers)
            rewards = group.batch.rewards
            outcomes[first : first + len(rewards), : rewards.shape[1], WIN] += rewards

    rounds = []
    for group, first in zip(groups, firsts, strict=False):
        margins = group.margins() / MARGIN_UNIT
        outcomes[first : first + len(margins), : margins.shape[1], MARGIN] = margins
        statistics.note_games(group.batch, group.learner_seats)
        rounds += group.recorder.rounds(first, rng, group.learner_seats) if group.recorder else []
    if not steps:
        return Rollout(None, statistics, rounds)
    costs = None
    if observer and rounds:
        costs = _costs(steps, rounds, observer, recipe, statistics)
    return Rollout(
        _with_advantages(steps, outcomes.reshape(-1, 2), costs, recipe), statistics, rounds
    )


def _seat(
    games: range, recipe: PPORecipe, opponent: str | Network | None, rng: np.random.Generator
) -> list[TrainingGames]:
    """Share the games among the set-ups. Against an opponent, the learner has one random seat."""
    setups, groups = recipe.setups, []
    learned = np.isin(SKILLS, recipe.skills)
    counts = np.bincount(np.array(games) % len(setups), minlength=len(setups))
    sizes: dict[Rules, int] = defaultdict(int)
    for rules, count in zip(setups, counts.tolist(), strict=True):
        sizes[rules] += count
    first = games.start
    for rules, size in ((rules, size) for rules, size in sizes.items() if size):
        batch = Batch(
            rules, size, TRAINING_SEEDS + recipe.seed, first=first, backend=recipe.backend
        )
        first += size
        seats = np.tile(np.arange(MAX_SEATS) < rules.players, (size, 1))
        seed = int(rng.integers(2**32))
        rival: Agent | None = None
        if opponent is not None and not rules.solo:
            lone = rng.random(size) < recipe.opponent_share
            seats[lone] = np.arange(MAX_SEATS) == rng.integers(rules.players, size=(lone.sum(), 1))
            is_spec = isinstance(opponent, str)
            rival = load(opponent if is_spec else NetworkAgent(opponent, rules, seed), rules, seed)  # type: ignore[arg-type]
        partner = None if learned.all() else load(recipe.partner, rules, seed)
        groups.append(TrainingGames(batch, seats, rival, learned, partner))
    return groups


def _ask(group: TrainingGames, first: int) -> dict[str, Array]:
    games, observations, masks = group.questions()
    seats = group.batch.seat[games]
    return {
        "players": (first + games) * MAX_SEATS + seats,
        "observations": observations,
        "masks": masks,
        "rivals_cards": group.rivals_cards(games),
        "margins": (group.margins()[games, seats] / MARGIN_UNIT).astype(np.float32),
        "phases": group.batch.phase[games],
    }


def _decide(
    step: Mapping[str, Array],
    rules: Rules,
    recipe: PPORecipe,
    network: Network,
    rng: np.random.Generator,
    statistics: Statistics,
) -> tuple[Index, dict[str, Array]]:
    """The actions to play, and what to remember of these decisions."""
    features = extract(rules, step["observations"], step["masks"], step["rivals_cards"])
    with torch.inference_mode():
        output = network(features)
    log_probs, values = output.log_probs.cpu().numpy(), output.privileged_values.cpu().numpy()
    values[:, MARGIN] += step["margins"]  # now both columns foretell a final outcome
    noise = -np.log(rng.standard_exponential(len(log_probs), np.float32) + np.float32(1e-30))
    chosen = best_by(features.position, log_probs + noise, len(values))
    statistics.note_decisions(step["phases"], features.position, log_probs)
    thinned = thin(features.position, log_probs, chosen, recipe.moves_kept, rng)
    kept = thinned.pop("kept")
    return features.action[chosen], {
        **{key: step[key] for key in ("players", "observations", "rivals_cards", "margins")},
        **thinned,
        "actions": features.action[kept].astype(np.int16),
        "priors": features.prior[kept],
        "values": values,
    }


def _costs(
    steps: Mapping[str, list[Array]],
    rounds: list[Rounds],
    observer: BeliefNetwork,
    recipe: PPORecipe,
    statistics: Statistics,
) -> list[Array]:
    """[n, 2] for each step: what its decisions are charged for giving their cards away."""
    views = (Observation(rounds[0].rules, rows) for rows in steps["observations"])
    moments = np.concatenate([np.where(in_turns(seen.phase), now(seen), -1) for seen in views])
    bits = concealment.bits_given_away(observer, rounds, np.concatenate(steps["players"]), moments)
    statistics.note("secrecy/bits_per_round", bits, sum(map(len, rounds)))
    costs = np.zeros((len(bits), 2), np.float32)
    costs[:, MARGIN] = recipe.conceal * bits / MARGIN_UNIT
    return np.split(costs, np.cumsum([len(players) for players in steps["players"]])[:-1])


def _with_advantages(
    steps: dict[str, list[Array]], outcomes: Array, costs: list[Array] | None, recipe: PPORecipe
) -> Samples:
    players, values = steps.pop("players"), steps.pop("values")
    weights = np.zeros(2, np.float32)
    weights[WIN], weights[MARGIN] = recipe.win_weight, recipe.margin_weight
    advantages = gae.advantages(players, values, outcomes, recipe.gae_lambda, costs) @ weights
    targets = gae.advantages(players, values, outcomes, recipe.value_lambda, costs)
    targets += np.concatenate(values)
    targets[:, MARGIN] -= np.concatenate(steps.pop("margins"))
    rest = {key: np.concatenate(parts) for key, parts in steps.items()}
    return Samples(**rest, advantages=advantages, targets=targets)
