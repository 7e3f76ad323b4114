"""Rollouts of fixed width: games stay in flight, and each iteration cuts a segment from them."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from itertools import groupby
from typing import cast

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from small_islands_agents.arena.playing import naming_failures
from small_islands_agents.network import Inputs, Network
from small_islands_agents.network.agent import best_by
from small_islands_agents.network.compiled import Compiled
from small_islands_agents.network.model import MARGIN
from small_islands_env import InvalidInput, Observation, Rules
from small_islands_env.features import Features
from small_islands_env.typing import Array, Index
from small_islands_train.ppo import samples
from small_islands_train.ppo.concealment import Observer
from small_islands_train.ppo.games import MOST_MOVES, Games, Ledger
from small_islands_train.ppo.samples import Decisions, Positions, Segment, Statistics, joined
from small_islands_train.ppo.settings import OWN_SET, PPORecipe

_MOST_STORED = 1_900_000  # moves of an iteration; the features of more would fill gigabytes


class Rollout:
    """One worker's games. All chance follows from the seed, the iteration and the worker's rank.

    state: what `state` returned. If it is of another number of workers, new games are dealt.
    """

    def __init__(
        self,
        recipe: PPORecipe,
        network: nn.Module,
        rank: int = 0,
        workers: int = 1,
        state: Mapping[str, Tensor] | None = None,
        observer: Observer | None = None,
    ) -> None:
        self.recipe, self.network, self._place = recipe, network, [rank, workers]
        self._observer = observer
        self.statistics = Statistics()  # of the last iteration
        self._shares = recipe.shares(rank, workers)
        self._games: list[Games | None] = [None] * len(self._shares)
        self._sets = np.full(len(self._shares), OWN_SET)  # the number of each one's components
        self._waiting: dict[int, Decisions] = {}  # by set: those that were not complete
        # The update may leave a move out only if that changes no other move's logit.
        independent = getattr(network, "independent_moves", type(network) is Network)
        self._moves_kept = recipe.moves_kept if independent else np.inf
        if state and state["place"].tolist() == self._place:
            self._restore({key: tensor.numpy().copy() for key, tensor in state.items()})

    @naming_failures()
    def collect(self, iteration: int, past: Sequence[nn.Module] = ()) -> list[Segment]:
        """Play on for `segment` decisions a game. Each component set gives a segment of its own.

        past: the snapshots from which one is drawn for the opponent "past".
        """
        rng = np.random.default_rng([self.recipe.seed, iteration, self._place[0], 1])
        self.statistics, segments = Statistics(), []
        compiles = self.recipe.device == "cpu" and Compiled.fits(self.network)
        self._compiled = Compiled(cast(Network, self.network)) if compiles else None
        self._deal(iteration, rng)
        snapshot = past[int(rng.integers(len(past)))] if past else self.network
        for number in dict.fromkeys(self._sets.tolist()):
            batches = [g for g, n in zip(self._games, self._sets, strict=True) if g and n == number]
            for games in batches:
                games.prepare(int(rng.integers(2**32)), snapshot)
            segments += self._play(number, batches, rng)
        return segments

    def state(self) -> dict[str, Tensor]:
        if not any(self._games):
            return {}
        tables = [(f"games {at}", vars(g.ledger)) for at, g in enumerate(self._games) if g]
        tables += [(f"waiting {number}", vars(part)) for number, part in self._waiting.items()]
        arrays = {f"{name}/{key}": array for name, table in tables for key, array in table.items()}
        arrays |= {"place": np.array(self._place), "sets": self._sets}
        return {key: torch.tensor(array) for key, array in arrays.items()}

    @naming_failures()
    def _restore(self, arrays: Mapping[str, Array]) -> None:
        self._sets = arrays["sets"]
        for at, (share, number) in enumerate(zip(self._shares, self._sets.tolist(), strict=True)):
            ledger = Ledger(*(arrays[f"games {at}/{key.name}"] for key in fields(Ledger)))
            rules = self.recipe.with_set(share.rules, number)
            self._games[at] = Games(self.recipe, rules, ledger, self.network)
            if f"waiting {number}/players" in arrays:
                columns = (arrays[f"waiting {number}/{key.name}"] for key in fields(Decisions))
                self._waiting[number] = Decisions(*columns)

    def _deal(self, iteration: int, rng: Generator) -> None:
        """The first games; with `generated`, also the next set wherever all games have ended."""
        recipe = self.recipe
        for _, group in groupby(range(len(self._shares)), lambda at: self._shares[at].item):
            together = list(group)
            if any((games := self._games[at]) and not games.batch.done.all() for at in together):
                continue
            self._sets[together] = number = recipe.draw_set(rng)
            for at in together:
                _, setup, slots = self._shares[at]
                rules = recipe.with_set(setup, number)
                ledger = Ledger.new(recipe, rules, iteration * recipe.width + slots, rng)
                self._games[at] = Games(recipe, rules, ledger, self.network)

    def _play(self, number: int, batches: list[Games], rng: Generator) -> list[Segment]:
        """These games share their components, so one call of the network serves them all."""
        rules, wanted = batches[0].rules, self.recipe.segment * sum(len(g.batch) for g in batches)
        stores = wanted * min(self._moves_kept, 100) <= _MOST_STORED
        steps: list[tuple[Decisions, Features | None]] = []
        if waiting := self._waiting.pop(number, None):
            view = waiting.inputs(self.network, rules).view if stores else None
            steps.append((waiting, view if isinstance(view, Features) else None))

        made = idle = 0
        while made < wanted and idle < MOST_MOVES:
            if not (playing := [games for games in batches if not games.batch.done.all()]):
                break
            asked = [games.positions() for games in playing]
            ends, actions = np.cumsum([len(part.players) for part in asked]), np.zeros(0, np.intp)
            if ends[-1]:
                actions, decisions, features = self._decide(rules, joined(asked), stores, rng)
                steps.append((decisions, features))
            for games, own in zip(playing, np.split(actions, ends[:-1]), strict=True):
                games.step(own, rng)
            made, idle = made + len(actions), 0 if len(actions) else idle + 1
        self.statistics.steps += made
        if not steps:
            return []
        stored = samples.joined_features([f for _, f in steps if f]) if steps[0][1] else None
        return [self._cut(number, batches, joined([d for d, _ in steps]), stored, rng)]

    def _cut(
        self,
        number: int,
        batches: list[Games],
        decisions: Decisions,
        stored: Features | None,
        rng: Generator,
    ) -> Segment:
        """Unless its game is over, each seat's last decision waits for the next iteration."""
        rules, players, ended = batches[0].rules, decisions.players, dict[int, Array]()
        for games in batches:
            ended |= games.outcomes
            if games.last_observations:
                self.statistics.add_games(Observation(rules, np.vstack(games.last_observations)))
            if self._observer and games.recorder:
                self._observer.charge(decisions, games.recorder.rounds(rng), self.statistics)
        outcomes = np.array([ended.get(p, (np.nan, np.nan)) for p in players.tolist()], np.float32)
        stages = np.arange(len(players))
        if self._observer:  # it charges for whole rounds, so all of the last one waits
            stages = Observation(rules, decisions.observations).round
        last = dict(zip(players.tolist(), stages.tolist(), strict=True))
        waits = np.isnan(outcomes[:, 0]) & (stages == [last[p] for p in players.tolist()])
        if waits.any():
            self._waiting[number] = decisions.select(np.flatnonzero(waits))
        return Segment(rules, decisions, stored, outcomes, ~waits)

    def _decide(
        self, rules: Rules, asked: Positions, stores: bool, rng: Generator
    ) -> tuple[Index, Decisions, Features | None]:
        """Draw the learner's actions [N], and keep what the update needs."""
        size = len(asked.players)
        position = np.repeat(np.arange(size), asked.move_counts)
        seen = asked.observations, position, asked.actions, asked.privileged_cards
        inputs, twins = Inputs.distinct(self.network, rules, *seen)
        if self._compiled and isinstance(inputs.view, Features):
            log_probs, _, values = self._compiled(inputs.view, critic=True)
        else:
            with torch.no_grad():
                log_probs, _, values = (part.cpu().numpy() for part in inputs.run(self.network))
        if np.isnan(log_probs).any():
            raise InvalidInput("training diverged, as the logits are NaN; lower learning_rate")
        values[:, MARGIN] += asked.margins  # now both columns predict a final outcome
        draws = rng.standard_exponential(len(log_probs), np.float32) + np.float32(1e-30)
        chosen = best_by(inputs.position, log_probs - np.log(draws), size)  # Gumbel's trick
        among = np.flatnonzero(twins == chosen[position])  # the moves that look like the chosen one
        actions = asked.actions[among[best_by(position[among], rng.random(len(among)), size)]]
        phases = Observation(rules, asked.observations).phase
        self.statistics.add_policy(phases, inputs.position, log_probs)

        kept, log_keep = sample_moves(log_probs, chosen, self._moves_kept, rng)
        position, logits = inputs.position[kept], log_probs[kept] - log_keep
        counts, chosen = np.bincount(position), kept.searchsorted(chosen)
        decisions = Decisions(
            **vars(replace(asked, move_counts=counts, actions=inputs.action[kept])),
            priors=inputs.prior[kept] - log_keep,
            chosen=chosen - (counts.cumsum() - counts),
            log_probs=logits[chosen] - np.log(np.bincount(position, np.exp(logits)), dtype="f4"),
            values=values,
            costs=np.zeros(size, np.float32),
        )
        if not stores or not isinstance(inputs.view, Features):
            return actions, decisions, None
        return actions, decisions, samples.select(inputs.view, np.arange(size), kept, position)


def sample_moves(
    log_probs: Array, chosen: Index, most: float, rng: Generator
) -> tuple[Index, Array]:
    """Keep the chosen moves, and any other with `most` times its probability as its chance.

    Most legal moves are so unlikely that they add nothing to a gradient. Given what was kept, the
    chosen move is an exact draw from the softmax of `logit - log_keep` over it, so PPO can learn on
    these few moves alone (the "sampled softmax"). Returns the kept moves and their `log_keep`.
    """
    log_keep = np.minimum(log_probs + np.float32(np.log(most)), 0)
    keep = rng.random(len(log_probs), np.float32) < np.exp(log_keep)
    keep[chosen] = True
    return np.flatnonzero(keep), log_keep[keep]
