"""The pictures agree with the rules, and show nothing that a seat may not know."""

import copy
import html
import re
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import islice, pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

import small_islands_env as si
from short_games import TWO_ISLANDS, short
from small_islands_env import render
from small_islands_env.render import words
from small_islands_env.render.position import position_of
from support import DATA, play_randomly, reference_games, standard_content


def positions(record):
    game = si.Game(si.Rules(**record["rules"]), deal=record["deal"], backend="numba")
    for move in record["moves"]:
        game.play(move)
        yield game


@cache
def sample():
    """Reference games that among them have every pair of these traits."""
    chosen, met = [], set()
    for record in reference_games() + reference_games("variant-games"):
        rules = si.Rules(**record["rules"])
        kind = rules.components == "standard-1", rules.numbers.cards > 1, bool(rules.board.tiles)
        pairs = {(rules.players, rules.mode), (kind, rules.mode), (kind, rules.house_spots)}
        if not pairs <= met:
            chosen.append(record)
            met |= pairs
    return chosen


def tokens_and_houses(record):
    return sum(move.startswith(("cover", "house")) for move in record["moves"])


@pytest.mark.parametrize("record", sample())
def test_the_marks_add_up_to_each_islands_counts(record):
    *_, game = positions(record)
    view = position_of(game, "all")
    for island in view.board.islands:
        faces = [view.board.faces[cell].marks[letter] for cell, letter in island.regions]
        drawn, counts = Counter(mark.kind for marks in faces for mark in marks), island.counts
        assert (
            drawn["spot"] == max(0, counts["spot"] - counts["house"]) or not game.rules.house_spots
        )
        for kind in ("flower", "fruit", "leaf", "temple", "port", "house"):
            assert drawn[kind] == counts[kind]
    assert [player.score for player in view.players] == game.scores
    assert [player.score for player in position_of(game, 0).players] == game.scores
    assert "Game over" in ElementTree.fromstring(render.svg(game))[0].text
    assert render.text(game).isascii()
    frame = render.parts(game, "all")
    for player in view.players[: game.rules.players]:
        points = sum(int(round_[player.seat]["points"]) for round_ in frame["rounds"])
        assert points + player.ship_points == player.score
        assert player.houses_left == game.rules.numbers.houses - len(player.houses)
        assert sum(house["seat"] == player.seat for house in frame["houses"]) == len(player.houses)


@pytest.mark.parametrize("record", sorted(sample(), key=tokens_and_houses)[-2:])
def test_houses_and_tokens_stay_where_they_were_put(record):
    def placed(game):
        faces = position_of(game).board.faces
        return {
            (cell, letter, at, mark.seat if mark.kind == "house" else "token")
            for cell, face in faces.items()
            for letter, marks in enumerate(face.marks)
            for at, mark in enumerate(marks)
            if mark.seat is not None
        }

    history = [placed(game) for game in islice(positions(record), 0, None, 3)]
    assert history[-1]
    assert all(before <= after for before, after in pairwise(history))


@pytest.mark.parametrize("draw", [render.text, render.svg])
def test_another_seats_secrets_show_only_in_the_view_of_all(draw):
    record = play_randomly(si.Game(si.Rules(players=3, mode="advanced"), seed=1), 9).record()
    other = copy.deepcopy(record)
    tiles = other["deal"]["tiles"]
    tiles[2:4], tiles[9:11] = tiles[9:11], tiles[2:4]  # seat 1's hand, and the top of the pile
    _, play, keep = other["moves"][5].split()
    other["moves"][5] = f"choose {keep} {play}"  # seat 1's mission
    one, two = si.Game.from_record(record), si.Game.from_record(other)
    assert draw(one, 0) == draw(two, 0) == draw(two)
    assert draw(one, 2) == draw(two, 2)
    assert draw(one, 1) != draw(two, 1)
    assert draw(one, "all") != draw(two, "all")
    assert [tile.name for tile in position_of(two, "all").upcoming] == tiles[9:12]


@pytest.mark.parametrize("mode", ["normal", "advanced"])
def test_revealed_cards_show_to_their_seats_alone_and_not_as_a_scoring(mode):
    record = play_randomly(si.Game(short(3, mode), seed=1), 24).record()
    revealing = {**record, "rules": {**record["rules"], "reveal": [0, 2]}}
    turns = 0
    for plain, game in zip(positions(record), positions(revealing), strict=True):
        in_turns, truth = game.phase in ("turn", "place", "bonus"), position_of(plain, "all")
        turns += in_turns
        for seat in range(3):
            usual, view = position_of(plain, seat), position_of(game, seat)
            expected = list(usual.players)
            for rival in {0, 1, 2} - {seat} if in_turns and seat != 1 else ():
                played = [held for held in truth.players[rival].cards if held[0] == "plays"]
                assert len(played) == len(game.rules.decks)
                expected[rival] = replace(expected[rival], cards=tuple(played))
            assert list(view.players) == expected
            assert (words.status(view), words.supply(view)) == (
                words.status(usual),
                words.supply(usual),
            )
    assert 5 < turns < 20


@pytest.mark.parametrize("draw", [render.text, render.svg])
def test_a_picture_says_who_sees_cards(draw):
    def drawn(**rules):
        return html.unescape(draw(si.Game(si.Rules(**rules))))

    assert "White sees the rivals' played cards" in drawn(reveal=[1])
    assert "Red and White see the rivals' played cards" in drawn(reveal="all")
    assert "Red plays its card face up" in drawn(face_up=[0])
    assert "played cards" not in drawn() + drawn(players=1, reveal="all")


def test_a_face_up_card_shows_to_everyone_and_its_owner_is_told():
    game = si.Game(replace(TWO_ISLANDS, face_up=[0]))
    for seat, cards in ((0, [1, 0]), (1, [1, 1])):
        frame = render.parts(game, seat)
        assert [len(player["cards"]) for player in frame["players"]] == cards
        assert frame["watched"] == (seat == 0)


def test_a_variant_shows_its_cells_and_nothing_that_it_lacks():
    game = si.Game(TWO_ISLANDS)
    frame, text = render.parts(game), render.text(game)
    assert sorted((cell["x"], cell["y"]) for cell in frame["openCells"]) == [(0, 1), (2, 0), (3, 1)]
    assert (frame["status"], frame["newest"]) == ("Red takes a tile", None)
    assert frame["supply"] == ["Ships may land in 2 turns", "0 tiles in the pile"]
    assert text.count("|open|") == 3
    assert not [word for word in ("holds", "keeps", "offered") if word in text]
    assert len(render.parts(play_randomly(game, 2))["openCells"]) == 2
    components = TWO_ISLANDS.component_set
    assert "rounds = 1, navigation = 2, hand = 0" in render.svg(components)
    assert "board: a fixed start, and only 3 cells" in render.text(components)


@pytest.mark.slow
@pytest.mark.parametrize("record", sample()[1::4])
def test_the_status_names_just_the_kinds_of_move_that_are_legal(record):
    said = {"take": "takes a", "ship": "lands", "grey": "lands", "discard": "discards"}
    for game in positions(record):
        if game.phase == "turn" or (game.phase == "place" and "discard" in game.legal_moves()[0]):
            status = words.status(position_of(game))
            legal = {said[move.split()[0]] for move in game.legal_moves()}
            assert {word for word in said.values() if word in status} == legal


def test_a_rivals_discovery_is_a_question_mark():
    def discovers(record):
        return record["rules"].get("players") == 2 and record["rules"].get("mode") == "advanced"

    games = (game for record in filter(discovers, reference_games()) for game in positions(record))
    game = next(g for g in games if si.Observation(g.rules, g.observe(0)).discovered[0, 1].any())
    public, own = position_of(game, 0).players[1], position_of(game, 1).players[1]
    assert public.discoveries == (None,)
    assert own.score == game.scores[1] == public.score + own.discoveries[0]
    assert f"White (seat 1): {public.score}+? points" in render.text(game, 0)
    play_randomly(game)
    assert position_of(game, 0).players[1].houses == position_of(game, 1).players[1].houses
    assert "?" not in str(render.parts(game, 0)["rounds"])


def test_the_text_names_what_moves_name():
    record = play_randomly(si.Game(seed=2)).record()
    game = next(game for game in positions(record) if game.phase == "bonus")
    islands = set(re.findall(r"^  (\S+[ab]) ", render.text(game), re.MULTILINE))
    covered = {move.split()[1] for move in game.legal_moves() if move.startswith("cover")}
    assert covered
    assert covered <= islands


def test_pictures_say_who_plays_which_colour():
    game, names = si.Game(), ["champion-2", f"<b>{'runs/' * 30}mine"]
    assert "Red (seat 0, champion-2):" in render.text(game, names=names)
    texts = [node.text for node in ElementTree.fromstring(render.svg(game, names=names)).iter()]
    red, white = texts.index("Red"), texts.index("White")
    assert "champion-2" in texts[:red]
    assert [text for text in texts[red:white] if text and re.fullmatch("….{40,55}/mine", text)]
    with pytest.raises(si.InvalidInput, match="names: must have exactly 2 entries"):
        render.text(game, names=["champion-2"])


def test_a_seat_without_a_ship_or_a_house_is_offered_none():
    game = play_randomly(si.Game.load(DATA / "cases" / "table-no-house.json"), 1)
    tips = {island["tip"] for island in render.parts(game, 0)["islands"]}
    assert tips == {"You have no house left", "You have a house here already"}
    game = si.Game.load(DATA / "cases" / "table-no-ship.json")
    frame = render.parts(game)
    assert frame["status"].endswith("Red takes a tile")
    assert frame["supply"][0] == "Only White has a ship left, and may land now"


def test_pixels_have_one_size_and_belong_to_the_caller():
    game = si.Game(si.Rules(players=4))
    first, later = render.pixels(game), render.pixels(play_randomly(game, 60), "all")
    assert first.shape == later.shape == (800, 1280, 3)
    assert first.dtype == np.uint8
    assert first.flags.writeable
    assert first[15:45, 15:400].min() < 60  # the heading's ink: a font was found
    assert not np.array_equal(first, later)


@pytest.mark.parametrize("seat", [-1, 2, "0", "everyone", True])
def test_a_seat_that_does_not_exist_is_refused(seat):
    with pytest.raises(si.InvalidInput, match="seat: must be"):
        render.text(si.Game(), seat)


@pytest.mark.parametrize("draw", [render.text, render.svg, render.pixels])
def test_what_is_not_one_game_is_refused_with_the_way_to_make_one(draw):
    batch = si.Batch(si.Rules(), 2)
    for other in (batch, batch.observe()[0], si.Observation(batch.rules, batch.observe()), None):
        with pytest.raises(si.InvalidInput, match=r"must be one Game, .* si\.Game\.imagine"):
            draw(other)


def test_a_reward_for_free_spots_is_worded_drawn_and_explained():
    content = standard_content()
    for card in content["objectives"].values():
        card["reward"] = {"per": {"spot": 2}}
    game = play_randomly(si.Game(si.Rules(4, components=content), seed=1))
    _, pays = render.parts(game.rules.component_set)["cards"]["o01"]["lines"]
    assert "per free spot" in pays["words"]
    assert "#si-spot" in pays["art"]
    houses = [house for player in position_of(game).players for house in player.houses]
    assert any(house.counts["house"] for house in houses)
    assert all(h.points == 2 * (h.counts["spot"] - h.counts["house"]) for h in houses)


@pytest.mark.slow
@pytest.mark.parametrize("record", sample()[::4])
def test_tips_offer_the_legal_houses_and_what_they_then_bring(record):
    before, built = None, 0
    for move, game in zip(record["moves"], positions(record), strict=True):
        if before and move.startswith("house"):
            offer, seat = before.outlooks[move.split()[1]], before.observer
            house = position_of(game, seat).players[seat].houses[-1]
            assert (house.points, house.discovered) == (offer.pays, offer.discovers)
            built += 1
        if before := game.phase == "house" and position_of(game):
            sites = [name for name, outlook in before.outlooks.items() if outlook.buildable]
            assert sorted(f"house {name}" for name in sites) == game.legal_moves()[:-1]
    assert built == sum(move.startswith("house") for move in record["moves"])


@pytest.mark.parametrize(("players", "mode"), [(2, "advanced"), (4, "normal"), (4, "advanced")])
@pytest.mark.parametrize("seat", [0, "all"])
def test_card_text_can_be_read_when_every_seat_holds_all_its_cards(players, mode, seat):
    def sizes(node, scale=1.0):
        scale *= float(re.search(r"scale\((.*?)\)|$", node.get("transform", ""))[1] or 1)
        if (node.text or "").startswith(("Island needs", "House pays")):
            yield scale * float(node.get("font-size"))
        for child in node:
            yield from sizes(child, scale)

    game = play_randomly(si.Game(si.Rules(players, mode)), 3)
    assert min(sizes(ElementTree.fromstring(render.svg(game, seat)))) >= 11
