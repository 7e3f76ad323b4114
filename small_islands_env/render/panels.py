"""The panels beside the chart: the supply, and one for each seat."""

from collections.abc import Sequence
from itertools import count

from small_islands_env.components import Tile
from small_islands_env.render import cards, icons, tiles, words
from small_islands_env.render.coasts import TILE
from small_islands_env.render.colours import MUTED, PANEL, RULE
from small_islands_env.render.markup import at, box, label, wrap
from small_islands_env.render.pieces import Face
from small_islands_env.render.players import Player
from small_islands_env.render.position import Position

_GAP, _NARROW = 8, 440
_PRIMER = (
    "Players take turns to lay a tile, land to land and sea to sea. When a ship lands, each shows "
    "the secret card it plays, builds houses on islands that have what the card needs, and scores."
)


def draw(position: Position, width: float, height: float, columns: int) -> str:
    """The supply, and the seats in rows below it. Too many are drawn wider, then shrunk to fit."""
    for scale in (0.97**n for n in count()):
        (drawn, y), step = _supply(position, width / scale), (width / scale + _GAP) / columns
        seats = [_player(position, player, step - _GAP) for player in position.players]
        y += _GAP
        for first in range(0, len(seats), columns):
            row = seats[first : first + columns]
            drawn += "".join(at(n * step, y, panel) for n, (panel, _) in enumerate(row))
            y += max(tall for _, tall in row) + _GAP
        if (y - _GAP) * scale <= height:
            break
    primer = wrap(_PRIMER, width - 24, 13)
    if y * scale + 17 * len(primer) <= height:
        for n, text in enumerate(reversed(primer)):
            drawn += label(12, height - 6 - 17 * n, text, 13, MUTED)
    return at(0, 0, drawn, scale=scale)


def _panel(width: float, height: float, *parts: str, lit: bool = False) -> tuple[str, float]:
    edge = {"stroke": "#e0a400", "stroke_width": 2.5} if lit else {"stroke": RULE}
    return box(0, 0, width, height, PANEL, rx=10, **edge) + "".join(parts), height


def _row(row: Sequence[Tile | None], size: float) -> str:
    drawn = ""
    for n, tile in enumerate(row):
        x = n * (size + 7)
        art = tiles.tile(Face.printed(tile)) if tile else tiles.back()
        drawn += at(x, 0, art, scale=size / TILE)
        if tile:
            small = min(11.5, 1.7 * size / len(tile.name))
            drawn += label(x + size / 2, size + 12, tile.name, small, MUTED, anchor="middle")
    return drawn


def _supply(position: Position, width: float) -> tuple[str, float]:
    title = "Market" if position.market else "Market (empty)"
    parts = [label(12, 22, title, 15, bold=True), at(12, 31, _row(position.market, 72))]
    facts = words.supply(position)[position.phase == "over" :]
    parts += [label(262, 22 + 17 * n, fact, 13.5) for n, fact in enumerate(facts)]
    if position.upcoming:
        parts += [label(262, 92, "Next:", 13.5), at(302, 65, _row(position.upcoming, 38))]
    notes = [label(12, 136, sentence, 13.5) for sentence in words.watchers(position)]
    return _panel(width, 123 + 23 * len(notes), *parts, *notes)


def _player(position: Position, player: Player, width: float) -> tuple[str, float]:
    seat, roomy = player.seat, len(position.players) < 3
    size = 72 if roomy else 56 if width > _NARROW else 40
    left = width - 5 - 3 * (size + 7)
    parts = [
        at(24, 23, icons.house(seat), scale=1.1),
        label(44, 30, player.name, 18, bold=True),
        label(left - 50, 31, words.score(player), 24, anchor="end", bold=True),
        label(left - 46, 31, "points", 13, MUTED),
        label(12, 55, _holdings(player), 13, MUTED),
        at(left, 10, _row(player.hand, size)),
    ]
    held = [icons.ship(seat)] if player.has_ship else []
    held += [icons.token(token, seat) for token in player.tokens]
    parts += [at(24 + 28 * n, 76 if roomy else 72, art, scale=0.95) for n, art in enumerate(held)]
    y = 66.0 if player.automaton else max(size + 30.0, 89)
    for role, card in player.cards:
        drawing, height = cards.card(card, width - 20, role, formula=width > _NARROW)
        parts.append(at(10, y, drawing))
        y += height + 4
    return _panel(width, y + 4, *parts, lit=position.phase != "over" and seat == position.seat)


def _holdings(player: Player) -> str:
    parts = [f"{words.counted(player.houses_left, 'house')} left"]
    if player.discoveries:
        parts.append(f"discovered {words.discoveries(player)}")
    return ", ".join(parts)
