"""Workers that share gradients. One takes seconds to start, so each test checks several things."""

import os
import socket
import subprocess
import sys
import time
from concurrent.futures import Future
from pathlib import Path

import psutil
import pytest
import torch

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.workers import Call
from small_islands_train import train
from small_islands_train.runs import run, team
from small_islands_train.runs.recipe_files import load_recipe
from toy_training import PPO, same_weights

SCRIPT = """
import sys, torch
sys.modules["torch.distributed"] = None
from small_islands_agents.network import Network
from small_islands_train import train

class Mine(Network):
    pass

def wait_to_be_killed(figures):
    if figures["iteration"] == 2:
        print(flush=True)
        input()

train("quick", "killed", {changes} | dict(network=Mine), quiet=True, callback=wait_to_be_killed)
"""


@pytest.mark.parametrize(("changes", "cores"), [({}, 1), ({"threads": 2}, 3), ({"games": 1}, 8)])
def test_auto_takes_no_more_workers_than_are_of_use(monkeypatch, changes, cores):
    monkeypatch.setattr(run, "usable_workers", lambda: cores)
    train("quick", "r", PPO | {"games": 64, "workers": "auto"} | changes, quiet=True)
    assert load_recipe("r/recipe.toml").workers == 1


@pytest.mark.slow
def test_members_share_sums_and_matches_and_survive_a_lost_one():
    class Counter:
        def __init__(self, group, state):
            self.group, self.own_key = group, f"worker {group.rank}/own"
            self.shared = state.get("shared", torch.zeros(300_000))
            self.own = state.get(self.own_key, torch.zeros(()))

        def state(self):
            return {"shared": self.shared, self.own_key: self.own}

        def count(self, crash_in=None):
            self.own += self.group.rank + 1
            self.shared += self.group.sum(self.own.expand(300_000).clone())
            if os.getpid() == crash_in:
                os._exit(1)
            self.group.copy_from_first([first := torch.tensor(self.group.rank + 7.0)])
            return os.getpid(), self.shared[-1].item(), first.item()

        def fail(self):
            if self.group.rank:
                raise si.InvalidInput("my own fault")
            self.group.total(1)

    with team.Team(2, None) as two:
        two.form(Counter, {})
        (_, *first), (pid, *second) = two.each(Counter.count)
        assert first == second == [3, 7]
        assert {c.laddr.ip for c in psutil.Process(pid).net_connections()} == {"127.0.0.1"}
        with pytest.warns(UserWarning, match="new workers repeat"):
            (_, *first), (pid, *second) = two.each(Counter.count, pid)
        assert first == second == [9, 7]
        assert (two.state["worker 0/own"], two.state["worker 1/own"]) == (2, 4)

        assert set(two.map(lambda _: time.sleep(0.1) or os.getpid(), range(4))) == {
            pid,
            os.getpid(),
        }
        shared, alone = (agents.match(["random"] * 2, games=80, workers=w) for w in (two, 0))
        assert (shared.scores == alone.scores).all()
        with pytest.raises(si.InvalidInput, match="my own fault"):
            two.each(Counter.fail)
    assert not psutil.pid_exists(pid)


def test_a_connection_without_a_members_token_is_turned_away():
    token = bytes(range(32))
    with socket.create_server(("127.0.0.1", 0)) as server:
        stranger, member = (socket.create_connection(server.getsockname()) for _ in range(2))
        stranger.sendall(bytes(32))
        member.sendall(token)
        (link,) = team._accept(server, {token: Call(Future(), lambda: None)})
    with stranger, member:
        link.send("hello")
        assert (stranger.recv(1), team.Link(member).receive()) == (b"", "hello")
    link.close()


@pytest.mark.slow
def test_a_killed_script_leaves_no_worker_and_its_run_goes_on_exactly(monkeypatch):
    changes = {
        "steps": 10**6,
        "games": 4,
        "segment": 8,
        "workers": 2,
        "evaluations": 0,
        "final_games": 0,
    }
    changes |= {"checkpoint_seconds": 0, "opponents": ["past"], "snapshot_every": 1}
    Path("no_guard.py").write_text(SCRIPT.format(changes=changes))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "no_guard.py"], **pipes) as process:
        assert process.stdout.readline()
        children = psutil.Process(process.pid).children()
        process.kill()
        process.stdout.read()  # its workers hold this pipe too
    time.sleep(0.05)
    assert all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children)

    from small_islands_agents.network import Network

    mine = type("Mine", (Network,), {"__module__": "__main__"})
    monkeypatch.setattr(sys.modules["__main__"], "Mine", mine, raising=False)
    options = {"quiet": True, "callback": lambda figures: figures["iteration"] == 3}
    train("quick", "killed", {"network": mine}, resume=True, **options)
    train("quick", "alone", changes | {"network": mine}, **options)
    assert same_weights("killed", "alone")
