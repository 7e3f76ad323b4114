"""Nothing is deleted or replaced until its replacement is whole, and no input ever is."""

import json
import shutil
import warnings
from pathlib import Path

import pytest

import small_islands_env as si
from small_islands_agents.network import tensor_files
from small_islands_app import cli
from small_islands_train import train
from small_islands_train.runs.folder import RunFolder
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.runs.run import Run

pytestmark = pytest.mark.slow
SMALL = {"island_width": 8, "position_width": 9, "move_width": 10, "move_layers": 3}
TINY = SMALL | {"players": 1, "steps": 1, "games": 1, "evaluations": 0, "final_games": 0}
FAULTY = """
class Faulty:
    rollouts = 0

    def __init__(self, fault="raise", sound=0):
        Faulty.rollouts += 1
        self.fault = Faulty.rollouts > sound and fault

    def act(self, observations, masks):
        if self.fault == "raise":
            raise KeyError("oops")
        return masks.argmin(axis=1) if self.fault else masks.argmax(axis=1)
"""


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train("quick", tmp_path_factory.mktemp("run"), TINY, quiet=True).folder


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(trained, "r"))


@pytest.fixture
def faulty(tmp_path):
    (file := tmp_path / f"faulty_{abs(hash(tmp_path)) % 10**6}.py").write_text(FAULTY)
    return f"{file.name}:Faulty"


@pytest.mark.parametrize(
    ("key", "spec"),
    [
        ("start_from", "r"),
        ("start_from", "./r/agent.safetensors"),
        ("start_from", "link"),
        ("partner", "greedy,houses=[r,noise=0.1]"),
        ("opponents", ["past", "r"]),
        ("rival", "r/"),
    ],
)
def test_a_run_that_would_overwrite_its_own_input_is_refused(run, key, spec):
    before = contents(run)
    Path("link").symlink_to(run)
    with pytest.raises(si.InvalidInput, match=f"{key}: .* choose another --out"):
        train("quick", run, TINY | {key: spec}, overwrite=True)
    assert contents(run) == before


def test_an_overwritten_run_stays_until_the_new_one_has_a_checkpoint(run, faulty):
    before = contents(run)
    with pytest.raises(si.InvalidInput, match="oops"):
        train("houses", run, TINY | {"partner": faulty}, overwrite=True, quiet=True)
    assert contents(run) == before


@pytest.mark.parametrize("moved", [0, 2])
def test_an_overwrite_that_is_killed_halfway_is_completed(run, moved):
    new = train("quick", "new", TINY | {"seed": 1}, quiet=True).folder
    waiting = shutil.copytree(new, RunFolder(run).replacement.path)
    for name in ["recipe.toml", "agent.safetensors"][:moved]:
        (waiting / name).replace(run / name)
    train("quick", run, resume=True, quiet=True)
    for name in ("recipe.toml", "agent.safetensors", "checkpoint.safetensors"):
        assert (run / name).read_bytes() == (new / name).read_bytes()
    assert not waiting.exists()


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"half")])
def test_without_a_whole_checkpoint_resume_says_how_to_go_on(run, damage):
    damage(run / "checkpoint.safetensors")
    before = contents(run)
    with pytest.raises(si.InvalidInput, match=r"checkpoint.safetensors.* --set start_from=r;"):
        train("quick", run, {"steps": 5}, resume=True)
    assert contents(run) == before


@pytest.mark.parametrize("damage", [Path.unlink, lambda file: file.write_bytes(b"half")])
@pytest.mark.parametrize("started_from_a_file", [False, True])
def test_a_damaged_agent_is_written_again_from_the_checkpoint(run, damage, started_from_a_file):
    if started_from_a_file:  # its shape is then in no recipe
        changes = {key: TINY[key] for key in TINY.keys() - SMALL} | {"start_from": "r"}
        run = train("quick", "second", changes, quiet=True).folder
        shutil.rmtree("r")
    before = contents(run)
    damage(run / "agent.safetensors")
    train("quick", run, resume=True, quiet=True)
    assert contents(run) == before


def test_a_checkpoint_may_be_larger_than_any_agent_file(run, monkeypatch):
    monkeypatch.setattr(tensor_files, "MAX_BYTES", (run / "agent.safetensors").stat().st_size)
    steps = json.loads((run / "results.json").read_text())["steps"]
    assert train("quick", run, {"steps": steps + 1}, resume=True, quiet=True).steps > steps


def test_results_are_not_replaced_by_none(run):
    train("quick", run, {"final_games": 1}, resume=True, quiet=True)
    train("quick", run, {"final_games": 0}, resume=True, quiet=True)
    assert "automaton" in json.loads((run / "results.json").read_text())["matches"]


def test_weights_that_diverged_replace_nothing(run, monkeypatch):
    advance, before = Run.advance, contents(run)

    def diverge(self, *arguments):
        self.learner.network.shortcut.data[0] = float("nan")
        advance(self, *arguments)

    monkeypatch.setattr(Run, "advance", diverge)
    with pytest.raises(si.InvalidInput, match="diverged"):
        train("quick", run, {"steps": 1_000, "checkpoint_seconds": 0}, resume=True, quiet=True)
    assert {f.name for f, data in contents(run).items() if data != before[f]} == {"recipe.toml"}


@pytest.mark.parametrize(("named", "message"), [("placement", "skills is"), ("quik", "unknown")])
def test_resuming_with_another_recipe_says_so(run, capsys, named, message):
    assert cli.main(["train", named, "--out", "r", "--resume"]) == 0
    said = capsys.readouterr().err
    assert f"r goes on with its own recipe, which differs from {named}" in said
    assert message in said


def test_resuming_says_when_the_recipe_was_edited_but_not_what_set_changed(run):
    Path("mine.toml").write_text("clip = 0.3")
    train("mine.toml", "m", TINY | {"seed": 4}, quiet=True)
    with warnings.catch_warnings(action="error"):
        train("mine.toml", "m", resume=True, quiet=True)
    Path("mine.toml").write_text("clip = 0.1")
    with pytest.warns(UserWarning, match="clip is 0.3, not 0.1"):
        train("mine.toml", "m", resume=True, quiet=True)
    assert load_recipe("m/recipe.toml").clip == 0.3


@pytest.mark.parametrize(
    ("key", "fault", "cause"),
    [
        ("opponents", "illegal", "masked"),
        ("partner", "raise", "KeyError: 'oops'"),
        ("rival", "raise", "KeyError: 'oops'"),
    ],
)
def test_an_agent_that_fails_is_named_and_the_work_so_far_is_saved(run, faulty, key, fault, cause):
    changes = TINY | {"players": 2, "steps": 10**6, "skills": ["placement"], "opponent_share": 1}
    changes |= {key: f"{faulty},fault={fault},sound=2", "evaluation_games": 1}
    changes |= {"evaluations": 10_000 * (key == "rival")}
    with pytest.raises(si.InvalidInput, match=f"Faulty.*{cause}"):
        train("quick", "new", changes, quiet=True)
    assert tensor_files.read_tensors("new/checkpoint.safetensors", "checkpoint")[0]["steps"] > 0
