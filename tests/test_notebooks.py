import re
import shutil

import nbformat
import pytest
from nbclient import NotebookClient

from support import ROOT

NOTEBOOKS = sorted((ROOT / "notebooks").glob("*.ipynb"))
every_notebook = pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def has_picture(notebook):
    kinds = [kind for output in outputs(notebook) for kind in output.get("data", {})]
    return any(kind.startswith("image/") for kind in kinds)


def test_there_are_notebooks():
    assert len(NOTEBOOKS) >= 4


@every_notebook
@pytest.mark.slow
def test_a_copy_runs_shows_a_picture_and_leaves_no_file(path, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # or figures would not go to the notebook
    copy = shutil.copy(path, tmp_path)
    notebook = nbformat.read(copy, as_version=4)
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    assert has_picture(notebook)
    assert [file.name for file in tmp_path.iterdir()] == [path.name]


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
