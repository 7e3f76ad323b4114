"""Games in which the learner makes some of the decisions, and other agents the rest."""

import numpy as np

from small_islands_agents.baselines.skills import PLACEMENT, SHIP_TIMING, Router
from small_islands_agents.network import MARGIN_UNIT
from small_islands_env import Batch, Observation, Rules, layout
from small_islands_env.envs import NamedAgent, SeatedAgents
from small_islands_env.model import MAX_SEATS, margins
from small_islands_env.typing import Array, Bools, Index
from small_islands_train.beliefs.rounds import RoundRecorder


class TrainingGames:
    """A batch under one set of rules. Each step is `decisions`, then `step`."""

    def __init__(
        self,
        batch: Batch,
        first: int,  # its first game's place in the rollout
        opponents: SeatedAgents,  # of one agent or none; the learner has the seats marked -1
        learned: Bools,  # [skills]
        partner: NamedAgent | None,
    ) -> None:
        self.batch, self.rows = batch, slice(first, first + len(batch))
        self.learner_seats = np.zeros((len(batch), MAX_SEATS), np.bool_)
        self.learner_seats[:, : batch.rules.players] = opponents.seating < 0
        self._opponents, self._learned, self._partner = opponents, learned, partner
        self._router, self._no_op = Router(batch.rules), layout(batch.rules).actions["pass"].start
        self._observations, self._legal = batch.observe(), batch.mask()  # filled anew at each step
        self._card_bytes = _card_bytes(batch.rules)
        self.recorder: RoundRecorder | None = None

    def decisions(self) -> dict[str, Array]:
        """The learner's decisions of this step. Rivals' cards and margins are privileged."""
        batch = self.batch
        batch.observe(out=self._observations)
        self._actions = np.full(len(batch), self._no_op)
        live, seats = ~batch.done, batch.seat
        asked = live & self.learner_seats[np.arange(len(batch)), seats]
        if (games := np.flatnonzero(live & ~asked)).size:
            seen = self._observations[games], batch.mask(out=self._legal)[games]
            self._actions[games] = self._opponents.answer(0, (games, seats[games]), *seen)
        if self._partner is None:
            rows, actions = batch.legal_actions()
        else:
            self._masks = batch.mask()
            self._skills = self._router.deciding(self._observations, self._masks)
            leaves = asked & ~self._learned[self._skills]
            self._ask_partner(np.flatnonzero(leaves))
            asked &= ~leaves
            if self._learned[PLACEMENT]:
                asked[self._hand_over(np.flatnonzero(leaves))] = True
            rows, actions = np.divmod(np.flatnonzero(self._masks), self._masks.shape[1])
        self._asked = games = np.flatnonzero(asked)
        seats = seats[games]
        return {
            "players": (self.rows.start + games) * MAX_SEATS + seats,
            "observations": self._observations[games],
            "move_counts": np.bincount(rows, minlength=len(batch))[games],
            "actions": actions[asked[rows]],
            "rivals_cards": self._rivals_cards(games),
            "margins": (margins(batch.scores)[games, seats] / MARGIN_UNIT).astype(np.float32),
            "phases": batch.phase[games],
        }

    def step(self, actions: Index) -> None:
        self._actions[self._asked] = actions
        if self._learned[SHIP_TIMING] and not self._learned[PLACEMENT]:
            self._ask_partner(self._hand_over(self._asked))
        if self.recorder:
            numbers = np.arange(self.rows.start, self.rows.stop)
            self.recorder.watch(self._actions, numbers, self.learner_seats)
        with self._opponents.watching(self.batch, self._actions):
            self.batch.step(self._actions)

    def _rivals_cards(self, games: Index) -> Array:
        """Privileged: [G, 3 rivals, played or kept, deck], clockwise from the seat to move."""
        batch, players = self.batch, self.batch.rules.players
        cards = np.zeros((len(games), MAX_SEATS - 1, 2, 2), np.uint8)
        for rival in range(1, players):
            seen = batch.observe((batch.seat + rival) % players)
            cards[:, rival - 1] = seen[games[:, None, None], self._card_bytes]
        return cards

    def _ask_partner(self, games: Index) -> None:
        if self._partner and games.size:
            self._actions[games] = self._partner.ask(self._observations[games], self._masks[games])

    def _hand_over(self, games: Index) -> Index:
        """Those in which ship timing chose to explore, with their masks narrowed for placement."""
        games = games[self._router.explores(self._skills[games], self._actions[games])]
        self._masks[games] = self._router.narrow(self._masks[games])
        return games


def _card_bytes(rules: Rules) -> Index:
    """[played or kept, deck] Where a seat's own cards are in its observation."""
    marked = np.zeros(layout(rules).observation_size, np.uint8)
    seen = Observation(rules, marked)
    seen.played[0], seen.kept[0] = (1, 2), (3, 4)
    return marked.argsort()[-4:].reshape(2, 2)
