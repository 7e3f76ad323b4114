"""A file is replaced whole or not at all, and a hopeless place is refused before the work."""

import errno
import os

import pytest

import small_islands_env as si
from small_islands_env._plumbing import files


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


def is_untouched(old):
    return old.read_text() == "old" and list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("step", ["fsync", "chmod", "replace"])
@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failure_at_any_step_leaves_the_old_file_and_nothing_else(step, error, old, monkeypatch):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(os, step, fail)
    with pytest.raises((si.InvalidInput, KeyboardInterrupt)):
        files.write_whole(old, "new")
    assert is_untouched(old)


def test_text_that_cannot_be_encoded_is_refused(old):
    with pytest.raises(si.InvalidInput, match="is not valid Unicode"):
        files.write_whole(old, "name = \ud800")
    assert is_untouched(old)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        (".", "it is not a plain file"),
        ("results/", "it names a folder"),
        ("old/inner", "old is not a folder"),
        ("n" * 300, "File name too long"),
        ("new/" + "n" * 300, "File name too long"),
        ("a\0b", "is not a path"),
    ],
    ids=range(6),
)
def test_a_place_that_cannot_be_written_is_refused_beforehand(name, cause, old):
    with pytest.raises(si.InvalidInput, match=cause):
        files.check_writable(f"{old.parent}/{name}")
    assert is_untouched(old)


def test_a_read_only_file_is_not_replaced(old, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, _: path != old)  # root may write anything
    with pytest.raises(si.InvalidInput, match="it is read-only"):
        files.write_whole(old, "new")
    assert is_untouched(old)


def test_writing_through_a_link_keeps_the_link_and_the_mode(old, tmp_path):
    old.chmod(0o600)
    (tmp_path / "link").symlink_to("old")
    files.write_whole(tmp_path / "link", "new")
    assert old.read_text() == "new"
    assert old.stat().st_mode & 0o777 == 0o600
