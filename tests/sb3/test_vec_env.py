import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecMonitor, VecNormalize

import small_islands_env as si
from small_islands_train.sb3 import SmallIslandsVecEnv

ID = "small_islands_env:SmallIslands-v0"


@pytest.mark.filterwarnings("error", "ignore:a masked action")
@pytest.mark.parametrize("players", [1, 2, 4])
def test_sb3_accepts_the_gymnasium_env(players):
    check_env(gymnasium.make(ID, players=players))


def test_a_stock_maskable_ppo_trains_in_subprocesses_with_no_illegal_action():
    envs = VecMonitor(SubprocVecEnv([lambda: gymnasium.make(ID)]))
    try:
        options = {"policy_kwargs": {"net_arch": [8]}, "n_steps": 64, "n_epochs": 1}
        model = MaskablePPO("MlpPolicy", envs, seed=0, device="cpu", **options).learn(64)
        rewards, lengths = evaluate_policy(model, envs, 2, return_episode_rewards=True)
        assert set(rewards) <= {-1, 0, 1}
        assert min(lengths) > 20
        assert envs.get_attr("illegal_actions") == [0]
    finally:
        envs.close()


def test_it_plays_the_games_of_the_gymnasium_vector_env():
    options = {"players": 3, "reward": "score"}
    ours = SmallIslandsVecEnv(4, reward_scale=0.5, **options)
    theirs = gymnasium.make_vec(ID, 4, autoreset_mode="SameStep", **options)
    ours.seed(3)
    earlier = ours.reset()
    assert np.array_equal(earlier, theirs.reset(seed=3)[0])
    rng, lengths, episodes = np.random.default_rng(0), np.zeros(4), 0
    while episodes < 8:
        actions = si.random_actions(get_action_masks(ours), rng)
        observations, rewards, dones, infos = ours.step(actions)
        same, paid, ended, _, info = theirs.step(actions)
        assert np.array_equal(observations, same)
        assert (rewards.tolist(), dones.tolist()) == ((paid / 2).tolist(), ended.tolist())
        assert not np.shares_memory(observations, earlier)
        earlier, lengths = observations, lengths + 1
        for game in dones.nonzero()[0]:
            last = infos[game]
            assert np.array_equal(last["terminal_observation"], info["final_obs"][game])
            assert last["episode"]["r"] == last["scores"][last["seat"]]
            assert last["episode"]["l"] == lengths[game]
            lengths[game], episodes = 0, episodes + 1


def test_masks_come_through_a_wrapper_and_a_masked_action_raises():
    envs = VecNormalize(SmallIslandsVecEnv(3, seat=0), norm_obs=False)
    envs.reset()
    assert np.array_equal(get_action_masks(envs), si.Batch(si.Rules(), 3).mask())
    assert len(envs.env_method("action_masks", indices=1)) == 1
    with pytest.raises(si.IllegalMove):
        envs.step(np.zeros(3, int))
