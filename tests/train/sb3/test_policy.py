import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import NetworkAgent, Shape
from small_islands_train.sb3 import (
    BoolMaskBuffer,
    FitWinValue,
    MovePolicy,
    SmallIslandsVecEnv,
    SnapshotPool,
)

RULES = si.Rules()


def small_model(opponent="random", steps=4):
    return MaskablePPO(
        MovePolicy,
        SmallIslandsVecEnv(8, RULES, opponent=opponent, reward="margin", reward_scale=0.1),
        policy_kwargs={"rules": RULES, "shape": Shape(position_width=16)},
        rollout_buffer_class=BoolMaskBuffer,
        n_steps=steps,
        n_epochs=1,
        seed=0,
        device="cpu",
    )


@pytest.fixture(scope="module")
def positions():
    """Observations and masks of every phase."""
    batch, rng, rows = si.Batch(RULES, 1, seed=1), np.random.default_rng(0), []
    while not batch.done.all():
        rows.append((batch.observe(), batch.mask()))
        batch.step(si.random_actions(batch.mask(), rng))
    return [np.concatenate(column) for column in zip(*rows, strict=True)]


@torch.no_grad()
def test_every_way_to_ask_the_policy_agrees_with_its_network_as_an_agent(positions):
    observations, masks = positions
    policy, seen, rows = small_model().policy, torch.tensor(observations), range(len(masks))
    expected, _ = NetworkAgent(policy.network, RULES).evaluate(observations, masks)
    actions, values, log_probs = policy(seen, action_masks=masks)
    assert log_probs.numpy() == pytest.approx(expected[rows, actions], abs=1e-4)
    again = policy.evaluate_actions(seen, actions, torch.tensor(masks).float())
    torch.testing.assert_close(again[:2], (values, log_probs))
    torch.testing.assert_close(policy.predict_values(seen), values)
    assert (again[2] < 1e-5).all()  # the most entropy is the prior's own, 0
    dense = policy.get_distribution(seen, masks)
    torch.testing.assert_close(dense.log_prob(actions), log_probs, atol=1e-4, rtol=0)
    best, _ = policy.predict(observations, deterministic=True, action_masks=masks)
    assert expected[rows, best] == pytest.approx(expected.max(axis=1), abs=1e-4)
    one, _ = policy.predict(observations[0], action_masks=masks[0])
    assert masks[0, one]


@torch.no_grad()
def test_it_samples_by_its_probabilities(positions):
    observations, masks = (rows[3:4].repeat(4000, axis=0) for rows in positions)
    policy = small_model().policy
    policy.network.logit.weight *= 10
    actions, _, log_probs = policy(torch.tensor(observations), action_masks=masks)
    shares = torch.bincount(actions)[actions] / len(actions)
    torch.testing.assert_close(shares, log_probs.exp(), atol=0.03, rtol=0)


@pytest.mark.slow
def test_it_learns_to_beat_random_play_with_bool_masks():
    def win_share():
        agent = NetworkAgent(model.policy.network, rules, sample=True)
        return agents.match([agent, "random"], rules, games=600).standings[0].win_share

    rules = si.Rules(components="tiny-1")
    model = MaskablePPO(
        MovePolicy,
        SmallIslandsVecEnv(128, rules, opponent="random"),
        policy_kwargs={"rules": rules},
        rollout_buffer_class=BoolMaskBuffer,
        n_steps=4,
        batch_size=256,
        n_epochs=1,
        learning_rate=0.008,
        seed=0,
    )
    before = win_share()
    model.learn(8_000)
    assert model.rollout_buffer.action_masks.dtype == np.bool_
    assert win_share().low > before.high


def test_a_saved_model_keeps_its_weights_whatever_the_default_shape_has_become(tmp_path):
    model = small_model()
    model.learn(32)
    model.policy_kwargs["shape"] = model.policy.shape = None
    model.save(tmp_path / "model")
    model.policy.save(tmp_path / "policy")
    for loaded in (
        MaskablePPO.load(tmp_path / "model").policy,
        MovePolicy.load(tmp_path / "policy"),
    ):
        assert np.array_equal(loaded.parameters_to_vector(), model.policy.parameters_to_vector())
    _, lengths = evaluate_policy(model, model.env, 2, return_episode_rewards=True)
    assert min(lengths) > 20


def test_it_says_what_it_lacks(positions):
    with pytest.raises(si.InvalidInput, match="policy_kwargs"):
        MaskablePPO(MovePolicy, SmallIslandsVecEnv(2))
    with pytest.raises(si.InvalidInput, match="needs `action_masks`"):
        small_model().predict(positions[0])


def test_the_pool_keeps_the_latest_snapshots_and_plays_them(positions):
    pool = SnapshotPool(RULES, size=2, every=2, current_share=0)
    model, weights = small_model(pool), []
    for _ in range(5):
        weights.append(model.policy.network.logit.weight.clone())
        model.learn(32, pool, reset_num_timesteps=False)
    torch.testing.assert_close([past.logit.weight for past in pool._snapshots], weights[2::2])
    assert pool._opponent.network in pool._snapshots


@pytest.mark.parametrize("share", [1.5, float("nan"), "half", True])
def test_the_pool_refuses_a_wrong_share(share):
    with pytest.raises(si.InvalidInput, match="current_share: must be a number from 0 to 1"):
        SnapshotPool(RULES, current_share=share)


def test_fitting_the_win_value_lowers_its_error_and_leaves_the_policy(positions):
    class AlwaysWins(SmallIslandsVecEnv):
        def step_wait(self):
            *outcome, ended, infos = super().step_wait()
            won = [{"win": float(end), "TimeLimit.truncated": False} for end in ended]
            return *outcome, ended, [info | win for info, win in zip(infos, won, strict=True)]

    model = small_model()
    model.set_env(AlwaysWins(8, max_episode_steps=4))
    model.lr_schedule = lambda _: 0.0
    agent = NetworkAgent(model.policy.network, RULES)
    log_probs, values = agent.evaluate(*positions)
    model.learn(64, FitWinValue())
    later_log_probs, later_values = agent.evaluate(*positions)
    assert np.array_equal(later_log_probs, log_probs)
    assert (later_values > values).all()
