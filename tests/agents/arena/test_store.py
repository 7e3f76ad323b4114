"""No stop changes a result or costs a dear answer, and stored games never mix two agents."""

import errno
import json
import os
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from arena_support import BOT, SMALL, First, figures
from small_islands_agents.arena import answers, old_checkpoints
from small_islands_agents.arena.store import Store
from small_islands_env._plumbing import files
from support import DATA

pytestmark = pytest.mark.usefixtures("here")
ANEW = "no saved games of these agents as they are now"


def play(specs=("bot:Bot", "random"), games=100, **options):
    return agents.match(specs, SMALL, games, **options)


def resume(*arguments, **options):
    return play(*arguments, checkpoint="saved", resume=True, **options)


def stored():
    return {path: path.read_bytes() for path in Path("saved").rglob("*") if path.is_file()}


@pytest.mark.parametrize("stops", [[1], [200], [100, 400, 150]])
def test_any_stops_give_the_result_of_none(stops, monkeypatch, positions):
    whole = play(games=200)
    unbroken = positions()
    monkeypatch.setenv("STOP_BY", "error")
    for number, stop in enumerate(stops):
        monkeypatch.setenv("STOP_AFTER", str(stop))
        with pytest.raises(agents.AgentFailed):
            play(games=200, checkpoint="saved", resume=bool(stored()) and number > 0)
        positions()
    monkeypatch.delenv("STOP_AFTER")
    assert figures(play(games=200, checkpoint="saved", resume=bool(stored()))) == figures(whole)
    assert positions() < unbroken or max(stops) < 300


@pytest.mark.slow
def test_workers_give_the_same_result_and_files():
    class Dice(agents.Player):
        def __init__(self, seed):
            self.random = random.Random(seed)

        def move(self, turn):
            return self.random.choice(turn.legal_moves)

    specs = ["bot:Bot", Dice, "0.5*random+0.5*greedy"]
    alone = play(specs, decisions="alone.parquet")
    spread = play(specs, decisions="spread.parquet", workers=2, checkpoint="saved")
    assert figures(spread) == figures(alone) == figures(resume(specs))
    assert (
        agents.load_decisions("alone.parquet").table
        == agents.load_decisions("spread.parquet").table
    )


def test_more_games_only_add_and_fewer_delete_nothing(positions):
    first = play(games=80, checkpoint="saved", decisions="80.parquet")
    before, _ = stored(), positions()
    longer = resume(games=200, decisions="200.parquet")
    table = agents.load_decisions("200.parquet").table.to_pandas()
    assert positions() == len(table.query("agent == 'bot:Bot' and game >= 80"))
    assert (longer.games, longer.scores[:80].tolist()) == (200, first.scores.tolist())
    assert before.items() < (after := stored()).items()
    for games in (2, 70, 200):
        assert resume(games=games).scores.tolist() == longer.scores[:games].tolist()
    assert (positions(), stored()) == (0, after)


def test_records_and_decisions_can_be_asked_for_afterwards(positions):
    result = play(games=4, checkpoint="saved")
    positions()
    resume(games=4, records="games", decisions="games.parquet")
    scores = [si.Game.load(file).scores for file in sorted(Path("games").iterdir())]
    assert (scores, positions()) == (result.scores.tolist(), 0)


def test_an_edited_agent_gets_none_of_its_former_games(here):
    first = play(checkpoint="saved")
    (here / "bot.py").write_text(
        BOT.replace("si.random_actions(masks, self.rng)", "masks.argmax(1)")
    )
    with pytest.warns(match=ANEW):
        second = resume()
    assert second.scores.tolist() == play([First(), "random"]).scores.tolist()
    assert second.scores.tolist() != first.scores.tolist()
    assert second.who[0].fingerprint != first.who[0].fingerprint
    (here / "bot.py").write_text(BOT)
    assert figures(resume()) == figures(first)


@pytest.mark.slow
def test_replaced_weights_get_none_of_the_former_games(here):
    from small_islands_agents.network import Network, save_agent

    (here / "run").mkdir()
    save_agent("run/agent.safetensors", Network(), SMALL)
    first = play(["run", "random"], 8, checkpoint="saved")
    save_agent("run/agent.safetensors", Network(), SMALL)
    with pytest.warns(match=ANEW):
        second = resume(["run", "random"], 8)
    assert figures(second) == figures(play(["run", "random"], 8)) != figures(first)


def test_an_agent_that_changes_during_a_match_ends_it(here):
    def edit(result):
        (here / "bot.py").write_text(BOT + "# mended\n")

    with pytest.raises(
        agents.AgentFailed, match=r"before deal 32, .*bot\.py was changed"
    ) as caught:
        play(progress=edit)
    assert caught.value.result.games == 64


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"specs": ["random", "bot:Bot"]},
        {"specs": ["bot:Bot", "random,noise=0.1"]},
        {"rules": si.Rules(components=SMALL.components, reveal="all")},
    ],
)
def test_a_store_holds_many_matches_apart(change):
    play(games=8, checkpoint="saved")
    other = {"agents": change.get("specs", ["bot:Bot", "random"]), "games": 8}
    other |= {"rules": change.get("rules", SMALL), "seed": change.get("seed", 0)}
    assert figures(agents.match(**other, checkpoint="saved")) == figures(agents.match(**other))
    assert len(list(Path("saved").iterdir())) == 2


def test_stored_games_are_used_only_on_request_and_under_any_name(positions):
    play(games=2, checkpoint="saved")
    with pytest.raises(si.InvalidInput, match="already holds games of this match"):
        play(games=2, checkpoint="saved")
    with pytest.raises(si.InvalidInput, match="needs the `checkpoint`"):
        play(resume=True)
    with pytest.raises(si.InvalidInput, match="is a file"):
        play(checkpoint="bot.py")
    positions()
    assert resume(["bot:Bot,name=mine", "Random"], 2).names == ("mine", "Random")
    assert positions() == 0


def pay():
    """The account is in the environment, like a server where no fingerprint sees it."""
    if os.environ["PAID"] == os.environ["CREDIT"]:
        raise ConnectionError("no credit")
    os.environ["PAID"] = str(int(os.environ["PAID"]) + 1)


def reply(prompt):
    pay()
    return "?" if len(prompt) % 3 == 0 else f"Move: {prompt.splitlines()[0]}"


class PaidPlayer(agents.Player):
    def move(self, turn):
        if len(turn.legal_moves) > 1:
            pay()
        return turn.legal_moves[-1]


class SlowSearch:
    def reseed(self, seed):
        self.parts = [np.random.default_rng(seed), {"own": random.Random(seed)}]

    def act(self, observations, masks):
        pay()
        noise = self.parts[0].random(masks.shape) + self.parts[1]["own"].random()
        return (noise % 1 * masks).argmax(axis=1)


@pytest.mark.parametrize(
    ("agent", "credit"),
    [
        (agents.from_text(reply, retries=1), 25),
        (lambda rules, seed: agents.combine(PaidPlayer, rules, seed, houses="random"), 25),
        (PaidPlayer, 25),
        (SlowSearch, 3),
    ],
)
def test_no_answer_is_paid_for_twice_and_the_result_is_that_of_an_unbroken_match(
    agent, credit, monkeypatch
):
    monkeypatch.setattr(answers, "SLOW_CALL", 0)
    monkeypatch.setattr(agents.Turn, "text", lambda turn, **_: "\n".join(turn.legal_moves))
    monkeypatch.setenv("PAID", "0")
    monkeypatch.setenv("CREDIT", "")
    specs = {"paid": agent, "rival": "greedy,noise=0.5"}
    whole, price = play(specs, 20), os.environ["PAID"]
    os.environ.update(PAID="0", CREDIT=str(credit))
    with pytest.raises(agents.AgentFailed, match="no credit"):
        play(specs, 20, checkpoint="saved")
    (file,) = Path("saved").rglob("*.answers")
    file.write_bytes(file.read_bytes() + b'\n[0, "cut sho')
    os.environ["CREDIT"] = ""
    assert figures(resume(specs, 20)) == figures(whole)
    assert os.environ["PAID"] == price
    assert not file.exists()


@pytest.mark.parametrize(
    "spec",
    [
        "ismcts,rollouts=4",
        "search,policy=random,rollouts=4,horizon=2,noise=0.2",
        "greedy,houses=random",
    ],
)
def test_a_slow_shipped_agent_goes_on_with_the_same_random_numbers(spec, monkeypatch):
    whole = play([spec, "bot:Bot"], 16)
    monkeypatch.setattr(answers, "SLOW_CALL", 0)
    monkeypatch.setenv("STOP_BY", "error")
    monkeypatch.setenv("STOP_AFTER", str(sys.modules["bot"].Bot.positions + 30))
    with pytest.raises(agents.AgentFailed):
        play([spec, "bot:Bot"], 16, checkpoint="saved")
    assert b"[0, " in next(Path("saved").rglob("*.answers")).read_bytes()
    monkeypatch.delenv("STOP_AFTER")
    assert figures(resume([spec, "bot:Bot"], 16)) == figures(whole)


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-30], lambda b: b[:90] + b[89:-1]])
def test_damaged_games_are_played_again(damage):
    whole = play(checkpoint="saved")
    (file,) = Path("saved").rglob("0-32.npz")
    file.write_bytes(damage(content := file.read_bytes()))
    with pytest.warns(match=r"0-32\.npz is damaged"):
        assert figures(resume()) == figures(whole)
    assert len(file.read_bytes()) == pytest.approx(len(content), abs=20)


def test_a_match_goes_on_when_the_disk_is_full(monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(files, "put_in_place", full)
    with pytest.warns(match="games are not being saved in .*saved: No space left on device$"):
        assert play(checkpoint="saved").status == "finished"
    assert stored() == {}


def test_a_value_is_worked_out_once_for_its_key():
    store, calls = Store("saved"), []
    for key in ("a", "b", "a"):
        assert store.kept([key], lambda key=key: calls.append(key) or (key, 1)) == [key, 1]
    assert calls == ["a", "b"]


def test_each_command_has_its_own_store_and_removes_only_its_own_files(here):
    stem = here / "arena"
    long, short = (Store.of_command(stem, "the same", resume=False) for _ in range(2))
    play(games=100, checkpoint=long)
    play(games=2, checkpoint=short)
    with pytest.warns(match=f"--resume would go on from .*{long.folder.name}"):
        assert not Store.of_command(stem, "the same", resume=False).folder.exists()
    assert Store.of_command(stem, "the same", resume=True).folder == long.folder
    assert not Store.of_command(stem, "another", resume=True).folder.exists()
    (long.folder / "notes.json").write_text("mine")
    long.remove()
    short.remove()
    assert [path.name for path in here.glob("arena*/*")] == ["notes.json"]


class Unasked:
    name = "First"

    def act(self, observations, masks):
        pytest.fail("it was asked")


@pytest.mark.parametrize("inside", ["", "match-3"])  # as a benchmark kept its matches
def test_a_checkpoint_of_format_1_resumes(inside):
    shutil.copytree(DATA / "formats" / "arena-checkpoint-1", Path("saved", inside))
    found = agents.match([Unasked(), Unasked()], games=10, checkpoint="saved", resume=True)
    assert found.scores.tolist() == agents.match([First(), First()], games=10).scores.tolist()
    assert Store("saved").holds_more_than(matches=2, deals=4)


def test_a_checkpoint_of_format_1_is_not_used_for_a_changed_agent():
    shutil.copytree(DATA / "formats" / "arena-checkpoint-1", "saved")
    heading = Path("saved/checkpoint.json")
    heading.write_text(heading.read_text().replace('"files": {}', '"files": {"bot.py": "0"}'))
    with pytest.warns(match=ANEW), pytest.raises(pytest.fail.Exception, match="it was asked"):
        agents.match([Unasked(), Unasked()], games=8, checkpoint="saved", resume=True)


@pytest.mark.parametrize(
    ("spec", "fits"),
    [("Search", False), ("random,houses=[search,rollouts=9]", False), ("runs/search", True)],
)
def test_a_checkpoint_of_format_1_had_another_search(spec, fits, here):
    heading = {"format": 1, "settings": {"agents": [spec]}, "files": {}}
    (here / "checkpoint.json").write_text(json.dumps(heading))
    assert old_checkpoints.find(here, heading["settings"], {}) == (here if fits else None)


def test_a_checkpoint_of_format_1_stays_with_the_champion_that_played(here):
    heading = {"format": 1, "settings": {"agents": ["champion", "greedy"]}, "files": {}}
    (here / "checkpoint.json").write_text(json.dumps(heading))
    assert old_checkpoints.find(here, heading["settings"], {}) is None
    assert old_checkpoints.find(here, {"agents": ["champion-2", "greedy"]}, {}) == here


@pytest.mark.parametrize("content", ["", "[]", '{"scores": [1]}', '{"answers": [[0, 0, "a"]]}'])
def test_a_damaged_file_of_format_1_is_refused_by_name(content):
    shutil.copytree(DATA / "formats" / "arena-checkpoint-1", "saved")
    Path("saved/deals-0-4.json").write_text(content)
    with pytest.raises(si.InvalidInput, match=r"deals-0-4\.json"):
        agents.match([First(), First()], games=8, checkpoint="saved", resume=True)


def test_a_store_of_format_2_resumes(monkeypatch):
    shutil.copytree(DATA / "formats" / "arena-checkpoint-2", "saved")
    whole = agents.match(["random", "random"], games=2)
    monkeypatch.setattr(answers.SavingAgents, "answer", Unasked.act)
    again = agents.match(["random", "random"], games=2, checkpoint="saved", resume=True)
    assert figures(again) == figures(whole)
