"""The shipped networks and their features, held to what release 0.1.0 computed.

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


@cache
def pinned(name):
    with np.load(FOLDER / "positions.npz") as stored:
        arrays = {key.split("/")[1]: stored[key] for key in stored if key.startswith(f"{name}/")}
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
@pytest.mark.parametrize("version", [1, 2])
def test_features_are_unchanged(name, version):
    rules, observations, masks, expected = pinned(name)
    features = extract(rules, observations, masks, expected["rivals_cards"], version=version)
    for key, values in asdict(features).items():
        if not key.startswith("more_"):
            np.testing.assert_allclose(values, expected[key], rtol=1e-5, atol=1e-5, err_msg=key)


@pytest.mark.parametrize("name", SETUPS)
def test_the_first_champion_is_unchanged(name):
    rules, observations, masks, expected = pinned(name)
    champion = agents.load("champion-1", rules)
    log_probs, values = champion.evaluate(observations, masks)
    np.testing.assert_allclose(np.exp(log_probs[masks]), expected["probabilities"], atol=1e-4)
    np.testing.assert_allclose(values, expected["values"], atol=1e-4)
    # Another processor rounds differently, and may pick another of two equal moves.
    rows, actions = np.arange(len(masks)), champion.act(observations, masks)
    np.testing.assert_allclose(
        log_probs[rows, actions], log_probs[rows, expected["champion"]], atol=1e-3
    )


@pytest.mark.parametrize("name", SETUPS)
def test_greedy_is_unchanged(name):
    rules, observations, masks, expected = pinned(name)
    assert (agents.load("greedy", rules).act(observations, masks) == expected["greedy"]).all()


@pytest.mark.parametrize("name", [name for name in SETUPS if name[0] in "234"])
def test_beliefs_are_unchanged(name):
    rules, observations, _, expected = pinned(name)
    beliefs = load_beliefs("champion-1", rules).predict(observations)
    np.testing.assert_allclose(beliefs, expected["beliefs"], atol=1e-3)
