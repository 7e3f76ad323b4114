"""Copy what the observer knows into new games, then draw the rest."""

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine import constants, legal, opening
from small_islands_env.engine.constants import HIDDEN_TILE
from small_islands_env.engine.flow import among
from small_islands_env.engine.observing import clockwise
from small_islands_env.engine.state import State
from small_islands_env.imagine.cards import check_beliefs, draw_cards
from small_islands_env.imagine.discoveries import draw_discoveries
from small_islands_env.observation import Observation, check_bounds, in_turns, shown_early
from small_islands_env.typing import Bools

_ALLOW = {
    constants.SETUP: legal.allow_placing,
    constants.CHOOSE: legal.allow_cards,
    constants.TURN: legal.allow_turn,
    constants.PLACE: legal.allow_placing,
    constants.BONUS: legal.allow_bonus,
    constants.HOUSE: legal.allow_houses,
    constants.OVER: legal.allow_nothing,
}


def imagine(seen: Observation, seed: int, beliefs: ArrayLike | None = None) -> State:
    """Games that look the same to each observer, uniform among those it cannot rule out."""
    check(seen)
    beliefs = None if beliefs is None else check_beliefs(seen, beliefs)
    state, rng = _known_part(seen), np.random.default_rng(seed)
    state.index[:] = state.games
    # The rounds to come. Dealt from `seed` itself, they would be those of the true game whenever
    # that had the same seed, as it has with both left at their default.
    opening.deal(state, state.games, int(rng.integers(2**64, dtype=np.uint64)))
    _draw_tiles(state, seen, rng)
    draw_cards(state, seen, beliefs, rng)
    if state.discoveries_won.any():
        draw_discoveries(state, seen, rng)
    if seen.rules.solo:
        expedition = rng.integers(state.least_expedition, constants.MAX_EXPEDITION, endpoint=True)
        state.expeditions[state.games, state.round] = expedition
    for phase, allow in _ALLOW.items():
        among(state.phase == phase, allow, state, state.games)
    return state


def _known_part(seen: Observation) -> State:
    state, seats = State.blank(seen.rules, len(seen)), seen.rules.seats
    games, observer = state.games, seen.observer
    state.records["public"] = seen.records["public"]
    state.records["seats"][games[:, None], clockwise(seats)[observer]] = seen.records["seats"]
    state.records["secrets"][games, observer] = seen.records["secrets"]
    early = in_turns(seen.phase)  # a card that is shown early is still a secret to the engine
    state.revealed[early, :, seen.round[early]] = 0
    state.seat[:] = (observer + seen.seat) % seats
    state.starter[:] = (observer + seen.starter) % seats
    state.lander[:] = (observer + seen.lander) % seats
    return state


def _draw_tiles(state: State, seen: Observation, rng: np.random.Generator) -> None:
    """Shuffle the tiles that the observer has not seen into the pile and its rivals' hands."""
    games, pile = state.games, state.lookup.pile_tiles
    unseen = (seen.offered_at == 0) & ~seen.played_at.any(axis=1)
    unseen[games[:, None], seen.hand] = False
    numbers = np.arange(unseen.shape[1])
    in_deal = (numbers >= pile.start) & (numbers < pile.stop)
    unseen &= in_deal
    hidden = state.open_hand == constants.HIDDEN_TILE
    hidden[games, seen.observer] = False
    if (unseen.sum(axis=1) != state.pile_size + hidden.sum(axis=(1, 2))).any():
        raise InvalidInput("observations: their tiles do not add up to these components")
    shuffled = np.where(unseen, rng.random(unseen.shape), 3 - in_deal).argsort(axis=1)
    state.pile[:] = shuffled
    state.hand[:] = state.open_hand
    state.hand[games, seen.observer] = seen.hand
    rows = hidden.nonzero()[0]
    rank = np.arange(len(rows)) - rows.searchsorted(rows)
    state.hand[hidden] = shuffled[rows, state.pile_size[rows] + rank]


def check(seen: Observation) -> None:
    """Refuse what is plainly no observation under these rules. It cannot catch every forgery."""
    rules = seen.rules
    _check_option(seen, "players", seen.players == rules.players)
    _check_option(seen, "mode", seen.advanced == (rules.mode == "advanced"))
    _check_option(seen, "house_spots", seen.house_spots == rules.house_spots)
    check_bounds(seen.lookup, seen.records)
    _check_numbers(seen)
    shown = seen.revealed[np.arange(len(seen)), :, seen.round, 0] > 0
    shown &= in_turns(seen.phase)[:, None]
    plain, privileged = ((shown == shown_early(seen, p)).all(axis=1) for p in (False, True))
    _check_option(
        seen, "reveal" if rules.reveal and not rules.face_up else "face_up", plain | privileged
    )


def _check_option(seen: Observation, option: str, agrees: Bools) -> None:
    if not agrees.all():
        raise InvalidInput(
            f"observations: row {agrees.argmin()} is not from a game "
            f"with {option} = {getattr(seen.rules, option)!r}"
        )


def _check_numbers(seen: Observation) -> None:
    """The layout has room for more seats, tiles, cards and tokens than these rules may have."""
    rules, lookup = seen.rules, seen.lookup
    counts = {
        ("observer",): rules.players,
        ("seat", "starter", "lander"): rules.seats,
        ("round",): rules.numbers.rounds,
        ("navigation",): rules.numbers.navigation + 1,
        ("market", "hand", "region_tile"): len(lookup.tiles.names),
        ("cards", "played", "kept", "last_cards", "revealed"): len(lookup.cards.names),
        ("discoveries_won", "discovery_looks"): len(lookup.discovery_values) + 1,
    }
    for names, count in counts.items():
        for name in names:
            if getattr(seen, name).max() >= count:
                raise InvalidInput(f"observations: their `{name}` does not match these rules")
    if np.any((seen.open_hand >= len(lookup.tiles.names)) & (seen.open_hand != HIDDEN_TILE)):
        raise InvalidInput("observations: their `open_hand` does not match these rules")
