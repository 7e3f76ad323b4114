import csv
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from PIL import Image

import small_islands_agents as agents
import small_islands_env as si
from short_games import short
from small_islands_app.cli import main
from small_islands_train import Report, train, train_beliefs
from small_islands_train.studies import balance, information
from small_islands_train.studies import job as jobs
from small_islands_train.studies.timing import gains_and_regrets
from support import DATA, standard_content, step_randomly, variant_rules


def by_first_cell(rows):
    return {next(iter(row.values())): row for row in rows}


@pytest.mark.slow
def test_the_command_prints_tables_and_writes_them_with_who_played(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "studies" / "cards").mkdir(parents=True)
    flags = "--players=3", "--mode=advanced", "--games=8", "--moves", "--workers=0"
    assert main(["study", "cards", "Random,name=mine", *flags]) == 0
    assert "95% intervals" in capsys.readouterr().out
    folder = tmp_path / "studies" / "cards-2"
    content = json.loads((folder / "cards.json").read_text())
    fingerprint = agents.identify("random").fingerprint
    assert (content["format"], content["status"], content["agent"]) == (2, "finished", "mine")
    assert content["identities"] == {"agent": {"resolved": "random", "fingerprint": fingerprint}}
    assert Report.load(folder / "cards.json").to_dict() == content
    assert Image.open(folder / "cards.png").width > 800

    def saved(table):
        with open(folder / f"cards-{table}.csv", newline="") as file:
            return list(csv.DictReader(file))

    for table, rows in content["tables"].items():
        assert list(saved(table)[0]) == [*rows[0], "agent_resolved", "agent_fingerprint", "status"]
    first = content["tables"]["cards"][0]
    points = [int(row["points"]) for row in saved("moves") if row["played"] == first["card"]]
    assert np.mean(points) == pytest.approx(first["points"], abs=1e-6)
    assert not list(folder.glob("*.checkpoint"))


@pytest.mark.slow
@pytest.mark.parametrize("cards", [1, 2, 3])
def test_studies_follow_a_variants_numbers(cards, run):
    rules = next(
        r
        for r in variant_rules()
        if r.numbers.cards == cards and 1 < r.numbers.rounds < 4 and not r.board.cells
    )
    tables = run("cards", "random", rules).tables
    held = sum(row["held"] for row in tables["cards"])
    assert held % (cards * rules.players * len(rules.decks)) == 0 < held
    assert len(tables.get("keeping", ())) == cards - 1
    assert len(run("timing", "random", rules).tables["rounds"]) == rules.numbers.rounds
    summary = by_first_cell(run("leakage", "random", rules, beliefs="uniform").tables["summary"])
    assert summary["bits known before any move"]["value"].mean == pytest.approx(0, abs=1e-5)


@pytest.mark.slow
def test_the_cards_study_finds_a_card_that_is_too_good(run):
    content = standard_content()
    content["objectives"]["o01"] = {"mission": {"at_least": {"leaf": 1}}, "reward": {"plus": 20}}
    report = run("cards", "greedy", si.Rules(components=content), games=28)
    others = by_first_cell(report.tables["cards"])
    best = others.pop("o01")
    assert best["points"].mean == pytest.approx(20 * best["houses"].mean)
    assert best["points"].low > max(row["points"].mean for row in others.values() if row["points"])
    assert best["margin when dealt"].low > 0


def test_the_handicaps_change_the_cards_as_they_say():
    rules = si.Rules()
    batch, compared = si.Batch(rules, 8), 0
    choose = si.layout(rules).actions["choose"]
    while not batch.done.all():
        if (games := np.flatnonzero(batch.mask()[:, choose].any(axis=1))).size:
            a, b, c = (agents.load("greedy", rules) for _ in range(3))  # alike in ties too
            own, swapped, fresh = (
                chosen_by(agent, batch.select(games))
                for agent in (
                    a,
                    balance.KeepsItsDiscard(b, rules),
                    balance.NeverPlaysKept(c, rules),
                )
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
    """Lands at once in rounds 1 and 3, and else at the round's third chance."""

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


@pytest.mark.slow
def test_the_timing_study_sees_when_a_script_lands(run):
    tables = run("timing", LandsInOddRounds, games=12).tables
    assert [row["lands"].mean for row in tables["rounds"][:3]] == pytest.approx([1, 1 / 3, 1])
    chances = sum(row["chances"] for row in tables["rounds"])
    assert all(
        sum(r["chances"] for r in tables[name]) == chances for name in ("lead", "own", "rivals")
    )
    assert sum(row["chances"] for row in tables["regret"]) == 4


class Eager(agents.Player):
    def move(self, turn):
        return np.flatnonzero(turn.mask)[-1]


@pytest.mark.slow
def test_a_player_with_memory_is_studied_on_its_own_turns_alone(run):
    timing = run("timing", Eager, short(), rival="random")
    assert timing.moves["landed"].all()
    assert "Eager has memory" in str(timing)
    assert [row["games"] for row in run("cards", Eager, short()).tables["keeping"]] == [8, 8]


def test_noise_alone_makes_no_regret_and_true_gains_do():
    noise = np.random.default_rng(0).normal(size=(4_000, 16, 2))
    assert abs(gains_and_regrets(noise)[:, 3].mean()) < 0.02
    gains = noise + np.where(np.arange(4_000) % 4, -3, 2)[:, None, None]
    assert gains_and_regrets(gains)[:, 3].mean() == pytest.approx(0.5, abs=0.02)


@pytest.mark.slow
def test_the_information_study_trains_once_and_for_one_agent(run, tmp_path, monkeypatch):
    def in_few_games(recipe, out, changes, **flags):
        return train(recipe, out, changes | {"games": 3}, **flags)

    monkeypatch.setattr(information, "train", in_few_games)
    mine = shutil.copy(DATA / "formats" / "run-1" / "agent.safetensors", "mine.safetensors")
    rules = short()
    report = run("information", mine, rules, steps=1, out="out")
    assert [row["games"] for row in report.tables["worth"]] == [8, 8, 8]
    assert list(report.identities) == ["agent", *information.CONDITIONS]
    for name, reveal in information.CONDITIONS.items():
        assert f'reveal = "{reveal}"' in (tmp_path / "out" / name / "recipe.toml").read_text()
    trained = tmp_path / "out" / "open" / "checkpoint.safetensors"
    written = trained.stat().st_mtime_ns
    assert run("information", mine, rules, steps=1, out="out") == report
    assert trained.stat().st_mtime_ns == written

    shutil.copy(tmp_path / "out" / "open" / "agent.safetensors", mine)
    for _ in ("by its fingerprint", "in a folder without one, by its age"):
        with pytest.raises(si.InvalidInput, match="trained from another agent"):
            run("information", mine, rules, steps=1, out="out")
        (tmp_path / "out" / "information-start.json").unlink(missing_ok=True)
    assert Report.load("out/information.json").status == "finished"


def test_a_slow_agent_plays_fewer_games_and_the_report_says_so(run):
    report = run("leakage", "random", games=1_000, minutes=1e-6, beliefs="uniform")
    assert (report.tables["summary"][0]["games"], report.status) == (4, "out of time")
    assert "games to judge: 4 of 1,000" in str(report)


def test_compiling_does_not_use_up_the_minutes(monkeypatch):
    clock = [0.0]

    def task(chunk):
        with numba.core.event.trigger_event("numba:compiler_lock"):
            clock[0] += 100 * (chunk.start == 0)
        clock[0] += len(chunk)
        return len(chunk)

    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: clock[0]))
    monkeypatch.setattr(numba.core.event, "timer", lambda: clock[0])
    with jobs.working(None, 0, 0, quiet=True, minutes=0.5) as job:
        assert job.map("", 1_000, 1, task) == [4, 8, 16]


class Broken:
    def act(self, observations, masks):
        raise KeyError("lost")


def test_an_agents_fault_is_reported_by_its_name(run):
    with pytest.raises(si.InvalidInput, match=r"'Broken' failed: .*raised KeyError: 'lost'"):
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
        ("information champion --reveal all", "sets who sees the cards"),
        ("bluffing random --face-up 0", "sets who sees the cards"),
        ("bluffing random --worlds -1", "worlds: must be from 1"),
        ("timing random --workers -1", "workers: must be"),
    ],
)
def test_bad_commands_are_refused_and_leave_nothing(line, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["study", "--workers=0", *line.split()]) == 2
    assert cause in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_agents_own_files_are_not_written_over(run, capsys):
    Path("hidden").mkdir()
    weights = shutil.copy(DATA / "formats" / "run-1" / "agent.safetensors", "hidden")
    assert main(["study", "information", "hidden", "--out", "."]) == 2
    assert "hidden: is read by this command" in capsys.readouterr().err
    with pytest.raises(si.InvalidInput, match="is read by this command"):
        train_beliefs("hidden", weights)
    assert main(["beliefs", "hidden", "--out", weights]) == 2
    shutil.copy(DATA / "cases" / "two-islands.toml", "leakage.json")
    assert main(["study", "leakage", "random", "--components", "leakage.json", "--out", "."]) == 2
    assert capsys.readouterr().err.count("is read by this command") == 2
