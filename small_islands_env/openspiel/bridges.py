"""From this project's rules and games to OpenSpiel's, and back."""

from collections.abc import Sequence
from random import Random

from numpy.typing import ArrayLike

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.game.game import Game
from small_islands_env.observation import Observation
from small_islands_env.openspiel.game import SmallIslandsGame
from small_islands_env.openspiel.parameters import parameters_of
from small_islands_env.openspiel.resampling import Resampler
from small_islands_env.openspiel.state import SmallIslandsState
from small_islands_env.openspiel.tree import CHANCE
from small_islands_env.rules import Rules


def load_game(rules: Rules | None = None, reward: str = "win") -> SmallIslandsGame:
    """`pyspiel.load_game("small_islands", …)` with the parameters of these rules."""
    rules = Rules() if rules is None else checks.instance(rules, "rules", Rules)
    return SmallIslandsGame({**parameters_of(rules), "reward": reward})


def to_game(state: SmallIslandsState) -> Game:
    """Privileged: the state as a `Game`, to draw or to save. What is not yet drawn is arbitrary.

    At a chance node, it is the game before the move that waits for chance.
    """
    node = checks.instance(state, "state", SmallIslandsState).node
    game = Game(node.position.engine.rules, deal=node.position.load().deal(0))
    moves = [step.action for step in node.path() if step.parent and step.parent.player >= 0]
    for action in moves[: -1 if node.player == CHANCE else None]:
        game.step(action)
    return game


class InformationSet:
    """Makes OpenSpiel states for a seat of a game that is played elsewhere, such as in the arena.

    Keep one for each seat of each game, and call `sample` at each of that seat's moves.
    """

    def __init__(self, game: SmallIslandsGame) -> None:
        self._game = checks.instance(game, "game", SmallIslandsGame)
        self._resampler = Resampler(game.root)

    def sample(
        self, observation: ArrayLike, history: Sequence[tuple[int, str]], seed: int | None = 0
    ) -> SmallIslandsState:
        """A state that fits all that the seat has seen. `history` has every (seat, move) so far."""
        resampler, seen = self._resampler, Observation(self._game.rules, observation)
        for seat, move in history[len(resampler.moves) :]:
            if seat == seen.observer[0] and len(resampler.moves) not in resampler.observations:
                raise InvalidInput(
                    f"history: the seat's observation before {checks.show(move)} is missing; "
                    "an OpenSpiel bot must be asked at every move of its seat"
                )
            resampler.add(seat, move)
        resampler.observations[len(history)] = seen.rows[0].copy()
        return self._game.state_at(resampler.sample(Random(checks.seed(seed))))
