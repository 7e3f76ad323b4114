"""What is public: examples use nothing else, and our packages know the game by nothing else."""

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
CONTRIBUTING = (ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
PUBLIC = re.findall(r"^\| `(small_islands_[\w.]+)` \|", CONTRIBUTING.split("## Public")[1], re.M)
# These hold no rule of the game.
PLUMBING = tuple(f"small_islands_env.{name}" for name in ("_plumbing", "typing", "envs.agents"))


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
    """A public module, a name in its `__all__`, or a member of that."""
    module = max((m for m in PUBLIC if f"{dotted}.".startswith(f"{m}.")), key=len, default="")
    name = dotted.removeprefix(module).lstrip(".").partition(".")[0]
    return bool(module) and (not name or name in exported(module))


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


def private_uses(tree, shared=()):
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
        elif node.attr == "lookup":
            if owner.endswith("seen"):
                yield ast.unparse(node)
        elif owner not in ("self", "super()", "parser") and node.attr in private_members(
            "small_islands_env"
        ):
            yield ast.unparse(node)
    for dotted in used:
        if dotted.partition(".")[0] in PACKAGES and not (
            is_public(dotted) or dotted.startswith(shared)
        ):
            yield dotted


def found_in(folder, shared=()):
    files = [*(ROOT / folder).rglob("*.py"), *(ROOT / folder).glob("*.ipynb")]
    assert files
    return {file.name: uses for file in files if (uses := list(private_uses(parse(file), shared)))}


@pytest.mark.parametrize("folder", ["examples", "notebooks"])
def test_examples_use_only_public_names(folder):
    assert found_in(folder) == {}


@pytest.mark.parametrize("folder", ["agents", "train", "app"])
def test_our_packages_know_the_game_only_by_public_names(folder):
    assert found_in(folder, (*PLUMBING, *list(PACKAGES)[1:])) == {}


@pytest.mark.parametrize(
    "code",
    [
        "from small_islands_env.engine.constants import SIZE",
        "from small_islands_env.game.batch import Batch",
        "from small_islands_env import engine",
        "import small_islands_env as si; si.game.batch",
        "from small_islands_env._plumbing import files",
        "from small_islands_agents.baselines.greedy import Greedy",
        "batch._state",
        "seen.lookup",
    ],
)
def test_a_private_name_is_noticed(code):
    assert list(private_uses(ast.parse(code)))


@pytest.mark.parametrize("module", PUBLIC)
def test_the_manual_shows_every_public_name(module):
    pages = [page for page in (ROOT / "docs").glob("*.md") if page.name != "api.md"]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    code = " ".join(re.findall(r"```.*?```|`[^`]+`", text, re.S))
    assert exported(module)
    assert exported(module) - set(re.findall(r"\w+", code)) == set()
