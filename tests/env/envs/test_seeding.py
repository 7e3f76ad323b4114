"""The first observation is the same in every deal, so these tests compare the deals."""

import copy
import multiprocessing
import pickle
import subprocess
import sys
from functools import partial

import gymnasium
import numpy as np
import pytest

import small_islands_env as si

ID = "small_islands_env:SmallIslands-v0"
GYMNASIUM = {"single": partial(gymnasium.make, ID), "vector": partial(gymnasium.make_vec, ID, 2)}
ENVS = {"aec": si.env, "parallel": si.parallel_env, **GYMNASIUM}
COPIES = [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]


def each(makers):
    return pytest.mark.parametrize("make", makers.values(), ids=makers)


def deal_of(env):
    return env._batch.deal(1) if hasattr(env, "num_envs") else env.game.deal()


def dealt(env, **arguments):
    env.reset(**arguments)
    return deal_of(env)


@each(ENVS)
@pytest.mark.parametrize("duplicate", COPIES)
def test_copies_deal_their_own_games_unless_the_env_was_seeded(make, duplicate):
    env = make()
    getattr(env, "np_random", None)  # a look at it seeds nothing
    assert dealt(duplicate(env)) != dealt(duplicate(env))
    under_way, twin = dealt(env), duplicate(env)
    assert deal_of(twin) == under_way
    assert dealt(twin) != dealt(duplicate(env)) != dealt(env)
    env.reset(seed=0)
    assert dealt(duplicate(env)) == dealt(duplicate(env)) == dealt(env)


def test_copies_of_an_unseeded_vector_env_part_at_the_next_automatic_reset():
    envs = gymnasium.make_vec(ID, 2, max_episode_steps=1, autoreset_mode="SameStep")
    envs.reset()
    twin = copy.copy(envs)
    for either in (envs, twin):
        either.step(either.action_masks().argmax(axis=1))
    assert deal_of(envs) != deal_of(twin)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_forks_of_an_unseeded_env_deal_their_own_games():
    # In a fresh interpreter: forking is unsafe once other tests have started threads.
    script = f"""
import gymnasium, small_islands_env
env = gymnasium.make({ID!r})
env.reset()
envs = gymnasium.vector.AsyncVectorEnv([lambda: env] * 2, context="fork")
envs.reset()
first, second = envs.get_attr("game")
envs.close()
assert first.deal() != second.deal()
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)


@each(GYMNASIUM)
def test_the_deals_follow_an_assigned_generator(make):
    def deals(env, seed):
        env.np_random = np.random.default_rng(seed)
        return dealt(env), dealt(env)

    used = make()
    used.reset(seed=9)
    first, second = deals(make(), 1)
    assert first != second
    assert deals(used, 1) == (first, second) != deals(used, 2)
    assert used.np_random_seed == -1
    assert dealt(copy.copy(used)) == dealt(used)


@each(GYMNASIUM)
def test_its_own_seed_replays_an_unseeded_env(make):
    env = make()
    course = dealt(env), dealt(env), env.np_random.random()
    seed = env.np_random_seed
    assert (dealt(env, seed=seed), dealt(env), env.np_random.random()) == course
    assert env.np_random_seed == seed


def test_a_seed_still_deals_the_game_of_that_seed():
    env = gymnasium.make(ID)
    assert dealt(env, seed=np.int64(7)) == si.Game(seed=7).deal()
    assert dealt(env) == si.Game(seed=7, index=1).deal()


@each(GYMNASIUM)
@pytest.mark.parametrize("wrong", [{"seed": -1}, {"seed": 2**128}, {"options": {"deal": {}}}])
def test_a_refused_reset_leaves_the_chance(make, wrong):
    env = make()
    env.reset(seed=0)
    twin = copy.copy(env)
    with pytest.raises(si.InvalidInput):
        env.reset(**{"seed": 1} | wrong)
    assert (dealt(env), env.np_random.random()) == (dealt(twin), twin.np_random.random())
