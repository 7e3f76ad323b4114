"""The PettingZoo environments: all seats of one game."""

import copy
from operator import attrgetter
from typing import Any, Self

import numpy as np
from gymnasium import Space, spaces
from pettingzoo import AECEnv, ParallelEnv

from small_islands_env._plumbing import checks
from small_islands_env._plumbing.checks import IllegalMove
from small_islands_env.engine.blocks import Field, fields
from small_islands_env.engine.constants import MAX_SEATS
from small_islands_env.engine.fields import Hidden, Secrets
from small_islands_env.engine.lookup import lookup_for
from small_islands_env.engine.observing import clockwise
from small_islands_env.envs.base import SET_BY_RESET, Info, OneGame, ResetNeeded
from small_islands_env.envs.display import METADATA
from small_islands_env.observation import layout
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

Masked = dict[str, Any]  # an observation and its action mask
_DEAL = ("pile", "card_orders", "discovery_orders", "expeditions")


class SmallIslandsAEC(OneGame, AECEnv[str, Masked, Any]):
    """One game, in which the agents "player_0", … move one at a time, often several times in a row.

    Observation: {"observation": [O] bytes, "action_mask": int8 [A]}, all zero unless to move.
    Action: a number that the mask allows. A masked one raises `IllegalMove` and changes nothing;
        with `on_illegal="random"` a legal one is played instead, and `illegal_actions` counts it.
    Reward: "win", "score" or "margin", as in `Batch`.
    End: all agents terminate together, and none is ever truncated.

    Options: `rules` or its keys, `view`, `reward`, `backend`, `on_illegal`, `render_mode` and
    `render_view`. Another `view` than "bytes" gives observations, masks and actions in its own
    terms. `game` and `state()` are privileged: they hold every secret.
    """

    metadata = METADATA | {"name": "small_islands_v0", "is_parallelizable": False}
    agents = agent_selection = rewards = terminations = truncations = infos = SET_BY_RESET

    def __init__(self, rules: Rules | None = None, **options: Any) -> None:
        super().__init__(rules, **options)
        self._rng = np.random.default_rng()
        self._seats = {f"player_{seat}": seat for seat in range(self.rules.players)}
        self.possible_agents = list(self._seats)
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self._seats:
            seen, self.action_spaces[agent] = self._own_spaces()
            mask = spaces.Box(0, 1, (int(self.view.action_space.n),), np.int8)
            self.observation_spaces[agent] = spaces.Dict({"observation": seen, "action_mask": mask})
        self.state_space = _state_space(self.rules)

    def reset(self, seed: int | None = None, options: Info | None = None) -> None:
        """Deal `Game(rules, seed)`, or the next game of the last seed, or `options["deal"]`."""
        deal = self._asked_deal(options)
        seed = self._seeding.restart(None if seed is None else checks.seed(seed))
        self._deal(seed, deal)
        if seed is not None and self._lenient:
            self._rng = np.random.default_rng(seed)
        self.agents = agents = self.possible_agents.copy()
        self.agent_selection = agents[self.game.seat]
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
        self._play(action, self._rng)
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

    def observe(self, agent: str) -> Masked:
        game = self.game
        if agent == self.agent_selection and not self._over:
            observation, mask = self._show(game.observe(), game.mask())
        else:
            seat = self._seats[checks.one_of(agent, "agent", self._seats)]
            observation, mask = self._show(game.observe(seat), game.mask(seat))
        return {"observation": observation, "action_mask": mask.view(np.int8)}

    def legal_actions(self) -> list[int]:
        """What the mask of the agent to move allows, far sooner than a scan of that mask."""
        return self.game.legal_actions() if self._raw else np.flatnonzero(self._mask()).tolist()

    def state(self) -> Bytes:
        """Privileged: the mover's observation, the secrets of the seats after it, and the deal."""
        game, state = self.game, self.game._state
        rivals = clockwise(self.rules.seats)[game.seat, 1:]
        secrets = state.records["secrets"][0, rivals].view(np.uint8)
        deal = (getattr(state, name)[0].ravel() for name in _DEAL)
        return np.concatenate([game.observe(), secrets, *deal])

    def observation_space(self, agent: str) -> Space[Masked]:
        return self.observation_spaces[checks.one_of(agent, "agent", self._seats)]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[checks.one_of(agent, "agent", self._seats)]

    def _leave(self, action: object) -> None:
        if not self.agents:
            raise ResetNeeded("the game is over and every agent has left: call reset()")
        if action is not None:
            raise IllegalMove(
                f"the game is over: {self.agent_selection} leaves with step(None), "
                f"not with {checks.show(action)}"
            )
        self._was_dead_step(None)


def _shared(*names: str) -> list[Any]:
    """Members of the parallel environment that are those of its AEC environment."""
    return [property(attrgetter(f"_aec.{name}")) for name in names]


class SmallIslandsParallel(ParallelEnv[str, Masked, Any]):
    """The AEC environment, with its options, for libraries that step all agents at once.

    A step is one move. Every agent observes and is paid, but only the action of the one to move
    counts: its info has `to_move`, and the others have all-zero masks and may be left out.
    """

    metadata = SmallIslandsAEC.metadata
    agents = SET_BY_RESET
    game, state, legal_actions = _shared("game", "state", "legal_actions")
    observation_space, action_space = _shared("observation_space", "action_space")
    render, close, illegal_actions = _shared("render", "close", "illegal_actions")

    def __init__(self, rules: Rules | None = None, **options: Any) -> None:
        self._aec = aec = SmallIslandsAEC(rules, **options)
        self.rules, self.view, self.render_mode = aec.rules, aec.view, aec.render_mode
        self.metadata = aec.metadata = dict(self.metadata)  # one `render_fps` for both
        self.possible_agents, self.state_space = aec.possible_agents.copy(), aec.state_space
        self.observation_spaces, self.action_spaces = aec.observation_spaces, aec.action_spaces

    def reset(
        self, seed: int | None = None, options: Info | None = None
    ) -> tuple[dict[str, Masked], dict[str, Info]]:
        self._aec.reset(seed, options)
        self.agents = self.possible_agents.copy()
        return self._observations(), self._infos()

    def step(
        self, actions: dict[str, Any]
    ) -> tuple[dict[str, Masked], dict[str, float], dict[str, bool], dict[str, bool], Info]:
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

    def _repr_svg_(self) -> str | None:
        return self._aec._repr_svg_()

    def __copy__(self) -> Self:
        return copy.deepcopy(self)

    def _observations(self) -> dict[str, Masked]:
        return {agent: self._aec.observe(agent) for agent in self.possible_agents}

    def _infos(self) -> dict[str, Info]:
        mover = self._aec.agent_selection if self.agents else None
        return {agent: {"to_move": agent == mover} for agent in self.possible_agents}


def _state_space(rules: Rules) -> spaces.Box:
    capacity = lookup_for(rules.component_set).capacity

    def high(field: Field) -> Bytes:
        return np.full(field.format(capacity)[1], field.bound(capacity), np.uint8).ravel()

    secrets = [high(field) for _, field in fields(Secrets)] * (MAX_SEATS - 1)
    deal = [high(field) for name, field in fields(Hidden) if name in _DEAL]
    bounds = np.concatenate([layout(rules).observation_high, *secrets, *deal])
    return spaces.Box(0, bounds, dtype=np.uint8)
