"""The Gymnasium environment: one seat of one game."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from small_islands_env.envs.base import SET_BY_RESET, Info, OneGame, ResetNeeded
from small_islands_env.envs.display import METADATA
from small_islands_env.envs.opponents import Opponent, Opponents
from small_islands_env.model import win_shares
from small_islands_env.rules import Rules
from small_islands_env.typing import Bools


class SmallIslandsEnv(OneGame, gymnasium.Env[Any, Any]):
    """One seat against opponents, whose moves happen within `reset` and `step`.

    Observation: [O] bytes. The mask is `action_masks()`, and `info["action_mask"]` as int8.
    Action: a number that the mask allows. A masked one raises `IllegalMove` and changes nothing;
        with `on_illegal="random"`, as registered, a legal one is played and counted instead.
    Reward: "win", "score" or "margin" as in `Batch`, summed until the seat moves again.
    End: terminates with the game, and is never truncated. Only then can `info["win"]` be above 0.

    It has the options of `SmallIslandsAEC` too. `opponent` is a name, a path, an object with `act`,
    or a list of these. `seat` is drawn for each game unless it is given. `game` is privileged.
    """

    _OPTIONS = (*OneGame._OPTIONS, "opponent", "seat")
    metadata = METADATA
    seat: int = SET_BY_RESET
    _ended = True
    _owed = 0.0  # what the opponents' moves within `reset` paid the learner

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        opponent: Opponent | Sequence[Opponent] = "random",
        seat: int | None = None,
        **options: Any,
    ) -> None:
        super().__init__(rules, **options)
        self._opponents = Opponents(self.rules, opponent, seat)
        self.observation_space, self.action_space = self._own_spaces()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Deal `Game(rules, seed)`, or the next game of the last seed, or `options["deal"]`."""
        deal = self._asked_deal(options)
        seed = self._seeding.follow(self, seed)
        self._deal(seed, deal)
        if seed is not None:
            self._opponents.reseed(self.np_random)
        self.seat = self._opponents.sit_down(np.arange(1), self.np_random).item()
        self._ended = True  # stays so if an opponent raises an error
        self._owed, self._ended = self._let_opponents_move(), False
        return self._outlook(replaced=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        game, replaced, reward = self.game, False, self._owed
        if self._ended:
            raise ResetNeeded("the game has ended: call reset()")
        if not game.done:  # a very short variant can end before the learner's first move
            played: list[int] = []  # known only once it has proved legal
            with self._opponents.watching(game._batch, played):
                replaced = self._play(action, self.np_random)
                played += game._actions[-1:]
            self._ended = True
            reward += game.rewards[self.seat] + self._let_opponents_move()
        self._owed, self._ended = 0.0, game.done
        observation, info = self._outlook(replaced)
        return observation, reward, game.done, False, info

    def action_masks(self) -> Bools:
        """[A] True for the legal actions; all false once the episode has ended."""
        if self.game.done and not self._ended:
            return np.array(self._outlook(replaced=False)[1]["action_mask"], np.bool_)
        return self._mask(self.seat)

    def _let_opponents_move(self) -> float:
        """Returns what their moves paid the learner."""
        game, reward = self.game, 0.0
        while True:
            if self.render_mode == "human":
                self.render()
            if game.done or game.seat == self.seat:
                return reward
            actions = self._opponents.act_in(game)
            with self._opponents.watching(game._batch, actions):
                game.step(actions[0])
            reward += game.rewards[self.seat]

    def _outlook(self, replaced: bool) -> tuple[Any, Info]:
        game = self.game
        scores, win = game._state.score[0, : self.rules.seats].copy(), 0.0  # the public ones
        if game.done:  # it allows `pass`, as a vector of these envs is asked for one more action
            seen, mask = self._show(game.observe(self.seat), game._batch.mask()[0])
            win = float(win_shares(scores)[self.seat])
        else:
            seen, mask = self._show(game.observe(), game.mask())
        info = {"action_mask": mask.view(np.int8), "seat": self.seat, "illegal_action": replaced}
        return seen, info | {"scores": scores, "win": win}
