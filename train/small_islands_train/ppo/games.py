"""Games in flight, in which the learner makes some of the decisions and other agents the rest."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from torch import nn

from small_islands_agents.arena.playing import enter
from small_islands_agents.baselines.skills import PLACEMENT, SHIP_TIMING, SKILLS, Router
from small_islands_agents.network import NetworkAgent
from small_islands_agents.network.model import MARGIN_UNIT
from small_islands_env import Batch, Observation, Rules, random_actions
from small_islands_env.envs.agents import NamedAgent, SeatedAgents
from small_islands_env.model import MAX_SEATS, margins
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.beliefs.rounds import RoundRecorder
from small_islands_train.ppo.samples import Positions
from small_islands_train.ppo.settings import PAST, PPORecipe
from small_islands_train.runs.recipe import TRAINING_SEEDS

MOST_MOVES = 320  # more than a game has
_LEARNER = _ANY_MOVE = -1


@dataclass
class Ledger:
    """All that a checkpoint needs of G games: which deals they are, who plays, and the moves."""

    deals: Index  # [G] each one's index in its batch, which with `resets` fixes the deal
    resets: Index  # [G]
    seating: Index  # [G, players] places in the league; the learner has the seats marked -1
    seeds: Index  # [G] of the opponents' memory
    ages: Index  # [G] moves so far
    moves: Array  # [G, MOST_MOVES]

    @classmethod
    def new(cls, recipe: PPORecipe, rules: Rules, deals: Index, rng: Generator) -> Self:
        """Games begin at all stages, after random moves, so that every segment has every stage."""
        size, length = len(deals), 0
        trial = Batch(rules, 8, backend=recipe.backend)
        while not trial.done.any() and not recipe.generated:  # whose games begin with their set
            trial.step(random_actions(trial.mask(), rng))
            length += 1
        seating, seeds = _draw_seats(recipe, rules, size, rng)
        moves = np.full((size, MOST_MOVES), _ANY_MOVE, np.int16)
        ages = rng.permutation(size) * length // size
        return cls(deals, np.ones(size, np.intp), seating, seeds, ages, moves)


class Games:
    """A batch under one set of rules. An iteration is `prepare`, then `positions` and `step`."""

    def __init__(self, recipe: PPORecipe, rules: Rules, ledger: Ledger, past: nn.Module) -> None:
        self.recipe, self.rules, self.ledger = recipe, rules, ledger
        size, first = len(ledger.deals), int(ledger.deals[0])
        seed = TRAINING_SEEDS + recipe.seed
        self.batch = batch = Batch(rules, size, seed, first=first, backend=recipe.backend)
        self._rows, self._router = np.arange(size), Router(rules)
        self._now = batch.advance(reset=False)  # its arrays are written again at each step
        self._learned = np.isin(SKILLS, recipe.skills)
        self._partner = None if self._learned.all() else self._enter(recipe.partner, 0, past)
        league = [self._enter(spec, 0, past) for spec in recipe.league if not rules.solo]
        self._league = SeatedAgents(league, np.full_like(ledger.seating, _LEARNER))
        self._replay()

    def prepare(self, seed: int, past: nn.Module) -> None:
        """Reseed the other agents, so that they play alike after a resume. `past` plays "past"."""

        def afresh(spec: str, named: NamedAgent) -> NamedAgent:
            if spec == PAST or not hasattr(named.agent, "reseed"):
                return self._enter(spec, seed, past)
            with named.blamed():
                named.agent.reseed(seed)
            return named

        self._league.agents[:] = map(afresh, self.recipe.league, self._league.agents)
        self._partner = self._partner and afresh(self.recipe.partner, self._partner)
        self.recorder = RoundRecorder(self.batch) if self.recipe.conceal else None
        self.outcomes: dict[int, Array] = {}  # by player: the final reward and margin
        self.last_observations: list[Bytes] = []  # of those players

    def positions(self) -> Positions:
        """The learner's decisions of this step. The other agents make theirs now."""
        batch, seats, asked = self.batch, self.batch.seat, self._ask_league()
        if self._partner is None:
            rows, actions = batch.legal_actions()
        else:
            self._masks = self._now.masks.copy()
            self._skills = self._router.deciding(self._now.observations, self._masks)
            left = np.flatnonzero(asked & ~self._learned[self._skills])
            self._ask_partner(left)
            asked[left] = False
            if self._learned[PLACEMENT]:
                asked[self._hand_over(left)] = True
            rows, actions = np.divmod(np.flatnonzero(self._masks), self._masks.shape[1])
        self._asked = games = np.flatnonzero(asked)
        return Positions(
            players=(self._numbers() * MAX_SEATS + seats)[games],
            observations=self._now.observations[games],
            privileged_cards=self._rivals_cards(games),
            margins=(margins(batch.scores)[games, seats[games]] / MARGIN_UNIT).astype(np.float32),
            move_counts=np.bincount(rows, minlength=len(batch))[games],
            actions=actions[asked[rows]],
        )

    def step(self, actions: Index, rng: Generator) -> None:
        """Play these actions in the learner's positions. A new game takes an ended one's place."""
        self._actions[self._asked] = actions
        if self._learned[SHIP_TIMING] and not self._learned[PLACEMENT]:
            self._ask_partner(self._hand_over(self._asked))
        ledger, live = self.ledger, np.flatnonzero(~self.batch.done)
        if self.recorder:
            self.recorder.watch(self._actions, self._numbers(), ledger.seating == _LEARNER)
        self._play(live)
        if not (ended := live[self.batch.done[live]]).size:
            return
        self._note_outcomes(ended)
        if not self.recipe.generated:  # a generated set is played once in each place
            ledger.resets[ended] += 1
            drawn = _draw_seats(self.recipe, self.rules, len(ended), rng)
            ledger.seating[ended], ledger.seeds[ended] = drawn
            self._begin(ended)

    def _replay(self) -> None:
        """Bring the games to where the ledger has them. Each begins in time to arrive with all."""
        ledger, batch, ages = self.ledger, self.batch, self.ledger.ages.copy()
        rng = np.random.default_rng([self.recipe.seed, ledger.deals[0]])
        for resets in range(1, ledger.resets.max()):
            batch.reset(ledger.resets > resets)
        for left in range(ages.max(), 0, -1):
            self._begin(np.flatnonzero(ages == left))
            own = self._ask_league()  # whose memory must see the whole game
            self._actions[own] = random_actions(self._now.masks, rng)[own]
            begun = np.flatnonzero((ages >= left) & ~batch.done)
            noted = ledger.moves[begun, ledger.ages[begun]]
            self._actions[begun] = np.where(noted == _ANY_MOVE, self._actions[begun], noted)
            self._play(begun)
        self._begin(np.flatnonzero(ages == 0))
        if not self.recipe.generated:  # random moves may have ended a game already
            ledger.resets[batch.done] += 1
            self._begin(np.flatnonzero(batch.done))

    def _begin(self, games: Index) -> None:
        self.batch.reset(games)
        self._now = self.batch.advance(reset=False)
        self.ledger.ages[games] = 0
        self._league.reseat(games, self.ledger.seating[games], self.ledger.seeds[games])

    def _play(self, live: Index) -> None:
        self.ledger.moves[live, self.ledger.ages[live]] = self._actions[live]
        self.ledger.ages[live] += 1
        with self._league.watching(self.batch, self._actions):
            self._now = self.batch.advance(self._actions, reset=False)

    def _numbers(self) -> Index:
        """[G] No two games of an iteration have the same."""
        return self.ledger.resets * self.recipe.width + self.ledger.deals % self.recipe.width

    def _note_outcomes(self, games: Index) -> None:
        at, seats = (self.ledger.seating[games] == _LEARNER).nonzero()
        ended = self.batch.select(games[at])
        outcomes = np.stack([ended.rewards, margins(ended.scores) / MARGIN_UNIT], axis=2)
        players = self._numbers()[games[at]] * MAX_SEATS + seats
        self.outcomes |= zip(players.tolist(), outcomes[np.arange(len(at)), seats], strict=True)
        self.last_observations.append(ended.observe(seats))

    def _ask_league(self) -> Bools:
        """The opponents choose their actions. Returns where the learner is to move [G]."""
        self._actions = self._league.act(self.batch, self._now.masks)
        learners: Bools = self._league.seating[self._rows, self.batch.seat] == _LEARNER
        return learners & ~self.batch.done

    def _ask_partner(self, games: Index) -> None:
        if self._partner and games.size:
            seen = self.batch.observe(privileged=self._partner.privileged)
            self._actions[games] = self._partner.ask(seen[games], self._masks[games])

    def _hand_over(self, games: Index) -> Index:
        """Those in which ship timing chose to explore, with their masks narrowed for placement."""
        games = games[self._router.explores(self._skills[games], self._actions[games])]
        self._masks[games] = self._router.narrow(self._masks[games])
        return games

    def _enter(self, spec: str, seed: int, past: nn.Module) -> NamedAgent:
        agent = NetworkAgent(past, self.rules, seed, frozen=True) if spec == PAST else spec
        with warnings.catch_warnings():  # this one was given before the run
            warnings.filterwarnings("ignore", ".* was trained on other components")
            return enter(agent, self.rules, seed)

    def _rivals_cards(self, games: Index) -> Bytes:
        cards = np.zeros((len(games), MAX_SEATS - 1, 2, 2), np.uint8)
        for rival in range(1, self.rules.players):
            seats = (self.batch.seat + rival) % self.rules.players
            seen = Observation(self.rules, self.batch.observe(seats))
            cards[:, rival - 1] = np.stack([seen.played, seen.kept], axis=1)[games]
        return cards


def _draw_seats(recipe: PPORecipe, rules: Rules, size: int, rng: Generator) -> tuple[Index, Index]:
    """`Ledger.seating` and `.seeds`. Against an opponent, the learner has one random seat."""
    seating = np.full((size, rules.players), _LEARNER)
    if recipe.league and not rules.solo:
        games = np.flatnonzero(rng.random(size) < recipe.opponent_share)
        chances = list(recipe.league.values())
        seating[games] = rng.choice(len(chances), (len(games), 1), p=chances)
        seating[games, rng.integers(rules.players, size=len(games))] = _LEARNER
    return seating, rng.integers(2**32, size=size)
