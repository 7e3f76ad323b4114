"""Drawings of cards: the mission and the reward, each as a formula of icons and in words."""

from small_islands_env.components import Card, Mission, Reward
from small_islands_env.components.model import SYMBOLS
from small_islands_env.render import icons, words
from small_islands_env.render.colours import MUTED, RULE
from small_islands_env.render.markup import at, box, label, wrap

_ICONS = (*SYMBOLS, "spot", "any", "discovery", "size")
_FORMULA_WIDTH = 92
_TEXT, _LEADING = 13, 15


def formulas(card: Card) -> list[tuple[str, float]]:
    """The drawing and the width of each of `words.card`'s lines. It is 24 high, around y = 0."""
    needs = [_mission(card.mission)] if card.mission else []
    return [_formula(terms) for terms in needs + ([_reward(card.reward)] if card.reward else [])]


def card(card: Card, width: float, role: str = "", formula: bool = True) -> tuple[str, float]:
    """The drawing, with the origin at the top left, and its height."""
    left = 58 + (_FORMULA_WIDTH + 8) * formula
    parts, y = [], 3.0
    for (art, length), sentence in zip(formulas(card), words.card(card), strict=True):
        lines = wrap(sentence, width - left, _TEXT)
        height = max(23, len(lines) * _LEADING + 2)
        if formula:
            parts.append(at(58, y + height / 2, art, scale=min(0.78, _FORMULA_WIDTH / length)))
        top = y + (height - len(lines) * _LEADING) / 2 + 12.5
        parts += [label(left, top + n * _LEADING, text, _TEXT) for n, text in enumerate(lines)]
        y += height
    y += 3
    tags = [tag for tag in (role, card.name) if tag]
    for n, tag in enumerate(tags):
        baseline = y / 2 + 4 + 12 * (n - (len(tags) - 1) / 2)
        size = min(11.5, 80 / len(tag))
        parts.append(label(7, baseline, tag, size, MUTED, bold=tag == "plays"))
    fill = "#fff3cd" if role in ("plays", "played") else "#f8f5ec"
    return box(0, 0, width, y, fill, rx=6, stroke=RULE) + "".join(parts), y


def _mission(mission: Mission) -> list[str]:
    if mission.more:
        return [mission.more[0], ">", mission.more[1]]
    if mission.equal:
        return [mission.equal, "=", "any"]
    terms = []
    for symbol, least in zip(SYMBOLS, mission.at_least, strict=True):
        terms += [symbol] * least if least <= 3 else [str(least), symbol]
    return terms or ["size"]


def _reward(reward: Reward) -> list[str]:
    parts = [[f"{n}x", symbol] for symbol, n in zip(SYMBOLS, reward.per, strict=True) if n]
    if reward.per_spot:
        parts.append([f"{reward.per_spot}x", "spot"])
    if reward.scarcest:
        parts.append([f"{reward.scarcest}x min", "any"])
    if reward.commonest:
        parts.append([f"{reward.commonest}x max", "any"])
    if reward.size:
        ends = sorted({reward.size[0][1], reward.size[-1][1]})
        parts.append(["size", " to ".join(map(str, ends))])
    if reward.plus:
        parts.append([str(reward.plus)])
    if reward.discovery:
        parts.append(["temple", ":", "discovery"])
    return [term for part in parts for term in ("+", *part)][1:] or ["0"]


def _formula(terms: list[str]) -> tuple[str, float]:
    drawn, x = "", 0.0
    for term in terms:
        if term in _ICONS:
            width = icons.SIZE + 1.0
            drawn += at(x + width / 2, 0, icons.icon(term))
        else:
            width = 10.0 * len(term) + 6
            drawn += label(x + width / 2, 6.5, term, 18, anchor="middle", bold=True)
        x += width
    return drawn, x
