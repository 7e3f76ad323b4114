"""`--set network=`: a network of one's own in every part of the trainer."""

import shutil

import numpy as np
import pytest
import torch

import own_networks as own
import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import load_network, make_network
from small_islands_app import cli
from small_islands_train import train
from small_islands_train.ppo import rollout
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.ppo.update import losses
from small_islands_train.runs.recipe_files import load_recipe
from small_islands_train.runs.run import Run
from support import DATA, ROOT

pytestmark = pytest.mark.slow
TINY = {"steps": 1, "games": 1, "evaluations": 0, "final_games": 0}
STORED = DATA / "formats" / "run-2"


def weights(outcome, network):
    return list(load_network(outcome.folder, network).state_dict().values())


@pytest.mark.parametrize("kind", [own.Linear, own.OnEntities, own.Contrary])
def test_an_update_begins_at_the_policy_that_played(kind):
    recipe, network = PPORecipe(games=1), make_network(kind, si.Rules()).eval()
    samples = rollout.play(rollout.shares(recipe, 0)[0], recipe, network)[0]
    assert losses(network, samples, np.arange(len(samples))[::-2], 0.2)["kl"].item() < 1e-6


def test_with_a_league_and_dropout_a_resumed_run_ends_the_same(tmp_path, monkeypatch):
    changes = TINY | {
        "steps": 170,
        "opponents": ["past"],
        "snapshot_every": 1,
        "network": own.Linear,
    }
    changes |= {"network_settings.width": 3, "opponent_share": 1}
    alone = train("quick", tmp_path / "alone", changes, quiet=True)
    with monkeypatch.context() as patch:
        patch.setattr(Run, "running", property(lambda run: run.iteration < 1))
        train("quick", tmp_path / "stopped", changes, quiet=True)
    resumed = train("quick", tmp_path / "stopped", resume=True, quiet=True)
    assert all(map(torch.equal, weights(alone, own.Linear), weights(resumed, own.Linear)))
    assert agents.load(resumed.agent, resumed.rules).network.move[0].out_features == 3


def test_the_example_trains_and_the_command_says_how_to_load_it(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    sizes = [f"--set={key}={value}" for key, value in TINY.items()]
    assert cli.main(["train", "examples/custom_network.toml", "--out", str(tmp_path), *sizes]) == 0
    assert f"{tmp_path},network=examples/custom_network.py:Attentive" in capsys.readouterr().out


def test_a_skill_on_entities_loads_with_its_partner(tmp_path):
    outcome = train("cards", tmp_path, TINY | {"network": own.OnEntities}, quiet=True)
    assert agents.match([outcome.agent, "random"], games=2).standings[0].score.mean > 30


def test_it_conceals_from_a_run_whose_settings_it_keeps(tmp_path):
    start = shutil.copytree(STORED, tmp_path / "start")
    changes = TINY | {"network": "own_networks:Linear", "start_from": str(start)}
    with pytest.raises(si.InvalidInput, match=r"network_settings: .* has others"):
        train("conceal", tmp_path / "run", changes | {"network_settings.width": 5})
    first = train("conceal", tmp_path / "run", changes, quiet=True)
    shutil.rmtree(start)
    more = train("conceal", first.folder, {"steps": first.steps + 1}, resume=True, quiet=True)
    assert more.steps > first.steps
    assert load_recipe(more.folder / "recipe.toml").network_settings["width"] == 3


def test_it_exploits_and_is_exploited(tmp_path, capsys):
    sizes = [f"--set={key}={value}" for key, value in TINY.items()]
    target, network = f"{STORED},network=own_networks:Linear", "--set=network=own_networks:Linear"
    assert cli.main(["exploit", target, "--out", str(tmp_path), network, *sizes]) == 0
    assert "starts from random weights" in capsys.readouterr().err


def test_a_stored_run_with_such_a_network_can_be_resumed(tmp_path):
    run = shutil.copytree(STORED, tmp_path / "run")
    rows = (run / "curves.csv").read_text().splitlines()
    train(
        run / "recipe.toml",
        run,
        {"steps": 130, "evaluations": 0, "final_games": 0},
        resume=True,
        quiet=True,
    )
    after = (run / "curves.csv").read_text().splitlines()
    assert after[: len(rows)] == rows != after


def test_a_network_that_cannot_run_writes_nothing(tmp_path):
    with pytest.raises(si.InvalidInput, match="network: Crashing raised"):
        train("quick", tmp_path / "run", {"network": "own_networks:Crashing"})
    assert not (tmp_path / "run").exists()
