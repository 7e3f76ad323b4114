import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from small_islands_app.cli import main
from small_islands_train import study, train
from small_islands_train.studies import cards, information
from support import DATA, standard_content, step_randomly


def run(name, agent, *args, **options):
    return study(name, agent, *args, quiet=True, **options)


def by_first_cell(rows):
    return {next(iter(row.values())): row for row in rows}


@pytest.mark.parametrize(
    ("name", "players", "mode"),
    [("leakage", 3, "advanced"), ("timing", 4, "normal"), ("cards", 3, "advanced")],
)
def test_the_command_prints_tables_and_writes_them(
    name, players, mode, tmp_path, capsys, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "studies" / name).mkdir(parents=True)
    assert (
        main(["study", name, "random", f"--players={players}", f"--mode={mode}", "--games=8"]) == 0
    )
    assert "95% intervals" in capsys.readouterr().out
    folder = tmp_path / "studies" / f"{name}-2"
    content = json.loads((folder / f"{name}.json").read_text())
    assert (content["format"], content["rules"]["players"]) == (1, players)
    for table, rows in content["tables"].items():
        with open(folder / f"{name}-{table}.csv", newline="") as file:
            assert [list(row) for row in csv.DictReader(file)] == [list(row) for row in rows]
    assert Image.open(folder / f"{name}.png").width > 800


def test_a_report_keeps_every_key_of_the_stored_sample():
    old = json.loads((DATA / "formats" / "study-1.json").read_text())
    new = run("timing", "random", games=8).to_dict()
    assert old.keys() <= new.keys()
    for name, rows in old["tables"].items():
        assert rows[0].keys() <= new["tables"][name][0].keys()


@pytest.mark.slow
def test_the_cards_study_finds_a_card_that_is_too_good():
    content = standard_content()
    content["objectives"]["o01"] = {"mission": {"at_least": {"leaf": 1}}, "reward": {"plus": 20}}
    report = run("cards", "greedy", si.Rules(components=content), games=28)
    others = by_first_cell(report.tables["cards"])
    best = others.pop("o01")
    assert best["points"].mean == pytest.approx(20 * best["houses"].mean)
    assert best["points"].low > max(row["points"].mean for row in others.values() if row["points"])
    assert best["lead when dealt"].low > 0
    assert Image.open(io.BytesIO(report.figure)).format == "PNG"


def test_the_handicaps_change_the_cards_as_they_say():
    rules = si.Rules()
    batch, compared = si.Batch(rules, 8), 0
    choose = si.layout(rules).actions["choose"]
    while not batch.done.all():
        if (games := np.flatnonzero(batch.mask()[:, choose].any(axis=1))).size:
            a, b, c = (agents.load("greedy", rules) for _ in range(3))  # alike in ties too
            own, swapped, fresh = (
                chosen_by(agent, batch.select(games))
                for agent in (a, cards.KeepsItsDiscard(b, rules), cards.NeverPlaysKept(c, rules))
            )
            assert (swapped.played == own.played).all()
            assert (swapped.kept[:, 0] != own.kept[:, 0]).all()
            assert (fresh.played[:, 0] != fresh.cards[:, 0, 0])[fresh.round > 0].all()
            compared += (own.played[:, 0] == own.cards[:, 0, 0])[own.round > 0].sum()
        step_randomly(batch, 1, seed=compared)
    assert compared > 5


def chosen_by(agent, batch):
    seats = batch.seat
    batch.step(agent.act(batch.observe(), batch.mask()))
    return si.Observation(batch.rules, batch.observe(seats))


class LandsInOddRounds:
    """Lands at once in rounds 1 and 3, and at the round's third chance in the others."""

    def __init__(self, rules, seed):
        self.rules, self.rng = rules, np.random.default_rng(seed)
        spans = si.layout(rules).actions
        self.takes, self.lands = spans["take"], slice(spans["ship"].start, spans["grey"].stop)

    def act(self, observations, masks):
        both = masks[:, self.takes].any(axis=1) & masks[:, self.lands].any(axis=1)
        seen = si.Observation(self.rules, observations)
        eager = (seen.round % 2 == 0) | (seen.clock > seen.round_began.max(axis=1) + 8)
        masks[both & eager, self.takes] = masks[both & ~eager, self.lands] = False
        return si.random_actions(masks, self.rng)


def test_the_timing_study_sees_when_a_script_lands():
    tables = run("timing", LandsInOddRounds, games=12).tables
    assert [row["lands"].mean for row in tables["rounds"][:3]] == pytest.approx([1, 1 / 3, 1])
    chances = sum(row["chances"] for row in tables["rounds"])
    assert all(
        sum(r["chances"] for r in tables[name]) == chances for name in ("lead", "own", "rivals")
    )
    assert sum(row["chances"] for row in tables["regret"]) == 4


@pytest.mark.slow
def test_the_information_study_trains_for_each_condition_once(tmp_path, monkeypatch):
    def in_few_games(recipe, out, changes, **flags):
        return train(recipe, out, changes | {"games": 3}, **flags)

    monkeypatch.setattr(information, "train", in_few_games)
    rules = si.Rules(3)
    report = run("information", "champion", rules, games=9, steps=1, out=tmp_path)
    assert [row["games"] for row in report.tables["worth"]] == [9, 9, 9]
    for name, reveal in {"hidden": "none", "one-sided": "each", "open": "all"}.items():
        assert f'reveal = "{reveal}"' in (tmp_path / name / "recipe.toml").read_text()
    written = (tmp_path / "open" / "checkpoint.safetensors").stat().st_mtime_ns
    assert run("information", "champion", rules, games=9, steps=1, out=tmp_path) == report
    assert (tmp_path / "open" / "checkpoint.safetensors").stat().st_mtime_ns == written


def test_a_slow_agent_plays_fewer_games_and_the_report_says_so():
    report = run("cards", "random", games=1_000, minutes=1e-6)
    assert report.tables["seats"][0]["games"] == 4
    assert "games to watch: 4 of 1,000" in str(report)


class Broken:
    def act(self, observations, masks):
        raise KeyError("lost")


def test_an_agents_fault_is_reported_by_its_name():
    with pytest.raises(si.InvalidInput, match="agent 'Broken' failed: it raised KeyError: 'lost'"):
        run("timing", Broken())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("leekage random", "did you mean 'leakage'"),
        ("cards random --players 1", "automaton has no cards"),
        ("cards random --games 1", "games: must be from 8"),
        ("cards random --minutes nan", "minutes: must be a number"),
        ("cards random --rival greedy", "rival: is no option"),
        ("leakage random --beliefs json:dumps", "could not be made"),
        ("cards random --steps 5", "steps: is no option"),
        ("leakage random --beliefs none.safetensors", "no such model, card or file"),
        ("information greedy", "an agent file or a run folder"),
        ("information champion --reveal all", "sets it for each condition"),
    ],
)
def test_bad_commands_are_refused_and_leave_nothing(line, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["study", *line.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
