"""The features' guess of the rivals' cards can be read, and replaced."""

import numpy as np
import pytest

import small_islands_env as si
from small_islands_env import features, model
from support import step_randomly


def in_turns(rules):
    batch = step_randomly(si.Batch(rules, 24, backend="numba"), 26)
    return batch.select(model.in_turns(batch.phase))


@pytest.mark.parametrize("rules", [si.Rules(), si.Rules(3, "advanced")], ids=si.Rules.summary)
def test_the_built_in_guess_is_the_one_that_the_features_use(rules):
    batch = in_turns(rules)
    seen, masks = si.Observation(rules, batch.observe()), batch.mask()
    beliefs = features.built_in_beliefs(rules, seen.rows)
    for deck in model.cards(rules).decks:
        assert beliefs[..., deck].sum(axis=2) == pytest.approx(1)
    assert beliefs[np.arange(len(seen))[:, None], :, seen.cards[:, 0]].max() < 1e-9
    own, given, even = (
        features.extract(rules, seen.rows, masks, beliefs=b).more_context
        for b in (None, beliefs, np.ones_like(beliefs))
    )
    assert given == pytest.approx(own, abs=1e-5)
    assert even != pytest.approx(own, abs=1e-2)


def test_a_sure_belief_reads_like_a_shown_card_and_a_shown_card_overrules_any():
    batch = in_turns(rules := si.Rules())
    shown, masks = batch.observe(privileged=True), batch.mask()
    truth = features.built_in_beliefs(rules, shown)
    played = si.Observation(rules, batch.observe(1 - batch.seat)).played[:, 0]
    assert truth[np.arange(len(batch)), 0, played] == pytest.approx(1)
    expected = features.extract(rules, shown, masks)
    for observations, beliefs in ((batch.observe(), truth), (shown, np.roll(truth, 1, axis=2))):
        found = features.extract(rules, observations, masks, beliefs=beliefs)
        for name, values in vars(found).items():
            np.testing.assert_allclose(values, getattr(expected, name), atol=1e-5, err_msg=name)


def test_bad_input_is_refused():
    batch = si.Batch(rules := si.Rules(), 1)
    seen, action = batch.observe(), batch.mask().argmax(axis=1)
    with pytest.raises(si.InvalidInput, match=r"beliefs: must have shape \[1, 1, 37\]"):
        features.extract(rules, seen, batch.mask(), beliefs=np.ones((1, 12)))
    with pytest.raises(si.InvalidInput, match="privileged_cards: must be card numbers"):
        features.extract(rules, seen, batch.mask(), np.ones((1, 2, 2), np.uint8))
    with pytest.raises(si.InvalidInput, match="more moves than there are actions"):
        features.extract_moves(rules, seen, np.zeros(5000, np.intp), action.repeat(5000))
