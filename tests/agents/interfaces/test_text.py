import asyncio
import itertools
import json
import re
import runpy
import time
from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from small_islands_agents.interfaces.player import saving_answers
from small_islands_agents.interfaces.text import read_move
from small_islands_app.cli import main
from small_islands_env import views
from support import DATA, ROOT, odd_rules, play_randomly

RULES = si.Rules()


def listed_moves(prompt):
    lines = re.findall(r"^ (.*) => ", prompt.partition("\nYour move: ")[2], re.M)
    return [move for line in lines for move in line.split(" | ")]


LEGAL = ["take t22", "take t45", "place t17 2,-1 r1", "house 0,-1b", "choose o03 o11", "grey -3,0"]
LEGAL += ["cover 0,0a fruit leaf", "port 2,-1b any", "pass"]


@pytest.mark.parametrize(
    ("reply", "move"),
    [
        ("place t17 2,-1 r1", "place t17 2,-1 r1"),
        ("PLACE T17 (2, \u22121) R1.", "place t17 2,-1 r1"),
        ("Move: place tile t17 at (2,-1) with rotation 1!", "place t17 2,-1 r1"),
        ("I could take t22 or pass.\n\n**Move:** `take t45`\nGood luck!", "take t45"),
        ("Move: take t22. No, wait. Move: take t45", "take t45"),
        ("So my final answer: [take t45]", "take t45"),
        ('{"reason": "do not pass", "move": "house 0,-1b"}', "house 0,-1b"),
        ("<think>Move: take t22</think>take t45", "take t45"),
        ("Move:\n```\nChoose o03, keep o11\n```", "choose o03 o11"),
        ("Move: cover (0, 0)a Fruit -> leaf", "cover 0,0a fruit leaf"),
        ("Move: port 2,-1b any => no change", "port 2,-1b any"),
        ("Move: gray ship at -3,0", "grey -3,0"),
        ("_pass_", "pass"),
    ],
)
def test_a_final_answer_is_read_as_people_write_it(reply, move):
    assert read_move(reply, LEGAL) == move


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "I will not take t22, it is weak.\nMove: t45",
        "<think>If I take t22 the rival gains, so instead I",
        "<think>First idea. Move: take t22",
        "<think>Move: take t22</think>",
        "Error 401: please pass a valid API key",
        "The options are:\n- take t22",
        "take t22\nis what I will not do",
        "This would be a bad move: take t22",
        "Move: take t22 or take t45",
        "Move: take t22. No, wait",
        "Move: take t22\nOn second thought, take t45.",
        "Move: take t22\nMove:",
        "Move: place t17 2,-1",
        "take t22 looks good.\nMove: take t99",
        *(f"a{mark * 200_000}b" for mark in "_ .\n"),  # which would never end in quadratic time
    ],
    ids=lambda reply: reply[:40],
)
def test_prose_and_reasoning_are_never_searched(reply):
    with suppress(si.IllegalMove):
        assert read_move(reply, LEGAL) not in LEGAL


def asked_about(agent, games=3):
    player, batch = agents.load(agent, RULES), si.Batch(RULES, games)
    return player.act(batch.observe(), batch.mask(), player.new_memory(np.arange(games))).tolist()


@pytest.mark.parametrize("parallel", [1, 3])
def test_an_async_function_is_awaited_on_one_loop_even_from_within_another(parallel):
    loops = set()

    async def reply(prompt):
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0)
        return f"Move: {listed_moves(prompt)[0]}"

    async def notebook():
        return asked_about(agents.from_text(reply, parallel=parallel))

    assert asyncio.run(notebook()) == asked_about(agents.from_text(lambda p: listed_moves(p)[0]))
    assert len(loops) == 1


@pytest.mark.parametrize("parallel", [1, 4])
def test_no_reply_is_paid_for_twice_if_a_later_one_raises(parallel):
    calls, paid = itertools.count(), []

    def reply(prompt):
        if next(calls) == 3:
            raise ConnectionError
        time.sleep(0.01)  # others are still waiting when one raises
        paid.append(prompt)
        return listed_moves(prompt)[0] if "refused" in prompt else "?"

    with saving_answers({}):
        with pytest.raises(ConnectionError):
            asked_about(agents.from_text(reply, parallel=parallel), 4)
        asked_about(agents.from_text(reply, parallel=parallel), 4)
    assert len(paid) == 4 * 2


@pytest.mark.slow
@pytest.mark.parametrize("rules", [si.Rules(1), si.Rules(3, "advanced"), odd_rules()[0]])
def test_a_prompt_lists_each_legal_move_once_and_each_reads_back(rules):
    game = si.Game(rules, 1)
    while not game.done:
        prompt, legal = views.describe(rules, game.observe(), game.mask()), game.legal_moves()
        assert sorted(listed_moves(prompt)) == legal
        assert all(read_move(move.upper(), legal) == move for move in legal[::29])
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
    assert (
        main(["arena", spec, "random", f"--components={DATA}/cases/two-islands.toml", "--games=2"])
        == 0
    )
    assert re.search(r"mute gave no legal reply for \d+ moves", capsys.readouterr().out)


@pytest.mark.slow
def test_a_player_that_only_parses_the_prompt_plays_well():
    reader = runpy.run_path(ROOT / "benchmarks" / "prompt_reader.py")["reply"]
    lengths = []

    def measured(prompt):
        lengths.append(len(prompt) - len(views.primer(RULES)))
        return reader(prompt)

    mine, _ = agents.match([agents.from_text(measured), "greedy"], games=2).standings
    assert (mine.replaced_moves, mine.score.mean > 40) == (0, True)  # random scores 18
    assert np.median(lengths) <= 4_000


def test_bad_options_and_a_failing_client_are_named():
    for bad in (partial(agents.from_text, "gpt"), partial(agents.from_text, str, parallel=0)):
        with pytest.raises(si.InvalidInput, match=r"(reply|parallel): must be"):
            bad()
    with pytest.raises(agents.AgentFailed, match=r"'len' failed: .*the reply must be text"):
        agents.match([agents.from_text(len), "random"], games=2)
