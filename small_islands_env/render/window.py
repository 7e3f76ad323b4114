"""A window on the screen, for `render_mode="human"`."""

import warnings
from typing import TYPE_CHECKING, Any

from small_islands_env.typing import Bytes

if TYPE_CHECKING:
    import tkinter


class Window:
    """Opens with the first picture. With no screen or no Tk, it warns once and shows nothing."""

    def __init__(self) -> None:
        self._frame: tkinter.Label | None = None
        self._image: tkinter.PhotoImage | None = None  # Tk itself keeps no reference to it
        self._dismissed = False

    def show(self, pixels: Bytes) -> None:
        """Show a picture [H, W, 3] and return at once."""
        if self._frame is None and not self._dismissed:
            self._open()
        if self._frame is None:
            return
        import tkinter

        height, width, _ = pixels.shape
        ppm = b"P6 %d %d 255 " % (width, height) + pixels.tobytes()
        self._image = tkinter.PhotoImage(master=self._frame, data=ppm)
        self._frame.configure(image=self._image)
        self._frame.update()

    def close(self) -> None:
        if self._frame is not None:
            self._image = None
            self._frame.winfo_toplevel().destroy()
            self._frame = None

    def __reduce__(self) -> tuple[Any, ...]:
        return Window, ()  # a copied environment opens a window of its own

    def _open(self) -> None:
        try:
            import tkinter
        except ImportError:
            return self._give_up("this Python has no tkinter")
        try:
            root = tkinter.Tk()
        except tkinter.TclError as error:
            return self._give_up(str(error))
        root.title("Small Islands")
        root.protocol("WM_DELETE_WINDOW", self._dismiss)
        self._frame = tkinter.Label(root, borderwidth=0)
        self._frame.pack()
        return None

    def _give_up(self, cause: str) -> None:
        self._dismissed = True
        warnings.warn(f'cannot open a window ({cause}); try render_mode="rgb_array"', stacklevel=4)

    def _dismiss(self) -> None:
        self._dismissed = True
        self.close()
