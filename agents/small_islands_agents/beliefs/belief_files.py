"""Belief files: a belief network's weights, and the components that it knows."""

from pathlib import Path

from small_islands_agents.beliefs.features import BELIEF_FEATURES_VERSION
from small_islands_agents.beliefs.model import BeliefNetwork
from small_islands_agents.beliefs.predictor import Beliefs
from small_islands_agents.loading import CHAMPIONS
from small_islands_agents.network.tensor_files import fit_tensors, read_tensors, write_tensors
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, files

BELIEF_FORMAT = 1
_KIND = "beliefs"
_VERSIONS = {"format": BELIEF_FORMAT, "clues": BELIEF_FEATURES_VERSION}


def load_beliefs(source: files.PathLike, rules: Rules) -> Beliefs:
    """The model in a file; or by a champion's name, the one that was trained on its games."""
    return Beliefs(load_belief_network(source, rules), rules)


def load_belief_network(source: files.PathLike, rules: Rules) -> BeliefNetwork:
    wanted = checks.instance(rules, "rules", Rules).component_set.fingerprint
    shipped = CHAMPIONS.get(source.lower()) if isinstance(source, str) else None
    file = Path(__file__).with_name(f"{shipped}.safetensors") if shipped else source
    header, weights = read_tensors(file, _KIND)
    with files.naming(source):
        for key, newest in _VERSIONS.items():
            checks.version(header.get(key), key, newest)
        checks.keys(header, "header", header, ("rules",))
        known = [Rules.from_dict(r) for r in checks.items(header["rules"], "rules", 1, 64)]
        own_set = known[0].component_set.fingerprint
        if own_set != wanted and not header.get("any_components"):
            raise InvalidInput(
                f"these beliefs are for other components ({known[0].component_set.name!r}); "
                "train your own with `small-islands beliefs`"
            )
        if rules.mode not in {setup.mode for setup in known}:
            raise InvalidInput(f"these beliefs have seen no game in {rules.mode} mode")
        network = BeliefNetwork()
        fit_tensors(network, weights)
        if network.temperature <= 0:
            raise InvalidInput("the tensor 'temperature' must be above 0")
    if own_set != wanted:
        network.from_card.data.zero_()
        network.habits.data.zero_()
    return network


def save_belief_network(
    path: files.PathLike, network: BeliefNetwork, setups: list[Rules], any_components: bool = False
) -> None:
    """any_components: it also learned from other sets than that of `setups`."""
    rules = [setup.to_dict() for setup in setups]
    header = {**_VERSIONS, "rules": rules, "any_components": any_components}
    write_tensors(path, _KIND, header, network.state_dict())
