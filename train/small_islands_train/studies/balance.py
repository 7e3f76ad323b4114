"""The study "cards": which are played and kept, what they earn, and whether seats are equal."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from small_islands_agents.arena.playing import Contestant
from small_islands_agents.baselines.composites import Wrapper
from small_islands_agents.fingerprints import text_hash
from small_islands_agents.interfaces.agent import Agent
from small_islands_agents.loading import Spec, load
from small_islands_agents.reports import charts
from small_islands_env import Observation, Rules, model
from small_islands_env.envs.agents import ask
from small_islands_env.model import Phase, margins, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index
from small_islands_train.studies.job import Columns, Job, Pairing, joined
from small_islands_train.studies.report import Findings, Row, mean, outcome, share


def run(job: Job) -> Findings:
    rules, numbers = job.rules, job.rules.numbers
    parts, finals = zip(
        *job.map("games to watch", job.games, 0.3, _watch, job.pairing), strict=True
    )
    choices, carries = joined(parts), numbers.rounds > 1 and numbers.cards > 1
    handicaps = {"keeps its discard": KeepsItsDiscard} if numbers.cards > 2 else {}
    handicaps["never plays a kept card"] = NeverPlaysKept
    tables = {
        "cards": list(_by_card(choices, rules)),
        "carried": _carried(choices) if carries else [],
        "keeping": [_handicapped(job, *named) for named in handicaps.items() if carries],
        "seats": _by_seat(np.concatenate(finals)),
    }
    figure, (chosen, earned, dealt, seats) = charts.panels(
        "Of the times that it is held",
        "What a card earns when played",
        "What being dealt it is worth",
        "Wins by seat",
        height=1.4 + 0.22 * max(len(tables["cards"]), 10),
    )
    charts.dots(chosen, tables["cards"], "played", "kept", even=1 / numbers.cards)
    charts.dots(earned, tables["cards"], "points")
    charts.dots(dealt, tables["cards"], "margin when dealt", even=0)
    charts.dots(seats, tables["seats"], "win share", even=1 / rules.players)
    return Findings(tables, figure, choices)


def _watch(deals: range, pairing: Pairing) -> tuple[Columns, Array]:
    """A row for each round, seat and deck, and the final scores. Privileged."""
    rules, games, found = pairing.rules, pairing.play(deals, "watched"), []
    starts = np.full((len(deals), rules.numbers.rounds + 1, rules.players), -1)  # scores by round
    for _, batch, _ in pairing.replay(games):
        now = np.arange(len(deals)), Observation(rules, batch.observe()).round
        chosen = (batch.phase >= Phase.TURN) & ~batch.done & (starts[now][:, 0] < 0)
        if (rows := np.flatnonzero(chosen)).size:
            starts[rows, now[1][rows]] = batch.scores[rows]
            for owner in range(rules.players):
                seen = Observation(rules, batch.select(rows).observe(owner))
                for deck in range(len(rules.decks)):
                    held = seen.cards[:, deck], seen.played[:, deck], seen.kept[:, deck]
                    found.append((rows, seen.round, seen.observer, *held))
    game, round_, seat, cards, played, kept = map(np.concatenate, zip(*found, strict=True))

    end, names = Observation(rules, batch.observe(0)), np.array(model.cards(rules).names, object)
    before_ships = games.scores - end.ship_points[:, : rules.players]
    starts = np.where(starts < 0, before_ships[:, None], starts)
    built = (end.house_region[game, seat] > 0) & (end.house_round[game, seat] == round_[:, None])
    choices = {
        "game": games.deal[game],
        "round": round_,
        "seat": seat,
        **{f"card_{slot}": names[cards[:, slot]] for slot in range(rules.numbers.cards)},
        "played": names[played],
        "kept": names[kept],
        "points": np.diff(starts, axis=1)[game, round_, seat],
        "houses": built.sum(axis=1),
        "margin": margins(games.scores[:, None] - starts)[game, round_, seat],  # from then on
    }
    return choices, games.scores


def _by_card(choices: Columns, rules: Rules) -> Iterator[Row]:
    game, round_, numbers = choices["game"], choices["round"], rules.numbers
    hands = np.array([choices[f"card_{slot}"] for slot in range(numbers.cards)])  # [cards, N]
    fresh = np.ones(hands.shape, np.bool_)
    fresh[0] = (round_ == 0) | (numbers.cards == 1)  # a card that was kept comes first
    for number in model.cards(rules).in_play:
        card = model.cards(rules).names[number]
        held, played = (hands == card).any(axis=0), choices["played"] == card
        yield {
            "card": card,
            "held": int(held.sum()),
            "played": share(played, game, held),
            "kept": share(choices["kept"] == card, game, held & (round_ < numbers.rounds - 1)),
            "points": mean(choices["points"], game, played),
            "houses": mean(choices["houses"], game, played),
            "margin when dealt": mean(
                choices["margin"], game, ((hands == card) & fresh).any(axis=0)
            ),
        }


def _carried(choices: Columns) -> list[Row]:
    later, carried = choices["round"] > 0, choices["played"] == choices["card_0"]
    return [
        {
            "after round 1 it plays": name,
            "rounds": share(these, choices["game"], later),
            "points": mean(choices["points"], choices["game"], later & these),
        }
        for name, these in {"the kept card": carried, "a new card": ~carried}.items()
    ]


def _by_seat(scores: Array) -> list[Row]:
    games, wins, margin = np.arange(len(scores)), win_shares(scores), margins(scores)
    return [
        {
            "seat": seat,
            **outcome({"game": games, "win_share": wins[:, seat], "margin": margin[:, seat]}),
            "points": mean(scores[:, seat], games),
        }
        for seat in range(scores.shape[1])
    ]


def _handicapped(job: Job, name: str, handicap: type["KeepsItsDiscard"]) -> Row:
    agent = job.agent
    identity = replace(agent.identity, fingerprint=text_hash(agent.identity.fingerprint, name))
    other = Contestant(agent.name, partial(handicap.around, agent.spec), identity)
    return {"an agent that": name, **outcome(job.duel(name, 0.3, other, agent))}


@dataclass
class KeepsItsDiscard(Wrapper):
    """Plays the same card as an agent, and keeps the other one of the rest."""

    agent: Agent
    rules: Rules

    @classmethod
    def around(cls, spec: Spec, rules: Rules, seed: int) -> Agent:
        return cls(load(spec, rules, seed), rules)

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        actions = ask(self.agent, observations, masks, memory)
        choosing = Observation(self.rules, observations).phase == Phase.CHOOSE
        swapped: Index = actions ^ choosing  # actions that play the same card are neighbours
        return swapped


class NeverPlaysKept(KeepsItsDiscard):
    """An agent that must play one of its new cards."""

    def act(self, observations: Bytes, masks: Bools, memory: Array | None = None) -> Index:
        later, narrowed = Observation(self.rules, observations).round > 0, masks.copy()
        narrowed[later, :2] = False  # the two actions that play the first card
        return ask(self.agent, observations, narrowed, memory)
