"""Reading decisions, and rebuilding what the agents saw."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from small_islands_agents.decisions.writing import (
    DECISIONS_FORMAT,
    HEADING_KEY,
    require_pyarrow,
    schema_for,
)
from small_islands_env import Batch, Game, InvalidInput, Rules, layout
from small_islands_env._plumbing import checks, files
from small_islands_env.typing import Array, Bools, Bytes, Index

if TYPE_CHECKING:
    import pyarrow as pa

MAX_ROWS = 50_000_000
MAX_BYTES = 4_000_000_000
_REPLAYED = ("game", "move_number", "seat", "legal_moves", "secret_action")


@dataclass(frozen=True, eq=False)
class Positions:
    """Some decisions, as the seat to move met them."""

    rows: Index  # [N] places in the table that was replayed, from 0
    observations: Bytes  # [N, O]
    masks: Bools  # [N, A]
    actions: Index  # [N]


class Decisions:
    """What `load_decisions` gives: the `rules`, the `table` (of pyarrow), and `replay`.

    The match's `status` and its `agents` are as in its JSON file; format 1 has neither.
    """

    def __init__(self, path: files.PathLike, heading: Mapping[str, Any], table: "pa.Table") -> None:
        self.rules, self.table, self._path = Rules.from_dict(heading["rules"]), table, path
        self.status, self.agents = heading.get("status"), heading.get("agents", [])
        if heading["layout"] != (ours := layout(self.rules).version):
            raise InvalidInput(
                f"its actions are numbered for layout {checks.show(heading['layout'])}, "
                f"and this release has layout {ours}"
            )
        expected = schema_for(self.rules)
        for name in (*_REPLAYED, "secret_deal"):
            if table.column_names.count(name) != 1:
                raise InvalidInput(f"needs one column {name!r}")
            if table[name].type != (kind := expected.field(name).type):
                raise InvalidInput(f"column {name!r} must be {kind}, not {table[name].type}")
            if name in _REPLAYED and table[name].null_count:
                raise InvalidInput(f"column {name!r} has gaps")
        game, number, self._seat, self._legal, self._action = (
            table[name].to_numpy() for name in _REPLAYED
        )
        self._games, self._starts, self._lengths = np.unique(
            game, return_index=True, return_counts=True
        )
        in_order = np.arange(len(game)) - self._starts.repeat(self._lengths)
        if (wrong := (game != self._games.repeat(self._lengths)) | (number != in_order)).any():
            raise InvalidInput(
                f"game {game[wrong.argmax()]}: rows are missing or out of order; "
                "load the whole file, and give `replay` the rows that you want"
            )

    def __len__(self) -> int:
        return len(self._action)

    def __repr__(self) -> str:
        return f"<{len(self):,} decisions in {len(self._games):,} games>"

    def replay(
        self, rows: Any = None, *, games: int = 128, backend: str = "numpy"
    ) -> Iterator[Positions]:
        """Rebuild observations and masks, for so many `games` at a time.

        rows: any selection from `table`, in pyarrow or pandas, with the columns `game` and
            `move_number`. By default, all of it. Chunks go by game, and keep its order within.
        """
        games = checks.whole(games, "games", 1, 250_000)
        Batch(self.rules, 1, backend=backend)  # a mistake shows now, not at the first chunk
        return self._chunks(*self._locate(self.table if rows is None else rows), games, backend)

    def _locate(self, rows: Any) -> tuple[Index, Index]:
        """[N] Each row's place in `_games`, and its move's number."""
        try:
            game, number = np.asarray(rows["game"]), np.asarray(rows["move_number"])
        except (LookupError, TypeError, ValueError):
            raise InvalidInput(
                "rows: must be a table with the columns 'game' and 'move_number'"
            ) from None
        whole = all(column.dtype.kind in "iu" or not column.size for column in (game, number))
        if not whole or game.ndim != 1 or game.shape != number.shape:
            raise InvalidInput("rows: 'game' and 'move_number' must be columns of whole numbers")
        place = self._games.searchsorted(game).clip(max=len(self._games) - 1)
        known = (self._games[place] == game) & (number >= 0) & (number < self._lengths[place])
        if not known.all():
            row = known.argmin()
            raise InvalidInput(f"rows: {self._path} has no move {number[row]} in game {game[row]}")
        return place, number.astype(np.intp)

    def _chunks(self, place: Index, number: Index, games: int, backend: str) -> Iterator[Positions]:
        order = place.argsort(kind="stable")
        firsts = np.flatnonzero(np.diff(place[order], prepend=-1))
        for chunk in np.split(order, firsts[::games])[1:]:
            rows = np.sort(chunk)
            with files.naming(self._path):
                observations, masks = self._rebuild(place[rows], number[rows], backend)
            actions = self._action[self._starts[place[rows]] + number[rows]].astype(np.intp)
            yield Positions(rows, observations, masks, actions)

    def _rebuild(self, place: Index, number: Index, backend: str) -> tuple[Bytes, Bools]:
        sizes, playing = layout(self.rules), np.unique(place)
        observations = np.empty((len(place), sizes.observation_size), np.uint8)
        masks = np.empty((len(place), sizes.action_size), np.bool_)
        batch = self._deal(playing, backend)
        for step in range(int(number.max()) + 1):
            if not (goes_on := self._lengths[playing] > step).all():
                batch, playing = batch.select(goes_on), playing[goes_on]
            legal = batch.mask()
            actions = self._recorded_actions(batch, legal, playing, step)
            if (wanted := np.flatnonzero(number == step)).size:
                games = playing.searchsorted(place[wanted])
                observations[wanted], masks[wanted] = batch.observe()[games], legal[games]
            batch.step(actions)
        return observations, masks

    def _deal(self, places: Index, backend: str) -> Batch:
        deals, texts = [], self.table["secret_deal"].take(self._starts[places]).to_pylist()
        for game, text in zip(self._games[places], texts, strict=True):
            with files.naming(f"game {game}: secret_deal"):
                deals.append(files.parse_json(text or ""))
                Game(self.rules, deal=deals[-1])  # so that a fault is told by the game's number
        return Batch.from_deals(self.rules, deals, backend=backend)

    def _recorded_actions(self, batch: Batch, legal: Bools, places: Index, step: int) -> Array:
        """[B] Checked, so that an edited file cannot pass for games that were never played."""
        rows = self._starts[places] + step
        actions: Array = self._action[rows]
        fits = (
            ~batch.done
            & (batch.seat == self._seat[rows])
            & (np.count_nonzero(legal, axis=1) == self._legal[rows])
            & (actions >= 0)
            & (actions < legal.shape[1])
            & legal[np.arange(len(rows)), actions % legal.shape[1]]
        )
        if not fits.all():
            raise InvalidInput(
                f"game {self._games[places[fits.argmin()]]}: move {step} does not follow from "
                "the rules, the deal and the moves before it"
            )
        return actions


def load_decisions(path: files.PathLike) -> Decisions:
    """Read a file that `match(…, decisions=path)` wrote. Needs the extra `data`."""
    require_pyarrow()
    import pyarrow as pa
    import pyarrow.parquet as pq

    file = files.check_file(path, MAX_BYTES)
    with files.naming(path):
        try:
            with pq.ParquetFile(file, page_checksum_verification=True) as source:
                heading = _heading(source.schema_arrow)
                checks.whole(source.metadata.num_rows, "number of rows", 1, MAX_ROWS)
                table = source.read()
            table.validate(full=True)
        except (pa.ArrowException, OSError, UnicodeError) as error:
            cause = str(error).strip().partition("\n")[0][:200]
            raise InvalidInput(f"cannot be read as Parquet: {cause}") from None
        return Decisions(path, heading, table)


def _heading(schema: "pa.Schema") -> Mapping[str, Any]:
    if HEADING_KEY not in (schema.metadata or {}):
        raise InvalidInput("is a Parquet file, but not one that `arena --decisions` wrote")
    with files.naming("heading"):
        content = files.parse_json(schema.metadata[HEADING_KEY].decode(errors="replace"))
    heading = checks.mapping(content, "heading")
    checks.version(heading.get("format"), "format", DECISIONS_FORMAT)
    return checks.keys(heading, "heading", heading, ("layout", "rules"))
