import copy
import pickle
from functools import partial

import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import data_equivalence
from pettingzoo.test import api_test, parallel_api_test, parallel_seed_test, seed_test, state_test

import small_islands_env as si
from short_games import TWO_ISLANDS, short, variants
from support import SETUPS, odd_rules

pytestmark = pytest.mark.filterwarnings(
    "error",
    "ignore:Action mask numpy array is all zeros",
    "ignore:Observation space for each agent probably",  # PettingZoo 1.27, of any dict with a mask
    "ignore:Observation is not a NumPy array",
)


def play(env, steps=1000, seed=0):
    """What `last` showed before each step."""
    rng, shown = np.random.default_rng(seed), []
    for agent in env.agent_iter(steps):
        observation, _, terminated, _, _ = last = env.last()
        shown.append((agent, *last))
        env.step(None if terminated else rng.choice(np.flatnonzero(observation["action_mask"])))
    return shown


def started(seed=0, **options):
    env = si.env(backend="numba", **options)
    env.reset(seed=seed)
    return env


@pytest.mark.parametrize("rules", [*(si.Rules(*setup) for setup in SETUPS[::3]), TWO_ISLANDS])
def test_pettingzoo_accepts_it(rules):
    api_test(si.env(rules))
    seed_test(partial(si.env, rules, backend="numba"))


@pytest.mark.parametrize("rules", [si.Rules(1, "advanced"), short(4, "advanced")])
def test_pettingzoo_accepts_the_state_and_the_parallel_env(rules):
    parallel_api_test(si.parallel_env(rules, backend="numba"))
    lenient = {"rules": rules, "backend": "numba", "on_illegal": "random"}  # these ignore masks
    with pytest.warns(UserWarning, match="masked action"):
        state_test(si.env(**lenient), si.parallel_env(**lenient), num_cycles=300)
    with pytest.warns(UserWarning, match="masked action"):
        parallel_seed_test(partial(si.parallel_env, **lenient))


def test_both_are_registered():
    assert pettingzoo.make("aec", "SmallIslands-v0", players=3).max_num_agents == 3
    assert isinstance(pettingzoo.make("parallel", "SmallIslands-v0"), pettingzoo.ParallelEnv)


def test_observations_and_states_keep_their_bounds_with_odd_components_and_in_variants():
    for rules in [*odd_rules()[:4], *variants()]:
        env = started(rules=rules)
        while env.agents:
            assert env.state_space.contains(env.state())
            assert env.observation_space("player_0").contains(play(env, 1)[0][1])


def test_the_state_holds_the_secrets_that_an_observation_lacks():
    first, second = started(0), started(1)
    assert data_equivalence(first.last(), second.last())
    assert not np.array_equal(first.state(), second.state())
    play(first, 4)  # both have drawn, and seat 0 has chosen
    seen = first.game.observe()
    hand = si.Observation(first.rules, first.game.observe(0)).hand[0]
    assert first.state()[: len(seen) + 3].tolist() == [*seen, *hand]


def test_a_seed_deals_the_games_of_its_batch_in_order():
    env = started(7)
    for index in range(3):
        assert env.game.record() == si.Game(seed=7, index=index).record()
        env.reset()
    assert started(None).game.record() != started(None).game.record()


def test_a_deal_can_be_given():
    env, deal = si.env(), si.Game(seed=5).record()["deal"]
    env.reset(options={"deal": deal})
    assert env.game.record()["deal"] == deal


@pytest.mark.parametrize("reward", ["win", "score", "margin"])
@pytest.mark.parametrize("players", [1, 3])
def test_last_pays_every_reward_once(players, reward):
    env = started(players=players, mode="advanced", reward=reward, difficulty="easy")
    for _ in range(2):
        start, paid = np.array(env.game.scores), np.zeros(players)
        for agent, _, gain, *_ in play(env):
            paid[int(agent[-1])] += gain
        gains, seats = env.game.scores - start, len(start)
        expected = {
            "win": env.game.rewards,
            "score": gains,
            "margin": gains - (gains.sum() - gains) / (seats - 1),
        }
        assert paid == pytest.approx(expected[reward][:players])
        assert paid.any()
        env.reset()


@pytest.mark.parametrize("view", ["bytes", "menu"])
def test_only_the_seat_to_move_has_a_mask_and_its_actions_are_listed(view):
    env = started(rules=short(3), view=view)
    while env.agents:
        for agent in env.possible_agents:
            moves = agent == env.agent_selection and not env.game.done
            assert env.observe(agent)["action_mask"].any() == moves
        assert env.legal_actions() == np.flatnonzero(env.last()[0]["action_mask"]).tolist()
        play(env, 1)


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))]
)
def test_a_copy_goes_on_identically_and_independently(duplicate):
    env = started(players=3, mode="advanced", reward="score")
    play(env, 50)
    twin, before = duplicate(env), env.state()
    course = play(twin)
    assert np.array_equal(env.state(), before)
    assert data_equivalence(play(env), course, exact=True)
    env.reset()
    twin.reset()
    assert np.array_equal(env.state(), twin.state())


@pytest.mark.parametrize("action", [0, -1, 10**6, 2**70, 1.0, "pass", None, True, [9]])
def test_an_illegal_action_changes_nothing(action):
    env = started()
    before = env.last(), env.state()
    with pytest.raises(si.IllegalMove):
        env.step(action)
    assert data_equivalence((env.last(), env.state()), before)


def test_a_masked_action_can_be_excused_but_one_out_of_range_cannot():
    env = started(on_illegal="random")
    with pytest.warns(UserWarning, match="masked action was replaced"):
        env.step(0)
    env.step(0)  # and no second warning
    with pytest.raises(si.IllegalMove, match="out of range"):
        env.step(10**6)
    assert env.illegal_actions == len(env.game.record()["moves"]) == 2


def test_calls_out_of_order_are_refused():
    env = si.env()
    for call in (env.last, env.state, env.render, lambda: env.step(0), lambda: env.agents):
        with pytest.raises(si.InvalidInput, match=r"call reset\(\) first"):
            call()
    env.reset(seed=0)
    with pytest.raises(si.InvalidInput, match="'player_2' is unknown"):
        env.observe("player_2")
    while not env.game.done:
        play(env, 1)
    with pytest.raises(si.IllegalMove, match=r"step\(None\)"):
        env.step(0)
    play(env)
    with pytest.raises(si.InvalidInput, match=r"call reset\(\)"):
        env.step(None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"player": 3}, "did you mean 'players'"),
        ({"players": 5}, "players: must be from 1 to 4"),
        ({"reward": "points"}, "reward: 'points' is unknown"),
        ({"backend": "gpu"}, "backend: 'gpu' is unknown"),
        ({"on_illegal": "lose"}, "on_illegal: 'lose' is unknown"),
        ({"render_mode": "rgb"}, "render_mode: 'rgb' is unknown"),
        ({"render_view": 2}, "render_view: must be from 0 to 1"),
        ({"rules": si.Rules(), "players": 3}, "not both"),
        ({"rules": 3}, "must be a Rules"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, message):
    with pytest.raises(si.InvalidInput, match=message):
        si.env(**options)


def test_a_refused_reset_leaves_the_game():
    env = started()
    play(env, 10)
    before = env.state()
    for wrong in ({"seed": -1}, {"options": {"deal": {}}}):
        with pytest.raises(si.InvalidInput):
            env.reset(**wrong)
    assert np.array_equal(env.state(), before)


def test_the_parallel_env_plays_the_same_game_and_needs_only_the_movers_action():
    turns, together = started(3, reward="score"), si.parallel_env(reward="score", backend="numba")
    observations, infos = together.reset(seed=3)
    with pytest.raises(si.IllegalMove, match="player_0 is to move"):
        together.step({"player_1": 0})
    while together.agents:
        (mover,) = (agent for agent, info in infos.items() if info["to_move"])
        action = observations[mover]["action_mask"].argmax()
        observations, rewards, terminations, _, infos = together.step({mover: action})
        turns.step(action)
        assert (rewards, terminations) == (turns.rewards, turns.terminations)
        assert data_equivalence(observations, {a: turns.observe(a) for a in turns.agents})
    assert turns.game.done
