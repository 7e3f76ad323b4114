"""The arena's promises about chance, on simulated matches whose truth is known."""

from dataclasses import astuple

import numpy as np
import pytest
from scipy.special import ndtr

from small_islands_agents.arena.matches import Schedule
from small_islands_agents.arena.ratings import Meetings, nash_mixture, rate
from small_islands_agents.reports.intervals import (
    anytime_estimate,
    mean_estimate,
    order_is_decided,
    resampled,
    share_estimate,
)
from small_islands_env.model import win_shares

MATCHES = 1_000


def simulate(rng, deals, players=2, luck=4.0, edge=0.0):
    """[deals, rotations, agents] Scores. A seat's luck on a deal stays as the agents rotate."""
    of_seat = rng.normal(0, luck, (deals, players))
    rotated = np.stack([np.roll(of_seat, turn, axis=1) for turn in range(players)], axis=1)
    skill = edge * (np.arange(players) == 0)
    return np.round(50 + rotated + skill + rng.normal(0, 4, rotated.shape))


def shares_of(scores):
    """[deals, agents]"""
    return win_shares(scores.reshape(-1, scores.shape[2])).reshape(scores.shape).mean(axis=1)


def coverage(estimates, truth):
    return np.mean([estimate.low <= truth <= estimate.high for estimate in estimates])


@pytest.mark.parametrize(
    ("players", "deals", "luck"), [(2, 25, 4), (2, 100, 0), (2, 500, 8), (3, 60, 4), (4, 100, 4)]
)
def test_intervals_cover_the_truth_95_times_in_100(players, deals, luck):
    rng = np.random.default_rng(0)
    matches = [simulate(rng, deals, players, luck) for _ in range(MATCHES)]
    assert (
        0.93 <= coverage([share_estimate(shares_of(m)[:, 0]) for m in matches], 1 / players) <= 0.97
    )
    assert 0.93 <= coverage([mean_estimate(m[..., 0].mean(axis=1)) for m in matches], 50) <= 0.97


def test_a_sweep_and_a_few_deals_claim_little():
    assert share_estimate(np.ones(100)).low == pytest.approx(0.963, abs=0.001)  # Wilson's
    assert share_estimate(np.ones(100)).high == 1
    assert share_estimate(np.zeros(100)).low == 0
    assert share_estimate(np.zeros(100)).high == pytest.approx(0.037, abs=0.001)
    assert share_estimate(np.array([0.5])).low < 0.1
    assert share_estimate(np.full(20, 0.5)).low < 0.48
    assert mean_estimate(np.array([40.0])).high == np.inf


def stopping_deal(shares):
    looks = (chunk.stop for chunk in Schedule(2, 2).batches(len(shares)))
    return next((deals for deals in looks if order_is_decided(shares[:deals])), None)


def test_early_stopping_keeps_its_error_rate_where_peeking_does_not():
    rng = np.random.default_rng(1)
    matches = [shares_of(simulate(rng, 1_000, luck=0)) for _ in range(MATCHES)]
    assert np.mean([stopping_deal(shares) is not None for shares in matches]) <= 0.05
    looks = [chunk.stop for chunk in Schedule(2, 2).batches(1_000)]
    peeks = [coverage([share_estimate(m[:n, 0]) for n in looks], 0.5) < 1 for m in matches[:300]]
    assert np.mean(peeks) > 0.1


def test_the_error_rate_holds_for_the_widest_spread_and_a_look_after_every_deal():
    rng, stopped = np.random.default_rng(2), []
    for _ in range(100):
        wins = rng.integers(2, size=100).astype(float)
        shares = np.column_stack([wins, 1 - wins])
        stopped.append(any(order_is_decided(shares[:deals]) for deals in range(1, 101)))
    assert np.mean(stopped) <= 0.05


def test_early_stopping_finds_a_real_lead_soon():
    rng = np.random.default_rng(3)
    stops = [stopping_deal(shares_of(simulate(rng, 2_000, edge=2))) for _ in range(50)]
    assert max(stops) <= 500


def test_an_anytime_interval_is_wider_than_a_fixed_one():
    shares = shares_of(simulate(np.random.default_rng(4), 500, edge=2))[:, 0]
    fixed, anytime = share_estimate(shares), anytime_estimate(shares)
    assert 0.5 < anytime.low < fixed.low < fixed.high < anytime.high < fixed.high + 0.03
    assert anytime_estimate(np.zeros(50)).low == 0
    assert anytime_estimate(np.ones(50)).high == 1


def test_ratings_find_known_strengths():
    rng, truth = np.random.default_rng(5), np.array([0.0, 100, 300])
    seating = np.tile(Schedule(3, 2).seatings(0), (500, 1))
    scores = truth[seating] * np.log(10) / 400 + rng.gumbel(size=seating.shape)
    ratings = rate(Meetings.of(np.arange(500).repeat(6), seating, scores), 3, anchor=0)
    for rating, true in zip(ratings, truth, strict=True):
        assert rating.low <= true <= rating.high
        assert rating.high - rating.low < 60


@pytest.mark.parametrize(
    ("strengths", "deals", "luck"),
    [((0, 0), 4, 0), ((0, 0), 6, 2), ((0, 0), 12, 0), ((0, 0), 100, 2), ((0, 100, 250), 8, 1)],
)
def test_the_interval_of_a_rating_covers_the_truth_with_few_deals(strengths, deals, luck):
    rng, schedule = np.random.default_rng(6), Schedule(len(strengths), 2)
    seating = np.tile(schedule.seatings(0), (deals, 1))
    deal, ratings = np.arange(deals).repeat(schedule.games_per_deal), []
    for _ in range(400):
        # The seats' luck on a deal is shared by its games, and leaves each game's odds as they are.
        noise = rng.normal(size=len(deal)) + luck * rng.normal(size=deals)[deal]
        gap = np.diff(np.take(strengths, seating))[:, 0]
        second_wins = ndtr(noise / np.hypot(1, luck)) < 1 / (1 + 10 ** (-gap / 400))
        scores = np.column_stack([~second_wins, second_wins]).astype(int)
        ratings.append(rate(Meetings.of(deal, seating, scores), len(strengths), anchor=0)[-1])
    assert 0.935 <= coverage(ratings, strengths[-1]) <= (1 if deals < 10 else 0.985)


def test_values_of_one_group_count_as_one_sample():
    values = np.random.default_rng(7).random(12)
    groups = np.arange(12).repeat(5)
    for estimate in (mean_estimate, share_estimate):
        assert astuple(estimate(values[groups], groups)) == pytest.approx(astuple(estimate(values)))
    (drawn,) = resampled(lambda weights: np.average(values[groups], weights=weights)[None], groups)
    assert astuple(drawn) == pytest.approx(astuple(mean_estimate(values)), abs=0.02)


def test_the_nash_mixture_of_a_lopsided_cycle():
    gains = np.array([[0, 1, -2, 1], [-1, 0, 3, 1], [2, -3, 0, 1], [-1, -1, -1, 0]])
    assert nash_mixture(0.5 + gains / 10) == pytest.approx([3 / 6, 2 / 6, 1 / 6, 0])


def test_a_sweep_has_a_finite_and_uncertain_rating():
    seating = np.tile([[0, 1], [1, 0]], (50, 1))
    winner, _ = rate(Meetings.of(np.arange(50).repeat(2), seating, 1.0 - seating), 2, anchor=1)
    assert 400 < winner.low < winner.mean - 100
    assert winner.mean + 100 < winner.high < np.inf
