"""One step of one game. Each phase's move returns the stage that follows it."""

from small_islands_env._plumbing.jit import rule, wide
from small_islands_env.compiled import board, flow, legal, scoring, supply
from small_islands_env.compiled.flow import ALLOW_PLACING, FIND_BUILDER, MOVE_AWAITED
from small_islands_env.compiled.records import Record
from small_islands_env.engine import actions, constants
from small_islands_env.engine.actions import PAIRS
from small_islands_env.engine.constants import ANY_TOKEN, PORT

Move = tuple[int, int, int, int]  # the kind of action, and its arguments


@rule
def step(game: Record, mask: Record, lookup: Record, action: int) -> None:
    row, phase = lookup.moves[action], game.phase
    move = wide(row[0]), wide(row[1]), wide(row[2]), wide(row[3])
    legal.forbid_all(mask.all, lookup, wide(phase))
    if phase == constants.TURN:
        stage = in_turn(game, lookup, move)
    elif phase in (constants.PLACE, constants.SETUP):
        stage = in_place(game, mask, lookup, move)
    elif phase == constants.BONUS:
        stage = in_bonus(game, lookup, move)
    elif phase == constants.CHOOSE:
        stage = in_choose(game, mask, lookup, move)
    elif phase == constants.HOUSE:
        stage = in_house(game, lookup, move)
    else:
        stage = in_over(game, mask)
    flow.carry_on(game, mask, lookup, stage)


@rule
def in_choose(game: Record, mask: Record, lookup: Record, move: Move) -> int:
    mine, deck, pair = game.secrets[game.seat], game.deck, move[1]
    mine.played[deck] = mine.cards[deck, actions.PAIRS[pair, 0]]
    mine.kept[deck] = mine.cards[deck, actions.PAIRS[pair, 1]]
    game.deck = more = deck + 1 < lookup.decks
    if more:
        legal.allow_cards(mask, lookup)
        return MOVE_AWAITED
    return flow.next_chooser(game, mask, lookup)


@rule
def in_turn(game: Record, lookup: Record, move: Move) -> int:
    if move[0] == actions.TAKE_TILE:
        return take(game, lookup, move[1])
    return flow.land(game, lookup, move[1], move[0] == actions.LAND_GREY)


@rule
def in_place(game: Record, mask: Record, lookup: Record, move: Move) -> int:
    kind, slot, rotation, cell = move
    tile = supply.take_from_hand(game, slot)
    if kind == actions.PLACE_TILE:
        board.lay_tile(game, lookup, tile, rotation, cell)
    if game.phase == constants.SETUP:
        return continue_setup(game, lookup)
    return flow.begin_bonus(game, mask, lookup)


@rule
def in_bonus(game: Record, lookup: Record, move: Move) -> int:
    if move[0] == actions.COVER:
        cover(game, move[1], move[2])
    elif move[0] == actions.ADD_PORT:
        add_port(game, move[1], move[2])
    return flow.end_turn(game, lookup)


@rule
def in_house(game: Record, lookup: Record, move: Move) -> int:
    return (
        build(game, lookup, move[1])
        if move[0] == actions.BUILD
        else flow.next_builder(game, lookup)
    )


@rule
def in_over(game: Record, mask: Record) -> int:
    for seat in range(constants.MAX_SEATS):
        game.rewards[seat] = 0
    legal.allow_nothing(mask)
    return MOVE_AWAITED


@rule
def take(game: Record, lookup: Record, slot: int) -> int:
    tile = supply.take_from_market(game, slot)
    game.secrets[game.seat].hand[lookup.hand] = game.seats[game.seat].open_hand[lookup.hand] = tile
    game.phase = constants.PLACE
    return ALLOW_PLACING


@rule
def continue_setup(game: Record, lookup: Record) -> int:
    return ALLOW_PLACING if game.secrets[0].hand[0] else flow.begin_first_round(game, lookup)


@rule
def build(game: Record, lookup: Record, island: int) -> int:
    scoring.build_for_reward(game, lookup, island)
    return FIND_BUILDER


@rule
def cover(game: Record, pair: int, island: int) -> None:
    old, new = PAIRS[pair, 0], PAIRS[pair, 1]
    game.islands[old, island] -= 1
    game.islands[new, island] += 1
    spend(game, new if game.seats[game.seat].tokens[new] else ANY_TOKEN, island, old, new)


@rule
def add_port(game: Record, token: int, region: int) -> None:
    tile = game.region_tile[region]
    game.islands[PORT, game.island_of[region]] += 1
    game.tile_ports[tile] += 1
    for near in range(region - 1, min(region + 1, game.regions_laid) + 1):
        game.port_room[near] -= game.region_tile[near] == tile
    spend(game, token, region, PORT, PORT)


@rule
def spend(game: Record, token: int, region: int, old: int, new: int) -> None:
    seat = game.seats[game.seat]
    seat.tokens[token] = False
    seat.token_used_at[token] = game.clock
    seat.token_region[token] = region
    seat.token_symbols[token, 0], seat.token_symbols[token, 1] = old, new
