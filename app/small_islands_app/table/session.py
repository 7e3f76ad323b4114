"""One person's games against agents. Every change is saved before it counts."""

import secrets
import shlex
from dataclasses import asdict, replace
from typing import Any

from small_islands_agents import BUILT_IN
from small_islands_agents.arena.seat import Seat
from small_islands_agents.interfaces.agent import derive_seed
from small_islands_app import advice
from small_islands_app.chronicle import Chronicle
from small_islands_app.table import saves
from small_islands_app.table.setups import Setups
from small_islands_env import Game, IllegalMove, InvalidInput, Observation, render
from small_islands_env.envs import NamedAgent

HINTS = 3


class Session:
    """`undecided` lets the page open with the choice of a game."""

    def __init__(self, save: saves.Save, adviser: str, seed: int, undecided: bool = False) -> None:
        self.save = save
        self.finished: saves.Save | None = None  # the latest game that ended before this one
        self.version = secrets.token_hex(8)  # new with every change, to tell a stale page
        self._seed, self._written, self._undecided = seed, save.path.exists(), undecided
        self._adviser_spec, self._setups, self._games = adviser, Setups(save.opponents), 1
        self._rivals, self._adviser = self._wake(save, seed)

    @property
    def game(self) -> Game:
        return self.save.chronicle.game

    def state(self) -> dict[str, Any]:
        """All that the page is told: what the person's seat knows."""
        save, finished = self.save, self.finished
        return {
            "version": self.version,
            "game": self._games,
            "frame": render.parts(self.game, save.seat),
            "log": save.chronicle.log(save.seat),
            "legal": self.game.legal_moves() if self._persons_turn() else [],
            "agents": {seat: rival.name for seat, rival in self._rivals.items()},
            "canUndo": self._why_no_undo() is None,
            "whyNoUndo": self._why_no_undo(),
            "undos": len(save.undos),
            "savedIn": str(save.path) if self._written else None,
            "resume": self.resume_command(),
            "setups": self._setups.offer(save),
            "undecided": self._undecided and not self._written,
            "finished": finished and {"status": finished.status, "savedIn": str(finished.path)},
        }

    def resume_command(self) -> str | None:
        """The command line that goes on with this game, from any folder, once it is saved."""
        specs = self.save.opponents
        named = () if all(spec in BUILT_IN for spec in specs) else specs
        words = ["small-islands", "play", *named, "--resume", str(self.save.path.absolute())]
        return shlex.join(words) if self._written else None

    def play(self, move: str) -> None:
        self._require_persons_turn()
        self._add(move)

    def advance(self) -> None:
        """Let the agent whose turn it is make one move."""
        if self.game.done or self._persons_turn():
            raise IllegalMove("no agent is to move")
        self._add(self._rivals[self.game.seat].move(self.game))

    def hint(self) -> dict[str, Any]:
        self._require_persons_turn()
        with advice.consulting(self._adviser) as agent:
            choices = advice.ranked(agent, self.game, HINTS)
        return {"agent": self._adviser.name, "choices": [asdict(choice) for choice in choices]}

    def undo(self) -> None:
        """Go back to before the person's last move. The record notes it, as tiles were seen."""
        if cause := self._why_no_undo():
            raise IllegalMove(cause)
        chronicle, back = self.save.chronicle, self._own_moves()[-1]
        undos = (*self.save.undos, (len(chronicle.moves), back))
        self._change(replace(self.save, chronicle=chronicle.until(back), undos=undos))

    def again(self) -> None:
        """After the end, a new deal for the same table."""
        self.start(self._setups.offer(self.ended())["present"])

    def start(self, setup: object) -> None:
        """A new game as the page chose it, in a file of its own. The present one stays saved."""
        rules, seat, opponents = self._setups.read(setup, self.game.rules)
        begun = bool(self.save.chronicle.moves) or self._written
        seed = derive_seed(self._seed, "again") if begun else self._seed
        path, ended = saves.unused(self.save.path), self.save if self.game.done else self.finished
        save = saves.Save(path, Chronicle(Game(rules, seed)), seat, opponents)
        woken = self._wake(save, seed)
        self._change(save)
        self._rivals, self._adviser = woken
        self._seed, self.finished, self._games = seed, ended, self._games + 1

    def ended(self) -> saves.Save:
        if not self.game.done:
            raise InvalidInput("the game is not over; until then its record stays on the server")
        return self.save

    def _wake(self, save: saves.Save, seed: int) -> tuple[dict[int, Seat], NamedAgent]:
        """The opponents by seat, and the adviser."""
        rules, seating = save.chronicle.game.rules, save.seating.items()
        rivals = {seat: Seat(spec, rules, derive_seed(seed, seat), seat) for seat, spec in seating}
        for rival in rivals.values():
            rival.warm_up()
        return rivals, advice.adviser(self._adviser_spec, rules, derive_seed(seed, "hints"))

    def _add(self, move: str) -> None:
        chronicle = self.save.chronicle.until(len(self.save.chronicle.moves))
        chronicle.play(move)
        self._change(replace(self.save, chronicle=chronicle))
        for rival in self._rivals.values() if self.game.done else ():
            rival.finish(self.game)

    def _change(self, save: saves.Save) -> None:
        if not self._written:  # another table may have taken the name since this one opened
            save = replace(save, path=saves.unused(save.path))
        save.write()
        self.save, self.version, self._written = save, secrets.token_hex(8), True

    def _why_no_undo(self) -> str | None:
        if self.game.done or not (own := self._own_moves()):
            return "there is no move to undo"
        games = self.save.chronicle.positions[own[-1]], self.game
        then, now = Observation(
            self.game.rules, [g.observe(self.save.seat) for g in games]
        ).revealed
        return "undo stops where a rival's card was shown" if (then != now)[1:].any() else None

    def _own_moves(self) -> list[int]:
        positions = self.save.chronicle.positions[:-1]
        return [number for number, game in enumerate(positions) if game.seat == self.save.seat]

    def _persons_turn(self) -> bool:
        return not self.game.done and self.game.seat == self.save.seat

    def _require_persons_turn(self) -> None:
        # Checked before the move is: its refusal would list a rival's legal moves.
        if not self._persons_turn():
            raise IllegalMove("the game is over" if self.game.done else "it is not your turn")
