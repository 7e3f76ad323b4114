"""Agent files: a network's weights, with what it was trained for."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import torch

from small_islands_agents.agent import Agent
from small_islands_agents.loading import BUILT_IN, combine
from small_islands_agents.network.agent import NetworkAgent
from small_islands_agents.network.model import Network, Shape
from small_islands_agents.network.tensor_files import fit_tensors, read_tensors, write_tensors
from small_islands_agents.skills import SKILLS
from small_islands_env import InvalidInput, Rules, layout
from small_islands_env.features import FEATURES_VERSION
from small_islands_env.toolkit import checks, files

AGENT_FORMAT = 1
AGENT_FILE = "agent.safetensors"  # within a run folder
CHAMPION_FILE = Path(__file__).with_name("champion.safetensors")
_VERSIONS = {
    "format": AGENT_FORMAT,
    "layout": layout(Rules()).version,
    "features": FEATURES_VERSION,
}
_KEYS = (*_VERSIONS, "shape", "rules", "skills", "partner")


def save_agent(
    path: files.PathLike,
    network: Network,
    rules: Rules | Sequence[Rules],
    *,
    skills: Sequence[str] = SKILLS,
    partner: str = "greedy",
) -> None:
    """Write a network that was trained under these rules, for these skills beside a partner."""
    setups = [rules] if isinstance(rules, Rules) else dict.fromkeys(rules)
    header = {
        **_VERSIONS,
        "shape": asdict(network.shape),
        "rules": [setup.to_dict() for setup in setups],
        "skills": list(skills),
        "partner": partner,
    }
    write_tensors(path, "agent", header, network.state_dict())


def load_agent(path: files.PathLike, rules: Rules, seed: int | None = 0) -> Agent:
    """The agent in a file or a run folder. One trained for some skills comes with its partner."""
    network, header = _read(path)
    trained_on = header["rules"][0].component_set
    if trained_on.fingerprint != rules.component_set.fingerprint:
        warnings.warn(
            f"{'champion' if path == CHAMPION_FILE else path} was trained on other components "
            f"({trained_on.name!r}) than these "
            f"({rules.component_set.name!r}), and may play worse",
            stacklevel=2,
        )
    agent, partner = NetworkAgent(network, rules, seed), header["partner"]
    if set(header["skills"]) == set(SKILLS):
        return agent
    if partner not in BUILT_IN:  # a file must not be able to name code or other files to load
        warnings.warn(
            f"{path} learned {', '.join(header['skills'])} beside {partner!r}; greedy makes "
            "the other decisions unless you combine it with another agent",
            stacklevel=2,
        )
        partner = "greedy"
    return combine(partner, rules, seed, **dict.fromkeys(header["skills"], agent))


def load_champion(rules: Rules, seed: int | None = 0) -> Agent:
    return load_agent(CHAMPION_FILE, rules, seed)


def load_network(path: files.PathLike) -> Network:
    """The network in an agent file or a run folder; or with "champion", the shipped one."""
    return _read(CHAMPION_FILE if path == "champion" else path)[0]


def _with_weights(shape: Shape, weights: Mapping[str, torch.Tensor]) -> Network:
    with torch.device("meta"):  # so that a header cannot ask for more memory than its file has
        network = Network(shape)
    fit_tensors(network, weights)
    return network


def _read(path: files.PathLike) -> tuple[Network, dict[str, Any]]:
    file = Path(path).expanduser()
    if file.is_dir():
        file /= AGENT_FILE
        if not file.exists():
            raise InvalidInput(f"{path}: is a folder without an agent file ({AGENT_FILE})")
    stored, weights = read_tensors(file, "agent")
    with files.naming(file):
        for key, newest in _VERSIONS.items():
            checks.version(stored.get(key), key, newest)
        header = dict(checks.keys(stored, "header", stored, _KEYS))
        header["rules"] = list(map(Rules.from_dict, checks.items(header["rules"], "rules", 1, 64)))
        for skill in checks.items(header["skills"], "skills", 1, len(SKILLS)):
            checks.one_of(skill, "skills", SKILLS)
        header["partner"] = str(header["partner"])
        shape = Shape(**checks.keys(header["shape"], "shape", [f.name for f in fields(Shape)]))
        return _with_weights(shape, weights), header
