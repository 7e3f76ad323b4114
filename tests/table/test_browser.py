"""The two pages, in real Chromium."""

import json
import threading
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import small_islands_env as si
from small_islands_app.cli import main
from support import play_randomly, standard_content

MARKUP = "<img src=x onerror=alert(1)><!--<script>"
MIDDLE_OF_LAND = """(shape) => {
  const { x, y, width, height } = shape.getBoundingClientRect(), steps = [0.5, 0.3, 0.7];
  const points = steps.flatMap((a) => steps.map((b) => [x + a * width, y + b * height]));
  return points.find((point) => document.elementFromPoint(...point) === shape);
}"""


def small_set():
    """Few enough tiles for a quick game, and enough for two rounds."""
    content = standard_content()
    content["tiles"] = dict(list(content["tiles"].items())[::2])
    Path("small.toml").write_text(to_toml(content))
    return "small.toml"


def to_toml(content):
    def value(item):
        if isinstance(item, dict):
            return "{" + ", ".join(f"{key} = {value(inner)}" for key, inner in item.items()) + "}"
        return f"[{', '.join(map(value, item))}]" if isinstance(item, list) else json.dumps(item)

    return "\n".join(f"{key} = {value(item)}" for key, item in content.items())


def settle(page):
    page.wait_for_selector("#step[aria-busy=false]")


def click_move(page, move):
    """Make a move as a person would, with the mouse alone."""

    def button(name):
        return page.locator(f'#step [data-id="{name}"]')

    def press(found):
        box = found.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def board(name):
        shape = page.locator(f'[data-target="{name}"] > path').first
        page.mouse.click(*shape.evaluate(MIDDLE_OF_LAND))

    match move.split():
        case ["place", tile, cell, _]:
            if button(tile).get_attribute("aria-pressed") == "false":
                press(button(tile))
            board(cell)
            press(button("Place"))
        case ["ship" | "grey" as ship, cell]:
            press(button(ship))
            board(cell)
            press(button("Land"))
        case ["cover" | "port", region, *_]:
            board(region)
            press(button(move))
        case ["house", island]:
            board(island)
            board(island)
        case ["pass"]:
            press(button("Pass"))
        case [_, *names]:
            for name in names:
                press(button(name))
    settle(page)


def test_a_whole_game_by_clicking_with_a_reload_midway(page, open_session, serve):
    session = open_session("greedy", "--components", small_set(), "--seed=4")
    page.goto(serve(session) + "?pace=0")
    settle(page)
    kinds, reloaded = set(), False
    for _ in range(200):
        if session.game.done:
            break
        made, legal = len(session.save.chronicle.moves), session.game.legal_moves()
        untried = [move for move in legal if move.split()[0] not in kinds]
        move = (untried or [session.hint()["choices"][0]["move"]])[0]
        click_move(page, move)
        assert session.save.chronicle.moves[made].split()[:3] == move.split()[:3]
        kinds.add(move.split()[0])
        if made > 25 and not reloaded:
            before = page.locator("#side").inner_text()
            reloaded = page.reload().ok
            settle(page)
            assert page.locator("#side").inner_text() == before
    assert reloaded
    assert kinds >= {"place", "choose", "take", "cover", "port", "pass", "grey", "ship", "house"}

    expect(page.locator("#status")).to_contain_text("Game over")
    shown = [int(score) for score in page.locator(".seat output").all_inner_texts()]
    with page.expect_download() as download:
        page.get_by_text("Download the record").click()
    assert si.Game.load(download.value.path()).scores == shown
    assert si.Game.load("games/game.json").scores == shown


def test_keys_hints_undo_the_camera_and_a_stale_page(page, open_session, serve):
    session = open_session(f"greedy,name={MARKUP}", "--seed=1")
    page.goto(serve(session) + "?pace=0")
    settle(page)
    expect(page.locator(".seat small").last).to_have_text(MARKUP)
    for key in ("3", "r", "r", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    settle(page)
    assert session.save.chronicle.moves == ["place s4 0,1 r2"]  # the third tile, turned twice
    page.keyboard.press("u")
    expect(page.locator("#log li")).to_have_count(0)
    page.keyboard.press("h")
    expect(page.locator(".choices li")).to_have_count(3)
    assert page.locator(".heat").count() > 0

    def view():
        return np.array(page.locator("#board").get_attribute("viewBox").split(), float)

    fitted = view()
    page.keyboard.press("+")
    assert view()[2] < fitted[2]
    left = view()[0]
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(400, 400, steps=2)
    page.mouse.up()
    assert view()[0] < left
    page.keyboard.press("0")
    assert np.array_equal(view(), fitted)

    session.play(session.game.legal_moves()[0])  # as another tab would
    page.locator(".choices button").first.click()
    expect(page.get_by_role("alert")).to_contain_text("The game has moved on")
    expect(page.locator("#log li")).to_have_count(1)


def test_discarding_and_choosing_a_mission_with_the_rewards_in_sight(page, open_session, serve):
    content = standard_content()
    content["starting_tiles"] = {"s1": [{"corners": "NE SE SW NW"}], "s2": [], "s3": [], "s4": []}
    Path("lakes.toml").write_text(to_toml(content))
    session = open_session("--players=1", "--mode=advanced", "--components=lakes.toml")
    page.goto(serve(session))
    settle(page)
    for tile in ("s3", "s2", "s4"):
        click_move(page, f"discard {tile}")
    assert session.save.chronicle.moves == ["discard s3", "discard s2", "discard s4"]
    expect(page.locator("#step .card")).to_contain_text(["Island needs"] * 3)
    expect(page.locator(".seat .card")).to_contain_text(["House pays"] * 3)


def test_a_slow_agent_is_seen_to_think(page, open_session, serve, monkeypatch):
    session, may_move = open_session("random", "--seat=1"), threading.Event()
    advance = session.advance
    monkeypatch.setattr(session, "advance", lambda: may_move.wait(20) and advance())
    page.goto(serve(session) + "?pace=0")
    expect(page.locator("#step")).to_contain_text("Red (random) is thinking")
    may_move.set()
    expect(page.locator("#step")).to_contain_text("Choose a card to play")


def test_a_revealed_card_at_the_table_and_in_the_replay(page, open_session, serve, tmp_path):
    session = open_session("greedy", "greedy", "--seat=1", "--reveal=1,2", "--seed=1")
    page.goto(serve(session) + "?pace=0")
    expect(page.locator("#step")).to_contain_text("your choice is seen early")
    expect(page.locator(".seat .card")).to_have_count(0)
    click_move(page, session.game.legal_moves()[0])
    expect(page.locator(".seat .card .tag b")).to_have_text(["plays", "keeps", "plays", "plays"])
    expect(page.locator(".supply")).to_contain_text("White and Yellow see the rivals' played")

    assert main(["replay", "games/game.json", "--out=game.html"]) == 0
    page.goto((tmp_path / "game.html").as_uri())
    expect(page.locator("#count")).to_contain_text("0 /")
    page.keyboard.press("End")
    for view, cards in (("Red", [2, 0, 0]), ("White", [1, 2, 1]), ("Everything", [2, 2, 2])):
        page.locator("#views").get_by_role("button", name=view).click()
        assert [seat.locator(".card").count() for seat in page.locator(".seat").all()] == cards


def test_a_replay_page_opened_from_disk(page, tmp_path):
    game = play_randomly(si.Game(seed=1), 24)
    moves, record, out = game.record()["moves"], tmp_path / "a&lt;$b.json", tmp_path / "game.html"
    game.save(record)
    agent = f"greedy,name={MARKUP}"
    assert main(["replay", str(record), f"--out={out}", f"--agent={agent}", "--worlds=2"]) == 0
    page.goto(out.as_uri())
    expect(page.locator("#review h2")).to_have_text(f"Review by {MARKUP}")
    assert page.title().startswith(record.name)
    expect(page.locator("#log code").nth(4)).to_have_text("choose ? ?")
    assert page.locator(".heat").count() > 0

    page.get_by_role("button", name="Next").click()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#status")).to_have_text("Round 1 of 4: White chooses cards")
    white = page.locator(".seat").nth(1)
    assert (white.locator(".card").count(), page.locator(".choices").count()) == (0, 0)
    page.get_by_role("button", name="Everything").click()
    assert (white.locator(".card").count(), page.locator(".choices").count()) == (3, 1)
    assert page.locator("#log code").all_inner_texts() == moves

    assert page.locator(".guesses").count() == 0  # nobody has a card in play yet
    page.locator("#position").fill("12")
    assert [seat.locator(".guesses li").count() for seat in page.locator(".seat").all()] == [3, 3]
    page.get_by_role("button", name="Red", exact=True).click()
    expect(page.locator(".guesses h3")).to_have_text("Its card, as Red reads its play")
    assert (white.locator(".guesses li").count(), page.locator(".true").count()) == (3, 0)

    page.keyboard.press("End")
    expect(page.locator("#count")).to_have_text("24 / 24")
    assert page.locator(".chart polyline").count() == 2
