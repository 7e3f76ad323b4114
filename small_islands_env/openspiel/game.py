"""OpenSpiel's `Game`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyspiel

from small_islands_env import model
from small_islands_env._plumbing import checks
from small_islands_env.components import TOKENS
from small_islands_env.engine.constants import MAX_EXPEDITION
from small_islands_env.game.game import MAX_MOVES
from small_islands_env.model.layouts import layout
from small_islands_env.openspiel.observer import Observer
from small_islands_env.openspiel.parameters import DEFAULTS, REWARDS, parameters_of, rules_from
from small_islands_env.openspiel.state import SmallIslandsState
from small_islands_env.openspiel.tree import Node, root_of
from small_islands_env.rules import Rules

NAME = "small_islands"


class SmallIslandsGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        parameters = {**DEFAULTS, **(parameters or {})}
        self.rules = rules = rules_from(parameters)
        self.reward = checks.one_of(parameters["reward"], "reward", REWARDS)
        self.layout, self.root = layout(rules), root_of(rules)
        tokens = len(rules.component_set.discovery_tokens)
        most = 1 if self.reward == "win" else _most_points(rules)
        info = pyspiel.GameInfo(
            num_distinct_actions=self.layout.action_size,
            max_chance_outcomes=max(
                len(self.layout.tiles), len(self.layout.cards), tokens, MAX_EXPEDITION + 1
            ),
            num_players=rules.players,
            min_utility=-most if self.reward == "margin" else -1 / (rules.seats - 1),
            max_utility=most,
            utility_sum=None if rules.solo else 0.0,
            max_game_length=MAX_MOVES,
        )
        super().__init__(_game_type(rules.solo), info, parameters | parameters_of(rules))

    def new_initial_state(self) -> "SmallIslandsState":
        return SmallIslandsState(self)

    def state_at(self, node: Node) -> "SmallIslandsState":
        state = SmallIslandsState(self)
        for step in node.path()[1:]:  # only `apply_action` can write OpenSpiel's history
            state.apply_action(step.action)
        return state

    def max_chance_nodes_in_history(self) -> int:
        tokens = len(self.rules.component_set.discovery_tokens)
        return len(self.layout.tiles) + model.ROUNDS * len(self.layout.cards) + tokens**2

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        return Observer(self.rules, iig_obs_type, params)

    def __reduce__(self) -> tuple[Any, ...]:
        return SmallIslandsGame, (self.get_parameters(),)


def _game_type(solo: bool) -> Any:
    kinds = pyspiel.GameType
    return pyspiel.GameType(
        short_name=NAME,
        long_name="Small Islands",
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.GENERAL_SUM if solo else kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL,
        max_num_players=model.MAX_SEATS,
        min_num_players=1,
        provides_information_state_string=True,
        provides_information_state_tensor=True,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=DEFAULTS,
    )


def _most_points(rules: Rules) -> int:
    """A bound on any score. No island holds more of anything than all tiles and tokens do."""
    cards, tiles, components = model.cards(rules), model.tiles(rules).counts, rules.component_set
    most = int(tiles.sum(axis=(1, 2)).max()) + len(TOKENS) * model.MAX_SEATS
    island = np.full((len(model.Count), 1), most)
    island[model.Count.HOUSES], island[model.Count.SIZE] = 0, tiles.shape[1] - 1
    houses = model.HOUSES_PER_SEAT * int(cards.pays(cards.in_play, island).max())
    return houses + most + sum(components.discovery_tokens) + max(components.solo, default=0)


pyspiel.register_game(_game_type(solo=False), SmallIslandsGame)
