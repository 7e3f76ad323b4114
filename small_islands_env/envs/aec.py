"""The PettingZoo AEC environment."""

from typing import Any

import numpy as np
from gymnasium import Space
from pettingzoo import AECEnv

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.envs import privileged
from small_islands_env.envs.display import RENDER_FPS, RENDER_MODES, Display
from small_islands_env.envs.options import Dealer, rules_from
from small_islands_env.envs.order import SET_BY_RESET, CopiedWhole, ResetNeeded
from small_islands_env.envs.referee import Referee
from small_islands_env.envs.seeding import Seeding
from small_islands_env.envs.viewer import Viewer, ViewOption, own_spaces, with_mask
from small_islands_env.game.game import Game
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

MaskedObservation = dict[str, Any]


class SmallIslandsAEC(CopiedWhole, AECEnv[str, MaskedObservation, Any]):
    """One game, in which the agents "player_0", … move one at a time, often several times in a row.

    Observation: {"observation": [O] bytes, "action_mask": int8 [A]}, all zero unless to move.
    Action: a number that the mask allows. A masked one raises `IllegalMove` and changes nothing;
        with `on_illegal="random"` a legal one is played instead.
    Reward: "win", "score" or "margin", as in `Batch`.
    End: all agents terminate together, and none is ever truncated.

    Another `view` than "bytes" gives observations, masks and actions in its own terms. The rules
    come whole or by their keys. `render_view` is a seat, "all", or None for the seat to move.
    `game` and `state()` are privileged: they hold every secret.
    """

    metadata: dict[str, Any] = {  # noqa: RUF012
        "name": "small_islands_v0",
        "render_modes": list(RENDER_MODES),
        "render_fps": RENDER_FPS,
        "is_parallelizable": False,
    }
    game: Game = SET_BY_RESET
    agents = agent_selection = rewards = terminations = truncations = infos = SET_BY_RESET

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        view: ViewOption = "bytes",
        reward: str = "win",
        backend: str = "numpy",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **rule_keys: Any,
    ) -> None:
        self.rules = rules = rules_from(rules, rule_keys)
        self._dealer = Dealer(rules, reward=reward, backend=backend)
        self._seeding, self._viewer = Seeding(), Viewer(view, rules)
        self.view = self._viewer.view
        self._referee = Referee(on_illegal)
        self._display = Display(rules, render_mode, render_view)
        self._rng = np.random.default_rng()
        self.render_mode = render_mode
        self._seats = {f"player_{seat}": seat for seat in range(rules.players)}
        self.possible_agents = list(self._seats)
        self.observation_spaces = {agent: with_mask(self.view) for agent in self._seats}
        self.action_spaces = {agent: own_spaces(self.view)[1] for agent in self._seats}
        self.state_space = privileged.state_space(rules)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Deal `Game(rules, seed)`, or the next game of the last seed, or `options["deal"]`."""
        deal = self._dealer.asked_deal(options)
        seed = self._seeding.restart(None if seed is None else checks.seed(seed))
        self.game = self._dealer.deal(seed, deal)
        if seed is not None and self._referee.lenient:
            self._rng = np.random.default_rng(seed)
        self.agents = agents = self.possible_agents.copy()
        self.agent_selection = agents[0]
        self.rewards = dict.fromkeys(agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(agents, 0.0)
        self.terminations = dict.fromkeys(agents, False)
        self.truncations = dict.fromkeys(agents, False)
        self.infos = {agent: {} for agent in agents}
        vars(self).pop("_skip_agent_selection", None)  # left by agents that were leaving
        self._over = self._paid = False
        if self.render_mode == "human":
            self.render()

    def step(self, action: Any) -> None:
        game = self.game
        if self._over:
            self._leave(action)
            return
        self._referee.step(game, self._viewer.action(game, action), self._rng)
        self._cumulative_rewards[self.agent_selection] = 0.0
        rewards = game.rewards
        if self._paid or any(rewards):  # most steps pay nothing
            self._paid = any(rewards)
            self.rewards = dict(zip(self.agents, rewards, strict=False))  # not the automaton's
            self._accumulate_rewards()
        self.agent_selection = self.possible_agents[game.seat]
        if game.done:
            self._over = True
            self.terminations = dict.fromkeys(self.agents, True)
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> MaskedObservation:
        game = self.game
        if agent == self.agent_selection and not self._over:
            observation, mask = game.observe(), game.mask()
        else:
            seat = self._seats[checks.one_of(agent, "agent", self._seats)]
            observation, mask = game.observe(seat), game.mask(seat)
        observation, mask = self._viewer.show(observation, mask)
        return {"observation": observation, "action_mask": mask.view(np.int8)}

    def state(self) -> Bytes:
        """Privileged: the mover's observation, then the other seats' secrets and the deal."""
        return privileged.privileged_state(self.game)

    def observation_space(self, agent: str) -> Space[MaskedObservation]:
        return self.observation_spaces[checks.one_of(agent, "agent", self._seats)]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[checks.one_of(agent, "agent", self._seats)]

    @property
    def illegal_actions(self) -> int:
        """How many masked actions were replaced since the environment was made."""
        return self._referee.replaced

    def render(self) -> str | Bytes | None:
        return self._display.render(self.game, self.metadata["render_fps"])

    def close(self) -> None:
        self._display.close()

    def _leave(self, action: object) -> None:
        if not self.agents:
            raise ResetNeeded("the game is over and every agent has left: call reset()")
        if action is not None:
            raise IllegalMove(
                f"the game is over: {self.agent_selection} leaves with step(None), "
                f"not with {checks.show(action)}"
            )
        self._was_dead_step(None)

    def _repr_svg_(self) -> str | None:
        return self._display.svg(vars(self).get("game"))
