"""OpenSpiel's `Game` and `State`, and the rules as its parameters."""

import base64
import json
import re
from collections.abc import Callable, Mapping
from itertools import takewhile
from random import Random
from typing import Any

import numpy as np
import pyspiel

from small_islands_env import model
from small_islands_env._plumbing import checks, files
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components import TOKENS
from small_islands_env.engine.constants import MAX_EXPEDITION
from small_islands_env.game.game import MAX_MOVES
from small_islands_env.observation import layout
from small_islands_env.openspiel.observer import Observer, described
from small_islands_env.openspiel.resampling import Resampler
from small_islands_env.openspiel.tree import TERMINAL, Node, root_of
from small_islands_env.rules import Rules

NAME = "small_islands"
DEFAULTS = {**Rules().to_dict(), "reveal": "none", "face_up": "none", "reward": "win"}
_SEAT_LISTS, _WHOLE_SET = ("reveal", "face_up"), "base64:"


class SmallIslandsGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, parameters: Mapping[str, Any] | None = None) -> None:
        parameters = {**DEFAULTS, **(parameters or {})}
        self.rules = rules = rules_from(parameters)
        self.reward = checks.one_of(parameters["reward"], "reward", ("win", "margin"))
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
        return (
            len(self.layout.tiles) + self.rules.numbers.rounds * len(self.layout.cards) + tokens**2
        )

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer | None:
        """None, as OpenSpiel has it, unless it asks for what is public and one seat's secrets."""
        kind, own = iig_obs_type, pyspiel.PrivateInfoType.SINGLE_PLAYER
        if isinstance(kind, dict):  # OpenSpiel leaves out the kind to ask for the default
            kind, params = None, kind
        if params or (kind and not (kind.public_info and kind.private_info == own)):
            return None
        return Observer(self.root, recalls=bool(kind and kind.perfect_recall))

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
    houses = rules.numbers.houses * int(cards.pays(cards.in_play, island).max())
    return houses + most + sum(components.discovery_tokens) + max(components.solo, default=0)


def rules_from(parameters: Mapping[str, Any]) -> Rules:
    options = {key: value for key, value in parameters.items() if key != "reward"}
    if options["components"].startswith(_WHOLE_SET):
        try:
            text = base64.urlsafe_b64decode(
                options["components"][len(_WHOLE_SET) :] + "=="
            ).decode()
        except ValueError:
            raise InvalidInput(f"components: {checks.show(options['components'])} is cut") from None
        options["components"] = checks.mapping(files.parse_json(text), "components")
    for key in _SEAT_LISTS:
        if re.fullmatch(r"seats(_\d)+", options[key]):
            options[key] = [int(seat) for seat in options[key].split("_")[1:]]
    return Rules(**options)


def parameters_of(rules: Rules) -> dict[str, Any]:
    """They must survive in a game's name, so they have no commas and no brackets.

    A set that is not built in is written out, so a saved state does not need its file.
    """
    parameters = rules.to_dict()
    if not isinstance(parameters["components"], str):
        text = json.dumps(parameters["components"]).encode()
        parameters["components"] = _WHOLE_SET + base64.urlsafe_b64encode(text).decode().rstrip("=")
    for key in _SEAT_LISTS:
        seats = getattr(rules, key)
        parameters[key] = "_".join(["seats", *map(str, seats)]) if seats else "none"
    return parameters


class SmallIslandsState(pyspiel.State):  # type: ignore[misc]
    """OpenSpiel clones and serializes a state's attributes, so it has just one."""

    def __init__(self, game: Any) -> None:
        super().__init__(game)
        self.node: Node = game.root

    def current_player(self) -> int:
        return self.node.player

    def is_terminal(self) -> bool:
        return self.node.player == TERMINAL

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return list((self.node.chances or {}).items())

    def returns(self) -> list[float]:
        game, known = self.get_game(), self.node.known
        if not self.is_terminal():
            return [0.0] * game.num_players()
        if game.reward not in known:
            scores = self.node.position.load().scores[0]
            paid = model.margins(scores if game.reward == "margin" else model.win_shares(scores))
            known[game.reward] = paid[: game.rules.players].tolist()
        return list(known[game.reward])

    def resample_from_infostate(
        self, player_id: int, sampler: Callable[[], float]
    ) -> "SmallIslandsState":
        """A whole history that looks the same to the player. Rivals chose cards at random."""
        game, node, rng = self.get_game(), self.node, Random(sampler())
        seat = checks.whole(player_id, "player_id", 0, game.rules.players - 1)
        if ("resampler", seat) not in node.known:
            node.known["resampler", seat] = Resampler.at(node, seat)
        unseen = len(list(takewhile(lambda step: step.waiting, node.path()[-2::-1])))
        while True:  # whether a move waits for chance can depend on secrets; then try again
            other = node.known["resampler", seat].sample(rng)
            for _ in range(unseen if node.waiting else 0):
                if chances := other.chances:
                    other = other.child(*rng.choices(list(chances), list(chances.values())))
            if other.player == node.player:
                twin: SmallIslandsState = game.state_at(other)
                return twin

    def _legal_actions(self, player: int) -> list[int]:
        return self.node.actions

    def _apply_action(self, action: int) -> None:
        self.node = self.node.child(action)

    def _action_to_string(self, player: int, action: int) -> str:
        node, sizes = self.node, self.get_game().layout
        if player != node.player or action not in node.actions:  # its meaning needs its state
            return f"action {action}"
        if not (under_way := node.waiting and node.waiting.under_way()):
            return node.notation[action]
        source = under_way[0].source
        names = {"tile": sizes.tiles, "card": sizes.cards}.get(source)
        return f"{source} {names[action] if names else action}"

    def __str__(self) -> str:
        position = described(self.node, max(self.node.position.player, 0))
        return f"{position}history: {self.history_str()}\n"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.get_game().state_at, (self.node,)


pyspiel.register_game(_game_type(solo=False), SmallIslandsGame)
