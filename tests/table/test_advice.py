"""Advice and reviews, and the commands `advise` and `replay`."""

import json
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from small_islands_app import advice
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from small_islands_app.review import review
from small_islands_env import render
from support import DATA, play_randomly


class Counter:
    """Prefers high action numbers, and values a position by the observer's lead in points."""

    def __init__(self, rules):
        self.rules = rules

    def act(self, observations, masks):
        return self.evaluate(observations, masks)[0].argmax(axis=1)

    def evaluate(self, observations, masks):
        weights = masks * masks.cumsum(axis=1) + 1e-30
        scores = si.Observation(self.rules, observations).score
        lead = scores[:, 0] - scores[:, 1:].max(axis=1)
        return np.log(weights / weights.sum(axis=1, keepdims=True)), np.tanh(lead / 10)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_agent_with_evaluate_is_ranked_by_its_probabilities():
    game = play_randomly(si.Game(), 5)  # three tiles to take
    choices = advice.ranked(Counter(game.rules), game, 5)
    assert [c.move for c in choices] == [game.move(a) for a in np.flatnonzero(game.mask())[::-1]]
    assert [c.probability for c in choices] == pytest.approx([3 / 6, 2 / 6, 1 / 6])


def test_an_agent_without_evaluate_is_asked_again_and_again():
    class Lowest:
        def act(self, observations, masks):
            return masks.argmax(axis=1)

    game = si.Game()
    expected = [advice.Choice(game.move(a), None) for a in np.flatnonzero(game.mask())[:4]]
    assert advice.ranked(Lowest(), game, 4) == expected


def test_a_broken_evaluate_is_named():
    agent = Counter(si.Rules())
    agent.evaluate = lambda observations, masks: (masks * 0.0, np.array([np.nan]))
    with pytest.raises(si.InvalidInput, match="finite values"):
        advice.ranked(agent, si.Game(), 1)


@pytest.mark.parametrize(("players", "even"), [(2, 1 / 2), (4, 1 / 4)])
def test_a_value_of_zero_is_an_even_chance(players, even):
    game = play_randomly(si.Game(si.Rules(players)), 3)
    chances = advice.win_chances(Counter(game.rules), [game], [game.legal_moves()], 3, 0)
    assert chances.shape == (1, 6, 3)
    assert (chances == even).all()


def test_the_last_move_has_a_certain_outcome():
    story = Chronicle.of(play_randomly(si.Game(seed=1)))
    game, final = story.positions[-2], story.game
    agent = agents.load("random", game.rules)
    chances = advice.win_chances(agent, [game], [story.moves[-1:]], 4, 0)
    assert (chances == (final.rewards[game.seat] + 1) / 2).all()


def test_a_review_finds_the_house_that_was_not_built():
    story = Chronicle.of(play_randomly(si.Game(seed=1)))
    at = next(n for n, game in enumerate(story.positions) if game.phase == "house")
    story = story.until(at)
    story.play("pass")
    agent = Counter(story.game.rules)
    counting = agent.evaluate
    agent.evaluate = lambda seen, masks: counting(seen, masks & (masks.cumsum(axis=1) == 1))
    worst = review(story, agent, "counter", worlds=4, seed=0).mistakes[0]
    assert (worst.number, worst.better.split()[0]) == (at, "house")
    assert worst.cost > worst.margin


def test_advice_does_not_depend_on_secrets(capsys):
    record = play_randomly(si.Game(seed=2), 6).record()
    Path("one.json").write_text(json.dumps(record))
    record["deal"]["tiles"][7:] = record["deal"]["tiles"][:6:-1]
    record["deal"]["objectives"][1].reverse()
    Path("two.json").write_text(json.dumps(record))
    said = []
    for name in ("one", "two"):
        flags = ["--agent=greedy", "--top=2", "--worlds=8", f"--json={name}-advice.json"]
        assert main(["advise", f"{name}.json", *flags]) == 0
        said.append(capsys.readouterr().out)
    assert said[0] == said[1]
    best, _ = json.loads(Path("one-advice.json").read_text())["moves"]
    assert best["move"] in said[0]
    assert best["move"] in si.Game.from_record(record).legal_moves()


def test_torch_alone_does_not_make_the_champion_the_default():
    code = (
        "import sys; sys.modules['numba'] = None;"
        "from small_islands_app import advice; print(advice.DEFAULT_AGENT)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "greedy\n"


def test_advice_as_json_has_standard_output_to_itself(capsys):
    si.Game().save("game.json")
    assert main(["advise", "game.json", "--agent=random", "--top=1", "--worlds=2", "--json=-"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["moves"][0]["move"] in err
    assert not Path("-").exists()


def test_advice_has_the_keys_of_its_stored_sample():
    si.Game().save("game.json")
    assert main(["advise", "game.json", "--agent=random", "--top=2", "--worlds=2", "--json=a"]) == 0
    now, stored = (json.loads(f.read_text()) for f in (Path("a"), DATA / "formats/advice-1.json"))
    assert now["format"] == stored["format"]
    assert now.keys() >= stored.keys()
    assert now["moves"][0].keys() >= stored["moves"][0].keys()


def test_replay_writes_text_stills_and_films(capsys):
    play_randomly(si.Game(seed=1), 5).save("game.json")
    for flags in (["--out=a.svg"], ["--out=a.png", "--move=0"], ["--out=a.gif", "--move=2"], []):
        assert main(["replay", "game.json", *flags]) == 0
    assert "As Red sees it" in capsys.readouterr().out
    assert "Move 5, White: choose ? ?" in "".join(ElementTree.parse("a.svg").getroot().itertext())
    assert main(["replay", "game.json", "--seat=all"]) == 0
    assert capsys.readouterr().out == render.text(si.Game.load("game.json"), "all")
    assert Image.open("a.png").size == (1280, 800)
    assert Image.open("a.gif").n_frames == 3


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("advise game.json", "the game is over"),
        ("advise game.json --top=0", "--top: must be from 1"),
        ("advise game.json --json=./game.json", "is read by this command"),
        ("advise game.json --json=.", "cannot be written"),
        ("replay game.json --out=game.json/a.gif", "game.json is not a folder"),
        ("advise missing.json", "missing.json: No such file"),
        ("replay game.json --out=a.htm", "did you mean '.html'?"),
        ("replay game.json --out=a.gif --agent=greedy", "a review needs a page"),
        ("replay game.json --out=a.png --move=999", "--move: must be from 0 to"),
        ("replay game.json --out=a.png --seat=2", "--seat: must be from 0 to 1"),
        ("replay game.json --seat=red", "--seat: must be a seat's number or 'all'"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(words, cause, capsys):
    play_randomly(si.Game()).save("game.json")
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["game.json"]
