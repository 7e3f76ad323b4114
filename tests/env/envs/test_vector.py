import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers.vector import DictInfoToList, RecordEpisodeStatistics

import small_islands_env as si
from own_view import Scoreboard
from short_games import short
from small_islands_env.envs import SmallIslandsVectorEnv

ID = "small_islands_env:SmallIslands-v0"


class LastMove:
    def __init__(self):
        self.sizes = []

    def act(self, observations, masks):
        self.sizes.append(len(masks))
        return last_moves(masks)


def last_moves(masks):
    """The highest legal action that is no `pass`, if there is one: games are short and scored."""
    return np.where(masks, np.roll(np.arange(masks.shape[1]), -1) + 1, 0).argmax(axis=1)


def play(envs, steps):
    rng = np.random.default_rng(0)
    return [envs.step(si.random_actions(envs.action_masks(), rng)) for _ in range(steps)]


def test_make_vec_is_native_and_batches_the_opponents():
    opponent = LastMove()
    envs = gymnasium.make_vec(ID, 16, opponent=opponent, seat=1)
    observations, info = envs.reset(seed=0)
    assert type(envs) is SmallIslandsVectorEnv
    assert envs.metadata["autoreset_mode"] is AutoresetMode.NEXT_STEP
    assert opponent.sizes == [16] * 4  # three starting tiles, and its cards
    assert observations in envs.observation_space
    envs.step(envs.action_space.sample(tuple(info["action_mask"])))
    assert envs.illegal_actions == 0


@pytest.mark.parametrize(
    ("mode", "view", "limit"),
    [
        *((mode, "bytes", None) for mode in AutoresetMode),
        *((mode, Scoreboard, 4) for mode in AutoresetMode),
        (AutoresetMode.SAME_STEP, "menu", None),
    ],
)
def test_it_agrees_with_single_envs_under_sync_vector_env(mode, view, limit):
    options = {"rules": short(3, "advanced"), "seat": 1, "reward": "margin", "backend": "numba"}
    options |= {"view": view, "max_episode_steps": limit}
    native = gymnasium.make_vec(ID, 3, opponent=LastMove(), autoreset_mode=mode, **options)

    class SameDeals(gymnasium.Wrapper):
        def __init__(self, index):
            super().__init__(gymnasium.make(ID, opponent=LastMove(), **options))
            self.dealer = si.Batch(native.rules, 1, seed=9, first=index)

        def reset(self, *, seed=None, options=None):
            deal = self.dealer.deal(0)
            self.dealer.reset()
            return self.env.reset(options={"deal": deal})

    sync = gymnasium.vector.SyncVectorEnv(
        [lambda index=index: SameDeals(index) for index in range(3)], autoreset_mode=mode
    )
    both, episodes = [DictInfoToList(native), DictInfoToList(sync)], 0
    assert data_equivalence(*(envs.reset(seed=9) for envs in both))
    while episodes < 6:
        actions = last_moves(native.action_masks())
        ours, theirs = (envs.step(actions) for envs in both)
        np.testing.assert_equal(ours[:4], theirs[:4])
        for mine, other in zip(ours[4], theirs[4], strict=True):
            assert data_equivalence(mine, other)
        ended = ours[2] | ours[3]
        episodes += ended.sum()
        if mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(gymnasium.error.ResetNeeded, match="reset_mask"):
                native.step(actions)
            ours, theirs = (envs.reset(options={"reset_mask": ended}) for envs in both)
            np.testing.assert_equal(ours[0], theirs[0])


@pytest.mark.parametrize("players", [1, 2])
def test_episode_statistics_add_up_to_the_scores(players):
    envs = gymnasium.make_vec(ID, 8, players=players, reward="score", backend="numba")
    recorded, rng, episodes = RecordEpisodeStatistics(envs), np.random.default_rng(0), 0
    _, info = recorded.reset(seed=0)
    while episodes < 12:
        *_, ended, _, info = recorded.step(si.random_actions(info["action_mask"], rng))
        for game in ended.nonzero()[0]:
            assert info["episode"]["r"][game] == info["scores"][game, info["seat"][game]]
            episodes += 1


def test_a_seed_fixes_everything_and_a_copy_goes_on_alike():
    envs = gymnasium.make_vec(ID, 4, rules=short(3), autoreset_mode="same_step", backend="numba")
    envs.reset(seed=2)
    twins = [copy.copy(envs), pickle.loads(pickle.dumps(envs))]
    course = play(envs, 20)
    envs.reset(seed=2)
    for other in (envs, *twins):
        assert data_equivalence([step[:4] for step in play(other, 20)], [s[:4] for s in course])


def test_a_seeded_reset_of_some_games_leaves_the_others():
    envs = gymnasium.make_vec(ID, 3, seat=0)
    first, _ = envs.reset(seed=0)
    later = play(envs, 8)[-1][0]
    mixed, _ = envs.reset(seed=1, options={"reset_mask": np.array([False, True, False])})
    assert np.array_equal(mixed, [later[0], first[1], later[2]])


@pytest.mark.parametrize("actions", [[9, 0], [9, 10**6], [9], [9.0, 9.0], [9, [9]]])
def test_one_illegal_action_changes_no_game(actions):
    envs = gymnasium.make_vec(ID, 2, seat=0, on_illegal="raise")
    envs.reset(seed=0)
    before = envs.action_masks()
    with pytest.raises(si.IllegalMove):
        envs.step(actions)
    assert np.array_equal(envs.action_masks(), before)


def test_a_deal_is_refused_and_not_ignored():
    with pytest.raises(si.InvalidInput, match="takes a deal"):
        gymnasium.make_vec(ID, 2).reset(options={"deal": si.Game().record()["deal"]})


def test_masked_actions_are_replaced_where_they_occur():
    envs = gymnasium.make_vec(ID, 3, seat=0)
    with pytest.raises(gymnasium.error.ResetNeeded):
        envs.step(np.zeros(3, int))
    actions = envs.reset(seed=0)[1]["action_mask"].argmax(axis=1) * [1, 0, 1]
    with pytest.warns(UserWarning, match="masked action was replaced"):
        info = envs.step(actions)[4]
    assert info["illegal_action"].tolist() == [False, True, False]
    assert (envs.illegal_actions, actions[1]) == (1, 0)


@pytest.mark.parametrize("vectorization", ["sync", "async"])
def test_a_finished_game_allows_pass_in_gymnasiums_own_vectors(vectorization):
    envs = gymnasium.make_vec(ID, 1, vectorization, rules=short())
    (_, info), ended = envs.reset(seed=0), [False]
    while not ended[0]:
        *_, ended, _, info = envs.step(last_moves(info["action_mask"]))
    envs.close()
    assert np.flatnonzero(info["action_mask"]) == [si.layout(si.Rules()).actions["pass"].start]


@pytest.mark.parametrize("limit", [0, -2, 1.5, "9"])
def test_a_wrong_step_limit_is_refused(limit):
    with pytest.raises(si.InvalidInput, match="max_episode_steps: must be"):
        gymnasium.make_vec(ID, 2, max_episode_steps=limit)
