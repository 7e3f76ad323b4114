"""What training tells its user to try next."""

import argparse
import shlex
from types import SimpleNamespace

import pytest

import small_islands_env as si
from small_islands_app import options
from small_islands_train import script


@pytest.mark.parametrize(
    "rules",
    [
        si.Rules(),
        si.Rules(players=1, difficulty="hard"),
        si.Rules(players=3, mode="advanced", house_spots=False, reveal=[0, 2]),
    ],
)
def test_the_suggested_match_has_the_rules_of_the_run(rules, monkeypatch, capsys):
    outcome = SimpleNamespace(folder="my runs/a", rules=rules, stopped_by=None)
    monkeypatch.setattr(script, "train_with", lambda *_: outcome)
    script.run(argparse.Namespace(recipe="quick", set=[]))
    (line,) = (line for line in capsys.readouterr().out.splitlines() if " arena " in line)
    parser = argparse.ArgumentParser()
    parser.add_argument("agents", nargs="+")
    options.add_rules(parser)
    arguments = parser.parse_args(shlex.split(line, comments=True)[2:])
    assert arguments.agents == ["my runs/a", "greedy"][: min(rules.players, 2)]
    assert options.rules_from(arguments) == rules
