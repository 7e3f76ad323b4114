import zlib

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from support import SETUPS, odd_rules, step_randomly


def self_play(rules, games):
    batch, greedy, history = si.Batch(rules, games, seed=5), agents.load("greedy", rules), []
    while not batch.done.all():
        history.append(greedy.act(batch.observe(), batch.mask()))
        batch.step(history[-1])
    return batch, np.array(history)


@pytest.mark.parametrize("rules", [si.Rules(*setup) for setup in SETUPS] + odd_rules()[::5])
def test_it_outscores_random_play_under_any_rules(rules):
    players = slice(rules.players)
    random = step_randomly(si.Batch(rules, 8, seed=5))
    assert self_play(rules, 8)[0].scores[:, players].mean() > random.scores[:, players].mean()


def test_it_beats_random_with_a_good_score():
    mine = agents.match(["greedy", "random"], games=100).standings[0]
    assert mine.win_share.mean >= 0.99
    assert mine.score.mean >= 45


@pytest.mark.parametrize(
    ("players", "mode", "checksum"),
    [(2, "normal", 3293220600), (3, "advanced", 2798997005), (1, "normal", 2338791874)],
)
def test_its_conduct_is_frozen(players, mode, checksum):
    history = self_play(si.Rules(players, mode), 12)[1]
    assert zlib.crc32(history.astype("<i8").tobytes()) == checksum
