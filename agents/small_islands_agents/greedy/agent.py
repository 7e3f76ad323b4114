"""Greedy's decisions. Its play is frozen, so that results against it compare across releases."""

from collections.abc import Callable

import numpy as np

from small_islands_agents.agent import checked
from small_islands_agents.greedy.worth import best_placing, gain, typical_points, worth
from small_islands_env import Observation, Rules, model
from small_islands_env.components import TOKENS
from small_islands_env.model import Kind, Moves
from small_islands_env.typing import Array, Index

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
        observations, masks = checked(observations, masks, self.rules)
        moves = model.legal_moves(Observation(self.rules, observations), masks)
        scores = self._rng.random(len(moves)) * _TIE_BREAK
        for kinds, score in _SCORES.items():
            if (at := np.flatnonzero((moves.kind == kinds[0]) | (moves.kind == kinds[-1]))).size:
                scores[at] += score(moves[at])
        return moves.best(scores)


def _choose(moves: Moves) -> Array:
    """Play the card that the board suits best, and keep the next best."""
    seen, islands = moves.seen, model.islands(moves.seen)
    islands = islands[np.isin(islands.row, moves.row)]
    rows, deck = islands.row, seen.deck[islands.row]
    suits = np.zeros((len(seen), model.MAX_CARDS + 1))
    for card in seen.cards[rows, deck].T:
        mission = np.where(deck, seen.played[rows, 0], card)
        reward = card * (deck == len(seen.rules.decks) - 1)  # not known yet with a mission
        np.add.at(suits, (rows, card), worth(seen.rules, mission, reward, islands))
    played, kept = suits[moves.row, moves.cards]
    score: Array = played + kept / 2
    return score


def _take(moves: Moves) -> Array:
    return best_placing(moves.seen, moves.row, moves.tile)


def _land(moves: Moves) -> Array:
    """Land once its share of good houses can be built, or no tile in reach would add much."""
    seen, typical = moves.seen, typical_points(moves.seen.rules)
    sites = model.house_sites(seen)
    good = _pay(seen, sites) >= GOOD_HOUSE * typical
    wanted = np.minimum(seen.houses_allowed[:, 0], np.maximum(_spare_houses(seen), 1))
    enough = np.bincount(sites.row, good, len(seen)) >= wanted
    rows = np.unique(moves.row[~enough[moves.row]])
    tiles = np.concatenate([seen.market[rows], seen.hand[rows, :2]], axis=1)
    gains = best_placing(seen, rows.repeat(5), tiles.ravel()).reshape(-1, 5)
    enough[rows] = gains.max(axis=1) < TEMPTING_TILE * typical
    grey = (GOOD_HARBOUR - 0.5) * ~model.is_last_round(seen)[moves.row] - 0.25
    harbour = np.where(moves.kind == Kind.SHIP, model.ship_points(moves), grey)
    score: Array = np.where(enough[moves.row], _NOW, _NEVER) + harbour
    return score


def _use_token(moves: Moves) -> Array:
    price = np.where(model.is_last_round(moves.seen)[moves.row], LAST_TOKEN_PRICE, TOKEN_PRICE)
    price += 0.01 * (moves.token == TOKENS.index("any"))
    score: Array = gain(moves) - price * typical_points(moves.seen.rules)
    return score


def _build(moves: Moves) -> Array:
    """Build where it pays most; with houses running short, only where it pays well."""
    seen = moves.seen
    least = np.where(_spare_houses(seen)[moves.row] > 0, 0, GOOD_HOUSE * typical_points(seen.rules))
    score: Array = _pay(seen, model.islands(seen, moves.row, moves.region)) - least + 0.01
    return score


def _pay(seen: Observation, islands: model.Islands) -> Array:
    reward = model.played_cards(seen)[1][islands.row]
    return model.cards(seen.rules).expected_pay(reward, islands.counts)


def _spare_houses(seen: Observation) -> Array:
    later_rounds = np.minimum(model.ROUNDS - 1 - seen.round, seen.pile_size // model.NAVIGATION)
    left = model.HOUSES_PER_SEAT - seen.houses_built[:, 0].astype(np.intp)
    spare: Array = left - HOUSES_PER_LATER_ROUND * later_rounds * ~model.is_last_round(seen)
    return spare


# Passing and discarding score 0.
_SCORES: dict[tuple[Kind, ...], Callable[[Moves], Array]] = {
    (Kind.CHOOSE,): _choose,
    (Kind.TAKE,): _take,
    (Kind.PLACE,): gain,
    (Kind.SHIP, Kind.GREY): _land,
    (Kind.COVER, Kind.PORT): _use_token,
    (Kind.HOUSE,): _build,
}
