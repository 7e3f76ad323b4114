import re
import runpy
import shlex
import subprocess
import sys
import tomllib

import pytest

import small_islands_agents as agents
from small_islands_app.cli import main
from support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
TUTORIAL = ROOT / "docs" / "tutorial.md"


def examples(page):
    return re.findall(
        r"(?<!<!-- not run -->\n)^```python\n(.*?)^```", page.read_text(), re.M | re.S
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [p for p in PAGES if examples(p) and p != TUTORIAL], ids=lambda p: p.name
)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)


@pytest.mark.slow
def test_the_tutorial_works_as_a_reader_would_follow_it(tmp_path, monkeypatch):
    """Each block goes into the file that the text names last; fewer games, and no training."""
    monkeypatch.chdir(tmp_path)
    text, ran = TUTORIAL.read_text(), 0
    for block in re.finditer(r"^```(python|sh)\n(.*?)^```", text, re.M | re.S):
        code = re.sub(r"(games[ =])200", r"\g<1>2", block[2])
        if block[1] == "python":
            run, file = re.findall(r"`(python )?(\w+\.py)`", text[: block.start()])[-1]
            with open(file, "a") as stream:
                stream.write(code)
            if run:
                subprocess.run([sys.executable, file], check=True, capture_output=True)
                ran += 1
        for line in re.findall(r"^small-islands (?!.*quick)(.*)", code, re.M):
            assert main(shlex.split(line.replace("--benchmark", "--benchmark --games 2"))) == 0
            ran += 1
    assert ran == 8


def test_the_scripted_bot_is_short_and_beats_random():
    (source,) = [e for e in examples(ROOT / "docs" / "environment.md") if "class Scripted" in e]
    names = {"__name__": "example"}
    exec(source, names)
    assert len(source.splitlines()) <= 30
    assert agents.match([names["Scripted"], "random"], games=8).standings[0].win_share.mean == 1


def test_the_api_reference_is_current():
    script = runpy.run_path(ROOT / "docs" / "make_api.py")
    is_current = script["PAGE"].read_text("utf-8") == script["page"]()
    assert is_current, "run: python docs/make_api.py"


def test_the_citation_names_this_release():
    release = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert f"\nversion: {release}\n" in (ROOT / "CITATION.cff").read_text()


def test_the_readme_has_examples():
    assert len(examples(PAGES[0])) >= 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
