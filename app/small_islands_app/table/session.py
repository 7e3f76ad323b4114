"""One person's game against agents. Every change is saved before it counts."""

import secrets
from dataclasses import asdict, replace
from typing import Any

import small_islands_agents as agents
from small_islands_agents import name_of
from small_islands_agents.toolkit import ask, derive_seed
from small_islands_app import advice
from small_islands_app.chronicle import Chronicle
from small_islands_app.table import saves
from small_islands_env import Game, IllegalMove, InvalidInput, render
from small_islands_env.toolkit import files

HINTS = 3


class Session:
    def __init__(self, save: saves.Save, adviser: str, seed: int) -> None:
        self.save = save
        self.version = secrets.token_hex(8)  # new with every change, to tell a stale page
        self._seed, self._written = seed, save.path.exists()
        rules = self.game.rules
        seats = (seat for seat in range(rules.players) if seat != save.seat)
        self._specs = dict(zip(seats, save.opponents, strict=True))
        self._agents = {
            seat: agents.load(spec, rules, derive_seed(seed, seat))
            for seat, spec in self._specs.items()
        }
        self._adviser = agents.load(adviser, rules, derive_seed(seed, "hints"))
        self._adviser_name = name_of(adviser)
        opening = save.chronicle.positions[0]  # which holds no secret
        for seat in self._agents:  # an agent may compile its code at first: not while someone waits
            self._agents_move(seat, opening)

    @property
    def game(self) -> Game:
        return self.save.chronicle.game

    def state(self) -> dict[str, Any]:
        """All that the page is told: what the person's seat knows."""
        chronicle, seat = self.save.chronicle, self.save.seat
        return {
            "version": self.version,
            "frame": render.parts(self.game, seat),
            "log": chronicle.log(seat),
            "legal": self.game.legal_moves() if self._persons_turn() else [],
            "agents": {seat: name_of(spec) for seat, spec in self._specs.items()},
            "canUndo": bool(self._own_moves()) and not self.game.done,
            "savedIn": str(self.save.path) if self._written else None,
        }

    def play(self, move: str) -> None:
        self._require_persons_turn()
        self._add(move)

    def advance(self) -> None:
        """Let the agent whose turn it is make one move."""
        if self.game.done or self._persons_turn():
            raise IllegalMove("no agent is to move")
        self._add(self._agents_move(self.game.seat, self.game))

    def hint(self) -> dict[str, Any]:
        self._require_persons_turn()
        choices = advice.ranked(self._adviser, self.game, HINTS)
        return {"agent": self._adviser_name, "choices": [asdict(choice) for choice in choices]}

    def undo(self) -> None:
        """Go back to before the person's last move. The record notes it, as tiles were seen."""
        own, chronicle = self._own_moves(), self.save.chronicle
        if self.game.done or not own:
            raise IllegalMove("there is no move to undo")
        undos = (*self.save.undos, (len(chronicle.moves), own[-1]))
        self._change(replace(self.save, chronicle=chronicle.until(own[-1]), undos=undos))

    def again(self) -> None:
        """A new deal for the same table, saved in a new file."""
        self._require_end()
        self._seed = derive_seed(self._seed, "again")
        chronicle = Chronicle(Game(self.game.rules, self._seed))
        path = saves.unused(self.save.path)
        self._change(replace(self.save, path=path, chronicle=chronicle, undos=()))

    def record(self) -> dict[str, Any]:
        self._require_end()
        return self.save.record()

    def _agents_move(self, seat: int, game: Game) -> str:
        with files.naming(name_of(self._specs[seat])):
            return game.move(ask(self._agents[seat], game.observe()[None], game.mask()[None])[0])

    def _add(self, move: str) -> None:
        chronicle = self.save.chronicle.until(len(self.save.chronicle.moves))
        chronicle.play(move)
        self._change(replace(self.save, chronicle=chronicle))

    def _change(self, save: saves.Save) -> None:
        if not self._written:  # another table may have taken the name since this one opened
            save = replace(save, path=saves.unused(save.path))
        save.write()
        self.save, self.version, self._written = save, secrets.token_hex(8), True

    def _own_moves(self) -> list[int]:
        positions = self.save.chronicle.positions[:-1]
        return [number for number, game in enumerate(positions) if game.seat == self.save.seat]

    def _persons_turn(self) -> bool:
        return not self.game.done and self.game.seat == self.save.seat

    def _require_persons_turn(self) -> None:
        # Checked before the move is: its refusal would list a rival's legal moves.
        if not self._persons_turn():
            raise IllegalMove("the game is over" if self.game.done else "it is not your turn")

    def _require_end(self) -> None:
        if not self.game.done:
            raise InvalidInput("the game is not over; until then its record stays on the server")
