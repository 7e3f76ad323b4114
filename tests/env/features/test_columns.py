"""What the features say is so."""

from copy import copy
from itertools import count

import numpy as np
import pytest
import torch

import small_islands_env as si
from positions import batches, is_compact, positions
from small_islands_agents.network import Network, Shape
from small_islands_env import features
from small_islands_env.components import generate_components
from small_islands_env.engine.blocks import COMPACT, capacity_for
from small_islands_env.features.lookup import feature_lookup
from small_islands_env.model import in_turns, is_last_round, legal_moves
from support import odd_rules, random_variant, standard_content

RULES = si.Rules()
SMALL_ODD = list(filter(is_compact, odd_rules()))
SMALL, WIDE = Shape(8, 2, 16, 2, 8, 2, 1), Shape(12, 2, 24, 2, 10, 2, features_version=2)


def network(shape):
    torch.manual_seed(0)
    return Network(shape)


def context(rules, observations, masks):
    return features.extract(rules, observations, masks).more_context.view(features.MORE_CONTEXT)[
        :, 0
    ]


@pytest.mark.parametrize("shape", [SMALL, WIDE])
@pytest.mark.parametrize(
    "rules",
    [RULES, si.Rules(1), si.Rules(4, "advanced"), si.Rules(3, components=generate_components(1))],
)
def test_merging_moves_changes_no_probability(rules, shape):
    observations, masks = positions(rules)
    moves, judge = legal_moves(si.Observation(rules, observations), masks), network(shape)
    given, version = (rules, observations, moves.row, moves.action), shape.features_version
    each = features.extract_moves(*given, version=version)
    merged, rows = features.extract_distinct(*given, version=version)
    assert len(merged.moves) < 0.8 * len(each.moves)
    assert np.array_equal(merged.moves[rows], each.moves)
    assert merged.more_moves[rows] == pytest.approx(each.more_moves, abs=1e-5)
    with torch.no_grad():
        apart, together = (judge(found).log_probs.exp().numpy() for found in (each, merged))
    assert np.bincount(rows, apart) == pytest.approx(together, abs=1e-4)


@pytest.mark.parametrize("tiles", [17, 24, 30])
def test_the_rounds_left_are_those_that_the_pile_allows(tiles):
    rules = si.Rules(components=generate_components(0, "edited", tiles=tiles))
    observations, masks = positions(rules, 1)
    seen = si.Observation(rules, observations)
    left = context(rules, observations, masks)["rounds_left"].argmax(axis=1)
    begun = seen.phase == si.PHASES.index("turn")
    assert (seen.round + left >= seen.round[-1])[begun].all()
    assert left[begun][-1] == 0
    assert left[begun][0] < 3


def test_large_rewards_change_the_point_and_not_the_islands_worth():
    def paying(points):
        content = standard_content()
        for card in content["objectives"].values():
            card["reward"] = {"plus": points}
        content["rewards"] = {name: {"plus": points} for name in content["rewards"]}
        return si.Rules(components=content)

    small, large = paying(5), paying(15)
    observations, masks = positions(small, 1)
    few, many = (features.extract(rules, observations, masks) for rules in (small, large))
    assert features.point_scale(large) == pytest.approx(3 * features.point_scale(small))
    assert few.more_islands == pytest.approx(many.more_islands, abs=1e-4)
    assert few.more_context[:, 0] == pytest.approx(3 * many.more_context[:, 0])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_a_seat_that_chooses_its_card_sees_who_moves_first(players):
    rules = si.Rules(players)
    observations, masks = positions(rules, 1)
    seen = si.Observation(rules, observations)
    starters = features.extract(rules, observations, masks).starter
    for number in range(seen.round.max() + 1):
        rows = seen.round == number
        first = seen.observer[rows & (seen.phase == si.PHASES.index("turn"))][0]
        choosing = rows & (seen.phase == si.PHASES.index("choose"))
        places = (int(first) - seen.observer[choosing].astype(int)) % players
        assert sorted(places) == [*range(players)]
        assert np.array_equal(starters[choosing], np.eye(4)[places])


def test_a_revealed_reward_is_read():
    rules = si.Rules(2, "advanced", reveal=[0])
    observations, masks = positions(rules)
    seen = si.Observation(rules, observations)
    rows = np.flatnonzero((seen.observer == 0) & (seen.phase == si.PHASES.index("turn")))
    changed = si.Observation(rules, observations[rows].copy())
    shown = changed.revealed[np.arange(len(rows)), 1, changed.round, 1]
    assert len(set(shown)) > 1
    changed.revealed[np.arange(len(rows)), 1, changed.round, 1] = shown[::-1]
    before, after = (
        features.extract(rules, o, masks[rows]) for o in (seen.rows[rows], changed.rows)
    )
    ready = [
        found.more_islands.view(features.MORE_ISLAND)["read_ready"] for found in (before, after)
    ]
    assert not np.allclose(*ready)


def test_rivals_cards_change_no_new_column():
    observations, masks = positions(RULES, 1)
    cards = np.ones((len(masks), 3, 2, 2), np.uint8)
    blind, told = (features.extract(RULES, observations, masks, c) for c in (None, cards))
    for name in ("more_context", "more_islands", "more_moves"):
        assert np.array_equal(getattr(blind, name), getattr(told, name))


def named(matrix, kind):
    return matrix.view(kind)[:, 0]


def test_a_position_is_judged_alike_in_any_company_and_under_a_narrower_mask():
    observations, masks = positions(RULES)
    whole = features.extract(RULES, observations, masks)
    kept = np.random.default_rng(0).random(len(whole.action)) < 0.3
    narrow = np.zeros_like(masks)
    narrow[whole.position[kept], whole.action[kept]] = True
    part = features.extract(RULES, observations[::-1], narrow[::-1])
    order = np.argsort(-part.position, kind="stable")
    assert np.array_equal(part.context[::-1], whole.context)
    assert np.array_equal(part.moves[order], whole.moves[kept])


@pytest.mark.parametrize("rules", [RULES, si.Rules(3, "advanced"), *SMALL_ODD[:3]])
def test_features_know_where_a_house_may_go_and_what_it_pays(rules):
    unit, checked = feature_lookup(rules.component_set)["unit"][0], 0
    houses = si.layout(rules).actions["house"]
    for batch in batches(rules):
        for game in np.flatnonzero(batch.phase == si.PHASES.index("house")):
            sites = np.flatnonzero(batch.mask()[game, houses]) + houses.start
            copies = batch.select([game] * len(sites))
            seen, seat = si.Observation(rules, copies.observe()), copies.seat
            if seen.lookup.cards.discovery[seen.played[0]].any():
                continue
            found = features.extract(rules, seen.rows[:1], copies.mask()[:1])
            copies.step(sites)
            built = si.Observation(rules, copies.observe(seat))
            points = built.house_points[:, 0, seen.houses_built[0, 0]]
            lost = -named(found.moves, features.MOVE)["ready_gain"][: len(sites)]
            assert lost == pytest.approx(np.minimum(points / unit, 5), abs=1e-4)
            checked += 1
    assert checked


def test_a_move_changes_the_islands_as_its_features_foretell():
    names, checked = ("commonest", "middle", "scarcest", "temples", "ports", "played_ready"), 0
    rng = np.random.default_rng(0)

    def bag(found, number):
        run = slice(*np.append(found.bag_starts, len(found.bag_signs))[number : number + 2])
        islands = named(found.islands, features.ISLAND)[found.bag_islands[run]]
        return np.array([islands[name] @ found.bag_signs[run] for name in names])

    content = standard_content()
    content["objectives"]["o11"]["reward"] = {"plus": 5}  # sizes are only estimated
    rules = si.Rules(components=content)
    for batch in map(copy, batches(rules, 1)):
        if si.PHASES[batch.phase[0]] in ("place", "bonus"):
            before, seat = features.extract(rules, batch.observe(), batch.mask()), batch.seat
            move = rng.integers(len(before.action))
            batch.step(before.action[[move]])
            after = features.extract(rules, batch.observe(seat), np.zeros_like(batch.mask()))
            assert bag(before, 0) + bag(before, 1 + move) == pytest.approx(bag(after, 0), abs=1e-4)
            checked += 1
    assert checked > 30


def test_a_position_without_its_moves_has_the_same_context_and_board():
    observations, masks = positions(RULES, 1)
    whole, bare = (features.extract(RULES, observations, m) for m in (masks, masks & False))
    assert np.array_equal(bare.context, whole.context)
    assert np.array_equal(bare.more_context, whole.more_context)
    assert np.array_equal(bare.islands, whole.islands[whole.bag_islands[: len(bare.islands)]])


@pytest.mark.parametrize("seed", range(12))
def test_features_follow_a_variants_numbers(seed):
    variants = (random_variant(n) for n in count(seed, 12))
    rules = next(r for r in variants if capacity_for(r.component_set) == COMPACT)
    observations, masks = positions(rules, 1)
    seen, found = si.Observation(rules, observations), features.extract(rules, observations, masks)
    assert all(np.isfinite(values).all() for values in vars(found).values())
    first, more = named(found.context, features.CONTEXT), context(rules, observations, masks)
    assert np.array_equal(first["ends_now"], is_last_round(seen))
    assert np.array_equal(8 * first["houses_left"], rules.numbers.houses - seen.houses_built[:, 0])
    left = more["rounds_left"].argmax(axis=1)
    assert (seen.round + left < rules.numbers.rounds).all()
    assert (seen.round + left >= seen.round[-1])[in_turns(seen.phase)].all()
