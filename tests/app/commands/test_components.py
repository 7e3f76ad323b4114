from pathlib import Path

import pytest
from PIL import Image

from small_islands_app.cli import main
from support import DATA

SAMPLE = DATA / "formats" / "components-1.toml"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_it_says_which_games_a_set_allows_and_draws_it(capsys):
    assert main(["components", str(SAMPLE), "--out", "sheets/sample.PNG"]) == 0
    said = capsys.readouterr().out
    assert "Sample is valid" in said
    assert (
        "tiles: 4 + 17, with 6 flowers, 6 fruit, 6 leaves, 5 temples, 4 ports and 30 spots" in said
    )
    assert "normal mode: players 1\n" in said
    assert Image.open("sheets/sample.PNG").width == 1280


def test_a_copy_of_the_built_in_set_is_a_start_and_is_never_overwritten(capsys):
    assert main(["components", "--out", "mine.toml"]) == 0
    mine = Path("mine.toml")
    mine.write_text(mine.read_text().replace('"temple", "port"', '"tempel", "port"', 1))
    assert main(["components", "--out", "mine.toml"]) == 2
    capsys.readouterr()
    assert main(["components", "mine.toml", "--out", "sheet.svg"]) == 2
    assert capsys.readouterr().err.startswith(
        "small-islands: error: mine.toml: tiles.t25, region a, symbols: 'tempel' is unknown; "
        "did you mean 'temple'?"
    )
    assert not Path("sheet.svg").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["standard1"], "did you mean 'standard-1'?"),
        (["."], "is not a file"),
        (["--out", "sheet.jpg"], "cannot tell the format of 'sheet.jpg'"),
        (["bare.toml"], "bare.toml: components: objectives: has 0 cards"),
    ],
)
def test_bad_input_gets_one_line(words, cause, capsys):
    Path("bare.toml").write_text(SAMPLE.read_text().partition("[objectives]")[0])
    assert main(["components", *words]) == 2
    assert cause in capsys.readouterr().err
