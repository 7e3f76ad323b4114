"""The replay page and its review, in real Chromium."""

import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import small_islands_agents as agents
import small_islands_env as si
from app.table.games import careless_game, case, short_rules
from app.table.person import DESKTOP, SIDEWAYS, UPRIGHT, cell_size, is_in_view, smallest_text
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from small_islands_app.review import review
from small_islands_app.table.page import replay_page
from support import play_randomly

pytestmark = pytest.mark.slow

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
        verdict = agent and review(story, agents.load(agent, story.game.rules), agent, worlds, 0)
        Path("game.html").write_text(replay_page(story, "game", 0, verdict), "utf-8")
        page.goto(Path("game.html").absolute().as_uri())
        return verdict

    return show


def look_as(page, name):
    page.locator("#views").get_by_role("button", name=name).click()


def test_each_view_has_its_own_costly_moves_and_chances_and_no_others(page, show, capsys):
    story = careless_game(short_rules(3, tiles=20), seed=2, careless=(0, 1, 2))
    verdict = show(story, "greedy", worlds=4)
    page.locator("#position").fill("20")
    for seat, name in enumerate(("Red", "White", "Yellow")):
        look_as(page, name)
        listed = [int(n) - 1 for n in re.findall(r"Move (\d+): ", page.inner_text(".mistakes"))]
        own = [s for s in verdict.suspects if story.positions[s.number].seat == seat]
        assert len(own) >= 3  # of the first eight over all seats, one would get two at most
        assert listed == [suspect.number for suspect in own if suspect.cost > 0] != []
        assert page.locator(".chart polyline").count() == page.locator(f".seat-{seat}").count() == 1
        latest = max(n for n in range(21) if story.positions[n].seat == seat)
        expect(page.locator("#chances b")).to_have_text([f"{verdict.chances[latest].mean:.0%}"])
    look_as(page, "Everything")
    assert page.locator(".chart polyline").count() == page.locator(".mistakes").count() == 3
    expect(page.locator("#unfinished")).to_have_count(0)

    Path("game.json").write_text(json.dumps(story.record()))
    page.keyboard.press("Home")
    assert main(["advise", "game.json", "--move=1", "--agent=greedy", "--worlds=2"]) == 0
    advised = re.findall(r"(\d=?) +(place \S+ \S+ r\d)", capsys.readouterr().out)
    shown = page.locator(".choices button").all()
    assert [(b.inner_text().split()[0], b.get_attribute("title")) for b in shown] == advised[:3]
    assert {rank for rank, _ in advised} == {"1="}


def test_a_lost_game_that_stops_early_and_heat_for_one_tile(page, show):
    story = case("advice-solo").until(36)
    verdict = show(story, "champion", worlds=4)
    expect(page.locator("#unfinished")).to_contain_text("The record stops after 36 moves, before")
    expect(page.locator("#log code")).to_have_count(
        36 + sum(len(m["automaton"]) for m in story.log(0))
    )
    page.keyboard.press("End")
    expect(page.locator("#chances")).to_contain_text("0% (0 to 49)")  # its value says 59%

    def tiles(choices):
        return [choice.move.split()[1] for choice in choices[:3] if choice.move.startswith("place")]

    at = next(n for n, choices in enumerate(verdict.choices) if len(set(tiles(choices))) > 1)
    page.locator("#position").fill(str(at))
    for n, tile in enumerate(tiles(verdict.choices[at])):
        page.locator(".choices button").nth(n).click()
        expect(page.locator("#island")).to_contain_text(f"Place {tile} at")
        cells = {}
        for choice in verdict.choices[at]:
            if (words := choice.move.split())[1] == tile:
                cells[words[2]] = cells.get(words[2], 0) + choice.probability
        assert page.locator(".heat").count() == sum(share >= 0.01 for share in cells.values())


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
