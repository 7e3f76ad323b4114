import copy
import json
import pickle
import tracemalloc

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env.game.batch import MAX_GAMES
from support import DATA, step_randomly

RULES = si.Rules(3, "advanced")


def snapshot(batch):
    return batch._state.rows.tobytes(), batch.mask().tobytes()


@pytest.fixture
def batch(backend):
    return step_randomly(si.Batch(RULES, 6, seed=5, backend=backend), 25)


def test_a_deal_depends_on_seed_index_and_resets_alone(backend):
    small, large = (si.Batch(RULES, size, seed=7, backend=backend) for size in (3, 70))
    part = si.Batch(RULES, 1, seed=7, first=2, backend=backend)
    assert small.deal(2) == large.deal(2) == part.deal(0) != large.deal(1)
    first = small.deal(2)
    step_randomly(small, 5).reset([2]), large.reset(), part.reset()
    assert small.deal(2) == large.deal(2) == part.deal(0) != first
    assert si.Batch(RULES, 3, seed=8, backend=backend).deal(2) != first


def test_a_seed_gives_the_stored_deal_forever(backend):
    record = json.loads((DATA / "formats" / "record-1.json").read_text())
    batch = si.Batch(si.Rules(**record["rules"]), 4, seed=2**63 + 1, backend=backend)
    batch.reset([3])
    assert batch.deal(3) == record["deal"]


def test_reset_deals_only_the_games_named(batch):
    before = batch.observe()
    batch.reset(np.arange(6) == 1)
    batch.reset([4, 4])
    batch.reset([])
    assert (batch.observe() != before).any(axis=1).nonzero()[0].tolist() == [1, 4]
    assert batch.phase[[1, 4]].tolist() == [si.PHASES.index("setup")] * 2
    assert batch._state.resets.tolist() == [0, 1, 0, 0, 1, 0]


def test_select_makes_independent_copies(batch):
    before, part = snapshot(batch), batch.select([4, 4, 0])
    assert np.array_equal(part.observe(), batch.observe()[[4, 4, 0]])
    assert part.backend == batch.backend
    step_randomly(part, 10)
    assert not np.array_equal(*part.observe()[:2])
    assert snapshot(batch) == before


@pytest.mark.parametrize(
    "twin_of", [copy.copy, copy.deepcopy, lambda b: pickle.loads(pickle.dumps(b))]
)
def test_a_copy_goes_on_identically_and_independently(batch, twin_of):
    twin, before = twin_of(batch), snapshot(batch)
    step_randomly(twin, 10).reset([1])
    assert snapshot(batch) == before
    step_randomly(batch, 10).reset([1])
    assert (snapshot(batch), batch.backend) == (snapshot(twin), twin.backend)


@pytest.mark.parametrize("copies", [1, 30])  # a large batch recycles memory
def test_returned_arrays_are_the_callers_own(batch, copies):
    batch = batch.select(np.arange(6).repeat(copies))
    twin = copy.deepcopy(batch)
    read = lambda: [batch.observe(), batch.mask(), batch.seat, batch.phase, batch.rewards]  # noqa: E731
    for array in read():
        array[:] = 1
    held = [array[1:] for array in read()]  # a view alone must keep its memory
    kept = copy.deepcopy(held)
    for _ in range(5):
        step_randomly(batch, 1), step_randomly(twin, 1), read()
    assert all(map(np.array_equal, held, kept))
    assert np.array_equal(batch.observe(), twin.observe())


def test_a_finished_game_has_one_action_which_does_nothing(backend):
    batch = step_randomly(si.Batch(si.Rules(), 2, backend=backend))
    seen, scores = batch.observe(), batch.scores
    assert batch.mask().sum(axis=1).tolist() == [1, 1]
    batch.step(batch.mask().argmax(axis=1))
    assert np.array_equal(batch.observe(), seen)
    assert np.array_equal(batch.scores, scores)
    assert not batch.rewards.any()


@pytest.mark.parametrize(
    ("players", "reward"), [(1, "win"), (4, "win"), (2, "score"), (3, "margin")]
)
def test_rewards_add_up(backend, players, reward):
    batch = si.Batch(si.Rules(players, "advanced"), 8, reward=reward, backend=backend)
    start, total, seats = batch.scores, 0.0, max(players, 2)
    while not batch.done.all():
        total += step_randomly(batch, 1).rewards
        assert reward != "win" or not batch.rewards[~batch.done].any()
    gains, wins = batch.scores - start, batch.scores == batch.scores.max(axis=1, keepdims=True)
    expected = {
        "win": (wins / wins.sum(axis=1, keepdims=True) * seats - 1) / (seats - 1),
        "score": gains,
        "margin": gains - (gains.sum(axis=1, keepdims=True) - gains) / (seats - 1),
    }
    assert np.allclose(total, expected[reward], atol=1e-4)


@pytest.mark.parametrize("wrong", ["masked", -1, 2569, 2**40, -(2**63)])
def test_one_illegal_action_changes_no_game(batch, wrong):
    before, actions = snapshot(batch), batch.mask().argmax(axis=1)
    actions[4] = batch.mask()[4].argmin() if wrong == "masked" else wrong
    with pytest.raises(si.IllegalMove, match=r"game 4: action .* is (masked|out of range)"):
        batch.step(actions)
    assert snapshot(batch) == before


@pytest.mark.parametrize("actions", [[0] * 5, [0.0] * 6, [True] * 6, None, [[0]] * 6, [[0], 0]])
def test_actions_of_the_wrong_form_are_refused(batch, actions):
    with pytest.raises(si.IllegalMove, match=r"whole numbers of shape \[6\]"):
        batch.step(actions)


def test_actions_may_be_narrow_strided_or_read_only(batch):
    actions, twin = batch.mask().argmax(axis=1), copy.deepcopy(batch)
    given = actions.astype(np.uint16).repeat(2)[::2]
    given.flags.writeable = False
    batch.step(given), twin.step(actions.tolist())
    assert snapshot(batch) == snapshot(twin)


@pytest.mark.parametrize("method", ["reset", "select", "observe"])
@pytest.mark.parametrize("which", [[6], [-1], [0.5], [True, False], "all"])
def test_games_and_seats_that_do_not_exist_are_refused(backend, method, which):
    with pytest.raises(si.InvalidInput, match=r"^(games|seats): "):
        getattr(si.Batch(RULES, 6, backend=backend), method)(which)


def test_a_batch_past_the_limit_is_refused_before_it_takes_memory(backend):
    one, indices = si.Batch(RULES, 1, backend=backend), np.zeros(MAX_GAMES + 1, np.uint8)
    tracemalloc.start()
    for make in (lambda: si.Batch(RULES, 10**12, backend=backend), lambda: one.select(indices)):
        with pytest.raises(si.InvalidInput, match="from 1 to 250,000"):
            make()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


def test_imagined_games_keep_the_back_end_and_play_on(batch, backend):
    worlds = si.Batch.imagine(RULES, batch.observe(), backend=backend)
    assert worlds.backend == backend
    assert np.array_equal(worlds.observe(), batch.observe())
    assert step_randomly(worlds).done.all()


def test_random_actions_are_legal_even_and_the_same_on_both_back_ends(backend):
    legal = [0, 7, 8, 63, 64, 127, 128, 130]
    masks = np.zeros((4000, 131), np.int8)
    masks[:, legal] = 1
    actions = si.random_actions(masks, np.random.default_rng(0), backend=backend)
    shares = np.random.default_rng(0).random(len(masks))
    assert np.array_equal(actions, np.array(legal)[(shares * len(legal)).astype(int)])
    for empty in (0, 3999):
        with pytest.raises(si.InvalidInput, match=f"row {empty} allows no action"):
            si.random_actions(
                masks * (np.arange(4000) != empty)[:, None],
                np.random.default_rng(0),
                backend=backend,
            )
