"""OpenSpiel's `State`: a node of the tree."""

from collections.abc import Callable
from random import Random
from typing import Any

import pyspiel

from small_islands_env import model
from small_islands_env._plumbing import checks
from small_islands_env.openspiel.observer import described
from small_islands_env.openspiel.resampling import Resampler
from small_islands_env.openspiel.tree import CHANCE, TERMINAL, Node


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
        outcomes = self.node.actions if self.node.player == CHANCE else []
        return [(outcome, 1 / len(outcomes)) for outcome in outcomes]

    def returns(self) -> list[float]:
        rules = self.node.position.engine.rules
        if not self.is_terminal():
            return [0.0] * rules.players
        scores = self.node.position.load().scores[0]
        paid = model.margins(
            scores if self.get_game().reward == "margin" else model.win_shares(scores)
        )
        returns: list[float] = paid[: rules.players].tolist()
        return returns

    def resample_from_infostate(
        self, player_id: int, sampler: Callable[[], float]
    ) -> "SmallIslandsState":
        """A whole history that looks the same to the player. Rivals chose cards at random."""
        game, node, rng = self.get_game(), self.node, Random(sampler())
        seat = checks.whole(player_id, "player_id", 0, game.rules.players - 1)
        if ("resampler", seat) not in node.known:
            node.known["resampler", seat] = Resampler.at(node, seat)
        while True:  # whether a move waits for chance can depend on secrets; then try again
            other = node.known["resampler", seat].sample(rng)
            for _ in node.drawn:  # nobody has seen these yet
                other = other.child(rng.choice(other.actions)) if other.draws else other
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
        if player != CHANCE:
            return node.notation[action]
        source = node.draw[0].source
        names = {"tile": sizes.tiles, "card": sizes.cards}.get(source)
        return f"{source} {names[action] if names else action}"

    def __str__(self) -> str:
        position = described(self.node, max(self.node.position.player, 0))
        return f"{position}history: {self.history_str()}\n"

    def __reduce__(self) -> tuple[Any, ...]:
        return self.get_game().state_at, (self.node,)
