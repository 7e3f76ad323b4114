import json
import shutil
from collections import UserList
from pathlib import Path

import numpy as np
import pytest
import rich
from PIL import Image
from scipy import stats

import small_islands_env as si
from small_islands_app import cli
from small_islands_app.commands.sweep import parse_choices
from small_islands_train import Sweep, sweep
from small_islands_train.runs import resuming
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.sweeps import running
from small_islands_train.sweeps.results import SweepRun
from support import DATA
from toy_training import rows, toy, write_recipe

UNRULY = """
import os, warnings
import toy_training

def learn(recipe: toy_training.ToyRecipe, run):
    if recipe.rate == 1:
        raise KeyError("oops")
    if recipe.rate == 2 and not os.path.exists("died"):
        open("died", "w").close()
        os._exit(3)
    warnings.warn("look out")
    toy_training.learn(recipe, run)
"""


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def toy_sweep(seeds, vary=None, **changes):
    return sweep("toy.toml", vary, seeds, "s", changes, workers=0, quiet=True)


def made_of(folder, **shares):
    runs = [
        SweepRun(name, seed, folder, share, 10**6, 1.0, {100: share / 2, 200: share})
        for name, values in shares.items()
        for seed, share in enumerate(values)
    ]
    return Sweep(folder, tuple(runs))


def test_intervals_and_chances_are_across_seeds(tmp_path):
    a, b = [0.80, 0.84, 0.79, 0.83], [0.78, 0.70, 0.81]
    found = made_of(tmp_path, a=a, b=b)
    interval = stats.ttest_1samp(a, 0).confidence_interval()
    assert (found.win_share("a").low, found.win_share("a").high) == pytest.approx(tuple(interval))
    assert (found.chance("a", "b"), found.chance("b", "a")) == pytest.approx((10 / 12, 2 / 12))
    found.write()
    last = rows(tmp_path / "curves.csv")[1]
    assert (last["steps"], float(last["mean_low"])) == ("200", pytest.approx(interval.low))
    assert Image.open(tmp_path / "curves.png").size == (800, 400)


def test_seeds_that_agree_by_luck_give_no_certainty(tmp_path):
    runs = [
        SweepRun(name, seed, tmp_path, share, 2, win_shares={9: share}, evaluation_games=2)
        for name, share in (("a", 0.5), ("b", 0))
        for seed in range(3)
    ]
    found = Sweep(tmp_path, tuple(runs))
    found.write()
    assert float(rows(tmp_path / "curves.csv")[1]["mean_high"]) > 0.5
    assert found.win_share("b").high > 0.5
    assert float(rows(tmp_path / "chances.csv")[0]["p_value"]) > 0.04


def test_equal_settings_seldom_seem_to_differ(tmp_path):
    draws = np.random.default_rng(0).normal(0.8, 0.02, (300, 2, 5)).tolist()
    chances = np.array([made_of(tmp_path, a=a, b=b).chance("a", "b") for a, b in draws])
    assert np.mean(abs(chances - 0.5) >= 0.4) < 0.06


def test_with_too_few_seeds_it_says_so_and_names_stay_text(tmp_path, capsys):
    found = made_of(tmp_path, **{"=[red]$x^$": [0.5, 0.6], "b": [0.1, 0.2, 0.3]})
    found.write()
    rich.print(found)
    printed = capsys.readouterr().out
    assert "Too few seeds" in printed
    assert "=[red]$x^$" in printed
    assert "beats" not in printed
    first = rows(tmp_path / "summary.csv")[0]
    assert (first["setting"], first["win_share_low"]) == ("'=[red]$x^$", "")


def test_values_are_read_as_people_type_them():
    typed = ["players=[2,3], 4", 'partner=greedy,"greedy,noise=0.1"', "learning-rate=1e-3,.5,"]
    assert parse_choices(typed) == {
        "players": [[2, 3], 4],
        "partner": ["greedy", "greedy,noise=0.1"],
        "learning_rate": [0.001, 0.5],
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--vary", "clip=0.1,-1"], "clip: must be"),
        (["--vary", "clp=0.1"], "did you mean 'clip'"),
        (["--vary", "clip"], "--vary: must be KEY=A,B"),
        (["--vary", "clip=1,1.0"], "appears twice"),
        (["--vary", "clip=1", "--vary", "clip=2"], "appears twice"),
        (["--vary", "seed=1,2"], "varied by `seeds`"),
        (["--vary", "clip=1,2", "--set", "clip=3"], "also set"),
        (["--vary", "rival=greedy,gredy"], "did you mean 'greedy'"),
        (["--vary", "difficulty=easy,hard"], "difficulty: would be ignored"),
        (["--set", "start_from=champion-1", "--vary", "island_width=16,256"], "island_width"),
        (["--set", "steps=0"], "at equal steps"),
        (["--seeds", "0"], "seeds: must be from 1"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_run(tmp_path, capsys, flags, message):
    assert (
        cli.main(["sweep", "quick", "--out", str(tmp_path / "out"), "--set=minutes=1e-4", *flags])
        == 2
    )
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(si.InvalidInput, match="holds other files"):
        sweep("quick", out=tmp_path)


def test_a_sweep_resumes_takes_more_seeds_and_refuses_a_change():
    write_recipe()
    vary = {"rate": UserList([0.1])}
    (first,) = toy_sweep(1, vary).runs
    written = (first.folder / "results.json").stat().st_mtime_ns
    _, second = toy_sweep(2, vary).runs
    assert (first.folder / "results.json").stat().st_mtime_ns == written
    (second.folder / "results.json").unlink()  # as if it had been killed just before its end
    assert repr(toy_sweep(2, vary).runs) == repr((first, second))
    assert [row["seeds"] for row in rows("s/curves.csv")] == ["2"] * 10
    write_recipe(steps=40)
    with pytest.raises(si.InvalidInput, match="was trained with steps = 30, not 40"):
        toy_sweep(2, vary)


def test_files_that_are_edited_while_a_sweep_runs_do_not_reach_it(monkeypatch):
    def edit_and_train(*arguments, **options):
        write_recipe(rate=0.5)
        Path("set.toml").write_text("spoilt")
        return train_from(*arguments, **options)

    shutil.copy(DATA / "cases" / "two-islands.toml", "set.toml")
    write_recipe(components="set.toml")
    planned, train_from = load_recipe("toy.toml"), running.train_from
    monkeypatch.setattr(running, "train_from", edit_and_train)
    trained = [load_recipe(run.folder / "recipe.toml") for run in toy_sweep(2).runs]
    assert [(r.rate, r.setups) for r in trained] == [(planned.rate, planned.setups)] * 2


def test_a_sweep_never_mixes_two_rivals(monkeypatch):
    def train_and_replace(*arguments, **options):
        outcome = train_from(*arguments, **options)
        toy("rival", {"seed": 1}, overwrite=True)
        return outcome

    toy("rival")
    train_from = running.train_from
    monkeypatch.setattr(running, "train_from", train_and_replace)
    first, second = toy_sweep(2, rival="rival").runs
    assert (first.failure, "was changed" in second.failure) == ("", True)
    with pytest.raises(si.InvalidInput, match="'rival' has changed since the sweep"):
        toy_sweep(2, rival="rival")


@pytest.mark.slow
def test_runs_that_fail_die_or_warn_are_heard_and_stop_no_other(capsys):
    Path("unruly.py").write_text(UNRULY)
    recipe = write_recipe(algorithm="unruly.py:learn")
    assert (
        cli.main(["sweep", recipe, "--vary=rate=2,1", "--seeds=1", "--workers=1", "--out=s"]) == 1
    )
    printed = capsys.readouterr()
    assert "rate=1, seed 0 failed: KeyError('oops')" in printed.out
    assert "warning: look out" in printed.err
    assert Path("died").exists()
    assert [row["failure"] for row in rows("s/runs.csv")] == ["", "KeyError('oops')"]


def test_a_table_that_cannot_be_replaced_costs_no_other():
    write_recipe()
    toy_sweep(1)
    Path("s/summary.csv").unlink()
    Path("s/summary.csv").mkdir()
    with pytest.warns(UserWarning, match="summary.csv: cannot be written"):
        toy_sweep(2)
    assert len(rows("s/runs.csv")) == 2


@pytest.mark.parametrize("sample", sorted(DATA.glob("formats/sweep-*.json")), ids=lambda p: p.name)
def test_a_stored_sweep_is_known_again(sample, monkeypatch):
    monkeypatch.setattr(resuming, "RELEASE", "a later one")
    shutil.copytree(DATA / "formats" / "run-2", "s/clip-0.1/seed-0")
    shutil.copy(sample, "s/sweep.json")
    changes = {"steps": 2, "games": 1, "evaluations": 0, "final_games": 0, "players": 1}
    changes |= {"island_width": 8, "position_width": 8, "move_width": 8}
    with pytest.raises(si.InvalidInput, match="was trained with players"):
        sweep("quick", {"clip": [0.1]}, 1, "s", changes | {"players": 4})
    (run,) = sweep("quick", {"clip": [0.1]}, 1, "s", changes, quiet=True).runs
    stored = json.loads((run.folder / "results.json").read_text())
    assert (run.failure, run.seconds) == ("", stored["seconds"])


@pytest.mark.slow
def test_a_sweep_keeps_its_champion_when_the_name_moves_on(monkeypatch):
    write_recipe()
    first = toy_sweep(1, rival="champion").runs[0].rival
    monkeypatch.setitem(resuming.CHAMPIONS, "champion", "champion-1")
    assert [run.rival for run in toy_sweep(2, rival="champion").runs] == [first, first]


@pytest.mark.slow
def test_a_runs_win_share_is_that_of_its_final_match():
    write_recipe(final_games=5)
    (run,) = toy_sweep(1).runs
    matches = json.loads((run.folder / "results.json").read_text())["matches"]
    learner, _ = matches["greedy"]["agents"]
    assert (run.failure, run.games, run.win_share) == ("", 6, learner["win_share"])
    assert rows("s/runs.csv")[0]["rival"] == "greedy"
    assert (learner["name"], run.win_share < 0.5) == ("learner", True)
