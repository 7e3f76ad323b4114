import numpy as np
import pytest

from small_islands_train.studies.estimates import mean, resampled, share
from small_islands_train.studies.timing import _regret_row


@pytest.mark.parametrize("estimate", [mean, share])
def test_intervals_cover_the_truth_although_a_games_items_are_alike(estimate):
    rng, covered = np.random.default_rng(0), 0
    for _ in range(1_000):
        games = np.arange(80).repeat(rng.integers(1, 12, 80))
        found = estimate(rng.random(len(games)) < rng.beta(0.6, 1.4, 80)[games], games)
        covered += found.low <= 0.3 <= found.high
    assert 925 <= covered <= 975


def test_a_share_never_seen_still_has_an_interval_and_nothing_seen_has_none():
    games = np.arange(50)
    assert 0.05 < share(np.zeros(50), games).high < 0.1
    assert share(np.zeros(50), games, games < 0) is None


def test_resampling_agrees_with_the_formula():
    games = np.arange(200).repeat(5)
    values = np.random.default_rng(0).normal(size=200)[games]
    (found,) = resampled(lambda weights: np.array([weights @ values / weights.sum()]), games)
    wanted = mean(values, games)
    assert (found.low, found.high) == pytest.approx((wanted.low, wanted.high), abs=0.03)


def test_noise_alone_makes_no_regret_and_true_gains_do():
    noise, games = np.random.default_rng(0).normal(size=(4_000, 16, 2)), np.arange(4_000)
    assert abs(_regret_row("", noise, games)["regret in points"].mean) < 0.02
    gains = noise + np.where(games % 4, -3, 2)[:, None, None]
    assert _regret_row("", gains, games)["regret in points"].mean == pytest.approx(0.5, abs=0.02)
