"""Greedy's scores once more, a move at a time, for Numba. A test holds both to the same bits."""

from functools import lru_cache, partial
from typing import Any

import numpy as np

from small_islands_agents.baselines import greedy
from small_islands_env import Observation, Rules, layout, model
from small_islands_env._plumbing import jit
from small_islands_env._plumbing.jit import wide, without_bools
from small_islands_env.components import TOKENS, Mission, Reward
from small_islands_env.model import MIN_ISLAND_SIZE, Count, Kind, Moves
from small_islands_env.typing import Array

rule = partial(jit.rule, boundscheck=True)  # observations come from anywhere
Record = Any
TEMPLE, PORT, SPOTS, HOUSES, SIZE = map(int, list(Count)[Count.TEMPLE :])
_LARGEST, _MOST_LACKS, _ANY = greedy.LARGEST_ISLAND, 1_000, TOKENS.index("any")

_CARD = np.dtype(
    [(name, int) for name in ("plus", "per_spot", "scarcest", "commonest")]
    + [("at_least", int, 5), ("more", int, 3), ("equal", int, 3), ("per", int, 5)]
    + [("by_size", int, _LARGEST + 1), ("discovery", float)]
)
_TILE = np.dtype([("counts", int, (2, 8)), ("shores", int, (4, 4)), ("clash", int, 4)])
_GAME = np.dtype(
    [
        *(("cards", _CARD, model.MAX_CARDS + 1), ("tiles", _TILE, 128)),
        *(("chances", float, _MOST_LACKS + 1), ("typical", float)),
        *(("house_spots", int), ("last_deck", int)),
    ]
)
_ACTION = np.dtype(
    [(name, int) for name in ("kind", "slot", "rotation", "cell", "region", "token")]
    + [("cards", int, 2), ("resources", int, 2)]
)


def scores(moves: Moves) -> Array:
    """[M] As `greedy.scores`."""
    seen, found = moves.seen, np.empty(len(moves))
    records = np.require(seen.records, requirements="W").view(without_bools(seen.records.dtype))
    starts = moves.row.searchsorted(np.arange(len(seen) + 1))
    by_row = np.column_stack([greedy.spare_houses(seen), model.is_last_round(seen)])
    work = np.zeros(1, _work(seen.island_of.shape[1]))
    _score_all(records, by_row, starts, moves.action, *_tables(seen.rules), work, found)
    return found


@lru_cache(maxsize=8)
def _work(regions: int) -> np.dtype[np.void]:
    return np.dtype(
        [(name, int) for name in ("mission", "reward", "spare", "last")]
        + [("housed", int, regions), ("worth", float, regions), ("counts", int, (2, 8))]
        + [("met", int, 4), ("has_house", int, 2)]
    )


@lru_cache(maxsize=64)
def _tables(rules: Rules) -> tuple[Array, Array]:
    """What the game's cards and tiles are, and what its action numbers mean."""
    known, pieces = model.cards(rules), model.tiles(rules)
    cards, tiles = np.zeros((), _GAME["cards"]), np.zeros((), _GAME["tiles"])
    for number in range(len(known.names)):
        mission, reward = known[number].mission or Mission(), known[number].reward or Reward()
        card = cards[number]
        for name in ("plus", "per_spot", "scarcest", "commonest", "per"):
            card[name] = getattr(reward, name)
        card["at_least"], card["more"] = mission.at_least, known.more[:, number]
        pairs = [(TOKENS[resource], TOKENS[(resource + 1) % 3]) for resource in range(3)]
        card["equal"] = [mission.equal in ("any", *pair) for pair in pairs]
        card["discovery"] = reward.discovery * np.mean(rules.component_set.discovery_tokens or 0)
        for least, points in reward.size:
            card["by_size"][least:] = points
    used = tiles[: len(pieces.clash)]
    used["counts"], used["shores"] = pieces.counts.transpose(1, 2, 0), pieces.shores
    used["clash"] = pieces.clash

    # In an observation whose slots hold their own numbers, a move's tile and cards are its slots.
    slots = Observation(rules, np.zeros(layout(rules).observation_size, np.uint8))
    slots.market[:] = slots.hand[:] = slots.cards[:] = range(slots.hand.shape[1])
    slots.tokens[:] = True
    actions = np.zeros(layout(rules).action_size, _ACTION)
    every = Moves(slots, np.zeros(len(actions), int), np.arange(len(actions)))
    for name in _ACTION.names or ():
        actions[name] = getattr(every, "tile" if name == "slot" else name).T

    chances = greedy.CHANCE_PER_LACK ** np.arange(_MOST_LACKS + 1)
    numbers = greedy.typical_points(rules), rules.house_spots, len(rules.decks) - 1
    return np.array([(cards, tiles, chances, *numbers)], _GAME), actions


@partial(jit.kernel, boundscheck=True)
def _score_all(
    observations: Array,
    by_row: Array,
    starts: Array,
    moves: Array,
    games: Array,
    actions: Array,
    works: Array,
    out: Array,
) -> None:
    game, work, counts = games[0], works[0], works[0].counts[0]
    for row in range(len(observations)):
        seen, landing = observations[row], 0.0
        work.spare, work.last = by_row[row, 0], by_row[row, 1]
        work.mission, work.reward = seen.secrets.played[0], seen.secrets.played[game.last_deck]
        _appraise(seen, game, work)
        for at in range(starts[row], starts[row + 1]):
            move, score = actions[moves[at]], 0.0
            if move.kind == Kind.CHOOSE:
                score = _suits(seen, game, work, move.cards[0])
                score += _suits(seen, game, work, move.cards[1]) / 2
            elif move.kind == Kind.TAKE:
                score = _best_placing(seen, game, work, seen.public.market[move.slot])
            elif move.kind == Kind.PLACE:
                tile = game.tiles[seen.secrets.hand[move.slot]]
                score = _placing(seen, game, work, tile, move.rotation, move.cell)
            elif move.kind == Kind.SHIP or move.kind == Kind.GREY:
                landing = landing or _landing(seen, game, work)
                score = landing + _harbour(seen, work, move)
            elif move.kind == Kind.COVER or move.kind == Kind.PORT:
                score = _token(seen, game, work, move)
            elif move.kind == Kind.HOUSE:
                _read(seen, seen.public.island_of[move.region], counts)
                least = 0.0 if work.spare > 0 else greedy.GOOD_HOUSE * game.typical
                score = (
                    _pay(game.cards[work.reward], counts, game.cards[0], counts[SIZE])
                    - least
                    + 0.01
                )
            out[at] = score


@rule
def _appraise(seen: Record, game: Record, work: Record) -> None:
    counts = work.counts[0]
    for island in range(len(work.housed)):
        work.housed[island] = 0
    for region in seen.seats[0].house_region:
        work.housed[seen.public.island_of[region]] = 1
    for island in range(seen.public.regions_laid + 1):
        if seen.public.islands[SIZE, island]:
            _read(seen, island, counts)
            work.worth[island] = _worth(
                game, work.mission, work.reward, counts, work.housed[island]
            )


@rule
def _read(seen: Record, island: int, counts: Array) -> None:
    for count in range(8):
        counts[count] = seen.public.islands[count, island]


@rule
def _worth(game: Record, mission: int, reward: int, counts: Array, housed: int) -> float:
    points, size = game.typical, max(counts[SIZE], MIN_ISLAND_SIZE)
    if reward:
        points = _pay(game.cards[reward], counts, game.cards[mission], size)
    chance = game.chances[min(_lacks(game, game.cards[mission], counts), _MOST_LACKS)]
    return 0.0 if housed else float(points * points / game.typical * chance)


@rule
def _pay(reward: Record, counts: Array, mission: Record, size: int) -> float:
    """If the island had at least the symbols that the mission asks for."""
    total, scarcest, commonest = reward.plus + reward.by_size[min(size, _LARGEST)], 0, 0
    for symbol in range(5):
        count = max(counts[symbol], mission.at_least[symbol])
        total += reward.per[symbol] * count
        if symbol < TEMPLE and count:
            scarcest, commonest = min(scarcest or count, count), max(commonest, count)
    total += reward.scarcest * scarcest + reward.commonest * commonest
    total += reward.per_spot * max(counts[SPOTS] - counts[HOUSES], 0)
    return float(total + reward.discovery * (counts[TEMPLE] + mission.at_least[TEMPLE] > 0))


@rule
def _lacks(game: Record, mission: Record, counts: Array) -> int:
    lacks = (counts[SIZE] < MIN_ISLAND_SIZE) + game.house_spots * (counts[SPOTS] <= counts[HOUSES])
    for symbol in range(5):
        lacks += max(mission.at_least[symbol] - counts[symbol], 0)
    lead, compares, to_equal = 0, False, _MOST_LACKS
    for resource in range(3):
        one, other = counts[resource], counts[(resource + 1) % 3]
        lead, compares = lead + mission.more[resource] * one, compares or mission.more[resource] > 0
        if mission.equal[resource]:
            to_equal = min(to_equal, 2 * max(one, other, 1) - one - other)
    return int(lacks + compares * max(1 - lead, 0) + to_equal % _MOST_LACKS)


@rule
def _suits(seen: Record, game: Record, work: Record, slot: int) -> float:
    deck, total, counts = seen.public.deck, 0.0, work.counts[0]
    card = wide(seen.secrets.cards[deck, slot])
    mission, reward = work.mission if deck else card, card * (deck == game.last_deck)
    for island in range(seen.public.regions_laid + 1):
        if seen.public.islands[SIZE, island]:
            _read(seen, island, counts)
            total += _worth(game, mission, reward, counts, work.housed[island])
    return total


@rule
def _best_placing(seen: Record, game: Record, work: Record, number: int) -> float:
    tile, best = game.tiles[number], 0.0
    for cell in range(seen.public.cells_used):
        for rotation in range(4):
            if not tile.clash[rotation] & seen.public.cells[cell]:
                best = max(best, _placing(seen, game, work, tile, rotation, cell))
    return best


@rule
def _placing(
    seen: Record, game: Record, work: Record, tile: Record, rotation: int, cell: int
) -> float:
    met, joined, gain = work.met, False, 0.0  # each is twice an island, plus the tile's letter
    for edge in range(4):
        letter = tile.shores[rotation, edge]
        island = seen.public.island_of[seen.public.cell_edges[cell, edge]] if letter else 0
        at, met[edge] = edge, 2 * wide(island) + (letter > 1)
        while at and met[at - 1] > met[at]:  # sorted, as the sums must be
            met[at - 1], met[at] = met[at], met[at - 1]
            at -= 1
    for edge in range(1, 4):
        joined |= met[edge] > 1 and met[edge] == met[edge - 1] ^ 1
    work.has_house[0] = work.has_house[1] = 0
    for count in range(8):
        work.counts[0, count] = tile.counts[0, count] + tile.counts[1, count] * joined
        work.counts[1, count] = tile.counts[1, count] * (not joined)
    for edge in range(4):
        island, letter = met[edge] >> 1, 0 if joined else met[edge] & 1
        if island and not (edge and island == met[edge - 1] >> 1):
            gain -= work.worth[island]
            work.has_house[letter] |= work.housed[island]
            for count in range(8):
                work.counts[letter, count] += seen.public.islands[count, island]
    for letter in range(2):
        if work.counts[letter, SIZE]:
            housed = work.has_house[letter]
            gain += _worth(game, work.mission, work.reward, work.counts[letter], housed)
    near = _around(seen.public.cell_position[cell], seen.seats[0].own_ship)
    return float(gain + near * (tile.counts[0, PORT] + tile.counts[1, PORT]))


@rule
def _around(one: int, other: int) -> bool:
    """Of two positions, whose bytes are x and y."""
    one, other = wide(one), wide(other)
    return bool(max(abs((one >> 8) - (other >> 8)), abs((one & 255) - (other & 255))) == 1)


@rule
def _landing(seen: Record, game: Record, work: Record) -> float:
    good, mission, reward = 0, game.cards[work.mission], game.cards[work.reward]
    counts = work.counts[0]
    for island in range(seen.public.regions_laid + 1):
        _read(seen, island, counts)
        if work.reward and not work.housed[island] and not _lacks(game, mission, counts):
            good += _pay(reward, counts, mission, counts[SIZE]) >= greedy.GOOD_HOUSE * game.typical
    if good < min(seen.seats[0].houses_allowed, max(work.spare, 1)):
        for slot in range(5):
            tile = seen.public.market[slot] if slot < 3 else seen.secrets.hand[slot - 3]
            if _best_placing(seen, game, work, tile) >= greedy.TEMPTING_TILE * game.typical:
                return greedy.NEVER
    return greedy.NOW


@rule
def _harbour(seen: Record, work: Record, move: Record) -> float:
    if move.kind == Kind.GREY:
        return float((greedy.GOOD_HARBOUR - 0.5) * (not work.last) - 0.25)
    ports, ship = 0.0, seen.public.cell_position[move.cell]
    for tile in range(len(seen.public.tile_ports)):
        ports += _around(seen.public.tile_position[tile], ship) * seen.public.tile_ports[tile]
    return ports


@rule
def _token(seen: Record, game: Record, work: Record, move: Record) -> float:
    island, near = seen.public.island_of[move.region], False
    counts, is_any = work.counts[0], move.token == _ANY
    _read(seen, island, counts)
    if move.kind == Kind.COVER:
        counts[move.resources[0]] -= 1
        counts[move.resources[1]] += 1
        is_any = not seen.seats[0].tokens[move.token]
    else:
        counts[PORT] += 1
        tile = seen.public.region_tile[move.region]
        near = _around(seen.public.tile_position[tile], seen.seats[0].own_ship)
    gain = _worth(game, work.mission, work.reward, counts, work.housed[island]) - work.worth[island]
    price = (greedy.LAST_TOKEN_PRICE if work.last else greedy.TOKEN_PRICE) + 0.01 * is_any
    return float(gain + near - price * game.typical)
