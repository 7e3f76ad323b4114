"""From this project's rules, games and agents to OpenSpiel's, and back."""

from collections.abc import Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from open_spiel.python.policy import Policy

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import InvalidInput
from small_islands_env.envs.agents import NamedAgent
from small_islands_env.envs.opponents import Opponent, load_agent, name_of
from small_islands_env.game.game import Game
from small_islands_env.observation import Observation
from small_islands_env.openspiel.game import SmallIslandsGame, SmallIslandsState, parameters_of
from small_islands_env.openspiel.observer import transcript
from small_islands_env.openspiel.resampling import Resampler
from small_islands_env.openspiel.tree import CHANCE, Node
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


def to_policy(game: SmallIslandsGame, agent: Opponent) -> Policy:
    """An agent, or its name or path, as an OpenSpiel policy: the chances with which it plays."""
    return _AgentPolicy(checks.instance(game, "game", SmallIslandsGame), agent)


class _AgentPolicy(Policy):  # type: ignore[misc]
    def __init__(self, game: SmallIslandsGame, agent: Opponent) -> None:
        super().__init__(game, list(range(game.num_players())))
        self._named = named = NamedAgent(name_of(agent), load_agent(agent, game.rules, 0))
        self._known: dict[str, dict[int, float]] = {}  # by information state, in a small game
        if not hasattr(named.agent, "probabilities") or hasattr(named.agent, "new_memory"):
            raise InvalidInput(
                f"agent {checks.show(named.name)} cannot be a policy: that needs the method "
                "probabilities(observations, masks), and no memory"
            )

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        node = state.node
        if not node.is_kept or self._named.privileged:
            return self._ask(node)
        if (key := transcript(node, node.player)) not in self._known:
            self._known[key] = self._ask(node)
        return dict(self._known[key])

    def _ask(self, node: Node) -> dict[int, float]:
        batch = node.position.load()
        observations, masks = batch.observe(privileged=self._named.privileged), batch.mask()
        with self._named.blamed():
            chances = self._named.agent.probabilities(observations, masks)
        legal = np.asarray(chances, np.float64)[0, node.actions]
        return dict(zip(node.actions, (legal / legal.sum()).tolist(), strict=True))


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
        """A state that fits all that the seat has seen. `history` has every (seat, move) so far.

        Its moves are those of the real game, but in a variant they may have other numbers.
        """
        resampler, seen = self._resampler, Observation(self._game.rules, observation)
        for seat, move in history[len(resampler.moves) :]:
            if seat == seen.observer[0] and len(resampler.moves) not in resampler.observations:
                raise InvalidInput(
                    f"history: the seat's observation before {checks.show(move)} is missing; "
                    "an OpenSpiel bot must be asked at every move of its seat"
                )
            resampler.moves.append((seat, move))
        resampler.observations[len(history)] = seen.rows[0].copy()
        return self._game.state_at(resampler.sample(Random(checks.seed(seed))))
