"""Games in which the learner makes some of the decisions, and other agents the rest."""

import numpy as np

from small_islands_agents import Agent
from small_islands_agents.toolkit import PLACEMENT, SHIP_TIMING, Router, ask
from small_islands_env import Batch, Observation, layout
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.model import margins
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.beliefs.rounds import RoundRecorder


class TrainingGames:
    """Each step is `questions`, then `answer`."""

    def __init__(
        self,
        batch: Batch,
        learner_seats: Bools,  # [games, 4]
        opponent: Agent | None,
        learned: Bools,  # [skills]
        partner: Agent | None,
    ) -> None:
        self.batch, self.learner_seats = batch, learner_seats
        self._opponent, self._learned, self._partner = opponent, learned, partner
        self._router, self._no_op = Router(batch.rules), layout(batch.rules).actions["pass"].start
        self.recorder: RoundRecorder | None = None

    def questions(self) -> tuple[Index, Bytes, Bools]:
        """The games in which the learner decides now, with their observations and masks."""
        batch = self.batch
        self._observations, self._masks = batch.observe(), batch.mask()
        self._actions = np.full(len(batch), self._no_op)
        live, ours = ~batch.done, self.learner_seats[np.arange(len(batch)), batch.seat]
        self._let(self._opponent, np.flatnonzero(live & ~ours))
        asked = live & ours
        if self._partner is not None:
            self._skills = self._router.deciding(self._observations, self._masks)
            leaves = asked & ~self._learned[self._skills]
            self._let(self._partner, np.flatnonzero(leaves))
            asked &= ~leaves
            if self._learned[PLACEMENT]:
                asked[self._hand_over(np.flatnonzero(leaves))] = True
        self._asked = np.flatnonzero(asked)
        return self._asked, self._observations[self._asked], self._masks[self._asked]

    def answer(self, actions: Index) -> None:
        self._actions[self._asked] = actions
        if self._learned[SHIP_TIMING] and not self._learned[PLACEMENT]:
            self._let(self._partner, self._hand_over(self._asked))
        if self.recorder:
            self.recorder.watch(np.arange(len(self.batch)), self._actions)
        self.batch.step(self._actions)

    def rivals_cards(self, games: Index) -> Array:
        """Privileged: [G, 3 rivals, played or kept, deck], clockwise from the seat to move."""
        batch, rules = self.batch, self.batch.rules
        cards = np.zeros((len(games), MAX_SEATS - 1, 2, 2), np.uint8)
        for rival in range(1, rules.players):
            seen = Observation(rules, batch.observe((batch.seat + rival) % rules.players))
            cards[:, rival - 1, 0], cards[:, rival - 1, 1] = seen.played[games], seen.kept[games]
        return cards

    def margins(self) -> Array:
        """Privileged: [games, seats] Each seat's lead over the mean of its rivals."""
        return margins(self.batch.scores)

    def _let(self, agent: Agent | None, games: Index) -> None:
        if agent is not None and games.size:
            self._actions[games] = ask(agent, self._observations[games], self._masks[games])

    def _hand_over(self, games: Index) -> Index:
        """Those in which ship timing chose to explore, with their masks narrowed for placement."""
        games = games[self._router.explores(self._skills[games], self._actions[games])]
        self._masks[games] = self._router.narrow(self._masks[games])
        return games
