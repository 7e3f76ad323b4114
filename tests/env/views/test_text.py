"""The prompt tells the rules that are in force. tests/agents has the agents that read it."""

import zlib
from dataclasses import replace

import numpy as np

import small_islands_env as si
from short_games import TWO_ISLANDS, short, variants
from small_islands_env import views
from support import DATA, play_randomly


def prompts(rules):
    game, history, rng = si.Game(rules, backend="numba"), [], np.random.default_rng(0)
    while not game.done:
        yield game, history
        history.append((game.seat, str(rng.choice(game.legal_moves()))))
        game.play(history[-1][1])


def test_the_primer_of_the_standard_game_stays_as_it_is():
    assert zlib.crc32(views.primer(si.Rules(1, "advanced")).encode()) == 3437697305


def test_the_primer_has_a_variants_numbers_and_leaves_out_what_it_lacks():
    primer = views.primer(TWO_ISLANDS)
    for said in ("of one round", "only on these cells: 0,1 2,0 3,1", "one secret card", "place it"):
        assert said in primer
    assert "once two turns" in primer
    assert "one token" in primer
    assert not [word for word in ("adds a port", "Grey", "keep", "fewer than") if word in primer]
    primer = views.primer(short(rounds=3, navigation=9, hand=1, cards=2, houses=5))
    for said in ("up to 3 rounds", "of two cards", "your two tiles", "5 houses", "fewer than 9"):
        assert said in primer


def test_in_every_variant_the_prompt_lists_the_legal_moves_and_counts_the_rounds():
    for rules in variants():
        for game, history in prompts(rules):
            if len(history) % 7:
                continue
            prompt = views.describe(rules, game.observe(), game.mask(), history)
            lines = [line for line in prompt.splitlines() if " => " in line]
            listed = [move for line in lines for move in line[1:].split(" => ")[0].split(" | ")]
            assert sorted(listed) == game.legal_moves()
            round_ = si.Observation(rules, game.observe()).round[0] + 1
            assert prompt.startswith(f"Round {round_} of {rules.numbers.rounds}.")
            if game.phase in ("place", "bonus", "house"):
                assert f"\n round {round_}: " in prompt


def test_a_seat_is_told_that_its_card_lies_face_up_and_its_rival_sees_it():
    game = si.Game(replace(TWO_ISLANDS, face_up=[0]))
    own, rivals = (views.describe(game.rules, game.observe(s), game.mask(s)) for s in (0, 1))
    assert "everyone sees the played card of seat 0" in views.primer(game.rules)
    assert "plays its card face up" in own
    assert (own.count("\n plays o"), rivals.count("\n plays o")) == (1, 2)


def test_a_seat_without_houses_is_not_told_where_it_could_build():
    game = play_randomly(si.Game.load(DATA / "cases" / "table-no-house.json"), 1)
    while not any(move.startswith(("ship", "grey")) for move in game.legal_moves()) or game.seat:
        game.play(game.legal_moves()[-1])
    assert "ends the round; you have no house left" in views.describe(
        game.rules, game.observe(), game.mask()
    )
