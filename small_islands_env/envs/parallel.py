"""The PettingZoo parallel environment."""

from typing import Any

from gymnasium import Space
from pettingzoo import ParallelEnv

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.envs.aec import MaskedObservation, SmallIslandsAEC
from small_islands_env.envs.order import SET_BY_RESET, CopiedWhole, ResetNeeded
from small_islands_env.game.game import Game
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

Observations = dict[str, MaskedObservation]
Infos = dict[str, dict[str, Any]]


class SmallIslandsParallel(CopiedWhole, ParallelEnv[str, MaskedObservation, Any]):
    """The AEC environment, with its options, for libraries that step all agents at once.

    A step is one move. Every agent observes and is paid, but only the action of the one to move
    counts: its info has `to_move`, and the others have all-zero masks and may be left out.
    """

    metadata = SmallIslandsAEC.metadata
    agents = SET_BY_RESET

    def __init__(self, rules: Rules | None = None, **options: Any) -> None:
        self._aec = aec = SmallIslandsAEC(rules, **options)
        self.rules, self.view, self.render_mode = aec.rules, aec.view, aec.render_mode
        self.metadata = aec.metadata = dict(self.metadata)  # one `render_fps` for both
        self.possible_agents = aec.possible_agents.copy()
        self.observation_spaces, self.action_spaces = aec.observation_spaces, aec.action_spaces
        self.state_space = aec.state_space

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observations, Infos]:
        self._aec.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observations(), self._infos()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        aec = self._aec
        if not self.agents:
            raise ResetNeeded("the game is over: call reset()")
        if aec.agent_selection not in checks.keys(actions, "actions", self.possible_agents):
            raise IllegalMove(f"actions: {aec.agent_selection} is to move, and has no action")
        aec.step(actions[aec.agent_selection])
        if aec.game.done:
            self.agents = []
        outcome = aec.rewards.copy(), aec.terminations.copy(), aec.truncations.copy()
        return self._observations(), *outcome, self._infos()

    def state(self) -> Bytes:
        """Privileged: the mover's observation, then the other seats' secrets and the deal."""
        return self._aec.state()

    def observation_space(self, agent: str) -> Space[MaskedObservation]:
        return self._aec.observation_space(agent)

    def action_space(self, agent: str) -> Space[Any]:
        return self._aec.action_space(agent)

    @property
    def game(self) -> Game:
        """Privileged: the game under way."""
        return self._aec.game

    @property
    def illegal_actions(self) -> int:
        return self._aec.illegal_actions

    def render(self) -> str | Bytes | None:
        return self._aec.render()

    def close(self) -> None:
        self._aec.close()

    def _observations(self) -> Observations:
        return {agent: self._aec.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> Infos:
        mover = self._aec.agent_selection if self.agents else None
        return {agent: {"to_move": agent == mover} for agent in self.possible_agents}

    def _repr_svg_(self) -> str | None:
        return self._aec._repr_svg_()
