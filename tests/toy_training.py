"""An algorithm that plays no game, for testing all that goes on around a learning loop."""

import csv
import json
from pathlib import Path

import torch

from small_islands_agents.network import load_network
from small_islands_train import Recipe, train

NARROW = {"island_width": 4, "position_width": 4, "move_width": 4}
UNMEASURED = {"evaluations": 0, "final_games": 0}
TOY = {"algorithm": "toy_training:learn", "steps": 30, **NARROW, **UNMEASURED}
PPO = {"steps": 1, "games": 4, "segment": 8, **NARROW, **UNMEASURED}


class ToyRecipe(Recipe):
    rate: float = 0.01
    opponent: str = "random"

    @property
    def inputs(self):
        return super().inputs | {"opponent": (self.opponent,)}


def learn(recipe: ToyRecipe, run):
    """Ten steps an iteration, whose weights depend on the seed and on the optimizer's state."""
    network = run.new_network()
    memory = {"momentum": torch.zeros(())}
    run.begin(network, memory=memory)
    while run.running:
        noise = torch.rand((), generator=torch.Generator().manual_seed(run.seed % 2**63 % 997))
        memory["momentum"] = memory["momentum"] / 2 + noise
        for weight in network.parameters():
            weight.data += recipe.rate * memory["momentum"]
        run.advance(10, {"play/score": run.steps})


def write_recipe(file="toy.toml", **keys):
    Path(file).write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in (TOY | keys).items()))
    return file


def toy(out, changes=None, **options):
    """Train toy.toml in the current folder."""
    recipe = "toy.toml" if Path("toy.toml").exists() else write_recipe()
    return train(recipe, out, changes, quiet=True, **options)


def flags(changes):
    return [f"--set={key}={json.dumps(value)}" for key, value in changes.items()]


def same_weights(one, other):
    weights = (load_network(run).state_dict().values() for run in (one, other))
    return all(map(torch.equal, *weights))


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("[!.]*") if file.is_file()}


def rows(file):
    return list(csv.DictReader(Path(file).read_text().splitlines()))
