from collections import UserDict, UserList
from pathlib import Path

import numpy as np
import pytest

import small_islands_env as si
from small_islands_app.commands.train import parse_changes
from small_islands_train.runs.recipe_files import load_recipe, shipped
from support import ROOT, standard_content

TEXT = 'format = 1\nplayers = 3\nmode = "advanced"\nsteps = 2000\nskills = ["cards"]\n'


def test_every_key_of_a_shipped_recipe_is_documented():
    manual = "".join(page.read_text() for page in ROOT.glob("docs/*.md") if page.stem != "api")
    keys = {key for name in shipped() for key in load_recipe(name).resolved()}
    assert {key for key in keys if f"`{key}`" not in manual} == set()


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode("utf-16-le"),
        TEXT.replace("advanced", "Advanced").replace("cards", "CARDS").encode(),
        TEXT.replace("2000", "2e3").replace('["cards"]', '"cards"').encode(),
        TEXT.replace("format = 1\n", "").encode(),
    ],
)
def test_a_recipe_reads_as_people_save_it(tmp_path, content):
    (tmp_path / "clean.toml").write_text(TEXT)
    (tmp_path / "mine.toml").write_bytes(content)
    assert load_recipe(tmp_path / "mine.toml") == load_recipe(tmp_path / "clean.toml")


def test_changes_are_read_as_people_type_them():
    typed = ["players=[2, 3]", "mode=[normal,advanced]", "house-spots=False", "steps = 1e6"]
    recipe = load_recipe("quick", parse_changes([*typed, "rival=greedy,noise=0.1"]))
    assert (recipe.players, recipe.mode) == ((2, 3), ("normal", "advanced"))
    assert (recipe.house_spots, recipe.steps, recipe.rival) == (False, 10**6, "greedy,noise=0.1")


@pytest.mark.parametrize("typed", ["1.e-3", "1E-3", ".1e-2", "+.001", "0.001", "00.001"])
def test_a_number_is_read_however_it_is_typed(typed):
    changes = parse_changes([f"learning_rate={typed}", "players=[2.,03]"])
    recipe = load_recipe("quick", changes)
    assert (recipe.learning_rate, recipe.players) == (0.001, (2, 3))


def test_any_sequence_is_a_list_and_any_mapping_a_table():
    odd = {"players": np.arange(2, 4), "reveal": range(1), "opponents": UserList([Path("a")])}
    odd |= {
        "seed": np.int8(3),
        "network": "own_networks:Linear",
        "network_settings": UserDict(w=UserList([1])),
    }
    plain = {
        "players": [2, 3],
        "reveal": [0],
        "opponents": ["a"],
        "seed": 3,
        "network": "own_networks:Linear",
    }
    plain |= {"network_settings": {"w": [1]}}
    assert load_recipe("quick", UserDict(odd)).resolved() == load_recipe("quick", plain).resolved()


def test_a_key_that_would_be_ignored_is_refused_unless_a_change_made_it_so():
    Path("solo.toml").write_text('players = 1\ndifficulty = "hard"')
    assert load_recipe("solo.toml", {"players": 2}).players == (2,)
    Path("two.toml").write_text('difficulty = "hard"')
    assert load_recipe("two.toml", {"players": 1}).difficulty == "hard"
    with pytest.raises(si.InvalidInput, match="difficulty: would be ignored"):
        load_recipe("two.toml", {"steps": 5})
    with pytest.raises(si.InvalidInput, match="rival: would be ignored"):
        load_recipe("solo.toml", {"rival": "random"})


def test_a_windows_path_needs_no_escapes():
    typed = [r'opponents=["runs\quick"]', r'start_from="C:\Users\me"', r'partner="runs\best"']
    assert parse_changes([*typed, r"rival=runs\best"]) == {
        "opponents": [r"runs\quick"],
        "start_from": r"C:\Users\me",
        "partner": r"runs\best",
        "rival": r"runs\best",
    }


def test_components_are_found_beside_the_recipe(tmp_path):
    (tmp_path / "set.toml").write_bytes(
        (ROOT / "small_islands_env/components/standard-1.toml").read_bytes()
    )
    (tmp_path / "mine.toml").write_text('components = "set.toml"')
    assert load_recipe(tmp_path / "mine.toml").resolved()["components"] == standard_content()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("learning_rat=1", "unknown key 'learning_rat'; did you mean 'learning_rate'"),
        ("players=5", "players: must be from 1 to 4"),
        ("players=[]", "players: must have 1 to 16"),
        ("steps=-1", "steps: must be greater than or equal to 0"),
        ("steps=many", "steps: must be a whole number"),
        ("steps=true", "steps: must be a whole number"),
        ("workers=some", "workers: must be a whole number"),
        ("entropy=nan", "entropy: must be a finite number"),
        ("skills=placment", "did you mean 'placement'"),
        ("algorithm=dqn", "algorithm: 'dqn' is unknown"),
        ("move_width=0", "move_width: must be from 1"),
        ("backend=jax", "backend: 'jax' is unknown"),
        ("format=2", "reads format 1"),
        ("steps", "must be KEY=VALUE"),
    ],
)
def test_a_wrong_key_is_refused_with_its_cause(change, message):
    with pytest.raises(si.InvalidInput, match=message):
        load_recipe("quick", parse_changes([change]))


def test_an_unknown_recipe_names_the_nearest():
    with pytest.raises(si.InvalidInput, match="did you mean 'quick'"):
        load_recipe("quik")


def test_an_empty_recipe_is_refused(tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(si.InvalidInput, match="is empty"):
        load_recipe(tmp_path / "mine.toml")
