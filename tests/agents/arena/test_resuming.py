"""No stop loses many games, and a resumed match gives what an unbroken one would."""

import json
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena import benchmark as ladder
from small_islands_agents.arena import checkpoints, schedule
from small_islands_app.cli import main
from support import DATA, ROOT

STANDARD = ROOT / "small_islands_env" / "components" / "standard-1.toml"
BOT = """
import os, signal, time
import small_islands_env as si
import numpy as np

class Bot:
    calls = 0

    def reseed(self, seed):
        self.rng = np.random.default_rng(seed)

    def act(self, observations, masks):
        Bot.calls += 1
        if Bot.calls == int(os.environ.get("STOP_AT", 0)):
            os.kill(os.getpid(), getattr(signal, os.environ["STOP_BY"]))
            time.sleep(60)
        return si.random_actions(masks, self.rng)
"""
CALLS = 110  # more than the first chunk has, and fewer than the first two


@pytest.fixture(autouse=True)
def small_and_eager(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(checkpoints, "FIRST_SAVE", 0)
    monkeypatch.setattr(schedule, "FIRST_CHUNK_GAMES", 8)
    (tmp_path / "stopping_bot.py").write_text(BOT)
    yield
    sys.modules.pop("stopping_bot", None)


def figures(path):
    content = json.loads(path.read_text())
    return {key: value for key, value in content.items() if key != "seconds_per_move"}


def names_in(folder):
    return {path.name for path in folder.iterdir()} - {"__pycache__", "stopping_bot.py"}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGHUP"])
def test_a_signal_saves_the_results_and_names_the_agent_at_work(
    name, tmp_path, monkeypatch, capsys
):
    number = getattr(signal, name)
    before = signal.signal(number, signal.default_int_handler if number == 2 else signal.SIG_DFL)
    monkeypatch.setenv("STOP_AT", str(CALLS))
    monkeypatch.setenv("STOP_BY", name)
    line = "arena stopping_bot:Bot,name=hangs random --games 1000000 --json r.json"
    try:
        assert main(f"{line} --decisions d.parquet --checkpoint saved".split()) == 128 + number
    finally:
        signal.signal(number, before)
    assert names_in(tmp_path) == {"r.json", "d.parquet", "saved"}
    found = figures(tmp_path / "r.json")
    assert (found["status"], found["games"]) == ("interrupted", 8)
    assert len(agents.load_decisions("d.parquet").table["game"].unique()) == 8
    assert "interrupted; agent 'hangs' had been at work for" in (said := capsys.readouterr().err)
    assert "--resume goes on from saved" in said


@pytest.mark.slow
def test_a_killed_tournament_resumes_to_the_same_files(tmp_path):
    line = "arena stopping_bot:Bot random --games 24 --json {0}.json --decisions {0}.parquet"
    line += " --records {0}"
    code = (
        "from small_islands_agents.arena import checkpoints, schedule;"
        "from small_islands_app.cli import main;"
        "checkpoints.FIRST_SAVE, schedule.FIRST_CHUNK_GAMES = 0, 8;"
        f"main({line.format('a').split()})"
    )
    stop = {"STOP_AT": str(CALLS), "STOP_BY": "SIGKILL"}
    killed = subprocess.run([sys.executable, "-c", code], env=os.environ | stop)
    assert killed.returncode == -signal.SIGKILL
    assert main([*line.format("a").split(), "--resume"]) == 0
    resumed = sys.modules["stopping_bot"].Bot.calls
    assert main(line.format("b").split()) == 0
    assert resumed < sys.modules["stopping_bot"].Bot.calls - resumed - 30
    assert names_in(tmp_path) == {name + end for name in "ab" for end in ("", ".json", ".parquet")}
    assert figures(tmp_path / "a.json") == figures(tmp_path / "b.json")
    assert agents.load_decisions("a.parquet").table == agents.load_decisions("b.parquet").table
    records = [[path.read_text() for path in sorted((tmp_path / n).iterdir())] for n in "ab"]
    assert records[0] == records[1]


@pytest.mark.slow
def test_a_slow_batch_is_saved_move_by_move_and_no_reply_is_paid_for_twice(monkeypatch):
    monkeypatch.setattr(checkpoints, "SLOW_BATCH", 0)
    monkeypatch.setattr(checkpoints, "BETWEEN_SAVES", 0)
    monkeypatch.setattr(agents.Turn, "text", lambda turn, **_: "\n".join(turn.legal_moves))
    asked, limit = [], 30

    def paid(prompt):
        if len(asked) == limit:
            raise ConnectionError("no credit")
        asked.append(prompt)
        return "?" if prompt.startswith("choose") else prompt.splitlines()[0]

    def play(**options):
        return agents.match([agents.from_text(paid, retries=0)], si.Rules(1), games=1, **options)

    with pytest.raises(agents.AgentFailed, match="no credit"):
        play(checkpoint="saved")
    limit = None
    resumed = play(checkpoint="saved", resume=True)
    assert len(set(asked[:30]) & set(asked[30:])) <= 1
    assert resumed.standings[0].replaced_moves == sum(p.startswith("choose") for p in asked) >= 3


class First:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


class Unasked:
    name = "First"

    def act(self, observations, masks):
        pytest.fail("it was asked")


def test_the_stored_format_still_resumes(tmp_path):
    shutil.copytree(DATA / "formats" / "arena-checkpoint-1", "saved")
    resumed = agents.match({"a": First(), "b": First()}, games=10)
    stored = agents.match([Unasked(), Unasked()], games=10, checkpoint="saved", resume=True)
    assert np.array_equal(stored.scores, resumed.scores)


def test_a_checkpoint_serves_only_its_own_match_and_is_never_overwritten(tmp_path):
    def play(entrants=("random", "random"), **options):
        return agents.match(entrants, **{"games": 2, "checkpoint": "saved", **options})

    play()
    for change, cause in [
        ({"seed": 1}, "its games have seed 0, not 1"),
        ({"entrants": ["random", "random,noise=0.1"]}, "its games have agents"),
        ({"rules": si.Rules(3)}, "its games have rules"),
        ({"records": "games"}, "records or decisions"),
        ({"checkpoint": "."}, "is no checkpoint"),
        ({"checkpoint": None}, "needs the `checkpoint`"),
    ]:
        with pytest.raises(si.InvalidInput, match=cause):
            play(resume=True, **change)
    with pytest.raises(si.InvalidInput, match="already holds games"):
        play()


def test_each_run_has_its_own_checkpoint_and_removes_only_its_own_files(tmp_path):
    place, stem = checkpoints.Checkpoint.place, tmp_path / "arena"
    long, short = (place(stem, "the same", resume=False) for _ in range(2))
    for folder, games in ((long, 10), (short, 2)):
        agents.match([First(), First()], games=games, checkpoint=folder)
    with pytest.warns(match=f"--resume would go on from .*{long.name}"):
        assert place(stem, "the same", resume=False) not in (long, short)
    assert place(stem, "the same", resume=True) == long
    assert not place(stem, "another", resume=True).exists()
    (long / "notes.json").write_text("mine")
    for folder in (long, short):
        checkpoints.Checkpoint.remove(folder)
    assert (names_in(tmp_path), names_in(long)) == ({long.name}, {"notes.json"})


@pytest.mark.parametrize(
    "content",
    ["", "[]", '{"scores": [1]}', '{"answers": [[0, 0, 0]]}', '{"answers": [[0, 0, "a"]]}'],
)
def test_a_damaged_tape_is_refused_by_name(content, tmp_path):
    agents.match([First(), First()], games=2, checkpoint="saved")
    (tmp_path / "saved" / "deals-0-1.json").write_text(content)
    with pytest.raises(si.InvalidInput, match=r"deals-0-1\.json"):
        agents.match([First(), First()], games=2, checkpoint="saved", resume=True)


def test_a_changed_agent_file_is_pointed_out(tmp_path):
    agents.match(["stopping_bot:Bot", "random"], games=2, checkpoint="saved")
    (tmp_path / "stopping_bot.py").write_text(BOT + "# mended\n")
    with pytest.warns(match="stopping_bot.py has changed"):
        agents.match(["stopping_bot:Bot", "random"], games=2, checkpoint="saved", resume=True)


@pytest.mark.slow
def test_the_benchmark_resumes(monkeypatch):
    monkeypatch.setattr(ladder, "DEALS", 2)
    whole = agents.benchmark(First(), si.Rules(1), checkpoint="saved")
    again = agents.benchmark(Unasked(), si.Rules(1), checkpoint="saved", resume=True)
    assert again.mean_win_share == whole.mean_win_share


@pytest.mark.parametrize("error", [RuntimeError("worn out"), SystemExit(1)])
def test_a_failing_reseed_is_named_and_keeps_the_finished_games(error):
    class Tires(First):
        calls = 0

        def reseed(self, seed):
            self.calls += 1
            if self.calls == 3:
                raise error

    cause = rf"'Tires' failed: before deal 12, it raised {type(error).__name__}.*test_resuming.py"
    with pytest.raises(agents.AgentFailed, match=cause) as caught:
        agents.match([Tires(), "random"], games=100)
    assert caught.value.result.games == 24


@pytest.mark.parametrize(
    "line",
    [
        "arena stopping_bot:Bot random --json stopping_bot.py",
        "arena stopping_bot.py:Bot,name=a random --csv ./stopping_bot.py",
        "arena random,houses=[random,cards=run] random --json run/agent.safetensors",
        "arena search,beliefs=run/agent.safetensors random --csv run/agent.safetensors",
        "beliefs run --out run/agent.safetensors",
        "beliefs run/agent.safetensors,noise=0.1 --out run/agent.safetensors",
        "study leakage random --components leakage.json --out .",
    ],
)
def test_no_command_writes_over_its_own_input(line, tmp_path, capsys):
    (tmp_path / "run").mkdir()
    (tmp_path / "run" / "agent.safetensors").write_text("weights")
    (tmp_path / "leakage.json").write_bytes(STANDARD.read_bytes())
    assert main(line.split()) == 2
    assert "is read by this command" in capsys.readouterr().err
    assert (tmp_path / "run" / "agent.safetensors").read_text() == "weights"
    assert (tmp_path / "stopping_bot.py").read_text() == BOT


def test_few_deals_get_no_interval_that_rests_on_their_spread(capsys, tmp_path):
    assert main(["arena", "random", "random", "random", "--games", "4", "--json", "r.json"]) == 0
    shown, first = capsys.readouterr().out, figures(tmp_path / "r.json")["agents"][0]
    assert not any(text in shown for text in ("±", "inf", " to +", " to -"))
    assert [first[key] for key in ("score_low", "margin_high", "rating_low")] == [None] * 3
    assert first["win_share_low"] < first["win_share_high"]
