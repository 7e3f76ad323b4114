import copy
import pickle

import numpy as np
import pytest

import small_islands_env as si
from support import DATA, step_randomly

RULES = [
    (si.Rules(3, "advanced", reveal=[1], face_up=[0]), "margin", 150),
    (si.Rules(1), "score", 60),
    (si.Rules(components=DATA / "cases" / "two-islands.toml"), "win", 30),
]


@pytest.mark.parametrize(("rules", "reward", "steps"), RULES)
@pytest.mark.parametrize("reset", [True, False])
def test_one_call_gives_what_the_four_give(rules, reward, steps, reset, backend):
    one = si.Batch(rules, 9, reward=reward, backend=backend)
    four = si.Batch(rules, 9, reward=reward, backend="numba")
    rng, step, ended = np.random.default_rng(0), one.advance(), 0
    for turn in range(steps):
        assert np.array_equal(step.observations, four.observe())
        assert np.array_equal(step.masks, four.mask())
        assert np.array_equal(step.seat, four.seat)
        assert np.array_equal(one.rewards, four.rewards)
        actions = si.random_actions(step.masks, rng)
        moving = (rng.random(9) < 0.7) | (turn % 2 == 0) | (np.arange(9) == turn % 9)
        step = one.advance(np.where(moving, actions, 10**6), where=moving, reset=reset)
        moved = four.select(moving)
        moved.step(actions[moving])
        four.put(moving, moved)
        assert np.array_equal(step.rewards, four.rewards * moving[:, None])
        assert np.array_equal(step.done, four.done & moving)
        assert np.array_equal(step.scores[step.done], four.scores[step.done])
        four.reset(step.done & reset)
        ended += step.done.sum()
    assert ended


def test_an_illegal_action_changes_no_game(backend):
    batch = si.Batch(si.Rules(), 2, backend=backend)
    before, legal = batch.observe(), batch.mask().argmax(axis=1)
    for wrong in (0, -1, -2, 10**6):
        with pytest.raises(si.IllegalMove, match="game 1"):
            batch.advance([legal[0], wrong])
    with pytest.raises(si.InvalidInput, match="where: a mask must have shape"):
        batch.advance(legal, where=[0, 1])
    assert np.array_equal(batch.advance().observations, before)


def test_its_arrays_are_read_only_and_a_copy_has_its_own():
    batch = si.Batch(si.Rules(), 2, backend="numba")
    first = batch.advance()
    assert not any(array.flags.writeable for array in first)
    for twin in (copy.copy(batch), copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))):
        step = twin.advance(first.masks.argmax(axis=1))
        assert np.array_equal(step.observations, twin.observe())
        assert np.array_equal(step.masks, twin.mask())
    assert np.array_equal(first.observations, batch.observe())


def test_games_that_are_put_in_are_observed_whole():
    # Both lay a tile on the same cell, which leaves two boards with the same stamp.
    batch = si.Batch(si.Rules(), 2, backend="numba")
    game = si.Game()
    moves = [move for move in game.legal_moves() if " 0,1 " in move]
    batch.advance([game.action(moves[0]), game.action(moves[-1])])
    batch.put([1, 0], copy.copy(batch))
    assert np.array_equal(batch.advance().observations, batch.observe())
    with pytest.raises(si.InvalidInput, match="games: must be 1, under the rules"):
        batch.put([0], step_randomly(si.Batch(si.Rules(3), 1), 1))
