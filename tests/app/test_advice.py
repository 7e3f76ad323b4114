"""Advice and reviews, and the commands `advise` and `replay`."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from app.table.games import CASES, careless_game, short_rules
from small_islands_app import advice
from small_islands_app.advice import Adviser
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from small_islands_app.effects import effects
from small_islands_app.review import review
from small_islands_env import render
from support import DATA, play_randomly, reference_games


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
    choices = Adviser(Counter, game.rules).rank(game, 5)
    assert [c.move for c in choices] == [game.move(a) for a in np.flatnonzero(game.mask())[::-1]]
    assert [c.probability for c in choices] == pytest.approx([3 / 6, 2 / 6, 1 / 6])


def test_an_agent_without_evaluate_is_asked_again_and_again():
    class Lowest:
        def act(self, observations, masks):
            return masks.argmax(axis=1)

    game = si.Game()
    lowest = np.flatnonzero(game.mask())[:4]
    played = game.move(np.flatnonzero(game.mask())[7])
    choices = Adviser(Lowest(), game.rules).rank(game, 4, played)
    assert [choice.move for choice in choices] == [*map(game.move, lowest), played]
    assert [choice.rank for choice in choices] == [1, 2, 3, 4, None]


def test_moves_of_equal_worth_share_a_rank_whatever_was_asked_before():
    game = si.Game()  # before anyone has a card, greedy has nothing to prefer
    greedy = Adviser("greedy", game.rules)
    three, five = greedy.rank(game, 3), greedy.rank(game, 5)
    assert three == five[:3]
    assert [choice.rank for choice in five] == [1] * 5
    scoring = Chronicle.load(CASES / "table-discovery.json").game
    choices = Adviser("greedy", scoring.rules).rank(scoring, 9)
    assert (choices[-1].move, choices[-1].rank) == ("pass", len(choices))


def test_equal_probabilities_share_a_rank():
    game, agent = play_randomly(si.Game(), 5), Counter(si.Rules())
    agent.evaluate = lambda _, masks: (np.log(0.2 + 0.4 * (masks.cumsum(axis=1) > 2)), np.zeros(1))
    assert [choice.rank for choice in Adviser(agent, game.rules).rank(game, 5)] == [1, 2, 2]


def test_a_broken_evaluate_is_named():
    agent = Counter(si.Rules())
    agent.evaluate = lambda observations, masks: (masks * 0.0, np.array([np.nan]))
    with pytest.raises(si.InvalidInput, match="finite values"):
        Adviser(agent, si.Rules()).rank(si.Game(), 1)


@pytest.mark.parametrize(("players", "even"), [(2, 1 / 2), (4, 1 / 4)])
def test_a_value_of_zero_is_an_even_chance(players, even):
    game = play_randomly(si.Game(si.Rules(players)), 3)
    shares = (
        Adviser(Counter, game.rules).roll_out([game], [game.legal_moves()], 3, 0, "turn").win_share
    )
    assert shares.shape == (1, 6, 3)
    assert (shares == even).all()


def test_rivals_are_imagined_with_the_cards_that_their_play_suggests(monkeypatch):
    game, met = play_randomly(si.Game(), 5), set()
    held = si.Observation(game.rules, game.observe()).cards
    card = next(number for number in range(1, 13) if number not in held)
    sure = SimpleNamespace(predict=lambda seen: np.eye(37)[None, [card]])
    monkeypatch.setattr(advice, "shipped_beliefs", lambda rules: sure)

    class Spy(Counter):
        def act(self, observations, masks):
            seen = si.Observation(self.rules, observations)
            met.update(seen.played[seen.observer == 1, 0].tolist())
            return super().act(observations, masks)

    Adviser(Spy, game.rules).roll_out([game], [game.legal_moves()], 8, 0, "turn")
    assert met == {card}


def test_the_last_move_has_a_certain_outcome():
    story = Chronicle.of(play_randomly(si.Game(seed=1)))
    game, final = story.positions[-2], story.game
    (prospect,) = Adviser("random", game.rules).compare(game, story.moves[-1:], 4)
    assert prospect.chance.mean == (final.rewards[game.seat] + 1) / 2
    assert prospect.lead == final.scores[game.seat] - final.scores[1 - game.seat]


def test_in_the_last_round_the_kept_card_makes_no_other_choice():
    story = Chronicle.of(play_randomly(si.Game(seed=1)))
    at = max(n for n, move in enumerate(story.moves) if move.startswith("choose"))
    game, played = story.positions[at], story.moves[at]
    choices = Adviser(Counter, game.rules).rank(game, 9, played)
    assert len(choices) == 3
    assert played in [choice.move for choice in choices]
    assert sum(choice.probability for choice in choices) == pytest.approx(1)
    assert not any("Kept" in choice.effect for choice in choices)


@pytest.mark.slow
def test_what_a_move_is_said_to_change_for_the_card_is_what_it_changes():
    def sites(game, seat):
        islands = render.parts(game, seat)["islands"]
        return {island["name"]: island["pays"] for island in islands if island["offer"]}

    story, heard = careless_game(short_rules(2), seed=1, careless=(0,)), set()
    for game, after, move in zip(story.positions, story.positions[1:], story.moves, strict=False):
        (told,), seat = effects(game, [game.action(move)]), game.seat
        heard.add(told.split()[0])
        if move.startswith("house"):
            assert told.startswith(f"Scores {sites(game, seat)[move.split()[1]]} point")
        elif game.phase in ("place", "bonus") and after.phase not in ("house", "over"):
            old, new = sites(game, seat), sites(after, seat)
            claims = re.search("Makes|Turns|Spoils", told)
            assert bool(claims) == (sorted(old.values()) != sorted(new.values())), (move, told)
            for name, points in re.findall(
                r"island (\S+) (?:ready for a house, for|pay) (\d+)", told
            ):
                assert new[name] == int(points)
    assert heard >= {"Makes", "Takes", "Starts", "Ends", "Scores", "At", "Island"}


@pytest.mark.slow
def test_a_review_finds_the_house_that_would_have_won_though_the_values_deny_it():
    story = careless_game(short_rules(2, tiles=17), seed=2)
    at = max(n for n, move in enumerate(story.moves) if move.startswith("house"))
    assert story.game.rewards[story.positions[at].seat] == 1
    story = story.until(at)
    story.play("pass")
    assert story.game.rewards[story.positions[at].seat] == -1
    agent = Counter(story.game.rules)
    counting = agent.evaluate
    agent.evaluate = lambda seen, masks: (
        counting(seen, masks & (masks.cumsum(axis=1) == 1))[0],
        np.ones(len(masks)),
    )
    verdict = review(story, Adviser(agent, story.game.rules), worlds=32)
    worst = verdict.suspects[0]
    assert (worst.number, worst.better.move.split()[0], worst.played.loss.mean) == (at, "house", 1)
    assert 0.7 < worst.played.loss.low < 1
    assert worst.better.houses_left == worst.played.houses_left - 1
    assert worst.better.lead - worst.played.lead == worst.better.round_points > 0
    assert verdict.chances[at].mean == 0 < verdict.chances[at].high


@pytest.mark.slow
@pytest.mark.parametrize(("move", "least", "most"), [(31, 0.3, 0.7), (36, 0, 0.1)])
def test_a_lost_solo_game_gets_the_chance_that_the_champion_has_there(move, least, most):
    flags = [f"--move={move}", "--agent=champion", "--top=1", "--worlds=40", "--json=a.json"]
    assert main(["advise", str(CASES / "advice-solo.json"), *flags]) == 0
    content = json.loads(Path("a.json").read_text())
    assert content["agent"] == "champion-3"
    best = content["moves"][0]
    assert least <= best["win_chance"] <= most  # its value says 98% and 59%
    assert best["high"] - best["low"] > 0.08


@pytest.mark.slow
def test_advice_on_any_move_lists_the_one_that_was_played(capsys):
    story = careless_game(short_rules(2), seed=1, careless=(0, 1))
    Path("whole.json").write_text(json.dumps(story.record()))
    Path("part.json").write_text(json.dumps(story.until(27).record()))
    flags = ["--agent=greedy", "--top=1", "--worlds=2"]
    assert main(["advise", "part.json", *flags, "--json=part"]) == 0
    assert main(["advise", "whole.json", "--move=28", *flags, "--json=whole"]) == 0
    part, whole = (json.loads(Path(name).read_text()) for name in ("part", "whole"))
    assert (part["move_number"], whole["move_number"], part["played"]) == (28, 28, None)
    assert [row["move"] for row in whole["moves"]] == [part["moves"][0]["move"], story.moves[27]]
    assert f"{story.moves[27]} *" in capsys.readouterr().out


@pytest.mark.slow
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


@pytest.mark.slow
def test_torch_alone_does_not_make_the_champion_the_default():
    code = (
        "import sys; sys.modules['numba'] = None;"
        "from small_islands_app import advice; print(advice.USUAL_ADVISER)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "greedy\n"


def test_an_adviser_that_raises_is_named(capsys):
    Path("broken.py").write_text("class Broken:\n    def act(self, *_):\n        return 1 / 0\n")
    play_randomly(si.Game(si.Rules(1)), 1).save("game.json")
    for command in (["advise"], ["replay", "--out=a.html"]):
        assert main([*command, "game.json", "--agent=broken.py:Broken"]) == 2
        assert "'broken.py:Broken' failed: it raised ZeroDivisionError" in capsys.readouterr().err


def test_advice_as_json_has_standard_output_to_itself(capsys):
    si.Game().save("game.json")
    assert main(["advise", "game.json", "--agent=random", "--top=1", "--worlds=2", "--json=-"]) == 0
    out, err = capsys.readouterr()
    assert json.loads(out)["moves"][0]["move"] in err
    assert not Path("-").exists()


def test_advice_has_the_keys_of_its_stored_sample():
    si.Game().save("game.json")
    assert main(["advise", "game.json", "--agent=random", "--top=2", "--worlds=2", "--json=a"]) == 0
    files = (Path("a"), DATA / "formats/advice-1.json", DATA / "formats/advice-2.json")
    now, first, second = (json.loads(file.read_text()) for file in files)
    assert (now["format"], now.keys()) == (second["format"], second.keys())
    assert now["moves"][0].keys() == second["moves"][0].keys()
    assert first.keys() <= now.keys()
    assert first["moves"][0].keys() - now["moves"][0].keys() == {"margin"}


def test_replays_say_who_played_which_colour(capsys):
    who = {"agents": ["champion", "greedy"], "resolved": ["champion-2", "greedy"]}
    Path("game.json").write_text(json.dumps(si.Game().record() | who))
    for flags in ([], ["--out=a.svg"], ["--out=a.html"]):
        assert main(["replay", "game.json", *flags]) == 0
    for text in (capsys.readouterr().out, Path("a.svg").read_text(), Path("a.html").read_text()):
        assert "champion (champion-2)" in text


@pytest.mark.slow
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
        ("advise game.json --move=0", "--move: must be from 1 to"),
        ("advise game.json --move=999", "--move: must be from 1 to"),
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
    Path("game.json").write_text(
        json.dumps(next(g for g in reference_games() if g["rules"].get("players") == 2))
    )
    assert main(words.split()) == 2
    assert cause in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["game.json"]


@pytest.mark.slow
def test_in_a_solved_game_the_chances_are_those_of_the_solution():
    rules, gaps = si.Rules(components="tiny-1"), []
    adviser, solution = Adviser(None, rules), agents.load("equilibrium", rules)
    for seed in range(6):
        game = si.Game(rules, seed)
        while not game.done:
            seen, mask = game.observe()[None], game.mask()[None]
            if game.phase == "bonus" and game.seat == 1:  # it has seen its rival's whole turn
                (prospect,) = adviser.compare(game, [adviser.rank(game, 1)[0].move], 1000)
                gaps.append(prospect.chance.mean - (solution.evaluate(seen, mask)[1][0] + 1) / 2)
            game.step(solution.act(seen, mask)[0])
    assert len(gaps) == 6
    assert np.abs(gaps).max() < 0.05
