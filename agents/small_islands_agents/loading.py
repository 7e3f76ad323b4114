"""From a name, a path or a factory to an agent."""

import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from small_islands_agents import factories, specs
from small_islands_agents.agent import Agent, derive_seed
from small_islands_agents.combined import Combined, CombinedPolicy
from small_islands_agents.random_agents import Noisy
from small_islands_agents.skills import SKILLS
from small_islands_env import InvalidInput, Rules
from small_islands_env.toolkit import checks, extras, files

Spec = str | os.PathLike[str] | Agent | Callable[..., Agent]

# Each is imported only when it is asked for.
BUILT_IN = {
    "random": "small_islands_agents.random_agents:Random",
    "greedy": "small_islands_agents.greedy:Greedy",
    "champion": "small_islands_agents.network.agent_files:load_champion",
    "search": "small_islands_agents.search:Search",
    "ismcts": "small_islands_agents.search:Ismcts",
}
_NEED_TORCH = ("champion",)
_COMMON_OPTIONS = (*SKILLS, "noise", "name")
_REFERENCE = re.compile(r"(\w[\w.]*|.+\.py):[^\W\d][\w.]*")


def load(spec: Spec, rules: Rules, seed: int | None = 0) -> Agent:
    """The agent for a name, an agent file, a run folder, "module:factory", or a factory itself.

    Options follow after commas: "greedy,placement=runs/tiles" or "search,rollouts=500".
    An object with `act` is returned as it is.
    """
    rules, seed = checks.instance(rules, "rules", Rules), checks.seed(seed)
    if isinstance(spec, os.PathLike):
        return _from_file(os.fspath(spec), rules, seed)
    if not isinstance(spec, str):
        return _make(spec, name_of(spec), rules, seed, {})
    base, options = specs.parse(spec)
    own = {key: value for key, value in options.items() if key not in _COMMON_OPTIONS}
    agent = _make(_source(base), base, rules, seed, own)
    if skills := {skill: options[skill] for skill in SKILLS if skill in options}:
        agent = combine(agent, rules, seed, **skills)
    if "noise" in options:
        agent = Noisy(agent, specs.scalar(options["noise"]), seed)
    return agent


def combine(base: Spec, rules: Rules, seed: int | None = 0, **skills: Spec) -> Agent:
    """`base`, with other agents for some of `SKILLS`: `placement=…`, `ship_timing=…`."""
    seed = checks.seed(seed)
    parts = dict.fromkeys(SKILLS, load(base, rules, seed))
    for key, spec in skills.items():
        skill = checks.one_of(key.replace("_", "-"), "skill", SKILLS)
        with files.naming(skill):
            parts[skill] = load(spec, rules, derive_seed(seed, skill))
    all_evaluate = all(hasattr(part, "evaluate") for part in parts.values())
    return (CombinedPolicy if all_evaluate else Combined)(list(parts.values()), rules)


def name_of(spec: Spec) -> str:
    """What results call an agent."""
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    if isinstance(spec, str):
        return specs.parse(spec)[1].get("name", spec)
    return str(getattr(spec, "name", getattr(spec, "__name__", type(spec).__name__)))


def _source(base: str) -> object:
    """The factory, or the ready agent, that the base of a spec names."""
    is_path = os.path.exists(os.path.expanduser(base))
    name = base if is_path else base.lower()
    if name in BUILT_IN:
        if name in _NEED_TORCH:
            extras.require("train", f"The agent {name!r}", *extras.FOR_NETWORKS)
        return factories.find(BUILT_IN[name])
    if not is_path and _REFERENCE.fullmatch(base):
        return factories.find(base)
    if is_path:
        return lambda rules, seed: _from_file(base, rules, seed)
    if "/" in base or os.sep in base or base.endswith(".safetensors"):
        raise InvalidInput(f"agent {checks.show(base)}: no such file or folder")
    raise InvalidInput(
        f"agent {checks.show(base)} is unknown; {checks.suggest(base, BUILT_IN)}, "
        "or give an agent file, a run folder or module:factory"
    )


def _from_file(path: str, rules: Rules, seed: int) -> Agent:
    if path.endswith(".py"):
        raise InvalidInput(f"{path}: name the factory in it, as in {path}:make_agent")
    extras.require("train", "An agent file", *extras.FOR_NETWORKS)
    load_agent: Any = factories.find("small_islands_agents.network:load_agent")
    agent: Agent = load_agent(Path(path).expanduser(), rules, seed)
    return agent


def _make(source: Any, name: str, rules: Rules, seed: int, options: Mapping[str, str]) -> Agent:
    entry = f"agent {checks.show(name)}"
    ready = isinstance(source, Agent) and not isinstance(source, type)
    if not ready and not callable(source):
        raise InvalidInput(
            f"agent: must be a name, a path, a factory or an object with `act`, "
            f"not {checks.show(source)}"
        )
    known = [] if ready else factories.option_names(source)
    if known is not None:
        checks.keys(options, entry, [*known, *_COMMON_OPTIONS])
    values = {key: specs.scalar(value) for key, value in options.items()}
    try:
        agent = source if ready else factories.call(source, rules, seed, values)
    except InvalidInput:
        raise
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"{entry} could not be made: {factories.describe(error)}") from error
    if not isinstance(agent, Agent):
        raise InvalidInput(
            f"{entry}: its factory returned {checks.show(agent)}, which has no `act`"
        )
    return agent
