import copy
import json
import pickle

import numpy as np
import pytest

import small_islands_env as si
from support import DATA, play_randomly

SAMPLE = DATA / "formats" / "record-1.json"


@pytest.fixture
def game(backend):
    return play_randomly(si.Game(si.Rules(2, "advanced"), seed=3, backend=backend), 12)


def test_a_game_is_one_game_of_a_batch(backend):
    game, batch = si.Game(seed=9, index=2, backend=backend), si.Batch(si.Rules(), 3, seed=9)
    for _ in range(20):
        assert np.array_equal(game.mask(), batch.mask()[2])
        assert all(np.array_equal(game.observe(s), batch.observe(s)[2]) for s in (0, 1))
        assert not game.mask(1 - game.seat).any()
        actions = batch.mask().argmax(axis=1)
        game.step(actions[2]), batch.step(actions)


@pytest.mark.parametrize(
    "twin_of", [copy.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_goes_on_identically_and_independently(game, twin_of):
    twin, before = twin_of(game), game.record()
    play_randomly(twin, 15)
    assert game.record() == before
    play_randomly(game, 15)
    assert (game.record(), game.backend) == (twin.record(), twin.backend)
    assert np.array_equal(game.observe(), twin.observe())
    assert game.legal_moves() == twin.legal_moves()


@pytest.mark.parametrize("move", ["take nothing", "pass pass", "", None, 3, ["pass"]])
def test_an_illegal_move_changes_nothing(game, move):
    before = game._state.rows.tobytes(), game.legal_moves()
    with pytest.raises(si.IllegalMove, match="not a legal move"):
        game.play(move)
    assert (game._state.rows.tobytes(), game.legal_moves()) == before


@pytest.mark.parametrize("action", [-1, 2569, 10**30, 2496, 1.0, True, None, "1"])
def test_an_illegal_action_changes_nothing(game, action):
    before = game._state.rows.tobytes()
    with pytest.raises(si.IllegalMove, match="action"):
        game.step(action)
    assert game._state.rows.tobytes() == before


def test_a_finished_game_allows_nothing(game):
    play_randomly(game)
    assert (game.phase, game.legal_moves(), game.mask().any()) == ("over", [], False)
    assert sum(game.rewards) == 0
    with pytest.raises(si.IllegalMove, match="the game is over"):
        game.step(2568)


def test_the_stored_record_still_replays(backend, tmp_path):
    game = si.Game.load(SAMPLE, backend=backend)
    assert (game.ending, game.scores) == ("ships", [7, 47])
    game.save(tmp_path / "game.json")
    assert json.loads((tmp_path / "game.json").read_text()) == json.loads(SAMPLE.read_text())


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda r: r.update(format=2), "reads format 1, not 2"),
        (lambda r: r.pop("moves"), "'moves' is missing"),
        (lambda r: r["rules"].update(player=2), "unknown key 'player'"),
        (lambda r: r["rules"].update(components="some/file.toml"), "components: .* is unknown"),
        (lambda r: r["deal"].update(dice=[]), "unknown key 'dice'"),
        (lambda r: r["deal"].pop("expeditions"), "'expeditions' is missing"),
        (lambda r: r["deal"].update(expeditions=[0, 0, 0, 4]), "from 0 to 3"),
        (lambda r: r["deal"]["tiles"].pop(), "exactly 56 entries"),
        (lambda r: r["deal"].update(tiles=["t01"] * 56), "'t01' appears 56 times"),
        (lambda r: r["deal"].update(rewards=r["deal"]["missions"]), "not in the components"),
        (lambda r: r["moves"].insert(2, "pass"), "move 3: 'pass' is not a legal move"),
        (lambda r: r.update(moves="pass"), "moves: must be a list"),
    ],
)
def test_a_bad_record_is_refused_with_its_cause(spoil, cause):
    record = json.loads(SAMPLE.read_text())
    spoil(record)
    with pytest.raises(si.InvalidInput, match=cause):
        si.Game.from_record(record)


def test_a_record_may_stop_early_and_carry_other_keys():
    record = json.loads(SAMPLE.read_text())
    game = si.Game.from_record({**record, "moves": record["moves"][:9], "note": "mine"})
    assert record["moves"][9] in game.legal_moves()


def test_every_kind_of_action_survives_notation():
    kinds, rng = set(), np.random.default_rng(0)
    for rules in (
        si.Rules(),
        si.Rules(4),
        si.Rules(components=DATA / "cases" / "two-islands.toml"),
    ):
        game = si.Game(rules, seed=3, backend="numba")
        while not game.done:
            actions = game.legal_actions()
            assert actions == np.flatnonzero(game.mask()).tolist()
            assert len(game.legal_moves()) == len(actions)  # no two are spelled alike
            for action in (actions[0], actions[-1], chosen := rng.choice(actions)):
                assert game.action(game.move(action)) == action
                kinds.add(game.move(action).split()[0])
            game.step(chosen)
    assert kinds >= set(si.layout(si.Rules()).actions)
