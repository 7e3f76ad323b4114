"""Data-parallel training. A worker takes seconds to start, so each test checks several things."""

import os
import subprocess
import sys
import time
from copy import deepcopy

import psutil
import pytest
import torch
from torch import nn

import small_islands_env as si
from cluster import two_nodes
from small_islands_agents.network import load_network
from small_islands_train import train
from small_islands_train.checkpoints import Checkpointed, Trainable
from small_islands_train.parallel import team as team_module
from small_islands_train.parallel.group import Group
from small_islands_train.parallel.team import Team
from small_islands_train.ppo import recipe as ppo_recipe
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.runs.run import Run

CHANGES = {"steps": 1_000, "games": 2, "minibatch": 128, "workers": 2, "final_games": 0}
CHANGES |= {"evaluations": 1, "evaluation_games": 4, "checkpoint_seconds": 0}
CHANGES |= {"conceal": 1.0, "opponents": ["past"], "snapshot_every": 1}


@pytest.mark.parametrize(
    ("changes", "cores", "workers"),
    [({}, 2, 2), ({"games": 32}, 64, 4), ({"games": 4}, 8, 1), ({"threads": 2}, 4, 2)],
)
def test_auto_takes_the_cores_that_the_games_can_use(monkeypatch, changes, cores, workers):
    monkeypatch.setattr(ppo_recipe, "usable_cores", lambda: cores)
    assert load_recipe("quick", changes, {"workers": "auto"}).settled(fresh=True).workers == workers
    assert load_recipe("quick", {"workers": 3}, {"workers": "auto"}).workers == 3


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_auto_respects_affinity():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert ppo_recipe.usable_cores() == 1
    finally:
        os.sched_setaffinity(0, cores)


@pytest.mark.slow
def test_members_descend_the_loss_of_all_their_samples_and_survive_a_lost_one():
    torch.manual_seed(0)
    inputs, network = torch.randn(7, 3), nn.LayerNorm(3)
    alone, shared = (Checkpointed(Trainable(deepcopy(network)), []) for _ in range(2))

    def step(learner, group, crash_in=None):
        own = inputs if group.size == 1 else inputs.split([5, 2])[group.rank]
        for _ in range(3):
            learner.policy.step((learner.network(own) - own).square().mean(), len(own), 0.1, group)
            if os.getpid() == crash_in:
                os._exit(1)
        listening = [c for c in psutil.Process().net_connections() if c.status == "LISTEN"]
        return os.getpid(), learner.network.bias.tolist(), {c.laddr.ip for c in listening}

    def fail(learner, group):
        learner.policy.step(learner.network(inputs).square().mean(), 1, 0.1, group)
        if group.rank:
            raise si.InvalidInput("my own fault")
        group.total(1)

    with Team(shared, 2) as team:
        first, second = team.run(step)
        assert first[1] == second[1] == pytest.approx(step(alone, Group())[1], abs=1e-4)
        assert second[2] == {"127.0.0.1"}
        with pytest.warns(UserWarning, match="new workers repeat"):
            first, second = team.run(step, second[0])
        assert first[1] == second[1] == pytest.approx(step(alone, Group())[1], abs=1e-4)
        with pytest.raises(si.InvalidInput, match="my own fault"):
            team.run(fail)
    assert shared.network.bias.tolist() == first[1]
    assert not psutil.pid_exists(second[0])


@pytest.mark.slow
def test_a_killed_script_leaves_no_worker_and_its_run_ends_as_on_a_cluster_that_loses_a_node(
    tmp_path, monkeypatch
):
    killed, script = tmp_path / "killed", tmp_path / "no_guard.py"
    call = f"train('quick', {str(killed)!r}, {CHANGES}, quiet=True)"
    script.write_text(f"from small_islands_train import train\n{call}")
    with subprocess.Popen([sys.executable, script]) as process:
        while not (killed / "checkpoint.safetensors").exists() and process.poll() is None:
            time.sleep(0.01)
        (worker,) = psutil.Process(process.pid).children()
        process.kill()
    for _ in range(1_000):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            break
        time.sleep(0.01)
    else:
        pytest.fail("a worker outlived its command")
    assert not (killed / "results.json").exists()
    train("quick", killed, resume=True, quiet=True)

    advance, start, started = Run.advance, team_module.start_worker, []

    def noting(*arguments):
        started.append(start(*arguments))
        return started[-1]

    monkeypatch.setattr(team_module, "start_worker", noting)
    with two_nodes() as cluster:

        def advance_and_kill(run, *arguments):
            advance(run, *arguments)
            if run.iteration == 2:
                cluster.kill_second()
                started[0].stop()  # in case it was on the other node

        monkeypatch.setattr(Run, "advance", advance_and_kill)
        with pytest.warns(UserWarning, match="new workers repeat"):
            train("quick", tmp_path / "ray", CHANGES | {"address": cluster.address}, quiet=True)
    weights = (load_network(run).state_dict().values() for run in (killed, tmp_path / "ray"))
    assert all(map(torch.equal, *weights))
