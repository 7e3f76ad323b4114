"""A function from a prompt to a reply, as a player."""

import asyncio
import inspect
import json
import re
import threading
import uuid
from collections.abc import Awaitable, Callable, Collection
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.fingerprints import text_hash
from small_islands_agents.interfaces.agent import Agent
from small_islands_agents.interfaces.player import ANSWERS, MAX_PARALLEL, Player, Players, Turn
from small_islands_env import IllegalMove, InvalidInput, Rules
from small_islands_env._plumbing import checks, files

TRANSCRIPT_FORMAT = 1
MAX_RETRIES = 100
_QUOTED = 300  # characters of a refused reply

_STARTING = threading.Lock()

Reply = Callable[[str], str | None] | Callable[[str], Awaitable[str | None]]


def from_text(
    reply: Reply,
    *,
    retries: int = 2,
    parallel: int = 1,
    transcripts: files.PathLike | None = None,
    name: str | None = None,
) -> Callable[..., Agent]:
    """A player that is `reply(prompt)`, which may be `async`. It is taken wherever an agent is.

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
    saves_answers = True  # each reply, the refused ones too

    def __init__(
        self, reply: Reply, retries: int, folder: Path | None, _: Rules, seed: int
    ) -> None:
        self._seed = seed
        self._reply, self._retries, self._rng = reply, retries, np.random.default_rng(seed)
        self._file = folder / f"{seed:08x}-{uuid.uuid4().hex[:8]}.jsonl" if folder else None

    def move(self, turn: Turn) -> str:
        legal = turn.legal_moves
        if len(legal) == 1:
            return legal[0]
        prompt = turn.text()
        for _ in range(1 + self._retries):
            reply = self._ask(prompt, turn)
            try:
                turn.action(move := read_move(reply, legal))
            except IllegalMove as error:
                self._note(turn, prompt=prompt, reply=reply, refused=str(error))
                prompt += (
                    f"\nYou replied: {reply[-_QUOTED:]!r}\nThat was refused: {error}.\n"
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

    def _ask(self, prompt: str, turn: Turn) -> str:
        saved, key = ANSWERS.get(), text_hash(self._seed, len(turn.history), prompt)
        if saved is not None and (known := saved.get(key)) is not None:
            return known
        reply = _awaited(self._reply(prompt))
        if not isinstance(reply, str | None):  # None: as clients give for a refusal
            raise TypeError(f"the reply must be text, not {checks.show(reply)}")
        if saved is not None:
            saved[key] = reply or ""
        return reply or ""

    def _note(self, turn: Turn, **entry: object) -> None:
        if self._file:
            head = {"format": TRANSCRIPT_FORMAT, "seat": turn.seat, "moves": len(turn.history)}
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._file.open("a", encoding="utf-8") as lines:
                lines.write(json.dumps(head | entry) + "\n")


def _awaited(answer: Any) -> Any:
    """All coroutines run on one event loop, as a client's connections belong to one."""
    if not inspect.isawaitable(answer):
        return answer

    async def outcome() -> Any:
        try:
            return await answer
        except BaseException as error:  # SystemExit would end the loop
            return error

    with _STARTING:
        loop = _event_loop()
    result = asyncio.run_coroutine_threadsafe(outcome(), loop).result()
    if isinstance(result, BaseException):
        raise result
    return result


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


_THOUGHT = re.compile(r"<(/?)(?:think|thinking|thought|reasoning)>", re.I)
_LABEL = re.compile(  # where a line, a sentence or a key of JSON begins
    r"""(?:^|[.!?{,>]|\b(?:final|my))[ \t*_#"'`-]{0,12}(?:move|answer|action)[ *_"']{0,4}[:=]""",
    re.I | re.M,
)
_WORD = re.compile(r"-?\d+|[^\W\d_]+")
_SMALL_WORDS = {"at", "on", "to", "with", "and", "the", "tile", "island", "play", "keep"}
_SPELLINGS = {"\u2212": "-", "\u2013": "-", "gray": "grey", "grey ship": "grey", "rotation": "r"}


def read_move(reply: str, legal: Collection[str]) -> str:
    """The legal move that a reply's final answer spells, or else that answer as it stands.

    The final answer is the line after the last "Move:". Without one, it is the whole reply.
    """
    *thoughts, text = _THOUGHT.split(reply)
    if thoughts and thoughts[-1] != "/":
        raise IllegalMove("it ends before its reasoning does")
    *before, ending = _LABEL.split(text)
    line, *after = [line for line in ending.splitlines() if _WORD.search(line)] or [""]
    answer = line.partition("=>")[0].strip(" \t*`.")  # the prompt says after => what a move does
    words = _words(answer)
    spelled = [answer] if answer in legal else [move for move in legal if _words(move) == words]
    if not words or (not before and (after or not spelled)):
        raise IllegalMove('it has no "Move: " with a move after it')
    kinds = {move.split()[0] for move in legal}
    if len(spelled) > 1 or not kinds.isdisjoint(_words(" ".join(after))):
        raise IllegalMove("it does not end with one move")
    return spelled[0] if spelled else answer[:_QUOTED]


def _words(text: str) -> list[str]:
    text = text.lower()
    for written, meant in _SPELLINGS.items():
        text = text.replace(written, meant)
    return [word for word in _WORD.findall(text) if word not in _SMALL_WORDS]
