import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence

import small_islands_env as si
from short_games import TWO_ISLANDS, short, variants
from small_islands_env import model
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
@pytest.mark.parametrize("rules", [*(si.Rules(*setup) for setup in SETUPS[::3]), TWO_ISLANDS])
def test_gymnasium_accepts_it(rules):
    check_env(gymnasium.make(ID, rules=rules), skip_render_check=True)


@pytest.mark.slow
def test_it_is_made_by_its_id_alone_without_torch_or_the_agents():
    code = (
        f"import gymnasium, sys; gymnasium.make({ID!r}, backend='numpy').reset();"
        "assert 'numba' not in sys.modules;"
        f"gymnasium.make({ID!r}, view='menu').reset();"
        "assert not {'torch', 'small_islands_agents'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("seat", [0, 1, 2])
def test_the_learner_sees_its_own_seat_and_is_paid_its_points(seat):
    env = gymnasium.make(ID, players=3, mode="advanced", seat=seat, reward="score", backend="numba")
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


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_every_info_has_the_same_keys_and_shapes_and_no_secret(make):
    """As Minari and TorchRL need."""
    env, ended = make(ID, rules=short(2, "advanced"), opponent="greedy", backend="numba"), False
    infos, rng = [env.reset(seed=3)[1]], np.random.default_rng(0)
    while not ended:
        mask = infos[-1]["action_mask"]
        action = si.random_actions(np.atleast_2d(mask), rng).reshape(mask.shape[:-1])
        observation, _, ended, _, info = env.step(action)
        public = si.Observation(env.rules, observation).score[0, :2]
        assert np.roll(info["scores"].ravel(), info["seat"]).tolist() == public.tolist()
        assert ended or info["win"] == 0
        infos.append(info)
    forms = [{key: (np.shape(v), np.asarray(v).dtype) for key, v in i.items()} for i in infos]
    assert all(form == forms[0] for form in forms)


def test_every_variant_is_played_to_its_end_and_pays_the_margin():
    for rules in variants():
        env = gymnasium.make(ID, rules=rules, reward="margin", backend="numba")
        env.reset(seed=0)
        observations, rewards, *_, infos = zip(*play(env), strict=True)
        assert observations[-1] in env.observation_space
        assert sum(rewards) == pytest.approx(model.margins(infos[-1]["scores"])[env.seat], abs=1e-4)


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_a_game_that_is_over_before_the_learner_moves_ends_with_its_first_step(make):
    class Hasty:
        def act(self, observations, masks):  # it lands at once, and builds if it can
            return np.where(masks[:, :-1], np.arange(masks.shape[1] - 1), 0).argmax(axis=1)

    content = TWO_ISLANDS.component_set.content()
    content["rules"]["navigation"] = 0
    content["objectives"]["o1"]["mission"] = {"at_least": {}}
    content["objectives"]["o2"]["mission"] = {"at_least": {"temple": 1}}
    content["starting_tiles"]["s4"][0]["spots"] = 0
    del content["objectives"]["o3"]
    env = make(ID, components=content, seat=1, opponent=Hasty(), reward="margin")
    seed = next(seed for seed in range(20) if env.reset(seed=seed)[1]["scores"].any())
    observation, info = env.reset(seed=seed)
    assert si.Observation(env.rules, observation).phase == model.Phase.OVER
    _, reward, terminated, _, info = env.step(env.action_masks().argmax(axis=-1))
    assert (reward, terminated, info["win"]) == (-info["scores"].max(), True, 0)


def test_the_seat_is_drawn_for_each_game():
    env = gymnasium.make(ID, players=3, backend="numba")
    env.reset(seed=0)
    assert {env.reset()[1]["seat"] for _ in range(20)} == {0, 1, 2}


def test_one_opponent_for_each_rival_sits_clockwise_and_other_lists_are_pools():
    rules = short(3)
    for count, expected in ((2, [{2}, {0}]), (3, [{0, 2}] * 3)):
        opponents = [FirstMove(rules) for _ in range(count)]
        env = gymnasium.make(ID, rules=rules, opponent=opponents, seat=1, backend="numba")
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
    env = gymnasium.make(ID, rules=short(3))
    env.reset(seed=0)
    play(env, 3)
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


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
@pytest.mark.parametrize("privileged", [False, True])
def test_only_an_opponent_that_is_called_privileged_sees_the_learners_card(make, privileged):
    class Peeker:
        def act(self, observations, masks):
            self.saw = si.Observation(TWO_ISLANDS, observations).revealed[0, 1].any()
            return masks.argmax(axis=1)

    Peeker.privileged = privileged
    make(ID, rules=TWO_ISLANDS, seat=1, opponent=(peeker := Peeker())).reset(seed=0)
    assert peeker.saw == privileged


def test_an_opponents_stop_iteration_does_not_pass_for_the_end_of_a_loop():
    class Exhausted:
        def act(self, observations, masks):
            raise StopIteration

    with pytest.raises(RuntimeError, match="StopIteration"):
        gymnasium.make(ID, seat=1, opponent=Exhausted()).reset()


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
