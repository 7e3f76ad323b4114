"""An agent in one seat of a `Game` that somebody else keeps."""

from typing import Any

import numpy as np

from small_islands_agents.arena.playing import enter, naming_failures
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import Spec
from small_islands_env import Batch, Game, InvalidInput, Observation, Rules
from small_islands_env.envs import SeatedAgents
from small_islands_env.model import legal_moves


class Seat:
    """An agent with memory catches up from the game's record, so any game may be shown at any time.

    Where that is not the last one played on, as after an undo, it starts anew with fresh memory.
    """

    def __init__(self, spec: Spec, rules: Rules, seed: int, seat: int) -> None:
        self._entrant, self._rules, self._seed = enter(spec, rules, seed), rules, seed
        self.name, self.seat = self._entrant.name, seat
        self._remembers = hasattr(self._entrant.agent, "new_memory")
        self._deal: Any = None
        self._moves: list[str] = []
        self._asked = False  # whether its memory already has the turn after `_moves`

    def warm_up(self) -> None:
        """An agent may compile its code at its first move; this is better done ahead."""
        if not self._remembers:
            self.move(Game(self._rules))

    def move(self, game: Game) -> str:
        """The agent's move, which the caller is to play."""
        with naming_failures():
            if not self._remembers:
                return game.move(self._entrant.ask(game.observe()[None], game.mask()[None])[0])
            if game.done or game.seat != self.seat:
                raise InvalidInput(f"seat {self.seat} is not to move")
            self._catch_up(game)
            self._asked = True
            return game.move(self._lineup.act(self._batch, self._batch.mask())[0])

    def finish(self, game: Game) -> None:
        """Show the agent the end of the game."""
        if self._remembers and game.done:
            with naming_failures():
                self._catch_up(game)

    def _catch_up(self, game: Game) -> None:
        record, known = game.record(), len(self._moves)
        goes_on = record["moves"][:known] == self._moves and record["deal"] == self._deal
        if not goes_on or (self._asked and len(record["moves"]) == known):
            seating = np.where(np.arange(self._rules.players) == self.seat, 0, -1)[None]
            seeds = np.array([derive_seed(self._seed, "memory")])
            self._lineup = SeatedAgents([self._entrant], seating, seeds)
            self._batch = Batch.from_deals(self._rules, [record["deal"]])
            self._moves, self._asked = [], False
        self._deal = None  # stays so if the agent fails midway
        for move in record["moves"][len(self._moves) :]:
            self._follow(move)
        self._deal = record["deal"]

    def _follow(self, move: str) -> None:
        batch = self._batch
        observations, masks = batch.observe(), batch.mask()
        moves = legal_moves(Observation(self._rules, observations), masks)
        actions = moves.action[[moves.notation().index(move)]]
        if batch.seat[0] == self.seat and not self._asked:
            self._lineup.catch_up(0, (moves.row[:1], batch.seat), observations, masks, actions)
        with self._lineup.watching(batch, actions):
            batch.step(actions)
        self._moves.append(move)
        self._asked = False
