import copy
from functools import partial

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize

import small_islands_env as si
from own_view import Scoreboard
from small_islands_env import views
from small_islands_train.sb3 import MovePolicy, SmallIslandsVecEnv, SnapshotPool

ID = "small_islands_env:SmallIslands-v0"


@pytest.mark.filterwarnings("error", "ignore:a masked action")
@pytest.mark.parametrize(("view", "players"), [("bytes", 1), ("bytes", 4), ("menu", 2)])
def test_sb3_accepts_the_gymnasium_env(view, players):
    check_env(gymnasium.make(ID, players=players, view=view))


# SB3 advises a policy of one's own for any array that is not flat.
@pytest.mark.filterwarnings("error", "ignore:a masked action", "ignore:.*unconventional shape")
@pytest.mark.parametrize("view", [*views.NAMES[2:], Scoreboard])
def test_sb3_accepts_tables(view):
    check_env(gymnasium.make(ID, players=3, view=view))


@pytest.mark.slow
def test_a_stock_maskable_ppo_trains_in_subprocesses_with_no_illegal_action():
    envs = VecMonitor(SubprocVecEnv([lambda: gymnasium.make(ID)]))
    try:
        options = {"policy_kwargs": {"net_arch": [8]}, "n_steps": 64, "n_epochs": 1}
        model = MaskablePPO("MlpPolicy", envs, seed=0, device="cpu", **options).learn(64)
        rewards, lengths = evaluate_policy(model, envs, 2, return_episode_rewards=True)
        assert set(rewards) <= {-1, 0, 1}
        assert min(lengths) > 20
        assert envs.get_attr("illegal_actions") == [0]
        with pytest.raises(si.InvalidInput, match="SnapshotPool cannot refresh its copies"):
            model.learn(64, SnapshotPool(si.Rules()))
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


class FirstMove:
    def act(self, observations, masks):
        return masks.argmax(axis=1)


@pytest.mark.slow
@pytest.mark.parametrize(("view", "limit"), [("menu", None), (Scoreboard, 5)])
def test_it_reports_what_a_dummy_vec_env_of_single_games_does(view, limit):
    options = {"view": view, "opponent": FirstMove(), "seat": 1, "max_episode_steps": limit}
    ours = SmallIslandsVecEnv(1, **options)
    theirs = DummyVecEnv([partial(gymnasium.make, ID, **options)])
    both = ours, theirs
    for envs in both:
        envs.seed(4)
    np.testing.assert_equal(*((envs.reset(), envs.reset_infos) for envs in both))
    done = False
    while not done:
        action = ours.action_masks().argmax(axis=1)
        (seen, reward, (done,), (info,)), other = (envs.step(action) for envs in both)
        if done:  # the next deal is another, and only ours does a Monitor's work
            del info["episode"]
            info.pop("is_success", None)
            assert ours.reset_infos[0].keys() == theirs.reset_infos[0].keys()
            assert np.array_equal(ours.reset_infos[0]["action_mask"], ours.action_masks()[0])
        else:
            np.testing.assert_equal(seen, other[0])
        np.testing.assert_equal((reward, [done], [info]), other[1:])
    assert info["TimeLimit.truncated"] == (limit is not None)


def test_a_deal_is_refused_and_not_ignored():
    envs, options = VecNormalize(SmallIslandsVecEnv(2)), {"deal": si.Game().record()["deal"]}
    for given in (options, [{}, options]):
        with pytest.raises(si.InvalidInput, match="takes a deal"):
            envs.set_options(given)


def test_it_renders_the_games_that_are_asked_for():
    envs = SmallIslandsVecEnv(3, seat=1, render_mode="ansi")
    envs.seed(0)
    envs.reset()
    frames = envs.env_method("render")
    assert len(set(frames)) == 3
    assert envs.env_method("render", indices=[2, 0]) == [frames[2], frames[0]]
    assert envs.metadata["render_fps"] == 4
    with pytest.warns(UserWarning, match="rgb_array"):
        assert envs.get_images() == [None] * 3


def test_copies_of_an_unseeded_env_deal_their_own_games():
    envs = SmallIslandsVecEnv(2, seat=1)
    assert not np.array_equal(copy.deepcopy(envs).reset(), copy.deepcopy(envs).reset())


@pytest.mark.slow
def test_a_pool_that_is_not_both_opponent_and_callback_says_so():
    rules = si.Rules()
    pool = SnapshotPool(rules)
    envs = SmallIslandsVecEnv(2, rules, opponent=copy.deepcopy(pool))
    model = MaskablePPO(MovePolicy, envs, n_steps=2, batch_size=4, policy_kwargs={"rules": rules})
    with pytest.raises(si.InvalidInput, match="SnapshotPool plays in no game"):
        model.learn(4, pool)
    rng = np.random.default_rng(0)
    with pytest.warns(UserWarning, match="has no snapshot and plays at random"):
        [envs.step(si.random_actions(envs.action_masks(), rng)) for _ in range(30)]
