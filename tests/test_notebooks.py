import ast
import importlib
import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def public_modules():
    """The four packages, and the modules that the page on architecture names beside them."""
    paragraphs = (ROOT / "docs" / "architecture.md").read_text().split("\n\n")
    listing = next(text for text in paragraphs if "`__all__`" in text)
    packages = {f"small_islands_{name}" for name in ("env", "agents", "train", "app")}
    return packages | set(re.findall(r"`(small_islands_[\w.]+)`", listing))


def private_names(code):
    """What the code uses of this project beyond its public interface."""
    public, nodes = public_modules(), list(ast.walk(ast.parse(code)))
    modules, used = {}, []  # by their names in the code; dotted names in full

    def dotted(node):
        if isinstance(node, ast.Attribute):
            return (parent := dotted(node.value)) in public and f"{parent}.{node.attr}"
        return isinstance(node, ast.Name) and modules.get(node.id)

    def is_public(name):
        parent, _, last = name.rpartition(".")
        if name in public or parent not in public:
            return name in public
        return last in importlib.import_module(parent).__all__

    for node in nodes:
        for alias in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
            name = alias.name if isinstance(node, ast.Import) else f"{node.module}.{alias.name}"
            if name.startswith("small_islands"):
                package = alias.name.partition(".")[0]
                unnamed = isinstance(node, ast.Import) and not alias.asname
                modules[alias.asname or package] = package if unnamed else name
                used.append(name)
    attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
    used += filter(None, map(dotted, attributes))
    hidden = [node.attr for node in attributes if re.match(r"_(?!_\w+__$)", node.attr)]
    return [name for name in used if not is_public(name)] + hidden


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def has_picture(notebook):
    kinds = [kind for output in outputs(notebook) for kind in output.get("data", {})]
    return any(kind.startswith("image/") for kind in kinds)


def test_there_are_notebooks():
    assert len(NOTEBOOKS) >= 4


@every_notebook
def test_a_copy_runs_shows_a_picture_and_leaves_no_file(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # or figures would not go to the notebook
    copy = shutil.copy(path, tmp_path)
    notebook = nbformat.read(copy, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert has_picture(notebook)
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


@every_notebook
def test_it_uses_only_the_public_interface(path):
    cells = nbformat.read(path, as_version=4).cells
    assert private_names("\n".join(c.source for c in cells if c.cell_type == "code")) == []


@pytest.mark.parametrize(
    "code",
    [
        "import small_islands_env.engine",
        "from small_islands_env import checks",
        "from small_islands_env.games.batch import Batch",
        "import small_islands_env as si; si.engine.step",
        "import small_islands_env.render; small_islands_env.render.raster",
        "from small_islands_env import render as draw; draw.view_of",
        "batch._state",
    ],
)
def test_a_private_name_would_be_found(code):
    assert len(private_names(code)) == 1


@every_notebook
def test_it_is_stored_with_pictures_working_links_and_no_path_of_a_machine(path):
    notebook = nbformat.read(path, as_version=4)
    assert has_picture(notebook)
    for output in outputs(notebook):
        text = output.get("text") or output.get("data", {}).get("text/plain", "")
        assert not re.search(r"(?<![\w.])/\w+/|\b[A-Z]:\\", text)
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
        assert (path.parent / target).exists(), target
