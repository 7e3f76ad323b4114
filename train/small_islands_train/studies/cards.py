"""Which cards are played and kept, what they earn, and whether the seats are equal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from small_islands_agents import Agent
from small_islands_agents.beliefs.card_values import decks_in_play
from small_islands_env import Batch, Observation, Rules, layout
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import CHOOSE, ROUNDS
from small_islands_env.model import margins, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train import selfplay
from small_islands_train.studies import figures
from small_islands_train.studies.bench import Bench
from small_islands_train.studies.estimates import mean, share
from small_islands_train.studies.report import Findings, Row, Tables


@dataclass(frozen=True)
class Choices:
    """N choices of a card, and what came of each. Privileged."""

    game: Index
    round: Index
    cards: Array  # [N, 3] after the first round, the carried one comes first
    played: Array
    kept: Array
    points: Array  # in that round
    houses: Array
    lead: Array  # what the seat gained on the mean of its rivals, from then to the end


def run(bench: Bench) -> Findings:
    parts, finals = [], []
    for first, batch in bench.batches("games to watch", 0.3):
        parts.append(_watch(batch, bench.table, first))
        finals.append(batch.scores)
    choices = Choices(*map(np.concatenate, zip(*parts, strict=True)))
    tables: Tables = {
        "cards": list(_by_card(choices, bench.rules)),
        "carried": _carried(choices),
        "keeping": [
            {
                "an agent that": name,
                **bench.duel(name, 0.3, handicap(bench.agent, bench.rules), bench.agent),
            }
            for name, handicap in _HANDICAPS.items()
        ],
        "seats": _by_seat(np.concatenate(finals)),
    }
    figure, (chosen, earned, dealt, seats) = figures.panels(
        "Of the times that it is held",
        "What a card earns when played",
        "What being dealt it is worth",
        "Wins by seat",
        height=1.2 + 0.22 * max(len(tables["cards"]), 10),
    )
    figures.dots(chosen, tables["cards"], "played", "kept", even=1 / 3)
    figures.dots(earned, tables["cards"], "points")
    figures.dots(dealt, tables["cards"], "lead when dealt", even=0)
    figures.dots(seats, tables["seats"], "win share", even=1 / bench.rules.players)
    return tables, figures.png(figure)


def _watch(batch: Batch, table: list[Agent], first: int) -> tuple[Array, ...]:
    """Play the batch. Returns the columns of `Choices`."""
    rules, found = batch.rules, []
    starts = np.full((len(batch), ROUNDS + 1, rules.players), -1)  # the scores before each round
    for step in selfplay.steps(batch, table):
        if (rows := np.flatnonzero(batch.phase[step.games] == CHOOSE)).size:
            seen, games = Observation(rules, step.observations[rows]), step.games[rows]
            cards = seen.cards[np.arange(len(rows)), seen.deck]
            picks = np.take_along_axis(cards, PAIRS[step.actions[rows]], axis=1)
            starts[games, seen.round] = batch.scores[games]
            found.append((games, seen.observer, seen.round, cards, *picks.T))
    game, seat, round_, cards, played, kept = map(np.concatenate, zip(*found, strict=True))
    end, finals = Observation(rules, batch.observe(0)), batch.scores
    starts = np.where(starts < 0, (finals - end.ship_points[:, : rules.players])[:, None], starts)
    points = np.diff(starts, axis=1)[game, round_, seat]
    built_in = np.where(end.house_region > 0, end.house_round, ROUNDS)[game, seat]
    houses = (built_in == round_[:, None]).sum(axis=1)
    lead = margins(finals[:, None] - starts)[game, round_, seat]
    return first + game, round_, cards, played, kept, points, houses, lead


def _by_card(choices: Choices, rules: Rules) -> Iterator[Row]:
    game, fresh = choices.game, choices.cards.copy()
    fresh[choices.round > 0, 0] = 0
    for card in np.concatenate(decks_in_play(rules)):
        held, played = (choices.cards == card).any(axis=1), choices.played == card
        yield {
            "card": layout(rules).cards[card],
            "held": int(held.sum()),
            "played": share(played, game, held),
            "kept": share(choices.kept == card, game, held & (choices.round < ROUNDS - 1)),
            "points": mean(choices.points, game, played),
            "houses": mean(choices.houses, game, played),
            "lead when dealt": mean(choices.lead, game, (fresh == card).any(axis=1)),
        }


def _carried(choices: Choices) -> list[Row]:
    later, carried = choices.round > 0, choices.played == choices.cards[:, 0]
    return [
        {
            "after round 1 it plays": name,
            "rounds": share(these, choices.game, later),
            "points": mean(choices.points, choices.game, later & these),
        }
        for name, these in {"the kept card": carried, "a new card": ~carried}.items()
    ]


def _by_seat(scores: Array) -> list[Row]:
    games, wins, leads = np.arange(len(scores)), win_shares(scores), margins(scores)
    return [
        {
            "seat": seat,
            "games": len(games),
            "win share": share(wins[:, seat], games),
            "points": mean(scores[:, seat], games),
            "lead in points": mean(leads[:, seat], games),
        }
        for seat in range(scores.shape[1])
    ]


class KeepsItsDiscard:
    """Plays the same card as an agent, and keeps the other one of the rest."""

    def __init__(self, agent: Agent, rules: Rules) -> None:
        self._agent, self._swapped = agent, np.arange(layout(rules).action_size)
        self._swapped[: len(PAIRS)] ^= 1  # pairs that play the same card are neighbours

    def act(self, observations: Bytes, masks: Bools) -> Index:
        return self._swapped[self._agent.act(observations, masks)]


class NeverPlaysKept:
    """An agent that must play one of its two new cards."""

    def __init__(self, agent: Agent, rules: Rules) -> None:
        self._agent, self._rules = agent, rules

    def act(self, observations: Bytes, masks: Bools) -> Index:
        later, narrowed = Observation(self._rules, observations).round > 0, masks.copy()
        narrowed[:, : len(PAIRS)] &= ~(later[:, None] & (PAIRS[:, 0] == 0))
        return self._agent.act(observations, narrowed)


_HANDICAPS: dict[str, Callable[[Agent, Rules], Agent]] = {
    "keeps its discard": KeepsItsDiscard,
    "never plays a kept card": NeverPlaysKept,
}
