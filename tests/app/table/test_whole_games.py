"""A whole game and a replay, in real Chromium and in real Firefox."""

from pathlib import Path

import pytest

import small_islands_env as si
from app.table.games import MARKUP, saved, short_rules
from app.table.person import POINT_OF
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from support import play_randomly

pytestmark = [
    pytest.mark.slow,
    pytest.mark.parametrize("page", ["chromium", "firefox"], indirect=True),
]


def texts(page, selector):
    script = "(selector) => [...document.querySelectorAll(selector)].map((e) => e.textContent)"
    return page.evaluate(script, selector)


def test_a_whole_game_by_clicking_with_a_reload_at_each_summary(page, sit):
    person = sit("greedy", saved(Chronicle(si.Game(short_rules(2), 4))), "--seed=4").wait()
    session, kinds, summaries = person.session, set(), []
    while not session.game.done:
        if page.query_selector('[data-id="Continue"]'):
            before = page.inner_text("#panel")
            page.reload()
            assert person.wait().page.inner_text("#panel") == before
        if summary := person.read_summary():
            summaries.append(summary)
            continue
        made, legal = len(person.moves), session.game.legal_moves()
        untried = [move for move in legal if move.split()[0] not in kinds]
        move = (untried or [session.hint()["choices"][0]["move"]])[0]
        person.play(move)
        assert person.moves[made].split()[:2] == move.split()[:2]
        kinds.add(move.split()[0])
    assert kinds >= {"place", "choose", "take", "cover", "port", "pass", "grey", "ship", "house"}
    assert "Round 1 is over" in summaries[0]

    assert page.inner_text("#status").startswith("Game over")
    assert si.Game.load("games/game.json").scores == list(map(int, texts(page, "#scores b")))


def test_a_replay_page_opened_from_disk(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    game = play_randomly(si.Game(short_rules(2, tiles=17), seed=1), 12)
    game.save("a&lt;$b.json")
    flags = ["--out=game.html", f"--agent=greedy,name={MARKUP}", "--worlds=2"]
    assert main(["replay", "a&lt;$b.json", *flags]) == 0
    page.goto(Path("game.html").absolute().as_uri())
    assert texts(page, "#review h2") == [f"Review by {MARKUP}"]
    assert texts(page, "head title")[0].startswith("a&lt;$b.json")
    assert texts(page, "#log div")[4].endswith("Choose in secret")
    assert page.evaluate("() => document.querySelector('.ghost').getBBox().width") >= 100

    page.mouse.click(*page.evaluate(POINT_OF, "#forward"))
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    assert page.inner_text("#status").endswith("White chooses cards")
    assert texts(page, ".seat + .seat .card, .choices") == []
    page.mouse.click(*page.evaluate(POINT_OF, "#views button:last-child"))
    page.reload()  # which keeps the move and the view
    assert page.inner_text("#count") == "4 / 12"
    assert (len(texts(page, ".seat + .seat .card")), len(texts(page, ".choices"))) == (3, 1)
    titles = "() => [...document.querySelectorAll('#log div')].map((line) => line.title)"
    assert page.evaluate(titles) == game.record()["moves"]

    page.keyboard.press("End")
    assert page.inner_text("#count") == "12 / 12"
    assert len(texts(page, ".chart polyline")) == 2
