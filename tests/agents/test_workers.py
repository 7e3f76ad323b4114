"""The pool. Its work on a cluster is tested in tests/train/test_cluster.py."""

import os
import signal
import socket
import subprocess
import sys
import time
import warnings
from pathlib import Path

import psutil
import pytest

import small_islands_env as si
from small_islands_agents import workers
from small_islands_agents.workers import WorkerLost, Workers, usable_workers

NO_GUARD = """
import os, time
from small_islands_agents.workers import Workers

def wait(_):
    print(os.getpid())
    time.sleep(600)

try:
    with Workers(1) as pool:
        list(pool.map(wait, [0]))
except KeyboardInterrupt:
    pass
"""


@pytest.fixture(scope="module")
def pool():
    with Workers(2) as pool:
        yield pool


@pytest.mark.slow
def test_answers_come_in_order_and_a_killed_task_is_run_again(pool, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def dies_once(task, offset):
        with open(f"calls-{task}", "a") as calls:
            calls.write("x")
        if task == 0 and Path("calls-0").read_text() == "x":
            os.kill(os.getpid(), signal.SIGKILL)
        return task + offset, "ray" in sys.modules

    assert list(pool.map(dies_once, range(3), 10)) == [(10, False), (11, False), (12, False)]
    assert [Path(f"calls-{task}").read_text() for task in range(3)] == ["xx", "x", "x"]


@pytest.mark.slow
def test_errors_and_warnings_reach_the_caller(pool, monkeypatch):
    class Unpicklable(Exception):
        def __init__(self, first, second):
            super().__init__(first)

    def misbehave(how):
        if how == "die":
            os._exit(3)
        if how == "odd":
            raise Unpicklable("its words", 2)
        warnings.warn("look out", stacklevel=1)
        return si.Rules(players=9)

    monkeypatch.setattr(workers, "RETRIES", 0)
    results = dict(pool.as_completed(misbehave, ["die", "odd", "wrong"]))
    with pytest.raises(WorkerLost, match="killed or crashed"):
        results[0]()
    with pytest.raises(RuntimeError, match="its words"):
        results[1]()
    with pytest.warns(match="look out"), pytest.raises(si.InvalidInput, match=r"^players: must"):
        results[2]()


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")
@pytest.mark.parametrize("end", ["ctrl-c", "kill"])
def test_a_script_needs_no_guard_and_its_workers_end_with_it(tmp_path, end):
    (script := tmp_path / "no_guard.py").write_text(NO_GUARD)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], process_group=0, **pipes) as process:
        worker = psutil.Process(int(process.stdout.readline()))
        os.killpg(process.pid, signal.SIGINT) if end == "ctrl-c" else process.kill()
        _, said = process.communicate(timeout=60)  # the worker holds these pipes too
    time.sleep(0.05)
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
    assert "Traceback" not in said


@pytest.mark.parametrize(
    ("groups", "file"),
    [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/memory.limit_in_bytes")],
)
def test_auto_respects_the_memory_limit(monkeypatch, groups, file):
    held = {"/proc/self/cgroup": groups, f"/sys/fs/cgroup/{file}": "1400000000\n"}
    monkeypatch.setattr(Path, "read_text", lambda path: held.get(path.as_posix(), "max"))
    monkeypatch.setattr(workers.loky, "cpu_count", lambda: 64)
    assert Workers("auto").count == 3


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs Linux")
def test_auto_respects_affinity():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(cores)])
    try:
        assert usable_workers() == 1
    finally:
        os.sched_setaffinity(0, cores)


def test_only_an_address_needs_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with Workers() as here, Workers(2):
        assert list(here.map(pow, [2, 3], 2)) == [4, 9]
    with pytest.raises(si.InvalidInput, match="the extra 'ray'"):
        Workers(2, "127.0.0.1:1")


def test_an_address_where_nothing_listens_is_refused_at_once():
    pytest.importorskip("ray")
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(si.InvalidInput, match="no cluster answers"), Workers(1, address):
            pass
    with pytest.raises(si.InvalidInput, match="HOST:PORT"), Workers(1, "no port"):
        pass
