"""Component sets at the limits of the rules, played so as to fill the arrays."""

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env.engine.constants import FLOWER, SIZE, SPOTS, coordinates

EVERYTHING = {"per": dict.fromkeys(("flower", "fruit", "leaf", "temple", "port"), 20)} | {
    "plus": 20,
    "scarcest": 20,
    "commonest": 20,
    "size": [[2, 20]],
}
ALWAYS = {"at_least": {"flower": 0}}


def rules_with(coasts, players=2, mode="normal"):
    tile = [{"corners": corners, "symbols": ["flower"] * 4, "spots": 4} for corners in coasts]
    components = {
        "format": 1,
        "name": "extreme",
        "starting_tiles": {f"s{n}": tile for n in range(4)},
        "tiles": {f"t{n}": tile for n in range(60)},
        "objectives": {f"o{n}": {"mission": ALWAYS, "reward": EVERYTHING} for n in range(32)},
        "missions": {f"m{n}": ALWAYS for n in range(32)},
        "rewards": {f"r{n}": EVERYTHING | {"discovery": True} for n in range(32)},
        "bonus_tokens": ["flower", "fruit", "leaf", "any"],
        "discovery_tokens": [20] * 24,
        "solo": {"easy": 200, "medium": 200, "hard": 200},
    }
    return si.Rules(players, mode, components)


def play_out(rules, backend):
    """Take while there are tiles, lay them in a line to the east, use no token, and build."""
    game, layout = si.Game(rules, backend=backend), si.layout(rules)
    place = layout.actions["place"]
    while not game.done:
        assert (game.observe() <= layout.observation_high).all()
        legal = np.flatnonzero(game.mask())
        if place.start <= legal[0] < place.stop:
            cells = game._state.cell_position[0]
            game.step(legal[cells[(legal - place.start) % len(cells)].argmax()])
        else:
            game.step(legal[-1 if game.phase == "bonus" else 0])
    return game, si.Observation(rules, game.observe(0))


def test_all_land_makes_one_huge_island_and_strands_everyone(backend):
    game, seen = play_out(rules_with(["NE SE SW NW"]), backend)
    laid = 64 - 2 * 2  # each player keeps two
    assert game.ending == "stranded"
    assert seen.islands[0, [FLOWER, SPOTS, SIZE], 1].tolist() == [4 * laid, 4 * laid, laid]
    assert game.scores == [20 + 3 * 20 * 4 * laid + 20] * 2
    assert coordinates(seen.last_laid)[0] == laid - 1
    assert seen.cells_used == 2 * laid + 2


def test_two_regions_on_all_64_tiles(backend):
    game, seen = play_out(rules_with(["NE", "SW"], 1, "advanced"), backend)
    assert seen.regions_laid == 2 * (64 - 2)
    assert seen.islands[0, FLOWER].sum() == 4 * 2 * (64 - 2)
    flowers = seen.islands[0, FLOWER, seen.house_region[0, 0, :4]].astype(int)
    assert game.scores == [sum(20 + 3 * 20 * flowers + 20), 200 + 2]


def test_all_sea_has_no_island_and_a_shared_win(backend):
    game, seen = play_out(rules_with([], 4), backend)
    assert (game.ending, game.scores, game.rewards) == ("tiles", [0] * 4, [0] * 4)
    assert not seen.islands.any()


@pytest.mark.parametrize("coasts", [["NE SE SW NW"], ["NE", "SW"]])
def test_an_extreme_position_can_be_imagined(backend, coasts):
    game, seen = play_out(rules_with(coasts, 2, "advanced"), backend)
    world = si.Batch.imagine(game.rules, seen.rows, backend=backend)
    assert np.array_equal(world.observe(0), seen.rows)
