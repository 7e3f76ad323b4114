"""`Batch.imagine` draws the rivals' played cards by the probabilities that it is given."""

import numpy as np
import pytest

import small_islands_env as si
from support import play_randomly

WORLDS = 4_000


def position(players):
    """Rules, seat 0's observation in the first turns, and the cards that rivals may hold."""
    rules = si.Rules(players)
    observation = play_randomly(si.Game(rules), 10).observe(0)
    free = np.setdiff1d(np.arange(1, 13), si.Observation(rules, observation).cards)
    return rules, observation, free


def played_by_rivals(rules, observation, chances):
    """[worlds, rivals] for `chances`: a table by card for each rival."""
    beliefs = np.zeros((WORLDS, len(chances), len(si.layout(rules).cards)))
    for rival, by_card in enumerate(chances):
        beliefs[:, rival, list(by_card)] = list(by_card.values())
    worlds = si.Batch.imagine(rules, np.tile(observation, (WORLDS, 1)), beliefs=beliefs)
    assert (worlds.observe(0) == observation).all()
    views = [si.Observation(rules, worlds.observe(seat)) for seat in range(1, rules.players)]
    return np.column_stack([view.played[:, 0] for view in views])


def test_cards_come_as_often_as_believed_but_never_the_observers_own():
    rules, observation, (a, b, *_) = position(2)
    own = si.Observation(rules, observation).played[0, 0]
    played = played_by_rivals(rules, observation, [{a: 3, b: 1, own: 5}])
    assert set(played.flat) == {a, b}
    assert (played == a).mean() == pytest.approx(0.75, abs=0.03)


def test_rivals_get_different_cards_by_the_product_of_their_chances():
    rules, observation, (a, b, *_) = position(3)
    played = played_by_rivals(rules, observation, [{a: 0.8, b: 0.2}, {a: 0.5, b: 0.5}])
    assert (played[:, 0] != played[:, 1]).all()
    assert (played[:, 0] == a).mean() == pytest.approx(0.8, abs=0.03)


def test_rivals_who_are_all_sure_to_hold_one_card_have_it_equally_often():
    rules, observation, (a, *_) = position(4)
    played = played_by_rivals(rules, observation, [{a: 1}] * 3)
    assert ((played == a).sum(axis=1) == 1).all()
    assert (played == a).mean(axis=0) == pytest.approx(1 / 3, abs=0.03)
    assert (np.diff(np.sort(played, axis=1)) > 0).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda b: b[:, 0], "must have shape"),
        (lambda b: -b, "not negative"),
        (lambda b: b * np.nan, "finite"),
        (lambda b: b * 0, "no card that it may hold"),
        (lambda b: "likely", "must be numbers"),
    ],
)
def test_bad_beliefs_are_refused(change, cause):
    rules, observation, _ = position(2)
    beliefs = np.ones((1, 1, len(si.layout(rules).cards)))
    with pytest.raises(si.InvalidInput, match=cause):
        si.Batch.imagine(rules, observation, beliefs=change(beliefs))
