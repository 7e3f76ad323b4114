"""Version 2 of the features, merged moves, and networks that grow to read them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import Network, NetworkAgent, Shape, grow, save_agent
from small_islands_env import features
from small_islands_env.components import generate_components
from small_islands_env.model import legal_moves
from support import standard_content

RULES = si.Rules()
SMALL, WIDE = Shape(8, 2, 16, 2, 8, 2), Shape(12, 2, 24, 2, 10, 2, features_version=2)


def positions(rules, games=2):
    batch, player = si.Batch(rules, games, seed=5), agents.load("greedy,noise=0.3", rules)
    seen = []
    while not batch.done.all():
        seen.append((batch.observe()[~batch.done], batch.mask()[~batch.done]))
        batch.step(player.act(batch.observe(), batch.mask()))
    return tuple(map(np.concatenate, zip(*seen, strict=True)))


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


def test_a_grown_network_plays_as_before_and_is_stored_whole(tmp_path):
    seen, small = positions(RULES, 1), network(SMALL)
    save_agent(tmp_path / "agent.safetensors", grow(small, WIDE), RULES)
    grown = agents.load(tmp_path, RULES)
    assert grown.network.shape == WIDE
    for old, new in zip(
        NetworkAgent(small, RULES).evaluate(*seen), grown.evaluate(*seen), strict=True
    ):
        np.testing.assert_allclose(new, old, atol=1e-4)


@pytest.mark.parametrize(
    ("change", "cause"), [({"move_width": 4}, "at least 8"), ({"move_layers": 3}, "must stay 2")]
)
def test_a_network_grows_only_wider(change, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        grow(network(SMALL), replace(SMALL, **change))


def test_a_network_of_version_2_refuses_features_of_version_1():
    with pytest.raises(si.InvalidInput, match="reads version 2"):
        network(WIDE)(features.extract(RULES, *positions(RULES, 1), version=1))
