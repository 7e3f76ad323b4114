"""What the seat to move may do. Each `allow_…` writes one phase's moves into `state.legal`."""

import numpy as np

from small_islands_env.engine import actions, board, scoring
from small_islands_env.engine.constants import ANY_TOKEN, HOUSES, MIN_ISLAND_SIZE, SIZE, SPOTS, some
from small_islands_env.engine.indexing import gather, scatter, where_rare, where_true
from small_islands_env.engine.state import State
from small_islands_env.typing import Array, Bools, Index

_OLD, _NEW = actions.PAIRS.T


def forbid_all(state: State) -> None:
    """Clear the masks."""
    state.legal.fill(False)


def allow_cards(state: State, games: Index) -> None:
    state.legal_by_kind[actions.CHOOSE_CARDS][games] = state.lookup.card_pairs


def allow_turn(state: State, games: Index) -> Bools:
    """Take a tile, or land once navigation is 0. Returns who can do either."""
    market = gather(state.market, games) > 0
    scatter(state.legal_by_kind[actions.TAKE_TILE], games, rows=market)
    can_move: Bools = market[:, 0]
    rows = (state.navigation[games] == 0).nonzero()[0]
    if rows.size:
        games = games[rows]
        fits = board.ship_fits(state, games)
        own, grey = state.own_ship[games, state.seat[games]] == 0, state.grey_ships[games] > 0
        state.legal_by_kind[actions.LAND_OWN][games] = fits & own[:, None]
        state.legal_by_kind[actions.LAND_GREY][games] = fits & grey[:, None]
        can_move[rows] |= fits.any(axis=1) & (own | grey)
    return can_move


def allow_placing(state: State, games: Index) -> None:
    """Place a tile from the hand. Only if none fits anywhere, discard one."""
    hand = gather(state.hand, games, state.seat[games])
    fits = board.tile_fits(state, games, hand)
    state.legal_by_kind[actions.PLACE_TILE][games] = fits
    by_game = fits.reshape(len(games), -1)
    first = by_game.argmax(axis=1)  # which stops at the first that fits, unlike `any`
    stuck = (~by_game[np.arange(len(games)), first]).nonzero()[0]
    if stuck.size:
        state.legal_by_kind[actions.DISCARD_TILE][games[stuck]] = hand[stuck] > 0


def allow_bonus(state: State, games: Index) -> Bools:
    """Use a token, or pass. Returns who has a use for a token; the others get no move."""
    tokens = gather(state.tokens, games, state.seat[games])
    can_use = some(tokens.T.copy(), 0)
    rows = can_use.nonzero()[0]
    if rows.size:
        games, tokens = games[rows], tokens[rows]
        can_pay = tokens[:, _NEW] | tokens[:, ANY_TOKEN, None]
        covers = (state.islands[games, :3] > 0).take(_OLD, axis=1) & can_pay[..., None]
        has_room = state.port_room[games] > 0
        state.legal_by_kind[actions.COVER][games] = covers
        state.legal_by_kind[actions.ADD_PORT][games] = tokens[..., None] & has_room[:, None]
        can_use[rows] = some(has_room) | some(covers, (1, 2))
        state.legal_by_kind[actions.PASS][games, 0] = can_use[rows]
    return can_use


def allow_houses(state: State, games: Index) -> Bools:
    """Build a house, or pass. Returns who can build; the others get no move."""
    sites = may_build(state, games)
    can_build = some(sites)
    scatter(state.legal_by_kind[actions.BUILD], games, rows=sites)
    state.legal_by_kind[actions.PASS][games, 0] = can_build
    return can_build


def allow_nothing(state: State, games: Index) -> None:
    """A finished game's one action does nothing."""
    state.legal_by_kind[actions.PASS][games] = True


def may_build(state: State, games: Index) -> Bools:
    """[G, islands] Where the seat to move may put a house."""
    seat = state.seat[games]
    sites: Bools = gather(state.islands[:, SIZE], games) >= MIN_ISLAND_SIZE
    rows, island = where_true(sites)
    counts = state.island_counts[games[rows], island]  # [8, N] of the large enough ones
    mission = state.played[games, seat, 0]  # the automaton's is card 0, which all meet
    allowed = scoring.meets(state.lookup.cards, mission[rows], counts)
    allowed &= state.houses_allowed[games, seat][rows] > 0
    if state.rules.house_spots:
        allowed &= counts[SPOTS] > counts[HOUSES]
    sites[rows, island] = allowed
    houses = gather(state.house_region, games, seat)
    rows, house = where_true(houses > 0)
    sites[rows, state.island_of[games[rows], houses[rows, house]]] = False
    return sites


def pick(masks: Bools, shares: Array) -> Index:
    """[B] The legal action at each share [B] of the way through its mask; -1 if there is none."""
    legal = where_rare(masks)
    if not legal.size:
        return np.full(len(masks), -1)
    if len(masks) == 1:
        return legal[int(shares[0] * len(legal)), None]
    starts = np.arange(len(masks) + 1) * masks.shape[1]
    bounds = legal.searchsorted(starts)
    counts = bounds[1:] - bounds[:-1]
    chosen = legal.take(bounds[:-1] + (shares * counts).astype(np.intp), mode="clip")
    return np.where(counts, chosen - starts[:-1], -1)
