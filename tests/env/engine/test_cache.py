"""Compiled code is kept on disk, and nothing that happens to it there stops a program."""

import errno
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

SOURCE = """
from small_islands_env._plumbing.jit import kernel

@kernel
def twice(number):
    return 2 * number
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Calls the kernel as a new process would. Returns whether it had to be compiled."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "tiny.py").write_text(SOURCE)

    def run():
        spec = importlib.util.spec_from_file_location("tiny", tmp_path / "tiny.py")
        monkeypatch.setitem(sys.modules, "tiny", module := importlib.util.module_from_spec(spec))
        spec.loader.exec_module(module)
        assert module.twice(21) == 42
        return bool(module.twice.stats.cache_misses)

    return run


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-99], lambda data: data[:-99] + bytes(99)]
)
def test_a_damaged_file_is_compiled_again_and_mended(compiles, tmp_path, damage):
    assert (compiles(), compiles()) == (True, False)
    (file,) = tmp_path.rglob("*.nbc")
    file.write_bytes(damage(file.read_bytes()))
    assert (compiles(), compiles()) == (True, False)


def test_a_full_disk_only_means_compiling_again(compiles, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as disk:
        disk.setattr(Path, "write_bytes", full)
        disk.setattr("filelock.FileLock.acquire", full)
        assert (compiles(), compiles()) == (True, True)
    assert not [file for file in (tmp_path / "cache").rglob("*") if file.is_file()]
    assert (compiles(), compiles()) == (True, False)


@pytest.mark.slow
def test_of_processes_that_start_together_one_compiles_and_says_so(tmp_path):
    (tmp_path / "tiny.py").write_text(SOURCE)
    paths = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    settings = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "PYTHONPATH": paths}
    command = [sys.executable, "-c", "import tiny; print(flush=True); input(); tiny.twice(1)"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    both = [subprocess.Popen(command, env=settings, bufsize=0, **pipes) for _ in range(2)]
    for process in both:
        process.stdout.readline()
    for process in both:
        process.stdin.write(b"\n")
    said = b"".join(process.communicate()[1] for process in both)
    assert [process.returncode for process in both] == [0, 0]
    assert said.count(b"compiling") == 1
