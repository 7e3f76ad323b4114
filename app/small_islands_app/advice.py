"""An agent's ranking of moves. It is shown the mover's observation, and nothing else."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import accumulate, pairwise
from typing import TypeGuard

import numpy as np

import small_islands_agents as agents
from small_islands_agents.arena.playing import enter, naming_failures
from small_islands_env import Game, InvalidInput, Rules
from small_islands_env._plumbing import checks, extras
from small_islands_env.envs import NamedAgent, ask
from small_islands_env.typing import Array, Bools, Bytes

HAS_NETWORKS = all(map(find_spec, extras.FOR_NETWORKS))
DEFAULT_AGENT = "champion" if HAS_NETWORKS else "greedy"
_DUELS = 12  # a coin falls the same way so often once in 4,096 times
_ALIKE = 1e-4  # log-probabilities closer than this differ by rounding


@dataclass(frozen=True)
class Choice:
    move: str
    probability: float | None  # None from an agent without `evaluate`
    rank: int  # from 1. Moves that the agent holds equal share a rank


def adviser(spec: str, rules: Rules, seed: int) -> NamedAgent:
    entrant = enter(spec, rules, seed)
    if hasattr(entrant.agent, "new_memory"):
        name = checks.show(entrant.name)
        raise InvalidInput(f"agent {name} has memory, so it can play games but not judge positions")
    return entrant


@contextmanager
def consulting(adviser: NamedAgent) -> Iterator[agents.Agent]:
    """Whatever the agent raises in here becomes one line that names it."""
    with naming_failures(), adviser.blamed():
        yield adviser.agent


def has_values(agent: agents.Agent) -> TypeGuard[agents.Policy]:
    return hasattr(agent, "evaluate")  # `isinstance` misses one that `__getattr__` forwards


def ranked(agent: agents.Agent, game: Game, top: int, seed: int = 0) -> list[Choice]:
    """The agent's best moves, best first. Earlier questions to the agent do not change them."""
    if reseed := getattr(agent, "reseed", None):
        reseed(seed)
    observation, mask = game.observe()[None], game.mask()[None]
    legal = mask[0].nonzero()[0]
    if has_values(agent):
        logs = evaluate(agent, observation, mask)[0][0]
        actions = legal[np.argsort(-logs[legal], kind="stable")[:top]].tolist()
        shares = np.exp(logs[actions]).tolist()
    else:
        actions, shares = [], [None] * min(top, len(legal))
        for _ in shares:  # ask again and again, each time without the moves that it named
            actions.append(ask(agent, observation, mask)[0])
            mask[0, actions[-1]] = False
    moves = [game.move(action) for action in actions]
    worse = prefers(agent, game, list(pairwise(moves)))
    ranks = accumulate([1, *(n * is_worse for n, is_worse in enumerate(worse, 2))], max)
    return [Choice(*choice) for choice in zip(moves, shares, ranks, strict=True)]


def prefers(agent: agents.Agent, game: Game, pairs: Sequence[tuple[str, str]]) -> list[bool]:
    """For each pair, whether the agent holds the first move better than the second.

    An agent without `evaluate` must pick the first every time that it is offered only those two.
    """
    if not pairs:
        return []
    actions = np.array([[game.action(move) for move in pair] for pair in pairs])
    if has_values(agent):
        first, second = evaluate(agent, game.observe()[None], game.mask()[None])[0][0, actions.T]
        return list(map(bool, first > second + _ALIKE))
    duels = actions.repeat(_DUELS, axis=0)
    masks = np.zeros((len(duels), len(game.mask())), np.bool_)
    np.put_along_axis(masks, duels, True, axis=1)
    picked = ask(agent, np.tile(game.observe(), (len(duels), 1)), masks)
    return list(map(bool, (picked == duels[:, 0]).reshape(-1, _DUELS).all(axis=1)))


def evaluate(agent: agents.Policy, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
    """The agent's log-probabilities and values, checked."""
    log_probabilities, values = map(np.asarray, agent.evaluate(observations, masks.copy()))
    if log_probabilities.shape != masks.shape or values.shape != masks.shape[:1]:
        raise InvalidInput(
            f"evaluate must return shapes {list(masks.shape)} and [{len(masks)}], "
            f"not {list(log_probabilities.shape)} and {list(values.shape)}"
        )
    if not (np.isfinite(values).all() and (log_probabilities[masks] <= 1e-3).all()):
        raise InvalidInput("evaluate must return log-probabilities and finite values")
    return log_probabilities, values
