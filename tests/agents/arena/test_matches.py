import csv
import io
import json
import zlib
from xml.etree import ElementTree

import numpy as np
import pytest

import small_islands_agents as agents
import small_islands_env as si
from arena_support import SMALL, First
from small_islands_agents.arena import matches
from small_islands_agents.arena.matches import Schedule
from small_islands_agents.arena.results import Who
from small_islands_agents.arena.store import Games
from small_islands_app.standings import heat_map
from support import DATA


def result_of(names, seating, scores, games_per_deal):
    seating, nothing = np.array(seating), np.zeros(len(names))
    deal = np.arange(len(seating)) // games_per_deal
    games = Games(deal, seating, np.array(scores), seating[:0], nothing, nothing, nothing)
    rules = si.Rules(seating.shape[1])
    return agents.Result(
        [Who(name, name, None) for name in names], rules, 0, "finished", len(deal), [games]
    )


@pytest.mark.parametrize("players", [1, 2, 3, 4])
@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_every_agent_has_every_seat_equally_often_on_every_deal(count, players):
    rota = Schedule(count, players)
    for deal in range(5):
        seatings = rota.seatings(deal)
        counts = np.array([np.bincount(seat, minlength=count) for seat in seatings.T])
        assert len(seatings) == rota.games_per_deal
        assert (counts == counts[0]).all()
        one_against_the_rest = count == 2 and players > 2
        assert counts[0].tolist() == (
            [1, players - 1] if one_against_the_rest else [counts[0, 0]] * count
        )
    assert [deal for batch in rota.batches(700) for deal in batch] == list(range(700))


def test_nobody_always_sits_behind_the_same_rival():
    tables = [Schedule(4, 4).seatings(deal)[0].tolist() for deal in range(300)]
    behind = [table[table.index(0) - 1] for table in tables]
    assert np.bincount(behind)[1:].min() > 75


@pytest.mark.parametrize("players", [2, 3])
def test_rotation_cancels_all_luck_between_twins(players):
    result = agents.match([First(), First()], si.Rules(players, "advanced"), games=10)
    assert result.games == -(-10 // players) * players
    assert result.names == ("First", "First #2")
    assert result.shares == pytest.approx(1 / players)


def test_figures_of_games_worked_out_by_hand():
    seating = [[0, 1, 1], [1, 0, 1], [1, 1, 0]]
    result = result_of(("a", "b"), seating, [[9, 9, 1], [4, 7, 2], [5, 5, 2]], 3)
    a, b = result.standings
    assert (a.win_share.mean, b.win_share.mean) == (1.5 / 3, 1.5 / 6)
    assert (a.score.mean, a.lead.mean) == (6, (0 + 3 - 3) / 3)
    assert a.margin.mean == pytest.approx((4 + 4 - 3) / 3)
    assert [seat.mean for seat in a.by_seat] == [0.5, 1, 0]
    assert result.cross_table[0][1].mean == 3.5 / 6
    json.dumps(result.to_dict(), allow_nan=False)


def test_rock_paper_scissors_is_a_cycle():
    seating = np.tile(Schedule(3, 2).seatings(0), (20, 1))
    scores = ((seating[:, ::-1] - seating) % 3 == 1).astype(int)
    result = result_of(("rock", "scissors", "paper"), seating, scores, 6)
    assert result.cycles == (("rock", "scissors", "paper"),)
    assert [rating.mean for rating in result.ratings] == pytest.approx([0, 0, 0], abs=1)
    assert result_of(result.names, seating, seating, 6).cycles == ()


def test_solo_is_against_the_automaton():
    result = agents.match(["greedy", "random"], si.Rules(players=1), games=20)
    greedy, random, automaton = result.standings
    assert (greedy.games, automaton.name, automaton.seconds_per_move) == (20, "automaton", None)
    assert greedy.win_share.low > random.win_share.high
    assert result.ranking == [0, 2, 1]


def test_the_seed_fixes_the_result_for_specs_and_for_objects():
    def scores(agent, seed, games=80):
        return agents.match([agent, "random"], SMALL, games, seed).scores

    used = agents.load("random", SMALL, seed=9)
    assert (scores("random", 1) == scores(used, 1)).all()
    assert (scores("random", 1) != scores("random", 2)).any()


def test_a_seed_gives_the_games_that_it_gave_in_earlier_releases():
    result = agents.match(["random", "greedy"], games=70, seed=1)
    assert zlib.crc32(result.scores.tobytes()) == 936904923


def test_results_say_what_was_played(tmp_path):
    specs = ["Greedy,name=mine,noise=0.10", "random"]
    result = agents.match(specs, SMALL, 2, records=tmp_path, decisions=tmp_path / "d.parquet")
    known = [agents.identify(spec, SMALL) for spec in specs]
    wanted = [
        ("mine", known[0].name, known[0].fingerprint),
        ("random", "random", known[1].fingerprint),
    ]
    assert known[0].name.startswith("greedy,noise=0.1")
    rows, decisions = (
        list(csv.DictReader(io.StringIO(result.to_csv()))),
        agents.load_decisions(tmp_path / "d.parquet"),
    )
    for listed in (result.to_dict()["agents"], rows, decisions.agents):
        assert [(a["name"], a["resolved"], a["fingerprint"]) for a in listed] == wanted
    assert {result.to_dict()["status"], rows[0]["status"], decisions.status} == {"finished"}
    record = json.loads((tmp_path / "game-00002.json").read_text())
    assert (
        list(zip(record["agents"], record["resolved"], record["fingerprints"], strict=True))
        == wanted[::-1]
    )
    assert f"mine ({known[0].name})" in heat_map(result)


def test_records_replay_to_the_scores_on_the_deals_of_the_seed(tmp_path):
    rules = si.Rules(3, "advanced")
    result = agents.match({"a": "random", "b": "random"}, rules, 6, seed=4, records=tmp_path)
    paths = sorted(tmp_path.iterdir())
    assert len(paths) == 6
    for game, path in enumerate(paths):
        record = json.loads(path.read_text())
        assert si.Game.load(path).scores == result.scores[game].tolist()
        assert record["deal"] == si.Game(rules, 4, index=result.deal[game]).record()["deal"]
        assert record["agents"] == [result.names[agent] for agent in result.seating[game]]


@pytest.mark.filterwarnings("ignore:there are no saved games")
def test_no_record_of_another_match_is_replaced(here):
    def play(seed, games=4, **options):
        return agents.match(["random", "random"], SMALL, games, seed, records="games", **options)

    play(0, checkpoint="saved")
    agents.match(["random", "random"], SMALL, 4, 1, checkpoint="saved")
    before = {file: file.read_text() for file in here.glob("games/*")}
    for options in ({}, {"checkpoint": "empty", "resume": True}):
        with pytest.raises(si.InvalidInput, match="already holds records"):
            play(1, **options)
    with pytest.raises(si.InvalidInput, match="is a game of another match"):
        play(1, 8, checkpoint="saved", resume=True)
    assert {file: file.read_text() for file in here.glob("games/*")} == before
    play(0, 8, checkpoint="saved", resume=True)
    assert len(list(here.glob("games/*"))) == 8


def test_a_clear_match_stops_early_and_an_even_one_does_not():
    clear = agents.match(["greedy", "random"], games=10_000, stop_early=True)
    assert (clear.status, clear.games, clear.to_dict()["intervals"]) == ("decided", 64, "anytime")
    even = agents.match([First(), First()], SMALL, games=100, stop_early=True)
    assert (even.status, even.games) == ("finished", 100)


def raises(actions, masks, wrong):
    raise KeyError("lost")


def runs_dry(actions, masks, wrong):
    return next(iter(()))


def plays_a_masked_move(actions, masks, wrong):
    return np.where(wrong, masks.argmin(axis=1), actions)


def unmasks_its_move(actions, masks, wrong):
    actions = plays_a_masked_move(actions, masks, wrong)
    masks[:] = True
    return actions


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        (raises, r"KeyError: 'lost' \(test_matches.py:\d+\)"),
        (runs_dry, "it raised .*StopIteration"),
        (plays_a_masked_move, "is masked"),
        (unmasks_its_move, "is masked"),
        (lambda actions, masks, wrong: np.where(wrong, -1, actions), "-1 is out of range"),
    ],
)
def test_a_failing_agent_is_named_with_its_game_and_the_results_so_far(slip, cause, monkeypatch):
    monkeypatch.setattr(matches, "FIRST_BATCH_GAMES", 2)
    fatal = si.Game(seed=0, index=2)
    for _ in range(5):
        fatal.step(fatal.mask().argmax())

    class Slips(First):
        def act(self, observations, masks):
            actions = super().act(observations, masks)
            wrong = (observations == fatal.observe()).all(axis=1)
            return slip(actions, masks, wrong) if wrong.any() else actions

    with pytest.raises(agents.AgentFailed, match=f"'Slips'.*move 6 of deal 2.*{cause}") as caught:
        agents.match([First(), Slips()], games=200)
    failure = caught.value
    assert (failure.agent, failure.result.games, failure.result.status) == ("Slips", 2, "failed")
    assert (si.Game.from_record(failure.record).observe() == fatal.observe()).all()


@pytest.mark.parametrize("error", [RuntimeError("worn out"), SystemExit(1), StopIteration()])
def test_a_failing_reseed_is_named_and_keeps_the_finished_games(error):
    class Tires(First):
        calls = 0

        def reseed(self, seed):
            self.calls += 1
            if self.calls == 2:
                raise error

    cause = rf"'Tires' failed: before deal 32, it raised .*{type(error).__name__}.*test_matches.py"
    with pytest.raises(agents.AgentFailed, match=cause) as caught:
        agents.match([Tires(), "random"], SMALL)
    assert caught.value.result.games == 64


@pytest.mark.parametrize("answer", [None, 3, [[0]], np.zeros(1)])
def test_an_answer_of_the_wrong_shape_is_explained(answer):
    class Odd:
        def act(self, observations, masks):
            return answer

    with pytest.raises(agents.AgentFailed, match="must return whole numbers of shape"):
        agents.match([Odd(), "random"], games=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"agents": ["random"]}, "at least two"),
        ({"agents": []}, "1 to 100 entries"),
        ({"games": 0}, "games: must be from 1"),
        ({"games": 10**9}, "games: must be from 1"),
        ({"agents": ["random"] * 50, "games": 10**6}, "all agents together"),
        ({"seed": 2**63}, "seed: must be from 0"),
        ({"workers": -1}, "workers: must be from 0"),
        ({"backend": "jax"}, "backend"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(si.InvalidInput, match=message):
        agents.match(**{"agents": ["random", "random"], **options})


def test_names_stay_text():
    names = ('=HYPERLINK("x"),y', "<b>&")
    result = result_of(names, [[0, 1], [1, 0]], [[2, 1], [1, 2]], 2)
    rows = list(csv.DictReader(io.StringIO(result.to_csv())))
    assert [row["name"] for row in rows] == ["'" + names[0], names[1]]
    assert float(rows[1]["margin"]) == -1
    picture = " ".join(ElementTree.fromstring(heat_map(result)).itertext())
    assert all(text in picture for text in (*names, "100.0%"))


def test_the_json_has_all_that_each_format_had():
    written = agents.match({"a": First(), "b": First()}, games=8).to_dict()
    for version, unlike in {1: ("rating_", "margin"), 2: "fingerprint"}.items():
        stored = json.loads((DATA / "formats" / f"arena-{version}.json").read_text())
        assert written.keys() == stored.keys()
        for old, new in zip(stored["agents"], written["agents"], strict=True):
            assert all(new[key] == old[key] for key in old if not key.startswith(unlike))
    assert (written["format"], new.keys()) == (2, old.keys())
