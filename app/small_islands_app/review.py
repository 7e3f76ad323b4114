"""An agent's review of a game: win chances, preferred moves, and the costliest moves."""

from dataclasses import dataclass

import small_islands_agents as agents
from small_islands_agents.toolkit import derive_seed
from small_islands_app import advice
from small_islands_app.chronicle import Chronicle

_SUSPECTS, _CLOSER_LOOK = 8, 8  # how many moves are measured again, in how many times the worlds


@dataclass(frozen=True)
class Mistake:
    number: int  # of the move, from 0
    better: str
    cost: float  # in the mover's chance to win
    margin: float  # of the 95% interval over worlds


@dataclass(frozen=True)
class Review:
    agent: str
    method: str
    choices: list[list[advice.Choice]]  # by move, best first
    chances: list[float]  # by move: its maker's chance to win, by what that seat knew
    mistakes: list[Mistake]


def review(chronicle: Chronicle, agent: agents.Agent, name: str, worlds: int, seed: int) -> Review:
    games = chronicle.positions[:-1]
    if not games:
        return Review(name, advice.method(agent), [], [], [])
    top = 40 if isinstance(agent, agents.Policy) else 3  # each of those is a call of `act`
    choices = [advice.ranked(agent, game, top) for game in games]
    pairs = [(played, best[0].move) for played, best in zip(chronicle.moves, choices, strict=True)]
    played, best = advice.win_chances(agent, games, pairs, worlds, seed).mean(axis=2).T
    differing = [n for n, pair in enumerate(pairs) if pair[0] != pair[1]]
    suspects = sorted(differing, key=lambda n: played[n] - best[n])[:_SUSPECTS]
    mistakes = []
    if suspects:  # the worst of many noisy estimates are too high, so measure them in fresh worlds
        chances = advice.win_chances(
            agent,
            [games[n] for n in suspects],
            [pairs[n] for n in suspects],
            worlds * _CLOSER_LOOK,
            derive_seed(seed, "closer look"),
        )
        for n, costs in zip(suspects, chances[:, 1] - chances[:, 0], strict=True):
            cost, margin = float(costs.mean()), float(advice.margin_of_error(costs))
            if cost > max(margin, 0.005):
                mistakes.append(Mistake(n, pairs[n][1], cost, margin))
    mistakes.sort(key=lambda mistake: -mistake.cost)
    return Review(name, advice.method(agent), choices, played.tolist(), mistakes)
