import os
import random
import signal
import socket
import sys
import threading
import time

import pytest

import small_islands_agents as agents
import small_islands_env as si
from cluster import throwaway_token, two_nodes
from small_islands_agents.workers import Workers


def figures(result):
    return {key: value for key, value in result.to_dict().items() if key != "seconds_per_move"}


@pytest.mark.slow
def test_a_match_survives_the_death_of_a_node_with_the_same_result(tmp_path):
    alone = agents.match(["random", "random"], games=450, seed=3)
    at_work = tmp_path / "at-work"
    with two_nodes() as cluster:
        second, driver = cluster.second_id, os.getpid()

        def stalls_on_the_second_node(rules, seed):
            import ray

            if os.getpid() != driver and ray.get_runtime_context().get_node_id() == second:
                at_work.touch()
                time.sleep(600)
            while os.getpid() != driver and not at_work.exists():
                time.sleep(0.05)  # or the first node might do everything
            return agents.load("random", rules, seed)

        def kill_midway():
            deadline = time.monotonic() + 120
            while not at_work.exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            cluster.kill_second()

        killer = threading.Thread(target=kill_midway, daemon=True)
        killer.start()
        entrants = {"random": stalls_on_the_second_node, "random #2": "random"}
        spread = agents.match(entrants, games=450, seed=3, address=cluster.address)
        killer.join()
    assert at_work.exists()
    assert figures(spread) == figures(alone)


@pytest.mark.slow
def test_local_workers_stay_on_loopback_and_retry_a_killed_task(tmp_path, monkeypatch):
    ray = pytest.importorskip("ray")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "far_bot.py").write_text(
        "from small_islands_agents.baselines.random import Random as Bot"
    )

    class Dice(agents.Player):
        def __init__(self, seed):
            self.random = random.Random(seed)

        def move(self, turn):
            return self.random.choice(turn.legal_moves)

    def dies_once(task, offset):
        if task == 1 and not os.path.exists("died"):
            open("died", "w").close()
            os.kill(os.getpid(), signal.SIGKILL)
        return si.Rules(players=task + offset).players

    with throwaway_token(), Workers(2) as pool:
        assert [node["NodeManagerAddress"] for node in ray.nodes()] == ["127.0.0.1"]
        assert "dashboard" not in ray._private.worker._global_node.all_processes
        assert list(pool.map(dies_once, range(4), 1)) == [1, 2, 3, 4]
        with pytest.raises(si.InvalidInput, match=r"^players: must be from 1 to 4"):
            list(pool.map(dies_once, [9], 0))
        spread = agents.match(["far_bot:Bot", Dice], games=70, workers=pool, checkpoint="saved")
        agents.match(["far_bot:Bot", "random"], games=100, workers=pool, decisions="far.parquet")
    assert (tmp_path / "died").exists()
    assert not ray.is_initialized()
    agents.match(["far_bot:Bot", "random"], games=100, decisions="near.parquet")
    assert figures(spread) == figures(agents.match(["far_bot:Bot", Dice], games=70))
    assert agents.load_decisions("far.parquet").table == agents.load_decisions("near.parquet").table


def test_without_workers_ray_is_not_needed(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with Workers() as pool:
        assert list(pool.map(pow, [2, 3], 2)) == [4, 9]
    with pytest.raises(si.InvalidInput, match="the extra 'ray'"):
        Workers(2)


def test_an_address_where_nothing_listens_is_refused_at_once():
    pytest.importorskip("ray")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(si.InvalidInput, match="no cluster answers"), Workers(1, address):
            pass
    with pytest.raises(si.InvalidInput, match="HOST:PORT"), Workers(1, "no port"):
        pass
