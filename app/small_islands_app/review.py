"""An agent's review of a game: chances to win, preferred moves, and each seat's costliest moves."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.reports.intervals import Estimate
from small_islands_app.advice import Adviser, Choice, Prospect, chance, loss
from small_islands_app.chronicle import Chronicle
from small_islands_env import Game, Observation
from small_islands_env.typing import Array

SUSPECTS = 3  # moves of each seat that are compared in all the worlds
_FOR_CHART, _FOR_SCREENING, _FOR_TRUST = 4, 8, 32  # these passes divide the worlds by so much
_SCREENED_IN_FULL = 40  # more moves than this share the games, which bounds the time
_GAMES_BETWEEN_REPORTS = 400
_USUAL_LOSS = 0.06  # of a move that is not the agent's choice

Report = Callable[[float, str], object]  # is told the share that is done, and the present step


@dataclass(frozen=True)
class Suspect:
    number: int  # of the move, from 0
    better: Prospect  # the agent's choice
    played: Prospect


@dataclass(frozen=True)
class Review:
    agent: str
    method: str
    worlds: int
    choices: list[list[Choice]]  # by move, best first, with the one that was played
    chances: list[Estimate]  # by move: its maker's when that turn ends, by what it knew
    suspects: list[Suspect]  # the costliest first


def review(
    chronicle: Chronicle, adviser: Adviser, worlds: int, report: Report = lambda *_: None
) -> Review:
    games, played = chronicle.positions[:-1], chronicle.moves

    def steps(numbers: Sequence[int], start: float, end: float, step: str) -> Iterator[int]:
        """Report on the way. The work on a move grows with the length of the game after it."""
        work = np.cumsum([0, *(len(played) + 20 - n for n in numbers)])
        for number, done in zip(numbers, work, strict=False):
            report(start + (end - start) * float(done / work[-1]), step)
            yield number

    def shares(
        tried: dict[int, list[str]], part: int, stage: tuple[float, float, str], by_value: bool
    ) -> dict[int, Array]:
        """[moves, worlds] for each position, in worlds that the comparisons do not meet again."""
        found: dict[int, Array] = {}
        numbers, few = list(tried), max(2, worlds // part)
        size = max(1, _GAMES_BETWEEN_REPORTS * (8 if by_value else 1) // few)
        for first in steps(numbers[::size], *stage):
            some, seed = numbers[numbers.index(first) :][:size], derive_seed(adviser.seed, first)
            positions, moves = [games[n] for n in some], [tried[n] for n in some]
            rollouts = adviser.roll_out(positions, moves, few, seed, "turn" if by_value else "end")
            found |= dict(zip(some, rollouts.win_share, strict=True))
        return found

    top = 40 if adviser.has_values else 3  # without values, each is a call of `act`
    ranking = steps(range(len(games)), 0, 0.04, "Ranking the moves")
    choices = [adviser.rank(games[n], top, played[n]) for n in ranking]

    turns = [list(turn) for _, turn in groupby(range(len(games)), lambda n: _turn(games[n]))]
    end_of = [turn[-1] for turn in turns for _ in turn]
    ends, step = {n: [played[n]] for n in end_of}, "Playing on from each turn"
    chances = {
        n: chance(s) for n, (s,) in shares(ends, _FOR_CHART, (0.04, 0.45, step), False).items()
    }

    # The agent's value screens a turn's moves only where it agrees with the played-out games.
    step = "Looking for costly moves"
    values = shares(ends, _FOR_TRUST, (0.45, 0.47, step), True) if adviser.has_values else {}
    trusted = {
        n for n, value in values.items() if chances[n].low <= value.mean() <= chances[n].high
    }
    doubted = {
        n: [listed[0].move, played[n]]
        for n, listed in enumerate(choices)
        if not any(choice.move == played[n] and choice.rank == 1 for choice in listed)
    }
    rough: dict[int, Array] = {}
    for by_value, stage in ((True, (0.47, 0.5, step)), (False, (0.5, 0.58, step))):
        pairs = {n: pair for n, pair in doubted.items() if (end_of[n] in trusted) == by_value}
        crowding = 1 if by_value else max(1, math.ceil(len(pairs) / _SCREENED_IN_FULL))
        rough |= shares(pairs, _FOR_SCREENING * crowding, stage, by_value)
    ranked = sorted(doubted, key=lambda n: -_likely_loss(rough[n]))
    seats = range(chronicle.game.rules.players)
    worst = [n for seat in seats for n in [m for m in ranked if games[m].seat == seat][:SUSPECTS]]

    suspects = [
        Suspect(n, *adviser.compare(games[n], doubted[n], worlds))
        for n in steps(worst, 0.58, 1, "Comparing the costliest moves with better ones")
    ]
    suspects.sort(key=lambda suspect: -suspect.played.loss.mean)
    chances |= {s.number: s.played.chance for s in suspects}  # one figure for one move
    by_move = [chances[end] for end in end_of]
    return Review(adviser.name, adviser.method, worlds, choices, by_move, suspects)


def _turn(game: Game) -> tuple[object, ...]:
    """The same for the moves that a seat makes in a row to explore, to build, or to choose."""
    exploring = game.phase in ("turn", "place", "bonus")
    return game.seat, Observation(game.rules, game.observe()).clock[0], exploring or game.phase


def _likely_loss(shares: Array) -> float:
    """The loss, drawn towards 0 by its noise, so that luck does not win a closer look."""
    estimate = loss(*shares)
    error = (estimate.high - estimate.low) / 4
    return estimate.mean / (1 + (error / _USUAL_LOSS) ** 2)
