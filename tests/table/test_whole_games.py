"""A whole game and a replay, in real Chromium and in real Firefox."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import small_islands_env as si
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from support import play_randomly
from table.games import MARKUP, saved, short_rules

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("page", ["chromium"], indirect=True),
]


def test_a_whole_game_by_clicking_with_a_reload_midway(page, sit):
    person = sit("greedy", saved(Chronicle(si.Game(short_rules(2), 4))), "--seed=4").wait()
    session, kinds, summaries = person.session, set(), []
    while not session.game.done:
        if summary := person.read_summary():
            summaries.append(summary)
            before = page.inner_text("#side")
            page.reload()
            assert person.wait().page.inner_text("#side") == before
            continue
        made, legal = len(person.moves), session.game.legal_moves()
        untried = [move for move in legal if move.split()[0] not in kinds]
        move = (untried or [session.hint()["choices"][0]["move"]])[0]
        person.play(move)
        assert person.moves[made].split()[:2] == move.split()[:2]
        kinds.add(move.split()[0])
    assert kinds >= {"place", "choose", "take", "cover", "port", "pass", "grey", "ship", "house"}
    assert "Round 1 is over" in summaries[0]

    expect(page.locator("#status")).to_contain_text("Game over")
    shown = [int(score) for score in page.locator("#scores b").all_inner_texts()]
    with page.expect_download() as download:
        page.get_by_text("Download the record").click()
    assert si.Game.load(download.value.path()).scores == shown
    assert si.Game.load("games/game.json").scores == shown


def test_a_replay_page_opened_from_disk(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = play_randomly(si.Game(short_rules(2, tiles=17), seed=1), 12)
    game.save("a&lt;$b.json")
    flags = ["--out=game.html", f"--agent=greedy,name={MARKUP}", "--worlds=2"]
    assert main(["replay", "a&lt;$b.json", *flags]) == 0
    page.goto(Path("game.html").absolute().as_uri())
    expect(page.locator("#review h2")).to_have_text(f"Review by {MARKUP}")
    assert page.title().startswith("a&lt;$b.json")
    expect(page.locator("#log code").nth(4)).to_have_text("choose ? ?")
    assert page.locator(".ghost").bounding_box()["width"] > 50

    page.get_by_role("button", name="Next").click()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator("#status")).to_contain_text("White chooses cards")
    white = page.locator(".seat").nth(1)
    assert (white.locator(".card").count(), page.locator(".choices").count()) == (0, 0)
    page.get_by_role("button", name="Everything").click()
    page.reload()  # which keeps the move and the view
    expect(page.locator("#count")).to_have_text("4 / 12")
    assert (white.locator(".card").count(), page.locator(".choices").count()) == (3, 1)
    assert page.locator("#log code").all_inner_texts() == game.record()["moves"]

    page.keyboard.press("End")
    expect(page.locator("#count")).to_have_text("12 / 12")
    assert page.locator(".chart polyline").count() == 2
