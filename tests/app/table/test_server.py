"""The table's server: what it tells, what it refuses, and what it saves."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import small_islands_env as si
from app.table.games import careless_game, saved, shelve, short_rules
from small_islands_agents.loading import BUILT_IN
from small_islands_app.chronicle import Chronicle
from small_islands_app.cli import main
from small_islands_app.table import server
from small_islands_env.render.position import position_of
from support import DATA, play_randomly, reference_games

SETUP = {"opponents": ["random"], "seat": 0, "mode": "normal", "difficulty": "medium"}


class Visitor:
    """Plays through the server, and remembers each response with the position it was made in."""

    def __init__(self, session):
        self.session, self.heard = session, []
        self.client = server.create_app(session).test_client()
        self.state = self.get("/api/state").json

    def get(self, path, **options):
        return self._note(self.client.get(path, buffered=True, **options))

    def post(self, command, headers=None, **body):
        body = {"version": self.state["version"], **body}
        response = self._note(self.client.post(f"/api/{command}", json=body, headers=headers))
        if "frame" in response.json:
            self.state = response.json
        return response

    def move(self, rng=None):
        legal = self.state["legal"]
        move = legal and (str(rng.choice(legal)) if rng else legal[0])
        response = self.post("move", move=move) if legal else self.post("advance")
        assert response.status_code == 200

    def _note(self, response):
        self.heard.append((self.session.game, response.text))
        return response


@pytest.mark.slow
@pytest.mark.parametrize(("players", "mode", "seat"), [(2, "normal", 0), (3, "advanced", 1)])
def test_no_response_of_a_whole_game_holds_a_secret(players, mode, seat, open_session):
    opening = saved(Chronicle(si.Game(short_rules(players, tiles=20, mode=mode), 5)))
    session = open_session("greedy", opening, "--seat", seat, "--seed=5")
    visitor, rng = Visitor(session), np.random.default_rng(0)
    while not session.game.done:
        assert visitor.post("move", move="choose x y").status_code == 400
        if len(visitor.state["log"]) % 40 == 1:
            (key,) = (game["key"] for game in visitor.get("/api/games").json["games"])
            assert visitor.post("reviews", key=key).status_code == 400
            for name in ("game.json", "replay.html", "review.html"):
                assert visitor.get(f"/games/{key}/{name}").status_code == 400
        visitor.post("hint")
        visitor.move(rng)

    known, at, secrets_met = set(), None, set()
    for game, text in visitor.heard[:-1]:
        if game is not at:
            at, truth = game, position_of(game, "all")
            known |= rightly_known(game, truth, seat)
            secrets_met |= {t.name for player in truth.players for t in player.hand} - known
        assert set(re.findall(r"\b[tomr]\d\d\b", text)) <= known
        assert '"deal"' not in text
        for player in json.loads(text).get("frame", {}).get("players", []):
            if player["seat"] != seat:
                assert all(card["role"] == "plays" for card in player["cards"])
                assert not player["cards"] or game.phase == "house"
                found = [part for part in player["scoring"] if part["words"].startswith("Discov")]
                assert all(part["points"] is None for part in found)
    assert secrets_met
    chosen = [line for line in visitor.state["log"] if line["move"].startswith("choose")]
    assert all((line["move"] == "choose ? ?") == (line["seat"] != seat) for line in chosen)
    record = visitor.get(f"/games/{visitor.state['key']}/game.json").json
    assert si.Game.from_record(record).scores == session.game.scores


def rightly_known(game, truth, seat):
    """The names of tiles and cards that the rules have shown to a seat, from the true state."""
    tiles = [
        *truth.market,
        *truth.players[seat].hand,
        *(f.tile for f in truth.board.faces.values()),
    ]
    cards = [card for _, card in truth.players[seat].cards]
    revealed = si.Observation(game.rules, game.observe(seat)).revealed
    cards += [game.rules.component_set.cards[card - 1] for card in revealed[revealed > 0]]
    return {thing.name for thing in (*tiles, *cards)}


@pytest.mark.parametrize("seat", [0, 1])
def test_revealed_cards_reach_their_seat_alone_and_the_option_is_saved(seat, open_session):
    visitor = Visitor(open_session("greedy", "--reveal=0", "--seat", seat, "--seed=5"))
    while visitor.state["frame"]["phase"] != "turn":
        assert visitor.state["frame"]["players"][1 - seat]["cards"] == []
        visitor.move()
    choices = [m.split()[1:] for m in visitor.session.save.chronicle.moves if "choose" in m]
    plays, keeps = choices[1 - seat]
    heard = " ".join(text for _, text in visitor.heard)
    assert (plays in heard, keeps in heard) == (seat == 0, False)
    assert visitor.state["frame"]["watched"] == (seat == 1)
    assert open_session("--resume", "games/game.json").game.rules.reveal == (0,)


def test_games_that_differ_only_in_secrets_get_the_same_response(open_session):
    record = play_randomly(si.Game(seed=3), 12).record()
    Path("one.json").write_text(json.dumps(record))
    tiles = record["deal"]["tiles"]
    unplayed = next(n for n in (2, 3) if tiles[n] not in " ".join(record["moves"]))
    tiles[unplayed], tiles[-1] = tiles[-1], tiles[unplayed]
    _, play, keep = record["moves"][4].split()
    record["moves"][4] = f"choose {keep} {play}"
    Path("two.json").write_text(json.dumps(record))

    def state(file, seat):
        shutil.copy(file, "either.json")
        session = open_session("greedy", "--resume=either.json", "--seat", seat)
        return {**session.state(), "version": 0, "game": 0}

    assert state("one.json", 0) == state("two.json", 0)
    assert state("one.json", 1) != state("two.json", 1)


@pytest.mark.parametrize(
    ("command", "options", "status", "cause"),
    [
        ("move", {"move": "take t01"}, 400, "can only place"),
        ("move", {"move": ["pass"]}, 400, "a move is text"),
        ("move", {}, 400, "None is not a legal move"),
        ("move", {"version": "old"}, 409, "has moved on"),
        ("move", {"move": "x" * 3000}, 413, "exceeds"),
        ("hint", {"agent": "os:system"}, 400, "unknown key 'agent'"),
        ("load", {}, 400, "'load' is unknown"),
        ("advance", {}, 400, "no agent is to move"),
        ("undo", {}, 400, "no move to undo"),
        ("resume", {"key": "../game.json"}, 400, "has changed or is gone"),
        ("reviews", {"key": ["a"]}, 400, "has changed or is gone"),
        ("start", {}, 400, "setup: must be a table"),
        ("start", {"setup": {**SETUP, "opponents": ["os:system"]}}, 400, "is unknown"),
        ("start", {"setup": {**SETUP, "opponents": [[]]}}, 400, "opponents: "),
        ("start", {"setup": {**SETUP, "opponents": ["random"] * 4}}, 400, "0 to 3 entries"),
        ("start", {"setup": {**SETUP, "seat": 2}}, 400, "seat: must be from 0 to 1"),
        ("start", {"setup": {**SETUP, "mode": "easy"}}, 400, "mode: 'easy' is unknown"),
        ("hint", {"headers": {"Origin": "http://example.com"}}, 403, "own page"),
        ("hint", {"headers": {"Origin": "http://localhost:1"}}, 403, "own page"),
        ("hint", {"headers": {"Origin": "null"}}, 403, "own page"),
        ("hint", {"headers": {"Sec-Fetch-Site": "cross-site"}}, 403, "own page"),
        ("hint", {"headers": {"Host": "example.com"}}, 400, "not trusted"),
    ],
)
def test_a_refusal_says_why_and_changes_nothing(command, options, status, cause, open_session):
    visitor = Visitor(open_session("greedy"))
    response = visitor.post(command, **options)
    assert (response.status_code, cause in response.json["error"]) == (status, True)
    assert visitor.get("/api/state").json == visitor.state
    assert not Path("games").exists()


def test_only_its_own_files_and_only_json(open_session):
    visitor = Visitor(open_session("greedy"))
    assert "default-src 'self'" in visitor.get("/").headers["Content-Security-Policy"]
    assert visitor.get("/static/..%2fserver.py").status_code == 404
    for path in ("/", "/static/play.js", "/api/state"):
        assert visitor.get(path, headers={"Host": "example.com"}).status_code == 400
    assert visitor.client.post("/api/hint", data="{}").status_code == 415
    nested = visitor.client.post("/api/hint", data="[" * 1500, content_type="application/json")
    assert nested.status_code == 400


def test_it_listens_on_loopback_and_names_a_busy_port(open_session):
    session = open_session("greedy")
    with server.listen(session, 0) as running:
        assert running.socket.getsockname() == ("127.0.0.1", running.port)
        with pytest.raises(si.InvalidInput, match=f"--port {running.port}: "):
            server.listen(session, running.port)


def test_undo_is_noted_and_a_saved_game_goes_on(open_session):
    visitor = Visitor(open_session("random", "--seed=1"))
    for _ in range(3):
        visitor.move()
    before = visitor.state["frame"]
    visitor.move()
    visitor.move()  # the rival's
    assert visitor.post("undo").json["frame"] == before
    assert json.loads(Path("games/game.json").read_text())["undos"] == [{"from": 5, "to": 3}]

    again = Visitor(open_session("--resume", "games/game.json"))
    assert (again.state["frame"], again.state["agents"]) == (before, {"1": "random"})
    again.move()
    assert json.loads(Path("games/game.json").read_text())["undos"] == [{"from": 5, "to": 3}]


def test_no_game_is_saved_over_another(open_session):
    one, two = Visitor(open_session("greedy")), Visitor(open_session("greedy"))
    one.move()
    two.move()
    assert Path(two.state["savedIn"]) == Path("games/game-2.json")
    with pytest.raises(si.InvalidInput, match="exists already"):
        open_session("greedy", "--out", "games/game.json")


def test_two_tables_that_resume_one_file_keep_both_games(open_session):
    Visitor(open_session("greedy")).move()
    one, two = (Visitor(open_session("--resume", "games/game.json")) for _ in range(2))
    for _ in range(2):
        one.move()
    two.move()
    one.move()
    paths = [Path(visitor.state["savedIn"]) for visitor in (one, two)]
    assert paths == [Path("games/game.json"), Path("games/game-2.json")]
    assert [len(json.loads(path.read_text())["moves"]) for path in paths] == [4, 2]


def test_a_move_that_cannot_be_saved_is_not_made(open_session):
    visitor = Visitor(open_session("greedy"))
    Path("games").write_text("a file where the folder should be")
    assert "cannot be written" in visitor.post("move", move=visitor.state["legal"][0]).json["error"]
    assert visitor.get("/api/state").json["log"] == []


@pytest.mark.slow
def test_a_solo_score_is_the_sum_of_its_parts_and_a_new_game_follows(open_session):
    components = DATA / "formats" / "components-1.toml"
    session = open_session("--players=1", "--mode=advanced", "--components", components, "--seed=2")
    while not session.game.done:
        session.play(session.hint()["choices"][0]["move"])
    visitor = Visitor(session)
    parts = [[part["points"] for part in p["scoring"]] for p in visitor.state["frame"]["players"]]
    assert list(map(sum, parts)) == session.game.scores
    assert min(map(len, parts)) > 1
    assert "<script" in visitor.get(f"/games/{visitor.state['key']}/replay.html").text
    assert visitor.post("start", setup=visitor.state["setups"]["present"]).json["log"] == []
    assert visitor.get("/api/games").json["tally"] == [{"name": "automaton (medium)", "won": 1}]
    assert si.Game.load("games/game.json").done


def test_the_log_has_every_move_of_the_automaton():
    record = next(
        g
        for g in reference_games()
        if g["rules"].get("players") == 1 and g["expect"]["ending"] == "ships"
    )
    chronicle = Chronicle.of(si.Game.from_record(record))
    moves = [
        move.split() for line in chronicle.log(0) for move in (line["move"], *line["automaton"])
    ]
    position = position_of(chronicle.game)
    laid = {
        f"{x},{y}": (f.tile.name, f"r{f.rotation}") for (x, y), f in position.board.faces.items()
    }
    del laid["0,0"]
    assert {move[2]: (move[1], move[3]) for move in moves if move[0] == "place"} == laid
    ships = {f"{x},{y}" for x, y in position.board.ships}
    assert {move[1] for move in moves if move[0] in ("ship", "grey")} == ships
    built = [m for line in chronicle.log(0) for m in line["automaton"] if m.startswith("house")]
    assert built == [f"house {house.island}" for house in position.players[1].houses] != []


def test_a_new_game_keeps_the_seed_until_one_is_begun_and_the_rules_that_are_not_chosen(
    open_session,
):
    visitor = Visitor(
        open_session(
            "greedy,name=mine", "--seed=7", "--no-house-spots", "--reveal=1", "--face-up=0"
        )
    )
    setup = {**SETUP, "opponents": ["greedy,name=mine", "random"], "seat": 1}
    assert visitor.post("start", setup=setup).json["agents"] == {"0": "mine", "2": "random"}
    game = visitor.session.game
    assert game.rules == si.Rules(3, house_spots=False, reveal=[1], face_up=[0])
    assert game.deal() == si.Game(game.rules, 7).deal()
    resume = shlex.split(visitor.state["restart"]["command"])
    assert open_session(*resume[2:]).state()["agents"] == {0: "mine", 2: "random"}
    assert (
        visitor.post("start", setup={**SETUP, "opponents": []}).json["savedIn"].endswith("-2.json")
    )
    assert visitor.session.game.deal()["tiles"] != game.deal()["tiles"]


def test_the_help_lists_the_opponents(capsys):
    with pytest.raises(SystemExit):
        main(["play", "--help"])
    listed = re.findall(
        r"^  ([\w-]+) +\w+  +\w", capsys.readouterr().out.split("opponents:")[1], re.M
    )
    assert set(listed) == set(BUILT_IN) - {"champion-1", "champion-2", "champion"}


@pytest.mark.parametrize("version", [1, 2])
def test_the_stored_samples_of_a_saved_game_go_on_in_their_files(version, open_session):
    sample = DATA / "formats" / f"saved-game-{version}.json"
    save = open_session("--resume", sample).save
    assert (save.path, save.seating.seat, save.seating.since) == (sample, 1, 0)
    assert save.undos == ((9, 8),)
    assert save.seating.names == Chronicle.load(sample).names == ["random", "human"]


BOT = "class Bot:\n    def act(self, observations, masks):\n        return masks.argmax(axis=1)\n"


def test_a_game_with_other_players_goes_on_in_a_new_file_and_in_no_tally(open_session, capsys):
    Path("retrained.py").write_text(BOT)
    story = careless_game(short_rules(2, tiles=17), seed=2)
    shelve("game", story.until(len(story.moves) - 1), "retrained.py:Bot")
    before, resume = Path("games/game.json").read_text(), "--resume=games/game.json"
    assert open_session("retrained.py:Bot", resume).save.path == Path("games/game.json")
    assert open_session("retrained.py:Bot", resume, "--seat=1").save.path == Path(
        "games/game-2.json"
    )
    shelve("old", story, "retrained.py:Bot")
    Path("retrained.py").write_text(f"{BOT}# retrained\n")
    shelve("new", story, "retrained.py:Bot")
    shelve("newer", story, "retrained.py:Bot", seat=1)

    visitor = Visitor(open_session("retrained.py:Bot", resume))
    assert "players, so the game goes on in games/game-2.json" in capsys.readouterr().err
    while not visitor.session.game.done:
        visitor.move()
    assert Path("games/game.json").read_text() == before
    assert (
        Chronicle.load("games/game-2.json").names[1]
        == f"retrained.py:Bot from move {len(story.moves)}"
    )
    tally = visitor.get("/api/games").json["tally"]
    assert sorted(row.get("won", 0) + row.get("lost", 0) for row in tally) == [1, 2]
    assert len({row["name"] for row in tally}) == 2


@pytest.mark.slow
def test_the_champion_is_saved_by_its_number_and_an_unnumbered_one_is_not_vouched_for(open_session):
    table = {"seat": 0, "opponents": ["champion"]}
    old = {**play_randomly(si.Game(), 1).record(), "table": table}
    Path("old.json").write_text(json.dumps(old))
    for words, since in ((["champion", "--out=new.json"], 0), (["--resume=old.json"], 1)):
        visitor = Visitor(open_session(*words))
        visitor.move()
        table = json.loads(Path(visitor.state["savedIn"]).read_text())["table"]
        assert (table["opponents"], table["since"]) == (["champion-3"], since)


def test_the_list_passes_over_other_files_and_resumes_no_code_that_was_not_named(open_session):
    Path("unlisted.py").write_text(BOT)
    shelve("own", Chronicle(si.Game()), "unlisted.py:Bot")
    for name, text in (("cut", '{"table": '), ("list", "[]"), ("odd", '{"table": {}}')):
        Path(f"games/{name}.json").write_text(text)
    si.Game().save("games/plain.json")
    stranger, owner = Visitor(open_session("greedy")), Visitor(open_session("unlisted.py:Bot"))
    (game,) = stranger.get("/api/games").json["games"]
    assert shlex.split(game["command"])[2:4] == ["unlisted.py:Bot", "--resume"]
    assert "not built in" in stranger.post("resume", key=game["key"]).json["error"]
    assert owner.post("resume", key=game["key"]).json["savedIn"] == game["file"]


def test_a_saved_game_cannot_name_code_to_run(open_session):
    Path("trap.py").write_text("open('sprung', 'w')")
    table = {"seat": 0, "opponents": ["trap.py:make"]}
    Path("sent.json").write_text(json.dumps({**si.Game().record(), "table": table}))
    with pytest.raises(si.InvalidInput, match="name the agents on the command line"):
        open_session("--resume", "sent.json")
    assert open_session("greedy", "--resume", "sent.json").save.seating.specs == ["greedy"]
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["greedy", "--players=1"], "0 other seats"),
        (["greedy", "greedy", "--players=4"], "3 other seats, and 2 agents"),
        (["greedy"] * 4, "number of agents: must be from 1 to 3"),
        (["greedy", "--seat=2"], "--seat: must be from 0 to 1"),
        (["greedy", "--out=."], "cannot be written"),
        (["gredy"], "did you mean 'greedy'"),
        (["--resume=x.json", "--players=3"], "--players: a resumed game keeps the rules"),
    ],
)
def test_a_wrong_command_line_is_refused(words, cause, open_session):
    with pytest.raises(si.InvalidInput, match=cause):
        open_session(*words)


DIARIST = """
import small_islands_agents as agents

class Diarist(agents.Player):
    def move(self, turn):
        open("history", "w").write(str(len(turn.history)))
        return turn.mask.argmax()

    def finish(self, turn):
        open("history", "w").write(f"all {len(turn.history)}")
"""


@pytest.mark.slow
def test_a_player_with_memory_follows_an_undo_and_gives_no_hints(open_session):
    Path("diarist.py").write_text(DIARIST)
    opening = saved(Chronicle(si.Game(short_rules(2, tiles=17))))
    visitor = Visitor(open_session("diarist.py:Diarist", opening))
    for _ in range(5):
        visitor.move()
    visitor.post("undo")
    while not visitor.session.game.done:
        made, its_turn = len(visitor.state["log"]), not visitor.state["legal"]
        visitor.move()
        assert not its_turn or Path("history").read_text() in (str(made), f"all {made + 1}")
    assert Path("history").read_text() == f"all {made + 1}"
    with pytest.raises(si.InvalidInput, match="has memory, so it can play games but not judge"):
        open_session("greedy", "--hints=diarist.py:Diarist")


ENDLESS_REVIEW = """
import sys, time
from small_islands_app.table import saves, server

def review(chronicle, adviser, worlds, report):
    while True:
        report(0, "Going on for ever")
        time.sleep(0.01)

server.review = review
server.Reviews("random").begin("key", saves.read(sys.argv[1]))
"""


@pytest.mark.slow
def test_a_review_does_not_keep_the_program_from_ending():
    sample = DATA / "formats" / "saved-game-2.json"
    subprocess.run([sys.executable, "-c", ENDLESS_REVIEW, sample], check=True, timeout=120)
