"""What training tells its user to try next."""

import argparse
import shlex
from types import SimpleNamespace
from unittest.mock import Mock

import pytest

import small_islands_env as si
from small_islands_app import cli, options
from small_islands_train import process, script, train


@pytest.mark.parametrize(
    "rules",
    [
        si.Rules(),
        si.Rules(players=1, difficulty="hard"),
        si.Rules(players=3, mode="advanced", house_spots=False, reveal=[0, 2]),
    ],
)
def test_the_suggested_match_has_the_rules_of_the_run(rules, monkeypatch, capsys):
    outcome = SimpleNamespace(folder="my runs/a", agent="my runs/a", rules=rules, stopped_by=None)
    monkeypatch.setattr(script, "train_with", lambda *_: outcome)
    script.run(argparse.Namespace(recipe="quick", set=[]))
    (line,) = (line for line in capsys.readouterr().out.splitlines() if " arena " in line)
    parser = argparse.ArgumentParser()
    parser.add_argument("agents", nargs="+")
    options.add_rules(parser)
    arguments = parser.parse_args(shlex.split(line, comments=True)[2:])
    assert arguments.agents == ["my runs/a", "greedy"][: min(rules.players, 2)]
    assert options.rules_from(arguments) == rules


def test_only_the_command_changes_the_allocator(tmp_path, monkeypatch):
    changes = {"steps": 1, "games": 1, "evaluations": 0, "final_games": 0}
    monkeypatch.setattr(process, "ctypes", ctypes := Mock())
    monkeypatch.setattr(process.platform, "libc_ver", lambda: ("glibc", "2.36"))
    train("quick", tmp_path, changes, quiet=True)
    assert not ctypes.CDLL.called
    assert cli.main(["train", "quick", "--out", str(tmp_path), "--resume"]) == 0
    assert ctypes.CDLL().mallopt.called
