"""Drawing the values of the rivals' discovery tokens.

A token was the highest of those looked at, so high values are the likelier ones. Many histories are
played out side by side, each forced to agree with what the observer knows, and one is picked by how
likely that was. Before the end, this is exact unless the observer won a token after a rival did.
"""

from math import comb

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.constants import OVER, some
from small_islands_env.engine.state import State
from small_islands_env.imagine.cards import weighted_choice
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools, Index

_HISTORIES = 32
_TRIES = 500
_WAYS = np.array([[comb(n, k) for k in range(25)] for n in range(25)], float)


def draw_discoveries(state: State, seen: Observation, rng: np.random.Generator) -> None:
    tokens = state.lookup.discovery_values
    values, stock = np.unique(tokens, return_counts=True)
    games = state.discoveries_won.nonzero()[0]
    for _ in range(_TRIES):
        won, weights = _histories(seen, games, values, stock, rng)
        rows = np.flatnonzero(weights.any(axis=1))
        history = won[rows, weighted_choice(weights[rows], rng)]  # [G, discoveries]
        _record(state, games[rows], values[history], tokens)
        games = np.delete(games, rows)
        if not games.size:
            return
    raise InvalidInput("observations: their discovery tokens do not match these components")


def _histories(
    seen: Observation, games: Index, values: Array, stock: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Positions in `values` for every token won [G, histories, discoveries], and their weights."""
    mine: Bools = seen.discovered[games, 0, :, None] & (
        seen.discovery_values[games, :, None] == values
    )
    owed = mine.sum(axis=1)  # [G, values] tokens that must stay for the observer
    left = np.tile(stock, (len(games), _HISTORIES, 1))
    won = np.zeros((len(games), _HISTORIES, mine.shape[1]), np.intp)
    weights = np.ones((len(games), _HISTORIES))
    for k in range(seen.discoveries_won[games].max()):
        rows = (seen.discoveries_won[games] > k).nonzero()[0]
        here, looks = left[rows], seen.discovery_looks[games[rows], k, None, None]
        up_to = here.cumsum(axis=2)
        ways = _WAYS[up_to, looks] - _WAYS[up_to - here, looks]  # for each value to be the highest
        my_turn = seen.discovered[games[rows], 0, k, None, None]
        ways *= np.where(my_turn, mine[rows, k, None], here > owed[rows, None])
        if (over := seen.phase[games[rows]] == OVER).any():
            earlier = values[won[rows[over], :, :k]]
            ways[over] *= _may_reach_total(seen, games[rows[over]], earlier, values)
        won[rows, :, k] = weighted_choice(ways, rng)
        weights[rows] *= ways.sum(axis=2)
        left[rows] = np.maximum(here - (won[rows, :, k, None] == np.arange(len(values))), 0)
        owed[rows] -= mine[rows, k]
    return won, weights


def _may_reach_total(seen: Observation, games: Index, earlier: Array, values: Array) -> Bools:
    """[G, histories, values] The next token's values that suit its winner's final sum."""
    k = earlier.shape[2]
    winner = seen.discovered[games, :, k].argmax(axis=1)
    theirs = seen.discovered[games, winner][:, None]  # [G, 1, discoveries]
    so_far = (earlier * theirs[..., :k]).sum(axis=2, keepdims=True, dtype=int)
    missing = seen.discovery_points[games, winner, None, None] - so_far - values
    later = theirs[..., k + 1 :].sum(axis=2, keepdims=True)
    suits: Bools = (later * values[0] <= missing) & (missing <= later * values[-1])
    return suits


def _record(state: State, games: Index, won_values: Array, tokens: Array) -> None:
    state.discovery_values[games] = state.discovered[games] * won_values[:, None]
    taken = some(state.discovered[games])[..., None] & (won_values[..., None] == tokens)
    equals_before = np.tril(tokens[:, None] == tokens, -1).sum(axis=1)
    state.discovery_gone[games, : len(tokens)] = equals_before < taken.sum(axis=1)
