"""What missions ask and rewards pay; houses, discovery tokens, ships' ports, and who wins."""

import numpy as np

from small_islands_env.engine.constants import AROUND, HOUSES, SIZE, SPOTS, TEMPLE
from small_islands_env.engine.lookup import EQUAL_PAIRS, CardLookup
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Index

PAIRED_WITH = [second for _, second in EQUAL_PAIRS]


def meets(cards: CardLookup, card: Array, island: Array) -> Bools:
    """`island` is [8, …] counts, and `card` broadcasts against […]."""
    resources = island[:3]
    equal = (resources == resources[PAIRED_WITH]) & (resources > 0)
    met: Bools = (
        (island[:5] >= cards.at_least.take(card, axis=1)).all(axis=0)
        & ((cards.more.take(card, axis=1) * resources).sum(axis=0) >= cards.surplus[card])
        & ((cards.equal.take(card, axis=1) & equal).any(axis=0) >= cards.wants_equal[card])
    )
    return met


def points(cards: CardLookup, card: Array, island: Array) -> Array:
    """The reward, apart from a discovery token."""
    resources = island[:3]
    commonest = resources.max(axis=0)
    scarcest = np.where(resources > 0, resources, commonest).min(axis=0)
    total: Array = (
        cards.plus[card]
        + (cards.per.take(card, axis=1) * island[:5]).sum(axis=0)
        + cards.per_spot[card] * (np.maximum(island[SPOTS], island[HOUSES]) - island[HOUSES])
        + cards.scarcest[card] * scarcest
        + cards.commonest[card] * commonest
        + cards.by_size[island[SIZE], card]
    )
    return total


# By the difference of two positions. Nowhere, which is 0, is far from every cell.
IS_AROUND = np.zeros(2**16, np.bool_)
IS_AROUND[list(AROUND)] = True


def build_for_reward(state: State, games: Index, island: Array) -> None:
    """The seat to move builds a house, and scores its reward for that island."""
    reward = state.played[games, state.seat[games], len(state.rules.decks) - 1]
    counts = state.island_counts[games, island]
    build(state, games, island, points(state.lookup.cards, reward, counts))
    left = len(state.lookup.discovery_values) - state.discoveries_won[games]
    looks = np.minimum(counts[TEMPLE], left) * state.lookup.cards.discovery[reward]
    rows = looks.nonzero()[0]
    if rows.size:
        discover(state, games[rows], looks[rows])


def build(state: State, games: Index, island: Array, pay: Array | int) -> None:
    seat = state.seat[games]
    house = state.houses_built[games, seat]
    state.islands[games, HOUSES, island] += 1
    state.house_region[games, seat, house] = island
    state.house_round[games, seat, house] = state.round[games]
    state.house_points[games, seat, house] = pay
    state.houses_built[games, seat] = house + 1
    state.houses_allowed[games, seat] -= 1
    state.score[games, seat] += pay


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


def margins(scores: Array) -> Array:
    """[…, seats] Each seat's score less the mean of its rivals'."""
    seats = scores.shape[-1]
    margin: Array = (scores * seats - scores.sum(axis=-1, keepdims=True)) / (seats - 1)
    return margin


def leads(scores: Array) -> Array:
    """[…, seats] Each seat's score less that of its best rival."""
    ranked = np.sort(scores, axis=-1)
    second, first = ranked[..., -2:-1], ranked[..., -1:]
    lead: Array = scores - np.where(scores == first, second, first)
    return lead
