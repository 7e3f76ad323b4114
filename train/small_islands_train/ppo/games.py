"""Games in which the learner makes some of the decisions, and other agents the rest."""

import numpy as np

from small_islands_agents import Agent
from small_islands_agents.network import MARGIN_UNIT
from small_islands_agents.toolkit import PLACEMENT, SHIP_TIMING, Router, ask
from small_islands_env import Batch, Observation, layout
from small_islands_env.model import MAX_SEATS, margins
from small_islands_env.typing import Array, Bools, Index
from small_islands_train.beliefs.rounds import RoundRecorder


class TrainingGames:
    """A batch under one set of rules. Each step is `decisions`, then `step`."""

    def __init__(
        self,
        batch: Batch,
        first: int,  # its first game's place in the rollout
        learner_seats: Bools,  # [games, 4]
        opponent: Agent | None,
        learned: Bools,  # [skills]
        partner: Agent | None,
    ) -> None:
        self.batch, self.learner_seats = batch, learner_seats
        self.rows = slice(first, first + len(batch))
        self._opponent, self._learned, self._partner = opponent, learned, partner
        self._router, self._no_op = Router(batch.rules), layout(batch.rules).actions["pass"].start
        self.recorder: RoundRecorder | None = None

    def decisions(self) -> dict[str, Array]:
        """The learner's decisions of this step. Rivals' cards and margins are privileged."""
        batch = self.batch
        self._observations, self._masks = batch.observe(), batch.mask()
        self._actions = np.full(len(batch), self._no_op)
        live, ours = ~batch.done, self.learner_seats[np.arange(len(batch)), batch.seat]
        self._delegate(self._opponent, np.flatnonzero(live & ~ours))
        asked = live & ours
        if self._partner is not None:
            self._skills = self._router.deciding(self._observations, self._masks)
            leaves = asked & ~self._learned[self._skills]
            self._delegate(self._partner, np.flatnonzero(leaves))
            asked &= ~leaves
            if self._learned[PLACEMENT]:
                asked[self._hand_over(np.flatnonzero(leaves))] = True
        self._asked = games = np.flatnonzero(asked)
        seats = batch.seat[games]
        return {
            "players": (self.rows.start + games) * MAX_SEATS + seats,
            "observations": self._observations[games],
            "masks": self._masks[games],
            "rivals_cards": self._rivals_cards(games),
            "margins": (margins(batch.scores)[games, seats] / MARGIN_UNIT).astype(np.float32),
            "phases": batch.phase[games],
        }

    def step(self, actions: Index) -> None:
        self._actions[self._asked] = actions
        if self._learned[SHIP_TIMING] and not self._learned[PLACEMENT]:
            self._delegate(self._partner, self._hand_over(self._asked))
        if self.recorder:
            self.recorder.watch(np.arange(len(self.batch)), self._actions)
        self.batch.step(self._actions)

    def _rivals_cards(self, games: Index) -> Array:
        """Privileged: [G, 3 rivals, played or kept, deck], clockwise from the seat to move."""
        batch, rules = self.batch, self.batch.rules
        cards = np.zeros((len(games), MAX_SEATS - 1, 2, 2), np.uint8)
        for rival in range(1, rules.players):
            seen = Observation(rules, batch.observe((batch.seat + rival) % rules.players))
            cards[:, rival - 1, 0], cards[:, rival - 1, 1] = seen.played[games], seen.kept[games]
        return cards

    def _delegate(self, agent: Agent | None, games: Index) -> None:
        if agent is not None and games.size:
            self._actions[games] = ask(agent, self._observations[games], self._masks[games])

    def _hand_over(self, games: Index) -> Index:
        """Those in which ship timing chose to explore, with their masks narrowed for placement."""
        games = games[self._router.explores(self._skills[games], self._actions[games])]
        self._masks[games] = self._router.narrow(self._masks[games])
        return games
