import pytest

import small_islands_env as si
from small_islands_agents.network import Network, Shape, make_network
from small_islands_train.ppo import PPORecipe, Rollout


@pytest.fixture
def rollout():
    """Makes one, by default with four games and a small network."""

    def make(network=None, state=None, observer=None, rank=0, workers=1, **keys):
        recipe = PPORecipe(**{"games": 4} | keys)
        shape = Shape(8, 1, 16, 1, 8, 1, recipe.features_version)
        network = network or make_network(Network, recipe.setups[0], shape=shape, seed=0)
        return Rollout(recipe, network.eval(), rank, workers, state, observer)

    return make


@pytest.fixture
def one_game(rollout):
    """Plays one game from its start to its end: the segments, and the game before each move."""

    def play(**keys):
        playing = rollout(games=1, generated="mixed", generated_share=0, **keys)  # so no restart
        segments = playing.collect(0)
        while not segments[-1].complete.all():
            segments += playing.collect(len(segments))
        state = playing.state()
        game = si.Batch(playing.recipe.setups[0], 1, seed=2**63)
        game.reset()
        return segments, game, state["games 0/moves"][0, : state["games 0/ages"][0]].tolist()

    return play
