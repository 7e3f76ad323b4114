"""The shipped networks and their features, held to what they computed when released.

The stored positions are from games of champion-1 with a fifth of its moves made at random, under
every player count and mode, and under component sets that reach the rare rules.
"""

import json
from dataclasses import asdict
from functools import cache

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.beliefs import load_beliefs
from small_islands_agents.network import extract
from support import DATA

pytestmark = pytest.mark.filterwarnings("ignore:champion.* was trained on other components")
FOLDER = DATA / "pinned"
SETUPS = json.loads((FOLDER / "rules.json").read_text())
ANSWERS = {
    "champion-1": "positions",
    "champion-2": "second-champion",
    "champion-3": "third-champion",
}


@cache
def pinned(name, answers="positions"):
    arrays = {}
    for file in ("positions", answers):
        with np.load(FOLDER / f"{file}.npz") as stored:
            arrays |= {k.split("/")[1]: stored[k] for k in stored if k.startswith(f"{name}/")}
    rules = si.Rules.from_dict(SETUPS[name])
    masks = np.unpackbits(arrays["masks"], axis=1, count=si.layout(rules).action_size).view(bool)
    return rules, arrays["observations"], masks, arrays


def test_the_positions_cover_every_setup_and_phase():
    setups = {(pinned(name)[0].players, pinned(name)[0].mode) for name in SETUPS}
    phases = np.concatenate([si.Observation(*pinned(name)[:2]).phase for name in SETUPS])
    assert len(setups) == 8
    assert len(phases) >= 300
    assert set(phases) == set(range(si.PHASES.index("over")))


@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("version", [1, 2, 3])
def test_features_are_unchanged(name, version):
    rules, observations, masks, expected = pinned(name)
    features = extract(rules, observations, masks, expected["rivals_cards"], version=version)
    for key, values in asdict(features).items():
        if not key.startswith("more_") and key != "starter":
            np.testing.assert_allclose(values, expected[key], rtol=1e-5, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("version", [2, 3])
def test_the_features_that_version_2_adds_are_unchanged(name, version):
    rules, observations, masks, expected = pinned(name, "second-champion")
    features = extract(rules, observations, masks, version=version)
    added = {key: values for key, values in asdict(features).items() if key.startswith("more_")}
    assert added
    for key, values in added.items():
        np.testing.assert_allclose(values, expected[key], rtol=1e-5, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", SETUPS)
@pytest.mark.parametrize("agent", ANSWERS)
def test_the_champions_are_unchanged(name, agent):
    rules, observations, masks, expected = pinned(name, ANSWERS[agent])
    champion = agents.load(agent, rules)
    log_probs, values = champion.evaluate(observations, masks)
    np.testing.assert_allclose(np.exp(log_probs[masks]), expected["probabilities"], atol=1e-4)
    np.testing.assert_allclose(values, expected["values"], atol=1e-4)
    # Another processor rounds differently, and may pick another of two equal moves.
    rows, actions = np.arange(len(masks)), champion.act(observations, masks)
    np.testing.assert_allclose(
        log_probs[rows, actions], log_probs[rows, expected["champion"]], atol=1e-3
    )


def test_a_stored_network_of_version_3_is_unchanged():
    batch, values = si.Batch(si.Rules(), 1), []
    agent = agents.load(DATA / "formats" / "agent-features-3.safetensors", batch.rules)
    while len(values) < 2:
        if si.Observation(batch.rules, batch.observe()).phase[0] == si.PHASES.index("choose"):
            values += [*agent.evaluate(batch.observe(), batch.mask())[1]]
        batch.step(batch.mask().argmax(axis=1))
    assert values == pytest.approx([0.42562, 0.44324], abs=1e-4)


@pytest.mark.parametrize("name", SETUPS)
def test_greedy_is_unchanged(name):
    rules, observations, masks, expected = pinned(name)
    assert (agents.load("greedy", rules).act(observations, masks) == expected["greedy"]).all()


@pytest.mark.parametrize("name", [name for name in SETUPS if name[0] in "234"])
@pytest.mark.parametrize("agent", ["champion-1", "champion-2"])
def test_beliefs_are_unchanged(name, agent):
    rules, observations, _, expected = pinned(name, ANSWERS[agent])
    beliefs = load_beliefs(agent, rules).predict(observations)
    np.testing.assert_allclose(beliefs, expected["beliefs"], atol=1e-3)
