import pytest

from cluster import two_nodes
from small_islands_train import train
from small_islands_train.runs.run import Run


@pytest.mark.slow
def test_a_run_finishes_although_a_node_dies_midway(tmp_path, monkeypatch):
    advance, iterations = Run.advance, []
    changes = {"steps": 3_000, "games": 4, "evaluations": 0, "final_games": 0, "workers": 2}
    with two_nodes() as cluster:

        def advance_and_kill(run, *arguments):
            advance(run, *arguments)
            iterations.append(run.iteration)
            if run.iteration == 2:
                cluster.kill_second()

        monkeypatch.setattr(Run, "advance", advance_and_kill)
        outcome = train("quick", tmp_path, changes | {"address": cluster.address}, quiet=True)
    assert outcome.steps >= 3_000
    assert len(iterations) > 3
