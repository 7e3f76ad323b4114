"""Points: houses, discovery tokens, ships' ports, and who wins."""

import numpy as np

from small_islands_env.engine import cards
from small_islands_env.engine.constants import AROUND, HOUSES, TEMPLE
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Index

# By the difference of two positions. Nowhere, which is 0, is far from every cell.
IS_AROUND = np.zeros(2**16, np.bool_)
IS_AROUND[list(AROUND)] = True


def build_for_reward(state: State, games: Index, island: Array) -> None:
    """The seat to move builds a house, and scores its reward for that island."""
    reward = state.played[games, state.seat[games], len(state.rules.decks) - 1]
    counts = state.island_counts[games, island]
    build(state, games, island, cards.points(state.lookup.cards, reward, counts))
    left = len(state.lookup.discovery_values) - state.discoveries_won[games]
    looks = np.minimum(counts[TEMPLE], left) * state.lookup.cards.discovery[reward]
    rows = looks.nonzero()[0]
    if rows.size:
        discover(state, games[rows], looks[rows])


def build(state: State, games: Index, island: Array, points: Array | int) -> None:
    seat = state.seat[games]
    house = state.houses_built[games, seat]
    state.islands[games, HOUSES, island] += 1
    state.house_region[games, seat, house] = island
    state.house_round[games, seat, house] = state.round[games]
    state.house_points[games, seat, house] = points
    state.houses_built[games, seat] = house + 1
    state.houses_allowed[games, seat] -= 1
    state.score[games, seat] += points


def discover(state: State, games: Index, looks: Array) -> None:
    """Look at some of the tokens not yet won, and win the highest, the first of equals."""
    values = state.lookup.discovery_values
    seat, won = state.seat[games], state.discoveries_won[games]
    order = state.discovery_orders[games, won, : len(values)]
    left = ~state.discovery_gone[games[:, None], order]
    seen = left & (left.cumsum(axis=1) <= looks[:, None])
    token = order[np.arange(len(games)), (seen * (values[order] + 1)).argmax(axis=1)]
    state.discovery_gone[games, token] = True
    state.discovery_values[games, seat, won] = values[token]
    state.discovered[games, seat, won] = True
    state.discovery_looks[games, won] = looks
    state.discoveries_won[games] = won + 1


def score_ending(state: State, games: Index) -> None:
    """Show the discovery tokens, count the ports around each seat's ship, and pay the winner."""
    seats = state.rules.seats
    offsets = state.tile_position[games][:, None] - state.own_ship[games, :seats, None]
    around = IS_AROUND.take(offsets)  # [G, seats, tiles]
    ports = (around * state.tile_ports[games][:, None]).sum(axis=2, dtype=np.int32)
    discoveries = state.discovery_values[games, :seats].sum(axis=2, dtype=np.int32)
    state.ship_points[games, :seats] = ports
    state.discovery_points[games, :seats] = discoveries
    state.score[games, :seats] += ports + discoveries
    shares = win_shares(state.score[games, :seats])
    state.rewards[games, :seats] = (shares * seats - 1) / (seats - 1)


def true_scores(state: State) -> Array:
    """[B, seats] The totals, with discovery tokens that are still secret."""
    scores: Array = state.score + state.discovery_values.sum(axis=2, dtype=np.int32)
    return (scores - state.discovery_points)[:, : state.rules.seats]


def win_shares(scores: Array) -> Array:
    """[…, seats] 1 for a sole win; equal totals share it."""
    wins = scores == scores.max(axis=-1, keepdims=True)
    shares: Array = wins / wins.sum(axis=-1, keepdims=True)
    return shares
