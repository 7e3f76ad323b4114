import pytest

import small_islands_env as si
from small_islands_train.runs.recipe_files import load_recipe, parse_changes, shipped
from support import ROOT, standard_content

TEXT = 'format = 1\nplayers = 3\nmode = "advanced"\nsteps = 2000\nskills = ["cards"]\n'


@pytest.mark.parametrize("name", shipped())
def test_every_key_of_a_shipped_recipe_is_documented(name):
    manual = "".join((ROOT / "docs" / page).read_text() for page in ("training.md", "libraries.md"))
    assert [key for key in load_recipe(name).resolved() if f"`{key}`" not in manual] == []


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
    recipe = load_recipe("quick", parse_changes([*typed, "partner=greedy,noise=0.1"]))
    assert (recipe.players, recipe.mode) == ((2, 3), ("normal", "advanced"))
    assert (recipe.house_spots, recipe.steps, recipe.partner) == (False, 10**6, "greedy,noise=0.1")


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
        ("steps=-1", "steps: must be from 0"),
        ("steps=many", "steps: must be a whole number"),
        ("entropy=nan", "entropy: must be a number"),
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
