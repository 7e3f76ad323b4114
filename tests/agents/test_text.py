import json
import re
import runpy
from functools import partial

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.interfaces.text import read_move
from small_islands_app.cli import main
from small_islands_env import views
from support import DATA, ROOT, odd_rules, play_randomly

RULES = si.Rules()


def listed_moves(prompt):
    lines = re.findall(r"^ (.*) => ", prompt.partition("\nYour move: ")[2], re.M)
    return [move for line in lines for move in line.split(" | ")]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("place t17 2,-1 r1", "place t17 2,-1 r1"),
        ("PLACE T17 (2, \u22121) R1.", "place t17 2,-1 r1"),
        ("I'd place tile t17 at (2,-1) with rotation 1!", "place t17 2,-1 r1"),
        ("I could take t01 or pass.\n\n**Move:** `take t02`\nGood luck!", "take t02"),
        ("Not take t01, but [take t02], since take t01 is poor", "take t02"),
        ('{"reason": "do not pass", "move": "house 0,-1b"}', "house 0,-1b"),
        ("<think>Move: take t01</think>take t02", "take t02"),
        ("take t55 is gone, so I take t01", "take t01"),
        ("Move:\n```\nChoose o03, keep o11\n```", "choose o03 o11"),
        ("Move: cover (0, 0)a Fruit -> leaf", "cover 0,0a fruit leaf"),
        ("Move: port 2,-1b any => no change", "port 2,-1b any"),
        ("Move: gray ship at -3,0", "grey -3,0"),
        ("The surpassing move is to _pass_.", "pass"),
        ("take t01 looks good.\nMove: take t99", "take t99"),
    ],
)
def test_a_reply_is_read_as_people_write_it(reply, move):
    assert read_move(reply, RULES, ["take t01", "take t02"]) == move


@pytest.mark.parametrize(
    ("reply", "cause"),
    [("", "no move"), ("I take the lead", "no move"), ("take t01 or take t02", "several moves")],
)
def test_a_reply_without_one_move_is_not_guessed_at(reply, cause):
    with pytest.raises(si.IllegalMove, match=cause):
        read_move(reply, RULES, ["take t01", "take t02"])


@pytest.mark.slow
@pytest.mark.parametrize("rules", [si.Rules(1), si.Rules(3, "advanced"), odd_rules()[0]])
def test_a_prompt_lists_each_legal_move_once_and_each_reads_back(rules):
    game = si.Game(rules, 1)
    while not game.done:
        prompt, legal = views.describe(rules, game.observe(), game.mask()), game.legal_moves()
        assert sorted(listed_moves(prompt)) == legal
        assert all(read_move(move, rules, legal) == move for move in legal[::9])
        play_randomly(game, 4, seed=len(prompt))
    assert "The game is over" in views.describe(rules, game.observe(0), game.mask())


@pytest.mark.slow
def test_what_a_prompt_says_of_a_move_comes_true():
    game, greedy, checked = si.Game(seed=2), agents.load("greedy", RULES), set()
    while not game.done:
        move = game.move(greedy.act(game.observe()[None], game.mask()[None])[0])
        kind, seat, before = move.split()[0], game.seat, game.scores
        if kind not in ("place", "house"):
            game.play(move)
            continue
        prompt = views.describe(RULES, game.observe(), game.mask())
        outcome = re.search(rf"^ (?:.* \| )?{move} .*?=> (.*)", prompt, re.M)[1]
        game.play(move)
        if kind == "house":
            paid = int(re.fullmatch(r"\[pays (\d+)\]", outcome)[1])
            assert game.done or game.scores[seat] == before[seat] + paid
        else:
            board = views.describe(RULES, game.observe(seat), game.mask(seat))
            board = re.sub(r" \(seat [\d ]+\)", "", board)
            for island in re.findall(r": (\d+ tiles?.*?)(?= & |; your ship|$)", outcome):
                assert f": {island}\n" in board
                checked.add(island)
    assert len(checked) > 20
    assert prompt.count("played in round") == 3  # the rival's earlier cards


@pytest.mark.slow
def test_a_bad_reply_is_retried_with_its_cause_then_replaced_and_counted(tmp_path):
    prompts = []

    def stubborn(prompt):
        prompts.append(prompt)
        if "place a starting tile" not in prompt:
            return listed_moves(prompt)[0]
        return "Move: take t01" if "refused" not in prompt else None

    player = agents.from_text(stubborn, retries=1, transcripts=tmp_path)
    result = agents.match([player], si.Rules(1), games=1)
    assert prompts[1].startswith(prompts[0])
    assert "in phase 'setup' this seat can only place" in prompts[1]
    assert [standing.replaced_moves for standing in result.standings] == [3, 0]
    assert result.to_dict()["agents"][0]["replaced_moves"] == 3

    (file,) = tmp_path.iterdir()
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    assert [line["prompt"] for line in lines if "prompt" in line] == prompts
    assert lines[-1]["scores"] == result.scores[0].tolist()
    assert lines[-1]["history"][0] == [0, lines[2]["replaced_by"]]
    stored = map(json.loads, (DATA / "formats" / "transcript-1.jsonl").read_text().splitlines())
    assert {tuple(line) for line in stored} == {tuple(line) for line in lines}


@pytest.mark.slow
def test_the_command_takes_a_text_agent_with_options_and_reports_replacements(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(agents.Turn, "text", lambda turn: "")
    (tmp_path / "mute_bot.py").write_text(
        "import small_islands_agents as agents\nbot = agents.from_text(lambda prompt: '?')"
    )
    spec = "mute_bot.py:bot,retries=0,parallel=2,name=mute"
    assert main(["arena", spec, "--players=1", "--games=2"]) == 0
    assert re.search(r"mute gave no legal reply for \d+ moves", capsys.readouterr().out)


@pytest.mark.slow
def test_a_player_that_only_parses_the_prompt_plays_well():
    reader = runpy.run_path(ROOT / "benchmarks" / "prompt_reader.py")["reply"]
    lengths = []

    def measured(prompt):
        lengths.append(len(prompt) - len(views.primer(RULES)))
        return reader(prompt)

    mine, _ = agents.match([agents.from_text(measured), "greedy"], games=4).standings
    assert (mine.replaced_moves, mine.score.mean > 40) == (0, True)  # random scores 18
    assert np.median(lengths) <= 4_000


def test_bad_options_and_a_failing_client_are_named():
    for bad in (partial(agents.from_text, "gpt"), partial(agents.from_text, str, parallel=0)):
        with pytest.raises(si.InvalidInput, match=r"(reply|parallel): must be"):
            bad()
    with pytest.raises(agents.AgentFailed, match=r"'len' failed: .*the reply must be text"):
        agents.match([agents.from_text(len), "random"], games=2)
