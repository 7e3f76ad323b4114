"""A study's result depends neither on stops nor on workers, and never mixes two agents."""

import os
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import small_islands_env as si
from short_games import short
from small_islands_train import Report
from support import DATA

pytestmark = pytest.mark.slow
SHORT = short(rounds=1)
OPTIONS = {"timing": {}, "cards": {}, "bluffing": {"worlds": 1, "games": 14, "beliefs": "champion"}}

BOT = """
import os
import numpy as np

class Bot:
    def act(self, observations, masks):
        calls = int(os.environ["CALLS"]) + 1
        os.environ["CALLS"] = str(calls)
        if calls == int(os.environ["LIMIT"]):
            raise KeyboardInterrupt if os.environ["STOP"] == "interrupted" else OSError("gone")
        likings = np.sin(np.arange(masks.shape[1]) * SALT + observations.sum(axis=1)[:, None])
        return (likings + 3 * masks).argmax(axis=1)

SALT = 1
"""


@pytest.fixture
def bot(run, monkeypatch):
    """Runs a study of a bot in a file. Returns the report, None if stopped, and the bot's calls."""
    Path("studied_bot.py").write_text(BOT)
    monkeypatch.delitem(sys.modules, "studied_bot", raising=False)

    def play(name, limit=0, stop="interrupted", **options):
        for key, value in {"CALLS": 0, "LIMIT": limit, "STOP": stop}.items():
            monkeypatch.setenv(key, str(value))
        options = OPTIONS[name] | options
        if not limit:
            return run(name, "studied_bot.py:Bot", SHORT, **options), int(os.environ["CALLS"])
        with pytest.raises(KeyboardInterrupt if stop == "interrupted" else si.InvalidInput):
            run(name, "studied_bot.py:Bot", SHORT, **options)
        return None, limit

    return play


@pytest.mark.parametrize("name", OPTIONS)
def test_a_stopped_study_says_so_and_resumes_to_the_same_tables(name, bot):
    whole, calls = bot(name)
    bot(name, limit=calls - 1, out="out")
    stopped = Report.load(f"out/{name}.json")
    assert (stopped.status, stopped.identities) == ("interrupted", whole.identities)
    resumed, again = bot(name, out="out", resume=True)
    assert resumed == whole
    assert again < 0.75 * calls
    assert not list(Path("out").glob("*.checkpoint"))


def test_a_resume_takes_no_game_of_an_earlier_agent(bot):
    first, calls = bot("timing")
    bot("timing", limit=calls - 1, out="out")
    Path("studied_bot.py").write_text(BOT.replace("SALT = 1", "SALT = 22"))
    assert bot("timing", out="out", resume=True)[0] == (second := bot("timing")[0])
    assert second.tables != first.tables


def test_a_resume_takes_no_rollout_of_other_beliefs(bot):
    other = bot("bluffing", beliefs="uniform")[0]
    bot("bluffing", limit=bot("bluffing")[1] - 1, out="out")
    assert bot("bluffing", beliefs="uniform", out="out", resume=True)[0] == other


def test_a_failed_rerun_replaces_no_finished_file(bot):
    calls = bot("cards", out="out", moves=True)[1]
    before = {file: file.read_bytes() for file in Path("out").iterdir()}
    bot("cards", limit=calls - 1, stop="failed", out="out")
    assert {file: file.read_bytes() for file in before} == before
    assert Report.load("out/cards.partial.json").status == "failed"


def test_a_shorter_run_deletes_no_game_of_a_longer_one(bot):
    calls = bot("timing", games=40)[1]
    bot("timing", games=40, limit=calls - 1, out="out")
    bot("timing", out="out", resume=True)
    assert bot("timing", games=40, out="out", resume=True)[1] < calls / 4


def test_workers_change_no_result(run):
    alone, shared = (run("timing", "random", SHORT, games=30, workers=n) for n in (0, 2))
    assert alone == shared
    np.testing.assert_equal(alone.moves, shared.moves)


def test_checkpoints_of_format_1_are_played_on(run):
    shutil.copytree(DATA / "formats" / "study-checkpoints-1", "out")
    rounds = run("timing", "random", rival="greedy", out="out", resume=True).tables["rounds"]
    assert [row["chances"] for row in rounds] == [6, 5, 7, 3]
    cards = run("cards", "random", out="out", resume=True).tables
    assert [row["points"].mean for row in cards["seats"]] == [16.125, 13.125]
    assert [row["margin in points"].mean for row in cards["keeping"]] == [1.75, -0.625]
