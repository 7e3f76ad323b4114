from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import own_networks as own
import small_islands_env as si
from small_islands_agents.network import make_network
from small_islands_train.ppo import Minibatch, PPORecipe, estimate
from small_islands_train.ppo.advantages import USUAL_ERROR, gae
from small_islands_train.ppo.loss import draw, ppo_terms


def terms_of(playing, segment, estimates=None):
    rows = np.random.default_rng(0).permutation(len(segment.complete))
    estimates = estimates or estimate(segment, playing.recipe)
    minibatch = Minibatch.of(segment, estimates, rows, playing.network)
    return ppo_terms(minibatch, minibatch.inputs.run(playing.network), 0.2)


@pytest.mark.parametrize(
    ("outcomes", "complete", "expected"),
    [
        (
            [1, 1, -1, 1, -1],
            [1] * 5,
            [0.1 + 0.5 * 0.6, 0.4 + 0.5 * 0.4, 0.1 - 0.5 * 0.6, 0.4, -0.6],
        ),
        ([np.nan] * 5, [1, 1, 1, 0, 0], [0.1 + 0.5 * 0.4, 0.4, 0.1, 0, 0]),  # cut in mid-game
    ],
)
def test_advantages_follow_each_seat_through_runs_of_its_own_moves(outcomes, complete, expected):
    values = np.column_stack([[0.1, 0.2, -0.5, 0.6, -0.4]] * 2)
    decisions = SimpleNamespace(players=np.array([0, 0, 1, 0, 1]), values=values, costs=0)
    outcomes, complete = np.column_stack([outcomes] * 2).astype(float), np.array(complete, bool)
    segment = SimpleNamespace(decisions=decisions, outcomes=outcomes, complete=complete)
    assert gae(segment, 0.5) == pytest.approx(np.column_stack([expected] * 2))


@pytest.mark.parametrize("version", [1, 3])
def test_an_update_begins_at_the_policy_that_played(version, rollout):
    playing = rollout(players=(1, 2, 4), mode=("normal", "advanced"), features_version=version)
    playing.collect(0)
    (segment,) = playing.collect(1)  # with decisions that have waited
    stored, computed_again = (
        terms_of(playing, s) for s in (segment, replace(segment, features=None))
    )
    assert segment.features
    assert stored["kl"].max() < 1e-6
    assert all(torch.allclose(stored[name], computed_again[name], atol=1e-5) for name in stored)


@pytest.mark.parametrize("kind", [own.Linear, own.OnEntities, own.Contrary])
def test_so_does_that_of_a_network_of_ones_own(kind, rollout):
    playing = rollout(make_network(kind, si.Rules()), segment=6)
    playing.collect(0)
    assert terms_of(playing, *playing.collect(1))["kl"].max() < 1e-6


@pytest.mark.parametrize(
    ("ratio", "advantage", "objective", "learns"),
    [
        (1.1, 2.0, 2.2, True),
        (1.5, 2.0, 2.4, False),  # a good move is already much likelier
        (0.5, 2.0, 1.0, True),  # a step in the wrong direction is never clipped
        (0.5, -2.0, -1.6, False),
        (1.5, -2.0, -3.0, True),
    ],
)
def test_clipping_stops_the_gradient_only_beyond_a_gain(
    ratio, advantage, objective, learns, rollout
):
    playing = rollout(segment=4)
    (segment,) = playing.collect(0)
    segment.decisions.log_probs -= np.log(ratio)
    estimates = estimate(segment, playing.recipe)
    estimates.advantages[:] = advantage
    terms = terms_of(playing, segment, estimates)
    terms["policy"].sum().backward()
    assert -terms["policy"].mean().item() == pytest.approx(objective, abs=1e-4)
    assert terms["kl"].mean().item() == pytest.approx(ratio - 1 - np.log(ratio), abs=1e-4)
    assert playing.network.shortcut.grad.any() == learns


def test_dropped_samples_are_made_up_for_by_the_weights_of_the_rest(rollout):
    (segment,), rng = rollout().collect(0), np.random.default_rng(0)
    estimates = estimate(segment, PPORecipe())
    drawn = [part for _ in range(600) for part in draw(segment, estimates, 0.4, 2, rng)]
    rows, weights = map(np.concatenate, zip(*drawn, strict=True))
    size, counts = len(segment.complete), np.bincount(rows)
    assert len(rows) / 600 == pytest.approx(0.4 * segment.complete.sum(), rel=0.1)
    assert counts[abs(estimates.advantages).argmax()] > np.median(counts)
    assert np.bincount(rows, weights, size) / 600 == pytest.approx(1.0 * segment.complete, abs=0.35)


def test_a_set_with_unpredictable_scores_counts_no_more_than_others(rollout):
    def spread(**keys):
        playing = rollout(win_weight=0, gae_lambda=1, value_lambda=1, segment=80, **keys)
        (segment,) = playing.collect(0)
        return np.sqrt(np.mean(estimate(segment, playing.recipe).advantages[segment.complete] ** 2))

    assert spread(generated="large-rewards") == pytest.approx(USUAL_ERROR, rel=1e-3)
    assert spread() > USUAL_ERROR  # a run on one set learns in plain points
