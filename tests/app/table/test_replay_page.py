"""The replay page and its review, in real Chromium."""

import json
import re
from itertools import pairwise
from pathlib import Path

import pytest
from playwright.sync_api import expect

import small_islands_env as si
from app.table.games import careless_game, case, short_rules
from app.table.person import (
    DESKTOP,
    SIDEWAYS,
    UPRIGHT,
    cell_size,
    is_in_view,
    overlaps,
    smallest_text,
)
from small_islands_app.advice import WORLDS, Adviser
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from small_islands_app.review import review
from small_islands_app.table.page import replay_page
from support import play_randomly

pytestmark = pytest.mark.slow

SHORT = {"format": 2, "rules": {"rounds": 1, "navigation": 4}}
LAST_CARDS = """
import numpy as np

class Last:
    def predict(self, observations):
        return np.tile(np.arange(37.0), (len(observations), 1, 1))
"""


@pytest.fixture
def show(page, tmp_path, monkeypatch):
    """Opens a game's page, with an agent's review if one is named, and gives that review."""
    monkeypatch.chdir(tmp_path)

    def show(story, agent=None, worlds=2):
        verdict = agent and review(story, Adviser(agent, story.game.rules), worlds)
        Path("game.html").write_text(replay_page(story, "game", 0, verdict), "utf-8")
        page.goto(Path("game.html").absolute().as_uri())
        return verdict

    return show


def look_as(page, name):
    page.locator("#views").get_by_role("button", name=name).click()


def test_each_view_has_its_own_costly_moves_and_chances_and_no_others(page, show, capsys):
    story = careless_game(short_rules(3, tiles=20), seed=2, careless=(0, 1, 2))
    verdict = show(story, "greedy", worlds=8)
    page.locator("#position").fill("20")
    for seat, name in enumerate(("Red", "White", "Yellow")):
        look_as(page, name)
        listed = [int(n) - 1 for n in re.findall(r"Move (\d+): ", page.inner_text("#review"))]
        own = [s for s in verdict.suspects if story.positions[s.number].seat == seat]
        assert len(own) == 3
        assert listed == [suspect.number for suspect in own if suspect.played.loss.mean >= 0.01]
        assert page.locator(".chart polyline").count() == page.locator(f".seat-{seat}").count() == 1
        latest = max(n for n in range(21) if story.positions[n].seat == seat)
        expect(page.locator("#chances b")).to_have_text([f"{verdict.chances[latest].mean:.0%}"])
    look_as(page, "Everything")
    assert page.locator(".chart polyline").count() == 3 >= page.locator(".mistakes").count() > 1
    expect(page.locator("#unfinished")).to_have_count(0)
    markers = sorted(
        (m.bounding_box() for m in page.locator(".marker").all()), key=lambda m: m["y"]
    )
    assert all(one["y"] + one["height"] <= other["y"] for one, other in pairwise(markers))
    assert len(markers) == 3
    assert is_in_view(page, ".marker", within=".chart")


def test_the_review_and_advise_give_the_same_reasons_by_default(
    page, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    rules = si.Rules(components=short_rules(2, tiles=17).component_set.content() | SHORT)
    Path("game.json").write_text(json.dumps(careless_game(rules, 1, careless=(0, 1)).record()))
    assert main(["replay", "game.json", "--out=game.html", "--agent=greedy", "--seat=all"]) == 0
    page.set_viewport_size(UPRIGHT)
    page.goto(Path("game.html").absolute().as_uri())
    costly = page.locator(".mistakes button").first
    number = re.search(r"Move (\d+)", costly.inner_text())[1]
    costly.click()
    assert is_in_view(page, "#compared", within="#side")
    rows = [row.locator("td").all_inner_texts() for row in page.locator("#compared tr").all()[2:]]
    listed = [button.get_attribute("title") for button in page.locator(".choices button").all()]

    assert main(["advise", "game.json", f"--move={number}", "--agent=greedy", "--json=a"]) == 0
    advice, printed = json.loads(Path("a").read_text()), capsys.readouterr().out
    moves = {entry["move"]: entry for entry in advice["moves"]}
    assert (advice["worlds"], listed[:3]) == (WORLDS, list(moves)[:3])
    for column, move in enumerate((advice["played"], listed[0])):
        chance, points, houses, lead, effect = (row[column] for row in rows)
        assert effect == moves[move]["effect"]
        assert chance.startswith(f"{moves[move]['win_chance']:.0%}")
        line = " +".join(map(re.escape, (chance, points, houses, lead)))
        assert re.search(f"{move}.*{line}", printed)


def test_a_lost_game_that_stops_early_and_one_figure_for_each_move(page, show):
    story = case("advice-solo").until(36)
    verdict = show(story, "champion", worlds=8)
    expect(page.locator("#unfinished")).to_contain_text("The record stops after 36 moves, before")
    expect(page.locator("#log div")).to_have_count(
        36 + sum(len(m["automaton"]) for m in story.log(0))
    )
    page.keyboard.press("End")
    expect(page.locator("#chances")).to_contain_text("0% (0 to")  # its value says 59%

    page.set_viewport_size(UPRIGHT)
    for at in (n for n, move in enumerate(story.moves) if move.startswith("place")):
        page.locator("#position").fill(str(at))
        button = page.locator(".choices button").nth(1)
        button.dispatch_event("click")
        _, tile, cell, _ = button.get_attribute("title").split()
        assert re.search("preference .*%", button.inner_text())[0] in page.inner_text("#island")
        best = {}  # for each other cell, the figure of the tile's best move there
        for choice in verdict.choices[at]:
            if choice.move.split()[1] == tile and choice.probability >= 0.01:
                best.setdefault(choice.move.split()[2], f"{choice.probability:.0%}")
        best.pop(cell, None)
        assert page.locator(".caption").all_text_contents() == list(best.values())
        assert is_in_view(page, ".outline", within="#board")
        assert not overlaps(page, ".outline", ".caption, #island, #zoom button")


def test_the_played_move_is_always_listed_and_a_choice_shows_its_cards(page, show):
    story = careless_game(short_rules(2), seed=2, careless=(0, 1)).until(12)
    verdict = show(story, "greedy")
    look_as(page, "Everything")
    for at, move in enumerate(story.moves):
        played = page.locator(".choices button", has=page.locator("mark"))
        assert played.get_attribute("title") == move
        if move.startswith("place"):
            played.dispatch_event("click")
            assert "Shown: Place {1} at {2}".format(*move.split()) in page.inner_text("#island")
        if move.startswith("choose"):
            assert played.locator(".signs").count() == 2
            assert not re.search(r"\bo\d\d\b", page.inner_text("#review") + page.inner_text("#log"))
        differs = verdict.choices[at][-1].move == move and verdict.choices[at][-1].rank != 1
        assert page.locator("#compared").count() >= differs
        page.keyboard.press("ArrowRight")
    assert any(len(choices) == 4 for choices in verdict.choices)


def test_a_new_house_is_ringed_and_brought_into_view(page, show):
    story = careless_game(short_rules(2), seed=1)
    show(story)
    page.set_viewport_size(UPRIGHT)
    built = [n + 1 for n, move in enumerate(story.moves) if move.startswith("house")]
    for _ in range(4):
        page.keyboard.press("+")
    for at in built:
        page.locator("#position").fill(str(at))
        assert page.locator(".built").count() == 1
        assert is_in_view(page, ".built", within="#board")
    page.locator("#position").fill(str(built[0] - 1))
    assert page.locator(".built").count() == 0


def test_a_replay_can_be_followed_at_every_size(page, show):
    story = careless_game(short_rules(4), seed=1)
    show(story)
    for size in (DESKTOP, UPRIGHT, SIDEWAYS):
        page.set_viewport_size(size)
        page.keyboard.press("Home")
        assert cell_size(page) > 80  # the first tile has the board to itself
        page.keyboard.press("End")
        assert cell_size(page) > 41
        assert smallest_text(page) >= 12
        assert page.locator("#scores li").count() == 4
        assert is_in_view(page, "#scores li, #views button, footer button")
        assert page.locator("#side").bounding_box()["height"] > 200
    expect(page.locator("#rounds .card:visible")).to_have_count(4)


def test_revealed_cards_and_guesses_show_to_their_seats(page, show):
    show(Chronicle.of(play_randomly(si.Game(si.Rules(3, reveal=[1, 2]), seed=1), 6)))
    page.keyboard.press("End")
    for name, cards in (("Red", [2, 0, 0]), ("White", [1, 2, 1]), ("Everything", [2, 2, 2])):
        look_as(page, name)
        assert [seat.locator(".card").count() for seat in page.locator(".seat").all()] == cards

    Path("last.py").write_text(LAST_CARDS)
    play_randomly(si.Game(seed=1), 12).save("game.json")
    assert (
        main(["replay", "game.json", "--out=guesses.html", "--beliefs=last.py:Last", "--seat=all"])
        == 0
    )
    page.goto(Path("guesses.html").absolute().as_uri())
    expect(page.locator("#count")).to_have_text("0 / 12")
    assert page.locator(".guesses").count() == 0  # nobody has a card in play yet
    page.keyboard.press("End")
    assert [seat.locator(".guesses li").count() for seat in page.locator(".seat").all()] == [3, 3]
    look_as(page, "Red")
    expect(page.locator(".guesses h3")).to_have_text("Its card, as Red reads its play")
    assert page.locator(".guesses code").all_inner_texts() == ["o12", "o11", "o10"]
    assert page.locator(".true").count() == 0
