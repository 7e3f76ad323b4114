"""An agent in one seat of the table's game."""

import numpy as np

from small_islands_agents.arena.playing import enter, naming_failures
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_app.chronicle import Chronicle
from small_islands_env import Batch, Game, Rules
from small_islands_env.envs import SeatedAgents


class Seat:
    """An agent with memory is shown the moves that it has missed, and after an undo, all again."""

    def __init__(self, spec: str, rules: Rules, seed: int, seat: int) -> None:
        self._named, self._seed, self._seat = enter(spec, rules, seed), seed, seat
        self.name, self._remembers = self._named.name, hasattr(self._named.agent, "new_memory")
        self._moves: list[str] | None = None  # those that its memory holds
        self._asked = False  # whether it also holds the turn after them
        if not self._remembers:  # it may compile its code at its first move; better now
            self.move(Chronicle(Game(rules)))

    def move(self, chronicle: Chronicle) -> str:
        """The agent's move, which the caller is to play."""
        game = chronicle.game
        with naming_failures():
            if not self._remembers:
                return game.move(self._named.ask(game.observe()[None], game.mask()[None])[0])
            self._catch_up(chronicle)
            self._asked = True
            return game.move(self._seated.act(self._batch, self._batch.mask())[0])

    def finish(self, chronicle: Chronicle) -> None:
        """Show the agent the end of the game."""
        if self._remembers:
            with naming_failures():
                self._catch_up(chronicle)

    def _catch_up(self, chronicle: Chronicle) -> None:
        known, self._moves = self._moves, None  # it stays so if the agent fails midway
        moves, rules = chronicle.moves, chronicle.game.rules
        if known is None or moves[: len(known)] != known or (self._asked and moves == known):
            seating = np.where(np.arange(rules.players) == self._seat, 0, -1)[None]
            seeds = np.array([derive_seed(self._seed, "memory")])
            self._seated = SeatedAgents([self._named], seating, seeds)
            self._batch = Batch.from_deals(rules, [chronicle.game.deal()])
            known, self._asked = [], False
        for number in range(len(known), len(moves)):
            batch = self._batch
            actions = np.array([chronicle.positions[number].action(moves[number])])
            if batch.seat[0] == self._seat and not self._asked:
                place = np.zeros(1, np.intp), batch.seat
                self._seated.catch_up(0, place, batch.observe(), batch.mask(), actions)
            with self._seated.watching(batch, actions):
                batch.step(actions)
            self._asked = False
        self._moves = list(moves)
