"""Agent files: a network's weights, with its architecture and what it was trained for.

They are safetensors files with a JSON header. Unlike a pickle, such a file cannot run code.
"""

import json
import warnings
from collections.abc import Mapping, Sequence
from contextvars import ContextVar, copy_context
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, overload

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from small_islands_agents import factories, fingerprints
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.interfaces.agent import Agent
from small_islands_agents.loading import AGENT_FILE, CHAMPIONS, combine, load, names_code, numbered
from small_islands_agents.network import architectures
from small_islands_agents.network.agent import NetworkAgent
from small_islands_agents.network.architectures import STOCK, Architecture
from small_islands_agents.network.inputs import (
    FEATURES,
    VIEWS,
    features_version,
    refuse_memory,
    view_of,
)
from small_islands_agents.network.model import Network, Shape
from small_islands_env import InvalidInput, Rules, layout, views
from small_islands_env._plumbing import checks, files
from small_islands_env.features import FEATURES_VERSION

AGENT_FORMAT = 2
MAX_BYTES = 500_000_000
_PARTNERS: ContextVar[tuple[str, ...]] = ContextVar("partners being loaded", default=())
_KEYS = ("layout", "architecture", "settings", "shape", "view", "rules", "skills", "partner")


def save_agent(
    path: files.PathLike,
    network: nn.Module,
    rules: Rules | Sequence[Rules],
    *,
    skills: Sequence[str] = SKILLS,
    partner: str = "greedy",
    settings: Mapping[str, Any] | None = None,
    any_components: bool = False,
) -> None:
    """Write a network that was trained under these rules, for these skills beside a partner.

    settings: the keyword arguments that its class was given, unless `make_network` made it.
    any_components: it learned from many sets, so loading it for another gives no warning.
    The file is tried first: a network that would not load and play the same is refused.
    """
    setups = [rules] if isinstance(rules, Rules) else list(dict.fromkeys(rules))
    checks.count(setups, "rules", 1, 64)
    network = getattr(checks.instance(network, "network", nn.Module), "_orig_mod", network)
    weights = {name.replace("_orig_mod.", ""): w for name, w in network.state_dict().items()}
    with files.naming(f"{path}: not saved"):
        refuse_memory(network)
        header = {
            "format": AGENT_FORMAT,
            "layout": layout(setups[0]).version,
            "view": (view := checks.one_of(view_of(network), "view", VIEWS)),
            view: features_version(network) if view == FEATURES else _version_of(view, setups[0]),
            "shape": asdict(network.shape) if isinstance(network, Network) else None,
            "rules": [setup.to_dict() for setup in setups],
            "skills": list(skills),
            "partner": numbered(partner, CHAMPIONS["champion"]),
            "any_components": any_components,
        }
        own = {
            "architecture": architectures.name_of(type(network)),
            "settings": architectures.settings_of(network, settings),
        }
        stock = {"architecture": STOCK, "settings": {}}
        if type(network).forward is Network.forward:  # a subclass that may need no naming
            try:
                _check_round_trip(network, header | stock, weights, None)
                own = stock
            except InvalidInput:
                if type(network) is Network:
                    raise
        if own is not stock:
            _check_round_trip(network, header | own, weights, type(network))
    write_tensors(path, "agent", header | own, weights)


def load_agent(
    path: files.PathLike, rules: Rules, seed: int | None = 0, network: Architecture | None = None
) -> Agent:
    """The agent in a file or a run folder. One trained for some skills comes with its partner.

    network: the class of a network of your own, or "module:Class". A file never imports code.
    """
    return agent_from_file(path, None, rules=rules, seed=seed, network=network)


def agent_from_file(
    path: files.PathLike,
    skill: str | None,
    /,
    *,
    rules: Rules,
    seed: int | None,
    network: Architecture | None = None,
    sample: bool = False,
    beliefs: object = None,
    partner: str | None = None,
) -> Agent:
    """The keywords are a spec's options. If it is wanted for one `skill`, it needs no partner."""
    loaded, header = _read(path, network)
    known = {setup.component_set.fingerprint for setup in header["rules"]}
    if rules.component_set.fingerprint not in known and not header.get("any_components"):
        warnings.warn(
            f"{path} was trained on other components "
            f"{_contrast(header['rules'][0], rules)}, and may play worse",
            stacklevel=3,
        )
    agent = NetworkAgent(loaded, rules, seed, sample=sample, beliefs=beliefs, frozen=True)
    skills = header["skills"]
    if set(skills) == set(SKILLS) and partner is not None:
        raise InvalidInput(f"partner: {path} makes all decisions itself")
    if set(skills) == set(SKILLS) or skill in skills:
        return agent
    wanted = header["partner"] if partner is None else str(partner)
    try:
        if partner is None and names_code(wanted):
            raise InvalidInput("a file never imports code by itself")
        if wanted in (waiting := _PARTNERS.get()):
            raise InvalidInput("it is its own partner")
        context = copy_context()
        context.run(_PARTNERS.set, (*waiting, wanted))
        base = context.run(load, wanted, rules, seed)
    except InvalidInput as error:
        raise InvalidInput(
            f"{path} learned {', '.join(skills)} beside {checks.show(wanted)}, which cannot be "
            f"loaded: {error}; name its partner, as in {path},partner=AGENT"
        ) from None
    return combine(base, rules, seed, **dict.fromkeys(skills, agent))


@overload
def load_network(path: files.PathLike) -> Network: ...
@overload
def load_network(path: files.PathLike, network: Architecture | None) -> nn.Module: ...
def load_network(path: files.PathLike, network: Architecture | None = None) -> nn.Module:
    """The network in an agent file or a run folder; or by its name, a shipped champion."""
    return _read(path, network)[0]


def _read(path: files.PathLike, named: Architecture | None) -> tuple[nn.Module, dict[str, Any]]:
    shipped = CHAMPIONS.get(path) if isinstance(path, str) else None
    file = (
        Path(__file__).with_name(f"{shipped}.safetensors") if shipped else Path(path).expanduser()
    )
    if file.is_dir():
        file /= AGENT_FILE
        if not file.exists():
            raise InvalidInput(f"{path}: is a folder without an agent file ({AGENT_FILE})")
    stored, weights = read_tensors(file, "agent")
    with files.naming(path if shipped else file):
        header = _checked_header(stored)
        return _rebuild(header, weights, named), header


def _checked_header(stored: Mapping[str, Any]) -> dict[str, Any]:
    if checks.version(stored.get("format"), "format", AGENT_FORMAT) == 1:
        stored = {**stored, "architecture": STOCK, "settings": {}, "view": FEATURES}
    header = dict(checks.keys(stored, "header", stored, _KEYS))
    header["rules"] = list(map(Rules.from_dict, checks.items(header["rules"], "rules", 1, 64)))
    view = checks.one_of(header["view"], "view", VIEWS)
    checks.version(header["layout"], "layout", layout(header["rules"][0]).version)
    checks.version(header.get(view), view, _version_of(view, header["rules"][0]))
    for skill in checks.items(header["skills"], "skills", 1, len(SKILLS)):
        checks.one_of(skill, "skills", SKILLS)
    checks.mapping(header["settings"], "settings")
    if header["shape"] is not None:
        keys = [field.name for field in fields(Shape)]
        header["shape"] = Shape(
            **{"features_version": 1, **checks.keys(header["shape"], "shape", keys)}
        )
    # Only the releases of champion-1 and champion-2, in formats 1 and 2, left a partner unnumbered.
    header["partner"] = numbered(str(header["partner"]), f"champion-{stored['format']}")
    return header | {"architecture": str(header["architecture"])}


def _rebuild(
    header: Mapping[str, Any], weights: Mapping[str, Tensor], named: Architecture | None
) -> nn.Module:
    stored, shape = header["architecture"], header["shape"]
    if named is None and stored != STOCK:
        raise InvalidInput(
            f"holds a network of the class {checks.show(stored)}, and a file never imports code "
            "by itself; name the class, as in PATH,network=my_net:Net"
        )
    kind = Network if named is None else architectures.class_of(named)
    # A module may be moved or renamed, but another class would play otherwise.
    as_stock = stored == STOCK and kind.forward is Network.forward
    if not as_stock and kind.__name__ != stored.replace(":", ".").rpartition(".")[2]:
        raise InvalidInput(f"holds a network of the class {checks.show(stored)}, not {named}")
    if stored == STOCK and shape != Shape.of(weights):  # before a header can ask for memory
        raise InvalidInput("a tensor does not fit the network's shape")
    network = architectures.make_network(kind, header["rules"][0], header["settings"], shape, 0)
    if header["view"] == FEATURES and not hasattr(network, "features_version"):
        network.features_version = header[FEATURES]
    if view_of(network) != header["view"]:
        raise InvalidInput(f"was trained on the view {header['view']!r}, not {view_of(network)!r}")
    if header["view"] == FEATURES and features_version(network) != header[FEATURES]:
        raise InvalidInput(
            f"was trained on version {header[FEATURES]} of the features, "
            f"not {features_version(network)}"
        )
    fit_tensors(network, weights)
    return network.eval()


def _check_round_trip(
    network: nn.Module,
    stored: Mapping[str, Any],
    weights: Mapping[str, Tensor],
    kind: type[nn.Module] | None,
) -> None:
    if any(w.is_floating_point() and w.dtype != torch.float32 for w in weights.values()):
        raise InvalidInput("its weights are not float32; save network.float()")
    header = _checked_header(json.loads(json.dumps(stored, default=str)))
    advice = "; give `settings` all that its class needs to make it again" * (kind is not None)
    try:
        twin = _rebuild(header, {name: w.detach().cpu() for name, w in weights.items()}, kind)
        outputs = [architectures.sample_output(n, header["rules"][0]) for n in (network, twin)]
    except Exception as error:
        cause = error if isinstance(error, InvalidInput) else factories.describe(error)
        raise InvalidInput(f"it would not load again: {cause}{advice}") from error
    rounding = 1e-4 if next(network.parameters()).is_cpu else 1e-2
    for ours, theirs in zip(*(output[:2] for output in outputs), strict=True):
        if not torch.allclose(ours.cpu(), theirs, rtol=rounding, atol=rounding):
            raise InvalidInput(f"it would play otherwise when loaded again{advice}")


def _version_of(view: str, rules: Rules) -> int:
    return FEATURES_VERSION if view == FEATURES else views.make(view, rules).version


def _contrast(trained_on: Rules, given: Rules) -> str:
    theirs, ours = trained_on.component_set, given.component_set
    if theirs.name != ours.name:
        return f"({theirs.name!r}) than these ({ours.name!r})"
    before, now = theirs.content(), ours.content()
    edited = ", ".join(key for key in before | now if before.get(key) != now.get(key))
    return f"than these, which are also named {ours.name!r} but differ in their {edited}"


def write_tensors(
    path: files.PathLike, kind: str, header: Mapping[str, Any], tensors: Mapping[str, Tensor]
) -> None:
    plain = {name: _own_copy(tensor) for name, tensor in tensors.items()}
    content = safetensors.torch.save(plain, {_key(kind): json.dumps(header)})
    if len(content) > _most_bytes(kind):
        raise InvalidInput(f"{path}: would be larger than the limit of {MAX_BYTES // 10**6} MB")
    files.write_whole(path, content)


def read_tensors(path: files.PathLike, kind: str) -> tuple[Mapping[str, Any], dict[str, Tensor]]:
    """The header and the tensors of a file of this kind: "agent", "beliefs" or "checkpoint"."""
    file = files.check_file(path, _most_bytes(kind))
    fingerprints.note(file)
    with files.naming(path):
        try:
            with safetensors.safe_open(file, "pt") as stored:
                header = (stored.metadata() or {}).get(_key(kind))
                if header is None:
                    raise InvalidInput(f"holds tensors, but no Small Islands {kind}")
                tensors = {name: stored.get_tensor(name).clone() for name in list(stored.keys())}
        except (safetensors.SafetensorError, OSError) as error:
            raise InvalidInput(
                f"is not a whole {kind} file in safetensors format ({error})"
            ) from None
        return checks.mapping(files.parse_json(header), "header"), tensors


def fit_tensors(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Give a network the weights from a file, if they are all that it needs."""
    wanted = {name: (w.shape, w.dtype) for name, w in network.state_dict().items()}
    given = {name: (w.shape, w.dtype) for name, w in weights.items()}
    learned = dict(network.named_parameters(remove_duplicate=False))
    for name in sorted(wanted.keys() | given.keys()):
        if wanted.get(name) != given.get(name):
            raise InvalidInput(f"the tensor {checks.show(name)} does not fit the network's shape")
        # A buffer may be infinite, as a mask for attention is.
        if (~weights[name].isfinite() if name in learned else weights[name].isnan()).any():
            raise InvalidInput(f"the tensor {checks.show(name)} holds a value that is not finite")
    network.load_state_dict(weights, assign=any(w.is_meta for w in network.parameters()))


def _own_copy(tensor: Tensor) -> Tensor:
    """safetensors refuses tensors that share memory, as tied weights do."""
    return tensor.detach().to("cpu", copy=True).contiguous()


def _most_bytes(kind: str) -> int:
    """An optimizer and a league hold many times their network."""
    return 10**13 if kind == "checkpoint" else MAX_BYTES


def _key(kind: str) -> str:
    return f"small_islands_{kind}"
