"""Making a network from its class and settings, and trying it on a few positions."""

import inspect
import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from torch import nn

from small_islands_agents import factories
from small_islands_agents.network.inputs import VIEWS, Inputs, evaluating, refuse_memory
from small_islands_agents.network.model import Network, Output, Shape, drawing, seeded
from small_islands_env import Batch, InvalidInput, Rules, random_actions
from small_islands_env._plumbing import checks
from small_islands_env.typing import Bools, Bytes

Architecture = str | type[nn.Module]  # a class, "module:Class" or "folder/file.py:Class"

STOCK = "small_islands_agents.network:Network"
_SETTINGS = "_small_islands_settings"  # the attribute in which `make_network` leaves them
_SAMPLE_STEPS, _SAMPLE_EVERY = 70, 3


def make_network(
    architecture: Architecture,
    rules: Rules,
    settings: Mapping[str, Any] | None = None,
    shape: Shape | None = None,
    seed: int | None = None,
) -> nn.Module:
    """A new network that has run once, and remembers its settings for `save_agent`.

    settings: keyword arguments of the class. A `Network` or a subclass also gets `shape`.
    seed: fixes the weights, whatever other threads do.
    """
    kind = class_of(architecture)
    with drawing(seed):
        return _made(kind, rules, dict(settings or {}), shape)


def _made(
    kind: type[nn.Module], rules: Rules, settings: dict[str, Any], shape: Shape | None
) -> nn.Module:
    parameters = inspect.signature(kind).parameters
    if not any(p.kind is p.VAR_KEYWORD for p in parameters.values()):
        checks.keys(settings, f"settings of {kind.__name__}", parameters.keys() - {"shape"})
    if kind is Network:
        return Network(shape)
    takes_shape = issubclass(kind, Network) and not {"shape", "args"}.isdisjoint(parameters)
    try:
        network = kind(*[shape] * takes_shape, **settings)
        refuse_memory(network)
        if not isinstance(network, Network):
            if not hasattr(network, "view"):
                raise InvalidInput(f'{kind.__name__} needs `view = "features"` or "entities"')
            checks.one_of(network.view, f"{kind.__name__}.view", VIEWS)
        if not any(weight.requires_grad for weight in network.parameters()):
            raise InvalidInput(f"{kind.__name__} has no weights to learn")
        sample_output(network, rules)  # this also gives lazy layers their sizes
    except InvalidInput:
        raise
    except Exception as error:
        raise InvalidInput(f"{kind.__name__} raised {factories.describe(error)}") from error
    # Defaults are kept too, so that a file still loads when the class gets other ones.
    defaults = {name: p.default for name, p in parameters.items() if name != "shape"}
    plain = {name: v for name, v in defaults.items() if isinstance(v, bool | int | float | str)}
    setattr(network, _SETTINGS, plain | settings)
    return network


def class_of(architecture: Architecture) -> type[nn.Module]:
    if isinstance(architecture, str) and not architecture.rpartition(":")[0]:
        raise InvalidInput(
            f"{checks.show(architecture)} must name a module and a class, as in my_net:Net"
        )
    kind = factories.find(architecture) if isinstance(architecture, str) else architecture
    if not isinstance(kind, type) or not issubclass(kind, nn.Module):
        raise InvalidInput(f"{checks.show(architecture)} is not a subclass of torch.nn.Module")
    return kind


def name_of(kind: type[nn.Module]) -> str:
    return STOCK if kind is Network else f"{kind.__module__}:{kind.__qualname__}"


def settings_of(network: nn.Module, given: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """As an agent file gives them back."""
    settings = dict(getattr(network, _SETTINGS, {}) if given is None else given)
    try:
        return dict(json.loads(json.dumps(settings, allow_nan=False)))
    except (TypeError, ValueError) as error:
        raise InvalidInput(f"settings: must be numbers, text, lists or tables ({error})") from None


def sample_output(network: nn.Module, rules: Rules) -> Output:
    with evaluating(network), seeded(None):
        return sample_inputs(network, rules).run(network)


def sample_inputs(network: nn.Module, rules: Rules) -> Inputs:
    return Inputs.from_masks(network, rules, *_sample_positions(rules))


@lru_cache(maxsize=16)
def _sample_positions(rules: Rules) -> tuple[Bytes, Bools]:
    batch, rng, positions = Batch(rules, 1), np.random.default_rng(0), []
    for step in range(_SAMPLE_STEPS):
        masks = batch.mask()
        if step % _SAMPLE_EVERY == 0 and not batch.done[0]:
            positions.append((batch.observe(), masks))
        batch.step(random_actions(masks, rng))
    observations, masks = map(np.concatenate, zip(*positions, strict=True))
    return observations, masks
