import zlib

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from positions import is_compact, positions
from short_games import short, variants
from small_islands_agents.baselines import greedy, greedy_compiled
from small_islands_env.components import generate_components
from small_islands_env.model import legal_moves
from support import SETUPS, odd_rules, step_randomly

SMALL_ODD = list(filter(is_compact, odd_rules()))


def self_play(rules, games):
    batch, player, history = (
        si.Batch(rules, games, 5, backend="numba"),
        agents.load("greedy", rules),
        [],
    )
    while not batch.done.all():
        history.append(player.act(batch.observe(), batch.mask()))
        batch.step(history[-1])
    return batch, np.array(history)


@pytest.mark.parametrize("rules", [si.Rules(*setup) for setup in SETUPS] + SMALL_ODD[::5])
def test_it_outscores_random_play_under_any_rules(rules):
    players = slice(rules.players)
    random = step_randomly(si.Batch(rules, 8, 5, backend="numba"))
    assert self_play(rules, 8)[0].scores[:, players].mean() > random.scores[:, players].mean()


def test_it_beats_random_with_a_good_score():
    mine = agents.match(["greedy", "random"], games=100, backend="numba").standings[0]
    assert mine.win_share.mean >= 0.99
    assert mine.score.mean >= 45


@pytest.mark.parametrize(
    ("players", "mode", "checksum"),
    [(2, "normal", 3293220600), (3, "advanced", 2798997005), (1, "normal", 2338791874)],
)
def test_its_conduct_is_frozen(players, mode, checksum):
    history = self_play(si.Rules(players, mode), 12)[1]
    assert zlib.crc32(history.astype("<i8").tobytes()) == checksum


@pytest.mark.parametrize(
    "rules",
    [
        *(si.Rules(1), si.Rules(3, "advanced", house_spots=False), *SMALL_ODD[::3], *variants()),
        si.Rules(2, "advanced", generate_components(1, "extreme")),
    ],
)
def test_its_scores_have_the_same_bits_with_and_without_numba(rules):
    observations, masks = positions(rules)
    moves = legal_moves(si.Observation(rules, observations), masks)
    assert (greedy_compiled.scores(moves) == greedy.scores(moves)).all()


def test_it_saves_no_house_for_rounds_that_a_variant_lacks():
    rules = short(rounds=1, navigation=6, houses=1)
    seen = si.Observation(rules, positions(rules, 8)[0])
    assert (greedy.spare_houses(seen) == 1 - seen.houses_built[:, 0]).all()
