"""Ray runs the same tasks as local workers do. One cluster on loopback serves all of these."""

import os
import time

import pytest

import small_islands_agents as agents
from cluster import two_nodes
from small_islands_agents.workers import Workers
from small_islands_train import sweep, train
from toy_training import PPO, same_weights, write_recipe

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def cluster():
    with two_nodes() as cluster, Workers(0, cluster.address):
        yield cluster


def test_the_cluster_stays_on_loopback(cluster):
    import ray

    assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"] * 2


def test_a_sweep_trains_there_what_one_process_would(cluster, tmp_path):
    recipe = write_recipe(tmp_path / "toy.toml")
    there = sweep(recipe, None, 2, tmp_path / "there", address=cluster.address, quiet=True)
    here = sweep(recipe, None, 2, tmp_path / "here", workers=0, quiet=True)
    assert not there.failures
    assert all(same_weights(a.folder, b.folder) for a, b in zip(there.runs, here.runs, strict=True))


def test_a_team_trains_there_what_local_workers_would(cluster, tmp_path, monkeypatch):
    changes = PPO | {"workers": 2, "final_games": 2}
    train("quick", tmp_path / "there", changes | {"address": cluster.address}, quiet=True)
    monkeypatch.setattr("ray.is_initialized", lambda: False)
    train("quick", tmp_path / "here", changes, quiet=True)
    assert same_weights(tmp_path / "there", tmp_path / "here")


def test_a_match_survives_the_death_of_a_node_with_the_same_result(cluster, tmp_path):
    at_work, second, driver = str(tmp_path / "at-work"), cluster.second_id, os.getpid()

    def stalls_on_the_second_node(rules, seed):
        import ray

        if os.getpid() != driver and ray.get_runtime_context().get_node_id() == second:
            open(at_work, "w").close()
            time.sleep(600)
        while os.getpid() != driver and not os.path.exists(at_work):
            time.sleep(0.05)  # or the first node might do everything
        return agents.load("random", rules, seed)

    def play(workers, address=None):
        both = [stalls_on_the_second_node, "random"]
        return agents.match(both, games=200, workers=workers, address=address).scores

    with cluster.killing_second_once(lambda: os.path.exists(at_work)):
        spread = play(0, cluster.address)
    assert os.path.exists(at_work)
    assert (spread == play(0)).all()
