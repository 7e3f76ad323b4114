"""From a name, a path or a factory to an agent, and to its identity."""

import inspect
import os
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from small_islands_agents import factories, fingerprints, specs
from small_islands_agents.baselines.composites import Combined, Mixture, Noisy
from small_islands_agents.baselines.skills import SKILLS
from small_islands_agents.fingerprints import Identity
from small_islands_agents.fingerprints import playing as playing
from small_islands_agents.interfaces.agent import Agent, derive_seed, fitted
from small_islands_agents.interfaces.belief_model import LEARNED
from small_islands_agents.interfaces.player import Player, Players
from small_islands_env import InvalidInput, Rules
from small_islands_env._plumbing import checks, extras, files

Spec = str | os.PathLike[str] | Agent | Callable[..., Agent | Player]

# The shipped networks: each name's file. A numbered one never changes.
CHAMPIONS = {"champion": "champion-3"} | {f"champion-{n}": f"champion-{n}" for n in (1, 2, 3)}
_CLASSES = {  # each is imported when asked for. If its play changes, raise its `conduct`
    "random": "small_islands_env.envs.agents:Random",
    "greedy": "small_islands_agents.baselines.greedy:Greedy",
    "search": "small_islands_agents.search.search:Search",
    "ismcts": "small_islands_agents.search.ismcts:Ismcts",
    "equilibrium": "small_islands_agents.exact.solving:equilibrium",
}
BUILT_IN = ("random", "greedy", *CHAMPIONS, "search", "ismcts", "equilibrium")
AGENT_FILE = "agent.safetensors"  # within a run folder

_CHAMPION = re.compile(
    r"(?<![\w/\\.-])(?<!name=)(?<!beliefs=)champion(?![\w/\\.:-])", re.IGNORECASE
)
_COMMON_OPTIONS = (*SKILLS, "noise", "name")
_AGENT_OPTIONS = ("policy", "partner")  # of a built-in agent or an agent file


def load(spec: Spec, rules: Rules, seed: int | None = 0) -> Agent:
    """The agent for a name, an agent file, a run folder, "module:factory", or a factory itself.

    Options follow after commas: "greedy,placement=runs/tiles" or "search,rollouts=500".
    "0.7*greedy+0.3*random" is a mixture. An object with `act` is returned as it is.
    """
    try:
        return _load(spec, checks.instance(rules, "rules", Rules), checks.seed(seed))
    except KeyboardInterrupt as error:
        error.add_note(f"agent {checks.show(name_of(spec))} was being loaded")
        raise


def combine(base: Spec, rules: Rules, seed: int | None = 0, **skills: Spec) -> Agent:
    """`base`, with other agents for some of `SKILLS`: `placement=…`, `ship_timing=…`."""
    seed = checks.seed(seed)
    parts = dict.fromkeys(SKILLS, load(base, rules, seed))
    for key, spec in skills.items():
        skill = checks.one_of(key.replace("_", "-"), "skill", SKILLS)
        with files.naming(skill):
            parts[skill] = _load(spec, rules, derive_seed(seed, skill), skill)
    return Combined(list(parts.values()), rules)


def identify(spec: Spec, rules: Rules | None = None) -> Identity:
    """The agent's resolved name, and a fingerprint that changes with whatever it is made of.

    It is loaded once, to see which files it reads.
    """
    content, name = spec, name_of(spec)
    if isinstance(spec, str | os.PathLike):
        content, name = resolved(spec, by_content=True), resolved(spec)

    def make() -> None:
        load(spec, rules or Rules())
        fingerprints.note(*files_of(spec))

    return fingerprints.of(content, make, name)


def name_of(spec: Spec) -> str:
    """What the user calls an agent."""
    if isinstance(spec, os.PathLike):
        return os.fspath(spec)
    if isinstance(spec, str):
        return specs.parse(spec)[1].get("name", spec)
    return str(getattr(spec, "name", getattr(spec, "__name__", type(spec).__name__)))


def resolved(spec: str | os.PathLike[str], *, by_content: bool = False) -> str:
    """The one spelling of a spec, with `champion` by its number and without `name=`.

    by_content: a file is written as its hash.
    """
    base, options = _parsed(spec)
    again = partial(resolved, by_content=by_content)

    def path(text: str) -> str:
        if by_content and (named := _files_named(text)):
            name = text.rpartition(":")[2] if factories.is_reference(text) else ""
            return fingerprints.text_hash(name, *map(fingerprints.file_hash, named))
        return text

    if parts := specs.mixture(base):
        written = "+".join(f"{weight:.12g}*{specs.nested(again(part))}" for weight, part in parts)
    else:
        written = _built_in(base) or path(base)
        written = f"[{written}]" if "," in written and options.keys() - {"name"} else written
    for key, value in sorted(options.items()):
        if _names_agent(base, key):
            written += f",{key}={specs.nested(again(value))}"
        elif key != "name":
            ours = key == "beliefs" and not factories.is_reference(base)
            shipped = ours and LEARNED.get(value.lower())
            written += f",{key}={specs.nested(shipped or path(specs.spelled(value)))}"
    return written


def numbered(spec: str, champion: str) -> str:
    """A stored spec, with the agent `champion` spelled as the one that it meant then."""
    return _CHAMPION.sub(lambda _: champion, spec)


def files_of(spec: object) -> list[Path]:
    """The files that a spec names, in its options too. Nothing is loaded."""
    words = _words(spec) if isinstance(spec, str | os.PathLike) else ()
    return [file for word in words for file in _files_named(word)]


def names_code(spec: str) -> bool:
    """Whether loading it would import a user's module."""
    return any(map(factories.is_reference, _words(spec)))


def _parsed(spec: str | os.PathLike[str]) -> tuple[str, dict[str, str]]:
    if isinstance(spec, str):
        return specs.parse(spec)
    path = os.fspath(spec)
    return os.path.join(os.curdir, path) if path in BUILT_IN else path, {}


def _built_in(base: str) -> str | None:
    name = base if os.path.exists(os.path.expanduser(base)) else base.lower()
    return CHAMPIONS.get(name, name) if name in BUILT_IN else None


def _names_agent(base: str, key: str) -> bool:
    return key in SKILLS or (key in _AGENT_OPTIONS and not factories.is_reference(base))


def _words(spec: str | os.PathLike[str]) -> Iterator[str]:
    """Whatever in a spec may be a path or a reference."""
    base, options = _parsed(spec)
    for _, part in specs.mixture(base):
        yield from _words(part)
    if not _built_in(base):
        yield base
    for key, value in options.items():
        yield from _words(value) if _names_agent(base, key) else [value] * (key != "name")


def _files_named(word: str) -> list[Path]:
    path = (
        factories.file_of(word) if factories.is_reference(word) else Path(os.path.expanduser(word))
    )
    if path and os.path.isdir(path):
        weights = sorted(file for file in path.iterdir() if file.suffix in fingerprints.WEIGHTS)
        return [path / AGENT_FILE] if path / AGENT_FILE in weights else weights
    return [path] if path and os.path.isfile(path) else []


def _load(spec: Spec, rules: Rules, seed: int, skill: str | None = None) -> Agent:
    """skill: the only one for which the agent is wanted."""
    if not isinstance(spec, str | os.PathLike):
        return _make(spec, name_of(spec), rules, seed, {})
    base, options = _parsed(spec)
    own = {key: value for key, value in options.items() if key not in _COMMON_OPTIONS}
    is_file = isinstance(spec, os.PathLike)
    agent = _make(_file(base, skill) if is_file else _source(base, skill), base, rules, seed, own)
    if skills := {skill: options[skill] for skill in SKILLS if skill in options}:
        agent = combine(agent, rules, seed, **skills)
    if "noise" in options:
        agent = Noisy(agent, specs.scalar(options["noise"]), seed)
    return agent


def _source(base: str, skill: str | None) -> object:
    """The factory, or the ready agent, that the base of a spec names."""
    if (name := _built_in(base)) in _CLASSES:
        factory = factories.find(_CLASSES[name])
        fingerprints.note(f"{name} {getattr(factory, 'conduct', 1)}")
        return factory
    if name:
        return _file(name, skill)
    if parts := specs.mixture(base):
        return partial(_mixture, parts)
    if factories.is_reference(base):
        return factories.find(base)
    if os.path.exists(os.path.expanduser(base)):
        return _file(base, skill)
    if "/" in base or os.sep in base or base.lower().endswith((".safetensors", ".npz")):
        raise InvalidInput(f"agent {checks.show(base)}: no such file or folder")
    raise InvalidInput(
        f"agent {checks.show(base)} is unknown; {checks.suggest(base, BUILT_IN)}, "
        "or give an agent file, a run folder or module:factory"
    )


def _mixture(parts: list[tuple[float, str]], rules: Rules, seed: int) -> Agent:
    agents = [load(part, rules, derive_seed(seed, at)) for at, (_, part) in enumerate(parts)]
    return Mixture(agents, [weight for weight, _ in parts], rules)


def _file(path: str, skill: str | None) -> Callable[..., Agent]:
    if path.endswith(".py"):
        raise InvalidInput(f"{path}: name the factory in it, as in {path}:make_agent")
    if path.lower().endswith(".npz"):
        from_table: Any = factories.find("small_islands_agents.exact.tables:load_equilibrium")
        return partial(from_table, path)
    needs_it = f"The agent {path!r}" if path in CHAMPIONS else "An agent file"
    extras.require("train", needs_it, *extras.FOR_NETWORKS)
    from_file: Any = factories.find("small_islands_agents.network.files:agent_from_file")
    return partial(from_file, path, skill)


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
        with nullcontext() if ready else factories.making(source, values):
            agent = source if ready else factories.call(source, rules, seed, values)
    except InvalidInput:
        raise
    except (Exception, SystemExit) as error:
        raise InvalidInput(f"{entry} could not be made: {factories.describe(error)}") from error
    if isinstance(agent, Player):
        make = partial(factories.call, source, options=values)
        draws = known is None or "seed" in inspect.signature(source).parameters
        return Players(name, make, rules, agent.parallel if parallel is None else parallel, draws)
    if not ready and isinstance(agent, partial):  # as from_text gives
        return _make(agent, name, rules, seed, {})
    if not hasattr(agent, "act"):
        hint = "; a class with `move` must subclass Player" * hasattr(agent, "move")
        raise InvalidInput(
            f"{entry}: its factory returned {checks.show(agent)}, which has no `act`{hint}"
        )
    with files.naming(entry):
        return fitted(agent, rules)
