"""From a name, a path or a factory to an agent."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast

from small_islands_agents import factories, specs
from small_islands_agents.baselines.random import Noisy
from small_islands_agents.baselines.skills import SKILLS, by_skill
from small_islands_agents.interfaces.agent import Agent, derive_seed
from small_islands_agents.interfaces.player import Player, Players
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, extras, files

Spec = str | os.PathLike[str] | Agent | Callable[..., Agent | Player]

# The shipped networks: each name's file. A numbered one never changes.
CHAMPIONS = {"champion": "champion-2", "champion-1": "champion-1", "champion-2": "champion-2"}

# Each is imported only when it is asked for.
BUILT_IN = {
    "random": "small_islands_agents.baselines.random:Random",
    "greedy": "small_islands_agents.baselines.greedy:Greedy",
    "champion": "small_islands_agents.network.agent_files:load_champion",
    "champion-1": "small_islands_agents.network.agent_files:load_champion_1",
    "champion-2": "small_islands_agents.network.agent_files:load_champion",
    "search": "small_islands_agents.search:Search",
    "ismcts": "small_islands_agents.search:Ismcts",
}
_COMMON_OPTIONS = (*SKILLS, "noise", "name")


def load(spec: Spec, rules: Rules, seed: int | None = 0) -> Agent:
    """The agent for a name, an agent file, a run folder, "module:factory", or a factory itself.

    Options follow after commas: "greedy,placement=runs/tiles" or "search,rollouts=500".
    An object with `act` is returned as it is.
    """
    try:
        return _load(spec, checks.instance(rules, "rules", Rules), checks.seed(seed))
    except KeyboardInterrupt as error:
        error.add_note(f"agent {checks.show(name_of(spec))} was being loaded")
        raise


def _load(spec: Spec, rules: Rules, seed: int) -> Agent:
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
    return by_skill(list(parts.values()), rules)


def name_of(spec: Spec) -> str:
    """What results call an agent."""
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    if isinstance(spec, str):
        return specs.parse(spec)[1].get("name", spec)
    return str(getattr(spec, "name", getattr(spec, "__name__", type(spec).__name__)))


def files_of(spec: object) -> list[Path]:
    """The files that a spec names, in its options too. Of a run folder: its weights and recipe."""
    if not isinstance(spec, str | os.PathLike):
        return []
    base, options = specs.parse(spec) if isinstance(spec, str) else (os.fspath(spec), {})
    path = (
        factories.file_of(base) if factories.is_reference(base) else Path(os.path.expanduser(base))
    )
    if path is None or base in BUILT_IN:
        found = []
    elif os.path.isdir(path):
        found = sorted([*path.glob("*.safetensors"), *path.glob("recipe.toml")])
    else:
        found = [path] if os.path.isfile(path) else []
    nested = [value for key, value in options.items() if key != "name"]
    return found + [file for value in nested for file in files_of(value)]


def _source(base: str) -> object:
    """The factory, or the ready agent, that the base of a spec names."""
    is_path = os.path.exists(os.path.expanduser(base))
    name = base if is_path else base.lower()
    if name in BUILT_IN:
        if name in CHAMPIONS:
            extras.require("train", f"The agent {name!r}", *extras.FOR_NETWORKS)
        return factories.find(BUILT_IN[name])
    if factories.is_reference(base):
        return factories.find(base)
    if is_path:
        return partial(_from_file, base)
    if "/" in base or os.sep in base or base.endswith(".safetensors"):
        raise InvalidInput(f"agent {checks.show(base)}: no such file or folder")
    raise InvalidInput(
        f"agent {checks.show(base)} is unknown; {checks.suggest(base, BUILT_IN)}, "
        "or give an agent file, a run folder or module:factory"
    )


def _from_file(path: str, rules: Rules, seed: int, network: str | None = None) -> Agent:
    if path.endswith(".py"):
        raise InvalidInput(f"{path}: name the factory in it, as in {path}:make_agent")
    extras.require("train", "An agent file", *extras.FOR_NETWORKS)
    load_agent: Any = factories.find("small_islands_agents.network:load_agent")
    own = {} if network is None else {"network": network}
    agent: Agent = load_agent(Path(path).expanduser(), rules, seed, **own)
    return agent


def _make(source: Any, name: str, rules: Rules, seed: int, options: Mapping[str, str]) -> Agent:
    entry = f"agent {checks.show(name)}"
    if isinstance(source, Player):
        raise InvalidInput(f"{entry}: give the class, as each seat of each game needs a new Player")
    ready = hasattr(source, "act") and not isinstance(source, type)
    if not ready and not callable(source):
        raise InvalidInput(
            f"agent: must be a name, a path, a factory or an object with `act`, "
            f"not {checks.show(source)}"
        )
    values = {key: specs.scalar(value) for key, value in options.items()}
    is_player = isinstance(source, type) and issubclass(source, Player)
    parallel = values.pop("parallel", None) if is_player else None
    known = [] if ready else factories.option_names(source)
    if known is not None:
        checks.keys(values, entry, [*known, *_COMMON_OPTIONS])
    try:
        agent = source if ready else factories.call(source, rules, seed, values)
    except InvalidInput:
        raise
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"{entry} could not be made: {factories.describe(error)}") from error
    if isinstance(agent, Player):
        make = partial(factories.call, source, rules, options=values)
        return Players(name, make, rules, agent.parallel if parallel is None else parallel)
    if not ready and isinstance(agent, partial):  # as from_text gives
        return _make(agent, name, rules, seed, {})
    if not hasattr(agent, "act"):
        hint = "; a class with `move` must subclass Player" * hasattr(agent, "move")
        raise InvalidInput(
            f"{entry}: its factory returned {checks.show(agent)}, which has no `act`{hint}"
        )
    return cast(Agent, agent)
