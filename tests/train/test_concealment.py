import numpy as np
import pytest
import torch

import small_islands_env as si
from small_islands_agents.beliefs import load_beliefs
from small_islands_agents.beliefs.model import load_belief_network
from small_islands_agents.network import load_network
from small_islands_agents.network.files import read_tensors
from small_islands_agents.network.model import MARGIN, WIN
from small_islands_train import train
from small_islands_train.ppo import rollout
from small_islands_train.ppo.recipe import PPORecipe
from small_islands_train.runs.run import Run
from training_support import moves_played


@pytest.mark.slow
def test_each_seat_is_charged_the_bits_that_its_rival_learns(monkeypatch):
    rules, network = si.Rules(), load_network("champion-1")
    observer = load_belief_network("champion-1", rules)
    games = rollout.Share(0, {rules: 1})
    free = rollout.play(games, PPORecipe(value_lambda=1.0), network, None)[0]
    recipe = PPORecipe(value_lambda=1.0, conceal=5.0)
    played = moves_played(monkeypatch)
    charged = rollout.play(games, recipe, network, None, observer)[0]

    game, beliefs, paid = si.Game(rules, seed=2**63), load_beliefs("champion-1", rules), []

    def log_loss(seat):
        card = si.Observation(rules, game.observe(seat)).played[0, 0]
        return -np.log2(beliefs.predict(game.observe(1 - seat))[0, 0, card])

    for action in played:
        seat = game.seat
        explores = game.phase in ("place", "bonus") or game.move(action).startswith("take")
        before = log_loss(seat) if explores else 0
        game.step(action)
        paid.append((seat, before - log_loss(seat) if explores else 0))
    to_come = [sum(bits for s, bits in paid[at:] if s == seat) for at, (seat, _) in enumerate(paid)]
    costs = free.targets - charged.targets
    assert to_come[0] > 1
    assert costs[:, MARGIN] == pytest.approx(5 * np.array(to_come) / 10, abs=1e-3)
    assert not costs[:, WIN].any()


@pytest.mark.slow
def test_the_observer_learns_and_a_resumed_run_ends_the_same(tmp_path, monkeypatch):
    changes = {"steps": 1_500, "games": 4, "evaluations": 0, "final_games": 0, "observer": ""}
    changes |= {"players": [3, 1], "opponents": ["random"], "checkpoint_seconds": 0}
    train("conceal", tmp_path / "alone", changes, quiet=True)
    with monkeypatch.context() as patch:
        patch.setattr(Run, "running", property(lambda run: run.iteration < 2))
        train("conceal", tmp_path / "stopped", changes, quiet=True)
    midway = read_tensors(tmp_path / "stopped" / "checkpoint.safetensors", "checkpoint")[1]
    train("conceal", tmp_path / "stopped", resume=True, quiet=True)
    alone, resumed = (
        read_tensors(tmp_path / run / "checkpoint.safetensors", "checkpoint")[1]
        for run in ("alone", "stopped")
    )
    assert all(torch.equal(alone[name], resumed[name]) for name in alone if "curves/" not in name)
    assert not torch.equal(midway["observer/habits"], resumed["observer/habits"])


def test_reveal_each_gives_every_seat_its_turn():
    setups = PPORecipe(players=(2, 3), reveal="each").setups
    assert [(r.players, *r.reveal) for r in setups] == [(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)]
