"""The live table, in real Chromium."""

import re
import shlex
import threading
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import small_islands_env as si
from app.table.games import (
    MARKUP,
    TWO_ISLANDS,
    careless_game,
    case,
    first,
    parse,
    saved,
    shelve,
    short_rules,
)
from app.table.person import DESKTOP, SIDEWAYS, UPRIGHT, cell_size, is_in_view, smallest_text
from small_islands_app.chronicle import Chronicle
from small_islands_app.commands import play
from small_islands_app.table import server
from support import reference_games, standard_content

pytestmark = pytest.mark.slow


def view(page):
    return np.array(page.get_attribute("#board", "viewBox").split(), float)


def houses(game):
    return [move for move in game.legal_moves() if move.startswith("house")]


def test_a_full_island_promises_no_points_and_the_last_round_no_next_one(page, sit):
    person = sit("greedy", saved(case("table-full-island")), "--seat=0").wait()
    expect(page.locator("#status")).to_contain_text("Round 3, the last")  # the pile is low
    page.mouse.move(*person.point_of('[data-island="-5,-3b"] path'))
    expect(page.locator("#island")).to_contain_text("Island -5,-3b")
    expect(page.locator("#island")).to_contain_text("it lacks a free spot")
    expect(page.locator("#island")).not_to_contain_text("pay")

    record = next(g for g in reference_games() if g["expect"]["ending"] == "ships")
    story = Chronicle.of(si.Game.from_record(record))
    choosing = max(n for n, game in enumerate(story.positions) if game.phase == "choose")
    person = sit(saved(story, choosing), *["greedy"] * (story.game.rules.players > 1)).wait()
    expect(page.locator("#status")).to_contain_text("Round 4 of 4")
    move = story.moves[choosing]
    person.press(move.split()[1])
    for word in ("next round", "keep", "kept"):
        assert word not in page.inner_text("#step") + page.inner_text("#table")
    person.click("#bar .primary")
    assert person.wait().moves[choosing].split()[:2] == move.split()[:2]
    expect(page.locator(f'#log [title="{person.moves[choosing]}"]').first).not_to_contain_text(
        "keep"
    )


def test_a_discovery_is_offered_and_explained_and_the_round_is_summed_up(page, sit):
    person = sit("greedy", saved(case("table-discovery")), "--seat=1").wait()
    move = houses(person.session.game)[0]
    expect(page.locator("#step .option").first).to_contain_text("a discovery token on")
    expect(page.locator("#step")).to_contain_text("worth 3 to 8 points")
    assert "+0" not in page.text_content("#board") + page.inner_text("#step")
    person.play(move)
    while person.session.game.phase == "house":
        person.play("pass")
    expect(page.locator("#bar h2")).to_have_text("Round 1 is over")
    made, scores = len(person.moves), person.session.game.scores
    assert page.locator("#step h3 b").all_inner_texts() == [f"+{score}" for score in scores]
    assert f"a discovery token worth {scores[1]} on {move.split()[1]}" in page.inner_text("#step")
    assert (page.locator("#step .card").count(), len(person.moves)) == (8, made)

    sit("greedy", saved(person.session.save.chronicle), "--seat=0")
    expect(page.locator("#scores b").nth(1)).to_have_text("0+?")
    expect(page.locator("#table")).to_contain_text("0+? means 0 points, plus 1 discovery token")


def test_a_double_click_or_a_held_key_makes_one_move(page, sit):
    story = careless_game(short_rules(2), seed=1)
    building = first(story, lambda game: len(houses(game)) > 1)
    person = sit("greedy", saved(story, building)).wait()
    person.double_click(person.prepare(houses(story.positions[building])[0]))
    assert len(person.moves) == building + 1

    person = sit("greedy", saved(story, building)).wait()
    for _ in range(2):
        page.keyboard.press("1")
        page.keyboard.down("Enter")
        person.wait()
    page.keyboard.up("Enter")
    assert len(person.moves) == building + 1

    person = sit("greedy", saved(story, 3)).wait()
    places = [card.bounding_box()["y"] for card in page.locator("#step .card").all()]
    person.double_click("#step .card")
    expect(page.locator("#bar h2")).to_have_text("Now choose a card to keep")
    assert [card.bounding_box()["y"] for card in page.locator("#step .card").all()] == places
    assert len(person.moves) == 3


def test_a_finished_game_outlasts_a_double_click_and_a_new_game(page, sit):
    story = careless_game(short_rules(2), seed=1)
    person = sit("greedy", saved(story, len(story.moves) - 1)).wait()
    page.keyboard.press("+")
    person.double_click(person.prepare(story.moves[-1]))
    seat = person.session.save.seating.seat
    result = {1: "You win", -1: "You lose"}[story.game.rewards[seat]]
    expect(page.locator("#bar h2")).to_have_text(result)
    expect(page.locator("#setup")).to_be_hidden()
    with page.expect_download() as download:
        page.get_by_role("link", name="the record").click()
    assert si.Game.load(download.value.path()).scores == story.game.scores

    page.get_by_role("button", name="New game").click()
    page.get_by_label("Players").select_option(index=0)
    page.get_by_label("Difficulty").select_option("Hard")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#scores")).to_contain_text("Automaton50")
    assert is_in_view(page, ".newest", within="#board")
    assert cell_size(page) == pytest.approx(130, abs=1)  # as in any new game, whatever the old zoom
    assert si.Game.load("games/game.json").done


def test_the_page_opens_with_the_choice_of_a_game_against_a_middling_agent(page, sit):
    person = sit()
    expect(page.get_by_label("White", exact=True)).to_have_value("greedy (medium)")
    expect(page.locator("#strengths")).to_contain_text("champion-3 (hard) a trained network")
    page.get_by_label("Players").select_option("3")
    page.get_by_label("Mode").select_option(index=1)
    page.get_by_label("You", exact=True).select_option("White")
    page.get_by_label("Yellow", exact=True).select_option("random (beginner)")
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#bar h2")).to_have_text("Choose a mission to play")
    assert person.session.save.seating.names == ["greedy", "human", "random"]
    assert person.session.game.rules == si.Rules(3, "advanced")
    page.reload()
    expect(person.wait().page.locator("#setup")).to_be_hidden()


def test_a_hint_is_shown_in_words_and_on_the_board_and_is_not_played(page, sit):
    person = sit("greedy", "--seed=1").wait()
    choices = person.session.hint()["choices"]
    page.keyboard.press("h")
    expect(page.locator(".choices b")).to_have_text(["1="] * 3)  # greedy has no card yet
    for n, choice in enumerate(choices):
        _, tile, cell, _ = choice["move"].split()
        person.click(f".choices li:nth-child({n + 1}) button")
        expect(page.locator("#island")).to_contain_text(f"Hint: Place {tile} at {cell}")
        expect(page.locator(".target.chosen")).to_have_attribute("data-target", cell)
        expect(page.locator(".target.chosen .preview")).to_be_visible()
    assert person.moves == []
    person.click("#bar .primary")
    assert person.wait().moves == [choices[-1]["move"]]


def test_undo_stops_where_a_rivals_card_was_shown(page, sit):
    story = careless_game(short_rules(2), seed=1)
    landing = first(story, lambda game: game.phase == "house") - 1
    person = sit("greedy", saved(story, landing)).wait()
    expect(page.locator("#undo")).to_be_enabled()
    person.play(story.moves[landing])
    expect(page.locator("#undo")).to_be_disabled()
    expect(page.locator("#undo")).to_have_attribute(
        "title", "Undo stops where a rival's card was shown"
    )
    with pytest.raises(si.IllegalMove, match="a rival's card was shown"):
        person.session.undo()
    person.play(houses(person.session.game)[0])
    page.keyboard.press("u")
    expect(page.locator("#saved")).to_contain_text("Moves taken back: 1")
    assert len(person.moves) == landing + 1


def test_the_automaton_is_logged_and_explained_and_a_token_has_tips_and_keys(page, sit):
    story = case("advice-solo")
    sit(saved(story)).wait()
    told = [move for line in story.log(0) for move in line["automaton"]]
    lines = page.locator("#log div", has=page.get_by_role("img", name="Automaton"))
    assert sorted(lines.evaluate_all("lines => lines.map((line) => line.title)")) == sorted(told)
    expect(page.locator("#table")).to_contain_text("It takes the oldest tile of the market")

    def richest(game):
        islands = [move.split()[1] for move in game.legal_moves() if move.startswith("cover")]
        return [
            name
            for name in islands
            if islands.count(name) == 6 and f"port {name} any" in game.legal_moves()
        ]

    story = careless_game(short_rules(2), seed=1)
    at = first(story, richest)
    person, island = sit("greedy", saved(story, at)).wait(), richest(story.positions[at])[0]
    person.pick(island)
    expect(page.locator("#island")).to_contain_text(f"Island {island}: ")
    expect(page.locator("#step .option kbd")).to_have_text([*"123456789A"])
    tenth = page.locator("#step .option").last.get_attribute("data-id")
    page.keyboard.press("a")
    page.keyboard.press("Enter")
    assert person.wait().moves[at] == tenth


def test_a_crowded_game_can_be_followed_at_every_size(page, sit):
    story = case("table-full-island")
    placing = max(n for n, game in enumerate(story.positions) if game.phase == "place")
    sit("greedy", saved(story, placing)).wait()
    for size in (DESKTOP, UPRIGHT, SIDEWAYS):
        page.set_viewport_size(size)
        page.evaluate("document.getElementById('side').scrollTo(0, 0)")
        assert page.locator("#side").bounding_box()["height"] > 200
        assert cell_size(page) > 41
        assert smallest_text(page) >= 12
        assert is_in_view(page, "#step button", within="#side")
        page.keyboard.press("PageDown")
        assert page.evaluate("document.getElementById('side').scrollTop") > 150
        assert (page.locator("#scores li").count(), page.locator("#mine .card").count()) == (4, 2)
        assert is_in_view(page, "#scores li, #mine .card, nav button, #bar button")
    expect(page.locator("#beyond")).to_contain_text("more lit")
    page.keyboard.press("0")
    assert is_in_view(page, ".target", within="#board")


@pytest.mark.parametrize("moves", [0, 1])
def test_the_command_shown_for_a_dead_server_brings_the_page_back(moves, page, sit, serve):
    rules = ["--mode=advanced", "--no-house-spots", "--reveal=0,1"]
    person = sit("random", "--seed=1", "--out=my games/a.json", "--hints=random", *rules).wait()
    for _ in range(moves):
        person.play(person.session.game.legal_moves()[0])
    person.server.shutdown()
    page.keyboard.press("h")
    expect(page.locator("#bar h2")).to_have_text("The server does not answer")
    arguments = parse(*shlex.split(page.inner_text("#resume"))[2:])
    session = play.open_session(arguments)
    assert session.save.record() == person.session.save.record()
    assert session.save.path.absolute() == Path("my games/a.json").absolute()
    assert arguments.no_browser
    serve(session, arguments.port)
    expect(page.locator("#bar h2")).to_have_text("Place the starting tiles")
    person.click("#hint")
    expect(page.locator("#hints")).to_contain_text("Hints from random")


def test_an_agent_thinks_only_until_it_fails_or_the_server_dies(page, open_session, serve):
    session, may_answer = open_session("random", "--seat=1"), threading.Event()

    def fail():
        may_answer.wait(30)
        raise si.InvalidInput("random: it broke")

    session.advance, running = fail, serve(session)
    page.goto(f"http://127.0.0.1:{running.port}/?pace=0")
    expect(page.locator("#bar h2")).to_have_text("Red (random) is thinking")
    may_answer.set()
    expect(page.locator("#bar h2")).to_have_text("Red (random) could not move")
    expect(page.get_by_role("alert")).to_contain_text("it broke")
    running.shutdown()
    page.keyboard.press("Enter")
    expect(page.locator("#bar h2")).to_have_text("The server does not answer")


def test_keys_undo_the_camera_and_a_stale_page(page, sit):
    person = sit(f"greedy,name={MARKUP}", "--seed=1").wait()
    expect(page.locator(".seat small").last).to_have_text(MARKUP)
    for key in ("3", "r", "r", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert person.wait().moves == ["place s4 0,1 r2"]  # the third tile, turned twice
    expect(page.locator("#log li")).to_contain_text(["Place s4 at 0,1, turned twice"])
    page.keyboard.press("u")
    expect(page.locator("#log li")).to_have_count(0)

    fitted = view(page)
    page.keyboard.press("+")
    assert view(page)[2] < fitted[2]
    left = view(page)[0]
    page.mouse.move(300, 400)
    page.mouse.down()
    page.mouse.move(400, 400, steps=2)
    page.mouse.up()
    assert view(page)[0] < left
    page.keyboard.press("0")
    assert np.array_equal(view(page), fitted)

    person.session.play(person.session.game.legal_moves()[0])  # as another tab would
    page.keyboard.press("h")
    expect(page.get_by_role("alert")).to_contain_text("The game has moved on")
    expect(page.locator("#log li")).to_have_count(1)


def test_discarding_and_choosing_a_mission_with_the_rewards_in_sight(page, sit):
    content = standard_content()
    content["starting_tiles"] = {"s1": [{"corners": "NE SE SW NW"}], "s2": [], "s3": [], "s4": []}
    person = sit(saved(Chronicle(si.Game(si.Rules(1, "advanced", content))))).wait()
    for tile in ("s3", "s2", "s4"):
        person.play(f"discard {tile}")
    assert person.moves == ["discard s3", "discard s2", "discard s4"]
    expect(page.locator("#step .card")).to_contain_text(["Island needs"] * 3)
    expect(page.locator(".seat .card")).to_contain_text(["House pays"] * 3)


def test_a_revealed_card(page, sit):
    person = sit("greedy", "greedy", "--seat=1", "--reveal=1,2", "--seed=1").wait()
    expect(page.locator("#step")).to_contain_text("your choice is seen early")
    expect(page.locator(".seat .card")).to_have_count(0)
    person.play(person.session.game.legal_moves()[0])
    expect(page.locator(".card .tag b")).to_have_text(["kept", "in play", "in play", "in play"])
    expect(page.locator(".supply")).to_contain_text("White and Yellow see the rivals' played")


# Where each control is, and whether it makes a move.
CONTROLS = """() => [...document.querySelectorAll("button, a, summary, .target, [data-move]")]
  .map((e) => [e, e.getBoundingClientRect()])
  .filter(([e, { height }]) => height && !e.closest("dialog"))
  .map(([e, { x, y }]) => [e.dataset.id ?? "", x, y, !!e.closest("#bar"), !!e.dataset.move])"""


def test_only_the_bar_makes_moves_and_picking_moves_nothing(page, sit):
    page.set_viewport_size(UPRIGHT)  # where most lines wrap
    story, bars = careless_game(short_rules(2), seed=1), []
    landing = first(story, lambda game: any(m.startswith("ship") for m in game.legal_moves()))
    phases = [first(story, lambda g, p=p: g.phase == p) for p in ("choose", "place", "house")]
    bonus = first(story, lambda game: game.phase == "bonus")
    for at in (bonus, landing, *phases):
        person = sit("greedy", saved(story, at), "--hints=random", "--seed=1").wait()
        page.keyboard.press("h")
        hints = page.locator(".choices button")
        expect(hints.first).to_be_visible()
        places = [hint.bounding_box() for hint in hints.all()]
        for n in reversed(range(len(places))):
            hints.nth(n).dispatch_event("click")
            assert [hint.bounding_box() for hint in hints.all()] == places
        for selector in ("#step .option", ".target"):  # each twice, as a second click once played
            for n in sorted([0, -1] * 2) if page.locator(selector).count() else ():
                page.locator(selector).nth(n).dispatch_event("click")
                assert all(in_bar for *_, in_bar, plays in page.evaluate(CONTROLS) if plays)
        assert len(person.wait().moves) == at
        assert all(plays for *_, in_bar, plays in page.evaluate(CONTROLS) if in_bar) or (
            page.locator("#bar button:not([data-move])").is_disabled()
        )
        bars.append(page.locator("#bar").bounding_box())
    assert bars == bars[:1] * 5


def test_undo_while_an_agent_thinks_and_a_move_while_a_hint_is_sought(page, sit):
    story = careless_game(short_rules(2), seed=1)
    person, may_answer = sit("greedy", saved(story, 3)).wait(), threading.Semaphore(0)

    def slowly(method):
        return lambda: may_answer.acquire(timeout=60) and method()

    session = person.session
    session.advance, session.hint = slowly(session.advance), slowly(session.hint)
    person.click("#hint")
    with page.expect_request("**/advance"):
        person.click(person.prepare(story.moves[3]))
        may_answer.release()
    expect(page.locator("#bar h2")).to_have_text("White (greedy) is thinking")
    person.click("#undo")
    expect(page.locator("#bar h2")).to_have_text("Taking it back")
    may_answer.release()
    expect(page.locator("#bar h2")).to_have_text("Choose a card to play")
    assert (person.moves, session.save.undos) == (story.moves[:3], ((5, 3),))


def test_the_mouse_leaves_no_focus_for_enter_and_selects_no_text(page, sit):
    person = sit("greedy", "--seed=1").wait()
    for opener, dialog in (("#help", "#rules"), ("#new", "#setup"), ("#my-games", "#games")):
        person.click(opener)
        page.locator(dialog).get_by_role("button", name=re.compile("Close|Cancel")).click()
        page.keyboard.press("Shift")  # or the next Enter would count as a bounce
        page.keyboard.press("Enter")
        expect(page.locator("dialog[open]")).to_have_count(0)
    for selector in ("#step > p", "#bar h2", "#step .option", ".seat h2"):
        page.locator(selector).first.dblclick()
        assert page.evaluate("String(getSelection())") == ""


def test_my_games_has_results_and_tallies_and_resumes_and_replays(page, sit):
    story = careless_game(short_rules(2, tiles=17), seed=2)
    winner = story.game.rewards.index(1)
    shelve("a", story, "greedy", seat=winner)
    shelve("b", story, "greedy", seat=1 - winner)
    shelve("c", story, f"random,name={MARKUP}", seat=winner)
    shelve("d", Chronicle(si.Game(TWO_ISLANDS)), "random")
    person = sit()
    page.locator("#setup").get_by_role("button", name="My games").click()
    expect(page.locator("#shelf li")).to_have_count(4)
    rows = [row.locator("td").all_inner_texts() for row in page.locator("#tally tr").all()[1:]]
    assert sorted(rows) == [[MARKUP, "1", "0", "0"], ["greedy", "1", "0", "1"]]
    best, worst = sorted(story.game.scores, reverse=True)
    lost = page.locator("#shelf li", has_text=f"Lost {worst} to {best} against greedy")
    with page.expect_popup() as opened:
        lost.get_by_role("link", name="Replay").click()
    names = ["human", "greedy"][:: 1 if winner else -1]
    expect(opened.value.locator("#scores span")).to_have_text(names)

    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#mine .card")).to_contain_text("House pays")  # another set's card
    person.wait().play(person.session.game.legal_moves()[0])
    assert Chronicle.load("games/d.json").moves == person.moves != []


def test_a_review_from_the_page_shows_progress_while_the_server_answers(page, sit, monkeypatch):
    may_go_on, review = threading.Event(), server.review

    def held_up(chronicle, adviser, worlds, report):
        report(0.25, "Held up")
        assert may_go_on.wait(120)
        return review(chronicle, adviser, 8, report)

    monkeypatch.setattr(server, "review", held_up)
    shelve("game", careless_game(TWO_ISLANDS, seed=1, careless=(0,)), "random")
    person = sit("--resume=games/game.json").wait()
    page.get_by_role("button", name="Review").click()
    expect(page.locator("#step progress")).to_have_attribute("value", "0.25")
    page.reload()
    expect(page.locator("#step .review")).to_have_text("Held up")
    page.get_by_role("button", name="New game").click()
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#bar h2")).to_have_text("Take a tile")
    person.wait().play(person.session.game.legal_moves()[0])
    person.click("#my-games")
    expect(page.locator("#shelf .review")).to_have_text("Held up")
    may_go_on.set()
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the review").click()
    expect(opened.value.locator("#review h2")).to_have_text("Review by greedy")


def test_the_tiny_game_is_against_its_solution_with_the_cards_and_the_rivals_turn_in_sight(
    page, sit
):
    person = sit("--components=tiny-1", "--seed=3").wait()
    assert person.session.save.seating.names == ["human", "equilibrium"]
    expect(page.locator("#decks .card:visible")).to_have_count(4)
    for _ in range(3):
        person.play(person.session.game.legal_moves()[-1])
    lines = page.locator("#latest div")
    assert [line.get_attribute("title") for line in lines.all()] == person.moves[3:] != []
    person.click("#new")
    expect(page.locator("select[name=White]")).to_have_value("equilibrium (perfect)")
    assert not re.search("solo|Advanced", page.text_content("#choices"))
