"""From finished games to a file with a row for each decision. The manual describes the columns."""

import json
import os
import uuid
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from small_islands_agents.arena.playing import Plan, naming_failures
from small_islands_agents.arena.records import replay
from small_islands_agents.arena.store import Games
from small_islands_agents.interfaces.agent import to_numpy
from small_islands_agents.reports.export import beside_finished
from small_islands_env import PHASES, Batch, InvalidInput, Observation, Rules, layout
from small_islands_env._plumbing import checks, extras, files
from small_islands_env.envs import NamedAgent
from small_islands_env.model import Moves, Phase, action_kinds, win_shares
from small_islands_env.typing import Array, Index

if TYPE_CHECKING:
    import pyarrow as pa

DECISIONS_FORMAT = 2  # format 1 lacks probability, value and step_reward, and who played
HEADING_KEY = b"small_islands.decisions"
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
