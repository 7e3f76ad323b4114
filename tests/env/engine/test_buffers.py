"""`out=` and `legal_actions` give what the plain calls give."""

import numpy as np
import pytest

import small_islands_env as si
from support import odd_rules

pytestmark = pytest.mark.parametrize("backend", si.BACKENDS)


def check(batch, observations, masks):
    assert batch.observe(out=observations) is observations
    assert batch.mask(out=masks) is masks
    assert np.array_equal(observations, batch.observe())
    assert np.array_equal(masks, batch.mask())


@pytest.mark.parametrize("rules", [si.Rules(4, "advanced"), odd_rules()[0]], ids=range(2))
def test_the_list_of_actions_follows_the_games(rules, backend):
    batch, rng = si.Batch(rules, 6, backend=backend), np.random.default_rng(0)
    for _ in range(120):
        batch.advance(si.random_actions(batch.mask(), rng))
        assert np.array_equal(batch.legal_actions(), batch.mask().nonzero())


def test_slices_of_a_rollout_buffer_and_int8_masks_are_filled(backend):
    batch, rng = si.Batch(si.Rules(), 3, backend=backend), np.random.default_rng(0)
    observations = np.ones((5, *batch.observe().shape), np.uint8)
    masks = np.ones((5, *batch.mask().shape), np.int8)
    for step in range(5):
        check(batch, observations[step], masks[step])
        batch.step(si.random_actions(masks[step], rng))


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
