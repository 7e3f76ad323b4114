"""`small-islands arena`, and above all how it stops."""

import json
import os
import signal
import subprocess
import sys

import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from arena_support import BOT, SMALL_SET, figures
from small_islands_app.cli import main

pytestmark = pytest.mark.usefixtures("here")
AFTER_THE_FIRST_BATCH = "400"  # positions


def run(line):
    return main([*line.split(), f"--components={SMALL_SET}"])


def read(path):
    return figures(json.loads(path.read_text()))


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {"__pycache__", "bot.py"}


@pytest.fixture
def stop_by(monkeypatch):
    def arrange(cause):
        monkeypatch.setenv("STOP_AFTER", AFTER_THE_FIRST_BATCH if cause else str(10**9))
        monkeypatch.setenv("STOP_BY", cause or "")
        if "bot" in sys.modules:
            sys.modules["bot"].Bot.positions = 0

    return arrange


def test_a_tournament_writes_all_its_files_and_leaves_no_other(here, capsys):
    files = "--json out/r.json --csv r.csv --heatmap r.png --records games"
    assert (
        run(f"arena random random,name=[[red]:fire:] greedy --games 8 {files} --no-house-spots")
        == 0
    )
    content = read(here / "out/r.json")
    assert (content["games"], content["rules"]["house_spots"]) == (12, False)
    assert len((here / "r.csv").read_text().splitlines()) == 4
    assert Image.open(here / "r.png").width > 500
    assert (len(names_in(here / "games")), names_in(here)) == (
        12,
        {"out", "r.csv", "r.png", "games"},
    )
    table = capsys.readouterr().out
    assert all(text in table for text in ("[red]:fire: (random)", "scores more than", "rating"))


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_saves_the_results_and_names_the_agent_at_work(name, here, stop_by, capsys):
    number = getattr(signal, name)
    before = signal.signal(number, signal.default_int_handler if number == 2 else signal.SIG_DFL)
    stop_by(name)
    line = "arena bot:Bot,name=hangs random --games 1000000 --json r.json"
    try:
        assert run(f"{line} --decisions d.parquet --checkpoint saved") == 128 + number
    finally:
        signal.signal(number, before)
    assert names_in(here) == {"r.json", "d.parquet", "saved"}
    found = read(here / "r.json")
    assert (found["status"], found["games"]) == ("interrupted", 64)
    assert len(agents.load_decisions("d.parquet").table["game"].unique()) == 64
    out, err = capsys.readouterr()
    assert "64 games" in out
    assert "interrupted; agent 'hangs' had been at work for" in err
    assert "--resume goes on from saved" in err


@pytest.mark.slow
def test_a_killed_match_resumes_to_the_same_files(here, positions):
    line = "arena bot:Bot random --games 100 --json {0}.json --decisions {0}.parquet --records {0}"
    words = [*line.format("a").split(), f"--components={SMALL_SET}"]
    code = f"from small_islands_app.cli import main; main({words})"
    stop = {"STOP_AFTER": AFTER_THE_FIRST_BATCH, "STOP_BY": "SIGKILL"}
    killed = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | stop, capture_output=True
    )
    assert killed.returncode == -signal.SIGKILL
    assert main([*words, "--resume"]) == 0
    resumed = positions()
    assert run(line.format("b")) == 0
    assert resumed < positions() / 2
    assert names_in(here) == {name + end for name in "ab" for end in ("", ".json", ".parquet")}
    assert read(here / "a.json") == read(here / "b.json")
    assert agents.load_decisions("a.parquet").table == agents.load_decisions("b.parquet").table
    records = [[path.read_text() for path in sorted((here / n).iterdir())] for n in "ab"]
    assert records[0] == records[1]


def test_a_shorter_run_leaves_the_games_of_a_longer_one(here, stop_by, positions, capsys):
    stop_by("SIGINT")
    assert run("arena bot:Bot random --games 1000000") == 130
    stop_by(None)
    assert run("arena bot:Bot random --games 2 --resume") == 0
    assert "has other games too, and is kept" in capsys.readouterr().err
    assert run("arena bot:Bot random --games 64 --resume") == 0
    assert (positions(), names_in(here)) == (0, set())


def test_a_failing_agent_leaves_its_record_and_the_results(here, stop_by, capsys):
    (here / "failed-game.json").write_text("an earlier one")
    stop_by("error")
    assert run("arena bot:Bot,name=mine random --json -") == 2
    out, err = capsys.readouterr()
    assert (json.loads(out)["status"], json.loads(out)["games"]) == ("failed", 64)
    last = err.splitlines()[-1]
    assert all(text in last for text in ("'mine'", "RuntimeError: two lines", "failed-game-2.json"))
    assert not si.Game.load(here / "failed-game-2.json").done
    assert (here / "failed-game.json").read_text() == "an earlier one"


@pytest.mark.parametrize(("cause", "status"), [("error", "failed"), ("SIGINT", "interrupted")])
def test_unfinished_results_replace_no_file(cause, status, here, stop_by, capsys):
    line = "arena bot:Bot random --games 200 --json r.json --csv r.csv --heatmap r.svg"
    assert run(line := f"{line} --decisions r.parquet") == 0
    before = {file: file.read_bytes() for file in here.glob("r.*")}
    stop_by(cause)
    assert run(line) != 0
    assert len(before) == 4
    assert all(file.read_bytes() == was for file, was in before.items())
    assert all(status.encode() in f.with_stem("r.partial").read_bytes() for f in before)
    assert "r.csv is kept, and the results so far are in r.partial.csv" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bot:Bot random --json bot.py", "is read by this command"),
        ("bot.py:Bot,name=a random --csv ./bot.py", "is read by this command"),
        ("random,houses=[random,cards=run] random --json run/agent.safetensors", "is read by"),
        ("search,beliefs=run/agent.safetensors random --csv run/agent.safetensors", "is read by"),
        ("random --ladder run --json run/ladder.json", "is named twice"),
        ("random --ladder bot.py", "is not a folder"),
        ("random --ladder run --records games", "--ladder takes no --records"),
        ("random --ladder run --benchmark", "--benchmark takes no --ladder"),
        ("random --transfer --benchmark-version 2", "--transfer takes no --benchmark-version"),
        ("random --ladder=", "'' is not the path of a folder"),
        ("random random --checkpoint=", "'' is not the path of a folder"),
        ("random random --records bot.py", "is not a folder"),
        ("random random --checkpoint bot.py/saved", "is not a folder"),
    ],
)
def test_bad_input_is_one_line_and_changes_nothing(line, message, here, capsys):
    (here / "run").mkdir()
    (here / "run" / "agent.safetensors").write_text("weights")
    assert run(f"arena {line}") == 2
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    files = {file.name: file.read_text() for file in here.rglob("*") if file.is_file()}
    assert files == {"agent.safetensors": "weights", "bot.py": BOT}


def test_few_deals_get_no_interval_that_rests_on_their_spread(capsys, here):
    assert run("arena random random random --games 4 --json r.json") == 0
    shown, first = capsys.readouterr().out, read(here / "r.json")["agents"][0]
    assert not any(text in shown for text in ("±", "inf", " to +", " to -"))
    assert [first[key] for key in ("score_low", "lead_high", "rating_low")] == [None] * 3
    assert first["win_share_low"] < first["win_share_high"]
