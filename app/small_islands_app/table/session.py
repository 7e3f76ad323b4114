"""One person's games against agents. Every change is saved before it counts."""

import os
import secrets
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any

import small_islands_env as si
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.loading import BUILT_IN, CHAMPIONS, name_of
from small_islands_app import advice
from small_islands_app.chronicle import Chronicle, round_of
from small_islands_app.table import saves
from small_islands_app.table.saves import Json, Save
from small_islands_app.table.seat import Seat
from small_islands_env import Game, IllegalMove, InvalidInput, Observation, Rules, model, render
from small_islands_env._plumbing import checks

HINTS = 3
# From weak to strong, each with a level and what is behind it.
OPPONENTS = {
    "random": ("beginner", "plays any legal move"),
    "ismcts": ("easy", "looks ahead by random play, and takes its time"),
    "greedy": ("medium", "takes the best move for its own card, and ignores yours"),
    CHAMPIONS["champion"]: ("hard", "a trained network, which seldom loses to greedy"),
    "search": ("hardest", "the champion with look-ahead; takes its time"),
    "equilibrium": ("perfect", "the exact solution of a tiny game, which nobody can exploit"),
}
_SETUP = ("opponents", "seat", "mode", "difficulty")


class Session:
    """The page picks games and opponents from the session's lists, so it names no file or code.

    opening: the words of a command line that opens this table again while nothing is saved.
    undecided: lets the page open with the choice of a game.
    """

    def __init__(
        self, save: Save, adviser: str | None, seed: int, opening: Sequence[str], undecided: bool
    ) -> None:
        self.adviser, self._opening, self._undecided = adviser, opening, undecided
        self._named, self._shelves = save.seating.specs, (saves.DEFAULT_PATH, save.path)
        self._open(save, seed)

    @property
    def game(self) -> Game:
        return self.save.chronicle.game

    def state(self) -> Json:
        """All that the page is told: what the person's seat knows."""
        save, seat = self.save, self.save.seating.seat
        return {
            "version": self.version,
            "game": self._opened,
            "frame": render.parts(self.game, seat),
            "log": save.chronicle.log(seat),
            "legal": self.game.legal_moves() if self._persons_turn() else [],
            "summaryIsDue": not self.game.done and round_of(self.game) > self._rounds_read,
            "agents": {seat: rival.name for seat, rival in self._rivals.items()},
            "since": save.seating.since,
            "whyNoUndo": self._why_no_undo(),
            "undos": len(save.undos),
            "savedIn": str(save.path) if self._written else None,
            "key": saves.key_of(save.path) if self.game.done and save.path.exists() else None,
            "restart": {"command": self.restart_command(), "folder": str(Path.cwd())},
            "setups": self._setups(),
            "undecided": self._undecided and not self._written,
        }

    def restart_command(self) -> str:
        """The command line that goes on with this game."""
        if self._written:
            return self._resume_command(self.save.path, self.save.seating.specs)
        return self._command(*self._opening)

    def play(self, move: str) -> None:
        self._require_persons_turn()
        self._add(move)

    def advance(self) -> None:
        """Let the agent whose turn it is make one move."""
        if self.game.done or self._persons_turn():
            raise IllegalMove("no agent is to move")
        self._add(self._rivals[self.game.seat].move(self.save.chronicle))

    def read_summary(self) -> None:
        self._rounds_read = round_of(self.game)

    def hint(self) -> Json:
        self._require_persons_turn()
        choices = self._adviser.rank(self.game, HINTS)
        return {"agent": self._adviser.name, "choices": list(map(asdict, choices))}

    def undo(self) -> None:
        """Go back to before the person's last move. The record notes it, as tiles were seen."""
        if cause := self._why_no_undo():
            raise IllegalMove(cause)
        save, back = self.save, self._own_moves()[-1]
        undos = (*save.undos, (len(save.chronicle.moves), back))
        seating = replace(save.seating, since=min(save.seating.since, back))
        self._change(Save(save.path, save.chronicle.until(back), seating, undos))

    def start(self, setup: object) -> None:
        """A new game as the page chose it, in a file of its own. The present one stays saved."""
        chosen = checks.keys(setup, "setup", _SETUP, _SETUP)
        picked = checks.items(chosen["opponents"], "opponents", 0, 3)
        specs = [checks.one_of(spec, "opponents", self._opponents()) for spec in picked]
        rules = _changed(self.game.rules, 1 + len(specs), chosen["mode"], chosen["difficulty"])
        seat = checks.whole(chosen["seat"], "seat", 0, len(specs))
        begun = self.save.chronicle.moves or self._written
        seed = derive_seed(self._seed, "again") if begun else self._seed
        save = Save(saves.unused(self.save.path), Chronicle(Game(rules, seed))).seated(seat, specs)
        self._open(save, seed, write=True)

    def games(self) -> Json:
        """The saved games, and a tally for each opponent."""
        games = [
            {**game, "command": None}
            if self._may_seat(game["specs"])
            else {**game, "command": self._resume_command(Path(game["file"]), game["specs"])}
            for game in saves.listed(*self._shelves, self.save.path).values()
        ]
        return {"games": games, "tally": saves.tally(games)}

    def saved(self, key: Any) -> Save:
        """One of `games`."""
        games = saves.listed(*self._shelves, self.save.path)
        if not isinstance(key, str) or key not in games:
            raise InvalidInput("that game's file has changed or is gone")
        return saves.read(games[key]["file"])

    def resume(self, key: object) -> None:
        save = self.saved(key)
        if not self._may_seat(specs := save.seating.specs):
            raise InvalidInput("that game's agents are not built in; name them on the command line")
        self._open(save.seated(save.seating.seat, specs), derive_seed(self._seed, "resumed"))

    def _open(self, save: Save, seed: int, write: bool = False) -> None:
        """Wake the agents. If one of them fails, the present game stays."""
        rules = save.chronicle.game.rules
        seats = [seat for seat in range(rules.players) if seat != save.seating.seat]
        rivals = {
            seat: Seat(spec, rules, derive_seed(seed, seat), seat)
            for seat, spec in zip(seats, save.seating.specs, strict=True)
        }
        adviser = advice.Adviser(self.adviser, rules)
        if write:
            save.write()
        self.save, self._written, self._seed = save, saves.content_of(save.path), seed
        self._rivals, self._adviser, self._rounds_read = rivals, adviser, round_of(self.game)
        self.version = self._opened = secrets.token_hex(8)

    def _opponents(self) -> dict[str, tuple[str, str]]:
        missing = [] if advice.HAS_NETWORKS else [CHAMPIONS["champion"], "search"]
        missing += [] if advice.is_quickly_solved(self.game.rules) else ["equilibrium"]
        named = [*self._named, *self.save.seating.specs]
        offered = [*(spec for spec in OPPONENTS if spec not in missing), *named]
        return {spec: OPPONENTS.get(spec, ("yours", "as you named it")) for spec in offered}

    def _may_seat(self, specs: Sequence[str]) -> bool:
        return all(spec in BUILT_IN or spec in self._named for spec in specs)

    def _setups(self) -> Json:
        """What there is to choose from, and the choices that give a game like this one."""
        rules, seating = self.game.rules, self.save.seating
        present = (seating.specs, seating.seat, rules.mode, rules.difficulty)
        return {
            "opponents": [(s, name_of(s), *about) for s, about in self._opponents().items()],
            "usual": first_opponent(rules),
            "modes": _modes_by_players(rules),
            "difficulties": si.DIFFICULTIES,
            "present": dict(zip(_SETUP, present, strict=True)),
        }

    def _resume_command(self, path: Path, specs: Sequence[str]) -> str:
        named = () if all(spec in BUILT_IN for spec in specs) else specs
        return self._command(*named, "--resume", str(path.absolute()))

    def _command(self, *words: str) -> str:
        hints = () if self.adviser is None else ("--hints", self.adviser)
        join = subprocess.list2cmdline if os.name == "nt" else shlex.join
        return join(["small-islands", "play", *words, *hints])

    def _add(self, move: str) -> None:
        chronicle = self.save.chronicle.until(len(self.save.chronicle.moves))
        chronicle.play(move)
        self._change(replace(self.save, chronicle=chronicle))
        for rival in self._rivals.values() if self.game.done else ():
            rival.finish(chronicle)

    def _change(self, save: Save) -> None:
        if saves.content_of(save.path) != self._written:  # another table has written there since
            save = replace(save, path=saves.unused(save.path))
        save.write()
        self.save, self._written = save, saves.content_of(save.path)
        self.version = secrets.token_hex(8)  # new with every change, to tell a stale page
        self._rounds_read = min(self._rounds_read, round_of(self.game))

    def _why_no_undo(self) -> str | None:
        if self.game.done or not (own := self._own_moves()):
            return "there is no move to undo"
        games, seat = (self.save.chronicle.positions[own[-1]], self.game), self.save.seating.seat
        then, now = Observation(self.game.rules, [game.observe(seat) for game in games]).revealed
        return "undo stops where a rival's card was shown" if (then != now)[1:].any() else None

    def _own_moves(self) -> list[int]:
        games, seat = self.save.chronicle.positions[:-1], self.save.seating.seat
        return [number for number, game in enumerate(games) if game.seat == seat]

    def _persons_turn(self) -> bool:
        return not self.game.done and self.game.seat == self.save.seating.seat

    def _require_persons_turn(self) -> None:
        # Checked before the move is: its refusal would list a rival's legal moves.
        if not self._persons_turn():
            raise IllegalMove("the game is over" if self.game.done else "it is not your turn")


def first_opponent(rules: Rules) -> str:
    """Not the hardest, unless the game is made to be played against its solution."""
    return "equilibrium" if advice.is_quickly_solved(rules) else "greedy"


def _changed(rules: Rules, players: int, mode: str, difficulty: str) -> Rules:
    reveal, face_up = (
        [seat for seat in range(players) if seat in seats]
        for seats in (rules.reveal, rules.face_up)
    )
    return Rules(players, mode, rules.components, rules.house_spots, difficulty, reveal, face_up)


@lru_cache(maxsize=16)
def _modes_by_players(rules: Rules) -> dict[int, list[str]]:
    """The games that these components suffice for."""
    modes: dict[int, list[str]] = {}
    for players, mode in product(range(1, model.MAX_SEATS + 1), si.MODES):
        with suppress(InvalidInput):
            _changed(rules, players, mode, rules.difficulty)
            modes.setdefault(players, []).append(mode)
    return modes
