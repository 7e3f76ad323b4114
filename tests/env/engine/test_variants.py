"""Other numbers and fixed boards, at the corners that the reference games do not reach."""

import random

import numpy as np
import pytest

import small_islands_env as si
from referee import Referee
from small_islands_env import model
from support import DATA, random_variant, standard_content

TWO_ISLANDS = si.Rules(components=DATA / "cases" / "two-islands.toml").component_set.content()


def check_against_the_referee(rules, seed):
    game, twin = si.Game(rules, seed, backend="numba"), si.Game(rules, seed)
    referee, rng = Referee(rules.to_dict(), game.deal()), random.Random(seed)
    steps, move, high = referee.play(), None, si.layout(rules).observation_high
    while True:
        seat, phase, moves = steps.send(move)
        assert (game.seat, game.phase, game.scores) == (seat, phase, referee.scores)
        assert game.legal_moves() == sorted(moves)
        assert np.array_equal(game._state.rows, twin._state.rows)
        assert np.array_equal(game.mask(), twin.mask())
        assert (game.observe() <= high).all()
        if game.done:
            assert game.ending == referee.ending
            return game
        kind = rng.choice(sorted({move.split()[0] for move in moves}))
        move = rng.choice(sorted(move for move in moves if move.startswith(kind)))
        twin.step(game.action(move))
        game.play(move)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_variant_agrees_with_a_plain_reading_of_the_rules(seed):
    game = check_against_the_referee(random_variant(seed), seed)
    if seed % 5 == 0:
        assert np.array_equal(si.Game.from_record(game.record()).observe(), game.observe())


@pytest.mark.slow
def test_twelve_starting_tiles_apart_and_sixty_in_a_line_fill_the_largest_arrays(backend):
    land = [{"corners": "NE SE SW NW", "symbols": ["flower"] * 4, "spots": 4}]
    content = standard_content() | {
        "format": 2,
        "starting_tiles": {f"s{n:02}": land for n in range(12)},
        "tiles": {f"t{n:02}": land for n in range(60)},
        "rules": {"hand": 0},
        "board": {"tiles": {f"s{n:02}": f"20,{20 - 3 * n} r0" for n in range(12)}},
    }
    rules = si.Rules(components=content)
    game, place = si.Game(rules, backend=backend), si.layout(rules).actions["place"]
    while not game.done:
        seen, legal = si.Observation(rules, game.observe()), np.array(game.legal_actions())
        if game.phase == "place":
            assert seen.open_hand[0, 0, 0] < 65  # which stands for a hidden tile
            cells = seen.cell_position[0]
            legal = legal[[cells[(legal - place.start) % len(cells)].argmax()]]
        game.step(legal[-1])
    seen = si.Observation(rules, game.observe())
    assert (seen.cells_used, seen.regions_laid) == (4 * 12 + 2 * 60, 72)
    assert model.coordinates(seen.last_laid) == (80, 20)
    assert model.islands(seen).counts[model.Count.SIZE].tolist() == [61] + [1] * 11
    assert np.array_equal(si.Batch.imagine(rules, seen.rows).observe(), seen.rows)


def test_a_variant_of_the_standard_set_keeps_its_layout_but_for_the_bound_of_navigation():
    content = standard_content() | {"format": 2, "rules": {"rounds": 3, "navigation": 12}}
    standard, variant = si.layout(si.Rules()), si.layout(si.Rules(components=content))
    assert variant.actions == standard.actions
    differs = variant.observation_high != standard.observation_high
    assert (standard.observation_high[differs], variant.observation_high[differs]) == (6, 12)


@pytest.mark.parametrize(
    ("players", "numbers", "cause"),
    [
        (1, {}, "solo: a set with the table"),
        (4, {}, "objectives: has 3 cards, and normal mode needs 4"),
        (2, {"cards": 2}, "objectives: has 3 cards, and normal mode needs 4"),
        (3, {"hand": 1, "market": 1}, "tiles: has 3 tiles, and the hands and the market need 4"),
    ],
)
def test_a_set_that_is_too_small_for_its_players_is_refused(players, numbers, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        si.Rules(players, components=TWO_ISLANDS | {"rules": TWO_ISLANDS["rules"] | numbers})


def test_a_deal_has_an_order_for_each_round():
    rules = si.Rules(components=TWO_ISLANDS)
    deal = si.Game(rules).deal()
    assert len(deal["objectives"]) == 1
    with pytest.raises(si.InvalidInput, match=r"deal\.objectives"):
        si.Game(rules, deal=deal | {"objectives": deal["objectives"] * 4})
