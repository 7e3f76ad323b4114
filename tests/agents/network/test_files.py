import json
import pickle
import warnings

import numpy as np
import pytest
import safetensors.torch
import torch

import small_islands_agents as agents
import small_islands_env as si
from positions import batches
from small_islands_agents.network import (
    Network,
    NetworkAgent,
    Shape,
    make_network,
    save_agent,
)
from small_islands_agents.network.files import read_tensors, write_tensors
from support import DATA, standard_content

RULES = si.Rules()
SMALL = Shape(8, 1, 16, 1, 8, 1)


def network(shape=SMALL):
    return make_network(Network, RULES, shape=shape, seed=0)


def test_an_agent_file_gives_back_the_agent(tmp_path):
    save_agent(tmp_path / "agent.safetensors", network(), RULES)
    batch = batches(RULES)[30]
    wanted = NetworkAgent(network(), RULES, frozen=True).evaluate(batch.observe(), batch.mask())
    for source in (tmp_path, tmp_path / "agent.safetensors"):
        found = agents.load(str(source), RULES).evaluate(batch.observe(), batch.mask())
        assert all(map(np.array_equal, found, wanted))


def test_a_stored_agent_of_format_1_still_plays_well():
    stored = DATA / "formats" / "run-1"
    assert agents.match([stored, "random"], games=20, backend="numba").standings[0].score.mean > 35


def test_an_agent_says_when_the_components_differ(tmp_path):
    save_agent(tmp_path / "agent.safetensors", network(), RULES)
    content = standard_content() | {"name": "mine"}
    with warnings.catch_warnings(action="error"):
        agents.load(tmp_path, si.Rules(4, "advanced", content))
    content["tiles"]["t01"][0]["spots"] = 3
    with pytest.warns(UserWarning, match=r"trained on other components \('standard-1'\)"):
        agents.load(tmp_path, si.Rules(components=content))
    with pytest.warns(UserWarning, match="also named 'standard-1' but differ in their tiles,"):
        agents.load(tmp_path, si.Rules(components=content | {"name": "standard-1"}))


@pytest.mark.parametrize(
    ("partner", "cause"),
    [
        ("planted:make", "never imports code"),
        ("greedy,cards=planted:make", "never imports code"),
        ("runs/gone", "no such file"),
        ("agent.safetensors", "its own partner"),
    ],
)
def test_nobody_stands_in_for_a_partner_that_cannot_be_loaded(here, partner, cause):
    (here / "planted.py").write_text("raise SystemExit")
    save_agent("agent.safetensors", network(), RULES, skills=["houses"], partner=partner)
    with pytest.raises(si.InvalidInput, match=f"{cause}.* as in .*,partner=AGENT"):
        agents.load("agent.safetensors", RULES)
    batch = si.Batch(RULES, 1)
    for spec in ("agent.safetensors,partner=random", "random,houses=agent.safetensors"):
        chances = agents.load(spec, RULES).probabilities(batch.observe(), batch.mask())
        assert chances == pytest.approx(batch.mask() / batch.mask().sum())


def test_a_stored_partner_stays_the_champion_that_it_was(here):
    save_agent("agent.safetensors", network(), RULES, skills=["houses"], partner="champion")
    header, weights = read_tensors("agent.safetensors", "agent")
    assert header["partner"] == agents.identify("champion").name
    write_tensors("agent.safetensors", "agent", header | {"partner": "champion"}, weights)
    read = {file.name for file in agents.identify("agent.safetensors").files}
    assert read == {"agent.safetensors", "champion-2.safetensors"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 3}, "format: this release reads format 2"),
        ({"layout": 9}, "layout: this release reads"),
        ({"shape": {"island_width": 9}}, "does not fit"),
        ({"shape": {"island_width": 10**9}}, "island_width: must be from"),
        ({"rules": [{"components": "/etc/passwd"}]}, "components"),
        ({"skills": ["flying"]}, "'flying' is unknown"),
    ],
)
def test_a_wrong_header_is_refused_with_its_cause(tmp_path, change, message):
    file = tmp_path / "agent.safetensors"
    save_agent(file, network(), RULES)
    header, weights = read_tensors(file, "agent")
    write_tensors(file, "agent", {**header, **change}, weights)
    with pytest.raises(si.InvalidInput, match=f"agent.safetensors: .*{message}"):
        agents.load(file, RULES)


def test_other_files_are_refused(tmp_path):
    file = tmp_path / "agent.safetensors"
    with pytest.raises(si.InvalidInput, match="a folder without an agent file"):
        agents.load(tmp_path, RULES)
    broken = network()
    broken.shortcut.data[0] = np.nan
    save_agent(file, network(), RULES)
    write_tensors(file, "agent", read_tensors(file, "agent")[0], broken.state_dict())
    whole = file.read_bytes()
    contents = {
        whole: "not finite",
        whole[:-10]: "not a whole agent file",
        b"": "not a whole agent file",
        pickle.dumps({"weights": 1}): "not a whole agent file",
        json.dumps({}).encode(): "not a whole agent file",
        safetensors.torch.save({"w": torch.zeros(1)}): "no Small Islands agent",
    }
    for content, message in contents.items():
        file.write_bytes(content)
        with pytest.raises(si.InvalidInput, match=message):
            agents.load(file, RULES)
    with file.open("wb") as stream:
        stream.truncate(500_000_001)
    with pytest.raises(si.InvalidInput, match="limit of 500 MB"):
        agents.load(file, RULES)
