"""What an agent thinks of positions. It is shown the mover's observation, and nothing else."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

import small_islands_agents as agents
from small_islands_agents.toolkit import ask
from small_islands_env import Batch, Game, InvalidInput
from small_islands_env.model import Phase
from small_islands_env.toolkit import extras
from small_islands_env.typing import Array, Bools, Bytes

DEFAULT_AGENT = "champion" if all(map(find_spec, extras.FOR_NETWORKS)) else "greedy"
MAX_WORLDS = 10_000
_GAMES_AT_ONCE = 2048


@dataclass(frozen=True)
class Choice:
    move: str
    probability: float | None  # None from an agent without `evaluate`


def ranked(agent: agents.Agent, game: Game, top: int) -> list[Choice]:
    """The agent's best moves, best first."""
    observation, mask = game.observe()[None], game.mask()[None]
    legal = mask[0].nonzero()[0]
    if isinstance(agent, agents.Policy):
        shares = np.exp(_evaluate(agent, observation, mask)[0][0, legal])
        order = np.argsort(-shares, kind="stable")[:top]
        return [Choice(game.move(legal[n]), float(shares[n])) for n in order]
    choices = []
    for _ in legal[:top]:  # ask again and again, each time without the moves that it named
        action = ask(agent, observation, mask)[0]
        choices.append(Choice(game.move(action), None))
        mask[0, action] = False
    return choices


def win_chances(
    agent: agents.Agent,
    games: Sequence[Game],
    moves: Sequence[Sequence[str]],
    worlds: int,
    seed: int,
) -> Array:
    """[games, moves, worlds] The mover's share of the win after each of a game's moves.

    Worlds are imagined from the mover's observation, and all moves of a game meet the same ones.
    """
    actions = np.array([[g.action(m) for m in ms] for g, ms in zip(games, moves, strict=True)])
    observations, width = np.stack([game.observe() for game in games]), actions.shape[1]
    game_of_world = np.arange(len(games)).repeat(worlds)
    parts = []
    for first in range(0, len(game_of_world), step := max(1, _GAMES_AT_ONCE // width)):
        rows = game_of_world[first : first + step]
        imagined = Batch.imagine(games[0].rules, observations[rows], (seed + first) % 2**63)
        batch = imagined.select(np.arange(len(rows)).repeat(width))
        parts.append(_outcomes(agent, batch, actions[rows].ravel(), seed))
    return np.concatenate(parts).reshape(len(games), worlds, width).swapaxes(1, 2)


def margin_of_error(samples: Array) -> Array:
    """Half the width of the 95% interval for the mean along the last axis."""
    margin: Array = 1.96 * samples.std(axis=-1, ddof=1) / np.sqrt(samples.shape[-1])
    return margin


def method(agent: agents.Agent) -> str:
    """How `win_chances` comes about, for people."""
    if isinstance(agent, agents.Policy):
        return "by the agent's value at the mover's next turn, with greedy playing the rivals"
    return "with greedy playing every seat to the end, as the agent has no values"


def _outcomes(agent: agents.Agent, batch: Batch, actions: Array, seed: int) -> Array:
    """[B] Play on until the agent can value the mover's next turn, or else to the end."""
    greedy, seats = agents.load("greedy", batch.rules, seed), batch.rules.seats
    movers, rows, values = batch.seat, np.arange(len(batch)), np.zeros(len(batch))
    while True:
        batch.step(actions)
        settled, observations, masks = batch.done, batch.observe(), batch.mask()
        values[rows[settled]] = batch.rewards[settled, movers[rows[settled]]]
        actions, for_greedy = np.zeros(len(batch), np.intp), ~settled
        own = ~settled & (batch.seat == movers[rows])
        if isinstance(agent, agents.Policy) and own.any():
            preferences, values[rows[own]] = _evaluate(agent, observations[own], masks[own])
            actions[own] = np.where(masks[own], preferences.clip(-1e9), -np.inf).argmax(axis=1)
            for_greedy &= ~own
            settled |= own & (batch.phase == Phase.TURN)
        if settled.all():
            chances: Array = np.clip((values * (seats - 1) + 1) / seats, 0, 1)
            return chances
        if for_greedy.any():
            actions[for_greedy] = greedy.act(observations[for_greedy], masks[for_greedy])
        if settled.any():
            batch, rows, actions = batch.select(~settled), rows[~settled], actions[~settled]


def _evaluate(agent: agents.Policy, observations: Bytes, masks: Bools) -> tuple[Array, Array]:
    log_probabilities, values = map(np.asarray, agent.evaluate(observations, masks.copy()))
    if log_probabilities.shape != masks.shape or values.shape != masks.shape[:1]:
        raise InvalidInput(
            f"evaluate must return shapes {list(masks.shape)} and [{len(masks)}], "
            f"not {list(log_probabilities.shape)} and {list(values.shape)}"
        )
    if not (np.isfinite(values).all() and (log_probabilities[masks] <= 1e-3).all()):
        raise InvalidInput("evaluate must return log-probabilities and finite values")
    return log_probabilities, values
