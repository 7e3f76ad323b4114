"""A resumed run is the run that was stopped, or it is refused."""

import importlib
import json
import shutil
import signal
from pathlib import Path

import pytest

import small_islands_env as si
from small_islands_train import train
from small_islands_train.runs import resuming
from small_islands_train.runs.recipe_files import load_recipe
from support import DATA, ROOT
from toy_training import PPO, TOY, contents, same_weights, toy, write_recipe

BOT = "from small_islands_agents import load\ndef make(rules): return load({!r}, rules)"
DAMAGES = [Path.unlink, lambda file: file.write_bytes(b"half")]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_and_the_run_goes_on_exactly(number):
    stopped = toy("r", callback=lambda _: signal.raise_signal(number))
    assert (stopped.stopped_by, stopped.steps) == (number, 10)
    assert not same_weights("r", toy("alone").folder)
    toy("r", resume=True)
    assert same_weights("r", "alone")


def test_an_edited_length_is_taken_up_and_what_set_changed_stays():
    toy("r", {"seed": 4})
    write_recipe(steps=50)
    assert toy("r", resume=True).steps == 50
    assert toy("r", {"steps": 60}, resume=True).steps == 60
    assert train("r/recipe.toml", "r", resume=True, quiet=True).steps == 60
    assert toy("r", resume=True).steps == 60
    assert same_weights("r", toy("alone", {"seed": 4, "steps": 60}).folder)


@pytest.mark.parametrize(
    ("first", "then", "changes", "message"),
    [
        ({}, {"rate": 0.5}, {}, "rate cannot change .* it is 0.01 in r.recipe.toml, not 0.5"),
        ({"rate": 0.5}, {}, {}, "rate cannot change .* not 0.01"),
        ({}, {}, {"players": 3}, "players cannot change"),
    ],
)
def test_any_other_edit_is_refused(first, then, changes, message):
    write_recipe(**first)
    before = contents(toy("r").folder)
    write_recipe(**then)
    with pytest.raises(si.InvalidInput, match=message):
        toy("r", changes, resume=True)
    assert contents("r") == before


@pytest.mark.slow
def test_another_shipped_recipe_is_refused_and_one_that_a_release_retuned_is_not(monkeypatch):
    train("placement", "r", PPO, quiet=True)
    for other, message in [("quick", "cannot change"), ("sb3", "algorithm"), ("quik", "unknown")]:
        with pytest.raises(si.InvalidInput, match=message):
            train(other, "r", resume=True)
    retuned = (ROOT / "configs" / "placement.toml").read_text() + "clip = 0.123\n"
    Path("placement.toml").write_text(retuned)
    known = {"placement": Path("placement.toml")}
    monkeypatch.setattr("small_islands_train.runs.recipe_files.shipped", lambda: known)
    with pytest.raises(si.InvalidInput, match="clip cannot change"):
        train("placement", "r", resume=True)
    monkeypatch.setattr(resuming, "RELEASE", "99")
    known["quick"] = ROOT / "configs" / "quick.toml"
    with pytest.raises(si.InvalidInput, match="skills cannot change"):
        train("quick", "r", resume=True)
    train("placement", "r", resume=True, quiet=True)
    assert load_recipe("r/recipe.toml").clip != 0.123


def test_a_mistyped_folder_starts_nothing():
    with pytest.raises(si.InvalidInput, match=r"runs.toy: holds no run to resume"):
        toy(None, resume=True)
    toy("runs/long")
    with pytest.raises(si.InvalidInput, match=r"no run to resume; did you mean 'runs.+long'"):
        toy("runs/lnog", resume=True)
    assert [run.name for run in Path("runs").iterdir()] == ["long"]


def test_a_run_that_ended_before_its_first_checkpoint_starts_again():
    toy("r", {"seed": 4})
    for file in Path("r").glob("*.safetensors"):
        file.unlink()
    assert same_weights(toy("r", resume=True).folder, toy("alone", {"seed": 4}).folder)


@pytest.mark.parametrize("key", ["opponent", "rival"])
def test_two_opponents_are_never_mixed(key):
    def edit(_):
        Path(f"bot_{key}.py").write_text(BOT.format("greedy"))

    Path(f"bot_{key}.py").write_text(BOT.format("random"))
    changes = {key: f"bot_{key}.py:make", "checkpoint_seconds": 0}
    with pytest.raises(si.InvalidInput, match=f"bot_{key}.py was changed"):
        toy("r", changes, callback=edit)
    with pytest.raises(si.InvalidInput, match=f"{key}: .* has changed since the run began"):
        toy("r", changes, resume=True)
    Path(f"bot_{key}.py").write_text(BOT.format("random"))
    assert toy("r", changes, resume=True).steps == 30


def test_two_component_sets_are_never_mixed():
    original = (DATA / "cases" / "two-islands.toml").read_text()
    Path("set.toml").write_text(original)
    write_recipe(components="set.toml")
    toy("r")
    Path("set.toml").write_text(original.replace("[rules]\n", "[rules]\nhouses = 5\n"))
    with pytest.raises(si.InvalidInput, match="components cannot change"):
        toy("r", resume=True)


@pytest.mark.parametrize("key", ["algorithm", "rival"])
def test_a_run_folder_alone_imports_no_code(key):
    stored = toy("r").folder / "recipe.toml"
    Path("planted.py").write_text("open('imported', 'w')")
    value = (TOY | {"rival": "greedy"})[key]
    stored.write_text(stored.read_text().replace(f'"{value}"', '"planted.py:make"'))
    with pytest.raises(si.InvalidInput, match=f"add --set {key}=planted.py:make"):
        toy("r", resume=True)
    assert not Path("imported").exists()


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_agent_is_written_again_and_a_damaged_checkpoint_says_how_to_go_on(damage):
    before = contents(toy("r").folder)
    damage(Path("r/agent.safetensors"))
    toy("r", resume=True)
    assert contents("r") == before
    damage(Path("r/checkpoint.safetensors"))
    before = contents("r")
    with pytest.raises(si.InvalidInput, match=r"checkpoint.safetensors.* --set start_from=r;"):
        toy("r", {"steps": 50}, resume=True)
    assert contents("r") == before


def test_another_runs_checkpoint_is_refused():
    toy("r")
    shutil.copy(toy("wider", {"move_width": 5}).folder / "checkpoint.safetensors", "r")
    with pytest.raises(si.InvalidInput, match="do not fit the run's recipe"):
        toy("r", resume=True)


def test_results_are_not_replaced_by_none():
    toy("r", {"players": 1, "final_games": 1})
    toy("r", {"final_games": 0}, resume=True)
    assert "automaton" in json.loads(Path("r/results.json").read_text())["matches"]


@pytest.mark.slow
def test_a_run_resumes_without_the_agent_that_it_started_from():
    changes = {"steps": 1, "games": 4, "evaluations": 0, "final_games": 0}
    first = train("quick", "r", changes | {"start_from": toy("start").folder}, quiet=True)
    shutil.rmtree("start")
    more = {"steps": first.steps + 1}
    assert train("quick", "r", more, resume=True, quiet=True).steps > first.steps


@pytest.mark.slow
@pytest.mark.parametrize("sample", sorted(DATA.glob("formats/run-*")), ids=lambda path: path.name)
def test_every_stored_run_goes_on(sample, monkeypatch):
    steps = json.loads((shutil.copytree(sample, Path("r")) / "results.json").read_text())["steps"]
    more = {"steps": steps + 1, "evaluations": 0, "final_games": 0}
    monkeypatch.setattr(resuming, "RELEASE", "a later one")
    importlib.import_module("own_networks")  # or it would have to be named
    assert train("quick", "r", more, resume=True, quiet=True).steps > steps


@pytest.mark.slow
def test_a_stored_run_goes_on_with_the_champion_that_it_knew():
    stored = shutil.copytree(DATA / "formats" / "run-1", Path("r")) / "recipe.toml"
    text = stored.read_text().replace('start_from = ""', 'start_from = "champion"')
    league = 'opponents = ["champion,name=champion", "greedy,houses=champion"]'
    stored.write_text(text.replace("opponents = []", league))
    train("quick", "r", {"final_games": 0}, resume=True, quiet=True)
    recipe = load_recipe(stored)
    assert (recipe.start_from, recipe.features_version) == ("champion-1", 1)
    assert recipe.opponents == ("champion-1,name=champion", "greedy,houses=champion-1")


def test_an_observer_is_not_numbered_after_a_champion_without_a_belief_model(monkeypatch):
    stored = {"rival": "champion", "observer": "champion"}
    assert resuming.pinned(stored, "champion-1") == dict.fromkeys(stored, "champion-1")
    monkeypatch.setitem(resuming.CHAMPIONS, "champion", "champion-4")
    assert resuming.pinned(stored, "champion-3") == {"rival": "champion-3", "observer": "champion"}
