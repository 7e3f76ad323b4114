import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena import benchmark as ladder
from small_islands_agents.arena.schedule import Schedule
from small_islands_app.cli import main


def test_the_versions_are_fixed_and_apart_from_training():
    assert (ladder.SEEDS, ladder.DEALS) == (2**62, 1_000)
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
    monkeypatch.setitem(ladder.LADDERS, 1, ("random", "greedy"))
    found = agents.benchmark("greedy,placement=random")
    assert found.ladder_ratings["random"].mean < found.rating.mean < 0
    assert found.ladder_ratings["greedy"].mean == 0
    content = found.to_dict()
    shares = [rung["win_share"] for rung in content["rungs"]]
    assert content["benchmark"] == "benchmark-1/2p-normal"
    assert content["mean_win_share"] == pytest.approx(sum(shares) / 2, abs=1e-5)
    assert shares[0] > 0.5 > shares[1]


@pytest.mark.slow
def test_a_released_call_meets_the_first_champion_and_version_2_both(monkeypatch, capsys):
    monkeypatch.setattr(ladder, "DEALS", 2)
    first = agents.benchmark("greedy")
    assert (first.label, *first.matches) == (
        "benchmark-1/2p-normal",
        "random",
        "greedy",
        "champion",
    )
    direct = agents.match(["greedy", "champion-1,name=champion"], games=4, seed=2**62 + 1)
    assert first.matches["champion"].scores.tolist() == direct.scores.tolist()
    assert main(["arena", "random", "--benchmark-version", "2", "--csv", "-"]) == 0
    rows = [row.split(",") for row in capsys.readouterr().out.splitlines()[1:]]
    assert [row[2] for row in rows] == ["random", "greedy", "champion-1", "champion-2"]
    assert {row[0] for row in rows} == {"benchmark-2/2p-normal"}


def test_solo_rungs_are_the_difficulties(monkeypatch, capsys):
    monkeypatch.setattr(ladder, "DEALS", 4)
    assert main(["arena", "random", "--benchmark", "--players", "1", "--csv", "-"]) == 0
    rows, table = capsys.readouterr()
    assert [row.split(",")[2] for row in rows.splitlines()] == ["against", "easy", "medium", "hard"]
    assert "benchmark-1/1p-normal: random" in table


def test_other_rules_are_refused():
    with pytest.raises(si.InvalidInput, match="fixes all rules"):
        agents.benchmark("random", si.Rules(house_spots=False))
    with pytest.raises(si.InvalidInput, match="version: must be from 1 to 2"):
        agents.benchmark("random", version=3)
