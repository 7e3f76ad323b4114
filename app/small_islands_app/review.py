"""An agent's review of a game: win chances, preferred moves, and each seat's costliest moves."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby

import numpy as np

import small_islands_agents as agents
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_app import advice, chances
from small_islands_app.chances import Trials
from small_islands_app.chronicle import Chronicle
from small_islands_env import Game, Observation
from small_islands_env.typing import Array

SUSPECTS = 4  # moves of each seat that are measured again
CLOSER_LOOK = 4  # in so many times the worlds
_USUAL_COST = 0.06  # of a move that is not the agent's choice


@dataclass(frozen=True)
class Suspect:
    number: int  # of the move, from 0
    better: str  # the agent's choice
    cost: float  # in the mover's chance to win
    margin: float  # half the width of the cost's 95% interval


@dataclass(frozen=True)
class Review:
    agent: str
    method: str
    choices: list[list[advice.Choice]]  # by move, best first
    chances: list[agents.Estimate]  # by move: its maker's when that turn ends, by what it knew
    suspects: list[Suspect]  # the costliest first


def review(
    chronicle: Chronicle,
    agent: agents.Agent,
    name: str,
    worlds: int,
    seed: int,
    announce: Callable[[str], object] = str,
) -> Review:
    games, moves, method = chronicle.positions[:-1], chronicle.moves, chances.method(agent, name)
    if not games:
        return Review(name, method, [], [], [])
    top = 40 if advice.has_values(agent) else 3  # each of those is a call of `act`
    choices = [advice.ranked(agent, game, top, seed) for game in games]
    pairs = [(best.move, played) for (best, *_), played in zip(choices, moves, strict=True)]

    def compared(numbers: list[int]) -> Trials:
        return Trials.of([games[n] for n in numbers], [pairs[n] for n in numbers])

    turns = [list(turn) for _, turn in groupby(range(len(games)), lambda n: _turn(games[n]))]
    turn_of = np.repeat(np.arange(len(turns)), list(map(len, turns)))
    announce(f"Step 1 of 3: the chance to win after each of {len(turns)} turns")
    ends = Trials.of([games[turn[-1]] for turn in turns], [[moves[turn[-1]]] for turn in turns])
    estimates = [chances.estimate(s) for (s,) in chances.played_out(agent, ends, worlds, seed)]

    announce("Step 2 of 3: looking for costly moves")
    trusted = _where_values_hold(agent, ends, estimates, worlds, seed)[turn_of]
    rough: dict[int, float] = {}  # each doubted move's cost
    differing = [n for n, (best, played) in enumerate(pairs) if best != played]
    doubted = [n for n in differing if advice.prefers(agent, games[n], [pairs[n]])[0]]
    for by_value, measure in ((True, chances.valued), (False, chances.played_out)):
        if numbers := [n for n in doubted if trusted[n] == by_value]:
            shares = measure(agent, compared(numbers), max(2, worlds // 2), seed)
            rough |= dict(zip(numbers, map(_likely_cost, shares), strict=True))
    doubted.sort(key=lambda n: -rough[n])

    suspects = []
    for seat in range(chronicle.game.rules.players):
        announce(f"Step 3 of 3: a closer look at the worst moves of seat {seat}")
        if worst := [n for n in doubted if games[n].seat == seat][:SUSPECTS]:
            fresh = derive_seed(seed, "closer look")  # the worst of many estimates are too high
            shares = chances.played_out(agent, compared(worst), worlds * CLOSER_LOOK, fresh)
            for n, (cost, error) in zip(worst, map(_cost, shares), strict=True):
                suspects.append(Suspect(n, pairs[n][0], cost, 1.96 * error))
    suspects.sort(key=lambda suspect: -suspect.cost)
    return Review(name, method, choices, [estimates[turn] for turn in turn_of], suspects)


def _turn(game: Game) -> tuple[object, ...]:
    """The same for the moves that a seat makes in a row to explore, to build, or to choose."""
    exploring = game.phase in ("turn", "place", "bonus")
    return game.seat, Observation(game.rules, game.observe()).clock[0], exploring or game.phase


def _where_values_hold(
    agent: agents.Agent, ends: Trials, estimates: list[agents.Estimate], worlds: int, seed: int
) -> Array:
    """[turns] Whether the agent's value agrees with the games that were played out."""
    if not advice.has_values(agent):
        return np.zeros(len(estimates), np.bool_)
    values = chances.valued(agent, ends, max(2, worlds // 8), seed).mean(axis=(1, 2))
    return np.array([e.low <= value <= e.high for e, value in zip(estimates, values, strict=True)])


def _likely_cost(shares: Array) -> float:
    """The cost, drawn towards 0 by its noise, so that luck does not win a closer look."""
    cost, error = _cost(shares)
    return cost / (1 + (error / _USUAL_COST) ** 2)


def _cost(shares: Array) -> tuple[float, float]:
    """What the second of two moves [2, worlds] loses against the first, and the standard error.

    One world of the widest spread is pooled in, so that a few worlds that agree prove nothing.
    """
    losses = shares[0] - shares[1]
    return float(losses.mean()), float(np.sqrt((losses.var() + 1 / len(losses)) / len(losses)))
