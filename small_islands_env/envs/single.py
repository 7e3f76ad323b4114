"""The Gymnasium environment: one seat of one game."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from small_islands_env.engine.scoring import win_shares
from small_islands_env.envs.display import RENDER_FPS, RENDER_MODES, Display
from small_islands_env.envs.opponents import LEARNER, Opponent, Opponents
from small_islands_env.envs.options import Dealer, rules_from
from small_islands_env.envs.order import SET_BY_RESET, CopiedWhole, ResetNeeded
from small_islands_env.envs.referee import Referee
from small_islands_env.envs.seeding import Seeding
from small_islands_env.envs.viewer import Viewer, ViewOption, own_spaces
from small_islands_env.game.game import Game
from small_islands_env.rules import Rules
from small_islands_env.typing import Bools


class SmallIslandsEnv(CopiedWhole, gymnasium.Env[Any, Any]):
    """One seat against opponents, whose moves happen within `reset` and `step`.

    Observation: [O] bytes. The mask is `action_masks()`, and `info["action_mask"]` as int8.
    Action: a number that the mask allows. A masked one raises `IllegalMove` and changes nothing;
        with `on_illegal="random"`, as registered, a legal one is played and counted instead.
    Reward: "win", "score" or "margin" as in `Batch`, summed until the seat moves again.
    End: terminates with the game, and is never truncated. The last info has `scores` and `win`.

    Another `view` than "bytes" gives observations, masks and actions in its own terms.
    `opponent` is a name, a path, an object with `act`, or a list of these. `seat` is drawn for
    each game unless it is given. `game` is privileged: it holds every secret.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012
    game: Game = SET_BY_RESET
    seat: int = SET_BY_RESET

    def __init__(
        self,
        rules: Rules | None = None,
        *,
        view: ViewOption = "bytes",
        opponent: Opponent | Sequence[Opponent] = "random",
        seat: int | None = None,
        reward: str = "win",
        backend: str = "numpy",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        render_view: int | str | None = None,
        **rule_keys: Any,
    ) -> None:
        self.rules = rules = rules_from(rules, rule_keys, "opponent", "seat")
        self._dealer = Dealer(rules, reward=reward, backend=backend)
        self._seeding, self._viewer = Seeding(), Viewer(view, rules)
        self._referee = Referee(on_illegal)
        self._display = Display(rules, render_mode, render_view)
        self._opponents = Opponents(rules, opponent, seat)
        self.view, self.render_mode = self._viewer.view, render_mode
        self.observation_space, self.action_space = own_spaces(self.view)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Deal `Game(rules, seed)`, or the next game of the last seed, or `options["deal"]`."""
        deal = self._dealer.asked_deal(options)
        seed = self._seeding.follow(self, seed)
        self.game = self._dealer.deal(seed, deal)
        if seed is not None:
            self._opponents.reseed(self.np_random)
        line_up = self._opponents.line_up(np.arange(1), self.np_random)[0]
        self.seat = line_up.tolist().index(LEARNER)
        self._let_opponents_move()
        return self._outlook(replaced=False)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        game = self.game
        if game.done or game.seat != self.seat:  # the second: an opponent has raised an error
            raise ResetNeeded("the game has ended: call reset()")
        played: list[int] = []  # known only once the referee has let it pass
        with self._opponents.watching(game._batch, played):
            replaced = self._referee.step(game, self._viewer.action(game, action), self.np_random)
            played += game._actions[-1:]
        reward = game.rewards[self.seat] + self._let_opponents_move()
        observation, info = self._outlook(replaced)
        return observation, reward, game.done, False, info

    def action_masks(self) -> Bools:
        """[A] True for the legal actions; all false once the game is over."""
        return self._viewer.mask(self.game, self.seat)

    @property
    def illegal_actions(self) -> int:
        """How many masked actions were replaced since the environment was made."""
        return self._referee.replaced

    def render(self) -> Any:
        return self._display.render(self.game, self.metadata["render_fps"], self.seat)

    def close(self) -> None:
        self._display.close()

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

    def _outlook(self, replaced: bool) -> tuple[Any, dict[str, Any]]:
        game = self.game
        if game.done:  # it allows `pass`, as a vector of these envs is asked for one more action
            seen, mask = self._viewer.show(game.observe(self.seat), game._batch.mask()[0])
        else:
            seen, mask = self._viewer.show(game.observe(), game.mask())
        info = {"action_mask": mask.view(np.int8), "seat": self.seat, "illegal_action": replaced}
        if self.game.done:
            scores = np.array(self.game.scores, np.int32)
            info |= {"scores": scores, "win": float(win_shares(scores)[self.seat])}
        return seen, info

    def _repr_svg_(self) -> str | None:
        return self._display.svg(vars(self).get("game"), vars(self).get("seat"))
