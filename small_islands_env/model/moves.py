"""What action numbers mean."""

from enum import IntEnum
from functools import cache, cached_property

import numpy as np

from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.components.model import TOKENS
from small_islands_env.engine.actions import PAIRS, Actions
from small_islands_env.engine.constants import ANY_TOKEN, coordinates
from small_islands_env.engine.indexing import where_rare
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.observation import Observation
from small_islands_env.rules import Rules
from small_islands_env.typing import Array, Index


class Phase(IntEnum):
    """What the seat to move decides; the same order as `PHASES`."""

    SETUP, CHOOSE, TURN, PLACE, BONUS, HOUSE, OVER = range(7)


class Kind(IntEnum):
    """A move's first word in notation."""

    CHOOSE, TAKE, PLACE, DISCARD, SHIP, GREY, COVER, PORT, HOUSE, PASS = range(10)


_KINDS = (  # the arguments that make up an action's number, and the notation
    ("pair", "choose {played} {kept}"),
    ("slot", "take {tile}"),
    ("slot rotation cell", "place {tile} {x},{y} r{rotation}"),
    ("slot", "discard {tile}"),
    ("cell", "ship {x},{y}"),
    ("cell", "grey {x},{y}"),
    ("pair region", "cover {x},{y}{letter} {old} {new}"),
    ("token region", "port {x},{y}{letter} {token}"),
    ("region", "house {x},{y}{letter}"),
    ("", "pass"),
)


class Moves:
    """M moves: `action` [M], as played in the observation `row` [M] of `seen`.

    Every other column is [M] too, and 0 for a move of a kind without it. `moves[mask]` or
    `moves[indices]` gives some of the moves.
    """

    def __init__(self, seen: Observation, row: Index, action: Index) -> None:
        self.seen, self.row, self.action = seen, np.asarray(row), np.asarray(action)
        self.kind: Index = seen.lookup.actions.kind[self.action]

    def __len__(self) -> int:
        return len(self.row)

    def __getitem__(self, which: Array) -> "Moves":
        some = Moves(self.seen, self.row[which], self.action[which])
        if "tile" in vars(self):
            some.tile = self.tile[which]
        return some

    @cached_property
    def tile(self) -> Index:
        """take, place, discard"""
        seen, at = self.seen, (self.row, self._argument("slot"))
        in_hand = (self.kind == Kind.PLACE) | (self.kind == Kind.DISCARD)
        tile: Array = seen.market[at] * (self.kind == Kind.TAKE) + seen.hand[at] * in_hand
        return tile.astype(np.intp)

    @property
    def rotation(self) -> Index:
        """place: quarter turns clockwise"""
        return self._argument("rotation")

    @property
    def cell(self) -> Index:
        """place, ship, grey: a slot in the observation's `cell_position`"""
        return self._argument("cell")

    @property
    def region(self) -> Index:
        """port: the region; cover, house: the island"""
        return self._argument("region")

    @property
    def position(self) -> Array:
        """place, ship, grey: of the cell; cover, port, house: of the region. See `coordinates`."""
        seen, region = self.seen, self.region
        on_cell = (self.kind == Kind.PLACE) | (self.kind == Kind.SHIP) | (self.kind == Kind.GREY)
        position: Array = seen.cell_position[self.row, self.cell] * on_cell
        row = self.row[at := np.flatnonzero(region)]
        position[at] = seen.tile_position[row, seen.region_tile[row, region[at]]]
        return position

    @property
    def cards(self) -> Index:
        """[2, M] choose: the card played, and the card kept"""
        seen, slots = self.seen, PAIRS.T[:, self._argument("pair")]
        cards: Array = seen.cards[self.row, seen.deck[self.row], slots] * (self.kind == Kind.CHOOSE)
        return cards.astype(np.intp)

    @property
    def resources(self) -> Index:
        """[2, M] cover: the resource covered, and the one shown"""
        resources: Index = PAIRS.T[:, self._argument("pair")] * (self.kind == Kind.COVER)
        return resources

    @property
    def token(self) -> Index:
        """cover, port: the token spent; a resource, or 3 for `any`"""
        shown = self.resources[1]
        for_cover = np.where(self.seen.tokens[self.row, 0, shown], shown, ANY_TOKEN)
        return np.where(self.kind == Kind.COVER, for_cover, self._argument("token"))

    def best(self, scores: Array) -> Index:
        """[B] Each observation's action with the highest score [M]; the last of equals."""
        highest, chosen = np.full(len(self.seen), -np.inf), np.full(len(self.seen), -1)
        np.maximum.at(highest, self.row, scores)
        top = scores == highest[self.row]
        chosen[self.row[top]] = self.action[top]
        if chosen.min(initial=0) < 0:
            raise InvalidInput(f"masks: row {chosen.argmin()} allows no action that has a score")
        return chosen

    def notation(self) -> list[str]:
        """The one spelling of each move."""
        seen, row, region = self.seen, self.row, self.region
        is_second = seen.region_tile[row, region - 1] == seen.region_tile[row, region]
        words = {"tile": np.take(seen.lookup.tiles.names, self.tile), "rotation": self.rotation}
        words["played"], words["kept"] = np.take(seen.lookup.cards.names, self.cards)
        words["old"], words["new"], words["token"] = np.take(TOKENS, [*self.resources, self.token])
        words["x"], words["y"] = coordinates(self.position)
        words["letter"] = np.where(is_second, "b", "a")
        by_move = zip(self.kind.tolist(), *(w.tolist() for w in words.values()), strict=True)
        return [_KINDS[k][1].format_map(dict(zip(words, w, strict=True))) for k, *w in by_move]

    def _argument(self, name: str) -> Index:
        return _arguments(self.seen.lookup.actions, name).take(self.action)


def legal_moves(seen: Observation, masks: Array) -> Moves:
    """The moves that masks [B, A] allow, row by row."""
    masks, shape = np.asarray(masks, np.bool_), [len(seen), seen.lookup.actions.size]
    if list(masks.shape) != shape:
        raise InvalidInput(f"masks: must have shape {shape}, not {list(masks.shape)}")
    return Moves(seen, *np.divmod(where_rare(masks), shape[1]))


def placings(seen: Observation, rows: Index, tiles: Array) -> tuple[Moves, Index]:
    """Every place where these tiles [N] would fit, were they in hand; and each move's n < N."""
    fits = (seen.lookup.tiles.clash[tiles][..., None] & seen.cells[rows, None]) == 0
    which, offset = np.divmod(where_rare(fits), 4 * fits.shape[2])
    moves = Moves(seen, rows[which], seen.lookup.actions.starts[Kind.PLACE] + offset)
    moves.tile = tiles[which].astype(np.intp)
    return moves, which


def action_kinds(rules: Rules) -> Index:
    """[A] The `Kind` of every action number."""
    return lookup_for(rules.component_set).actions.kind.copy()


@cache
def _arguments(actions: Actions, name: str) -> Index:
    """[A]"""
    column = np.zeros(actions.size, np.intp)
    for span, (names, _) in zip(actions.spans, _KINDS, strict=True):
        if name in names.split():
            column[span] = actions.arguments[names.split().index(name), span]
    return column
