import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena import benchmark as ladder
from small_islands_agents.arena.schedule import Schedule
from small_islands_app.cli import main


def test_version_1_is_fixed_and_apart_from_training():
    assert (ladder.VERSION, ladder.SEED, ladder.DEALS) == (1, 2**62 + 1, 1_000)
    assert ladder.LADDER == ("random", "greedy", "champion")
    assert [chunk.stop for chunk in Schedule(2, 2).chunks(1_000)] == [
        32,
        96,
        224,
        480,
        736,
        992,
        1_000,
    ]


def test_an_agent_is_placed_on_the_ladder(monkeypatch):
    monkeypatch.setattr(ladder, "DEALS", 12)
    monkeypatch.setattr(ladder, "LADDER", ("random", "greedy"))
    found = agents.benchmark("greedy,placement=random")
    assert found.ladder_ratings["random"].mean < found.rating.mean < 0
    assert found.ladder_ratings["greedy"].mean == 0
    content = found.to_dict()
    shares = [rung["win_share"] for rung in content["rungs"]]
    assert content["benchmark"] == "benchmark-1/2p-normal"
    assert content["mean_win_share"] == pytest.approx(sum(shares) / 2, abs=1e-5)
    assert shares[0] > 0.5 > shares[1]


def test_solo_rungs_are_the_difficulties(monkeypatch, capsys):
    monkeypatch.setattr(ladder, "DEALS", 4)
    assert main(["arena", "random", "--benchmark", "--players", "1", "--csv", "-"]) == 0
    rows, table = capsys.readouterr()
    assert [row.split(",")[2] for row in rows.splitlines()] == ["against", "easy", "medium", "hard"]
    assert "benchmark-1/1p-normal: random" in table


def test_other_rules_are_refused():
    with pytest.raises(si.InvalidInput, match="fixes all rules"):
        agents.benchmark("random", si.Rules(house_spots=False))
