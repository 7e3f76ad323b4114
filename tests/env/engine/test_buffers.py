"""`out=` and `legal_actions` give what the plain calls give, however the buffers are used."""

import copy

import numpy as np
import pytest

import small_islands_env as si
from support import odd_rules

RULES = [si.Rules(2), si.Rules(4, "advanced", reveal=[1]), si.Rules(1), *odd_rules()[::13]]
pytestmark = pytest.mark.parametrize("backend", si.BACKENDS)


def dirty_buffers(batch):
    return np.full_like(batch.observe(), 77), np.ones_like(batch.mask())


def advance(batch, rng):
    batch.step(si.random_actions(batch.mask(), rng))
    batch.reset(batch.done & (rng.random(len(batch)) < 0.5))


def check(batch, observations, masks, seats=None):
    assert batch.observe(seats, out=observations) is observations
    assert batch.mask(out=masks) is masks
    assert np.array_equal(observations, batch.observe(seats))
    assert np.array_equal(masks, batch.mask())


@pytest.mark.parametrize("rules", RULES, ids=range(len(RULES)))
def test_kept_buffers_and_the_list_of_actions_follow_the_games(rules, backend):
    batch, rng = si.Batch(rules, 6, backend=backend), np.random.default_rng(0)
    buffers = dirty_buffers(batch)
    for step in range(150):
        advance(batch, rng)
        if step % 37 == 0:  # a new deal whose board is like the last one written
            batch.reset([2])
        if rng.random() < 0.8:  # so some calls come several steps late
            check(batch, *buffers, rng.integers(rules.players, size=6) if step % 5 == 0 else None)
        assert np.array_equal(batch.legal_actions(), batch.mask().nonzero())


def test_buffers_may_alternate_be_shared_and_be_overwritten(backend):
    one, rng = si.Batch(si.Rules(), 4, backend=backend), np.random.default_rng(0)
    other, pool = copy.deepcopy(one), [dirty_buffers(one), dirty_buffers(one)]
    for _ in range(120):
        actions = si.random_actions(one.mask(), rng)
        one.step(actions)
        other.step(np.append(actions[0], si.random_actions(other.mask(), rng)[1:]))  # row 0 alike
        buffers = pool[rng.random() < 0.2]
        if rng.random() < 0.1:
            buffers[0][:], buffers[1][:] = 0, ~buffers[1]
        check(other if rng.random() < 0.3 else one, *buffers)
    check(copy.deepcopy(one), *pool[0])


def test_slices_of_a_rollout_buffer_and_int8_masks_are_filled(backend):
    batch, rng = si.Batch(si.Rules(), 3, backend=backend), np.random.default_rng(0)
    observations = np.ones((5, *batch.observe().shape), np.uint8)
    masks = np.ones((5, *batch.mask().shape), np.int8)
    for step in range(5):
        check(batch, observations[step], masks[step])
        advance(batch, rng)


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        (np.zeros((2, 2912), np.float32), r"uint8 of shape \[2, 2912\], not float32"),
        (np.zeros((3, 2912), np.uint8), r"not uint8 of shape \[3, 2912\]"),
        (np.zeros((2, 5824), np.uint8)[:, ::2], "not contiguous"),
        (np.broadcast_to(np.zeros((2, 2912), np.uint8), (2, 2912)), "read-only"),
        ([[0] * 2912] * 2, "not list"),
    ],
)
def test_an_unfit_buffer_is_refused(backend, out, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        si.Batch(si.Rules(), 2, backend=backend).observe(out=out)
