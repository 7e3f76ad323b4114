"""What the commands `train` and `exploit` tell their user."""

import argparse
import shlex
import signal
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

import small_islands_env as si
from small_islands_app import cli, options
from small_islands_app.commands import train
from small_islands_train import Run
from small_islands_train.runs.recipe_files import load_recipe
from support import DATA
from toy_training import flags, same_weights, toy, write_recipe


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    "rules",
    [
        si.Rules(),
        si.Rules(players=1, difficulty="hard"),
        si.Rules(players=3, mode="advanced", house_spots=False, reveal=[0, 2], face_up=[1]),
    ],
)
def test_the_suggested_match_has_the_rules_of_the_run(rules, monkeypatch, capsys):
    outcome = SimpleNamespace(folder="my runs/a", agent="my runs/a", rules=rules, stopped_by=None)
    outcome.curves = ()
    monkeypatch.setattr(train, "train_with", lambda *_: outcome)
    train.run(argparse.Namespace(recipe="quick", set=[]))
    (line,) = (line for line in capsys.readouterr().out.splitlines() if " arena " in line)
    parser = argparse.ArgumentParser()
    parser.add_argument("agents", nargs="+")
    options.add_rules(parser)
    arguments = parser.parse_args(shlex.split(line, comments=True)[2:])
    assert arguments.agents == ["my runs/a", "greedy"][: min(rules.players, 2)]
    assert options.rules_from(arguments) == rules


def test_a_stopped_run_prints_the_command_that_goes_on_with_it(monkeypatch, capsys):
    advance = Run.advance
    with monkeypatch.context() as patch:
        patch.setattr(Run, "advance", lambda *a: (signal.raise_signal(signal.SIGINT), advance(*a)))
        assert cli.main(["train", write_recipe(), "--out=my run", "--set=seed=2"]) == 130
    assert cli.main(shlex.split(capsys.readouterr().out.splitlines()[-1])[1:]) == 0
    assert same_weights("my run", toy("alone", {"seed": 2}).folder)


def test_a_run_that_meets_its_time_limit_says_so(monkeypatch, capsys):
    monkeypatch.setattr(train, "keep_freed_memory", tune := Mock())
    assert cli.main(["train", write_recipe(steps=10**9, minutes=1e-6)]) == 0
    assert "time limit" in capsys.readouterr().out
    assert tune.called


@pytest.mark.slow
def test_the_exploiter_meets_the_agent_and_reports_a_bound(capsys):
    sizes = flags({"minutes": 1e-4, "games": 4, "final_games": 20, "evaluations": 0, "workers": 1})
    assert cli.main(["exploit", "random", "--players", "3", "--out", "r", *sizes]) == 0
    recipe, printed = load_recipe("r/recipe.toml"), capsys.readouterr().out
    assert (recipe.opponents, recipe.players, recipe.start_from) == (("random",), (3,), "champion")
    assert "against random  wins 100.0%" in printed
    assert "an even share is 33.3%" in printed


@pytest.mark.slow
def test_exact_exploitability_trains_nothing(capsys):
    small = ["--exact", "--components", str(DATA / "cases" / "two-islands.toml")]
    assert cli.main(["exploit", "random", *small]) == 0
    assert "NashConv: 1.6288" in capsys.readouterr().out
    assert cli.main(["exploit", "random", *small, "--set=steps=5"]) == 2
    assert cli.main(["exploit", "random", "--exact"]) == 2
    assert not list(Path().iterdir())
