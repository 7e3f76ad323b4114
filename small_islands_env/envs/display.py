"""Rendering for all environments: as text, as pixels, or in a window."""

import math
import time
import warnings
from typing import Any

from small_islands_env import render
from small_islands_env._plumbing import checks
from small_islands_env.game.game import Game
from small_islands_env.render.position import check_seat
from small_islands_env.rules import Rules
from small_islands_env.typing import Bytes

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array", "human"], "render_fps": 4}


class Display:
    """Shows a game as `view` knows it: a seat, "all" for every secret, or None for the default."""

    def __init__(self, rules: Rules, mode: str | None, view: int | str | None) -> None:
        modes = METADATA["render_modes"]
        self._mode = None if mode is None else checks.one_of(mode, "render_mode", modes)
        self._seat = None if view is None else check_seat(view, "render_view", rules)
        self._window: Window | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}  # a copied environment opens a window of its own

    def render(self, game: Game, fps: float, default_seat: int | None = None) -> str | Bytes | None:
        """A window shows at most `fps` frames a second."""
        if self._mode is None:
            warnings.warn("render() needs a render_mode, such as 'ansi'", stacklevel=3)
            return None
        seat = default_seat if self._seat is None else self._seat
        if self._mode == "ansi":
            return render.text(game, seat)
        pixels = render.pixels(game, seat)
        if self._mode == "rgb_array":
            return pixels
        self._window = self._window or Window()
        self._window.show(pixels, fps)
        return None

    def svg(self, game: Game | None, default_seat: int | None = None) -> str | None:
        seat = default_seat if self._seat is None else self._seat
        return None if game is None else render.svg(game, seat)

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
            self._window = None


class Window:
    """With no screen or no Tk, it warns once. Then it shows nothing, as after it is closed."""

    def __init__(self) -> None:
        self._frame: Any = None
        self._last_shown = -math.inf
        try:
            import tkinter

            root = tkinter.Tk()
        except Exception as error:  # a TclError cannot be named where Tk is missing
            cause = f'cannot open a window ({error}); try render_mode="rgb_array"'
            warnings.warn(cause, stacklevel=4)
            return
        root.title("Small Islands")
        root.protocol("WM_DELETE_WINDOW", self.close)
        self._frame = tkinter.Label(root, borderwidth=0)
        self._frame.pack()

    def show(self, pixels: Bytes, fps: float) -> None:
        if self._frame is None:
            return
        import tkinter

        time.sleep(max(self._last_shown + 1 / fps - time.monotonic(), 0))
        height, width, _ = pixels.shape
        ppm = b"P6 %d %d 255 " % (width, height) + pixels.tobytes()
        self._frame.image = tkinter.PhotoImage(master=self._frame, data=ppm)  # Tk does not keep it
        self._frame.configure(image=self._frame.image)
        self._frame.update()
        self._last_shown = time.monotonic()

    def close(self) -> None:
        if self._frame is not None:
            self._frame.image = None
            self._frame.winfo_toplevel().destroy()
            self._frame = None
