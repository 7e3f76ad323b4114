"""Rendering for all environments."""

import math
import time
import warnings

from small_islands_env import render
from small_islands_env._plumbing import checks
from small_islands_env.game.game import Game
from small_islands_env.render.position import check_seat
from small_islands_env.render.window import Window
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 4


class Display:
    """Shows a game as `view` knows it: a seat, "all" for every secret, or None for the default."""

    def __init__(self, rules: Rules, mode: str | None, view: int | str | None) -> None:
        self.mode = None if mode is None else checks.one_of(mode, "render_mode", RENDER_MODES)
        self._seat = None if view is None else check_seat(view, "render_view", rules)
        self._window: Window | None = None
        self._last_frame = -math.inf

    def render(self, game: Game, fps: float, default_seat: int | None = None) -> str | Bytes | None:
        """A window shows at most `fps` frames a second."""
        if self.mode is None:
            warnings.warn("render() needs a render_mode, such as 'ansi'", stacklevel=3)
            return None
        seat = default_seat if self._seat is None else self._seat
        if self.mode == "ansi":
            return render.text(game, seat)
        pixels = render.pixels(game, seat)
        if self.mode == "rgb_array":
            return pixels
        self._window = self._window or Window()
        wait = self._last_frame + 1 / fps - time.monotonic()
        time.sleep(min(max(wait, 0), 1 / fps))  # a pickled one may have read another clock
        self._window.show(pixels)
        self._last_frame = time.monotonic()
        return None

    def svg(self, game: Game | None, default_seat: int | None = None) -> str | None:
        seat = default_seat if self._seat is None else self._seat
        return None if game is None else render.svg(game, seat)

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None
