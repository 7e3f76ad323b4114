import subprocess
import sys

import pytest

from small_islands_app import cli


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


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


def test_a_plain_match_imports_nothing_heavy():
    code = (
        "import sys; from small_islands_app.cli import main; main([]);"
        "assert 'numpy' not in sys.modules;"
        "assert main('arena random random --games 2'.split()) == 0;"
        "assert 'numba' not in sys.modules;"  # greedy uses it if it is there
        "assert main('arena greedy random --games 2'.split()) == 0;"
        "assert not {'torch', 'ray'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
