import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.network.files import read_tensors
from small_islands_train import train

TINY = {
    "envs": 4,
    "rollout_steps": 20,
    "steps": 240,
    "snapshot_every": 1,
    "backend": "numpy",
    "evaluations": 0,
    "final_games": 0,
}


def test_a_run_is_an_agent_with_curves_and_can_go_on(tmp_path):
    folder = train("sb3", tmp_path / "run", TINY, quiet=True).folder
    changes = {"steps": 320, "evaluations": 4, "evaluation_games": 2}
    assert train("sb3", folder, changes, resume=True, quiet=True).steps == 320

    _, state = read_tensors(folder / "checkpoint.safetensors", "checkpoint")
    assert state["moments 0/step"] == 4  # one update for each rollout, across both parts
    assert "past 3/logit.weight" in state
    curves = EventAccumulator(str(folder / "logs")).Reload()
    assert [point.step for point in curves.Scalars("train/value_loss")] == [80, 160, 240, 320]
    wanted = {"evaluation/win_rate_against_greedy", "train/win_value_loss"}
    assert wanted <= set(curves.Tags()["scalars"])

    batch = si.Batch(si.Rules(), 2)
    masks = batch.mask()
    assert masks[[0, 1], agents.load(folder, batch.rules).act(batch.observe(), masks)].all()


def test_a_seed_fixes_a_solo_run(tmp_path):
    changes = TINY | {"players": 1, "mode": "advanced", "steps": 80}
    runs = [
        train("sb3", tmp_path / str(run), changes | {"seed": seed}, quiet=True).folder
        for run, seed in enumerate((0, 0, 1))
    ]
    first, again, other = ((run / "agent.safetensors").read_bytes() for run in runs)
    assert first == again != other


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"players": [2, 3]}, "takes one of each"),
        ({"envs": 20_000}, "must be at most 250,000"),
        ({"envs": 3, "rollout_steps": 3, "minibatch": 4}, "minibatch: would leave one"),
        ({"snapshot": 3}, "did you mean 'snapshots'"),
    ],
)
def test_a_wrong_recipe_is_refused_before_anything_is_written(tmp_path, changes, message):
    with pytest.raises(si.InvalidInput, match=message):
        train("sb3", tmp_path / "run", changes)
    assert not (tmp_path / "run").exists()
