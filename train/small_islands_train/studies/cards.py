"""Which cards are played and kept, what they earn, and whether the seats are equal."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from small_islands_agents import Agent
from small_islands_agents.baselines.composites import Wrapper
from small_islands_agents.reports import charts
from small_islands_env import Batch, Observation, Rules, layout, model
from small_islands_env.envs import NamedAgent, ask
from small_islands_env.model import ROUNDS, Moves, Phase, margins, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.studies import figures
from small_islands_train.studies.estimates import mean, share
from small_islands_train.studies.job import Job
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
    margin: Array  # what the seat gained on the mean of its rivals, from then to the end


def run(job: Job) -> Findings:
    parts, finals = [], []
    for games, batch in job.batches("games to watch", 0.3):
        parts.append(_watch(batch, job.steps("watched", games, batch), games.start))
        finals.append(batch.scores)
    choices = Choices(*map(np.concatenate, zip(*parts, strict=True)))
    tables: Tables = {
        "cards": list(_by_card(choices, job.rules)),
        "carried": _carried(choices),
        "keeping": [_handicapped(job, *named) for named in _HANDICAPS.items()],
        "seats": _by_seat(np.concatenate(finals)),
    }
    figure, (chosen, earned, dealt, seats) = charts.panels(
        "Of the times that it is held",
        "What a card earns when played",
        "What being dealt it is worth",
        "Wins by seat",
        height=1.2 + 0.22 * max(len(tables["cards"]), 10),
    )
    figures.dots(chosen, tables["cards"], "played", "kept", even=1 / 3)
    figures.dots(earned, tables["cards"], "points")
    figures.dots(dealt, tables["cards"], "lead when dealt", even=0)
    figures.dots(seats, tables["seats"], "win share", even=1 / job.rules.players)
    return tables, charts.png(figure)


def _watch(batch: Batch, steps: Iterator[Index], first: int) -> tuple[Array, ...]:
    """Play the batch. Returns the columns of `Choices`."""
    rules, found = batch.rules, []
    starts = np.full((len(batch), ROUNDS + 1, rules.players), -1)  # the scores before each round
    for actions in steps:
        if (games := np.flatnonzero(batch.phase == Phase.CHOOSE)).size:
            seen = Observation(rules, batch.observe()[games])
            cards = seen.cards[np.arange(len(games)), seen.deck]
            picks = Moves(seen, np.arange(len(games)), actions[games]).cards
            starts[games, seen.round] = batch.scores[games]
            found.append((games, seen.observer, seen.round, cards, *picks))
    game, seat, round_, cards, played, kept = map(np.concatenate, zip(*found, strict=True))
    end, finals = Observation(rules, batch.observe(0)), batch.scores
    starts = np.where(starts < 0, (finals - end.ship_points[:, : rules.players])[:, None], starts)
    points = np.diff(starts, axis=1)[game, round_, seat]
    built_in = np.where(end.house_region > 0, end.house_round, ROUNDS)[game, seat]
    houses = (built_in == round_[:, None]).sum(axis=1)
    margin = margins(finals[:, None] - starts)[game, round_, seat]
    return first + game, round_, cards, played, kept, points, houses, margin


def _by_card(choices: Choices, rules: Rules) -> Iterator[Row]:
    game, fresh = choices.game, choices.cards.copy()
    fresh[choices.round > 0, 0] = 0
    for card in model.cards(rules).in_play:
        held, played = (choices.cards == card).any(axis=1), choices.played == card
        yield {
            "card": layout(rules).cards[card],
            "held": int(held.sum()),
            "played": share(played, game, held),
            "kept": share(choices.kept == card, game, held & (choices.round < ROUNDS - 1)),
            "points": mean(choices.points, game, played),
            "houses": mean(choices.houses, game, played),
            "lead when dealt": mean(choices.margin, game, (fresh == card).any(axis=1)),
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


def _handicapped(job: Job, name: str, handicap: Callable[..., Agent]) -> Row:
    other = NamedAgent(job.agent.name, handicap(job.agent.agent, job.rules))
    return {"an agent that": name, **job.duel(name, 0.3, other, job.agent)}


def _by_seat(scores: Array) -> list[Row]:
    games, wins, gaps = np.arange(len(scores)), win_shares(scores), margins(scores)
    return [
        {
            "seat": seat,
            "games": len(games),
            "win share": share(wins[:, seat], games),
            "points": mean(scores[:, seat], games),
            "lead in points": mean(gaps[:, seat], games),
        }
        for seat in range(scores.shape[1])
    ]


@dataclass
class KeepsItsDiscard(Wrapper):
    """Plays the same card as an agent, and keeps the other one of the rest."""

    agent: Agent
    rules: Rules

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        actions = ask(self.agent, observations, masks, memory)
        choosing = Observation(self.rules, observations).phase == Phase.CHOOSE
        swapped: Index = actions ^ choosing  # actions that play the same card are neighbours
        return swapped


class NeverPlaysKept(KeepsItsDiscard):
    """An agent that must play one of its two new cards."""

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        later, narrowed = Observation(self.rules, observations).round > 0, masks.copy()
        narrowed[later, :2] = False  # the two actions that play the first card
        return ask(self.agent, observations, narrowed, memory)


_HANDICAPS = {"keeps its discard": KeepsItsDiscard, "never plays a kept card": NeverPlaysKept}
