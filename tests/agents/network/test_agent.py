from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

import small_islands_agents as agents
import small_islands_env as si
from positions import batches, is_compact, positions
from short_games import variants
from small_islands_agents.network import (
    Inputs,
    Network,
    NetworkAgent,
    Shape,
    extract,
    make_network,
    save_agent,
)
from small_islands_agents.network.compiled import Compiled
from small_islands_agents.network.model import grow
from small_islands_env import features
from support import odd_rules, step_randomly

RULES = si.Rules()
SMALL_ODD = list(filter(is_compact, odd_rules()))
LARGE_ODD = [rules for rules in odd_rules() if rules not in SMALL_ODD]
SMALL, WIDE = Shape(8, 2, 16, 2, 8, 2, 1), Shape(12, 2, 24, 2, 10, 2)


def network(shape=SMALL):
    return make_network(Network, RULES, shape=shape, seed=0)


@pytest.mark.parametrize(
    "rules", [si.Rules(1), si.Rules(4, "advanced"), SMALL_ODD[0], LARGE_ODD[0], *variants()[:3]]
)
def test_a_network_gives_a_distribution_over_the_legal_moves(rules):
    observations, masks = positions(rules, 1)
    agent = NetworkAgent(network(WIDE), rules, frozen=True)
    log_probs, values = agent.evaluate(observations, masks)
    assert np.array_equal(np.isfinite(log_probs), masks)
    assert np.exp(log_probs).sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert (abs(values) <= 1).all()
    assert (agent.values(observations, masks)[:, 0] == values).all()
    assert masks[np.arange(len(masks)), agent.act(observations, masks)].all()


@pytest.mark.parametrize("shape", [SMALL, Shape(3, 1, 81, 3, 170, 1), Shape(90, 3, 7, 1, 9, 3)])
def test_the_compiled_pass_gives_what_torch_does(shape):
    observations, masks = (array[::3] for array in positions(RULES))
    ours, cards = network(shape), np.ones((len(masks), 3, 2, 2), np.uint8)
    for weights in ours.parameters():  # biases and the shortcut begin at 0
        weights.data += torch.linspace(-0.03, 0.03, weights.numel()).reshape(weights.shape)
    inputs = Inputs.from_masks(ours, RULES, observations, masks, cards)
    for found, wanted in zip(
        Compiled(ours)(inputs.view, critic=True), inputs.run(ours), strict=True
    ):
        np.testing.assert_allclose(found, wanted.detach(), atol=1e-4)


def test_a_position_gets_the_same_bits_alone_and_in_a_batch():
    champion, (observations, masks) = agents.load("champion", RULES), positions(RULES)
    together = champion.probabilities(observations, masks)
    for row in range(0, len(masks), 7):
        assert (champion.probabilities(observations[[row]], masks[[row]]) == together[row]).all()


def test_a_network_acts_on_the_beliefs_that_it_is_given():
    games = batches(RULES)[60].select([0])
    seen, true = (games.observe(), games.mask()), games.observe(privileged=True)

    def value(beliefs, observations=seen[0]):
        return agents.load(f"champion,beliefs={beliefs}", RULES).evaluate(observations, seen[1])[1][
            0
        ]

    card = si.layout(RULES).cards[si.Observation(RULES, games.observe(1 - games.seat)).played[0, 0]]
    assert value("built-in") == agents.load("champion", RULES).evaluate(*seen)[1][0]
    assert value(card) == pytest.approx(value("privileged", true), abs=1e-5)
    assert len({value(beliefs) for beliefs in ("built-in", "uniform", "champion", card)}) == 4
    with pytest.raises(si.InvalidInput, match="would show the true cards to the other parts"):
        agents.load("champion,beliefs=privileged,houses=greedy", RULES)


def test_a_network_that_is_taken_from_its_agent_and_changed_plays_as_changed():
    agent, seen = agents.load("champion-1", RULES), [array[:5] for array in positions(RULES)]
    agent.network.value.bias.data += 100
    assert (agent.evaluate(*seen)[1] == 1).all()


def test_new_networks_read_the_newest_features_and_repeat_in_any_thread():
    def weights(seed):
        return make_network("own_networks:Linear", RULES, seed=seed).value.weight.tolist()

    before = torch.get_rng_state()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(weights, [1, 2] * 4)) == [weights(1), weights(2)] * 4
    assert weights(1) != weights(2)
    assert torch.equal(torch.get_rng_state(), before)
    assert Network().features_version == features.FEATURES_VERSION


def test_the_uses_of_tokens_count_together_against_a_pass():
    batch = next(b.select([0]) for b in batches(RULES) if si.PHASES[b.phase[0]] == "bonus")
    seen, spans, eager = (
        (batch.observe(), batch.mask()),
        si.layout(RULES).actions,
        network(Shape(8, 1, 16, 1, 8, 1, 1)),
    )
    passing = spans["pass"].start
    assert NetworkAgent(eager, RULES).act(*seen) == [passing]
    eager.shortcut.data.numpy()[: features.width(features.MOVE)].view(features.MOVE)["kind"][
        0, -1
    ] = -0.45
    log_probs = NetworkAgent(eager, RULES).evaluate(*seen)[0][0]
    assert log_probs.argmax() == passing
    assert np.exp(log_probs[passing]) < 0.5
    log_probs[passing] = -np.inf
    assert log_probs[NetworkAgent(eager, RULES).act(*seen)] == pytest.approx(
        log_probs.max(), abs=1e-3
    )


def test_nonsense_is_refused_or_survived():
    layout, rng = si.layout(RULES), np.random.default_rng(0)
    agent, everything = NetworkAgent(network(), RULES), np.ones((8, layout.action_size), bool)
    with pytest.raises(si.InvalidInput, match="out of its bounds"):
        agent.act(np.full((8, layout.observation_size), 255, np.uint8), everything)
    with pytest.raises(si.InvalidInput, match=r"masks: must .* shape"):
        agent.act(si.Batch(RULES, 8).observe(), everything[:, :5])
    noise = rng.integers(layout.observation_high, size=(8, layout.observation_size), endpoint=True)
    for observations in (noise, step_randomly(si.Batch(RULES, 8), 50).observe()):
        features = extract(RULES, observations, everything)
        assert len(features.moves) == everything.size
        assert 0 <= features.bag_islands.min() <= features.bag_islands.max() < len(features.islands)


def test_rivals_cards_reach_the_critic_alone():
    batch = batches(RULES)[40]
    cards = np.full((len(batch), 3, 2, 2), 1, np.uint8)
    blind, told = (
        network()(extract(RULES, batch.observe(), batch.mask(), c)) for c in (None, cards)
    )
    assert torch.equal(blind.log_probs, told.log_probs)
    assert torch.equal(blind.values, told.values)
    assert not torch.equal(blind.privileged_values, told.privileged_values)


@pytest.mark.parametrize("version", [1, 2])
def test_a_grown_network_plays_as_before_and_is_stored_whole(version, tmp_path):
    seen, small = positions(RULES, 1), network(replace(SMALL, features_version=version))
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


@pytest.mark.parametrize("version", [2, 3])
def test_a_network_refuses_older_features(version):
    older = features.extract(RULES, *positions(RULES, 1), version=version - 1)
    with pytest.raises(si.InvalidInput, match=f"reads version {version}"):
        network(replace(WIDE, features_version=version))(older)
