"""The games that the page may start: against whom, from which seat, and in which mode."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from small_islands_agents import name_of
from small_islands_app import advice
from small_islands_app.table.saves import Save
from small_islands_env import DIFFICULTIES, MODES, Rules
from small_islands_env._plumbing import checks

# From weak to strong, each with a level and what is behind it. The figures are docs/agents.md's.
_PLAIN = {
    "random": ("beginner", "plays any legal move, and almost never beats greedy"),
    "ismcts": ("easy", "looks ahead by random play, and takes its time"),
    "greedy": ("medium", "takes the best move for its own card, and ignores yours"),
}
_NETWORKS = {
    "champion": ("hard", "a trained network; wins 19 games in 20 against greedy"),
    "search": ("hardest", "the champion with look-ahead; takes its time"),
}
_STRENGTHS = _PLAIN | _NETWORKS
_OWN = ("yours", "as named on the command line")
_KEYS = ("opponents", "seat", "mode", "difficulty")


class Setups:
    """The page picks opponents by their place in a list, so it can name no file or code to run."""

    def __init__(self, named: Iterable[str]) -> None:
        built_in = _STRENGTHS if advice.HAS_NETWORKS else _PLAIN
        self._specs = list(dict.fromkeys([*built_in, *named]))

    def offer(self, save: Save) -> dict[str, Any]:
        """What there is to choose from, and the choices that give a game like this one."""
        rules, taken = save.chronicle.game.rules, list(map(self._specs.index, save.opponents))
        return {
            "opponents": [(name_of(spec), *_STRENGTHS.get(spec, _OWN)) for spec in self._specs],
            "usual": self._specs.index(advice.DEFAULT_AGENT),
            "modes": MODES,
            "difficulties": DIFFICULTIES,
            "present": dict(
                zip(_KEYS, (taken, save.seat, rules.mode, rules.difficulty), strict=True)
            ),
        }

    def read(self, setup: object, rules: Rules) -> tuple[Rules, int, tuple[str, ...]]:
        """The rules, the person's seat and the opponents. All else stays as in `rules`."""
        chosen = checks.keys(setup, "setup", _KEYS, _KEYS)
        opponents = tuple(
            self._specs[checks.whole(place, "opponents", 0, len(self._specs) - 1)]
            for place in checks.items(chosen["opponents"], "opponents", 0, 3)
        )
        rules = replace(
            rules,
            players=1 + len(opponents),
            mode=chosen["mode"],
            difficulty=chosen["difficulty"],
            reveal=[seat for seat in range(1 + len(opponents)) if seat in rules.reveal],
        )
        return rules, checks.whole(chosen["seat"], "seat", 0, len(opponents)), opponents


def listing() -> str:
    """For `play --help`."""
    lines = [f"  {name:<9} {level:<9} {story}" for name, (level, story) in _STRENGTHS.items()]
    others = f"{' and '.join(_NETWORKS)} need the extra 'train'. An agent file, a run folder or"
    return "\n".join(["opponents:", *lines, "", f"  {others}", "  module:factory plays too."])
