"""Greedy's decisions. Its conduct is frozen: results against it stay comparable across releases."""

from collections.abc import Callable

import numpy as np

from small_islands_agents.greedy import effects
from small_islands_agents.greedy.worth import (
    IslandValues,
    expected_points,
    lacks,
    typical_points,
    worth,
)
from small_islands_env import Observation, Rules, legal_actions
from small_islands_env.engine import actions
from small_islands_env.engine.constants import (
    ANY_TOKEN,
    HOUSES_PER_SEAT,
    NAVIGATION,
    ROUNDS,
    STRANDED,
)
from small_islands_env.typing import Array, Bools, Index

# Thresholds, in units of a typical house's points.
TOKEN_PRICE = 0.7  # what a token must add, before the last round
LAST_TOKEN_PRICE = 0.1
TEMPTING_TILE = 0.2  # with such a tile in reach, it explores once more before landing
GOOD_HOUSE = 1.0  # worth one of the houses that later rounds could use
GOOD_HARBOUR = 4  # ports that are worth its own ship while a grey one is left
HOUSES_PER_LATER_ROUND = 2

_TIE_BREAK = 1e-6
_NOW, _NEVER = 1e4, -1e4


class Greedy:
    """Gives every legal move a score for its effect on the seat's objective, and plays the best."""

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        self.rules = rules
        self.reseed(seed)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Index:
        seen = Observation(self.rules, observations)
        table, prospects = seen.lookup.actions, IslandValues(seen)
        rows, legal = legal_actions(masks)
        kinds = table.kind[legal]
        scores = self._rng.random(len(legal)) * _TIE_BREAK
        for kind, score in _SCORES.items():
            at = (kinds == kind).nonzero()[0]
            if at.size:
                scores[at] += score(prospects, rows[at], *table.arguments[:, legal[at]])
        best = np.full(len(seen), -np.inf)
        np.maximum.at(best, rows, scores)
        chosen = np.zeros(len(seen), np.intp)
        top = scores == best[rows]
        chosen[rows[top]] = legal[top]
        return chosen


def _choose(prospects: IslandValues, rows: Index, pair: Array, *_: Array) -> Array:
    """Play the card that the board suits best, and keep the next best."""
    seen = prospects.seen
    open_islands = np.isin(prospects.rows, rows)
    games, islands = prospects.rows[open_islands], prospects.islands[open_islands]
    counts, deck = prospects.counts(games, islands), seen.deck[games]
    suits = np.zeros((len(seen), 3))
    for slot in range(3):
        card = seen.cards[games, deck, slot]
        mission = np.where(deck, prospects.mission[games], card)
        reward = card * (deck == len(seen.rules.decks) - 1)  # not known yet with a mission
        suits[:, slot] = np.bincount(games, worth(seen, mission, reward, counts), len(seen))
    play, keep = actions.PAIRS[pair].T
    score: Array = suits[rows, play] + suits[rows, keep] / 2
    return score


def _take(prospects: IslandValues, rows: Index, slot: Array, *_: Array) -> Array:
    return effects.best_placing(prospects, rows, prospects.seen.market[rows, slot])


def _place(
    prospects: IslandValues, rows: Index, slot: Array, rotation: Array, cell: Array
) -> Array:
    return effects.placing(prospects, rows, prospects.seen.hand[rows, slot], rotation, cell)


def _own_ship(prospects: IslandValues, rows: Index, cell: Array, *_: Array) -> Array:
    score: Array = _landing(prospects, rows) + effects.ports_around(prospects.seen, rows, cell)
    return score


def _grey_ship(prospects: IslandValues, rows: Index, *_: Array) -> Array:
    score: Array = (
        _landing(prospects, rows) + (GOOD_HARBOUR - 0.5) * ~_last(prospects.seen)[rows] - 0.25
    )
    return score


def _landing(prospects: IslandValues, rows: Index) -> Array:
    """Land once its share of good houses can be built, or no tile in reach would add much."""
    seen, typical = prospects.seen, typical_points(prospects.seen)
    games, islands = prospects.rows, prospects.islands
    counts = prospects.counts(games, islands)
    ready = lacks(seen, prospects.mission[games], counts) == 0
    good = expected_points(seen.lookup, prospects.reward[games], counts) >= GOOD_HOUSE * typical
    enough = np.bincount(games, ready & good, len(seen)) >= _share(seen)
    deciding = np.unique(rows)
    tiles = np.concatenate([seen.market[deciding], seen.hand[deciding, :2]], axis=1)
    gains = effects.best_placing(prospects, deciding.repeat(5), tiles.ravel()).reshape(-1, 5)
    enough[deciding] |= gains.max(axis=1) < TEMPTING_TILE * typical
    return np.where(enough[rows], _NOW, _NEVER)


def _cover(prospects: IslandValues, rows: Index, pair: Array, island: Array, *_: Array) -> Array:
    needs_any = ~prospects.seen.tokens[rows, 0, actions.PAIRS[pair, 1]]
    gain = effects.covering(prospects, rows, pair, island)
    score: Array = gain - _token_price(prospects.seen, rows, needs_any)
    return score


def _port(prospects: IslandValues, rows: Index, token: Array, region: Array, *_: Array) -> Array:
    gain = effects.adding_port(prospects, rows, region)
    score: Array = gain - _token_price(prospects.seen, rows, token == ANY_TOKEN)
    return score


def _token_price(seen: Observation, rows: Index, is_any: Bools) -> Array:
    share = np.where(_last(seen)[rows], LAST_TOKEN_PRICE, TOKEN_PRICE) + 0.01 * is_any
    price: Array = share * typical_points(seen)
    return price


def _house(prospects: IslandValues, rows: Index, island: Array, *_: Array) -> Array:
    """Build where it pays most; with houses running short, only where it pays well."""
    seen = prospects.seen
    points = expected_points(seen.lookup, prospects.reward[rows], prospects.counts(rows, island))
    least = np.where(_spare_houses(seen)[rows] > 0, 0, GOOD_HOUSE * typical_points(seen))
    score: Array = points - least + 0.01
    return score


def _share(seen: Observation) -> Array:
    """[B] The houses that it wants to build this round."""
    share: Array = np.minimum(seen.houses_allowed[:, 0], np.maximum(_spare_houses(seen), 1))
    return share


def _spare_houses(seen: Observation) -> Array:
    later_rounds = np.minimum(ROUNDS - 1 - seen.round, seen.pile_size // NAVIGATION) * ~_last(seen)
    built = seen.houses_built[:, 0].astype(np.intp)
    spare: Array = HOUSES_PER_SEAT - built - HOUSES_PER_LATER_ROUND * later_rounds
    return spare


def _last(seen: Observation) -> Bools:
    short = (seen.pile_size < NAVIGATION) | (seen.ending == STRANDED)
    last: Bools = (seen.round == ROUNDS - 1) | short
    return last


# Passing and discarding score 0.
_SCORES: dict[int, Callable[..., Array]] = {
    actions.CHOOSE_CARDS: _choose,
    actions.TAKE_TILE: _take,
    actions.PLACE_TILE: _place,
    actions.LAND_OWN: _own_ship,
    actions.LAND_GREY: _grey_ship,
    actions.COVER: _cover,
    actions.ADD_PORT: _port,
    actions.BUILD: _house,
}
