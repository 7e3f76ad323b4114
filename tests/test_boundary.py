"""A user could have written our agents, trainers, studies and app: they use public names only."""

import ast
import json
import re
from functools import cache

import pytest

from support import ROOT

PACKAGES = {
    "small_islands_env": ROOT,
    "small_islands_agents": ROOT / "agents",
    "small_islands_train": ROOT / "train",
    "small_islands_app": ROOT / "app",
}
ARCHITECTURE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
PUBLIC = re.findall(r"^\| `(small_islands_[\w.]+)` \|", ARCHITECTURE.split("## Public")[1], re.M)
CLIENTS = ["agents", "train", "app", "examples", "notebooks"]
RELEASED = json.loads((ROOT / "tests" / "data" / "released-names.json").read_text())


def parse(file):
    text = file.read_text(encoding="utf-8")
    if file.suffix == ".ipynb":
        cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
        text = re.sub(r"(?m)^\s*[%!].*", "", "\n".join("".join(cell["source"]) for cell in cells))
    return ast.parse(text)


def file_of(module):
    path = PACKAGES[module.partition(".")[0]] / module.replace(".", "/")
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def exported(module):
    for node in parse(file_of(module)).body if file_of(module).exists() else ():
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            return set(ast.literal_eval(node.value))
    return set()


def is_public(dotted):
    """A public module, a name in its `__all__`, or a member of that; see `toolkit.checks`."""
    module = max((m for m in PUBLIC if f"{dotted}.".startswith(f"{m}.")), key=len, default="")
    name, *members = dotted.removeprefix(module).lstrip(".").split(".")
    if not module or not name:
        return bool(module)
    inner = exported(f"{module}.{name}")
    return name in exported(module) and not (members and inner and members[0] not in inner)


@cache
def private_members(package):
    """What the classes of a package keep to themselves."""
    found = set()
    for file in (PACKAGES[package] / package).rglob("*.py"):
        for node in ast.walk(parse(file)):
            name = getattr(node, "attr", None) or getattr(node, "name", None) or ""
            if re.match("_[a-z]", name):
                found.add(name)
    return found


def private_uses(tree, own):
    imported = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            imported |= {name.asname or name.name: prefix + name.name for name in node.names}
    used = set(imported.values())
    for node in ast.walk(tree):
        if not isinstance(node, ast.Attribute):
            continue
        owner = ast.unparse(node.value)
        if owner in imported:
            used.add(f"{imported[owner]}.{node.attr}")
        elif node.attr in ("lookup", "records"):
            if owner.endswith("seen"):
                yield ast.unparse(node)
        elif owner not in ("self", "parser") and node.attr in private_members("small_islands_env"):
            yield ast.unparse(node)
    for dotted in used:
        if dotted.partition(".")[0] in PACKAGES.keys() - {own} and not is_public(dotted):
            yield dotted


@pytest.mark.parametrize("folder", CLIENTS)
def test_code_above_the_env_package_uses_only_public_names(folder):
    files = [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).glob("*.ipynb")]
    found = {f.name: list(private_uses(parse(f), f"small_islands_{folder}")) for f in files}
    assert files
    assert {name: uses for name, uses in found.items() if uses} == {}


@pytest.mark.parametrize(
    "code",
    [
        "from small_islands_env.engine.constants import SIZE",
        "from small_islands_env.games.batch import Batch",
        "from small_islands_env import engine",
        "import small_islands_env as si; si.games.batch",
        "from small_islands_env.toolkit import files; files._tidy('')",
        "from small_islands_agents.greedy import Greedy",
        "batch._state",
        "seen.lookup",
    ],
)
def test_a_private_name_is_noticed(code):
    assert list(private_uses(ast.parse(code), "small_islands_train"))


@pytest.mark.parametrize("module", RELEASED)
def test_every_released_name_is_still_public(module):
    assert module in PUBLIC
    assert set(RELEASED[module]) <= exported(module)
