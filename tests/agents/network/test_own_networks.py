"""Whatever saves loads and plays the same; and a network exports for any batch."""

import sys
import warnings

import numpy as np
import pytest
import torch
from torch import nn

import own_networks as own
import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import (
    Inputs,
    Network,
    NetworkAgent,
    Shape,
    export_inputs,
    export_network,
    extract,
    files,
    load_agent,
    load_network,
    make_network,
    save_agent,
)
from small_islands_agents.network.files import read_tensors, write_tensors
from support import DATA, step_randomly

RULES, SHAPE = si.Rules(), Shape(8, 1, 16, 1, 8, 2)


def positions(games=5, steps=45):
    batch = step_randomly(si.Batch(si.Rules(3), games, seed=9, backend="numba"), steps)
    return batch.observe(), batch.mask()


def few_moves(count):
    observations, masks = positions(1, 30)
    return observations, masks & (masks.cumsum(axis=1) <= count)


def plays_like(agent, network):
    seen = positions()
    pairs = zip(agent.evaluate(*seen), NetworkAgent(network, RULES).evaluate(*seen), strict=True)
    return all(np.allclose(*pair, atol=1e-5) for pair in pairs)


@pytest.fixture
def file(tmp_path):
    return tmp_path / "agent.safetensors"


@pytest.mark.parametrize(
    ("name", "settings"),
    [("Linear", {"width": 3, "scale": 2.0}), ("OnEntities", {}), ("Contrary", {})],
)
def test_a_network_of_ones_own_loads_when_it_is_named(file, name, settings):
    network = make_network(f"own_networks:{name}", RULES, settings, SHAPE)
    save_agent(file, network, RULES)
    header = read_tensors(file, "agent")[0]
    assert header["architecture"] == f"own_networks:{name}"
    assert settings.items() <= header["settings"].items()
    assert plays_like(agents.load(f"{file},network=own_networks:{name}", RULES), network)
    assert plays_like(load_agent(file, RULES, network=type(network)), network)
    with pytest.raises(si.InvalidInput, match=f"'own_networks:{name}'.* name the class"):
        agents.load(file, RULES)
    with pytest.raises(si.InvalidInput, match="not own_networks:WithCritic"):
        load_network(file, "own_networks:WithCritic")


def test_a_file_imports_no_code(file, monkeypatch):
    (file.parent / "planted.py").write_text("class Linear: ...")
    monkeypatch.chdir(file.parent)
    save_agent(file, make_network(own.Linear, RULES), RULES)
    header, weights = read_tensors(file, "agent")
    write_tensors(file, "agent", {**header, "architecture": "planted:Linear"}, weights)
    with pytest.raises(si.InvalidInput, match="never imports code"):
        agents.load(file, RULES)
    assert "planted" not in sys.modules


def test_a_stored_agent_of_format_2_loads():
    agent = agents.load(f"{DATA / 'formats' / 'run-2'},network=own_networks:Linear", RULES)
    assert agent.network.move[0].out_features == 3


def test_a_subclass_that_plays_like_the_kits_network_needs_no_name(file):
    save_agent(file, network := own.Renamed(SHAPE), RULES)
    assert plays_like(agents.load(file, RULES), network)


@pytest.mark.slow
def test_a_compiled_network_saves_as_the_network_within(file):
    save_agent(file, torch.compile(network := Network(SHAPE), backend="eager"), RULES)
    assert plays_like(agents.load(file, RULES), network)


def with_another_activation():
    network = Network(SHAPE)
    network.position[1] = nn.Tanh()
    return network


def with_a_weight_that_is_nan():
    network = Network(SHAPE)
    network.shortcut.data[0] = np.nan
    return network


def with_a_setting_that_is_not_told():
    network = make_network(own.Linear, RULES)
    network.scale = 5.0
    return network


@pytest.mark.parametrize(
    ("make", "keywords", "message"),
    [
        (lambda: Network(SHAPE).half(), {}, "not float32"),
        (lambda: Network(SHAPE).bfloat16(), {}, "not float32"),
        (lambda: Network(SHAPE).double(), {}, "not float32"),
        (with_another_activation, {}, "would play otherwise"),
        (with_a_weight_that_is_nan, {}, "not finite"),
        (with_a_setting_that_is_not_told, {}, "would play otherwise.*`settings`"),
        (lambda: make_network(own.Linear, RULES), {"settings": {"width": 9}}, "does not fit"),
        (lambda: make_network(own.Linear, RULES), {"settings": {"width": len}}, "must be numbers"),
        (lambda: Network(SHAPE), {"skills": ["flying"]}, "'flying' is unknown"),
    ],
)
def test_what_would_not_load_and_play_the_same_is_not_written(file, make, keywords, message):
    file.write_text("the last good one")
    with pytest.raises(si.InvalidInput, match=f"not saved: .*{message}"):
        save_agent(file, make(), RULES, **keywords)
    assert file.read_text() == "the last good one"


def test_a_file_too_large_to_load_is_not_written(file, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1_000)
    with pytest.raises(si.InvalidInput, match="larger than the limit"):
        save_agent(file, Network(SHAPE), RULES)
    assert not file.exists()


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("own_networks", {}, "must name a module and a class"),
        ("own_networks:torch", {}, "is not a subclass of torch.nn.Module"),
        ("own_networks:Recurrent", {}, "Recurrent has `new_memory`"),
        ("own_networks:NoView", {}, 'needs `view = "features"`'),
        ("own_networks:Linear", {"widht": 3}, "did you mean 'width'"),
        ("own_networks:WrongShape", {}, r"must return logits \[\d+\] .* not \[\d+, 1\]"),
        ("own_networks:Crashing", {}, r"AttributeError.*own_networks.py:\d+"),
        ("own_networks:OnEntities", {"actions": 10}, r"must return logits \[\d+, actions\]"),
    ],
)
def test_a_class_that_breaks_the_protocol_is_told_how(name, settings, message):
    with pytest.raises(si.InvalidInput, match=message):
        make_network(name, RULES, settings)


def test_a_buffer_may_be_infinite(file):
    save_agent(file, network := make_network(own.Masked, RULES), RULES)
    assert plays_like(load_agent(file, RULES, network=own.Masked), network)


def test_extra_outputs_reach_a_loss():
    network = make_network(own.Masked, RULES)
    output = Inputs.from_masks(network, RULES, *positions()).run(network)
    assert (len(output), output.extras["context"].shape[0]) == (3, 5)


def test_the_rivals_cards_reach_only_privileged_values():
    network, cards = make_network(own.WithCritic, RULES).eval(), np.ones((5, 3, 2, 2), np.uint8)
    blind, told = (
        Inputs.from_masks(network, RULES, *positions(), given).run(network)
        for given in (None, cards)
    )
    assert torch.equal(blind.log_probs, told.log_probs)
    assert not torch.equal(blind.privileged_values, told.privileged_values)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Network, own.Linear, own.OnEntities])
def test_an_exported_network_takes_other_positions_than_its_example(tmp_path, kind):
    network = make_network(kind, RULES, shape=SHAPE)
    torch.export.save(export_network(network, RULES), tmp_path / "network.pt2")
    program = torch.export.load(tmp_path / "network.pt2").module()
    for observations, masks in (positions(1, 0), *map(few_moves, (1, 2, 3)), positions(40, 90)):
        inputs = export_inputs(network, RULES, observations, masks)
        log_probs, values = (part.detach().numpy() for part in program(inputs))
        wanted, wins = NetworkAgent(network, RULES).evaluate(observations, masks)
        assert log_probs == pytest.approx(wanted[inputs["position"], inputs["action"]], abs=1e-4)
        assert len(log_probs) == masks.sum()
        assert values[:, 0] == pytest.approx(wins, abs=1e-4)


def test_a_trace_that_would_freeze_the_features_is_refused():
    network, (observations, masks) = Network(SHAPE).requires_grad_(False), positions()

    def policy(tensor):  # as `MovePolicy` does it
        return network(extract(RULES, tensor.numpy(), masks)).log_probs

    with warnings.catch_warnings(action="ignore"), pytest.raises(si.InvalidInput, match="export_"):
        torch.jit.trace(policy, torch.tensor(observations))
