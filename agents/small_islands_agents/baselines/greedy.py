"""Greedy's decisions. Its play is frozen, so that results against it compare across releases."""

from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec

import numpy as np

from small_islands_env import Observation, Rules, model
from small_islands_env.components import TOKENS
from small_islands_env.envs.agents import checked
from small_islands_env.model import Count, Islands, Kind, Moves
from small_islands_env.typing import Array, Index

CHANCE_PER_LACK = 0.4
_TYPICAL_ISLAND = np.array([2, 2, 1, 1, 2, 2, 0, 4])[:, None]
LARGEST_ISLAND = 64


@lru_cache(maxsize=64)
def typical_points(rules: Rules) -> float:
    """What the mode's rewards pay for a middling island: greedy's unit for all its thresholds."""
    cards = model.cards(rules)
    return max(float(cards.expected_pay(cards.decks[-1], _TYPICAL_ISLAND).mean()), 1.0)


def pay_once_met(rules: Rules, mission: Array, reward: Array, counts: Array) -> Array:
    """What a house would pay if the island had its second tile and the mission's least symbols."""
    cards = model.cards(rules)
    grown = counts + np.zeros_like(mission, np.int32)  # a copy for every card
    grown[:5] = np.maximum(counts[:5], cards.at_least.take(mission, axis=1))
    grown[Count.SIZE] = counts[Count.SIZE].clip(model.MIN_ISLAND_SIZE, LARGEST_ISLAND)
    return cards.expected_pay(reward, grown)


def worth(rules: Rules, mission: Array, reward: Array, islands: Islands) -> Array:
    """[N] Squared, because houses are few: one rich island is worth more than two poor ones."""
    counts, typical = islands.counts, typical_points(rules)
    points = np.where(reward > 0, pay_once_met(rules, mission, reward, counts), typical)
    lacks = model.cards(rules).lacks(mission, counts).sum(axis=0)
    value: Array = points**2 / typical * CHANCE_PER_LACK**lacks * ~islands.has_house[0]
    return value


def gain(moves: Moves) -> Array:
    """[M] What tiles and tokens would add to the worth of the islands, and to the seat's ship."""
    rules, (mission, reward) = moves.seen.rules, model.played_cards(moves.seen)
    effects = model.effects(moves)
    _count_tiles_twice(moves, effects)
    added = effects.gain(lambda some: worth(rules, mission[some.row], reward[some.row], some))
    total: Array = added + model.ship_points(moves)
    return total


def best_placing(seen: Observation, rows: Index, tiles: Array) -> Array:
    """[N] The most that each tile would add anywhere, and no less than 0."""
    best, (moves, which) = np.zeros(len(rows)), model.placings(seen, rows, tiles)
    np.maximum.at(best, which, gain(moves))
    return best


def _count_tiles_twice(moves: Moves, effects: model.Effects) -> None:
    """Greedy's frozen estimate: it adds the sizes of all that joins, even parts of one tile."""
    tile = np.zeros(effects.effect.max(initial=0) + 1, np.intp)
    tile[effects.effect] = moves.tile
    regions = model.tiles(moves.seen.rules).counts[Count.SIZE].sum(axis=1)[tile[effects.new_effect]]
    joined = np.bincount(effects.becomes, effects.old.counts[Count.SIZE], len(effects.new))
    made = np.bincount(effects.new_effect)[effects.new_effect]
    effects.new.counts[Count.SIZE] = joined + regions // made


# Thresholds, in units of a typical house's points.
TOKEN_PRICE = 0.7  # what a token must add, before the last round
LAST_TOKEN_PRICE = 0.1
TEMPTING_TILE = 0.2  # with such a tile in reach, it explores once more before landing
GOOD_HOUSE = 1.0  # worth one of the houses that later rounds could use
GOOD_HARBOUR = 4  # ports that are worth its own ship while a grey one is left
HOUSES_PER_LATER_ROUND = 2

_TIE_BREAK = 1e-6
NOW, NEVER = 1e4, -1e4


class Greedy:
    """Gives every legal move a score for its effect on the seat's objective, and plays the best."""

    deterministic = True  # but for ties

    def __init__(self, rules: Rules, seed: int | None = 0) -> None:
        self.rules, self._scores = rules, scores
        if find_spec("numba"):
            from small_islands_agents.baselines import greedy_compiled

            self._scores = greedy_compiled.scores
        self.reseed(seed)

    def for_rules(self, rules: Rules) -> "Greedy":
        return Greedy(rules)

    def reseed(self, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)

    def act(self, observations: Array, masks: Array) -> Index:
        moves, scores = self._scored(observations, masks)
        return moves.best(self._rng.random(len(moves)) * _TIE_BREAK + scores)

    def probabilities(self, observations: Array, masks: Array) -> Array:
        moves, scores = self._scored(observations, masks)
        starts = moves.row.searchsorted(np.arange(len(moves.seen)))
        behind = np.maximum.reduceat(scores, starts)[moves.row] - scores
        # The noise splits a tie evenly. Scores that are not tied differ by far more than it.
        chances = np.zeros(np.shape(masks))
        chances[moves.row, moves.action] = behind < _TIE_BREAK / 2
        chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def _scored(self, observations: Array, masks: Array) -> tuple[Moves, Array]:
        observations, masks = checked(observations, masks, self.rules)
        moves = model.legal_moves(Observation(self.rules, observations), masks)
        return moves, self._scores(moves)


def scores(moves: Moves) -> Array:
    """[M] The higher, the better greedy likes the move."""
    found = np.zeros(len(moves))
    for kinds, score in _SCORES.items():
        if (at := np.flatnonzero((moves.kind == kinds[0]) | (moves.kind == kinds[-1]))).size:
            found[at] = score(moves[at])
    return found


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
    wanted = np.minimum(seen.houses_allowed[:, 0], np.maximum(spare_houses(seen), 1))
    enough = np.bincount(sites.row, good, len(seen)) >= wanted
    rows = np.unique(moves.row[~enough[moves.row]])
    tiles = np.concatenate([seen.market[rows], seen.hand[rows, :2]], axis=1)
    gains = best_placing(seen, rows.repeat(5), tiles.ravel()).reshape(-1, 5)
    enough[rows] = gains.max(axis=1) < TEMPTING_TILE * typical
    grey = (GOOD_HARBOUR - 0.5) * ~model.is_last_round(seen)[moves.row] - 0.25
    harbour = np.where(moves.kind == Kind.SHIP, model.ship_points(moves), grey)
    score: Array = np.where(enough[moves.row], NOW, NEVER) + harbour
    return score


def _use_token(moves: Moves) -> Array:
    price = np.where(model.is_last_round(moves.seen)[moves.row], LAST_TOKEN_PRICE, TOKEN_PRICE)
    price += 0.01 * (moves.token == TOKENS.index("any"))
    score: Array = gain(moves) - price * typical_points(moves.seen.rules)
    return score


def _build(moves: Moves) -> Array:
    """Build where it pays most; with houses running short, only where it pays well."""
    seen = moves.seen
    least = np.where(spare_houses(seen)[moves.row] > 0, 0, GOOD_HOUSE * typical_points(seen.rules))
    score: Array = _pay(seen, model.islands(seen, moves.row, moves.region)) - least + 0.01
    return score


def _pay(seen: Observation, islands: model.Islands) -> Array:
    reward = model.played_cards(seen)[1][islands.row]
    return model.cards(seen.rules).expected_pay(reward, islands.counts)


def spare_houses(seen: Observation) -> Array:
    numbers = seen.rules.numbers
    later_rounds = numbers.rounds - 1 - seen.round.astype(np.intp)
    if numbers.navigation:  # each round needs so many tiles
        later_rounds = np.minimum(later_rounds, seen.pile_size // numbers.navigation)
    left = numbers.houses - seen.houses_built[:, 0].astype(np.intp)
    kept = min(HOUSES_PER_LATER_ROUND, numbers.houses_per_round)
    spare: Array = left - kept * later_rounds * ~model.is_last_round(seen)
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
