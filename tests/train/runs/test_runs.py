import errno
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import numba
import pytest
import torch
from numba.core import event
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import small_islands_agents as agents
import small_islands_env as si
import toy_training
from small_islands_agents.network import Network, files
from small_islands_app import cli
from small_islands_train import train
from small_islands_train.runs import training
from small_islands_train.runs.checkpoint import Header
from small_islands_train.runs.folder import RunFolder
from support import DATA, ROOT
from toy_training import PPO, contents, rows, same_weights, toy, write_recipe

FAULTY = """
class Faulty:
    def act(self, observations, masks):
        import os
        if os.path.exists("fail now"):
            raise KeyError("oops")
        return masks.argmax(axis=1)
"""


def own_algorithm(monkeypatch, learn):
    monkeypatch.setattr(toy_training, "other", learn, raising=False)
    return {"algorithm": "toy_training:other"}


@pytest.mark.slow
def test_a_run_leaves_a_whole_folder_that_says_whom_it_met():
    changes = {"steps": 40, "evaluations": 2, "evaluation_games": 2, "final_games": 6}
    outcome = toy("r", changes | {"rival": "champion"})
    results = json.loads(Path("r/results.json").read_text())
    champion = agents.identify("champion")
    assert champion.name != "champion"
    assert results["inputs"]["rival"] == [
        {"name": champion.name, "fingerprint": champion.fingerprint}
    ]
    assert (results["status"], set(results["matches"])) == ("finished", {"random", "champion"})
    again = agents.match(["r", "champion"], games=6, seed=outcome.matches["champion"].seed)
    assert again.standings[0].win_share == outcome.matches["champion"].standings[0].win_share
    curves = rows("r/curves.csv")
    assert [(row["steps"], row["play/score"]) for row in curves] == [("20", "10"), ("40", "30")]
    assert "evaluation/nash_conv" not in curves[0]
    logged = EventAccumulator("r/logs").Reload()
    assert [point.value for point in logged.Scalars("play/score")] == [0, 10, 20, 30]
    assert [p.step for p in logged.Scalars("evaluation/win_rate_against_champion")] == [20, 40]


@pytest.mark.slow
def test_a_small_games_curves_have_the_exact_nash_conv():
    small = {"components": DATA / "cases" / "two-islands.toml"}
    outcome = toy("r", small | {"evaluations": 1, "evaluation_games": 2})
    (row,) = rows("r/curves.csv")
    exact = agents.nash_conv("r,sample=true", outcome.rules)
    assert 0 < float(row["evaluation/nash_conv"]) == pytest.approx(exact, abs=1e-5)


def test_a_run_is_never_overwritten_unasked():
    first = toy(None, {"keep_every": 20}).folder
    before = contents(first)
    with pytest.raises(si.InvalidInput, match="already holds a run"):
        toy(first)
    with pytest.raises(si.InvalidInput, match="opponent: agent 'gredy' is unknown"):
        toy(first, {"opponent": "gredy"}, overwrite=True)
    second = toy(None, {"seed": 1}).folder
    assert (str(first), str(second), contents(first)) == ("runs/toy", "runs/toy-2", before)
    assert not same_weights(first, second)
    toy(first, {"seed": 1}, overwrite=True)
    assert same_weights(first, second)
    assert not RunFolder(first).all_kept


def test_runs_that_start_at_once_get_a_folder_each(monkeypatch):
    together, check = Barrier(3), training._check_device
    monkeypatch.setattr(training, "_check_device", lambda d: (together.wait(60), check(d)))
    write_recipe()
    with ThreadPoolExecutor(3) as threads:
        folders = {outcome.folder.name for outcome in threads.map(toy, [None] * 3)}
    assert folders == {"toy", "toy-2", "toy-3"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "sizes"),
    [("quick", PPO), ("sb3", {"envs": 2, "rollout_steps": 10, "evaluations": 0, "final_games": 0})],
)
def test_one_seed_gives_one_run_in_four_threads_and_leaves_torch_as_it_was(recipe, sizes):
    def run(name):
        return train(recipe, str(name), sizes | {"steps": 40}, quiet=True).folder

    before = torch.get_rng_state(), torch.get_num_threads()
    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(run, range(4))
    assert all(same_weights(first, other) for other in others)
    assert torch.equal(torch.get_rng_state(), before[0])
    assert torch.get_num_threads() == before[1]


def test_a_folder_of_other_files_or_in_use_is_left_alone():
    Path("r/logs").mkdir(parents=True)
    Path("r/logs/thesis.txt").write_text("mine")
    with pytest.raises(si.InvalidInput, match="holds other files"):
        toy("r", overwrite=True)
    with RunFolder(Path("s")).locked(), pytest.raises(si.InvalidInput, match="another process"):
        toy("s")


@pytest.mark.parametrize("change", ["device=tpu9", "start_from=nowhere", "opponents=[gredy]"])
def test_a_recipe_that_cannot_run_writes_nothing(capsys, change):
    assert cli.main(["train", "quick", "--out", "r", "--set", change]) == 2
    assert change.partition("=")[0] in capsys.readouterr().err
    assert not Path("r").exists()


@pytest.mark.parametrize(
    ("key", "spec"),
    [
        ("start_from", "./r/agent.safetensors"),
        ("start_from", "link"),
        ("start_from", "r/kept/steps-000000020.safetensors"),
        ("opponents", ["past", "greedy,houses=[r,noise=0.1]"]),
        ("rival", "r/"),
    ],
)
def test_a_run_that_would_overwrite_its_own_input_is_refused(key, spec):
    before = contents(toy("r", {"keep_every": 20}).folder)
    Path("link").symlink_to("r")
    with pytest.raises(si.InvalidInput, match=f"{key}: .* choose another --out"):
        train("quick", "r", {key: spec}, overwrite=True)
    assert contents("r") == before


def test_an_overwritten_run_stays_until_the_new_one_has_a_checkpoint():
    before = contents(toy("r").folder)
    with pytest.raises(ZeroDivisionError):
        toy("r", {"seed": 1}, overwrite=True, callback=lambda _: 1 / 0)
    assert contents("r") == before


@pytest.mark.parametrize("moved", [0, 2])
def test_an_overwrite_that_is_killed_halfway_is_completed(moved):
    run, new = toy("r").folder, toy("new", {"seed": 1}).folder
    waiting = shutil.copytree(new, RunFolder(run).replacement.path)
    for name in ["recipe.toml", "agent.safetensors"][:moved]:
        (waiting / name).replace(run / name)
    toy(run, resume=True)
    for name in ("recipe.toml", "agent.safetensors", "checkpoint.safetensors"):
        assert (run / name).read_bytes() == (new / name).read_bytes()
    assert not waiting.exists()


def test_a_callback_gets_each_iterations_figures_and_may_stop_the_run():
    seen = []
    stopped = toy("r", callback=lambda figures: seen.append(figures) or figures["steps"] >= 20)
    assert [(f["iteration"], f["steps"], f["play/score"]) for f in seen] == [
        (1, 10, 0),
        (2, 20, 10),
    ]
    assert (stopped.stopped_by, stopped.steps) == ("callback", 20)
    assert not Path("r/results.json").exists()
    assert toy("r", resume=True, callback=len).stopped_by is None  # only True stops it
    assert same_weights("r", toy("alone").folder)


def test_keep_every_keeps_the_agents_of_those_steps():
    kept = RunFolder(toy("r", {"steps": 50, "keep_every": 15}).folder).all_kept
    assert [int(file.stem.removeprefix("steps-")) for file in kept] == [20, 30, 50]
    assert same_weights(kept[1], toy("shorter").folder)


def test_compiling_is_not_on_the_clock(monkeypatch):
    class Slow(event.Listener):
        on_start = on_end = staticmethod(lambda _: time.sleep(0.2))

    def compiling(recipe, run):
        run.begin(run.new_network())
        with event.install_listener("numba:compile", Slow()):
            numba.njit(lambda: 0)()
        while run.running:
            run.advance(10)

    outcome = toy("r", own_algorithm(monkeypatch, compiling) | {"minutes": 0.4 / 60})
    assert (outcome.steps, outcome.out_of_time) == (30, False)


@pytest.mark.parametrize("name", ["curves.csv", "agent.safetensors"])
def test_a_file_that_another_program_holds_open_does_not_end_the_run(monkeypatch, name):
    held, replace = set(), Path.replace

    def as_on_windows(draft, file):
        if Path(file).name in held:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, file)

    def open_for_a_while(figures):
        held.add(name) if figures["iteration"] == 2 else held.clear()

    monkeypatch.setattr(Path, "replace", as_on_windows)
    with pytest.warns(UserWarning, match=f"{name}: cannot be written"):
        toy("r", {"checkpoint_seconds": 0}, callback=open_for_a_while)
    assert len(rows("r/curves.csv")) == 10
    assert same_weights("r", toy("alone").folder)


def test_a_full_disk_gives_one_line_with_the_path_and_keeps_the_checkpoint(monkeypatch, capsys):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before, write = contents(toy("r").folder), Path.write_bytes
    monkeypatch.setattr(
        Path, "write_bytes", lambda f, d: (full if b"momentum" in d else write)(f, d)
    )
    assert cli.main(["train", "toy.toml", "--out=r", "--resume", "--set=steps=40"]) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.endswith("checkpoint.safetensors: cannot be written: No space left on device")
    assert {f.name for f, data in contents("r").items() if data != before[f]} == {"recipe.toml"}


def test_weights_that_diverged_replace_nothing():
    with pytest.raises(si.InvalidInput, match="diverged"):
        toy("r", {"rate": 1e39, "checkpoint_seconds": 0})
    assert not Path("r/checkpoint.safetensors").exists()


def test_a_checkpoint_may_be_larger_than_any_agent_file(monkeypatch):
    toy("r")
    monkeypatch.setattr(files, "MAX_BYTES", Path("r/agent.safetensors").stat().st_size)
    assert toy("r", {"steps": 40}, resume=True).steps == 40


@pytest.mark.slow
@pytest.mark.parametrize("key", ["opponents", "partner", "rival"])
def test_an_agent_that_fails_is_named_and_the_work_so_far_is_saved(key):
    def fail_from_now(figures):
        if figures["steps"]:
            Path("fail now").touch()
            done.append(figures["steps"])

    Path(f"faulty_{key}.py").write_text(FAULTY)
    changes, done = PPO | {"steps": 10**4, key: f"faulty_{key}.py:Faulty"}, []
    changes |= {
        "opponents": {"opponent_share": 1},
        "partner": {"skills": "placement"},
        "rival": {"evaluations": 10_000, "evaluation_games": 1},
    }[key]
    with pytest.raises(si.InvalidInput, match=r"Faulty.*oops"):
        train("quick", "r", changes, quiet=True, callback=fail_from_now)
    assert Header.read(Path("r/checkpoint.safetensors"))[0].steps >= done[-1]
    agents.load("r" + ",partner=random" * (key == "partner"), si.Rules())


@pytest.mark.parametrize(
    ("learn", "changes", "message"),
    [
        (lambda run: None, {}, r"must take \(recipe, run\)"),
        (lambda recipe, run: None, {}, "without calling run.begin"),
        (lambda recipe, run: run.advance(1), {}, "must call run.begin"),
        (lambda recipe, run: run.begin(Network()), {}, "island_width: would be ignored"),
        (lambda _, run: run.begin(run.new_network()), {"workers": 2}, "workers: would be ignored"),
        (lambda recipe, run: None, {"rate": 1}, "unknown key 'rate'"),
    ],
)
def test_an_algorithm_that_misuses_its_run_is_told_how(monkeypatch, learn, changes, message):
    with pytest.raises(si.InvalidInput, match=message):
        toy("r", own_algorithm(monkeypatch, learn) | changes)
    assert not Path("r").exists()


def test_an_algorithm_may_end_of_its_own_accord_and_its_optimizer_is_restored(monkeypatch):
    def one_step(recipe, run):
        network = run.new_network()
        optimizer, earlier = torch.optim.Adam(network.parameters()), []
        run.begin(network, optimizer=optimizer, earlier=earlier)
        sum(weight.sum() for weight in network.parameters()).backward()
        optimizer.step()
        earlier.append(network)
        run.advance(3, {"adam": next(iter(optimizer.state.values()))["step"], "kept": len(earlier)})

    changes = own_algorithm(monkeypatch, one_step)
    assert toy("r", changes).steps == 3
    last = toy("r", changes, resume=True).curves[-1]
    assert (last["actual_steps"], last["adam"], last["kept"]) == (6, 2, 2)


@pytest.mark.slow
def test_the_example_algorithm_approaches_equilibrium_and_resumes_exactly(tmp_path, monkeypatch):
    def run(name, steps, **options):
        options |= {"quiet": True, "callback": lambda figures: figures["steps"] >= steps}
        return train("examples/own_algorithm.toml", tmp_path / name, sizes, **options)

    monkeypatch.chdir(ROOT)
    assert len(Path("examples/own_algorithm.py").read_text().splitlines()) <= 120
    sizes = {"reservoir": 4_000, "keep_every": 5_000, "evaluations": 20, "evaluation_games": 2}
    first, *_, last = (row["evaluation/nash_conv"] for row in run("alone", 20_000).curves)
    assert last < first - 0.2
    run("stopped", 2_000)
    resumed = run("stopped", 5_000, resume=True).folder
    assert same_weights(resumed, RunFolder(tmp_path / "alone").all_kept[0])
