"""Imagined secrets are as likely as they are among all the deals that look the same."""

from collections import Counter, defaultdict
from itertools import combinations, permutations

import numpy as np
import pytest

import small_islands_env as si
from support import standard_content

WORLDS = 3000
HOUSE, TURN = si.PHASES.index("house"), si.PHASES.index("turn")


def assert_spread(drawn, weights):
    """Nothing impossible was drawn, and all else within 4.5 standard deviations of its share."""
    drawn, weights = Counter(drawn), Counter(weights)
    assert set(drawn) <= set(+weights)
    for outcome, weight in weights.items():
        share = weight / weights.total()
        expected = share * drawn.total()
        assert abs(drawn[outcome] - expected) <= 4.5 * (expected * (1 - share)) ** 0.5 + 1, outcome


def find(rules, wanted, wander, rng):
    """The observation of a seat to move that `wanted` picks."""
    batch = si.Batch(rules, 64, seed=5, backend="numba")
    while not batch.done.all():
        seen = si.Observation(rules, batch.observe())
        for row in np.flatnonzero(wanted(seen) & ~batch.done):
            return si.Observation(rules, seen.rows[row])
        wander(batch, rng)
    raise AssertionError("no such position came up")


def worlds_of(seen):
    return si.Batch.imagine(seen.rules, seen.rows.repeat(WORLDS, axis=0), seed=1, backend="numba")


def rivals_of(seen, worlds):
    """The rivals' own views, clockwise."""
    players = seen.rules.players
    seats = ((int(seen.observer[0]) + step) % players for step in range(1, players))
    return [si.Observation(seen.rules, worlds.observe(seat)) for seat in seats]


def test_unseen_tiles_go_evenly_to_hands_and_pile_and_open_ones_stay(wander, rng):
    rules = si.Rules(2)

    def rival_holds_one_of_each(seen):
        hand = seen.open_hand[:, 1]
        return (seen.phase == TURN) & (hand[:, 0] == 65) & (hand[:, 1] < 65) & (seen.clock > 6)

    seen = find(rules, rival_holds_one_of_each, wander, rng)
    known = {*seen.hand[0], *seen.offered_at[0].nonzero()[0], *seen.played_at[0].nonzero()[1]}
    unseen = set(range(5, 61)) - known
    worlds = worlds_of(seen)
    (rival,) = rivals_of(seen, worlds)
    assert_spread(rival.hand[:, 0].tolist(), unseen)
    assert (rival.hand[:, 1] == seen.open_hand[0, 1, 1]).all()
    for _ in range(3):  # take, place, and at most a bonus step: one tile is drawn
        worlds.step(worlds.mask().argmax(axis=1))
    offered = si.Observation(rules, worlds.observe()).offered_at
    assert_spread((offered > seen.offered_at).argmax(axis=1).tolist(), unseen)


def with_cards(cards):
    return standard_content() | {"format": 2, "rules": {"cards": cards}}


def all_deals(seen, deck):
    """Each way to give every rival a carried card and its fresh ones, in the second round."""
    rivals = range(1, seen.rules.players)
    free = set(seen.lookup.cards.decks[seen.rules.decks[deck]].tolist()) - {*seen.cards[0, deck]}
    old = {*seen.last_cards[0, deck], *seen.revealed[0, :, 0, deck]}

    def deals(carried, left, rival):
        if rival == len(carried):
            yield ()
            return
        for fresh in combinations(sorted(left), seen.rules.numbers.cards - 1):
            if seen.revealed[0, rival + 1, 1, deck] in (0, carried[rival], *fresh):
                for others in deals(carried, left - set(fresh), rival + 1):
                    yield ((carried[rival], *fresh), *others)

    for carried in permutations(free - old, len(rivals)):
        yield from deals(carried, free - set(carried), 0)


@pytest.mark.parametrize("phase", [TURN, HOUSE])
@pytest.mark.parametrize(
    "rules",
    [
        si.Rules(2),
        si.Rules(3, "advanced"),
        si.Rules(4),
        si.Rules(3, components=with_cards(2)),
        si.Rules(3, components=with_cards(2), face_up=[1]),
    ],
    ids=si.Rules.summary,
)
def test_cards_are_spread_as_over_all_deals(rules, phase, wander, rng):
    deck = len(rules.decks) - 1

    def wanted(seen):
        old = np.hstack([seen.last_cards[:, deck], seen.revealed[:, :, 0, deck]])
        maybe_carried = (seen.revealed[:, 1, 1, deck, None] != old).all(axis=1) | (phase == TURN)
        return (seen.round == 1) & (seen.phase == phase) & maybe_carried

    seen = find(rules, wanted, wander, rng)
    deals, rivals = list(all_deals(seen, deck)), rivals_of(seen, worlds_of(seen))
    together = zip(*(rival.cards[:, deck, 0].tolist() for rival in rivals), strict=True)
    assert_spread(together, (tuple(hand[0] for hand in deal) for deal in deals))
    for at, rival in enumerate(rivals):
        hands, shown = [deal[at] for deal in deals], seen.revealed[0, at + 1, 1, deck]
        choices = [
            pair for hand in hands for pair in permutations(hand, 2) if shown in (0, pair[0])
        ]
        assert_spread(rival.cards[:, deck, 0].tolist(), (hand[0] for hand in hands))
        assert_spread(rival.cards[:, deck, 1].tolist(), (c for hand in hands for c in hand[1:]))
        assert_spread(rival.played[:, deck].tolist(), (play for play, _ in choices))
        assert_spread(rival.kept[:, deck].tolist(), (keep for _, keep in choices))


def test_single_cards_are_spread_evenly_whatever_was_held_before(wander, rng):
    rules = si.Rules(2, components=with_cards(1))
    seen = find(rules, lambda seen: (seen.round == 1) & (seen.phase == TURN), wander, rng)
    (rival,) = rivals_of(seen, worlds_of(seen))
    assert_spread(rival.played[:, 0].tolist(), set(range(1, 13)) - {seen.played[0, 0]})


def all_histories(seen, tokens):
    """The values of all tokens won, with the number of ways to look at tokens that gives each."""
    histories = {(): 1}
    for k in range(seen.discoveries_won[0]):
        longer = defaultdict(int)
        for history, ways in histories.items():
            left = (Counter(tokens) - Counter(history)).elements()
            for looked in combinations(left, seen.discovery_looks[0, k]):
                if not seen.discovered[0, 0, k] or max(looked) == seen.discovery_values[0, k]:
                    longer[*history, max(looked)] += ways
        histories = longer
    return histories


@pytest.mark.parametrize("winners", [(0, 1, 1), (1, 0, 1), (1, 1, 0)])
def test_discovery_values_are_spread_as_over_all_deals(treasure, winners, wander, rng):
    tokens = [1, 2, 2, 4, 7, 7, 9]

    def wanted(seen):
        in_order = (seen.discovered[:, 1, :3] == winners).all(axis=1)
        return (
            (seen.discoveries_won >= 3) & in_order & (seen.discovery_looks[:, :3] > 1).any(axis=1)
        )

    seen = find(treasure(2, tokens), wanted, wander, rng)
    (rival,) = rivals_of(seen, worlds_of(seen))
    values = (rival.discovery_values + seen.discovery_values)[:, : seen.discoveries_won[0]]
    histories = all_histories(seen, tokens)
    assert len(histories) > 1
    assert_spread(map(tuple, values.tolist()), histories)


@pytest.mark.parametrize("least", [0, 2])
def test_the_expedition_is_any_that_the_automaton_has_not_ruled_out(least, wander, rng):
    rules = si.Rules(1)
    seen = find(rules, lambda s: (s.least_expedition == least) & (s.navigation == 0), wander, rng)
    worlds, lasted = worlds_of(seen).select(range(600)), np.full(600, least)
    while (now := si.Observation(rules, worlds.observe())).round.min() == seen.round[0]:
        lasted = np.where(now.round == seen.round, now.least_expedition, lasted)
        worlds.step(worlds.mask().argmax(axis=1))  # takes a tile, and so never lands
    assert_spread(lasted.tolist(), range(least, 4))


def test_true_and_imagined_games_agree_on_average(treasure, wander, rng):
    """Whatever was deduced above, a true game is one draw from what its observer may imagine."""
    rules = treasure(3)
    truth = si.Batch(rules, WORLDS, seed=8, backend="numba")
    for _ in range(55):
        wander(truth, rng)
    seen = si.Observation(rules, truth.observe(0))

    def traits(batch):
        rival = si.Observation(rules, batch.observe(1))
        was_mine = (rival.cards[..., None] == seen.last_cards[:, :, None]).any(axis=3)
        was_played = (rival.played[:, 0, None] == seen.revealed[:, :, 0, 0]).any(axis=1)
        plays_carried = rival.played == rival.cards[..., 0]
        columns = was_mine[:, 0], was_played, plays_carried, rival.hand, batch.scores
        return np.column_stack(columns).astype(float)

    gaps = traits(truth) - traits(si.Batch.imagine(rules, seen.rows, seed=9))
    assert (seen.round > 0).mean() > 0.9
    assert (abs(gaps.mean(axis=0)) <= 4 * gaps.std(axis=0) / WORLDS**0.5).all()
