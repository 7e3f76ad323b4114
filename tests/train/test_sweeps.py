import csv
import json
import shutil
from pathlib import Path

import pytest
import rich
import torch
from PIL import Image
from scipy import stats

import small_islands_env as si
from cluster import two_nodes
from small_islands_agents.network import load_network
from small_islands_app import cli
from small_islands_train import Sweep, sweep
from small_islands_train.script import parse_choices
from small_islands_train.sweeps.results import SweepRun
from support import DATA

TINY = {"steps": 2, "games": 1, "evaluations": 0, "final_games": 0, "players": 1}
TINY |= {"island_width": 8, "position_width": 8, "move_width": 8}
DYING = """
import os
from pathlib import Path

def make(rules):
    with Path("deaths").open("a") as deaths:
        deaths.write("x")
    os._exit(3)
"""


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))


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
    welch = stats.ttest_ind(a, b, equal_var=False, alternative="less").pvalue
    assert (found.chance("a", "b"), found.chance("b", "a")) == pytest.approx((welch, 1 - welch))
    found.write()
    last = rows(tmp_path / "curves.csv")[1]
    assert (last["steps"], float(last["mean_low"])) == ("200", pytest.approx(interval.low))
    assert Image.open(tmp_path / "curves.png").size == (960, 480)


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
    assert found.chance("a", "b") < 0.95


def test_with_too_few_seeds_it_says_so_and_names_stay_text(tmp_path, capsys):
    found = made_of(tmp_path, **{"=[red]$x^$": [0.5, 0.6], "b": [0.1, 0.2, 0.3]})
    found.write()
    rich.print(found)
    printed = capsys.readouterr().out
    assert "Too few seeds" in printed
    assert "=[red]$x^$" in printed
    assert "The chance" not in printed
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
        (["--vary", "clip=0.1,-1"], "clip: must be a number"),
        (["--vary", "clp=0.1"], "did you mean 'clip'"),
        (["--vary", "clip"], "--vary: must be KEY=A,B"),
        (["--vary", "clip=1,1.0"], "appears twice"),
        (["--vary", "clip=1", "--vary", "clip=2"], "appears twice"),
        (["--vary", "seed=1,2"], "varied by `seeds`"),
        (["--vary", "clip=1,2", "--set", "clip=3"], "also set"),
        (["--set", "steps=0"], "at equal steps"),
        (["--seeds", "0"], "seeds: must be from 1"),
    ],
)
def test_a_wrong_sweep_is_refused_before_any_run(tmp_path, capsys, flags, message):
    assert cli.main(["sweep", "quick", "--out", str(tmp_path / "out"), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    with pytest.raises(si.InvalidInput, match="holds other files"):
        sweep("quick", out=tmp_path)


@pytest.mark.slow
def test_a_sweep_resumes_takes_more_seeds_and_refuses_a_change(tmp_path):
    def run(seeds, **changes):
        changes = TINY | {"steps": 200, "evaluations": 2, "evaluation_games": 1} | changes
        return sweep("quick", {"clip": [0.1]}, seeds, tmp_path, changes, workers=0, quiet=True)

    (first,) = run(1).runs
    written = (first.folder / "results.json").stat().st_mtime_ns
    again, second = run(2).runs
    assert (again, (first.folder / "results.json").stat().st_mtime_ns) == (first, written)
    curves = [rows(run.folder / "curves.csv") for run in (first, second)]
    assert [[row["steps"] for row in curve] for curve in curves] == [["100", "200"]] * 2
    assert curves[0][-1]["actual_steps"] != curves[1][-1]["actual_steps"]
    (second.folder / "results.json").unlink()  # as if it had been killed just before its end
    assert run(2).runs == (first, second)
    with pytest.raises(si.InvalidInput, match="was trained with steps = 200, not 300"):
        run(2, steps=300)


@pytest.mark.slow
def test_runs_that_fail_or_die_do_not_stop_the_others(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("dying.py").write_text(DYING)
    sizes = [f"--set={key}={value}" for key, value in TINY.items()]
    vary = "--vary=partner=gredy,greedy,dying:make"
    assert cli.main(["sweep", "quick", vary, "--seeds=1", "--workers=1", "--out=s", *sizes]) == 1
    assert "partner=gredy, seed 0 failed" in capsys.readouterr().out
    unknown, sound, dead = rows("s/runs.csv")
    assert "did you mean 'greedy'" in unknown["failure"]
    assert (dead["failure"], Path("deaths").read_text()) == ("a worker ended with status 3", "xx")
    assert not sound["failure"]
    assert (Path(sound["folder"]) / "agent.safetensors").exists()


def test_a_stored_sweep_of_format_1_is_known_again(tmp_path):
    (tmp_path / "clip-0.1").mkdir()
    shutil.copy(DATA / "formats" / "sweep-1.json", tmp_path / "sweep.json")
    assert json.loads((tmp_path / "sweep.json").read_text())["format"] == 1
    with pytest.raises(si.InvalidInput, match="was trained with players"):
        sweep("quick", {"clip": [0.1]}, out=tmp_path, changes=TINY | {"players": 4})


@pytest.mark.slow
def test_a_sweep_on_a_cluster_trains_what_one_process_would(tmp_path):
    def weights(out, **where):
        found = sweep("quick", None, 2, tmp_path / out, TINY, quiet=True, **where)
        return [run.folder for run in found.runs]

    with two_nodes() as cluster:
        there = weights("there", address=cluster.address)
    here = weights("here", workers=0)
    for files in zip(there, here, strict=True):
        assert all(map(torch.equal, *(load_network(f).state_dict().values() for f in files)))


@pytest.mark.slow
def test_a_runs_win_share_is_that_of_its_final_match(tmp_path):
    changes = TINY | {"players": 2, "rival": "greedy", "final_games": 4}
    (run,) = sweep("quick", None, 1, tmp_path, changes, workers=0, quiet=True).runs
    learner, _ = json.loads((run.folder / "results.json").read_text())["matches"]["greedy"][
        "agents"
    ]
    assert (run.failure, run.games, run.win_share) == ("", 4, learner["win_share"])
    assert (learner["name"], run.win_share < 0.5) == ("learner", True)
