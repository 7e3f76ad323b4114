"""The keys of a PPO recipe."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import torch
from pydantic import Field, model_validator
from torch import nn

from small_islands_agents import SKILLS
from small_islands_agents.beliefs import load_belief_network
from small_islands_agents.loading import CHAMPIONS
from small_islands_agents.network import Network, grow, load_network, make_network, settings_of
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env.components import GENERATOR_VERSION, KNOBS, Components, generate_components
from small_islands_env.features import point_scale
from small_islands_train.runs.recipe import TRAINING_SEEDS, Many, Number, Recipe, Whole, Word

LEAST_GAMES_EACH = 8  # for `AUTO`: with fewer, a worker costs more than it saves
PAST = "past"  # as an opponent: an earlier version of the learner


class PPORecipe(Recipe):
    network: str = ""  # "module:Class"; empty for the kit's own
    network_settings: Mapping[str, Any] = {}  # its keyword arguments
    start_from: str = ""  # initial weights: an agent file, a run folder or "champion"
    grow: bool = False  # widen them to this recipe's shape

    generated: Word = ""  # a family of random component sets to train on
    generated_share: Number = Field(1.0, ge=0, le=1)  # of the games; the rest use `components`
    generated_knobs: Mapping[str, Any] = {}
    generator_version: Whole = Field(GENERATOR_VERSION, ge=1, le=10**6)

    skills: Many[Word] = SKILLS  # what the network decides
    partner: str = "greedy"  # who makes the learner's other decisions
    opponents: Many[str] = ()  # the league: agents, or "past"; one is drawn per iteration
    opponent_share: Number = Field(0.25, ge=0, le=1)  # of the games; the rest are self-play
    snapshots: Whole = Field(8, ge=1, le=100)  # past versions kept for the league
    snapshot_every: Whole = Field(20, ge=1, le=10**6)  # iterations

    games: Whole = Field(64, ge=1, le=20_000)  # whole games per iteration, over all workers
    minibatch: Whole = Field(512, ge=2, le=10**6)
    epochs: Whole = Field(1, ge=1, le=100)
    learning_rate: Number = Field(0.007, ge=0, le=1)  # like `entropy`, it moves to its final value
    final_learning_rate: Number = Field(0.0, ge=0, le=1)
    entropy: Number = Field(0.02, ge=0, le=10)
    final_entropy: Number = Field(0.005, ge=0, le=10)
    clip: Number = Field(0.2, ge=0, le=10)
    gae_lambda: Number = Field(0.8, ge=0, le=1)  # per move of the same seat; there is no discount
    value_lambda: Number = Field(0.9, ge=0, le=1)  # the same, for the values' targets
    win_weight: Number = Field(0.5, ge=0, le=100)  # of the final reward
    margin_weight: Number = Field(1.0, ge=0, le=100)  # of ten points' lead over the rivals' mean
    value_weight: Number = Field(0.5, ge=0, le=100)
    moves_kept: Number = Field(12.0, ge=1, le=10**9)  # of a position, for the update
    samples_kept: Number = Field(1.0, ge=0.01, le=1)  # the share that the update learns from

    conceal: Number = Field(0.0, ge=0, le=1_000)  # points of margin charged for a bit given away
    observer: str = ""  # a belief file or "champion", from which the learner's observer starts

    @model_validator(mode="after")
    def _fits(self) -> Self:
        if self.network_settings and not self.network:
            raise InvalidInput("network_settings: are for a `network` of your own")
        if self.grow and (self.network or not self.start_from):
            raise InvalidInput("grow: needs `start_from`, and the kit's own network")
        if self.generated_knobs and not self.generated:
            raise InvalidInput('generated_knobs: need a family, such as generated = "mixed"')
        if self.generated and self.generator_version != GENERATOR_VERSION:
            raise InvalidInput(
                f"generator_version: this release has generator {GENERATOR_VERSION}, whose sets "
                f"are not those of {self.generator_version}"
            )
        if self.generated:
            with files.naming("generated"):
                checks.keys(self.generated_knobs, "knobs", KNOBS)
                for rules in self.setups:
                    replace(rules, components=self._generated_set(0))
        checks.count(self.skills, "skills", 1, len(SKILLS))
        for skill in self.skills:
            checks.one_of(skill, "skills", SKILLS)
        if not self.win_weight and not self.margin_weight:
            raise InvalidInput("win_weight and margin_weight: with both 0 there is no reward")
        if self.conceal and not self.margin_weight:
            raise InvalidInput("conceal: is charged in points, so margin_weight must be above 0")
        return self

    @property
    def useful_workers(self) -> int:
        return self.games // LEAST_GAMES_EACH

    @property
    def learned_skills(self) -> tuple[tuple[str, ...], str]:
        return self.skills, self.partner

    def setups_for(self, iteration: int) -> list[Rules]:
        """Each item of `players` draws its own components, the same for all workers."""
        rng, setups = np.random.default_rng([self.seed, iteration, 3]), []
        for players in self.players:
            own = [rules for rules in self.setups if rules.players == players]
            own = own[: len(own) // self.players.count(players)]
            if self.generated and rng.random() < self.generated_share:
                drawn = self._generated_set(int(rng.integers(TRAINING_SEEDS)))
                own = [replace(rules, components=drawn) for rules in own]
            setups += own
        return setups if self.generated else self.setups

    def _generated_set(self, number: int) -> Components:
        """As for deals, lower seeds are left for tests."""
        return generate_components(TRAINING_SEEDS + number, self.generated, **self.generated_knobs)

    def margin_scale(self, rules: Rules) -> float:
        """Generated sets count alike, however large their rewards."""
        return point_scale(rules) if self.generated else 1.0

    @property
    def any_components(self) -> bool:
        return bool(self.generated and self.generated_share)

    @property
    def architecture(self) -> str | type[nn.Module]:
        return self.network or Network

    @property
    def inputs(self) -> dict[str, tuple[str, ...]]:
        start = () if self.start_from in ("", *CHAMPIONS) else (self.start_from,)
        opponents = tuple(spec for spec in self.opponents if spec != PAST)
        return super().inputs | {
            "start_from": start,
            "partner": (self.partner,),
            "opponents": opponents,
        }

    def settled(self, *, fresh: bool) -> Self:
        recipe = self
        if self.network and self.start_from in CHAMPIONS and "start_from" not in self.overridden:
            warnings.warn(
                f"{self.network} starts from random weights, as the champion's are another "
                "network's; --set start_from= names a run to start from",
                stacklevel=3,
            )
            recipe = recipe.changed(start_from="", overridden=(*self.overridden, "start_from"))
        if recipe.start_from and fresh:
            with files.naming("start_from"):
                start = load_network(self.start_from, self.network or None)
            if self.grow and isinstance(start, Network):
                with torch.random.fork_rng(devices=[]):
                    grow(start, self.shape)
            theirs = settings_of(start)
            if theirs | dict(self.network_settings) != theirs:
                raise InvalidInput(f"network_settings: {self.start_from} has others: {theirs}")
            if theirs:
                changed = (*self.overridden, "network_settings")
                recipe = recipe.changed(network_settings=theirs, overridden=changed)
        return recipe

    def check_needs(self, *, fresh: bool) -> None:
        with files.naming("network"), torch.random.fork_rng(devices=[]):
            if not self.start_from:
                make_network(self.architecture, self.setups[0], self.network_settings, self.shape)
        if self.conceal and self.observer and fresh:
            with files.naming("observer"):
                for setup in self.setups:
                    load_belief_network(self.observer, setup)
