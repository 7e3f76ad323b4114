"""Matches as Parquet tables with a row for each decision. Files need the extra `data`."""

import json
import os
import uuid
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from small_islands_agents.arena.playing import Plan, naming_failures, replay
from small_islands_agents.arena.store import Games
from small_islands_agents.reports.export import beside_finished
from small_islands_env import PHASES, Batch, Game, InvalidInput, Observation, Rules, layout
from small_islands_env._plumbing import checks, extras, files
from small_islands_env.envs import NamedAgent
from small_islands_env.envs.agents import to_numpy
from small_islands_env.model import Moves, Phase, action_kinds, win_shares
from small_islands_env.typing import Array, Bools, Bytes, Index

if TYPE_CHECKING:
    import pyarrow as pa

DECISIONS_FORMAT = 2  # format 1 lacks probability, value and step_reward, and who played
HEADING_KEY = b"small_islands.decisions"
MAX_ROWS = 50_000_000
MAX_BYTES = 4_000_000_000
_REPLAYED = ("game", "move_number", "seat", "legal_moves", "secret_action")
_TYPES = {
    "game": "int32",
    "deal": "int32",
    "move_number": "int16",
    "round": "int8",
    "seat": "int8",
    "agent": "string",
    "phase": "string",
    "kind": "string",
    "move": "string",
    "action": "int16",
    "legal_moves": "int16",
    "probability": "float32",
    "value": "float32",
    "final_score": "int32",
    "win_share": "float64",
    "reward": "float64",
    "step_reward": "float64",
    "secret_move": "string",
    "secret_action": "int16",
    "secret_hand": "string",
    "secret_cards": "string",
    "secret_played": "string",
    "secret_kept": "string",
    "secret_discovery_points": "int16",
}

Columns = dict[str, Array]


def require_pyarrow() -> None:
    extras.require("data", "A table of decisions", "pyarrow")


def schema_for(rules: Rules) -> "pa.Schema":
    import pyarrow as pa

    rivals = {_rival_column(place): "string" for place in range(1, rules.players)}
    return pa.schema({**_TYPES, **rivals, "secret_deal": "string"}.items())


class DecisionFile:
    """Rows go to a draft, which is put in place however the match ends, if it has any.

    The rows of an unfinished match do not replace a file; they are put beside it.
    """

    status = "finished"

    def __init__(self, path: files.PathLike, plan: Plan) -> None:
        require_pyarrow()
        if not isinstance(path, str | os.PathLike) or Path(path).suffix.lower() != ".parquet":
            given = os.fspath(path) if isinstance(path, os.PathLike) else path
            raise InvalidInput(f"decisions: {checks.show(given)} must end in .parquet")
        files.check_writable(path)
        self._path, self._plan, self._worth_keeping = path, plan, False
        self._file = Path(os.path.realpath(os.path.expanduser(path)))  # a link stays a link
        prefix = f".{zlib.crc32(os.fsencode(self._file.name)):08x}-"
        self._draft = self._file.parent / f"{prefix}{uuid.uuid4().hex}.part"
        for left_by_a_kill in self._file.parent.glob(f"{prefix}*.part") if plan.begun() else ():
            left_by_a_kill.unlink(missing_ok=True)

    def __enter__(self) -> Self:
        import pyarrow.parquet as pq

        with self._writing():
            self._file.parent.mkdir(parents=True, exist_ok=True)
            self._writer = pq.ParquetWriter(
                self._draft,
                schema_for(self._plan.rules),
                compression="zstd",
                write_page_checksum=True,
                store_schema=False,  # which would hide a heading that is added at the end
            )
        return self

    def add(self, columns: Columns) -> None:
        import pyarrow as pa

        with self._writing():
            self._writer.write_table(pa.table(columns, self._writer.schema))
        self._worth_keeping = True

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if not self._worth_keeping:
            with suppress(OSError):
                self._writer.close()
            self._draft.unlink(missing_ok=True)
            return
        if error:
            self.status = "interrupted" if isinstance(error, KeyboardInterrupt) else "failed"
        rules = self._plan.rules
        # No seed: it would give away every deal in a copy without the secret columns.
        heading = {
            "format": DECISIONS_FORMAT,
            "layout": layout(rules).version,
            "rules": rules.to_dict(),
            "status": self.status,
            "agents": [agent._asdict() for agent in self._plan.who],
        }
        with self._writing():
            self._writer.add_key_value_metadata({HEADING_KEY: json.dumps(heading)})
            self._writer.close()
            files.put_in_place(self._draft, beside_finished(self._file, error))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            self._worth_keeping = False
            with suppress(OSError):
                self._draft.unlink()
            cause = os.strerror(error.errno) if error.errno else error
            raise InvalidInput(f"{self._path}: cannot be written: {cause}") from None


def tabulate(plan: Plan, games: Games, first_game: int) -> Columns:
    """Replay the games, and ask the agents what they think of their moves."""
    rules, batch, agents = plan.rules, plan.opening(games), plan.agents(int(games.deal[0]))
    deals = [json.dumps(batch.deal(game), separators=(",", ":")) for game in range(len(batch))]
    steps, paid = [], np.zeros_like(batch.rewards)
    for number, moves in enumerate(replay(batch, games.actions)):
        movers, paid = games.seating[moves.row, batch.seat[moves.row]], paid + batch.rewards
        with naming_failures():
            steps.append(_before(batch, moves, number) | _opinions(agents, movers, batch, moves))
    order = np.concatenate([step["game"] for step in steps]).argsort(kind="stable")
    rows = {name: np.concatenate([step[name] for step in steps])[order] for name in steps[0]}

    game, seat, action = rows["game"], rows["seat"], rows["secret_action"]
    kind = np.array(list(layout(rules).actions), object)[action_kinds(rules)[action]]
    secret, reward = rows["phase"] == Phase.CHOOSE, (paid + batch.rewards)[game, seat]
    last_rows = np.zeros(paid.shape, np.intp)  # the default reward is paid only at the end
    np.maximum.at(last_rows, (game, seat), np.arange(len(game)))
    cards = ["secret_cards", "secret_played", "secret_kept"]
    cards += map(_rival_column, range(1, rules.players))
    return {
        **rows,
        "game": first_game + game,
        "deal": games.deal[game],
        "agent": np.array(plan.who, object)[games.seating[game, seat], 0],
        "phase": np.array(PHASES, object)[rows["phase"]],
        "kind": kind,
        "move": np.where(secret, kind, rows["secret_move"]),
        # Its number tells whether the seat plays the card that it carried over.
        "action": np.ma.masked_array(action, secret),
        **{name: np.ma.masked_invalid(rows[name]) for name in ("probability", "value")},
        "final_score": batch.scores[game, seat],
        "win_share": win_shares(batch.scores)[game, seat],
        "reward": reward,
        "step_reward": np.where(np.arange(len(game)) == last_rows[game, seat], reward, 0),
        "secret_hand": _spell(rows["secret_hand"], layout(rules).tiles),
        **{name: _spell(rows[name], layout(rules).cards) for name in cards},
        "secret_deal": np.where(rows["move_number"], np.array(None), np.array(deals, object)[game]),
    }


def _before(batch: Batch, moves: Moves, number: int) -> Columns:
    """With tiles and cards still as numbers."""
    seen, games, players = moves.seen, moves.row, batch.rules.players
    rivals = {n: batch.observe((batch.seat + n) % players) for n in range(1, players)}
    return {
        "game": games,
        "move_number": np.full(len(games), number),
        "round": seen.round[games],
        "seat": batch.seat[games],
        "phase": seen.phase[games],
        "legal_moves": np.count_nonzero(batch.mask(), axis=1)[games],
        "secret_move": np.array(moves.notation(), object),
        "secret_action": moves.action,
        "secret_hand": seen.hand[games],
        "secret_cards": seen.cards[games].reshape(len(games), -1),
        "secret_played": seen.played[games],
        "secret_kept": seen.kept[games],
        "secret_discovery_points": seen.discovery_values[games].sum(axis=1),
        **{_rival_column(n): Observation(seen.rules, o).played[games] for n, o in rivals.items()},
    }


def _opinions(agents: Sequence[NamedAgent], movers: Index, batch: Batch, moves: Moves) -> Columns:
    """NaN for an agent that has no `evaluate`, or would need its memory for it."""
    probability, value = np.full((2, len(movers)), np.nan, np.float32)
    for number in np.unique(movers).tolist():
        agent, rows = agents[number].agent, np.flatnonzero(movers == number)
        if hasattr(agent, "evaluate") and not hasattr(agent, "new_memory"):
            seen, masks = moves.seen.rows[moves.row[rows]], batch.mask()[moves.row[rows]]
            with agents[number].blamed():
                log_probs, value[rows] = (
                    to_numpy(a, "evaluate") for a in agent.evaluate(seen, masks)
                )
                probability[rows] = np.exp(log_probs[np.arange(len(rows)), moves.action[rows]])
    return {"probability": probability, "value": value}


def _spell(numbers: Array, names: Sequence[str]) -> Array:
    """[N] The names in each row of numbers [N, k], with spaces between. 0 is nothing."""
    keys = np.ravel_multi_index(tuple(numbers.T), (len(names),) * numbers.shape[1])
    _, firsts, which = np.unique(keys, return_index=True, return_inverse=True)
    texts = [" ".join(names[n] for n in row if n) for row in numbers[firsts].tolist()]
    return np.array(texts, object)[which]


def _rival_column(place: int) -> str:
    return f"secret_rival_{place}_played"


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
