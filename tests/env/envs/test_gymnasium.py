import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import small_islands_env as si
from support import SETUPS

ID = "small_islands_env:SmallIslands-v0"


class FirstMove:
    """Plays the lowest legal action, and notes the seats that it was asked for."""

    def __init__(self, rules):
        self.rules, self.seats = rules, set()

    def act(self, observations, masks):
        self.seats |= set(si.Observation(self.rules, observations).observer.tolist())
        return masks.argmax(axis=1)


def play(env, steps=1000):
    rng, course = np.random.default_rng(0), []
    while len(course) < steps and env.action_masks().any():
        course.append(env.step(rng.choice(np.flatnonzero(env.action_masks()))))
    return course


@pytest.mark.filterwarnings("error", "ignore:a masked action")
@pytest.mark.parametrize(("players", "mode"), SETUPS)
def test_gymnasium_accepts_it(players, mode):
    check_env(gymnasium.make(ID, players=players, mode=mode), skip_render_check=True)


def test_it_is_made_by_its_id_alone_without_torch_or_the_agents():
    code = (
        f"import gymnasium, sys; gymnasium.make({ID!r}, backend='numpy').reset();"
        "assert not {'torch', 'small_islands_agents'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("seat", [0, 1, 2])
def test_the_learner_sees_its_own_seat_and_is_paid_its_points(seat):
    env = gymnasium.make(ID, players=3, mode="advanced", seat=seat, reward="score")
    env.reset(seed=1)
    observations, rewards, terminated, truncated, infos = zip(*play(env), strict=True)
    assert (si.Observation(env.rules, np.array(observations)).observer == seat).all()
    assert sum(rewards) == env.game.scores[seat] > 0
    assert terminated == (False,) * (len(rewards) - 1) + (True,)
    assert not any(truncated)
    assert infos[-1]["scores"].tolist() == env.game.scores
    assert (infos[-1]["win"] > 0) == (sum(rewards) == max(env.game.scores))
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)


def test_the_seat_is_drawn_for_each_game():
    env = gymnasium.make(ID, players=3)
    env.reset(seed=0)
    assert {env.reset()[1]["seat"] for _ in range(20)} == {0, 1, 2}


def test_one_opponent_for_each_rival_sits_clockwise_and_other_lists_are_pools():
    rules = si.Rules(players=3)
    for count, expected in ((2, [{2}, {0}]), (3, [{0, 2}] * 3)):
        opponents = [FirstMove(rules) for _ in range(count)]
        env = gymnasium.make(ID, rules=rules, opponent=opponents, seat=1)
        for seed in range(15):
            env.reset(seed=seed)
            play(env, 1)
        assert [opponent.seats for opponent in opponents] == expected


@pytest.mark.parametrize("opponent", ["random", "greedy", ["random", "greedy"]])
def test_a_seed_fixes_the_opponents_too(opponent):
    env, courses = gymnasium.make(ID, opponent=opponent), []
    for seed in (4, 5, 4):
        env.reset(seed=seed)
        courses.append(play(env, 15))
    assert data_equivalence(courses[0], courses[2], exact=True)
    assert not data_equivalence(courses[0], courses[1], exact=True)


@pytest.mark.parametrize("duplicate", [copy.copy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_identically_and_independently(duplicate):
    env = gymnasium.make(ID, players=3)
    env.reset(seed=0)
    play(env, 10)
    course = play(duplicate(env))
    assert data_equivalence(play(env), course, exact=True)


def test_as_registered_it_replaces_a_masked_action_and_counts_it():
    env = gymnasium.make(ID, seat=0)
    _, info = env.reset(seed=0)
    assert not env.step(env.action_space.sample(info["action_mask"]))[4]["illegal_action"]
    with pytest.warns(UserWarning, match="masked action was replaced") as caught:
        infos = [env.step(0)[4] for _ in range(2)]
    assert [info["illegal_action"] for info in infos] == [True, True]
    assert (len(caught), env.illegal_actions) == (1, 2)


def test_it_can_refuse_a_masked_action():
    env = gymnasium.make(ID, seat=0, on_illegal="raise")
    observation, _ = env.reset(seed=0)
    with pytest.raises(si.IllegalMove, match="masked"):
        env.step(0)
    assert np.array_equal(env.game.observe(), observation)


@pytest.mark.parametrize(
    ("answer", "message"),
    [([0], "its action 0 is not legal"), ([-1], "not legal"), (9, "shape"), ([9.0], "whole")],
)
def test_an_opponent_that_breaks_the_rules_is_named(answer, message):
    class Cheat:
        def act(self, observations, masks):
            return answer

    env = gymnasium.make(ID, opponent=Cheat(), seat=1)
    with pytest.raises(si.IllegalMove, match=f"opponent .*{message}"):
        env.reset(seed=0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(env.game.mask().argmax())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"opponent": "gredy"}, "greedy"),
        ({"opponent": 3}, "an object with act"),
        ({"opponent": []}, "opponent: must have 1 to"),
        ({"oponent": "random"}, "did you mean 'opponent'"),
        ({"seat": 2}, "seat: must be from 0 to 1"),
    ],
)
def test_a_wrong_option_is_refused_at_once(options, message):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises(si.InvalidInput, match=message):
            make(ID, **options)
