"""`make test-integrations` runs every library's example; these are the rest."""

import re
import runpy
import sys

import pytest
import torch

from support import ROOT


@pytest.mark.slow
def test_sb3_trains_without_masks_and_ends_in_the_arena(monkeypatch, capsys):
    monkeypatch.setattr(
        sys, "argv", ["train_sb3.py", "--minutes", "0.005", "--games", "2", "--no-masks"]
    )
    monkeypatch.setattr(torch, "set_num_threads", lambda _: None)
    runpy.run_path(str(ROOT / "examples" / "train_sb3.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(r"Trained for [1-9][\d,]+ steps\nWins [\d.]+% .* of 2 games\n", printed)


@pytest.mark.slow
def test_the_short_example_runs_at_a_small_size(capsys):
    page = (ROOT / "README.md").read_text(encoding="utf-8")
    code = page.split("<!-- not run -->\n```python\n")[1].split("```")[0]
    for full, small in (("(512,", "(64,"), ("1_000_000", "1_024"), ("games=200", "games=2")):
        assert full in code
        code = code.replace(full, small)
    exec(code, {})
    assert "2 games" in capsys.readouterr().out
