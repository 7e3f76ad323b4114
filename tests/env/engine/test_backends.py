import ast
import os
import pickle
import runpy
import subprocess
import sys

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env._plumbing import extras
from small_islands_env.engine.blocks import COMPACT, LARGE
from small_islands_env.game import backends
from small_islands_env.game import numba_backend as compiled
from support import ROOT, step_randomly

identical = runpy.run_path(str(ROOT / "benchmarks" / "identical.py"))
SETUPS = list(identical["setups"](odd_sets=1, seed=0))
PACKAGE = ROOT / "small_islands_env"

# What has no namesake, and why.
LAYOUT_FILES = {"actions", "blocks", "constants", "fields", "state", "lookup"}
NUMPY_FILES = {"indexing"}
NUMBA_FILES = {"jit", "kernels", "cache", "machine", "records"}
NUMPY_ONLY = {
    "flow": {"among", "later"},  # an `if` and a `return` for many games
    "opening": {"opening", "restart"},  # made once for each set of rules
    "scoring": {"true_scores", "win_shares", "margins", "leads"},  # read a state, and change none
    "observing": {"clockwise", "observation_dtype", "opaque", "padding", "viewpoints"},  # layout
}
NUMBA_ONLY = {"board": {"apart"}, "legal": {"spans", "list_allowed"}}


def functions(folder, leave_out):
    trees = {path.stem: ast.parse(path.read_text()) for path in (PACKAGE / folder).glob("*.py")}
    return {
        file: {n.name for n in tree.body if isinstance(n, ast.FunctionDef) and n.name[0] != "_"}
        for file, tree in trees.items()
        if file not in leave_out
    }


def test_compiled_mirrors_the_engine_file_by_file_and_name_by_name():
    plain = functions("engine", LAYOUT_FILES | NUMPY_FILES)
    mirror = functions("compiled", NUMBA_FILES)
    assert {file: names - NUMPY_ONLY.get(file, set()) for file, names in plain.items()} == {
        file: names - NUMBA_ONLY.get(file, set()) for file, names in mirror.items()
    }


@pytest.mark.parametrize("number", range(len(SETUPS)))
def test_both_give_identical_arrays_at_every_step(number):
    reward = identical["REWARDS"][number % 3]
    games, _ = identical["compare"](SETUPS[number], 20, 24, seed=number, reward=reward)
    assert games >= 20


def test_the_setups_cover_both_capacities():
    assert {si.Batch(rules, 1)._state.lookup.capacity for rules in SETUPS} == {COMPACT, LARGE}


def test_the_comparison_notices_a_difference(monkeypatch):
    monkeypatch.setattr(
        si.Batch,
        "reset",
        lambda batch, _: batch.backend == "numba" and batch.step(batch.mask().argmax(1)),
    )
    with pytest.raises(AssertionError, match="differs after 1 steps"):
        identical["compare"](si.Rules(), 1, 2)


def test_working_in_runs_changes_nothing(monkeypatch):
    monkeypatch.setattr(backends, "GAMES_PER_RUN", 4)
    assert identical["compare"](si.Rules(), 5, 11)[0] >= 5
    masks = si.Batch(si.Rules(), 11).mask()
    picks = [
        si.random_actions(masks, np.random.default_rng(0), backend=b) for b in backends.BACKENDS
    ]
    assert np.array_equal(*picks)


def test_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(compiled, "GAMES_PER_THREAD", 8)
    one, three = (si.Batch(si.Rules(3), 101, backend="numba", threads=n) for n in (1, 3))
    for batch in (one, three):
        step_randomly(batch, 60)
    assert np.array_equal(one._state.rows, three._state.rows)
    assert np.array_equal(one.observe(), three.observe())
    assert pickle.loads(pickle.dumps(three.select([0])))._backend.threads == 3


def test_a_second_process_compiles_nothing_and_numpy_alone_imports_no_numba():
    step_randomly(si.Batch(si.Rules(), 1, backend="numba"), 1)
    script = """
import sys, small_islands_env as si
si.Game().step(si.Game().mask().argmax())
assert "numba" not in sys.modules
game = si.Game(si.Rules(4, "advanced"), backend="numba")
game.step(game.mask().argmax())
from small_islands_env.compiled import kernels
assert kernels.play.stats.cache_hits and not kernels.play.stats.cache_misses
"""
    subprocess.run([sys.executable, "-c", script], check=True, cwd=ROOT, env=os.environ)


def test_without_the_extra_one_line_names_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    with pytest.raises(si.InvalidInput, match=r"^[^\n]*the extra 'fast'[^\n]*$"):
        si.Batch(si.Rules(), 1, backend="numba")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"backend": "nunba"}, "did you mean 'numba'"),
        ({"backend": None}, "backend: None is unknown"),
        ({"backend": "numba", "threads": 0}, "threads: must be from 1"),
        ({"threads": 2}, "needs backend='numba'"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        si.Batch(si.Rules(), 1, **options)
