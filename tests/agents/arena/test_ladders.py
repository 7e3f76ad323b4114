import json
import re
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from arena_support import BOT, SMALL, SMALL_SET, First, figures
from small_islands_agents.arena.answers import SavingAgents
from small_islands_agents.arena.ladders import Ladder
from small_islands_app.cli import main
from support import DATA, ROOT

pytestmark = pytest.mark.usefixtures("here")
SIX = ["random", "greedy", "bot:Bot", *(f"greedy,noise=0.{n}" for n in (2, 4, 6))]
PLOT = Ladder.plot


@pytest.fixture(autouse=True)
def no_plots(monkeypatch):
    monkeypatch.setattr(Ladder, "plot", lambda self: b"")


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path_factory):
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))


@pytest.fixture
def pairs(monkeypatch):
    """The names in each batch of games that is really played."""
    played, begin = [], SavingAgents.__init__

    def noting(self, named, *rest):
        played.append({name for name, _ in named})
        begin(self, named, *rest)

    monkeypatch.setattr(SavingAgents, "__init__", noting)
    return played


def test_a_ladder_from_elsewhere_runs_no_code_until_it_is_named(monkeypatch):
    agents.ladder("theirs", ["random", "bot:Bot"], SMALL, 2)
    monkeypatch.setenv("HOME", str(Path("another-home").absolute()))
    Path("bot.py").write_text("open('ran', 'w').close()\n" + Path("bot.py").read_text())
    assert len(agents.ladder("theirs").ratings) == 2
    with pytest.raises(si.InvalidInput, match="code that you have not named"):
        agents.ladder("theirs", ["greedy"])
    assert not Path("ran").exists()
    assert len(agents.ladder("theirs", ["greedy", "bot:Bot"]).ratings) == 3
    assert Path("ran").exists()


def test_a_sixth_agent_plays_five_pairs_and_gives_the_ladder_of_one_go(pairs):
    agents.ladder("grown", SIX[:0:-1], SMALL, 20, seed=3)
    del pairs[:]
    grown = agents.ladder("grown", SIX[:1])
    assert sorted(pairs, key=sorted) == sorted(({SIX[0], other} for other in SIX[1:]), key=sorted)
    whole = agents.ladder("whole", SIX, SMALL, 20, seed=3)
    assert (grown.ratings, figures(grown)) == (whole.ratings, figures(whole))
    assert grown.ratings[grown.names.index("greedy")].mean == 0
    assert (grown.games, grown.standings[0].games) == (15 * 20, 5 * 20)
    del pairs[:]
    assert figures(agents.ladder("grown", SIX[:2])) == figures(whole)
    assert figures(json.loads(Path("grown/ratings.json").read_text())) == figures(whole)
    assert pairs == []


def test_more_games_only_add_and_are_remembered(pairs):
    few = agents.ladder("pool", ["random", "bot:Bot"], SMALL, 10)
    more = agents.ladder("pool", games=30)
    assert (more.scores[:10].tolist(), len(pairs)) == (few.scores.tolist(), 2)
    assert agents.ladder("pool").games == 30
    assert np.mean([rating.mean for rating in more.ratings]) == pytest.approx(0)


def test_no_agent_of_the_pool_beats_the_mixture_and_it_is_an_agent():
    found = agents.ladder("pool", [f"bot:Bot,noise=0.{n}" for n in range(1, 6)], SMALL, 20)
    weights = np.array([found.mixture[name] for name in found.names])
    ahead = np.array([[cell.mean if cell else 0.5 for cell in row] for row in found.cross_table])
    assert weights.sum() == pytest.approx(1, abs=1e-5)
    assert (weights > 0).sum() > 1
    assert (ahead @ weights <= 0.5 + 1e-5).all()
    assert agents.load(found.mixture_spec, SMALL).weights == pytest.approx(
        weights[weights > 0], abs=1e-5
    )


@pytest.mark.slow
@pytest.mark.parametrize(("players", "games"), [(1, 2), (3, 6)])
def test_other_numbers_of_players_get_ratings_and_no_mixture(players, games):
    found = agents.ladder("pool", ["random", "greedy"], si.Rules(players), 1)
    assert (found.games, found.mixture, found.names[found.ranking[-1]]) == (games, None, "random")
    assert found.standings[0].games == found.standings[1].games


def test_a_changed_agent_keeps_its_games_but_plays_no_more_until_it_is_given_again(here):
    before = agents.ladder("pool", ["bot:Bot", "random"], SMALL, 8)
    (here / "bot.py").write_text(BOT + "# mended\n")
    assert figures(agents.ladder("pool")) == figures(before)
    with pytest.raises(si.InvalidInput, match=r"'bot:Bot'.* has changed since it joined; give it"):
        agents.ladder("pool", ["greedy"])
    assert agents.ladder("pool").names == before.names
    after = agents.ladder("pool", ["greedy", "bot:Bot"])
    assert figures(after) == figures(agents.ladder("new", SIX[:3], SMALL, 8))


def test_an_object_must_be_given_again_to_play_on():
    agents.ladder("pool", {"first": First(), "random": "random"}, SMALL, 2)
    with pytest.raises(si.InvalidInput, match=r"'first'.* was given as a Python object"):
        agents.ladder("pool", ["greedy"])
    assert agents.ladder("pool", {"first": First(), "greedy": "greedy"}).games == 6


def test_agents_that_two_commands_add_at_once_are_both_kept():
    agents.ladder("pool", ["random"], SMALL, 2)
    agents.ladder("pool", ["greedy"], progress=lambda _: agents.ladder("pool", ["bot:Bot"]))
    assert agents.ladder("pool").names == ("bot:Bot", "greedy", "random")


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        ({}, {"seed": 1}, "is a ladder for 2 players.*two-islands, seed 0"),
        ({}, {"rules": si.Rules()}, "is a ladder for"),
        ({}, {"games": 0}, "games: must be from 1"),
        ({"format": 2}, {}, r"ladder\.json: format: this release reads format 1"),
        ({"agents": [{"name": "x"}]}, {}, "the key 'spec' is missing"),
        ({"agents": []}, {}, "must have 1 to 100 entries"),
    ],
)
def test_a_ladder_keeps_its_settings(edit, options, message):
    agents.ladder("pool", ["random"], SMALL, 2)
    file = Path("pool/ladder.json")
    file.write_text(text := json.dumps(json.loads(file.read_text()) | edit))
    with pytest.raises(si.InvalidInput, match=message):
        agents.ladder("pool", **options)
    assert file.read_text() == text


def test_a_ladder_of_format_1_opens(pairs):
    shutil.copytree(DATA / "formats" / "ladder-1", "pool")
    stored = json.loads(Path("pool/ratings.json").read_text())
    found = figures(agents.ladder("pool"))
    assert (found | {"release": stored["release"]}, pairs) == (figures(stored), [])


@pytest.mark.slow
def test_the_command_plots_numbered_files_against_steps(monkeypatch, capsys, here):
    from small_islands_agents.network import Network, save_agent
    from small_islands_agents.reports import charts

    kept = [f"run/kept/steps-{steps}.safetensors" for steps in (1000, 200, 30)]
    for file in kept:
        save_agent(file, Network(), SMALL)
    curves, band = [], charts.band
    monkeypatch.setattr(charts, "band", lambda *given: (curves.append(given[1:]), band(*given)))
    monkeypatch.setattr(Ladder, "plot", PLOT)
    assert main(["arena", "greedy,name=$x^$", "--ladder=pool", f"--components={SMALL_SET}"]) == 0
    assert "is alone on the ladder" in capsys.readouterr().out
    assert main(["arena", *kept, "--ladder=pool", "--games=8", "--json=-"]) == 0
    out, err = capsys.readouterr()
    ratings = {agent["name"]: agent["rating"] for agent in json.loads(out)["agents"]}
    ((steps, estimates, _, label),) = curves
    assert (steps, label, ratings["$x^$"]) == ([30, 200, 1000], "run", 0)
    assert [e.mean for e in estimates] == pytest.approx([ratings[f] for f in kept[::-1]], abs=1e-5)
    assert "The Nash mixture: " in err
    assert len(agents.ladder("pool", [f"./{kept[0]}"]).names) == 4
    assert Image.open(here / "pool/ratings.png").width == 1_500


def test_without_matplotlib_there_is_all_but_the_plot(monkeypatch, here):
    monkeypatch.setattr(Ladder, "plot", PLOT)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.warns(match="plot needs matplotlib"):
        agents.ladder("pool", ["random", "greedy"], SMALL, 2)
    assert (here / "pool/ratings.csv").exists()


@pytest.mark.slow
def test_psro_makes_the_mixture_harder_to_exploit(monkeypatch, capsys):
    example = ROOT / "examples" / "psro.py"
    monkeypatch.setattr(sys, "argv", ["psro.py", "--rounds=1", "--steps=8000", "--games=64"])
    runpy.run_path(str(example), run_name="__main__")
    first, second = map(float, re.findall(r"NashConv ([\d.]+)", capsys.readouterr().out))
    assert second < first
    assert agents.ladder("runs/psro/ladder").mixture["runs/psro/response-1"] == 1
    assert len(example.read_text().splitlines()) <= 60
