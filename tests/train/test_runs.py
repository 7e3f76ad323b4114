import json
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import NetworkAgent, load_network
from small_islands_app import cli
from small_islands_train import train
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.runs.run import Run
from support import DATA, step_randomly

pytestmark = pytest.mark.slow
TINY = {"steps": 1, "games": 4, "evaluations": 0, "final_games": 0, "checkpoint_seconds": 0}
LEAGUE = TINY | {"steps": 2_400, "opponents": ["past", "random"], "snapshot_every": 2}


def flags(changes):
    return [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]


def same_weights(one, other):
    pairs = zip(*(load_network(run).state_dict().values() for run in (one, other)), strict=True)
    return all(torch.equal(*pair) for pair in pairs)


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


@pytest.fixture(scope="module")
def left_alone(tmp_path_factory):
    return train("quick", tmp_path_factory.mktemp("alone"), LEAGUE, quiet=True).folder


def test_a_short_run_learns_and_leaves_a_whole_folder(tmp_path, capsys):
    changes = {
        "steps": 40_000,
        "games": 16,
        "workers": 1,
        "evaluations": 1,
        "evaluation_games": 4,
        "final_games": 50,
    }
    assert cli.main(["train", "quick", "--out", str(tmp_path), *flags(changes)]) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("against random", "against greedy", "try next"))
    assert load_recipe(tmp_path / "recipe.toml") == load_recipe("quick", changes)
    assert set(json.loads((tmp_path / "results.json").read_text())["matches"]) == {
        "random",
        "greedy",
    }
    assert agents.match([tmp_path, "random"], games=40).standings[0].score.mean > 35
    curves = EventAccumulator(str(tmp_path / "logs")).Reload().Tags()["scalars"]
    wanted = ["evaluation/win_rate_against_greedy", "play/score", "play/tokens_used"]
    assert {*wanted, "entropy/place", "entropy/bonus", "ships/turns_waited"} <= set(curves)


def test_a_run_is_never_overwritten_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    first = train("quick", changes=TINY, quiet=True).folder
    before = contents(first)
    with pytest.raises(si.InvalidInput, match="already holds a run"):
        train("quick", first, TINY)
    with pytest.raises(si.InvalidInput, match="players cannot change"):
        train("quick", first, {"players": 3}, resume=True)
    with pytest.raises(si.InvalidInput, match="partner: agent 'gredy' is unknown"):
        train("quick", first, {"partner": "gredy"}, overwrite=True)
    second = train("quick", changes=TINY | {"seed": 1}, quiet=True).folder
    assert (str(first), str(second), contents(first)) == ("runs/quick", "runs/quick-2", before)
    assert not same_weights(first, second)
    train("quick", first, TINY | {"seed": 1}, overwrite=True, quiet=True)
    assert same_weights(first, second)


def test_a_folder_of_other_files_is_left_alone(tmp_path):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs" / "thesis.txt").write_text("mine")
    with pytest.raises(si.InvalidInput, match="holds other files"):
        train("quick", tmp_path, TINY, overwrite=True)


@pytest.mark.parametrize("change", ["device=tpu9", "start_from=nowhere", "opponents=[gredy]"])
def test_a_recipe_that_cannot_run_writes_nothing(tmp_path, capsys, change):
    assert cli.main(["train", "quick", "--out", str(tmp_path / "run"), "--set", change]) == 2
    assert change.partition("=")[0] in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_two_processes_cannot_share_a_run(tmp_path):
    with RunFolder(tmp_path).locked(), pytest.raises(si.InvalidInput, match="another process"):
        train("quick", tmp_path, TINY)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_the_run_goes_on_exactly(tmp_path, monkeypatch, left_alone, number):
    advance = Run.advance

    def interrupted(run, *arguments):
        if run.iteration == 2:
            signal.raise_signal(number)
        advance(run, *arguments)

    monkeypatch.setattr(Run, "advance", interrupted)
    stopped = train("quick", tmp_path, LEAGUE | {"checkpoint_seconds": 1e5}, quiet=True)
    assert stopped.stopped_by == number
    assert 0 < stopped.steps < LEAGUE["steps"]
    assert not same_weights(tmp_path, left_alone)
    monkeypatch.undo()
    train("quick", tmp_path, resume=True, quiet=True)
    assert same_weights(tmp_path, left_alone)


def test_a_killed_run_goes_on_exactly(tmp_path, left_alone):
    command = [
        sys.executable,
        "-m",
        "small_islands_train",
        "quick",
        "--out",
        tmp_path,
        *flags(LEAGUE),
    ]
    with subprocess.Popen(command) as process:
        while not (tmp_path / "checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "results.json").exists()
    train("quick", tmp_path, resume=True, quiet=True)
    assert same_weights(tmp_path, left_alone)


@pytest.mark.filterwarnings("ignore:.* goes on with its own recipe")
def test_a_stored_run_of_format_1_can_be_resumed(tmp_path):
    run = shutil.copytree(DATA / "formats" / "run-1", tmp_path / "run")
    steps = json.loads((run / "results.json").read_text())["steps"]
    assert train("quick", run, {"steps": steps + 1}, resume=True, quiet=True).steps > steps


@pytest.mark.filterwarnings("ignore:.* goes on with its own recipe")
def test_a_stored_run_goes_on_with_the_champion_that_it_knew(tmp_path):
    run = shutil.copytree(DATA / "formats" / "run-1", tmp_path / "run")
    text = (run / "recipe.toml").read_text().replace('start_from = ""', 'start_from = "champion"')
    league = 'opponents = ["champion,name=champion", "greedy,houses=champion"]'
    (run / "recipe.toml").write_text(text.replace("opponents = []", league))
    steps = json.loads((run / "results.json").read_text())["steps"]
    assert train("quick", run, {"steps": steps + 1}, resume=True, quiet=True).steps > steps
    recipe = load_recipe(run / "recipe.toml")
    assert recipe.start_from == "champion-1"
    assert recipe.opponents == ("champion-1,name=champion", "greedy,houses=champion-1")


def test_a_skills_run_is_an_agent_with_its_partner(tmp_path):
    train("houses", tmp_path, TINY | {"steps": 50}, quiet=True)
    rules = si.Rules()
    batch = step_randomly(si.Batch(rules, 400), 50)
    houses = batch.phase == si.PHASES.index("house")
    assert 0 < houses.sum() < len(batch)
    network = NetworkAgent(load_network(tmp_path), rules)
    for rows, wanted in ((houses, network), (~houses, agents.load("greedy", rules))):
        seen = batch.observe()[rows], batch.mask()[rows]
        assert np.array_equal(agents.load(tmp_path, rules).act(*seen), wanted.act(*seen))


def test_a_run_that_meets_its_time_limit_says_so(tmp_path, capsys):
    changes = TINY | {"steps": 10**9, "minutes": 1e-6}
    assert cli.main(["train", "quick", "--out", str(tmp_path), *flags(changes)]) == 0
    assert "time limit" in capsys.readouterr().out


def test_a_run_resumes_without_the_agent_that_it_started_from(tmp_path):
    start = shutil.copy(DATA / "formats" / "run-1" / "agent.safetensors", tmp_path)
    first = train("quick", tmp_path / "run", TINY | {"steps": 1, "start_from": start}, quiet=True)
    (tmp_path / "agent.safetensors").unlink()
    more = {"steps": first.steps + 1}
    assert train("quick", first.folder, more, resume=True, quiet=True).steps > first.steps


def test_another_runs_checkpoint_is_refused(tmp_path):
    train("quick", tmp_path, TINY | {"steps": 1}, quiet=True)
    shutil.copy(DATA / "formats" / "run-1" / "checkpoint.safetensors", tmp_path)
    with pytest.raises(si.InvalidInput, match="do not fit the run's recipe"):
        train("quick", tmp_path, resume=True, quiet=True)
