"""Finding the move in a reply."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from small_islands_env import IllegalMove, Rules, layout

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
