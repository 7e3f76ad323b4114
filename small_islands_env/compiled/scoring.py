"""What missions ask and rewards pay; houses, discovery tokens, ships' ports, and who wins."""

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled import board
from small_islands_env.compiled.records import Record
from small_islands_env.engine.constants import HOUSES, SIZE, SPOTS, TEMPLE
from small_islands_env.typing import Array


@rule
def meets(cards: Record, card: int, island: Array) -> bool:
    enough, surplus, equal = True, 0, False
    for symbol in range(5):
        enough &= island[symbol] >= cards.at_least[symbol, card]
    for resource in range(3):
        count, other = island[resource], island[(resource + 1) % 3]
        surplus += cards.more[resource, card] * count
        equal |= (cards.equal[resource, card] > 0) & (count > 0) & (count == other)
    met: bool = enough & (surplus >= cards.surplus[card]) & (equal | (cards.wants_equal[card] == 0))
    return met


@rule
def points(cards: Record, card: int, island: Array) -> int:
    commonest = scarcest = max(island[0], island[1], island[2])
    for resource in range(3):
        if 0 < island[resource] < scarcest:
            scarcest = island[resource]
    total: int = cards.plus[card] + cards.by_size[island[SIZE], card]
    for symbol in range(5):
        total += cards.per[symbol, card] * island[symbol]
    total += cards.per_spot[card] * max(wide(island[SPOTS]) - wide(island[HOUSES]), 0)
    total += cards.scarcest[card] * scarcest + cards.commonest[card] * commonest
    return wide(total)


@rule
def build_for_reward(game: Record, lookup: Record, island: int) -> None:
    reward, counts = game.secrets[game.seat].played[lookup.decks - 1], game.islands[:, island]
    build(game, island, points(lookup.cards, reward, counts))
    looks = min(counts[TEMPLE], lookup.discoveries - game.discoveries_won)
    if looks and lookup.cards.discovery[reward]:
        discover(game, lookup, looks)


@rule
def build(game: Record, island: int, pay: int) -> None:
    seat = game.seats[game.seat]
    house = seat.houses_built
    game.islands[HOUSES, island] += 1
    seat.house_region[house] = island
    seat.house_round[house] = game.round
    seat.house_points[house] = pay
    seat.houses_built = house + 1
    seat.houses_allowed -= 1
    seat.score += pay


@rule
def discover(game: Record, lookup: Record, looks: int) -> None:
    won, seen, best, highest = game.discoveries_won, 0, 0, -1
    for place in range(lookup.discoveries):
        token = game.discovery_orders[won, place]
        if seen < looks and not game.discovery_gone[token]:
            seen += 1
            if lookup.discovery_values[token] > highest:
                best, highest = token, lookup.discovery_values[token]
    game.discovery_gone[best] = True
    game.secrets[game.seat].discovery_values[won] = highest
    game.seats[game.seat].discovered[won] = True
    game.discovery_looks[won] = looks
    game.discoveries_won = won + 1


@rule
def score_ending(game: Record, lookup: Record) -> None:
    seats, highest, winners = lookup.seats, 0, 0
    for number in range(seats):
        seat = game.seats[number]
        seat.ship_points = _ports_around(game, seat.own_ship) if seat.own_ship else 0
        for won in range(game.discoveries_won):
            seat.discovery_points += game.secrets[number].discovery_values[won]
        seat.score += seat.ship_points
        seat.score += seat.discovery_points
        if seat.score > highest:
            highest, winners = seat.score, 0
        winners += seat.score == highest
    for number in range(seats):
        share = (game.seats[number].score == highest) / winners
        game.rewards[number] = (share * seats - 1) / (seats - 1)


@rule
def _ports_around(game: Record, ship: int) -> int:
    ports = 0
    for tile in range(len(game.tile_position)):
        dx, dy = board.apart(game.tile_position[tile], ship)
        if dx <= 1 and dy <= 1:
            ports += game.tile_ports[tile]
    return ports
