import json

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.arena import transfer as suite
from small_islands_agents.arena.matches import MAX_SEED
from small_islands_app.cli import main
from small_islands_env.components import FAMILIES, GENERATOR_VERSION, generate_components
from support import DATA


@pytest.fixture
def small(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(suite, "FAMILIES", ("17-tiles", "small"))
    monkeypatch.setattr(suite, "SETS", 2)
    monkeypatch.setattr(suite, "DEALS", 3)


def test_version_1_is_fixed_and_apart_from_training():
    assert (suite.VERSION, GENERATOR_VERSION, suite.SETS, suite.DEALS) == (1, 1, 16, 16)
    assert FAMILIES[1:] == suite.FAMILIES
    assert 2**62 + 10**6 == suite.FIRST_SEED < MAX_SEED - len(FAMILIES) * suite.SETS


@pytest.mark.slow
def test_the_agent_is_made_for_each_set_and_judged_by_family(small):
    met = set()

    def make(rules):
        met.add(rules.component_set)
        return agents.load("greedy,placement=random", rules)

    found = agents.transfer(make, si.Rules(3, "advanced"), backend="numba")
    families = ["17-tiles", "17-tiles", "small", "small"]
    assert met == {generate_components(suite.FIRST_SEED + n, f) for n, f in enumerate(families)}
    assert found.label == "transfer-1/3p-advanced"
    means = {f: [r.standings[0].win_share.mean for r in rs] for f, rs in found.matches.items()}
    assert found.win_shares["small"].mean == pytest.approx(np.mean(means["small"]))
    assert found.win_shares["all"].mean == pytest.approx(np.mean([*means.values()]))
    assert found.win_shares["all"].mean < 1 / 3


@pytest.mark.slow
def test_the_command_writes_format_1(small, capsys, tmp_path):
    words = "arena greedy,noise=0.2 --benchmark --transfer --backend numba --json out.json --csv -"
    assert main(words.split()) == 0
    rows, table = capsys.readouterr()
    assert [row.split(",")[-6] for row in rows.splitlines()] == ["family", *suite.FAMILIES, "all"]
    assert "transfer-1/2p-normal: greedy,noise=0.2 against greedy" in table
    sample = json.loads((DATA / "formats" / "transfer-1.json").read_text())
    assert json.loads((tmp_path / "out.json").read_text()) | {"release": "0.1.0"} == sample


@pytest.mark.parametrize(
    ("agent", "rules", "cause"),
    [
        ("random", si.Rules(1), "fixes all rules but the players"),
        ("random", si.Rules(house_spots=False), "fixes all rules but the players"),
        (agents.load("greedy", si.Rules()), si.Rules(), "is made for one component set"),
    ],
)
def test_what_cannot_be_judged_is_refused(agent, rules, cause):
    with pytest.raises(si.InvalidInput, match=cause):
        agents.transfer(agent, rules)
