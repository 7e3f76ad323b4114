"""Drawing the rivals' cards, evenly or by given beliefs.

A rival holds fresh cards and, unless seats get only one, a card carried from the last round. That
cannot be one that the observer held last round, nor one that was played then.
"""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.engine.constants import CHOOSE, SETUP
from small_islands_env.engine.state import State
from small_islands_env.observation import Observation
from small_islands_env.typing import Array, Bools


def draw_cards(
    state: State, seen: Observation, beliefs: Array | None, rng: np.random.Generator
) -> None:
    players, size = seen.rules.players, seen.rules.numbers.cards
    if players == 1:
        return
    rivals = (seen.observer[:, None] + np.arange(1, players)) % players  # [B, rivals]
    for deck in range(len(seen.rules.decks)):
        at = state.games[:, None], rivals, deck
        shown = seen.revealed[state.games, 1:players, seen.round, deck]  # 0 while it is a secret
        chosen = _has_chosen(seen, deck)
        if beliefs is not None:
            free = _without(_whole_deck(seen, deck), seen.cards[:, deck], shown)
            shown = shown + draw_played(beliefs, free, chosen & (shown == 0), rng)
        cards, played, kept = _draw_hands(seen, deck, shown, rng)
        state.cards[..., :size][at] = cards * (seen.phase != SETUP)[:, None, None]
        state.played[at], state.kept[at] = played * chosen, kept * chosen
        state.last_cards[..., :size][at] = _draw_last_hands(seen, deck, cards[..., 0], rng)


def _draw_hands(
    seen: Observation, deck: int, shown: Array, rng: np.random.Generator
) -> tuple[Array, ...]:
    """The rivals' cards [B, rivals, slots], and the played and the kept one of each [B, rivals].

    `shown` [B, rivals] has the played cards that are settled already.
    """
    old = np.concatenate([seen.last_cards[:, deck], _played_last_round(seen, deck)], axis=1)
    free = _without(_whole_deck(seen, deck), seen.cards[:, deck], shown)
    carriable, size = _without(free, old), seen.rules.numbers.cards
    if size == 1:
        cards = shown[..., None].copy()
        _fill(cards, free, rng)
        return cards, cards[..., 0], np.zeros_like(shown)

    possible = (shown > 0) & (shown[..., None] != old[:, None]).all(axis=2)
    carried = _shown_was_carried(possible, carriable.sum(axis=1), free.sum(axis=1), size, rng)
    played_slot = np.where(carried, 0, rng.integers(1, size, shown.shape))
    played_slot = np.where(shown > 0, played_slot, rng.integers(0, size, shown.shape))
    kept_slot = (played_slot + rng.integers(1, size, shown.shape)) % size

    cards = shown[..., None] * (played_slot[..., None] == np.arange(size))
    _fill(cards[..., :1], carriable, rng)
    _fill(cards, _without(free, cards[..., 0]), rng)
    played, kept = (np.take_along_axis(cards, s[..., None], 2) for s in (played_slot, kept_slot))
    return cards, played[..., 0], kept[..., 0]


def _shown_was_carried(
    possible: Bools, carriable: Array, free: Array, size: int, rng: np.random.Generator
) -> Bools:
    """[B, rivals] Whose revealed card is its carried one, by the number of deals for each case."""
    rivals = possible.shape[1]
    cases = np.array(list(product((False, True), repeat=rivals)))  # [cases, rivals]
    deals = (possible[:, None] | ~cases).all(axis=2).astype(float)  # [B, cases]
    for drawn in range(rivals):
        # One more rival takes its carried card from the carriable ones and not from the free
        # ones, and has all other slots for the card that it showed.
        ratio = (size - 1) * np.maximum(carriable - drawn, 0) / np.maximum(free - drawn, 1)
        deals *= np.where((~cases).sum(axis=1) > drawn, ratio[:, None], 1)
    chosen: Bools = cases[weighted_choice(deals, rng)]
    return chosen


def _draw_last_hands(
    seen: Observation, deck: int, carried: Array, rng: np.random.Generator
) -> Array:
    """[B, rivals, slots] What each rival remembers: the cards it played, kept and discarded."""
    played = _played_last_round(seen, deck)[:, 1 : seen.rules.players]
    cards = np.stack([played, carried, np.zeros_like(played)][: seen.rules.numbers.cards], axis=2)
    rest = _without(_whole_deck(seen, deck), seen.last_cards[:, deck], played, carried)
    _fill(cards[..., 2:], rest, rng)
    remembered: Array = rng.permuted(cards, axis=2) * (seen.round > 0)[:, None, None]
    return remembered


def _has_chosen(seen: Observation, deck: int) -> Bools:
    """[B, rivals]"""
    players, starter = seen.rules.players, seen.starter[:, None].astype(int)
    place = (np.arange(1, players) - starter) % players  # in the order of choosing
    now = (seen.seat[:, None] - starter) % players
    earlier = (place < now) | ((place == now) & (seen.deck[:, None] > deck))
    chosen: Bools = np.where(seen.phase[:, None] == CHOOSE, earlier, seen.phase[:, None] != SETUP)
    return chosen


def _played_last_round(seen: Observation, deck: int) -> Array:
    """[B, 4]"""
    last = seen.revealed[np.arange(len(seen)), :, seen.round.astype(int) - 1, deck]
    played: Array = last * (seen.round > 0)[:, None]
    return played


def _whole_deck(seen: Observation, deck: int) -> Bools:
    """[B, cards] A set of cards for each game."""
    cards = seen.lookup.cards
    pool = np.zeros((len(seen), len(cards.names)), np.bool_)
    pool[:, cards.decks[seen.rules.decks[deck]]] = True
    return pool


def _without(pool: Bools, *taken: Array) -> Bools:
    rest = pool.copy()
    rest[np.arange(len(pool))[:, None], np.concatenate(taken, axis=1)] = False
    return rest


def _fill(slots: Array, pool: Bools, rng: np.random.Generator) -> None:
    """Put different random cards from each game's pool into its empty slots [B, rivals, n]."""
    shuffled = np.where(pool, rng.random(pool.shape), 2).argsort(axis=1)
    empty = slots == 0
    rows = empty.nonzero()[0]
    slots[empty] = shuffled[rows, np.arange(len(rows)) - rows.searchsorted(rows)]


_TRIES = 64  # to give the rivals different cards by independent draws


def check_beliefs(seen: Observation, beliefs: ArrayLike) -> Array:
    shape = (len(seen), seen.rules.players - 1, len(seen.lookup.cards.names))
    try:
        given = np.asarray(beliefs, np.float64)
    except (TypeError, ValueError):
        raise InvalidInput(f"beliefs: must be numbers of shape {list(shape)}") from None
    if given.shape != shape:
        raise InvalidInput(
            f"beliefs: must have shape {list(shape)}, for observations, rivals and card numbers, "
            f"not {list(given.shape)}"
        )
    if not (np.isfinite(given) & (given >= 0)).all():
        raise InvalidInput("beliefs: must be finite, and not negative")
    return given


def draw_played(beliefs: Array, free: Bools, wanted: Bools, rng: np.random.Generator) -> Array:
    """[B, rivals] Different `free` [B, cards] cards for the `wanted` [B, rivals], and else 0.

    The chance of an outcome is in proportion to the product of its beliefs [B, rivals, cards].
    """
    weights, rivals = beliefs * free[:, None], wanted.shape[1]
    if (hopeless := wanted & ~weights.any(axis=2)).any():
        row, rival = np.argwhere(hopeless)[0]
        raise InvalidInput(f"beliefs: row {row} gives rival {rival + 1} no card that it may hold")
    weights /= np.maximum(weights.max(axis=2, keepdims=True), np.finfo(float).tiny)
    cards, rows = np.zeros(wanted.shape, np.uint8), np.arange(len(wanted))
    for _ in range(_TRIES):
        cards[rows] = weighted_choice(weights[rows], rng) * wanted[rows]
        ordered = np.sort(cards[rows], axis=1)
        rows = rows[((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)).any(axis=1)]
        if not rows.size:
            return cards
    # Rivals who are all but sure to hold the same card take turns, in a random order.
    left, orders = free[rows], rng.permuted(np.tile(np.arange(rivals), (len(rows), 1)), axis=1)
    for rival in orders.T:
        drawn = weighted_choice((weights[rows, rival] + 1e-100) * left, rng) * wanted[rows, rival]
        cards[rows, rival], left[np.arange(len(rows)), drawn] = drawn, False
    return cards


def weighted_choice(weights: Array, rng: np.random.Generator) -> Array:
    """A position along the last axis, drawn in proportion to its weight."""
    total = weights.cumsum(axis=-1)
    choice: Array = (total > rng.random(total.shape[:-1])[..., None] * total[..., -1:]).argmax(-1)
    return choice
