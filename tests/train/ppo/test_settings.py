import tomllib

import pytest

import small_islands_env as si
from small_islands_train import train
from small_islands_train.ppo import PPORecipe

TINY = {"steps": 1, "games": 2, "segment": 4, "evaluations": 0, "final_games": 0}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"generated": "mixd"}, "generated: .*did you mean 'mixed'"),
        ({"generated": "mixed", "generated_knobs.tilez": 3}, "did you mean 'tiles'"),
        ({"generated": "mixed", "generated_knobs.seed": 3}, "unknown key 'seed'"),
        ({"generated": "mixed", "generator_version": 99}, "not those of 99"),
        ({"opponents": ["past", "greedy"], "opponent_weights": [1]}, "one for each"),
        ({"opponents": "past", "opponent_weights": 0}, "not all 0"),
        ({"opponents": "past", "opponent_weights": -1}, "opponent_weights"),
        ({"skills": "card"}, "did you mean 'cards'"),
        ({"network": "own_networks:Crashing"}, "network: Crashing raised"),
        ({"loss": "huber"}, "loss: must be module:function"),
        ({"loss": "math:sqrt"}, r"must take \(minibatch, outputs"),
        ({"loss": "operator:add", "loss_settings.weight": 1}, "weight"),
    ],
)
def test_a_wrong_key_is_refused_before_anything_is_written(changes, message, tmp_path):
    with pytest.raises(si.InvalidInput, match=message):
        train("quick", tmp_path / "run", TINY | changes, quiet=True)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    "changes",
    [
        {"start_from": "champion-1", "island_width": 16},
        {"start_from": "champion", "island_width": 64},  # the default, but not the champion's
        {"start_from": "champion-1", "features_version": 2},
        {"network": "own_networks:Linear", "move_layers": 3},
        {"network_settings.width": 3},
        {"loss_settings.weight": 3},
        {"generated_knobs.tiles": 30},
        {"generated_share": 0.5},
        {"partner": "random"},
        {"players": 1, "opponents": "random"},
        {"players": 1, "conceal": 1},
        {"opponent_share": 0.5},
        {"opponents": "random", "snapshots": 3},
        {"magnet_rate": 0.5},
        {"observer": "champion"},
        {"network": "own_networks:Linear", "moves_kept": 3},
    ],
    ids=str,
)
def test_a_key_that_would_be_ignored_is_refused(changes, tmp_path):
    key = [*changes][-1].partition(".")[0]
    with pytest.raises(si.InvalidInput, match=f"{key}: would be ignored"):
        train("quick", tmp_path / "run", TINY | changes, quiet=True)


def test_a_run_records_the_shape_that_it_started_from(tmp_path):
    train("quick", tmp_path, TINY | {"start_from": "champion"}, quiet=True)
    recorded = tomllib.loads((tmp_path / "recipe.toml").read_text())
    assert (recorded["island_width"], recorded["features_version"]) == (80, 2)


def test_reveal_each_gives_every_seat_its_turn():
    shares = PPORecipe(players=(2, 3), reveal="each").shares(0, 1)
    seats = [(share.rules.players, *share.rules.reveal) for share in shares]
    assert seats == [(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)]
