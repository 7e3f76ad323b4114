"""A function from a prompt to a reply, as a player."""

import json
import re
import unicodedata
import uuid
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from small_islands_agents.interfaces.agent import Agent
from small_islands_agents.interfaces.player import MAX_PARALLEL, Player, Players, Turn
from small_islands_env import IllegalMove, InvalidInput, Rules, layout
from small_islands_env._plumbing import checks, files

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


MAX_READ = 20_000  # characters, from the end, where a long reply has its conclusion

_ANNOUNCED = re.compile(r"\b(?:move|answer|action)[\s*_\"']*[:=]\s*([^\n]*)|\[([^\[\]\n]*)\]", re.I)
_TIDYING = (
    (r"[\u2010-\u2015\u2212]", "-"),
    (r"(?<!\w)_+|_+(?!\w)|[\[\](){}<>*`\"'\u2018\u2019\u201c\u201d:]|->|\u2192", " "),
    (r"\s+", " "),
    (r"(?<=\d) ?, ?(?=-?\d)", ","),
    (r",(?!-?\d)", ""),
    (r"(?<=,)(-?\d+) ([ab])(?= (?:flower|fruit|leaf|any)\b| ?\.? ?$)", r"\1\2"),
    (r"\b(?:rotation r?|r )(?=\d)", "r"),
    (r"\bgray\b", "grey"),
    (r"\bgrey ship\b", "grey"),
)
_FILLER = r" (?:(?:at|on|to|with|and|the|tile|island|play|keep) )*"


def read_move(reply: str, rules: Rules, legal: Collection[str]) -> str:
    """The move that a reply means, in notation. It need not be legal.

    That is the last one that is announced ("Move: …") or bracketed, or else the one in the last
    line that has any.
    """
    text = unicodedata.normalize("NFKC", reply[-MAX_READ:]).rpartition("</think>")[2]
    for announced in reversed(_ANNOUNCED.findall(text)):
        if moves := _moves_in("".join(announced), rules):
            return moves[0]
    for line in reversed(text.splitlines()):
        if moves := _moves_in(line, rules):
            allowed = list(dict.fromkeys(move for move in moves if move in legal))
            if len(allowed) > 1:
                raise IllegalMove(f"it names several moves: {', '.join(allowed[:3])}")
            return (allowed or moves)[-1]
    raise IllegalMove("it names no move")


def _moves_in(line: str, rules: Rules) -> list[str]:
    for pattern, replacement in _TIDYING:
        line = re.sub(pattern, replacement, line, flags=re.I)
    grammar, names = _grammar(rules)
    found = ([word for word in match.groups() if word] for match in grammar.finditer(line))
    return [" ".join(names.get(w) or names.get(w.lower(), w.lower()) for w in m) for m in found]


@lru_cache(maxsize=16)
def _grammar(rules: Rules) -> tuple[re.Pattern[str], dict[str, str]]:
    """What looks like a move, and the names of tiles and cards by their spellings."""
    known = sorted(filter(None, (*layout(rules).tiles, *layout(rules).cards)), key=len)[::-1]
    name = rf"({'|'.join(map(re.escape, known))}|[a-z]+\d+)"
    cell, region, symbol = r"(-?\d+,-?\d+)", r"(-?\d+,-?\d+[ab]?)", "(flower|fruit|leaf|any)"
    shapes = [
        ("(choose)", name, name),
        ("(take|discard)", name),
        ("(place)", name, cell, r"(r\d+)"),
        ("(place)", name, cell),  # incomplete, so that it is told why
        ("(ship|grey)", cell),
        ("(cover)", region, symbol, symbol),
        ("(port)", region, symbol),
        ("(house)", region),
        ("(pass)",),
    ]
    either = "|".join(_FILLER.join(shape) for shape in shapes)
    spellings = {name.lower(): name for name in known} | {name: name for name in known}
    return re.compile(rf"\b(?:{either})(?!\w)", re.I), spellings
