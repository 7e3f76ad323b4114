"""An imagined game looks the same, holds together, and plays to its end."""

from dataclasses import replace

import numpy as np
import pytest

import small_islands_env as si
from support import SETUPS, odd_rules, random_variant, step_randomly


def positions(rules, wander, rng, games=2):
    """Every position of some games, the last too: the seats' observations, masks and scores."""
    batch, rows = si.Batch(rules, games, seed=1, backend="numba"), []
    while True:
        views = np.stack([batch.observe(seat) for seat in range(rules.players)], axis=1)
        rows.append((views, batch.seat, batch.mask(), batch.scores, batch.done))
        if batch.done.all():
            return [np.concatenate(column) for column in zip(*rows, strict=True)]
        wander(batch, rng)


def assert_holds_together(batch):
    """No card and no tile is in two places."""
    rules = batch.rules
    views = [si.Observation(rules, batch.observe(seat)) for seat in range(rules.players)]
    for name in ("cards", "last_cards", "hand"):
        held = np.sort(np.hstack([getattr(v, name).reshape(len(batch), -1) for v in views]))
        assert not ((held[:, 1:] == held[:, :-1]) & (held[:, 1:] > 0)).any()
    for view in views:
        for chosen in (view.played, view.kept):
            assert ((chosen == 0) | (chosen[..., None] == view.cards).any(axis=2)).all()
        assert ((view.played != view.kept) | (view.played == 0)).all()
        carried = (view.cards[..., :1] == view.last_cards).any(axis=2)[view.round > 0]
        assert carried.all() or rules.numbers.cards == 1
        held = (view.cards[view.phase != 0, : len(rules.decks)] > 0).sum(axis=2)
        assert (held == rules.numbers.cards).all()
        shown = view.revealed[np.arange(len(batch)), 0, view.round]
        assert ((shown == 0) | (shown == view.played)).all()


def check_every_position(rules, wander, rng, games=2):
    views, seat, masks, scores, done = positions(rules, wander, rng, games)
    rows = np.arange(len(views))
    worlds = si.Batch.imagine(rules, views[rows, seat], seed=2, backend="numba")
    assert np.array_equal(worlds.observe(), views[rows, seat])
    assert np.array_equal(worlds.mask(), masks)
    assert np.array_equal(worlds.scores[rows, seat], scores[rows, seat])
    assert np.array_equal(worlds.scores[done], scores[done])
    assert_holds_together(worlds)

    rival = (seat + rng.integers(1, max(rules.players, 2), len(rows))) % rules.players
    for seen in (views[rows, rival], worlds.observe(rival)):  # a true view, and an imagined one
        again = si.Batch.imagine(rules, seen, seed=3, backend="numba")
        assert np.array_equal(again.observe(rival), seen)
        assert np.array_equal(again.seat, seat)
        assert_holds_together(again)

    for batch in (worlds.select(rows[::3]), again.select(rows[1::3])):
        assert step_randomly(batch).done.all()
        assert_holds_together(batch)
        end = si.Observation(rules, batch.observe())
        assert end.played_at.astype(bool).sum(axis=1).max() <= 1
        assert (end.rows <= si.layout(rules).observation_high).all()


@pytest.mark.parametrize(("players", "mode"), SETUPS)
def test_every_position_can_be_imagined(players, mode, wander, rng):
    check_every_position(si.Rules(players, mode), wander, rng)


def test_every_position_can_be_imagined_with_revealed_cards(wander, rng):
    check_every_position(si.Rules(4, "advanced", reveal=[1, 2]), wander, rng)


@pytest.mark.parametrize("seed", range(16))
def test_every_position_of_a_variant_can_be_imagined(seed, wander, rng):
    shown = [{}, {"face_up": [1]}, {"face_up": "all"}, {"reveal": [0], "face_up": [0]}][seed % 4]
    check_every_position(replace(random_variant(seed), **shown), wander, rng, games=1)


def test_every_position_can_be_imagined_with_odd_components(wander, rng):
    for rules in odd_rules()[:8]:
        check_every_position(rules, wander, rng, games=1)


@pytest.mark.parametrize(
    ("players", "tokens"), [(2, [4, 1, 4]), (3, range(12)), (4, [*range(21), 0])]
)
def test_every_position_can_be_imagined_with_many_discoveries(
    treasure, players, tokens, wander, rng
):
    check_every_position(treasure(players, tokens), wander, rng)


def test_the_same_seed_does_not_bring_back_the_true_future():
    rules = si.Rules(1, "advanced")
    truth = si.Batch(rules, 50, seed=0)
    worlds = si.Batch.imagine(rules, truth.observe(), seed=0)
    true, imagined = (
        si.Observation(rules, step_randomly(batch, steps=3).observe()) for batch in (truth, worlds)
    )
    assert (true.cards == imagined.cards).mean() < 0.2  # 1 in 12 by chance


def test_a_seed_fixes_the_worlds():
    rules = si.Rules(3)
    seen = step_randomly(si.Batch(rules, 8), steps=30).observe()
    first, again, other = (si.Batch.imagine(rules, seen, seed).observe(1) for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_what_is_no_observation_of_these_rules_is_refused():
    seen = step_randomly(si.Batch(si.Rules(), 1), steps=30).observe()
    with pytest.raises(si.InvalidInput, match="players = 3"):
        si.Batch.imagine(si.Rules(3), seen)
    for name, value in (("observer", 2), ("cards", 96), ("pile_size", 1), ("open_hand", 63)):
        forged = si.Observation(si.Rules(), seen.copy())
        getattr(forged, name)[:] = value
        with pytest.raises(si.InvalidInput, match="observations: their"):
            si.Batch.imagine(si.Rules(), forged.rows)
