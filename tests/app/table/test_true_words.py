"""What the table says that a seat may do, against its legal moves, in real Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

import small_islands_env as si
from app.table.games import TWO_ISLANDS, case, saved, short_rules
from small_islands_app.chronicle import Chronicle
from small_islands_app.table.page import art
from small_islands_env import render
from support import play_randomly, reference_games, variant_rules

pytestmark = pytest.mark.slow

# Each position's step, by the page's own code: its words, and the moves that its controls lead to.
STEPS = """async (content) => {
  const [drawings, states] = JSON.parse(content);
  const { art, html } = await import("/static/dom.js");
  const { offer } = await import("/static/phases.js");
  const { parse } = await import("/static/moves.js");
  const { howToPlay } = await import("/static/rules.js");
  Object.assign(art, drawings);
  const text = (...parts) => html("p", {}, parts.flat(9).map((part) => [part, " "])).textContent;
  const steps = states.map((state) => {
    const { title, help, controls, mayPass } = offer(state, {}, null);
    const some = state.legal.filter((_, n) => n % Math.ceil(state.legal.length / 4) === 0);
    const made = some.map((move) => [move, offer(state, parse(move), null).move ?? "pass"]);
    return { words: text(title, controls, help), mayPass, made };
  });
  return [text(howToPlay(states[0].frame)), steps];
}"""


def check_step(game, frame, step):
    """Returns the names of the rare cases that this position is."""
    legal, seen = game.legal_moves(), si.Observation(game.rules, game.observe())
    kinds, words = {move.split()[0] for move in legal}, step["words"]
    tips = " ".join(island["tip"] or "" for island in frame["islands"])
    allowed, lands = int(seen.houses_allowed[0, 0]), bool(kinds & {"ship", "grey"})
    assert all(move == made for move, made in step["made"])
    assert step["mayPass"] == ("pass" in kinds)
    if game.phase == "turn":
        assert ("takes a tile" in frame["status"]) == ("Take a tile" in words) == ("take" in kinds)
        assert ("lands a ship" in frame["status"]) == ("Landing ends" in words) == lands
        assert lands or frame["supply"][0] != "Ships may land now"
        assert ("Land your ship" in words, "grey ship" in words) == (
            "ship" in kinds,
            "grey" in kinds,
        )
        assert "your own ship scores" not in words or "ship" in kinds
        assert "first to build" not in words or allowed
        assert re.findall(r"joins the (\d)", words) in ([], [str((seen.hand > 0).sum())])
    if game.phase == "choose":
        promised = re.findall(r"you may build (a|up to \d)", words)
        assert promised == ([] if not allowed else ["a" if allowed == 1 else f"up to {allowed}"])
        assert "third" not in words or game.rules.numbers.cards == 3
        assert "next round" not in words or seen.round[0] + 1 < game.rules.numbers.rounds
    if game.phase == "bonus":
        assert ("add a port" in words, "turn a resource" in words) == (
            "port" in kinds,
            "cover" in kinds,
        )
        into = {move.split()[3] for move in legal if move.startswith("cover")}
        assert set(re.findall(r"a (flower|fruit|leaf)", words)) == into
    if game.phase == "house":
        assert f"may build {min(allowed, len(legal) - 1)} more" in words
        offered = {f"house {island['name']}" for island in frame["islands"] if island["offer"]}
        assert offered == set(legal) - {"pass"}
    assert ("Discard" in words) == ("discard" in kinds) == ("discards" in frame["status"])
    assert allowed or not re.search("would pay|your house, it lacks", tips)
    rare = {
        "no ship": game.phase == "turn" and not seen.navigation[0] and not lands,
        "no tile": game.phase == "turn" and "take" not in kinds,
        "no house": game.phase == "choose" and not allowed,
        "no port": game.phase == "bonus" and "port" not in kinds,
        "discard": "discard" in kinds,
    }
    return {name for name, holds in rare.items() if holds}


def check_rules(rules, words):
    numbers, cards = rules.numbers, rules.component_set.cards
    discovers = any(c.reward and c.reward.discovery for c in cards if c.deck in rules.decks)
    assert ("discovery" in words, "automaton" in words) == (discovers, rules.solo)
    assert f"after {numbers.rounds} round" in words
    assert f"You have {numbers.houses} house" in words
    assert "Ships run out" in words
    assert re.findall(r"share (\d) grey", words) == [str(rules.grey_ships)] * bool(rules.grey_ships)
    assert re.findall(r"has had (\d+)", words) == [str(numbers.navigation)] * bool(
        numbers.navigation
    )
    assert "adds a port" not in words or numbers.port_tokens
    assert ("free spot" in words) == rules.house_spots
    assert not re.search("undefined|false|NaN", words)


def test_every_position_of_random_games_is_told_truly(page, sit):
    sit("greedy").wait()
    plain = (si.Rules(), si.Rules(1, "advanced"), short_rules(4, house_spots=False), TWO_ISLANDS)
    games = [play_randomly(si.Game(r, n)) for n, r in enumerate([*plain, *variant_rules()[:16]])]
    stories = [list(Chronicle.of(game).positions[:-1]) for game in games]
    stories += [case(name).positions[-3:] for name in ("table-no-ship", "table-no-house")]
    met = set()
    for story in stories:
        states = [{"frame": render.parts(game), "legal": game.legal_moves()} for game in story]
        for state in states:
            del state["frame"]["pieces"]  # most of the bytes, and none of the words
        words, steps = page.evaluate(STEPS, json.dumps([art(story[0].rules), states]))
        check_rules(story[0].rules, words)
        for game, state, step in zip(story, states, steps, strict=True):
            met |= check_step(game, state["frame"], step)
    assert met == {"no ship", "no tile", "no house", "no port", "discard"}


def test_a_seat_without_a_ship_or_a_house_is_promised_none(page, sit):
    person = sit("greedy", saved(case("table-no-ship"))).wait()
    assert not re.search("(?i)lands? a ship|Ships may land now", page.inner_text("body"))
    expect(page.locator("#step")).to_contain_text("No ship is left for you")
    person.click("#help")
    expect(page.locator("#rules")).to_contain_text("Ships run out")
    expect(page.locator("#rules")).not_to_contain_text("discovery")

    person = sit("greedy", saved(case("table-no-house"))).wait()
    assert "you may build" not in page.inner_text("#step").lower()
    while person.session.game.phase == "choose":
        expect(page.locator("#step")).to_contain_text("You have no house left")
        person.play(person.session.game.legal_moves()[0])
    page.keyboard.press("0")
    for island in page.locator(".island").all()[:3]:
        page.mouse.move(*person.point_of(f'[data-island="{island.get_attribute("data-island")}"]'))
        expect(page.locator("#island")).to_contain_text(re.compile("no house left|here already"))


def test_after_an_advanced_game_no_value_is_secret(page, sit):
    def rivals_discover(game):
        return si.Observation(game.rules, game.observe(0)).discovered[0, 1:].any()

    records = (g for g in reference_games() if g["rules"].get("mode") == "advanced")
    game = next(filter(rivals_discover, map(si.Game.from_record, records)))
    sit("greedy", saved(Chronicle.of(game)), "--seat=0").wait()
    assert "?" not in page.text_content("#panel")
    assert "a discovery token worth" in page.text_content("#rounds")


@pytest.mark.parametrize(("seat", "said"), [(0, "is seen early"), (1, "Nobody sees")])
def test_a_card_that_lies_face_up_is_not_called_secret(seat, said, page, sit):
    person = sit("greedy", "--face-up=0", f"--seat={seat}", "--seed=1").wait()
    while person.session.game.phase == "setup":
        person.play(person.session.game.legal_moves()[0])
    expect(page.locator("#step")).to_contain_text(said)
    assert ("No rival sees it" in page.text_content("#rules")) == (seat == 1)
    person.play(person.session.game.legal_moves()[0])
    expect(page.locator(".card.plays")).to_have_count(1 + seat)
    expect(page.locator(".supply")).to_contain_text("face up")
