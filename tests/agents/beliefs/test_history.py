"""A round is rebuilt from its last observation exactly as it was played."""

import numpy as np
import pytest

import small_islands_env as si
from small_islands_agents.beliefs import features
from small_islands_agents.beliefs.features import CARD_FEATURES, MOVE_FEATURES, belief_features
from small_islands_env import model
from support import odd_rules, variant_rules

RULES = [si.Rules(2), si.Rules(4, "advanced"), *[r for r in odd_rules() if not r.solo][:3]]
RULES += variant_rules()[::15]


def rounds_of(rules):
    """For each round of a random game: the position before each move of its turns, and the move."""
    game, rng, rounds = si.Game(rules, seed=3), np.random.default_rng(0), {}
    while not game.done:
        action = si.random_actions(game.mask()[None], rng)[0]
        if game.phase in ("turn", "place", "bonus"):
            seen = si.Observation(rules, game.observe(0))
            rounds.setdefault(seen.round[0], []).append((seen, game.move(action).split()))
        game.step(action)
    return rounds.values()


@pytest.mark.parametrize("rules", RULES)
def test_a_seats_moves_come_in_their_order_with_what_it_left(rules):
    names = si.layout(rules).tiles
    for *steps, (last, _) in rounds_of(rules):
        for seat in range(rules.players):
            found = features.moves_of(
                last, model.History(last).moves, np.array([0]), np.array([seat])
            )
            at_moment = {moment: at for at, moment in enumerate(found.moment) if at}
            for seen, words in (step for step in steps if step[0].seat[0] == seat):
                at = at_moment.pop(model.now(seen)[0])
                assert features.MOVE_KINDS[found.kind[at]] == words[0]
                assert found.may_land[at] == (seen.navigation[0] == 0)
                assert np.array_equal(found.tokens[at], seen.tokens[0, seat])
                if words[0] in ("take", "place", "discard"):
                    assert names[found.tile[at]] == words[1]
                    offered = seen.market[0] if words[0] == "take" else seen.open_hand[0, seat]
                    left = set(offered) - {0, 65, found.tile[at]}
                    assert set(found.spurned[at]) - {0} == left
            # Where no token could be used, the step was left out, which looks like a pass.
            assert all(found.kind[at] == features.PASS for at in at_moment.values())


@pytest.mark.parametrize("rules", RULES[:2])
def test_later_moves_do_not_change_the_features_of_earlier_ones(rules):
    subject = np.array([0]), np.array([1])
    for steps in rounds_of(rules):
        whole = belief_features(steps[-1][0], *subject)
        assert (whole.of_moves.shape[1], whole.of_cards.shape[2]) == (MOVE_FEATURES, CARD_FEATURES)
        for seen, _ in steps:
            part = belief_features(seen, *subject)
            assert np.array_equal(part.of_moves, whole.of_moves[: len(part.kind)])
            assert np.array_equal(part.of_cards, whole.of_cards[: len(part.kind)])
