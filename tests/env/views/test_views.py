"""What every view promises, by itself and in the environments."""

import pickle
from functools import cache, partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector.utils import batch_space
from pettingzoo.test import api_test, parallel_api_test, seed_test

import small_islands_env as si
from own_view import Scoreboard
from short_games import short, variants
from small_islands_env import views
from support import SETUPS, odd_rules

ID = "small_islands_env:SmallIslands-v0"
every_view = pytest.mark.parametrize("view", [*views.NAMES, Scoreboard])
new_views = pytest.mark.parametrize("view", [*views.NAMES[1:], Scoreboard])


@cache
def positions(rules):
    """Observations and masks of whole games: the movers', then seat 0's with no move."""
    batch, rng, seen = si.Batch(rules, 2, seed=3, backend="numba"), np.random.default_rng(0), []
    while not batch.done.all():
        seen.append((batch.observe(), batch.mask(), batch.observe(0)))
        batch.step(si.random_actions(batch.mask(), rng))
    seen.append((batch.observe(), batch.mask(), batch.observe(0)))
    movers, masks, waiting = map(np.concatenate, zip(*seen, strict=True))
    return np.concatenate([movers, waiting]), np.concatenate([masks, np.zeros_like(masks)])


@pytest.mark.slow
@every_view
def test_it_keeps_its_bounds_and_offers_only_legal_moves(view):
    for rules in [*(si.Rules(*setup) for setup in SETUPS[1::3]), *odd_rules()[:2], *variants()]:
        made, (observations, masks) = views.make(view, rules), positions(rules)
        encoded, moving = made.encode(observations, masks), masks.any(axis=1)
        assert encoded.observations in batch_space(made.observation_space, len(masks))
        assert encoded.masks.shape == (len(masks), made.action_space.n)
        assert np.array_equal(encoded.masks.any(axis=1), moving)
        choices = si.random_actions(encoded.masks | ~moving[:, None], np.random.default_rng(0))
        assert masks[moving, encoded.decode(choices)[moving]].all()


@every_view
def test_one_shape_serves_every_player_count_and_mode_and_each_column_has_a_name(view):
    first, *others = (views.make(view, si.Rules(*setup)) for setup in SETUPS)
    for other in others:
        assert other.observation_space == first.observation_space
        assert (other.action_space, other.columns) == (first.action_space, first.columns)
    space, columns = first.observation_space, first.columns
    tables = [(space[key], columns[key]) for key in space] if isinstance(columns, dict) else []
    for box, names in tables or [(space, columns)]:
        assert len(set(names)) == len(names) == box.shape[-1]


@every_view
def test_a_position_is_seen_the_same_in_any_batch(view):
    made, (observations, masks) = views.make(view), positions(si.Rules())
    together = made.encode(observations, masks)
    for at in range(0, len(masks), 23):
        alone = made.encode(observations[at], masks[at].astype(np.int8))
        np.testing.assert_equal(alone.row(0), together.row(at))
        assert np.array_equal(alone.masks[0], together.masks[at])
    assert made.encode(observations[:0], masks[:0]).masks.shape == (0, made.action_space.n)


@every_view
def test_a_narrowed_mask_is_obeyed(view):
    observations, masks = (part[:150] for part in positions(si.Rules()))
    only = si.random_actions(masks, np.random.default_rng(0))
    encoded = views.make(view).encode(observations, np.arange(masks.shape[1]) == only[:, None])
    assert (encoded.masks.sum(axis=1) == 1).all()
    assert np.array_equal(encoded.decode(encoded.masks.argmax(axis=1)), only)


@pytest.mark.slow
@pytest.mark.filterwarnings("error", "ignore:a masked action")
@new_views
def test_gymnasium_accepts_it(view):
    check_env(gymnasium.make(ID, view=view, players=3, mode="advanced"), skip_render_check=True)


@pytest.mark.slow
@pytest.mark.filterwarnings("error", "ignore:Action mask numpy array is all zeros")
@new_views
def test_pettingzoo_accepts_it(view):
    api_test(si.env(short(2, "advanced"), view=view))
    seed_test(partial(si.env, view=view), num_cycles=8)
    parallel_api_test(si.parallel_env(view=view, players=3), num_cycles=8)


@new_views
def test_an_env_shows_the_view_and_plays_its_choices_and_opponents_get_bytes(view):
    class Opponent:
        def act(self, observations, masks):
            assert (observations.shape[1], masks.shape[1]) == (2_912, 2_569)
            return masks.argmax(axis=1)

    env = gymnasium.make(ID, view=view, seat=0, opponent=Opponent(), on_illegal="raise")
    observation, info = env.reset(seed=0)
    for _ in range(8):
        encoded = env.view.encode(env.game.observe(), env.game.mask())
        np.testing.assert_equal(observation, encoded.row(0))
        assert np.array_equal(info["action_mask"], encoded.masks[0])
        choice, played = np.flatnonzero(env.action_masks())[-1], len(env.game.record()["moves"])
        move = env.game.move(encoded.decode([choice])[0])
        observation, *_, info = env.step(choice)
        assert env.game.record()["moves"][played] == move


@pytest.mark.parametrize("make", [gymnasium.make, gymnasium.make_vec])
def test_what_an_env_returns_is_the_callers_own(make):
    env = make(ID, view="menu", seat=0)
    observation, info = env.reset(seed=0)
    masks = env.action_masks()
    observation[:] = info["action_mask"][:] = env.action_masks()[:] = 0
    assert np.array_equal(env.action_masks(), masks)
    assert env.reset(seed=0)[0].any()


def test_a_view_is_made_by_name_or_class_or_passes_through():
    own = Scoreboard(si.Rules())
    assert views.make(own, si.Rules(players=4)) is own is si.env(view=own).view
    assert views.make(Scoreboard, si.Rules(players=4)).rules.players == 4
    assert (views.make().name, views.make(" Menu").name) == ("bytes", "menu")
    assert pickle.loads(pickle.dumps(views.make("menu"))).columns == views.make("menu").columns
    with pytest.raises(si.InvalidInput, match="made for other components"):
        views.make(own, odd_rules()[0])
    for wrong, message in (("meun", "did you mean 'menu'"), (3, "choose from bytes, menu")):
        with pytest.raises(si.InvalidInput, match=f"view: .*{message}"):
            si.env(view=wrong)


def test_the_bytes_are_named_as_an_observation_names_them():
    observations, _ = positions(si.Rules())
    seen, column = si.Observation(si.Rules(), observations), views.make("bytes").columns.index
    assert np.array_equal(observations[:, column("hand[1]")], seen.hand[:, 1])
    assert np.array_equal(observations[:, column("own_ship[1].byte1")], seen.own_ship[:, 1] >> 8)


@every_view
def test_wrong_arrays_are_refused(view):
    made, (observations, masks) = views.make(view), positions(si.Rules())
    with pytest.raises(si.InvalidInput, match=r"masks: must be booleans of shape \[4, 2569\]"):
        made.encode(observations[:4], masks[:2])
    with pytest.raises(si.InvalidInput, match="observations: must be"):
        made.encode(observations[:2, 1:], masks[:2])
    encoded = made.encode(observations[:2], masks[:2])
    for choices in ([0], [0, -1], [0, made.action_space.n], [0.0, 1.0], [0, [1]]):
        with pytest.raises(si.IllegalMove):
            encoded.decode(choices)


@pytest.mark.parametrize("action", [16, -1, 2**70, 1.0, "pass", None, True, [0], [0, [1]]])
def test_an_action_that_is_no_slot_changes_nothing(action):
    env = si.env(view="menu", on_illegal="random")
    env.reset(seed=0)
    with pytest.raises(si.IllegalMove):
        env.step(action)
    assert env.game.record()["moves"] == []
