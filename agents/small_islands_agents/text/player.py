"""A function from a prompt to a reply, as a player."""

import json
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.agent import Agent
from small_islands_agents.players import MAX_PARALLEL, Player, Players, Turn
from small_islands_agents.text.replies import read_move
from small_islands_env import IllegalMove, InvalidInput, Rules
from small_islands_env.toolkit import checks, files

TRANSCRIPT_FORMAT = 1
MAX_RETRIES = 100
_QUOTED = 300  # characters of a refused reply

Reply = Callable[[str], str]


def from_text(
    reply: Reply,
    *,
    retries: int = 2,
    parallel: int = 1,
    transcripts: files.PathLike | None = None,
    name: str | None = None,
) -> Callable[..., Agent]:
    """A player that is `reply(prompt)`. It is a factory, and so is taken wherever an agent is.

    retries: how often a bad reply is sent back with its cause. Then a random move is played.
    parallel: how many calls may be waiting at once, each in a thread.
    transcripts: a folder that gets a JSON Lines file for each seat of each game.
    """
    if not callable(reply):
        raise InvalidInput(f"reply: must be a function of a prompt, not {checks.show(reply)}")
    checks.whole(retries, "retries", 0, MAX_RETRIES)
    checks.whole(parallel, "parallel", 1, MAX_PARALLEL)
    name = name or str(getattr(reply, "__name__", "text"))
    make = partial(_agent, reply, name, retries=retries, parallel=parallel, transcripts=transcripts)
    vars(make)["name"] = name
    return make


def _agent(
    reply: Reply, name: str, rules: Rules, *, retries: int, parallel: int, transcripts: Any
) -> Agent:
    folder = None if transcripts is None else Path(str(transcripts)).expanduser()
    if folder:
        files.check_writable(folder / "transcript.jsonl")
    make = partial(TextPlayer, reply, checks.whole(retries, "retries", 0, MAX_RETRIES), folder)
    return Players(name, make, rules, parallel)


class TextPlayer(Player):
    def __init__(self, reply: Reply, retries: int, folder: Path | None, seed: int) -> None:
        self._reply, self._retries, self._rng = reply, retries, np.random.default_rng(seed)
        self._file = folder / f"{seed:08x}-{uuid.uuid4().hex[:8]}.jsonl" if folder else None

    def move(self, turn: Turn) -> str:
        legal = turn.legal_moves
        if len(legal) == 1:
            return legal[0]
        prompt = turn.text()
        for _ in range(1 + self._retries):
            reply = self._reply(prompt)
            if not isinstance(reply, str | None):  # None: as clients give for a refusal
                raise TypeError(f"the reply must be text, not {checks.show(reply)}")
            try:
                turn.action(move := read_move(reply or "", turn.rules, legal))
            except IllegalMove as error:
                self._note(turn, prompt=prompt, reply=reply, refused=str(error))
                prompt += (
                    f"\nYou replied: {(reply or '')[-_QUOTED:]!r}\nThat was refused: {error}.\n"
                    'Reply again, ending with "Move: " and one of the moves above.\n'
                )
            else:
                self._note(turn, prompt=prompt, reply=reply, move=move)
                return move
        self.replaced_moves += 1
        self._note(turn, replaced_by=(move := legal[self._rng.integers(len(legal))]))
        return move

    def finish(self, turn: Turn) -> None:
        self._note(turn, scores=turn.scores, history=turn.history)

    def _note(self, turn: Turn, **entry: object) -> None:
        if self._file:
            head = {"format": TRANSCRIPT_FORMAT, "seat": turn.seat, "moves": len(turn.history)}
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as lines:
                lines.write(json.dumps(head | entry) + "\n")
