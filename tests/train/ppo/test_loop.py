"""Whole runs: they learn, repeat and resume, also with a user's network and loss."""

import shutil
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

import own_networks as own
import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import load_network
from small_islands_agents.network.files import read_tensors
from small_islands_app import cli
from small_islands_env.components import generate_components
from small_islands_train import train
from support import DATA, ROOT

pytestmark = pytest.mark.slow
TINY = {"steps": 1, "games": 2, "segment": 16, "evaluations": 0, "final_games": 0, "minutes": 0}
STORED = DATA / "formats" / "run-2"


def run(recipe, folder, changes, **options):
    """The figures of each iteration."""
    figures = []
    train(recipe, folder, TINY | changes, quiet=True, callback=figures.append, **options)
    return figures


def same_checkpoints(*folders):
    one, other = (read_tensors(f / "checkpoint.safetensors", "checkpoint")[1] for f in folders)
    names = [name for name in one if not name.startswith("curves/")]
    return one.keys() == other.keys() and all(torch.equal(one[n], other[n]) for n in names)


def test_it_learns_to_beat_random_play(tmp_path):
    small = {"island_width": 16, "position_width": 32, "move_width": 16, "learning_rate": 0.02}
    run("quick", tmp_path, small | {"steps": 20_000, "games": 128, "minibatch": 256})
    result = agents.match([tmp_path, "random"], games=60, backend="numba")
    assert result.standings[0].score.mean > 25


def test_nash_learns_to_be_less_exploitable(tmp_path):
    run(
        "nash",
        tmp_path,
        {"steps": 40_000, "games": 128, "segment": 8, "minibatch": 256, "magnet_rate": 0.5},
    )
    rules = si.Rules(components="tiny-1")
    assert (
        agents.nash_conv(f"{tmp_path},sample=true", rules) < agents.nash_conv("random", rules) / 2
    )


def test_the_magnet_holds_the_policy_back(tmp_path):
    held = {"steps": 2_000, "games": 32, "minibatch": 64, "magnet_rate": 0}
    weak, strong = (run("nash", tmp_path / str(m), held | {"magnet": m})[-1] for m in (1e-6, 10))
    assert strong["update/magnet_kl"] < weak["update/magnet_kl"] / 5


def test_the_barrier_keeps_all_moves_in_play(tmp_path):
    def entropy(first, last):
        short = {"steps": 4_000, "games": 32, "minibatch": 64, "final_learning_rate": 0.003}
        changes = short | {"magnet": 1e-6, "barrier": first, "final_barrier": last}
        return run("nash", tmp_path / f"{first}-{last}", changes)[-1]["entropy/bonus"]

    assert entropy(5, 5) > 1 > entropy(0, 0)  # even play has about 1.2
    assert entropy(0, 5) > 1


@pytest.mark.parametrize(
    ("recipe", "changes"),
    [
        ("quick", {"network": own.Linear, "opponents": "past", "snapshot_every": 1, "magnet": 0.1}),
        ("conceal", {"players": [3, 1], "opponents": "random", "segment": 24}),
    ],
)
def test_a_run_that_was_stopped_twice_ends_the_same(recipe, changes, tmp_path):
    alone, stopped, changes = (
        tmp_path / "alone",
        tmp_path / "stopped",
        TINY | changes | {"steps": 190},
    )
    train(recipe, alone, changes, quiet=True)
    train(recipe, stopped, changes, quiet=True, callback=lambda _: True)
    train(recipe, stopped, changes, resume=True, quiet=True, callback=lambda _: True)
    assert not same_checkpoints(alone, stopped)
    train(recipe, stopped, changes, resume=True, quiet=True)
    assert same_checkpoints(alone, stopped)


@pytest.mark.parametrize(
    "changes", [{"conceal": 1}, {"network": own.Linear}], ids=["stock", "dropout"]
)
def test_one_seed_gives_one_result_in_several_threads(changes, tmp_path):
    folders = [tmp_path / str(number) for number in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda folder: run("quick", folder, changes | {"steps": 90}), folders))
    assert all(same_checkpoints(folders[0], other) for other in folders[1:])


def losing(minibatch, outputs, returns="nothing"):
    return {
        "nothing": {name: 0 * outputs.values.sum() for name in ("policy", "value", "prior_kl")},
        "number": {"mine": 3.0},
        "by move": {"mine": outputs.log_probs},
        "nan": {"mine": outputs.values.sum() * torch.nan},
        "tensor": outputs.values.sum(),
    }[returns]


def test_a_loss_replaces_the_terms_that_it_names(tmp_path, monkeypatch):
    monkeypatch.setattr(own, "losing", losing, raising=False)
    figures = run(
        "quick",
        tmp_path,
        {"loss": "own_networks:losing", "start_from": "champion-1", "weight_decay": 0},
    )
    assert figures[0]["update/value"] == 0
    weights = (load_network(name).parameters() for name in (tmp_path, "champion-1"))
    assert all(map(torch.equal, *weights))


@pytest.mark.parametrize(
    ("returns", "message"),
    [
        ("number", "'mine' must be a tensor .*, not float"),
        ("by move", "one for each decision"),
        ("nan", "'mine' is not finite"),
        ("tensor", "what it returns"),
        ("typo", r"line \d+ raised KeyError: 'typo'"),
    ],
)
def test_a_faulty_loss_is_named(returns, message, tmp_path, monkeypatch):
    monkeypatch.setattr(own, "losing", losing, raising=False)
    with pytest.raises(si.InvalidInput, match=f"loss: .*{message}"):
        run("quick", tmp_path, {"loss": "own_networks:losing", "loss_settings.returns": returns})


def test_the_auxiliary_head_learns_to_predict_the_rivals_card(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    changes = {"steps": 12_000, "games": 64, "minibatch": 128, "components": "tiny-1"}
    figures = run("examples/auxiliary_head.toml", tmp_path, changes)
    assert figures[-1]["update/rival_card"] < 0.5 * figures[0]["update/rival_card"]
    assert len((ROOT / "examples" / "auxiliary_head.py").read_text().splitlines()) <= 40


def test_the_example_trains_and_the_command_says_how_to_load_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    sizes = [f"--set={key}={value}" for key, value in TINY.items()]
    assert cli.main(["train", "examples/custom_network.toml", "--out", str(tmp_path), *sizes]) == 0
    assert f"{tmp_path},network=examples/custom_network.py:Attentive" in capsys.readouterr().out


def test_a_skill_on_entities_loads_with_its_partner(tmp_path):
    outcome = train("cards", tmp_path, TINY | {"network": own.OnEntities, "segment": 2}, quiet=True)
    assert agents.match([outcome.agent, "random"], games=2).standings[0].score.mean > 30


def test_a_skill_that_is_never_asked_ends_the_run(tmp_path):
    changes = {
        "components": str(DATA / "cases" / "two-islands.toml"),
        "partner": "random",
        "games": 50,
    }
    with pytest.raises(si.InvalidInput, match="no decision"):
        run("cards", tmp_path, changes)


def test_it_conceals_from_a_run_whose_settings_it_keeps(tmp_path):
    start = shutil.copytree(STORED, tmp_path / "start")
    changes = TINY | {"network": "own_networks:Linear", "start_from": str(start)}
    with pytest.raises(si.InvalidInput, match="network_settings: would be ignored"):
        train("conceal", tmp_path / "run", changes | {"network_settings.width": 5})
    first = train("conceal", tmp_path / "run", changes, quiet=True)
    shutil.rmtree(start)
    more = train("conceal", first.folder, changes | {"steps": 99}, resume=True, quiet=True)
    assert more.steps > first.steps
    assert agents.load(more.agent, more.rules).network.move[0].out_features == 3


def test_a_network_of_ones_own_exploits_and_is_exploited(tmp_path, capsys):
    sizes = [f"--set={key}={value}" for key, value in TINY.items()]
    target, network = f"{STORED},network=own_networks:Linear", "--set=network=own_networks:Linear"
    assert cli.main(["exploit", target, "--out", str(tmp_path), network, *sizes]) == 0
    assert "starts from random weights" in capsys.readouterr().err


def test_two_workers_resume_exactly_and_one_goes_on_with_both_their_moments(tmp_path):
    alone, stopped = tmp_path / "alone", tmp_path / "stopped"
    changes = TINY | {"workers": 2, "steps": 60, "conceal": 1, "components": "tiny-1"}
    train("quick", alone, changes, quiet=True)
    train("quick", stopped, changes, quiet=True, callback=lambda _: True)
    train("quick", stopped, resume=True, quiet=True)
    assert same_checkpoints(alone, stopped)
    train("quick", stopped, {"workers": 1, "steps": 70}, resume=True, quiet=True)
    state = read_tensors(stopped / "checkpoint.safetensors", "checkpoint")[1]
    weights = range(len(list(load_network(stopped).parameters())))
    assert {int(state[f"worker 0/moments {at}/step"]) for at in weights} == {3}


@pytest.mark.parametrize("name", ["run-1", "run-2"])
def test_a_released_run_goes_on_from_its_weights_and_its_optimizer(name, tmp_path):
    folder = shutil.copytree(STORED.with_name(name), tmp_path / "run")
    header, before = read_tensors(folder / "checkpoint.safetensors", "checkpoint")
    more = {"steps": header["steps"] + 1, "evaluations": 0, "final_games": 0}
    train(folder / "recipe.toml", folder, more, resume=True, quiet=True)
    after = read_tensors(folder / "checkpoint.safetensors", "checkpoint")[1]
    assert after["worker 0/moments 0/step"] == before["moments 0/step"] + 1
    for key in (key for key in before if key.startswith("network/")):
        assert torch.allclose(after[key], before[key], atol=0.02)


def test_an_agent_from_generated_sets_loads_for_any_set_without_a_warning(tmp_path):
    with warnings.catch_warnings(action="error", category=UserWarning):
        run("conceal", tmp_path, {"generated": "17-tiles", "opponents": "champion"})
        agents.load(tmp_path, si.Rules(components=generate_components(5)))
