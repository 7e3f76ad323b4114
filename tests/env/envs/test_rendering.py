import copy
import sys
from functools import partial
from unittest.mock import Mock

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import render_test

import small_islands_env as si
from small_islands_env import render
from small_islands_env.envs import display

ID = "small_islands_env:SmallIslands-v0"


class Clock:
    """Only sleeping takes time."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture(autouse=True)
def tk(monkeypatch):
    """Stands in for Tk, so that no window reaches a screen. Pixels have tests of their own."""
    tkinter = Mock()
    monkeypatch.setitem(sys.modules, "tkinter", tkinter)
    monkeypatch.setattr(display, "time", Clock())
    monkeypatch.setattr(render, "pixels", lambda *_: np.zeros((8, 12, 3), np.uint8))
    return tkinter


def after_setup(**options):
    env = si.env(**options)
    env.reset(seed=0)
    for _ in range(4):
        env.step(env.game.mask().argmax())
    return env


def test_pettingzoo_accepts_every_mode():
    render_test(si.env)


@pytest.mark.filterwarnings("ignore:a masked action")
def test_gymnasium_accepts_every_mode():
    check_env(gymnasium.make(ID))


@pytest.mark.parametrize(("view", "seat"), [(None, 1), (0, 0), ("all", "all")])
def test_the_view_is_the_movers_a_given_seats_or_everything(view, seat):
    env = after_setup(render_mode="ansi", render_view=view)
    assert env.render() == render.text(env.game, seat)
    assert env._repr_svg_() == render.svg(env.game, seat)


def test_a_gymnasium_env_shows_the_learners_view_to_the_end():
    env = gymnasium.make(ID, seat=1, render_mode="ansi")
    assert env._repr_svg_() is None
    env.reset(seed=0)
    envs = gymnasium.make_vec(ID, 2, seat=1, render_mode="ansi")
    seen, _ = envs.reset(seed=0)
    assert envs.render()[1] == render.text(envs._game(1), 1)
    assert np.array_equal(envs._game(1).observe(), seen[1])
    while not env.step(env.action_masks().argmax())[2]:
        pass
    assert env.render() == render.text(env.game, 1)


def test_human_mode_shows_each_move_in_one_window_that_a_copy_leaves_open(tk):
    env = after_setup(render_mode="human")
    copy.copy(env).close()
    root = tk.Label().winfo_toplevel()
    assert (tk.Tk.call_count, tk.PhotoImage.call_count, root.destroy.call_count) == (1, 5, 0)
    env.close()
    assert root.destroy.call_count == 1


def test_a_window_without_a_screen_warns_once(tk):
    tk.Tk.side_effect = RuntimeError("no display")
    with pytest.warns(UserWarning, match="no display") as warnings:
        after_setup(render_mode="human").close()
    assert len(warnings) == 1


def test_rendering_without_a_mode_says_so():
    with pytest.warns(UserWarning, match="needs a render_mode"):
        assert after_setup().render() is None


@pytest.mark.parametrize("make", [si.parallel_env, partial(gymnasium.make_vec, ID, 2, seat=0)])
def test_a_window_shows_render_fps_frames_a_second(make, tk):
    env = make(render_mode="human")
    env.reset(seed=0)
    assert display.time.now == 0
    env.render()
    assert display.time.now == 1 / 4
    env.metadata["render_fps"] = 1
    env.render()
    assert (display.time.now, tk.PhotoImage.call_count) == (1.25, 3)
