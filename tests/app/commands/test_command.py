import json
import subprocess
import sys

import pytest
from PIL import Image

import small_islands_env as si
from small_islands_app import cli

BOT = """
chunks = 0

class Bot:
    def __init__(self, rules, seed, fault):
        global chunks
        chunks += 1  # once to check it, then once for each chunk
        self.fault = chunks > 2 and {"interrupt": KeyboardInterrupt, "error": RuntimeError}[fault]

    def act(self, observations, masks):
        print("thinking")
        if self.fault:
            raise self.fault("two\\nlines")
        return masks.argmax(axis=1)
"""


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("shaky_bot", None)


def run(line):
    try:
        return cli.main(line.split())
    except SystemExit as stop:
        return stop.code


@pytest.mark.parametrize("command", cli.COMMANDS)
def test_every_command_is_listed_and_has_help(command, capsys):
    assert run("") == 0
    assert command in capsys.readouterr().out
    assert run(f"{command} --help") == 0
    assert f"usage: small-islands {command}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("arenna", "did you mean 'arena'"),
        ("--nonsense", "unrecognized"),
        ("arena", "required: AGENT"),
        ("arena random", "at least two"),
        ("arena random gredy", "did you mean 'greedy'"),
        ("arena random random --players 5", "players: must be from 1 to 4"),
        ("arena random random --games many", "invalid int value"),
        ("arena random random --games 0", "games: must be from 1"),
        ("arena random random --seed -1", "seed: must be from 0"),
        ("arena random random --mode expert", "invalid choice"),
        ("arena random random --components none.toml", "none.toml"),
        ("arena random random --json .", "cannot be written"),
        ("arena random random --json a --csv ./a", "a file of their own"),
        ("arena random random --components mine.toml --json mine.toml", "is read by this command"),
        ("arena random random --heatmap map.pdf", ".svg or .png"),
        ("arena random random --benchmark", "one agent"),
        ("arena random --benchmark --seed 0", "takes no --seed"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(line, message, capsys, tmp_path):
    assert run(line) == 2
    out, err = capsys.readouterr()
    assert message in err
    assert (out, err.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])


def test_a_tournament_writes_all_its_files(tmp_path, capsys):
    files = "--json out/r.json --csv r.csv --heatmap r.png --records games"
    line = f"arena random --mode Advanced random,name=[[red]:fire:] greedy --games 8 {files}"
    assert run(f"{line} --no-house-spots") == 0
    content = json.loads((tmp_path / "out/r.json").read_text())
    assert (content["games"], content["rules"]["house_spots"]) == (12, False)
    assert len((tmp_path / "r.csv").read_text().splitlines()) == 4
    assert Image.open(tmp_path / "r.png").width > 500
    assert len(list((tmp_path / "games").iterdir())) == 12
    table = capsys.readouterr().out
    assert all(text in table for text in ("[red]:fire:", "1 greedy", "rating", "advanced mode"))


def test_a_failing_agent_leaves_its_record_and_the_results(tmp_path, capsys):
    (tmp_path / "shaky_bot.py").write_text(BOT)
    (tmp_path / "failed-game.json").write_text("an earlier one")
    assert run("arena shaky_bot:Bot,fault=error,name=mine random --json -") == 2
    out, err = capsys.readouterr()
    assert (json.loads(out)["status"], json.loads(out)["games"]) == ("failed", 64)
    last = err.splitlines()[-1]
    assert all(text in last for text in ("'mine'", "RuntimeError: two lines", "failed-game-2.json"))
    assert si.Game.load(tmp_path / "failed-game-2.json").phase == "setup"
    assert (tmp_path / "failed-game.json").read_text() == "an earlier one"


def test_ctrl_c_keeps_the_results(tmp_path, capsys):
    (tmp_path / "shaky_bot.py").write_text(BOT)
    assert run("arena shaky_bot:Bot,fault=interrupt random --json r.json") == 130
    assert json.loads((tmp_path / "r.json").read_text())["status"] == "interrupted"
    assert "64 games" in capsys.readouterr().out


def test_a_plain_match_imports_nothing_heavy():
    code = (
        "import sys; from small_islands_app.cli import main; main([]);"
        "assert 'numpy' not in sys.modules;"
        "assert main('arena greedy random --games 2'.split()) == 0;"
        "assert not {'torch', 'numba', 'ray'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
