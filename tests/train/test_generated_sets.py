import warnings

import numpy as np
import pytest
import torch

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network import Network
from small_islands_env.components import generate_components
from small_islands_train import train
from small_islands_train.ppo import rollout
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.runs.recipe_files import load_recipe


def names(recipe):
    return [recipe.setups_for(iteration)[0].component_set.name for iteration in range(6)]


def test_every_iteration_has_a_set_of_its_own_and_none_is_held_out():
    drawn = [name for seed in (0, 1) for name in names(PPORecipe(generated="mixed", seed=seed))]
    assert len(set(drawn)) == 12
    assert all(int(name.rpartition("/")[2]) >= 2**63 for name in drawn)
    assert drawn[:6] == names(PPORecipe(generated="mixed"))


def test_each_item_of_players_has_its_own_set_and_its_own_deals():
    recipe = PPORecipe(generated="mixed", players=(2, 2, 3), mode=("normal", "advanced"), games=12)
    shares = rollout.shares(recipe, 1)
    assert [share.first for share in shares] == [12, 16, 20]
    assert [list(share.games.values()) for share in shares] == [[2, 2]] * 3
    assert [len({rules.component_set.name for rules in s.games}) for s in shares] == [1] * 3


def test_a_repeated_value_weighs_as_it_does_without_generated_sets():
    recipe = PPORecipe(generated="mixed", players=(2, 3, 2), mode=("normal", "normal", "advanced"))
    drawn, plain = ([(r.players, r.mode) for r in s] for s in (recipe.setups_for(0), recipe.setups))
    assert drawn == plain


def test_a_set_with_unpredictable_scores_counts_no_more_than_others():
    def spread(**changes):
        torch.manual_seed(0)
        recipe = PPORecipe(games=4, win_weight=0, gae_lambda=1, value_lambda=1, **changes)
        samples, _, _ = rollout.play(rollout.shares(recipe, 0)[0], recipe, Network())
        return np.sqrt(np.mean(samples.advantages**2))

    assert spread(generated="large-rewards") == pytest.approx(rollout.USUAL_ERROR, rel=1e-3)
    assert spread() > rollout.USUAL_ERROR  # a run on one set learns in plain points


def test_knobs_and_the_share_are_honoured():
    recipe = load_recipe("quick", {"generated": "New-All", "generated_knobs.tiles": 21})
    assert len(recipe.setups_for(0)[0].component_set.tiles) == 21
    assert 0 < names(PPORecipe(generated="mixed", generated_share=0.5)).count("standard-1") < 6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"generated": "mixd"}, "generated: .*did you mean 'mixed'"),
        ({"generated": "mixed", "generated_knobs.tilez": 3}, "did you mean 'tiles'"),
        ({"generated": "mixed", "generated_knobs.seed": 3}, "unknown key 'seed'"),
        ({"generated_knobs.tiles": 30}, "need a family"),
        ({"generated": "mixed", "generator_version": 99}, "not those of 99"),
    ],
)
def test_a_wrong_stream_is_refused(changes, message):
    with pytest.raises(si.InvalidInput, match=message):
        load_recipe("quick", changes)


@pytest.mark.slow
def test_an_agent_from_a_stream_loads_for_any_set_without_a_warning(tmp_path):
    changes = {"steps": 1, "games": 2, "evaluations": 0, "final_games": 0, "generated": "17-tiles"}
    with warnings.catch_warnings(action="error", category=UserWarning):
        outcome = train("conceal", tmp_path, changes | {"opponents": "champion"}, quiet=True)
        agents.load(tmp_path, si.Rules(components=generate_components(5)))
    assert outcome.steps < 200  # two games with all the tiles have about 280
