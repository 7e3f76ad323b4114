import json
import zlib

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena import benchmarks
from small_islands_agents.arena.matches import MAX_SEED, Schedule
from small_islands_app.cli import main
from small_islands_env.components import FAMILIES, GENERATOR_VERSION, generate_components
from support import DATA

pytestmark = pytest.mark.usefixtures("here")


def test_the_versions_are_fixed_and_apart_from_training():
    assert (benchmarks.SEEDS, benchmarks.DEALS) == (2**62, 1_000)
    stops = [batch.stop for batch in Schedule(2, 2).batches(1_000)]
    assert stops == [32, 96, 224, 480, 736, 992, 1_000]
    assert benchmarks.RUNGS[2] == (*benchmarks.RUNGS[1], "champion-2")
    assert benchmarks.RUNGS[1] == ("random", "greedy", "champion-1")
    assert (benchmarks.TRANSFER_VERSION, GENERATOR_VERSION) == (1, 1)
    assert (16, 16, FAMILIES[1:]) == (benchmarks.SETS, benchmarks.DEALS_A_SET, benchmarks.FAMILIES)
    assert 2**62 + 10**6 == benchmarks.TRANSFER_SEEDS < MAX_SEED - len(FAMILIES) * benchmarks.SETS


@pytest.mark.slow
def test_an_agent_is_rated_on_the_games_of_earlier_releases(monkeypatch):
    monkeypatch.setattr(benchmarks, "DEALS", 36)
    monkeypatch.setitem(benchmarks.RUNGS, 1, ("random", "greedy"))
    found = agents.benchmark("greedy,noise=0.1", version=1)
    checksums = [zlib.crc32(result.scores.tobytes()) for result in found.matches.values()]
    assert checksums == [1621040991, 1482197745]
    assert found.ladder_ratings["random"].mean < found.rating.mean < 0
    assert found.ladder_ratings["greedy"].mean == 0
    content = found.to_dict()
    shares = [rung["win_share"] for rung in content["rungs"]]
    assert (content["benchmark"], content["status"]) == ("benchmark-1/2p-normal", "finished")
    assert content["mean_win_share"] == pytest.approx(sum(shares) / 2, abs=1e-5)


@pytest.mark.slow
def test_a_plain_benchmark_is_the_newest_and_a_trial_has_its_own_label(capsys):
    assert main(["arena", "random", "--benchmark", "--games", "2", "--csv", "-"]) == 0
    rows = [row.split(",") for row in capsys.readouterr().out.splitlines()[1:]]
    assert [row[2] for row in rows] == ["random", "greedy", "champion-1", "champion-2"]
    assert {row[0] for row in rows} == {"benchmark-2-trial-2/2p-normal"}


@pytest.mark.slow
def test_solo_rungs_are_the_difficulties_and_a_benchmark_resumes(capsys, positions):
    line = "arena bot:Bot --benchmark-version 1 --players 1 --games 2 --csv - --checkpoint saved"
    assert main(line.split()) == 0
    rows, table = capsys.readouterr()
    assert [row.split(",")[2] for row in rows.splitlines()] == ["against", "easy", "medium", "hard"]
    assert "benchmark-1-trial-2/1p-normal: bot:Bot" in table
    assert positions()
    assert main([*line.split(), "--resume"]) == 0
    assert (capsys.readouterr().out, positions()) == (rows, 0)


@pytest.fixture
def few_sets(monkeypatch):
    monkeypatch.setattr(benchmarks, "FAMILIES", ("17-tiles", "small"))
    monkeypatch.setattr(benchmarks, "SETS", 2)
    monkeypatch.setattr(benchmarks, "DEALS_A_SET", 3)


@pytest.mark.slow
def test_the_agent_is_made_for_each_set_and_judged_by_family(few_sets):
    met = set()

    def make(rules):
        met.add(rules.component_set)
        return agents.load("random", rules)

    found = agents.transfer(make, si.Rules(3, "advanced"), games=10)
    seeds = enumerate(["17-tiles", "17-tiles", "small", "small"], benchmarks.TRANSFER_SEEDS)
    assert met == {generate_components(seed, family) for seed, family in seeds}
    assert found.label == "transfer-1-trial-12/3p-advanced"
    means = {f: [r.standings[0].win_share.mean for r in rs] for f, rs in found.matches.items()}
    assert found.win_shares["small"].mean == pytest.approx(np.mean(means["small"]))
    assert found.win_shares["all"].mean == pytest.approx(np.mean([*means.values()]))
    assert found.win_shares["all"].mean < 1 / 3


@pytest.mark.slow
def test_the_transfer_suite_has_the_figures_of_format_1(few_sets, capsys, here):
    words = "arena greedy,noise=0.2 --benchmark --transfer --json out.json --csv -"
    assert main(words.split()) == 0
    rows, table = capsys.readouterr()
    assert [row.split(",")[3] for row in rows.splitlines()[1:]] == [*benchmarks.FAMILIES, "all"]
    assert "transfer-1/2p-normal: greedy,noise=0.2 against greedy" in table
    old, new = (json.loads((DATA / "formats" / f"transfer-{n}.json").read_text()) for n in (1, 2))
    written = json.loads((here / "out.json").read_text())
    assert written | {"release": new["release"]} == new
    assert written["sets"] == old["sets"]
    for row, was in zip(written["families"], old["families"], strict=True):
        assert row.items() >= was.items()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "label"),
    [
        ("--transfer --games 8", "transfer-1-trial-8"),
        ("--benchmark --games 2", "benchmark-2-trial-2"),
    ],
)
def test_a_stopped_suite_keeps_its_matches_and_says_what_it_is(
    flags, label, few_sets, here, monkeypatch, positions
):
    monkeypatch.setitem(benchmarks.RUNGS, 2, ("random", "greedy"))
    line = f"arena bot:Bot {flags} --json {{0}}.json --csv {{0}}.csv"
    assert main(line.format("whole").split()) == 0
    unbroken = positions()
    monkeypatch.setenv("STOP_AFTER", str(unbroken - 10))
    monkeypatch.setenv("STOP_BY", "SIGINT")
    assert main(line.format("stopped").split()) == 130
    whole, stopped = (json.loads((here / f"{n}.json").read_text()) for n in ("whole", "stopped"))
    assert (stopped["status"], stopped["benchmark"]) == ("interrupted", f"{label}/2p-normal")
    assert stopped["fingerprint"] == whole["fingerprint"]
    assert all(stopped[k] in (here / "stopped.csv").read_text() for k in ("status", "fingerprint"))
    monkeypatch.delenv("STOP_AFTER")
    assert positions()
    assert main([*line.format("resumed").split(), "--resume"]) == 0
    assert 0 < positions() < unbroken * 0.6
    assert (here / "resumed.csv").read_text() == (here / "whole.csv").read_text()
    assert not list(here.glob("*.checkpoint"))


@pytest.mark.parametrize(
    ("suite", "options", "cause"),
    [
        (agents.benchmark, {"rules": si.Rules(house_spots=False)}, "fixes all rules"),
        (agents.benchmark, {"version": 3}, "version: must be from 1 to 2"),
        (agents.benchmark, {"games": 2_001}, "games: must be from 1 to 2,000"),
        (agents.transfer, {"rules": si.Rules(1)}, "fixes all rules but the players"),
        (agents.transfer, {"rules": si.Rules(house_spots=False)}, "fixes all rules"),
        (agents.transfer, {"agent": agents.load("greedy", si.Rules())}, "for one component set"),
    ],
)
def test_what_cannot_be_judged_is_refused(suite, options, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        suite(**{"agent": "random", **options})
