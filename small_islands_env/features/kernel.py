"""The compiled loop over positions and their moves."""

from small_islands_env.engine import actions
from small_islands_env.engine.constants import HAND, TURN
from small_islands_env.features import context, effects, merging, placing, prospects, rivals, survey
from small_islands_env.features.appraisal import describe
from small_islands_env.features.jit import Record, inner, kernel, wide
from small_islands_env.typing import Array


@kernel
def describe_all(
    observations: Array,
    starts: Array,
    moves: Array,
    secrets: Array,
    lookups: Array,
    scratch: Array,
    out: Record,
    version: int,
) -> int:
    """`moves` is [M, 4]: a kind and three arguments. Position b has those from `starts[b]` on.

    Returns the number of rows of moves.
    """
    lookup, memory = lookups[0], scratch[0]
    memory.rows = memory.changes = memory.used_tile = 0
    listed = written = 0
    for at in range(len(observations)):
        seen = observations[at]
        merging.forget(memory)
        survey.map_board(seen, memory, wide(1))
        survey.list_islands(seen, lookup, memory)
        rivals.read_rivals(seen, lookup, memory, version)
        effects.recall_choices(seen, lookup, memory)
        for slot in range(HAND):
            for tile in (seen.secrets.hand[slot], seen.public.market[slot]):
                memory.row_alone[tile, 0] = memory.row_alone[tile, 1] = 0
        out.board_starts[at], memory.first_row, first = listed, memory.rows, written
        for island in memory.live[: memory.islands]:
            effects.record_site(memory, out, memory.sites[island])
            describe(seen, lookup, memory, memory.sites[island], out.islands[memory.rows])
            memory.row[island] = out.board[listed] = memory.rows
            memory.rows += 1
            listed += 1
        context.describe_position(seen, lookup, memory, out, out.context[at])
        if len(secrets):
            context.describe_secrets(seen, lookup, memory, secrets[at], out.privileged[at])
        if seen.public.phase == TURN:
            out.context[at].best_in_hand = best_in_hand(seen, lookup, memory, out)
        for move in range(starts[at], starts[at + 1]):
            out.change_starts[written] = memory.changes
            for column in range(out.move_words.shape[1]):
                out.move_words[written, column] = 0
            row = out.moves[written]
            out.tiles[written] = describe_move(seen, lookup, memory, out, row, moves[move])
            twin = merging.earlier_move(memory, out, first, written) if memory.merges else written
            out.twins[move] = twin
            if twin == written:
                out.sources[written] = move
                written += 1
            else:
                memory.changes = out.change_starts[written]
        out.change_starts[written] = memory.changes
        if version > 1:
            prospects.describe(seen, lookup, memory, out, (at, first, written))
        survey.map_board(seen, memory, wide(0))
    return written


@inner
def best_in_hand(seen: Record, lookup: Record, memory: Record, out: Record) -> float:
    rows, changes, trial, best = memory.rows, memory.changes, out.moves[-1], 0.0
    for tile in seen.secrets.hand[:2]:
        placing.at_its_best(seen, lookup, memory, out, trial, wide(tile))
        best = max(best, trial.played_gain)
        placing.take_back(memory, trial, wide(tile), rows, changes)
    return best


@inner
def describe_move(
    seen: Record, lookup: Record, memory: Record, out: Record, row: Record, move: Array
) -> int:
    """Returns the move's tile, or 0."""
    kind, first, second, third, tile = move[0], move[1], move[2], move[3], 0
    row.kind[kind] = 1
    if kind == actions.CHOOSE_CARDS:
        effects.choosing(seen, lookup, memory, out, row, first)
    elif kind == actions.TAKE_TILE:
        tile = wide(seen.public.market[first])
        placing.at_its_best(seen, lookup, memory, out, row, tile)
    elif kind == actions.PLACE_TILE:
        tile = wide(seen.secrets.hand[first])
        placing.joining(seen, lookup, memory, out, row, (tile, second, third))
        placing.crowding(seen, lookup, memory, out, row, (tile, second, third))
    elif kind == actions.DISCARD_TILE:
        tile = wide(seen.secrets.hand[first])
    elif kind in (actions.LAND_OWN, actions.LAND_GREY):
        placing.landing(seen, lookup, memory, out, row, first, kind == actions.LAND_OWN)
    elif kind == actions.COVER:
        effects.covering(seen, lookup, memory, out, row, first, second)
    elif kind == actions.ADD_PORT:
        effects.adding_port(seen, lookup, memory, out, row, first, second)
    elif kind == actions.BUILD:
        effects.building(seen, lookup, memory, out, row, first)
    if tile:
        placing.note_tile(lookup, memory, row, tile)
    return tile
