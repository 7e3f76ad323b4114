"""OpenSpiel's bots as players."""

from collections.abc import Callable
from typing import Any

from small_islands_agents.interfaces.agent import derive_seed
from small_islands_agents.interfaces.player import Player, Turn
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks


def from_openspiel(make_bot: Callable[[Any, int, int], Any], reward: str = "win") -> type[Player]:
    """A player that asks an OpenSpiel bot. Needs the extra `openspiel`.

    make_bot: called as `make_bot(game, seat, seed)` for each seat of each game. Its result's
        `step(state)` gets a state that was sampled from what the seat knows, never the true one.
    reward: what that game's `returns()` are: "win" or "margin".
    """
    from small_islands_env import openspiel
    from small_islands_env.openspiel import InformationSet

    if not callable(make_bot):
        raise InvalidInput(
            f"make_bot: must be a function of (game, seat, seed), not {checks.show(make_bot)}"
        )

    class OpenSpielPlayer(Player):
        def __init__(self, rules: Rules, seed: int) -> None:
            self._game, self._seed = openspiel.load_game(rules, reward), seed
            self._knowledge = InformationSet(self._game)
            self._bot: Any = None

        def move(self, turn: Turn) -> str:
            if self._bot is None:  # NumPy's RandomState, which OpenSpiel uses, takes 32 bits
                self._bot = make_bot(self._game, turn.seat, self._seed % 2**32)
            seed = derive_seed(self._seed, len(turn.history))
            state = self._knowledge.sample(turn.observation, turn.history, seed)
            # In notation, as the sampled state may hold its tiles in other slots.
            return str(state.action_to_string(self._bot.step(state.clone())))

    OpenSpielPlayer.__name__ = OpenSpielPlayer.__qualname__ = getattr(make_bot, "__name__", "bot")
    return OpenSpielPlayer
