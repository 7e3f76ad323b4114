"""The keys of a PPO recipe, and what follows from them. docs/training.md describes each."""

import inspect
import warnings
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from functools import cached_property, partial
from itertools import groupby
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from torch import Tensor, nn

from small_islands_agents import factories
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.beliefs.model import BeliefNetwork, load_belief_network
from small_islands_agents.loading import CHAMPIONS, names_code
from small_islands_agents.network import Network, Shape, load_network, make_network
from small_islands_agents.network.architectures import class_of, settings_of
from small_islands_agents.network.model import grow
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.validation import by
from small_islands_env.components import GENERATOR_VERSION, KNOBS, generate_components
from small_islands_env.typing import Index
from small_islands_train.beliefs import fitting
from small_islands_train.runs.recipe import (
    SHAPE_KEYS,
    TRAINING_SEEDS,
    Many,
    Number,
    Recipe,
    Whole,
    Word,
)

PAST = "past"  # as an opponent: an earlier version of the learner
OWN_SET = -1  # as the number of a generated set: the recipe's `components`
_LEAST_GAMES_EACH = 8  # with fewer, a worker costs more than it saves


class Share(NamedTuple):
    """A worker's games under one set-up."""

    item: int  # of `players`; those of one item play with the same generated set
    rules: Rules
    slots: Index  # their places among all workers' games


class PPORecipe(Recipe):
    """The keys of `algorithm = "ppo"`."""

    network: str = ""  # "module:Class"; empty for the kit's own
    network_settings: Mapping[str, Any] = {}  # its keyword arguments
    loss: str = ""  # "module:function" that adds terms to the loss, or replaces some
    loss_settings: Mapping[str, Any] = {}
    start_from: str = ""  # initial weights: an agent file, a run folder or "champion"
    grow: Annotated[bool, by(checks.flag)] = False  # widen them to this recipe's shape

    generated: Word = ""  # a family of random component sets to train on
    generated_share: Number = Field(1.0, ge=0, le=1)  # of the games; the rest use `components`
    generated_knobs: Mapping[str, Any] = {}
    generator_version: Whole = GENERATOR_VERSION

    skills: Many[Annotated[str, by(checks.word, SKILLS)]] = Field(SKILLS, min_length=1)
    partner: str = "greedy"  # who makes the decisions outside `skills`
    opponents: Many[str] = ()  # the league: agents, or "past"; one is drawn for each game
    opponent_weights: Many[Annotated[Number, Field(ge=0)]] = ()  # by default, all alike
    opponent_share: Number = Field(0.25, ge=0, le=1)  # of the games; the rest are self-play
    snapshots: Whole = Field(8, ge=1, le=100)  # past versions kept for the league
    snapshot_every: Whole = Field(20, ge=1, le=10**6)  # iterations

    games: Whole = Field(256, ge=1, le=20_000)  # in flight, over all workers
    segment: Whole = Field(32, ge=1, le=1_000)  # the learner's decisions per game and iteration
    minibatch: Whole = Field(512, ge=2, le=10**6)
    epochs: Whole = Field(1, ge=1, le=100)
    learning_rate: Number = Field(0.007, ge=0, le=1)  # each moves to its final value
    final_learning_rate: Number = Field(0.0, ge=0, le=1)
    weight_decay: Number = Field(0.0, ge=0, le=1)  # as in AdamW
    entropy: Number = Field(0.02, ge=0, le=10)  # of the KL divergence from the prior
    final_entropy: Number = Field(0.005, ge=0, le=10)
    magnet: Number = Field(0.0, ge=0, le=100)  # of the KL divergence from an earlier self
    magnet_rate: Number = Field(0.02, ge=0, le=1)  # how far that follows in an iteration
    barrier: Number = Field(0.0, ge=0, le=10)  # of the log barrier, which keeps all moves in play
    final_barrier: Number = Field(0.0, ge=0, le=10)
    clip: Number = Field(0.2, ge=0, le=10)
    gae_lambda: Number = Field(0.8, ge=0, le=1)  # per move of the same seat; there is no discount
    value_lambda: Number = Field(0.9, ge=0, le=1)  # the same, for the values' targets
    win_weight: Number = Field(0.5, ge=0, le=100)  # of the final reward
    margin_weight: Number = Field(1.0, ge=0, le=100)  # of ten points of margin
    value_weight: Number = Field(0.5, ge=0, le=100)
    moves_kept: Number = Field(12.0, ge=1, le=10**9)  # of a position, for the update
    samples_kept: Number = Field(1.0, ge=0.01, le=1)  # the share that the update learns from

    conceal: Number = Field(0.0, ge=0, le=1_000)  # points of margin charged for a bit given away
    observer: str = ""  # a belief file or "champion", from which the learner's observer starts

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.grow and (self.network or not self.start_from):
            raise InvalidInput("grow: needs `start_from`, and the kit's own network")
        if self.generated and self.generator_version != GENERATOR_VERSION:
            raise InvalidInput(
                f"generator_version: this release has generator {GENERATOR_VERSION}, whose sets "
                f"are not those of {self.generator_version}"
            )
        if self.generated:
            with files.naming("generated"):
                checks.keys(self.generated_knobs, "knobs", KNOBS)
                for rules in self.setups:
                    self.with_set(rules, 0)
        weights = self.opponent_weights
        if weights and (len(weights) != len(self.opponents) or not any(weights)):
            raise InvalidInput("opponent_weights: must be one for each of `opponents`, not all 0")
        if not self.win_weight and not self.margin_weight:
            raise InvalidInput("win_weight and margin_weight: with both 0 there is no reward")
        if self.conceal and not self.margin_weight:
            raise InvalidInput("conceal: is charged in points, so margin_weight must be above 0")
        return self

    @property
    def ignored(self) -> dict[str, str]:
        with files.naming("network"):
            kind = class_of(self.network or Network)
        skips_moves = getattr(kind, "independent_moves", kind is Network)
        has_rivals, learns_all = max(self.players) > 1, set(self.skills) == set(SKILLS)
        needs = [  # keys, whether they have an effect, and what they lack
            (SHAPE_KEYS, issubclass(kind, Network), "that `network` takes `network_settings`"),
            (SHAPE_KEYS, self.grow or not self.start_from, "`start_from` has a shape; see `grow`"),
            (["moves_kept"], skips_moves, "that `network` does not promise `independent_moves`"),
            (["network_settings"], self.network, "it is for a `network` of your own"),
            (["loss_settings"], self.loss, "it is for a `loss` of your own"),
            (["generated_share", "generated_knobs"], self.generated, "it needs `generated`"),
            (["partner"], not learns_all, "the network learns all `skills`"),
            (["opponents", "conceal"], has_rivals, "a solo game has no rival"),
            (["opponent_share"], self.opponents, "it needs `opponents`"),
            (["snapshots", "snapshot_every"], PAST in self.opponents, '`opponents` has no "past"'),
            (["magnet_rate"], self.magnet, "it needs `magnet`"),
            (["observer"], self.conceal, "it needs `conceal`"),
        ]
        reasons = {key: why for keys, matter, why in needs if not matter for key in keys}
        return super().ignored | reasons

    @property
    def inputs(self) -> dict[str, tuple[str, ...]]:
        return super().inputs | {
            "start_from": () if self.start_from in ("", *CHAMPIONS) else (self.start_from,),
            "partner": (self.partner,),
            "opponents": tuple(spec for spec in self.opponents if spec != PAST),
        }

    @property
    def learned_skills(self) -> tuple[tuple[str, ...], str]:
        return self.skills, self.partner

    @property
    def any_components(self) -> bool:
        return bool(self.generated and self.generated_share)

    @property
    def useful_workers(self) -> int:
        return max(self.games // _LEAST_GAMES_EACH, 1)

    def settled(self, *, fresh: bool) -> Self:
        """The shape and the settings that are recorded are those of the network to start from."""
        facts: dict[str, Any] = {}
        if self.network and self.start_from in CHAMPIONS and "start_from" not in self.overridden:
            warnings.warn(
                f"{self.network} starts from random weights, as the champion's are another "
                "network's; --set start_from= names a run to start from",
                stacklevel=3,
            )
            facts = {"start_from": ""}
        elif self.start_from and fresh:
            start = self.new_network()
            facts = asdict(start.shape) if isinstance(start, Network) else {}
            facts["network_settings"] = theirs = settings_of(start)
            asked = {key: getattr(self, key) for key in SHAPE_KEYS if key in self.overridden}
            for key, value in (
                asked | {"network_settings": {**theirs, **self.network_settings}}
            ).items():
                if value != facts.get(key, value):
                    raise InvalidInput(
                        f"{key}: would be ignored: {self.start_from} has {facts[key]}"
                    )
        changes = {key: value for key, value in facts.items() if value != getattr(self, key)}
        return self.changed(**changes, overridden=sorted({*self.overridden, *changes}))

    def check_needs(self, *, fresh: bool) -> None:
        super().check_needs(fresh=fresh)
        self.own_loss()
        if not self.start_from:
            self.new_network()
        if self.conceal and fresh:
            self.new_observer(fresh=True)

    def new_network(self, restored: Mapping[str, Tensor] | None = None) -> nn.Module:
        """As a run begins; or one that fits `restored` weights, as `start_from` may be gone."""
        if self.start_from and not restored:
            with files.naming("start_from"):
                network: Any = load_network(self.start_from, self.network or None)
            network = grow(network, self.shape, self.seed) if self.grow else network
        else:
            kind, shape = self.network or Network, Shape.of(restored or {}) or self.shape
            with files.naming("network"):
                network = make_network(
                    kind, self.setups[0], self.network_settings, shape, self.seed
                )
        return network.to(self.device).eval()  # type: ignore[no-any-return]

    def new_observer(self, *, fresh: bool) -> BeliefNetwork:
        observer = fitting.new_network(self.seed)
        for rules in self.setups[::-1] if self.observer and fresh else ():  # it must fit them all
            with files.naming("observer"):
                observer = load_belief_network(self.observer, rules)
        observer.own_set = self.setups[0].component_set.fingerprint
        return observer

    def own_loss(self) -> Callable[..., Mapping[str, Tensor]] | None:
        if not self.loss:
            return None
        with files.naming("loss"):
            if not factories.is_reference(self.loss):
                raise InvalidInput(f"must be module:function, not {checks.show(self.loss)}")
            function: Any = factories.find(self.loss)
            try:
                inspect.signature(function).bind("minibatch", "outputs", **self.loss_settings)
            except TypeError as error:
                wanted = "(minibatch, outputs, **loss_settings)"
                raise InvalidInput(f"{self.loss} must take {wanted}: {error}") from None
        return partial(function, **self.loss_settings)

    @cached_property
    def names_code(self) -> bool:
        return any(map(names_code, (self.network, self.loss, self.partner, *self.opponents)))

    @cached_property
    def league(self) -> dict[str, float]:
        """Each opponent once, with its chance to be drawn."""
        weights, chances = self.opponent_weights or [1.0] * len(self.opponents), dict[str, float]()
        for spec, weight in zip(self.opponents, weights, strict=True):
            chances[spec] = chances.get(spec, 0) + weight / sum(weights)
        return chances

    @property
    def width(self) -> int:
        """`games`, rounded up so that every set-up has as many."""
        return -(-self.games // len(self.setups)) * len(self.setups)

    def shares(self, rank: int, workers: int) -> list[Share]:
        """A worker gets few set-ups, since each costs a step of its own."""
        slots = []
        for item, players in enumerate(self.players):
            own = [rules for rules in self.setups if rules.players == players]
            own = own[: len(own) // self.players.count(players)]
            slots += [(item if self.generated else 0, rules) for rules in own]
        slots = sorted(slots * (self.width // len(slots)), key=slots.index)
        own_slots = np.array_split(np.arange(self.width), workers)[rank].tolist()
        return [
            Share(*key, np.array([*same])) for key, same in groupby(own_slots, slots.__getitem__)
        ]

    def draw_set(self, rng: np.random.Generator) -> int:
        is_generated = self.generated and rng.random() < self.generated_share
        return int(rng.integers(TRAINING_SEEDS)) if is_generated else OWN_SET

    def with_set(self, rules: Rules, number: int) -> Rules:
        """As for deals, the generator's lower seeds are left for tests."""
        if number == OWN_SET:
            return rules
        drawn = generate_components(TRAINING_SEEDS + number, self.generated, **self.generated_knobs)
        return replace(rules, components=drawn)
