import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.network import Network, Shape
from small_islands_agents.network.model import MARGIN, WIN
from small_islands_train.ppo import gae, rollout
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.samples import chances_to_keep, subsample_moves
from small_islands_train.ppo.update import _plan, losses
from training_support import moves_played


@pytest.fixture
def observations_kept(monkeypatch):
    monkeypatch.setattr(rollout, "_MOST_STORED", 0)


def play(opponent=None, games=4, **keys):
    torch.manual_seed(0)
    recipe = PPORecipe(games=games, **keys)
    network = Network(Shape(8, 1, 16, 1, 8, 1, recipe.features_version))
    return rollout.play(rollout.shares(recipe, 0)[0], recipe, network, opponent)[0], network, recipe


def test_advantages_follow_each_seat_through_runs_of_its_own_moves():
    players = [np.array([player]) for player in (0, 0, 1, 0, 1)]
    values = [np.array([value]) for value in (0.1, 0.2, -0.5, 0.6, -0.4)]
    found = gae.advantages(players, values, np.array([1.0, -1.0]), gae_lambda=0.5)
    assert found == pytest.approx([0.1 + 0.5 * 0.6, 0.4 + 0.5 * 0.4, 0.1 - 0.5 * 0.6, 0.4, -0.6])


@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.usefixtures("observations_kept")
def test_every_decision_is_credited_with_its_own_seats_result(players, monkeypatch):
    played = moves_played(monkeypatch)
    samples, _, recipe = play(games=1, players=players, value_lambda=1.0)
    game = si.Game(recipe.setups[0], seed=2**63)
    seats, leads = [], []

    def lead(seat):
        return game.scores[seat] - np.delete(game.scores, seat).mean()

    for observation, action in zip(samples.observations, played, strict=True):
        assert np.array_equal(observation, game.observe())
        seats.append(game.seat)
        leads.append(lead(game.seat))
        game.step(action)
    assert game.done
    assert samples.targets[:, WIN] == pytest.approx(np.array(game.rewards)[seats], abs=1e-4)
    to_come = np.array([lead(seat) for seat in seats]) - leads
    assert samples.targets[:, MARGIN] * 10 == pytest.approx(to_come, abs=1e-3)


@pytest.mark.parametrize("version", [1, 2])
def test_an_update_begins_at_the_policy_that_played(version, monkeypatch):
    keys = {"players": (1, 2, 4), "mode": ("normal", "advanced"), "features_version": version}
    samples, network, _ = play(games=6, **keys)
    decisions = np.random.default_rng(0).permutation(len(samples))
    assert losses(network, samples, decisions, 0.2)["kl"].item() < 1e-6
    stored = losses(network, samples, decisions[:300], 0.2)
    monkeypatch.setattr(rollout, "_MOST_STORED", 0)
    unstored = play(games=6, **keys)[0]
    computed_again = losses(network, unstored, decisions[:300], 0.2)
    assert samples.features
    assert not unstored.features
    assert all(torch.allclose(stored[term], computed_again[term], atol=1e-6) for term in stored)


def test_dropped_samples_are_made_up_for_by_the_weights_of_the_rest():
    samples, rng = play()[0], np.random.default_rng(0)
    chances = chances_to_keep(samples.advantages, samples.log_probs, 0.4)
    assert chances.mean() == pytest.approx(0.4, abs=0.05)
    assert chances[abs(samples.advantages).argmax()] > chances[abs(samples.advantages).argmin()]
    plan = [minibatch for _ in range(400) for minibatch in _plan(samples, 0.4, 2, rng)]
    decisions, weights = map(np.concatenate, zip(*plan, strict=True))
    assert np.bincount(decisions, weights) / 400 == pytest.approx(np.ones(len(samples)), abs=0.45)
    assert weights.sum() / 400 == pytest.approx(len(samples), rel=0.02)


def test_workers_share_an_iterations_games_and_set_ups():
    recipe = PPORecipe(players=(2, 2, 3), mode=("normal", "advanced"), games=13)
    shares = [share for rank in range(3) for share in rollout.shares(recipe, 5, rank, 3)]
    (whole,) = rollout.shares(recipe, 5)
    assert [share.first for share in shares] == [65, 69, 73]
    assert sum((Counter(s.games) for s in shares), Counter()) == whole.games
    assert sum(whole.games.values()) == 13


def test_an_opponent_with_memory_sees_the_whole_game(monkeypatch):
    ends = []

    class Remembering(agents.Player):
        def move(self, turn):
            return int(turn.mask.argmax())

        def finish(self, turn):
            ends.append({seat for seat, _ in turn.history})

    monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(Remembering=Remembering))
    play("mine:Remembering", games=2, opponent_share=1.0)
    assert ends == [{0, 1}] * 2


def test_among_the_thinned_moves_the_chosen_one_has_its_stated_probability():
    rng, probs, size = np.random.default_rng(0), np.array([0.6, 0.25, 0.1, 0.04, 0.01]), 40_000
    picks = rng.choice(5, size, p=probs)
    log_probs = np.tile(np.log(probs, dtype=np.float32), size)
    thinned = subsample_moves(
        np.arange(size).repeat(5), log_probs, 5 * np.arange(size) + picks, 3, rng
    )
    assert thinned["move_counts"].mean() < 3
    # If the stated probabilities are true, weighing by their inverse counts each kept move once.
    weights = np.bincount(picks, np.exp(-thinned["log_probs"]))
    assert weights == pytest.approx(np.bincount(thinned["kept"] % 5), rel=0.15)


@pytest.mark.parametrize(
    ("skill", "kinds"),
    [
        ("cards", {"choose"}),
        ("placement", {"take", "place"}),
        ("resources", {"cover", "port", "pass"}),
        ("ship-timing", {"take", "ship", "grey"}),
        ("houses", {"house", "pass"}),
    ],
)
def test_a_skill_learns_from_its_own_decisions_alone(skill, kinds):
    assert skill in SKILLS
    samples, _, recipe = play(skills=skill, games=2)
    spans = si.layout(recipe.setups[0]).actions
    offered = {k for k, span in spans.items() if np.isin(samples.actions, np.r_[span]).any()}
    assert offered == kinds


@pytest.mark.usefixtures("observations_kept")
def test_against_an_opponent_the_learner_has_one_seat():
    samples, _, recipe = play("random", games=1, players=3, opponent_share=1.0)
    assert len(set(si.Observation(recipe.setups[0], samples.observations).observer)) == 1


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
def test_clipping_stops_the_gradient_only_beyond_a_gain(ratio, advantage, objective, learns):
    samples, network, _ = play(games=1)
    samples.log_probs -= np.log(ratio)
    samples.advantages[:] = advantage
    terms = losses(network, samples, np.arange(len(samples)), 0.2)
    terms["policy"].backward()
    assert -terms["policy"].item() == pytest.approx(objective, abs=1e-4)
    assert terms["kl"].item() == pytest.approx(ratio - 1 - np.log(ratio), abs=1e-4)
    assert network.shortcut.grad.any() == learns
