"""What each seat believes of its rivals' cards, position by position, for the replay page."""

from typing import Any

import numpy as np

from small_islands_agents import BeliefModel
from small_islands_app.chronicle import Chronicle
from small_islands_env import Observation, Rules
from small_islands_env.model import in_turns
from small_islands_env.typing import Array

Json = dict[str, Any]
SHOWN = 3  # cards of each deck


def guesses(chronicle: Chronicle, beliefs: BeliefModel, observer: int) -> list[list[list[Json]]]:
    """[position][seat] The likeliest cards; none for the observer, and where none is a secret."""
    rules = chronicle.game.rules
    seen = Observation(rules, np.stack([game.observe(observer) for game in chronicle.positions]))
    secret = np.flatnonzero(in_turns(seen.phase) & (observer not in rules.reveal))
    found: list[list[list[Json]]] = [[[] for _ in range(rules.players)] for _ in range(len(seen))]
    for position, of_rivals in zip(secret, beliefs.predict(seen.rows[secret]), strict=True):
        for ahead, chances in enumerate(of_rivals, 1):
            found[position][(observer + ahead) % rules.players] = _likeliest(rules, chances)
    return found


def _likeliest(rules: Rules, chances: Array) -> list[Json]:
    ranked = sorted(zip(chances[1:], rules.component_set.cards, strict=True), key=lambda p: -p[0])
    return [
        {"card": card.name, "chance": round(float(chance), 3)}
        for deck in rules.decks
        for chance, card in [pair for pair in ranked if pair[1].deck == deck][:SHOWN]
    ]
